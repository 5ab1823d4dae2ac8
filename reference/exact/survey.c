#include "reference/exact/survey.h"

#include "reference/exact/bracket.h"
#include "reference/functions/recipes.h"
#include "reference/polynomial/polynomial.h"

#include <float.h>
#include <math.h>

enum {
    // An operand that grows by more than this over a stretch may come close to a singularity at 0.
    MOST_GROWTH = 4,
    // In radians. A wave that turns faster would be sampled too thinly.
    MOST_TURN = 64,
    MOST_CORNERS = 8, // a NaN, the ends and the landmarks,
};

// The signs that something may have, as a set.
enum { POSITIVE = 1, NEGATIVE = 2, EITHER = POSITIVE | NEGATIVE };

// The values of a node over the stretch.
typedef struct Extent {
    double low, high; // of those that are numbers, ends included; low > high if there are none
    bool has_nan;
    bool smooth;
    bool at_edge; // its operands reach a pole of its function, or the edge of the domain
    bool even;    // they are even integers
    int slope;    // the signs of its changes as x grows
    // The node that they are the values of, which is not this one after a choice; and if that adds
    // a positive constant to an earlier node, that one. Each counts from 1, and 0 is none.
    int source, exceeds;
} Extent;

static const Extent ANYTHING = {-INFINITY, INFINITY, .has_nan = true, .slope = EITHER};
static const Extent NOTHING = {.low = INFINITY, .high = -INFINITY};

static Extent constant(double low, double high) {
    return isnan(low) ? (Extent){NOTHING.low, NOTHING.high, .has_nan = true, .smooth = true}
                      : (Extent){low, high, .smooth = true};
}

static bool is_nan(const Extent *a) {
    return a->low > a->high;
}

static bool is_point(const Extent *a) {
    return is_nan(a) || (a->low == a->high && !a->has_nan);
}

static void include(Extent *a, Extent b) {
    a->low = fmin(a->low, b.low);
    a->high = fmax(a->high, b.high);
    a->has_nan |= b.has_nan;
}

// Whether it stays about as far from 0 as it is wide. Past 2^500 and below 2^-500, where doubles
// soon lose track of it, it has overflowed or vanished for any format that is swept.
static bool keeps_scale(const Extent *a) {
    double least = fmin(fabs(a->low), fabs(a->high)), most = fmax(fabs(a->low), fabs(a->high));
    return is_point(a) || (!a->has_nan && (a->low >= 0 || a->high <= 0) &&
                           (most <= MOST_GROWTH * least || least >= 0x1p500 || most <= 0x1p-500));
}

// The function at one point. It is not smooth at a pole.
static Extent value_at(const Function *function, const double *at) {
    MPFR_DECL_INIT(x, 53);
    MPFR_DECL_INIT(y, 53);
    MPFR_DECL_INIT(z, 53);
    MPFR_DECL_INIT(result, 53);
    mpfr_set_d(x, at[0], MPFR_RNDN);
    mpfr_set_d(y, at[1], MPFR_RNDN);
    mpfr_set_d(z, at[2], MPFR_RNDN);
    int ternary = function->unary    ? function->unary(result, x, MPFR_RNDD)
                  : function->binary ? function->binary(result, x, y, MPFR_RNDD)
                                     : function->ternary(result, x, y, z, MPFR_RNDD);
    bool is_pole = mpfr_inf_p(result) && !ternary && !isinf(at[0]) && !isinf(at[1]);
    double low = mpfr_get_d(result, MPFR_RNDD);
    if (ternary)
        mpfr_nextabove(result);
    Extent value = constant(low, mpfr_get_d(result, MPFR_RNDU));
    value.smooth = !is_pole;
    return value;
}

// The catalog's functions turn, end or have a pole only at these, the waves and gammas aside.
static const double LANDMARKS[] = {-1, -0.0, 0.0, 1, 2};

static bool holds(const Extent *a, double value) {
    return a->low <= value && value <= a->high;
}

static int corners_of(const Extent *a, double corners[MOST_CORNERS]) {
    int count = 0;
    if (a->has_nan)
        corners[count++] = NAN;
    if (is_nan(a))
        return count;
    corners[count++] = a->low;
    corners[count++] = a->high;
    // An end at 0 stands for values beside it, and so takes their sign.
    for (int i = count - 2; i < count && a->low < a->high; i++)
        corners[i] = corners[i] == 0 ? copysign(0, a->low + a->high) : corners[i];
    for (size_t i = 0; i < G_N_ELEMENTS(LANDMARKS); i++)
        if (a->low < LANDMARKS[i] && LANDMARKS[i] < a->high)
            corners[count++] = LANDMARKS[i];
    return count;
}

// For a function that is monotonic in each argument between the landmarks.
static Extent over_corners(const Function *function, const Extent *operands) {
    double corners[MAX_OPERANDS][MOST_CORNERS] = {0};
    int counts[MAX_OPERANDS] = {1, 1, 1};
    for (int i = 0; i < function->arity; i++)
        counts[i] = corners_of(&operands[i], corners[i]);
    Extent result = NOTHING;
    result.smooth = true;
    for (int i = 0; i < counts[0] * counts[1] * counts[2]; i++) {
        Extent value = value_at(function, (double[]){corners[0][i % counts[0]],
                                                     corners[1][i / counts[0] % counts[1]],
                                                     corners[2][i / counts[0] / counts[1]]});
        include(&result, value);
        result.at_edge |= !value.smooth;
    }
    result.at_edge |= result.has_nan && !is_nan(&result);
    return result;
}

static Extent smooth_if(Extent a, bool condition) {
    a.smooth &= condition;
    return a;
}

static Extent unbounded(bool smooth) {
    Extent result = ANYTHING;
    result.smooth = smooth;
    return result;
}

static Extent wave(const Function *function, const Extent *a, bool needs_values) {
    bool is_periodic = function->unary == mpfr_sinpi || function->unary == mpfr_cospi;
    double turn = a->even && is_periodic ? 0 : (a->high - a->low) * function->slope;
    Extent result = {-1, 1, .has_nan = a->has_nan || !isfinite(turn), .smooth = turn <= MOST_TURN};
    if (needs_values && turn < 2) {
        Extent end = value_at(function, (double[MAX_OPERANDS]){a->low});
        result.low = fmax(-1, nextafter(end.low - turn, -INFINITY));
        result.high = fmin(1, nextafter(end.high + turn, INFINITY));
    }
    return result;
}

static bool holds_landmark(const Extent *a) {
    return holds(a, -1) || holds(a, 0) || holds(a, 1) || holds(a, 2);
}

static Extent unary_call(const Function *function, const Extent *a, bool needs_values) {
    UnaryRecipe *recipe = function->unary;
    if (is_point(a) || recipe == mpfr_neg)
        return over_corners(function, a);
    if (function->shape == SHAPE_WAVE)
        return wave(function, a, needs_values);
    if (function->shape == SHAPE_STEPS || recipe == recipe_logb) {
        Extent result = over_corners(function, a);
        bool is_identity = a->even && function->shape == SHAPE_STEPS;
        return smooth_if(result, keeps_scale(a) && (is_point(&result) || is_identity));
    }
    if (function->shape != SHAPE_SPECIAL)
        return smooth_if(needs_values || holds_landmark(a) ? over_corners(function, a)
                                                           : unbounded(true),
                         keeps_scale(a));
    if (recipe == mpfr_gamma || recipe == recipe_lgamma || recipe == mpfr_digamma)
        return unbounded(keeps_scale(a) && (a->low > 0 || a->even || floor(a->high) < a->low));
    if (recipe == mpfr_y0 || recipe == mpfr_y1)
        return unbounded(keeps_scale(a) && (a->high < 0 || a->high - a->low <= MOST_TURN));
    // The tangent rises from one pole to the next.
    if (recipe == mpfr_tan && a->high - a->low < 1 &&
        value_at(function, (double[MAX_OPERANDS]){a->low}).low <=
            value_at(function, (double[MAX_OPERANDS]){a->high}).low)
        return over_corners(function, a);
    return ANYTHING;
}

static bool are_apart(const Extent *a, const Extent *b) {
    return is_nan(a) || is_nan(b) ||
           (!a->has_nan && !b->has_nan && (a->high < b->low || b->high < a->low));
}

static Extent binary_call(const Function *function, const Extent *operands) {
    BinaryRecipe *recipe = function->binary;
    const Extent *a = &operands[0], *b = &operands[1];
    if (recipe == mpfr_add || recipe == mpfr_sub || recipe == mpfr_mul) {
        Extent result = over_corners(function, operands);
        result.at_edge = false;
        return result;
    }
    if (recipe == mpfr_div)
        return smooth_if(over_corners(function, operands), keeps_scale(b));
    if (recipe == recipe_fmin || recipe == recipe_fmax || recipe == mpfr_dim)
        return smooth_if(over_corners(function, operands), are_apart(a, b));
    // A negative number has powers only at the integers, and a NaN has a sign.
    bool is_monotonic = recipe == mpfr_atan2 || recipe == mpfr_hypot || recipe == recipe_rhypot ||
                        (recipe == mpfr_pow && (a->low >= 0 || is_point(b))) ||
                        (recipe == recipe_ldexp && is_point(b)) ||
                        (recipe == recipe_copysign && !b->has_nan);
    return is_monotonic
               ? smooth_if(over_corners(function, operands), keeps_scale(a) && keeps_scale(b))
               : ANYTHING;
}

// A condition, which is 1 or 0.
static Extent decision(bool may_hold, bool may_fail) {
    bool certain = may_hold != may_fail;
    return (Extent){!may_fail, may_hold, .smooth = certain, .slope = certain ? 0 : EITHER};
}

static Extent truth_of(const Extent *a) {
    bool never = is_point(a) && a->low == 0, always = !holds(a, 0);
    return decision(!never, !always);
}

static Extent comparison(NodeKind kind, const Extent *a, const Extent *b) {
    bool numbers = !is_nan(a) && !is_nan(b);
    bool less = numbers && a->low < b->high, greater = numbers && b->low < a->high;
    bool equal = numbers && a->low <= b->high && b->low <= a->high;
    bool unordered = a->has_nan || b->has_nan;
    bool may_hold = kind == NODE_LESS ? less : kind == NODE_LESS_EQUAL ? less || equal : equal;
    bool may_fail = greater || unordered || (kind == NODE_LESS && equal) ||
                    (kind != NODE_LESS && kind != NODE_LESS_EQUAL && less);
    return kind == NODE_NOT_EQUAL ? decision(may_fail, may_hold) : decision(may_hold, may_fail);
}

static Extent choice(const Extent *condition, Extent if_true, Extent if_false) {
    Extent truth = truth_of(condition);
    if (truth.smooth)
        return truth.low ? if_true : if_false;
    include(&if_true, if_false);
    return (Extent){if_true.low, if_true.high, .has_nan = if_true.has_nan, .slope = EITHER};
}

// Every way of rounding keeps numbers in their order. What becomes of a NaN, and of a
// value that a format lacks is another matter.
static Extent rounded(const Format *format, const Extent *a) {
    bool is_plain = format_is_ieee(format);
    if (!is_plain && (a->has_nan || (!format->is_float && format->width > 32) ||
                      (format->powers_only && a->low <= 0)))
        return ANYTHING;
    Extent result = *a;
    result.source = result.exceeds = 0;
    result.low = format_to_double(format, format_from_double(format, a->low));
    result.high = format_to_double(format, format_from_double(format, a->high));
    if (isnan(result.low) || isnan(result.high))
        return ANYTHING;
    return smooth_if(result, is_point(&result) && keeps_scale(a));
}

static int signs_of(const Extent *a) {
    return (a->high > 0 ? POSITIVE : 0) | (a->low < 0 ? NEGATIVE : 0);
}

static int times(int a, int b) {
    return (a & b ? POSITIVE : 0) | (a & (b >> 1 | b << 1) & EITHER ? NEGATIVE : 0);
}

static int unary_slope(const Function *function, const Extent *a) {
    bool has_pole = signs_of(a) == EITHER && function->shape != SHAPE_SPECIAL &&
                    !value_at(function, (double[MAX_OPERANDS]){0}).smooth;
    switch (has_pole ? SHAPE_SPECIAL : function->shape) {
    case SHAPE_RISING:
    case SHAPE_STEPS:
        return POSITIVE;
    case SHAPE_FALLING:
        return NEGATIVE;
    case SHAPE_VALLEY:
        return signs_of(a);
    case SHAPE_PEAK:
        return times(signs_of(a), NEGATIVE);
    default:
        return EITHER;
    }
}

// By the chain rule, on signs alone.
static int slope_of(const Function *function, const Extent *operands) {
    const Extent *a = &operands[0], *b = &operands[1];
    BinaryRecipe *recipe = function->binary;
    int by_a = EITHER, by_b = EITHER;
    if (function->unary)
        by_a = unary_slope(function, a);
    if (recipe == mpfr_add || recipe == mpfr_sub) {
        by_a = POSITIVE;
        by_b = recipe == mpfr_add ? POSITIVE : NEGATIVE;
    } else if ((recipe == recipe_fmin || recipe == recipe_fmax) && !a->has_nan && !b->has_nan) {
        by_a = by_b = POSITIVE;
    } else if (recipe == mpfr_mul || (recipe == mpfr_div && signs_of(b) != EITHER)) {
        by_a = signs_of(b);
        by_b = times(signs_of(a), recipe == mpfr_mul ? POSITIVE : NEGATIVE);
    } else if (recipe == mpfr_pow && a->low >= 0) {
        by_a = signs_of(b);
        by_b = (a->high > 1 ? POSITIVE : 0) | (a->low < 1 ? NEGATIVE : 0);
    }
    return times(by_a, a->slope) | times(by_b, b->slope) | times(EITHER, operands[2].slope);
}

// Interval arithmetic forgets that a sigmoid, t / (1 + t), has the same t twice.
static void know_sigmoids(Extent *result, const Function *function, const Extent *operands) {
    const Extent *a = &operands[0], *b = &operands[1];
    if (function->binary == mpfr_add)
        result->exceeds = a->slope == 0 && a->low > 0   ? b->source
                          : b->slope == 0 && b->low > 0 ? a->source
                                                        : 0;
    if (function->binary == mpfr_div && b->exceeds && b->exceeds == a->source && a->low >= 0) {
        result->high = fmin(result->high, 1);
        result->slope = a->slope;
    }
}

static Extent call(const Function *function, const Extent *operands, bool needs_values) {
    Extent result = function->unary                 ? unary_call(function, operands, needs_values)
                    : function->binary              ? binary_call(function, operands)
                    : function->ternary == mpfr_fma ? over_corners(function, operands)
                                                    : ANYTHING;
    for (int i = 0; i < function->arity; i++)
        result.smooth &= operands[i].smooth;
    result.slope = slope_of(function, operands);
    know_sigmoids(&result, function, operands);
    return result;
}

static Extent leaf(const Reference *reference, const Node *node, Extent x) {
    if (node_is_integer(node))
        return ANYTHING;
    if (node->kind == NODE_ARGUMENT)
        return node->index == 0 ? x : ANYTHING;
    double low, high;
    if (node->kind == NODE_SCALAR)
        low = high = format_to_double(reference_scalar(reference, node->index),
                                      reference->scalars.bits[node->index]);
    else
        formula_constant_bounds(node, &low, &high);
    return constant(low, high);
}

static Extent operation(const Node *node, const Extent *operands, bool needs_values) {
    const Extent *a = &operands[0], *b = &operands[1];
    if (node_is_integer(node) && node->kind != NODE_CAST)
        return ANYTHING;
    switch (node->kind) {
    case NODE_CALL:
        return call(node->function, operands, needs_values);
    case NODE_CAST:
        return rounded(node->format, a);
    case NODE_LESS:
    case NODE_LESS_EQUAL:
    case NODE_EQUAL:
    case NODE_NOT_EQUAL:
        return comparison(node->kind, a, b);
    case NODE_AND:
        return choice(a, truth_of(b), constant(0, 0));
    case NODE_OR:
        return choice(a, constant(1, 1), truth_of(b));
    case NODE_NOT:
        return choice(a, constant(0, 0), constant(1, 1));
    case NODE_SELECT:
        return choice(a, *b, operands[2]);
    default:
        return ANYTHING;
    }
}

// Narrows the extent of a smooth node to that of a rough polynomial through MPFR's values. Doubles
// lose track of a node that cancels or overflows, such as exp(x) - 1 for a tiny x.
static void narrow_by_fit(const Reference *reference, int index, const Extent *x, Extent *extent) {
    enum { FAR = 600 }; // an exponent past those of keeps_scale
    Formula formula = *reference->formula;
    formula.count = index + 1;
    Reference part = *reference;
    part.formula = &formula;
    g_autoptr(Evaluator) evaluator = evaluator_new(&part);
    Fit fit = polynomial_fit(evaluator, &(FitRequest){.low = x->low,
                                                      .high = x->high,
                                                      .tolerance = 0x1p-12,
                                                      .floor = -FAR,
                                                      .negligible = -FAR,
                                                      .huge = FAR});
    double low = 0, high = power_of_two(-FAR);
    if (fit.kind == FIT_POLYNOMIAL) {
        double middle = fit.piece.coefficients[0].high, reach = fit.piece.error;
        for (int k = 1; k <= fit.piece.degree; k++)
            reach += fabs(fit.piece.coefficients[k].high);
        low = ldexp(middle - reach, fit.piece.exponent);
        high = ldexp(middle + reach, fit.piece.exponent);
    } else if (fit.kind == FIT_HUGE) {
        low = power_of_two(FAR);
        high = INFINITY;
    } else if (fit.kind != FIT_NEGLIGIBLE) {
        return;
    }
    *extent = fit.negative ? constant(-high, -low) : constant(low, high);
    extent->slope = EITHER;
}

typedef enum Purpose {
    FOR_VALUES,
    FOR_SMOOTHNESS, // the last node's values are of no use, which saves evaluating most formulas
    // The same with MPFR's help. An edge does not count, since operands reach one whenever they
    // are rounded to it, as in atanh(tanh(x)). Where smooth operands do have a pole or leave the
    // domain, the function bends over a wide stretch, and no polynomial fits it.
    FOR_FITTING,
} Purpose;

static Extent survey(Evaluator *evaluator, Extent x, Purpose purpose) {
    const Reference *reference = evaluator_reference(evaluator);
    const Formula *formula = reference->formula;
    g_autofree Extent *extents = g_new(Extent, formula->count);
    for (int i = 0; i < formula->count; i++) {
        const Node *node = &formula->nodes[i];
        Extent operands[MAX_OPERANDS] = {0};
        for (int k = 0; k < node->operand_count; k++)
            operands[k] = extents[node->operands[k]];
        bool needs_values = purpose == FOR_VALUES || i + 1 < formula->count;
        bool has_integer =
            node->operand_count && node_is_integer(&formula->nodes[node->operands[0]]);
        extents[i] = node->kind == NODE_CAST && node_is_integer(node) && has_integer ? ANYTHING
                     : node->operand_count ? operation(node, operands, needs_values)
                                           : leaf(reference, node, x);
        if (purpose != FOR_FITTING)
            extents[i].smooth &= !extents[i].at_edge;
        else if (needs_values && node->function && extents[i].smooth && !keeps_scale(&extents[i]))
            narrow_by_fit(reference, i, &x, &extents[i]);
        extents[i].source = extents[i].source ? extents[i].source : i + 1;
    }
    return extents[formula->count - 1];
}

static Extent stretch(double low, double high, bool even) {
    Extent x = constant(low, high);
    x.even = even;
    x.slope = POSITIVE;
    return x;
}

bool survey_is_smooth(Evaluator *evaluator, double low, double high, bool even) {
    return survey(evaluator, stretch(low, high, even), FOR_SMOOTHNESS).smooth;
}

bool survey_allows_fit(Evaluator *evaluator, double low, double high) {
    return survey_is_smooth(evaluator, low, high, false) ||
           (low < high && survey(evaluator, stretch(low, high, false), FOR_FITTING).smooth);
}

Survey survey_values(Evaluator *evaluator, double low, double high) {
    Extent values = survey(evaluator, stretch(low, high, false), FOR_VALUES);
    return (Survey){values.low, values.high,
                    values.slope == POSITIVE   ? 1
                    : values.slope == NEGATIVE ? -1
                                               : 0};
}
