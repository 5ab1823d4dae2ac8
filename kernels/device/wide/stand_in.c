// Encloses the reference at the inputs of a batch, in two doubles.
#include "kernels/abi/stand_in.h"
#include "kernels/abi/wide.h"
#include "kernels/device/batch.h"

extern const StandInShape specialization;

INLINE Wide enclosed(const Sample *sample, bool flush) {
    double arguments[MAX_ARGUMENTS] = {0};
    FOR_EACH_ARGUMENT (i, specialization.arity) {
        const Format *input = &specialization.inputs[i];
        uint64_t bits = sample->arguments[i];
        arguments[i] = format_to_double(input, flush ? format_flush(input, bits) : bits);
    }
    Wide result;
    wide_stand_in(&result, arguments);
    return result;
}

KERNEL estimate(Arrays arrays, Span span, WideEstimates estimates) {
    uint32_t end = span_end(span, batch_thread());
#pragma nounroll
    for (uint32_t index = span_begin(span, batch_thread()); index < end; index += BATCH_WARP) {
        Sample sample = batch_load(&arrays, specialization.inputs, specialization.arity, index);
        Wide result = enclosed(&sample, false);
        GLOBAL(double, estimates.members[0])[index] = result.ball.high;
        GLOBAL(double, estimates.members[1])[index] = result.ball.low;
        GLOBAL(double, estimates.members[2])[index] = result.ball.radius;
        GLOBAL(double, estimates.members[3])[index] = result.least;
        GLOBAL(double, estimates.members[4])[index] = result.most;
    }
}

// Whether the judge can hardly need more of an estimate: it is a point, far outside the range of
// f32, or so narrow that it is within the resolution and has no number of 25 bits inside, which
// could be a tie or a power of two.
INLINE bool is_sharp(Interval a) {
    if (!interval_is_open(a) || interval_spans_zero(a))
        return interval_is_point(a);
    Interval inside = interval_inside(a);
    double low = __builtin_fabs(inside.low), high = __builtin_fabs(inside.high);
    return __builtin_fmin(low, high) > 0x1p130 || __builtin_fmax(low, high) < 0x1p-175 ||
           (a.high - a.low < 0x1p-45 * low && double_bits(low) >> 28 == double_bits(high) >> 28);
}

// Narrows the estimates of the f64 stand-in where they are not sharp. With `flush`, those of the
// inputs that have a subnormal argument, with that argument flushed.
KERNEL sharpen(Arrays arrays, Span span, Estimates estimates, uint32_t flush) {
    const Format *inputs = specialization.inputs;
    uint32_t end = span_end(span, batch_thread());
#pragma nounroll
    for (uint32_t index = span_begin(span, batch_thread()); index < end; index += BATCH_WARP) {
        double *low = GLOBAL(double, estimates.lows) + index;
        double *high = GLOBAL(double, estimates.highs) + index;
        Sample sample = batch_load(&arrays, inputs, specialization.arity, index);
        if (flush ? !sample_is_flushable(inputs, specialization.arity, &sample)
                  : stand_in_abstains(inputs, specialization.arity, &sample))
            continue;
        Interval known = {*low, *high};
        if (is_sharp(known))
            continue;
        known = interval_common(known, wide_interval(enclosed(&sample, flush)));
        *low = known.low;
        *high = known.high;
    }
}
