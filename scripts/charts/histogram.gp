# How many results have each size of error.
#   $current, $baseline: the middle of a bin, its count, that in percent, and its label's height
set xrange [-0.2:bins + 0.2]
set logscale y
set yrange [0.5:largest ** 1.08 * 2]
set ytics autofreq
set format y '10^{%T}'
set xlabel 'error (ULP)'
set ylabel 'results (logarithmic)'
set boxwidth 0.9
set style fill solid noborder

share(count, percent) = shows_shares && percent >= 0.1 ? sprintf('%.1f%%', percent) : \
    count < 1000 ? sprintf('%.0f', count) : gprintf('%.1s%c', count)

plot $current using 1:($1 < correct_bins ? $2 : NaN) with boxes linecolor rgb sky \
        title 'within half an ULP', \
    $current using 1:($1 > correct_bins ? $2 : NaN) with boxes linecolor rgb blue \
        title (bins > correct_bins ? 'misrounded' : ''), \
    $baseline using ($1 - 0.45):2:(0.9):(0) with vectors nohead linewidth 3 linecolor rgb orange \
        title (has_baseline ? 'baseline' : ''), \
    $current using 1:4:(share($2, $3)) with labels offset 0, 0.9 font size(12) textcolor rgb ink
