#include "harness/jit/nan_guards.h"

#include "kernels/lower/emit.h"

#include <math.h>
#include <string.h>

enum { MOST_STEPS = 6 }; // from one instruction to the next, in tracing a value

#define FUSED "llvm.fma.f32"

static bool calls(LLVMValueRef value, const char *name) {
    return strstr(ir_callee_name(value), name);
}

static bool is_product(LLVMValueRef value) {
    return calls(value, "nvvm.mul.rn.f");
}

static bool is_constant(LLVMValueRef value, double wanted) {
    LLVMBool inexact;
    return LLVMIsAConstantFP(value) && LLVMConstRealGetDouble(value, &inexact) == wanted;
}

static bool selects_on(LLVMValueRef value, LLVMRealPredicate predicate, double constant) {
    LLVMValueRef condition = LLVMIsASelectInst(value) ? LLVMGetOperand(value, 0) : NULL;
    return LLVMIsAFCmpInst(condition) && LLVMGetFCmpPredicate(condition) == predicate &&
           is_constant(LLVMGetOperand(condition, 1), constant);
}

static LLVMValueRef compared_by(LLVMValueRef select) {
    return LLVMGetOperand(LLVMGetOperand(select, 0), 0);
}

// `r is a number ? copysign(r, s) : r` is copysign(r, s) but for the sign of a NaN, and rounding to
// 16 bits makes every NaN the same one.
static bool drop_sign_guards(LLVMValueRef rounding) {
    if (!calls(rounding, INSTRUCTION_PREFIX "cvt.rn.f16") &&
        !calls(rounding, INSTRUCTION_PREFIX "cvt.rn.bf16"))
        return false;
    bool changed = false;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(rounding); i++) {
        LLVMValueRef select = LLVMGetOperand(rounding, i);
        if (!selects_on(select, LLVMRealORD, 0))
            continue;
        LLVMValueRef number = LLVMGetOperand(select, 1);
        if (calls(number, "llvm.copysign.") && LLVMGetOperand(number, 0) == compared_by(select) &&
            LLVMGetOperand(select, 2) == compared_by(select)) {
            LLVMSetOperand(rounding, i, number);
            changed = true;
        }
    }
    return changed;
}

// 0 for anything but the arithmetic that sin and cos use.
static unsigned arithmetic_operands(LLVMValueRef value) {
    if (calls(value, FUSED))
        return 3;
    return is_product(value) || LLVMGetInstructionOpcode(value) == LLVMFSub ? 2 : 0;
}

// Whether `value` is the one NaN that f32 arithmetic gives, whenever `source` is a NaN.
static bool inherits_nan(LLVMValueRef value, LLVMValueRef source, int steps) {
    if (steps > 0 && LLVMIsASelectInst(value))
        return inherits_nan(LLVMGetOperand(value, 1), source, steps - 1) &&
               inherits_nan(LLVMGetOperand(value, 2), source, steps - 1);
    for (unsigned i = 0; steps > 0 && i < arithmetic_operands(value); i++) {
        LLVMValueRef operand = LLVMGetOperand(value, i);
        if (operand == source || inherits_nan(operand, source, steps - 1))
            return true;
    }
    return false;
}

// Whether all that is computed from `value` is lost in a NaN, whenever `source` is one.
static bool is_lost_in_nan(LLVMValueRef value, LLVMValueRef source, int steps) {
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (inherits_nan(user, source, MOST_STEPS))
            continue;
        bool only_computes = LLVMIsASelectInst(user) || LLVMIsAICmpInst(user) ||
                             LLVMGetInstructionOpcode(user) == LLVMAnd ||
                             LLVMGetInstructionOpcode(user) == LLVMAdd;
        if (steps == 0 || !only_computes || !is_lost_in_nan(user, source, steps - 1))
            return false;
    }
    return true;
}

// sin and cos reduce their argument with `|x| is infinite ? x * 0 : t`, and choose a quadrant by
// the same test. |x| * -0 + t is that in one instruction, since adding -0 changes no number.
static bool fuse_infinity_guard(const Lowerer *lowerer, LLVMValueRef select) {
    if (!selects_on(select, LLVMRealOEQ, INFINITY) || !calls(compared_by(select), "nvvm.fabs.f"))
        return false;
    LLVMValueRef magnitude = compared_by(select), x = LLVMGetOperand(magnitude, 0);
    LLVMValueRef nan = LLVMGetOperand(select, 1), t = LLVMGetOperand(select, 2);
    if (!is_product(nan) || LLVMGetOperand(nan, 0) != x ||
        !is_constant(LLVMGetOperand(nan, 1), 0) || !inherits_nan(t, x, MOST_STEPS))
        return false;
    LLVMPositionBuilderBefore(lowerer->builder, select);
    LLVMValueRef operands[] = {magnitude, LLVMConstReal(LLVMTypeOf(t), -0.0), t};
    LLVMValueRef fused = emit_call(lowerer, FUSED, LLVMTypeOf(t), operands, 3);
    LLVMReplaceAllUsesWith(select, fused);

    LLVMValueRef infinite = LLVMGetOperand(select, 0);
    for (LLVMUseRef use = LLVMGetFirstUse(infinite); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef other = LLVMGetUser(use);
        if (LLVMIsASelectInst(other) && LLVMGetOperand(other, 0) == infinite &&
            LLVMIsAConstantInt(LLVMGetOperand(other, 1)) &&
            LLVMTypeOf(other) != LLVMTypeOf(infinite) && is_lost_in_nan(other, fused, MOST_STEPS))
            LLVMReplaceAllUsesWith(other, LLVMGetOperand(other, 2));
    }
    return true;
}

void nan_guards_simplify(const Target *target, LLVMModuleRef module) {
    g_auto(Lowerer) lowerer = lowerer_new(module, (Mode){0}, target->arch);
    g_autoptr(GPtrArray) instructions = ir_instructions(module);
    bool changed = false;
    for (guint i = 0; i < instructions->len; i++) {
        LLVMValueRef instruction = instructions->pdata[i];
        changed |= drop_sign_guards(instruction) || fuse_infinity_guard(&lowerer, instruction);
    }
    if (changed)
        ir_run_passes(target, module, "function(dce)");
}
