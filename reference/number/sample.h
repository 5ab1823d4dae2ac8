// One evaluation, and the digest of many. Device code includes this header too.
#pragma once

#include "reference/number/format.h"

enum { MAX_ARGUMENTS = 3, MAX_SCALARS = 8 };

typedef struct Sample {
    uint64_t arguments[MAX_ARGUMENTS]; // x, y, z; 0 past the function's arity
    uint64_t got;
} Sample;

// The values of a formula's named scalars, in the input format.
typedef struct Scalars {
    uint64_t bits[MAX_SCALARS];
} Scalars;

// The SplitMix64 finaliser.
static inline uint64_t digest_mix(uint64_t h) {
    h = (h ^ (h >> 30)) * 0xbf58476d1ce4e5b9;
    h = (h ^ (h >> 27)) * 0x94d049bb133111eb;
    return h ^ (h >> 31);
}

// The sum of these over all inputs is the digest of the inputs.
static inline uint64_t digest_arguments(const Sample *sample, int arity) {
    uint64_t h = 0;
    for (int i = 0; i < arity; i++)
        h = digest_mix(h ^ sample->arguments[i]);
    return h;
}

// The sum of these over all inputs is the digest. `h` comes from digest_arguments.
static inline uint64_t digest_result(uint64_t h, const Format *output, uint64_t got) {
    return digest_mix(h ^ (format_is_nan(output, got) ? format_nan(output) : got));
}
