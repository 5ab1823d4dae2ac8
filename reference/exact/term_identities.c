// Functions that people write through others, and that are exact at some inputs although their
// steps are not.
#include "reference/exact/term.h"
#include "reference/functions/recipes.h"

#include <math.h>

// So that the product of a multiple's divisors fits a long.
enum { MOST_FACTORS = 3, LARGEST_DIVISOR = 1 << 20 };

// Comparing two nodes may visit three times as many at each level.
enum { LIKENESS_DEPTH = 6 };

// Each undoes the other, wherever the inner one has a finite value.
static UnaryRecipe *const inverses[][2] = {
    {mpfr_exp, mpfr_log},      {mpfr_exp2, mpfr_log2},      {mpfr_exp10, mpfr_log10},
    {mpfr_expm1, mpfr_log1p},  {mpfr_sinh, mpfr_asinh},     {mpfr_tanh, mpfr_atanh},
    {mpfr_erf, recipe_erfinv}, {mpfr_erfc, recipe_erfcinv}, {recipe_normcdf, recipe_normcdfinv},
};

// The forward function undoes the inverse, which undoes it only for |a| below `reach`, and gives
// |a| for an even one.
typedef struct Branch {
    UnaryRecipe *forward, *inverse;
    double reach; // M_PI is just below pi
    bool even;
} Branch;

static const Branch branches[] = {
    {mpfr_sin, mpfr_asin, M_PI_2, false},
    {mpfr_tan, mpfr_atan, M_PI_2, false},
    {mpfr_cos, mpfr_acos, M_PI, true},
    {mpfr_cosh, mpfr_acosh, INFINITY, true},
};

static bool calls_unary(const Node *node, UnaryRecipe *recipe) {
    return node->kind == NODE_CALL && node->function->unary == recipe;
}

static bool calls_binary(const Node *node, BinaryRecipe *recipe) {
    return node->kind == NODE_CALL && node->function->binary == recipe;
}

static bool are_inverses(UnaryRecipe *outer, UnaryRecipe *inner) {
    for (size_t i = 0; i < G_N_ELEMENTS(inverses); i++)
        for (int k = 0; k < 2; k++)
            if (inverses[i][k] == outer && inverses[i][!k] == inner)
                return true;
    for (const Branch *branch = branches; branch < branches + G_N_ELEMENTS(branches); branch++)
        if (branch->forward == outer && branch->inverse == inner)
            return true;
    return false;
}

// exp(log(a)) is a, and so on.
static void undo_inverse(const Formula *formula, Term *terms, int index) {
    const Node *node = &formula->nodes[index], *inner = &formula->nodes[node->operands[0]];
    // An open value is finite, so its operand is inside the domain.
    if (inner->kind != NODE_CALL || !inner->function->unary ||
        terms[node->operands[0]].value.kind != BRACKET_OPEN)
        return;
    const Bracket *a = &terms[inner->operands[0]].value;
    if (!bracket_is_finite(a))
        return;
    if (are_inverses(node->function->unary, inner->function->unary))
        bracket_intersect(&terms[index].value, a);
    for (const Branch *branch = branches; branch < branches + G_N_ELEMENTS(branches); branch++) {
        if (!calls_unary(node, branch->inverse) || !calls_unary(inner, branch->forward))
            continue;
        g_auto(Bracket) size = bracket_unary(mpfr_abs, a);
        if (mpfr_cmp_d(bracket_high(&size), branch->reach) <= 0)
            bracket_intersect(&terms[index].value, branch->even ? &size : a);
    }
}

// exp(k*log(a)) is pow(a, k), for a finite k and a finite a above 0.
static void use_power(const Formula *formula, Term *terms, int index, UnaryRecipe *logarithm) {
    const Node *inner = &formula->nodes[formula->nodes[index].operands[0]];
    // An open result means that everything inside it is finite and in its function's domain.
    if (terms[index].value.kind != BRACKET_OPEN || !calls_binary(inner, mpfr_mul))
        return;
    for (int k = 0; k < 2; k++) {
        const Node *factor = &formula->nodes[inner->operands[k]];
        if (calls_unary(factor, logarithm)) {
            g_auto(Bracket) power = bracket_binary(mpfr_pow, &terms[factor->operands[0]].value,
                                                   &terms[inner->operands[!k]].value);
            bracket_intersect(&terms[index].value, &power);
        }
    }
}

// 0 unless it is a whole number from 1 to LARGEST_DIVISOR.
static unsigned long as_divisor(const Bracket *a) {
    bool suits = a->kind == BRACKET_POINT && mpfr_integer_p(a->low) && mpfr_sgn(a->low) > 0 &&
                 mpfr_cmp_ui(a->low, LARGEST_DIVISOR) <= 0;
    return suits ? mpfr_get_ui(a->low, MPFR_RNDN) : 0;
}

// For a node such as 2*pi*x or x*pi/180, which is pi times the result over *divisor. Unknown if the
// node is nothing of the kind.
static Bracket factor_of_pi(const Formula *formula, const Term *terms, int index, int depth,
                            unsigned long *divisor) {
    const Node *node = &formula->nodes[index];
    for (int k = 0; k < 2 && depth > 0 && calls_binary(node, mpfr_mul); k++) {
        g_auto(Bracket) factor =
            factor_of_pi(formula, terms, node->operands[k], depth - 1, divisor);
        if (factor.kind != BRACKET_UNKNOWN)
            return bracket_binary(mpfr_mul, &factor, &terms[node->operands[!k]].value);
    }
    unsigned long whole =
        calls_binary(node, mpfr_div) ? as_divisor(&terms[node->operands[1]].value) : 0;
    if (whole && depth > 0) {
        Bracket factor = factor_of_pi(formula, terms, node->operands[0], depth - 1, divisor);
        *divisor *= whole;
        return factor;
    }
    Bracket factor = bracket_new(bracket_precision(&terms[index].value));
    if (node->kind == NODE_PI)
        bracket_set(&factor, 1);
    *divisor = 1;
    return factor;
}

// `recipe` takes an angle in units of which a turn has the given number.
static void use_turns(const Formula *formula, Term *terms, int index,
                      int (*recipe)(mpfr_ptr, mpfr_srcptr, unsigned long, mpfr_rnd_t)) {
    unsigned long divisor = 1;
    g_auto(Bracket) angle =
        factor_of_pi(formula, terms, formula->nodes[index].operands[0], MOST_FACTORS, &divisor);
    if (angle.kind != BRACKET_POINT || !bracket_is_finite(&angle))
        return;
    g_auto(Bracket) value = bracket_new(bracket_precision(&angle));
    bracket_from_ternary(&value, recipe(value.low, angle.low, 2 * divisor, MPFR_RNDN));
    bracket_intersect(&terms[index].value, &value);
}

// The index of a in f(a)*f(a) or pow(f(a), 2); else -1.
static int squared_call(const Formula *formula, const Term *terms, int index, UnaryRecipe *recipe) {
    const Node *node = &formula->nodes[index], *call = &formula->nodes[node->operands[0]];
    bool square =
        calls_binary(node, mpfr_mul)
            ? node->operands[0] == node->operands[1]
            : calls_binary(node, mpfr_pow) && as_divisor(&terms[node->operands[1]].value) == 2;
    return square && calls_unary(call, recipe) ? call->operands[0] : -1;
}

// The squares of sin and cos add up to 1, and those of cosh and sinh differ by 1.
static void use_squares(const Formula *formula, Term *terms, int index, UnaryRecipe *first,
                        UnaryRecipe *second) {
    const int *operands = formula->nodes[index].operands;
    int a = squared_call(formula, terms, operands[0], first);
    if (a >= 0 && a == squared_call(formula, terms, operands[1], second) &&
        bracket_is_finite(&terms[a].value))
        bracket_set(&terms[index].value, 1);
}

// f(-a) over f(a): 1 for an even function, -1 for an odd one, else 0.
static int parity(UnaryRecipe *recipe) {
    static UnaryRecipe *const even[] = {mpfr_abs,   mpfr_cos, mpfr_cosh,
                                        mpfr_cospi, mpfr_j0,  recipe_bessel_i0};
    static UnaryRecipe *const odd[] = {mpfr_neg,   mpfr_sin,   mpfr_sinh,     mpfr_sinpi,
                                       mpfr_tan,   mpfr_tanh,  mpfr_asin,     mpfr_asinh,
                                       mpfr_atan,  mpfr_atanh, mpfr_erf,      mpfr_cbrt,
                                       recipe_rcp, recipe_j1,  recipe_erfinv, recipe_bessel_i1};
    for (size_t i = 0; i < G_N_ELEMENTS(even); i++)
        if (even[i] == recipe)
            return 1;
    for (size_t i = 0; i < G_N_ELEMENTS(odd); i++)
        if (odd[i] == recipe)
            return -1;
    return 0;
}

// 1 if two nodes are the same functions of equal numbers, -1 if they are opposite for a like
// reason, and 0 if that is not evident within `depth` calls.
static int likeness(const Formula *formula, const Term *terms, int first, int second, int depth) {
    const Node *a = &formula->nodes[first], *b = &formula->nodes[second];
    const Bracket *u = &terms[first].value, *v = &terms[second].value;
    if (first == second)
        return 1;
    if (bracket_is_point(u) && bracket_is_point(v)) {
        if (bracket_is_nan(u) || bracket_is_nan(v) || mpfr_cmpabs(u->low, v->low) != 0)
            return 0;
        return !mpfr_signbit(u->low) == !mpfr_signbit(v->low) ? 1 : -1;
    }
    if (depth == 0 || a->kind != NODE_CALL || b->kind != NODE_CALL || a->function != b->function)
        return 0;
    int each[MAX_OPERANDS] = {1, 1, 1};
    for (int k = 0; k < a->operand_count; k++)
        each[k] = likeness(formula, terms, a->operands[k], b->operands[k], depth - 1);
    if (calls_binary(a, mpfr_mul) || calls_binary(a, mpfr_div))
        return each[0] * each[1];
    if (a->operand_count == 1 && each[0] < 0)
        return parity(a->function->unary);
    return each[0] > 0 && each[1] > 0 && each[2] > 0;
}

// exp(x) - exp(y) is 0 where x equals y, however large the two terms are.
static void use_likeness(const Formula *formula, Term *terms, int index) {
    const Node *node = &formula->nodes[index];
    bool divides = calls_binary(node, mpfr_div), subtracts = calls_binary(node, mpfr_sub);
    if (!divides && !subtracts && !calls_binary(node, mpfr_add))
        return;
    const Bracket *a = &terms[node->operands[0]].value, *b = &terms[node->operands[1]].value;
    if (!bracket_is_finite(a) || !bracket_is_finite(b))
        return;
    int sign = likeness(formula, terms, node->operands[0], node->operands[1], LIKENESS_DEPTH);
    if (divides && sign != 0 && bracket_sign(b) != 0)
        bracket_set(&terms[index].value, sign);
    else if (!divides && sign == (subtracts ? 1 : -1))
        bracket_set(&terms[index].value, 0);
}

void term_use_identities(const Formula *formula, Term *terms, int index) {
    const Function *function = formula->nodes[index].function;
    if (terms[index].value.kind == BRACKET_POINT)
        return;
    use_likeness(formula, terms, index);
    if (function->unary)
        undo_inverse(formula, terms, index);
    if (function->unary == mpfr_exp) {
        use_power(formula, terms, index, mpfr_log);
    } else if (function->unary == mpfr_exp2) {
        use_power(formula, terms, index, mpfr_log2);
    } else if (function->unary == mpfr_exp10) {
        use_power(formula, terms, index, mpfr_log10);
    } else if (function->unary == mpfr_sin) {
        use_turns(formula, terms, index, mpfr_sinu);
    } else if (function->unary == mpfr_cos) {
        use_turns(formula, terms, index, mpfr_cosu);
    } else if (function->unary == mpfr_tan) {
        use_turns(formula, terms, index, mpfr_tanu);
    } else if (function->binary == mpfr_add) {
        use_squares(formula, terms, index, mpfr_sin, mpfr_cos);
        use_squares(formula, terms, index, mpfr_cos, mpfr_sin);
    } else if (function->binary == mpfr_sub) {
        use_squares(formula, terms, index, mpfr_cosh, mpfr_sinh);
    }
}
