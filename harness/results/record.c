#include "harness/results/record.h"

#include "reference/number/value.h"
#include "reference/score/bounds.h"

#include <inttypes.h>
#include <math.h>

// Beyond 2^-32 and 2^32, this many binades of f64 share a row of binades.csv.
enum { F64_GROUP = 32 };

// Correctly rounded neighbours share a row while their maxima are this close, in ULP.
#define JOIN_SPREAD 0.0625

typedef struct Recorder {
    Results *results;
    const PlannedCase *planned;
    const Tally *tally;
    char *mode;
    bool searched; // only maxima and faults were counted
} Recorder;

// Neighbouring binades, from `low` to `high` in x.
typedef struct BinadeSpan {
    double low, high;
    Figures figures;
    double least_maximum; // among the binades that were joined
} BinadeSpan;

static Row *add_row(const Recorder *recorder, Table *table) {
    Row *row = table_add_row(table);
    row_set(row, "op", recorder->planned->c.name);
    row_set(row, "dtype", recorder->tally->input->name);
    row_set(row, "mode", recorder->mode);
    return row;
}

static void set_count(Row *row, const char *column, uint64_t count) {
    row_printf(row, column, "%" PRIu64, count);
}

static void set_digest(const Recorder *recorder, Row *row, const char *column, uint64_t digest) {
    if (recorder->searched)
        row_set(row, column, "");
    else
        row_printf(row, column, "%016" PRIx64, digest);
}

// A negative error is none.
static void set_error(Row *row, const char *column, double error) {
    if (error >= 0)
        row_printf(row, column, "%.7g", error);
    else
        row_set(row, column, "");
}

static double witness_ulp(const Witness *witness) {
    return witness->found && witness->score.scored ? witness->score.ulp : -1;
}

// `prefix` goes before x, y and z.
static void set_witness(Row *row, const char *prefix, const Tally *tally, const Witness *witness) {
    if (!witness->found)
        return;
    for (int i = 0; i < tally->arity; i++) {
        char column[16];
        g_snprintf(column, sizeof column, "%s%c", prefix, 'x' + i);
        row_set(row, column, value_text(tally->input, witness->sample.arguments[i]).text);
    }
    row_set(row, "got", value_text(tally->output, witness->sample.got).text);
    row_set(row, "want", value_text(tally->output, witness->score.want).text);
}

static ValueText rank_text(const Format *format, uint64_t rank) {
    return value_text(format, format_from_rank(format, rank));
}

static void set_range(Row *row, const Tally *tally, const InputPlan *inputs) {
    g_autoptr(GString) text = g_string_new("");
    for (int i = 0; i < tally->arity; i++)
        if (inputs->ranges[i].given)
            g_string_append_printf(text, "%s%c=%s:%s", text->len ? " " : "", 'x' + i,
                                   rank_text(tally->input, inputs->ranges[i].low_rank).text,
                                   rank_text(tally->input, inputs->ranges[i].high_rank).text);
    row_set(row, "range", text->len ? text->str : "all");
}

static double bound_in_ulp(const Limit *limit) {
    double inside = bound_allowed_ulp(&limit->inside, NAN);
    bool everywhere =
        limit->high == INFINITY && limit->low <= (limit->of_magnitude ? 0 : -INFINITY);
    return limit->given && (everywhere || inside == bound_allowed_ulp(&limit->outside, NAN))
               ? inside
               : -1;
}

static void set_figures(const Recorder *recorder, Row *row, const Figures *total) {
    set_error(row, "max_ulp", witness_ulp(&total->worst));
    set_error(row, "max_finite_ulp", witness_ulp(&total->worst_finite));
    set_witness(row, "worst_", recorder->tally, &total->worst);
    if (total->scored > 0)
        set_count(row, "max_steps", total->max_steps);

    for (FaultKind kind = 0; kind < FAULT_KINDS; kind++)
        set_count(row, fault_name(kind), total->faults[kind].count);

    set_error(row, "max_abs", total->max_absolute);
    set_error(row, "max_rel", total->max_relative);
    if (recorder->searched)
        return;
    set_count(row, "scored", total->scored);
    set_count(row, "misrounded", total->misrounded);
    set_count(row, "flushed", total->flushed);
}

static void record_total(const Recorder *recorder, const char *device, const Accuracy *accuracy,
                         const Figures *total) {
    static const char *const coverages[] = {[COVERAGE_EXHAUSTIVE] = "exhaustive",
                                            [COVERAGE_SAMPLED] = "sampled",
                                            [COVERAGE_SEARCHED] = "searched"};
    Row *row = add_row(recorder, recorder->results->accuracy);
    row_set(row, "device", device);
    row_set(row, "coverage", coverages[accuracy->coverage]);
    set_range(row, recorder->tally, &recorder->planned->c.inputs);
    set_count(row, "inputs", total->inputs);
    set_digest(recorder, row, "digest", total->digest);
    row_set(row, "bound", recorder->planned->bound);
    row_set(row, "status", verdict_name(tally_verdict(recorder->tally)));
    row_set(row, fault_name(FAULT_OVER_LIMIT), "");
    set_error(row, "bound_ulp", bound_in_ulp(&recorder->tally->limit));
    set_digest(recorder, row, "input_digest", total->input_digest);
    row_set(row, "note", accuracy->note);
    if (total->unsettled == 0)
        set_figures(recorder, row, total);
    else if (!accuracy->note)
        row_printf(row, "note", "the reference could not be evaluated at %" PRIu64 " inputs",
                   total->unsettled);
}

static uint64_t count_wrong(const Figures *figures) {
    return figures->faults[FAULT_WRONG_NAN].count + figures->faults[FAULT_WRONG_INF].count +
           figures->faults[FAULT_WRONG_ZERO_SIGN].count;
}

static void record_stretch(const Recorder *recorder, const BinadeSpan *stretch) {
    const Figures *figures = &stretch->figures;
    if (figures->inputs == 0)
        return;
    Row *row = add_row(recorder, recorder->results->binades);
    row_printf(row, "low_x", "%a", stretch->low);
    row_printf(row, "high_x", "%a", stretch->high);
    set_count(row, "inputs", figures->inputs);
    set_digest(recorder, row, "digest", figures->digest);
    if (figures->unsettled > 0)
        return;
    if (!recorder->searched)
        set_count(row, "misrounded", figures->misrounded);
    set_count(row, "wrong", count_wrong(figures));
    set_error(row, "max_ulp", witness_ulp(&figures->worst));
    set_witness(row, "worst_", recorder->tally, &figures->worst);
}

// The binade at a place in ascending order of x. The infinity and NaNs of each sign are one.
static BinadeSpan binade_at(const Tally *tally, uint32_t place) {
    const Format *format = tally->input;
    int shift = format_binade_shift(format);
    uint32_t binade = format_binade(format, format_from_rank(format, (uint64_t)place << shift));
    BinadeSpan stretch = {.figures = tally->binades[binade]};
    if (format->is_float) {
        uint64_t first = (uint64_t)binade << shift;
        double inner = format_to_double(format, first);
        double outer = inner != 0 ? 2 * inner : copysign(power_of_two(format->emin), inner);
        stretch.low = signbit(inner) ? outer : inner;
        stretch.high = signbit(inner) ? inner : outer;
    } else {
        double origin = format->is_signed ? -power_of_two(format->width - 1) : 0;
        stretch.low = origin + ldexp(place, shift);
        stretch.high = origin + ldexp(place + 1, shift);
    }
    return stretch;
}

// Whether the binades on the two sides of an edge are always in one row. The subnormals and the
// largest binade keep their own.
static bool is_inside_group(const Format *format, double edge) {
    if (format != &format_f64 || !isnormal(edge))
        return false;
    int exponent = ilogb(edge);
    return abs(exponent) > F64_GROUP && exponent % F64_GROUP != 0 && exponent != format->emin &&
           exponent != format->emax;
}

static void extend(BinadeSpan *stretch, const BinadeSpan *next) {
    stretch->high = next->high;
    figures_merge(&stretch->figures, &next->figures);
}

// Takes the binade or the group of them at *place, and moves on.
static BinadeSpan next_group(const Tally *tally, uint32_t *place) {
    BinadeSpan group = binade_at(tally, (*place)++);
    while (is_inside_group(tally->input, group.high)) {
        BinadeSpan next = binade_at(tally, (*place)++);
        extend(&group, &next);
    }
    group.least_maximum = witness_ulp(&group.figures.worst);
    return group;
}

static bool is_flawless(const BinadeSpan *stretch) {
    const Figures *figures = &stretch->figures;
    return figures->inputs > 0 && figures->misrounded == 0 && figures->unsettled == 0 &&
           count_wrong(figures) == 0 && witness_ulp(&figures->worst) <= 0.5 &&
           stretch->low < stretch->high;
}

static bool can_join(const BinadeSpan *stretch, const BinadeSpan *next) {
    double most = fmax(witness_ulp(&stretch->figures.worst), next->least_maximum);
    double least = fmin(stretch->least_maximum, next->least_maximum);
    return is_flawless(stretch) && is_flawless(next) && next->low != 0 &&
           most - least <= JOIN_SPREAD;
}

static void record_binades(const Recorder *recorder) {
    uint32_t place = 0;
    BinadeSpan stretch = next_group(recorder->tally, &place);
    while (place < format_binades(recorder->tally->input)) {
        BinadeSpan next = next_group(recorder->tally, &place);
        if (can_join(&stretch, &next)) {
            stretch.least_maximum = fmin(stretch.least_maximum, next.least_maximum);
            extend(&stretch, &next);
        } else {
            record_stretch(recorder, &stretch);
            stretch = next;
        }
    }
    record_stretch(recorder, &stretch);
}

static void record_histogram(const Recorder *recorder, const Figures *total) {
    for (int bin = 0; bin < HISTOGRAM_BINS && total->unsettled == 0 && !recorder->searched; bin++) {
        if (total->histogram[bin] == 0)
            continue;
        Row *row = add_row(recorder, recorder->results->histogram);
        set_error(row, "above_ulp", bin == 0 ? 0 : histogram_edge(bin - 1));
        set_error(row, "up_to_ulp", histogram_edge(bin));
        set_count(row, "count", total->histogram[bin]);
    }
}

static void record_faults(const Recorder *recorder, FaultKind kind) {
    const Tally *tally = recorder->tally;
    g_autoptr(GArray) ranges = tally_fault_ranges(tally, kind);
    for (guint i = 0; i < ranges->len; i++) {
        const Fault *fault = &g_array_index(ranges, Fault, i);
        Row *row = add_row(recorder, recorder->results->faults);
        row_set(row, "kind", fault_name(kind));
        row_set(row, "low_x", rank_text(tally->input, fault->low_rank).text);
        row_set(row, "high_x", rank_text(tally->input, fault->high_rank).text);
        set_count(row, "count", fault->count);
        set_witness(row, "", tally, &fault->example);
        set_error(row, "ulp", witness_ulp(&fault->example));
    }
}

void record_accuracy(Results *results, const PlannedCase *planned, const char *device,
                     const Accuracy *accuracy) {
    g_autofree char *mode = mode_name(planned->c.subject.mode);
    Recorder recorder = {.results = results,
                         .planned = planned,
                         .tally = accuracy->tally,
                         .mode = mode,
                         .searched = accuracy->coverage == COVERAGE_SEARCHED};
    Figures total = tally_total(accuracy->tally);
    record_total(&recorder, device, accuracy, &total);
    record_binades(&recorder);
    record_histogram(&recorder, &total);
    for (FaultKind kind = 0; kind < FAULT_KINDS; kind++)
        record_faults(&recorder, kind);
}
