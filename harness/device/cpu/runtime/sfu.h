// NVIDIA's special-function unit: a quadratic interpolator over small tables. docs/sfu.md describes
// it, and how its coefficients are fitted and checked.
#pragma once

#include "harness/device/cpu/runtime/rounding.h"

// In units of 2^-40.
typedef struct SfuRow {
    int64_t constant;
    int32_t linear;
    int32_t quadratic;
} SfuRow;

// A row for each lane. The constant is high * 2^10 + low.
typedef struct SfuRows {
    U32 high, low, linear, quadratic;
} SfuRows;

// The unit's sum, high * 2^10 + low, in units of 2^-40. It is below 2^41, and `low` below 2^10.
typedef struct SfuSum {
    S32 high, low;
} SfuSum;

enum { SFU_LOW_BITS = 10, SFU_LOW_MASK = (1 << SFU_LOW_BITS) - 1 };

typedef uint16_t Halves __attribute__((ext_vector_type(2 * LANES)));
typedef uint32_t WideHalves __attribute__((ext_vector_type(2 * LANES)));

// The upper 16 bits of the product of each half of `a` with that half of `b`.
LANE_HELPER Halves sfu_high_products(U32 a, U32 b) {
    return CONVERT(
        Halves, CONVERT(WideHalves, BITS(Halves, a)) * CONVERT(WideHalves, BITS(Halves, b)) >> 16);
}

// About offset^2 / 2^19: the unit's squarer leaves out every partial product below 2^19. With h for
// the top 8 of the 17 bits, that is h * h / 2, plus h >> (9 - k) for each bit k from 2 to 8 that is
// set. Each of the eight terms is the upper half of a 16-bit product with h << 7, and a word holds
// two.
LANE_HELPER U32 sfu_square(U32 offset) {
    U32 high = offset >> 2 & 0x7f80, highs = high | high << 16;
    U32 lows = (offset & 0x1ff) | offset << 16;
    U32 sums = BITS(U32, sfu_high_products(highs, high << 17 | (offset & 0x100)) +
                             sfu_high_products(highs, lows & 0x800040) +
                             sfu_high_products(highs, lows & 0x200010) +
                             sfu_high_products(highs, lows & 0x80004));
    return (sums >> 16) + (sums & 0xffff);
}

typedef uint32_t RowWords __attribute__((ext_vector_type(4), aligned(8), may_alias));

// The rows of lanes `first`, `first` + 4, `first` + 8 and `first` + 12, side by side.
LANE_HELPER U32 sfu_four_rows(const SfuRow *rows, U32 index, int first) {
    const RowWords *words = (const RowWords *)rows;
    return __builtin_shufflevector(
        __builtin_shufflevector(words[index[first]], words[index[first + 4]], 0, 1, 2, 3, 4, 5, 6,
                                7),
        __builtin_shufflevector(words[index[first + 8]], words[index[first + 12]], 0, 1, 2, 3, 4, 5,
                                6, 7),
        0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
}

// Within each four lanes: the elements i, j, k and l, where 16 and up are those of `b`.
#define SFU_PICK(a, b, i, j, k, l)                                                                 \
    __builtin_shufflevector(a, b, i, j, k, l, (i) + 4, (j) + 4, (k) + 4, (l) + 4, (i) + 8,         \
                            (j) + 8, (k) + 8, (l) + 8, (i) + 12, (j) + 12, (k) + 12, (l) + 12)

LANE_HELPER SfuRows sfu_look_up(const SfuRow *rows, U32 index) {
    // Neighbouring inputs mostly share a row.
    if (!__builtin_reduce_or(index ^ index[0])) {
        SfuRow row = rows[index[0]];
        return (SfuRows){(uint32_t)(row.constant >> SFU_LOW_BITS),
                         (uint32_t)row.constant & SFU_LOW_MASK, (uint32_t)row.linear,
                         (uint32_t)row.quadratic};
    }
    // Loading whole rows and transposing them is much faster than loading each word by itself.
    U32 a = sfu_four_rows(rows, index, 0), b = sfu_four_rows(rows, index, 1);
    U32 c = sfu_four_rows(rows, index, 2), d = sfu_four_rows(rows, index, 3);
    U32 constants[] = {SFU_PICK(a, b, 0, 16, 1, 17), SFU_PICK(c, d, 0, 16, 1, 17)};
    U32 slopes[] = {SFU_PICK(a, b, 2, 18, 3, 19), SFU_PICK(c, d, 2, 18, 3, 19)};
    U32 bottom = SFU_PICK(constants[0], constants[1], 0, 1, 16, 17);
    U32 top = SFU_PICK(constants[0], constants[1], 2, 3, 18, 19);
    return (SfuRows){top << (32 - SFU_LOW_BITS) | bottom >> SFU_LOW_BITS, bottom & SFU_LOW_MASK,
                     SFU_PICK(slopes[0], slopes[1], 0, 1, 16, 17),
                     SFU_PICK(slopes[0], slopes[1], 2, 3, 18, 19)};
}

// The low 17 bits of `position` are an offset into the row that the bits above them choose, which
// must exist in every lane. Factors are split so that the sum of the low parts fits 32 bits. The
// square needs that only if the table `is_steep`, with quadratic coefficients of 2^14 or more.
LANE_HELPER SfuSum sfu_interpolate(const SfuRow *rows, U32 position, int is_steep) {
    SfuRows row = sfu_look_up(rows, position >> 17);
    U32 offset = position & 0x1ffff, square = sfu_square(offset);
    U32 high = row.high + row.linear * (offset >> SFU_LOW_BITS);
    if (is_steep) {
        high += row.quadratic * (square >> SFU_LOW_BITS);
        square &= SFU_LOW_MASK;
    }
    S32 low = BITS(S32, row.low + row.linear * (offset & SFU_LOW_MASK) + row.quadratic * square);
    return (SfuSum){BITS(S32, high) + (low >> SFU_LOW_BITS), low & SFU_LOW_MASK};
}

// Clearing the bit that would round up, 24 places below the first, makes the conversion truncate.
LANE_HELPER F32 sfu_truncate_high(SfuSum sum) {
    return CONVERT(F32, sum.high & ~(sum.high >> 24));
}

// The bits of the truncated f32 value, from a table whose values are all near 1/2 or above.
// Position 0 gives 1. In a sweep of all inputs whole vectors often have it, as most are tiny or
// huge, so callers also pass 0 where the result will not be used.
LANE_HELPER U32 sfu_significand(const SfuRow *rows, U32 position) {
    if (!__builtin_reduce_or(position))
        return ONE_32;
    return BITS(U32, sfu_truncate_high(sfu_interpolate(rows, position, 0)) * 0x1p-30f);
}

// The same for any sum that is not negative.
LANE_HELPER U32 sfu_truncate(SfuSum sum) {
    F32 high = sfu_truncate_high(sum) * 0x1p-30f, low = CONVERT(F32, sum.low) * 0x1p-40f;
    F32 nearest = high + low;
    return BITS(U32, nearest) + BITS(U32, nearest - high > low);
}
