// The charts of all cases: each one's error against its bound, and against its cost.
#include "harness/report/charts.h"

enum { ROW_PIXELS = 17, PANEL_ROWS = 45, MOST_PANELS = 3, PAGE_CASES = 450 };
enum { PLOT_WIDTH = 850, PLOT_HEIGHT = 360 };

static double max_ulp_of(const CaseResult *result) {
    return result->accuracy ? chart_figure(result->accuracy->max_ulp) : NAN;
}

static char *describe_error(const AccuracyRecord *accuracy) {
    double ulp = accuracy->max_ulp.value;
    bool wrong = accuracy_record_has_wrong_specials(accuracy);
    if (!accuracy->max_ulp.known)
        return g_strdup(wrong ? "none †" : "none");
    return g_strdup_printf(ulp < 1000 ? "%s%.2f%s" : "%s%.1e%s",
                           accuracy_record_is_exact(accuracy) ? "" : "≥", ulp, wrong ? " †" : "");
}

// As overview.gp numbers them.
typedef enum BoundStatus { UNBOUNDED, WITHIN, FAILING, WITHIN_OTHER } BoundStatus;

static BoundStatus status_of(const AccuracyRecord *accuracy) {
    if (accuracy->status != VERDICT_PASS)
        return accuracy->status == VERDICT_FAIL ? FAILING : UNBOUNDED;
    return accuracy->bound_ulp.known ? WITHIN : WITHIN_OTHER;
}

static void add_overview_rows(const Gallery *gallery, Chart *chart, const GPtrArray *keys,
                              const UlpAxis *errors, guint panel_rows) {
    g_autoptr(GPtrArray) figures = g_ptr_array_new_with_free_func(g_free);
    unsigned present = 0;
    chart_begin_data(chart, "cases");
    for (guint i = 0; i < keys->len; i++) {
        const CaseResult *result = result_set_find(gallery->current, keys->pdata[i]);
        BoundStatus status = status_of(result->accuracy);
        present |= 1U << status;
        guint panel = i / panel_rows;
        double now = max_ulp_of(result), before = max_ulp_of(gallery_baseline(gallery, result));
        CHART_ROW(chart, i + 1, panel, i % panel_rows, status, error_position(errors, fmax(now, 0)),
                  error_position(errors, chart_figure(result->accuracy->bound_ulp)),
                  before == now ? NAN : error_position(errors, before));
        g_ptr_array_add(figures, describe_error(result->accuracy));
    }
    chart_end_data(chart);
    chart_number(chart, "present", present);
    chart_texts(chart, "figures", figures, 16);
}

static void add_overview_page(const Gallery *gallery, const GPtrArray *keys, guint page) {
    g_autofree char *number = page > 0 ? g_strdup_printf("%u", page + 1) : NULL;
    Chart *chart = chart_new("overview", number);
    g_clear_pointer(&chart->key, g_free);
    g_ptr_array_add(gallery->charts, chart);
    chart_titles(chart, "Maximum error of each case, against its bound",
                 "≥ marks a lower bound, from a sample or a search; † marks wrong NaNs or "
                 "infinities, which have no error in ULP");
    guint panels = MIN((keys->len + PANEL_ROWS - 1) / PANEL_ROWS, MOST_PANELS);
    guint panel_rows = (keys->len + panels - 1) / panels;
    chart->width = panels == MOST_PANELS ? 1320 : chart->width;
    chart->height = 168 + (int)panel_rows * (panel_rows < 16 ? 28 : ROW_PIXELS);

    double largest = 0;
    int longest = 0, most_characters = panels == 1 ? 48 : 24;
    for (guint i = 0; i < keys->len; i++) {
        const CaseResult *result = result_set_find(gallery->current, keys->pdata[i]);
        largest = fmax(fmax(largest, result->accuracy->bound_ulp.value),
                       fmax(max_ulp_of(result), max_ulp_of(gallery_baseline(gallery, result))));
        longest = MAX(longest, (int)strlen(result->key));
    }
    UlpAxis errors = error_axis(chart, 'x', largest, 100, 1.04);
    add_overview_rows(gallery, chart, keys, &errors, panel_rows);
    chart_texts(chart, "names", keys, most_characters);
    chart_number(chart, "name_pixels", 24 + 6.6 * MIN(longest, most_characters));
    chart_number(chart, "panels", panels);
    chart_number(chart, "rows", panel_rows);
    chart_flag(chart, "has_baseline", gallery->baseline != NULL);
}

void chart_add_overview(const Gallery *gallery) {
    const GPtrArray *cases = gallery->current->cases;
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    guint page = 0;
    for (guint i = 0; i < cases->len; i++) {
        const CaseResult *result = cases->pdata[i];
        if (result->accuracy)
            g_ptr_array_add(keys, (char *)result->key);
        // One case by itself needs no overview.
        if (keys->len == PAGE_CASES || (keys->len > (page == 0) && i + 1 == cases->len)) {
            add_overview_page(gallery, keys, page++);
            g_ptr_array_set_size(keys, 0);
        }
    }
}

typedef struct PlotPoint {
    const char *key;
    double cost, ulp;
    double x, y, label_end; // in pixels, roughly; label_end is x where it has no label
    double rise;            // of the label above the point
} PlotPoint;

// The cases that have an error and a cost, timed on the same device as the first of them.
static GArray *read_points(const ResultSet *set, const SpeedRecord **timed) {
    GArray *points = g_array_new(false, false, sizeof(PlotPoint));
    for (guint i = 0; i < set->cases->len; i++) {
        const CaseResult *result = set->cases->pdata[i];
        const SpeedRecord *speed = result->speed->len ? result->speed->pdata[0] : NULL;
        PlotPoint point = {.key = result->key,
                           .cost = speed ? speed->ps_per_eval.value : 0,
                           .ulp = max_ulp_of(result)};
        if (!speed || !(point.cost > 0 && isfinite(point.cost) && point.ulp >= 0))
            continue;
        *timed = *timed ? *timed : speed;
        if (g_str_equal(speed->device, (*timed)->device))
            g_array_append_val(points, point);
    }
    return points;
}

// Those that have an error and an estimate in place of a GPU's timing.
static GArray *read_estimates(const ResultSet *set) {
    GArray *points = g_array_new(false, false, sizeof(PlotPoint));
    for (guint i = 0; i < set->cases->len; i++) {
        const CaseResult *result = set->cases->pdata[i];
        PlotPoint point = {.key = result->key,
                           .cost = result->record.estimated_ps.value,
                           .ulp = max_ulp_of(result)};
        if (case_result_leads_with_estimate(result) && point.cost > 0 && isfinite(point.cost) &&
            point.ulp >= 0)
            g_array_append_val(points, point);
    }
    return points;
}

// Whether a label to the right of a point would cover another point or an earlier label.
static bool is_crowded(const GArray *points, const PlotPoint *point, double end, double rise) {
    for (guint i = 0; i < points->len; i++) {
        const PlotPoint *other = &g_array_index(points, PlotPoint, i);
        bool has_label = other->label_end > other->x;
        if (other != point && other->x < end && other->label_end > point->x &&
            (has_label ? fabs(other->y + other->rise - point->y - rise) < 13
                       : fabs(other->y - point->y - rise) < 9))
            return true;
    }
    return false;
}

static void add_points(Chart *chart, GArray *points, const UlpAxis *errors) {
    static const double rises[] = {0, 13, -13, 26};
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    chart_begin_data(chart, "points");
    for (guint i = 0; i < points->len; i++) {
        PlotPoint *point = &g_array_index(points, PlotPoint, i);
        double end = point->x + 14 + 6.6 * (double)MIN(strlen(point->key), 28);
        size_t tried = 0;
        while (tried < G_N_ELEMENTS(rises) && is_crowded(points, point, end, rises[tried]))
            tried++;
        bool fits = tried < G_N_ELEMENTS(rises) && (tried == 0 || points->len <= 24);
        point->label_end = fits ? end : point->x;
        point->rise = fits ? rises[tried] : 0;
        g_ptr_array_add(names, fits ? (char *)point->key : "");
        CHART_ROW(chart, i + 1, point->cost, error_position(errors, point->ulp),
                  (point->y + point->rise) / PLOT_HEIGHT * errors->end);
    }
    chart_end_data(chart);
    chart_texts(chart, "names", names, 28);
}

void chart_add_cost(const Gallery *gallery) {
    const SpeedRecord *timed = NULL;
    g_autoptr(GArray) timings = read_points(gallery->current, &timed);
    g_autoptr(GArray) estimates = read_estimates(gallery->current);
    bool estimated = estimates->len >= timings->len;
    GArray *points = estimated ? estimates : timings;
    if (points->len < 2)
        return;
    Chart *chart = chart_new("cost", NULL);
    g_ptr_array_add(gallery->charts, chart);
    g_autofree char *device = estimated ? g_strdup("Estimated for an " ESTIMATED_CARD ", not timed")
                                        : chart_device(chart, timed);
    chart_flag(chart, "estimated", estimated);
    g_autofree char *subtitle = g_strdup_printf("%s. Lower and further left is better", device);
    chart_titles(chart,
                 estimated                    ? "Error against estimated cost"
                 : speed_record_on_gpu(timed) ? "Error against cost"
                                              : "Error against CPU cost",
                 subtitle);
    double largest = 0, cheapest = INFINITY, dearest = 0;
    for (guint i = 0; i < points->len; i++) {
        const PlotPoint *point = &g_array_index(points, PlotPoint, i);
        largest = fmax(largest, point->ulp);
        cheapest = fmin(cheapest, point->cost);
        dearest = fmax(dearest, point->cost);
    }
    UlpAxis errors = error_axis(chart, 'y', largest, 1e10, 1.12);
    bool is_logarithmic = dearest > 20 * cheapest;
    double left = is_logarithmic ? cheapest / 1.3 : 0;
    double right = is_logarithmic ? dearest * pow(dearest / cheapest, 0.2) : 1.3 * dearest;
    for (guint i = 0; i < points->len; i++) {
        PlotPoint *point = &g_array_index(points, PlotPoint, i);
        point->x = point->label_end =
            PLOT_WIDTH *
            (is_logarithmic ? log(point->cost / left) / log(right / left) : point->cost / right);
        point->y = PLOT_HEIGHT * error_position(&errors, point->ulp) / errors.end;
    }
    chart_number(chart, "left", left);
    chart_number(chart, "right", right);
    add_points(chart, points, &errors);
}
