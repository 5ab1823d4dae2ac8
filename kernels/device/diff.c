// Compares two arrays of results: which differ, and, by the stand-in's estimates, which is nearer.
#include "kernels/abi/diff.h"
#include "kernels/device/batch.h"

extern const DiffShape specialization;

#define FOR_EACH_ELEMENT(index, span)                                                              \
    _Pragma("nounroll") for (uint32_t index = span_begin(span, batch_thread()),                    \
                             end = span_end(span, batch_thread());                                 \
                             (index) < end; (index) += BATCH_WARP)

INLINE Disagreement load(const DiffWork *work, uint32_t index) {
    const Format *output = &specialization.output;
    Disagreement pair = {
        .sample = batch_load(&work->arrays, specialization.inputs, specialization.arity, index),
        .other = format_load(output, GLOBAL(char, work->others), index),
    };
    pair.sample.got = format_load(output, GLOBAL(char, work->arrays.results), index);
    return pair;
}

INLINE bool is_changed(const Disagreement *pair) {
    return diff_changed(&specialization.output, pair->sample.got, pair->other);
}

INLINE uint64_t distance(const Disagreement *pair) {
    return diff_distance(&specialization.output, pair->sample.got, pair->other);
}

INLINE uint64_t larger(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

INLINE void add_binade(const DiffWork *work, uint32_t binade, const DiffBinade *own) {
    if (own->changed == 0)
        return;
    DiffBinade *total = GLOBAL(DiffBinade, work->binades) + binade;
    atomic_add(&total->changed, own->changed);
    atomic_max(&total->low_rank_complement, own->low_rank_complement);
    atomic_max(&total->high_rank, own->high_rank);
}

// A thread's inputs lie close together, so it adds up a binade's record before it touches memory.
KERNEL diff_count(DiffWork work) {
    DiffBinade own = {0};
    uint32_t binade = 0;
    uint64_t changed = 0, widest = 0;
    FOR_EACH_ELEMENT(index, work.span) {
        Disagreement pair = load(&work, index);
        if (!is_changed(&pair))
            continue;
        uint64_t x = pair.sample.arguments[0], rank = format_rank(specialization.inputs, x);
        if (format_binade(specialization.inputs, x) != binade) {
            add_binade(&work, binade, &own);
            own = (DiffBinade){0};
            binade = format_binade(specialization.inputs, x);
        }
        own = (DiffBinade){own.changed + 1, larger(own.low_rank_complement, ~rank),
                           larger(own.high_rank, rank)};
        widest = larger(widest, distance(&pair));
        changed++;
    }
    if (changed == 0)
        return;
    add_binade(&work, binade, &own);
    atomic_add(&GLOBAL(DiffCounts, work.counts)->changed, changed);
    atomic_max(&GLOBAL(DiffCounts, work.counts)->widest, widest);
}

KERNEL diff_locate(DiffWork work) {
    DiffCounts *counts = GLOBAL(DiffCounts, work.counts);
    uint64_t widest = counts->widest;
    FOR_EACH_ELEMENT(index, work.span) {
        Disagreement pair = load(&work, index);
        if (is_changed(&pair) && distance(&pair) == widest)
            atomic_max(&counts->widest_index_complement, ~(uint64_t)index);
    }
}

// An infinity stands for the power of two after the largest value.
INLINE double as_number(uint64_t bits) {
    const Format *output = &specialization.output;
    double value = format_to_double(output, bits);
    return format_is_infinite(output, bits)
               ? __builtin_copysign(power_of_two(output->emax + 1), value)
               : value;
}

INLINE Standing judge(const Disagreement *pair, Interval exact) {
    const Format *output = &specialization.output;
    uint64_t got = pair->sample.got, other = pair->other, want;
    if (interval_is_unknown(exact))
        return STANDING_UNDECIDED;
    if (interval_round(exact, output, &want)) {
        bool is_infinite = interval_is_point(exact) && __builtin_isinf(exact.low);
        Standing standing = standing_by_want(output, got, other, want, is_infinite);
        if (standing != STANDING_UNDECIDED)
            return standing;
    }
    if (format_is_nan(output, got) || format_is_nan(output, other))
        return standing_if(format_is_nan(output, other));
    if (format_steps(output, got, other) == 0)
        return STANDING_UNDECIDED;
    // A double beyond the rounded midpoint is beyond the true one; an end on it needs it exact.
    double a = as_number(got), b = as_number(other), sum = a + b, midpoint = sum / 2;
    bool is_exact = sum - a == b && sum - b == a;
    if (is_exact && exact.low == midpoint && exact.high == midpoint)
        return STANDING_EQUAL;
    if (exact.low > midpoint || (is_exact && exact.low == midpoint))
        return standing_by_side(output, got, other, true);
    if (exact.high < midpoint || (is_exact && exact.high == midpoint))
        return standing_by_side(output, got, other, false);
    return STANDING_UNDECIDED;
}

INLINE Standing screen(const DiffWork *work, const Disagreement *pair, uint32_t index) {
    if (!work->estimates.lows)
        return STANDING_UNDECIDED;
    return judge(pair, (Interval){GLOBAL(double, work->estimates.lows)[index],
                                  GLOBAL(double, work->estimates.highs)[index]});
}

// Counts what the estimates decide, and lists the rest.
KERNEL diff_rank(DiffWork work) {
    uint64_t *standings = GLOBAL(DiffCounts, work.counts)->standings;
    uint32_t better = 0, worse = 0, equal = 0;
    FOR_EACH_ELEMENT(index, work.span) {
        Disagreement pair = load(&work, index);
        if (!is_changed(&pair))
            continue;
        Standing standing = screen(&work, &pair, index);
        better += standing == STANDING_BETTER;
        worse += standing == STANDING_WORSE;
        equal += standing == STANDING_EQUAL;
        if (standing == STANDING_UNDECIDED)
            GLOBAL(Disagreement, work.undecided)
        [atomic_add(&standings[STANDING_UNDECIDED], 1)] = pair;
    }
    if (better)
        atomic_add(&standings[STANDING_BETTER], better);
    if (worse)
        atomic_add(&standings[STANDING_WORSE], worse);
    if (equal)
        atomic_add(&standings[STANDING_EQUAL], equal);
}
