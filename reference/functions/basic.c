// The recipes that are a special case or two around MPFR's own functions.
#include "reference/functions/recipes.h"
#include "reference/functions/ziv.h"

int recipe_rcp(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    return mpfr_ui_div(result, 1, x, rounding);
}

int recipe_rsqrt(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    return mpfr_zero_p(x) ? recipe_rcp(result, x, rounding) : mpfr_rec_sqrt(result, x, rounding);
}

int recipe_rcbrt(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    return mpfr_rootn_si(result, x, -3, rounding);
}

int recipe_logb(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    if (mpfr_regular_p(x))
        return mpfr_set_si(result, mpfr_get_exp(x) - 1, rounding);
    if (!mpfr_zero_p(x))
        return mpfr_abs(result, x, rounding);
    mpfr_set_inf(result, -1);
    return 0;
}

int recipe_rint(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    return mpfr_rint_roundeven(result, x, rounding);
}

int recipe_lgamma(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    int sign;
    return mpfr_lgamma(result, &sign, x, rounding);
}

int recipe_j1(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    return mpfr_inf_p(x) ? recipe_rcp(result, x, rounding) : mpfr_j1(result, x, rounding);
}

static void enclose_rhypot(mpfr_ptr low, mpfr_ptr high, const void *context) {
    const mpfr_srcptr *sides = context;
    int inexact = mpfr_hypot(high, sides[0], sides[1], MPFR_RNDD);
    mpfr_set(low, high, MPFR_RNDN);
    if (inexact)
        mpfr_nextabove(low);
    mpfr_ui_div(low, 1, low, MPFR_RNDD);
    mpfr_ui_div(high, 1, high, MPFR_RNDU);
}

// The result is dyadic only if x^2 + y^2 is a power of 4, which needs x or y to be 0.
int recipe_rhypot(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding) {
    if (mpfr_regular_p(x) && mpfr_regular_p(y))
        return ziv_round(result, enclose_rhypot, (mpfr_srcptr[]){x, y}, false, rounding);
    mpfr_t length;
    mpfr_init2(length, mpfr_get_prec(x) + mpfr_get_prec(y));
    mpfr_hypot(length, x, y, MPFR_RNDN);
    int ternary = recipe_rcp(result, length, rounding);
    mpfr_clear(length);
    return ternary;
}

int recipe_ldexp(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding) {
    long exponent = mpfr_get_si(y, MPFR_RNDZ); // saturates, and gives 0 for NaN
    exponent = exponent < INT32_MIN ? INT32_MIN : exponent > INT32_MAX ? INT32_MAX : exponent;
    return mpfr_mul_2si(result, x, exponent, rounding);
}

int recipe_copysign(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding) {
    return mpfr_copysign(result, x, y, rounding);
}

int recipe_fmin(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding) {
    return mpfr_min(result, x, y, rounding);
}

int recipe_fmax(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding) {
    return mpfr_max(result, x, y, rounding);
}
