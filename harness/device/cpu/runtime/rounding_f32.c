// f32 arithmetic in the directed modes, and with .ftz where flushing the result is not enough.
//
// Most of it works in f64, where a product of two f32 values is exact, and where a quotient or a
// root equals an f32 value only if it is exact.
#include "harness/device/cpu/runtime/rounding.h"

LANE_HELPER U32 add(U32 a, U32 b, LaneRounding mode) {
    F32 x = BITS(F32, a), y = BITS(F32, b);
    // As in exact_sum.
    F32 sum = mode == DOWNWARD ? -(-x - y) : x + y;
    S32 ordered = ABS(x) >= ABS(y);
    F32 error = (ordered ? y : x) - (sum - (ordered ? x : y));
    U32 bits = BITS(U32, sum);
    error = BITS(F32, BITS(U32, error) ^ (bits & SIGN_32));
    return step_f32(bits, error < 0, error > 0, mode);
}

LANE_HELPER U32 multiply(U32 a, U32 b, LaneRounding mode) {
    return to_f32(exact(widen(a) * widen(b)), mode);
}

LANE_HELPER U32 fuse(U32 a, U32 b, U32 c, LaneRounding mode) {
    F32 x = BITS(F32, a), y = BITS(F32, b), z = BITS(F32, c), nearest = FMA(x, y, z);
    U32 bits = BITS(U32, nearest);
    if (mode == TO_NEAREST)
        return bits;
    // libdevice rounds a product to an integer by adding a large c. The result then has the sign
    // and the exponent of c, so their difference is exact, and another fma has the sign of the
    // error. It keeps that sign where it underflows, and is +0 where there is no error.
    S32 is_special = (c & INFINITY_32) == 0 | (c & INFINITY_32) == INFINITY_32;
    if (__builtin_expect(__builtin_reduce_or((bits ^ c) >> 23 | BITS(U32, is_special)), 0))
        return to_f32(exact_sum(widen(a) * widen(b), widen(c), mode), mode);
    S32 below = BITS(S32, FMA(x, y, z - nearest)) < 0,
        above = BITS(S32, FMA(-x, y, nearest - z)) < 0;
    S32 is_negative = BITS(S32, c) < 0;
    return step_f32(bits, is_negative ? above : below, is_negative ? below : above, mode);
}

LANE_HELPER U32 divide(U32 a, U32 b, LaneRounding mode) {
    if (mode == TO_NEAREST)
        return BITS(U32, BITS(F32, a) / BITS(F32, b));
    return to_f32(exact(widen(a) / widen(b)), mode);
}

LANE_HELPER U32 root(U32 a, LaneRounding mode) {
    return to_f32(exact(__builtin_elementwise_sqrt(widen(a))), mode);
}

// Doubling a large operand may overflow. The doubled result is then infinite or NaN, so nothing
// is flushed, and rightly: the true result cannot be subnormal.
LANE_HELPER U32 multiply_ftz(U32 a, U32 b, LaneRounding mode) {
    a = flush(a), b = flush(b);
    return flush_result(multiply(a, b, mode), multiply(twice(a), b, mode));
}

LANE_HELPER U32 fuse_ftz(U32 a, U32 b, U32 c, LaneRounding mode) {
    a = flush(a), b = flush(b), c = flush(c);
    return flush_result(fuse(a, b, c, mode), fuse(twice(a), b, twice(c), mode));
}

LANE_HELPER U32 divide_ftz(U32 a, U32 b, LaneRounding mode) {
    a = flush(a), b = flush(b);
    return flush_result(divide(a, b, mode), divide(twice(a), b, mode));
}

BINARY(ptx_add_rz_f32, U32, add(a, b, TOWARD_ZERO))
BINARY(ptx_add_rm_f32, U32, add(a, b, DOWNWARD))
BINARY(ptx_add_rp_f32, U32, add(a, b, UPWARD))

BINARY(ptx_sub_rz_f32, U32, add(a, b ^ SIGN_32, TOWARD_ZERO))
BINARY(ptx_sub_rm_f32, U32, add(a, b ^ SIGN_32, DOWNWARD))
BINARY(ptx_sub_rp_f32, U32, add(a, b ^ SIGN_32, UPWARD))

BINARY(ptx_mul_rz_f32, U32, multiply(a, b, TOWARD_ZERO))
BINARY(ptx_mul_rm_f32, U32, multiply(a, b, DOWNWARD))
BINARY(ptx_mul_rp_f32, U32, multiply(a, b, UPWARD))

TERNARY(ptx_fma_rz_f32, U32, fuse(a, b, c, TOWARD_ZERO))
TERNARY(ptx_fma_rm_f32, U32, fuse(a, b, c, DOWNWARD))
TERNARY(ptx_fma_rp_f32, U32, fuse(a, b, c, UPWARD))

BINARY(ptx_div_rz_f32, U32, divide(a, b, TOWARD_ZERO))
BINARY(ptx_div_rm_f32, U32, divide(a, b, DOWNWARD))
BINARY(ptx_div_rp_f32, U32, divide(a, b, UPWARD))

UNARY(ptx_rcp_rz_f32, U32, U32, divide(ONE_32, a, TOWARD_ZERO))
UNARY(ptx_rcp_rm_f32, U32, U32, divide(ONE_32, a, DOWNWARD))
UNARY(ptx_rcp_rp_f32, U32, U32, divide(ONE_32, a, UPWARD))

UNARY(ptx_sqrt_rz_f32, U32, U32, root(a, TOWARD_ZERO))
UNARY(ptx_sqrt_rm_f32, U32, U32, root(a, DOWNWARD))
UNARY(ptx_sqrt_rp_f32, U32, U32, root(a, UPWARD))

BINARY(ptx_mul_rn_ftz_f32, U32, multiply_flushing(a, b))
BINARY(ptx_mul_rz_ftz_f32, U32, multiply_ftz(a, b, TOWARD_ZERO))
BINARY(ptx_mul_rm_ftz_f32, U32, multiply_ftz(a, b, DOWNWARD))
BINARY(ptx_mul_rp_ftz_f32, U32, multiply_ftz(a, b, UPWARD))

TERNARY(ptx_fma_rn_ftz_f32, U32, fuse_ftz(a, b, c, TO_NEAREST))
TERNARY(ptx_fma_rz_ftz_f32, U32, fuse_ftz(a, b, c, TOWARD_ZERO))
TERNARY(ptx_fma_rm_ftz_f32, U32, fuse_ftz(a, b, c, DOWNWARD))
TERNARY(ptx_fma_rp_ftz_f32, U32, fuse_ftz(a, b, c, UPWARD))

BINARY(ptx_div_rn_ftz_f32, U32, divide_ftz(a, b, TO_NEAREST))
BINARY(ptx_div_rz_ftz_f32, U32, divide_ftz(a, b, TOWARD_ZERO))
BINARY(ptx_div_rm_ftz_f32, U32, divide_ftz(a, b, DOWNWARD))
BINARY(ptx_div_rp_ftz_f32, U32, divide_ftz(a, b, UPWARD))

UNARY(ptx_rcp_rn_ftz_f32, U32, U32, divide_ftz(ONE_32, a, TO_NEAREST))
UNARY(ptx_rcp_rz_ftz_f32, U32, U32, divide_ftz(ONE_32, a, TOWARD_ZERO))
UNARY(ptx_rcp_rm_ftz_f32, U32, U32, divide_ftz(ONE_32, a, DOWNWARD))
UNARY(ptx_rcp_rp_ftz_f32, U32, U32, divide_ftz(ONE_32, a, UPWARD))
