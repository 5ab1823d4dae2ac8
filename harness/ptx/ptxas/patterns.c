// Pairs of instructions for which ptxas uses one that gives other bits at some inputs.
#include "harness/ptx/ptxas/graph.h"

#include <math.h>

// The lesser or the greater of a value and a constant.
typedef struct Clamp {
    bool is_minimum;
    bool keeps_nan;
    size_t operand; // the index of the value among the instruction's operands; 0 if it is no bound
    double limit;
} Clamp;

// The same value, also where several instructions may have written it.
static bool reads_same(const GraphNode *a, size_t in_a, const GraphNode *b, size_t in_b) {
    const PtxOperand *first = &a->instruction->operands[in_a + 1];
    const PtxOperand *second = &b->instruction->operands[in_b + 1];
    return source_equal(&a->sources[in_a], &b->sources[in_b]) ||
           (!a->sources[in_a].node && !b->sources[in_b].node && a->stretch == b->stretch &&
            first->kind == PTX_OPERAND_REGISTER && second->kind == PTX_OPERAND_REGISTER &&
            first->index == second->index);
}

// A choice between an f32 and the constant that it is compared with, as in x > 0 ? x : 0.
static Clamp bound_of_selection(const GraphNode *node) {
    const PtxType *f32 = ptx_type("f32");
    const GraphNode *test = source_plain(&node->sources[2]);
    if (!node_is(test, "setp", 2) || node_type(test) != f32 || node_only_user(test) != node)
        return (Clamp){0};
    size_t tested = test->sources[0].constancy ? 1 : 0, chosen = node->sources[0].constancy ? 1 : 0;
    double limit = constant_value(&test->sources[1 - tested], f32);
    const char *comparison = ptx_modifier_among(test->instruction, "lt le gt ge ltu leu gtu geu");
    if (!comparison || isnan(limit) || !reads_same(test, tested, node, chosen) ||
        !source_equal(&test->sources[1 - tested], &node->sources[1 - chosen]))
        return (Clamp){0};
    bool holds_below = (comparison[0] == 'l') == (tested == 0);
    bool holds_at_limit = comparison[1] == 'e', holds_for_nan = comparison[2] == 'u';
    // min and max put -0 below +0, so the comparison must too.
    if (limit == 0 && (signbit(limit) || holds_below != holds_at_limit))
        return (Clamp){0};
    return (Clamp){holds_below == (chosen == 0), holds_for_nan == (chosen == 0), chosen + 1, limit};
}

static Clamp bound_of(const GraphNode *node) {
    if (!node)
        return (Clamp){0};
    if (ptx_is(node->instruction, "selp") && node->instruction->type_count &&
        node->instruction->operand_count == 4)
        return bound_of_selection(node);
    if (!node_is(node, "min max", 2) || node_has(node, "abs"))
        return (Clamp){0};
    size_t value = node->sources[0].constancy ? 1 : 0;
    return (Clamp){node_is(node, "min", 2), node_has(node, "NaN"), value + 1,
                   constant_value(&node->sources[1 - value], node_type(node))};
}

static bool is_end_of_unit_range(const Clamp *bound) {
    return bound->operand && !bound->keeps_nan && bound->limit == (bound->is_minimum ? 1 : 0);
}

// A clamp to [0, 1] becomes .sat, which makes NaN 0 even where max(min(NaN, 1), 0) would be 1.
static bool saturate(Graph *graph, const GraphNode *node, const Clamp *bound) {
    const GraphNode *inner = source_plain(&node->sources[bound->operand - 1]);
    Clamp other = bound_of(inner);
    const PtxType *type = ptx_is(node->instruction, "selp") ? ptx_type("f32") : node_type(node);
    if (!is_end_of_unit_range(bound) || !is_end_of_unit_range(&other) ||
        bound->is_minimum == other.is_minimum || node_type(inner)->bits != type->bits ||
        !ptx_is_listed(type->name, "f16 f32 f64"))
        return false;
    PtxOperand value =
        editor_save(graph->editor, inner->index, &inner->instruction->operands[other.operand]);
    editor_replace(graph->editor, node->index, OPERANDS(value), "cvt%s.sat.%s.%s",
                   editor_ftz(node->instruction), type->name, type->name);
    return true;
}

// A selection becomes min or max, without the .ftz of its comparison.
static void replace_bound(Graph *graph, const GraphNode *node) {
    Clamp bound = bound_of(node);
    if (!bound.operand || saturate(graph, node, &bound) || !ptx_is(node->instruction, "selp"))
        return;
    editor_replace(
        graph->editor, node->index,
        OPERANDS(node->instruction->operands[bound.operand], editor_f32((float)bound.limit)),
        "%s%s.f32", bound.is_minimum ? "min" : "max", bound.keeps_nan ? ".NaN" : "");
}

static bool is_unit_operation(const GraphNode *node, const char *opcode) {
    return node_is(node, opcode, 1) && node_type(node) == ptx_type("f32") &&
           node_has(node, "approx") && node_has(node, "ftz");
}

// 1 / 2^x becomes 2^-x.
static void replace_reciprocal_of_power(Graph *graph, const GraphNode *node) {
    const GraphNode *power = source_plain(&node->sources[0]);
    if (!is_unit_operation(node, "rcp") || !is_unit_operation(power, "ex2") ||
        node_only_user(power) != node)
        return;
    PtxOperand negated = editor_insert(graph->editor, power->index,
                                       OPERANDS(power->instruction->operands[1]), "neg.f32");
    editor_replace(graph->editor, node->index, OPERANDS(negated), "ex2.approx.ftz.f32");
}

// 1 / rsqrt(1 / x) becomes rsqrt(x).
static void replace_root_between_reciprocals(Graph *graph, const GraphNode *node) {
    const GraphNode *root = source_plain(&node->sources[0]);
    const GraphNode *inner =
        is_unit_operation(root, "rsqrt") ? source_plain(&root->sources[0]) : NULL;
    if (!inner || !is_unit_operation(inner, "rcp") || !is_unit_operation(node, "rcp"))
        return;
    PtxOperand x = editor_save(graph->editor, inner->index, &inner->instruction->operands[1]);
    editor_replace(graph->editor, node->index, OPERANDS(x), "rsqrt.approx.ftz.f32");
}

void patterns_replace(Graph *graph) {
    for (const GraphNode *node = graph->nodes; node < graph->nodes + graph->count; node++) {
        if (node->result.node != node || !node->instruction->type_count)
            continue;
        replace_bound(graph, node);
        replace_reciprocal_of_power(graph, node);
        replace_root_between_reciprocals(graph, node);
    }
}
