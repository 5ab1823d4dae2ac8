#include "harness/ptx/ptxas/editor.h"

#include <string.h>

Editor editor_begin(PtxModule *module, PtxFunction *function) {
    size_t count = function->instructions->len;
    return (Editor){module, function, g_new0(GPtrArray *, count), g_new0(PtxInstruction *, count)};
}

static void move_labels(PtxOperand *operands, size_t count, const size_t *moved, GHashTable *done) {
    for (size_t i = 0; i < count; i++) {
        // Several brx.idx may share one list of targets.
        if (operands[i].kind == PTX_OPERAND_LABEL && g_hash_table_add(done, &operands[i]))
            operands[i].index = moved[operands[i].index];
        move_labels(operands[i].elements, operands[i].element_count, moved, done);
    }
}

void editor_commit(Editor *editor) {
    g_autoptr(GPtrArray) old = editor->function->instructions;
    GPtrArray *edited = editor->function->instructions = g_ptr_array_sized_new(old->len);
    g_autofree size_t *moved = g_new(size_t, old->len + 1);
    for (size_t i = 0; i < old->len; i++) {
        moved[i] = edited->len;
        if (editor->inserted[i])
            g_ptr_array_extend_and_steal(edited, editor->inserted[i]);
        g_ptr_array_add(edited, editor->replacing[i] ? editor->replacing[i] : old->pdata[i]);
    }
    moved[old->len] = edited->len;
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < edited->len; i++) {
        PtxInstruction *instruction = edited->pdata[i];
        move_labels(instruction->operands, instruction->operand_count, moved, done);
    }
    g_free(editor->inserted);
    g_free(editor->replacing);
}

// All but its result and its guard.
G_GNUC_PRINTF(4, 0)
static PtxInstruction *new_instruction(Editor *editor, size_t index, const OperandList *sources,
                                       const char *format, va_list arguments) {
    const PtxInstruction *original = editor->function->instructions->pdata[index];
    PtxInstruction *instruction = g_new(PtxInstruction, 1);
    *instruction = (PtxInstruction){.line = original->line,
                                    .name = original->name,
                                    .operands = g_new(PtxOperand, sources->count + 1),
                                    .operand_count = sources->count + 1};
    g_ptr_array_add(editor->module->storage, instruction);
    g_ptr_array_add(editor->module->storage, instruction->operands);
    memcpy(instruction->operands + 1, sources->at, sources->count * sizeof *sources->at);
    g_autofree char *name = g_strdup_vprintf(format, arguments);
    ptx_split_name(editor->module, name, instruction);
    return instruction;
}

PtxOperand editor_insert(Editor *editor, size_t index, const OperandList *sources, const char *name,
                         ...) {
    va_list arguments;
    va_start(arguments, name);
    PtxInstruction *instruction = new_instruction(editor, index, sources, name, arguments);
    va_end(arguments);
    GPtrArray *registers = editor->function->registers;
    instruction->operands[0] =
        (PtxOperand){.kind = PTX_OPERAND_REGISTER, .name = "its result", .index = registers->len};
    g_ptr_array_add(registers, (void *)(ptx_is(instruction, "setp") ? ptx_type("pred")
                                                                    : instruction->types[0]));
    if (!editor->inserted[index])
        editor->inserted[index] = g_ptr_array_new();
    g_ptr_array_add(editor->inserted[index], instruction);
    return instruction->operands[0];
}

void editor_replace(Editor *editor, size_t index, const OperandList *sources, const char *name,
                    ...) {
    const PtxInstruction *original = editor->function->instructions->pdata[index];
    va_list arguments;
    va_start(arguments, name);
    PtxInstruction *instruction = new_instruction(editor, index, sources, name, arguments);
    va_end(arguments);
    instruction->operands[0] = original->operands[0];
    instruction->guard = original->guard;
    editor->replacing[index] = instruction;
}

PtxOperand editor_save(Editor *editor, size_t index, const PtxOperand *operand) {
    if (operand->kind != PTX_OPERAND_REGISTER)
        return *operand;
    const PtxType *type = editor->function->registers->pdata[operand->index];
    return editor_insert(editor, index, OPERANDS(*operand), "mov.b%u", MAX(type->bits, 16));
}

void editor_doubt(Editor *editor, const PtxInstruction *instruction, const char *reason) {
    if (editor->function->doubt)
        return;
    g_autofree char *doubt = g_strdup_printf("a GPU may give other bits: %.60s on PTX line %d %s",
                                             instruction->name, instruction->line, reason);
    editor->function->doubt = g_string_chunk_insert(editor->module->strings, doubt);
}

PtxOperand editor_f32(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (PtxOperand){.kind = PTX_OPERAND_F32, .name = "a constant", .value = bits};
}

const char *editor_ftz(const PtxInstruction *instruction) {
    return ptx_has_modifier(instruction, "ftz") ? ".ftz" : "";
}

const char *editor_sat(const PtxInstruction *instruction) {
    return ptx_has_modifier(instruction, "sat") ? ".sat" : "";
}
