#include "kernels/lower/narrow.h"

enum { FRACTION_BITS = 23, BIAS = 127, MAGNITUDE_MASK = 0x7fffffff, INFINITY_BITS = 0x7f800000 };

// Every value here is a 32-bit word or a truth.
typedef LLVMValueRef IrWord;

static IrWord word(const Lowerer *e, uint64_t value) {
    return LLVMConstInt(emit_bits_type(e, 32), value, false);
}

static IrWord with(const Lowerer *e, LLVMOpcode opcode, IrWord a, IrWord b) {
    return LLVMBuildBinOp(e->builder, opcode, a, b, "");
}

static IrWord with_number(const Lowerer *e, LLVMOpcode opcode, IrWord a, uint64_t b) {
    return with(e, opcode, a, word(e, b));
}

static IrWord is(const Lowerer *e, IrWord a, LLVMIntPredicate predicate, uint64_t b) {
    return LLVMBuildICmp(e->builder, predicate, a, word(e, b), "");
}

static IrWord choose(const Lowerer *e, IrWord condition, IrWord then, IrWord otherwise) {
    return LLVMBuildSelect(e->builder, condition, then, otherwise, "");
}

static IrWord at_most(const Lowerer *e, IrWord a, uint64_t most) {
    return choose(e, is(e, a, LLVMIntULT, most), a, word(e, most));
}

static IrWord at_least(const Lowerer *e, IrWord a, uint64_t least) {
    return choose(e, is(e, a, LLVMIntUGT, least), a, word(e, least));
}

// A magnitude as the bits of the narrow format, followed by `spare` more.
typedef struct Aligned {
    IrWord bits, spare;
} Aligned;

static Aligned align(const Lowerer *e, IrWord magnitude, const Format *to) {
    if (to->powers_only) {
        // Its least value is half of f32's least normal one, so subnormals are stretched to there.
        uint64_t normal = format_min_normal(&format_f32);
        IrWord above = with_number(e, LLVMSub, at_least(e, magnitude, normal / 2), normal / 2);
        return (Aligned){choose(e, is(e, magnitude, LLVMIntULT, normal),
                                with_number(e, LLVMShl, above, 1), magnitude),
                         word(e, FRACTION_BITS)};
    }
    // Each exponent below the format's least costs a bit. Past 30, all bits are lost alike.
    uint64_t least = (uint64_t)to->emin + BIAS;
    IrWord exponent =
        at_most(e, at_least(e, with_number(e, LLVMLShr, magnitude, FRACTION_BITS), 1), least);
    IrWord rebias = with_number(e, LLVMShl, with_number(e, LLVMSub, exponent, 1), FRACTION_BITS);
    IrWord spare = with(e, LLVMSub, word(e, least + FRACTION_BITS + 1 - to->precision), exponent);
    return (Aligned){with(e, LLVMSub, magnitude, rebias), at_most(e, spare, 30)};
}

// What to add before the spare bits are dropped, for a number of this sign.
static IrWord increment(const Lowerer *e, Aligned aligned, const Format *to, bool negative) {
    IrWord unit = with(e, LLVMShl, word(e, 1), aligned.spare),
           half = with_number(e, LLVMLShr, unit, 1);
    int direction = format_direction(to, negative && to->is_signed);
    if (direction != 0)
        return direction > 0 ? with_number(e, LLVMSub, unit, 1) : word(e, 0);
    // The significand of a power of two is odd, so its ties go up.
    if (to->rounding == ROUND_NEAREST_AWAY || to->powers_only)
        return half;
    IrWord odd = with_number(e, LLVMAnd, with(e, LLVMLShr, aligned.bits, aligned.spare), 1);
    return with(e, LLVMAdd, with_number(e, LLVMSub, half, 1), odd);
}

// The magnitude that a number past the largest value gets.
static IrWord ceiling(const Lowerer *e, const Format *to, bool negative, bool infinite) {
    uint64_t bits = format_finish(to, negative && to->is_signed, UINT64_MAX, infinite);
    return word(e, format_is_nan(to, bits) ? format_nan(to) : format_magnitude(to, bits));
}

Number narrow_from_f32(const Lowerer *e, Number number, const Format *to) {
    IrWord bits = emit_bits(e, number), magnitude = with_number(e, LLVMAnd, bits, MAGNITUDE_MASK);
    IrWord negative = is(e, bits, LLVMIntSLT, 0);
    Aligned aligned = align(e, magnitude, to);
    IrWord added =
        choose(e, negative, increment(e, aligned, to, true), increment(e, aligned, to, false));
    IrWord result = with(e, LLVMLShr, with(e, LLVMAdd, aligned.bits, added), aligned.spare);
    IrWord beyond =
        choose(e, is(e, magnitude, LLVMIntEQ, INFINITY_BITS), ceiling(e, to, false, true),
               choose(e, negative, ceiling(e, to, true, false), ceiling(e, to, false, false)));
    result = choose(e, is(e, result, LLVMIntUGT, format_largest(to)), beyond, result);
    if (to->specials == SPECIALS_SIGNED_NAN)
        negative = with(e, LLVMAnd, negative, is(e, result, LLVMIntNE, 0));
    result = with(e, LLVMOr, result, choose(e, negative, word(e, format_sign_bit(to)), word(e, 0)));
    IrWord is_nan = is(e, magnitude, LLVMIntUGT, INFINITY_BITS);
    if (to->powers_only && !to->saturates)
        is_nan = with(e, LLVMOr, is_nan, is(e, bits, LLVMIntSLE, 0));
    result = choose(e, is_nan, word(e, format_nan(to)), result);
    return emit_from_bits(e, format_plain(to), with_number(e, LLVMShl, result, to->shift));
}

// The bits in f32 of a finite magnitude.
static IrWord widen_magnitude(const Lowerer *e, IrWord magnitude, const Format *from) {
    IrWord moved = with_number(e, LLVMShl, magnitude, FRACTION_BITS + 1 - from->precision);
    if (from->powers_only)
        return at_least(e, moved, format_min_normal(&format_f32) / 2);
    LLVMTypeRef real = emit_type(e, &format_f32);
    LLVMValueRef subnormal =
        LLVMBuildFMul(e->builder, LLVMBuildUIToFP(e->builder, magnitude, real, ""),
                      LLVMConstReal(real, power_of_two(from->emin - from->precision + 1)), "");
    return choose(
        e, is(e, magnitude, LLVMIntULT, format_min_normal(from)),
        emit_bits(e, (Number){subnormal, &format_f32}),
        with_number(e, LLVMAdd, moved, (uint64_t)(from->emin + BIAS - 1) << FRACTION_BITS));
}

Number narrow_to_f32(const Lowerer *e, Number number) {
    const Format *from = number.format;
    IrWord bits = LLVMBuildZExt(e->builder, number.value, emit_bits_type(e, 32), "");
    if (from == &format_tf32)
        return emit_from_bits(
            e, &format_f32,
            with_number(e, LLVMAnd, bits, format_to_element(from, format_mask(from))));
    if (from == &format_bf16)
        return emit_from_bits(e, &format_f32, with_number(e, LLVMShl, bits, 16));
    IrWord magnitude = with_number(e, LLVMAnd, bits, format_mask(from) >> from->is_signed);
    IrWord result = widen_magnitude(e, magnitude, from);
    if (from->specials != SPECIALS_NONE)
        result = choose(e,
                        is(e, from->specials == SPECIALS_TOP_NAN ? magnitude : bits, LLVMIntEQ,
                           format_nan(from)),
                        word(e, MAGNITUDE_MASK), result);
    IrWord sign = with_number(e, LLVMAnd, bits, format_sign_bit(from));
    return emit_from_bits(e, &format_f32,
                          with(e, LLVMOr, result, with_number(e, LLVMShl, sign, 32 - from->width)));
}
