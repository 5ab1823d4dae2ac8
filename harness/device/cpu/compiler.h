// Turns a PTX kernel into code for this processor. Any thread may compile at any time.
#pragma once

#include "harness/device/cpu/translate.h"
#include "support/observer.h"

typedef struct Compiler Compiler;

typedef struct CompiledKernel {
    KernelLayout layout;
    WarpFunction *code;
    struct LLVMOrcOpaqueJITDylib *library; // owns the code
} CompiledKernel;

// An interrupted observer ends a compilation.
Compiler *compiler_new(const Observer *observer, GError **error);
// Takes NULL. Its kernels must have been released.
void compiler_free(Compiler *compiler);

// The processor that it compiles for, as LLVM names it.
const char *compiler_processor(const Compiler *compiler);

CompiledKernel *compiler_compile(Compiler *compiler, const PtxFunction *entry,
                                 const Globals *globals, GError **error);
void compiler_release(Compiler *compiler, CompiledKernel *kernel);
