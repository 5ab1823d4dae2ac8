// Barriers, shuffles, votes and the other instructions at which threads meet. The lanes put their
// operands and registers in rows of memory and leave the kernel. The host does the instruction's
// work once all have come, and calls the kernel again.
#include "harness/device/cpu/meeting.h"
#include "harness/device/cpu/translate/emitter.h"

static Value row_address(Emitter *emitter, size_t row) {
    const Simd *simd = emitter->simd;
    size_t offset = (emitter->layout->local_bytes + row * sizeof(uint32_t)) * LANES;
    emitter->layout->rows = MAX(emitter->layout->rows, row + 1);
    return simd_offset(simd, emitter_warp_member(emitter, simd_pointer_type(simd), local),
                       simd_constant(simd, 64, offset));
}

static Value load_row(Emitter *emitter, size_t row) {
    return simd_load(emitter->simd, simd_vector_type(emitter->simd, 32), row_address(emitter, row));
}

// The other lanes may have paused elsewhere, and keep what they stored.
static void store_row(Emitter *emitter, size_t row, Value value) {
    const Simd *simd = emitter->simd;
    Value word = simd_splat(simd, simd_resize(simd, value, 32, false));
    simd_store(simd, simd_blend(simd, emitter->mask, word, load_row(emitter, row)),
               row_address(emitter, row));
}

// Gives the next row.
static size_t store_operand(Emitter *emitter, size_t row, const PtxOperand *operand) {
    for (size_t i = 0; i < operand->element_count; i++)
        row = store_operand(emitter, row, &operand->elements[i]);
    if (operand->kind == PTX_OPERAND_LIST || row >= MEETING_OPERANDS)
        return row;
    bool is_predicate =
        operand->kind == PTX_OPERAND_REGISTER &&
        emitter->flow->function->registers->pdata[operand->index] == ptx_type("pred");
    store_row(emitter, row,
              emitter_read_operand(emitter, operand, ptx_type(is_predicate ? "pred" : "b32")));
    return row + 1;
}

static void store_operands(Emitter *emitter, Meeting *meeting) {
    const PtxInstruction *instruction = meeting->instruction;
    for (size_t i = ptx_has_result(instruction); i < instruction->operand_count; i++) {
        if (instruction->operands[i].is_address && meeting->operands < MEETING_OPERANDS)
            store_row(emitter, meeting->operands++, emitter_read_address(emitter, i));
        else
            meeting->operands =
                store_operand(emitter, meeting->operands, &instruction->operands[i]);
    }
}

void emitter_pause(Emitter *emitter, const Block *block) {
    const Simd *simd = emitter->simd;
    const Block *next = block->successors->pdata[0];
    if (!emitter->flow->function->is_entry)
        emitter_fail(emitter, "the CPU device supports this only in a kernel's own body");
    Meeting *meeting = g_new(Meeting, 1);
    *meeting = meeting_describe(block->branch, (uint32_t)next->position);
    g_ptr_array_add(emitter->layout->details, meeting);
    store_operands(emitter, meeting);
    if (meeting->operands < meeting->least_operands || meeting->operands > meeting->most_operands)
        emitter_fail(emitter, "too %s operands",
                     meeting->operands < meeting->least_operands ? "few" : "many");
    size_t row = MEETING_ROWS;
    SET_FOR_EACH (index, next->live_in, emitter->flow->register_count) {
        Value value = emitter_read_held(emitter, index);
        for (unsigned bit = 0; bit < simd_width(value); bit += 32)
            store_row(emitter, row++, simd_binary_with(simd, LLVMLShr, value, bit));
    }
    emitter->layout->rows = MAX(emitter->layout->rows, MEETING_ROWS);
    emitter_checked_call(emitter, simd_host_pointer(simd, (uintptr_t)meeting_pause), meeting);
}

static Value load_rows(Emitter *emitter, size_t *row, unsigned bits) {
    if (bits <= 32)
        return simd_resize(emitter->simd, load_row(emitter, (*row)++), bits, false);
    Value low = load_rows(emitter, row, bits / 2);
    return simd_join(emitter->simd, low, load_rows(emitter, row, bits / 2));
}

// Only lanes that paused together go on together, so a register that they shared is still shared.
void emitter_resume(Emitter *emitter, const Block *block) {
    const Simd *simd = emitter->simd;
    const Block *next = block->successors->pdata[0];
    Value first_lane = simd_count_zeros(simd, "llvm.cttz", emitter->mask);
    size_t row = MEETING_ROWS;
    SET_FOR_EACH (index, next->live_in, emitter->flow->register_count) {
        Value value = load_rows(emitter, &row, emitter_register_bits(emitter, index));
        if (!emitter_holds_vector(emitter, index))
            value = LLVMBuildExtractElement(simd->builder, value, first_lane, "");
        emitter_store_home(emitter, index, value, false);
    }
}

// What is left to do after the pause: to take the results from their rows.
static Value emit_results(Emitter *emitter) {
    const PtxInstruction *instruction = emitter->instruction;
    emitter->operands_used = instruction->operand_count;
    if (!ptx_has_result(instruction))
        return NULL;
    const PtxOperand *results = instruction->operands;
    size_t count = results->kind == PTX_OPERAND_LIST ? results->element_count : 1;
    size_t most = meeting_describe(instruction, 0).results;
    if (count > most || (count < most && !emitter_is(emitter, "shfl")))
        emitter_fail(emitter, "it gives %zu value%s", most, most == 1 ? "" : "s");
    for (size_t i = 0; i < MIN(count, most); i++) {
        bool is_predicate =
            emitter->type == ptx_type("pred") || (emitter_is(emitter, "shfl") && i == 1);
        emitter_write_operand(emitter, results->element_count ? &results->elements[i] : results,
                              simd_resize(emitter->simd, load_row(emitter, MEETING_OPERANDS + i),
                                          is_predicate ? 1 : 32, false));
    }
    return NULL;
}

#define MODIFIERS_MATRIX "sync aligned m8n8 x1 x2 x4 trans shared shared::cta"

const Translation meeting_rules[] = {
    {"bar", NULL, "sync cta warp", emit_results, NULL},
    {"bar", "u32", "red cta popc", emit_results, NULL},
    {"bar", "pred", "red cta and or", emit_results, NULL},
    {"barrier", NULL, "sync cta aligned", emit_results, NULL},
    {"barrier", "u32", "red cta aligned popc", emit_results, NULL},
    {"barrier", "pred", "red cta aligned and or", emit_results, NULL},
    {"shfl", "b32", "sync up down bfly idx", emit_results, NULL},
    {"vote", "pred", "sync all any uni", emit_results, NULL},
    {"vote", "b32", "sync ballot", emit_results, NULL},
    {"redux", "u32 s32", "sync add min max", emit_results, NULL},
    {"redux", "b32", "sync and or xor", emit_results, NULL},
    {"activemask", "b32", "", emit_results, NULL},
    {"ldmatrix", "b16", MODIFIERS_MATRIX, emit_results, NULL},
    {"stmatrix", "b16", MODIFIERS_MATRIX, emit_results, NULL},
    {0},
};
