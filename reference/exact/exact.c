#include "reference/exact/exact.h"

#include "reference/exact/term.h"
#include "reference/functions/recipes.h"
#include "reference/number/real.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEAST_PRECISION = 64, // holds any argument, scalar or cast exactly
    FORMULA_GUARD_BITS = 13,
    // How far a formula may cancel: this many bits, and this many times an argument's exponent.
    SPARE_BITS = 1024,
    SPARE_POWERS = 4,
    MOST_SPARE_BITS = 7168,
    HUGE_EXPONENT = 4096,
};

// How a node's term was last computed.
typedef struct Stamp {
    uint64_t pass;
    mpfr_prec_t precision;
    bool constant; // it depends on no argument
} Stamp;

struct Evaluator {
    Reference reference;
    const Formula *formula;
    bool single_call;
    Term *terms;
    Stamp *stamps;
    mpfr_t loaded[MAX_ARGUMENTS];
    mpfr_srcptr arguments[MAX_ARGUMENTS];
    Sample sample; // the same as bits, for those of a NaN; zeros where there are none
    uint64_t pass; // counts all passes
    int step;      // counts those since the start
    int bits, negligible;
    mpfr_prec_t precision;
    bool last; // no pass follows this one
    bool chose_a_zero;
};

typedef enum Truth { TRUTH_NO, TRUTH_YES, TRUTH_UNKNOWN } Truth;

static bool is_extreme(const Function *function) {
    return function->binary == recipe_fmin || function->binary == recipe_fmax;
}

bool reference_may_keep_nan(const Reference *reference) {
    const Function *function = formula_single_call(reference->formula);
    return function &&
           (is_extreme(function) || function->binary == mpfr_pow || function->binary == mpfr_hypot);
}

const Function *reference_on_bits(const Reference *reference) {
    const Function *function = formula_single_call(reference->formula);
    if (!function || !function->on_bits)
        return NULL;
    for (int k = 1; k < function->arity; k++)
        if (reference_argument(reference, k) != reference->input)
            return NULL;
    bool suits = function->arity == 1 || reference->output == reference->input;
    return suits ? function : NULL;
}

bool reference_check(const Reference *reference, GError **error) {
    if (reference->formula->result_count)
        return error_set(
            error, ERROR_INPUT,
            "a reference has one result; give each output its own, as in --ref 'NAME:=FORMULA'");
    return !reference->formula->scope.over_reals ||
           formula_check_over_reals(reference->formula, error);
}

Evaluator *evaluator_new(const Reference *reference) {
    real_widen_range();
    const Formula *formula = reference->formula;
    Evaluator *evaluator = g_new(Evaluator, 1);
    *evaluator = (Evaluator){.reference = *reference,
                             .formula = formula,
                             .single_call = formula_single_call(formula) != NULL,
                             .terms = g_new0(Term, formula->count),
                             .stamps = g_new0(Stamp, formula->count)};
    for (int i = 0; i < formula->count; i++) {
        const Node *node = &formula->nodes[i];
        evaluator->terms[i].value = bracket_new(LEAST_PRECISION);
        evaluator->terms[i].logarithm = bracket_new(LEAST_PRECISION);
        evaluator->terms[i].shortfall = bracket_new(LEAST_PRECISION);
        evaluator->stamps[i].constant = node->kind != NODE_ARGUMENT;
        for (int k = 0; k < node->operand_count; k++)
            evaluator->stamps[i].constant &= evaluator->stamps[node->operands[k]].constant;
    }
    for (int k = 0; k < MAX_ARGUMENTS; k++)
        mpfr_init2(evaluator->loaded[k], LEAST_PRECISION);
    return evaluator;
}

void evaluator_free(Evaluator *evaluator) {
    if (!evaluator)
        return;
    for (int i = 0; i < evaluator->formula->count; i++) {
        bracket_clear(&evaluator->terms[i].value);
        bracket_clear(&evaluator->terms[i].logarithm);
        bracket_clear(&evaluator->terms[i].shortfall);
    }
    for (int k = 0; k < MAX_ARGUMENTS; k++)
        mpfr_clear(evaluator->loaded[k]);
    g_free(evaluator->terms);
    g_free(evaluator->stamps);
    g_free(evaluator);
    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE);
}

const Reference *evaluator_reference(const Evaluator *evaluator) {
    return &evaluator->reference;
}

bool evaluator_chose_a_zero(const Evaluator *evaluator) {
    return evaluator->chose_a_zero;
}

static const Term *evaluate(Evaluator *evaluator, int index);

// The first pass is plain interval arithmetic, which is nearly always enough.
static bool is_proving(const Evaluator *evaluator) {
    return evaluator->step > 1;
}

static Truth truth_of(Evaluator *evaluator, int index) {
    const Bracket *value = &evaluate(evaluator, index)->value;
    if (value->kind == BRACKET_POINT)
        return mpfr_zero_p(value->low) ? TRUTH_NO : TRUTH_YES;
    return bracket_sign(value) ? TRUTH_YES : TRUTH_UNKNOWN;
}

static Truth compare(Evaluator *evaluator, const Node *node) {
    const Term *first = evaluate(evaluator, node->operands[0]);
    const Term *second = evaluate(evaluator, node->operands[1]);
    const Bracket *a = &first->value, *b = &second->value;
    if (bracket_is_nan(a) || bracket_is_nan(b) || bracket_is_less(b, a))
        return node->kind == NODE_NOT_EQUAL ? TRUTH_YES : TRUTH_NO;
    if (bracket_is_less(a, b))
        return node->kind == NODE_EQUAL ? TRUTH_NO : TRUTH_YES;
    if (a->kind == BRACKET_UNKNOWN || b->kind == BRACKET_UNKNOWN)
        return TRUTH_UNKNOWN;
    if (a == b || (a->kind == BRACKET_POINT && b->kind == BRACKET_POINT) ||
        (is_proving(evaluator) && term_proves_equal(first, second)))
        return node->kind == NODE_EQUAL || node->kind == NODE_LESS_EQUAL ? TRUTH_YES : TRUTH_NO;
    return TRUTH_UNKNOWN;
}

static Truth decide(Evaluator *evaluator, const Node *node) {
    if (node->kind != NODE_NOT && node->kind != NODE_AND && node->kind != NODE_OR)
        return compare(evaluator, node);
    Truth first = truth_of(evaluator, node->operands[0]);
    if (node->kind == NODE_NOT)
        return first == TRUTH_UNKNOWN ? first : first == TRUTH_NO ? TRUTH_YES : TRUTH_NO;
    Truth decisive = node->kind == NODE_OR ? TRUTH_YES : TRUTH_NO;
    if (first == decisive)
        return first;
    Truth second = truth_of(evaluator, node->operands[1]);
    return first == TRUTH_UNKNOWN && second != decisive ? first : second;
}

// Whether a node tests an integer that has no value. && and || look no further than C does.
static bool tests_no_value(Evaluator *evaluator, const Node *node) {
    for (int k = 0; k < node->operand_count; k++) {
        if (formula_needs_value(evaluator->formula, node, k) &&
            bracket_is_nan(&evaluate(evaluator, node->operands[k])->value))
            return true;
        if ((node->kind == NODE_AND || node->kind == NODE_OR) &&
            truth_of(evaluator, node->operands[0]) !=
                (node->kind == NODE_AND ? TRUTH_YES : TRUTH_NO))
            return false;
    }
    return false;
}

static void choose(Evaluator *evaluator, const Node *node, Term *term) {
    Truth truth = truth_of(evaluator, node->operands[0]);
    term->height = (Height){0};
    if (truth == TRUTH_UNKNOWN)
        return;
    const Term *chosen = evaluate(evaluator, node->operands[truth == TRUTH_YES ? 1 : 2]);
    bracket_copy(&term->value, &chosen->value);
    bracket_copy(&term->logarithm, &chosen->logarithm);
    bracket_copy(&term->shortfall, &chosen->shortfall);
    term->height = chosen->height;
}

// Inside a formula, a function on bits takes its operands rounded to the input format.
static void call_on_bits(Bracket *result, const Function *function, const Format *format,
                         const Bracket *const *operands) {
    uint64_t bits[MAX_OPERANDS] = {0};
    for (int k = 0; k < function->arity; k++) {
        bracket_round(result, format, operands[k]);
        if (result->kind != BRACKET_POINT) {
            result->kind = BRACKET_UNKNOWN;
            return;
        }
        bits[k] = real_round(format, result->low, 0);
    }
    real_from_bits(result->low, format, function->on_bits(format, bits));
}

static void call(Evaluator *evaluator, int index) {
    const Node *node = &evaluator->formula->nodes[index];
    const Function *function = node->function;
    Bracket *result = &evaluator->terms[index].value;
    const Bracket *operands[MAX_OPERANDS] = {0};
    for (int k = 0; k < function->arity; k++)
        operands[k] = &evaluate(evaluator, node->operands[k])->value;
    if (function->on_bits) {
        call_on_bits(result, function, scope_float(&evaluator->formula->scope), operands);
        return;
    }
    bracket_apply(result, function, operands);
    evaluator->chose_a_zero |= is_extreme(function) && bracket_is_zero(operands[0]) &&
                               bracket_is_zero(operands[1]) &&
                               !mpfr_signbit(operands[0]->low) != !mpfr_signbit(operands[1]->low);
    if (!is_proving(evaluator))
        return;
    term_use_identities(evaluator->formula, evaluator->terms, index);
    // Logarithms cost several calls a node, and seldom need more than a little precision.
    if (evaluator->step == 2 || evaluator->last)
        term_use_logarithm(evaluator->formula, evaluator->terms, index);
}

static void read_bits(Evaluator *evaluator, const Node *node, Bracket *result) {
    const Node *from = &evaluator->formula->nodes[node->operands[0]];
    const Bracket *value = &evaluate(evaluator, node->operands[0])->value;
    uint64_t bits = from->kind == NODE_ARGUMENT ? evaluator->sample.arguments[from->index]
                    : from->kind == NODE_SCALAR ? evaluator->reference.scalars.bits[from->index]
                                                : 0;
    if (format_is_nan(from->format, bits) || bracket_bits(result, from->format, value, &bits))
        bracket_from_bits(result, node->format, format_to_element(from->format, bits));
}

// A cast, from_bits or an integer operation.
static void convert(Evaluator *evaluator, const Node *node, Bracket *result) {
    const Node *from = &evaluator->formula->nodes[node->operands[0]];
    const Bracket *operands[MAX_OPERANDS] = {0};
    for (int k = 0; k < node->operand_count; k++)
        operands[k] = &evaluate(evaluator, node->operands[k])->value;
    uint64_t bits = 0;
    if (node->kind == NODE_INTEGER)
        bracket_integer(result, node->integer, node->format, operands);
    else if (node->kind == NODE_CAST && !(node_is_integer(node) && node_is_integer(from)))
        bracket_round(result, node->format, operands[0]);
    else if (bracket_bits(result, from->format, operands[0], &bits))
        bracket_from_bits(result, node->format,
                          format_from_element(node->format, format_extend(from->format, bits)));
}

static void load(const Evaluator *evaluator, const Node *node, Bracket *value) {
    int ternary = 0;
    if (node->kind == NODE_ARGUMENT) {
        ternary = mpfr_set(value->low, evaluator->arguments[node->index], MPFR_RNDN);
    } else if (node->kind == NODE_SCALAR) {
        const Reference *reference = &evaluator->reference;
        real_from_bits(value->low, reference_scalar(reference, node->index),
                       reference->scalars.bits[node->index]);
    } else if (node->kind == NODE_LITERAL) {
        real_parse(value->low, node->literal, &ternary);
        ternary = -ternary;
    } else if (node->kind == NODE_PI) {
        ternary = mpfr_const_pi(value->low, MPFR_RNDN);
    } else {
        mpfr_set_ui(value->high, 1, MPFR_RNDN);
        ternary = mpfr_exp(value->low, value->high, MPFR_RNDN);
    }
    bracket_from_ternary(value, ternary);
}

// Computes a node when it is first needed in a pass, so a branch that is not taken costs nothing.
static const Term *evaluate(Evaluator *evaluator, int index) {
    const Node *node = &evaluator->formula->nodes[index];
    Term *term = &evaluator->terms[index];
    Stamp *stamp = &evaluator->stamps[index];
    if (stamp->pass == evaluator->pass ||
        (stamp->constant && stamp->precision == evaluator->precision && !is_proving(evaluator)))
        return term;
    stamp->pass = evaluator->pass;
    stamp->precision = evaluator->precision;
    bracket_reset(&term->value, evaluator->precision);
    bracket_reset(&term->logarithm, evaluator->precision);
    bracket_reset(&term->shortfall, evaluator->precision);

    if (tests_no_value(evaluator, node)) {
        bracket_set(&term->value, NAN);
    } else if (node->kind == NODE_SELECT) {
        choose(evaluator, node, term);
        return term;
    } else if (node->operand_count == 0) {
        load(evaluator, node, &term->value);
    } else if (node->kind == NODE_CALL) {
        call(evaluator, index);
    } else if (node->kind == NODE_BITS) {
        read_bits(evaluator, node, &term->value);
    } else if (node->format) {
        convert(evaluator, node, &term->value);
    } else {
        Truth truth = decide(evaluator, node);
        if (truth != TRUTH_UNKNOWN)
            bracket_set(&term->value, truth == TRUTH_YES);
    }
    if (is_proving(evaluator))
        term_use_height(evaluator->formula, evaluator->terms, index);
    return term;
}

// A formula cancels most where an argument is far from 1, so that sets the last step, and the
// first that makes a leap: the second for a large argument, whose logarithms need it, else the
// third.
static void raise_precision(Evaluator *evaluator) {
    long distance = 0, longest = 0;
    bool leap = evaluator->step > 2;
    for (int k = 0; k < evaluator->formula->arity; k++) {
        mpfr_srcptr argument = evaluator->arguments[k];
        longest = MAX(longest, mpfr_get_prec(argument));
        mpfr_exp_t exponent = mpfr_regular_p(argument) ? mpfr_get_exp(argument) : 0;
        distance = MAX(distance, MIN(labs(exponent), MOST_SPARE_BITS));
        leap |= exponent > evaluator->precision;
    }
    long spare = SPARE_BITS + SPARE_POWERS * distance + labs(evaluator->negligible);
    long most = evaluator->bits + longest + MIN(spare, MOST_SPARE_BITS);
    long next = MAX(2 * evaluator->precision, longest);
    if (leap)
        next = MAX(next, evaluator->bits + distance + 2L * FORMULA_GUARD_BITS);
    evaluator->last = next + next / 4 >= most;
    evaluator->precision = evaluator->last ? most : next;
}

static void start(Evaluator *evaluator, int bits, int negligible) {
    evaluator->bits = bits;
    evaluator->negligible = negligible;
    evaluator->precision =
        MAX(bits + (evaluator->single_call ? 2 : FORMULA_GUARD_BITS), LEAST_PRECISION);
    evaluator->step = 0;
    evaluator->last = false;
    evaluator->chose_a_zero = false;
}

void evaluator_start(Evaluator *evaluator, const Sample *sample, int bits, int negligible) {
    for (int k = 0; k < evaluator->formula->arity; k++) {
        real_from_bits(evaluator->loaded[k], reference_argument(&evaluator->reference, k),
                       sample->arguments[k]);
        evaluator->arguments[k] = evaluator->loaded[k];
    }
    evaluator->sample = *sample;
    start(evaluator, bits, negligible);
}

bool evaluator_next(Evaluator *evaluator, Enclosure *enclosure) {
    while (!evaluator->last) {
        evaluator->pass++;
        if (++evaluator->step > 1)
            raise_precision(evaluator);
        const Bracket *value = &evaluate(evaluator, evaluator->formula->count - 1)->value;
        if (value->kind != BRACKET_UNKNOWN) {
            evaluator->last |= value->kind == BRACKET_POINT;
            *enclosure = (Enclosure){value->low, bracket_high(value)};
            return true;
        }
    }
    return false;
}

static bool is_tight(const Enclosure *enclosure, int bits, int negligible) {
    if (enclosure->low == enclosure->high)
        return true;
    bool negative = mpfr_signbit(enclosure->low);
    if (negative != (mpfr_signbit(enclosure->high) != 0))
        return false;
    mpfr_srcptr inner = negative ? enclosure->high : enclosure->low;
    mpfr_srcptr outer = negative ? enclosure->low : enclosure->high;
    if ((mpfr_regular_p(outer) && mpfr_get_exp(outer) <= negligible) ||
        (mpfr_regular_p(inner) && mpfr_get_exp(inner) > HUGE_EXPONENT))
        return true;
    MPFR_DECL_INIT(width, 32);
    mpfr_sub(width, enclosure->high, enclosure->low, MPFR_RNDU);
    return mpfr_regular_p(width) && mpfr_regular_p(inner) &&
           mpfr_get_exp(width) < mpfr_get_exp(inner) - bits;
}

static bool tighten(Evaluator *evaluator, Enclosure *enclosure) {
    while (evaluator_next(evaluator, enclosure))
        if (is_tight(enclosure, evaluator->bits, evaluator->negligible))
            return true;
    return false;
}

bool evaluator_enclose_sample(Evaluator *evaluator, const Sample *sample, int bits, int negligible,
                              Enclosure *enclosure) {
    evaluator_start(evaluator, sample, bits, negligible);
    return tighten(evaluator, enclosure);
}

bool evaluator_enclose(Evaluator *evaluator, const mpfr_srcptr *arguments, int bits, int negligible,
                       Enclosure *enclosure) {
    evaluator->sample = (Sample){0};
    start(evaluator, bits, negligible);
    for (int k = 0; k < evaluator->formula->arity; k++) {
        evaluator->arguments[k] = arguments[k];
        evaluator->precision = MAX(evaluator->precision, mpfr_min_prec(arguments[k]));
    }
    return tighten(evaluator, enclosure);
}
