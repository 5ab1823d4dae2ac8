// What a PTX instruction comes to on a GPU: how many machine instructions, and in which of the
// units, or pipes, that work side by side in each multiprocessor.
#pragma once

#include "harness/ptx/ptx.h"

typedef enum Pipe {
    PIPE_F32,        // sums, products and fma in f32 and 16 bits, and integer products
    PIPE_INTEGER,    // other integer arithmetic, logic, selection, and comparisons but those in f64
    PIPE_SPECIAL,    // the approximate functions
    PIPE_CONVERSION, // between types, and to whole numbers
    PIPE_F64,
    PIPE_MEMORY,
    PIPE_OTHER, // branches, and moves of constants
    PIPES,
    MEASURED_PIPES = PIPE_MEMORY,
} Pipe;

// The column that counts a pipe's instructions.
const char *pipe_name(Pipe pipe);

// Adds the machine instructions of `times` issues of an instruction to the counts by pipe.
void pipes_add(const PtxInstruction *instruction, double times, double counts[PIPES]);

// The instructions of a function that cost nothing, as a set of PtxInstruction: those whose results
// nothing uses, such as a product that has been fused; the first of two steps of logic, which one
// machine instruction does together; and those whose results do not depend on the inputs. The
// caller unrefs it.
GHashTable *pipes_find_free(const PtxFunction *function);
