// The scalar kernel: what accuracy is measured on, and what every launch shape must agree with. It
// holds the subject once. A thread starts all of its loads first, which keeps memory busy.
#include "kernels/abi/elementwise.h"
#include "kernels/device/elementwise_memory.h"

extern const Elementwise specialization;

INLINE Sample load_arguments(uint64_t x, uint64_t y, uint64_t z, uint64_t index) {
    const uint32_t *bytes = specialization.bytes;
    return (Sample){.arguments = {
                        load_element(x + index * bytes[0], bytes[0]),
                        specialization.arity > 1 ? load_element(y + index * bytes[1], bytes[1]) : 0,
                        specialization.arity > 2 ? load_element(z + index * bytes[2], bytes[2]) : 0,
                    }};
}

// For up to three arguments and one output. The gate knows unchanged code by this kernel's PTX, so
// a change here makes it sweep every case of the baselines that people hold.
KERNEL apply(uint64_t x, uint64_t y, uint64_t z, uint64_t out, uint64_t count, Scalars scalars) {
    uint64_t step = block_size();
    uint64_t first = block_in_grid() * step * SCALAR_KERNEL_DEPTH + thread_in_block();
    Sample queue[SCALAR_KERNEL_DEPTH] = {0};
    UNROLLED for (int i = 0; i < SCALAR_KERNEL_DEPTH; i++) {
        if (first + i * step < count)
            queue[i] = load_arguments(x, y, z, first + i * step);
    }
    uint64_t end = first + SCALAR_KERNEL_DEPTH * step;
    end = end < count ? end : count;
    ROLLED for (uint64_t index = first; index < end; index += step) {
        const uint64_t *next = queue[0].arguments;
        uint64_t arguments[] = {next[0], next[1], next[2]}, result;
        uint32_t bytes = specialization.bytes[ARRAY_OUTPUTS];
        uint64_t address = out + index * bytes;
        subject(arguments, &scalars, &result);
        store_element(address, bytes, result);
        UNROLLED for (int i = 1; i < SCALAR_KERNEL_DEPTH; i++) queue[i - 1] = queue[i];
    }
}

// For any subject. An output whose address is 0 is computed like the others, and dropped.
KERNEL apply_many(SubjectArrays arrays, uint64_t count, Scalars scalars) {
    const uint32_t *bytes = specialization.bytes;
    uint64_t step = (uint64_t)grid_size() * block_size();
    ROLLED for (uint64_t index = thread_in_grid(); index < count; index += step) {
        uint64_t arguments[MAX_ARGUMENTS], results[MAX_OUTPUTS];
        FOR_EACH_ARGUMENT (i, (int)specialization.arity)
            arguments[i] = load_element(arrays.at[i] + index * bytes[i], bytes[i]);
        subject(arguments, &scalars, results);
        UNROLLED for (uint32_t array = ARRAY_OUTPUTS; array < ARRAY_COUNT; array++) {
            if (bytes[array] && arrays.at[array])
                store_element(arrays.at[array] + index * bytes[array], bytes[array],
                              results[array - ARRAY_OUTPUTS]);
        }
    }
}
