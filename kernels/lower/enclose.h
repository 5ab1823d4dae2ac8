// Lowers a reference formula to the screen's stand-in: interval arithmetic in f64, with each
// library function widened by the error that its row in the op table declares.
#pragma once

#include "reference/formula/formula.h"

#include <llvm-c/Core.h>

// The templates that enclose_define builds on, for a JitRequest's list.
#define ENCLOSE_TEMPLATES "interval", "interval_function", "interval_point", "interval_integer"

// Whether every function in the formula has a stand-in.
bool enclose_supports(const Formula *formula);

// Defines stand_in() of kernels/abi/interval.h in a module that holds ENCLOSE_TEMPLATES. Libdevice
// is to be linked afterwards.
bool enclose_define(LLVMModuleRef module, const Formula *formula, GError **error);

// The address of a constant with these bytes, from which LLVM folds loads of any type.
LLVMValueRef enclose_constant(LLVMModuleRef module, const void *bytes, size_t size);
