// Builds IR on values that are either one scalar for all lanes or a vector with one for each. A
// result is a scalar when all its operands are, so what lanes share stays cheap by itself.
#pragma once

#include "harness/device/cpu/runtime/lanes.h"

#include <glib.h>
#include <llvm-c/Core.h>
#include <stdbool.h>
#include <stdint.h>

typedef LLVMValueRef Value;

typedef struct Simd {
    LLVMModuleRef module;
    LLVMContextRef context;
    LLVMBuilderRef builder;
    GPtrArray *host_pointers;
    Value host_table; // the variable that will point to their array
} Simd;

LLVMTypeRef simd_integer_type(const Simd *simd, unsigned bits);
LLVMTypeRef simd_vector_type(const Simd *simd, unsigned bits);
LLVMTypeRef simd_pointer_type(const Simd *simd);
bool simd_is_vector(Value value);
// The width of an integer, or of each integer in a vector.
unsigned simd_width(Value value);

Value simd_constant(const Simd *simd, unsigned bits, uint64_t value);
// A constant as wide as the integers of `model`.
Value simd_like(const Simd *simd, Value model, uint64_t value);
// {0, step, 2 * step, ...}
Value simd_ramp(const Simd *simd, unsigned bits, uint64_t step);
Value simd_splat(const Simd *simd, Value value);
// The scalar that simd_splat made this vector from, or NULL.
Value simd_unsplat(const Simd *simd, Value vector);

Value simd_binary(const Simd *simd, LLVMOpcode opcode, Value a, Value b);
Value simd_binary_with(const Simd *simd, LLVMOpcode opcode, Value a, uint64_t b);
Value simd_not(const Simd *simd, Value value);
Value simd_compare(const Simd *simd, LLVMIntPredicate predicate, Value a, Value b);
Value simd_compare_with(const Simd *simd, LLVMIntPredicate predicate, Value a, uint64_t b);
Value simd_compare_reals(const Simd *simd, LLVMRealPredicate predicate, Value a, Value b);
Value simd_select(const Simd *simd, Value condition, Value chosen, Value otherwise);
// An intrinsic whose name is completed by the type of its first argument, and all of whose
// arguments have that shape. Unused arguments are NULL.
Value simd_intrinsic(const Simd *simd, const char *name, Value a, Value b, Value c);
// llvm.ctlz or llvm.cttz, defined at zero.
Value simd_count_zeros(const Simd *simd, const char *name, Value value);

// Casts each element to `element`.
Value simd_cast(const Simd *simd, LLVMOpcode opcode, Value value, LLVMTypeRef element);
Value simd_resize(const Simd *simd, Value value, unsigned bits, bool is_signed);
// The `index`th field of `bits` bits, and two values side by side in one twice as wide.
Value simd_field(const Simd *simd, Value value, unsigned bits, unsigned index);
Value simd_join(const Simd *simd, Value low, Value high);
// Between an f32 or f64 and its bits.
LLVMTypeRef simd_real_type(const Simd *simd, unsigned bits);
Value simd_as_real(const Simd *simd, Value bits);
Value simd_as_bits(const Simd *simd, Value real);
Value simd_real_like(const Simd *simd, Value model, double value);

// A mask is a set of lanes as one integer, which is cheap to combine and test on any processor.
Value simd_mask_of(const Simd *simd, Value conditions);
Value simd_conditions_of(const Simd *simd, Value mask);
Value simd_blend(const Simd *simd, Value mask, Value chosen, Value otherwise);

Value simd_offset(const Simd *simd, Value pointer, Value bytes);
// These two assume no alignment.
Value simd_load(const Simd *simd, LLVMTypeRef type, Value pointer);
void simd_store(const Simd *simd, Value value, Value pointer);
// Any address is safe.
void simd_prefetch(const Simd *simd, Value pointer);
// Loads what cannot change while the kernel runs.
Value simd_load_invariant(const Simd *simd, LLVMTypeRef type, Value pointer, size_t offset);
// A stack slot of the function being built.
Value simd_variable(const Simd *simd, LLVMTypeRef type);
// Loads the address from a table, so that the code is the same in every process and can be cached.
Value simd_host_pointer(const Simd *simd, uintptr_t address);
Value simd_call(const Simd *simd, LLVMTypeRef result, Value callee, Value *arguments,
                unsigned count);

LLVMBasicBlockRef simd_new_block(const Simd *simd);
void simd_move_to(const Simd *simd, LLVMBasicBlockRef block);
// Leaves for `rare` unless `condition` holds, and goes on in a new block.
void simd_expect(const Simd *simd, Value condition, LLVMBasicBlockRef rare);
