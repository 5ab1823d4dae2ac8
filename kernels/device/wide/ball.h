// Arithmetic on balls. An operation adds to the radius in proportion to the low parts that it
// rounds, so 1 + 2^-300 is known to be above 1. The `exact` operations are three times as long, and
// keep a result exact where two doubles can hold it.
//
// The radius of an inexact product is at least BALL_FLOOR, which covers any underflow. The exact
// operations take and give trimmed balls, whose members are 0 or at least BALL_FLOOR in magnitude,
// so that nothing underflows. A radius that is infinite or NaN means unknown.
#pragma once

#include "kernels/abi/wide.h"
#include "kernels/device/device.h"

#define BALL_FLOOR 0x1p-480
#define BALL_UNKNOWN ((Ball){.radius = __builtin_inf()})

INLINE double size_of(double x) {
    return __builtin_fabs(x);
}

INLINE Ball ball_of(double x) {
    return (Ball){.high = x};
}

// For a number that was rounded to two doubles.
INLINE Ball ball_near(DoubleDouble x) {
    return (Ball){x.high, x.low, size_of(x.high) * 0x1p-105};
}

// Moves what is below the floor into the radius, and makes up for up to 16 roundings in the radius
// itself.
INLINE Ball ball_trimmed(double high, double low, double radius) {
    bool keeps_high = !(size_of(high) < BALL_FLOOR), keeps_low = !(size_of(low) < BALL_FLOOR);
    bool exact = radius == 0 && (keeps_high || high == 0) && (keeps_low || low == 0);
    return (Ball){keeps_high ? high : 0, keeps_low ? low : 0,
                  exact ? 0 : __builtin_fma(radius, 1 + 0x1p-48, 2 * BALL_FLOOR)};
}

INLINE Ball ball_from(double first, double second, double radius) {
    DoubleDouble sum = double_double_sum(first, second);
    return ball_trimmed(sum.high, sum.low, radius);
}

INLINE Ball ball_widened(Ball a, double error) {
    return (Ball){a.high, a.low, (a.radius + error) * (1 + 0x1p-51)};
}

// Times a power of two that makes nothing underflow.
INLINE Ball ball_scaled(Ball a, double scale) {
    return (Ball){a.high * scale, a.low * scale, a.radius * scale};
}

// Times any power of two from 2^-500 up.
INLINE Ball ball_rescaled(Ball a, double scale) {
    return ball_trimmed(a.high * scale, a.low * scale, a.radius * scale);
}

// Times 1 or -1.
INLINE Ball ball_signed(Ball a, double sign) {
    return (Ball){a.high * sign, a.low * sign, a.radius};
}

// Bounds on the magnitude; the lower one is negative if the ball may hold 0.
INLINE double ball_most(Ball a) {
    return (size_of(a.high) + a.radius) * (1 + 0x1p-50);
}

INLINE double ball_least(Ball a) {
    return size_of(a.high) * (1 - 0x1p-50) - a.radius;
}

INLINE bool ball_is_positive(Ball a) {
    return a.high > 0 && ball_least(a) > 0;
}

INLINE bool ball_is_zero(Ball a) {
    return a.high == 0 && a.radius == 0;
}

INLINE Ball ball_add(Ball a, Ball b) {
    DoubleDouble highs = double_double_sum(a.high, b.high);
    double lows = a.low + b.low, low = highs.low + lows;
    DoubleDouble sum = double_double_sum(highs.high, low);
    return (Ball){sum.high, sum.low,
                  __builtin_fma(size_of(lows) + size_of(low), 0x1p-52,
                                (a.radius + b.radius) * (1 + 0x1p-50))};
}

INLINE Ball ball_sub(Ball a, Ball b) {
    return ball_add(a, ball_signed(b, -1));
}

// What it leaves out, a.low * b.low, is below 2^-53 of `cross`. A factor that is exactly 0 gives
// exactly 0.
INLINE Ball ball_mul(Ball a, Ball b) {
    DoubleDouble top = double_double_product(a.high, b.high);
    double cross = a.low * b.high, low = __builtin_fma(a.high, b.low, cross) + top.low;
    double high = top.high + low, b_most = size_of(b.high) + b.radius;
    double radius = __builtin_fma(size_of(cross) + size_of(top.low) + size_of(low), 0x1p-51,
                                  __builtin_fma(size_of(a.high), b.radius, b_most * a.radius));
    bool is_zero = b_most == 0 || size_of(a.high) + a.radius == 0;
    return (Ball){high, low - (high - top.high),
                  __builtin_fma(radius, 1 + 0x1p-48, is_zero ? 0 : BALL_FLOOR)};
}

INLINE Ball ball_exact_add(Ball a, Ball b) {
    DoubleDouble highs = double_double_sum(a.high, b.high), lows = double_double_sum(a.low, b.low);
    DoubleDouble middle = double_double_sum(highs.low, lows.high);
    DoubleDouble top = double_double_sum(highs.high, middle.high);
    DoubleDouble rest = double_double_sum(middle.low, lows.low);
    DoubleDouble low = double_double_sum(top.low, rest.high);
    return ball_from(top.high, low.high,
                     a.radius + b.radius + size_of(rest.low) + size_of(low.low));
}

INLINE Ball ball_exact_sub(Ball a, Ball b) {
    return ball_exact_add(a, ball_signed(b, -1));
}

INLINE Ball ball_exact_mul(Ball a, Ball b) {
    DoubleDouble top = double_double_product(a.high, b.high);
    DoubleDouble left = double_double_product(a.high, b.low);
    DoubleDouble right = double_double_product(a.low, b.high);
    DoubleDouble cross = double_double_sum(left.high, right.high);
    DoubleDouble low = double_double_sum(top.low, cross.high);
    double lost = size_of(left.low) + size_of(right.low) + size_of(cross.low) + size_of(low.low) +
                  size_of(a.low * b.low);
    return ball_from(top.high, low.high,
                     lost + size_of(a.high) * b.radius + (size_of(b.high) + b.radius) * a.radius);
}

// Two steps of long division. What is left over, divided by the least |b|, bounds the error. It is
// exact if b is one double and two can hold the quotient.
INLINE Ball ball_div(Ball a, Ball b) {
    double first = a.high / b.high, least = ball_least(b), taken = first * b.low;
    DoubleDouble rest = double_double_sum(__builtin_fma(-first, b.high, a.high), a.low);
    double left = rest.high - taken, second = left / b.high;
    double lost = size_of(__builtin_fma(-second, b.high, left)) + size_of(rest.low) +
                  (b.low == 0 ? 0 : (size_of(taken) + size_of(left)) * 0x1p-51 + BALL_FLOOR);
    double radius = lost + a.radius + (size_of(first) + size_of(second)) * b.radius;
    return least > 0 ? ball_from(first, second, radius / least) : BALL_UNKNOWN;
}

// For a positive ball. With s its root in one double and d a correction, sqrt(a) - (s + d) is
// (a - s^2 - 2 s d - d^2) / (sqrt(a) + s + d), and that divisor is above s.
INLINE Ball ball_sqrt(Ball a) {
    double root = __builtin_sqrt(a.high);
    DoubleDouble rest = double_double_sum(__builtin_fma(-root, root, a.high), a.low);
    double step = rest.high / (2 * root);
    double left = size_of(__builtin_fma(-2 * root, step, rest.high)) + size_of(rest.low) +
                  a.radius + step * step;
    return ball_from(root, step, left / root);
}

// The sum of coefficients[k] t^k by Horner's rule, with a running bound on its error. The last
// coefficient only bounds what is left out, which must be at most twice its term.
//
// In a step, the parts that go into `low` are below 3 * 2^-53 (|product| + |coefficient|) together.
// Rounding them, rounding the coefficient and leaving out low * t.low lose less than 2^-102 of that
// sum plus 2^-52 of the new `low`.
INLINE Ball ball_series(const DoubleDouble *coefficients, int count, Ball t) {
    double high = 0, low = 0, radius = 2 * size_of(coefficients[count - 1].high);
    double reach = ball_most(t);
#pragma nounroll
    for (int k = count - 2; k >= 0; k--) {
        DoubleDouble coefficient = coefficients[k], product = double_double_product(high, t.high);
        DoubleDouble sum = double_double_sum(product.high, coefficient.high);
        radius = __builtin_fma(radius, reach, (size_of(high) + size_of(low)) * t.radius);
        low = __builtin_fma(low, t.high,
                            __builtin_fma(high, t.low, product.low + sum.low + coefficient.low));
        high = sum.high;
        radius = __builtin_fma(size_of(product.high) + size_of(coefficient.high), 0x1p-102,
                               __builtin_fma(size_of(low), 0x1p-52, radius));
    }
    DoubleDouble sum = double_double_sum(high, low);
    return (Ball){sum.high, sum.low, __builtin_fma(radius, 1 + 0x1p-40, BALL_FLOOR)};
}

// 1 + t times that sum, which for a tiny t tells on which side of 1 it is.
INLINE Ball ball_series_from_one(const DoubleDouble *coefficients, int count, Ball t) {
    return ball_add(ball_of(1), ball_mul(t, ball_series(coefficients, count, t)));
}
