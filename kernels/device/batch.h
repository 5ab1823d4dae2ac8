// Reading and writing a batch from device code.
#pragma once

#include "kernels/abi/batch.h"
#include "kernels/device/device.h"

// A pointer to global memory, from an address that came as an integer.
// NOLINTNEXTLINE(bugprone-macro-parentheses): `type` is a type
#define GLOBAL(type, address) ((type *)(__attribute__((address_space(1))) type *)(address))

INLINE uint32_t batch_thread(void) {
    return block_in_grid() * BATCH_BLOCK + thread_in_block();
}

// With `got` 0.
INLINE Sample batch_load(const Arrays *arrays, const Format *inputs, int arity, uint32_t index) {
    Sample sample = {0};
    FOR_EACH_ARGUMENT (i, arity)
        sample.arguments[i] = format_load(&inputs[i], GLOBAL(char, arrays->arguments[i]), index);
    return sample;
}
