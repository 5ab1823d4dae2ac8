// Exponentials, logarithms, and the powers and hyperbolic functions that are made of them.
#include "kernels/device/wide/functions.h"

extern const DoubleDouble wide_exp_series[EXP_TERMS], wide_atanh_series[ATANH_TERMS];

// From 2^FAR on, e^x is known only by bounds on its exponent.
enum { FAR = 40 };

INLINE Wide far_exponential(Wide x) {
    double log2_e = wide_numbers.log2_e.high;
    double least =
        ball_least(x.ball) * log2_e * (1 - 0x1p-50) * wide_power(x.least < 1000 ? x.least : 1000);
    double most = x.most > 1000 ? __builtin_inf()
                                : ball_most(x.ball) * log2_e * (1 + 0x1p-50) * wide_power(x.most);
    least = __builtin_floor(least);
    most = __builtin_ceil(most);
    return wide_is_negative(x) ? (Wide){ball_of(1), -most, -least}
                               : (Wide){ball_of(1), least, most};
}

// e^x is 2^k (1 + r g), where r = x - k log 2 and g = (e^r - 1) / r. With `minus_one` it gives
// e^x - 1 where k is 0.
static CALLED Wide exponential(Wide x, bool minus_one) {
    if (!wide_is_finite(x))
        return x.ball.high == -__builtin_inf() ? wide_of(0) : x;
    if (minus_one && wide_is_zero(x))
        return x;
    if (wide_has_sign(x) && x.least >= FAR)
        return far_exponential(x);
    Ball value = wide_ball(x);
    if (!(value.radius < 0x1p-8))
        return WIDE_UNKNOWN;
    double k = __builtin_rint(value.high * wide_numbers.log2_e.high);
    Ball r = ball_sub(value, ball_mul(ball_of(k), ball_near(wide_numbers.log_2)));
    Ball g = ball_series_from_one(wide_exp_series, EXP_TERMS, r);
    Ball excess = ball_mul(minus_one ? x.ball : r, g);
    return wide_from(minus_one ? excess : ball_add(ball_of(1), excess), minus_one ? x.least : k,
                     minus_one ? x.most : k);
}

Wide wide_exp(Wide x) {
    return exponential(x, false);
}

Wide wide_expm1(Wide x) {
    bool is_small = wide_is_within(x, 0.34); // below log(2) / 2
    Wide value = exponential(x, is_small);
    return is_small ? value : wide_sub(value, wide_of(1));
}

Wide wide_exp2(Wide x) {
    return wide_exp(wide_times(x, ball_near(wide_numbers.log_2)));
}

Wide wide_exp10(Wide x) {
    return wide_exp(wide_times(x, ball_near(wide_numbers.log_10)));
}

// log(m 2^e) is e log 2 + 2 atanh(s), where s = (m - 1) / (m + 1) and m is within a factor sqrt 2
// of 1. With `of_excess`, x is m - 1 itself, and e is 0.
static CALLED Wide logarithm(Wide x, bool of_excess) {
    if (!of_excess && !wide_has_sign(x))
        return WIDE_UNKNOWN;
    if (wide_is_zero(x))
        return of_excess ? x : wide_of(-__builtin_inf());
    if (!of_excess && (wide_is_special(x) || wide_is_negative(x)))
        return wide_is_negative(x) ? WIDE_NAN : x;
    bool halves = x.ball.high > wide_numbers.root_2.high;
    Ball m = ball_scaled(x.ball, halves ? 0.5 : 1);
    // m.high - 1 is exact. `s` keeps the exponent of a tiny excess apart.
    Ball excess = of_excess ? wide_ball(x) : ball_from(m.high - 1, m.low, m.radius);
    Ball s = ball_div(of_excess ? x.ball : excess, ball_add(excess, ball_of(2)));
    Ball plain = of_excess ? wide_ball((Wide){s, x.least, x.most}) : s;
    Ball series = ball_series_from_one(wide_atanh_series, ATANH_TERMS, ball_mul(plain, plain));
    Ball value = ball_scaled(ball_mul(s, series), 2);
    if (!of_excess) {
        Ball exponent = ball_from(x.least, halves, x.most - x.least);
        value = ball_add(value, ball_mul(exponent, ball_near(wide_numbers.log_2)));
    }
    return wide_from(value, of_excess ? x.least : 0, of_excess ? x.most : 0);
}

Wide wide_log(Wide x) {
    return logarithm(x, false);
}

Wide wide_log1p(Wide x) {
    bool is_small = wide_is_within(x, 0.29); // below 1 - sqrt(1/2)
    return logarithm(is_small ? x : wide_add(x, wide_of(1)), is_small);
}

Wide wide_log2(Wide x) {
    return wide_times(wide_log(x), ball_near(wide_numbers.log2_e));
}

Wide wide_log10(Wide x) {
    return wide_times(wide_log(x), ball_near(wide_numbers.log10_e));
}

// A negative base has a power only for a whole exponent, whose parity gives the sign.
Wide wide_pow(Wide base, Wide exponent) {
    bool is_unit =
        wide_is_exact(base) && size_of(base.ball.high) == 1 && base.ball.low == 0 && base.most == 0;
    if (wide_is_zero(exponent) || (is_unit && !wide_is_negative(base)))
        return wide_of(1);
    if (!wide_has_sign(base) || wide_is_unknown(exponent))
        return WIDE_UNKNOWN;
    Wide log_base = wide_log(wide_magnitude(base));
    // The other operand must be neither a base that may be 1 nor an exponent that may be 0.
    if (wide_is_nan(base) || wide_is_nan(exponent))
        return wide_has_sign(log_base) && wide_has_sign(exponent) ? WIDE_NAN : WIDE_UNKNOWN;
    Wide size = wide_exp(wide_mul(exponent, log_base));
    if (!wide_is_negative(base))
        return size;
    if (wide_is_special(base) || !wide_is_finite(exponent))
        return WIDE_UNKNOWN;
    Wide half = wide_shifted(exponent, -1);
    Wide fraction = wide_sub(exponent, wide_floor(exponent));
    if (!wide_is_zero(fraction))
        return wide_has_sign(fraction) ? WIDE_NAN : WIDE_UNKNOWN;
    Wide odd = wide_sub(half, wide_floor(half));
    return wide_has_sign(odd) ? wide_signed(size, wide_is_zero(odd) ? 1 : -1) : WIDE_UNKNOWN;
}

INLINE Wide cube_root(Wide x, double power) {
    Wide third = wide_times(wide_log(wide_magnitude(x)), ball_near(wide_numbers.third));
    return wide_signed(wide_exp(wide_signed(third, power)), wide_sign(x));
}

Wide wide_cbrt(Wide x) {
    return cube_root(x, 1);
}

Wide wide_rcbrt(Wide x) {
    return cube_root(x, -1);
}

// The odd functions below are computed for |x|, in forms that do not cancel there. Where the sign
// of x is in doubt, |x| stands for x or -x, and the forms hold for that too.

// 1 - e^(-2 |x|).
INLINE Wide rise(Wide x) {
    return wide_signed(wide_expm1(wide_signed(wide_shifted(x, 1), -wide_sign(x))), -1);
}

Wide wide_sinh(Wide x) {
    Wide twice = wide_mul(rise(x), wide_exp(wide_magnitude(x)));
    return wide_signed(wide_shifted(twice, -1), wide_sign(x));
}

// 1 + 2 sinh(x/2)^2, which stays above 1.
Wide wide_cosh(Wide x) {
    Wide half = wide_sinh(wide_shifted(x, -1));
    return wide_add(wide_of(1), wide_shifted(wide_mul(half, half), 1));
}

Wide wide_tanh(Wide x) {
    Wide top = rise(x);
    return wide_signed(wide_div(top, wide_sub(wide_of(2), top)), wide_sign(x));
}

// 1 - tanh |x|.
INLINE Wide tanh_shortfall(Wide x) {
    return wide_div(wide_of(2), wide_add(wide_exp(wide_shifted(wide_magnitude(x), 1)), wide_of(1)));
}

// tanh(a) - tanh(b), which does not cancel where both are near 1 or both near -1.
Wide wide_tanh_difference(Wide a, Wide b) {
    if (!(wide_has_sign(a) && wide_has_sign(b) && wide_sign(a) == wide_sign(b) && a.least > 0 &&
          b.least > 0))
        return wide_sub(wide_tanh(a), wide_tanh(b));
    return wide_signed(wide_sub(tanh_shortfall(b), tanh_shortfall(a)), wide_sign(a));
}

Wide wide_asinh(Wide x) {
    if (!wide_is_finite(x))
        return x;
    Wide square = wide_mul(x, x), one = wide_of(1);
    Wide excess = wide_div(square, wide_add(one, wide_sqrt(wide_add(one, square))));
    return wide_signed(wide_log1p(wide_add(wide_magnitude(x), excess)), wide_sign(x));
}

Wide wide_acosh(Wide x) {
    Wide above = wide_sub(x, wide_of(1));
    Wide root = wide_mul(wide_sqrt(above), wide_sqrt(wide_add(x, wide_of(1))));
    return wide_log1p(wide_add(above, root));
}

// Beyond 1 the quotient below is too near -1 to tell, so the domain is checked first.
Wide wide_atanh(Wide x) {
    Wide size = wide_magnitude(x), below = wide_sub(wide_of(1), size);
    if (wide_has_sign(below) && wide_is_negative(below))
        return WIDE_NAN;
    Wide twice = wide_log1p(wide_div(wide_shifted(size, 1), below));
    return wide_signed(wide_shifted(twice, -1), wide_sign(x));
}
