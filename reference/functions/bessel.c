// The modified Bessel functions I0 and I1, plain and scaled by e^-|x|.
#include "reference/functions/recipes.h"
#include "reference/functions/ziv.h"

#include <glib.h>

typedef struct Bessel {
    mpfr_srcptr x; // positive
    unsigned long order;
    bool scaled;
} Bessel;

// (x/2)^n times the sum of (x^2/4)^k / (k! (k + n)!). Every term is positive and rounded down, so
// `low` is a lower bound, which settles tiny x at once. Gives the number of terms.
static unsigned long power_series(mpfr_ptr low, const Bessel *bessel) {
    mpfr_prec_t precision = mpfr_get_prec(low);
    mpfr_t term, ratio;
    mpfr_inits2(precision, term, ratio, NULL);
    mpfr_sqr(ratio, bessel->x, MPFR_RNDD);
    mpfr_set_ui(term, 1, MPFR_RNDD);
    mpfr_set_ui(low, 1, MPFR_RNDD);
    // With x below half the precision, terms that have become negligible more than halve at each
    // step, so the rest is less than the last one.
    unsigned long k = 1;
    for (; !ziv_is_negligible(term, low, precision); k++) {
        mpfr_mul(term, term, ratio, MPFR_RNDD);
        mpfr_div_ui(term, term, 4 * k * (k + bessel->order), MPFR_RNDD);
        mpfr_add(low, low, term, MPFR_RNDD);
    }
    if (bessel->order == 1) {
        mpfr_mul(low, low, bessel->x, MPFR_RNDD);
        mpfr_div_2ui(low, low, 1, MPFR_RNDD);
    }
    mpfr_clears(term, ratio, NULL);
    return k;
}

// e^x / sqrt(2 pi x) times the sum of t(k), where t(k) = t(k-1) ((2k-1)^2 - 4n^2) / (8kx). After k
// terms the rest is below 8k |t(k)| + 2e^(-2x), by Olver's bound (DLMF 10.40). The terms fall to
// about e^(-2x), so x must be at least half the precision. Gives the number of terms.
static unsigned long asymptotic_series(mpfr_ptr sum, const Bessel *bessel) {
    mpfr_prec_t precision = mpfr_get_prec(sum);
    mpfr_t term, factor;
    mpfr_inits2(precision, term, factor, NULL);
    mpfr_ui_div(factor, 1, bessel->x, MPFR_RNDN);
    mpfr_set_ui(term, 1, MPFR_RNDN);
    mpfr_set_ui(sum, 1, MPFR_RNDN);
    long k = 1;
    for (; !ziv_is_negligible(term, sum, precision); k++) {
        mpfr_mul(term, term, factor, MPFR_RNDN);
        mpfr_mul_si(term, term, (2 * k - 1) * (2 * k - 1) - 4 * (long)bessel->order, MPFR_RNDN);
        mpfr_div_si(term, term, 8 * k, MPFR_RNDN);
        mpfr_add(sum, sum, term, MPFR_RNDN);
    }
    mpfr_const_pi(term, MPFR_RNDN);
    mpfr_div(factor, factor, term, MPFR_RNDN);
    mpfr_div_2ui(factor, factor, 1, MPFR_RNDN);
    mpfr_sqrt(factor, factor, MPFR_RNDN);
    mpfr_mul(sum, sum, factor, MPFR_RNDN);
    // e^x in two halves, since it overflows a little before the result does.
    mpfr_set_prec(factor, mpfr_get_prec(bessel->x));
    mpfr_mul_d(factor, bessel->x, bessel->scaled ? 0 : 0.5, MPFR_RNDN);
    mpfr_exp(term, factor, MPFR_RNDN);
    if (mpfr_inf_p(term))
        mpfr_set_inf(sum, 1);
    mpfr_mul(sum, sum, term, MPFR_RNDN);
    mpfr_mul(sum, sum, term, MPFR_RNDN);
    mpfr_clears(term, factor, NULL);
    return (unsigned long)k;
}

// Scaled, the functions start as 1 - x and x/2 (1 - x): less than a last place below 1 and x/2.
static void enclose_tiny_scaled(mpfr_ptr low, mpfr_ptr high, const Bessel *bessel) {
    if (bessel->order == 0) {
        mpfr_set_ui(low, 1, MPFR_RNDN);
        mpfr_set_ui(high, 1, MPFR_RNDN);
    } else {
        mpfr_div_2ui(low, bessel->x, 1, MPFR_RNDD);
        mpfr_div_2ui(high, bessel->x, 1, MPFR_RNDU);
    }
    if (!mpfr_zero_p(low))
        mpfr_nextbelow(low);
}

static void scale(mpfr_ptr end, mpfr_srcptr x, mpfr_rnd_t rounding) {
    mpfr_t growth;
    mpfr_init2(growth, mpfr_get_prec(end));
    mpfr_exp(growth, x, rounding == MPFR_RNDD ? MPFR_RNDU : MPFR_RNDD);
    mpfr_div(end, end, growth, rounding);
    mpfr_clear(growth);
}

// Either series loses at most 16 last places a term.
static void enclose(mpfr_ptr low, mpfr_ptr high, const void *context) {
    const Bessel *bessel = context;
    if (mpfr_cmp_si(bessel->x, mpfr_get_prec(low) / 2) >= 0) {
        ziv_widen(low, high, (int)g_bit_storage(16 * asymptotic_series(low, bessel)));
        return;
    }
    if (bessel->scaled && mpfr_get_exp(bessel->x) < -mpfr_get_prec(low) - 2) {
        enclose_tiny_scaled(low, high, bessel);
        return;
    }
    unsigned long terms = power_series(low, bessel);
    MPFR_DECL_INIT(error, 2);
    mpfr_mul_2si(error, low, (long)g_bit_storage(16 * terms) - mpfr_get_prec(low), MPFR_RNDU);
    mpfr_add(high, low, error, MPFR_RNDU);
    if (bessel->scaled) {
        scale(low, bessel->x, MPFR_RNDD);
        scale(high, bessel->x, MPFR_RNDU);
    }
}

static int bessel_i(mpfr_ptr result, mpfr_srcptr x, Bessel bessel, mpfr_rnd_t rounding) {
    bool negative = bessel.order == 1 && mpfr_signbit(x);
    if (bessel.scaled && mpfr_inf_p(x))
        return mpfr_set_d(result, negative ? -0.0 : 0.0, rounding);
    if (!mpfr_regular_p(x)) // cosh and sinh are the same at 0 and inf
        return (bessel.order == 0 ? mpfr_cosh : mpfr_sinh)(result, x, rounding);
    mpfr_t magnitude;
    mpfr_init2(magnitude, mpfr_get_prec(x));
    mpfr_abs(magnitude, x, MPFR_RNDN);
    bessel.x = magnitude;
    int ternary = ziv_round(result, enclose, &bessel, negative, rounding);
    mpfr_clear(magnitude);
    return ternary;
}

int recipe_bessel_i0(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    return bessel_i(result, x, (Bessel){.order = 0}, rounding);
}

int recipe_bessel_i1(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    return bessel_i(result, x, (Bessel){.order = 1}, rounding);
}

int recipe_bessel_i0e(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    return bessel_i(result, x, (Bessel){.order = 0, .scaled = true}, rounding);
}

int recipe_bessel_i1e(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    return bessel_i(result, x, (Bessel){.order = 1, .scaled = true}, rounding);
}
