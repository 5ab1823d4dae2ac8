// The function under test: everything that decides its bits.
#pragma once

#include "kernels/abi/batch.h"
#include "kernels/mode.h"
#include "reference/formula/formula.h"

typedef enum SubjectKind {
    SUBJECT_FORMULA,  // `formula`; a catalog op is a formula of one call
    SUBJECT_IR,       // a scalar function in C, LLVM bitcode or IR, in the file at `path`
    SUBJECT_CUDA,     // a scalar function in CUDA source
    SUBJECT_PTX,      // a whole elementwise kernel, in PTX or in CUDA source
    SUBJECT_HOST,     // the function `symbol` in the shared library at `path`
    SUBJECT_OPENCL,   // `formula`, or a function in the OpenCL C at `path`, on the device `opencl`
    SUBJECT_CALLBACK, // a function of the program that called the library
} SubjectKind;

enum {
    USER_KERNEL_MAX_PER_BLOCK = 1 << 18,
    USER_KERNEL_MAX_MULTIPLE = 1 << 22,
    USER_KERNEL_MAX_COUNT = INT32_MAX,
};

// The results of a function that has several, or that gives its one result a name. Each is measured
// as a case of its own.
typedef struct SubjectOutputs {
    int count;  // 0: there is one, and it is called `out`
    int chosen; // the one that this case measures, whose format is the subject's `output`
    const char *names[MAX_OUTPUTS];
    const Format *formats[MAX_OUTPUTS];
} SubjectOutputs;

typedef struct Callback Callback;         // in harness/measure/subject/callback.h
typedef struct OpenclDevice OpenclDevice; // in harness/device/opencl/devices.h

// Borrows its strings.
typedef struct Subject {
    SubjectKind kind;
    const char *formula;
    const char *path;
    const char *symbol;         // NULL: the only function of the file that fits
    const char *parameters;     // SUBJECT_PTX: --args, or NULL
    uint32_t per_block;         // SUBJECT_PTX: --per-block, or 0
    uint64_t multiple;          // SUBJECT_PTX: --multiple, or 0
    uint64_t count;             // SUBJECT_PTX: --count, or 0
    const Callback *callback;   // SUBJECT_CALLBACK
    const OpenclDevice *opencl; // SUBJECT_OPENCL; else NULL
    int arity;
    const Format *input, *output;
    OwnFormats own;
    SubjectOutputs outputs;
    const char *const *argument_names; // in order, then NULL; NULL for x, y, z
    const char *const *scalar_names;   // ends with NULL; may be NULL
    Mode mode;
    const char *library;   // the path of the libdevice under test
    bool library_is_named; // by the user, so that CUDA source must use it too
    // For source files: the values of -I and of -D. Each list ends with NULL, and may be NULL.
    const char *const *include_folders, *const *defines;
    int arch; // 90 is sm_90
} Subject;

static inline const Format *subject_argument(const Subject *subject, int index) {
    return subject->own.arguments[index] ? subject->own.arguments[index] : subject->input;
}

static inline const Format *subject_scalar(const Subject *subject, int index) {
    return subject->own.scalars[index] ? subject->own.scalars[index] : subject->input;
}

// For parsing its formula, or its reference.
static inline Scope subject_scope(const Subject *subject) {
    Scope scope = {.arguments = subject->argument_names,
                   .scalars = subject->scalar_names,
                   .input = subject->input,
                   .output = subject->output,
                   .overflow = subject->mode.overflow};
    memcpy(scope.argument_formats, subject->own.arguments, sizeof subject->own.arguments);
    memcpy(scope.scalar_formats, subject->own.scalars, sizeof subject->own.scalars);
    return scope;
}

static inline int subject_output_count(const Subject *subject) {
    return subject->outputs.count ? subject->outputs.count : 1;
}

static inline const Format *subject_output(const Subject *subject, int index) {
    return subject->outputs.count ? subject->outputs.formats[index] : subject->output;
}

// The format of one of the SubjectArrays, or NULL if the subject has no such array.
static inline const Format *subject_array(const Subject *subject, int array) {
    if (array < ARRAY_OUTPUTS)
        return array < subject->arity ? subject_argument(subject, array) : NULL;
    int index = array - ARRAY_OUTPUTS;
    return index < subject_output_count(subject) ? subject_output(subject, index) : NULL;
}

// Whether the JIT compiles it into kernels of ours, as it does a formula or a scalar function.
static inline bool subject_is_generated(const Subject *subject) {
    return subject->kind == SUBJECT_FORMULA || subject->kind == SUBJECT_IR ||
           subject->kind == SUBJECT_CUDA;
}

// Whether every argument has the input format.
static inline bool subject_is_uniform(const Subject *subject) {
    for (int i = 1; i < subject->arity; i++)
        if (subject_argument(subject, i) != subject->input)
            return false;
    return true;
}

// Copies the format of each of the MAX_ARGUMENTS, for the specialization of a kernel.
static inline void subject_copy_formats(const Subject *subject, Format *inputs) {
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        inputs[i] = *subject_argument(subject, i);
}
