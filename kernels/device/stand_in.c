// Encloses the reference at each input of a batch.
#include "kernels/abi/stand_in.h"
#include "kernels/device/batch.h"

extern const StandInShape specialization;

typedef struct ScalarValues {
    double values[MAX_SCALARS];
} ScalarValues;

// With `flush`, only the inputs that have a subnormal argument, and with that argument flushed.
// If it is the only one, the value is one of the two that the host has from MPFR.
KERNEL estimate(Arrays arrays, Span span, Estimates estimates, ScalarValues scalars, uint32_t flush,
                ValuesAtZero at_zero) {
    const Format *inputs = specialization.inputs;
    uint32_t end = span_end(span, batch_thread());
#pragma nounroll
    for (uint32_t index = span_begin(span, batch_thread()); index < end; index += BATCH_WARP) {
        Sample sample = batch_load(&arrays, inputs, specialization.arity, index);
        if (flush && !sample_is_flushable(inputs, specialization.arity, &sample))
            continue;
        double arguments[MAX_ARGUMENTS] = {0};
        FOR_EACH_ARGUMENT (i, specialization.arity) {
            if (flush)
                sample.arguments[i] = format_flush(&inputs[i], sample.arguments[i]);
            arguments[i] = format_to_double(&inputs[i], sample.arguments[i]);
        }
        Interval result;
        if (flush && specialization.arity == 1)
            result = __builtin_signbit(arguments[0]) ? at_zero.negative : at_zero.positive;
        else
            stand_in(&result, arguments, scalars.values, sample.arguments);
        if (!flush && stand_in_abstains(inputs, specialization.arity, &sample))
            result = INTERVAL_UNKNOWN;
        GLOBAL(double, estimates.lows)[index] = result.low;
        GLOBAL(double, estimates.highs)[index] = result.high;
    }
}
