// Lowers a reference formula to the wide stand-in: ball arithmetic in two doubles, by the functions
// of kernels/device/wide/.
#pragma once

#include "reference/formula/formula.h"

#include <llvm-c/Core.h>

// The templates that enclose_wide_define builds on, for a JitRequest's list.
#define ENCLOSE_WIDE_TEMPLATES                                                                     \
    "wide/arithmetic", "wide/whole", "wide/exponential", "wide/trigonometric", "wide/erf",         \
        "wide/gamma", "wide/bessel"

// Whether every step of the formula has a wide form, and it is short enough to compile.
bool enclose_wide_supports(const Formula *formula);

// Defines wide_stand_in() of kernels/abi/wide.h in a module that holds ENCLOSE_WIDE_TEMPLATES. The
// formula has no scalars: the caller writes in their values, so that they count as constants.
bool enclose_wide_define(LLVMModuleRef module, const Formula *formula, GError **error);
