// The charts of one case's speed: bandwidth against size, and against the launch shape.
#include "harness/report/charts.h"

// Any size, block or width.
#define ANY (-1.0)

typedef double Measurement(const SpeedRecord *speed);

static double size_of(const SpeedRecord *speed) {
    return (double)speed->size.value;
}

static double block_of(const SpeedRecord *speed) {
    return (double)speed->block.value;
}

static double width_of(const SpeedRecord *speed) {
    return (double)speed->width.value;
}

static double rate_of(const SpeedRecord *speed) {
    return chart_figure(speed->gb_per_s);
}

static double copy_rate_of(const SpeedRecord *speed) {
    return chart_figure(speed->copy_gb_per_s);
}

// The different values that occur, ascending.
static GArray *values_of(const GPtrArray *rows, Measurement *of) {
    GArray *values = g_array_new(false, false, sizeof(double));
    for (guint i = 0; i < rows->len; i++)
        chart_add_distinct(values, of(rows->pdata[i]));
    return values;
}

// The largest figure among the verified configurations of a size, block and width, or NaN.
static double best_of(const GPtrArray *rows, Measurement *of, double size, double block,
                      double width) {
    double best = NAN;
    for (guint i = 0; i < rows->len; i++) {
        const SpeedRecord *row = rows->pdata[i];
        if ((size == ANY || size_of(row) == size) && (block == ANY || block_of(row) == block) &&
            (width == ANY || width_of(row) == width) && row->verified)
            best = fmax(best, of(row));
    }
    return best;
}

static char *size_text(double size) {
    int exponent;
    return frexp(size, &exponent) == 0.5 && size >= 1024 ? g_strdup_printf("2^{%d}", exponent - 1)
                                                         : g_strdup_printf("%.0f", size);
}

static void add_size_ticks(Chart *chart, const GArray *sizes) {
    double first = log2(fmax(g_array_index(sizes, double, 0), 1));
    double last = log2(fmax(g_array_index(sizes, double, sizes->len - 1), 1));
    double margin = fmax(last - first, 1) / 30, previous = -INFINITY;
    for (guint i = 0; i < sizes->len; i++) {
        double size = fmax(g_array_index(sizes, double, i), 1);
        g_autofree char *label = size_text(size);
        if (log2(size) - previous > 2 * margin) {
            chart_tick(chart, 'x', log2(size), "%s", label);
            previous = log2(size);
        }
    }
    chart_number(chart, "left", first - margin);
    chart_number(chart, "right", last + margin);
}

static void add_curve(Chart *chart, const GPtrArray *rows, const GArray *sizes, Measurement *of,
                      double width) {
    for (guint i = 0; i < sizes->len; i++) {
        double size = g_array_index(sizes, double, i);
        CHART_ROW(chart, log2(size), best_of(rows, of, size, ANY, width));
    }
}

static void add_widths(Chart *chart, const GPtrArray *rows, const GArray *sizes) {
    g_autoptr(GArray) widths = values_of(rows, width_of);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    chart_begin_data(chart, "widths");
    for (guint i = 0; i < widths->len; i++) {
        double width = g_array_index(widths, double, i);
        g_ptr_array_add(names, width ? g_strdup_printf("width %g", width) : g_strdup("kernel"));
        add_curve(chart, rows, sizes, rate_of, width);
        chart_gap(chart);
        chart_gap(chart);
    }
    chart_end_data(chart);
    chart_texts(chart, "names", names, 20);
}

static Chart *begin_chart(const Gallery *gallery, const char *kind, const CaseResult *result,
                          const char *subject, const char *remark) {
    const SpeedRecord *row = result->speed->pdata[0];
    Chart *chart = chart_new(kind, result->key);
    g_ptr_array_add(gallery->charts, chart);
    g_autofree char *device = chart_device(chart, row);
    g_autofree char *title = g_strdup_printf("%.36s: %s%s", result->key,
                                             speed_record_on_gpu(row) ? "" : "CPU ", subject);
    g_autofree char *subtitle = g_strdup_printf("%s. %s", device, remark);
    chart_titles(chart, title, subtitle);
    return chart;
}

void chart_add_bandwidth(const Gallery *gallery, const CaseResult *result) {
    const SpeedRecord *fastest = case_result_fastest(result);
    if (!fastest || *result->record.processor)
        return;
    const GPtrArray *rows = result->speed;
    const GPtrArray *before = gallery_baseline(gallery, result)->speed;
    bool has_baseline = before->len > 0 && speed_record_on_gpu(fastest) &&
                        g_str_equal(((SpeedRecord *)before->pdata[0])->device, fastest->device);
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    before = has_baseline ? before : none;
    g_autoptr(GArray) sizes = values_of(rows, size_of);
    g_autofree char *of_one = g_strdup_printf("bandwidth at %.0f elements", size_of(fastest));
    Chart *chart = begin_chart(gallery, "bandwidth", result,
                               sizes->len > 1 ? "bandwidth against size" : of_one,
                               "The best launch shape of each width");
    if (sizes->len > 1)
        add_size_ticks(chart, sizes);
    add_widths(chart, rows, sizes);
    chart_begin_data(chart, "copy");
    add_curve(chart, rows, sizes, copy_rate_of, ANY);
    chart_end_data(chart);
    chart_begin_data(chart, "baseline");
    add_curve(chart, before, sizes, rate_of, ANY);
    chart_end_data(chart);
    chart_flag(chart, "has_baseline", has_baseline);
    chart_number(chart, "sizes", sizes->len);
    chart_number(chart, "largest",
                 fmax(fmax(best_of(rows, rate_of, ANY, ANY, ANY),
                           best_of(rows, copy_rate_of, ANY, ANY, ANY)),
                      best_of(before, rate_of, ANY, ANY, ANY)));
}

void chart_add_heat_map(const Gallery *gallery, const CaseResult *result) {
    const SpeedRecord *fastest = case_result_fastest(result);
    const GPtrArray *rows = result->speed;
    g_autoptr(GArray) blocks = values_of(rows, block_of);
    g_autoptr(GArray) widths = values_of(rows, width_of);
    if (!fastest || blocks->len * widths->len < 2)
        return;
    double size = size_of(fastest);
    g_autofree char *remark = g_strdup_printf("%.0f elements; a plain copy reaches %.4g GB/s", size,
                                              copy_rate_of(fastest));
    Chart *chart = begin_chart(gallery, "shapes", result, "bandwidth by block and width", remark);
    chart->height = MAX(chart->height, 140 + 24 * (int)blocks->len);
    for (guint w = 0; w < widths->len; w++)
        chart_tick(chart, 'x', w, "%g", g_array_index(widths, double, w));
    for (guint b = 0; b < blocks->len; b++)
        chart_tick(chart, 'y', b, "%g", g_array_index(blocks, double, b));
    chart_begin_data(chart, "cells");
    for (guint i = 0; i < blocks->len * widths->len; i++) {
        guint b = i / widths->len, w = i % widths->len;
        double rate = best_of(rows, rate_of, size, g_array_index(blocks, double, b),
                              g_array_index(widths, double, w));
        if (!isnan(rate))
            CHART_ROW(chart, w, b, rate, rate == rate_of(fastest));
    }
    chart_end_data(chart);
    chart_number(chart, "columns", widths->len);
    chart_number(chart, "rows", blocks->len);
    chart_number(chart, "largest", rate_of(fastest));
}
