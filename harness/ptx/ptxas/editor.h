// Collects changes to a function's instructions, and then makes them all at once. Until then every
// instruction keeps its index.
#pragma once

#include "harness/ptx/ptx.h"

typedef struct Editor {
    PtxModule *module;
    PtxFunction *function;
    GPtrArray **inserted;       // by index: the instructions to put before that one, or NULL
    PtxInstruction **replacing; // by index, or NULL
} Editor;

typedef struct OperandList {
    size_t count;
    PtxOperand at[3];
} OperandList;

#define OPERANDS(...)                                                                              \
    (&(OperandList){sizeof((PtxOperand[]){__VA_ARGS__}) / sizeof(PtxOperand), {__VA_ARGS__}})

Editor editor_begin(PtxModule *module, PtxFunction *function);
void editor_commit(Editor *editor);

// Puts an instruction with no guard before instruction `index`. Gives the new register that it
// writes.
PtxOperand editor_insert(Editor *editor, size_t index, const OperandList *sources, const char *name,
                         ...) G_GNUC_PRINTF(4, 5);
// Has another instruction write the result of instruction `index`, under the same guard.
void editor_replace(Editor *editor, size_t index, const OperandList *sources, const char *name, ...)
    G_GNUC_PRINTF(4, 5);
// What `operand` holds when instruction `index` starts, as an operand that nothing overwrites.
PtxOperand editor_save(Editor *editor, size_t index, const PtxOperand *operand);
// Records why the model is unsure at an instruction, unless the function has a doubt already.
void editor_doubt(Editor *editor, const PtxInstruction *instruction, const char *reason);

PtxOperand editor_f32(float value);
// ".ftz" or ".sat" if the instruction has that modifier, and otherwise "".
const char *editor_ftz(const PtxInstruction *instruction);
const char *editor_sat(const PtxInstruction *instruction);
