#include "reference/functions/ziv.h"

enum { GUARD_BITS = 20 };

// Makes MPFR itself produce its underflow or overflow result.
static int out_of_range(mpfr_ptr result, bool overflow, bool negative, mpfr_rnd_t rounding) {
    mpfr_exp_t exponent = overflow ? mpfr_get_emax() + 2 : mpfr_get_emin() - 4;
    return mpfr_set_si_2exp(result, negative ? -1 : 1, exponent, rounding);
}

// Rounds the values just inside an end. An extra bit makes the neighbour no rounding boundary.
static int round_inside(mpfr_ptr result, mpfr_ptr end, bool is_low, bool negative,
                        mpfr_rnd_t rounding) {
    mpfr_prec_round(end, mpfr_get_prec(end) + 1, MPFR_RNDN);
    (is_low ? mpfr_nextabove : mpfr_nextbelow)(end);
    return mpfr_setsign(result, end, negative, rounding);
}

int ziv_round(mpfr_ptr result, Encloser *enclose, const void *context, bool negative,
              mpfr_rnd_t rounding) {
    mpfr_prec_t precision = mpfr_get_prec(result) + GUARD_BITS;
    precision = precision < 64 ? 64 : precision;
    mpfr_t low, high, first, second; // `result` may be an argument, so it is written last
    mpfr_inits2(precision + 1, low, high, NULL);
    mpfr_inits2(mpfr_get_prec(result), first, second, NULL);
    int ternary;
    for (;; precision += precision / 2) {
        mpfr_set_prec(low, precision);
        mpfr_set_prec(high, precision);
        enclose(low, high, context);
        if (mpfr_zero_p(low) || mpfr_inf_p(high)) {
            ternary = out_of_range(first, mpfr_inf_p(high), negative, rounding);
            break;
        }
        ternary = round_inside(first, low, true, negative, rounding);
        int other = round_inside(second, high, false, negative, rounding);
        if (mpfr_equal_p(first, second) && (ternary > 0) == (other > 0))
            break;
    }
    mpfr_set(result, first, MPFR_RNDN);
    mpfr_clears(low, high, first, second, NULL);
    return ternary;
}

void ziv_widen(mpfr_ptr low, mpfr_ptr high, int lost) {
    if (!mpfr_regular_p(low)) {
        mpfr_set(high, low, MPFR_RNDN);
        return;
    }
    MPFR_DECL_INIT(error, 2);
    mpfr_mul_2si(error, low, lost + 1 - mpfr_get_prec(low), MPFR_RNDU);
    mpfr_add(high, low, error, MPFR_RNDU);
    mpfr_sub(low, low, error, MPFR_RNDD);
}
