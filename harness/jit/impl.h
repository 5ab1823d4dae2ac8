// A user's own scalar function as the subject: the signatures it may have, and how it is called.
//
// Whatever its language, it is wrapped as IMPL_ENTRY, which takes the bits of each argument and
// then of each scalar as 64-bit integers, and returns the bits of the result likewise.
#pragma once

#include "harness/jit/ir.h"
#include "kernels/subject.h"

#define IMPL_ENTRY "ulpbench_impl"

typedef struct ScalarSignature {
    const Format *result, *parameter;
    int count; // the arity, or that and the named scalars
} ScalarSignature;

// Every ScalarSignature that suits the subject, the most direct first. The caller frees the array.
GArray *impl_signatures(const Subject *subject);

// The type's name in CUDA, such as "float" or "__half".
const char *impl_type_name(const Format *format);

// A function's name in the source: "f" for both "f" and "_Z1ff". The caller frees it.
char *impl_source_name(const char *symbol);

// Sets the error for a file in which no one function fits. `candidates` names those it has, and
// `symbol` is the one that was tried, or NULL.
void impl_refuse(const Subject *subject, const char *symbol, bool exists,
                 const GPtrArray *candidates, GError **error);

// Defines subject() and subject_pair() as calls of IMPL_ENTRY.
bool impl_lower(const Target *target, LLVMModuleRef module, const Subject *subject,
                const ScalarSignature *signature, GError **error);

// The same for a SUBJECT_IR, whose file is then linked in.
bool impl_ir_define(const Target *target, LLVMModuleRef module, const Subject *subject,
                    GError **error);

// The same for a SUBJECT_CUDA. IMPL_ENTRY stays a declaration; this gives its PTX, for the next.
char *impl_cuda_define(const Target *target, LLVMModuleRef module, const Subject *subject,
                       GError **error);

// Puts that in the place of the declaration. The caller frees the result.
char *impl_cuda_splice(const char *ptx, const char *definition);
