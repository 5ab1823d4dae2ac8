#include "harness/results/record.h"

#include "reference/number/value.h"
#include "reference/score/bounds.h"

#include <math.h>

// Beyond 2^-32 and 2^32, this many binades of f64 share a row of binades.csv.
enum { F64_GROUP = 32 };

// Correctly rounded neighbours share a row while their maxima are this close, in ULP.
#define JOIN_SPREAD 0.0625

typedef struct Recorder {
    CaseResult *result;
    const Case *c;
    const Tally *tally;
    bool searched; // only maxima and faults were counted
} Recorder;

// Neighbouring binades, from `low` to `high` in x.
typedef struct BinadeSpan {
    double low, high;
    Figures figures;
    double least_maximum; // among the binades that were joined
} BinadeSpan;

static ValueText rank_text(const Format *format, uint64_t rank) {
    return value_text(format, format_from_rank(format, rank));
}

char *ranges_text(const Case *c) {
    GString *text = g_string_new("");
    for (int i = 0; i < c->subject.arity; i++) {
        const Format *format = subject_argument(&c->subject, i);
        const Range *range = &c->inputs.ranges[i];
        if (range->given)
            g_string_append_printf(text, "%s%s=%s:%s", text->len ? " " : "",
                                   formula_argument_name(c->subject.argument_names, i),
                                   rank_text(format, range->low_rank).text,
                                   rank_text(format, range->high_rank).text);
    }
    return g_string_free(text, false);
}

// A search sees some inputs twice and scores only the worst, so it has no counts or digests.
static Count unless_searched(const Recorder *recorder, uint64_t count) {
    return recorder->searched ? (Count){0} : count_of(count);
}

static double witness_ulp(const Witness *witness) {
    return witness->found && witness->score.scored ? witness->score.ulp : -1;
}

static Example example_of(const Recorder *recorder, const Witness *witness) {
    const Subject *subject = &recorder->c->subject;
    CaseResult *result = recorder->result;
    Example example = {0};
    if (!witness->found)
        return example;
    g_autofree char *input = sample_text(subject, &witness->sample);
    g_auto(GStrv) values = g_strsplit(input, ",", G_N_ELEMENTS(example.arguments));
    for (int i = 0; values[i]; i++)
        example.arguments[i] = case_result_keep(result, values[i]);
    example.got = case_result_keep(result, value_text(subject->output, witness->sample.got).text);
    if (witness->score.settled)
        example.want =
            case_result_keep(result, value_text(subject->output, witness->score.want).text);
    return example;
}

static double bound_in_ulp(const Limit *limit) {
    double inside = bound_allowed_ulp(&limit->inside, NAN);
    bool everywhere =
        limit->high == INFINITY && limit->low <= (limit->of_magnitude ? 0 : -INFINITY);
    return limit->given && (everywhere || inside == bound_allowed_ulp(&limit->outside, NAN))
               ? inside
               : -1;
}

static void record_total(const Recorder *recorder, const char *device, const Accuracy *accuracy,
                         const Figures *total) {
    g_autofree char *ranges = ranges_text(recorder->c);
    AccuracyRecord record = {
        .device = device,
        .coverage = accuracy->coverage,
        .range = *ranges ? ranges : "all",
        .inputs = count_of(total->inputs),
        .scored = unless_searched(recorder, total->scored),
        .unsettled = count_of(total->unsettled),
        .max_ulp = figure_of(witness_ulp(&total->worst)),
        .max_finite_ulp = figure_of(witness_ulp(&total->worst_finite)),
        .worst = example_of(recorder, &total->worst),
        .max_steps = {total->scored > 0, total->max_steps},
        .misrounded = unless_searched(recorder, total->misrounded),
        .flushed = unless_searched(recorder, total->flushed),
        .max_abs = figure_of(total->max_absolute),
        .max_rel = figure_of(total->max_relative),
        .digest = unless_searched(recorder, total->digest),
        .input_digest = unless_searched(recorder, total->input_digest),
        .bound = recorder->result->record.bound,
        .bound_ulp = figure_of(bound_in_ulp(&recorder->tally->limit)),
        .status = tally_verdict(recorder->tally),
        .note = accuracy->note,
    };
    for (FaultKind kind = 0; kind < FAULT_KINDS; kind++)
        record.faults[kind] = count_of(total->faults[kind].count);
    record.faults[FAULT_NON_MONOTONIC].known = recorder->tally->has_all_neighbours;
    if (total->scored > 0 && !recorder->searched) {
        record.mean_ulp = (Figure){true, tally_mean(recorder->tally)};
        record.rms_ulp = (Figure){true, tally_root_mean_square(recorder->tally)};
    }
    case_result_set_accuracy(recorder->result, &record);
    recorder->result->record.input_digest = record.input_digest;
}

static uint64_t count_wrong(const Figures *figures) {
    return figures->faults[FAULT_WRONG_NAN].count + figures->faults[FAULT_WRONG_INF].count +
           figures->faults[FAULT_WRONG_ZERO_SIGN].count;
}

static void record_span(const Recorder *recorder, const BinadeSpan *span) {
    const Figures *figures = &span->figures;
    if (figures->inputs == 0)
        return;
    case_result_add_binade(recorder->result,
                           &(BinadeRecord){
                               .low_x = span->low,
                               .high_x = span->high,
                               .inputs = count_of(figures->inputs),
                               .unsettled = count_of(figures->unsettled),
                               .misrounded = unless_searched(recorder, figures->misrounded),
                               .wrong = count_of(count_wrong(figures)),
                               .max_ulp = figure_of(witness_ulp(&figures->worst)),
                               .max_abs = figure_of(figures->max_absolute),
                               .worst = example_of(recorder, &figures->worst),
                               .digest = unless_searched(recorder, figures->digest),
                           });
}

// Extends a span by the binade at a place in ascending order of x; a span without one has a NaN for
// its low end. The infinity and NaNs of each sign are one binade.
static void add_binade(BinadeSpan *span, const Tally *tally, uint32_t place) {
    const Format *format = tally->input;
    int shift = format_binade_shift(format);
    uint32_t binade = format_binade(format, format_from_rank(format, (uint64_t)place << shift));
    double low = 0;
    if (format->is_float) {
        uint64_t first = (uint64_t)binade << shift;
        double inner = format_to_double(format, first);
        double outer = inner != 0 ? 2 * inner : copysign(power_of_two(format->emin), inner);
        low = signbit(inner) ? outer : inner;
        span->high = signbit(inner) ? inner : outer;
    } else {
        double origin = format->is_signed ? -power_of_two(format->width - 1) : 0;
        low = origin + ldexp(place, shift);
        span->high = origin + ldexp(place + 1, shift);
    }
    span->low = isnan(span->low) ? low : span->low;
    if (tally->binades[binade])
        figures_merge(&span->figures, tally->binades[binade]);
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

// Takes the binade or the group of them at *place, and moves on.
static BinadeSpan next_group(const Tally *tally, uint32_t *place) {
    BinadeSpan group = {.low = NAN, .figures = figures_empty()};
    do
        add_binade(&group, tally, (*place)++);
    while (is_inside_group(tally->input, group.high));
    group.least_maximum = witness_ulp(&group.figures.worst);
    return group;
}

static bool is_flawless(const BinadeSpan *span) {
    const Figures *figures = &span->figures;
    return figures->inputs > 0 && figures->misrounded == 0 && figures->unsettled == 0 &&
           count_wrong(figures) == 0 && witness_ulp(&figures->worst) <= 0.5 &&
           span->low < span->high;
}

static bool can_join(const BinadeSpan *span, const BinadeSpan *next) {
    double most = fmax(witness_ulp(&span->figures.worst), next->least_maximum);
    double least = fmin(span->least_maximum, next->least_maximum);
    return is_flawless(span) && is_flawless(next) && next->low != 0 && most - least <= JOIN_SPREAD;
}

static void record_binades(const Recorder *recorder) {
    uint32_t place = 0;
    BinadeSpan span = next_group(recorder->tally, &place);
    while (place < format_binades(recorder->tally->input)) {
        BinadeSpan next = next_group(recorder->tally, &place);
        if (can_join(&span, &next)) {
            span.least_maximum = fmin(span.least_maximum, next.least_maximum);
            span.high = next.high;
            figures_merge(&span.figures, &next.figures);
        } else {
            record_span(recorder, &span);
            span = next;
        }
    }
    record_span(recorder, &span);
}

static void record_histogram(const Recorder *recorder, const Figures *total) {
    for (int bin = 0; bin < HISTOGRAM_BINS && !recorder->searched; bin++)
        if (total->histogram[bin] > 0)
            case_result_add_histogram(
                recorder->result,
                &(HistogramRecord){.above_ulp = figure_of(bin == 0 ? 0 : histogram_edge(bin - 1)),
                                   .up_to_ulp = figure_of(histogram_edge(bin)),
                                   .count = count_of(total->histogram[bin])});
}

static void record_faults(const Recorder *recorder, FaultKind kind) {
    const Format *input = recorder->tally->input;
    g_autoptr(GArray) ranges = tally_fault_ranges(recorder->tally, kind);
    for (guint i = 0; i < ranges->len; i++) {
        const Fault *fault = &g_array_index(ranges, Fault, i);
        ValueText low_y = {""}, high_y = {""};
        if (recorder->tally->arity > 1) {
            low_y = rank_text(recorder->tally->second_input, ~fault->y.not_low);
            high_y = rank_text(recorder->tally->second_input, fault->y.high);
        }
        case_result_add_fault(recorder->result,
                              &(FaultRecord){.kind = kind,
                                             .low_x = rank_text(input, fault->low_rank).text,
                                             .high_x = rank_text(input, fault->high_rank).text,
                                             .low_y = low_y.text,
                                             .high_y = high_y.text,
                                             .count = count_of(fault->count),
                                             .example = example_of(recorder, &fault->example),
                                             .ulp = figure_of(witness_ulp(&fault->example))});
    }
}

// To 4 digits and 4 decimals, which is finer than a chart shows.
static Figure envelope_figure(double ulp) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(text, sizeof text, fabs(ulp) < 1 ? "%.4f" : "%.4g", CLAMP(ulp, -1e300, 1e300));
    return (Figure){true, g_ascii_strtod(text, NULL) + 0.0};
}

// Neighbouring columns with the same figures share a row.
void record_envelope(CaseResult *result, const Case *c, const Tally *tally) {
    const Spread *spread = &tally->spread;
    const Format *input = tally->input;
    Range range = c->inputs.ranges[0];
    double low =
        range.given ? format_to_double(input, format_from_rank(input, range.low_rank)) : NAN;
    double high =
        range.given ? format_to_double(input, format_from_rank(input, range.high_rank)) : NAN;
    low = fmax(low, format_lowest(input));
    high = fmin(high, format_highest(input));
    EnvelopeRecord row = {0};
    for (uint32_t i = 0; i <= (uint32_t)spread->columns.last; i++) {
        EnvelopeRecord next = {fmax(columns_edge(&spread->columns, input, i), low),
                               fmin(columns_edge(&spread->columns, input, i + 1), high),
                               envelope_figure(spread->least[i]),
                               envelope_figure(spread->greatest[i])};
        if (spread->least[i] > spread->greatest[i] || next.low_x >= next.high_x)
            continue;
        if (row.least_ulp.known && row.high_x == next.low_x && next.low_x != 0 &&
            row.least_ulp.value == next.least_ulp.value &&
            row.greatest_ulp.value == next.greatest_ulp.value)
            next.low_x = row.low_x;
        else if (row.least_ulp.known)
            case_result_add_envelope(result, &row);
        row = next;
    }
    if (row.least_ulp.known)
        case_result_add_envelope(result, &row);
}

void record_accuracy(CaseResult *result, const Case *c, const char *device,
                     const Accuracy *accuracy) {
    Recorder recorder = {.result = result,
                         .c = c,
                         .tally = accuracy->tally,
                         .searched = accuracy->coverage == COVERAGE_SEARCHED};
    Figures total = tally_total(accuracy->tally);
    record_total(&recorder, device, accuracy, &total);
    record_binades(&recorder);
    record_histogram(&recorder, &total);
    for (FaultKind kind = 0; kind < FAULT_KINDS; kind++)
        record_faults(&recorder, kind);
}

void case_result_add_note(CaseResult *result, const char *note) {
    if (!note || !result->accuracy)
        return;
    const char *known = result->accuracy->note;
    g_autofree char *both = known && *known ? g_strconcat(known, "; ", note, NULL) : g_strdup(note);
    result->accuracy->note = case_result_keep(result, both);
}
