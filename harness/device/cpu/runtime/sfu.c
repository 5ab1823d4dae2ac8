// The approximate instructions: first the unit's own operations, then what the driver wraps around
// them. The unit flushes subnormal operands and results, except in tanh. The divisions are
// put together by ptxas_rewrite.
#include "harness/device/cpu/runtime/sfu.h"
#include "harness/device/cpu/runtime/sfu_tables.h"

#define FRACTION 0x007fffffu

// An f32, or the high word of an f64, which the unit treats as a float with 20 fraction bits.
typedef struct FloatWord {
    uint32_t fraction_bits;
    uint32_t one;
    uint32_t infinity;
} FloatWord;

#define F32_WORD ((FloatWord){23, ONE_32, INFINITY_32})
#define HIGH_WORD ((FloatWord){20, 0x3ff00000, 0x7ff00000})

LANE_HELPER U32 fraction_of(U32 a, FloatWord word) {
    return (a << (23 - word.fraction_bits)) & FRACTION;
}

// The bits of the f32 `significand` times 2^exponent, truncated.
LANE_HELPER U32 scale(U32 significand, S32 exponent, FloatWord word) {
    S32 from_one = BITS(S32, significand - ONE_32) >> (int)(23 - word.fraction_bits);
    return word.one + BITS(U32, from_one) + (BITS(U32, exponent) << word.fraction_bits);
}

LANE_HELPER S32 exponent_of(U32 a, FloatWord word) {
    return BITS(S32, (a & word.infinity) - word.one) >> (int)word.fraction_bits;
}

LANE_HELPER U32 unit_rcp(U32 a, FloatWord word) {
    U32 magnitude = a & ~SIGN_32;
    S32 is_nan = BITS(S32, magnitude) > (int)word.infinity;
    U32 significand = sfu_significand(sfu_rcp_rows, is_nan ? 0 : fraction_of(a, word) << 1);
    U32 result = scale(significand, -exponent_of(a, word), word);
    result = BITS(S32, result) < (1 << word.fraction_bits) ? 0 : result;
    result = (a & word.infinity) == 0 ? word.infinity : result;
    return is_nan ? NAN_32 : result | (a & SIGN_32);
}

// The roots' tables cover [1, 4).
LANE_HELPER U32 root_position(U32 a, FloatWord word) {
    return a < word.infinity ? BITS(U32, exponent_of(a, word) & 1) << 23 | fraction_of(a, word) : 0;
}

LANE_HELPER U32 unit_rsqrt(U32 a, FloatWord word) {
    U32 position = root_position(a, word);
    U32 significand = sfu_significand(sfu_rsqrt_rows, position);
    U32 result = scale(position == 0 ? ONE_32 : significand, -(exponent_of(a, word) >> 1), word);
    result = a < word.infinity ? result : a == word.infinity ? (U32)0 : (U32)NAN_32;
    return (a & word.infinity) == 0 ? (a & SIGN_32) | word.infinity : result;
}

LANE_HELPER U32 unit_sqrt(U32 a) {
    U32 significand = sfu_significand(sfu_sqrt_rows, root_position(a, F32_WORD));
    U32 result = scale(significand, exponent_of(a, F32_WORD) >> 1, F32_WORD);
    result = a < INFINITY_32 ? result : a == INFINITY_32 ? a : NAN_32;
    return (a & INFINITY_32) == 0 ? a & SIGN_32 : result;
}

// The low 32 bits of |a| * 2^fraction_bits, truncated.
LANE_HELPER U32 to_fixed_point(U32 a, int fraction_bits) {
    U32 significand = (a & FRACTION) | SMALLEST_NORMAL_32;
    S32 left = exponent_of(a, F32_WORD) + (fraction_bits - 23);
    U32 count = BITS(U32, ABS(left));
    return count > 31 ? 0 : left < 0 ? significand >> (count & 31) : significand << (count & 31);
}

LANE_HELPER U32 unit_ex2(U32 a) {
    S32 magnitude = BITS(S32, a & ~SIGN_32);
    // At most 128. Adding to its exponent scales it by 2^23.
    S32 limited = __builtin_elementwise_min(magnitude, (S32)0x43000000);
    U32 fixed = BITS(U32, CONVERT(S32, BITS(F32, limited + (23 << 23))));
    // Negation is a complement, with a carry only into the integer part.
    fixed = BITS(S32, a) >= 0 ? fixed : ~fixed - BITS(U32, (fixed & FRACTION) == 0);
    U32 significand = sfu_significand(sfu_ex2_rows, fixed & FRACTION);
    U32 result = significand + (fixed & ~FRACTION);
    result = BITS(S32, result) < (int)SMALLEST_NORMAL_32 ? 0 : result;
    return magnitude > (int)INFINITY_32 ? NAN_32 : result;
}

LANE_HELPER U32 unit_lg2(U32 a) {
    S32 is_special = a - SMALLEST_NORMAL_32 >= INFINITY_32 - SMALLEST_NORMAL_32;
    U32 special = (a & INFINITY_32) == 0 ? SIGN_32 | INFINITY_32 : a == INFINITY_32 ? a : NAN_32;
    if (__builtin_reduce_and(is_special))
        return special;
    SfuSum fraction = sfu_interpolate(sfu_lg2_rows, a & FRACTION, 0);
    F64 sum = CONVERT(F64, fraction.high) * 0x1p10 + CONVERT(F64, fraction.low) +
              CONVERT(F64, exponent_of(a, F32_WORD)) * 0x1p40;
    // The sum keeps 36 fraction bits, and a negative one is complemented. Adding 2^56 rounds to a
    // multiple of 16, and the half makes that a truncation.
    F64 magnitude = ((sum < 0 ? -sum - 8.5 : sum - 7.5) + 0x1.8p56) - 0x1.8p56;
    F32 truncated = CONVERT(F32, BITS(F64, BITS(U64, magnitude) >> 29 << 29)) * 0x1p-40f;
    U32 result = a == ONE_32 ? 0 : BITS(U32, truncated) | (a < ONE_32 ? SIGN_32 : (U32)0);
    return is_special ? special : result;
}

// The sine of |a| radians plus some quarter turns, with the sign bit flipped by `sign`.
LANE_HELPER U32 sine(U32 a, uint32_t quarters, U32 sign) {
    // The product is rounded toward zero.
    F32 radians = ABS(BITS(F32, a)), per_radian = 0x1.45f306p-3f, nearest = radians * per_radian;
    U32 turns = BITS(U32, nearest) - (BITS(U32, FMA(radians, per_radian, -nearest)) >> 31);
    U32 fixed = to_fixed_point(turns, 25) + (quarters << 23);
    U32 position = ((fixed & 1u << 23) != 0 ? ~fixed : fixed) & FRACTION;
    U32 result = sfu_truncate(sfu_interpolate(sfu_sin_rows, position, 0));
    return (a & INFINITY_32) == INFINITY_32 ? NAN_32 : result | ((fixed << 7 ^ sign) & SIGN_32);
}

// Each binade from 2^-8 to 2^2 has its own number of rows.
LANE_HELPER U32 tanh_position(U32 a) {
    static const struct {
        uint8_t first_row, row_bits;
    } binades[] = {{0, 0},  {1, 0},  {2, 0},  {3, 1},  {5, 1}, {7, 2},
                   {11, 2}, {15, 2}, {19, 3}, {27, 4}, {43, 3}};
    U32 binade = __builtin_elementwise_min(BITS(U32, exponent_of(a, F32_WORD) + 8), (U32)10);
    U32 first_row = 0, row_bits = 0;
#pragma clang loop unroll(full)
    for (uint32_t index = 0; index < sizeof binades / sizeof *binades; index++) {
        first_row = binade == index ? (U32)binades[index].first_row : first_row;
        row_bits = binade == index ? (U32)binades[index].row_bits : row_bits;
    }
    return (first_row << 17) + ((a & FRACTION) >> (6 - row_bits));
}

LANE_HELPER U32 unit_tanh(U32 a) {
    F32 magnitude = ABS(BITS(F32, a));
    U32 result = sfu_truncate(sfu_interpolate(sfu_tanh_rows, tanh_position(a), 1));
    result = (magnitude < 8 ? result : ONE_32) | (a & SIGN_32);
    return magnitude < 0x1p-8f ? a : (a & ~SIGN_32) > INFINITY_32 ? NAN_32 : result;
}

LANE_HELPER U32 times(U32 a, F32 factor) {
    return BITS(U32, BITS(F32, a) * factor);
}

// `factor` where `a` is subnormal or zero, and otherwise 1.
LANE_HELPER F32 if_tiny(U32 a, float factor) {
    return (a & INFINITY_32) == 0 ? (F32)factor : (F32)1;
}

LANE_HELPER U32 lift(U32 a) {
    return times(a, if_tiny(a, 0x1p24f));
}

LANE_HELPER U32 lg2_subnormal(U32 a) {
    U32 result = unit_lg2(lift(a));
    return (a & INFINITY_32) == 0 ? BITS(U32, BITS(F32, result) - 24) : result;
}

LANE_HELPER U32 ex2_subnormal(U32 a) {
    S32 low = BITS(F32, a) < -126;
    U32 result = unit_ex2(times(a, low ? (F32)0.5f : (F32)1));
    return times(result, low ? BITS(F32, result) : (F32)1);
}

LANE_HELPER U32 high_word(U64 a) {
    return CONVERT(U32, a >> 32);
}

LANE_HELPER U64 from_high_word(U32 a) {
    return CONVERT(U64, a) << 32;
}

// One third-order Newton step, for positive finite operands.
LANE_HELPER U64 rsqrt_refined(U64 a) {
    S64 tiny = ABS(BITS(F64, a)) < 0x1p-1022;
    F64 x = BITS(F64, a) * (tiny ? (F64)0x1p54 : (F64)1);
    F64 guess = BITS(F64, from_high_word(unit_rsqrt(high_word(BITS(U64, x)), HIGH_WORD)));
    F64 error = FMA(x, -(guess * guess), (F64)1);
    F64 refined = FMA(FMA(error, (F64)0.375, (F64)0.5), guess * error, guess);
    F64 result = x == 0 || x == __builtin_inf() ? guess : tiny ? refined * 0x1p27 : refined;
    return x >= 0 ? BITS(U64, result) : x < 0 ? 0xfff8000000000000 : a | UINT64_C(1) << 51;
}

// The unit truncates to f16 as it does to f32, but overflows to infinity.
LANE_HELPER U16 to_f16_overflowing(U32 a) {
    return to_f16(BITS(F32, a) >= 0x1p16f ? INFINITY_32 : a, TOWARD_ZERO);
}

UNARY(ptx_rcp_approx_ftz_f32, U32, U32, unit_rcp(a, F32_WORD))
UNARY(ptx_rsqrt_approx_ftz_f32, U32, U32, unit_rsqrt(a, F32_WORD))
UNARY(ptx_sqrt_approx_ftz_f32, U32, U32, unit_sqrt(a))
UNARY(ptx_ex2_approx_ftz_f32, U32, U32, unit_ex2(a))
UNARY(ptx_lg2_approx_ftz_f32, U32, U32, unit_lg2(a))
UNARY(ptx_sin_approx_ftz_f32, U32, U32, sine(a, 0, a))
UNARY(ptx_cos_approx_ftz_f32, U32, U32, sine(a, 1, 0))

UNARY(ptx_rsqrt_approx_f32, U32, U32, times(unit_rsqrt(lift(a), F32_WORD), if_tiny(a, 0x1p12f)))
UNARY(ptx_sqrt_approx_f32, U32, U32, times(unit_sqrt(lift(a)), if_tiny(a, 0x1p-12f)))
UNARY(ptx_ex2_approx_f32, U32, U32, ex2_subnormal(a))
UNARY(ptx_lg2_approx_f32, U32, U32, lg2_subnormal(a))
UNARY(ptx_sin_approx_f32, U32, U32, sine(a, 0, a))
UNARY(ptx_cos_approx_f32, U32, U32, sine(a, 1, 0))
UNARY(ptx_tanh_approx_f32, U32, U32, unit_tanh(a))

UNARY(ptx_rcp_approx_ftz_f64, U64, U64, from_high_word(unit_rcp(high_word(a), HIGH_WORD)))
UNARY(ptx_rsqrt_approx_ftz_f64, U64, U64, from_high_word(unit_rsqrt(high_word(a), HIGH_WORD)))
UNARY(ptx_rsqrt_approx_f64, U64, U64, rsqrt_refined(a))

UNARY(ptx_ex2_approx_f16, U16, U16, to_f16_overflowing(unit_ex2(from_f16(a))))
UNARY(ptx_ex2_approx_ftz_bf16, U16, U16, to_bf16(unit_ex2(from_bf16(a)), TOWARD_ZERO))
UNARY(ptx_tanh_approx_f16, U16, U16, to_f16(unit_tanh(from_f16(a)), TOWARD_ZERO))
UNARY(ptx_tanh_approx_bf16, U16, U16, to_bf16(unit_tanh(from_bf16(a)), TOWARD_ZERO))
