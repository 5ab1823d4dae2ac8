// A polynomial that stands in for a function on a short interval, and its evaluation in
// double-double. Device code includes this header too. reference/polynomial/polynomial.h makes
// pieces.
#pragma once

#include "reference/number/format.h"

// The number high + low.
typedef struct DoubleDouble {
    double high, low;
} DoubleDouble;

// a + b, exactly.
static inline DoubleDouble double_double_sum(double a, double b) {
    double sum = a + b, b_part = sum - a;
    return (DoubleDouble){sum, (a - (sum - b_part)) + (b - b_part)};
}

// a * b, exactly.
static inline DoubleDouble double_double_product(double a, double b) {
    double product = a * b;
    return (DoubleDouble){product, __builtin_fma(a, b, -product)};
}

enum { POLYNOMIAL_MAX_DEGREE = 16 };

// f(x) is within error * 2^exponent of polynomial_value(piece, polynomial_variable(piece, x)) *
// 2^exponent. The exponent may lie outside a double's range.
typedef struct PolynomialPiece {
    double centre;
    double scaling[2]; // powers of two, whose product need not be a double
    double error;      // covers the evaluation's roundings too; 0 only for an exact constant
    int32_t exponent;
    int32_t degree;
    DoubleDouble coefficients[POLYNOMIAL_MAX_DEGREE + 1]; // of t^0, t^1, ...; 0 past the degree
} PolynomialPiece;

// The t of an argument: at most 1 in magnitude on the piece's interval.
static inline double polynomial_variable(const PolynomialPiece *piece, double x) {
    return (x - piece->centre) * piece->scaling[0] * piece->scaling[1];
}

// Horner's rule, carrying each step's rounding errors. `high` is the nearest double to the result.
static inline DoubleDouble polynomial_value(const PolynomialPiece *piece, double t) {
    DoubleDouble value = piece->coefficients[piece->degree];
    if (piece->degree == 0)
        return value; // keeps the sign of a zero
    for (int k = piece->degree - 1; k >= 0; k--) {
        DoubleDouble product = double_double_product(value.high, t);
        DoubleDouble sum = double_double_sum(product.high, piece->coefficients[k].high);
        value.low = __builtin_fma(value.low, t, product.low + sum.low + piece->coefficients[k].low);
        value.high = sum.high;
    }
    return double_double_sum(value.high, value.low);
}

// The same in plain doubles, ten times cheaper and good to about 50 bits.
static inline double polynomial_plain_value(const PolynomialPiece *piece, double t) {
    double value = piece->coefficients[piece->degree].high;
    for (int k = piece->degree - 1; k >= 0; k--)
        value = __builtin_fma(value, t, piece->coefficients[k].high);
    return value;
}
