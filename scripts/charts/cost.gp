# Error against cost, a point a case.
#   $points: its number in `names`, its cost, and the positions of its error and of its label
set tmargin at screen down(76)
if (left > 0) { set logscale x }
set xrange [left:right]
set yrange [-0.02 * ulp_end:ulp_end]
set xtics autofreq
set grid xtics
set xlabel (estimated ? 'estimated cost' : on_cpu ? 'cost on the CPU' : 'cost'). \
    ' (picoseconds an evaluation'.(left > 0 ? ', logarithmic)' : ')')
set ylabel ulp_label
unset key

plot $points using 2:3 with points pointtype 7 pointsize (|names| > 60 ? 0.6 : 1.1) \
        linecolor rgb blue, \
    $points using 2:4:(names[int($1)]) with labels left offset 1, 0 noenhanced font size(12) \
        textcolor rgb ink
