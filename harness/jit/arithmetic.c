#include "harness/jit/arithmetic.h"

#include "kernels/lower/emit.h"

#include <string.h>

// The text that a query's argument points to, through any casts; "" if there is none.
static const char *query_text(LLVMValueRef pointer) {
    while (LLVMIsAConstantExpr(pointer) || LLVMIsACastInst(pointer) || LLVMIsACallInst(pointer))
        pointer = LLVMGetOperand(pointer, 0);
    LLVMValueRef text = LLVMIsAGlobalVariable(pointer) ? LLVMGetInitializer(pointer) : NULL;
    if (!text || !LLVMIsAConstantDataArray(text) || !LLVMIsConstantString(text))
        return "";
    size_t length;
    const char *bytes = LLVMGetAsString(text, &length);
    return memchr(bytes, 0, length) ? bytes : "";
}

static int answer(const char *query, Mode mode, int arch) {
    if (g_str_equal(query, "__CUDA_FTZ"))
        return mode.ftz;
    if (g_str_equal(query, "__CUDA_PREC_SQRT"))
        return !mode.approx_sqrt;
    if (g_str_equal(query, "__CUDA_PREC_DIV"))
        return !mode.approx_div;
    return g_str_equal(query, "__CUDA_ARCH") ? arch * 10 : 0;
}

void arithmetic_resolve_queries(const Target *target, LLVMModuleRef module, Mode mode) {
    g_autoptr(GPtrArray) instructions = ir_instructions(module);
    for (guint i = 0; i < instructions->len; i++) {
        LLVMValueRef call = instructions->pdata[i];
        const char *callee = ir_callee_name(call);
        if (!g_str_equal(callee, "__nvvm_reflect") && !g_str_equal(callee, "llvm.nvvm.reflect"))
            continue;
        int value = answer(query_text(LLVMGetOperand(call, 0)), mode, target->arch);
        ir_replace(call, LLVMConstInt(LLVMTypeOf(call), (unsigned)value, false));
    }
}

static bool is_one(LLVMValueRef value) {
    if (g_str_equal(ir_callee_name(value), INSTRUCTION_PREFIX OPAQUE_CONSTANT))
        value = LLVMGetOperand(value, 0);
    return value == LLVMConstReal(LLVMTypeOf(value), 1);
}

// The instructions are nvcc's for -prec-div=false and for --use_fast_math.
static void approximate_division(const Lowerer *lowerer, LLVMValueRef division) {
    LLVMValueRef operands[] = {LLVMGetOperand(division, 0), LLVMGetOperand(division, 1)};
    int skipped = is_one(operands[0]) ? 1 : 0;
    const char *stem = lowerer->mode.fast_math ? "div.approx" : "div.full";
    g_autofree char *instruction =
        g_strconcat(skipped ? "rcp.approx" : stem, lowerer->mode.ftz ? ".ftz" : "", ".f32", NULL);
    LLVMPositionBuilderBefore(lowerer->builder, division);
    ir_replace(division, emit_instruction(lowerer, instruction, LLVMTypeOf(division),
                                          operands + skipped, 2 - skipped));
}

void arithmetic_approximate_divisions(const Target *target, LLVMModuleRef module, Mode mode) {
    g_auto(Lowerer) lowerer = lowerer_new(module, mode, target->arch);
    g_autoptr(GPtrArray) instructions = ir_instructions(module);
    for (guint i = 0; i < instructions->len; i++) {
        LLVMValueRef instruction = instructions->pdata[i];
        if (LLVMGetInstructionOpcode(instruction) == LLVMFDiv &&
            LLVMGetTypeKind(LLVMTypeOf(instruction)) == LLVMFloatTypeKind)
            approximate_division(&lowerer, instruction);
    }
}

// One operand of a sum, without its negation.
typedef struct Summand {
    LLVMValueRef value;
    bool negated;
    unsigned product_uses; // UINT_MAX unless it is a product in the sum's own block
} Summand;

static Summand summand_of(LLVMValueRef sum, unsigned index) {
    Summand summand = {LLVMGetOperand(sum, index),
                       index == 1 && LLVMGetInstructionOpcode(sum) == LLVMFSub, UINT_MAX};
    if (LLVMGetInstructionOpcode(summand.value) == LLVMFNeg)
        summand = (Summand){LLVMGetOperand(summand.value, 0), !summand.negated, UINT_MAX};
    if (LLVMGetInstructionOpcode(summand.value) != LLVMFMul ||
        LLVMGetInstructionParent(summand.value) != LLVMGetInstructionParent(sum))
        return summand;
    summand.product_uses = 0;
    for (LLVMUseRef use = LLVMGetFirstUse(summand.value); use; use = LLVMGetNextUse(use))
        summand.product_uses++;
    return summand;
}

static LLVMValueRef with_sign(const Lowerer *lowerer, LLVMValueRef value, bool negated) {
    return negated ? LLVMBuildFNeg(lowerer->builder, value, "") : value;
}

// Of two products it takes the one with fewer uses, or else the first, as LLVM's code generator
// does.
static void fuse(const Lowerer *lowerer, LLVMValueRef sum) {
    Summand left = summand_of(sum, 0), right = summand_of(sum, 1);
    bool takes_right = right.product_uses < left.product_uses;
    Summand product = takes_right ? right : left, addend = takes_right ? left : right;
    if (product.product_uses == UINT_MAX)
        return;
    LLVMPositionBuilderBefore(lowerer->builder, sum);
    LLVMTypeRef type = LLVMTypeOf(sum);
    LLVMValueRef operands[3];
    operands[0] = with_sign(lowerer, LLVMGetOperand(product.value, 0), product.negated);
    operands[1] = LLVMGetOperand(product.value, 1);
    operands[2] = with_sign(lowerer, addend.value, addend.negated);
    static const char name[] = "llvm.fma";
    LLVMValueRef fma = LLVMGetIntrinsicDeclaration(
        lowerer->module, LLVMLookupIntrinsicID(name, strlen(name)), &type, 1);
    ir_replace(sum,
               LLVMBuildCall2(lowerer->builder, LLVMGlobalGetValueType(fma), fma, operands, 3, ""));
}

void arithmetic_contract(const Target *target, LLVMModuleRef module) {
    g_auto(Lowerer) lowerer = lowerer_new(module, (Mode){0}, target->arch);
    g_autoptr(GPtrArray) instructions = ir_instructions(module);
    for (guint i = instructions->len; i-- > 0;) {
        LLVMOpcode opcode = LLVMGetInstructionOpcode(instructions->pdata[i]);
        if (opcode == LLVMFAdd || opcode == LLVMFSub)
            fuse(&lowerer, instructions->pdata[i]);
    }
}

void arithmetic_flush(LLVMModuleRef module) {
    static const char key[] = "denormal-fp-math-f32", value[] = "preserve-sign,preserve-sign";
    LLVMAttributeRef flush = LLVMCreateStringAttribute(LLVMGetModuleContext(module), key,
                                                       sizeof key - 1, value, sizeof value - 1);
    FOR_EACH_FUNCTION (function, module)
        if (!LLVMIsDeclaration(function))
            LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, flush);
}

char *arithmetic_pin_rounding(const char *ptx) {
    // After a dot, `add` is the operation of an atomic instruction, which takes no rounding mode.
    g_autoptr(GRegex) unrounded = g_regex_new(
        "(?<![\\w.])(add|sub|mul)((\\.ftz|\\.sat)*\\.b?f(16|32|64)(x2)?)\\b", G_REGEX_RAW, 0, NULL);
    return g_regex_replace(unrounded, ptx, -1, 0, "\\1.rn\\2", 0, NULL);
}
