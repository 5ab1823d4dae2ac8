// Finds where the bits rest on a choice of ptxas that the model does not follow.
#include "harness/ptx/ptxas/graph.h"

#include <math.h>

// Where the NaNs that may reach a result come from. Those that one input causes all have one sign.
typedef struct NanOrigin {
    const char *input; // the name of the register that it arrives in, or NULL
    bool is_mixed;
} NanOrigin;

static NanOrigin origin_of(const NanOrigin *origins, const GraphNode *reader, size_t index) {
    const Source *source = &reader->sources[index];
    const PtxInstruction *writer = source->node ? source->node->instruction : NULL;
    if (!writer) {
        const PtxOperand *operand = &reader->instruction->operands[index + 1];
        bool is_merged = operand->kind == PTX_OPERAND_REGISTER && !source->constancy;
        return (NanOrigin){.input = is_merged ? operand->name : NULL};
    }
    if (!ptx_is(writer, "ld"))
        return origins[source->node->index];
    if (ptx_modifier_among(writer, "param param::"))
        return (NanOrigin){0};
    const PtxOperand *results = writer->operands;
    return (NanOrigin){.input = results->element_count > 1 && source->part
                                    ? results->elements[source->part - 1].name
                                    : results->name};
}

static NanOrigin combine(const NanOrigin *origins, const GraphNode *node) {
    NanOrigin all = {0};
    size_t most = ptx_is(node->instruction, "selp") ? 2 : 3;
    for (size_t i = 0; i < most && i + 1 < node->instruction->operand_count; i++) {
        NanOrigin one = origin_of(origins, node, i);
        all.is_mixed |= one.is_mixed || (all.input && one.input && all.input != one.input);
        all.input = one.input ? one.input : all.input;
    }
    return all;
}

// An f64 operation on two NaNs gives one of them, and which depends on the order that ptxas puts
// the operands in. That shows where the NaN's sign is copied to a number.
static const char *doubt_nan_sign(NanOrigin *origins, const GraphNode *node) {
    const PtxInstruction *instruction = node->instruction;
    if (instruction->type_count && instruction->types[instruction->type_count - 1]->bits == 64)
        origins[node->index] = combine(origins, node);
    return node_is(node, "copysign", 2) && origin_of(origins, node, 0).is_mixed
               ? "may take the sign of either of two NaNs"
               : NULL;
}

// Unrolling a loop and removing a branch bring instructions into one stretch.
static const char *doubt_product(const Graph *graph, const GraphNode *node) {
    if (!fusion_is_product(node) || source_plain(&node->result) != node || node->is_fused)
        return NULL;
    if (node->next_round && fusion_is_sum(node->next_round))
        return "may be fused with a sum in a loop's next round";
    for (size_t i = 0; node->users && i < node->users->len; i++) {
        const GraphNode *user = node->users->pdata[i];
        if (graph->has_constant_branch && fusion_is_sum(user) && user->stretch != node->stretch)
            return "may be fused with a sum across a branch that depends on constants";
    }
    return NULL;
}

// ptxas does not inline a function, but may carry a constant argument into it.
static const char *doubt_call(const Graph *graph, const GraphNode *node) {
    bool passes_constant = false;
    for (size_t i = ptx_is(node->instruction, "call") ? node->index : 0; i-- > 0;) {
        const GraphNode *before = &graph->nodes[i];
        if (ptx_is(before->instruction, "call"))
            break;
        passes_constant |= ptx_is(before->instruction, "st") &&
                           ptx_modifier_among(before->instruction, "param param::") &&
                           before->sources[1].constancy;
    }
    for (size_t i = 0; passes_constant && i < node->instruction->operand_count; i++) {
        const PtxFunction *callee = node->instruction->operands[i].function;
        if (callee && ptx_count(callee, "*.approx.f32") + ptx_count(callee, "div.full"))
            return "passes a constant, on which ptxas may work out an approximate instruction";
    }
    return NULL;
}

static bool may_be_subnormal(const Source *source) {
    return !source->constancy && !source->flush && !(source->node && node_has(source->node, "ftz"));
}

// Whether ptxas may do the work of `user` by putting a guard on an instruction.
static bool may_become_guard(const GraphNode *user) {
    bool selects = ptx_is(user->instruction, "selp") && user->instruction->type_count &&
                   node_type(user)->bits < 64;
    for (size_t i = 0; i < 2 && selects; i++) {
        const Source *arm = &user->sources[i];
        if (arm->node && (arm->negated || arm->flush || node_only_user(arm->node) == user))
            return true;
    }
    return user->instruction->guard;
}

// ptxas may replace a short if by guards. It then joins the if's condition to that of each guard
// inside, and in doing so drops the .ftz of the comparison.
static const char *doubt_comparison(const GraphNode *node) {
    if (!node_is(node, "setp", 2) || !node_has(node, "ftz") ||
        ptx_modifier_among(node->instruction, "num nan"))
        return NULL;
    for (size_t i = 0; i < 2; i++) {
        if (!may_be_subnormal(&node->sources[i]) ||
            fabs(constant_value(&node->sources[1 - i], node_type(node))) >= 0x1p-126)
            continue;
        for (size_t j = 0; node->users && j < node->users->len; j++) {
            const GraphNode *user = node->users->pdata[j];
            if (user->is_in_arm && may_become_guard(user))
                return "may not flush a subnormal operand";
        }
    }
    return NULL;
}

void doubts_find(Graph *graph) {
    g_autofree NanOrigin *origins = g_new0(NanOrigin, graph->count);
    for (const GraphNode *node = graph->nodes; node < graph->nodes + graph->count; node++) {
        const char *reasons[] = {doubt_nan_sign(origins, node), doubt_product(graph, node),
                                 doubt_call(graph, node), doubt_comparison(node)};
        for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++)
            if (reasons[i])
                editor_doubt(graph->editor, node->instruction, reasons[i]);
    }
}
