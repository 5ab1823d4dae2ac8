#include "kernels/lower/emit.h"

#include <string.h>

// The first architecture that converts to bf16, and converts in pairs.
enum { ARCH_WITH_PACKED_CONVERSION = 80 };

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
    return emit_bits_type(emitter, format->width);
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
        LLVMBuildTrunc(emitter->builder, bits, emit_bits_type(emitter, format->width), "");
    return (Number){LLVMBuildBitCast(emitter->builder, own, emit_type(emitter, format), ""),
                    format};
}

LLVMValueRef emit_bits(const Emitter *emitter, Number number) {
    return LLVMBuildBitCast(emitter->builder, number.value,
                            emit_bits_type(emitter, number.format->width), "");
}

static Number apply(const Emitter *emitter, const char *instruction, Number operand,
                    const Format *to) {
    return (Number){
        emit_instruction(emitter, instruction, emit_type(emitter, to), &operand.value, 1), to};
}

Number emit_constant(const Emitter *emitter, const Format *format, uint64_t bits) {
    if (emit_is_half(format))
        return emit_constant(emitter, &format_f32,
                             format_from_double(&format_f32, format_to_double(format, bits)));
    Number constant =
        emit_from_bits(emitter, format, LLVMConstInt(emit_bits_type(emitter, 64), bits, false));
    if (format == &format_f32 && (emitter->mode.ftz || emitter->mode.approx_div))
        return apply(emitter, OPAQUE_CONSTANT, constant, format);
    return constant;
}

static LLVMValueRef word(const Emitter *emitter, uint32_t value) {
    return LLVMConstInt(emit_bits_type(emitter, 32), value, false);
}

static LLVMValueRef widen_to_word(const Emitter *emitter, LLVMValueRef bits) {
    return LLVMBuildZExt(emitter->builder, bits, emit_bits_type(emitter, 32), "");
}

static Number half_to_f32(const Emitter *emitter, Number half) {
    if (half.format == &format_f16)
        return apply(emitter, "cvt.f32.f16", half, &format_f32);
    LLVMValueRef bits = widen_to_word(emitter, half.value);
    return emit_from_bits(emitter, &format_f32,
                          LLVMBuildShl(emitter->builder, bits, word(emitter, 16), ""));
}

static Number f32_to_bf16(const Emitter *emitter, Number number) {
    if (emitter->arch >= ARCH_WITH_PACKED_CONVERSION)
        return apply(emitter, "cvt.rn.bf16.f32", number, &format_bf16);
    // Adding just under half a place, and one more if the kept part is odd, rounds to even.
    LLVMBuilderRef builder = emitter->builder;
    LLVMValueRef bits = emit_bits(emitter, number), sixteen = word(emitter, 16);
    LLVMValueRef odd =
        LLVMBuildAnd(builder, LLVMBuildLShr(builder, bits, sixteen, ""), word(emitter, 1), "");
    LLVMValueRef bias = LLVMBuildAdd(builder, odd, word(emitter, 0x7fff), "");
    LLVMValueRef rounded =
        LLVMBuildLShr(builder, LLVMBuildAdd(builder, bits, bias, ""), sixteen, "");
    LLVMValueRef is_nan = LLVMBuildFCmp(builder, LLVMRealUNO, number.value, number.value, "");
    return emit_from_bits(emitter, &format_bf16,
                          LLVMBuildSelect(builder, is_nan, word(emitter, 0x7fff), rounded, ""));
}

// Truncates, and sets the last bit if that lost anything. Rounding the result to a format that is
// at least two bits narrower is then the same as rounding the original to it.
static Number f64_to_odd_f32(const Emitter *emitter, Number number) {
    Number cut = apply(emitter, "cvt.rz.f32.f64", number, &format_f32);
    Number back = apply(emitter, "cvt.f64.f32", cut, &format_f64);
    LLVMValueRef lost = LLVMBuildFCmp(emitter->builder, LLVMRealONE, back.value, number.value, "");
    return emit_from_bits(
        emitter, &format_f32,
        LLVMBuildOr(emitter->builder, emit_bits(emitter, cut), widen_to_word(emitter, lost), ""));
}

Number emit_convert(const Emitter *emitter, Number number, const Format *to) {
    if (number.format == to)
        return number;
    if (!to->is_float)
        return (Number){LLVMBuildIntCast2(emitter->builder, number.value, emit_type(emitter, to),
                                          number.format->is_signed, ""),
                        to};
    if (emit_is_half(number.format))
        return emit_convert(emitter, half_to_f32(emitter, number), to);
    bool ftz = emitter->mode.ftz;
    if (to == &format_f64)
        return apply(emitter, ftz ? "cvt.ftz.f64.f32" : "cvt.f64.f32", number, to);
    if (to == &format_f32)
        return apply(emitter, ftz ? "cvt.rn.ftz.f32.f64" : "cvt.rn.f32.f64", number, to);
    if (number.format == &format_f64)
        number = f64_to_odd_f32(emitter, number);
    return to == &format_f16 ? apply(emitter, "cvt.rn.f16.f32", number, to)
                             : f32_to_bf16(emitter, number);
}

LLVMValueRef emit_convert_pair(const Emitter *emitter, Number low, Number high, const Format *to) {
    if (low.format == &format_f32 && emitter->arch >= ARCH_WITH_PACKED_CONVERSION)
        return emit_instruction(
            emitter, to == &format_f16 ? "cvt.rn.f16x2.f32" : "cvt.rn.bf16x2.f32",
            emit_bits_type(emitter, 32), (LLVMValueRef[]){high.value, low.value}, 2);
    LLVMValueRef low_bits = widen_to_word(emitter, emit_convert(emitter, low, to).value);
    LLVMValueRef high_bits = widen_to_word(emitter, emit_convert(emitter, high, to).value);
    return LLVMBuildOr(emitter->builder, low_bits,
                       LLVMBuildShl(emitter->builder, high_bits, word(emitter, 16), ""), "");
}
