// Cuts the range of x into about a thousand columns, for a chart of the error against x. Device
// code includes this header too.
#pragma once

#include "reference/number/format.h"

enum { MOST_COLUMNS = 1536 };

// Their edges are multiples of a power of two, in value or in rank. All zeros
// is one column for everything.
typedef struct Columns {
    double scale;  // how many columns make 1; 0 if they are even in rank instead
    int64_t first; // the place of the first column
    int32_t shift; // each is made of aligned groups of 2^shift values; of one, without a scale
    int32_t last;  // the number of the last column
} Columns;

// Counted from zero, or from the lowest rank.
static inline int64_t columns_place(const Columns *columns, const Format *input, uint64_t x) {
    if (columns->scale == 0)
        return (int64_t)(format_rank(input, x) >> columns->shift);
    double place = __builtin_fabs(format_to_double(input, x)) * columns->scale;
    int32_t whole = place < 0x1p30 ? (int32_t)place : 1 << 30;
    return x & format_sign_bit(input) ? -1 - whole : whole;
}

static inline uint32_t columns_find(const Columns *columns, const Format *input, uint64_t x) {
    int64_t column = columns_place(columns, input, x) - columns->first;
    return column < 0 ? 0 : column < columns->last ? (uint32_t)column : (uint32_t)columns->last;
}

// For the values from one rank to another: even in value if that range is narrow. No column
// parts an aligned group of 2^whole_bits values.
Columns columns_over(const Format *input, uint64_t low_rank, uint64_t high_rank, int whole_bits);

// The lower edge of a column, which is also the upper edge of the one before. It may lie outside
// the range, and is infinite among the NaNs.
double columns_edge(const Columns *columns, const Format *input, uint32_t column);
