// What the wide stand-in knows of a reference's real value: a sum of two doubles, a bound on its
// error, and an exponent of its own, so that nothing overflows or underflows. It is good to about
// 100 bits where an Interval is good to 50. Device code includes this header too.
#pragma once

#include "kernels/abi/interval.h"
#include "reference/polynomial/piece.h"

// The value is within `radius` of high + low, and `high` is that sum rounded to nearest.
typedef struct Ball {
    double high, low, radius;
} Ball;

// The value is `ball` times 2^e for some e from `least` to `most`, and the larger of |ball.high|
// and ball.radius is in [1, 2). The two exponents are whole numbers, and equal unless the value is
// far out of any format's range, as exp(-1e30) is; they may then be infinite.
//
// A zero, an infinity or a NaN is `ball.high`, with all else 0.
typedef struct Wide {
    Ball ball;
    double least, most;
} Wide;

// It could be anything, NaN too.
#define WIDE_UNKNOWN ((Wide){.ball = {.radius = __builtin_inf()}})

// Encloses the reference at these arguments. The JIT defines it on the device.
void wide_stand_in(Wide *result, const double *arguments);

static inline bool wide_is_unknown(Wide a) {
    return a.ball.radius == __builtin_inf();
}

static inline bool wide_is_nan(Wide a) {
    return a.ball.high != a.ball.high;
}

static inline bool wide_is_zero(Wide a) {
    return a.ball.high == 0 && a.ball.radius == 0;
}

static inline bool wide_is_finite(Wide a) {
    return __builtin_fabs(a.ball.high) + a.ball.radius < __builtin_inf();
}

// Whether it is a zero, an infinity or a NaN.
static inline bool wide_is_special(Wide a) {
    return wide_is_zero(a) || !(__builtin_fabs(a.ball.high) < __builtin_inf());
}

// Whether it is known to have the sign of ball.high. Unless it is special, its magnitude is then
// above 2^least / 2. That of any finite value is below 4 * 2^most.
static inline bool wide_has_sign(Wide a) {
    return a.ball.radius < 0.25;
}

static inline bool wide_is_negative(Wide a) {
    return double_bits(a.ball.high) >> 63;
}

// 2^exponent for a whole number, which is first clamped to the range of normal doubles.
static inline double wide_power(double exponent) {
    exponent = exponent > -1022 ? exponent : -1022;
    return power_of_two((int)(exponent < 1023 ? exponent : 1023));
}

// The nearest double strictly below (side -1) or above (side 1) a ball that is about 1 or more in
// magnitude. The factor is the least that moves a double to its neighbour.
static inline double ball_end(Ball a, double side) {
    double reach = a.radius + (__builtin_fabs(a.low) + a.radius) * 0x1p-51;
    DoubleDouble end = double_double_sum(a.high, a.low + side * reach);
    return side * end.low < 0
               ? end.high
               : __builtin_fma(side * __builtin_fabs(end.high), 0x1.0000000000001p-53, end.high);
}

// The same knowledge in doubles, for the formats narrower than f64. It keeps the side: a value just
// below 1 gives an interval that ends at 1.
static inline Interval wide_interval(Wide a) {
    enum { REACH = 900 };
    if (wide_is_unknown(a) || wide_is_special(a))
        return wide_is_unknown(a) ? INTERVAL_UNKNOWN : interval_of(a.ball.high);
    double inner = a.least < -REACH ? 0 : wide_power(a.least < REACH ? a.least : REACH);
    double outer = a.most > REACH ? __builtin_inf() : wide_power(a.most > -REACH ? a.most : -REACH);
    if (!wide_has_sign(a))
        return (Interval){-4 * outer, 4 * outer};
    if (a.ball.low == 0 && a.ball.radius == 0 && inner == outer)
        return interval_of(a.ball.high * inner);
    bool negative = wide_is_negative(a);
    return (Interval){ball_end(a.ball, -1) * (negative ? outer : inner),
                      ball_end(a.ball, 1) * (negative ? inner : outer)};
}

// The leading bits of a constant, for reducing its huge multiples: it is `sign` times 2^exponent
// times the sum of digits[i] / 2^(LONG_DIGIT_BITS (i + 1)). There are enough for the quotient of
// any two doubles.
enum { LONG_DIGIT_BITS = 48, LONG_DIGITS = 50 };
typedef struct LongConstant {
    double sign, exponent;
    double digits[LONG_DIGITS];
} LongConstant;

// How many coefficients each series of kernels/lower/wide_constants.c has. The last term of each is
// below 2^-100 of the sum over the range where it is used, unless the device code says otherwise.
enum {
    EXP_TERMS = 22,
    ATANH_TERMS = 20,
    SINE_TERMS = 14,
    ERF_TERMS = 58,
    ERFC_TERMS = 42,
    STIRLING_TERMS = 20,
    BESSEL_TERMS = 56,
    HANKEL_PAIRS = 24,
    ATAN_STEPS = 4, // the table has atan(k / ATAN_STEPS) up to atan(1)
};

// The JIT computes these with MPFR. Each number is rounded to two doubles.
typedef struct WideNumbers {
    DoubleDouble pi, log_2, log_10, log2_e, log10_e, euler, third;
    DoubleDouble root_half, root_2, two_over_pi, two_over_root_pi, log_root_2_pi;
    DoubleDouble arctangents[ATAN_STEPS + 1];
} WideNumbers;

// The addresses of five arrays of doubles: the members of a Wide for each input.
typedef struct WideEstimates {
    uint64_t members[sizeof(Wide) / sizeof(double)];
} WideEstimates;
