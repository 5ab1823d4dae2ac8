// Where ptxas skips the rounding of a product: before a sum, and before a scaling by a power of
// two.
#include "harness/ptx/ptxas/graph.h"

#include <math.h>

// An instruction that names its rounding is to be rounded, but on pairs of f32 ptxas ignores .rn.
static bool may_skip_rounding(const GraphNode *node) {
    return !node_names_rounding(node) ||
           (node_type(node) == ptx_type("f32x2") && node_has(node, "rn"));
}

bool fusion_is_product(const GraphNode *node) {
    return node_is(node, "mul", 2) && may_skip_rounding(node) && !node_has(node, "sat") &&
           !node->is_guarded;
}

bool fusion_is_sum(const GraphNode *node) {
    return node_is(node, "add sub", 2) && may_skip_rounding(node);
}

// The product that operand `side` of a sum is, or its negation; else NULL. ptxas sees through a
// flush only where the sum would flush too, and does not negate that operand. It sees through the
// abs of a square only where that is added.
static GraphNode *product_read(const GraphNode *node, size_t side) {
    const Source *source = &node->sources[side];
    const PtxType *type = node_type(node);
    bool is_subtracted = (source->negated != NULL) != (side == 1 && node_is(node, "sub", 2));
    bool fits =
        !(source->is_magnitude && is_subtracted) && fusion_is_product(source->node) &&
        !source->part && node_type(source->node) == type &&
        (!source->negated || source->negated == type) &&
        (!source->flush || (node_has(node, "ftz") && (side == 0 || node_is(node, "add", 2))));
    return fits ? source->node : NULL;
}

static bool could_take_in(const GraphNode *sum, const GraphNode *product) {
    return fusion_is_sum(sum) && node_has(sum, "ftz") == node_has(product, "ftz") &&
           sum->sources[0].node != sum->sources[1].node &&
           (product_read(sum, 0) == product || product_read(sum, 1) == product);
}

// A constant, or a kernel's parameter.
static bool needs_no_register(const Graph *graph, const Source *source) {
    const GraphNode *load =
        node_is(source->node, "abs", 1) ? source->node->sources[0].node : source->node;
    if (!load || !ptx_is(load->instruction, "ld") || load->instruction->operand_count != 2)
        return source->constancy;
    const PtxFunction *function = graph->editor->function;
    return function->is_entry && !load->is_guarded &&
           g_ptr_array_find(function->parameters, load->instruction->operands[1].variable, NULL);
}

// The factors must be kept up to `user`. Beyond the product's stretch that is done only if it takes
// no more registers than keeping the product.
static bool reaches(const Graph *graph, const GraphNode *product, const GraphNode *user) {
    return user->stretch == product->stretch || needs_no_register(graph, &product->sources[0]) ||
           needs_no_register(graph, &product->sources[1]);
}

// A product is fused only if that does away with it, so every user must be a sum.
static bool may_be_fused(const Graph *graph, const GraphNode *product) {
    if (!fusion_is_product(product) || product->merges || !product->users)
        return false;
    for (size_t i = 0; i < product->users->len; i++)
        if (!could_take_in(product->users->pdata[i], product) ||
            !reaches(graph, product, product->users->pdata[i]))
            return false;
    return true;
}

// A flush, such as neg.ftz, is a sum with -0. Once it has taken in a product, any sum that reads it
// takes that product over, whatever the other users are.
static bool is_handed_on(const Graph *graph, const GraphNode *sum, size_t side) {
    const GraphNode *product = product_read(sum, side), *flush = sum->sources[side].flush;
    return product && flush && product->only_way_out == flush && could_take_in(sum, product) &&
           reaches(graph, product, flush);
}

static PtxOperand negated(Editor *editor, const GraphNode *node, PtxOperand operand) {
    return editor_insert(editor, node->index, OPERANDS(operand), "neg.%s", node_type(node)->name);
}

// Whether the sum is 2x - x, which ptxas makes x even where x is infinite or -0.
static bool cancels_half(const GraphNode *sum, size_t side) {
    const Source *addend = &sum->sources[1 - side], *factors = sum->sources[side].node->sources;
    size_t variable = factors[0].constancy ? 1 : 0;
    bool differ = node_is(sum, "sub", 2) ^ !sum->sources[side].negated ^
                  !factors[variable].negated ^ !!addend->negated;
    return addend->node && addend->node == factors[variable].node &&
           addend->part == factors[variable].part && !node_has(sum, "sat") &&
           constant_value(&factors[1 - variable], node_type(sum)) == (differ ? 2 : -2);
}

static void fuse(Editor *editor, const GraphNode *sum, size_t side) {
    GraphNode *product = sum->sources[side].node;
    bool subtracts = node_is(sum, "sub", 2);
    PtxOperand a = editor_save(editor, product->index, &product->instruction->operands[1]);
    PtxOperand b = editor_save(editor, product->index, &product->instruction->operands[2]);
    PtxOperand addend = sum->instruction->operands[2 - side];
    if ((sum->sources[side].negated != NULL) != (subtracts && side == 1))
        b = negated(editor, sum, b);
    if (subtracts && side == 0)
        addend = negated(editor, sum, addend);
    if (cancels_half(sum, side))
        editor_replace(editor, sum->index, OPERANDS(addend), "neg%s.%s",
                       editor_ftz(sum->instruction), node_type(sum)->name);
    else
        editor_replace(editor, sum->index, OPERANDS(a, b, addend), "fma.rn%s%s.%s",
                       editor_ftz(sum->instruction), editor_sat(sum->instruction),
                       node_type(sum)->name);
    product->is_fused = true;
}

// Of two products a sum takes the one with fewer users, or else the first. The other must then be
// rounded, so no later sum takes it. `fusable` says, by index, which may still be taken.
static void fuse_sums(Graph *graph, bool *fusable, size_t most_users) {
    for (const GraphNode *sum = graph->nodes; sum < graph->nodes + graph->count; sum++) {
        if (!fusion_is_sum(sum) || graph->editor->replacing[sum->index] ||
            (!sum->users && !sum->merges))
            continue;
        size_t users[2];
        for (size_t side = 0; side < 2; side++) {
            const GraphNode *product = sum->sources[side].node;
            users[side] = is_handed_on(graph, sum, side)       ? 1
                          : product && fusable[product->index] ? product->users->len
                                                               : SIZE_MAX;
        }
        size_t side = users[1] < users[0];
        bool is_pair_of_halves = node_type(sum)->half && node_type(sum)->bits == 32;
        if (users[side] > most_users || (most_users == 1 && is_pair_of_halves))
            continue;
        fuse(graph->editor, sum, side);
        if (sum->sources[1 - side].node)
            fusable[sum->sources[1 - side].node->index] = false;
    }
}

// The hardware can multiply a product of f32 values by 2, 4 or 8, or divide it, before it rounds.
// That shows where the product alone would overflow or underflow.
static void scale_product(Editor *editor, GraphNode *node, size_t side) {
    const Source *source = &node->sources[side];
    GraphNode *product = source->node;
    double constant = constant_value(&node->sources[1 - side], node_type(node));
    double factor = source->negated ? -constant : constant;
    int exponent;
    if (frexp(factor, &exponent) != 0.5 || factor < 0.125 || factor > 8 || factor == 1 ||
        source->part || !fusion_is_product(product) || node_type(product) != node_type(node) ||
        node_only_user(product) != node || product->is_scaled)
        return;
    const char *ftz = editor_ftz(node->instruction);
    PtxOperand factors[2];
    for (size_t i = 0; i < 2; i++)
        factors[i] =
            editor_insert(editor, product->index, OPERANDS(product->instruction->operands[1 + i]),
                          "cvt%s.f64.f32", ftz);
    PtxOperand exact =
        editor_insert(editor, product->index, OPERANDS(factors[0], factors[1]), "mul.rn.f64");
    exact = editor_insert(editor, product->index, OPERANDS(exact, editor_f32((float)factor)),
                          "mul.rn.f64");
    editor_replace(editor, product->index, OPERANDS(exact), "cvt.rn%s.f32.f64", ftz);
    editor_replace(
        editor, node->index,
        OPERANDS(node->instruction->operands[1 + side], editor_f32(constant < 0 ? -1 : 1)),
        "mul.rn%s.f32", editor_sat(node->instruction));
    node->is_scaled = true;
}

static bool may_scale(const GraphNode *node) {
    return node_is(node, "mul", 2) && node_type(node) == ptx_type("f32") &&
           node->result.node == node && !node->is_fused &&
           !ptx_modifier_among(node->instruction, "rz rm rp");
}

void fusion_apply(Graph *graph) {
    g_autofree bool *fusable = g_new(bool, graph->count);
    for (size_t i = 0; i < graph->count; i++)
        fusable[i] = may_be_fused(graph, &graph->nodes[i]);
    // Products with one user go first, except in pairs of 16-bit values.
    fuse_sums(graph, fusable, 1);
    fuse_sums(graph, fusable, SIZE_MAX - 1);
    for (GraphNode *node = graph->nodes; node < graph->nodes + graph->count; node++)
        for (size_t side = 0; side < 2 && may_scale(node); side++)
            scale_product(graph->editor, node, side);
}
