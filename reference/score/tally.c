#include "reference/score/tally.h"

#include "reference/score/order.h"

#include <math.h>

static const Figures no_figures = {.max_absolute = -1, .max_relative = -1};

Figures figures_empty(void) {
    return no_figures;
}

// Gives a tally that knows its case its empty figures.
static Tally *cleared(Tally *tally) {
    tally->binades = g_new0(Figures *, format_binades(tally->input));
    tally->spread.sum = tally->spread.squares = 0;
    for (int i = 0; i < MOST_COLUMNS; i++) {
        tally->spread.least[i] = INFINITY;
        tally->spread.greatest[i] = -INFINITY;
    }
    return tally;
}

Tally *tally_new(const Reference *reference, int arity, const Limit *limit) {
    Tally *tally = g_new(Tally, 1);
    *tally = (Tally){.input = reference->input,
                     .second_input = reference_argument(reference, 1),
                     .output = format_plain(reference->output),
                     .arity = arity,
                     .limit = *limit,
                     .limit_input = reference_argument(reference, limit->argument),
                     .course = order_course(reference)};
    return cleared(tally);
}

Tally *tally_new_like(const Tally *tally) {
    return cleared(g_memdup2(tally, sizeof *tally));
}

void tally_free(Tally *tally) {
    if (!tally)
        return;
    for (uint32_t i = 0; i < format_binades(tally->input); i++)
        g_free(tally->binades[i]);
    g_free(tally->binades);
    g_free(tally);
}

const Figures *tally_binade(const Tally *tally, uint32_t binade) {
    return tally->binades[binade] ? tally->binades[binade] : &no_figures;
}

Figures *tally_open_binade(Tally *tally, uint32_t binade) {
    if (!tally->binades[binade])
        tally->binades[binade] = g_memdup2(&no_figures, sizeof no_figures);
    return tally->binades[binade];
}

static Figures *binade_of(Tally *tally, const Sample *sample) {
    return tally_open_binade(tally, format_binade(tally->input, sample->arguments[0]));
}

bool tally_prefers(const Sample *a, const Sample *b) {
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        if (a->arguments[i] != b->arguments[i])
            return a->arguments[i] < b->arguments[i];
    return a->got < b->got;
}

static void keep_lowest(Witness *kept, const Sample *sample, const Score *score) {
    if (!kept->found || tally_prefers(sample, &kept->sample))
        *kept = (Witness){true, *sample, *score};
}

static void keep_worst(Witness *kept, const Sample *sample, const Score *score) {
    if (!kept->found || score->ulp > kept->score.ulp)
        *kept = (Witness){true, *sample, *score};
    else if (score->ulp == kept->score.ulp)
        keep_lowest(kept, sample, score);
}

static bool is_over_limit(const Tally *tally, const Sample *sample, const Score *score) {
    if (!tally->limit.given)
        return false;
    Allowance allowance =
        limit_allowance(&tally->limit, format_to_double(tally->limit_input,
                                                        sample->arguments[tally->limit.argument]));
    if (limit_counts_fault(&tally->limit, &allowance, score->wrong_nan || score->wrong_inf,
                           score->wrong_zero_sign))
        return true;
    if (!score->scored)
        return false;
    return !allowance_covers(&allowance, format_to_double(tally->input, sample->arguments[0]),
                             score->ulp, (double)score->steps, score->absolute,
                             format_to_double(tally->output, score->want));
}

// A bit for each FaultKind.
static unsigned faults_of(const Tally *tally, const Sample *sample, const Score *score) {
    bool out_of_range = score->misrounded &&
                        course_is_left(&tally->course, format_to_double(tally->output, sample->got),
                                       format_to_double(tally->output, score->want));
    return (score->wrong_nan ? faults_of_wrong_nan(format_is_nan(tally->output, sample->got)) : 0) |
           out_of_range << FAULT_OUT_OF_RANGE | score->wrong_inf << FAULT_WRONG_INF |
           score->wrong_zero_sign << FAULT_WRONG_ZERO_SIGN | score->overflowed << FAULT_OVERFLOWED |
           is_over_limit(tally, sample, score) << FAULT_OVER_LIMIT;
}

static void add_witness(Figures *figures, const Sample *sample, const Score *score,
                        unsigned faults) {
    if (score->scored)
        keep_worst(&figures->worst, sample, score);
    if (score->scored && !score->overflowed)
        keep_worst(&figures->worst_finite, sample, score);
    for (int kind = 0; faults >> kind; kind++)
        if (faults >> kind & 1)
            keep_lowest(&figures->faults[kind].example, sample, score);
}

Fault fault_between(const Format *input, uint64_t count, uint64_t first_x, uint64_t last_x) {
    uint64_t first = format_rank(input, first_x), last = format_rank(input, last_x);
    return (Fault){.count = count, .low_rank = MIN(first, last), .high_rank = MAX(first, last)};
}

void fault_merge(Fault *into, const Fault *from) {
    if (from->count) {
        into->low_rank = into->count ? MIN(into->low_rank, from->low_rank) : from->low_rank;
        into->high_rank = into->count ? MAX(into->high_rank, from->high_rank) : from->high_rank;
        into->count += from->count;
        into->y = rank_span_join(into->y, from->y);
    }
    if (from->example.found)
        keep_lowest(&into->example, &from->example.sample, &from->example.score);
}

void tally_add_witness(Tally *tally, const Sample *sample, const Score *score) {
    if (score_counts(score))
        add_witness(binade_of(tally, sample), sample, score, faults_of(tally, sample, score));
}

void tally_add_reversal(Tally *tally, const Sample *sample, const Score *score, bool counted) {
    uint64_t x = sample->arguments[0];
    Fault fault = fault_between(tally->input, !counted, x, x);
    fault.example = (Witness){true, *sample, *score};
    fault_merge(&binade_of(tally, sample)->faults[FAULT_NON_MONOTONIC], &fault);
}

void spread_widen(Spread *spread, uint32_t column, double least, double greatest) {
    spread->least[column] = MIN(spread->least[column], least);
    spread->greatest[column] = MAX(spread->greatest[column], greatest);
}

static void add_to_spread(Tally *tally, const Sample *sample, const Score *score) {
    Spread *spread = &tally->spread;
    double error = score->is_below ? -score->ulp : score->ulp;
    double away =
        error_away_from_zero(tally->output, error, format_to_double(tally->output, score->want));
    spread->sum += away;
    spread->squares += away * away;
    spread_widen(spread, columns_find(&spread->columns, tally->input, sample->arguments[0]), error,
                 error);
}

void tally_add_score(Tally *tally, const Sample *sample, const Score *score) {
    Figures *figures = binade_of(tally, sample);
    if (!score_counts(score)) {
        figures->unsettled++;
        keep_lowest(&figures->first_unsettled, sample, score);
        return;
    }
    unsigned faults = faults_of(tally, sample, score);
    add_witness(figures, sample, score, faults);
    Fault fault = fault_between(tally->input, 1, sample->arguments[0], sample->arguments[0]);
    if (tally->arity > 1)
        fault.y = rank_span_of(tally->second_input, sample->arguments[1]);
    for (int kind = 0; faults >> kind; kind++)
        if (faults >> kind & 1)
            fault_merge(&figures->faults[kind], &fault);
    figures->misrounded += score->misrounded;
    figures->flushed += score->flushed;
    if (!score->scored)
        return;
    add_to_spread(tally, sample, score);
    figures->scored++;
    figures->histogram[histogram_bin(score->ulp)]++;
    figures->max_steps = MAX(figures->max_steps, score->steps);
    figures->max_absolute = MAX(figures->max_absolute, score->absolute);
    figures->max_relative = MAX(figures->max_relative, score->relative);
}

void tally_add_input(Tally *tally, const Sample *sample) {
    Figures *figures = binade_of(tally, sample);
    uint64_t h = digest_arguments(sample, tally->arity);
    figures->inputs++;
    figures->input_digest += h;
    figures->digest += digest_result(h, tally->output, sample->got);
}

void figures_merge(Figures *into, const Figures *from) {
    into->inputs += from->inputs;
    into->scored += from->scored;
    into->misrounded += from->misrounded;
    into->flushed += from->flushed;
    into->unsettled += from->unsettled;
    into->digest += from->digest;
    into->input_digest += from->input_digest;
    into->max_steps = MAX(into->max_steps, from->max_steps);
    into->max_absolute = MAX(into->max_absolute, from->max_absolute);
    into->max_relative = MAX(into->max_relative, from->max_relative);
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++)
        into->histogram[bin] += from->histogram[bin];
    for (int kind = 0; kind < FAULT_SLOTS; kind++)
        fault_merge(&into->faults[kind], &from->faults[kind]);
    if (from->worst.found)
        keep_worst(&into->worst, &from->worst.sample, &from->worst.score);
    if (from->worst_finite.found)
        keep_worst(&into->worst_finite, &from->worst_finite.sample, &from->worst_finite.score);
    if (from->first_unsettled.found)
        keep_lowest(&into->first_unsettled, &from->first_unsettled.sample,
                    &from->first_unsettled.score);
}

void tally_merge(Tally *into, const Tally *from) {
    for (uint32_t i = 0; i < format_binades(into->input); i++)
        if (from->binades[i])
            figures_merge(tally_open_binade(into, i), from->binades[i]);
    into->spread.sum += from->spread.sum;
    into->spread.squares += from->spread.squares;
    for (uint32_t i = 0; i < MOST_COLUMNS; i++)
        spread_widen(&into->spread, i, from->spread.least[i], from->spread.greatest[i]);
}

Figures tally_total(const Tally *tally) {
    Figures total = figures_empty();
    for (uint32_t i = 0; i < format_binades(tally->input); i++)
        if (tally->binades[i])
            figures_merge(&total, tally->binades[i]);
    return total;
}

static double mean_of(const Tally *tally, double sum) {
    uint64_t scored = 0;
    for (uint32_t i = 0; i < format_binades(tally->input); i++)
        scored += tally_binade(tally, i)->scored;
    return scored ? sum / (double)scored : NAN;
}

// A mean such as -31/64 is a tie in decimal. Rounding to the resolution first makes it exact.
static double to_five_places(double value) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    value = rint(value / ULP_RESOLUTION) * ULP_RESOLUTION;
    g_ascii_formatd(text, sizeof text, fabs(value) < 1 ? "%.5f" : "%.5g", value);
    return g_ascii_strtod(text, NULL) + 0.0;
}

double tally_mean(const Tally *tally) {
    return to_five_places(mean_of(tally, tally->spread.sum));
}

double tally_root_mean_square(const Tally *tally) {
    return to_five_places(sqrt(mean_of(tally, tally->spread.squares)));
}

static bool misses_requirement(const Tally *tally, const Fault *faults) {
    const Requirements *required = &tally->limit.required;
    return (required->range && faults[FAULT_OUT_OF_RANGE].count) ||
           (required->monotonic && faults[FAULT_NON_MONOTONIC].count) ||
           (required->limits_bias && fabs(tally_mean(tally)) > required->max_bias);
}

Verdict tally_verdict(const Tally *tally) {
    Figures total = tally_total(tally);
    const Fault *faults = total.faults;
    bool wrong_kind = faults[FAULT_WRONG_NAN].count || faults[FAULT_WRONG_INF].count ||
                      (tally->limit.zero_sign && faults[FAULT_WRONG_ZERO_SIGN].count);
    if (limit_can_fail(&tally->limit) &&
        (faults[FAULT_OVER_LIMIT].count || misses_requirement(tally, faults) ||
         (wrong_kind && !limit_is_partial(&tally->limit))))
        return VERDICT_FAIL;
    if (total.unsettled || total.inputs == 0 ||
        (tally->limit.required.monotonic && !tally->has_all_neighbours))
        return VERDICT_SKIPPED;
    return limit_can_fail(&tally->limit) ? VERDICT_PASS : VERDICT_UNBOUNDED;
}

const char *verdict_name(Verdict verdict) {
    static const char *const names[] = {[VERDICT_PASS] = "pass",
                                        [VERDICT_FAIL] = "fail",
                                        [VERDICT_UNBOUNDED] = "unbounded",
                                        [VERDICT_SKIPPED] = "skipped"};
    return names[verdict];
}

const char *fault_name(FaultKind kind) {
    static const char *const names[] = {[FAULT_WRONG_NAN] = "wrong_nan",
                                        [FAULT_WRONG_INF] = "wrong_inf",
                                        [FAULT_WRONG_ZERO_SIGN] = "wrong_zero_sign",
                                        [FAULT_OVERFLOWED] = "overflowed",
                                        [FAULT_OVER_LIMIT] = "over_limit",
                                        [FAULT_OUT_OF_RANGE] = "out_of_range",
                                        [FAULT_NON_MONOTONIC] = "non_monotonic"};
    return names[kind];
}

static void append_ranges(GArray *ranges, const Tally *tally, FaultKind kind) {
    const Format *input = tally->input;
    bool joined = false;
    for (uint64_t place = 0; place < format_binades(input); place++) {
        uint64_t bits = format_from_rank(input, place << format_binade_shift(input));
        const Figures *figures = tally_binade(tally, format_binade(input, bits));
        const Fault *fault = &figures->faults[kind];
        if (fault->count && joined)
            fault_merge(&g_array_index(ranges, Fault, ranges->len - 1), fault);
        else if (fault->count)
            g_array_append_vals(ranges, fault, 1);
        // A binade that was not tried does not split a range.
        joined = figures->inputs ? fault->count > 0 : joined;
    }
}

GArray *tally_fault_ranges(const Tally *tally, FaultKind kind) {
    GArray *ranges = g_array_new(false, false, sizeof(Fault));
    append_ranges(ranges, tally, kind == FAULT_WRONG_NAN ? FAULT_NAN_FOR_NUMBER : kind);
    if (kind == FAULT_WRONG_NAN)
        append_ranges(ranges, tally, FAULT_NUMBER_FOR_NAN);
    return ranges;
}
