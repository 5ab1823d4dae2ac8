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

static Number apply(const Lowerer *lowerer, const char *instruction, Number operand,
                    const Format *to) {
    return (Number){
        emit_instruction(lowerer, instruction, emit_type(lowerer, to), &operand.value, 1), to};
}

static LLVMValueRef resize(const Lowerer *lowerer, LLVMValueRef bits, int width) {
    return LLVMBuildIntCast2(lowerer->builder, bits, emit_bits_type(lowerer, width), false, "");
}

static LLVMValueRef shift_left(const Lowerer *lowerer, LLVMValueRef bits, unsigned count) {
    return LLVMBuildShl(lowerer->builder, bits, LLVMConstInt(LLVMTypeOf(bits), count, false), "");
}

static Number widen_to_f32(const Lowerer *lowerer, Number number) {
    if (number.format == &format_e5m2) { // it is the upper half of an f16
        number = (Number){shift_left(lowerer, resize(lowerer, number.value, 16), 8), &format_f16};
    } else if (number.format == &format_e4m3 && lowerer->arch >= ARCH_WITH_FP8) {
        number.value = resize(lowerer, number.value, 16);
        number = emit_from_bits(lowerer, &format_f16,
                                apply(lowerer, "cvt.rn.f16x2.e4m3x2", number, &format_u32).value);
    }
    return number.format == &format_f16 ? apply(lowerer, "cvt.f32.f16", number, &format_f32)
                                        : narrow_to_f32(lowerer, number);
}

static Number narrow(const Lowerer *lowerer, Number number, const Format *to) {
    const Format *plain = format_plain(to);
    for (const Narrowing *way = narrowings; way < narrowings + G_N_ELEMENTS(narrowings); way++) {
        if (way->to != plain || way->rounding != to->rounding || way->saturates != to->saturates ||
            lowerer->arch < way->arch)
            continue;
        if (plain->width > 8)
            return apply(lowerer, way->instruction, number, plain);
        LLVMValueRef pair[] = {LLVMConstNull(LLVMTypeOf(number.value)), number.value};
        return emit_from_bits(
            lowerer, plain,
            emit_instruction(lowerer, way->instruction, emit_bits_type(lowerer, 16), pair, 2));
    }
    return narrow_from_f32(lowerer, number, to);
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
static Number call_library(const Lowerer *lowerer, Number number, const Format *to,
                           Rounding rounding) {
    g_autofree char *symbol = emit_conversion_symbol(number.format, to, rounding);
    return (Number){emit_call(lowerer, symbol, emit_type(lowerer, to), &number.value, 1), to};
}

// Truncates, and sets the last bit if that lost anything. Rounding the result to a format that is
// at least two bits narrower is then the same as rounding the original to it.
static Number f64_to_odd_f32(const Lowerer *lowerer, Number number) {
    Number cut = apply(lowerer, "cvt.rz.f32.f64", number, &format_f32);
    Number back = apply(lowerer, "cvt.f64.f32", cut, &format_f64);
    LLVMValueRef lost = LLVMBuildFCmp(lowerer->builder, LLVMRealONE, back.value, number.value, "");
    return emit_from_bits(
        lowerer, &format_f32,
        LLVMBuildOr(lowerer->builder, emit_bits(lowerer, cut), resize(lowerer, lost, 32), ""));
}

Number emit_odd_one(const Lowerer *lowerer, Number down, Number up) {
    LLVMValueRef is_odd = resize(lowerer, emit_bits(lowerer, down), 1);
    return (Number){LLVMBuildSelect(lowerer->builder, is_odd, down.value, up.value, ""), up.format};
}

static Number from_integer(const Lowerer *lowerer, Number number, const Format *to) {
    const Format *plain = format_plain(to);
    if (!to->is_float)
        return (Number){LLVMBuildIntCast2(lowerer->builder, number.value, emit_type(lowerer, plain),
                                          number.format->is_signed, ""),
                        plain};
    if (number.format->width < 32)
        number = from_integer(lowerer, number, &format_i32);
    if (!emit_is_narrow(to))
        return call_library(lowerer, number, plain, to->rounding);
    return narrow(lowerer,
                  emit_odd_one(lowerer, call_library(lowerer, number, &format_f32, ROUND_DOWN),
                               call_library(lowerer, number, &format_f32, ROUND_UP)),
                  to);
}

static Number to_integer(const Lowerer *lowerer, Number number, const Format *to) {
    if (to->width >= 32)
        return call_library(lowerer, number, format_plain(to), to->rounding);
    LLVMValueRef wide = call_library(lowerer, number, &format_i32, to->rounding).value;
    LLVMValueRef least = LLVMConstInt(LLVMTypeOf(wide), (uint64_t)(int64_t)format_lowest(to), true);
    LLVMValueRef most = LLVMConstInt(LLVMTypeOf(wide), format_largest(to), false);
    wide = emit_integer(lowerer, INTEGER_MAX, &format_i32, wide, least);
    return emit_from_bits(lowerer, format_plain(to),
                          emit_integer(lowerer, INTEGER_MIN, &format_i32, wide, most));
}

Number emit_convert(const Lowerer *lowerer, Number number, const Format *to) {
    const Format *plain = format_plain(to);
    if (number.format == plain)
        return number;
    to = format_with_overflow(to, lowerer->mode.overflow);
    if (!number.format->is_float)
        return from_integer(lowerer, number, to);
    if (emit_is_narrow(number.format))
        return emit_convert(lowerer, widen_to_f32(lowerer, number), to);
    if (!to->is_float)
        return to_integer(lowerer, number, to);
    bool ftz = lowerer->mode.ftz;
    if (plain == &format_f64)
        return apply(lowerer, ftz ? "cvt.ftz.f64.f32" : "cvt.f64.f32", number, plain);
    if (to == &format_f32)
        return apply(lowerer, ftz ? "cvt.rn.ftz.f32.f64" : "cvt.rn.f32.f64", number, to);
    if (plain == &format_f32)
        return call_library(lowerer, number, plain, to->rounding);
    return narrow(lowerer, number.format == &format_f64 ? f64_to_odd_f32(lowerer, number) : number,
                  to);
}

LLVMValueRef emit_convert_pair(const Lowerer *lowerer, Number low, Number high, const Format *to) {
    if (low.format == &format_f32 && to->is_float && lowerer->arch >= ARCH_WITH_PACKED_CONVERSION &&
        format_is_ieee(format_with_overflow(to, lowerer->mode.overflow)))
        return emit_instruction(
            lowerer, to == &format_f16 ? "cvt.rn.f16x2.f32" : "cvt.rn.bf16x2.f32",
            emit_bits_type(lowerer, 32), (LLVMValueRef[]){high.value, low.value}, 2);
    LLVMValueRef low_bits = resize(lowerer, emit_convert(lowerer, low, to).value, 32);
    LLVMValueRef high_bits = resize(lowerer, emit_convert(lowerer, high, to).value, 32);
    return LLVMBuildOr(lowerer->builder, low_bits, shift_left(lowerer, high_bits, 16), "");
}
