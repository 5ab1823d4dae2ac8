#include "harness/device/cpu/translate/simd.h"

#include <glib.h>
#include <string.h>

enum { MAX_ARGUMENTS = 8, USUAL_WEIGHT = 2000 };

LLVMTypeRef simd_integer_type(const Simd *simd, unsigned bits) {
    return LLVMIntTypeInContext(simd->context, bits);
}

LLVMTypeRef simd_vector_type(const Simd *simd, unsigned bits) {
    return LLVMVectorType(simd_integer_type(simd, bits), LANES);
}

LLVMTypeRef simd_pointer_type(const Simd *simd) {
    return LLVMPointerTypeInContext(simd->context, 0);
}

LLVMTypeRef simd_real_type(const Simd *simd, unsigned bits) {
    return bits == 64 ? LLVMDoubleTypeInContext(simd->context)
                      : LLVMFloatTypeInContext(simd->context);
}

bool simd_is_vector(Value value) {
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind;
}

static LLVMTypeRef element_type(Value value) {
    return simd_is_vector(value) ? LLVMGetElementType(LLVMTypeOf(value)) : LLVMTypeOf(value);
}

unsigned simd_width(Value value) {
    return LLVMGetIntTypeWidth(element_type(value));
}

Value simd_constant(const Simd *simd, unsigned bits, uint64_t value) {
    uint64_t fitted = bits < 64 ? value & ((UINT64_C(1) << bits) - 1) : value;
    return LLVMConstInt(simd_integer_type(simd, bits), fitted, false);
}

Value simd_like(const Simd *simd, Value model, uint64_t value) {
    return simd_constant(simd, simd_width(model), value);
}

Value simd_real_like(const Simd *simd G_GNUC_UNUSED, Value model, double value) {
    return LLVMConstReal(element_type(model), value);
}

Value simd_ramp(const Simd *simd, unsigned bits, uint64_t step) {
    Value elements[LANES];
    for (unsigned i = 0; i < LANES; i++)
        elements[i] = simd_constant(simd, bits, i * step);
    return LLVMConstVector(elements, LANES);
}

Value simd_splat(const Simd *simd, Value value) {
    if (simd_is_vector(value))
        return value;
    Value unset = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(value), LANES));
    Value first =
        LLVMBuildInsertElement(simd->builder, unset, value, simd_constant(simd, 64, 0), "");
    return LLVMBuildShuffleVector(simd->builder, first, unset,
                                  LLVMConstNull(simd_vector_type(simd, 32)), "");
}

Value simd_unsplat(const Simd *simd, Value vector) {
    if (LLVMIsConstant(vector)) {
        Value first = LLVMGetAggregateElement(vector, 0);
        return first && simd_splat(simd, first) == vector ? first : NULL;
    }
    Value source = LLVMIsAShuffleVectorInst(vector) ? LLVMGetOperand(vector, 0) : NULL;
    return source && LLVMIsAInsertElementInst(source) ? LLVMGetOperand(source, 1) : NULL;
}

// Makes all the values vectors if one is.
static void match_shapes(const Simd *simd, Value *values, size_t count) {
    bool any_vector = false;
    for (size_t i = 0; i < count; i++)
        any_vector |= simd_is_vector(values[i]);
    for (size_t i = 0; i < count && any_vector; i++)
        values[i] = simd_splat(simd, values[i]);
}

Value simd_binary(const Simd *simd, LLVMOpcode opcode, Value a, Value b) {
    Value operands[] = {a, b};
    match_shapes(simd, operands, 2);
    return LLVMBuildBinOp(simd->builder, opcode, operands[0], operands[1], "");
}

Value simd_binary_with(const Simd *simd, LLVMOpcode opcode, Value a, uint64_t b) {
    bool is_identity = b == 0 && (opcode == LLVMAdd || opcode == LLVMLShr || opcode == LLVMShl);
    return is_identity ? a : simd_binary(simd, opcode, a, simd_like(simd, a, b));
}

Value simd_not(const Simd *simd, Value value) {
    return LLVMBuildNot(simd->builder, value, "");
}

Value simd_compare(const Simd *simd, LLVMIntPredicate predicate, Value a, Value b) {
    Value operands[] = {a, b};
    match_shapes(simd, operands, 2);
    return LLVMBuildICmp(simd->builder, predicate, operands[0], operands[1], "");
}

Value simd_compare_with(const Simd *simd, LLVMIntPredicate predicate, Value a, uint64_t b) {
    return simd_compare(simd, predicate, a, simd_like(simd, a, b));
}

Value simd_compare_reals(const Simd *simd, LLVMRealPredicate predicate, Value a, Value b) {
    Value operands[] = {a, b};
    match_shapes(simd, operands, 2);
    return LLVMBuildFCmp(simd->builder, predicate, operands[0], operands[1], "");
}

Value simd_select(const Simd *simd, Value condition, Value chosen, Value otherwise) {
    if (LLVMIsAConstantInt(condition))
        return LLVMIsNull(condition) ? otherwise : chosen;
    Value operands[] = {condition, chosen, otherwise};
    match_shapes(simd, operands, 3);
    return LLVMBuildSelect(simd->builder, operands[0], operands[1], operands[2], "");
}

static Value call_intrinsic(const Simd *simd, const char *name, LLVMTypeRef result,
                            Value *arguments, unsigned count) {
    LLVMTypeRef type = LLVMTypeOf(arguments[0]);
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    return simd_call(simd, result, LLVMGetIntrinsicDeclaration(simd->module, id, &type, 1),
                     arguments, count);
}

Value simd_intrinsic(const Simd *simd, const char *name, Value a, Value b, Value c) {
    Value arguments[] = {a, b, c};
    unsigned count = c ? 3 : b ? 2 : 1;
    match_shapes(simd, arguments, count);
    return call_intrinsic(simd, name, LLVMTypeOf(arguments[0]), arguments, count);
}

Value simd_count_zeros(const Simd *simd, const char *name, Value value) {
    return call_intrinsic(simd, name, LLVMTypeOf(value),
                          (Value[]){value, simd_constant(simd, 1, false)}, 2);
}

Value simd_cast(const Simd *simd, LLVMOpcode opcode, Value value, LLVMTypeRef element) {
    LLVMTypeRef type = simd_is_vector(value) ? LLVMVectorType(element, LANES) : element;
    return LLVMBuildCast(simd->builder, opcode, value, type, "");
}

Value simd_resize(const Simd *simd, Value value, unsigned bits, bool is_signed) {
    LLVMOpcode opcode = bits < simd_width(value) ? LLVMTrunc : is_signed ? LLVMSExt : LLVMZExt;
    return bits == simd_width(value)
               ? value
               : simd_cast(simd, opcode, value, simd_integer_type(simd, bits));
}

Value simd_field(const Simd *simd, Value value, unsigned bits, unsigned index) {
    return simd_resize(simd, simd_binary_with(simd, LLVMLShr, value, (uint64_t)bits * index), bits,
                       false);
}

Value simd_join(const Simd *simd, Value low, Value high) {
    unsigned bits = simd_width(low);
    Value raised = simd_binary_with(simd, LLVMShl, simd_resize(simd, high, 2 * bits, false), bits);
    return simd_binary(simd, LLVMOr, raised, simd_resize(simd, low, 2 * bits, false));
}

Value simd_as_real(const Simd *simd, Value bits) {
    return simd_cast(simd, LLVMBitCast, bits, simd_real_type(simd, simd_width(bits)));
}

Value simd_as_bits(const Simd *simd, Value real) {
    unsigned bits = element_type(real) == simd_real_type(simd, 64) ? 64 : 32;
    return simd_cast(simd, LLVMBitCast, real, simd_integer_type(simd, bits));
}

Value simd_mask_of(const Simd *simd, Value conditions) {
    return LLVMBuildBitCast(simd->builder, simd_splat(simd, conditions),
                            simd_integer_type(simd, LANES), "");
}

Value simd_conditions_of(const Simd *simd, Value mask) {
    return LLVMBuildBitCast(simd->builder, mask, simd_vector_type(simd, 1), "");
}

Value simd_blend(const Simd *simd, Value mask, Value chosen, Value otherwise) {
    return simd_select(simd, simd_conditions_of(simd, mask), chosen, otherwise);
}

Value simd_offset(const Simd *simd, Value pointer, Value bytes) {
    return LLVMBuildGEP2(simd->builder, simd_integer_type(simd, 8), pointer, &bytes, 1, "");
}

Value simd_load(const Simd *simd, LLVMTypeRef type, Value pointer) {
    Value value = LLVMBuildLoad2(simd->builder, type, pointer, "");
    LLVMSetAlignment(value, 1);
    return value;
}

void simd_store(const Simd *simd, Value value, Value pointer) {
    LLVMSetAlignment(LLVMBuildStore(simd->builder, value, pointer), 1);
}

void simd_prefetch(const Simd *simd, Value pointer) {
    // To be read, into the nearest cache, as data.
    Value arguments[] = {pointer, simd_constant(simd, 32, 0), simd_constant(simd, 32, 3),
                         simd_constant(simd, 32, 1)};
    call_intrinsic(simd, "llvm.prefetch", LLVMVoidTypeInContext(simd->context), arguments, 4);
}

static void annotate(const Simd *simd, Value instruction, const char *kind, LLVMMetadataRef *parts,
                     size_t count) {
    LLVMSetMetadata(
        instruction, LLVMGetMDKindIDInContext(simd->context, kind, (unsigned)strlen(kind)),
        LLVMMetadataAsValue(simd->context, LLVMMDNodeInContext2(simd->context, parts, count)));
}

Value simd_load_invariant(const Simd *simd, LLVMTypeRef type, Value pointer, size_t offset) {
    Value value =
        simd_load(simd, type, simd_offset(simd, pointer, simd_constant(simd, 64, offset)));
    annotate(simd, value, "invariant.load", NULL, 0);
    return value;
}

static Value current_function(const Simd *simd) {
    return LLVMGetBasicBlockParent(LLVMGetInsertBlock(simd->builder));
}

Value simd_variable(const Simd *simd, LLVMTypeRef type) {
    LLVMBasicBlockRef current = LLVMGetInsertBlock(simd->builder);
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(current_function(simd));
    LLVMPositionBuilder(simd->builder, entry, LLVMGetFirstInstruction(entry));
    Value slot = LLVMBuildAlloca(simd->builder, type, "");
    simd_move_to(simd, current);
    return slot;
}

Value simd_host_pointer(const Simd *simd, uintptr_t address) {
    guint index = 0;
    if (!g_ptr_array_find(simd->host_pointers, (void *)address, &index)) {
        index = simd->host_pointers->len;
        g_ptr_array_add(simd->host_pointers, (void *)address);
    }
    LLVMTypeRef type = simd_pointer_type(simd);
    Value table = LLVMBuildLoad2(simd->builder, type, simd->host_table, "");
    return simd_load(simd, type,
                     simd_offset(simd, table, simd_constant(simd, 64, index * sizeof(void *))));
}

Value simd_call(const Simd *simd, LLVMTypeRef result, Value callee, Value *arguments,
                unsigned count) {
    LLVMTypeRef types[MAX_ARGUMENTS];
    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMTypeOf(arguments[i]);
    return LLVMBuildCall2(simd->builder, LLVMFunctionType(result, types, count, false), callee,
                          arguments, count, "");
}

LLVMBasicBlockRef simd_new_block(const Simd *simd) {
    return LLVMAppendBasicBlockInContext(simd->context, current_function(simd), "");
}

void simd_move_to(const Simd *simd, LLVMBasicBlockRef block) {
    LLVMPositionBuilderAtEnd(simd->builder, block);
}

void simd_expect(const Simd *simd, Value condition, LLVMBasicBlockRef rare) {
    static const char KIND[] = "branch_weights";
    LLVMBasicBlockRef usual = simd_new_block(simd);
    LLVMMetadataRef weights[] = {LLVMMDStringInContext2(simd->context, KIND, strlen(KIND)),
                                 LLVMValueAsMetadata(simd_constant(simd, 32, USUAL_WEIGHT)),
                                 LLVMValueAsMetadata(simd_constant(simd, 32, 1))};
    annotate(simd, LLVMBuildCondBr(simd->builder, condition, usual, rare), "prof", weights,
             G_N_ELEMENTS(weights));
    simd_move_to(simd, usual);
}
