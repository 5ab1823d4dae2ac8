// The constants of the wide stand-in, all computed by MPFR while it is compiled.
#pragma once

#include "kernels/abi/wide.h"
#include "reference/formula/formula.h"

#include <llvm-c/Core.h>

// A constant is computed to this many bits, a few more than a LongConstant holds.
enum { CONSTANT_BITS = LONG_DIGITS * LONG_DIGIT_BITS + 64 };

// Defines the numbers and series that kernels/device/wide/ declares.
void wide_constants_define(LLVMModuleRef module);

typedef enum ConstantKind {
    CONSTANT_NONE,    // it depends on an argument, or is out of reach
    CONSTANT_EXACT,   // it may be zero, infinite or NaN
    CONSTANT_INEXACT, // right to CONSTANT_BITS
} ConstantKind;

// The value of a node of a formula without scalars. `value` has CONSTANT_BITS bits.
ConstantKind wide_constants_evaluate(const Formula *formula, int index, mpfr_ptr value);

Wide wide_constants_enclose(mpfr_srcptr value, ConstantKind kind);

// For a number that is finite and not 0.
LongConstant wide_constants_digits(mpfr_srcptr value);
