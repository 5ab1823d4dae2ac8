#include "harness/report/input_axis.h"

#include <math.h>

InputAxis input_axis_empty(void) {
    return (InputAxis){.least = DBL_MAX, .low = DBL_MAX, .high = -DBL_MAX};
}

void input_axis_include(InputAxis *axis, double low, double high) {
    double inner = fmin(fabs(low), fabs(high)), outer = fmax(fabs(low), fabs(high));
    axis->low = fmax(fmin(axis->low, low), -DBL_MAX);
    axis->high = fmin(fmax(axis->high, high), DBL_MAX);
    if (outer > 0)
        axis->least =
            fmax(fmin(axis->least, inner > 0 ? inner : fmin(outer, 1) / 16), DBL_TRUE_MIN);
}

bool input_axis_has_width(const InputAxis *axis) {
    return input_position(axis, axis->low) < input_position(axis, axis->high);
}

static double warp(double magnitude) {
    return asinh(log2(magnitude) / 3);
}

double input_position(const InputAxis *axis, double x) {
    if (axis->is_linear)
        return (x - axis->low) / (axis->high - axis->low);
    return copysign(warp(CLAMP(fabs(x), axis->least, DBL_MAX)) - warp(axis->least), x);
}

double input_at(const InputAxis *axis, double position) {
    return copysign(exp2(3 * sinh(fabs(position) + warp(axis->least))), position);
}

// Adds the tick unless it is off the axis or would crowd another.
static void try_tick(Chart *chart, const InputAxis *axis, GArray *taken, double x) {
    double position = input_position(axis, x);
    double room = (input_position(axis, axis->high) - input_position(axis, axis->low)) / 18;
    if (x < axis->low || x > axis->high || (x != 0 && fabs(x) < axis->least))
        return;
    for (guint i = 0; i < taken->len; i++)
        if (fabs(g_array_index(taken, double, i) - position) < room)
            return;
    g_array_append_val(taken, position);
    const char *sign = x < 0 ? "−" : "";
    double power = x == 0 ? 0 : log10(fabs(x));
    if (fabs(power) > 2.5 && fabs(power - round(power)) < 1e-9)
        chart_tick(chart, 'x', position, "%s10^{%s%.0f}", sign, power < 0 ? "−" : "", fabs(power));
    else
        chart_tick(chart, 'x', position, "%s%.*g", sign,
                   axis->high - axis->low < fabs(x) / 10 ? 7 : 3, fabs(x));
}

static void add_ticks(Chart *chart, const InputAxis *axis) {
    g_autoptr(GArray) taken = g_array_new(false, false, sizeof(double));
    static const int powers[] = {0, 1, 3, 10, 30, 100, 300, 2, 5, 20};
    try_tick(chart, axis, taken, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(powers); i++)
        for (int sign = -1; sign <= 1; sign += 2) {
            try_tick(chart, axis, taken, sign * pow(10, powers[i]));
            try_tick(chart, axis, taken, sign * pow(10, -powers[i]));
        }
    if (taken->len >= 4)
        return;
    try_tick(chart, axis, taken, axis->low);
    try_tick(chart, axis, taken, axis->high);
    for (int power = -8; power <= 8; power++) {
        try_tick(chart, axis, taken, ldexp(1, power));
        try_tick(chart, axis, taken, -ldexp(1, power));
    }
}

// Five to ten of them, at multiples of 1, 2 or 5 times a power of ten.
static void add_linear_ticks(Chart *chart, const InputAxis *axis) {
    double span = axis->high - axis->low, step = pow(10, floor(log10(span)) - 1);
    step *= span / step > 50 ? 10 : span / step > 20 ? 5 : 2;
    for (int i = 0; i <= 10; i++) {
        double x = (ceil(axis->low / step) + i) * step;
        if (x <= axis->high + span / 1000)
            chart_tick(chart, 'x', input_position(axis, x), "%.10g", x + 0.0);
    }
}

void input_axis_draw(const InputAxis *axis, Chart *chart) {
    (axis->is_linear ? add_linear_ticks : add_ticks)(chart, axis);
    chart_number(chart, "left", input_position(axis, axis->low));
    chart_number(chart, "right", input_position(axis, axis->high));
    chart_text(chart, "x_label",
               axis->is_linear ? "x" : "x (signed logarithmic axis, widened near ±1)", 60);
}
