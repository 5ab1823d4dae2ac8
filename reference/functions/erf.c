// The relatives of the error function, all built on erfcx(x) = e^(x^2) erfc(x) for x >= 0.
#include "reference/functions/recipes.h"
#include "reference/functions/ziv.h"

#include <glib.h>
#include <math.h>

static void root_pi(mpfr_ptr result) {
    mpfr_const_pi(result, MPFR_RNDN);
    mpfr_sqrt(result, result, MPFR_RNDN);
}

// e^(factor x^2), with one rounding. `factor` is a power of two or its negative.
static void exp_of_square(mpfr_ptr result, mpfr_srcptr x, double factor) {
    mpfr_t square;
    mpfr_init2(square, 2 * mpfr_get_prec(x));
    mpfr_sqr(square, x, MPFR_RNDN);
    mpfr_mul_d(square, square, factor, MPFR_RNDN);
    mpfr_exp(result, square, MPFR_RNDN);
    mpfr_clear(square);
}

// erfcx(x) to a relative error of 2^(1 - precision), for x >= 0. With q = 2x^2 it is
//   the sum of (2k-1)!! / (-q)^k, over x sqrt(pi), whose rest is less than its last term, and whose
//   terms fall to about e^(-x^2); or, where that is not small enough,
//   e^(x^2) - 2x/sqrt(pi) times the sum of q^k / (2k+1)!!, which cancels under 1.5 x^2 + 8 bits.
// Both lose a few last places a term, which the guard bits absorb.
static void scaled_erfc(mpfr_ptr result, mpfr_srcptr x) {
    mpfr_prec_t bits = mpfr_get_prec(result) + 4;
    double rough = mpfr_get_d(x, MPFR_RNDN), square = rough * rough;
    bool asymptotic = square > 0.75 * (double)(bits + 8);
    bits += asymptotic ? 0 : (mpfr_prec_t)(1.5 * square) + 8;
    mpfr_t ratio, term, sum;
    mpfr_inits2(bits + (mpfr_prec_t)g_bit_storage(16 * (gulong)bits), ratio, term, sum, NULL);
    mpfr_sqr(ratio, x, MPFR_RNDN);
    mpfr_mul_2ui(ratio, ratio, 1, MPFR_RNDN);
    if (asymptotic)
        mpfr_si_div(ratio, -1, ratio, MPFR_RNDN);
    mpfr_set_ui(term, 1, MPFR_RNDN);
    mpfr_set_ui(sum, 1, MPFR_RNDN);
    for (unsigned long k = 1; !ziv_is_negligible(term, sum, bits); k++) {
        mpfr_mul(term, term, ratio, MPFR_RNDN);
        if (asymptotic)
            mpfr_mul_ui(term, term, 2 * k - 1, MPFR_RNDN);
        else
            mpfr_div_ui(term, term, 2 * k + 1, MPFR_RNDN);
        mpfr_add(sum, sum, term, MPFR_RNDN);
    }
    root_pi(term);
    mpfr_div(sum, sum, term, MPFR_RNDN);
    if (asymptotic) {
        mpfr_div(result, sum, x, MPFR_RNDN);
    } else {
        mpfr_mul(sum, sum, x, MPFR_RNDN);
        mpfr_mul_2ui(sum, sum, 1, MPFR_RNDN);
        exp_of_square(term, x, 1);
        mpfr_sub(result, term, sum, MPFR_RNDN);
    }
    mpfr_clears(ratio, term, sum, NULL);
}

// Encloses a value that is less than a last place above or below a power of two.
static void enclose_beside(mpfr_ptr low, mpfr_ptr high, double power, bool above) {
    mpfr_set_d(low, power, MPFR_RNDN);
    mpfr_set_d(high, power, MPFR_RNDN);
    if (above)
        mpfr_nextabove(high);
    else
        mpfr_nextbelow(low);
}

static bool is_tiny(mpfr_srcptr x, mpfr_prec_t precision) {
    return mpfr_get_exp(x) < -precision - 2;
}

static void enclose_erfcx(mpfr_ptr low, mpfr_ptr high, const void *context) {
    mpfr_srcptr x = context;
    if (is_tiny(x, mpfr_get_prec(low))) {
        enclose_beside(low, high, 1, mpfr_signbit(x));
        return;
    }
    // The logarithmic derivative is at most 1 in magnitude, so rounding |x| costs one last place.
    mpfr_abs(high, x, MPFR_RNDN);
    scaled_erfc(low, high);
    if (mpfr_signbit(x)) { // erfcx(x) = 2 e^(x^2) - erfcx(-x), which cancels at most one bit
        exp_of_square(high, x, 1);
        mpfr_mul_2ui(high, high, 1, MPFR_RNDN);
        mpfr_sub(low, high, low, MPFR_RNDN);
    }
    ziv_widen(low, high, 4);
}

int recipe_erfcx(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    if (mpfr_regular_p(x))
        return ziv_round(result, enclose_erfcx, x, false, rounding);
    MPFR_DECL_INIT(negated, 2);
    mpfr_neg(negated, x, MPFR_RNDN);
    return mpfr_exp(result, negated, rounding); // the same at 0 and at both infinities
}

static void enclose_normcdf(mpfr_ptr low, mpfr_ptr high, const void *context) {
    mpfr_srcptr x = context;
    mpfr_prec_t precision = mpfr_get_prec(low);
    if (is_tiny(x, precision)) {
        enclose_beside(low, high, 0.5, !mpfr_signbit(x));
        return;
    }
    if (mpfr_cmp_d(x, sqrt(2.0 * (double)precision)) > 0) { // the tail is below e^(-x^2/2)
        enclose_beside(low, high, 1, false);
        return;
    }
    // The tail beyond |x| is e^(-x^2/2) erfcx(|x|/sqrt 2) / 2.
    mpfr_sqrt_ui(high, 2, MPFR_RNDN);
    mpfr_div(high, x, high, MPFR_RNDN);
    mpfr_abs(high, high, MPFR_RNDN);
    scaled_erfc(low, high);
    exp_of_square(high, x, -0.5);
    mpfr_mul(low, low, high, MPFR_RNDN);
    mpfr_div_2ui(low, low, 1, MPFR_RNDN);
    ziv_widen(low, high, 4);
    if (!mpfr_signbit(x)) {
        mpfr_swap(low, high);
        mpfr_ui_sub(low, 1, low, MPFR_RNDD);
        mpfr_ui_sub(high, 1, high, MPFR_RNDU);
    }
}

int recipe_normcdf(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    if (mpfr_regular_p(x))
        return ziv_round(result, enclose_normcdf, x, false, rounding);
    return mpfr_set_d(result,
                      mpfr_nan_p(x)    ? NAN
                      : mpfr_zero_p(x) ? 0.5
                                       : !mpfr_signbit(x),
                      rounding);
}

// The positive x where erf(x) is `target`, or in the tail erfc(x). The target is in (0, 1/2].
typedef struct Inverse {
    mpfr_srcptr target;
    bool tail;
    bool times_root_two;
} Inverse;

// Both guesses are Newton's method in doubles, as below; they affect only the time taken.
static void guess_central(mpfr_ptr x, mpfr_srcptr target) {
    double y = fmax(mpfr_get_d(target, MPFR_RNDN), 1e-20), guess = y / M_2_SQRTPI;
    for (int i = 0; i < 5; i++)
        guess -= (erf(guess) - y) * exp(guess * guess) / M_2_SQRTPI;
    mpfr_mul_d(x, target, guess / y, MPFR_RNDN);
}

static void guess_tail(mpfr_ptr x, mpfr_srcptr logarithm) {
    double depth = -mpfr_get_d(logarithm, MPFR_RNDN), guess = sqrt(depth);
    for (int i = 0; i < 6; i++) {
        double square = guess * guess;
        double scaled = guess < 25 ? exp(square) * erfc(guess)
                                   : (1 - (0.5 - 0.75 / square) / square) * M_2_SQRTPI / 2 / guess;
        guess += (log(scaled) - square + depth) * scaled / M_2_SQRTPI;
    }
    mpfr_set_d(x, guess, MPFR_RNDN);
}

// Newton's step for erf(x) - target, less its factor sqrt(pi)/2.
static void step_central(mpfr_ptr step, mpfr_ptr spare, mpfr_srcptr x, mpfr_srcptr target) {
    mpfr_erf(step, x, MPFR_RNDN);
    mpfr_sub(step, target, step, MPFR_RNDN);
    exp_of_square(spare, x, 1);
    mpfr_mul(step, step, spare, MPFR_RNDN);
}

// The same for log erfc(x) - logarithm, whose derivative is -2 / (sqrt(pi) erfcx(x)).
static void step_tail(mpfr_ptr step, mpfr_ptr spare, mpfr_srcptr x, mpfr_srcptr logarithm) {
    scaled_erfc(spare, x);
    mpfr_log(step, spare, MPFR_RNDN);
    mpfr_sub(step, step, logarithm, MPFR_RNDN);
    mpfr_fms(step, x, x, step, MPFR_RNDN);
    mpfr_mul(step, step, spare, MPFR_RNDN);
    mpfr_neg(step, step, MPFR_RNDN);
}

// Both functions have |f''| <= 2 |f'| here, so a step of d leaves an error below 4 d^2, to which
// the roundings add under 32 last places of x.
static void enclose_inverse(mpfr_ptr x, mpfr_ptr high, const void *context) {
    const Inverse *inverse = context;
    mpfr_prec_t precision = mpfr_get_prec(x);
    mpfr_t step, logarithm;
    mpfr_inits2(precision, step, logarithm, NULL);
    if (inverse->tail) {
        mpfr_log(logarithm, inverse->target, MPFR_RNDN);
        guess_tail(x, logarithm);
    } else {
        guess_central(x, inverse->target);
    }
    do {
        if (inverse->tail)
            step_tail(step, high, x, logarithm);
        else
            step_central(step, high, x, inverse->target);
        root_pi(high);
        mpfr_mul(step, step, high, MPFR_RNDN);
        mpfr_div_2ui(step, step, 1, MPFR_RNDN);
        mpfr_add(x, x, step, MPFR_RNDN);
        mpfr_sqr(step, step, MPFR_RNDN);
    } while (!ziv_is_negligible(step, x, precision));
    if (inverse->times_root_two) {
        mpfr_sqrt_ui(high, 2, MPFR_RNDN);
        mpfr_mul(x, x, high, MPFR_RNDN);
    }
    ziv_widen(x, high, 7);
    mpfr_clears(step, logarithm, NULL);
}

static int round_inverse(mpfr_ptr result, const Inverse *inverse, bool negative,
                         mpfr_rnd_t rounding) {
    if (mpfr_nan_p(inverse->target) || mpfr_sgn(inverse->target) < 0)
        return mpfr_set_d(result, NAN, rounding);
    if (mpfr_zero_p(inverse->target))
        return mpfr_set_d(result, copysign(inverse->tail ? INFINITY : 0, negative ? -1 : 1),
                          rounding);
    return ziv_round(result, enclose_inverse, inverse, negative, rounding);
}

// Here and below, each subtraction is exact inside the domain.
int recipe_erfinv(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    mpfr_t target;
    mpfr_init2(target, mpfr_get_prec(x));
    mpfr_abs(target, x, MPFR_RNDN);
    Inverse inverse = {.target = target, .tail = mpfr_cmp_d(target, 0.5) > 0};
    if (inverse.tail)
        mpfr_ui_sub(target, 1, target, MPFR_RNDN);
    int ternary = round_inverse(result, &inverse, mpfr_signbit(x), rounding);
    mpfr_clear(target);
    return ternary;
}

// erfcinv(x), or with `normal`, -sqrt(2) erfcinv(2x). Either is +0 in the middle.
static int complementary_inverse(mpfr_ptr result, mpfr_srcptr x, bool normal, mpfr_rnd_t rounding) {
    mpfr_t target;
    mpfr_init2(target, mpfr_get_prec(x));
    mpfr_mul_2ui(target, x, normal, MPFR_RNDN);
    int half = mpfr_cmp_ui(target, 1);
    if (half > 0)
        mpfr_ui_sub(target, 2, target, MPFR_RNDN);
    Inverse inverse = {target, .tail = mpfr_cmp_d(target, 0.5) < 0, .times_root_two = normal};
    if (!inverse.tail)
        mpfr_ui_sub(target, 1, target, MPFR_RNDN);
    int ternary = round_inverse(result, &inverse, normal ? half < 0 : half > 0, rounding);
    mpfr_clear(target);
    return ternary;
}

int recipe_erfcinv(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    return complementary_inverse(result, x, false, rounding);
}

int recipe_normcdfinv(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    return complementary_inverse(result, x, true, rounding);
}
