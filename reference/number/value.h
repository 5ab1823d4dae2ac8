// Values as text, both ways. What value_text writes, value_parse reads back to the same bits (a NaN
// to some NaN).
#pragma once

#include "reference/number/format.h"
#include "support/error.h"

// Returned by value, so that `value_text(...).text` can be passed straight to printf.
typedef struct ValueText {
    char text[48];
} ValueText;

// Reads a decimal or hex float (rounded once, to nearest even), inf, nan, -0 or bits:3f666666; for
// an integer format, a decimal or 0x integer that fits, or bits:.
bool value_parse(const Format *format, const char *text, uint64_t *bits, GError **error);

// Reads LO:HI into the ranks (format_rank) of its first and last value: ends included and rounded
// inward, both zeros if 0 is inside, never NaN. A range that holds no value is an error.
bool value_parse_range(const Format *format, const char *text, uint64_t *low_rank,
                       uint64_t *high_rank, GError **error);

// A normalised hex float with all of the format's digits (0x1.01d230p+0 in f32), inf, -inf or nan;
// an integer in decimal.
ValueText value_text(const Format *format, uint64_t bits);

// The shortest decimal that reads back to the same bits, for people.
ValueText value_decimal(const Format *format, uint64_t bits);

// 0x and all of the format's hex digits.
ValueText value_bits_text(const Format *format, uint64_t bits);
