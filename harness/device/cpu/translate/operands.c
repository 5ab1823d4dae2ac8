// Reads and writes operands, checking that each is of the kind and width its place calls for.
#include "harness/device/cpu/translate/emitter.h"

const PtxOperand *emitter_operand(Emitter *emitter, size_t index) {
    static const PtxOperand MISSING = {.kind = PTX_OPERAND_SINK, .name = "_"};
    emitter->operands_used = MAX(emitter->operands_used, index + 1);
    if (index < emitter->instruction->operand_count)
        return &emitter->instruction->operands[index];
    emitter_fail(emitter, "too few operands");
    return &MISSING;
}

unsigned emitter_register_bits(const Emitter *emitter, size_t index) {
    const Flow *flow = emitter->flow;
    return index == flow->carry ? 1
                                : ((const PtxType *)flow->function->registers->pdata[index])->bits;
}

// A predicate that differs between lanes is kept as a mask, since most only guard something.
static bool is_kept_as_mask(const Emitter *emitter, size_t index) {
    return set_has(emitter->flow->varying, index) && emitter_register_bits(emitter, index) == 1;
}

bool emitter_holds_vector(const Emitter *emitter, size_t index) {
    return set_has(emitter->flow->varying, index) && !emitter->flow->steps[index];
}

LLVMTypeRef emitter_home_type(const Emitter *emitter, size_t index) {
    unsigned bits = emitter_register_bits(emitter, index);
    if (is_kept_as_mask(emitter, index))
        return simd_integer_type(emitter->simd, LANES);
    return emitter_holds_vector(emitter, index) ? simd_vector_type(emitter->simd, bits)
                                                : simd_integer_type(emitter->simd, bits);
}

Value emitter_home(Emitter *emitter, size_t index) {
    if (!emitter->homes[index])
        emitter->homes[index] = simd_variable(emitter->simd, emitter_home_type(emitter, index));
    return emitter->homes[index];
}

static Value load_home(Emitter *emitter, size_t index) {
    return LLVMBuildLoad2(emitter->simd->builder, emitter_home_type(emitter, index),
                          emitter_home(emitter, index), "");
}

void emitter_store_home(Emitter *emitter, size_t index, Value value, bool blends) {
    const Simd *simd = emitter->simd;
    if (is_kept_as_mask(emitter, index)) {
        value = simd_mask_of(simd, value);
        if (blends)
            value = simd_binary(simd, LLVMOr, simd_binary(simd, LLVMAnd, value, emitter->mask),
                                simd_binary(simd, LLVMAnd, load_home(emitter, index),
                                            simd_not(simd, emitter->mask)));
    } else if (emitter_holds_vector(emitter, index)) {
        value = simd_splat(simd, value);
        if (blends)
            value = simd_blend(simd, emitter->mask, value, load_home(emitter, index));
    }
    LLVMBuildStore(simd->builder, value, emitter_home(emitter, index));
}

Value emitter_read_held(Emitter *emitter, size_t index) {
    Value value = g_hash_table_lookup(emitter->values, GSIZE_TO_POINTER(index));
    if (value)
        return value;
    value = load_home(emitter, index);
    return is_kept_as_mask(emitter, index) ? simd_conditions_of(emitter->simd, value) : value;
}

// The value in every lane, from that in lane 0, unless the instruction wants no more than that.
static Value spread(const Emitter *emitter, Value first, uint64_t step) {
    if (!step || emitter->is_for_first_lane)
        return first;
    return simd_binary(emitter->simd, LLVMAdd, first,
                       simd_ramp(emitter->simd, simd_width(first), step));
}

Value emitter_read_register(Emitter *emitter, size_t index) {
    return spread(emitter, emitter_read_held(emitter, index), emitter->flow->steps[index]);
}

void emitter_write_register(Emitter *emitter, size_t index, Value value) {
    if (simd_is_vector(value) && !emitter_holds_vector(emitter, index))
        emitter_fail(emitter,
                     "the CPU device took a value that differs between threads for a shared one");
    else
        g_hash_table_insert(emitter->values, GSIZE_TO_POINTER(index), value);
}

uint64_t emitter_address_of(Emitter *emitter, const PtxVariable *variable) {
    void *address = g_hash_table_lookup(emitter->addresses, variable);
    if (!address)
        address = g_hash_table_lookup(emitter->globals->addresses, variable);
    if (!address)
        emitter_fail(emitter, "the CPU device does not support '%.60s', which %s", variable->name,
                     variable->holds_addresses ? "starts out holding addresses"
                                               : "is not defined here");
    return (uintptr_t)address;
}

// Grids and blocks have one dimension.
static Value read_special(Emitter *emitter, const char *name) {
    static const struct {
        const char *name;
        size_t member;
    } SHAPES[] = {{"%ntid.x", offsetof(Warp, block)},
                  {"%ctaid.x", offsetof(Warp, group)},
                  {"%nctaid.x", offsetof(Warp, groups)},
                  {"%dynamic_smem_size", offsetof(Warp, dynamic_shared_bytes)}};
    static const struct {
        const char *name;
        uint32_t in_lane_0;
        bool is_inverted;
    } LANE_MASKS[] = {{"%lanemask_eq", 1, false},
                      {"%lanemask_ge", ~0u, false},
                      {"%lanemask_gt", ~1u, false},
                      {"%lanemask_lt", ~0u, true},
                      {"%lanemask_le", ~1u, true}};
    static const char *const ZEROS[] = {"%tid.y", "%tid.z", "%ctaid.y", "%ctaid.z", NULL};
    static const char *const ONES[] = {"%ntid.y", "%ntid.z", "%nctaid.y", "%nctaid.z", NULL};
    static const char *const CLOCKS[] = {"%clock", "%clock64", "%globaltimer", "%globaltimer_lo",
                                         NULL};
    const Simd *simd = emitter->simd;
    LLVMTypeRef word = simd_integer_type(simd, 32);
    for (size_t i = 0; i < G_N_ELEMENTS(SHAPES); i++)
        if (g_str_equal(name, SHAPES[i].name))
            return simd_load_invariant(simd, word, emitter->warp, SHAPES[i].member);
    if (g_strv_contains(ZEROS, name) || g_strv_contains(ONES, name))
        return simd_constant(simd, 32, g_strv_contains(ONES, name));
    if (g_strv_contains(CLOCKS, name))
        return simd_call(simd, simd_integer_type(simd, 64),
                         simd_host_pointer(simd, (uintptr_t)warp_nanoseconds), NULL, 0);
    Value thread = spread(emitter, emitter_warp_member(emitter, word, first_thread), 1);
    Value lane = simd_binary_with(simd, LLVMAnd, thread, 31);
    if (g_str_equal(name, "%laneid"))
        return lane;
    for (size_t i = 0; i < G_N_ELEMENTS(LANE_MASKS); i++) {
        if (g_str_equal(name, LANE_MASKS[i].name)) {
            Value bits =
                simd_binary(simd, LLVMShl, simd_constant(simd, 32, LANE_MASKS[i].in_lane_0), lane);
            return LANE_MASKS[i].is_inverted ? simd_not(simd, bits) : bits;
        }
    }
    if (g_str_equal(name, "%warpid"))
        return simd_binary_with(simd, LLVMLShr, thread, 5);
    if (!g_str_equal(name, "%tid.x"))
        emitter_fail(emitter,
                     "'%.60s' is neither declared nor a special register of the CPU device", name);
    return thread;
}

static Value read_real_literal(const Simd *simd, const PtxOperand *literal, const PtxType *type) {
    unsigned bits = literal->kind == PTX_OPERAND_F32 ? 32 : 64;
    Value value = simd_constant(simd, bits, literal->value);
    if (bits == type->bits)
        return value;
    if (type->kind != PTX_FLOAT || type->bits < 32)
        return NULL;
    return simd_as_bits(simd,
                        simd_cast(simd, bits == 32 ? LLVMFPExt : LLVMFPTrunc,
                                  simd_as_real(simd, value), simd_real_type(simd, type->bits)));
}

// NULL, or a value of another width, if the operand does not suit the type.
static Value read_unchecked(Emitter *emitter, const PtxOperand *operand, const PtxType *type) {
    const Simd *simd = emitter->simd;
    switch (operand->kind) {
    case PTX_OPERAND_REGISTER:
        return operand->value ? NULL : emitter_read_register(emitter, operand->index);
    case PTX_OPERAND_SPECIAL:
        return simd_resize(simd, read_special(emitter, operand->name), type->bits, false);
    case PTX_OPERAND_INTEGER:
        if (ptx_is_float(type) && operand->value)
            return NULL;
        return simd_constant(simd, type->bits,
                             type->bits == 1 ? operand->value != 0 : operand->value);
    case PTX_OPERAND_F32:
    case PTX_OPERAND_F64:
        return read_real_literal(simd, operand, type);
    case PTX_OPERAND_VARIABLE:
        return simd_constant(simd, type->bits,
                             emitter_address_of(emitter, operand->variable) + operand->value);
    case PTX_OPERAND_LIST:
        return operand->element_count == 1 ? emitter_read_operand(emitter, operand->elements, type)
                                           : NULL;
    default:
        return NULL;
    }
}

Value emitter_read_operand(Emitter *emitter, const PtxOperand *operand, const PtxType *type) {
    Value value = read_unchecked(emitter, operand, type);
    if (value && simd_width(value) == type->bits && !operand->is_address &&
        (!operand->negated || type->bits == 1))
        return operand->negated ? simd_not(emitter->simd, value) : value;
    emitter_fail(emitter, "'%.60s' is not a value of type .%s", operand->name, type->name);
    return simd_constant(emitter->simd, type->bits, 0);
}

Value emitter_read(Emitter *emitter, size_t index) {
    const PtxOperand *operand = emitter_operand(emitter, index);
    if (!emitter->is_split)
        return emitter_read_operand(emitter, operand, emitter->type);
    Value pair =
        emitter_read_operand(emitter, operand, ptx_type(emitter->type->bits == 16 ? "b32" : "b64"));
    return simd_field(emitter->simd, pair, emitter->type->bits, emitter->half);
}

Value emitter_read_as(Emitter *emitter, size_t index, const char *type) {
    return emitter_read_operand(emitter, emitter_operand(emitter, index), ptx_type(type));
}

Value emitter_read_low(Emitter *emitter, const PtxOperand *operand, const PtxType *type) {
    if (operand->kind != PTX_OPERAND_REGISTER ||
        emitter_register_bits(emitter, operand->index) <= type->bits)
        return emitter_read_operand(emitter, operand, type);
    const PtxType *own = emitter->flow->function->registers->pdata[operand->index];
    return simd_resize(emitter->simd, emitter_read_operand(emitter, operand, own), type->bits,
                       false);
}

void emitter_write_operand(Emitter *emitter, const PtxOperand *operand, Value value) {
    if (operand->kind == PTX_OPERAND_REGISTER && !operand->is_address && !operand->negated &&
        emitter_register_bits(emitter, operand->index) == simd_width(value))
        emitter_write_register(emitter, operand->index, value);
    else if (operand->kind != PTX_OPERAND_SINK)
        emitter_fail(emitter, "'%.60s' is not a declared register of %u bits", operand->name,
                     simd_width(value));
}

void emitter_write_extended(Emitter *emitter, const PtxOperand *operand, Value value,
                            bool is_signed) {
    unsigned bits =
        operand->kind == PTX_OPERAND_REGISTER ? emitter_register_bits(emitter, operand->index) : 0;
    emitter_write_operand(
        emitter, operand,
        simd_resize(emitter->simd, value, MAX(bits, simd_width(value)), is_signed));
}
