// Compiles a user's CUDA source with NVIDIA's own compilers, so that it gives the bits of their
// build. For workers only.
//
// nvcc comes first, since it takes host code and any libdevice. NVRTC serves where there is no
// nvcc, and for a file that leaves out `__device__`.
#pragma once

#include "harness/jit/source/impl.h"

// One compilation: the subject's file in the subject's mode, followed by some text of ours.
typedef struct CudaUnit {
    const Subject *subject;
    int arch;
    const char *appendix;
    bool keeps_functions; // the PTX has every device function that is not static or inline
} CudaUnit;

// Errors in the appendix are reported under this file name.
#define CUDA_APPENDIX "ulpbench_appendix"

typedef struct CudaCompiler {
    const char *name;
    // The path of the program or the library, or NULL. The caller frees it.
    char *(*find)(void);
    // Gives PTX. The error is the compiler's first.
    char *(*compile)(const char *path, const CudaUnit *unit, GError **error);
    // NULL if it calls the subject's libdevice, and else its version, such as "13.0".
    char *(*own_library)(const char *path, const Subject *subject);
    // The architectures that it knows, as an array of int.
    GArray *(*architectures)(const char *path);
} CudaCompiler;

extern const CudaCompiler nvcc_compiler, nvrtc_compiler;

// Adds the options for the architecture, the language and the mode, which both compilers take.
void cuda_add_options(GPtrArray *words, const CudaUnit *unit);

// What the subject's symbol turned out to be. It lasts until the worker ends.
typedef struct CudaCode {
    bool is_kernel;
    // That kernel, or IMPL_ENTRY around a scalar function, and no more than it needs.
    char *ptx;
    ScalarSignature signature; // of a scalar function
    char *own_library;         // such as "NVRTC 13.0", or NULL if it uses the subject's libdevice
} CudaCode;

// A SUBJECT_PTX must be a kernel; a SUBJECT_CUDA may be either.
bool cuda_compile(const Subject *subject, int arch, CudaCode *code, GError **error);

// The architectures that the installed compilers know, as an array of int.
GArray *cuda_architectures(void);

// cuda_wrapper.c: the appendix that defines IMPL_ENTRY as a call of the function `symbol`, and the
// signature that it has found, from the PTX. That is NULL if the function has none of them.
char *cuda_wrapper(const char *symbol, const GArray *signatures);
const ScalarSignature *cuda_wrapped_signature(const char *ptx, const GArray *signatures);
