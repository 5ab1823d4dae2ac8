// Cuts a function into blocks and puts them in order.
#include "harness/device/cpu/translate/flow.h"

typedef struct Cutter {
    const GPtrArray *instructions;
    bool *is_target;  // of a branch, by instruction
    Block **starting; // by instruction
    GPtrArray *blocks;
    GError *error;
} Cutter;

static Block *new_block(size_t first, size_t end) {
    Block *block = g_new(Block, 1);
    *block = (Block){.first = first,
                     .end = end,
                     .successors = g_ptr_array_new(),
                     .predecessors = g_ptr_array_new()};
    return block;
}

static void free_block(Block *block) {
    g_ptr_array_unref(block->successors);
    g_ptr_array_unref(block->predecessors);
    g_free(block->live_in);
    g_free(block->live_out);
    g_free(block->waiting);
    g_free(block->kept);
    g_free(block);
}

void flow_free(Flow *flow) {
    for (size_t i = 0; i < flow->blocks->len; i++)
        free_block(flow->blocks->pdata[i]);
    g_ptr_array_unref(flow->blocks);
    g_free(flow->varying);
    g_free(flow->inspected);
    g_free(flow->steps);
    g_free(flow);
}

static void connect(Block *from, Block *to) {
    g_ptr_array_add(from->successors, to);
    g_ptr_array_add(to->predecessors, from);
}

static Block *block_at(Cutter *cutter, size_t first) {
    if (!cutter->starting[first]) {
        cutter->starting[first] = new_block(first, first);
        g_ptr_array_add(cutter->blocks, cutter->starting[first]);
    }
    return cutter->starting[first];
}

static Block *target_of(Cutter *cutter, const PtxInstruction *branch, const PtxOperand *label) {
    if (label && label->kind == PTX_OPERAND_LABEL)
        return block_at(cutter, label->index);
    ptx_error(&cutter->error, branch->line, "'%.60s' needs a label to go to", branch->name);
    return block_at(cutter, 0);
}

static Block *target_of_jump(Cutter *cutter, const PtxInstruction *jump) {
    return target_of(cutter, jump, jump->operand_count == 1 ? jump->operands : NULL);
}

// Ends `block` with the instruction after it, if that is one that goes elsewhere.
static bool end_with_transfer(Cutter *cutter, Block *block) {
    const PtxInstruction *instruction = cutter->instructions->pdata[block->end];
    if (ptx_is(instruction, "bra")) {
        connect(block, target_of_jump(cutter, instruction));
    } else if (ptx_is(instruction, "brx")) {
        block->exit = EXIT_SWITCH;
        block->branch = instruction;
        size_t count = instruction->operand_count == 2 ? instruction->operands[1].element_count : 0;
        for (size_t i = 0; i < MAX(count, 1); i++)
            connect(block, target_of(cutter, instruction,
                                     count ? &instruction->operands[1].elements[i] : NULL));
    } else if (ptx_is(instruction, "ret exit trap")) {
        block->exit = EXIT_RETURN;
        block->end++;
    } else {
        return false;
    }
    return true;
}

bool flow_is_meeting(const PtxInstruction *instruction) {
    return ptx_is(instruction, "bar barrier shfl vote redux activemask ldmatrix stmatrix");
}

// If the instruction after `block` is a meeting, ends the block there. Gives the block it goes in.
static Block *pause_if_meeting(Cutter *cutter, Block *block) {
    const PtxInstruction *instruction = cutter->instructions->pdata[block->end];
    if (!flow_is_meeting(instruction))
        return block;
    block->exit = EXIT_PAUSE;
    block->branch = instruction;
    Block *resumed = new_block(block->end, block->end);
    g_ptr_array_add(cutter->blocks, resumed);
    connect(block, resumed);
    return resumed;
}

// Where the lanes go for which the guard of an instruction holds.
static Block *guarded_block(Cutter *cutter, size_t index) {
    const PtxInstruction *instruction = cutter->instructions->pdata[index];
    if (ptx_is(instruction, "bra"))
        return target_of_jump(cutter, instruction);
    Block *block = new_block(index, index);
    g_ptr_array_add(cutter->blocks, block);
    Block *holder = pause_if_meeting(cutter, block);
    if (!end_with_transfer(cutter, holder))
        connect(holder, block_at(cutter, ++holder->end));
    return block;
}

static void extend(Cutter *cutter, Block *block) {
    for (; block->end < cutter->instructions->len; block->end++) {
        const PtxInstruction *instruction = cutter->instructions->pdata[block->end];
        if (block->end > block->first &&
            (cutter->is_target[block->end] || cutter->starting[block->end])) {
            connect(block, block_at(cutter, block->end));
            return;
        }
        if (instruction->guard) {
            block->exit = EXIT_GUARD;
            block->branch = instruction;
            connect(block, guarded_block(cutter, block->end));
            connect(block, block_at(cutter, block->end + 1));
            return;
        }
        if (end_with_transfer(cutter, block))
            return;
        block = pause_if_meeting(cutter, block);
    }
    block->exit = EXIT_RETURN;
}

// Makes the blocks that can be reached, the entry first.
static bool cut_blocks(Flow *flow, GError **error) {
    const GPtrArray *instructions = flow->function->instructions;
    g_autofree bool *is_target = ptx_branch_targets(flow->function);
    g_autofree Block **starting = g_new0(Block *, instructions->len + 1);
    Cutter cutter = {instructions, is_target, starting, flow->blocks, NULL};
    block_at(&cutter, 0);
    for (size_t i = 0; i < flow->blocks->len; i++) {
        Block *block = flow->blocks->pdata[i];
        if (starting[block->first] == block)
            extend(&cutter, block);
    }
    if (cutter.error)
        g_propagate_error(error, cutter.error);
    return !cutter.error;
}

static void put(GPtrArray *blocks, size_t position, Block *block) {
    blocks->pdata[position] = block;
    block->position = position;
}

static void sort_in_reverse_postorder(GPtrArray *blocks) {
    for (size_t i = 0; i < blocks->len; i++)
        put(blocks, i, blocks->pdata[i]);
    // By a block's old position: 0 if it is not yet seen, else one more than its edges followed.
    g_autofree size_t *progress = g_new0(size_t, blocks->len);
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    g_autoptr(GPtrArray) finished = g_ptr_array_new();
    g_ptr_array_add(stack, blocks->pdata[0]);
    progress[0] = 1;
    while (stack->len) {
        Block *block = stack->pdata[stack->len - 1];
        size_t edge = progress[block->position]++ - 1;
        if (edge == block->successors->len) {
            g_ptr_array_add(finished, g_ptr_array_remove_index(stack, stack->len - 1));
            continue;
        }
        Block *next = block->successors->pdata[edge];
        if (!progress[next->position]) {
            progress[next->position] = 1;
            g_ptr_array_add(stack, next);
        }
    }
    for (size_t i = 0; i < finished->len; i++)
        put(blocks, finished->len - 1 - i, finished->pdata[i]);
}

// Moves the blocks that lead back to `header` up behind it, so that what follows the loop runs
// once.
static void gather_loop(GPtrArray *blocks, Block *header) {
    g_autoptr(GHashTable) members = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    g_ptr_array_add(stack, header);
    size_t last = header->position;
    while (stack->len) {
        const Block *block = g_ptr_array_remove_index(stack, stack->len - 1);
        last = MAX(last, block->position);
        for (size_t i = 0; i < block->predecessors->len; i++) {
            Block *before = block->predecessors->pdata[i];
            if (before->position > header->position && g_hash_table_add(members, before))
                g_ptr_array_add(stack, before);
        }
    }
    size_t next = header->position + 1;
    for (size_t i = next; i <= last; i++) {
        if (g_hash_table_contains(members, blocks->pdata[i]))
            put(blocks, next++, blocks->pdata[i]);
        else
            g_ptr_array_add(stack, blocks->pdata[i]);
    }
    for (size_t i = 0; i < stack->len; i++)
        put(blocks, next + i, stack->pdata[i]);
}

// Sends any backward edges into `header` through a latch. Gives the position of the last one.
static size_t add_latch(Block *header) {
    size_t last = header->position;
    for (size_t i = header->predecessors->len; i-- > 0;) {
        Block *from = header->predecessors->pdata[i];
        if (from->position < header->position)
            continue;
        if (!header->latch)
            header->latch = new_block(0, 0);
        last = MAX(last, from->position);
        g_ptr_array_add(header->latch->predecessors,
                        g_ptr_array_remove_index(header->predecessors, (guint)i));
        for (size_t j = 0; j < from->successors->len; j++)
            if (from->successors->pdata[j] == header)
                from->successors->pdata[j] = header->latch;
    }
    if (header->latch) {
        header->latch->is_latch = true;
        connect(header->latch, header);
    }
    return last;
}

// A latch stands after the last block that jumps to it, and after those of loops that start later.
static void place_latches(Flow *flow) {
    g_autoptr(GPtrArray) blocks = flow->blocks;
    g_autofree size_t *last = g_new(size_t, blocks->len);
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    flow->blocks = g_ptr_array_new();
    for (size_t i = 0; i < blocks->len; i++) {
        Block *block = blocks->pdata[i];
        last[i] = add_latch(block);
        g_ptr_array_add(flow->blocks, block);
        if (block->latch)
            g_ptr_array_add(open, block);
        while (open->len) {
            const Block *header = open->pdata[open->len - 1];
            if (last[header->position] > i)
                break;
            g_ptr_array_add(flow->blocks, header->latch);
            g_ptr_array_remove_index(open, open->len - 1);
        }
    }
    for (size_t i = 0; i < flow->blocks->len; i++)
        put(flow->blocks, i, flow->blocks->pdata[i]);
}

// Whether lanes can come to `block` only through the blocks from `start` up to it.
static bool is_entered_only_from(const Block *block, size_t start) {
    if (block->is_latch && ((const Block *)block->successors->pdata[0])->position < start)
        return false;
    for (size_t i = 0; i < block->predecessors->len; i++)
        if (((const Block *)block->predecessors->pdata[i])->position < start)
            return false;
    return true;
}

static void find_skips(GPtrArray *blocks) {
    for (size_t i = blocks->len; i-- > 0;) {
        Block *block = blocks->pdata[i];
        size_t next = i + 1;
        // Lanes that left a loop in an earlier round wait behind its latch.
        while (!block->is_latch && next < blocks->len &&
               is_entered_only_from(blocks->pdata[next], i))
            next = ((const Block *)blocks->pdata[next])->skip_to;
        block->skip_to = next;
    }
}

static bool check_limit(const PtxFunction *function, size_t count, int limit, const char *what,
                        GError **error) {
    if (count > (size_t)limit)
        ptx_error(error, function->line, "'%.60s' has more than %d %s, the CPU device's limit",
                  function->name, limit, what);
    return count <= (size_t)limit;
}

Flow *flow_new(const PtxFunction *function, bool shares_local_addresses, GError **error) {
    g_autoptr(Flow) flow = g_new(Flow, 1);
    *flow = (Flow){.function = function,
                   .shares_local_addresses = shares_local_addresses,
                   .blocks = g_ptr_array_new(),
                   .carry = function->registers->len,
                   .register_count = function->registers->len + 1};
    if (!check_limit(function, function->instructions->len, FLOW_MAX_INSTRUCTIONS, "instructions",
                     error) ||
        !check_limit(function, function->registers->len, FLOW_MAX_REGISTERS, "registers", error) ||
        !cut_blocks(flow, error) ||
        !check_limit(function, flow->blocks->len, FLOW_MAX_BLOCKS, "basic blocks", error))
        return NULL;
    sort_in_reverse_postorder(flow->blocks);
    for (size_t i = 0; i < flow->blocks->len; i++)
        gather_loop(flow->blocks, flow->blocks->pdata[i]);
    place_latches(flow);
    find_skips(flow->blocks);
    flow_analyze(flow);
    flow_find_steps(flow);
    return g_steal_pointer(&flow);
}
