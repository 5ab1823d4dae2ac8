// Counts the neighbouring inputs whose results go the wrong way.
#include "kernels/abi/reversals.h"
#include "kernels/abi/judge.h"
#include "kernels/abi/judgement.h"
#include "kernels/device/batch.h"

extern const JudgeShape specialization;

#define INPUT (specialization.inputs)
#define OUTPUT (&specialization.output)

typedef enum Reversal { REVERSAL_NONE, REVERSAL_CERTAIN, REVERSAL_IN_DOUBT } Reversal;

INLINE Interval load_truth(const Pairs *pairs, uint32_t index) {
    return (Interval){GLOBAL(double, pairs->estimates.lows)[index],
                      GLOBAL(double, pairs->estimates.highs)[index]};
}

// Held to the end of the output's range. A NaN stays.
INLINE Interval clamped(Interval truth) {
    double edge = power_of_two(OUTPUT->is_float ? OUTPUT->emax + 1 : OUTPUT->width);
    return (Interval){lesser_of(edge, greater_of(-edge, truth.low)),
                      lesser_of(edge, greater_of(-edge, truth.high))};
}

INLINE Reversal compare_truths(Interval from, Interval to, int step, int direction) {
    if (from.low != from.low || to.low != to.low)
        return REVERSAL_NONE;
    if (interval_is_unknown(from) || interval_is_unknown(to))
        return REVERSAL_IN_DOUBT;
    // How far the true value goes the other way.
    double least = step > 0 ? from.low - to.high : to.low - from.high;
    double most = step > 0 ? from.high - to.low : to.high - from.low;
    if (direction != 0 || most <= 0)
        return direction != 0 ? REVERSAL_CERTAIN : REVERSAL_NONE;
    double lows = greater_of(__builtin_fabs(from.low), __builtin_fabs(to.low));
    double highs = greater_of(__builtin_fabs(from.high), __builtin_fabs(to.high));
    if (least * ulps_in_one(OUTPUT, greater_of(lows, highs)) > ULP_RESOLUTION)
        return REVERSAL_CERTAIN;
    bool spans = interval_spans_zero(from) || interval_spans_zero(to);
    return most * ulps_in_one(OUTPUT, spans ? 0 : lesser_of(lows, highs) * (1 - 0x1p-52)) <=
                   ULP_RESOLUTION
               ? REVERSAL_NONE
               : REVERSAL_IN_DOUBT;
}

INLINE void submit(ReversalLedger *ledger, const BinadeReversals *own) {
    if (own->count == 0)
        return;
    BinadeReversals *binade = &ledger->binades[format_binade(INPUT, own->last)];
    atomic_add(&binade->count, own->count);
    atomic_max(&binade->first, own->first);
    atomic_max(&binade->last, own->last);
}

KERNEL reversals(ReversalJob job) {
    const Pairs *pairs = &job.pairs;
    ReversalLedger *ledger = GLOBAL(ReversalLedger, job.ledger);
    const char *inputs = GLOBAL(char, pairs->arrays.arguments[0]);
    const char *results = GLOBAL(char, pairs->arrays.results);
    BinadeReversals own = {0};
    uint32_t end = span_end(job.span, batch_thread());
#pragma nounroll
    for (uint32_t i = span_begin(job.span, batch_thread()); i < end; i += BATCH_WARP) {
        uint32_t next = i + pairs->distance;
        uint64_t got = format_load(OUTPUT, results, i),
                 next_got = format_load(OUTPUT, results, next);
        // Nearly all pairs end here, having waited for memory only once.
        Interval from = load_truth(pairs, i), to = load_truth(pairs, next);
        double rise = format_to_double(OUTPUT, next_got) - format_to_double(OUTPUT, got);
        double gap = rise > 0 ? to.low - from.high : from.low - to.high;
        if (rise == 0 || (gap > 0 && from.low <= from.high && to.low <= to.high))
            continue;
        uint64_t x = format_load(INPUT, inputs, i), next_x = format_load(INPUT, inputs, next);
        int step = course_step(OUTPUT, got, next_got);
        int direction = course_direction(&job.course, INPUT, x);
        if (step == 0 || step == direction || !course_are_neighbours(INPUT, x, next_x) ||
            (pairs->skipped && !(next_x & pairs->skipped)))
            continue;
        Reversal reversal = compare_truths(clamped(from), clamped(to), step, direction);
        if (reversal == REVERSAL_CERTAIN) {
            if (format_binade(INPUT, next_x) != format_binade(INPUT, own.last)) {
                submit(ledger, &own);
                own = (BinadeReversals){0};
            }
            own = (BinadeReversals){own.count + 1,
                                    __builtin_elementwise_max(own.first, ~next_x << 32 | next_got),
                                    __builtin_elementwise_max(own.last, next_x)};
        } else if (reversal == REVERSAL_IN_DOUBT &&
                   *(volatile uint64_t *)&ledger->listed <= job.list_capacity) {
            uint64_t place = atomic_add(&ledger->listed, 1);
            if (place < job.list_capacity)
                GLOBAL(ListedPair, job.list)[place] = (ListedPair){x, got, next_got};
        }
    }
    submit(ledger, &own);
}
