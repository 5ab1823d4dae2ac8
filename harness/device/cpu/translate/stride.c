// An address is mostly base + index * size. Checking the index in its place spares the wide vector
// arithmetic, and arrays that share an index share the check.
#include "harness/device/cpu/translate/stride.h"

enum { MAX_DEPTH = 8 };

typedef struct Check {
    const Simd *simd;
    Value mask;
    LLVMBasicBlockRef otherwise;
} Check;

static Value compare_lanes(const Check *check, Value vector, uint64_t step) {
    const Simd *simd = check->simd;
    Value lane =
        step ? simd_constant(simd, 64, 0) : simd_count_zeros(simd, "llvm.cttz", check->mask);
    Value first = LLVMBuildFreeze(simd->builder,
                                  LLVMBuildExtractElement(simd->builder, vector, lane, ""), "");
    Value wanted = simd_binary(simd, LLVMAdd, first, simd_ramp(simd, simd_width(first), step));
    Value strays = simd_mask_of(simd, simd_compare(simd, LLVMIntNE, vector, wanted));
    simd_expect(
        simd,
        simd_compare_with(simd, LLVMIntEQ, simd_binary(simd, LLVMAnd, strays, check->mask), 0),
        check->otherwise);
    return first;
}

// What a product or a shift multiplies its first operand by; 0 if that is no constant.
static uint64_t factor_of(const Simd *simd, Value scaled) {
    Value amount = simd_unsplat(simd, LLVMGetOperand(scaled, 1));
    if (!amount || !LLVMIsAConstantInt(amount))
        return 0;
    uint64_t number = LLVMConstIntGetZExtValue(amount);
    return LLVMGetInstructionOpcode(scaled) == LLVMMul ? number : UINT64_C(1) << number % 64;
}

static Value find_first(const Check *check, Value vector, uint64_t step, int depth);

// Widening keeps the step unless the narrow values wrap round.
static Value widen_first(const Check *check, Value widened, uint64_t step, int depth) {
    const Simd *simd = check->simd;
    bool is_signed = LLVMGetInstructionOpcode(widened) == LLVMSExt;
    Value first = find_first(check, LLVMGetOperand(widened, 0), step, depth + 1);
    Value last = simd_binary_with(simd, LLVMAdd, first, step * (LANES - 1));
    simd_expect(simd, simd_compare(simd, is_signed ? LLVMIntSLE : LLVMIntULE, first, last),
                check->otherwise);
    return simd_resize(simd, first, simd_width(widened), is_signed);
}

static Value find_first(const Check *check, Value vector, uint64_t step, int depth) {
    const Simd *simd = check->simd;
    if (depth == MAX_DEPTH || !LLVMIsAInstruction(vector))
        return compare_lanes(check, vector, step);
    LLVMOpcode opcode = LLVMGetInstructionOpcode(vector);
    for (unsigned i = 0; i < 2 && opcode == LLVMAdd; i++) {
        Value base = simd_unsplat(simd, LLVMGetOperand(vector, i));
        if (base)
            return simd_binary(simd, LLVMAdd, base,
                               find_first(check, LLVMGetOperand(vector, 1 - i), step, depth + 1));
    }
    Value minuend =
        opcode == LLVMSub && !step ? simd_unsplat(simd, LLVMGetOperand(vector, 0)) : NULL;
    if (minuend)
        return simd_binary(simd, LLVMSub, minuend,
                           find_first(check, LLVMGetOperand(vector, 1), 0, depth + 1));
    if (opcode == LLVMTrunc)
        return simd_resize(simd, find_first(check, LLVMGetOperand(vector, 0), step, depth + 1),
                           simd_width(vector), false);
    uint64_t factor = opcode == LLVMMul || opcode == LLVMShl ? factor_of(simd, vector) : 0;
    if (factor && step % factor == 0)
        return simd_binary_with(
            simd, LLVMMul, find_first(check, LLVMGetOperand(vector, 0), step / factor, depth + 1),
            factor);
    if ((opcode == LLVMZExt || opcode == LLVMSExt) && simd_width(LLVMGetOperand(vector, 0)) == 32)
        return widen_first(check, vector, step, depth);
    return compare_lanes(check, vector, step);
}

Value stride_expect(const Simd *simd, Value value, uint64_t step, Value mask,
                    LLVMBasicBlockRef otherwise) {
    if (!simd_is_vector(value))
        return value;
    return find_first(&(Check){simd, mask, otherwise}, value, step, 0);
}
