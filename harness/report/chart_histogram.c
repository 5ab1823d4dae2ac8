// The chart of how many of a case's results have each size of error.
#include "harness/report/charts.h"

static const HistogramRecord *bin_at(const GPtrArray *rows, guint index) {
    return rows->pdata[index];
}

// Adds both edges of each bin. Only bins with results are stored, so this leaves one bar's room
// for each run of empty ones.
static void add_edges(GArray *edges, const GPtrArray *rows) {
    for (guint i = 0; i < 2 * rows->len; i++) {
        const HistogramRecord *bin = bin_at(rows, i / 2);
        double edge = (i % 2 ? bin->up_to_ulp : bin->above_ulp).value;
        if (edge > 0)
            chart_add_distinct(edges, edge);
    }
}

static double count_up_to(const GPtrArray *rows, double edge) {
    for (guint i = 0; i < rows->len; i++)
        if (bin_at(rows, i)->up_to_ulp.value == edge)
            return (double)bin_at(rows, i)->count.value;
    return 0;
}

// A bar's label goes above it and the other run's. Gives the largest count.
static double add_bars(Chart *chart, const char *name, const GPtrArray *rows,
                       const GPtrArray *others, GArray *edges) {
    double total = 0, largest = 1;
    for (guint i = 0; i < rows->len; i++)
        total += (double)bin_at(rows, i)->count.value;
    chart_begin_data(chart, name);
    for (guint i = 0; i < rows->len; i++) {
        double edge = bin_at(rows, i)->up_to_ulp.value,
               count = (double)bin_at(rows, i)->count.value;
        guint place;
        if (count >= 1 && g_array_binary_search(edges, &edge, chart_by_value, &place))
            CHART_ROW(chart, place + 0.5, count, 100 * count / total,
                      fmax(count, count_up_to(others, edge)));
        largest = fmax(largest, count);
    }
    chart_end_data(chart);
    return largest;
}

void chart_add_histogram(const Gallery *gallery, const CaseResult *result) {
    const AccuracyRecord *accuracy = result->accuracy;
    const GPtrArray *rows = result->histogram;
    const GPtrArray *before = gallery_baseline(gallery, result)->histogram;
    g_autoptr(GArray) edges = g_array_new(false, false, sizeof(double));
    add_edges(edges, rows);
    if (!accuracy || edges->len == 0)
        return;
    add_edges(edges, before);
    Chart *chart = chart_new("histogram", result->key);
    g_ptr_array_add(gallery->charts, chart);
    g_autofree char *title = g_strdup_printf("%.52s: how errors are spread", result->key);
    g_autofree char *coverage = chart_coverage(accuracy);
    g_autofree char *subtitle = g_strdup_printf("The scored results among %s", coverage);
    chart_titles(chart, title, subtitle);

    guint correct = 0;
    chart_tick(chart, 'x', 0, "0");
    for (guint i = 0; i < edges->len; i++) {
        double edge = g_array_index(edges, double, i);
        correct += edge <= 0.5;
        if (edge < 1000)
            chart_tick(chart, 'x', i + 1, "%g", edge);
        else if (isfinite(edge))
            chart_tick(chart, 'x', i + 1, "2^{%.0f}", log2(edge));
        else
            chart_tick(chart, 'x', i + 1, "∞");
    }
    // A sample favours the places where errors are likely, so its shares would mislead.
    chart_flag(chart, "shows_shares", accuracy->coverage == COVERAGE_EXHAUSTIVE);
    chart_number(chart, "bins", edges->len);
    chart_number(chart, "correct_bins", correct);
    chart_flag(chart, "has_baseline", before->len > 0);
    double largest = add_bars(chart, "current", rows, before, edges);
    chart_number(chart, "largest", fmax(largest, add_bars(chart, "baseline", before, rows, edges)));
}
