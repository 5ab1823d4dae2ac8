#include "harness/measure/inputs/ties.h"

#include "kernels/ops.h"

#include <math.h>

// Up to this width the values themselves are tried too, which is where directed roundings jump.
enum { WIDEST_WITH_VALUES = 16, WITH_NEIGHBOURS = 3 };

static bool only_limits(const Node *node) {
    IntegerOp op = node->function->integer;
    return op == INTEGER_MIN || op == INTEGER_MAX || op == INTEGER_NEG || op == INTEGER_ABS;
}

static int digits(const Format *format) {
    return format->is_float ? format->precision : format->width;
}

// The coarsest format that x passes through, or NULL if it is no conversion.
static const Format *target_of(const Case *c) {
    const Format *input = c->subject.input, *target = c->subject.output;
    // A formula that is its own reference has lost its casts there.
    Scope scope = c->reference.formula->scope;
    scope.over_reals = false;
    g_autoptr(Formula) formula = ops_parse(c->reference.formula->text, &scope, NULL);
    for (const Node *node = formula->nodes; node < formula->nodes + formula->count; node++) {
        if (node->kind == NODE_CALL && !only_limits(node))
            return NULL;
        if (node->kind == NODE_CAST && node->format->width < target->width)
            target = format_plain(node->format);
    }
    bool coarser = digits(target) < input->precision && target->width <= 32;
    return c->subject.arity == 1 && coarser ? target : NULL;
}

bool ties_exist(const Case *c) {
    return target_of(c) != NULL;
}

static void append_with_neighbours(const Case *c, double value, GArray *samples) {
    const Format *input = c->subject.input;
    Range range = c->inputs.ranges[0];
    uint64_t middle = format_rank(input, format_from_double(input, value));
    for (uint64_t rank = middle - 1; rank != middle + 2; rank++) {
        Sample sample = {.arguments = {format_from_rank(input, rank & format_mask(input))}};
        if (!range.given || (rank >= range.low_rank && rank <= range.high_rank))
            g_array_append_val(samples, sample);
    }
}

// Halfway from a value to the next one away from zero, which need not exist.
static double tie_beyond(const Format *format, double value) {
    if (!format->is_float)
        return value + copysign(0.5, value);
    int exponent = value == 0 ? format->emin : MAX(ilogb(value), format->emin);
    return value + copysign(ldexp(1, exponent - format->precision), value);
}

// The rank of the target's value next to an end of the range of x, one step outward.
static uint64_t rank_near(const Format *target, const Format *input, uint64_t end, int outward) {
    double value = format_to_double(input, format_from_rank(input, end));
    value = CLAMP(value, format_lowest(target), format_highest(target));
    uint64_t rank = format_rank(target, format_from_double(target, value));
    return outward < 0 ? rank - (rank > 0) : rank + (rank < format_mask(target));
}

void ties_append(const Case *c, uint64_t room, GArray *samples) {
    const Format *target = target_of(c), *input = c->subject.input;
    if (!target)
        return;
    Range range = c->inputs.ranges[0];
    uint64_t first = range.given ? rank_near(target, input, range.low_rank, -1) : 0;
    uint64_t last =
        range.given ? rank_near(target, input, range.high_rank, 1) : format_mask(target);
    bool with_values = target->width <= WIDEST_WITH_VALUES;
    uint64_t each = (uint64_t)WITH_NEIGHBOURS << with_values, needed = (last - first + 2) * each;
    if (room < 4 * each)
        return;
    // An odd stride meets ties that go up and ties that go down.
    uint64_t stride = needed <= room ? 1 : (2 * needed / room + 1) | 1;
    for (uint64_t rank = first; rank <= last; rank += stride) {
        double value = format_to_double(target, format_from_rank(target, rank));
        if (!isfinite(value))
            continue;
        append_with_neighbours(c, tie_beyond(target, value), samples);
        if (with_values)
            append_with_neighbours(c, value, samples);
    }
    // A format with one zero has a tie on each side of it.
    if (!format_is_zero(target, format_sign_bit(target)))
        append_with_neighbours(c, tie_beyond(target, -0.0), samples);
}
