// Conversions to and from tf32 and the formats of 8 bits or fewer. A narrow value is in the low
// bits of a 32-bit word. fp8 and tf32 were checked on a GPU, and the others against CUDA's headers.
#include "harness/device/cpu/runtime/rounding.h"

typedef struct Narrow {
    uint32_t fraction_bits, bias;
    uint32_t sign;    // the bit
    uint32_t largest; // the bits of the largest finite value
} Narrow;

#define E4M3 ((Narrow){3, 7, 0x80, 0x7e})
#define E5M2 ((Narrow){2, 15, 0x80, 0x7b})
#define E3M2 ((Narrow){2, 3, 0x20, 0x1f})
#define E2M3 ((Narrow){3, 1, 0x20, 0x1f})
#define E2M1 ((Narrow){1, 1, 0x08, 0x07})

#define TF32_STEP 0x2000u

// Rounds to nearest and saturates. A NaN sets every bit but the sign, which in the formats that
// have no NaN is the largest value.
LANE_HELPER U32 to_narrow(U32 a, Narrow to) {
    U32 magnitude = a & ~SIGN_32;
    // Below the exponent of the smallest normal value, each binade loses one more bit.
    uint32_t normal = 128 - to.bias;
    U32 exponent = __builtin_elementwise_min(magnitude >> 23, (U32)normal);
    U32 rebiased = magnitude - ((__builtin_elementwise_max(exponent, (U32)1) - 1) << 23);
    U32 count = __builtin_elementwise_min(23 - to.fraction_bits + normal - exponent, (U32)25);
    U32 rounded =
        __builtin_elementwise_min(shift_rounding(rebiased, count, 0, TO_NEAREST), (U32)to.largest);
    return magnitude > INFINITY_32 ? to.sign - 1 : BITS(S32, a) < 0 ? rounded | to.sign : rounded;
}

// The value above the largest is infinity if there is another above it, and the rest are NaN.
LANE_HELPER U16 from_narrow(U32 a, Narrow from) {
    U32 magnitude = a & (from.sign - 1);
    uint32_t shift = 10 - from.fraction_bits;
    U32 widened = (magnitude << shift) + ((15 - from.bias) << 10);
    if (from.bias < 15) {
        float step = 1.0f / (float)(1 << (from.bias + from.fraction_bits - 1));
        U32 subnormal = BITS(U32, CONVERT(F32, BITS(S32, magnitude)) * step);
        subnormal = magnitude == 0 ? 0 : (subnormal >> 13) - (112 << 10);
        widened = magnitude >> from.fraction_bits == 0 ? subnormal : widened;
    }
    uint32_t last_number = from.largest + (from.largest + 2 < from.sign);
    return CONVERT(U16, magnitude > last_number ? 0x7fff
                        : (a & from.sign) != 0  ? widened | 0x8000
                                                : widened);
}

// The sign is dropped. 0 stands for 2^-127, which is subnormal in f32, and 255 for NaN.
LANE_HELPER U32 to_e8m0(U32 a, LaneRounding mode, int saturates) {
    U32 magnitude = a & ~SIGN_32;
    U32 exponent = magnitude >> 23;
    if (mode == UPWARD)
        exponent =
            magnitude > SMALLEST_NORMAL_32 / 2 ? (magnitude + SMALLEST_NORMAL_32 - 1) >> 23 : 0;
    return magnitude > INFINITY_32
               ? 0xff
               : __builtin_elementwise_min(exponent, (U32)(saturates ? 0xfe : 0xff));
}

LANE_HELPER U16 from_e8m0(U32 a) {
    U32 exponent = a & 0xff;
    return CONVERT(U16, exponent == 0xff ? 0x7fff : exponent == 0 ? (U32)0x40 : exponent << 7);
}

LANE_HELPER U32 to_tf32(U32 a, LaneRounding mode, int saturates) {
    U32 magnitude = a & ~SIGN_32;
    U32 rounded = shift_rounding(magnitude, 13, 0, mode) << 13;
    rounded = __builtin_elementwise_min(rounded,
                                        (U32)(saturates ? INFINITY_32 - TF32_STEP : INFINITY_32));
    return magnitude > INFINITY_32 ? NAN_32 & -TF32_STEP : rounded | (a & SIGN_32);
}

// A GPU does .rna with integers. It only cuts a NaN short, and so may make it infinite.
LANE_HELPER U32 to_tf32_away(U32 a) {
    return ((a & INFINITY_32) == INFINITY_32 ? a : a + TF32_STEP / 2) & -TF32_STEP;
}

LANE_HELPER U32 step_to_finite(U32 a) {
    return (a & INFINITY_32) == INFINITY_32 ? a - TF32_STEP : a;
}

UNARY(ptx_cvt_rn_satfinite_e4m3x2, U32, U32, to_narrow(a, E4M3))
UNARY(ptx_cvt_rn_satfinite_e5m2x2, U32, U32, to_narrow(a, E5M2))
UNARY(ptx_cvt_rn_satfinite_e3m2x2, U32, U32, to_narrow(a, E3M2))
UNARY(ptx_cvt_rn_satfinite_e2m3x2, U32, U32, to_narrow(a, E2M3))
UNARY(ptx_cvt_rn_satfinite_e2m1x2, U32, U32, to_narrow(a, E2M1))
UNARY(ptx_cvt_rz_ue8m0x2, U32, U32, to_e8m0(a, TOWARD_ZERO, 0))
UNARY(ptx_cvt_rz_satfinite_ue8m0x2, U32, U32, to_e8m0(a, TOWARD_ZERO, 1))
UNARY(ptx_cvt_rp_ue8m0x2, U32, U32, to_e8m0(a, UPWARD, 0))
UNARY(ptx_cvt_rp_satfinite_ue8m0x2, U32, U32, to_e8m0(a, UPWARD, 1))

UNARY(ptx_cvt_from_e4m3x2, U16, U32, from_narrow(a, E4M3))
UNARY(ptx_cvt_from_e5m2x2, U16, U32, from_narrow(a, E5M2))
UNARY(ptx_cvt_from_e3m2x2, U16, U32, from_narrow(a, E3M2))
UNARY(ptx_cvt_from_e2m3x2, U16, U32, from_narrow(a, E2M3))
UNARY(ptx_cvt_from_e2m1x2, U16, U32, from_narrow(a, E2M1))
UNARY(ptx_cvt_from_ue8m0x2, U16, U32, from_e8m0(a))

UNARY(ptx_cvt_rn_tf32, U32, U32, to_tf32(a, TO_NEAREST, 0))
UNARY(ptx_cvt_rn_satfinite_tf32, U32, U32, to_tf32(a, TO_NEAREST, 1))
UNARY(ptx_cvt_rz_tf32, U32, U32, to_tf32(a, TOWARD_ZERO, 0))
UNARY(ptx_cvt_rz_satfinite_tf32, U32, U32, to_tf32(a, TOWARD_ZERO, 1))
UNARY(ptx_cvt_rna_tf32, U32, U32, to_tf32_away(a))
UNARY(ptx_cvt_rna_satfinite_tf32, U32, U32, step_to_finite(to_tf32_away(a)))
