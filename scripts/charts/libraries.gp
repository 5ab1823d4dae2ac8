# Functions against libraries, a cell a case.
#   $cells: its number in `texts`, its places in `libraries` and in `functions`, and its error
set lmargin at screen across(170)
set tmargin at screen down(104)
set bmargin at screen 1 - down(20)
set xrange [0.5:|libraries| + 0.5]
set yrange [|functions| + 0.5:0.5]
unset border
unset grid
unset key
unset tics

do for [i = 1:|libraries|] {
    set label libraries[i] at first i, graph 1 center offset 0, 0.8 noenhanced font size(12) \
        textcolor rgb ink
}
do for [i = 1:|functions|] {
    set label functions[i] at graph 0, first i right offset -0.6, 0 noenhanced font size(12) \
        textcolor rgb ink
}
shade(ulp) = ulp <= 0.5001 ? 0xf1f7fb : ulp <= 1 ? 0xcfe5f3 : ulp <= 2 ? 0x9fd0ee : \
    ulp <= 4 ? 0xfbe3b0 : ulp <= 16 ? 0xf3c160 : 0xf0a070

plot $cells using 2:3:(0.494):(0.47):(shade($4)) with boxxyerror fillstyle solid noborder \
        linecolor rgb variable, \
    $cells using 2:3:(texts[int($1)]) with labels noenhanced font size(12) textcolor rgb ink
