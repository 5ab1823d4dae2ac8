// What a user's PTX kernel is given in each parameter, and the block it is launched with.
#pragma once

#include "harness/ptx/ptx.h"
#include "kernels/subject.h"

enum { SIGNATURE_MAX_PARAMETERS = 64 };

typedef enum BindingKind {
    BINDING_CONSTANT, // `value`; a null pointer too
    BINDING_ARGUMENT, // the array of argument number `value`
    BINDING_OUTPUT,
    BINDING_COUNT,
    BINDING_SCALAR, // scalar number `value`, in `format`
} BindingKind;

typedef struct Binding {
    BindingKind kind;
    uint64_t value;
    const Format *format;
} Binding;

typedef struct KernelSignature {
    const PtxFunction *entry; // lives as long as its module
    Binding bindings[SIGNATURE_MAX_PARAMETERS];
    size_t count;
    uint32_t block, per_block;
} KernelSignature;

// Finds the subject's kernel in its parsed file and binds the parameters.
bool signature_bind(const PtxModule *module, const Subject *subject, KernelSignature *signature,
                    GError **error);

// What the parameters are bound to: --args, or else the inputs, out and n. The caller frees it.
char *signature_arguments(const Subject *subject);
