// Conversions between formats. Each rounds once, by an instruction or a function of libdevice where
// there is one.
#include "kernels/lower/narrow.h"

// The first architecture that converts to bf16, and converts in pairs; and the first on which every
// version of PTX that we emit converts fp8, and rounds to tf32 with ties to even.
enum { ARCH_WITH_PACKED_CONVERSION = 80, ARCH_WITH_FP8 = 90 };

// An instruction from f32, for one way of rounding. Those to fp8 take two values.
typedef struct Narrowing {
    const Format *to;
    Rounding rounding;
    bool saturates;
    int arch;
    const char *instruction;
} Narrowing;

static const Narrowing narrowings[] = {
    {&format_f16, ROUND_NEAREST, false, 0, "cvt.rn.f16.f32"},
    {&format_f16, ROUND_TO_ZERO, false, 0, "cvt.rz.f16.f32"},
    {&format_f16, ROUND_UP, false, 0, "cvt.rp.f16.f32"},
    {&format_f16, ROUND_DOWN, false, 0, "cvt.rm.f16.f32"},
    {&format_bf16, ROUND_NEAREST, false, ARCH_WITH_PACKED_CONVERSION, "cvt.rn.bf16.f32"},
    {&format_bf16, ROUND_TO_ZERO, false, ARCH_WITH_PACKED_CONVERSION, "cvt.rz.bf16.f32"},
    {&format_tf32, ROUND_NEAREST, false, ARCH_WITH_FP8, "cvt.rn.tf32.f32"},
    {&format_e4m3, ROUND_NEAREST, true, ARCH_WITH_FP8, "cvt.rn.satfinite.e4m3x2.f32"},
    {&format_e5m2, ROUND_NEAREST, true, ARCH_WITH_FP8, "cvt.rn.satfinite.e5m2x2.f32"},
};

static Number apply(const Emitter *emitter, const char *instruction, Number operand,
                    const Format *to) {
    return (Number){
        emit_instruction(emitter, instruction, emit_type(emitter, to), &operand.value, 1), to};
}

static LLVMValueRef resize(const Emitter *emitter, LLVMValueRef bits, int width) {
    return LLVMBuildIntCast2(emitter->builder, bits, emit_bits_type(emitter, width), false, "");
}

static LLVMValueRef shift_left(const Emitter *emitter, LLVMValueRef bits, unsigned count) {
    return LLVMBuildShl(emitter->builder, bits, LLVMConstInt(LLVMTypeOf(bits), count, false), "");
}

static Number widen_to_f32(const Emitter *emitter, Number number) {
    if (number.format == &format_e5m2) { // it is the upper half of an f16
        number = (Number){shift_left(emitter, resize(emitter, number.value, 16), 8), &format_f16};
    } else if (number.format == &format_e4m3 && emitter->arch >= ARCH_WITH_FP8) {
        number.value = resize(emitter, number.value, 16);
        number = emit_from_bits(emitter, &format_f16,
                                apply(emitter, "cvt.rn.f16x2.e4m3x2", number, &format_u32).value);
    }
    return number.format == &format_f16 ? apply(emitter, "cvt.f32.f16", number, &format_f32)
                                        : narrow_to_f32(emitter, number);
}

static Number narrow(const Emitter *emitter, Number number, const Format *to) {
    const Format *plain = format_plain(to);
    for (const Narrowing *way = narrowings; way < narrowings + G_N_ELEMENTS(narrowings); way++) {
        if (way->to != plain || way->rounding != to->rounding || way->saturates != to->saturates ||
            emitter->arch < way->arch)
            continue;
        if (plain->width > 8)
            return apply(emitter, way->instruction, number, plain);
        LLVMValueRef pair[] = {LLVMConstNull(LLVMTypeOf(number.value)), number.value};
        return emit_from_bits(
            emitter, plain,
            emit_instruction(emitter, way->instruction, emit_bits_type(emitter, 16), pair, 2));
    }
    return narrow_from_f32(emitter, number, to);
}

static const char *library_type(const Format *format) {
    if (format->is_float)
        return format == &format_f32 ? "float" : "double";
    if (format->width == 64)
        return format->is_signed ? "ll" : "ull";
    return format->is_signed ? "int" : "uint";
}

char *emit_conversion_symbol(const Format *from, const Format *to, Rounding rounding) {
    bool exact = to == &format_f64 && from->width == 32;
    return g_strdup_printf("__nv_%s2%s_%s", library_type(from), library_type(to),
                           rounding_suffix(exact ? ROUND_NEAREST : rounding));
}

// Both formats have 32 or 64 bits.
static Number call_library(const Emitter *emitter, Number number, const Format *to,
                           Rounding rounding) {
    g_autofree char *symbol = emit_conversion_symbol(number.format, to, rounding);
    return (Number){emit_call(emitter, symbol, emit_type(emitter, to), &number.value, 1), to};
}

// Truncates, and sets the last bit if that lost anything. Rounding the result to a format that is
// at least two bits narrower is then the same as rounding the original to it.
static Number f64_to_odd_f32(const Emitter *emitter, Number number) {
    Number cut = apply(emitter, "cvt.rz.f32.f64", number, &format_f32);
    Number back = apply(emitter, "cvt.f64.f32", cut, &format_f64);
    LLVMValueRef lost = LLVMBuildFCmp(emitter->builder, LLVMRealONE, back.value, number.value, "");
    return emit_from_bits(
        emitter, &format_f32,
        LLVMBuildOr(emitter->builder, emit_bits(emitter, cut), resize(emitter, lost, 32), ""));
}

Number emit_odd_one(const Emitter *emitter, Number down, Number up) {
    LLVMValueRef is_odd = resize(emitter, emit_bits(emitter, down), 1);
    return (Number){LLVMBuildSelect(emitter->builder, is_odd, down.value, up.value, ""), up.format};
}

static Number from_integer(const Emitter *emitter, Number number, const Format *to) {
    const Format *plain = format_plain(to);
    if (!to->is_float)
        return (Number){LLVMBuildIntCast2(emitter->builder, number.value, emit_type(emitter, plain),
                                          number.format->is_signed, ""),
                        plain};
    if (number.format->width < 32)
        number = from_integer(emitter, number, &format_i32);
    if (!emit_is_narrow(to))
        return call_library(emitter, number, plain, to->rounding);
    return narrow(emitter,
                  emit_odd_one(emitter, call_library(emitter, number, &format_f32, ROUND_DOWN),
                               call_library(emitter, number, &format_f32, ROUND_UP)),
                  to);
}

static Number to_integer(const Emitter *emitter, Number number, const Format *to) {
    if (to->width >= 32)
        return call_library(emitter, number, format_plain(to), to->rounding);
    LLVMValueRef wide = call_library(emitter, number, &format_i32, to->rounding).value;
    LLVMValueRef least = LLVMConstInt(LLVMTypeOf(wide), (uint64_t)(int64_t)format_lowest(to), true);
    LLVMValueRef most = LLVMConstInt(LLVMTypeOf(wide), format_largest(to), false);
    wide = emit_integer(emitter, INTEGER_MAX, &format_i32, wide, least);
    return emit_from_bits(emitter, format_plain(to),
                          emit_integer(emitter, INTEGER_MIN, &format_i32, wide, most));
}

Number emit_convert(const Emitter *emitter, Number number, const Format *to) {
    const Format *plain = format_plain(to);
    if (number.format == plain)
        return number;
    to = format_with_overflow(to, emitter->mode.overflow);
    if (!number.format->is_float)
        return from_integer(emitter, number, to);
    if (emit_is_narrow(number.format))
        return emit_convert(emitter, widen_to_f32(emitter, number), to);
    if (!to->is_float)
        return to_integer(emitter, number, to);
    bool ftz = emitter->mode.ftz;
    if (plain == &format_f64)
        return apply(emitter, ftz ? "cvt.ftz.f64.f32" : "cvt.f64.f32", number, plain);
    if (to == &format_f32)
        return apply(emitter, ftz ? "cvt.rn.ftz.f32.f64" : "cvt.rn.f32.f64", number, to);
    if (plain == &format_f32)
        return call_library(emitter, number, plain, to->rounding);
    return narrow(emitter, number.format == &format_f64 ? f64_to_odd_f32(emitter, number) : number,
                  to);
}

LLVMValueRef emit_convert_pair(const Emitter *emitter, Number low, Number high, const Format *to) {
    if (low.format == &format_f32 && to->is_float && emitter->arch >= ARCH_WITH_PACKED_CONVERSION &&
        format_is_ieee(format_with_overflow(to, emitter->mode.overflow)))
        return emit_instruction(
            emitter, to == &format_f16 ? "cvt.rn.f16x2.f32" : "cvt.rn.bf16x2.f32",
            emit_bits_type(emitter, 32), (LLVMValueRef[]){high.value, low.value}, 2);
    LLVMValueRef low_bits = resize(emitter, emit_convert(emitter, low, to).value, 32);
    LLVMValueRef high_bits = resize(emitter, emit_convert(emitter, high, to).value, 32);
    return LLVMBuildOr(emitter->builder, low_bits, shift_left(emitter, high_bits, 16), "");
}
