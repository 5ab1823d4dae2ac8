// One evaluation, and the digest of many. Device code includes this header too.
#pragma once

#include "reference/number/format.h"

enum {
    MAX_OPERANDS = 3,  // of one op, such as fma
    MAX_ARGUMENTS = 8, // of a formula or a kernel
    MAX_OUTPUTS = 8,
    MAX_SCALARS = 8,
};

typedef struct Sample {
    uint64_t arguments[MAX_ARGUMENTS]; // x first; 0 past the function's arity
    uint64_t got;
} Sample;

// A loop over the arguments. Device code is compiled before its arity is known, so there it is
// unrolled in full: every index is then a constant, and a sample stays in registers.
// NOLINTBEGIN(bugprone-macro-parentheses): `i` is declared here
#ifdef __NVPTX__
#define FOR_EACH_ARGUMENT(i, arity)                                                                \
    _Pragma("unroll") for (int i = 0; i < MAX_ARGUMENTS; i++) if (i < (arity))
#else
#define FOR_EACH_ARGUMENT(i, arity) for (int i = 0; i < (arity) && i < MAX_ARGUMENTS; i++)
#endif
// NOLINTEND(bugprone-macro-parentheses)

// The values of a formula's named scalars, each in its format.
typedef struct Scalars {
    uint64_t bits[MAX_SCALARS];
} Scalars;

// The formats of the arguments and scalars that have one of their own. The others are NULL here,
// and have the format of the first argument, which is called the input format.
typedef struct OwnFormats {
    const Format *arguments[MAX_ARGUMENTS], *scalars[MAX_SCALARS];
} OwnFormats;

static inline bool sample_has_signalling_nan(const Format *x, const Format *y,
                                             const Sample *sample) {
    return format_is_signalling_nan(x, sample->arguments[0]) ||
           format_is_signalling_nan(y, sample->arguments[1]);
}

// The SplitMix64 finaliser, and its two parts.
static inline uint64_t digest_mix_start(uint64_t h) {
    return (h ^ (h >> 30)) * 0xbf58476d1ce4e5b9;
}

static inline uint64_t digest_mix_finish(uint64_t h) {
    h = (h ^ (h >> 27)) * 0x94d049bb133111eb;
    return h ^ (h >> 31);
}

static inline uint64_t digest_mix(uint64_t h) {
    return digest_mix_finish(digest_mix_start(h));
}

// The sum of these over all inputs is the digest of the inputs.
static inline uint64_t digest_arguments(const Sample *sample, int arity) {
    uint64_t h = 0;
    FOR_EACH_ARGUMENT (i, arity)
        h = digest_mix(h ^ sample->arguments[i]);
    return h;
}

// A result as the digest takes it: as an array holds it, and any NaN as all ones but the sign.
static inline uint64_t digest_bits(const Format *output, uint64_t got) {
    uint64_t nan = format_to_element(output, format_nan(output) + 1) - 1;
    return format_is_nan(output, got) ? nan : format_to_element(output, got);
}

// The sum of these over all inputs is the digest. `h` comes from digest_arguments.
static inline uint64_t digest_result(uint64_t h, const Format *output, uint64_t got) {
    return digest_mix(h ^ digest_bits(output, got));
}
