// The gamma function and its logarithm.
#include "kernels/device/wide/functions.h"

extern const DoubleDouble wide_stirling_series[STIRLING_TERMS];

// From here on the last term of Stirling's series, which bounds its error, is below 2^-95.
#define STIRLING_FROM 12

// The value is factor * e^exponent.
typedef struct Gamma {
    Wide factor, exponent;
} Gamma;

// log gamma(z) is (z - 1/2) log z - z + log sqrt(2 pi) + 1/(12 z) - 1/(360 z^3) + ...
INLINE Wide stirling(Wide z) {
    Wide inverse = wide_rcp(z);
    Ball series =
        ball_series(wide_stirling_series, STIRLING_TERMS, wide_ball(wide_mul(inverse, inverse)));
    Wide rest = wide_add(wide_times(inverse, series), WIDE_NUMBER(log_root_2_pi));
    return wide_add(wide_sub(wide_mul(wide_sub(z, wide_of(0.5)), wide_log(z)), z), rest);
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
        product = wide_mul(a, wide_of_ball(rising));
        z = wide_add(a, wide_of(count));
    }
    Wide exponent = stirling(z);
    if (!wide_is_negative(x))
        return (Gamma){wide_rcp(product), exponent};
    return (Gamma){wide_div(wide_mul(product, WIDE_NUMBER(pi)), wide_mul(a, wide_sinpi(x))),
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
