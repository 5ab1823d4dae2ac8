// Seeded values for property tests.
#pragma once

#include "reference/number/format.h"

#include <glib.h>

// Any bits, but often with a significand that ends in a run of zeros or ones, so that powers of
// two, ties and their neighbours come up.
static inline uint64_t random_bits(GRand *random, const Format *format) {
    uint64_t bits = (uint64_t)g_rand_int(random) << 32;
    bits |= g_rand_int(random);
    uint64_t run = ((uint64_t)1 << g_rand_int_range(random, 0, format->width)) - 1;
    int style = g_rand_int_range(random, 0, 3);
    return (style == 0 ? bits : style == 1 ? bits & ~run : bits | run) & format_mask(format);
}
