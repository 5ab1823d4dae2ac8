// Comparisons and selections.
#include "harness/device/cpu/translate/emitter.h"

#define INTEGER_COMPARISONS "eq ne lt le gt ge lo ls hi hs and or xor"
#define REAL_COMPARISONS "eq ne lt le gt ge equ neu ltu leu gtu geu num nan and or xor ftz"

static const struct {
    const char *name;
    LLVMRealPredicate real;
    LLVMIntPredicate with_sign, without_sign;
} COMPARISONS[] = {
    {"eq", LLVMRealOEQ, LLVMIntEQ, LLVMIntEQ},
    {"ne", LLVMRealONE, LLVMIntNE, LLVMIntNE},
    {"lt", LLVMRealOLT, LLVMIntSLT, LLVMIntULT},
    {"le", LLVMRealOLE, LLVMIntSLE, LLVMIntULE},
    {"gt", LLVMRealOGT, LLVMIntSGT, LLVMIntUGT},
    {"ge", LLVMRealOGE, LLVMIntSGE, LLVMIntUGE},
    {"lo", .with_sign = LLVMIntULT, .without_sign = LLVMIntULT},
    {"ls", .with_sign = LLVMIntULE, .without_sign = LLVMIntULE},
    {"hi", .with_sign = LLVMIntUGT, .without_sign = LLVMIntUGT},
    {"hs", .with_sign = LLVMIntUGE, .without_sign = LLVMIntUGE},
    {"equ", .real = LLVMRealUEQ},
    {"neu", .real = LLVMRealUNE},
    {"ltu", .real = LLVMRealULT},
    {"leu", .real = LLVMRealULE},
    {"gtu", .real = LLVMRealUGT},
    {"geu", .real = LLVMRealUGE},
    {"num", .real = LLVMRealORD},
    {"nan", .real = LLVMRealUNO},
};

// How much operand `index` grows from the first lane to the last; 0 unless its steps are small.
static uint64_t rise_of(Emitter *emitter, size_t index) {
    const PtxOperand *operand = emitter_operand(emitter, index);
    uint64_t step =
        operand->kind == PTX_OPERAND_REGISTER ? emitter->flow->steps[operand->index] : 0;
    return step < INT32_MAX / LANES ? step * (LANES - 1) : 0;
}

// An index is mostly far from its limit. Its first and last lanes then agree, and answer for all.
static Value compare_integers(Emitter *emitter, LLVMIntPredicate predicate, Value a, Value b) {
    const Simd *simd = emitter->simd;
    uint64_t rise = rise_of(emitter, 1);
    if (!rise || simd_is_vector(b) || predicate == LLVMIntEQ || predicate == LLVMIntNE ||
        emitter->error)
        return simd_compare(simd, predicate, a, b);
    Value first = emitter_read_held(emitter, emitter_operand(emitter, 1)->index);
    Value last = simd_binary_with(simd, LLVMAdd, first, rise);
    Value outcome = simd_compare(simd, predicate, first, b);
    Value rises = simd_compare(simd, emitter->type->kind == PTX_SIGNED ? LLVMIntSLT : LLVMIntULT,
                               first, last);
    Value mask = simd_variable(simd, simd_integer_type(simd, LANES));
    LLVMBasicBlockRef divided = simd_new_block(simd), done = simd_new_block(simd);
    simd_expect(simd, rises, divided);
    simd_expect(simd,
                simd_compare(simd, LLVMIntEQ, outcome, simd_compare(simd, predicate, last, b)),
                divided);
    LLVMBuildStore(simd->builder, simd_resize(simd, outcome, LANES, true), mask);
    LLVMBuildBr(simd->builder, done);
    simd_move_to(simd, divided);
    Value each = simd_compare(simd, predicate, emitter_read(emitter, 1), b);
    LLVMBuildStore(simd->builder, simd_mask_of(simd, each), mask);
    LLVMBuildBr(simd->builder, done);
    simd_move_to(simd, done);
    return simd_conditions_of(
        simd, LLVMBuildLoad2(simd->builder, simd_integer_type(simd, LANES), mask, ""));
}

static Value compare(Emitter *emitter) {
    const Simd *simd = emitter->simd;
    const PtxType *type = emitter->type;
    Value a = emitter_read_real(emitter, 1), b = emitter_read_real(emitter, 2);
    for (size_t i = 0; i < G_N_ELEMENTS(COMPARISONS); i++) {
        if (!emitter_has(emitter, COMPARISONS[i].name))
            continue;
        if (ptx_is_float(type))
            return simd_compare_reals(simd, COMPARISONS[i].real, emitter_widen(emitter, a, type),
                                      emitter_widen(emitter, b, type));
        return compare_integers(emitter,
                                type->kind == PTX_SIGNED ? COMPARISONS[i].with_sign
                                                         : COMPARISONS[i].without_sign,
                                a, b);
    }
    emitter_fail(emitter, "it needs a comparison");
    return simd_constant(simd, 1, 0);
}

// Applies .and, .or or .xor with the last operand.
static Value combine(Emitter *emitter, Value outcome) {
    if (!emitter_modifier_among(emitter, "and or xor"))
        return outcome;
    LLVMOpcode opcode = emitter_has(emitter, "and")  ? LLVMAnd
                        : emitter_has(emitter, "or") ? LLVMOr
                                                     : LLVMXor;
    return simd_binary(emitter->simd, opcode, outcome, emitter_read_as(emitter, 3, "pred"));
}

// In p|q, q gets the opposite outcome, or for a packed pair that of the upper halves.
static Value emit_set_predicate(Emitter *emitter) {
    const PtxOperand *results = emitter_operand(emitter, 0);
    if (results->element_count != 2)
        return emitter->is_split ? emitter_unsupported(emitter)
                                 : combine(emitter, compare(emitter));
    if (emitter->is_split && emitter->half == 1)
        return NULL;
    Value first = compare(emitter);
    emitter->half = 1;
    Value second = emitter->is_split ? compare(emitter) : simd_not(emitter->simd, first);
    first = combine(emitter, first);
    second = combine(emitter, second);
    emitter_write_operand(emitter, &results->elements[0], first);
    emitter_write_operand(emitter, &results->elements[1], second);
    return NULL;
}

static Value emit_set(Emitter *emitter) {
    const Simd *simd = emitter->simd;
    const PtxType *type = emitter->instruction->types[0];
    if (type->half)
        type = ptx_type(type->half);
    unsigned bits = emitter->is_split ? 16 : type->bits;
    return simd_select(
        simd, combine(emitter, compare(emitter)),
        simd_constant(simd, bits, ptx_is_float(type) ? emitter_one(type) : UINT64_MAX),
        simd_constant(simd, bits, 0));
}

static Value emit_select(Emitter *emitter) {
    Value a = emitter_read(emitter, 1), b = emitter_read(emitter, 2);
    return simd_select(emitter->simd, emitter_read_as(emitter, 3, "pred"), a, b);
}

static Value emit_select_by_sign(Emitter *emitter) {
    const Simd *simd = emitter->simd;
    const char *type = emitter->instruction->types[0]->name;
    Value a = emitter_read_as(emitter, 1, type), b = emitter_read_as(emitter, 2, type);
    Value tested = emitter_read_real(emitter, 3);
    if (!ptx_is_float(emitter->type))
        return simd_select(simd, simd_compare_with(simd, LLVMIntSGE, tested, 0), a, b);
    Value real = simd_as_real(simd, tested);
    return simd_select(
        simd, simd_compare_reals(simd, LLVMRealOGE, real, simd_real_like(simd, real, 0)), a, b);
}

#define TYPES_WHOLE TYPES_BITS " " TYPES_INTEGER
#define TYPES_OUTCOME "u16 s16 u32 s32 f16 bf16 f32"

const Translation compare_rules[] = {
    {"setp", TYPES_WHOLE, INTEGER_COMPARISONS, emit_set_predicate, NULL},
    {"setp", "f32 f64 " TYPES_HALF, REAL_COMPARISONS, emit_set_predicate, NULL},
    {"set", TYPES_OUTCOME, INTEGER_COMPARISONS, emit_set, TYPES_WHOLE},
    {"set", TYPES_OUTCOME, REAL_COMPARISONS, emit_set, "f16 bf16 f32 f64"},
    {"set", "u32 s32 f16x2 bf16x2", REAL_COMPARISONS, emit_set, "f16x2 bf16x2"},
    {"selp", TYPES_WHOLE " f32 f64", "", emit_select, NULL},
    {"slct", TYPES_WHOLE " f32 f64", "", emit_select_by_sign, "s32"},
    {"slct", TYPES_WHOLE " f32 f64", "ftz", emit_select_by_sign, "f32"},
    {0},
};
