#include "kernels/lower/narrow.h"

enum { FRACTION_BITS = 23, BIAS = 127, MAGNITUDE_MASK = 0x7fffffff, INFINITY_BITS = 0x7f800000 };

// Every value here is a 32-bit word or a truth.
typedef LLVMValueRef IrWord;

static IrWord word(const Lowerer *lowerer, uint64_t value) {
    return LLVMConstInt(emit_bits_type(lowerer, 32), value, false);
}

static IrWord with(const Lowerer *lowerer, LLVMOpcode opcode, IrWord a, IrWord b) {
    return LLVMBuildBinOp(lowerer->builder, opcode, a, b, "");
}

static IrWord with_number(const Lowerer *lowerer, LLVMOpcode opcode, IrWord a, uint64_t b) {
    return with(lowerer, opcode, a, word(lowerer, b));
}

static IrWord is(const Lowerer *lowerer, IrWord a, LLVMIntPredicate predicate, uint64_t b) {
    return LLVMBuildICmp(lowerer->builder, predicate, a, word(lowerer, b), "");
}

static IrWord choose(const Lowerer *lowerer, IrWord condition, IrWord then, IrWord otherwise) {
    return LLVMBuildSelect(lowerer->builder, condition, then, otherwise, "");
}

static IrWord at_most(const Lowerer *lowerer, IrWord a, uint64_t most) {
    return choose(lowerer, is(lowerer, a, LLVMIntULT, most), a, word(lowerer, most));
}

static IrWord at_least(const Lowerer *lowerer, IrWord a, uint64_t least) {
    return choose(lowerer, is(lowerer, a, LLVMIntUGT, least), a, word(lowerer, least));
}

// A magnitude as the bits of the narrow format, followed by `spare` more.
typedef struct Aligned {
    IrWord bits, spare;
} Aligned;

static Aligned align(const Lowerer *lowerer, IrWord magnitude, const Format *to) {
    if (to->powers_only) {
        // Its least value is half of f32's least normal one, so subnormals are stretched to there.
        uint64_t normal = format_min_normal(&format_f32);
        IrWord above =
            with_number(lowerer, LLVMSub, at_least(lowerer, magnitude, normal / 2), normal / 2);
        return (Aligned){choose(lowerer, is(lowerer, magnitude, LLVMIntULT, normal),
                                with_number(lowerer, LLVMShl, above, 1), magnitude),
                         word(lowerer, FRACTION_BITS)};
    }
    // Each exponent below the format's least costs a bit. Past 30, all bits are lost alike.
    uint64_t least = (uint64_t)to->emin + BIAS;
    IrWord exponent = at_most(
        lowerer, at_least(lowerer, with_number(lowerer, LLVMLShr, magnitude, FRACTION_BITS), 1),
        least);
    IrWord rebias =
        with_number(lowerer, LLVMShl, with_number(lowerer, LLVMSub, exponent, 1), FRACTION_BITS);
    IrWord spare =
        with(lowerer, LLVMSub, word(lowerer, least + FRACTION_BITS + 1 - to->precision), exponent);
    return (Aligned){with(lowerer, LLVMSub, magnitude, rebias), at_most(lowerer, spare, 30)};
}

// What to add before the spare bits are dropped, for a number of this sign.
static IrWord increment(const Lowerer *lowerer, Aligned aligned, const Format *to, bool negative) {
    IrWord unit = with(lowerer, LLVMShl, word(lowerer, 1), aligned.spare),
           half = with_number(lowerer, LLVMLShr, unit, 1);
    int direction = format_direction(to, negative && to->is_signed);
    if (direction != 0)
        return direction > 0 ? with_number(lowerer, LLVMSub, unit, 1) : word(lowerer, 0);
    // The significand of a power of two is odd, so its ties go up.
    if (to->rounding == ROUND_NEAREST_AWAY || to->powers_only)
        return half;
    IrWord odd =
        with_number(lowerer, LLVMAnd, with(lowerer, LLVMLShr, aligned.bits, aligned.spare), 1);
    return with(lowerer, LLVMAdd, with_number(lowerer, LLVMSub, half, 1), odd);
}

// The magnitude that a number past the largest value gets.
static IrWord ceiling(const Lowerer *lowerer, const Format *to, bool negative, bool infinite) {
    uint64_t bits = format_finish(to, negative && to->is_signed, UINT64_MAX, infinite);
    return word(lowerer, format_is_nan(to, bits) ? format_nan(to) : format_magnitude(to, bits));
}

Number narrow_from_f32(const Lowerer *lowerer, Number number, const Format *to) {
    IrWord bits = emit_bits(lowerer, number),
           magnitude = with_number(lowerer, LLVMAnd, bits, MAGNITUDE_MASK);
    IrWord negative = is(lowerer, bits, LLVMIntSLT, 0);
    Aligned aligned = align(lowerer, magnitude, to);
    IrWord added = choose(lowerer, negative, increment(lowerer, aligned, to, true),
                          increment(lowerer, aligned, to, false));
    IrWord result =
        with(lowerer, LLVMLShr, with(lowerer, LLVMAdd, aligned.bits, added), aligned.spare);
    IrWord beyond = choose(lowerer, is(lowerer, magnitude, LLVMIntEQ, INFINITY_BITS),
                           ceiling(lowerer, to, false, true),
                           choose(lowerer, negative, ceiling(lowerer, to, true, false),
                                  ceiling(lowerer, to, false, false)));
    result = choose(lowerer, is(lowerer, result, LLVMIntUGT, format_largest(to)), beyond, result);
    if (to->specials == SPECIALS_SIGNED_NAN)
        negative = with(lowerer, LLVMAnd, negative, is(lowerer, result, LLVMIntNE, 0));
    result = with(lowerer, LLVMOr, result,
                  choose(lowerer, negative, word(lowerer, format_sign_bit(to)), word(lowerer, 0)));
    IrWord is_nan = is(lowerer, magnitude, LLVMIntUGT, INFINITY_BITS);
    if (to->powers_only && !to->saturates)
        is_nan = with(lowerer, LLVMOr, is_nan, is(lowerer, bits, LLVMIntSLE, 0));
    result = choose(lowerer, is_nan, word(lowerer, format_nan(to)), result);
    return emit_from_bits(lowerer, format_plain(to),
                          with_number(lowerer, LLVMShl, result, to->shift));
}

// The bits in f32 of a finite magnitude.
static IrWord widen_magnitude(const Lowerer *lowerer, IrWord magnitude, const Format *from) {
    IrWord moved = with_number(lowerer, LLVMShl, magnitude, FRACTION_BITS + 1 - from->precision);
    if (from->powers_only)
        return at_least(lowerer, moved, format_min_normal(&format_f32) / 2);
    LLVMTypeRef real = emit_type(lowerer, &format_f32);
    LLVMValueRef subnormal =
        LLVMBuildFMul(lowerer->builder, LLVMBuildUIToFP(lowerer->builder, magnitude, real, ""),
                      LLVMConstReal(real, power_of_two(from->emin - from->precision + 1)), "");
    return choose(
        lowerer, is(lowerer, magnitude, LLVMIntULT, format_min_normal(from)),
        emit_bits(lowerer, (Number){subnormal, &format_f32}),
        with_number(lowerer, LLVMAdd, moved, (uint64_t)(from->emin + BIAS - 1) << FRACTION_BITS));
}

Number narrow_to_f32(const Lowerer *lowerer, Number number) {
    const Format *from = number.format;
    IrWord bits = LLVMBuildZExt(lowerer->builder, number.value, emit_bits_type(lowerer, 32), "");
    if (from == &format_tf32)
        return emit_from_bits(
            lowerer, &format_f32,
            with_number(lowerer, LLVMAnd, bits, format_to_element(from, format_mask(from))));
    if (from == &format_bf16)
        return emit_from_bits(lowerer, &format_f32, with_number(lowerer, LLVMShl, bits, 16));
    IrWord magnitude = with_number(lowerer, LLVMAnd, bits, format_mask(from) >> from->is_signed);
    IrWord result = widen_magnitude(lowerer, magnitude, from);
    if (from->specials != SPECIALS_NONE)
        result = choose(lowerer,
                        is(lowerer, from->specials == SPECIALS_TOP_NAN ? magnitude : bits,
                           LLVMIntEQ, format_nan(from)),
                        word(lowerer, MAGNITUDE_MASK), result);
    IrWord sign = with_number(lowerer, LLVMAnd, bits, format_sign_bit(from));
    return emit_from_bits(
        lowerer, &format_f32,
        with(lowerer, LLVMOr, result, with_number(lowerer, LLVMShl, sign, 32 - from->width)));
}
