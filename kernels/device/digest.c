// Sums the digest of a batch, without judging it.
#include "kernels/abi/judge.h"
#include "kernels/device/batch.h"

extern const JudgeShape specialization;

KERNEL digest(Arrays arrays, Span span, uint64_t total) {
    const Format *output = &specialization.output;
    uint64_t sum = 0;
    uint32_t end = span_end(span, batch_thread());
#pragma nounroll
    for (uint32_t index = span_begin(span, batch_thread()); index < end; index += BATCH_WARP) {
        Sample sample = batch_load(&arrays, specialization.inputs, specialization.arity, index);
        sum += digest_result(digest_arguments(&sample, specialization.arity), output,
                             format_load(output, GLOBAL(char, arrays.results), index));
    }
    atomic_add(GLOBAL(uint64_t, total), sum);
}
