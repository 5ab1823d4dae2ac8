// The Bessel functions J, Y and I of order 0 and 1: power series for small arguments, and Hankel's
// expansions for large ones.
#include "kernels/device/wide/functions.h"

// By order.
extern const DoubleDouble wide_bessel_series[2][BESSEL_TERMS], wide_neumann_series[2][BESSEL_TERMS],
    wide_hankel_even[2][HANKEL_PAIRS], wide_hankel_odd[2][HANKEL_PAIRS];

// For J and Y the power series cancels more as x grows, and Hankel's gets better. Here both are
// good to about 2^-70. For I nothing cancels, and the power series can go further.
#define WAVES_FROM 23
#define GROWTH_FROM 32

// x^2 / 4 times `sign`, which is 1 for I and -1 for J and Y.
INLINE Ball series_variable(Wide x, double sign) {
    return ball_signed(wide_ball(wide_shifted(wide_mul(x, x), -2)), sign);
}

INLINE Wide power_series(Wide x, int order, Ball t) {
    Ball sum = ball_series_from_one(wide_bessel_series[order], BESSEL_TERMS, t);
    return order == 0 ? wide_of_ball(sum) : wide_mul(wide_shifted(x, -1), wide_of_ball(sum));
}

// The even and the odd terms of the sum of a(k) / x^k, those of each alternating if sign is -1.
typedef struct HankelSums {
    Wide even, odd;
} HankelSums;

INLINE HankelSums hankel_sums(Wide x, int order, double sign) {
    Wide inverse = wide_rcp(x);
    Ball t = ball_signed(wide_ball(wide_mul(inverse, inverse)), sign);
    return (HankelSums){
        wide_of_ball(ball_series(wide_hankel_even[order], HANKEL_PAIRS, t)),
        wide_mul(inverse, wide_of_ball(ball_series(wide_hankel_odd[order], HANKEL_PAIRS, t)))};
}

// sqrt(2 / (pi x)) (P cos w - Q sin w), where w is x less some eighths of a turn: 1 for J0, 3 for
// J1 and Y0, 5 for Y1. The first term left out of P and of Q bounds its error.
INLINE Wide waves(Wide x, Phase phase, int order, int eighths) {
    HankelSums sums = hankel_sums(x, order, -1);
    phase.units = ball_sub(phase.units, ball_mul(ball_of(eighths / 8.0), ball_of(phase.period)));
    Wide sum =
        wide_sub(wide_mul(sums.even, wide_cos(x, phase)), wide_mul(sums.odd, wide_sin(x, phase)));
    return wide_mul(sum, wide_sqrt(wide_div(WIDE_NUMBER(two_over_pi), x)));
}

// Whether one of the two methods is sure to suit it.
INLINE bool is_ordinary(Wide x) {
    return wide_is_within(x, 1) ||
           (wide_is_finite(x) && x.ball.radius < 0x1p-10 && (x.least == x.most || x.least > 5));
}

INLINE Wide first_kind(Wide x, Phase phase, int order) {
    if (!is_ordinary(x))
        return wide_nan_or_unknown(x);
    if (wide_is_within(x, WAVES_FROM))
        return power_series(x, order, series_variable(x, -1));
    phase.units = ball_signed(phase.units, wide_sign(x));
    return wide_signed(waves(wide_magnitude(x), phase, order, 2 * order + 1),
                       order ? wide_sign(x) : 1);
}

Wide wide_j0(Wide x, Phase phase) {
    return first_kind(x, phase, 0);
}

Wide wide_j1(Wide x, Phase phase) {
    return first_kind(x, phase, 1);
}

// pi/2 Y(x) is (log(x/2) + Euler's constant) J(x) less a series with harmonic numbers, which for
// order 1 is times x/4, and then less 1/x too.
INLINE Wide second_kind(Wide x, Phase phase, int order) {
    if (!is_ordinary(x) || !wide_has_sign(x) || wide_is_zero(x))
        return wide_nan_or_unknown(x);
    if (wide_is_negative(x))
        return WIDE_NAN;
    if (!wide_is_within(x, WAVES_FROM))
        return waves(x, phase, order, 2 * order + 3);
    Ball t = series_variable(x, -1);
    Wide rest = wide_of_ball(ball_series(wide_neumann_series[order], BESSEL_TERMS, t));
    if (order == 1)
        rest = wide_add(wide_mul(rest, wide_shifted(x, -2)), wide_rcp(x));
    Wide logarithm = wide_add(wide_log(wide_shifted(x, -1)), WIDE_NUMBER(euler));
    return wide_mul(wide_sub(wide_mul(logarithm, power_series(x, order, t)), rest),
                    WIDE_NUMBER(two_over_pi));
}

Wide wide_y0(Wide x, Phase phase) {
    return second_kind(x, phase, 0);
}

Wide wide_y1(Wide x, Phase phase) {
    return second_kind(x, phase, 1);
}

// e^x / sqrt(2 pi x) times Hankel's alternating sum. By Olver's bound, as in
// reference/functions/bessel.c, its error is below 8k times the k-th term plus 2 e^(-2x). The
// radius has twice that term, and k is below 48. With `scaled`, it is times e^-|x|.
INLINE Wide modified(Wide x, int order, bool scaled) {
    if (!is_ordinary(x))
        return wide_nan_or_unknown(x);
    Wide size = wide_magnitude(x);
    if (wide_is_within(x, GROWTH_FROM)) {
        Wide value = power_series(x, order, series_variable(x, 1));
        return scaled ? wide_mul(value, wide_exp(wide_signed(size, -1))) : value;
    }
    HankelSums sums = hankel_sums(size, order, 1);
    Ball sum = wide_ball(wide_sub(sums.even, sums.odd));
    Wide scale = wide_shifted(wide_sqrt(wide_div(WIDE_NUMBER(two_over_pi), size)), -1);
    Wide value = wide_times(scaled ? scale : wide_mul(wide_exp(size), scale),
                            ball_widened(sum, 192 * sum.radius + 0x1p-90));
    return wide_signed(value, order ? wide_sign(x) : 1);
}

Wide wide_cyl_bessel_i0(Wide x) {
    return modified(x, 0, false);
}

Wide wide_cyl_bessel_i1(Wide x) {
    return modified(x, 1, false);
}

Wide wide_i0e(Wide x) {
    return modified(x, 0, true);
}

Wide wide_i1e(Wide x) {
    return modified(x, 1, true);
}
