// Sends the mathematics of a user's IR to libdevice: the C library's functions, and the intrinsics
// and instructions that LLVM would abort on, or compute less exactly, on a GPU.
#pragma once

#include "harness/jit/ir.h"
#include "kernels/subject.h"

// Under --fast-math the intrinsics then take the place of their functions, as in nvcc.
bool host_math_redirect(const Target *target, LLVMModuleRef module, const Subject *subject,
                        GError **error);
