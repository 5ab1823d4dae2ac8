// The gamma function, its logarithm, and the derivative of that.
#include "kernels/device/wide/functions.h"

// Of log gamma, and of its derivative.
extern const DoubleDouble wide_stirling_series[2][STIRLING_TERMS];

// From here on the last term of Stirling's series, which bounds its error, is below 2^-94.
#define STIRLING_FROM 12

// The value is factor * e^exponent.
typedef struct Gamma {
    Wide factor, exponent;
} Gamma;

INLINE Ball inverse_of(Wide z) {
    return wide_ball((Wide){ball_div(ball_of(1), z.ball), -z.most, -z.least});
}

// log gamma(z) is (z - 1/2) log z - z + log sqrt(2 pi) + 1/(12 z) - 1/(360 z^3) + ... Over z, that
// needs no exponent.
INLINE Wide stirling(Wide z) {
    Ball w = inverse_of(z), log_z = wide_ball(wide_log(z));
    Ball series = ball_mul(w, ball_series(wide_stirling_series[0], STIRLING_TERMS, ball_mul(w, w)));
    Ball rest =
        ball_add(ball_sub(ball_near(wide_numbers.log_root_2_pi), ball_scaled(log_z, 0.5)), series);
    return wide_times(z, ball_add(ball_sub(log_z, ball_of(1)), ball_mul(w, rest)));
}

// For a = |x|, gamma(a) is gamma(a + n) / (a (a + 1) ... (a + n - 1)), and gamma(-a) is pi over
// a gamma(a) sin(-pi a). At a pole the factor is infinite.
INLINE Gamma gamma_of(Wide x) {
    Wide a = wide_magnitude(x), z = a, product = wide_of(1);
    if (wide_is_within(a, STIRLING_FROM)) {
        Ball next = wide_ball(a), rising = ball_of(1);
        int count = (int)__builtin_ceil(STIRLING_FROM - next.high);
#pragma nounroll
        for (int i = 1; i < count; i++) {
            next = ball_add(next, ball_of(1));
            rising = ball_mul(rising, next);
        }
        product = wide_times(a, rising);
        z = wide_of_ball(ball_add(next, ball_of(1)));
    }
    Wide exponent = stirling(z);
    if (!wide_is_negative(x))
        return (Gamma){wide_rcp(product), exponent};
    return (Gamma){
        wide_div(wide_times(product, ball_near(wide_numbers.pi)), wide_mul(a, wide_sinpi(x))),
        wide_signed(exponent, -1)};
}

INLINE bool is_ordinary(Wide x) {
    return !wide_is_special(x) && wide_has_sign(x) && (x.least == x.most || x.least > 5);
}

Wide wide_lgamma(Wide x) {
    if (!is_ordinary(x))
        return wide_nan_or_unknown(x);
    Gamma gamma = gamma_of(x);
    return wide_add(wide_log(wide_magnitude(gamma.factor)), gamma.exponent);
}

Wide wide_tgamma(Wide x) {
    if (!is_ordinary(x))
        return wide_nan_or_unknown(x);
    Gamma gamma = gamma_of(x);
    return wide_is_special(gamma.factor) ? WIDE_NAN
                                         : wide_mul(gamma.factor, wide_exp(gamma.exponent));
}

// digamma(z) is log z - 1/(2z) - 1/(12 z^2) + ..., digamma(a) is digamma(a + 1) - 1/a, and
// digamma(-a) is digamma(a + 1) + pi / tan(pi a). At a pole it is NaN.
Wide wide_digamma(Wide x) {
    if (!is_ordinary(x))
        return wide_nan_or_unknown(x);
    Wide a = wide_magnitude(x), z = wide_add(a, wide_of(1));
    Ball sum = ball_of(0), next = wide_ball(z);
    if (wide_is_within(z, STIRLING_FROM)) {
#pragma nounroll
        for (; next.high < STIRLING_FROM; next = ball_add(next, ball_of(1)))
            sum = ball_add(sum, ball_div(ball_of(1), next));
        z = wide_of_ball(next);
    }
    Ball w = inverse_of(z), square = ball_mul(w, w);
    Ball series = ball_mul(square, ball_series(wide_stirling_series[1], STIRLING_TERMS, square));
    sum = ball_add(sum, ball_add(ball_scaled(w, 0.5), series));
    Wide value = wide_of_ball(ball_sub(wide_ball(wide_log(z)), sum));
    if (!wide_is_negative(x))
        return wide_sub(value, wide_rcp(a));
    Wide sine = wide_sinpi(a), top = wide_times(wide_cospi(a), ball_near(wide_numbers.pi));
    return wide_is_zero(sine) ? WIDE_NAN : wide_add(value, wide_div(top, sine));
}
