// Arithmetic, comparisons and choices on open intervals, with directed rounding. A result that f64
// holds exactly stays a point.
#include "kernels/abi/interval.h"
#include "kernels/device/device.h"

INLINE Interval negated(Interval a) {
    return (Interval){-a.high, -a.low};
}

INLINE bool is_negative(Interval a) {
    return interval_is_open(a) ? a.high <= 0 : double_bits(a.low) >> 63;
}

INLINE bool is_nan(Interval a) {
    return a.low != a.low;
}

INLINE bool is_not_finite(Interval a) {
    return interval_is_point(a) && !__builtin_isfinite(a.low);
}

INLINE bool is_zero(Interval a) {
    return a.low == 0 && a.high == 0;
}

// The least and greatest magnitude.
INLINE Interval magnitudes(Interval a) {
    double low = __builtin_fabs(a.low), high = __builtin_fabs(a.high);
    Interval sorted = low < high ? (Interval){low, high} : (Interval){high, low};
    return (Interval){interval_spans_zero(a) ? 0 : sorted.low, sorted.high};
}

// A double that meets a zero, an infinity or a NaN just as the interval's value does.
INLINE double representative(Interval a) {
    return interval_is_open(a) ? (a.high <= 0 ? -1 : 1) : a.low;
}

INLINE Interval sum(Interval a, Interval b) {
    Interval result = {__nvvm_add_rm_d(a.low, b.low), __nvvm_add_rp_d(a.high, b.high)};
    // Rounding up gives an exact zero the sign that rounding to nearest does.
    if (result.low == result.high)
        result.low = result.high;
    if (is_not_finite(a) || is_not_finite(b))
        result = interval_of(representative(a) + representative(b));
    return interval_is_unknown(a) || interval_is_unknown(b) ? INTERVAL_UNKNOWN : result;
}

// A product or quotient, from the bounds on its magnitude and its value for special operands.
INLINE Interval signed_result(Interval a, Interval b, Interval magnitude, double special) {
    bool spans = interval_spans_zero(a) || interval_spans_zero(b);
    if (interval_is_unknown(a) || interval_is_unknown(b))
        return INTERVAL_UNKNOWN;
    if (is_not_finite(a) || is_not_finite(b) || is_zero(a) || is_zero(b))
        return spans && special == special ? INTERVAL_UNKNOWN : interval_of(special);
    if (spans)
        return (Interval){-magnitude.high, magnitude.high};
    return is_negative(a) != is_negative(b) ? negated(magnitude) : magnitude;
}

INLINE Interval product(Interval a, Interval b) {
    Interval m = magnitudes(a), n = magnitudes(b);
    Interval magnitude = {__nvvm_mul_rm_d(m.low, n.low), __nvvm_mul_rp_d(m.high, n.high)};
    return signed_result(a, b, magnitude, representative(a) * representative(b));
}

INLINE Interval quotient(Interval a, Interval b) {
    if (interval_spans_zero(b))
        return INTERVAL_UNKNOWN;
    Interval m = magnitudes(a), n = magnitudes(b);
    Interval magnitude = {__nvvm_div_rm_d(m.low, n.high), __nvvm_div_rp_d(m.high, n.low)};
    // With a zero, an infinity or a NaN, dividing is multiplying by the reciprocal's like.
    double divisor = representative(b), infinity = __builtin_inf();
    double inverse = divisor == 0                          ? __builtin_copysign(infinity, divisor)
                     : __builtin_fabs(divisor) == infinity ? __builtin_copysign(0, divisor)
                                                           : divisor;
    return signed_result(a, b, magnitude, representative(a) * inverse);
}

void interval_add(Interval *result, const Interval *a, const Interval *b) {
    *result = sum(*a, *b);
}

void interval_sub(Interval *result, const Interval *a, const Interval *b) {
    *result = sum(*a, negated(*b));
}

void interval_mul(Interval *result, const Interval *a, const Interval *b) {
    *result = product(*a, *b);
}

void interval_div(Interval *result, const Interval *a, const Interval *b) {
    *result = quotient(*a, *b);
}

void interval_fma(Interval *result, const Interval *a, const Interval *b, const Interval *c) {
    *result = sum(product(*a, *b), *c);
}

void interval_rcp(Interval *result, const Interval *a) {
    *result = quotient(interval_of(1), *a);
}

void interval_neg(Interval *result, const Interval *a) {
    *result = negated(*a);
}

INLINE Interval absolute(Interval a) {
    // A value that may be 0 is not strictly above it.
    if (interval_spans_zero(a))
        return (Interval){-0x1p-1022, magnitudes(a).high};
    return interval_is_unknown(a) ? a : magnitudes(a);
}

void interval_abs(Interval *result, const Interval *a) {
    *result = absolute(*a);
}

void interval_sqrt(Interval *result, const Interval *a) {
    if (interval_is_unknown(*a) || interval_spans_zero(*a))
        *result = INTERVAL_UNKNOWN;
    else if (a->low < 0)
        *result = interval_of(__builtin_nan(""));
    else
        *result = (Interval){__nvvm_sqrt_rm_d(a->low), __nvvm_sqrt_rp_d(a->high)};
}

// Widening a NaN need not keep its sign, so the sign of one is left to MPFR.
void interval_copysign(Interval *result, const Interval *a, const Interval *b) {
    if (interval_is_unknown(*b) || interval_spans_zero(*b) || (is_nan(*b) && !is_nan(*a)))
        *result = INTERVAL_UNKNOWN;
    else
        *result = is_negative(*b) ? negated(absolute(*a)) : absolute(*a);
}

// Whether a < b for certain; for an open interval, an end that touches is enough.
INLINE bool is_below(Interval a, Interval b) {
    return interval_is_open(a) || interval_is_open(b) ? a.high <= b.low : a.high < b.low;
}

// 1 or 0 where the comparison is certain, given its answer in each of the three orders.
INLINE Interval compared(Interval a, Interval b, bool if_less, bool if_equal, bool if_greater) {
    if (interval_is_unknown(a) || interval_is_unknown(b))
        return INTERVAL_UNKNOWN;
    if (is_nan(a) || is_nan(b))
        return interval_of(if_less && if_greater);
    if (is_below(a, b))
        return interval_of(if_less);
    if (is_below(b, a))
        return interval_of(if_greater);
    return interval_is_open(a) || interval_is_open(b) ? INTERVAL_UNKNOWN : interval_of(if_equal);
}

void interval_less(Interval *result, const Interval *a, const Interval *b) {
    *result = compared(*a, *b, true, false, false);
}

void interval_less_equal(Interval *result, const Interval *a, const Interval *b) {
    *result = compared(*a, *b, true, true, false);
}

void interval_equal(Interval *result, const Interval *a, const Interval *b) {
    *result = compared(*a, *b, false, true, false);
}

void interval_not_equal(Interval *result, const Interval *a, const Interval *b) {
    *result = compared(*a, *b, true, false, true);
}

INLINE Interval truth(Interval a) {
    return compared(a, interval_of(0), true, false, true);
}

INLINE Interval chosen(Interval condition, Interval if_true, Interval if_false) {
    Interval holds = truth(condition);
    return interval_is_unknown(holds) ? holds : holds.low != 0 ? if_true : if_false;
}

void interval_select(Interval *result, const Interval *condition, const Interval *if_true,
                     const Interval *if_false) {
    *result = chosen(*condition, *if_true, *if_false);
}

void interval_and(Interval *result, const Interval *a, const Interval *b) {
    *result = chosen(*a, truth(*b), interval_of(0));
}

void interval_or(Interval *result, const Interval *a, const Interval *b) {
    *result = chosen(*a, interval_of(1), truth(*b));
}

void interval_not(Interval *result, const Interval *a) {
    *result = chosen(*a, interval_of(0), interval_of(1));
}

// Ignores a NaN, and takes -0 as less than +0.
INLINE Interval lesser(Interval a, Interval b) {
    if (interval_is_unknown(a) || interval_is_unknown(b))
        return INTERVAL_UNKNOWN;
    if (is_nan(b) || is_below(a, b))
        return a;
    if (is_nan(a) || is_below(b, a))
        return b;
    if (interval_is_open(a) && interval_is_open(b))
        return (Interval){__builtin_fmin(a.low, b.low), __builtin_fmin(a.high, b.high)};
    if (interval_is_open(a) || interval_is_open(b))
        return interval_is_open(a) ? a : b;
    return is_negative(a) ? a : b;
}

void interval_fmin(Interval *result, const Interval *a, const Interval *b) {
    *result = lesser(*a, *b);
}

void interval_fmax(Interval *result, const Interval *a, const Interval *b) {
    *result = negated(lesser(negated(*a), negated(*b)));
}

void interval_fdim(Interval *result, const Interval *a, const Interval *b) {
    *result = chosen(compared(*a, *b, true, true, false), interval_of(0), sum(*a, negated(*b)));
}

void interval_cast(Interval *result, const Interval *a, const Format *format) {
    uint64_t bits = 0;
    if (format->width == 64)
        *result = interval_is_open(*a) ? INTERVAL_UNKNOWN : *a;
    else if (interval_round(*a, format, &bits))
        *result = interval_of(format_to_double(format, bits));
    else
        *result = INTERVAL_UNKNOWN;
}
