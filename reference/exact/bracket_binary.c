// Functions of two brackets.
#include "reference/exact/bracket_rules.h"
#include "reference/functions/recipes.h"

#include <math.h>

// 0, infinite or NaN.
static bool is_singular(const Bracket *a) {
    return bracket_is_point(a) && !mpfr_regular_p(a->low);
}

// For a function that is constant over its one open operand: `value` stands in for that.
static void substitute(Bracket *result, const Function *function, const Bracket *a,
                       const Bracket *b, double value) {
    MPFR_DECL_INIT(stand_in, 53);
    mpfr_set_d(stand_in, value, MPFR_RNDN);
    bracket_at(result, function,
               (mpfr_srcptr[]){bracket_is_point(a) ? a->low : stand_in,
                               bracket_is_point(b) ? b->low : stand_in, NULL});
}

// The same where only that operand's sign matters.
static void substitute_sign(Bracket *result, const Function *function, const Bracket *a,
                            const Bracket *b) {
    int sign = bracket_sign(bracket_is_point(a) ? b : a);
    if (sign || bracket_is_nan(a) || bracket_is_nan(b))
        substitute(result, function, a, b, sign < 0 ? -1 : 1);
}

// Operands at one address are one value, so a - a is 0 however wide a is.
static void sum(Bracket *result, const Function *function, const Bracket *a, const Bracket *b) {
    if (!bracket_is_finite(a) || !bracket_is_finite(b))
        substitute(result, function, a, b, 1);
    else if (a == b && function->binary == mpfr_sub)
        bracket_set(result, 0);
    else
        bracket_corners(result, function, a, b);
}

static void product(Bracket *result, const Function *function, const Bracket *a, const Bracket *b) {
    bool divides = function->binary == mpfr_div;
    if (is_singular(a) || is_singular(b)) {
        substitute_sign(result, function, a, b);
        bool zero = divides ? !bracket_is_finite(b) : bracket_is_zero(a) || bracket_is_zero(b);
        if (result->kind == BRACKET_UNKNOWN && zero) { // of either sign
            mpfr_set_zero(result->low, 1);
            mpfr_set_zero(result->high, 1);
            bracket_close(result);
        }
    } else if (divides && bracket_sign(b) == 0) {
        return;
    } else if (a == b && divides) {
        bracket_set(result, 1);
    } else if (a == b) {
        bracket_apply_unary(result,
                            &(Function){.arity = 1, .unary = mpfr_sqr, .shape = SHAPE_VALLEY}, a);
    } else {
        bracket_corners(result, function, a, b);
    }
}

static void power(Bracket *result, const Function *function, const Bracket *a, const Bracket *b) {
    bool integer = bracket_is_point(b) && mpfr_integer_p(b->low);
    if (bracket_is_zero(b) ||
        (bracket_is_point(a) && !bracket_is_nan(a) && mpfr_cmp_ui(a->low, 1) == 0)) {
        bracket_set(result, 1);
    } else if (is_singular(b)) {
        bool small = mpfr_cmp_si(a->low, -1) >= 0 && mpfr_cmp_si(a->high, 1) <= 0;
        if (!bracket_straddles(a, 1) && !bracket_straddles(a, -1))
            substitute(result, function, a, b, small ? 0.5 : 2);
    } else if (bracket_straddles(a, 0)) {
        if (integer && bracket_sign(b) > 0) { // the corners, and 0
            bracket_corners(result, function, a, b);
            if (!mpfr_signbit(result->low))
                mpfr_set_zero(result->low, 1);
            bracket_close(result);
        }
    } else if (mpfr_signbit(a->low) && bracket_straddles_integer(b) && !bracket_is_nan(a)) {
        return;
    } else if (is_singular(a)) {
        if (bracket_sign(b) != 0)
            substitute(result, function, a, b, 0.5 * bracket_sign(b));
    } else if (bracket_sign(a) < 0 && !integer) {
        bracket_set(result, NAN);
    } else {
        bracket_corners(result, function, a, b);
    }
}

static void angle(Bracket *result, const Function *function, const Bracket *y, const Bracket *x) {
    if (is_singular(y) || is_singular(x))
        substitute_sign(result, function, y, x);
    else if (bracket_sign(y) != 0 || bracket_sign(x) > 0)
        bracket_corners(result, function, y, x);
}

static void length(Bracket *result, const Function *function, const Bracket *a, const Bracket *b) {
    if (!bracket_is_finite(a) || !bracket_is_finite(b))
        substitute(result, function, a, b, 1);
    else if (!bracket_straddles(a, 0) && !bracket_straddles(b, 0))
        bracket_corners(result, function, a, b);
    else if (bracket_sign(a) != 0 || bracket_sign(b) != 0) {
        g_auto(Bracket) from_zero = bracket_unary(mpfr_abs, bracket_sign(a) != 0 ? b : a);
        mpfr_set_zero(from_zero.low, 1);
        bracket_corners(result, function, &from_zero, bracket_sign(a) != 0 ? a : b);
        bracket_close(result);
    }
}

static void extreme(Bracket *result, const Function *function, const Bracket *a, const Bracket *b) {
    bool least = function->binary == recipe_fmin;
    if (a == b || bracket_is_nan(b) || bracket_is_less(least ? a : b, least ? b : a)) {
        bracket_copy(result, a);
    } else if (bracket_is_nan(a) || bracket_is_less(least ? b : a, least ? a : b)) {
        bracket_copy(result, b);
    } else {
        bracket_corners(result, function, a, b);
        bracket_close(result);
    }
}

static void positive_difference(Bracket *result, const Bracket *a, const Bracket *b) {
    g_auto(Bracket) difference = bracket_binary(mpfr_sub, a, b);
    g_auto(Bracket) zero = bracket_new(MPFR_PREC_MIN);
    bracket_set(&zero, 0);
    if (bracket_is_nan(&difference))
        bracket_copy(result, &difference);
    else
        bracket_apply(result, &(Function){.arity = 2, .binary = recipe_fmax},
                      (const Bracket *[]){&difference, &zero});
}

// For a second operand that counts only through `stand_in`, a function of it that must be certain.
static void with_certain(Bracket *result, const Function *function, const Bracket *a,
                         const Bracket *stand_in) {
    if (!bracket_is_point(stand_in))
        return;
    if (bracket_is_point(a))
        bracket_at(result, function, (mpfr_srcptr[]){a->low, stand_in->low, NULL});
    else if (function->binary == recipe_ldexp || bracket_sign(a) != 0)
        bracket_corners(result, function, a, stand_in);
}

static Bracket whole_part(UnaryRecipe *rounding, const Bracket *a) {
    Bracket result = bracket_new(bracket_precision(a));
    bracket_apply(&result, &(Function){.arity = 1, .unary = rounding, .shape = SHAPE_STEPS}, &a);
    return result;
}

static void scaled(Bracket *result, const Function *function, const Bracket *a, const Bracket *b) {
    g_auto(Bracket) exponent = whole_part(mpfr_rint_trunc, b);
    if (mpfr_cmp_si(b->low, INT32_MAX) > 0 || mpfr_cmp_si(bracket_high(b), INT32_MIN) < 0)
        bracket_set(&exponent, bracket_sign(b) * (double)INFINITY);
    with_certain(result, function, a, &exponent);
}

static void signed_as(Bracket *result, const Function *function, const Bracket *a,
                      const Bracket *b) {
    g_auto(Bracket) sign = bracket_new(MPFR_PREC_MIN);
    if (!bracket_straddles(b, 0))
        bracket_set(&sign, mpfr_signbit(b->low) ? -1 : 1);
    with_certain(result, function, a, &sign);
}

// a - n b, once the whole quotient n is certain.
static void modulo(Bracket *result, const Function *function, const Bracket *a, const Bracket *b) {
    if (bracket_is_point(b) && mpfr_inf_p(b->low)) {
        bracket_copy(result, a);
        return;
    }
    if (is_singular(a) || is_singular(b)) {
        substitute_sign(result, function, a, b);
        return;
    }
    g_auto(Bracket) quotient = bracket_binary(mpfr_div, a, b);
    g_auto(Bracket) whole =
        whole_part(function->binary == mpfr_fmod ? mpfr_rint_trunc : recipe_rint, &quotient);
    if (!bracket_is_point(&whole))
        return;
    g_auto(Bracket) multiple = bracket_binary(mpfr_mul, &whole, b);
    g_auto(Bracket) rest = bracket_binary(mpfr_sub, a, &multiple);
    bracket_copy(result, &rest);
}

void bracket_apply_binary(Bracket *result, const Function *function, const Bracket *a,
                          const Bracket *b) {
    BinaryRecipe *recipe = function->binary;
    if (recipe == mpfr_add || recipe == mpfr_sub)
        sum(result, function, a, b);
    else if (recipe == mpfr_mul || recipe == mpfr_div)
        product(result, function, a, b);
    else if (recipe == mpfr_pow)
        power(result, function, a, b);
    else if (recipe == mpfr_atan2)
        angle(result, function, a, b);
    else if (recipe == mpfr_hypot || recipe == recipe_rhypot)
        length(result, function, a, b);
    else if (recipe == recipe_fmin || recipe == recipe_fmax)
        extreme(result, function, a, b);
    else if (recipe == mpfr_dim)
        positive_difference(result, a, b);
    else if (recipe == recipe_ldexp)
        scaled(result, function, a, b);
    else if (recipe == recipe_copysign)
        signed_as(result, function, a, b);
    else if (recipe == mpfr_fmod || recipe == mpfr_remainder)
        modulo(result, function, a, b);
}
