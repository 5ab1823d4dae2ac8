// Emits a function block by block, as flow.h describes. Each block has a test, which passes it over
// if no lane waits there, and a body. When it is certain which block runs next, there is no test.
#include "harness/device/cpu/translate/emitter.h"

typedef struct Schedule {
    Emitter *emitter;
    const Simd *simd;
    size_t count;
    LLVMBasicBlockRef *tests; // by position, and one more that returns
    LLVMBasicBlockRef *bodies;
    Value *pending; // by position: a stack slot with the lanes that wait there
    Value running;  // a stack slot with the lanes that enter a body
} Schedule;

static LLVMTypeRef mask_type(const Simd *simd) {
    return simd_integer_type(simd, LANES);
}

static Value load_mask(const Simd *simd, Value slot) {
    return LLVMBuildLoad2(simd->builder, mask_type(simd), slot, "");
}

static void enter(const Schedule *schedule, size_t position, Value mask) {
    LLVMBuildStore(schedule->simd->builder, mask, schedule->running);
    LLVMBuildBr(schedule->simd->builder, schedule->bodies[position]);
}

static void emit_test(const Schedule *schedule, const Block *block) {
    const Simd *simd = schedule->simd;
    simd_move_to(simd, schedule->tests[block->position]);
    Value mask = load_mask(simd, schedule->pending[block->position]);
    LLVMBuildStore(simd->builder, LLVMConstNull(mask_type(simd)),
                   schedule->pending[block->position]);
    LLVMBuildStore(simd->builder, mask, schedule->running);
    LLVMBuildCondBr(simd->builder, simd_compare_with(simd, LLVMIntNE, mask, 0),
                    schedule->bodies[block->position], schedule->tests[block->skip_to]);
}

static void send(const Schedule *schedule, const Block *to, Value lanes) {
    const Simd *simd = schedule->simd;
    Value slot = schedule->pending[to->position];
    LLVMBuildStore(simd->builder, simd_binary(simd, LLVMOr, load_mask(simd, slot), lanes), slot);
}

static size_t first_waiting(const Schedule *schedule, const Block *block) {
    return set_next(block->waiting, 0, schedule->count);
}

// Goes on to the earliest block where a lane may now be.
static void go_on(const Schedule *schedule, const Block *block) {
    size_t next = first_waiting(schedule, block);
    for (size_t i = 0; i < block->successors->len; i++)
        next = MIN(next, ((const Block *)block->successors->pdata[i])->position);
    LLVMBuildBr(schedule->simd->builder, schedule->tests[next]);
}

static void jump(const Schedule *schedule, const Block *block, const Block *to) {
    if (to->position < first_waiting(schedule, block)) {
        enter(schedule, to->position, schedule->emitter->mask);
        return;
    }
    send(schedule, to, schedule->emitter->mask);
    go_on(schedule, block);
}

static void branch_on_guard(const Schedule *schedule, const Block *block, Value guard) {
    const Simd *simd = schedule->simd;
    const Block *taken = block->successors->pdata[0], *passed = block->successors->pdata[1];
    if (simd_is_vector(guard)) {
        Value mask = schedule->emitter->mask;
        Value holds = simd_binary(simd, LLVMAnd, mask, simd_mask_of(simd, guard));
        send(schedule, taken, holds);
        send(schedule, passed, simd_binary(simd, LLVMXor, mask, holds));
        go_on(schedule, block);
        return;
    }
    LLVMBasicBlockRef when_taken = simd_new_block(simd), when_passed = simd_new_block(simd);
    LLVMBuildCondBr(simd->builder, guard, when_taken, when_passed);
    simd_move_to(simd, when_taken);
    jump(schedule, block, taken);
    simd_move_to(simd, when_passed);
    jump(schedule, block, passed);
}

// PTX leaves an index past the list undefined; here it picks the last target.
static void branch_on_index(const Schedule *schedule, const Block *block, Value index) {
    const Simd *simd = schedule->simd;
    size_t count = block->successors->len;
    for (size_t i = 0; i < count; i++) {
        Value picked = simd_compare_with(simd, i + 1 < count ? LLVMIntEQ : LLVMIntUGE, index, i);
        send(schedule, block->successors->pdata[i],
             simd_binary(simd, LLVMAnd, schedule->emitter->mask, simd_mask_of(simd, picked)));
    }
    go_on(schedule, block);
}

static void leave_if_stopped(Emitter *emitter) {
    const Simd *simd = emitter->simd;
    Value flag = emitter_warp_member(emitter, simd_pointer_type(simd), stop);
    Value stop = LLVMBuildLoad2(simd->builder, simd_integer_type(simd, 32), flag, "");
    LLVMSetVolatile(stop, true);
    simd_expect(simd, simd_compare_with(simd, LLVMIntEQ, stop, 0), emitter->failure);
}

static void store_registers(Emitter *emitter, const Block *block, bool blends) {
    SET_FOR_EACH (index, block->live_out, emitter->flow->register_count) {
        Value value = g_hash_table_lookup(emitter->values, GSIZE_TO_POINTER(index));
        if (value)
            emitter_store_home(emitter, index, value, blends && set_has(block->kept, index));
    }
}

static bool needs_blends(const Emitter *emitter, const Block *block) {
    SET_FOR_EACH (index, block->kept, emitter->flow->register_count) {
        if (set_has(block->live_out, index) &&
            g_hash_table_contains(emitter->values, GSIZE_TO_POINTER(index)))
            return true;
    }
    return false;
}

// Carries what the block wrote on to later blocks, sparing the lanes that wait elsewhere. Mostly
// there are none, since neighbouring inputs take the same path.
static void save_registers(Emitter *emitter, const Block *block) {
    const Simd *simd = emitter->simd;
    if (needs_blends(emitter, block)) {
        LLVMBasicBlockRef divided = simd_new_block(simd), done = simd_new_block(simd);
        simd_expect(simd, simd_compare_with(simd, LLVMIntEQ, emitter->mask, UINT64_MAX), divided);
        store_registers(emitter, block, false);
        LLVMBuildBr(simd->builder, done);
        simd_move_to(simd, divided);
        store_registers(emitter, block, true);
        LLVMBuildBr(simd->builder, done);
        simd_move_to(simd, done);
    } else {
        store_registers(emitter, block, false);
    }
    g_hash_table_remove_all(emitter->values);
}

// The paths that skip blocks would make a loop's temporaries seem to live from round to round.
static void forget_temporaries(Emitter *emitter, const Block *latch) {
    const Block *header = latch->successors->pdata[0];
    for (size_t i = 0; i < emitter->flow->register_count; i++)
        if (emitter->homes[i] && !set_has(header->live_in, i) && !set_has(header->kept, i))
            LLVMBuildStore(emitter->simd->builder, LLVMGetUndef(emitter_home_type(emitter, i)),
                           emitter->homes[i]);
}

static Value read_selector(Emitter *emitter, const Block *block) {
    emitter->instruction = block->branch;
    if (block->exit == EXIT_GUARD)
        return emitter_read_operand(emitter, block->branch->guard, ptx_type("pred"));
    return block->exit == EXIT_SWITCH ? emitter_read_as(emitter, 0, "u32") : NULL;
}

static void emit_count(Emitter *emitter, const Block *block) {
    BlockCounter *counter = g_new(BlockCounter, 1);
    *counter = (BlockCounter){.function = emitter->flow->function,
                              .first = block->first,
                              .end = block->end,
                              .branch = block->exit == EXIT_GUARD ? block->branch : NULL};
    g_ptr_array_add(emitter->layout->counters, counter);
    emitter_checked_call(emitter, simd_host_pointer(emitter->simd, (uintptr_t)warp_count), counter);
}

static void emit_body(const Schedule *schedule, const Block *block) {
    Emitter *emitter = schedule->emitter;
    simd_move_to(schedule->simd, schedule->bodies[block->position]);
    emitter->mask = load_mask(schedule->simd, schedule->running);
    if (emitter->globals->counts_blocks && (block->first < block->end || block->exit == EXIT_GUARD))
        emit_count(emitter, block);
    for (size_t i = block->first; i < block->end && !emitter->error; i++)
        emitter_instruction(emitter, emitter->flow->function->instructions->pdata[i]);
    Value selector = read_selector(emitter, block);
    save_registers(emitter, block);
    if (block->is_latch) {
        forget_temporaries(emitter, block);
        leave_if_stopped(emitter);
    }
    switch (block->exit) {
    case EXIT_JUMP:
        jump(schedule, block, block->successors->pdata[0]);
        break;
    case EXIT_GUARD:
        branch_on_guard(schedule, block, selector);
        break;
    case EXIT_SWITCH:
        branch_on_index(schedule, block, selector);
        break;
    case EXIT_PAUSE:
        emitter_pause(emitter, block);
        go_on(schedule, block);
        break;
    case EXIT_RETURN:
        go_on(schedule, block);
        break;
    }
}

// Lanes that have paused come back with the position of the block that they go on in.
static void emit_returns_from_pauses(const Schedule *schedule, Value mask) {
    Emitter *emitter = schedule->emitter;
    const Simd *simd = schedule->simd;
    LLVMBasicBlockRef start = simd_new_block(simd);
    Value position = emitter_warp_member(emitter, simd_integer_type(simd, 32), resume_at);
    Value choice = LLVMBuildSwitch(simd->builder, position, start, 0);
    for (size_t i = 0; i < schedule->count; i++) {
        const Block *block = emitter->flow->blocks->pdata[i];
        if (block->exit != EXIT_PAUSE)
            continue;
        const Block *next = block->successors->pdata[0];
        LLVMBasicBlockRef back = simd_new_block(simd);
        LLVMAddCase(choice, simd_constant(simd, 32, next->position), back);
        simd_move_to(simd, back);
        emitter->mask = mask;
        emitter_resume(emitter, block);
        enter(schedule, next->position, mask);
    }
    simd_move_to(simd, start);
}

static void emit_prologue(Schedule *schedule, Value function) {
    Emitter *emitter = schedule->emitter;
    const Simd *simd = schedule->simd;
    const Flow *flow = emitter->flow;
    simd_move_to(simd, LLVMAppendBasicBlockInContext(simd->context, function, ""));
    emitter->warp = LLVMGetParam(function, 0);
    emitter->failure = simd_new_block(simd);
    schedule->running = simd_variable(simd, mask_type(simd));
    for (size_t i = 0; i < schedule->count; i++) {
        schedule->tests[i] = simd_new_block(simd);
        schedule->bodies[i] = simd_new_block(simd);
        schedule->pending[i] = simd_variable(simd, mask_type(simd));
        LLVMBuildStore(simd->builder, LLVMConstNull(mask_type(simd)), schedule->pending[i]);
    }
    schedule->tests[schedule->count] = simd_new_block(simd);
    // A register that may be read before it is written must not be undefined to LLVM.
    const Block *first = flow->blocks->pdata[0];
    SET_FOR_EACH (index, first->live_in, flow->register_count)
        LLVMBuildStore(simd->builder, LLVMConstNull(emitter_home_type(emitter, index)),
                       emitter_home(emitter, index));
    Value mask = simd_resize(simd, LLVMGetParam(function, 1), LANES, false);
    if (flow->function->is_entry)
        emit_returns_from_pauses(schedule, mask);
    else
        leave_if_stopped(emitter); // calls that fan out can run for ever without a loop
    enter(schedule, 0, mask);
}

void emitter_function(Emitter *emitter, const Flow *flow, Value function) {
    const Simd *simd = emitter->simd;
    size_t count = flow->blocks->len;
    g_autofree LLVMBasicBlockRef *tests = g_new(LLVMBasicBlockRef, count + 1);
    g_autofree LLVMBasicBlockRef *bodies = g_new(LLVMBasicBlockRef, count);
    g_autofree Value *pending = g_new(Value, count);
    g_autofree Value *homes = g_new0(Value, flow->register_count);
    g_autoptr(GHashTable) values = g_hash_table_new(NULL, NULL);
    emitter->flow = flow;
    emitter->homes = homes;
    emitter->values = values;
    Schedule schedule = {emitter, simd, count, tests, bodies, pending, NULL};

    emit_prologue(&schedule, function);
    for (size_t i = 0; i < count && !emitter->error; i++) {
        emit_test(&schedule, flow->blocks->pdata[i]);
        emit_body(&schedule, flow->blocks->pdata[i]);
    }
    simd_move_to(simd, tests[count]);
    LLVMBuildRet(simd->builder, simd_constant(simd, 32, 1));
    simd_move_to(simd, emitter->failure);
    LLVMBuildRet(simd->builder, simd_constant(simd, 32, 0));
}
