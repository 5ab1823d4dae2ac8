// Open intervals in f64: what the stand-in knows of a reference's real value. Device code includes
// this header too.
//
// Open, because that decides ties and binades which a closed interval would not: tanh(20) is
// strictly below 1, and x / (1 + exp(-x)) is strictly above x / 2, however small x is.
#pragma once

#include "reference/number/sample.h"

// low == high: that is the value, which may be infinite or a signed zero. Both NaN: the value is
// NaN. low < high: the value is finite and strictly between them; an end may be infinite. low >
// high: nothing is known.
typedef struct Interval {
    _Alignas(16) double low;
    double high;
} Interval;

#define INTERVAL_UNKNOWN ((Interval){1, -1})

// Encloses the reference at these arguments, which also come as their bits. The JIT defines it on
// the device.
void stand_in(Interval *result, const double *arguments, const double *scalars,
              const uint64_t *bits);

static inline Interval interval_of(double value) {
    return (Interval){value, value};
}

static inline bool interval_is_unknown(Interval a) {
    return a.low > a.high;
}

static inline bool interval_is_open(Interval a) {
    return a.low < a.high;
}

// Whether it is one value, NaN included.
static inline bool interval_is_point(Interval a) {
    return !interval_is_open(a) && !interval_is_unknown(a);
}

static inline bool interval_spans_zero(Interval a) {
    return a.low < 0 && a.high > 0;
}

// What two estimates know together. If they contradict each other, nothing is known.
static inline Interval interval_common(Interval a, Interval b) {
    if (interval_is_point(a) || interval_is_unknown(b))
        return a;
    if (interval_is_unknown(a))
        return b;
    if (interval_is_point(b))
        return a.low < b.low && b.low < a.high ? b : INTERVAL_UNKNOWN;
    Interval both = {__builtin_fmax(a.low, b.low), __builtin_fmin(a.high, b.high)};
    return interval_is_open(both) ? both : INTERVAL_UNKNOWN;
}

// Two doubles that stand for an open interval's least and greatest value. Their last bits are odd,
// so neither is a tie or a power of two: they round to any narrower format, and lie in a binade,
// just as the values next to the ends do.
static inline Interval interval_inside(Interval a) {
    if (!interval_is_open(a))
        return a;
    uint64_t low = double_bits(__builtin_fabs(a.low)), high = double_bits(__builtin_fabs(a.high));
    return (Interval){a.low < 0 ? -double_from_bits((low - 1) | 1) : double_from_bits(low | 1),
                      a.high > 0 ? double_from_bits((high - 1) | 1) : -double_from_bits(high | 1)};
}

// The value rounded to a format narrower than f64. False where the interval does not decide it.
static inline bool interval_round(Interval a, const Format *format, uint64_t *bits) {
    Interval inside = interval_inside(a);
    *bits = format_from_double(format, inside.low);
    // Rounding is monotonic, but for overflows to NaN and a sign that is dropped.
    if (!format_has_infinity(format) && interval_spans_zero(a) &&
        (format->powers_only || format_is_nan(format, *bits)))
        return false;
    return !interval_is_unknown(a) && *bits == format_from_double(format, inside.high);
}

// What enclose.c tells the device about a library function.
typedef struct FunctionFacts {
    double relative, absolute; // as in StandIn
    bool overflows, underflows;
    bool monotonic; // on each side of 0
    bool is_power;
    double curvature; // a bound on |f''|, or 0 where there is none
    double at_zero;   // f(0); NaN unless that is a double
    // The values lie strictly inside these, for a positive and for a negative argument.
    Interval reach[2];
} FunctionFacts;
