#include "harness/jit/source/host_math.h"

#include "harness/jit/library.h"
#include "kernels/lower/op.h"

#include <string.h>

// LLVM's intrinsics that libdevice has.
static const char *const intrinsics[] = {
    "acos",  "asin",   "atan",    "atan2", "cos",   "cosh", "exp",   "exp10",  "exp2",
    "ldexp", "llrint", "llround", "log",   "log10", "log2", "lrint", "lround", "pow",
    "powi",  "round",  "sin",     "sinh",  "sqrt",  "tan",  "tanh",  NULL};

// A long is 64 bits wide, so lrint is llrint and lround is llround.
static char *library_symbol(const char *stem, const char *suffix) {
    return g_strconcat(LIBRARY_PREFIX, g_str_has_prefix(stem, "lr") ? "l" : "", stem, suffix, NULL);
}

static bool is_half(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMHalfTypeKind || LLVMGetTypeKind(type) == LLVMBFloatTypeKind;
}

// Replaces an instruction by the library function on its first `count` operands. f16 and bf16 go
// through f32.
static void call_library(const Lowerer *lowerer, LLVMValueRef instruction, const char *stem,
                         int count) {
    LLVMTypeRef f32 = emit_type(lowerer, &format_f32), type = LLVMTypeOf(instruction);
    LLVMValueRef operands[MAX_OPERANDS] = {0};
    for (int i = 0; i < count; i++) {
        operands[i] = LLVMGetOperand(instruction, (unsigned)i);
        if (is_half(LLVMTypeOf(operands[i])))
            operands[i] = LLVMBuildFPExt(lowerer->builder, operands[i], f32, "");
    }
    g_autofree char *symbol = library_symbol(stem, LLVMTypeOf(operands[0]) == f32 ? "f" : "");
    LLVMValueRef result = emit_call(lowerer, symbol, is_half(type) ? f32 : type, operands, count);
    ir_replace(instruction,
               is_half(type) ? LLVMBuildFPTrunc(lowerer->builder, result, type, "") : result);
}

// It leaves contraction to the compiler, so the mode decides.
static void split_multiply_add(const Lowerer *lowerer, LLVMValueRef call) {
    LLVMValueRef product =
        LLVMBuildFMul(lowerer->builder, LLVMGetOperand(call, 0), LLVMGetOperand(call, 1), "");
    ir_replace(call, LLVMBuildFAdd(lowerer->builder, product, LLVMGetOperand(call, 2), ""));
}

// Room for a result, at the start of the function, where the optimiser can turn it into a register.
static LLVMValueRef reserve(const Lowerer *lowerer, LLVMValueRef user, LLVMTypeRef type) {
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInstructionParent(user));
    LLVMPositionBuilderBefore(lowerer->builder,
                              LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
    LLVMValueRef slot = LLVMBuildAlloca(lowerer->builder, type, "");
    LLVMPositionBuilderBefore(lowerer->builder, user);
    return slot;
}

// These intrinsics give a pair. The library returns the first of it and stores the second, except
// that sincos stores both.
static void call_library_for_pair(const Lowerer *lowerer, LLVMValueRef call, const char *stem) {
    LLVMBuilderRef builder = lowerer->builder;
    LLVMValueRef x = LLVMGetOperand(call, 0);
    LLVMValueRef first = reserve(lowerer, call, LLVMTypeOf(x));
    LLVMTypeRef second_type = LLVMStructGetTypeAtIndex(LLVMTypeOf(call), 1);
    LLVMValueRef second = reserve(lowerer, call, second_type);
    g_autofree char *symbol =
        library_symbol(stem, LLVMTypeOf(x) == emit_type(lowerer, &format_f32) ? "f" : "");
    if (g_str_equal(stem, "sincos"))
        emit_call(lowerer, symbol, LLVMVoidTypeInContext(lowerer->context),
                  (LLVMValueRef[]){x, first, second}, 3);
    else
        LLVMBuildStore(builder,
                       emit_call(lowerer, symbol, LLVMTypeOf(x), (LLVMValueRef[]){x, second}, 2),
                       first);
    LLVMValueRef pair =
        LLVMBuildInsertValue(builder, LLVMGetPoison(LLVMTypeOf(call)),
                             LLVMBuildLoad2(builder, LLVMTypeOf(x), first, ""), 0, "");
    ir_replace(call, LLVMBuildInsertValue(builder, pair,
                                          LLVMBuildLoad2(builder, second_type, second, ""), 1, ""));
}

// Without libdevice, the intrinsics that LLVM computes exactly are left to it.
static void redirect_instruction(const Lowerer *lowerer, LLVMValueRef instruction,
                                 bool has_library) {
    LLVMPositionBuilderBefore(lowerer->builder, instruction);
    if (LLVMGetInstructionOpcode(instruction) == LLVMFRem) {
        call_library(lowerer, instruction, "fmod", 2);
        return;
    }
    if (!g_str_has_prefix(ir_callee_name(instruction), "llvm."))
        return;
    g_auto(GStrv) words = g_strsplit(ir_callee_name(instruction), ".", 3);
    if (!has_library && (g_str_equal(words[1], "sqrt") || g_str_equal(words[1], "round")))
        return;
    if (g_str_equal(words[1], "fmuladd"))
        split_multiply_add(lowerer, instruction);
    else if (g_strv_contains((const char *const[]){"frexp", "modf", "sincos", NULL}, words[1]))
        call_library_for_pair(lowerer, instruction, words[1]);
    else if (g_strv_contains(intrinsics, words[1]))
        call_library(lowerer, instruction, words[1], (int)LLVMGetNumArgOperands(instruction));
}

static bool may_be_from_c_library(LLVMValueRef function) {
    return LLVMIsDeclaration(function) && LLVMGetFirstUse(function) &&
           !g_str_has_prefix(ir_name(function), "__nv") && !strchr(ir_name(function), '.');
}

// Those that libdevice lacks keep their names, and are reported under them.
static bool redirect_functions(const Target *target, LLVMModuleRef module, const char *path,
                               GError **error) {
    LLVMModuleRef library = NULL;
    FOR_EACH_FUNCTION (function, module) {
        if (!path || !may_be_from_c_library(function))
            continue;
        library = library ? library : library_read(target, path, "libdevice", error);
        if (!library)
            return false;
        g_autofree char *symbol = library_symbol(ir_name(function), "");
        if (LLVMGetNamedFunction(library, symbol))
            ir_rename(function, symbol);
    }
    return true;
}

static bool use_intrinsic(const Lowerer *lowerer, const Op *op, GError **error) {
    g_autofree char *symbol = lower_op_symbol(op, &format_f32);
    LLVMValueRef function = LLVMGetNamedFunction(lowerer->module, symbol);
    if (!function || !LLVMIsDeclaration(function))
        return true;
    g_autoptr(GPtrArray) instructions = ir_instructions(lowerer->module);
    for (guint i = 0; i < instructions->len; i++) {
        LLVMValueRef instruction = instructions->pdata[i];
        if (!g_str_equal(ir_callee_name(instruction), symbol))
            continue;
        OpCall call = {.op = op, .dtype = &format_f32};
        for (int j = 0; j < op->function.arity; j++)
            call.operands[j] = (Number){LLVMGetOperand(instruction, (unsigned)j), &format_f32};
        LLVMPositionBuilderBefore(lowerer->builder, instruction);
        Number result;
        if (!lower_op(lowerer, &call, &result, error))
            return false;
        ir_replace(instruction, result.value);
    }
    return true;
}

bool host_math_redirect(const Target *target, LLVMModuleRef module, const Subject *subject,
                        GError **error) {
    g_auto(Lowerer) lowerer = lowerer_new(module, subject->mode, target->arch);
    g_autoptr(GPtrArray) instructions = ir_instructions(module);
    for (guint i = 0; i < instructions->len; i++)
        redirect_instruction(&lowerer, instructions->pdata[i], subject->library);
    if (!redirect_functions(target, module, subject->library, error))
        return false;
    for (size_t i = 0; subject->mode.fast_math && i < op_count; i++)
        if (ops[i].fast && ops[i].lowering == LOWER_LIBRARY &&
            !use_intrinsic(&lowerer, &ops[i], error))
            return false;
    return true;
}
