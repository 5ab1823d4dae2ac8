// What a bracket is, and what can be read from it. The functions are in bracket_apply.c.
#include "reference/exact/bracket.h"

Bracket bracket_new(mpfr_prec_t precision) {
    Bracket bracket = {.kind = BRACKET_UNKNOWN};
    mpfr_init2(bracket.low, precision);
    mpfr_init2(bracket.high, precision);
    return bracket;
}

void bracket_clear(Bracket *bracket) {
    mpfr_clear(bracket->low);
    mpfr_clear(bracket->high);
}

void bracket_reset(Bracket *bracket, mpfr_prec_t precision) {
    bracket->kind = BRACKET_UNKNOWN;
    mpfr_set_prec(bracket->low, precision);
    mpfr_set_prec(bracket->high, precision);
}

void bracket_open(Bracket *bracket) {
    bracket->kind = BRACKET_OPEN;
    if (mpfr_zero_p(bracket->low))
        mpfr_set_zero(bracket->low, 1);
    if (mpfr_zero_p(bracket->high))
        mpfr_set_zero(bracket->high, -1);
}

void bracket_close(Bracket *bracket) {
    mpfr_nextbelow(bracket->low);
    mpfr_nextabove(bracket->high);
    bracket_open(bracket);
}

void bracket_from_ternary(Bracket *bracket, int ternary) {
    if (ternary == 0) {
        bracket->kind = BRACKET_POINT;
        return;
    }
    mpfr_set(bracket->high, bracket->low, MPFR_RNDN);
    if (ternary > 0)
        mpfr_nextbelow(bracket->low);
    else
        mpfr_nextabove(bracket->high);
    bracket_open(bracket);
}

void bracket_set(Bracket *bracket, double value) {
    bracket_from_ternary(bracket, mpfr_set_d(bracket->low, value, MPFR_RNDN));
}

void bracket_copy(Bracket *to, const Bracket *from) {
    if (from->kind == BRACKET_POINT) {
        bracket_from_ternary(to, mpfr_set(to->low, from->low, MPFR_RNDN));
        return;
    }
    mpfr_set(to->low, from->low, MPFR_RNDD);
    mpfr_set(to->high, from->high, MPFR_RNDU);
    to->kind = from->kind;
}

void bracket_intersect(Bracket *bracket, const Bracket *other) {
    if (bracket->kind == BRACKET_POINT || other->kind == BRACKET_UNKNOWN)
        return;
    if (bracket->kind == BRACKET_UNKNOWN || other->kind == BRACKET_POINT) {
        bracket_copy(bracket, other);
        return;
    }
    mpfr_max(bracket->low, bracket->low, other->low, MPFR_RNDD);
    mpfr_min(bracket->high, bracket->high, other->high, MPFR_RNDU);
    bracket_open(bracket);
}

bool bracket_is_nan(const Bracket *bracket) {
    return bracket->kind == BRACKET_POINT && mpfr_nan_p(bracket->low);
}

bool bracket_is_finite(const Bracket *bracket) {
    return bracket->kind == BRACKET_OPEN ||
           (bracket->kind == BRACKET_POINT && mpfr_number_p(bracket->low));
}

int bracket_sign(const Bracket *bracket) {
    if (bracket->kind == BRACKET_UNKNOWN || bracket_is_nan(bracket) ||
        bracket_straddles(bracket, 0) || bracket_is_zero(bracket))
        return 0;
    return mpfr_signbit(bracket->low) ? -1 : 1;
}

bool bracket_straddles(const Bracket *bracket, double number) {
    return bracket->kind == BRACKET_OPEN && mpfr_cmp_d(bracket->low, number) < 0 &&
           mpfr_cmp_d(bracket->high, number) > 0;
}

bool bracket_is_less(const Bracket *a, const Bracket *b) {
    if (a->kind == BRACKET_UNKNOWN || b->kind == BRACKET_UNKNOWN)
        return false;
    bool points = a->kind == BRACKET_POINT && b->kind == BRACKET_POINT;
    return (points ? mpfr_less_p : mpfr_lessequal_p)(bracket_high(a), b->low);
}

void bracket_at(Bracket *result, const Function *function, const mpfr_srcptr *arguments) {
    const mpfr_srcptr *x = arguments;
    bracket_from_ternary(result, function->arity == 1
                                     ? function->unary(result->low, x[0], MPFR_RNDN)
                                 : function->arity == 2
                                     ? function->binary(result->low, x[0], x[1], MPFR_RNDN)
                                     : function->ternary(result->low, x[0], x[1], x[2], MPFR_RNDN));
}
