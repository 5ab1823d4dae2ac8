// Arithmetic, comparisons and choices, with the rules of IEEE 754 for zeros, infinities and NaN.
#include "kernels/device/wide/functions.h"

INLINE double larger(double a, double b) {
    return a > b ? a : b;
}

// For an `a` whose exponent is not known exactly, and a `b` that is not certainly larger.
INLINE Wide rough_sum(Wide a, Wide b) {
    double gap = b.most - a.least;
    if (wide_has_sign(a) && gap < -8)
        return (Wide){ball_widened(a.ball, 8 * wide_power(larger(gap, -470))), a.least, a.most};
    bool same_sign = wide_has_sign(a) && wide_has_sign(b) && wide_sign(a) == wide_sign(b);
    return (Wide){same_sign ? ball_of(wide_sign(a)) : (Ball){.radius = 1},
                  exponent_below(larger(a.least, b.least) - 1), exponent_above(a.most + 3)};
}

CALLED Wide wide_add(Wide a, Wide b) {
    if (wide_is_unknown(a) || wide_is_unknown(b))
        return WIDE_UNKNOWN;
    if (!wide_is_finite(a) || !wide_is_finite(b) || (wide_is_zero(a) && wide_is_zero(b)))
        return (Wide){.ball = ball_of(a.ball.high + b.ball.high)};
    bool swaps = wide_is_zero(a) || (b.most > a.most && !wide_is_zero(b));
    Wide large = swaps ? b : a, small = swaps ? a : b;
    if (wide_is_zero(small))
        return large;
    if (large.least != large.most)
        return rough_sum(large, small);
    // Where these differences are rounded, `small` is far too small for that to matter.
    small.least -= large.most;
    small.most -= large.most;
    return wide_from(ball_exact_add(large.ball, wide_ball(small)), large.most, large.most);
}

Wide wide_neg(Wide a) {
    return wide_signed(a, -1);
}

Wide wide_abs(Wide a) {
    return wide_magnitude(a);
}

Wide wide_sub(Wide a, Wide b) {
    return wide_add(a, wide_neg(b));
}

// A product or quotient with a special operand, given what the two `high` parts make.
INLINE Wide special_result(Wide a, Wide b, double value) {
    bool certain = (wide_has_sign(a) && wide_has_sign(b)) || wide_is_nan(a) || wide_is_nan(b);
    return certain ? (Wide){.ball = ball_of(value)} : WIDE_UNKNOWN;
}

CALLED Wide wide_mul(Wide a, Wide b) {
    if (wide_is_special(a) || wide_is_special(b))
        return special_result(a, b, a.ball.high * b.ball.high);
    return wide_from(ball_exact_mul(a.ball, b.ball), a.least + b.least, a.most + b.most);
}

CALLED Wide wide_div(Wide a, Wide b) {
    if (wide_is_special(a) || wide_is_special(b))
        return special_result(a, b, a.ball.high / b.ball.high);
    return wide_from(ball_div(a.ball, b.ball), a.least - b.most, a.most - b.least);
}

Wide wide_rcp(Wide a) {
    return wide_div(wide_of(1), a);
}

Wide wide_fma(Wide a, Wide b, Wide c) {
    return wide_add(wide_mul(a, b), c);
}

CALLED Wide wide_sqrt(Wide a) {
    if (!wide_has_sign(a))
        return WIDE_UNKNOWN;
    if (wide_is_special(a) || wide_is_negative(a))
        return (Wide){.ball = ball_of(__builtin_sqrt(a.ball.high))};
    double half = __builtin_floor(a.least / 2);
    bool is_odd = a.least == a.most && 2 * half != a.least;
    return wide_from(ball_sqrt(is_odd ? ball_scaled(a.ball, 2) : a.ball), half,
                     a.least == a.most ? half : __builtin_ceil(a.most / 2));
}

Wide wide_rsqrt(Wide a) {
    return wide_rcp(wide_sqrt(a));
}

// An infinity wins over a NaN, and an unknown operand could be either.
Wide wide_hypot(Wide a, Wide b) {
    if (wide_is_unknown(a) || wide_is_unknown(b))
        return WIDE_UNKNOWN;
    if (__builtin_isinf(a.ball.high) || __builtin_isinf(b.ball.high))
        return wide_of(__builtin_inf());
    return wide_sqrt(wide_add(wide_mul(a, a), wide_mul(b, b)));
}

Wide wide_rhypot(Wide a, Wide b) {
    return wide_rcp(wide_hypot(a, b));
}

// The sign of a NaN is left to MPFR.
Wide wide_copysign(Wide a, Wide b) {
    if (!wide_has_sign(b) || (wide_is_nan(b) && !wide_is_nan(a)))
        return WIDE_UNKNOWN;
    return wide_signed(wide_magnitude(a), wide_sign(b));
}

// 1 or 0 where a comparison is certain, given its answer in each of the three orders.
INLINE Wide compared(Wide a, Wide b, bool if_less, bool if_equal, bool if_greater) {
    if (wide_is_nan(a) || wide_is_nan(b))
        return wide_of(if_less && if_greater);
    Wide gap = wide_sub(a, b);
    if (!wide_has_sign(gap))
        return WIDE_UNKNOWN;
    // Equal infinities leave a NaN.
    return wide_of(gap.ball.high < 0 ? if_less : gap.ball.high > 0 ? if_greater : if_equal);
}

Wide wide_less(Wide a, Wide b) {
    return compared(a, b, true, false, false);
}

Wide wide_less_equal(Wide a, Wide b) {
    return compared(a, b, true, true, false);
}

Wide wide_equal(Wide a, Wide b) {
    return compared(a, b, false, true, false);
}

Wide wide_not_equal(Wide a, Wide b) {
    return compared(a, b, true, false, true);
}

Wide wide_select(Wide condition, Wide if_true, Wide if_false) {
    return !wide_has_sign(condition) ? WIDE_UNKNOWN : wide_is_zero(condition) ? if_false : if_true;
}

Wide wide_not(Wide a) {
    return wide_select(a, wide_of(0), wide_of(1));
}

Wide wide_and(Wide a, Wide b) {
    return wide_select(a, wide_select(b, wide_of(1), wide_of(0)), wide_of(0));
}

Wide wide_or(Wide a, Wide b) {
    return wide_select(a, wide_of(1), wide_select(b, wide_of(1), wide_of(0)));
}

// Ignores a NaN, and takes -0 as less than +0.
Wide wide_fmin(Wide a, Wide b) {
    if (wide_is_nan(a) || wide_is_nan(b))
        return wide_is_nan(a) ? b : a;
    if (wide_is_zero(a) && wide_is_zero(b))
        return wide_is_negative(a) ? a : b;
    return wide_select(wide_less(a, b), a, b);
}

Wide wide_fmax(Wide a, Wide b) {
    return wide_neg(wide_fmin(wide_neg(a), wide_neg(b)));
}

Wide wide_fdim(Wide a, Wide b) {
    return wide_select(wide_less_equal(a, b), wide_of(0), wide_sub(a, b));
}

// A cast to f64 is known only of what is a normal double already.
Wide wide_cast(Wide a, const Format *format) {
    if (format_bytes(format) == sizeof(double))
        return wide_is_exact(a) && a.ball.low == 0 && size_of(a.most) <= 1022 ? a : WIDE_UNKNOWN;
    uint64_t bits = 0;
    return interval_round(wide_interval(a), format, &bits) ? wide_of(format_to_double(format, bits))
                                                           : WIDE_UNKNOWN;
}

Wide wide_argument(double x) {
    return wide_of(x);
}
