#include "kernels/lower/emit.h"

#include <string.h>

Lowerer lowerer_new(LLVMModuleRef module, Mode mode, int arch) {
    LLVMContextRef context = LLVMGetModuleContext(module);
    return (Lowerer){module, context, LLVMCreateBuilderInContext(context), mode, arch};
}

void lowerer_clear(Lowerer *lowerer) {
    LLVMDisposeBuilder(lowerer->builder);
}

LLVMTypeRef emit_bits_type(const Lowerer *lowerer, int width) {
    return LLVMIntTypeInContext(lowerer->context, (unsigned)width);
}

LLVMTypeRef emit_type(const Lowerer *lowerer, const Format *format) {
    if (format == &format_f32)
        return LLVMFloatTypeInContext(lowerer->context);
    if (format == &format_f64)
        return LLVMDoubleTypeInContext(lowerer->context);
    return emit_bits_type(lowerer, 8 * format->bytes);
}

LLVMValueRef emit_function(const Lowerer *lowerer, const char *name, LLVMTypeRef result,
                           LLVMTypeRef *parameters, int count) {
    LLVMTypeRef type = LLVMFunctionType(result, parameters, (unsigned)count, false);
    LLVMValueRef function = LLVMAddFunction(lowerer->module, name, type);
    LLVMPositionBuilderAtEnd(lowerer->builder,
                             LLVMAppendBasicBlockInContext(lowerer->context, function, ""));
    return function;
}

void emit_attribute(LLVMValueRef target, const char *name) {
    LLVMAttributeRef attribute =
        LLVMCreateEnumAttribute(LLVMGetTypeContext(LLVMTypeOf(target)),
                                LLVMGetEnumAttributeKindForName(name, strlen(name)), 0);
    if (LLVMIsAFunction(target))
        LLVMAddAttributeAtIndex(target, LLVMAttributeFunctionIndex, attribute);
    else
        LLVMAddCallSiteAttribute(target, LLVMAttributeFunctionIndex, attribute);
}

LLVMValueRef emit_call(const Lowerer *lowerer, const char *name, LLVMTypeRef result,
                       LLVMValueRef *operands, int count) {
    g_autofree LLVMTypeRef *types = g_new(LLVMTypeRef, count);
    for (int i = 0; i < count; i++)
        types[i] = LLVMTypeOf(operands[i]);
    LLVMTypeRef type = LLVMFunctionType(result, types, (unsigned)count, false);
    LLVMValueRef function = LLVMGetNamedFunction(lowerer->module, name);
    if (!function)
        function = LLVMAddFunction(lowerer->module, name, type);
    return LLVMBuildCall2(lowerer->builder, type, function, operands, (unsigned)count, "");
}

LLVMValueRef emit_instruction(const Lowerer *lowerer, const char *instruction, LLVMTypeRef result,
                              LLVMValueRef *operands, int count) {
    g_autofree char *name = g_strconcat(INSTRUCTION_PREFIX, instruction, NULL);
    LLVMValueRef call = emit_call(lowerer, name, result, operands, count);
    // A `memory` attribute of 0 is memory(none).
    static const char *const pure[] = {"memory", "nounwind", "willreturn", "speculatable"};
    for (size_t i = 0; i < G_N_ELEMENTS(pure); i++)
        emit_attribute(LLVMGetCalledValue(call), pure[i]);
    return call;
}

Number emit_from_bits(const Lowerer *lowerer, const Format *format, LLVMValueRef bits) {
    LLVMValueRef own =
        LLVMBuildTrunc(lowerer->builder, bits, emit_bits_type(lowerer, 8 * format->bytes), "");
    return (Number){LLVMBuildBitCast(lowerer->builder, own, emit_type(lowerer, format), ""),
                    format};
}

LLVMValueRef emit_bits(const Lowerer *lowerer, Number number) {
    return LLVMBuildBitCast(lowerer->builder, number.value,
                            emit_bits_type(lowerer, 8 * number.format->bytes), "");
}

Number emit_constant(const Lowerer *lowerer, const Format *format, uint64_t bits) {
    if (emit_is_narrow(format))
        return emit_constant(lowerer, &format_f32,
                             format_from_double(&format_f32, format_to_double(format, bits)));
    Number constant =
        emit_from_bits(lowerer, format, LLVMConstInt(emit_bits_type(lowerer, 64), bits, false));
    if (format == &format_f32 && (lowerer->mode.ftz || lowerer->mode.approx_div))
        constant.value = emit_instruction(lowerer, OPAQUE_CONSTANT, LLVMTypeOf(constant.value),
                                          &constant.value, 1);
    return constant;
}
