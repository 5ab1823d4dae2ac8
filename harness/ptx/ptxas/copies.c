// Instructions that ptxas sees through, so that a product can be fused on their far side.
#include "harness/ptx/ptxas/graph.h"

#include <math.h>

static bool packs(const GraphNode *node) {
    return node && ptx_is(node->instruction, "mov") && node->instruction->operand_count == 2 &&
           node->instruction->operands[1].element_count == 2;
}

Source copy_half(const Source *whole, unsigned bits, unsigned part) {
    Source half = *whole;
    if (whole->constancy) {
        half.bits =
            bits > 64 ? 0 : whole->bits >> (part - 1) * bits / 2 & UINT64_MAX >> (64 - bits / 2);
        return half;
    }
    const GraphNode *node = source_plain(whole);
    if (packs(node))
        return node->sources[part - 1];
    half.part = part;
    return whole->node && !whole->part ? half : (Source){0};
}

static Source packed(const GraphNode *node) {
    Source low = node->sources[0], high = node->sources[1];
    if (low.constancy && high.constancy)
        return (Source){.constancy = CONSTANT_UNKNOWN};
    bool rejoins =
        low.part == 1 && high.part == 2 && !low.node->instruction->operands->element_count;
    low.part = high.part = 0;
    return rejoins && source_equal(&low, &high) ? low : (Source){0};
}

// The source as the node passes it on.
static Source passed_on(const GraphNode *node, Source source, bool negates) {
    const PtxType *type = node_type(node);
    if (source.constancy || node_has(node, "sat") || (source.negated && source.negated != type) ||
        source.flush)
        return (Source){0};
    if (negates)
        source.negated = source.negated ? NULL : type;
    source.flush = node_has(node, "ftz") ? node : NULL;
    return source;
}

// Without .ftz, a product with 1 is a plain copy, which keeps the bits of a NaN.
static Source times_one(Graph *graph, const GraphNode *node) {
    for (size_t i = 0; i < 2 && !node_has(node, "sat"); i++) {
        double factor = constant_value(&node->sources[1 - i], node_type(node));
        if (fabs(factor) != 1 || node_names_rounding(node))
            continue;
        const PtxOperand *other = &node->instruction->operands[1 + i];
        if (factor == 1 && !node_has(node, "ftz") && other->kind == PTX_OPERAND_REGISTER)
            editor_replace(graph->editor, node->index, OPERANDS(*other), "mov.b%u",
                           node_type(node)->bits);
        Source copy = passed_on(node, node->sources[i], factor < 0);
        // With no single instruction behind it, the value is still no product.
        return copy.node ? copy : (Source){.node = (GraphNode *)node, .part = 1};
    }
    return (Source){0};
}

static Source magnitude_of_square(const GraphNode *node) {
    Source source = node->sources[0];
    const GraphNode *square = source.node;
    if (source.part || !node_is(square, "mul", 2) || node_type(square) != ptx_type("f32") ||
        node_type(node) != ptx_type("f32") ||
        !source_equal(&square->sources[0], &square->sources[1]))
        return (Source){0};
    source.is_magnitude = true;
    return passed_on(node, source, source.negated);
}

static Source reciprocal_of_reciprocal(Graph *graph, const GraphNode *node) {
    const GraphNode *inner = source_plain(&node->sources[0]);
    const GraphNode *both[] = {node, inner};
    for (size_t i = 0; i < 2; i++)
        if (!node_is(both[i], "rcp", 1) || !node_has(both[i], "approx") ||
            node_type(both[i])->bits != 32)
            return (Source){0};
    PtxOperand original =
        editor_save(graph->editor, inner->index, &inner->instruction->operands[1]);
    editor_replace(graph->editor, node->index, OPERANDS(original), "mov.f32");
    return inner->sources[0].node ? inner->sources[0]
                                  : (Source){.node = (GraphNode *)node, .part = 1};
}

// All zero if the node computes something new.
static Source copied(Graph *graph, const GraphNode *node) {
    const PtxInstruction *instruction = node->instruction;
    const Source *sources = node->sources;
    if (packs(node))
        return packed(node);
    if (ptx_is(instruction, "mov"))
        return sources[0];
    if (ptx_is(instruction, "selp") && sources[2].constancy == CONSTANT)
        return sources[sources[2].bits & 1 ? 0 : 1];
    if (ptx_is(instruction, "selp"))
        return source_equal(&sources[0], &sources[1]) ? sources[0] : (Source){0};
    if (ptx_is(instruction, "cvt"))
        return instruction->types[0] == instruction->types[1] &&
                       instruction->modifier_count == node_has(node, "ftz")
                   ? passed_on(node, sources[0], false)
                   : (Source){0};
    if (node_is(node, "neg", 1) && node_type(node) != ptx_type("bf16x2"))
        return passed_on(node, sources[0], true);
    if (node_is(node, "min max", 2) && source_equal(&sources[0], &sources[1]) &&
        !node_has(node, "abs"))
        return passed_on(node, sources[0], false);
    if (node_is(node, "mul", 2))
        return times_one(graph, node);
    if (node_is(node, "abs", 1))
        return magnitude_of_square(node);
    return reciprocal_of_reciprocal(graph, node);
}

void copy_see_through(Graph *graph, GraphNode *node) {
    Source source = copied(graph, node);
    if (source.node || source.constancy)
        node->result = source;
}
