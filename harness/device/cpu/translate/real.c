// Floating-point arithmetic. What rounds to nearest in f32 or f64 is the host's own instruction;
// the rest is the runtime's. What a GPU fuses has been fused before, by ptxas_rewrite.
#include "harness/device/cpu/translate/emitter.h"

static uint64_t sign_bit(const PtxType *type) {
    return UINT64_C(1) << (type->bits - 1);
}

static unsigned fraction_bits(const PtxType *type) {
    if (type->kind == PTX_BFLOAT)
        return 7;
    return type->bits == 16 ? 10 : type->bits == 32 ? 23 : 52;
}

// The bits of infinity, which are also the mask of the exponent.
static uint64_t infinity(const PtxType *type) {
    return sign_bit(type) - (UINT64_C(1) << fraction_bits(type));
}

uint64_t emitter_one(const PtxType *type) {
    return infinity(type) & infinity(type) >> 1;
}

static Value magnitude(const Simd *simd, Value bits, const PtxType *type) {
    return simd_binary_with(simd, LLVMAnd, bits, sign_bit(type) - 1);
}

static Value sign_of(const Simd *simd, Value bits, const PtxType *type) {
    return simd_binary_with(simd, LLVMAnd, bits, sign_bit(type));
}

static Value is_nan(const Simd *simd, Value bits, const PtxType *type) {
    if (type->bits == 16)
        return simd_compare_with(simd, LLVMIntSGT, magnitude(simd, bits, type), infinity(type));
    Value real = simd_as_real(simd, bits);
    return simd_compare_reals(simd, LLVMRealUNO, real, real);
}

static Value canonical_nan(const Simd *simd, const PtxType *type) {
    return simd_constant(simd, type->bits, sign_bit(type) - 1);
}

Value emitter_flush(Emitter *emitter, Value bits, const PtxType *type) {
    const Simd *simd = emitter->simd;
    Value is_tiny = simd_compare_with(simd, LLVMIntEQ,
                                      simd_binary_with(simd, LLVMAnd, bits, infinity(type)), 0);
    return simd_select(simd, is_tiny, sign_of(simd, bits, type), bits);
}

Value emitter_widen(Emitter *emitter, Value bits, const PtxType *type) {
    const Simd *simd = emitter->simd;
    if (type->kind == PTX_BFLOAT)
        bits = simd_binary_with(simd, LLVMShl, simd_resize(simd, bits, 32, false), 16);
    else if (type->bits == 16)
        bits = emitter_runtime(emitter, "ptx_cvt_f32_f16", 32, &bits, 1);
    return simd_as_real(simd, bits);
}

static Value flush_if_asked(Emitter *emitter, Value bits) {
    return emitter_has(emitter, "ftz") ? emitter_flush(emitter, bits, emitter->type) : bits;
}

Value emitter_read_real(Emitter *emitter, size_t index) {
    return flush_if_asked(emitter, emitter_read(emitter, index));
}

// Whether the result's bits may be read as an integer's, so that the sign of a NaN can reach a
// number.
static bool is_inspected(Emitter *emitter) {
    const PtxOperand *result = emitter_operand(emitter, 0);
    return result->kind == PTX_OPERAND_REGISTER && set_has(emitter->flow->inspected, result->index);
}

Value emitter_canonical(Emitter *emitter, Value bits, const PtxType *type) {
    if (type->bits == 64 || !is_inspected(emitter))
        return bits;
    return simd_select(emitter->simd, is_nan(emitter->simd, bits, type),
                       canonical_nan(emitter->simd, type), bits);
}

// Read as signed integers, the bits of positive numbers are in order, and those of others below 1.
Value emitter_rectify(Emitter *emitter, Value bits, const PtxType *type) {
    const Simd *simd = emitter->simd;
    return simd_select(simd, is_nan(simd, bits, type), canonical_nan(simd, type),
                       simd_intrinsic(simd, "llvm.smax", bits, simd_like(simd, bits, 0), NULL));
}

Value emitter_limit(Emitter *emitter, Value bits, const PtxType *type) {
    const Simd *simd = emitter->simd;
    Value zero = simd_like(simd, bits, 0);
    if (emitter_has(emitter, "sat")) {
        Value positive = simd_intrinsic(simd, "llvm.smax", bits, zero, NULL);
        Value clamped = simd_intrinsic(simd, "llvm.smin", positive,
                                       simd_like(simd, bits, emitter_one(type)), NULL);
        return simd_select(simd, is_nan(simd, bits, type), zero, clamped);
    }
    if (emitter_has(emitter, "satfinite")) {
        Value largest = simd_binary_with(simd, LLVMSub, bits, 1);
        bits = simd_select(
            simd, simd_compare_with(simd, LLVMIntEQ, magnitude(simd, bits, type), infinity(type)),
            largest, bits);
    }
    return emitter_has(emitter, "relu") ? emitter_rectify(emitter, bits, type)
                                        : emitter_canonical(emitter, bits, type);
}

static unsigned arity(const Emitter *emitter) {
    if (ptx_is(emitter->instruction, "fma mad"))
        return 3;
    return ptx_is(emitter->instruction, "add sub mul div") ? 2 : 1;
}

static Value round_to_nearest(Emitter *emitter, const Value *operands, unsigned count) {
    const Simd *simd = emitter->simd;
    Value a = simd_as_real(simd, operands[0]);
    if (emitter_is(emitter, "sqrt"))
        return simd_intrinsic(simd, "llvm.sqrt", a, NULL, NULL);
    if (count == 1)
        return simd_binary(simd, LLVMFDiv, simd_real_like(simd, a, 1), a);
    Value b = simd_as_real(simd, operands[1]);
    if (count == 3)
        return simd_intrinsic(simd, "llvm.fma", a, b, simd_as_real(simd, operands[2]));
    LLVMOpcode opcode = emitter_is(emitter, "add")   ? LLVMFAdd
                        : emitter_is(emitter, "sub") ? LLVMFSub
                        : emitter_is(emitter, "mul") ? LLVMFMul
                                                     : LLVMFDiv;
    return simd_binary(simd, opcode, a, b);
}

// With two types, all operands but the last have the second, of 16 bits, and are widened first.
static Value read_term(Emitter *emitter, unsigned index, unsigned count) {
    if (emitter->instruction->type_count == 1)
        return emitter_read(emitter, index);
    if (index == count)
        return emitter_read_as(emitter, index, "f32");
    return simd_as_bits(emitter->simd,
                        emitter_widen(emitter, emitter_read(emitter, index), emitter->type));
}

static Value emit_arithmetic(Emitter *emitter) {
    const PtxType *type = emitter->is_split ? emitter->type : emitter->instruction->types[0];
    unsigned count = arity(emitter);
    const char *rounding = emitter_modifier_among(emitter, MODIFIERS_ROUNDING);
    if (!rounding && (count != 2 || emitter_is(emitter, "div")))
        emitter_fail(emitter, "it needs a rounding modifier");
    rounding = rounding ? rounding : "rn";
    const char *opcode = count == 3 ? "fma" : emitter->instruction->opcode;
    Value operands[3] = {0};
    for (unsigned i = 0; i < count; i++)
        operands[i] = read_term(emitter, i + 1, count);
    // A GPU flushes a result that is tiny before it is rounded to a subnormal. The runtime has the
    // operations for which that differs from flushing afterwards.
    g_autofree char *flushing = g_strjoin("_", "ptx", opcode, rounding, "ftz", type->name, NULL);
    if (emitter_has(emitter, "ftz") && routines_defines(emitter->routines, flushing))
        return emitter_limit(emitter,
                             emitter_runtime(emitter, flushing, type->bits, operands, count), type);
    for (unsigned i = 0; i < count; i++)
        operands[i] = flush_if_asked(emitter, operands[i]);
    Value result;
    if (type->bits > 16 && g_str_equal(rounding, "rn")) {
        result = simd_as_bits(emitter->simd, round_to_nearest(emitter, operands, count));
    } else {
        g_autofree char *name = g_strjoin("_", "ptx", opcode, rounding, type->name, NULL);
        result = emitter_runtime(emitter, name, type->bits, operands, count);
    }
    return emitter_limit(emitter, flush_if_asked(emitter, result), type);
}

static Value emit_approximation(Emitter *emitter) {
    if (!emitter_has(emitter, "approx"))
        return emitter_unsupported(emitter);
    g_autofree char *name =
        g_strdup_printf("ptx_%s_approx%s_%s", emitter->instruction->opcode,
                        emitter_has(emitter, "ftz") ? "_ftz" : "", emitter->type->name);
    Value operand = emitter_read(emitter, 1);
    Value result = emitter_runtime(emitter, name, emitter->type->bits, &operand, 1);
    return emitter_limit(emitter, result, emitter->type);
}

// On a GPU, neg and abs are sums with -0, and treat a NaN as any sum does. An f64 NaN keeps its
// sign.
static Value emit_change_sign(Emitter *emitter) {
    const Simd *simd = emitter->simd;
    const PtxType *type = emitter->type;
    Value bits = emitter_read_real(emitter, 1);
    Value changed = emitter_is(emitter, "abs")
                        ? magnitude(simd, bits, type)
                        : simd_binary_with(simd, LLVMXor, bits, sign_bit(type));
    if (type->bits < 64 || !is_inspected(emitter))
        return emitter_canonical(emitter, changed, type);
    Value quiet = simd_binary_with(simd, LLVMOr, bits, UINT64_C(1) << (fraction_bits(type) - 1));
    return simd_select(simd, is_nan(simd, bits, type), quiet, changed);
}

// The sign comes from the first source.
static Value emit_copy_sign(Emitter *emitter) {
    const Simd *simd = emitter->simd;
    Value sign = sign_of(simd, emitter_read(emitter, 1), emitter->type);
    return simd_binary(simd, LLVMOr, sign,
                       magnitude(simd, emitter_read(emitter, 2), emitter->type));
}

// A NaN loses to a number, unless the instruction has .NaN, and -0 is below +0. A constant operand
// folds most of this away.
static Value extreme(Emitter *emitter, Value a, Value b) {
    const Simd *simd = emitter->simd;
    const PtxType *type = emitter->type;
    if (LLVMIsAConstantInt(a) && !LLVMIsAConstantInt(b))
        return extreme(emitter, b, a);
    bool is_minimum = emitter_is(emitter, "min");
    Value left = emitter_widen(emitter, a, type), right = emitter_widen(emitter, b, type);
    Value a_wins = simd_compare_reals(simd, is_minimum ? LLVMRealOLT : LLVMRealOGT, left, right);
    Value result = type->bits == 16 ? simd_select(simd, a_wins, a, b)
                                    : simd_as_bits(simd, simd_select(simd, a_wins, left, right));
    if (!LLVMIsAConstantInt(b) || LLVMConstIntGetZExtValue(b) == (is_minimum ? 0 : sign_bit(type)))
        result = simd_select(simd, simd_compare_reals(simd, LLVMRealOEQ, left, right),
                             simd_binary(simd, is_minimum ? LLVMOr : LLVMAnd, a, b), result);
    if (!emitter_has(emitter, "NaN"))
        return simd_select(simd, is_nan(simd, b, type), a, result);
    return simd_select(simd, simd_compare_reals(simd, LLVMRealUNO, left, right),
                       canonical_nan(simd, type), result);
}

static Value emit_extreme(Emitter *emitter) {
    const Simd *simd = emitter->simd;
    const PtxType *type = emitter->type;
    Value result = NULL, signs = simd_constant(simd, type->bits, 0);
    for (size_t i = 1; i < (emitter->instruction->operand_count > 3 ? 4 : 3); i++) {
        Value operand = emitter_read_real(emitter, i);
        signs = simd_binary(simd, LLVMXor, signs, operand);
        if (emitter_has(emitter, "abs"))
            operand = magnitude(simd, operand, type);
        result = result ? extreme(emitter, result, operand) : operand;
    }
    if (!emitter_has(emitter, "xorsign"))
        return emitter_limit(emitter, result, type);
    return simd_select(simd, is_nan(simd, result, type), result,
                       simd_binary(simd, LLVMOr, result, sign_of(simd, signs, type)));
}

// Zero counts as normal.
static Value emit_test(Emitter *emitter) {
    const Simd *simd = emitter->simd;
    const PtxType *type = emitter->type;
    Value size = magnitude(simd, emitter_read(emitter, 1), type);
    Value is_finite = simd_compare_with(simd, LLVMIntULT, size, infinity(type));
    Value is_subnormal =
        simd_compare_with(simd, LLVMIntULT, simd_binary_with(simd, LLVMSub, size, 1),
                          (UINT64_C(1) << fraction_bits(type)) - 1);
    if (emitter_has(emitter, "finite"))
        return is_finite;
    if (emitter_has(emitter, "subnormal"))
        return is_subnormal;
    if (emitter_has(emitter, "normal"))
        return simd_binary(simd, LLVMXor, is_finite, is_subnormal);
    LLVMIntPredicate predicate = emitter_has(emitter, "infinite") ? LLVMIntEQ
                                 : emitter_has(emitter, "number") ? LLVMIntULE
                                                                  : LLVMIntUGT;
    return simd_compare_with(simd, predicate, size, infinity(type));
}

#define TYPES_REAL "f32 f64 " TYPES_HALF

// The runtime's function names decide which approximate forms exist.
const Translation real_rules[] = {
    {"add", TYPES_REAL " f32x2", MODIFIERS_ROUNDING " ftz sat", emit_arithmetic, NULL},
    {"sub", TYPES_REAL " f32x2", MODIFIERS_ROUNDING " ftz sat", emit_arithmetic, NULL},
    {"mul", TYPES_REAL " f32x2", MODIFIERS_ROUNDING " ftz sat", emit_arithmetic, NULL},
    {"fma", TYPES_REAL " f32x2", MODIFIERS_ROUNDING " ftz sat relu", emit_arithmetic, NULL},
    {"add", "f32", MODIFIERS_ROUNDING " sat", emit_arithmetic, "f16 bf16"},
    {"sub", "f32", MODIFIERS_ROUNDING " sat", emit_arithmetic, "f16 bf16"},
    {"fma", "f32", MODIFIERS_ROUNDING " sat", emit_arithmetic, "f16 bf16"},
    {"mad", "f32 f64", MODIFIERS_ROUNDING " ftz sat", emit_arithmetic, NULL},
    {"div", "f32 f64", MODIFIERS_ROUNDING " ftz", emit_arithmetic, NULL},
    {"rcp", "f32 f64", MODIFIERS_ROUNDING " ftz", emit_arithmetic, NULL},
    {"sqrt", "f32 f64", MODIFIERS_ROUNDING " ftz", emit_arithmetic, NULL},
    {"rcp", "f32 f64", "approx ftz", emit_approximation, NULL},
    {"sqrt", "f32", "approx ftz", emit_approximation, NULL},
    {"rsqrt", "f32 f64", "approx ftz", emit_approximation, NULL},
    {"ex2", "f32 " TYPES_HALF, "approx ftz", emit_approximation, NULL},
    {"lg2", "f32", "approx ftz", emit_approximation, NULL},
    {"sin", "f32", "approx ftz", emit_approximation, NULL},
    {"cos", "f32", "approx ftz", emit_approximation, NULL},
    {"tanh", "f32 " TYPES_HALF, "approx", emit_approximation, NULL},
    {"neg", TYPES_REAL " f32x2", "ftz", emit_change_sign, NULL},
    {"abs", TYPES_REAL, "ftz", emit_change_sign, NULL},
    {"copysign", "f32 f64", "", emit_copy_sign, NULL},
    {"min", TYPES_REAL, "ftz NaN xorsign abs", emit_extreme, NULL},
    {"max", TYPES_REAL, "ftz NaN xorsign abs", emit_extreme, NULL},
    {"testp", "f32 f64", "finite infinite number notanumber normal subnormal", emit_test, NULL},
    {0},
};
