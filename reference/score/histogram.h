// The bins of the error histogram, and the ways a result can be wrong. Device code includes this
// header too.
#pragma once

#include "reference/score/limit.h"

enum { HISTOGRAM_BINS = 18 };

// Bin k holds the errors above edge k - 1, up to and with edge k.
static inline double histogram_edge(int bin) {
    static const double edges[HISTOGRAM_BINS] = {0.25, 0.375, 0.5,  0.75,  1,      1.5,
                                                 2,    3,     4,    6,     8,      12,
                                                 16,   256,   4096, 65536, 0x1p20, __builtin_inf()};
    return edges[bin];
}

// An error within the resolution of an edge counts as on it, so that exact ties need no MPFR.
static inline int histogram_bin(double ulp) {
    double excess = ulp - ULP_RESOLUTION;
    // The exponent and the first fraction bit count half octaves.
    int half_octaves = ((int32_t)(double_bits(excess) >> 32) >> 19) - (1023 - 2) * 2 + 1;
    int bin = half_octaves <= 12 ? half_octaves : 13 + ((half_octaves - 13) >> 3);
    return bin < 0 ? 0 : bin < HISTOGRAM_BINS ? bin : HISTOGRAM_BINS - 1;
}

typedef enum FaultKind {
    FAULT_WRONG_NAN,
    FAULT_WRONG_INF,
    FAULT_WRONG_ZERO_SIGN,
    FAULT_OVERFLOWED,
    FAULT_OVER_LIMIT,
    FAULT_OUT_OF_RANGE,
    FAULT_NON_MONOTONIC,
    FAULT_KINDS,
    // Each wrong NaN is one of these too, so that a range of x is described by what is in it.
    FAULT_NAN_FOR_NUMBER = FAULT_KINDS,
    FAULT_NUMBER_FOR_NAN,
    FAULT_SLOTS,
} FaultKind;

// The values of the second argument among some faults, by rank. All zeros is empty, so the lowest
// is kept as its complement.
typedef struct RankSpan {
    uint64_t not_low, high;
} RankSpan;

static inline RankSpan rank_span_of(const Format *format, uint64_t bits) {
    return (RankSpan){~format_rank(format, bits), format_rank(format, bits)};
}

static inline RankSpan rank_span_join(RankSpan a, RankSpan b) {
    return (RankSpan){a.not_low > b.not_low ? a.not_low : b.not_low,
                      a.high > b.high ? a.high : b.high};
}

// The bits of the faults that a wrong NaN is.
static inline uint32_t faults_of_wrong_nan(bool got_nan) {
    return 1 << FAULT_WRONG_NAN | 1 << (got_nan ? FAULT_NAN_FOR_NUMBER : FAULT_NUMBER_FOR_NAN);
}

// A term of the mean error, from got - exact in ULP. Only f64 has errors that must be held to what
// can be squared and summed.
static inline double error_away_from_zero(const Format *output, double error, double want) {
    if (output->width > 32)
        error = error < -0x1p480 ? -0x1p480 : error < 0x1p480 ? error : 0x1p480;
    return double_from_bits(double_bits(error) ^ (double_bits(want) >> 63 << 63));
}
