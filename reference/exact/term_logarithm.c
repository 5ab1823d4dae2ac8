// Carries log |value| from an exponential through sums and products. It does not overflow, and it
// keeps the side of a limit: exp(x)/(1 + exp(x)) is below 1 for every x.
#include "reference/exact/term.h"
#include "reference/functions/recipes.h"

static void take(Bracket *into, Bracket from) {
    bracket_clear(into);
    *into = from;
}

static Bracket log_of_number(double number, mpfr_prec_t precision) {
    g_auto(Bracket) value = bracket_new(precision);
    bracket_set(&value, number);
    return bracket_unary(mpfr_log, &value);
}

static Bracket log_of_term(const Term *term) {
    if (term->logarithm.kind != BRACKET_UNKNOWN) {
        Bracket copy = bracket_new(bracket_precision(&term->logarithm));
        bracket_copy(&copy, &term->logarithm);
        return copy;
    }
    g_auto(Bracket) magnitude = bracket_unary(mpfr_abs, &term->value);
    return bracket_unary(mpfr_log, &magnitude);
}

// log(e^large + sign e^small), as large + log1p(sign e^(small - large)).
static Bracket log_of_sum(const Bracket *large, const Bracket *small, int sign) {
    g_auto(Bracket) part = bracket_binary(mpfr_sub, small, large);
    take(&part, bracket_unary(mpfr_exp, &part));
    if (sign < 0)
        take(&part, bracket_unary(mpfr_neg, &part));
    take(&part, bracket_unary(mpfr_log1p, &part));
    return bracket_binary(mpfr_add, large, &part);
}

static Bracket log_of_positive_sum(const Bracket *a, const Bracket *b) {
    return bracket_is_less(a, b) ? log_of_sum(b, a, 1) : log_of_sum(a, b, 1);
}

// erfc(a) is erfcx(a)/e^(a^2), and erfcx(-a) is erfc(-a) e^(a^2). The latter if `scaled`.
static Bracket log_of_erfc(const Bracket *a, bool scaled) {
    g_auto(Bracket) square = bracket_binary(mpfr_mul, a, a);
    g_auto(Bracket) rest = bracket_unary(scaled ? mpfr_erfc : recipe_erfcx, a);
    take(&rest, bracket_unary(mpfr_log, &rest));
    return bracket_binary(scaled ? mpfr_add : mpfr_sub, &rest, &square);
}

// normcdf(-|a|) is erfc(|a|/sqrt 2)/2.
static Bracket log_of_normal_tail(const Bracket *a) {
    g_auto(Bracket) two = bracket_new(bracket_precision(a));
    bracket_set(&two, 2);
    g_auto(Bracket) root = bracket_unary(mpfr_sqrt, &two);
    g_auto(Bracket) part = bracket_unary(mpfr_abs, a);
    take(&part, bracket_binary(mpfr_div, &part, &root));
    take(&part, log_of_erfc(&part, false));
    take(&two, bracket_unary(mpfr_log, &two));
    return bracket_binary(mpfr_sub, &part, &two);
}

// Each of these sets the logarithm and gives the value's sign, or gives 0.
static int from_exponential(Bracket *logarithm, UnaryRecipe *recipe, const Bracket *a) {
    mpfr_prec_t precision = bracket_precision(logarithm);
    if (recipe == mpfr_exp) {
        bracket_copy(logarithm, a);
        return 1;
    }
    if (recipe == mpfr_exp2 || recipe == mpfr_exp10) {
        g_auto(Bracket) base = log_of_number(recipe == mpfr_exp2 ? 2 : 10, precision);
        take(logarithm, bracket_binary(mpfr_mul, &base, a));
        return 1;
    }
    if (recipe == mpfr_expm1 && bracket_sign(a) > 0) {
        g_auto(Bracket) zero = log_of_number(1, precision);
        take(logarithm, log_of_sum(a, &zero, -1));
        return 1;
    }
    if (bracket_sign(a) > 0 ? recipe == mpfr_erfc : recipe == recipe_erfcx) {
        take(logarithm, log_of_erfc(a, recipe == recipe_erfcx));
        return 1;
    }
    if (recipe == recipe_normcdf && bracket_sign(a) < 0) {
        take(logarithm, log_of_normal_tail(a));
        return 1;
    }
    if (recipe == mpfr_gamma && bracket_sign(a) > 0) {
        take(logarithm, bracket_unary(recipe_lgamma, a));
        return 1;
    }
    if (recipe != mpfr_sinh && recipe != mpfr_cosh)
        return 0;
    g_auto(Bracket) large = bracket_unary(mpfr_abs, a);
    g_auto(Bracket) small = bracket_unary(mpfr_neg, &large);
    g_auto(Bracket) twice = log_of_sum(&large, &small, recipe == mpfr_cosh ? 1 : -1);
    g_auto(Bracket) two = log_of_number(2, precision);
    take(logarithm, bracket_binary(mpfr_sub, &twice, &two));
    return recipe == mpfr_cosh ? 1 : bracket_sign(a);
}

static int through_unary(Bracket *logarithm, UnaryRecipe *recipe, const Term *a) {
    int sign = bracket_sign(&a->value);
    bool root = (recipe == mpfr_sqrt || recipe == recipe_rsqrt) && sign > 0;
    if (!root && recipe != mpfr_neg && recipe != mpfr_abs && recipe != recipe_rcp)
        return 0;
    g_auto(Bracket) exponent = bracket_new(53);
    bracket_set(&exponent,
                (root ? 0.5 : 1) * (recipe == recipe_rcp || recipe == recipe_rsqrt ? -1 : 1));
    take(logarithm, bracket_binary(mpfr_mul, &a->logarithm, &exponent));
    return recipe == mpfr_abs ? 1 : recipe == mpfr_neg ? -sign : sign;
}

static int through_binary(Bracket *logarithm, BinaryRecipe *recipe, const Term *a, const Term *b) {
    int sign_a = bracket_sign(&a->value), sign_b = bracket_sign(&b->value);
    bool sum = recipe == mpfr_add || recipe == mpfr_sub;
    if (sum && (bracket_is_zero(&a->value) || bracket_is_zero(&b->value))) {
        bracket_copy(logarithm, bracket_is_zero(&b->value) ? &a->logarithm : &b->logarithm);
        return recipe == mpfr_sub ? sign_a - sign_b : sign_a + sign_b;
    }
    if (sign_a == 0 || sign_b == 0)
        return 0;
    g_auto(Bracket) log_a = log_of_term(a);
    if (recipe == mpfr_pow) {
        take(logarithm, bracket_binary(mpfr_mul, &log_a, &b->value));
        return sign_a > 0;
    }
    g_auto(Bracket) log_b = log_of_term(b);
    if (recipe == mpfr_mul || recipe == mpfr_div) {
        take(logarithm, bracket_binary(recipe == mpfr_mul ? mpfr_add : mpfr_sub, &log_a, &log_b));
        return sign_a * sign_b;
    }
    if (!sum)
        return 0;
    sign_b = recipe == mpfr_sub ? -sign_b : sign_b;
    // If the wrong one is taken for the larger, a difference comes out as NaN or unknown.
    bool first = !bracket_is_less(&log_a, &log_b);
    take(logarithm, log_of_sum(first ? &log_a : &log_b, first ? &log_b : &log_a, sign_a * sign_b));
    return first ? sign_a : sign_b;
}

// Narrows log, log2, log10 or log1p of a positive value whose logarithm is known.
static void into_logarithm(Bracket *value, UnaryRecipe *recipe, const Bracket *logarithm) {
    g_auto(Bracket) other = bracket_new(bracket_precision(value));
    if (recipe == mpfr_log) {
        bracket_copy(&other, logarithm);
    } else if (recipe == mpfr_log2 || recipe == mpfr_log10) {
        g_auto(Bracket) base =
            log_of_number(recipe == mpfr_log2 ? 2 : 10, bracket_precision(value));
        take(&other, bracket_binary(mpfr_div, logarithm, &base));
    } else if (recipe == mpfr_log1p && bracket_sign(logarithm) > 0) {
        g_auto(Bracket) zero = log_of_number(1, bracket_precision(value));
        take(&other, log_of_sum(logarithm, &zero, 1));
    }
    bracket_intersect(value, &other);
}

static bool is_unit(const Bracket *a) {
    return bracket_is_point(a) && mpfr_regular_p(a->low) && mpfr_cmpabs_ui(a->low, 1) == 0;
}

// 1 - t, t - u and their like, where t and u have shortfalls.
static int from_shortfall(Bracket *logarithm, BinaryRecipe *recipe, const Term *a, const Term *b) {
    int sign_a = bracket_sign(&a->value), sign_b = bracket_sign(&b->value);
    sign_b = recipe == mpfr_sub ? -sign_b : recipe == mpfr_add ? sign_b : 0;
    bool first = is_unit(&a->value) || bracket_is_less(&a->shortfall, &b->shortfall);
    const Term *larger = first ? a : b, *smaller = first ? b : a;
    if (sign_a * sign_b >= 0 || !bracket_is_finite(&smaller->shortfall))
        return 0;
    if (is_unit(&larger->value))
        bracket_copy(logarithm, &smaller->shortfall);
    else if (bracket_is_less(&larger->shortfall, &smaller->shortfall))
        take(logarithm, log_of_sum(&smaller->shortfall, &larger->shortfall, -1));
    else
        return 0;
    return first ? sign_a : sign_b;
}

static int find_logarithm(Term *term, const Node *node, const Term *terms) {
    const Function *function = node->function;
    const Term *a = &terms[node->operands[0]], *b = &terms[node->operands[1]];
    bool from_a = a->logarithm.kind != BRACKET_UNKNOWN;
    if (function->arity == 3 || !bracket_is_finite(&a->value))
        return 0;
    if (function->arity == 2) {
        int sign = from_shortfall(&term->logarithm, function->binary, a, b);
        if (sign)
            return sign;
        bool useful =
            from_a || b->logarithm.kind != BRACKET_UNKNOWN || function->binary == mpfr_pow;
        return useful && bracket_is_finite(&b->value)
                   ? through_binary(&term->logarithm, function->binary, a, b)
                   : 0;
    }
    if (from_a && bracket_sign(&a->value) > 0)
        into_logarithm(&term->value, function->unary, &a->logarithm);
    int sign = from_a ? through_unary(&term->logarithm, function->unary, a) : 0;
    return sign ? sign : from_exponential(&term->logarithm, function->unary, &a->value);
}

// 1 - tanh |a| is 2/(e^(2|a|) + 1), and 1 - erf |a| is erfc |a|.
static void shortfall_of_unary(Bracket *shortfall, UnaryRecipe *recipe, const Term *a) {
    g_auto(Bracket) size = bracket_unary(mpfr_abs, &a->value);
    if (recipe == mpfr_neg || recipe == mpfr_abs) {
        bracket_copy(shortfall, &a->shortfall);
    } else if (recipe == mpfr_erf) {
        take(shortfall, log_of_erfc(&size, false));
    } else if (recipe == recipe_normcdf && bracket_sign(&a->value) > 0) {
        take(shortfall, log_of_normal_tail(&size));
    } else if (recipe == mpfr_tanh) {
        g_auto(Bracket) zero = log_of_number(1, bracket_precision(&size));
        g_auto(Bracket) two = log_of_number(2, bracket_precision(&size));
        take(&size, bracket_binary(mpfr_add, &size, &size));
        take(&size, log_of_sum(&size, &zero, 1));
        take(shortfall, bracket_binary(mpfr_sub, &two, &size));
    }
}

// 1 - |a b| is (1 - |a|) + (1 - |b|) |a|.
static void shortfall_of_product(Bracket *shortfall, const Term *a, const Term *b) {
    if (!bracket_is_finite(&a->shortfall) || !bracket_is_finite(&b->shortfall))
        return;
    g_auto(Bracket) part = log_of_term(a);
    take(&part, bracket_binary(mpfr_add, &part, &b->shortfall));
    take(shortfall, log_of_positive_sum(&a->shortfall, &part));
}

// 1 - a/(a + c) is c/(a + c), for a positive a and c.
static void shortfall_of_share(Bracket *shortfall, const Formula *formula, const Term *terms,
                               const Node *quotient) {
    const Term *a = &terms[quotient->operands[0]];
    const Node *sum = &formula->nodes[quotient->operands[1]];
    for (int k = 0; k < 2 && sum->kind == NODE_CALL && sum->function->binary == mpfr_add; k++) {
        const Term *same = &terms[sum->operands[k]], *c = &terms[sum->operands[!k]];
        bool equal = same == a || (bracket_is_point(&a->value) && bracket_is_point(&same->value) &&
                                   mpfr_equal_p(a->value.low, same->value.low));
        if (!equal || bracket_sign(&a->value) <= 0 || bracket_sign(&c->value) <= 0)
            continue;
        g_auto(Bracket) part = log_of_term(c);
        g_auto(Bracket) whole = log_of_term(&terms[quotient->operands[1]]);
        take(shortfall, bracket_binary(mpfr_sub, &part, &whole));
    }
}

static void find_shortfall(const Formula *formula, Term *terms, int index) {
    const Node *node = &formula->nodes[index];
    const Function *function = node->function;
    const Term *a = &terms[node->operands[0]], *b = &terms[node->operands[1]];
    Term *term = &terms[index];
    // Elsewhere little cancels, and the operands need not be finite.
    if (term->value.kind != BRACKET_OPEN || mpfr_cmpabs_ui(term->value.low, 2) > 0 ||
        !mpfr_regular_p(term->value.low) || mpfr_get_exp(term->value.low) < 0)
        return;
    if (function->unary)
        shortfall_of_unary(&term->shortfall, function->unary, a);
    else if (function->binary == mpfr_mul)
        shortfall_of_product(&term->shortfall, a, b);
    else if (function->binary == mpfr_pow && bracket_is_point(&b->value) &&
             mpfr_regular_p(b->value.low) && mpfr_cmp_ui(b->value.low, 2) == 0)
        shortfall_of_product(&term->shortfall, a, a);
    else if (function->binary == mpfr_div)
        shortfall_of_share(&term->shortfall, formula, terms, node);
}

static void use_logarithm(const Formula *formula, Term *terms, int index) {
    Term *term = &terms[index];
    int sign = find_logarithm(term, &formula->nodes[index], terms);
    if (sign == 0 || !bracket_is_finite(&term->logarithm)) {
        term->logarithm.kind = BRACKET_UNKNOWN;
        return;
    }
    g_auto(Bracket) value = bracket_unary(mpfr_exp, &term->logarithm);
    if (sign < 0)
        take(&value, bracket_unary(mpfr_neg, &value));
    bracket_intersect(&term->value, &value);
}

void term_use_logarithm(const Formula *formula, Term *terms, int index) {
    use_logarithm(formula, terms, index);
    find_shortfall(formula, terms, index);
}
