// Writes a sweep's inputs.
#include "kernels/abi/sampler.h"
#include "kernels/device/batch.h"

extern const SamplerShape specialization;

KERNEL generate(Sampler sampler, uint64_t first, Arrays arrays, Span span) {
    uint32_t end = span_end(span, batch_thread());
#pragma nounroll
    for (uint32_t index = span_begin(span, batch_thread()); index < end; index += BATCH_WARP) {
        Sample sample = sampler_at(&specialization, &sampler, first + index);
        FOR_EACH_ARGUMENT (i, specialization.arity)
            format_store(&specialization.inputs[i], GLOBAL(char, arrays.arguments[i]), index,
                         sample.arguments[i]);
    }
}
