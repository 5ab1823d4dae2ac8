# Error against input. Positions on both axes come ready from bench.
#   $current, $baseline: a staircase of x and error
#   $bound: a line of the same
#   $wrong: from and to of each stretch with wrong NaNs, infinities or zeros
margin = (right - left) / 100
set xrange [left - margin:right + margin]
set yrange [0:ulp_end]
set xlabel x_label
set ylabel ulp_label

if (has_worst) {
    on_right = worst_x > (left + right) / 2
    set label 10 '' at worst_x, worst_y front point pointtype 7 pointsize 1.1 linecolor rgb ink
    set label 11 worst_label at worst_x, graph 0.915 front noenhanced textcolor rgb ink \
        offset (on_right ? -0.6 : 0.6), 0
    set arrow 1 from worst_x, worst_y to worst_x, graph 0.94 nohead front linecolor rgb grey
    if (on_right) { set label 11 right }
}
least_band = (right - left) / 400

plot $current using 1:2 with filledcurves y=0 fillstyle solid noborder linecolor rgb pale, \
    $baseline using 1:2 with lines linewidth 2 linecolor rgb orange \
        title (has_baseline ? 'baseline' : ''), \
    $current using 1:2 with lines linewidth 2 linecolor rgb blue title 'this run', \
    $bound using 1:2 with lines linewidth 1.5 dashtype (8, 6) linecolor rgb ink \
        title bound_label, \
    $wrong using 1:(ulp_end):($1 - least_band):($2 + least_band):(0.97 * ulp_end):(ulp_end) \
        with boxxyerror fillstyle solid noborder linecolor rgb red \
        title (has_wrong ? 'wrong NaN, inf or ±0' : '')
