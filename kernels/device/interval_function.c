// Encloses a library function over open intervals, from its enclosures at their ends.
#include "kernels/abi/interval.h"
#include "kernels/device/device.h"

// The low end, or with `high` not 0 the high one. An open end at zero takes the inside's sign.
double interval_end(const Interval *a, double high) {
    if (high != 0)
        return interval_is_open(*a) && a->high == 0 ? -0.0 : a->high;
    return interval_is_open(*a) && a->low == 0 ? 0.0 : a->low;
}

INLINE bool is_number(Interval a) {
    return a.low <= a.high;
}

INLINE bool is_nan(Interval a) {
    return a.low != a.low;
}

INLINE Interval hull(Interval a, Interval b) {
    return (Interval){__builtin_fmin(a.low, b.low), __builtin_fmax(a.high, b.high)};
}

INLINE Interval widened(Interval a, double margin) {
    return (Interval){__nvvm_add_rm_d(a.low, -margin), __nvvm_add_rp_d(a.high, margin)};
}

// For a function with no known shape. Over so short a stretch it is monotonic or flat, unless a
// pole lies between: then the ends differ, or for lgamma and tgamma a negative integer is inside.
INLINE bool is_smooth_between(Interval a, Interval values) {
    double scale = __builtin_fmin(1, __builtin_fmin(__builtin_fabs(a.low), __builtin_fabs(a.high)));
    return a.high - a.low <= 0x1p-32 * scale &&
           values.high - values.low <= 0x1p-20 * __builtin_fabs(values.low) &&
           (a.low > 0 || __builtin_floor(a.high) < a.low);
}

INLINE Interval between(const FunctionFacts *facts, Interval at_low, Interval at_high, Interval a) {
    if (!interval_is_open(a))
        return interval_is_unknown(a) ? a : at_low;
    // Every wave stays within [-1, 1], which is enough to know that a NaN result is wrong.
    if (facts->curvature > 0 && !(a.high - a.low < 1))
        return (Interval){-2, 2};
    bool spans = interval_spans_zero(a);
    if (facts->monotonic && !spans && is_nan(at_low) && is_nan(at_high))
        return at_low;
    if (!is_number(at_low) || !is_number(at_high))
        return INTERVAL_UNKNOWN;
    Interval values = hull(at_low, at_high);
    if (facts->monotonic && !spans)
        return values;
    if (facts->monotonic)
        return __builtin_isfinite(facts->at_zero)
                   ? widened(hull(values, interval_of(facts->at_zero)), 0x1p-1022)
                   : INTERVAL_UNKNOWN;
    if (facts->curvature > 0) {
        // A function stays within max|f''| w^2 / 8 of its chord.
        double width = __nvvm_add_rp_d(a.high, -a.low);
        return widened(values, facts->curvature * width * width + 0x1p-1022);
    }
    // An exact function is constant between equal ends.
    if (facts->relative == 0)
        return !spans && values.low == values.high ? at_low : INTERVAL_UNKNOWN;
    return !spans && is_smooth_between(a, values)
               ? widened(values, 0x1p-56 * __builtin_fabs(values.low))
               : INTERVAL_UNKNOWN;
}

// `ends` holds the function's enclosures at a's low and high end.
void interval_between(Interval *result, const FunctionFacts *facts, const Interval *ends,
                      const Interval *a) {
    *result = between(facts, ends[0], ends[1], *a);
}

// atan2, hypot, rhypot and pow are monotonic in each argument while neither changes sign, so their
// extremes are at the corners. The exact functions jump, and are left to MPFR.
INLINE Interval between_corners(const FunctionFacts *facts, const Interval *corners, Interval a,
                                Interval b) {
    if (interval_is_point(a) && interval_is_point(b))
        return corners[0];
    if (interval_is_unknown(a) || interval_is_unknown(b) || interval_spans_zero(a) ||
        interval_spans_zero(b) || facts->relative == 0)
        return INTERVAL_UNKNOWN;
    bool numbers = true, nans = true;
    Interval values = corners[0];
#pragma unroll
    for (int i = 0; i < 4; i++) {
        numbers &= is_number(corners[i]);
        nans &= is_nan(corners[i]);
        values = hull(values, corners[i]);
    }
    if (facts->is_power) {
        // A negative base has powers only at the integers, and 1 has them everywhere.
        bool may_be_integer = interval_is_open(b) && __builtin_floor(b.high) >= b.low;
        if ((a.low < 0 && may_be_integer) || (is_nan(b) && a.low < 1 && a.high > 1))
            return INTERVAL_UNKNOWN;
    }
    return nans                                                       ? corners[0]
           : numbers && (interval_is_open(values) || values.low != 0) ? values
                                                                      : INTERVAL_UNKNOWN;
}

// `corners` holds the enclosures at (low, low), (high, low), (low, high) and (high, high).
void interval_between_corners(Interval *result, const FunctionFacts *facts, const Interval *corners,
                              const Interval *a, const Interval *b) {
    *result = between_corners(facts, corners, *a, *b);
}
