#include "harness/jit/opaque.h"

#include "kernels/lower/emit.h"

#include <string.h>

#define HIDDEN_PREFIX "hidden."
#define NVVM_PREFIX "llvm.nvvm."

// The float intrinsics that are IEEE operations, which LLVM may work on.
static const char *const transparent[] = {
    "fma.rn.f", "fma.rn.d", "sqrt.rn.f", "sqrt.rn.d", "fabs.f",  "fabs.d", "floor.f",
    "floor.d",  "ceil.f",   "ceil.d",    "trunc.f",   "trunc.d", NULL};

static bool is_float(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMFloatTypeKind ||
           LLVMGetTypeKind(type) == LLVMDoubleTypeKind;
}

static bool must_hide(LLVMValueRef function) {
    const char *name = ir_name(function);
    // LLVM 19 takes these conversions from integers for ones that round to nearest.
    if (g_str_has_prefix(name, NVVM_PREFIX) && g_str_has_suffix(name, ".rz"))
        return true;
    return g_str_has_prefix(name, NVVM_PREFIX) && LLVMCountParams(function) > 0 &&
           is_float(LLVMTypeOf(LLVMGetParam(function, 0))) &&
           !g_strv_contains(transparent, name + strlen(NVVM_PREFIX));
}

static void replace_by_instruction(const Lowerer *lowerer, LLVMValueRef call,
                                   const char *instruction, LLVMValueRef *operands, int count) {
    LLVMPositionBuilderBefore(lowerer->builder, call);
    ir_replace(call, emit_instruction(lowerer, instruction, LLVMTypeOf(call), operands, count));
}

// libdevice calls this intrinsic since 12.8, and LLVM 19 does not have it.
static void supply_tanh(const Target *target, LLVMModuleRef module) {
    LLVMValueRef tanh = LLVMGetNamedFunction(module, NVVM_PREFIX "tanh.approx.f32");
    g_auto(Lowerer) lowerer = lowerer_new(module, (Mode){0}, target->arch);
    while (tanh && LLVMGetFirstUse(tanh)) {
        LLVMValueRef call = LLVMGetUser(LLVMGetFirstUse(tanh)), x = LLVMGetOperand(call, 0);
        replace_by_instruction(&lowerer, call, "tanh.approx.f32", &x, 1);
    }
}

// A function is an intrinsic by its name alone.
void opaque_hide(const Target *target, LLVMModuleRef module) {
    supply_tanh(target, module);
    FOR_EACH_FUNCTION (function, module) {
        if (!must_hide(function))
            continue;
        g_autofree char *name = g_strconcat(HIDDEN_PREFIX, ir_name(function), NULL);
        ir_rename(function, name);
    }
}

static bool is_approximate(LLVMValueRef instruction) {
    if (!LLVMIsACallInst(instruction) || LLVMGetNumArgOperands(instruction) == 0)
        return false;
    LLVMValueRef callee = LLVMGetCalledValue(instruction);
    size_t length;
    const char *text =
        LLVMIsAInlineAsm(callee) ? LLVMGetInlineAsmAsmString(callee, &length) : ir_name(callee);
    return strstr(text, ".approx") || strstr(text, "div.full");
}

static bool is_known(GHashTable *known, LLVMValueRef value) {
    return LLVMIsAConstant(value) || g_hash_table_contains(known, value);
}

// Whether the driver could work out an instruction's value. A call without arguments reads a
// special register.
static bool follows_from_known(GHashTable *known, LLVMValueRef instruction) {
    unsigned count = LLVMIsACallInst(instruction) ? LLVMGetNumArgOperands(instruction)
                                                  : (unsigned)LLVMGetNumOperands(instruction);
    for (unsigned i = 0; i < count; i++)
        if (!is_known(known, LLVMGetOperand(instruction, i)))
            return false;
    return count > 0;
}

// Every grid has one dimension, so a block's z index is a zero that the driver cannot know.
static LLVMValueRef disguise(const Lowerer *lowerer, LLVMValueRef value) {
    LLVMBuilderRef builder = lowerer->builder;
    LLVMTypeRef type = LLVMTypeOf(value);
    LLVMTypeRef bits = emit_bits_type(
        lowerer, (int)LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(lowerer->module), type));
    LLVMValueRef zero = emit_call(lowerer, NVVM_PREFIX "read.ptx.sreg.ctaid.z",
                                  emit_bits_type(lowerer, 32), NULL, 0);
    LLVMValueRef same = LLVMBuildXor(builder, LLVMBuildBitCast(builder, value, bits, ""),
                                     LLVMBuildIntCast2(builder, zero, bits, false, ""), "");
    return LLVMBuildBitCast(builder, same, type, "");
}

// The last operand is the one that is approximated: the only one, or a divisor.
static void disguise_constants(const Lowerer *lowerer) {
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) instructions = ir_instructions(lowerer->module);
    for (guint i = 0; i < instructions->len; i++) {
        LLVMValueRef instruction = instructions->pdata[i];
        if (is_approximate(instruction)) {
            unsigned last = LLVMGetNumArgOperands(instruction) - 1;
            LLVMValueRef operand = LLVMGetOperand(instruction, last);
            LLVMPositionBuilderBefore(lowerer->builder, instruction);
            if (is_known(known, operand))
                LLVMSetOperand(instruction, last, disguise(lowerer, operand));
        } else if (follows_from_known(known, instruction)) {
            g_hash_table_add(known, instruction);
        }
    }
}

// LLVM 19 builds copysign from a comparison, a negation and a selection, which also flush in a
// function that flushes. PTX has an instruction, which takes the sign first.
static void use_copysign_instruction(const Lowerer *lowerer) {
    g_autoptr(GPtrArray) instructions = ir_instructions(lowerer->module);
    for (guint i = 0; i < instructions->len; i++) {
        LLVMValueRef call = instructions->pdata[i];
        if (!g_str_has_prefix(ir_callee_name(call), "llvm.copysign.") ||
            !is_float(LLVMTypeOf(call)))
            continue;
        LLVMValueRef operands[] = {LLVMGetOperand(call, 1), LLVMGetOperand(call, 0)};
        replace_by_instruction(lowerer, call, ir_callee_name(call) + strlen("llvm."), operands, 2);
    }
}

static char register_class(LLVMTypeRef type) {
    if (is_float(type))
        return LLVMGetTypeKind(type) == LLVMFloatTypeKind ? 'f' : 'd';
    return LLVMGetIntTypeWidth(type) == 16 ? 'h' : 'r';
}

static void write_inline(LLVMValueRef function) {
    LLVMTypeRef type = LLVMGlobalGetValueType(function);
    g_autoptr(GString) text = g_string_new(ir_name(function) + strlen(INSTRUCTION_PREFIX));
    g_autoptr(GString) constraints = g_string_new("=");
    g_string_append(text, " \t$0");
    g_string_append_c(constraints, register_class(LLVMGetReturnType(type)));
    for (unsigned i = 0; i < LLVMCountParams(function); i++) {
        g_string_append_printf(text, ", $%u", i + 1);
        g_string_append_printf(constraints, ",%c",
                               register_class(LLVMTypeOf(LLVMGetParam(function, i))));
    }
    g_string_append_c(text, ';');
    LLVMValueRef code =
        LLVMGetInlineAsm(type, text->str, text->len, constraints->str, constraints->len, false,
                         false, LLVMInlineAsmDialectATT, false);
    while (LLVMGetFirstUse(function)) {
        LLVMValueRef call = LLVMGetUser(LLVMGetFirstUse(function));
        LLVMSetOperand(call, LLVMGetNumArgOperands(call), code);
        emit_attribute(call, "memory");
        emit_attribute(call, "nounwind");
    }
}

void opaque_reveal(const Target *target, LLVMModuleRef module) {
    g_auto(Lowerer) lowerer = lowerer_new(module, (Mode){0}, target->arch);
    disguise_constants(&lowerer);
    use_copysign_instruction(&lowerer);
    for (LLVMValueRef next = LLVMGetFirstFunction(module); next;) {
        LLVMValueRef function = next;
        next = LLVMGetNextFunction(function);
        g_autofree char *name = g_strdup(ir_name(function));
        if (g_str_has_prefix(name, HIDDEN_PREFIX))
            ir_rename(function, name + strlen(HIDDEN_PREFIX));
        else if (g_str_has_prefix(name, INSTRUCTION_PREFIX))
            write_inline(function);
        if (LLVMIsDeclaration(function) && !LLVMGetFirstUse(function))
            LLVMDeleteFunction(function);
    }
}
