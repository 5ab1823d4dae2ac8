// The trigonometric functions and their inverses. An angle comes with its phase, which is reduced
// from the formula that made the angle: x/3 needs up to 1100 bits, which no Wide has.
#include "kernels/device/wide/functions.h"

extern const DoubleDouble wide_wave_series[2][SINE_TERMS], wide_atanh_series[ATANH_TERMS];

// Digits that matter in a product with a double: those before them give whole numbers, and those
// after them less than 2^-139.
enum { DIGITS_USED = 5, NEGLIGIBLE_TURNS = -110 };

INLINE double fraction_of(double x) {
    return x - __builtin_rint(x);
}

// x 2^shift times the constant's digits, less a whole number, for |x| in [1/2, 2]. Every product
// and fraction is exact, and the ten additions to `low` lose less than 2^-100.
INLINE Ball turns_of(const LongConstant *constant, double x, int shift) {
    int first = shift > 53 ? (shift - 53) / LONG_DIGIT_BITS : 0;
    if (first + DIGITS_USED > LONG_DIGITS)
        return BALL_UNKNOWN;
    double high = 0, low = 0;
    x *= power_of_two(shift - first * LONG_DIGIT_BITS);
#pragma nounroll
    for (int i = 0; i < DIGITS_USED; i++) {
        x *= power_of_two(-LONG_DIGIT_BITS);
        DoubleDouble product = double_double_product(x, constant->digits[first + i]);
        DoubleDouble sum = double_double_sum(high, fraction_of(product.high));
        DoubleDouble next = double_double_sum(fraction_of(sum.high), fraction_of(product.low));
        high = fraction_of(next.high);
        low = low + sum.low + next.low;
    }
    return ball_from(high, low, 0x1p-100);
}

// The phase of constant * top / bottom turns. The quotient is taken a double at a time by long
// division, for as long as it matters and the remainder is known.
CALLED Phase wide_phase(const LongConstant *constant, Wide top, Wide bottom) {
    if (wide_is_special(bottom) || !wide_is_exact(bottom) || bottom.ball.low != 0) {
        top = wide_div(top, bottom);
        bottom = wide_of(1);
    }
    if (!wide_is_finite(top))
        return (Phase){BALL_UNKNOWN, 1};
    Wide rest = wide_shifted(top, constant->exponent - bottom.most);
    Ball sum = ball_of(0);
#pragma nounroll
    while (!wide_is_zero(rest) && wide_has_sign(rest) && rest.least == rest.most &&
           rest.most > NEGLIGIBLE_TURNS && rest.most < LONG_DIGITS * LONG_DIGIT_BITS) {
        double digit = rest.ball.high / bottom.ball.high;
        sum = ball_add(sum, turns_of(constant, digit, (int)rest.most));
        double left = __builtin_fma(-digit, bottom.ball.high, rest.ball.high);
        rest = wide_from(ball_from(left, rest.ball.low, rest.ball.radius), rest.most, rest.most);
    }
    sum = ball_widened(sum, ball_most(wide_ball(rest)));
    return (Phase){ball_signed(sum, constant->sign), 1};
}

// The phase of the angle top / divisor times pi, for a whole divisor. It is exact if `top` is.
Phase wide_phase_of_pi(Wide top, double divisor) {
    Wide period = wide_of(2 * divisor);
    return (Phase){wide_residue(top, period), period.ball.high};
}

// Of two phases whose period is 1.
Phase wide_phase_add(Phase a, Phase b, double sign) {
    return (Phase){ball_add(a.units, ball_signed(b.units, sign)), 1};
}

// The sine of the angle plus some quarter turns, from a series within an eighth of a turn of a
// multiple of those.
static CALLED Wide wave(Wide angle, Phase phase, int quarters) {
    if (!wide_is_finite(angle))
        return wide_is_unknown(angle) ? angle : WIDE_NAN;
    Wide offset = angle;
    Ball rest = phase.units;
    if (!wide_is_within(angle, 0.75)) {
        if (!(phase.units.radius < 0x1p-10 && size_of(phase.units.high) < 0x1p20))
            return (Wide){.ball = {.radius = 1}};
        double nearest = __builtin_rint(4 * phase.units.high / phase.period);
        DoubleDouble whole = double_double_product(nearest / 4, phase.period);
        rest = ball_exact_sub(ball_rescaled(phase.units, 1), (Ball){whole.high, whole.low, 0});
        quarters += (int)nearest;
        Ball turn = ball_scaled(ball_near(wide_numbers.pi), 2);
        offset = wide_of_ball(ball_mul(ball_div(rest, ball_of(phase.period)), turn));
    }
    Ball plain = wide_ball(offset), square = ball_mul(plain, plain);
    double sign = quarters & 2 ? -1 : 1;
    bool is_cosine = quarters & 1;
    // The sine of a twelfth of a turn is 1/2, where the size of an ULP changes.
    if (!is_cosine && rest.radius == 0 && rest.low == 0 &&
        __builtin_fma(12, size_of(rest.high), -phase.period) == 0)
        return wide_of(0.5 * wide_sign(offset) * sign);
    Ball series = is_cosine ? ball_series(wide_wave_series[0], SINE_TERMS, square)
                            : ball_series(wide_wave_series[1], SINE_TERMS, square);
    Wide factor = is_cosine ? wide_of(1) : offset;
    return wide_signed(wide_times(factor, ball_add(ball_of(1), ball_mul(square, series))), sign);
}

// At a multiple of pi, as for sinpi and cospi in IEEE 754, a sine's zero has the sign of the angle
// and a cosine's is positive.
Wide wide_sin(Wide angle, Phase phase) {
    Wide value = wave(angle, phase, 0);
    return wide_is_zero(value) ? wide_of(0 * wide_sign(angle)) : value;
}

Wide wide_cos(Wide angle, Phase phase) {
    Wide value = wave(angle, phase, 1);
    return wide_is_zero(value) ? wide_of(0) : value;
}

Wide wide_tan(Wide angle, Phase phase) {
    return wide_div(wide_sin(angle, phase), wide_cos(angle, phase));
}

Wide wide_sinpi(Wide x) {
    return wide_sin(wide_times(x, ball_near(wide_numbers.pi)), wide_phase_of_pi(x, 1));
}

Wide wide_cospi(Wide x) {
    return wide_cos(wide_times(x, ball_near(wide_numbers.pi)), wide_phase_of_pi(x, 1));
}

// For u = min(|y|, |x|) / max(|y|, |x|) and the nearest step c, atan(u) is atan(c) plus the
// arctangent of (u - c) / (1 + u c), which is below 1/8.
CALLED Wide wide_atan2(Wide y, Wide x) {
    if (wide_is_nan(y) || wide_is_nan(x))
        return WIDE_NAN;
    Wide u = wide_magnitude(wide_div(y, x));
    bool is_steep = !wide_is_within(u, 1);
    u = is_steep ? wide_rcp(u) : u;
    Ball plain = wide_ball(u);
    if (!wide_has_sign(y) || !wide_has_sign(x) || !(plain.radius < 0x1p-10 && plain.high < 1.1))
        return WIDE_UNKNOWN;
    int step = (int)__builtin_rint(plain.high * ATAN_STEPS);
    if (step > 0) {
        Ball c = ball_of((double)step / ATAN_STEPS);
        plain = ball_div(ball_rescaled(ball_sub(plain, c), 1),
                         ball_add(ball_of(1), ball_mul(plain, c)));
    }
    Ball square = ball_signed(ball_mul(plain, plain), -1);
    Ball series = ball_series_from_one(wide_atanh_series, ATANH_TERMS, square);
    // Only an angle near 0 needs the exponent of u.
    if (step == 0 && !is_steep && !wide_is_negative(x))
        return wide_signed(wide_times(u, series), wide_sign(y));
    Ball part = ball_add(ball_mul(plain, series), ball_near(wide_numbers.arctangents[step]));
    double half_turns = is_steep ? 0.5 : wide_is_negative(x) ? 1 : 0;
    Ball angle = ball_add(ball_scaled(ball_near(wide_numbers.pi), half_turns),
                          ball_signed(part, is_steep != wide_is_negative(x) ? -1 : 1));
    return wide_signed(wide_of_ball(angle), wide_sign(y));
}

Wide wide_atan(Wide x) {
    return wide_atan2(x, wide_of(1));
}

// sqrt(1 - x^2).
INLINE Wide other_leg(Wide x) {
    return wide_sqrt(wide_mul(wide_sub(wide_of(1), x), wide_add(wide_of(1), x)));
}

Wide wide_asin(Wide x) {
    return wide_atan2(x, other_leg(x));
}

Wide wide_acos(Wide x) {
    return wide_atan2(other_leg(x), x);
}
