// What lowering builds IR with: calls of libdevice, single PTX instructions, and conversions
// between formats that round once.
#pragma once

#include "kernels/mode.h"
#include "reference/functions/integer.h"
#include "reference/number/sample.h"

#include <llvm-c/Core.h>

typedef struct Lowerer {
    LLVMModuleRef module;
    LLVMContextRef context;
    LLVMBuilderRef builder;
    Mode mode;
    int arch;
} Lowerer;

Lowerer lowerer_new(LLVMModuleRef module, Mode mode, int arch);
void lowerer_clear(Lowerer *lowerer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lowerer, lowerer_clear)

// A value and its format, which is no variant. f32 and f64 are floats in the IR, and the others are
// integers that hold what an element of an array would.
typedef struct Number {
    LLVMValueRef value;
    const Format *format;
} Number;

static inline bool emit_is_half(const Format *format) {
    return format->is_float && format->width == 16;
}

static inline bool emit_is_narrow(const Format *format) {
    return format->is_float && format->width < 32;
}

// The format that arithmetic on this one is done in.
static inline const Format *emit_working_format(const Format *format) {
    return emit_is_narrow(format) ? &format_f32 : format;
}

LLVMTypeRef emit_type(const Lowerer *lowerer, const Format *format);
LLVMTypeRef emit_bits_type(const Lowerer *lowerer, int width);

// Adds a function and starts to emit its body.
LLVMValueRef emit_function(const Lowerer *lowerer, const char *name, LLVMTypeRef result,
                           LLVMTypeRef *parameters, int count);

// Adds an attribute without a value, such as "noinline", to a function or a call.
void emit_attribute(LLVMValueRef target, const char *name);

// Calls a function by name, declaring it from the operands' types if it is new.
LLVMValueRef emit_call(const Lowerer *lowerer, const char *name, LLVMTypeRef result,
                       LLVMValueRef *operands, int count);

// One PTX instruction, such as "div.full.f32". It is a call of a pure function, named with this
// prefix, that the optimiser may move but cannot see into; the JIT then makes it inline PTX.
#define INSTRUCTION_PREFIX "ptx."
LLVMValueRef emit_instruction(const Lowerer *lowerer, const char *instruction, LLVMTypeRef result,
                              LLVMValueRef *operands, int count);

// A constant. Where the mode would compute with it other than IEEE does, it is the result of
// this instruction, so that LLVM folds nothing.
#define OPAQUE_CONSTANT "mov.f32"
Number emit_constant(const Lowerer *lowerer, const Format *format, uint64_t bits);

// The number whose element is in the low bits of an integer, and a number's element.
Number emit_from_bits(const Lowerer *lowerer, const Format *format, LLVMValueRef bits);
LLVMValueRef emit_bits(const Lowerer *lowerer, Number number);

// Both operands have the format, of 32 or 64 bits. `b` is NULL where there is one.
LLVMValueRef emit_integer(const Lowerer *lowerer, IntegerOp op, const Format *format,
                          LLVMValueRef a, LLVMValueRef b);

// Integer to integer as in C. All else rounds once, as `to` and the mode's overflow rule say. A
// number that has the format already is left as it is.
Number emit_convert(const Lowerer *lowerer, Number number, const Format *to);

// The libdevice function that converts between formats of 32 or 64 bits. The caller frees it.
char *emit_conversion_symbol(const Format *from, const Format *to, Rounding rounding);

// Of a result rounded down and up, the odd one keeps what a second rounding to a narrower format
// needs to know. Where they are equal in value, it is the upper one, whose zero has the right sign.
Number emit_odd_one(const Lowerer *lowerer, Number down, Number up);

// Converts two numbers to a 16-bit format, and gives them as one 32-bit word.
LLVMValueRef emit_convert_pair(const Lowerer *lowerer, Number low, Number high, const Format *to);
