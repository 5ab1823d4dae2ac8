// The function under test: everything that decides its bits.
#pragma once

#include "kernels/mode.h"
#include "reference/number/sample.h"

typedef enum SubjectKind {
    SUBJECT_FORMULA, // `formula`; a catalog op is a formula of one call
    SUBJECT_IR,      // a scalar function in LLVM bitcode or IR, in the file at `path`
    SUBJECT_CUDA,    // a scalar function in CUDA source
    SUBJECT_PTX,     // a whole elementwise kernel
} SubjectKind;

// Borrows its strings.
typedef struct Subject {
    SubjectKind kind;
    const char *formula;
    const char *path;
    const char *symbol;     // NULL: the file's only candidate
    const char *parameters; // SUBJECT_PTX: --args, or NULL
    uint32_t per_block;     // SUBJECT_PTX: --per-block, or 0
    int arity;
    const Format *input, *output;
    OwnFormats own;
    const char *const *argument_names; // in order, then NULL; NULL for x, y, z
    const char *const *scalar_names;   // ends with NULL; may be NULL
    Mode mode;
    const char *library; // the path of the libdevice under test
    int arch;            // 90 is sm_90
} Subject;

static inline const Format *subject_argument(const Subject *subject, int index) {
    return subject->own.arguments[index] ? subject->own.arguments[index] : subject->input;
}

static inline const Format *subject_scalar(const Subject *subject, int index) {
    return subject->own.scalars[index] ? subject->own.scalars[index] : subject->input;
}

// Copies the format of each of the MAX_ARGUMENTS, for the specialization of a kernel.
static inline void subject_copy_formats(const Subject *subject, Format *inputs) {
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        inputs[i] = *subject_argument(subject, i);
}
