// Chooses the rule for a function over brackets, and holds what the rules share.
#include "reference/exact/bracket_rules.h"
#include "reference/number/sample.h"

enum { MAX_REDUCED_EXPONENT = 1 << 15 };

bool bracket_is_huge(const Bracket *a) {
    return mpfr_regular_p(a->low) && mpfr_get_exp(a->low) > MAX_REDUCED_EXPONENT;
}

bool bracket_straddles_integer(const Bracket *a) {
    if (bracket_is_point(a))
        return false;
    g_auto(Bracket) next = bracket_new(bracket_precision(a));
    mpfr_rint_floor(next.low, a->low, MPFR_RNDD);
    mpfr_add_ui(next.low, next.low, 1, MPFR_RNDD);
    return mpfr_less_p(next.low, a->high);
}

int bracket_corners(Bracket *result, const Function *function, const Bracket *a, const Bracket *b) {
    g_auto(Bracket) corner = bracket_new(bracket_precision(result));
    mpfr_set_nan(result->low);
    mpfr_set_nan(result->high);
    int missing = 0;
    for (int i = 0; i <= !bracket_is_point(a); i++)
        for (int k = 0; k <= (b && !bracket_is_point(b)); k++) {
            mpfr_srcptr second = !b ? NULL : k ? b->high : b->low;
            bracket_at(&corner, function, (mpfr_srcptr[]){i ? a->high : a->low, second, NULL});
            missing += bracket_is_nan(&corner);
            mpfr_min(result->low, result->low, corner.low, MPFR_RNDD);
            mpfr_max(result->high, result->high, bracket_high(&corner), MPFR_RNDU);
        }
    bracket_open(result);
    return missing;
}

static bool reduces_argument(const Function *function) {
    UnaryRecipe *recipe = function->unary;
    return function->shape == SHAPE_WAVE || recipe == mpfr_tan || recipe == mpfr_y0 ||
           recipe == mpfr_y1;
}

void bracket_apply(Bracket *result, const Function *function, const Bracket *const *operands) {
    result->kind = BRACKET_UNKNOWN;
    mpfr_srcptr arguments[MAX_OPERANDS] = {0};
    bool points = true;
    for (int k = 0; k < function->arity; k++) {
        if (operands[k]->kind == BRACKET_UNKNOWN)
            return;
        points &= bracket_is_point(operands[k]);
        arguments[k] = operands[k]->low;
    }
    if (points && !(reduces_argument(function) && bracket_is_huge(operands[0]))) {
        bracket_at(result, function, arguments);
    } else if (function->arity == 1) {
        bracket_apply_unary(result, function, operands[0]);
    } else if (function->arity == 2) {
        bracket_apply_binary(result, function, operands[0], operands[1]);
    } else if (function->ternary == mpfr_fma) {
        g_auto(Bracket) part = bracket_binary(mpfr_mul, operands[0], operands[1]);
        g_auto(Bracket) whole = bracket_binary(mpfr_add, &part, operands[2]);
        bracket_copy(result, &whole);
    }
}

Bracket bracket_unary(UnaryRecipe *recipe, const Bracket *a) {
    Bracket result = bracket_new(bracket_precision(a));
    bracket_apply(&result, &(Function){.arity = 1, .unary = recipe, .shape = SHAPE_RISING}, &a);
    return result;
}

Bracket bracket_binary(BinaryRecipe *recipe, const Bracket *a, const Bracket *b) {
    Bracket result = bracket_new(bracket_precision(a));
    bracket_apply(&result, &(Function){.arity = 2, .binary = recipe}, (const Bracket *[]){a, b});
    return result;
}
