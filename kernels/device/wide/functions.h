// The functions of the wide stand-in. Each encloses the op of its name over whatever its operands
// enclose, and gives WIDE_UNKNOWN where it cannot. kernels/lower/enclose_wide.c calls them by name.
//
// None takes a value from libdevice on trust, since in f64 that is the library under test.
#pragma once

#include "kernels/device/wide/ball.h"

// It stays a call where a formula needs it more than once, which keeps compiling short.
#define CALLED __attribute__((noinline))

extern const WideNumbers wide_numbers;

// An angle as a fraction of a whole turn: units / period, less any whole number.
typedef struct Phase {
    Ball units;
    double period;
} Phase;

// Bounds on a sum of exponents that was rounded once or twice. Below 2^50 it is exact, and stays.
INLINE double exponent_below(double sum) {
    sum = sum < 0x1p1000 ? sum : 0x1p1000;
    return __builtin_ceil(__builtin_fma(size_of(sum), -0x1p-50, sum));
}

INLINE double exponent_above(double sum) {
    return -exponent_below(-sum);
}

// ball times 2^e, for some e from least to most. These may have been rounded once.
INLINE Wide wide_from(Ball ball, double least, double most) {
    double size = size_of(ball.high) > ball.radius ? size_of(ball.high) : ball.radius;
    if (!(size_of(ball.high) + ball.radius < 0x1p500))
        return WIDE_UNKNOWN;
    if (size == 0)
        return (Wide){0};
    int shift = (int)(double_bits(size) >> 52) - 1023;
    return (Wide){ball_rescaled(ball, power_of_two(-shift)), exponent_below(least + shift),
                  exponent_above(most + shift)};
}

INLINE Wide wide_of_ball(Ball ball) {
    return wide_from(ball, 0, 0);
}

INLINE Wide wide_of(double x) {
    bool subnormal = size_of(x) < 0x1p-1022;
    uint64_t bits = double_bits(subnormal ? x * 0x1p64 : x), field = (uint64_t)0x7ff << 52;
    double exponent = (int)((bits & field) >> 52) - (subnormal ? 1023 + 64 : 1023);
    if (x == 0 || !(size_of(x) < __builtin_inf()))
        return (Wide){.ball = ball_of(x)};
    return (Wide){ball_of(double_from_bits((bits & ~field) | double_bits(1))), exponent, exponent};
}

#define WIDE_NAN wide_of(__builtin_nan(""))
#define WIDE_NUMBER(name) wide_of_ball(ball_near(wide_numbers.name))

// Without its exponent: unknown unless it is finite and below 2^400. A tiny value loses its sign.
INLINE Ball wide_ball(Wide a) {
    double scale = wide_power(a.most > -470 ? a.most : -470);
    if (!wide_is_finite(a) || a.most > 400)
        return BALL_UNKNOWN;
    return a.least == a.most && a.most > -470 ? ball_rescaled(a.ball, scale)
                                              : (Ball){.radius = 4 * scale};
}

INLINE double wide_sign(Wide a) {
    return __builtin_copysign(1, a.ball.high);
}

// Times 1 or -1.
INLINE Wide wide_signed(Wide a, double sign) {
    return (Wide){ball_signed(a.ball, sign), a.least, a.most};
}

INLINE Wide wide_magnitude(Wide a) {
    return wide_signed(a, wide_sign(a));
}

// Times 2^shift.
INLINE Wide wide_shifted(Wide a, double shift) {
    return wide_is_special(a)
               ? a
               : (Wide){a.ball, exponent_below(a.least + shift), exponent_above(a.most + shift)};
}

// Times a ball that is positive.
INLINE Wide wide_times(Wide a, Ball factor) {
    return wide_is_special(a) ? a : wide_from(ball_mul(a.ball, factor), a.least, a.most);
}

INLINE bool wide_is_exact(Wide a) {
    return a.ball.radius == 0 && a.least == a.most;
}

// For a function that has no use for an infinite or unknown operand.
INLINE Wide wide_nan_or_unknown(Wide a) {
    return wide_is_nan(a) ? a : WIDE_UNKNOWN;
}

// Whether the magnitude is below a limit, as near as ball.high tells: for choosing between two
// methods that both work there.
INLINE bool wide_is_within(Wide a, double limit) {
    return ball_most(a.ball) * wide_power(a.most) < limit;
}

// arithmetic.c
Wide wide_add(Wide a, Wide b), wide_sub(Wide a, Wide b), wide_mul(Wide a, Wide b);
Wide wide_div(Wide a, Wide b), wide_rcp(Wide a), wide_sqrt(Wide a);

// whole.c
Wide wide_floor(Wide a), wide_remainder(Wide a, Wide b);
Ball wide_residue(Wide a, Wide b);

// exponential.c
Wide wide_exp(Wide x), wide_expm1(Wide x), wide_log(Wide x), wide_log1p(Wide x);

// trigonometric.c
Wide wide_sin(Wide angle, Phase phase), wide_cos(Wide angle, Phase phase), wide_sinpi(Wide x),
    wide_cospi(Wide x);
