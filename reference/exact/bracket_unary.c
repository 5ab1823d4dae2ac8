// Functions of one bracket.
#include "reference/exact/bracket_rules.h"
#include "reference/functions/recipes.h"

#include <math.h>

static void absolute(Bracket *result, const Bracket *a) {
    mpfr_abs(result->low, a->low, MPFR_RNDD);
    mpfr_abs(result->high, a->high, MPFR_RNDU);
    if (bracket_sign(a) == 0) {
        mpfr_abs(result->low, a->low, MPFR_RNDU);
        mpfr_max(result->high, result->low, result->high, MPFR_RNDU);
        mpfr_set_zero(result->low, 1);
        bracket_close(result);
    } else {
        bracket_corners(result, &(Function){.arity = 1, .unary = mpfr_abs}, a, NULL);
    }
}

// Every domain in the catalog ends at one of -1, 0, 1 and 2.
static void monotonic(Bracket *result, const Function *function, const Bracket *a) {
    if (bracket_corners(result, function, a, NULL) == 0)
        return;
    bracket_set(result, NAN);
    for (int edge = -1; edge <= 2; edge++)
        if (bracket_straddles(a, edge))
            result->kind = BRACKET_UNKNOWN;
}

static void valley_or_peak(Bracket *result, const Function *function, const Bracket *a) {
    bracket_corners(result, function, a, NULL);
    if (bracket_sign(a) == 0) {
        MPFR_DECL_INIT(zero, 2);
        mpfr_set_zero(zero, 1);
        if (function->shape == SHAPE_PEAK)
            function->unary(result->high, zero, MPFR_RNDU);
        else
            function->unary(result->low, zero, MPFR_RNDD);
        bracket_close(result);
    }
}

// The value at the low end, give or take slope times the width.
static void lipschitz(Bracket *result, const Function *function, const Bracket *a,
                      mpfr_srcptr slope) {
    MPFR_DECL_INIT(reach, 32);
    mpfr_sub(reach, a->high, a->low, MPFR_RNDU);
    mpfr_mul(reach, reach, slope, MPFR_RNDU);
    bracket_at(result, function, (mpfr_srcptr[]){a->low, NULL, NULL});
    mpfr_add(result->high, bracket_high(result), reach, MPFR_RNDU);
    mpfr_sub(result->low, result->low, reach, MPFR_RNDD);
    bracket_close(result);
}

static bool is_narrow(const Bracket *a) {
    MPFR_DECL_INIT(width, 32);
    mpfr_sub(width, a->high, a->low, MPFR_RNDU);
    return mpfr_cmp_ui(width, 1) < 0;
}

// Every wave in the catalog stays within [-1, 1].
static void wave(Bracket *result, const Function *function, const Bracket *a) {
    if (bracket_is_huge(a) || !is_narrow(a)) {
        mpfr_set_si(result->low, -1, MPFR_RNDN);
        mpfr_set_si(result->high, 1, MPFR_RNDN);
        bracket_close(result);
        return;
    }
    // Within 1/4 of 0 an odd wave is monotonic, and an even one is on each side. That keeps the
    // sign of a tiny sine, and a cosine below 1.
    bool odd = function->unary == mpfr_sin || function->unary == mpfr_sinpi ||
               function->unary == recipe_j1;
    if (mpfr_cmp_d(a->low, -0.25) > 0 && mpfr_cmp_d(a->high, 0.25) < 0 &&
        (odd || bracket_sign(a) != 0)) {
        bracket_corners(result, function, a, NULL);
        return;
    }
    MPFR_DECL_INIT(slope, 53);
    mpfr_set_d(slope, function->slope, MPFR_RNDU);
    lipschitz(result, function, a, slope);
}

// Jumps are at whole or half numbers or at powers of two, and the value at an end's close neighbour
// is that just inside the end.
static void steps(Bracket *result, const Function *function, const Bracket *a) {
    g_auto(Bracket) inside = bracket_new(bracket_precision(a) + 8);
    bracket_copy(&inside, a);
    mpfr_nextabove(inside.low);
    mpfr_nextbelow(inside.high);
    bracket_corners(result, function, &inside, NULL);
    function->unary(inside.low, inside.low, MPFR_RNDN);
    function->unary(inside.high, inside.high, MPFR_RNDN);
    if (mpfr_equal_p(inside.low, inside.high) &&
        !mpfr_signbit(inside.low) == !mpfr_signbit(inside.high) && bracket_sign(a) != 0) {
        bracket_from_ternary(result, mpfr_set(result->low, inside.low, MPFR_RNDN));
        return;
    }
    if (mpfr_inf_p(a->low))
        mpfr_set_inf(result->low, -1);
    if (mpfr_inf_p(a->high))
        mpfr_set_inf(result->high, 1);
    bracket_close(result);
}

// Over less than a period, the tangent ends lower than it began only across a pole.
static void tangent(Bracket *result, const Function *function, const Bracket *a) {
    if (bracket_is_huge(a) || !is_narrow(a))
        return;
    mpfr_tan(result->low, a->low, MPFR_RNDD);
    mpfr_tan(result->high, a->high, MPFR_RNDU);
    if (function->unary == mpfr_tan && mpfr_less_p(result->low, result->high))
        bracket_open(result);
}

// The gamma function's relatives have poles at 0 and the negative integers.
static bool touches_pole(const Bracket *a) {
    return mpfr_signbit(a->low) &&
           (bracket_straddles_integer(a) || mpfr_integer_p(a->low) || mpfr_integer_p(a->high));
}

// Between poles, log |gamma| is convex, so it is monotonic where digamma keeps its sign.
static void gamma_like(Bracket *result, const Function *function, const Bracket *a) {
    if (touches_pole(a))
        return;
    // On the positive side, digamma's one zero is 1.4616.
    if (mpfr_signbit(a->low) || (mpfr_cmp_d(a->low, 1.47) < 0 && mpfr_cmp_d(a->high, 1.46) > 0)) {
        MPFR_DECL_INIT(at_low, 8);
        MPFR_DECL_INIT(at_high, 8);
        mpfr_digamma(at_low, a->low, MPFR_RNDN);
        mpfr_digamma(at_high, a->high, MPFR_RNDN);
        if (!mpfr_signbit(at_low) != !mpfr_signbit(at_high))
            return;
    }
    bracket_corners(result, function, a, NULL);
}

// Y0 and Y1 rise up to 2, and from 1 on their slope is below 1.
static void bessel_y(Bracket *result, const Function *function, const Bracket *a) {
    MPFR_DECL_INIT(slope, 2);
    mpfr_set_ui(slope, 1, MPFR_RNDN);
    if (bracket_sign(a) < 0)
        bracket_set(result, NAN);
    else if (mpfr_cmp_ui(a->high, 2) <= 0 && bracket_sign(a) > 0)
        bracket_corners(result, function, a, NULL);
    else if (mpfr_cmp_ui(a->low, 1) >= 0 && !bracket_is_huge(a) && is_narrow(a))
        lipschitz(result, function, a, slope);
}

static bool overlaps(const Bracket *a, double low, double high) {
    return mpfr_cmp_d(a->low, high) < 0 && mpfr_cmp_d(a->high, low) > 0;
}

// I1 e^-|x| turns only at +-1.545, and its slope is at most 1/2.
static void scaled_bessel_i1(Bracket *result, const Function *function, const Bracket *a) {
    MPFR_DECL_INIT(slope, 2);
    mpfr_set_d(slope, 0.5, MPFR_RNDN);
    if (!overlaps(a, 1.5, 1.6) && !overlaps(a, -1.6, -1.5))
        bracket_corners(result, function, a, NULL);
    else if (is_narrow(a))
        lipschitz(result, function, a, slope);
}

void bracket_apply_unary(Bracket *result, const Function *function, const Bracket *a) {
    UnaryRecipe *recipe = function->unary;
    if (recipe == mpfr_abs) {
        absolute(result, a);
    } else if (recipe == mpfr_tan) {
        tangent(result, function, a);
    } else if (recipe == mpfr_gamma || recipe == recipe_lgamma) {
        gamma_like(result, function, a);
    } else if (recipe == mpfr_digamma) {
        if (!touches_pole(a))
            bracket_corners(result, function, a, NULL);
    } else if (recipe == recipe_bessel_i1e) {
        scaled_bessel_i1(result, function, a);
    } else if (recipe == mpfr_y0 || recipe == mpfr_y1) {
        bessel_y(result, function, a);
    } else if (recipe == recipe_rcp || recipe == recipe_rcbrt) {
        if (bracket_sign(a) != 0)
            bracket_corners(result, function, a, NULL);
    } else if (recipe == recipe_rsqrt && bracket_sign(a) < 0) {
        bracket_set(result, NAN);
    } else if (recipe == recipe_logb) {
        if (bracket_sign(a) != 0 && mpfr_regular_p(a->low) && mpfr_regular_p(a->high))
            steps(result, function, a);
    } else if (function->shape == SHAPE_RISING || function->shape == SHAPE_FALLING) {
        monotonic(result, function, a);
    } else if (function->shape == SHAPE_VALLEY || function->shape == SHAPE_PEAK) {
        valley_or_peak(result, function, a);
    } else if (function->shape == SHAPE_WAVE) {
        wave(result, function, a);
    } else if (function->shape == SHAPE_STEPS) {
        steps(result, function, a);
    }
}
