// Between a format's bits and MPFR numbers: exactly one way, with a single rounding the other.
#pragma once

#include "reference/number/format.h"

#include <mpfr.h>

// Gives this thread MPFR's widest exponent range.
void real_widen_range(void);

// `number` needs the format's precision, or an integer format's width. A NaN keeps its sign.
void real_from_bits(mpfr_ptr number, const Format *format, uint64_t bits);

// Rounds as format_from_double does, by the format's own rules. What is rounded is
// `number` itself if `side` is 0, else a value just above (side > 0) or just below it.
uint64_t real_round(const Format *format, mpfr_srcptr number, int side);

// floor(log2 |v|) for such a value v next to a number that is finite and not zero.
mpfr_exp_t real_binade(mpfr_srcptr number, int side);

// Reads all of `text` as a decimal or hex float, inf or nan, rounding to nearest. The true value is
// on `side` of the result.
bool real_parse(mpfr_ptr number, const char *text, int *side);
