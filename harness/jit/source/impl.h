// A user's own scalar function as the subject: the signatures it may have, and how it is called.
//
// Whatever its language, it is wrapped as IMPL_ENTRY, which takes the bits of each argument and
// then of each scalar as 64-bit integers. It returns the bits of the result likewise, or an array
// of them if there are several.
#pragma once

#include "harness/jit/ir.h"
#include "kernels/subject.h"

#define IMPL_ENTRY "ulpbench_impl"

enum { IMPL_MAX_PARAMETERS = MAX_ARGUMENTS + MAX_SCALARS };

typedef struct ScalarSignature {
    const Format *parameters[IMPL_MAX_PARAMETERS]; // the arguments, then the scalars
    const Format *results[MAX_OUTPUTS];
    int parameter_count, result_count;
    int taken;          // how many parameters the function has: it may leave out the scalars
    bool returns_first; // or else returns nothing; other results go through further parameters
} ScalarSignature;

// Every ScalarSignature that suits the subject, the most direct first. The caller frees the array.
GArray *impl_signatures(const Subject *subject);

// The type's name in CUDA, such as "float" or "__half".
const char *impl_type_name(const Format *format);

// Sets the error for a file in which no one function fits. `functions` lists those it has, and
// `symbol` is the one that was tried, or NULL.
void impl_refuse(const Subject *subject, const char *symbol, bool exists, const char *functions,
                 GError **error);

LLVMTypeRef impl_entry_result(LLVMContextRef context, const ScalarSignature *signature);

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
