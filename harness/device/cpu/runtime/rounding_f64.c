// f64 arithmetic in the directed modes.
#include "harness/device/cpu/runtime/rounding.h"

// Whether x * y + z < 0, exactly. A fused result keeps its sign even when it underflows to zero,
// and an exact zero is +0 provided that the two terms are not both -0.
LANE_HELPER S64 is_negative(F64 x, F64 y, F64 z) {
    F64 sum = FMA(x, y, z);
    return (BITS(S64, sum) < 0) & (sum <= 0);
}

// These compare x * y with z, for magnitudes. Both are false where the difference is NaN.
LANE_HELPER S64 product_below(F64 x, F64 y, F64 z) {
    return is_negative(x, y, -z);
}

LANE_HELPER S64 product_above(F64 x, F64 y, F64 z) {
    return is_negative(-x, y, z);
}

LANE_HELPER U64 add(F64 a, F64 b, LaneRounding mode) {
    return to_f64(exact_sum(a, b, mode), mode);
}

LANE_HELPER U64 multiply(F64 a, F64 b, LaneRounding mode) {
    F64 product = a * b;
    return step_f64(product, product_below(ABS(a), ABS(b), ABS(product)),
                    product_above(ABS(a), ABS(b), ABS(product)), mode);
}

LANE_HELPER U64 divide(F64 a, F64 b, LaneRounding mode) {
    F64 quotient = a / b;
    return step_f64(quotient, product_above(ABS(quotient), ABS(b), ABS(a)),
                    product_below(ABS(quotient), ABS(b), ABS(a)), mode);
}

LANE_HELPER U64 root(F64 a, LaneRounding mode) {
    F64 nearest = __builtin_elementwise_sqrt(a);
    return step_f64(nearest, product_above(nearest, nearest, ABS(a)),
                    product_below(nearest, nearest, ABS(a)), mode);
}

// The error of the nearest result r is a * b - (r - c), and r - c is exactly high + low. Rounding
// is monotonic, so comparing the rounded a * b - high with low gives the error's sign unless they
// are equal. Then either low is zero and the sign of a * b - high decides, or a * b is within half
// a unit of high and the difference was exact. Scaling keeps overflow and underflow out of this.
LANE_HELPER U64 fuse(F64 a, F64 b, F64 c, LaneRounding mode) {
    const double infinity = __builtin_inf();
    F64 nearest = mode == DOWNWARD ? -FMA(-a, b, -c) : FMA(a, b, c);
    F64 down = ABS(nearest - c) == infinity ? (F64)0.5 : (F64)1;
    Exact target = exact_sum(nearest * down, -c * down, TO_NEAREST);
    F64 up = (target.error != 0 && ABS(target.value) < 0x1p-900) ? (F64)0x1p200 : (F64)1;
    F64 x = a * (down * up), high = target.value * up, low = target.error * up;

    F64 rest = FMA(x, b, -high);
    S64 below = low == 0 ? is_negative(x, b, 0.0 - high) : rest < low;
    S64 above = low == 0 ? is_negative(-x, b, 0.0 + high) : rest > low;
    S64 negative = BITS(S64, nearest) < 0;
    S64 overflowed = (ABS(nearest) == infinity) & (ABS(a) < infinity) & (ABS(b) < infinity) &
                     (ABS(c) < infinity);
    return step_f64(nearest, (negative ? above : below) | overflowed, negative ? below : above,
                    mode);
}

BINARY(ptx_add_rz_f64, U64, add(BITS(F64, a), BITS(F64, b), TOWARD_ZERO))
BINARY(ptx_add_rm_f64, U64, add(BITS(F64, a), BITS(F64, b), DOWNWARD))
BINARY(ptx_add_rp_f64, U64, add(BITS(F64, a), BITS(F64, b), UPWARD))

BINARY(ptx_sub_rz_f64, U64, add(BITS(F64, a), -BITS(F64, b), TOWARD_ZERO))
BINARY(ptx_sub_rm_f64, U64, add(BITS(F64, a), -BITS(F64, b), DOWNWARD))
BINARY(ptx_sub_rp_f64, U64, add(BITS(F64, a), -BITS(F64, b), UPWARD))

BINARY(ptx_mul_rz_f64, U64, multiply(BITS(F64, a), BITS(F64, b), TOWARD_ZERO))
BINARY(ptx_mul_rm_f64, U64, multiply(BITS(F64, a), BITS(F64, b), DOWNWARD))
BINARY(ptx_mul_rp_f64, U64, multiply(BITS(F64, a), BITS(F64, b), UPWARD))

TERNARY(ptx_fma_rz_f64, U64, fuse(BITS(F64, a), BITS(F64, b), BITS(F64, c), TOWARD_ZERO))
TERNARY(ptx_fma_rm_f64, U64, fuse(BITS(F64, a), BITS(F64, b), BITS(F64, c), DOWNWARD))
TERNARY(ptx_fma_rp_f64, U64, fuse(BITS(F64, a), BITS(F64, b), BITS(F64, c), UPWARD))

BINARY(ptx_div_rz_f64, U64, divide(BITS(F64, a), BITS(F64, b), TOWARD_ZERO))
BINARY(ptx_div_rm_f64, U64, divide(BITS(F64, a), BITS(F64, b), DOWNWARD))
BINARY(ptx_div_rp_f64, U64, divide(BITS(F64, a), BITS(F64, b), UPWARD))

UNARY(ptx_rcp_rz_f64, U64, U64, divide(1, BITS(F64, a), TOWARD_ZERO))
UNARY(ptx_rcp_rm_f64, U64, U64, divide(1, BITS(F64, a), DOWNWARD))
UNARY(ptx_rcp_rp_f64, U64, U64, divide(1, BITS(F64, a), UPWARD))

UNARY(ptx_sqrt_rz_f64, U64, U64, root(BITS(F64, a), TOWARD_ZERO))
UNARY(ptx_sqrt_rm_f64, U64, U64, root(BITS(F64, a), DOWNWARD))
UNARY(ptx_sqrt_rp_f64, U64, U64, root(BITS(F64, a), UPWARD))
