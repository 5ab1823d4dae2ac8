#include "harness/ptx/ptxas/graph.h"

#include "harness/ptx/ptxas/reach.h"

typedef struct GraphBuilder {
    Graph *graph;
    Reach *reach;
    bool gave_up;
} GraphBuilder;

bool node_is(const GraphNode *node, const char *opcodes, size_t sources) {
    const PtxInstruction *instruction = node ? node->instruction : NULL;
    return instruction && instruction->type_count == 1 && ptx_is_float(instruction->types[0]) &&
           instruction->operand_count == sources + 1 && ptx_is(instruction, opcodes) &&
           instruction->operands[0].kind == PTX_OPERAND_REGISTER;
}

const PtxType *node_type(const GraphNode *node) {
    return node->instruction->types[0];
}

bool node_has(const GraphNode *node, const char *modifier) {
    return ptx_has_modifier(node->instruction, modifier);
}

bool node_names_rounding(const GraphNode *node) {
    return ptx_modifier_among(node->instruction, "rn rz rm rp");
}

GraphNode *node_only_user(const GraphNode *node) {
    return node->users && node->users->len == 1 && !node->merges ? node->users->pdata[0] : NULL;
}

GraphNode *source_plain(const Source *source) {
    bool is_plain = source->node && !source->part && !source->negated && !source->flush;
    return is_plain && !source->node->is_guarded ? source->node : NULL;
}

bool source_equal(const Source *a, const Source *b) {
    if (a->constancy == CONSTANT)
        return b->constancy == CONSTANT && a->bits == b->bits;
    return a->node && a->node == b->node && a->part == b->part && a->negated == b->negated &&
           a->flush == b->flush;
}

static bool unpacks(const GraphNode *node) {
    const PtxInstruction *instruction = node->instruction;
    return ptx_is(instruction, "mov") && instruction->type_count == 1 &&
           node_type(node)->bits >= 16 && !node->is_guarded && instruction->operand_count == 2 &&
           instruction->operands[0].element_count == 2 && !instruction->operands[1].element_count;
}

static Source written_by(GraphNode *writer, size_t reg) {
    const PtxOperand *result = writer->instruction->operands;
    for (unsigned i = 0; i < result->element_count && result->element_count > 1; i++) {
        if (result->elements[i].kind != PTX_OPERAND_REGISTER || result->elements[i].index != reg)
            continue;
        Source half = unpacks(writer) ? copy_half(writer->sources, node_type(writer)->bits, i + 1)
                                      : (Source){0};
        return half.node || half.constancy ? half : (Source){.node = writer, .part = i + 1};
    }
    return writer->result;
}

// `is_merged` says that the reader may pass the value on in place of its own.
static Source read_register(GraphBuilder *builder, GraphNode *reader, size_t reg, bool is_merged) {
    const GArray *writers = reach_writers(builder->reach, reader->index, reg);
    builder->gave_up |= !writers;
    for (size_t i = 0; writers && i < writers->len; i++) {
        GraphNode *writer = &builder->graph->nodes[g_array_index(writers, size_t, i)];
        if (writers->len == 1 && writer < reader && !is_merged)
            return written_by(writer, reg);
        writer->merges = true;
        if (writer >= reader && !is_merged)
            writer->next_round = reader;
    }
    return (Source){0};
}

static Source read_operand(GraphBuilder *builder, GraphNode *reader, const PtxOperand *operand) {
    if (operand->kind == PTX_OPERAND_LIST && operand->element_count == 1)
        operand = operand->elements;
    for (size_t i = 0; i < operand->element_count; i++)
        read_operand(builder, reader, &operand->elements[i]);
    const PtxInstruction *instruction = reader->instruction;
    if (operand->kind != PTX_OPERAND_REGISTER)
        return constant_literal(operand, instruction->type_count
                                             ? instruction->types[instruction->type_count - 1]
                                             : NULL);
    Source source = read_register(builder, reader, operand->index, false);
    if (source.node)
        g_array_append_val(reader->reads, source);
    source.bits ^= operand->negated;
    return operand->is_address || (operand->negated && !source.constancy) ? (Source){0} : source;
}

// Where its guard fails, an instruction leaves the values from before.
static void keep_old_results(GraphBuilder *builder, GraphNode *node, const PtxOperand *result) {
    if (result->kind == PTX_OPERAND_REGISTER)
        read_register(builder, node, result->index, true);
    for (size_t i = 0; i < result->element_count; i++)
        keep_old_results(builder, node, &result->elements[i]);
}

static void read_operands(GraphBuilder *builder, GraphNode *node) {
    const PtxInstruction *instruction = node->instruction;
    if (instruction->guard) {
        Source guard = read_operand(builder, node, instruction->guard);
        node->is_guarded = guard.constancy != CONSTANT || !(guard.bits & 1);
        builder->graph->has_constant_branch |= guard.constancy && ptx_is(instruction, "bra");
    }
    bool has_result = ptx_has_result(instruction);
    if (has_result && node->is_guarded)
        keep_old_results(builder, node, instruction->operands);
    const PtxOperand *operands = instruction->operands + has_result;
    size_t count = instruction->operand_count - has_result;
    if (ptx_is(instruction, "mov") && count == 1 && operands->element_count == 2) {
        count = 2;
        operands = operands->elements;
    }
    for (size_t i = 0; i < count; i++) {
        Source source = read_operand(builder, node, &operands[i]);
        if (i < G_N_ELEMENTS(node->sources))
            node->sources[i] = source;
    }
}

// Whether the machine code for it has a branch or a call.
static bool ends_stretch(const GraphNode *node) {
    const PtxInstruction *instruction = node->instruction;
    if (ptx_is(instruction, "ld ldu st atom red"))
        return node->is_guarded;
    if (ptx_is(instruction, "div rem") && instruction->type_count)
        return node_names_rounding(node) || node_type(node)->bits == 64;
    if (node_is(node, "sqrt rcp", 1))
        return node_names_rounding(node) && !node->sources[0].constancy;
    if (node_is(node, "rsqrt", 1))
        return node_type(node)->bits == 64 && !node_has(node, "ftz") && !node->sources[0].constancy;
    return ptx_is(instruction, "call");
}

static void follow_values(GraphBuilder *builder, GraphNode *node) {
    Graph *graph = builder->graph;
    size_t before = reach_predecessor(builder->reach, node->index);
    bool continues = before != SIZE_MAX && !ends_stretch(&graph->nodes[before]);
    node->stretch = continues ? graph->nodes[before].stretch : node->index;
    node->is_in_arm = reach_starts_arm(builder->reach, node->index) ||
                      (continues && before + 1 == node->index && graph->nodes[before].is_in_arm);
    read_operands(builder, node);
    node->result = (Source){.node = node};
    if (!ptx_has_result(node->instruction) || node->instruction->operands[0].element_count > 1 ||
        !node->instruction->type_count)
        return;
    constant_fold(graph, node);
    if (node->result.node == node)
        copy_see_through(graph, node);
    if (node->is_guarded)
        node->result = (Source){.node = node};
}

// Gives the source's node.
static GraphNode *note_use(const Source *source) {
    GraphNode *node = source->node;
    bool is_same_way =
        source->flush && (!node->only_way_out || node->only_way_out == source->flush);
    node->only_way_out = is_same_way ? source->flush : node;
    return node;
}

// Copies have no users, since readers see through them, and so they use nothing themselves.
static void find_users(GraphNode *node) {
    if (node->result.node != node) {
        GraphNode *original = node->result.node;
        if (original && node->merges)
            note_use(&node->result)->merges = true;
        if (original && node->next_round)
            original->next_round = node->next_round;
        return;
    }
    if (!node->users && !node->merges && ptx_has_result(node->instruction) &&
        !ptx_is(node->instruction, "atom call") && !node_has(node, "cc"))
        return;
    for (size_t i = 0; i < node->reads->len; i++) {
        GraphNode *read = note_use(&g_array_index(node->reads, Source, i));
        if (!read->users)
            read->users = g_ptr_array_new();
        g_ptr_array_add(read->users, node);
    }
}

bool graph_build(Graph *graph, Editor *editor) {
    const GPtrArray *instructions = editor->function->instructions;
    *graph = (Graph){editor, g_new(GraphNode, instructions->len), instructions->len, false};
    for (size_t i = 0; i < graph->count; i++)
        graph->nodes[i] = (GraphNode){.instruction = instructions->pdata[i],
                                      .index = i,
                                      .reads = g_array_new(false, false, sizeof(Source))};
    g_autoptr(Reach) reach = reach_new(editor->function);
    GraphBuilder builder = {graph, reach, false};
    for (size_t i = 0; i < graph->count; i++) {
        follow_values(&builder, &graph->nodes[i]);
        if (builder.gave_up) {
            editor_doubt(editor, instructions->pdata[i], "is in a function too large to follow");
            return false;
        }
    }
    for (size_t i = 0; i < graph->count; i++)
        graph->nodes[i].only_way_out = graph->nodes[i].merges ? &graph->nodes[i] : NULL;
    for (size_t i = graph->count; i-- > 0;)
        find_users(&graph->nodes[i]);
    return true;
}

void graph_clear(Graph *graph) {
    for (size_t i = 0; i < graph->count; i++) {
        g_array_unref(graph->nodes[i].reads);
        g_clear_pointer(&graph->nodes[i].users, g_ptr_array_unref);
    }
    g_free(graph->nodes);
}
