// Rounding in every mode on a host that only rounds to nearest.
//
// An operation gives a representable neighbour of its exact result and finds on which side of it
// the exact result lies. One step on the bit pattern then serves every mode, and needs no special
// case for subnormals, underflow to zero or overflow.
#pragma once

#include "harness/device/cpu/runtime/lanes.h"

typedef enum LaneRounding {
    TO_NEAREST,
    TOWARD_ZERO,
    DOWNWARD,
    UPWARD,
    TO_ODD, // a second rounding, to two or more bits fewer, is then as good as a single one
} LaneRounding;

// The real number value + error, where `value` is the double nearest to it.
typedef struct Exact {
    F64 value;
    F64 error;
} Exact;

// These define an instruction whose result is `expression` of the operands a, b and c.
// NOLINTBEGIN(bugprone-macro-parentheses): types cannot stand in parentheses
#define UNARY(name, Result, Operand, expression)                                                   \
    void name(Result *result, const Operand *first) {                                              \
        Operand a = *first;                                                                        \
        *result = expression;                                                                      \
    }
#define BINARY(name, Type, expression)                                                             \
    void name(Type *result, const Type *first, const Type *second) {                               \
        Type a = *first, b = *second;                                                              \
        *result = expression;                                                                      \
    }
#define TERNARY(name, Type, expression)                                                            \
    void name(Type *result, const Type *first, const Type *second, const Type *third) {            \
        Type a = *first, b = *second, c = *third;                                                  \
        *result = expression;                                                                      \
    }
// NOLINTEND(bugprone-macro-parentheses)

#define SIGN_32 0x80000000u
#define INFINITY_32 0x7f800000u
#define NAN_32 0x7fffffffu
#define ONE_32 0x3f800000u
#define SMALLEST_NORMAL_32 0x00800000u

#define ABS(vector) __builtin_elementwise_abs(vector)
#define FMA(a, b, c) __builtin_elementwise_fma(a, b, c)

LANE_HELPER U32 flush(U32 a) {
    return (a & INFINITY_32) == 0 ? a & SIGN_32 : a;
}

LANE_HELPER U32 twice(U32 a) {
    return BITS(U32, BITS(F32, a) * 2.0f);
}

// .ftz flushes a result that is below 2^-126 when rounded with an unbounded exponent. That takes in
// some that IEEE 754 rounds up to 2^-126; the same operation scaled by two tells them apart.
LANE_HELPER U32 flush_result(U32 result, U32 doubled) {
    return (doubled & ~SIGN_32) < 2 * SMALLEST_NORMAL_32 ? result & SIGN_32 : result;
}

LANE_HELPER U32 multiply_flushing(U32 a, U32 b) {
    F32 x = BITS(F32, flush(a)), y = BITS(F32, flush(b));
    return flush_result(BITS(U32, x * y), BITS(U32, (x * 2.0f) * y));
}

// The lanes in which `mode` rounds away from zero.
LANE_HELPER S32 rounds_outward(U32 bits, LaneRounding mode) {
    S32 negative = BITS(S32, bits) < 0;
    return mode == DOWNWARD ? negative : mode == UPWARD ? ~negative : (S32)0;
}

// A directed rounding, from the nearest double and whether the exact magnitude is below or above
// it.
LANE_HELPER U64 step_f64(F64 nearest, S64 smaller, S64 larger, LaneRounding mode) {
    S64 bits = BITS(S64, nearest);
    S64 outward = mode == DOWNWARD ? bits < 0 : mode == UPWARD ? bits >= 0 : (S64)0;
    return BITS(U64, bits) + BITS(U64, smaller & ~outward) - BITS(U64, larger & outward);
}

LANE_HELPER U32 step_f32(U32 nearest, S32 smaller, S32 larger, LaneRounding mode) {
    S32 outward = rounds_outward(nearest, mode);
    return nearest + BITS(U32, smaller & ~outward) - BITS(U32, larger & outward);
}

// `error` as a change to the magnitude of `value`.
LANE_HELPER F64 outward_error(F64 value, F64 error) {
    return BITS(F64, BITS(U64, error) ^ (BITS(U64, value) & (UINT64_C(1) << 63)));
}

LANE_HELPER Exact exact(F64 value) {
    return (Exact){value, 0};
}

// Fast2Sum. After an overflow the error is the opposite infinity; for an infinite term it is NaN.
// An exact zero is -0 when rounding downward, unless both terms are +0.
LANE_HELPER Exact exact_sum(F64 a, F64 b, LaneRounding mode) {
    F64 sum = mode == DOWNWARD ? -(-a - b) : a + b;
    S64 ordered = ABS(a) >= ABS(b);
    return (Exact){sum, (ordered ? b : a) - (sum - (ordered ? a : b))};
}

// For the three directed modes.
LANE_HELPER U64 to_f64(Exact x, LaneRounding mode) {
    F64 error = outward_error(x.value, x.error);
    return step_f64(x.value, error < 0, error > 0, mode);
}

// For every mode but TO_NEAREST.
LANE_HELPER U32 to_f32(Exact x, LaneRounding mode) {
    F32 neighbour = CONVERT(F32, x.value);
    F64 error = outward_error(x.value, (x.value - CONVERT(F64, neighbour)) + x.error);
    U32 bits = BITS(U32, neighbour);
    U32 smaller = CONVERT(U32, error < 0), larger = CONVERT(U32, error > 0);
    if (mode == TO_ODD)
        return (bits + smaller) | ((smaller | larger) & 1);
    return step_f32(bits, BITS(S32, smaller), BITS(S32, larger), mode);
}

// Drops the low `count` bits of a magnitude.
LANE_HELPER U32 shift_rounding(U32 magnitude, U32 count, S32 outward, LaneRounding mode) {
    U32 dropped = ((U32)1 << count) - 1;
    U32 to_nearest = (dropped >> 1) + ((magnitude >> count) & 1);
    return (magnitude + (mode == TO_NEAREST ? to_nearest : dropped & BITS(U32, outward))) >> count;
}

// These two round the bits of an f32, in every mode but TO_ODD.
LANE_HELPER U16 to_bf16(U32 a, LaneRounding mode) {
    U32 rounded = shift_rounding(a, 16, rounds_outward(a, mode), mode);
    return CONVERT(U16, (a & ~SIGN_32) > INFINITY_32 ? 0x7fff : rounded);
}

LANE_HELPER U16 to_f16(U32 a, LaneRounding mode) {
    U32 magnitude = a & ~SIGN_32;
    S32 outward = rounds_outward(a, mode);
    // 113 is the biased exponent of the smallest normal f16. Each binade below loses one more bit.
    U32 exponent = __builtin_elementwise_min(magnitude >> 23, (U32)113);
    U32 rebiased = magnitude - ((__builtin_elementwise_max(exponent, (U32)1) - 1) << 23);
    U32 count = __builtin_elementwise_min(126 - exponent, (U32)25);
    S32 may_be_infinite = mode == TO_NEAREST ? (S32)-1 : outward | (magnitude == INFINITY_32);
    U32 rounded = __builtin_elementwise_min(shift_rounding(rebiased, count, outward, mode),
                                            may_be_infinite ? (U32)0x7c00 : (U32)0x7bff);
    return CONVERT(U16, magnitude > INFINITY_32 ? 0x7fff : rounded | (a & SIGN_32) >> 16);
}

// These two give the bits of an f32.
LANE_HELPER U32 from_bf16(U16 a) {
    return CONVERT(U32, a) << 16;
}

LANE_HELPER U32 from_f16(U16 a) {
    U32 magnitude = CONVERT(U32, a) & 0x7fff;
    U32 subnormal = BITS(U32, CONVERT(F32, BITS(S32, magnitude)) * 0x1p-24f);
    U32 normal = (magnitude << 13) + (magnitude >= 0x7c00 ? (U32)224 << 23 : (U32)112 << 23);
    U32 widened = (magnitude < 0x400 ? subnormal : normal) | (CONVERT(U32, a) & 0x8000) << 16;
    return magnitude > 0x7c00 ? NAN_32 : widened;
}

LANE_HELPER F64 widen(U32 a) {
    return CONVERT(F64, BITS(F32, a));
}
