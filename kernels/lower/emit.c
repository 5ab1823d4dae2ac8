#include "kernels/lower/emit.h"

#include <string.h>

Emitter emitter_new(LLVMModuleRef module, Mode mode, int arch) {
    LLVMContextRef context = LLVMGetModuleContext(module);
    return (Emitter){module, context, LLVMCreateBuilderInContext(context), mode, arch};
}

void emitter_clear(Emitter *emitter) {
    LLVMDisposeBuilder(emitter->builder);
}

LLVMTypeRef emit_bits_type(const Emitter *emitter, int width) {
    return LLVMIntTypeInContext(emitter->context, (unsigned)width);
}

LLVMTypeRef emit_type(const Emitter *emitter, const Format *format) {
    if (format == &format_f32)
        return LLVMFloatTypeInContext(emitter->context);
    if (format == &format_f64)
        return LLVMDoubleTypeInContext(emitter->context);
    return emit_bits_type(emitter, 8 * format->bytes);
}

LLVMValueRef emit_function(const Emitter *emitter, const char *name, LLVMTypeRef result,
                           LLVMTypeRef *parameters, int count) {
    LLVMTypeRef type = LLVMFunctionType(result, parameters, (unsigned)count, false);
    LLVMValueRef function = LLVMAddFunction(emitter->module, name, type);
    LLVMPositionBuilderAtEnd(emitter->builder,
                             LLVMAppendBasicBlockInContext(emitter->context, function, ""));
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

LLVMValueRef emit_call(const Emitter *emitter, const char *name, LLVMTypeRef result,
                       LLVMValueRef *operands, int count) {
    g_autofree LLVMTypeRef *types = g_new(LLVMTypeRef, count);
    for (int i = 0; i < count; i++)
        types[i] = LLVMTypeOf(operands[i]);
    LLVMTypeRef type = LLVMFunctionType(result, types, (unsigned)count, false);
    LLVMValueRef function = LLVMGetNamedFunction(emitter->module, name);
    if (!function)
        function = LLVMAddFunction(emitter->module, name, type);
    return LLVMBuildCall2(emitter->builder, type, function, operands, (unsigned)count, "");
}

LLVMValueRef emit_instruction(const Emitter *emitter, const char *instruction, LLVMTypeRef result,
                              LLVMValueRef *operands, int count) {
    g_autofree char *name = g_strconcat(INSTRUCTION_PREFIX, instruction, NULL);
    LLVMValueRef call = emit_call(emitter, name, result, operands, count);
    // A `memory` attribute of 0 is memory(none).
    static const char *const pure[] = {"memory", "nounwind", "willreturn", "speculatable"};
    for (size_t i = 0; i < G_N_ELEMENTS(pure); i++)
        emit_attribute(LLVMGetCalledValue(call), pure[i]);
    return call;
}

Number emit_from_bits(const Emitter *emitter, const Format *format, LLVMValueRef bits) {
    LLVMValueRef own =
        LLVMBuildTrunc(emitter->builder, bits, emit_bits_type(emitter, 8 * format->bytes), "");
    return (Number){LLVMBuildBitCast(emitter->builder, own, emit_type(emitter, format), ""),
                    format};
}

LLVMValueRef emit_bits(const Emitter *emitter, Number number) {
    return LLVMBuildBitCast(emitter->builder, number.value,
                            emit_bits_type(emitter, 8 * number.format->bytes), "");
}

Number emit_constant(const Emitter *emitter, const Format *format, uint64_t bits) {
    if (emit_is_narrow(format))
        return emit_constant(emitter, &format_f32,
                             format_from_double(&format_f32, format_to_double(format, bits)));
    Number constant =
        emit_from_bits(emitter, format, LLVMConstInt(emit_bits_type(emitter, 64), bits, false));
    if (format == &format_f32 && (emitter->mode.ftz || emitter->mode.approx_div))
        constant.value = emit_instruction(emitter, OPAQUE_CONSTANT, LLVMTypeOf(constant.value),
                                          &constant.value, 1);
    return constant;
}
