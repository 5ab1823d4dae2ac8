// What the kinds of chart share.
#include "harness/report/charts.h"

#include "harness/results/words.h"

#define LARGEST_LINEAR 12.0

const CaseResult *gallery_baseline(const Gallery *gallery, const CaseResult *result) {
    static GPtrArray none;
    static const CaseResult absent = {
        .binades = &none, .histogram = &none, .faults = &none, .envelope = &none, .speed = &none};
    const CaseResult *found =
        gallery->baseline ? result_set_find(gallery->baseline, result->key) : NULL;
    return found ? found : &absent;
}

double error_position(const UlpAxis *axis, double ulp) {
    return axis->is_linear || isnan(ulp) ? ulp : log10(1 + fmin(ulp, axis->ceiling));
}

static void add_linear_ticks(Chart *chart, char axis, double end) {
    double step = end <= 1 ? 0.25 : end <= 3.5 ? 0.5 : end <= 7 ? 1 : 2;
    for (int i = 0; i * step <= end; i++)
        chart_tick(chart, axis, i * step, "%g", i * step);
}

static void add_logarithmic_ticks(Chart *chart, char axis, const UlpAxis *scale, double largest) {
    chart_tick(chart, axis, 0, "0");
    if (scale->end < 4)
        chart_tick(chart, axis, error_position(scale, 3), "3");
    int step = 1 + (int)(scale->end / 11);
    for (int power = step > 1 ? step : 0; power <= scale->end; power += step) {
        double ulp = pow(10, power);
        const char *sign = ulp == scale->ceiling && largest > ulp ? "≥" : "";
        if (ulp <= scale->ceiling && power < 4)
            chart_tick(chart, axis, error_position(scale, ulp), "%s%g", sign, ulp);
        else if (ulp <= scale->ceiling)
            chart_tick(chart, axis, error_position(scale, ulp), "%s10^{%d}", sign, power);
    }
}

UlpAxis error_axis(Chart *chart, char axis, double largest, double ceiling, double room) {
    largest = fmax(largest, 0.5);
    UlpAxis scale = {.is_linear = largest <= LARGEST_LINEAR, .ceiling = ceiling};
    scale.end = room * error_position(&scale, largest);
    if (scale.is_linear)
        add_linear_ticks(chart, axis, scale.end);
    else
        add_logarithmic_ticks(chart, axis, &scale, largest);
    chart_number(chart, "ulp_end", scale.end);
    chart_text(chart, "ulp_label",
               scale.is_linear ? "maximum error (ULP)" : "maximum error (ULP, logarithmic)", 40);
    return scale;
}

int chart_by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void chart_add_distinct(GArray *values, double value) {
    if (!g_array_binary_search(values, &value, chart_by_value, NULL))
        g_array_sort(g_array_append_val(values, value), chart_by_value);
}

char *chart_device(Chart *chart, const SpeedRecord *speed) {
    bool on_gpu = speed_record_on_gpu(speed);
    chart_flag(chart, "on_cpu", !on_gpu);
    return g_strdup(on_gpu ? speed->device : "CPU device: these timings say nothing about a GPU");
}

char *chart_coverage(const AccuracyRecord *accuracy) {
    g_autofree char *inputs = accuracy_inputs_words(accuracy);
    if (accuracy->coverage == COVERAGE_EXHAUSTIVE)
        return g_strdup_printf("%s inputs%s", inputs,
                               g_str_equal(accuracy->range, "all") ? "" : " of the range");
    return g_strdup_printf("%s %s inputs", inputs, coverage_name(accuracy->coverage));
}
