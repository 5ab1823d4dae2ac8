// The sine and cosine of a large f32 value, in f64. With only 24 bits to reduce, this is several
// times as fast as libdevice's f64 functions, and such values are two fifths of a sweep.
#pragma once

#include "kernels/device/device.h"

typedef struct Waves {
    double sine, cosine;
} Waves;

INLINE bool waves_take(double x) {
    double size = __builtin_fabs(x);
    return size >= 0x1p5 && size < 0x1p128 && (uint32_t)double_bits(x) << 3 == 0;
}

// 2/pi in pieces of 28 bits, so that the product of one with x is exact.
enum { PIECE_BITS = 28 };
static const double TWO_OVER_PI[] = {0xa2f9836p-28,  0xe4e4415p-56,  0x29fc275p-84,
                                     0x7d1f534p-112, 0xddc0db6p-140, 0x295993cp-168,
                                     0x439041fp-196, 0xe5163abp-224};

// x in quarter turns: the whole ones, and what is left, which is at most 5/8 in magnitude. The
// pieces that are skipped add only whole turns, and those after the fifth less than 2^-87. No f32
// comes closer than 2^-31 to a quarter turn, and only the last steps round.
INLINE double quarter_turns(double x, int *whole) {
    int last_bit = (int)(double_bits(x) >> 52 & 0x7ff) - 1023 - 23;
    const double *pieces = TWO_OVER_PI + (last_bit < 2 ? 0 : (uint32_t)(last_bit - 2) / PIECE_BITS);
    double first = x * pieces[0];
    first -= 4 * __builtin_rint(first / 4);
    double second = __builtin_fma(x, pieces[1], first - __builtin_rint(first));
    *whole = (int)(__builtin_rint(first) + __builtin_rint(second));
    return __builtin_fma(x, pieces[2], second - __builtin_rint(second)) +
           __builtin_fma(x, pieces[3], x * pieces[4]);
}

// Taylor's series of the cosine, or with `odd` of sin(t) / t. For |t| < 1 it leaves out 2^-61.
INLINE double wave_series(double square, int odd) {
    enum { TERMS = 10 };
    double factors[TERMS] = {1};
#pragma unroll
    for (int k = 1; k < TERMS; k++)
        factors[k] = factors[k - 1] * -((2 * k - 1 + odd) * (2 * k + odd));
    double sum = 0;
#pragma unroll
    for (int k = TERMS - 1; k >= 0; k--)
        sum = __builtin_fma(sum, square, 1 / factors[k]);
    return sum;
}

// Each is within 2^-50 of its value, relatively.
INLINE Waves waves_of(double x) {
    int quarters = 0;
    double angle = quarter_turns(x, &quarters) * 0x1.921fb54442d18p+0;
    double sine = angle * wave_series(angle * angle, 1), cosine = wave_series(angle * angle, 0);
    Waves waves = quarters & 1 ? (Waves){cosine, -sine} : (Waves){sine, cosine};
    return quarters & 2 ? (Waves){-waves.sine, -waves.cosine} : waves;
}
