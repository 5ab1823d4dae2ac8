// Searches backwards through the basic blocks. Compilers write most registers once, and those need
// no search.
#include "harness/ptx/ptxas/reach.h"

// About a second's work. No kernel of libdevice takes a thousandth of it.
enum { MAX_STEPS = 50 * 1000 * 1000 };

typedef struct BasicBlock {
    size_t first, end;
    GPtrArray *predecessors; // of BasicBlock
    size_t successors;
    bool only_returns; // whether it is a lone ret
    bool may_return;   // whether a successor only returns
    size_t search;     // the last one that came by
} BasicBlock;

struct Reach {
    GPtrArray *blocks;
    BasicBlock **block_of; // by instruction, and one for the end
    GArray **writers;      // by register: indices in rising order, or NULL
    size_t register_count;
    GArray *found;
    GPtrArray *stack;
    size_t searches, steps;
};

static void free_block(void *block) {
    g_ptr_array_unref(((BasicBlock *)block)->predecessors);
    g_free(block);
}

static bool leaves(const PtxInstruction *instruction) {
    return ptx_is(instruction, "bra brx ret exit trap");
}

static void connect(BasicBlock *from, BasicBlock *to) {
    GPtrArray *known = to->predecessors;
    if (known->len && known->pdata[known->len - 1] == from)
        return;
    g_ptr_array_add(known, from);
    from->successors++;
    from->may_return |= to->only_returns;
}

static void connect_labels(Reach *reach, BasicBlock *from, const PtxOperand *operands,
                           size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (operands[i].kind == PTX_OPERAND_LABEL)
            connect(from, reach->block_of[operands[i].index]);
        connect_labels(reach, from, operands[i].elements, operands[i].element_count);
    }
}

static void find_blocks(Reach *reach, const PtxFunction *function) {
    const GPtrArray *instructions = function->instructions;
    size_t count = instructions->len;
    g_autofree bool *starts = ptx_branch_targets(function);
    for (size_t i = 0; i < count; i++)
        starts[i + 1] |= leaves(instructions->pdata[i]);
    BasicBlock *block = NULL;
    for (size_t i = 0; i <= count; i++) {
        if (!block || starts[i]) {
            block = g_new(BasicBlock, 1);
            *block = (BasicBlock){.first = i, .predecessors = g_ptr_array_new()};
            const PtxInstruction *first = i < count ? instructions->pdata[i] : NULL;
            block->only_returns = !first || (!first->guard && ptx_is(first, "ret exit"));
            g_ptr_array_add(reach->blocks, block);
        }
        block->end = i + 1;
        reach->block_of[i] = block;
    }
    for (size_t i = 0; i < count; i++) {
        const PtxInstruction *last = instructions->pdata[i];
        if (!starts[i + 1])
            continue;
        connect_labels(reach, reach->block_of[i], last->operands, last->operand_count);
        if (last->guard || !leaves(last))
            connect(reach->block_of[i], reach->block_of[i + 1]);
        if (last->guard && ptx_is(last, "ret exit trap")) {
            reach->block_of[i]->successors++;
            reach->block_of[i]->may_return = true;
        }
    }
}

static void add_writer(Reach *reach, const PtxOperand *result, size_t index) {
    for (size_t i = 0; i < result->element_count; i++)
        add_writer(reach, &result->elements[i], index);
    if (result->kind != PTX_OPERAND_REGISTER)
        return;
    if (!reach->writers[result->index])
        reach->writers[result->index] = g_array_new(false, false, sizeof(size_t));
    g_array_append_val(reach->writers[result->index], index);
}

Reach *reach_new(const PtxFunction *function) {
    const GPtrArray *instructions = function->instructions;
    Reach *reach = g_new(Reach, 1);
    *reach = (Reach){.blocks = g_ptr_array_new_with_free_func(free_block),
                     .block_of = g_new(BasicBlock *, instructions->len + 1),
                     .writers = g_new0(GArray *, function->registers->len),
                     .register_count = function->registers->len,
                     .found = g_array_new(false, false, sizeof(size_t)),
                     .stack = g_ptr_array_new()};
    find_blocks(reach, function);
    for (size_t i = 0; i < instructions->len; i++) {
        const PtxInstruction *instruction = instructions->pdata[i];
        if (ptx_has_result(instruction))
            add_writer(reach, instruction->operands, i);
    }
    return reach;
}

void reach_free(Reach *reach) {
    for (size_t i = 0; i < reach->register_count; i++)
        g_clear_pointer(&reach->writers[i], g_array_unref);
    g_free(reach->writers);
    g_free(reach->block_of);
    g_ptr_array_unref(reach->blocks);
    g_array_unref(reach->found);
    g_ptr_array_unref(reach->stack);
    g_free(reach);
}

// Takes the last of `writers` in `block` before instruction `end`, or else looks further back.
static void search_block(Reach *reach, const GArray *writers, const BasicBlock *block, size_t end) {
    size_t low = 0, high = writers->len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (g_array_index(writers, size_t, middle) < end)
            low = middle + 1;
        else
            high = middle;
    }
    if (low && g_array_index(writers, size_t, low - 1) >= block->first) {
        g_array_append_val(reach->found, g_array_index(writers, size_t, low - 1));
        return;
    }
    reach->steps += block->predecessors->len;
    for (size_t i = 0; i < block->predecessors->len; i++) {
        BasicBlock *before = block->predecessors->pdata[i];
        if (before->search != reach->searches)
            g_ptr_array_add(reach->stack, before);
        before->search = reach->searches;
    }
}

const GArray *reach_writers(Reach *reach, size_t index, size_t reg) {
    const GArray *writers = reach->writers[reg];
    g_array_set_size(reach->found, 0);
    if (!writers || writers->len == 1)
        return writers ? writers : reach->found;
    if (reach->steps > MAX_STEPS)
        return NULL;
    reach->searches++;
    search_block(reach, writers, reach->block_of[index], index);
    while (reach->stack->len) {
        const BasicBlock *block = g_ptr_array_remove_index(reach->stack, reach->stack->len - 1);
        search_block(reach, writers, block, block->end);
    }
    return reach->found;
}

bool reach_starts_arm(const Reach *reach, size_t index) {
    const BasicBlock *block = reach->block_of[index];
    if (index > block->first || block->predecessors->len != 1)
        return false;
    const BasicBlock *before = block->predecessors->pdata[0];
    if (before->end == before->first + 1 && before->successors == 1 &&
        before->predecessors->len == 1)
        before = before->predecessors->pdata[0];
    return before->successors == 2 && !before->may_return;
}

size_t reach_predecessor(const Reach *reach, size_t index) {
    const BasicBlock *block = reach->block_of[index];
    if (index > block->first)
        return index - 1;
    const BasicBlock *before = block->predecessors->len == 1 ? block->predecessors->pdata[0] : NULL;
    return before && before->successors == 1 && before->end <= index ? before->end - 1 : SIZE_MAX;
}
