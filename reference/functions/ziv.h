// Correct rounding from enclosures of rising precision, for the recipes that MPFR lacks.
#pragma once

#include <mpfr.h>
#include <stdbool.h>

// Puts a positive value strictly between `low` and `high`, nearly as tightly as their precision
// allows. A `low` of 0 means that it underflows, and an infinite `high` that it overflows.
typedef void Encloser(mpfr_ptr low, mpfr_ptr high, const void *context);

// Rounds that value, or its negative, with MPFR's contract. The value must not be a dyadic number.
int ziv_round(mpfr_ptr result, Encloser *enclose, const void *context, bool negative,
              mpfr_rnd_t rounding);

// Turns `low`, a positive approximation with a relative error below 2^(lost - its precision), into
// an enclosure.
void ziv_widen(mpfr_ptr low, mpfr_ptr high, int lost);

// Whether adding `term` would change `sum` by less than 2^-bits of it.
static inline bool ziv_is_negligible(mpfr_srcptr term, mpfr_srcptr sum, mpfr_prec_t bits) {
    return mpfr_zero_p(term) || mpfr_get_exp(term) < mpfr_get_exp(sum) - bits;
}
