// The chart of one case's error against its input.
#include "harness/report/charts.h"

#include "harness/report/input_axis.h"
#include "harness/results/typed_names.h"
#include "reference/score/bounds.h"

#include <string.h>

typedef struct Step {
    double low, high, ulp; // ulp is NaN where nothing was scored
    bool wrong;
} Step;

// The range that the first argument was limited to: the `range` column then starts with NAME=LO:HI.
static Step read_range(const CaseResult *result) {
    Step range = {.low = -INFINITY, .high = INFINITY};
    TypedNames arguments;
    case_record_arguments(&result->record, &arguments);
    g_autofree char *start = g_strconcat(arguments.names[0], "=", NULL);
    if (!result->accuracy || !g_str_has_prefix(result->accuracy->range, start))
        return range;
    char *rest;
    double low = g_ascii_strtod(result->accuracy->range + strlen(start), &rest);
    double high = *rest == ':' ? g_ascii_strtod(rest + 1, NULL) : NAN;
    return low < high ? (Step){.low = low, .high = high} : range;
}

static double value_of(const char *text) {
    return g_ascii_strtod(*text ? text : "nan", NULL);
}

// Whether a domain ends at the inner edge of row i, as that of asin does at 1: the worst input is
// there, and nothing in the next row outwards has an error.
static bool is_domain_end(const GPtrArray *rows, guint i, const Step *step) {
    bool is_negative = step->high <= 0;
    guint outwards = is_negative ? i - 1 : i + 1;
    const BinadeRecord *row = rows->pdata[i];
    const BinadeRecord *next = outwards < rows->len ? rows->pdata[outwards] : NULL;
    return next && !next->max_ulp.known && next->low_x < next->high_x && !step->wrong &&
           value_of(row->worst.arguments[0]) == (is_negative ? step->high : step->low);
}

// The finite binades that have something to show, cut to the range.
static GArray *read_steps(const GPtrArray *rows, Step range) {
    GArray *steps = g_array_new(false, false, sizeof(Step));
    for (guint i = 0; i < rows->len; i++) {
        const BinadeRecord *row = rows->pdata[i];
        Step step = {.low = row->low_x,
                     .high = row->high_x,
                     .ulp = chart_figure(row->max_ulp),
                     .wrong = row->wrong.value > 0};
        bool is_shown = step.low < step.high && (step.ulp >= 0 || step.wrong);
        if (is_shown && is_domain_end(rows, i, &step))
            step.low = step.high = value_of(row->worst.arguments[0]);
        step.low = fmax(step.low, range.low);
        step.high = fmin(step.high, range.high);
        if (is_shown && step.low <= step.high)
            g_array_append_val(steps, step);
    }
    return steps;
}

static int by_low(const void *a, const void *b) {
    return chart_by_value(&((const Step *)a)->low, &((const Step *)b)->low);
}

// A staircase, which comes down to 0 at each gap.
static void add_staircase(Chart *chart, const char *name, const GArray *steps,
                          const InputAxis *inputs, const UlpAxis *errors) {
    chart_begin_data(chart, name);
    for (guint i = 0; i < steps->len; i++) {
        const Step *step = &g_array_index(steps, Step, i);
        double left = input_position(inputs, step->low), right = input_position(inputs, step->high);
        double height = error_position(errors, fmax(step->ulp, 0));
        if (i > 0 && step[-1].high != step->low)
            CHART_ROW(chart, left, 0);
        CHART_ROW(chart, left, height);
        CHART_ROW(chart, right, height);
        if (i + 1 < steps->len && step[1].low != step->high)
            CHART_ROW(chart, right, 0);
    }
    chart_end_data(chart);
}

static void add_wrong_bands(Chart *chart, const GArray *steps, const InputAxis *inputs) {
    bool any = false;
    chart_begin_data(chart, "wrong");
    for (guint i = 0; i < steps->len; i++) {
        const Step *first = &g_array_index(steps, Step, i), *last = first;
        if (!first->wrong)
            continue;
        for (; i + 1 < steps->len && last[1].wrong && last[1].low == last->high; i++)
            last++;
        CHART_ROW(chart, input_position(inputs, first->low), input_position(inputs, last->high));
        any = true;
    }
    chart_end_data(chart);
    chart_flag(chart, "has_wrong", any);
}

static double largest_error(const GArray *steps) {
    double largest = 0;
    for (guint i = 0; i < steps->len; i++)
        largest = fmax(largest, g_array_index(steps, Step, i).ulp);
    return largest;
}

static void add_worst(Chart *chart, const CaseRecord *record, const AccuracyRecord *accuracy,
                      const InputAxis *inputs, const UlpAxis *errors) {
    double x = value_of(accuracy->worst.arguments[0]), ulp = chart_figure(accuracy->max_ulp);
    g_autoptr(GString) label = g_string_new("");
    TypedNames arguments;
    case_record_arguments(record, &arguments);
    g_string_printf(label, "%.4g ULP at %s = %.7g", ulp, arguments.names[0], x);
    for (int i = 1; i < MIN(arguments.count, MAX_OPERANDS) && *accuracy->worst.arguments[i]; i++)
        g_string_append_printf(label, ", %s = %.7g", arguments.names[i],
                               value_of(accuracy->worst.arguments[i]));
    chart_text(chart, "worst_label", label->str, 90);
    chart_flag(chart, "has_worst", ulp > 0 && !isnan(x));
    chart_number(chart, "worst_x", input_position(inputs, CLAMP(x, inputs->low, inputs->high)));
    chart_number(chart, "worst_y", error_position(errors, ulp));
}

enum { BOUND_POINTS = 400 };

// The bound in ULP at evenly spaced positions: NaN where it is none, or is not one in ULP.
typedef struct BoundCurve {
    double position[BOUND_POINTS], ulp[BOUND_POINTS];
    double least; // NaN if there is nothing to draw
} BoundCurve;

static BoundCurve trace_bound(const AccuracyRecord *accuracy, const InputAxis *inputs) {
    Bound bound = {0};
    bool is_of_x = bound_parse(accuracy->bound, &bound, NULL) && bound.limit.given &&
                   bound.limit.argument == 0;
    double left = input_position(inputs, inputs->low), right = input_position(inputs, inputs->high);
    BoundCurve curve = {.least = NAN};
    for (int i = 0; i < BOUND_POINTS; i++) {
        curve.position[i] = left + (right - left) * i / (BOUND_POINTS - 1);
        double x = input_at(inputs, curve.position[i]);
        Allowance allowance = limit_allowance(&bound.limit, x);
        double ulp = accuracy->bound_ulp.known ? accuracy->bound_ulp.value
                     : is_of_x                 ? bound_allowed_ulp(&allowance, x)
                                               : -1;
        curve.ulp[i] = ulp >= 0 ? ulp : NAN;
        curve.least = fmin(curve.least, curve.ulp[i]);
    }
    return curve;
}

// Where the curve is level, its ends stand for it.
static void add_bound(Chart *chart, const AccuracyRecord *accuracy, const BoundCurve *curve,
                      const UlpAxis *errors) {
    chart_begin_data(chart, "bound");
    for (int i = 0; i < BOUND_POINTS; i++) {
        const double *ulp = &curve->ulp[i];
        if (i == 0 || i + 1 == BOUND_POINTS || ulp[-1] != *ulp || ulp[1] != *ulp)
            CHART_ROW(chart, curve->position[i], error_position(errors, *ulp));
    }
    chart_end_data(chart);
    double everywhere = chart_figure(accuracy->bound_ulp);
    g_autofree char *label = g_strdup_printf("bound: %g ULP", everywhere);
    chart_text(chart, "bound_label",
               isnan(curve->least) ? ""
               : isnan(everywhere) ? "bound, where it is in ULP"
                                   : label,
               40);
}

static void set_error_titles(Chart *chart, const char *key, const AccuracyRecord *accuracy) {
    g_autofree char *title = g_strdup_printf("%.52s: error against input", key);
    g_autofree char *coverage = chart_coverage(accuracy);
    g_autofree char *subtitle =
        g_strdup_printf("Largest error%s from each power of two to the next, over %s. %s%s",
                        accuracy_record_is_exact(accuracy) ? "" : " seen", coverage,
                        *accuracy->bound ? "Bound: " : "No bound", accuracy->bound);
    chart_titles(chart, title, subtitle);
}

void chart_add_error(const Gallery *gallery, const CaseResult *result) {
    const AccuracyRecord *accuracy = result->accuracy;
    Step range = read_range(result);
    g_autoptr(GArray) steps = read_steps(result->binades, range);
    g_autoptr(GArray) before = read_steps(gallery_baseline(gallery, result)->binades, range);
    if (!accuracy || steps->len == 0)
        return;
    g_array_sort(steps, by_low);
    g_array_sort(before, by_low);
    InputAxis inputs = input_axis_empty();
    for (guint i = 0; i < steps->len; i++)
        input_axis_include(&inputs, g_array_index(steps, Step, i).low,
                           g_array_index(steps, Step, i).high);
    if (!input_axis_has_width(&inputs))
        return;
    Chart *chart = chart_new("error", result->key);
    g_ptr_array_add(gallery->charts, chart);
    set_error_titles(chart, result->key, accuracy);
    input_axis_draw(&inputs, chart);

    BoundCurve bound = trace_bound(accuracy, &inputs);
    double largest = fmax(fmax(largest_error(steps), largest_error(before)),
                          fmax(bound.least, accuracy->max_ulp.value));
    UlpAxis errors = error_axis(chart, 'y', largest, 1e20, 1.2);
    add_bound(chart, accuracy, &bound, &errors);
    chart_flag(chart, "has_baseline", before->len > 0);
    add_staircase(chart, "current", steps, &inputs, &errors);
    add_staircase(chart, "baseline", before, &inputs, &errors);
    add_wrong_bands(chart, steps, &inputs);
    add_worst(chart, &result->record, accuracy, &inputs, &errors);
}
