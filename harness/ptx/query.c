// Questions about a parsed module.
#include "harness/ptx/ptx.h"

#include <string.h>

static const PtxType TYPES[] = {
    {"b8", PTX_BITS, 8, NULL},
    {"b16", PTX_BITS, 16, NULL},
    {"b32", PTX_BITS, 32, NULL},
    {"b64", PTX_BITS, 64, NULL},
    {"b128", PTX_BITS, 128, NULL},
    {"u8", PTX_UNSIGNED, 8, NULL},
    {"u16", PTX_UNSIGNED, 16, NULL},
    {"u32", PTX_UNSIGNED, 32, NULL},
    {"u64", PTX_UNSIGNED, 64, NULL},
    {"s8", PTX_SIGNED, 8, NULL},
    {"s16", PTX_SIGNED, 16, NULL},
    {"s32", PTX_SIGNED, 32, NULL},
    {"s64", PTX_SIGNED, 64, NULL},
    {"f16", PTX_FLOAT, 16, NULL},
    {"f32", PTX_FLOAT, 32, NULL},
    {"f64", PTX_FLOAT, 64, NULL},
    {"bf16", PTX_BFLOAT, 16, NULL},
    {"pred", PTX_PREDICATE, 1, NULL},
    {"f16x2", PTX_FLOAT, 32, "f16"},
    {"bf16x2", PTX_BFLOAT, 32, "bf16"},
    {"u16x2", PTX_UNSIGNED, 32, "u16"},
    {"s16x2", PTX_SIGNED, 32, "s16"},
    {"f32x2", PTX_FLOAT, 64, "f32"},
    // Only cvt knows these, and other instructions see them as bits.
    {"tf32", PTX_BITS, 32, NULL},
    {"e4m3x2", PTX_BITS, 16, NULL},
    {"e5m2x2", PTX_BITS, 16, NULL},
    {"e3m2x2", PTX_BITS, 16, NULL},
    {"e2m3x2", PTX_BITS, 16, NULL},
    {"e2m1x2", PTX_BITS, 8, NULL},
    {"ue8m0x2", PTX_BITS, 16, NULL},
};

const PtxType *ptx_type(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(TYPES); i++)
        if (g_str_equal(TYPES[i].name, name))
            return &TYPES[i];
    return NULL;
}

size_t ptx_append_variable(size_t *bytes, const PtxVariable *variable) {
    size_t offset = (*bytes + variable->alignment - 1) / variable->alignment * variable->alignment;
    *bytes = offset + variable->bytes;
    return offset;
}

bool ptx_is_float(const PtxType *type) {
    return type->kind == PTX_FLOAT || type->kind == PTX_BFLOAT;
}

const PtxFunction *ptx_find_entry(const PtxModule *module, const char *name) {
    for (size_t i = 0; i < module->functions->len; i++) {
        const PtxFunction *function = module->functions->pdata[i];
        if (function->is_entry && function->is_defined && g_str_equal(function->name, name))
            return function;
    }
    return NULL;
}

char *ptx_entry_names(const PtxModule *module) {
    GString *names = g_string_new(NULL);
    for (size_t i = 0; i < module->functions->len; i++) {
        const PtxFunction *function = module->functions->pdata[i];
        if (function->is_entry && function->is_defined)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", function->name);
    }
    return g_string_free(names, false);
}

bool ptx_has_modifier(const PtxInstruction *instruction, const char *modifier) {
    for (size_t i = 0; i < instruction->modifier_count; i++)
        if (g_str_equal(instruction->modifiers[i], modifier))
            return true;
    return false;
}

bool ptx_is_listed(const char *word, const char *words) {
    while (*words) {
        size_t length = strcspn(words, " ");
        if (!strncmp(word, words, length) && (!word[length] || words[length - 1] == ':'))
            return true;
        words += length + (words[length] == ' ');
    }
    return false;
}

bool ptx_is(const PtxInstruction *instruction, const char *opcodes) {
    return ptx_is_listed(instruction->opcode, opcodes);
}

const char *ptx_modifier_among(const PtxInstruction *instruction, const char *words) {
    for (size_t i = 0; i < instruction->modifier_count; i++)
        if (ptx_is_listed(instruction->modifiers[i], words))
            return instruction->modifiers[i];
    return NULL;
}

bool ptx_has_result(const PtxInstruction *instruction) {
    if (ptx_is(instruction, "bar barrier"))
        return instruction->operand_count && ptx_has_modifier(instruction, "red");
    return instruction->operand_count && !instruction->operands[0].is_address &&
           !ptx_is(instruction, "bra brx nanosleep");
}

bool ptx_split_name(PtxModule *module, const char *name, PtxInstruction *instruction) {
    g_auto(GStrv) words = g_strsplit(name, ".", -1);
    instruction->opcode = g_string_chunk_insert_const(module->strings, words[0] ? words[0] : "");
    for (size_t i = 1; words[0] && words[i]; i++) {
        const PtxType *type = ptx_type(words[i]);
        if (type ? instruction->type_count == PTX_MAX_TYPES
                 : instruction->modifier_count == PTX_MAX_MODIFIERS)
            return false;
        if (type)
            instruction->types[instruction->type_count++] = type;
        else
            instruction->modifiers[instruction->modifier_count++] =
                g_string_chunk_insert_const(module->strings, words[i]);
    }
    return true;
}

static void mark_labels(const PtxOperand *operands, size_t count, bool *targets) {
    for (size_t i = 0; i < count; i++) {
        if (operands[i].kind == PTX_OPERAND_LABEL)
            targets[operands[i].index] = true;
        mark_labels(operands[i].elements, operands[i].element_count, targets);
    }
}

bool *ptx_branch_targets(const PtxFunction *function) {
    bool *targets = g_new0(bool, function->instructions->len + 1);
    for (size_t i = 0; i < function->instructions->len; i++) {
        const PtxInstruction *instruction = function->instructions->pdata[i];
        mark_labels(instruction->operands, instruction->operand_count, targets);
    }
    return targets;
}

GPtrArray *ptx_reachable(const PtxFunction *function) {
    GPtrArray *found = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_ptr_array_add(found, (void *)function);
    g_hash_table_add(seen, (void *)function);
    for (size_t next = 0; next < found->len; next++) {
        const PtxFunction *caller = found->pdata[next];
        for (size_t i = 0; i < caller->instructions->len; i++) {
            const PtxInstruction *instruction = caller->instructions->pdata[i];
            for (size_t j = 0; j < instruction->operand_count; j++) {
                void *callee = (void *)instruction->operands[j].function;
                if (callee && g_hash_table_add(seen, callee))
                    g_ptr_array_add(found, callee);
            }
        }
    }
    return found;
}

GPtrArray *ptx_shared_variables(const PtxFunction *function) {
    GPtrArray *found = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) functions = ptx_reachable(function);
    for (size_t next = 0; next < functions->len; next++) {
        const GPtrArray *instructions = ((const PtxFunction *)functions->pdata[next])->instructions;
        for (size_t i = 0; i < instructions->len; i++) {
            const PtxInstruction *instruction = instructions->pdata[i];
            for (size_t j = 0; j < instruction->operand_count; j++) {
                const PtxVariable *variable = instruction->operands[j].variable;
                if (variable && variable->space == PTX_SHARED &&
                    g_hash_table_add(seen, (void *)variable))
                    g_ptr_array_add(found, (void *)variable);
            }
        }
    }
    return found;
}

static bool has_type(const PtxInstruction *instruction, const char *name) {
    for (size_t i = 0; i < instruction->type_count; i++)
        if (g_str_equal(instruction->types[i]->name, name))
            return true;
    return false;
}

static bool matches(const PtxInstruction *instruction, char **words) {
    if (!words[0] || (!g_str_equal(words[0], "*") && !g_str_equal(words[0], instruction->opcode)))
        return false;
    for (char **word = words + 1; *word; word++)
        if (!ptx_has_modifier(instruction, *word) && !has_type(instruction, *word))
            return false;
    return true;
}

size_t ptx_count(const PtxFunction *function, const char *pattern) {
    g_auto(GStrv) words = g_strsplit(pattern, ".", -1);
    g_autoptr(GPtrArray) functions = ptx_reachable(function);
    size_t count = 0;
    for (size_t i = 0; i < functions->len; i++) {
        const PtxFunction *counted = functions->pdata[i];
        for (size_t j = 0; j < counted->instructions->len; j++)
            count += matches(counted->instructions->pdata[j], words);
    }
    return count;
}
