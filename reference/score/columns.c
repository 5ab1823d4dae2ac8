#include "reference/score/columns.h"

#include <math.h>

// A range is narrow if its ends are within this factor, or it holds zero and ends within this of
// it.
#define NARROW 1024

static Columns spanning(Columns columns, const Format *input, uint64_t low_rank,
                        uint64_t high_rank) {
    columns.first = columns_place(&columns, input, format_from_rank(input, low_rank));
    int64_t last = columns_place(&columns, input, format_from_rank(input, high_rank));
    columns.last = (int32_t)(last - columns.first);
    return columns;
}

Columns columns_over(const Format *input, uint64_t low_rank, uint64_t high_rank, int whole_bits) {
    double low = format_to_double(input, format_from_rank(input, low_rank));
    double high = format_to_double(input, format_from_rank(input, high_rank));
    double least = fmin(fabs(low), fabs(high)), most = fmax(fabs(low), fabs(high));
    // Within one binade, ranks are even in value as well.
    bool one_binade = format_binade(input, format_from_rank(input, low_rank)) ==
                      format_binade(input, format_from_rank(input, high_rank));
    if (input->is_float && !one_binade && low < high &&
        most <= NARROW * (low <= 0 && high >= 0 ? 1 : least)) {
        int coarsest = (int)fmax(logb(most), input->emin) - input->precision + 1 + whole_bits;
        double scale = ldexp(1, (int)fmin(logb((MOST_COLUMNS - 3) / (high - low)), -coarsest));
        if (isnormal(scale) && most * scale < 0x1p30)
            return spanning((Columns){.scale = scale, .shift = whole_bits}, input, low_rank,
                            high_rank);
    }
    Columns columns = {.shift = whole_bits};
    while ((high_rank >> columns.shift) - (low_rank >> columns.shift) >= MOST_COLUMNS)
        columns.shift++;
    return spanning(columns, input, low_rank, high_rank);
}

double columns_edge(const Columns *columns, const Format *input, uint32_t column) {
    uint64_t place = (uint64_t)columns->first + column;
    if (columns->scale != 0)
        return (double)(int64_t)place / columns->scale;
    if (column > 0 && place - 1 >= format_mask(input) >> columns->shift)
        return INFINITY;
    // Of a negative column, the value before it is the round one.
    uint64_t rank = place << columns->shift;
    bool negative = input->is_float && rank < format_sign_bit(input);
    double edge = format_to_double(input, format_from_rank(input, rank - (negative && rank > 0)));
    return !isnan(edge) ? edge : negative ? -INFINITY : INFINITY;
}
