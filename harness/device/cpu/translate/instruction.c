// Finds the rule for an instruction and applies it.
#include "harness/device/cpu/translate/emitter.h"

enum { MAX_RUNTIME_OPERANDS = 3 };

static const Translation *const TABLES[] = {real_rules,    integer_rules, bit_rules,
                                            compare_rules, convert_rules, access_rules,
                                            control_rules, meeting_rules};

void emitter_fail(Emitter *emitter, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    ptx_error(&emitter->error, emitter->instruction->line, "%.80s: %s", emitter->instruction->name,
              message);
}

Value emitter_unsupported(Emitter *emitter) {
    emitter_fail(emitter, "the CPU device does not support this instruction");
    return NULL;
}

bool emitter_is(const Emitter *emitter, const char *opcode) {
    return g_str_equal(emitter->instruction->opcode, opcode);
}

bool emitter_has(const Emitter *emitter, const char *modifier) {
    return ptx_has_modifier(emitter->instruction, modifier);
}

const char *emitter_modifier_among(const Emitter *emitter, const char *words) {
    return ptx_modifier_among(emitter->instruction, words);
}

static bool type_fits(const PtxType *type, const char *types) {
    return type && types ? ptx_is_listed(type->name, types) : !type && !types;
}

static bool fits(const Translation *rule, const PtxInstruction *instruction) {
    if (!g_str_equal(rule->opcode, instruction->opcode) || instruction->type_count > 2 ||
        !type_fits(instruction->types[0], rule->types) ||
        !type_fits(instruction->types[1], rule->second_types))
        return false;
    for (size_t i = 0; i < instruction->modifier_count; i++)
        if (!ptx_is_listed(instruction->modifiers[i], rule->modifiers))
            return false;
    return true;
}

static const Translation *find_rule(const PtxInstruction *instruction) {
    for (size_t i = 0; i < G_N_ELEMENTS(TABLES); i++)
        for (const Translation *rule = TABLES[i]; rule->opcode; rule++)
            if (fits(rule, instruction))
                return rule;
    return NULL;
}

static Value emit_halves(Emitter *emitter, const Translation *rule) {
    emitter->type = ptx_type(emitter->type->half);
    emitter->is_split = true;
    emitter->half = 0;
    Value low = rule->emit(emitter);
    emitter->half = 1;
    Value high = rule->emit(emitter);
    emitter->is_split = false;
    return low && high ? simd_join(emitter->simd, low, high) : NULL;
}

void emitter_instruction(Emitter *emitter, const PtxInstruction *instruction) {
    emitter->instruction = instruction;
    emitter->operands_used = 0;
    const Translation *rule = find_rule(instruction);
    if (!rule) {
        emitter_unsupported(emitter);
        return;
    }
    emitter->type =
        instruction->type_count ? instruction->types[instruction->type_count - 1] : NULL;
    emitter->is_for_first_lane = ptx_has_result(instruction) &&
                                 instruction->operands[0].kind == PTX_OPERAND_REGISTER &&
                                 emitter->flow->steps[instruction->operands[0].index];
    Value result =
        emitter->type && emitter->type->half ? emit_halves(emitter, rule) : rule->emit(emitter);
    emitter->is_for_first_lane = false;
    if (result)
        emitter_write_operand(emitter, emitter_operand(emitter, 0), result);
    if (emitter->operands_used < instruction->operand_count)
        emitter_fail(emitter, "too many operands");
}

Value emitter_runtime(Emitter *emitter, const char *name, unsigned bits, const Value *operands,
                      unsigned count) {
    const Simd *simd = emitter->simd;
    if (!routines_defines(emitter->routines, name)) {
        emitter_unsupported(emitter);
        return simd_constant(simd, bits, 0);
    }
    Value slots[MAX_RUNTIME_OPERANDS + 1] = {simd_variable(simd, simd_vector_type(simd, bits))};
    LLVMTypeRef types[MAX_RUNTIME_OPERANDS + 1] = {simd_pointer_type(simd)};
    bool any_vector = false;
    for (unsigned i = 0; i < count; i++) {
        any_vector |= simd_is_vector(operands[i]);
        types[i + 1] = types[0];
        slots[i + 1] = simd_variable(simd, simd_vector_type(simd, simd_width(operands[i])));
        LLVMBuildStore(simd->builder, simd_splat(simd, operands[i]), slots[i + 1]);
    }
    LLVMTypeRef nothing = LLVMVoidTypeInContext(simd->context);
    Value callee = LLVMGetNamedFunction(simd->module, name);
    if (!callee)
        callee =
            LLVMAddFunction(simd->module, name, LLVMFunctionType(nothing, types, count + 1, false));
    simd_call(simd, nothing, callee, slots, count + 1);
    Value result = LLVMBuildLoad2(simd->builder, simd_vector_type(simd, bits), slots[0], "");
    return any_vector
               ? result
               : LLVMBuildExtractElement(simd->builder, result, simd_constant(simd, 64, 0), "");
}

void emitter_checked_call(Emitter *emitter, Value callee, const void *detail) {
    const Simd *simd = emitter->simd;
    Value arguments[] = {emitter->warp, simd_resize(simd, emitter->mask, 64, false),
                         simd_host_pointer(simd, (uintptr_t)detail)};
    Value status = simd_call(simd, simd_integer_type(simd, 32), callee, arguments, detail ? 3 : 2);
    simd_expect(simd, simd_compare_with(simd, LLVMIntNE, status, 0), emitter->failure);
}
