// Turns a device template and a function into PTX. LLVM runs in worker processes, so that neither
// an abort nor a corrupt file can take the program down, and results are kept in the disk cache.
#pragma once

#include "harness/ptx/ptx.h"
#include "kernels/subject.h"
#include "support/observer.h"

typedef struct Jit Jit;

// Starts no process until one is needed. An interrupted observer ends a compilation; it may be
// NULL.
Jit *jit_new(const Observer *observer);
// Takes NULL.
void jit_free(Jit *jit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Jit, jit_free)

// Its workers, for other code that must not take the program down either.
struct Workers *jit_workers(Jit *jit);
struct Cache *jit_cache(Jit *jit);

typedef struct JitRequest {
    // Names of files in kernels/device/ without ".c", linked together. Ends with NULL.
    const char *const *templates;
    // The functions that become kernels. Ends with NULL.
    const char *const *kernels;
    // The bytes of the templates' `specialization`.
    const void *specialization;
    size_t specialization_size;

    // Defines subject() and subject_pair(), and gives the library and the architecture. Never
    // SUBJECT_PTX.
    const Subject *subject;
    // False: the template does no f32 arithmetic of its own, so the subject is always inlined.
    // True: the template keeps IEEE arithmetic, and a subject that flushes stays a call.
    bool template_computes;

    // Or, in place of a subject: defines stand_in() from this formula (kernels/lower/enclose.h).
    const Formula *stand_in;

    // Without a subject: the architecture, and the libdevice that resolves the __nv_ functions of
    // the templates and the stand-in, in the default mode. NULL if they call none.
    int arch;
    const char *library;

    bool as_ir; // give the optimised IR and not PTX
} JitRequest;

// The caller frees the text. May be called from several threads, which then compile in parallel.
// The same request gives the same text.
char *jit_compile(Jit *jit, const JitRequest *request, GError **error);

// Compiles a SUBJECT_CUDA to learn what its symbol is. A kernel is then to be run as a SUBJECT_PTX.
// `own_library` gets NULL if the code calls the subject's libdevice, and else the compiler whose
// built-in one it calls, such as "NVRTC 13.0". The caller frees that.
bool jit_inspect_cuda(Jit *jit, const Subject *subject, bool *is_kernel, char **own_library,
                      GError **error);

// The text of a SUBJECT_PTX: its file, or its one kernel compiled from CUDA source. The caller
// frees it.
char *jit_kernel_ptx(Jit *jit, const Subject *subject, GError **error);

// The subject's kernel in that text, by its symbol or its C++ name. The error lists the kernels.
const PtxFunction *jit_find_kernel(const PtxModule *module, const Subject *subject, GError **error);

// The names of the functions that a bitcode library exports, sorted. The caller frees them with
// g_strfreev.
char **jit_library_symbols(Jit *jit, const char *library, GError **error);

// The version of the LLVM in use, such as "19.1.7". The caller frees it.
char *jit_llvm_version(void);

// Reads --arch: "sm_90" or "90". One that neither this LLVM nor an installed CUDA compiler knows
// is an error that lists the others.
bool jit_parse_arch(const char *text, int *arch, GError **error);

// The architecture that code for a device is emitted for: its own, or else the newest before it
// that LLVM knows, which its driver then compiles. 0 if there is none.
int jit_target_arch(int arch);
