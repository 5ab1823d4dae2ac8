// Integer arithmetic.
#include "harness/device/cpu/translate/emitter.h"

static bool is_signed(const Emitter *emitter) {
    return emitter->type->kind == PTX_SIGNED;
}

// a + b, or a - b as a + ~b + 1. addc, subc and madc take the carry flag in; .cc sets it.
static Value sum(Emitter *emitter, Value a, Value b, bool subtracts) {
    const Simd *simd = emitter->simd;
    bool takes_carry = g_str_has_suffix(emitter->instruction->opcode, "c");
    if (emitter_has(emitter, "sat"))
        return simd_intrinsic(simd, subtracts ? "llvm.ssub.sat" : "llvm.sadd.sat", a, b, NULL);
    if (!takes_carry && !emitter_has(emitter, "cc"))
        return simd_binary(simd, subtracts ? LLVMSub : LLVMAdd, a, b);
    Value carry = takes_carry ? emitter_read_register(emitter, emitter->flow->carry)
                              : simd_constant(simd, 1, subtracts);
    Value partial = simd_binary(simd, LLVMAdd, a, subtracts ? simd_not(simd, b) : b);
    Value total =
        simd_binary(simd, LLVMAdd, partial, simd_resize(simd, carry, simd_width(a), false));
    if (emitter_has(emitter, "cc"))
        emitter_write_register(emitter, emitter->flow->carry,
                               simd_binary(simd, LLVMOr, simd_compare(simd, LLVMIntULT, partial, a),
                                           simd_compare(simd, LLVMIntULT, total, partial)));
    return total;
}

static Value emit_add(Emitter *emitter) {
    Value a = emitter_read(emitter, 1), b = emitter_read(emitter, 2);
    return sum(emitter, a, b, g_str_has_prefix(emitter->instruction->opcode, "sub"));
}

static Value wide_product(const Simd *simd, Value a, Value b, bool signed_operands) {
    unsigned bits = 2 * simd_width(a);
    return simd_binary(simd, LLVMMul, simd_resize(simd, a, bits, signed_operands),
                       simd_resize(simd, b, bits, signed_operands));
}

// From 32-bit pieces, since no vector unit has 128-bit products.
static Value high_product_64(const Simd *simd, Value a, Value b, bool signed_operands) {
    Value pieces[2][2];
    for (unsigned i = 0; i < 2; i++)
        for (unsigned j = 0; j < 2; j++)
            pieces[i][j] =
                wide_product(simd, simd_field(simd, a, 32, i), simd_field(simd, b, 32, j), false);
    Value first = simd_binary(simd, LLVMAdd, pieces[1][0],
                              simd_binary_with(simd, LLVMLShr, pieces[0][0], 32));
    Value second = simd_binary(simd, LLVMAdd, pieces[0][1],
                               simd_binary_with(simd, LLVMAnd, first, UINT32_MAX));
    Value high = simd_binary(simd, LLVMAdd, pieces[1][1],
                             simd_binary(simd, LLVMAdd, simd_binary_with(simd, LLVMLShr, first, 32),
                                         simd_binary_with(simd, LLVMLShr, second, 32)));
    if (!signed_operands)
        return high;
    // Read as unsigned, a negative factor is 2^64 too large.
    Value excess = simd_binary(
        simd, LLVMAdd, simd_binary(simd, LLVMAnd, simd_binary_with(simd, LLVMAShr, a, 63), b),
        simd_binary(simd, LLVMAnd, simd_binary_with(simd, LLVMAShr, b, 63), a));
    return simd_binary(simd, LLVMSub, high, excess);
}

static Value low_24_bits(Emitter *emitter, Value value) {
    Value raised = simd_binary_with(emitter->simd, LLVMShl, value, 8);
    return simd_binary_with(emitter->simd, is_signed(emitter) ? LLVMAShr : LLVMLShr, raised, 8);
}

static Value emit_multiply(Emitter *emitter) {
    const Simd *simd = emitter->simd;
    Value a = emitter_read(emitter, 1), b = emitter_read(emitter, 2);
    unsigned bits = emitter->type->bits;
    if (!emitter_modifier_among(emitter, "lo hi wide"))
        emitter_fail(emitter, "it needs .lo, .hi or .wide");
    if (g_str_has_suffix(emitter->instruction->opcode, "24")) {
        Value product = wide_product(simd, low_24_bits(emitter, a), low_24_bits(emitter, b),
                                     is_signed(emitter));
        return simd_field(
            simd, simd_binary_with(simd, LLVMLShr, product, emitter_has(emitter, "hi") ? 16 : 0),
            32, 0);
    }
    if (emitter_has(emitter, "wide"))
        return wide_product(simd, a, b, is_signed(emitter));
    if (!emitter_has(emitter, "hi"))
        return simd_binary(simd, LLVMMul, a, b);
    if (bits == 64)
        return high_product_64(simd, a, b, is_signed(emitter));
    return simd_field(simd, wide_product(simd, a, b, is_signed(emitter)), bits, 1);
}

static Value emit_multiply_add(Emitter *emitter) {
    Value product = emit_multiply(emitter);
    unsigned bits = simd_width(product);
    return sum(emitter, product,
               emitter_read_as(emitter, 3,
                               bits == 64   ? "b64"
                               : bits == 32 ? "b32"
                                            : "b16"),
               false);
}

// Dividing by 0, and the least integer by -1, must not trap in any lane.
static Value emit_divide(Emitter *emitter) {
    const Simd *simd = emitter->simd;
    Value a = emitter_read(emitter, 1), b = emitter_read(emitter, 2);
    bool is_quotient = emitter_is(emitter, "div");
    Value by_zero = simd_compare_with(simd, LLVMIntEQ, b, 0);
    Value unsafe = by_zero;
    LLVMOpcode opcode = is_quotient ? LLVMUDiv : LLVMURem;
    if (is_signed(emitter)) {
        Value least =
            simd_compare_with(simd, LLVMIntEQ, a, UINT64_C(1) << (emitter->type->bits - 1));
        Value overflows =
            simd_binary(simd, LLVMAnd, least, simd_compare_with(simd, LLVMIntEQ, b, UINT64_MAX));
        unsafe = simd_binary(simd, LLVMOr, by_zero, overflows);
        opcode = is_quotient ? LLVMSDiv : LLVMSRem;
    }
    Value result =
        simd_binary(simd, opcode, a, simd_select(simd, unsafe, simd_like(simd, b, 1), b));
    return simd_select(simd, by_zero, simd_like(simd, a, UINT64_MAX), result);
}

static Value emit_negate(Emitter *emitter) {
    return LLVMBuildNeg(emitter->simd->builder, emitter_read(emitter, 1), "");
}

static Value emit_absolute(Emitter *emitter) {
    return simd_intrinsic(emitter->simd, "llvm.smax", emitter_read(emitter, 1),
                          emit_negate(emitter), NULL);
}

static Value extreme(Emitter *emitter, bool is_maximum) {
    static const char *const NAMES[2][2] = {{"llvm.umin", "llvm.umax"}, {"llvm.smin", "llvm.smax"}};
    Value a = emitter_read(emitter, 1), b = emitter_read(emitter, 2);
    return simd_intrinsic(emitter->simd, NAMES[is_signed(emitter)][is_maximum], a, b, NULL);
}

static Value emit_extreme(Emitter *emitter) {
    Value result = extreme(emitter, emitter_is(emitter, "max"));
    if (!emitter_has(emitter, "relu"))
        return result;
    return simd_intrinsic(emitter->simd, "llvm.smax", result, simd_like(emitter->simd, result, 0),
                          NULL);
}

static Value emit_sum_of_difference(Emitter *emitter) {
    Value distance =
        simd_binary(emitter->simd, LLVMSub, extreme(emitter, true), extreme(emitter, false));
    return simd_binary(emitter->simd, LLVMAdd, distance, emitter_read(emitter, 3));
}

#define TYPES_CARRYING "u32 s32 u64 s64"

const Translation integer_rules[] = {
    {"add", TYPES_INTEGER " u16x2 s16x2", "", emit_add, NULL},
    {"add", TYPES_CARRYING, "cc", emit_add, NULL},
    {"add", "s32", "sat", emit_add, NULL},
    {"sub", TYPES_INTEGER, "cc", emit_add, NULL},
    {"sub", "s32", "sat", emit_add, NULL},
    {"addc", TYPES_CARRYING, "cc", emit_add, NULL},
    {"subc", TYPES_CARRYING, "cc", emit_add, NULL},
    {"mul", TYPES_INTEGER, "lo hi", emit_multiply, NULL},
    {"mul", "u16 s16 u32 s32", "wide", emit_multiply, NULL},
    {"mul24", "u32 s32", "lo hi", emit_multiply, NULL},
    {"mad", TYPES_INTEGER, "lo hi cc", emit_multiply_add, NULL},
    {"mad", "u16 s16 u32 s32", "wide", emit_multiply_add, NULL},
    {"mad", "s32", "hi sat", emit_multiply_add, NULL},
    {"madc", TYPES_CARRYING, "lo hi cc", emit_multiply_add, NULL},
    {"mad24", "u32 s32", "lo hi", emit_multiply_add, NULL},
    {"div", TYPES_INTEGER, "", emit_divide, NULL},
    {"rem", TYPES_INTEGER, "", emit_divide, NULL},
    {"neg", "s16 s32 s64", "", emit_negate, NULL},
    {"abs", "s16 s32 s64", "", emit_absolute, NULL},
    {"min", TYPES_INTEGER " u16x2 s16x2", "", emit_extreme, NULL},
    {"max", TYPES_INTEGER " u16x2 s16x2", "", emit_extreme, NULL},
    {"min", "s32 s16x2", "relu", emit_extreme, NULL},
    {"max", "s32 s16x2", "relu", emit_extreme, NULL},
    {"sad", TYPES_INTEGER, "", emit_sum_of_difference, NULL},
    {0},
};
