// The catalog's functions that MPFR lacks, or defines otherwise than C and CUDA do. Those on MPFR
// numbers keep MPFR's contract: correctly rounded in the given direction, returning the ternary
// value. They expect the widest exponent range (real_widen_range).
#pragma once

#include "reference/functions/function.h"

int recipe_rcp(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding);
int recipe_rsqrt(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding); // -inf at -0
int recipe_rcbrt(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding);
int recipe_logb(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding);
int recipe_rint(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding); // ties to even
int recipe_lgamma(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding);

int recipe_j1(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding); // -0 at -inf
int recipe_bessel_i0(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding);
int recipe_bessel_i1(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding);
// The same times e^-|x|.
int recipe_bessel_i0e(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding);
int recipe_bessel_i1e(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding);

int recipe_erfcx(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding);
int recipe_normcdf(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding);
int recipe_erfinv(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding);
int recipe_erfcinv(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding);
int recipe_normcdfinv(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding);

int recipe_rhypot(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding);
// y is truncated toward zero and saturated to 32 bits; NaN counts as 0.
int recipe_ldexp(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding);
// A NaN's sign counts.
int recipe_copysign(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding);
// A NaN loses to a number, and -0 is below +0.
int recipe_fmin(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding);
int recipe_fmax(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding);

uint64_t recipe_nextafter(const Format *input, const uint64_t *arguments);
uint64_t recipe_bitcast(const Format *input, const uint64_t *arguments);
