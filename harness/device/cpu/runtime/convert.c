// Conversions to floating point that round in a directed mode, and those to and from f16 and bf16.
#include "harness/device/cpu/runtime/rounding.h"

LANE_HELPER Exact from_f64(U64 a) {
    return exact(BITS(F64, a));
}

LANE_HELPER Exact from_s32(U32 a) {
    return exact(CONVERT(F64, BITS(S32, a)));
}

LANE_HELPER Exact from_u32(U32 a) {
    return exact(CONVERT(F64, a));
}

LANE_HELPER Exact from_halves(Exact high, U64 a) {
    return exact_sum(high.value * 0x1p32, CONVERT(F64, CONVERT(U32, a)), TO_NEAREST);
}

LANE_HELPER Exact from_s64(U64 a) {
    return from_halves(from_s32(CONVERT(U32, a >> 32)), a);
}

LANE_HELPER Exact from_u64(U64 a) {
    return from_halves(from_u32(CONVERT(U32, a >> 32)), a);
}

LANE_HELPER U64 nearest_f64(Exact x) {
    F64 value = x.value;
    return BITS(U64, value);
}

LANE_HELPER U32 narrow(F64 a, LaneRounding mode) {
    return mode == TO_NEAREST ? BITS(U32, CONVERT(F32, a)) : to_f32(exact(a), mode);
}

LANE_HELPER U32 narrow_ftz(F64 a, LaneRounding mode) {
    return flush_result(narrow(a, mode), narrow(a * 2, mode));
}

UNARY(ptx_cvt_f32_f16, U32, U16, from_f16(a))
UNARY(ptx_cvt_f32_bf16, U32, U16, from_bf16(a))
UNARY(ptx_cvt_f64_f16, U64, U16, BITS(U64, widen(from_f16(a))))
UNARY(ptx_cvt_f64_bf16, U64, U16, BITS(U64, widen(from_bf16(a))))

// Few processors have a vector instruction for this one.
UNARY(ptx_cvt_rn_f64_s64, U64, U64, nearest_f64(from_s64(a)))
UNARY(ptx_cvt_rz_f64_s64, U64, U64, to_f64(from_s64(a), TOWARD_ZERO))
UNARY(ptx_cvt_rm_f64_s64, U64, U64, to_f64(from_s64(a), DOWNWARD))
UNARY(ptx_cvt_rp_f64_s64, U64, U64, to_f64(from_s64(a), UPWARD))

UNARY(ptx_cvt_rz_f64_u64, U64, U64, to_f64(from_u64(a), TOWARD_ZERO))
UNARY(ptx_cvt_rm_f64_u64, U64, U64, to_f64(from_u64(a), DOWNWARD))
UNARY(ptx_cvt_rp_f64_u64, U64, U64, to_f64(from_u64(a), UPWARD))

UNARY(ptx_cvt_rn_ftz_f32_f64, U32, U64, narrow_ftz(BITS(F64, a), TO_NEAREST))
UNARY(ptx_cvt_rz_ftz_f32_f64, U32, U64, narrow_ftz(BITS(F64, a), TOWARD_ZERO))
UNARY(ptx_cvt_rm_ftz_f32_f64, U32, U64, narrow_ftz(BITS(F64, a), DOWNWARD))
UNARY(ptx_cvt_rp_ftz_f32_f64, U32, U64, narrow_ftz(BITS(F64, a), UPWARD))

UNARY(ptx_cvt_rz_f32_f64, U32, U64, to_f32(from_f64(a), TOWARD_ZERO))
UNARY(ptx_cvt_rm_f32_f64, U32, U64, to_f32(from_f64(a), DOWNWARD))
UNARY(ptx_cvt_rp_f32_f64, U32, U64, to_f32(from_f64(a), UPWARD))

UNARY(ptx_cvt_rz_f32_s32, U32, U32, to_f32(from_s32(a), TOWARD_ZERO))
UNARY(ptx_cvt_rm_f32_s32, U32, U32, to_f32(from_s32(a), DOWNWARD))
UNARY(ptx_cvt_rp_f32_s32, U32, U32, to_f32(from_s32(a), UPWARD))

UNARY(ptx_cvt_rz_f32_u32, U32, U32, to_f32(from_u32(a), TOWARD_ZERO))
UNARY(ptx_cvt_rm_f32_u32, U32, U32, to_f32(from_u32(a), DOWNWARD))
UNARY(ptx_cvt_rp_f32_u32, U32, U32, to_f32(from_u32(a), UPWARD))

UNARY(ptx_cvt_rz_f32_s64, U32, U64, to_f32(from_s64(a), TOWARD_ZERO))
UNARY(ptx_cvt_rm_f32_s64, U32, U64, to_f32(from_s64(a), DOWNWARD))
UNARY(ptx_cvt_rp_f32_s64, U32, U64, to_f32(from_s64(a), UPWARD))

UNARY(ptx_cvt_rz_f32_u64, U32, U64, to_f32(from_u64(a), TOWARD_ZERO))
UNARY(ptx_cvt_rm_f32_u64, U32, U64, to_f32(from_u64(a), DOWNWARD))
UNARY(ptx_cvt_rp_f32_u64, U32, U64, to_f32(from_u64(a), UPWARD))

UNARY(ptx_cvt_rn_f16_f32, U16, U32, to_f16(a, TO_NEAREST))
UNARY(ptx_cvt_rz_f16_f32, U16, U32, to_f16(a, TOWARD_ZERO))
UNARY(ptx_cvt_rm_f16_f32, U16, U32, to_f16(a, DOWNWARD))
UNARY(ptx_cvt_rp_f16_f32, U16, U32, to_f16(a, UPWARD))

UNARY(ptx_cvt_rn_f16_bf16, U16, U16, to_f16(from_bf16(a), TO_NEAREST))
UNARY(ptx_cvt_rz_f16_bf16, U16, U16, to_f16(from_bf16(a), TOWARD_ZERO))
UNARY(ptx_cvt_rm_f16_bf16, U16, U16, to_f16(from_bf16(a), DOWNWARD))
UNARY(ptx_cvt_rp_f16_bf16, U16, U16, to_f16(from_bf16(a), UPWARD))

UNARY(ptx_cvt_rn_f16_f64, U16, U64, to_f16(to_f32(from_f64(a), TO_ODD), TO_NEAREST))
UNARY(ptx_cvt_rz_f16_f64, U16, U64, to_f16(to_f32(from_f64(a), TO_ODD), TOWARD_ZERO))
UNARY(ptx_cvt_rm_f16_f64, U16, U64, to_f16(to_f32(from_f64(a), TO_ODD), DOWNWARD))
UNARY(ptx_cvt_rp_f16_f64, U16, U64, to_f16(to_f32(from_f64(a), TO_ODD), UPWARD))

UNARY(ptx_cvt_rn_f16_s32, U16, U32, to_f16(to_f32(from_s32(a), TO_ODD), TO_NEAREST))
UNARY(ptx_cvt_rz_f16_s32, U16, U32, to_f16(to_f32(from_s32(a), TO_ODD), TOWARD_ZERO))
UNARY(ptx_cvt_rm_f16_s32, U16, U32, to_f16(to_f32(from_s32(a), TO_ODD), DOWNWARD))
UNARY(ptx_cvt_rp_f16_s32, U16, U32, to_f16(to_f32(from_s32(a), TO_ODD), UPWARD))

UNARY(ptx_cvt_rn_f16_u32, U16, U32, to_f16(to_f32(from_u32(a), TO_ODD), TO_NEAREST))
UNARY(ptx_cvt_rz_f16_u32, U16, U32, to_f16(to_f32(from_u32(a), TO_ODD), TOWARD_ZERO))
UNARY(ptx_cvt_rm_f16_u32, U16, U32, to_f16(to_f32(from_u32(a), TO_ODD), DOWNWARD))
UNARY(ptx_cvt_rp_f16_u32, U16, U32, to_f16(to_f32(from_u32(a), TO_ODD), UPWARD))

UNARY(ptx_cvt_rn_f16_s64, U16, U64, to_f16(to_f32(from_s64(a), TO_ODD), TO_NEAREST))
UNARY(ptx_cvt_rz_f16_s64, U16, U64, to_f16(to_f32(from_s64(a), TO_ODD), TOWARD_ZERO))
UNARY(ptx_cvt_rm_f16_s64, U16, U64, to_f16(to_f32(from_s64(a), TO_ODD), DOWNWARD))
UNARY(ptx_cvt_rp_f16_s64, U16, U64, to_f16(to_f32(from_s64(a), TO_ODD), UPWARD))

UNARY(ptx_cvt_rn_f16_u64, U16, U64, to_f16(to_f32(from_u64(a), TO_ODD), TO_NEAREST))
UNARY(ptx_cvt_rz_f16_u64, U16, U64, to_f16(to_f32(from_u64(a), TO_ODD), TOWARD_ZERO))
UNARY(ptx_cvt_rm_f16_u64, U16, U64, to_f16(to_f32(from_u64(a), TO_ODD), DOWNWARD))
UNARY(ptx_cvt_rp_f16_u64, U16, U64, to_f16(to_f32(from_u64(a), TO_ODD), UPWARD))

UNARY(ptx_cvt_rn_bf16_f32, U16, U32, to_bf16(a, TO_NEAREST))
UNARY(ptx_cvt_rz_bf16_f32, U16, U32, to_bf16(a, TOWARD_ZERO))
UNARY(ptx_cvt_rm_bf16_f32, U16, U32, to_bf16(a, DOWNWARD))
UNARY(ptx_cvt_rp_bf16_f32, U16, U32, to_bf16(a, UPWARD))

UNARY(ptx_cvt_rn_bf16_f16, U16, U16, to_bf16(from_f16(a), TO_NEAREST))
UNARY(ptx_cvt_rz_bf16_f16, U16, U16, to_bf16(from_f16(a), TOWARD_ZERO))
UNARY(ptx_cvt_rm_bf16_f16, U16, U16, to_bf16(from_f16(a), DOWNWARD))
UNARY(ptx_cvt_rp_bf16_f16, U16, U16, to_bf16(from_f16(a), UPWARD))

UNARY(ptx_cvt_rn_bf16_f64, U16, U64, to_bf16(to_f32(from_f64(a), TO_ODD), TO_NEAREST))
UNARY(ptx_cvt_rz_bf16_f64, U16, U64, to_bf16(to_f32(from_f64(a), TO_ODD), TOWARD_ZERO))
UNARY(ptx_cvt_rm_bf16_f64, U16, U64, to_bf16(to_f32(from_f64(a), TO_ODD), DOWNWARD))
UNARY(ptx_cvt_rp_bf16_f64, U16, U64, to_bf16(to_f32(from_f64(a), TO_ODD), UPWARD))

UNARY(ptx_cvt_rn_bf16_s32, U16, U32, to_bf16(to_f32(from_s32(a), TO_ODD), TO_NEAREST))
UNARY(ptx_cvt_rz_bf16_s32, U16, U32, to_bf16(to_f32(from_s32(a), TO_ODD), TOWARD_ZERO))
UNARY(ptx_cvt_rm_bf16_s32, U16, U32, to_bf16(to_f32(from_s32(a), TO_ODD), DOWNWARD))
UNARY(ptx_cvt_rp_bf16_s32, U16, U32, to_bf16(to_f32(from_s32(a), TO_ODD), UPWARD))

UNARY(ptx_cvt_rn_bf16_u32, U16, U32, to_bf16(to_f32(from_u32(a), TO_ODD), TO_NEAREST))
UNARY(ptx_cvt_rz_bf16_u32, U16, U32, to_bf16(to_f32(from_u32(a), TO_ODD), TOWARD_ZERO))
UNARY(ptx_cvt_rm_bf16_u32, U16, U32, to_bf16(to_f32(from_u32(a), TO_ODD), DOWNWARD))
UNARY(ptx_cvt_rp_bf16_u32, U16, U32, to_bf16(to_f32(from_u32(a), TO_ODD), UPWARD))

UNARY(ptx_cvt_rn_bf16_s64, U16, U64, to_bf16(to_f32(from_s64(a), TO_ODD), TO_NEAREST))
UNARY(ptx_cvt_rz_bf16_s64, U16, U64, to_bf16(to_f32(from_s64(a), TO_ODD), TOWARD_ZERO))
UNARY(ptx_cvt_rm_bf16_s64, U16, U64, to_bf16(to_f32(from_s64(a), TO_ODD), DOWNWARD))
UNARY(ptx_cvt_rp_bf16_s64, U16, U64, to_bf16(to_f32(from_s64(a), TO_ODD), UPWARD))

UNARY(ptx_cvt_rn_bf16_u64, U16, U64, to_bf16(to_f32(from_u64(a), TO_ODD), TO_NEAREST))
UNARY(ptx_cvt_rz_bf16_u64, U16, U64, to_bf16(to_f32(from_u64(a), TO_ODD), TOWARD_ZERO))
UNARY(ptx_cvt_rm_bf16_u64, U16, U64, to_bf16(to_f32(from_u64(a), TO_ODD), DOWNWARD))
UNARY(ptx_cvt_rp_bf16_u64, U16, U64, to_bf16(to_f32(from_u64(a), TO_ODD), UPWARD))
