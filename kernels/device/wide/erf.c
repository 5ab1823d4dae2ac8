// The error function, its relatives, and their inverses.
#include "kernels/device/wide/functions.h"

extern const DoubleDouble wide_erf_series[ERF_TERMS], wide_erfc_fraction[2][ERFC_TERMS];

// Only for a first guess, which is then checked.
double __nv_erfinv(double), __nv_erfcinv(double);

// Below this the power series serves; it cancels, and leaves erfc(3) with 77 bits. From here on the
// continued fraction is right to FRACTION_ERROR.
#define TAIL_FROM 3
#define FRACTION_ERROR 0x1p-93

typedef enum ErfKind { ERF, ERFC, ERFCX } ErfKind;

// erfcx(x) for x from TAIL_FROM up. Laplace's continued fraction, cut off, is a quotient of
// polynomials in 1/x^2 with positive coefficients.
INLINE Wide scaled_tail(Wide x) {
    Wide inverse = wide_rcp(x);
    Ball u = wide_ball(wide_mul(inverse, inverse));
    Ball fraction = ball_div(ball_series(wide_erfc_fraction[0], ERFC_TERMS, u),
                             ball_series(wide_erfc_fraction[1], ERFC_TERMS, u));
    return wide_mul(wide_times(inverse, ball_widened(fraction, FRACTION_ERROR)),
                    wide_shifted(WIDE_NUMBER(two_over_root_pi), -1));
}

static CALLED Wide error_function(Wide x, ErfKind kind) {
    if (!wide_is_finite(x) || (!wide_is_within(x, TAIL_FROM) && !(x.ball.radius < 0x1p-10)) ||
        (x.least != x.most && x.least < 3 && x.most > -3))
        return wide_nan_or_unknown(x);
    Wide square = wide_mul(x, x), value;
    if (wide_is_within(x, TAIL_FROM + 0x1p-8)) {
        Ball series = ball_series_from_one(wide_erf_series, ERF_TERMS, wide_ball(square));
        value = wide_times(x, ball_mul(series, ball_near(wide_numbers.two_over_root_pi)));
        if (kind == ERF)
            return value;
        value = wide_sub(wide_of(1), value);
    } else {
        value = scaled_tail(wide_magnitude(x));
        if (kind == ERFCX && !wide_is_negative(x))
            return value;
        value = wide_mul(value, wide_exp(wide_signed(square, -1)));
        if (kind == ERF)
            return wide_signed(wide_sub(wide_of(1), value), wide_sign(x));
        value = wide_is_negative(x) ? wide_sub(wide_of(2), value) : value;
    }
    return kind == ERFCX ? wide_mul(value, wide_exp(square)) : value;
}

Wide wide_erf(Wide x) {
    return error_function(x, ERF);
}

Wide wide_erfc(Wide x) {
    return error_function(x, ERFC);
}

Wide wide_erfcx(Wide x) {
    return error_function(x, ERFCX);
}

Wide wide_normcdf(Wide x) {
    Wide scaled = wide_times(wide_signed(x, -1), ball_near(wide_numbers.root_half));
    return wide_shifted(wide_erfc(scaled), -1);
}

// The y whose erf is `centre`, where `tail` is 1 - |centre|. From a guess g, and r = (erf(y) -
// erf(g)) / erf'(g), it is g + r + g r^2 + (4 g^2 + 1) r^3 / 3 + ... A poor guess only widens it.
INLINE Wide inverse(Wide centre, Wide tail) {
    if (!wide_has_sign(tail) || wide_is_nan(tail))
        return wide_nan_or_unknown(tail);
    if (wide_is_zero(tail) || wide_is_negative(tail))
        return wide_is_zero(tail) ? wide_of(wide_sign(centre) * __builtin_inf()) : WIDE_NAN;
    if (wide_is_zero(centre))
        return centre;
    bool is_central = wide_is_within(centre, 0.5);
    Wide target = is_central ? wide_magnitude(centre) : tail;
    double rough = target.ball.high * wide_power(target.most + 64) * 0x1p-64;
    double guess = !is_central ? __nv_erfcinv(rough) : rough < 0x1p-200 ? 0 : __nv_erfinv(rough);
    Wide g = wide_of(guess), missed = wide_sub(target, error_function(g, is_central ? ERF : ERFC));
    Wide r = wide_div(wide_mul(wide_signed(missed, is_central ? 1 : -1), wide_exp(wide_mul(g, g))),
                      WIDE_NUMBER(two_over_root_pi));
    Ball step = wide_ball(r);
    double reach = ball_most(step);
    if (!(guess >= 0 && reach * (guess + 1) < 0x1p-20))
        return WIDE_UNKNOWN;
    Ball factor = ball_widened(ball_add(ball_of(1), ball_mul(ball_of(guess), step)),
                               (2 * guess * guess + 1) * reach * reach);
    return wide_signed(wide_add(g, wide_times(r, factor)), wide_sign(centre));
}

Wide wide_erfinv(Wide x) {
    return inverse(x, wide_sub(wide_of(1), wide_magnitude(x)));
}

Wide wide_erfcinv(Wide x) {
    Wide centre = wide_sub(wide_of(1), x);
    return inverse(centre, wide_is_negative(centre) ? wide_sub(wide_of(2), x) : x);
}

// At 1/2 it is +0.
Wide wide_normcdfinv(Wide x) {
    Wide value = wide_times(wide_erfcinv(wide_shifted(x, 1)), ball_near(wide_numbers.root_2));
    return wide_is_zero(value) ? wide_of(0) : wide_signed(value, -1);
}
