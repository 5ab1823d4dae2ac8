// The scalar kernel: what accuracy is measured on, and what every launch shape must agree with. It
// holds the subject once. A thread starts all of its loads first, which keeps memory busy.
#include "kernels/abi/elementwise.h"
#include "kernels/device/elementwise_memory.h"

extern const Elementwise specialization;

INLINE Sample load_arguments(uint64_t x, uint64_t y, uint64_t z, uint64_t index) {
    uint32_t bytes = specialization.input_bytes;
    return (Sample){.arguments = {
                        load_element(x + index * bytes, bytes),
                        specialization.arity > 1 ? load_element(y + index * bytes, bytes) : 0,
                        specialization.arity > 2 ? load_element(z + index * bytes, bytes) : 0,
                    }};
}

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
        store_element(out + index * specialization.output_bytes, specialization.output_bytes,
                      subject(next[0], next[1], next[2], &scalars));
        UNROLLED for (int i = 1; i < SCALAR_KERNEL_DEPTH; i++) queue[i - 1] = queue[i];
    }
}
