// What lowering builds IR with: calls of libdevice, single PTX instructions, and conversions
// between formats that round once.
#pragma once

#include "kernels/mode.h"
#include "reference/number/sample.h"

#include <llvm-c/Core.h>

typedef struct Emitter {
    LLVMModuleRef module;
    LLVMContextRef context;
    LLVMBuilderRef builder;
    Mode mode;
    int arch;
} Emitter;

Emitter emitter_new(LLVMModuleRef module, Mode mode, int arch);
void emitter_clear(Emitter *emitter);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Emitter, emitter_clear)

// A value and its format. f32 and f64 are floats in the IR; f16, bf16 and integers are their bits.
typedef struct Number {
    LLVMValueRef value;
    const Format *format;
} Number;

static inline bool emit_is_half(const Format *format) {
    return format->is_float && format->width == 16;
}

// The format that arithmetic on this one is done in: f32 for f16 and bf16.
static inline const Format *emit_working_format(const Format *format) {
    return emit_is_half(format) ? &format_f32 : format;
}

LLVMTypeRef emit_type(const Emitter *emitter, const Format *format);
LLVMTypeRef emit_bits_type(const Emitter *emitter, int width);

// Adds a function and starts to emit its body.
LLVMValueRef emit_function(const Emitter *emitter, const char *name, LLVMTypeRef result,
                           LLVMTypeRef *parameters, int count);

// Adds an attribute without a value, such as "noinline", to a function or a call.
void emit_attribute(LLVMValueRef target, const char *name);

// Calls a function by name, declaring it from the operands' types if it is new.
LLVMValueRef emit_call(const Emitter *emitter, const char *name, LLVMTypeRef result,
                       LLVMValueRef *operands, int count);

// One PTX instruction, such as "div.full.f32". It is a call of a pure function, named with this
// prefix, that the optimiser may move but cannot see into; the JIT then makes it inline PTX.
#define INSTRUCTION_PREFIX "ptx."
LLVMValueRef emit_instruction(const Emitter *emitter, const char *instruction, LLVMTypeRef result,
                              LLVMValueRef *operands, int count);

// A float constant. Where the mode would compute with it other than IEEE does, it is the result of
// this instruction, so that LLVM folds nothing.
#define OPAQUE_CONSTANT "mov.f32"
Number emit_constant(const Emitter *emitter, const Format *format, uint64_t bits);

// The number in the low bits of an integer, and a number's bits as an integer of its own width.
Number emit_from_bits(const Emitter *emitter, const Format *format, LLVMValueRef bits);
LLVMValueRef emit_bits(const Emitter *emitter, Number number);

// Float to float with one rounding, to nearest even, or integer to integer as in C.
Number emit_convert(const Emitter *emitter, Number number, const Format *to);

// Converts two numbers to a 16-bit format, and gives them as one 32-bit word.
LLVMValueRef emit_convert_pair(const Emitter *emitter, Number low, Number high, const Format *to);
