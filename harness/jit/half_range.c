#include "harness/jit/half_range.h"

#include "kernels/lower/emit.h"

#include <math.h>
#include <string.h>

#define LARGEST_F16 65504

static bool is_magnitude_of_f16(LLVMValueRef value) {
    return strstr(ir_callee_name(value), "llvm.nvvm.fabs.") &&
           g_str_equal(ir_callee_name(LLVMGetOperand(value, 0)), INSTRUCTION_PREFIX "cvt.f32.f16");
}

static bool is_past_f16(LLVMValueRef value) {
    LLVMBool inexact;
    double limit = LLVMIsAConstantFP(value) ? LLVMConstRealGetDouble(value, &inexact) : 0;
    return limit > LARGEST_F16 && isfinite(limit);
}

// A predicate is four bits: true if equal, greater, less, unordered. The magnitude is above such a
// limit if it equals infinity, and below the limit if it is below infinity.
static LLVMRealPredicate against_infinity(LLVMRealPredicate predicate) {
    unsigned equal = predicate & LLVMRealOGT ? LLVMRealOEQ : 0;
    unsigned unequal = predicate & LLVMRealOLT ? LLVMRealONE : 0;
    return (LLVMRealPredicate)(equal | unequal | (predicate & LLVMRealUNO));
}

void half_range_apply(LLVMModuleRef module) {
    g_auto(Lowerer) lowerer = lowerer_new(module, (Mode){0}, 0);
    g_autoptr(GPtrArray) instructions = ir_instructions(module);
    for (guint i = 0; i < instructions->len; i++) {
        LLVMValueRef comparison = instructions->pdata[i];
        if (!LLVMIsAFCmpInst(comparison) || !is_magnitude_of_f16(LLVMGetOperand(comparison, 0)) ||
            !is_past_f16(LLVMGetOperand(comparison, 1)))
            continue;
        LLVMValueRef magnitude = LLVMGetOperand(comparison, 0);
        LLVMPositionBuilderBefore(lowerer.builder, comparison);
        ir_replace(comparison,
                   LLVMBuildFCmp(lowerer.builder,
                                 against_infinity(LLVMGetFCmpPredicate(comparison)), magnitude,
                                 LLVMConstReal(LLVMTypeOf(magnitude), INFINITY), ""));
    }
}
