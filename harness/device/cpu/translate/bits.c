// Moves, logic, shifts and bit fields.
#include "harness/device/cpu/translate/emitter.h"

// The type of each element when `list` makes up the instruction's type, or NULL.
static const PtxType *element_type(Emitter *emitter, const PtxOperand *list) {
    size_t count = list->element_count;
    g_autofree char *name =
        count == 2 || count == 4 ? g_strdup_printf("b%zu", emitter->type->bits / count) : NULL;
    const PtxType *type = name ? ptx_type(name) : NULL;
    if (!type)
        emitter_fail(emitter, ".%s does not split into %zu parts", emitter->type->name, count);
    return type;
}

static Value pack(Emitter *emitter, const PtxOperand *elements, size_t count, const PtxType *type) {
    if (count == 1)
        return emitter_read_operand(emitter, elements, type);
    Value low = pack(emitter, elements, count / 2, type);
    return simd_join(emitter->simd, low, pack(emitter, elements + count / 2, count / 2, type));
}

static Value emit_move(Emitter *emitter) {
    const PtxOperand *to = emitter_operand(emitter, 0), *from = emitter_operand(emitter, 1);
    if (from->element_count > 1) {
        const PtxType *type = element_type(emitter, from);
        return type ? pack(emitter, from->elements, from->element_count, type) : NULL;
    }
    Value value = emitter_read(emitter, 1);
    if (to->kind != PTX_OPERAND_LIST)
        return value;
    const PtxType *type = to->element_count == 1 ? emitter->type : element_type(emitter, to);
    for (unsigned i = 0; type && i < to->element_count; i++)
        emitter_write_operand(emitter, &to->elements[i],
                              simd_field(emitter->simd, value, type->bits, i));
    return NULL;
}

static Value emit_logic(Emitter *emitter) {
    LLVMOpcode opcode = emitter_is(emitter, "and")  ? LLVMAnd
                        : emitter_is(emitter, "or") ? LLVMOr
                                                    : LLVMXor;
    Value a = emitter_read(emitter, 1), b = emitter_read(emitter, 2);
    return simd_binary(emitter->simd, opcode, a, b);
}

static Value emit_not(Emitter *emitter) {
    return simd_not(emitter->simd, emitter_read(emitter, 1));
}

static Value emit_is_zero(Emitter *emitter) {
    Value is_zero = simd_compare_with(emitter->simd, LLVMIntEQ, emitter_read(emitter, 1), 0);
    return simd_resize(emitter->simd, is_zero, emitter->type->bits, false);
}

// The union of the rows of the truth table that are set.
static Value emit_lookup_logic(Emitter *emitter) {
    const Simd *simd = emitter->simd;
    Value inputs[] = {emitter_read(emitter, 3), emitter_read(emitter, 2), emitter_read(emitter, 1)};
    const PtxOperand *table = emitter_operand(emitter, 4);
    if (table->kind != PTX_OPERAND_INTEGER)
        emitter_fail(emitter, "the truth table must be a constant");
    Value result = simd_constant(simd, 32, 0);
    for (unsigned row = 0; row < 8; row++) {
        if (!(table->value >> row & 1))
            continue;
        Value term = simd_constant(simd, 32, UINT32_MAX);
        for (unsigned i = 0; i < 3; i++)
            term = simd_binary(simd, LLVMAnd, term,
                               row >> i & 1 ? inputs[i] : simd_not(simd, inputs[i]));
        result = simd_binary(simd, LLVMOr, result, term);
    }
    return result;
}

// A shift by the whole width or more moves every bit out.
static Value shift(const Simd *simd, LLVMOpcode opcode, Value value, Value count) {
    unsigned bits = simd_width(value);
    if (bits > simd_width(count))
        count = simd_resize(simd, count, bits, false);
    Value in_range = simd_compare_with(simd, LLVMIntULT, count, bits);
    count = simd_resize(simd, count, bits, false);
    if (opcode == LLVMAShr)
        return simd_binary(simd, opcode, value,
                           simd_select(simd, in_range, count, simd_like(simd, value, bits - 1)));
    return simd_select(simd, in_range, simd_binary(simd, opcode, value, count),
                       simd_like(simd, value, 0));
}

static LLVMOpcode right_shift(const Emitter *emitter) {
    return emitter->type->kind == PTX_SIGNED ? LLVMAShr : LLVMLShr;
}

static Value emit_shift(Emitter *emitter) {
    Value value = emitter_read(emitter, 1), count = emitter_read_as(emitter, 2, "u32");
    return shift(emitter->simd, emitter_is(emitter, "shl") ? LLVMShl : right_shift(emitter), value,
                 count);
}

static Value emit_funnel_shift(Emitter *emitter) {
    const Simd *simd = emitter->simd;
    Value low = emitter_read(emitter, 1), high = emitter_read(emitter, 2),
          count = emitter_read(emitter, 3);
    bool is_left = emitter_has(emitter, "l");
    Value wrapped = simd_intrinsic(simd, is_left ? "llvm.fshl" : "llvm.fshr", high, low, count);
    if (!emitter_has(emitter, "clamp"))
        return wrapped;
    return simd_select(simd, simd_compare_with(simd, LLVMIntULT, count, 32), wrapped,
                       is_left ? low : high);
}

// A position or a length: the low `mask` bits of an operand.
static Value read_count(Emitter *emitter, size_t index, uint32_t mask) {
    return simd_binary_with(emitter->simd, LLVMAnd, emitter_read_as(emitter, index, "u32"), mask);
}

static Value low_ones(Emitter *emitter, Value count) {
    const Simd *simd = emitter->simd;
    return simd_not(
        simd, shift(simd, LLVMShl, simd_constant(simd, emitter->type->bits, UINT64_MAX), count));
}

// Keeps the low `length` bits, and extends them as the instruction's type says.
static Value extend_field(Emitter *emitter, Value value, Value length) {
    const Simd *simd = emitter->simd;
    Value ones = low_ones(emitter, length);
    Value field = simd_binary(simd, LLVMAnd, value, ones);
    if (emitter->type->kind != PTX_SIGNED)
        return field;
    Value sign = simd_binary(simd, LLVMXor, ones, simd_binary_with(simd, LLVMLShr, ones, 1));
    return simd_binary(simd, LLVMSub, simd_binary(simd, LLVMXor, field, sign), sign);
}

static Value emit_extract_field(Emitter *emitter) {
    Value value = emitter_read(emitter, 1);
    Value lowered = shift(emitter->simd, right_shift(emitter), value, read_count(emitter, 2, 0xff));
    return extend_field(emitter, lowered, read_count(emitter, 3, 0xff));
}

static Value emit_insert_field(Emitter *emitter) {
    const Simd *simd = emitter->simd;
    Value field = emitter_read(emitter, 1), rest = emitter_read(emitter, 2);
    Value position = read_count(emitter, 3, 0xff);
    Value place = shift(simd, LLVMShl, low_ones(emitter, read_count(emitter, 4, 0xff)), position);
    return simd_binary(simd, LLVMOr, simd_binary(simd, LLVMAnd, rest, simd_not(simd, place)),
                       simd_binary(simd, LLVMAnd, shift(simd, LLVMShl, field, position), place));
}

static uint32_t count_mask(const Emitter *emitter) {
    return emitter_has(emitter, "wrap") ? 31 : UINT32_MAX;
}

static Value emit_extend(Emitter *emitter) {
    Value value = emitter_read(emitter, 1);
    return extend_field(emitter, value, read_count(emitter, 2, count_mask(emitter)));
}

static Value emit_bit_mask(Emitter *emitter) {
    Value position = read_count(emitter, 1, count_mask(emitter));
    Value ones = low_ones(emitter, read_count(emitter, 2, count_mask(emitter)));
    return shift(emitter->simd, LLVMShl, ones, position);
}

static Value leading_zeros(const Simd *simd, Value value) {
    return simd_resize(simd, simd_count_zeros(simd, "llvm.ctlz", value), 32, false);
}

static Value emit_leading_zeros(Emitter *emitter) {
    return leading_zeros(emitter->simd, emitter_read(emitter, 1));
}

static Value emit_count_ones(Emitter *emitter) {
    Value count = simd_intrinsic(emitter->simd, "llvm.ctpop", emitter_read(emitter, 1), NULL, NULL);
    return simd_resize(emitter->simd, count, 32, false);
}

static Value emit_reverse(Emitter *emitter) {
    return simd_intrinsic(emitter->simd, "llvm.bitreverse", emitter_read(emitter, 1), NULL, NULL);
}

// The highest bit that is not a sign bit, or -1.
static Value emit_find_bit(Emitter *emitter) {
    const Simd *simd = emitter->simd;
    unsigned top = emitter->type->bits - 1;
    Value value = emitter_read(emitter, 1);
    if (emitter->type->kind == PTX_SIGNED)
        value = simd_binary(simd, LLVMXor, value, simd_binary_with(simd, LLVMAShr, value, top));
    Value zeros = leading_zeros(simd, value);
    if (!emitter_has(emitter, "shiftamt"))
        return simd_binary(simd, LLVMSub, simd_constant(simd, 32, top), zeros);
    return simd_select(simd, simd_compare_with(simd, LLVMIntUGT, zeros, top),
                       simd_constant(simd, 32, UINT32_MAX), zeros);
}

// In a named mode, the low two bits of the third operand pick one of four plain selectors.
static Value permute_selector(Emitter *emitter) {
    static const struct {
        const char *name;
        uint64_t selectors;
    } MODES[] = {{"f4e", 0x6543543243213210}, {"b4e", 0x0123701267015670},
                 {"rc8", 0x3333222211110000}, {"ecl", 0x3333322232113210},
                 {"ecr", 0x3210221011100000}, {"rc16", 0x3232101032321010}};
    const Simd *simd = emitter->simd;
    for (size_t i = 0; i < G_N_ELEMENTS(MODES); i++) {
        if (emitter_has(emitter, MODES[i].name)) {
            Value place = simd_binary_with(simd, LLVMShl, read_count(emitter, 3, 3), 4);
            return simd_field(
                simd, shift(simd, LLVMLShr, simd_constant(simd, 64, MODES[i].selectors), place), 32,
                0);
        }
    }
    return emitter_read(emitter, 3);
}

static Value has_bit(const Simd *simd, Value value, uint64_t bit) {
    return simd_compare_with(simd, LLVMIntNE, simd_binary_with(simd, LLVMAnd, value, bit), 0);
}

// Each nibble of the selector picks one of eight bytes; its top bit asks for that byte's sign.
static Value emit_permute(Emitter *emitter) {
    const Simd *simd = emitter->simd;
    Value a = emitter_read(emitter, 1), b = emitter_read(emitter, 2);
    Value selector = permute_selector(emitter);
    Value result = simd_constant(simd, 32, 0);
    for (uint64_t i = 0; i < 4; i++) {
        Value nibble = simd_binary_with(simd, LLVMLShr, selector, 4 * i);
        Value place =
            simd_binary_with(simd, LLVMShl, simd_binary_with(simd, LLVMAnd, nibble, 3), 3);
        Value byte =
            simd_binary(simd, LLVMLShr, simd_select(simd, has_bit(simd, nibble, 4), b, a), place);
        Value sign = simd_resize(simd, has_bit(simd, byte, 0x80), 32, true);
        byte = simd_binary_with(simd, LLVMAnd,
                                simd_select(simd, has_bit(simd, nibble, 8), sign, byte), 0xff);
        result = simd_binary(simd, LLVMOr, result, simd_binary_with(simd, LLVMShl, byte, 8 * i));
    }
    return result;
}

const Translation bit_rules[] = {
    {"mov", TYPES_BITS " " TYPES_INTEGER " f32 f64 pred", "", emit_move, NULL},
    {"and", TYPES_BITS " pred", "", emit_logic, NULL},
    {"or", TYPES_BITS " pred", "", emit_logic, NULL},
    {"xor", TYPES_BITS " pred", "", emit_logic, NULL},
    {"not", TYPES_BITS " pred", "", emit_not, NULL},
    {"cnot", TYPES_BITS, "", emit_is_zero, NULL},
    {"lop3", "b32", "", emit_lookup_logic, NULL},
    {"shl", TYPES_BITS, "", emit_shift, NULL},
    {"shr", TYPES_BITS " " TYPES_INTEGER, "", emit_shift, NULL},
    {"shf", "b32", "l r wrap clamp", emit_funnel_shift, NULL},
    {"bfe", "u32 u64 s32 s64", "", emit_extract_field, NULL},
    {"bfi", "b32 b64", "", emit_insert_field, NULL},
    {"szext", "u32 s32", "wrap clamp", emit_extend, NULL},
    {"bmsk", "b32", "wrap clamp", emit_bit_mask, NULL},
    {"clz", "b32 b64", "", emit_leading_zeros, NULL},
    {"popc", "b32 b64", "", emit_count_ones, NULL},
    {"brev", "b32 b64", "", emit_reverse, NULL},
    {"bfind", "u32 u64 s32 s64", "shiftamt", emit_find_bit, NULL},
    {"prmt", "b32", "f4e b4e rc8 ecl ecr rc16", emit_permute, NULL},
    {0},
};
