// The functions that jump at whole numbers: rounding, remainders and exponents.
#include "kernels/device/wide/functions.h"

// How far a remainder is shifted in a step of long division. The rounded quotient is then within
// 0.63 of the true one, so the next remainder is below 2 and exact.
enum { QUOTIENT_BITS = 48, MOST_QUOTIENT_BITS = 4096 };

CALLED Wide wide_floor(Wide a) {
    if (wide_is_special(a) || wide_is_unknown(a) ||
        (wide_is_exact(a) && a.ball.low == 0 && a.most >= 52))
        return a;
    if (wide_has_sign(a) && a.most < -2)
        return wide_of(wide_is_negative(a) ? -1 : 0);
    Ball value = wide_ball(a);
    double whole = __builtin_floor(value.high);
    Ball floor = ball_from(whole, whole == value.high ? __builtin_floor(value.low) : 0, 0);
    Ball above = ball_exact_sub(value, floor);
    if (value.radius == 0 ||
        (ball_is_positive(above) && ball_is_positive(ball_exact_sub(ball_of(1), above))))
        return wide_of_ball(floor);
    return wide_add(a, (Wide){.ball = {.radius = 1}});
}

Wide wide_ceil(Wide a) {
    return wide_signed(wide_floor(wide_signed(a, -1)), -1);
}

// A rounded magnitude with the sign of `a`, which even a zero needs.
INLINE Wide signed_as(Wide magnitude, Wide a) {
    return wide_has_sign(a) ? wide_signed(wide_magnitude(magnitude), wide_sign(a)) : WIDE_UNKNOWN;
}

Wide wide_trunc(Wide a) {
    return signed_as(wide_floor(wide_magnitude(a)), a);
}

Wide wide_round(Wide a) {
    return signed_as(wide_floor(wide_add(wide_magnitude(a), wide_of(0.5))), a);
}

Wide wide_rint(Wide a) {
    return wide_is_special(a) ? a : signed_as(wide_sub(a, wide_remainder(a, wide_of(1))), a);
}

Wide wide_logb(Wide a) {
    if (wide_is_special(a))
        return wide_of(wide_is_zero(a) ? -__builtin_inf() : size_of(a.ball.high));
    Ball size = wide_magnitude(a).ball, above_one = ball_exact_sub(size, ball_of(1));
    if (!wide_has_sign(a) || a.least != a.most ||
        !ball_is_positive(ball_exact_sub(ball_of(2), size)) ||
        !(ball_is_zero(above_one) || ball_least(above_one) > 0))
        return WIDE_UNKNOWN;
    return wide_of(above_one.high < 0 ? a.most - 1 : a.most);
}

// The second operand counts as C converts it to an int, with saturation, and NaN as 0.
Wide wide_ldexp(Wide a, Wide b) {
    Wide whole = wide_trunc(b);
    if (wide_is_nan(b))
        return a;
    if (wide_has_sign(b) && (b.least > 31 || !wide_is_finite(b)))
        return wide_shifted(a, wide_is_negative(b) ? -0x1p31 : 0x1p31 - 1);
    double shift = __builtin_fmax(-0x1p31, __builtin_fmin(wide_ball(whole).high, 0x1p31 - 1));
    return wide_is_exact(whole) ? wide_shifted(a, shift) : WIDE_UNKNOWN;
}

// x 2^shift less a multiple of a divisor in [1, 2), exactly.
INLINE Ball reduced(double x, double shift, double divisor) {
    Wide part = wide_shifted(wide_of(x), shift);
    if (part.most < 0)
        return wide_ball(part);
    double rest = part.ball.high, inverse = 1 / divisor;
#pragma nounroll
    for (int left = (int)part.most; left > 0; left -= QUOTIENT_BITS) {
        rest *= power_of_two(left < QUOTIENT_BITS ? left : QUOTIENT_BITS);
        rest = __builtin_fma(-__builtin_rint(rest * inverse), divisor, rest);
    }
    return ball_of(rest);
}

// `a` less a multiple of a positive `b`, in units of 2^b.most. It is below 4 if `b` is one double;
// otherwise nothing is taken off.
CALLED Ball wide_residue(Wide a, Wide b) {
    Wide scaled = wide_shifted(a, -b.most);
    if (b.least != b.most)
        return BALL_UNKNOWN;
    if (b.ball.low != 0 || b.ball.radius != 0 || scaled.least != scaled.most ||
        !wide_is_finite(a) || scaled.most > MOST_QUOTIENT_BITS)
        return wide_ball(scaled);
    Ball sum = wide_ball(wide_from((Ball){.radius = a.ball.radius}, scaled.most, scaled.most));
#pragma nounroll
    for (int part = 0; part < 2; part++)
        sum =
            ball_exact_add(sum, reduced(part ? a.ball.low : a.ball.high, scaled.most, b.ball.high));
    return sum;
}

// fmod, or with `nearest` remainder. `residue` is |a| less an even multiple of |b|, in units of
// 2^b.most; or any multiple, if a tie is out of the question.
INLINE Wide modulo(Wide a, Wide b, Ball residue, bool nearest) {
    if (wide_is_nan(a) || wide_is_nan(b))
        return WIDE_NAN;
    if (!wide_has_sign(a) || !wide_has_sign(b))
        return WIDE_UNKNOWN;
    if (!wide_is_finite(a) || wide_is_zero(b))
        return WIDE_NAN;
    if (wide_is_zero(a) || !wide_is_finite(b) || b.least - a.most >= 4)
        return a;
    Ball divisor = wide_magnitude(b).ball;
    Ball rest = ball_exact_sub(
        residue, ball_exact_mul(ball_of(__builtin_rint(residue.high / divisor.high)), divisor));
    Ball size = ball_signed(rest, rest.high < 0 ? -1 : 1);
    Ball room = ball_exact_sub(nearest ? ball_scaled(divisor, 0.5) : divisor, size);
    bool is_tie = nearest && ball_is_zero(room) && residue.low == 0 && divisor.low == 0;
    if (b.least != b.most || !(ball_is_positive(room) || is_tie) ||
        !(nearest || ball_is_zero(rest) || ball_is_positive(size)))
        return WIDE_UNKNOWN;
    rest = !nearest && rest.high < 0 ? room : rest;
    return wide_signed(wide_from(rest, b.most, b.most), wide_sign(a));
}

INLINE Ball even_residue(Wide a, Wide b) {
    return ball_scaled(wide_residue(wide_magnitude(a), wide_shifted(wide_magnitude(b), 1)), 2);
}

Wide wide_fmod(Wide a, Wide b) {
    return modulo(a, b, even_residue(a, b), false);
}

Wide wide_remainder(Wide a, Wide b) {
    return modulo(a, b, even_residue(a, b), true);
}

// The same for a constant such as 2 pi, given the phase of `a` in periods of |b|.
INLINE Ball residue_of_phase(Wide a, Wide b, Phase phase) {
    return ball_rescaled(ball_mul(ball_signed(phase.units, wide_sign(a)), wide_magnitude(b).ball),
                         1);
}

Wide wide_fmod_by_phase(Wide a, Wide b, Phase phase) {
    return modulo(a, b, residue_of_phase(a, b, phase), false);
}

Wide wide_remainder_by_phase(Wide a, Wide b, Phase phase) {
    return modulo(a, b, residue_of_phase(a, b, phase), true);
}
