// The charts of signed error against x: for each narrow range of x, a band from the lowest error to
// the highest. They show the ripple of a polynomial, which one step for each binade hides.
#include "harness/report/charts.h"

#include "harness/gate/gate.h"
#include "harness/report/input_axis.h"

// As many as signed.gp has colours.
enum { MOST_BANDS = 6 };

typedef struct Bands {
    guint count;
    const GPtrArray *envelopes[MOST_BANDS];
    const char *names[MOST_BANDS];
} Bands;

static void add_band(Bands *bands, const CaseResult *result, const char *name) {
    if (result->envelope->len > 0 && bands->count < MOST_BANDS) {
        bands->envelopes[bands->count] = result->envelope;
        bands->names[bands->count++] = name;
    }
}

// The axis is linear unless some of the envelope's columns would then be too thin to see.
static InputAxis fit_inputs(const Bands *bands) {
    enum { THINNEST = 8192 };
    InputAxis axis = input_axis_empty();
    guint thin = 0, count = 0;
    for (guint b = 0; b < bands->count; b++)
        for (guint i = 0; i < bands->envelopes[b]->len; i++) {
            const EnvelopeRecord *column = bands->envelopes[b]->pdata[i];
            input_axis_include(&axis, column->low_x, column->high_x);
        }
    for (; count < bands->envelopes[0]->len; count++) {
        const EnvelopeRecord *column = bands->envelopes[0]->pdata[count];
        const EnvelopeRecord *last = count ? bands->envelopes[0]->pdata[count - 1] : NULL;
        thin += last && !(column->high_x - last->low_x > (axis.high - axis.low) / THINNEST);
    }
    axis.is_linear = thin <= count / 16 && isfinite(axis.high - axis.low);
    return axis;
}

// The axis of errors is linear, unless a few are so large that it would flatten the others.
typedef struct SignedAxis {
    bool is_linear; // else it is so up to about 1 ULP, and then logarithmic
    double least, greatest;
} SignedAxis;

static double signed_position(const SignedAxis *axis, double ulp) {
    ulp = CLAMP(ulp, -1e20, 1e20);
    return axis->is_linear ? ulp : asinh(ulp);
}

static SignedAxis fit_errors(const Bands *bands) {
    enum { FLATTENS = 30 };
    g_autoptr(GArray) sizes = g_array_new(false, false, sizeof(double));
    SignedAxis axis = {.least = -0.5, .greatest = 0.5};
    for (guint b = 0; b < bands->count; b++)
        for (guint i = 0; i < bands->envelopes[b]->len; i++) {
            const EnvelopeRecord *column = bands->envelopes[b]->pdata[i];
            double size = fmax(-column->least_ulp.value, column->greatest_ulp.value);
            g_array_append_val(sizes, size);
            axis.least = fmin(axis.least, column->least_ulp.value);
            axis.greatest = fmax(axis.greatest, column->greatest_ulp.value);
        }
    g_array_sort(sizes, chart_by_value);
    double usual = fmax(g_array_index(sizes, double, sizes->len * 9 / 10), 1);
    axis.is_linear = fmax(-axis.least, axis.greatest) <= FLATTENS * usual;
    return axis;
}

static void draw_errors(Chart *chart, const SignedAxis *axis) {
    int decades = (int)log10(fmin(fmax(-axis->least, axis->greatest), 1e20));
    for (int power = decades; !axis->is_linear && power >= 0; power -= 1 + decades / 5) {
        chart_tick(chart, 'y', signed_position(axis, pow(10, power)), "10^{%d}", power);
        chart_tick(chart, 'y', signed_position(axis, -pow(10, power)), "−10^{%d}", power);
    }
    chart_flag(chart, "is_linear", axis->is_linear);
    chart_number(chart, "bottom", signed_position(axis, axis->least));
    chart_number(chart, "top", signed_position(axis, axis->greatest));
}

// Broken where no result between two columns has an error.
static void add_envelope(Chart *chart, const GPtrArray *envelope, const InputAxis *inputs,
                         const SignedAxis *errors) {
    double width = input_position(inputs, inputs->high) - input_position(inputs, inputs->low);
    double end = INFINITY;
    for (guint i = 0; i < envelope->len; i++) {
        const EnvelopeRecord *column = envelope->pdata[i];
        double low = signed_position(errors, column->least_ulp.value);
        double high = signed_position(errors, column->greatest_ulp.value);
        if (input_position(inputs, column->low_x) - end > width / 16)
            chart_gap(chart);
        end = input_position(inputs, column->high_x);
        CHART_ROW(chart, input_position(inputs, column->low_x), low, high);
        CHART_ROW(chart, end, low, high);
    }
    chart_gap(chart);
    chart_gap(chart);
}

// NULL if there is nothing to draw.
static Chart *add_chart(const Gallery *gallery, const Bands *bands, const CaseResult *first,
                        const char *subject) {
    InputAxis inputs = fit_inputs(bands);
    SignedAxis errors = fit_errors(bands);
    if (!input_axis_has_width(&inputs))
        return NULL;
    Chart *chart = chart_new("signed", first->key);
    g_ptr_array_add(gallery->charts, chart);
    g_autofree char *title = g_strdup_printf("%.46s: signed error against input", subject);
    g_autofree char *coverage = chart_coverage(first->accuracy);
    g_autofree char *subtitle =
        g_strdup_printf("The result minus the true value, lowest to highest, over %s", coverage);
    chart_titles(chart, title, subtitle);
    input_axis_draw(&inputs, chart);
    draw_errors(chart, &errors);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    chart_begin_data(chart, "bands");
    for (guint b = 0; b < bands->count; b++) {
        add_envelope(chart, bands->envelopes[b], &inputs, &errors);
        g_ptr_array_add(names, (char *)bands->names[b]);
    }
    chart_end_data(chart);
    chart_texts(chart, "names", names, 120 / (int)bands->count - 4);
    return chart;
}

void chart_add_signed_error(const Gallery *gallery, const CaseResult *result) {
    Bands bands = {0};
    add_band(&bands, result, "this run");
    if (bands.count == 0)
        return;
    add_band(&bands, gallery_baseline(gallery, result), "baseline");
    add_chart(gallery, &bands, result, result->key);
}

static bool are_rivals(const CaseResult *a, const CaseResult *b) {
    return b->envelope->len > 0 && a->record.dtype == b->record.dtype &&
           g_str_equal(a->accuracy->range, b->accuracy->range) &&
           gate_same_reference(&a->record, &b->record);
}

void chart_add_candidates(const Gallery *gallery) {
    const GPtrArray *cases = gallery->current->cases;
    g_autoptr(GHashTable) drawn = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < cases->len; i++) {
        const CaseResult *first = cases->pdata[i];
        Bands bands = {0};
        for (guint k = i; k < cases->len && first->envelope->len && bands.count < MOST_BANDS; k++) {
            CaseResult *other = cases->pdata[k];
            if (are_rivals(first, other) && g_hash_table_add(drawn, other))
                add_band(&bands, other, other->key);
        }
        const char *reference = case_record_reference(&first->record);
        Chart *chart = bands.count > 1 ? add_chart(gallery, &bands, first, reference) : NULL;
        if (chart) {
            g_autofree char *own_name = chart->name;
            chart->name = g_strconcat("candidates", strchr(own_name, '-'), NULL);
            g_clear_pointer(&chart->key, g_free);
        }
    }
}
