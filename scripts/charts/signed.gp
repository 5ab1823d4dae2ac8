# Signed error against input. Positions on both axes come ready from bench.
#   $bands: for each of `names`, the x, the lowest error and the highest
margin = (right - left) / 100
set xrange [left - margin:right + margin]
set yrange [bottom - (top - bottom) / 20:top + (top - bottom) / 20]
set xlabel x_label
set ylabel (is_linear ? 'signed error (ULP)' : 'signed error (ULP, logarithmic)')
if (is_linear) { set ytics autofreq } else { set ytics add ('0' 0) }
set xzeroaxis linetype 1 linecolor rgb grey
set key noenhanced
array colours[6] = [blue, orange, green, purple, red, ink]

plot for [i = |names|:1:-1] $bands index i - 1 using 1:2:3 with filledcurves \
        fillstyle transparent solid 0.3 noborder linecolor rgb colours[i], \
    for [i = 1:|names|] $bands index i - 1 using 1:2 with lines linewidth 1.2 \
        linecolor rgb colours[i] title names[i], \
    for [i = 1:|names|] $bands index i - 1 using 1:3 with lines linewidth 1.2 \
        linecolor rgb colours[i]
