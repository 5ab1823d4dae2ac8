// The separation bound of Burnikel, Funke, Mehlhorn, Schirra and Schmitt, with powers of two kept
// apart: a number of known height that is not 0 is at least
// 2^(scale - (degree - 1) numerator - denominator) in magnitude.
#include "reference/exact/term.h"
#include "reference/functions/recipes.h"

#include <math.h>
#include <string.h>

// Past these, doubles would not hold a height exactly enough, and no precision could use it.
#define MAX_HEIGHT 1e6
enum { MAX_ROOT = 64 };

static const Height unknown = {0};

static Height of_point(mpfr_srcptr number) {
    if (!mpfr_regular_p(number))
        return (Height){.degree = mpfr_zero_p(number) != 0};
    double bits = (double)mpfr_min_prec(number);
    return (Height){1, (double)mpfr_get_exp(number) - bits, bits > 1 ? bits : 0, 0};
}

// A decimal literal is a whole number times 2^k 5^k.
static Height of_literal(const char *literal) {
    if (strpbrk(literal, "xX"))
        return unknown;
    double digits = (double)strcspn(literal, "eE"), whole = (double)strcspn(literal, ".eE");
    double k = literal[(size_t)digits] ? g_ascii_strtod(literal + (size_t)digits + 1, NULL) : 0;
    k -= digits > whole ? digits - whole - 1 : 0;
    return (Height){1, k, 3.33 * digits + 2.33 * fmax(k, 0), 2.33 * fmax(-k, 0)};
}

static Height product(Height a, Height b) {
    return (Height){a.degree * b.degree, a.scale + b.scale, a.numerator + b.numerator,
                    a.denominator + b.denominator};
}

static Height sum(Height a, Height b) {
    double scale = fmin(a.scale, b.scale);
    return (Height){a.degree * b.degree, scale,
                    1 + fmax(a.scale - scale + a.numerator + b.denominator,
                             b.scale - scale + b.numerator + a.denominator),
                    a.denominator + b.denominator};
}

// To the power p/q. The root of 2^r U/L is that of 2^r U L^(q-1), over L.
static Height power(Height a, double p, double q) {
    double u = fabs(p) * (p < 0 ? a.denominator : a.numerator);
    double l = fabs(p) * (p < 0 ? a.numerator : a.denominator);
    double scale = floor(a.scale * p / q);
    return (Height){a.degree * q, scale, (a.scale * p - scale * q + u + (q - 1) * l) / q, l};
}

// Whether a number of this height, which is within `width` of 0, is 0.
static bool is_zero(Height height, mpfr_srcptr width) {
    double least = height.scale - (height.degree - 1) * height.numerator - height.denominator;
    return height.degree > 0 && mpfr_regular_p(width) && (double)mpfr_get_exp(width) < least - 1;
}

// The only dyadic number tried is the one that has at most half of the bracket's bits.
static void snap(Term *term) {
    Bracket *value = &term->value;
    if (value->kind != BRACKET_OPEN || term->height.degree == 0)
        return;
    MPFR_DECL_INIT(width, 32);
    mpfr_sub(width, value->high, value->low, MPFR_RNDU);
    if (bracket_straddles(value, 0)) {
        if (is_zero(term->height, width))
            bracket_set(value, 0);
        return;
    }
    g_auto(Bracket) near = bracket_new(bracket_precision(value) / 2);
    mpfr_set(near.low, value->low, MPFR_RNDN);
    near.kind = BRACKET_POINT;
    if (mpfr_less_p(value->low, near.low) && mpfr_less_p(near.low, value->high) &&
        is_zero(sum(term->height, of_point(near.low)), width))
        bracket_copy(value, &near);
}

bool term_proves_equal(const Term *a, const Term *b) {
    g_auto(Bracket) difference = bracket_binary(mpfr_sub, &a->value, &b->value);
    if (!bracket_straddles(&difference, 0))
        return false;
    MPFR_DECL_INIT(width, 32);
    mpfr_sub(width, difference.high, difference.low, MPFR_RNDU);
    return is_zero(sum(a->height, b->height), width);
}

// pow is algebraic where its exponent is a fraction.
static Height of_pow(const Term *base, const Term *exponent) {
    if (base->height.degree == 0 || exponent->height.degree == 0)
        return unknown;
    double rough = mpfr_get_d(exponent->value.low, MPFR_RNDN);
    for (int q = 1; q <= MAX_ROOT; q++) {
        double p = rint(rough * q);
        if (!(fabs(rough * q - p) < 1e-9 && fabs(p) < MAX_HEIGHT))
            continue;
        g_auto(Bracket) factor = bracket_new(53);
        bracket_set(&factor, q);
        Term multiple = {.value = bracket_binary(mpfr_mul, &exponent->value, &factor),
                         .height = product(exponent->height, of_point(factor.low))};
        snap(&multiple);
        bool whole = multiple.value.kind == BRACKET_POINT && mpfr_cmp_d(multiple.value.low, p) == 0;
        bracket_clear(&multiple.value);
        return whole ? power(base->height, p, q) : unknown;
    }
    return unknown;
}

static Height of_call(const Node *node, const Term *terms) {
    const Function *function = node->function;
    UnaryRecipe *unary = function->unary;
    BinaryRecipe *binary = function->binary;
    Height a = terms[node->operands[0]].height, b = terms[node->operands[1]].height;
    if (unary == mpfr_neg || unary == mpfr_abs || binary == recipe_copysign)
        return a;
    if (unary == recipe_rcp)
        return power(a, -1, 1);
    if (unary == mpfr_sqrt || unary == recipe_rsqrt)
        return power(a, unary == mpfr_sqrt ? 1 : -1, 2);
    if (unary == mpfr_cbrt || unary == recipe_rcbrt)
        return power(a, unary == mpfr_cbrt ? 1 : -1, 3);
    if (binary == mpfr_add || binary == mpfr_sub)
        return sum(a, b);
    if (binary == mpfr_mul || binary == mpfr_div)
        return product(a, binary == mpfr_mul ? b : power(b, -1, 1));
    if (binary == mpfr_hypot || binary == recipe_rhypot)
        return power(sum(power(a, 2, 1), power(b, 2, 1)), binary == mpfr_hypot ? 1 : -1, 2);
    if (binary == mpfr_pow)
        return of_pow(&terms[node->operands[0]], &terms[node->operands[1]]);
    if (function->ternary == mpfr_fma)
        return sum(product(a, b), terms[node->operands[2]].height);
    return unknown;
}

static Term snapped(Bracket value, Height height) {
    Term term = {.value = value, .height = height};
    snap(&term);
    return term;
}

static bool is_algebraic_and_not_zero(const Term *term) {
    return term->height.degree > 0 && bracket_is_finite(&term->value) &&
           bracket_sign(&term->value) != 0;
}

// fmod and remainder are a - n b, where n is a / b rounded. No bracket tells n if a / b is exactly
// where that rounding jumps, as in fmod(0.5, 0.1), but the quotient's height does.
static void use_modulo(Term *term, BinaryRecipe *recipe, const Term *a, const Term *b) {
    term->height = unknown;
    if (!is_algebraic_and_not_zero(a) || !is_algebraic_and_not_zero(b))
        return;
    g_auto(Bracket) quotient = snapped(bracket_binary(mpfr_div, &a->value, &b->value),
                                       product(a->height, power(b->height, -1, 1)))
                                   .value;
    g_auto(Bracket) whole = bracket_new(bracket_precision(&quotient));
    Function rounding = {.arity = 1,
                         .unary = recipe == mpfr_fmod ? mpfr_rint_trunc : recipe_rint,
                         .shape = SHAPE_STEPS};
    bracket_apply(&whole, &rounding, (const Bracket *[]){&quotient});
    if (!bracket_is_point(&whole))
        return;
    if (bracket_is_point(&quotient) && mpfr_integer_p(quotient.low)) {
        bracket_set(&term->value, bracket_sign(&a->value) * 0.0);
        return;
    }
    g_auto(Bracket) multiple = bracket_binary(mpfr_mul, &whole, &b->value);
    g_auto(Bracket) rest = bracket_binary(mpfr_sub, &a->value, &multiple);
    bracket_copy(&term->value, &rest);
    term->height = sum(a->height, product(of_point(whole.low), b->height));
    snap(term);
}

void term_use_height(const Formula *formula, Term *terms, int index) {
    const Node *node = &formula->nodes[index];
    Term *term = &terms[index];
    BinaryRecipe *binary = node->kind == NODE_CALL ? node->function->binary : NULL;
    if ((binary == mpfr_fmod || binary == mpfr_remainder) && !bracket_is_point(&term->value)) {
        use_modulo(term, binary, &terms[node->operands[0]], &terms[node->operands[1]]);
    } else if (term->value.kind == BRACKET_OPEN) {
        term->height = node->kind == NODE_LITERAL ? of_literal(node->literal)
                       : node->kind == NODE_CALL  ? of_call(node, terms)
                                                  : unknown;
        snap(term);
    }
    if (term->value.kind == BRACKET_POINT)
        term->height = of_point(term->value.low);
    Height height = term->height;
    if (term->value.kind == BRACKET_UNKNOWN ||
        !(height.degree + fabs(height.scale) + height.numerator + height.denominator < MAX_HEIGHT))
        term->height = unknown;
}
