// cvt, in all its forms. Its .ftz concerns f32 values only.
#include "harness/device/cpu/translate/emitter.h"

#include <math.h>

#define MODIFIERS_INTEGRAL "rni rzi rmi rpi"

static uint64_t greatest(const PtxType *type) {
    return UINT64_MAX >> (64 - type->bits + (type->kind == PTX_SIGNED));
}

// A GPU ignores .ftz on the way to f16.
static Value flush_f32(Emitter *emitter, Value bits, const PtxType *type) {
    bool flushes = type == ptx_type("f32") && emitter_has(emitter, "ftz") &&
                   emitter->instruction->types[0] != ptx_type("f16");
    return flushes ? emitter_flush(emitter, bits, type) : bits;
}

static Value read_source(Emitter *emitter, size_t index) {
    return flush_f32(emitter,
                     emitter_read_low(emitter, emitter_operand(emitter, index), emitter->type),
                     emitter->type);
}

static Value write_integer(Emitter *emitter, Value value) {
    emitter_write_extended(emitter, emitter_operand(emitter, 0), value,
                           emitter->instruction->types[0]->kind == PTX_SIGNED);
    return NULL;
}

static Value emit_integer_to_integer(Emitter *emitter) {
    const Simd *simd = emitter->simd;
    const PtxType *to = emitter->instruction->types[0], *from = emitter->type;
    bool is_signed = from->kind == PTX_SIGNED;
    Value value = read_source(emitter, 1);
    if (emitter_has(emitter, "sat") && is_signed &&
        (to->kind != PTX_SIGNED || to->bits < from->bits))
        value = simd_intrinsic(simd, "llvm.smax", value,
                               simd_like(simd, value, to->kind == PTX_SIGNED ? ~greatest(to) : 0),
                               NULL);
    if (emitter_has(emitter, "sat") && greatest(to) < greatest(from))
        value = simd_intrinsic(simd, is_signed ? "llvm.smin" : "llvm.umin", value,
                               simd_like(simd, value, greatest(to)), NULL);
    return write_integer(emitter, simd_resize(simd, value, to->bits, is_signed));
}

static Value round_to_integral(Emitter *emitter, Value real) {
    const char *name = emitter_has(emitter, "rni")   ? "llvm.roundeven"
                       : emitter_has(emitter, "rmi") ? "llvm.floor"
                       : emitter_has(emitter, "rpi") ? "llvm.ceil"
                                                     : "llvm.trunc";
    return simd_intrinsic(emitter->simd, name, real, NULL, NULL);
}

// Saturates. A NaN gives 0, or the top bit alone where either side has 64 bits.
static Value emit_real_to_integer(Emitter *emitter) {
    const Simd *simd = emitter->simd;
    const PtxType *to = emitter->instruction->types[0], *from = emitter->type;
    bool is_signed = to->kind == PTX_SIGNED;
    if (!emitter_modifier_among(emitter, MODIFIERS_INTEGRAL))
        emitter_fail(emitter, "it needs .rni, .rzi, .rmi or .rpi");
    Value real = emitter_widen(emitter, read_source(emitter, 1), from);
    if (!emitter_has(emitter, "rzi"))
        real = round_to_integral(emitter, real);
    double limit = ldexp(1, (int)to->bits - is_signed);
    uint64_t top_bit = UINT64_C(1) << (to->bits - 1);
    Value value = simd_cast(simd, is_signed ? LLVMFPToSI : LLVMFPToUI, real,
                            simd_integer_type(simd, to->bits));
    value = simd_select(
        simd, simd_compare_reals(simd, LLVMRealOGE, real, simd_real_like(simd, real, limit)),
        simd_like(simd, value, greatest(to)), value);
    value = simd_select(simd,
                        simd_compare_reals(simd, LLVMRealOLE, real,
                                           simd_real_like(simd, real, is_signed ? -limit : 0)),
                        simd_like(simd, value, is_signed ? top_bit : 0), value);
    value = simd_select(simd, simd_compare_reals(simd, LLVMRealUNO, real, real),
                        simd_like(simd, value, from->bits == 64 || to->bits == 64 ? top_bit : 0),
                        value);
    return write_integer(emitter, value);
}

// `from` has 32 or 64 bits.
static Value round_to(Emitter *emitter, Value bits, const PtxType *to, const PtxType *from) {
    const Simd *simd = emitter->simd;
    const char *rounding = emitter_modifier_among(emitter, MODIFIERS_ROUNDING);
    bool is_exact = to->bits == 64 && from->bits == 32;
    bool flushes = emitter_has(emitter, "ftz") && to->bits == 32 && from == ptx_type("f64");
    bool is_slow = to->bits == 64 && from == ptx_type("s64") && simd_is_vector(bits);
    if (to->bits == 16 || flushes || is_slow ||
        (rounding && !is_exact && !g_str_equal(rounding, "rn"))) {
        g_autofree char *name = g_strdup_printf("ptx_cvt_%s%s_%s_%s", rounding ? rounding : "rn",
                                                flushes ? "_ftz" : "", to->name, from->name);
        return emitter_runtime(emitter, name, to->bits, &bits, 1);
    }
    LLVMTypeRef type = simd_real_type(simd, to->bits);
    if (ptx_is_float(from))
        return simd_as_bits(simd, simd_cast(simd, is_exact ? LLVMFPExt : LLVMFPTrunc,
                                            simd_as_real(simd, bits), type));
    return simd_as_bits(
        simd, simd_cast(simd, from->kind == PTX_SIGNED ? LLVMSIToFP : LLVMUIToFP, bits, type));
}

// A NaN keeps its sign to and from f64, and where the bits are only moved.
static bool keeps_nan(const Emitter *emitter, const PtxType *to) {
    const PtxType *from = emitter->type;
    bool moves = !emitter->instruction->modifier_count &&
                 (to == from || (from->kind == PTX_BFLOAT && to->bits == 32));
    return ptx_is_float(from) && !emitter_has(emitter, "sat") &&
           (moves || to->bits == 64 || from->bits == 64);
}

static Value convert_to_real(Emitter *emitter, size_t index, const PtxType *to) {
    const Simd *simd = emitter->simd;
    const PtxType *from = emitter->type;
    Value source = read_source(emitter, index);
    if (to->bits == 64 && emitter_has(emitter, "ftz"))
        source = emitter_canonical(emitter, source, from);
    Value bits = source;
    if (ptx_is_float(from)) {
        Value real = emitter_widen(emitter, bits, from);
        bool is_integral = emitter_modifier_among(emitter, MODIFIERS_INTEGRAL);
        bits = simd_as_bits(simd, is_integral ? round_to_integral(emitter, real) : real);
        from = ptx_type(from->bits == 64 ? "f64" : "f32");
        bits = flush_f32(emitter, bits, from);
    } else if (from->bits < 32) {
        bits = simd_resize(simd, bits, 32, from->kind == PTX_SIGNED);
        from = ptx_type("s32");
    }
    if (to != from)
        bits = round_to(emitter, bits, to, from);
    if (!keeps_nan(emitter, to))
        return emitter_limit(emitter, bits, to);
    if (MIN(to->bits, emitter->type->bits) > 16)
        return bits;
    // The runtime's 16-bit conversions drop the sign of a NaN.
    Value sign = simd_binary_with(simd, LLVMLShr, source, emitter->type->bits - 1);
    sign = simd_binary_with(simd, LLVMShl, simd_resize(simd, sign, to->bits, false), to->bits - 1);
    return simd_binary(simd, LLVMOr, bits, sign);
}

static Value emit_to_real(Emitter *emitter) {
    Value bits = convert_to_real(emitter, 1, emitter->instruction->types[0]);
    emitter_write_extended(emitter, emitter_operand(emitter, 0), bits, false);
    return NULL;
}

// The first source gives the upper half.
static Value emit_to_pair(Emitter *emitter) {
    const PtxType *half = ptx_type(emitter->instruction->types[0]->half);
    Value high = convert_to_real(emitter, 1, half);
    return simd_join(emitter->simd, convert_to_real(emitter, 2, half), high);
}

// Operand `index` in the first type, tf32 or one half of a narrow pair, as a 32-bit word.
static Value convert_to_narrow(Emitter *emitter, size_t index) {
    const Simd *simd = emitter->simd;
    Value bits =
        simd_as_bits(simd, emitter_widen(emitter, emitter_read(emitter, index), emitter->type));
    if (emitter_has(emitter, "relu"))
        bits = emitter_rectify(emitter, bits, ptx_type("f32"));
    const char *rounding = emitter_modifier_among(emitter, MODIFIERS_ROUNDING " rna");
    g_autofree char *name = g_strdup_printf("ptx_cvt_%s%s_%s", rounding ? rounding : "",
                                            emitter_has(emitter, "satfinite") ? "_satfinite" : "",
                                            emitter->instruction->types[0]->name);
    return emitter_runtime(emitter, name, 32, &bits, 1);
}

static Value emit_to_tf32(Emitter *emitter) {
    return convert_to_narrow(emitter, 1);
}

// From two f32 values, of which the first gives the upper half, or from each half of a pair.
static Value emit_to_narrow_pair(Emitter *emitter) {
    const Simd *simd = emitter->simd;
    unsigned bits = emitter->instruction->types[0]->bits;
    Value first = convert_to_narrow(emitter, 1);
    if (emitter->is_split)
        return simd_resize(simd, first, bits / 2, false);
    Value pair = simd_binary(simd, LLVMOr, simd_binary_with(simd, LLVMShl, first, bits / 2),
                             convert_to_narrow(emitter, 2));
    return write_integer(emitter, simd_resize(simd, pair, bits, false));
}

static Value emit_from_narrow_pair(Emitter *emitter) {
    const Simd *simd = emitter->simd;
    g_autofree char *name = g_strconcat("ptx_cvt_from_", emitter->type->name, NULL);
    Value pair = simd_resize(simd, read_source(emitter, 1), 32, false), halves[2];
    for (unsigned i = 0; i < 2; i++) {
        Value half = simd_binary_with(simd, LLVMLShr, pair, i * emitter->type->bits / 2);
        halves[i] = emitter_runtime(emitter, name, 16, &half, 1);
        if (emitter_has(emitter, "relu"))
            halves[i] = emitter_rectify(emitter, halves[i], ptx_type("f16"));
    }
    return simd_join(simd, halves[0], halves[1]);
}

#define TYPES_NARROW "e4m3x2 e5m2x2 e3m2x2 e2m3x2 e2m1x2"
#define TYPES_WHOLE "u8 s8 " TYPES_INTEGER
#define TYPES_SINGLE "f16 bf16 f32 f64"

const Translation convert_rules[] = {
    {"cvt", TYPES_WHOLE, "sat", emit_integer_to_integer, TYPES_WHOLE},
    {"cvt", TYPES_WHOLE, MODIFIERS_INTEGRAL " ftz sat", emit_real_to_integer, TYPES_SINGLE},
    {"cvt", TYPES_SINGLE, MODIFIERS_ROUNDING " ftz sat", emit_to_real, TYPES_WHOLE},
    {"cvt", TYPES_SINGLE, MODIFIERS_ROUNDING " " MODIFIERS_INTEGRAL " ftz sat", emit_to_real,
     TYPES_SINGLE},
    {"cvt", "f16 bf16", "rn rz relu satfinite", emit_to_real, "f32"},
    {"cvt", "f16x2 bf16x2", "rn rz relu satfinite", emit_to_pair, "f32"},
    {"cvt", "tf32", "rna rn rz relu satfinite", emit_to_tf32, "f32"},
    {"cvt", TYPES_NARROW, "rn relu satfinite", emit_to_narrow_pair, "f32 f16x2 bf16x2"},
    {"cvt", "ue8m0x2", "rz rp satfinite", emit_to_narrow_pair, "f32 bf16x2"},
    {"cvt", "f16x2", "rn relu", emit_from_narrow_pair, TYPES_NARROW},
    {"cvt", "bf16x2", "rn", emit_from_narrow_pair, "ue8m0x2"},
    {0},
};
