// Loads, stores and atomics. The usual patterns of addresses get one check and one vector access;
// anything else, a fault included, goes to warp_access.
#include "harness/device/cpu/translate/emitter.h"
#include "harness/device/cpu/translate/stride.h"

enum { LINE_BYTES = 64, AHEAD_BYTES = 1024 };

typedef struct Transfer {
    Access access;
    unsigned bits; // of one element
    bool is_local;
    bool is_private; // whether lanes may read different values at one address
    Value address;
    Value values[WARP_MAX_ELEMENTS]; // what is stored, or what was loaded
} Transfer;

static uint64_t bytes_of(const Transfer *transfer) {
    return (uint64_t)transfer->access.element_bytes * transfer->access.elements;
}

// The region that an address in the instruction's state space is an offset into; 0 for generic and
// global addresses, which are complete.
static uint64_t window(Emitter *emitter) {
    if (flow_is_local(emitter->flow, emitter->instruction))
        return REGION_ADDRESS(REGION_LOCAL);
    if (flow_names_space(emitter->instruction, "param"))
        return REGION_ADDRESS(REGION_PARAMETERS);
    if (flow_names_space(emitter->instruction, "shared"))
        return REGION_ADDRESS(REGION_SHARED);
    return emitter_has(emitter, "const") ? emitter->globals->constants : 0;
}

static bool is_read_only(Emitter *emitter, const Transfer *transfer) {
    return window(emitter) && window(emitter) != REGION_ADDRESS(REGION_SHARED) &&
           !transfer->is_local;
}

static Value in_window(Emitter *emitter, Value address) {
    const Simd *simd = emitter->simd;
    uint64_t base = window(emitter);
    if (!base)
        return simd_resize(simd, address, 64, false);
    return simd_binary_with(
        simd, LLVMAdd, simd_resize(simd, simd_resize(simd, address, 32, false), 64, false), base);
}

Value emitter_read_address(Emitter *emitter, size_t index) {
    PtxOperand base = *emitter_operand(emitter, index);
    if (!base.is_address)
        emitter_fail(emitter, "'%.60s' is not an address in square brackets", base.name);
    base.is_address = false;
    if (base.kind != PTX_OPERAND_REGISTER)
        return in_window(emitter, emitter_read_operand(emitter, &base, ptx_type("u64")));
    uint64_t offset = base.value;
    base.value = 0;
    const PtxType *own = emitter->flow->function->registers->pdata[base.index];
    Value address = emitter_read_operand(emitter, &base, ptx_type(own->bits == 32 ? "u32" : "u64"));
    return in_window(emitter, simd_binary_with(emitter->simd, LLVMAdd, address, offset));
}

static Transfer describe(Emitter *emitter, AccessKind kind, size_t address_index) {
    unsigned elements = emitter_has(emitter, "v2")   ? 2
                        : emitter_has(emitter, "v4") ? 4
                        : emitter_has(emitter, "v8") ? 8
                                                     : 1;
    if (emitter_has(emitter, "L2::cache_hint"))
        emitter->operands_used = emitter->instruction->operand_count;
    return (Transfer){.access = {emitter->instruction, kind, emitter->type->bits / 8, elements},
                      .bits = emitter->type->bits,
                      .is_local = flow_is_local(emitter->flow, emitter->instruction),
                      .is_private = flow_loads_private(emitter->flow, emitter->instruction),
                      .address = emitter_read_address(emitter, address_index)};
}

static const PtxOperand *element_operand(Emitter *emitter, size_t index, const Transfer *transfer,
                                         unsigned element) {
    const PtxOperand *operand = emitter_operand(emitter, index);
    bool is_list = operand->kind == PTX_OPERAND_LIST;
    if ((is_list ? operand->element_count : 1) == transfer->access.elements)
        return is_list ? &operand->elements[element] : operand;
    emitter_fail(emitter, "it moves %u values", transfer->access.elements);
    return operand;
}

static Value data_row(Emitter *emitter, unsigned row) {
    size_t offset = offsetof(Warp, data) + row * sizeof((Warp *)0)->data[0];
    return simd_offset(emitter->simd, emitter->warp, simd_constant(emitter->simd, 64, offset));
}

// Hands the access to the host, with the first `operands` of the transfer's values.
static void call_host(Emitter *emitter, const Transfer *transfer, unsigned operands) {
    const Simd *simd = emitter->simd;
    Access *access = g_memdup2(&transfer->access, sizeof *access);
    g_ptr_array_add(emitter->layout->details, access);
    simd_store(
        simd, simd_splat(simd, transfer->address),
        simd_offset(simd, emitter->warp, simd_constant(simd, 64, offsetof(Warp, addresses))));
    for (unsigned i = 0; i < operands; i++)
        simd_store(simd, simd_splat(simd, transfer->values[i]), data_row(emitter, i));
    emitter_checked_call(emitter, simd_host_pointer(simd, (uintptr_t)warp_access), access);
}

// The address of lane 0, where each running lane's is `stride` more than the one before. A store
// writes every lane's place, so it needs them all to run.
static Value expect_stride(Emitter *emitter, const Transfer *transfer, uint64_t stride,
                           LLVMBasicBlockRef otherwise) {
    const Simd *simd = emitter->simd;
    if (stride && transfer->access.kind == ACCESS_STORE)
        simd_expect(simd, simd_compare_with(simd, LLVMIntEQ, emitter->mask, UINT64_MAX), otherwise);
    return stride_expect(simd, transfer->address, stride, emitter->mask, otherwise);
}

// The offset of `address` in its region, where that is aligned and `span` bytes fit under `limit`.
static Value expect_within(Emitter *emitter, const Transfer *transfer, Value address, uint64_t span,
                           Value limit, LLVMBasicBlockRef otherwise) {
    const Simd *simd = emitter->simd;
    Value offset = simd_binary_with(simd, LLVMAnd, address, REGION_OFFSET_MASK);
    Value excess = simd_binary_with(simd, LLVMAnd, address, bytes_of(transfer) - 1);
    Value fits =
        simd_compare(simd, LLVMIntULE, simd_binary_with(simd, LLVMAdd, offset, span), limit);
    simd_expect(simd,
                simd_binary(simd, LLVMAnd, fits, simd_compare_with(simd, LLVMIntEQ, excess, 0)),
                otherwise);
    return offset;
}

// The host's address of `span` bytes.
static Value locate(Emitter *emitter, const Transfer *transfer, Value address, uint64_t span,
                    LLVMBasicBlockRef otherwise) {
    const Simd *simd = emitter->simd;
    LLVMTypeRef pointer = simd_pointer_type(simd);
    Value start, limit;
    if (window(emitter) == REGION_ADDRESS(REGION_PARAMETERS)) {
        start = emitter_warp_member(emitter, pointer, parameters);
        limit = simd_constant(simd, 64, emitter->layout->parameter_bytes);
    } else if (window(emitter) == REGION_ADDRESS(REGION_SHARED)) {
        start = emitter_warp_member(emitter, pointer, shared.start);
        limit = emitter_warp_member(emitter, simd_integer_type(simd, 64), shared.bytes);
    } else {
        Value number = simd_intrinsic(simd, "llvm.umin",
                                      simd_binary_with(simd, LLVMLShr, address, REGION_SHIFT),
                                      simd_constant(simd, 64, REGION_COUNT - 1), NULL);
        Value region = simd_offset(simd, emitter_warp_member(emitter, pointer, regions),
                                   simd_binary_with(simd, LLVMMul, number, sizeof(Region)));
        start = simd_load_invariant(simd, pointer, region, offsetof(Region, start));
        limit =
            simd_load_invariant(simd, simd_integer_type(simd, 64), region, offsetof(Region, bytes));
    }
    return simd_offset(simd, start,
                       expect_within(emitter, transfer, address, span, limit, otherwise));
}

// Transposes between values that are interleaved, as in memory, and a vector for each. Of the
// `count` results, the ith is element (i % rows) * step + i / rows + start of `a` followed by `b`.
static Value shuffle(const Simd *simd, Value a, Value b, unsigned count, unsigned rows,
                     unsigned step, unsigned start) {
    Value indices[WARP_MAX_ELEMENTS * LANES];
    for (unsigned i = 0; i < count; i++)
        indices[i] = simd_constant(simd, 32, i % rows * step + i / rows + start);
    return LLVMBuildShuffleVector(simd->builder, a, b, LLVMConstVector(indices, count), "");
}

static Value concatenate(const Simd *simd, const Value *values, unsigned count) {
    if (count == 1)
        return simd_splat(simd, values[0]);
    Value first = concatenate(simd, values, count / 2);
    return shuffle(simd, first, concatenate(simd, values + count / 2, count / 2), count * LANES, 1,
                   0, 0);
}

// Each lane's elements follow those of the lane before.
static void transfer_consecutive(Emitter *emitter, Transfer *transfer,
                                 LLVMBasicBlockRef otherwise) {
    const Simd *simd = emitter->simd;
    unsigned count = transfer->access.elements;
    Value first = expect_stride(emitter, transfer, bytes_of(transfer), otherwise);
    Value pointer = locate(emitter, transfer, first, bytes_of(transfer) * LANES, otherwise);
    // The next rounds of a loop, or the next warps, will want what follows.
    for (uint64_t line = 0; line < bytes_of(transfer) * LANES; line += LINE_BYTES)
        simd_prefetch(simd,
                      simd_offset(simd, pointer, simd_constant(simd, 64, AHEAD_BYTES + line)));
    if (transfer->access.kind == ACCESS_STORE) {
        Value rows = concatenate(simd, transfer->values, count);
        simd_store(simd, shuffle(simd, rows, rows, count * LANES, count, LANES, 0), pointer);
        return;
    }
    Value all = simd_load(
        simd, LLVMVectorType(simd_integer_type(simd, transfer->bits), count * LANES), pointer);
    for (unsigned i = 0; i < count; i++)
        transfer->values[i] = shuffle(simd, all, all, LANES, LANES, count, i);
}

// All lanes read one place.
static void load_broadcast(Emitter *emitter, Transfer *transfer, LLVMBasicBlockRef otherwise) {
    const Simd *simd = emitter->simd;
    Value address = expect_stride(emitter, transfer, 0, otherwise);
    Value pointer = locate(emitter, transfer, address, bytes_of(transfer), otherwise);
    LLVMTypeRef type = simd_integer_type(simd, transfer->bits);
    for (size_t i = 0; i < transfer->access.elements; i++) {
        size_t offset = i * transfer->access.element_bytes;
        transfer->values[i] =
            is_read_only(emitter, transfer)
                ? simd_load_invariant(simd, type, pointer, offset)
                : simd_load(simd, type,
                            simd_offset(simd, pointer, simd_constant(simd, 64, offset)));
    }
}

// Reads `bits` bits, at most a word, at one offset in each lane's local memory, or writes `stored`.
static Value access_local_word(Emitter *emitter, Value offset, unsigned bits, Value stored) {
    const Simd *simd = emitter->simd;
    Value word_offset = simd_binary_with(simd, LLVMAnd, offset, ~(uint64_t)(WORD_BYTES - 1));
    Value row = simd_offset(simd, emitter_warp_member(emitter, simd_pointer_type(simd), local),
                            simd_binary_with(simd, LLVMMul, word_offset, LANES));
    Value old = simd_load(simd, simd_vector_type(simd, 32), row);
    Value byte = simd_binary_with(simd, LLVMAnd, simd_resize(simd, offset, 32, false),
                                  WORD_BYTES - bits / 8);
    Value place = simd_binary_with(simd, LLVMShl, byte, 3);
    if (!stored)
        return simd_resize(simd, simd_binary(simd, LLVMLShr, old, place), bits, false);
    Value field =
        simd_binary(simd, LLVMShl, simd_constant(simd, 32, UINT32_MAX >> (32 - bits)), place);
    Value merged =
        simd_binary(simd, LLVMOr, simd_binary(simd, LLVMAnd, old, simd_not(simd, field)),
                    simd_binary(simd, LLVMShl, simd_resize(simd, stored, 32, false), place));
    simd_store(simd, simd_blend(simd, emitter->mask, merged, old), row);
    return stored;
}

// All lanes use the same offset in their own local memory.
static void transfer_local(Emitter *emitter, Transfer *transfer, LLVMBasicBlockRef otherwise) {
    const Simd *simd = emitter->simd;
    Value address = expect_stride(emitter, transfer, 0, otherwise);
    Value start = expect_within(emitter, transfer, address, bytes_of(transfer),
                                simd_constant(simd, 64, emitter->layout->local_bytes), otherwise);
    unsigned bits = MIN(transfer->bits, 32);
    for (size_t i = 0; i < transfer->access.elements; i++) {
        Value stored = transfer->values[i], words[2] = {0};
        for (unsigned word = 0; word < transfer->bits / bits; word++) {
            size_t offset = i * transfer->access.element_bytes + (size_t)word * WORD_BYTES;
            words[word] =
                access_local_word(emitter, simd_binary_with(simd, LLVMAdd, start, offset), bits,
                                  stored ? simd_field(simd, stored, bits, word) : NULL);
        }
        if (!stored)
            transfer->values[i] = words[1] ? simd_join(simd, words[0], words[1]) : words[0];
    }
}

// Emits the code for one pattern of addresses, and leaves for `otherwise` if they do not follow it.
typedef void Pattern(Emitter *emitter, Transfer *transfer, LLVMBasicBlockRef otherwise);

static void transfer_anyhow(Emitter *emitter, Transfer *transfer,
                            LLVMBasicBlockRef otherwise G_GNUC_UNUSED) {
    const Simd *simd = emitter->simd;
    bool is_store = transfer->access.kind == ACCESS_STORE;
    call_host(emitter, transfer, is_store ? transfer->access.elements : 0);
    bool is_vector = transfer->is_private || simd_is_vector(transfer->address);
    for (unsigned i = 0; i < transfer->access.elements && !is_store; i++) {
        Value row = simd_load(simd, simd_vector_type(simd, transfer->bits), data_row(emitter, i));
        transfer->values[i] =
            is_vector
                ? row
                : LLVMBuildExtractElement(simd->builder, row,
                                          simd_count_zeros(simd, "llvm.cttz", emitter->mask), "");
    }
}

static size_t choose_patterns(const Transfer *transfer, Pattern **patterns) {
    size_t count = 0;
    if (transfer->is_local)
        patterns[count++] = transfer_local;
    if (!transfer->is_local && simd_is_vector(transfer->address))
        patterns[count++] = transfer_consecutive;
    if (!transfer->is_local && transfer->access.kind == ACCESS_LOAD)
        patterns[count++] = load_broadcast;
    patterns[count++] = transfer_anyhow;
    return count;
}

// Tries each pattern in turn, and merges what they load.
static void perform(Emitter *emitter, Transfer *transfer) {
    const Simd *simd = emitter->simd;
    bool is_vector = transfer->is_private || simd_is_vector(transfer->address);
    LLVMTypeRef type = is_vector ? simd_vector_type(simd, transfer->bits)
                                 : simd_integer_type(simd, transfer->bits);
    unsigned results = transfer->access.kind == ACCESS_LOAD ? transfer->access.elements : 0;
    Value slots[WARP_MAX_ELEMENTS];
    for (unsigned i = 0; i < results; i++)
        slots[i] = simd_variable(simd, type);
    Pattern *patterns[3];
    size_t count = choose_patterns(transfer, patterns);
    LLVMBasicBlockRef done = simd_new_block(simd);
    for (size_t i = 0; i < count; i++) {
        LLVMBasicBlockRef next = i + 1 < count ? simd_new_block(simd) : done;
        Transfer attempt = *transfer;
        patterns[i](emitter, &attempt, next);
        for (unsigned j = 0; j < results; j++)
            LLVMBuildStore(simd->builder,
                           is_vector ? simd_splat(simd, attempt.values[j]) : attempt.values[j],
                           slots[j]);
        LLVMBuildBr(simd->builder, done);
        simd_move_to(simd, next);
    }
    for (unsigned i = 0; i < results; i++)
        transfer->values[i] = LLVMBuildLoad2(simd->builder, type, slots[i], "");
}

static Value emit_load(Emitter *emitter) {
    Transfer transfer = describe(emitter, ACCESS_LOAD, 1);
    perform(emitter, &transfer);
    for (unsigned i = 0; i < transfer.access.elements; i++)
        emitter_write_extended(emitter, element_operand(emitter, 0, &transfer, i),
                               transfer.values[i], emitter->type->kind == PTX_SIGNED);
    return NULL;
}

static Value emit_store(Emitter *emitter) {
    Transfer transfer = describe(emitter, ACCESS_STORE, 0);
    if (is_read_only(emitter, &transfer))
        emitter_fail(emitter, "a kernel's parameters cannot be written");
    for (unsigned i = 0; i < transfer.access.elements; i++)
        transfer.values[i] =
            emitter_read_low(emitter, element_operand(emitter, 1, &transfer, i), emitter->type);
    perform(emitter, &transfer);
    return NULL;
}

static Value emit_atomic(Emitter *emitter) {
    static const char *const NAMES[] = {
        [ACCESS_ADD] = "add",       [ACCESS_MIN] = "min",
        [ACCESS_MAX] = "max",       [ACCESS_AND] = "and",
        [ACCESS_OR] = "or",         [ACCESS_XOR] = "xor",
        [ACCESS_INCREMENT] = "inc", [ACCESS_DECREMENT] = "dec",
        [ACCESS_EXCHANGE] = "exch", [ACCESS_COMPARE_AND_SWAP] = "cas"};
    size_t kind = ACCESS_ADD;
    while (kind < G_N_ELEMENTS(NAMES) && !emitter_has(emitter, NAMES[kind]))
        kind++;
    if (kind == G_N_ELEMENTS(NAMES))
        return emitter_unsupported(emitter);
    size_t address_index = emitter_is(emitter, "atom");
    Transfer transfer = describe(emitter, (AccessKind)kind, address_index);
    unsigned operands = kind == ACCESS_COMPARE_AND_SWAP ? 2 : 1;
    for (unsigned i = 0; i < operands; i++)
        transfer.values[i] = emitter_read(emitter, address_index + 1 + i);
    call_host(emitter, &transfer, operands);
    if (!address_index)
        return NULL;
    return simd_load(emitter->simd, simd_vector_type(emitter->simd, transfer.bits),
                     data_row(emitter, 0));
}

// An access that names a space ignores the upper half of its address, so only the way to a generic
// address has work to do.
static Value emit_convert_address(Emitter *emitter) {
    Value address = emitter_read(emitter, 1);
    return emitter_has(emitter, "to") ? address : in_window(emitter, address);
}

static Value emit_is_in_space(Emitter *emitter) {
    const Simd *simd = emitter->simd;
    Value number =
        simd_binary_with(simd, LLVMLShr, emitter_read_as(emitter, 1, "u64"), REGION_SHIFT);
    if (emitter_has(emitter, "global"))
        return simd_compare_with(simd, LLVMIntUGT, number, REGION_SHARED);
    return simd_compare_with(simd, LLVMIntEQ, number,
                             emitter_has(emitter, "local") ? REGION_LOCAL : REGION_SHARED);
}

#define TYPES_MEMORY "b8 u8 s8 " TYPES_BITS " " TYPES_INTEGER " f32 f64"
#define TYPES_ATOMIC "b32 b64 u32 u64 s32 s64"
#define MODIFIERS_ORDER                                                                            \
    "global shared shared::cta relaxed acquire release acq_rel cta cluster gpu sys L2::"
#define MODIFIERS_MEMORY MODIFIERS_ORDER " local param param:: weak volatile cg cs v2 v4 v8 L1::"
#define MODIFIERS_UPDATE MODIFIERS_ORDER " add min max and or xor inc dec"

const Translation access_rules[] = {
    {"ld", TYPES_MEMORY, MODIFIERS_MEMORY " const nc ca lu cv", emit_load, NULL},
    {"ldu", TYPES_MEMORY, "global v2 v4", emit_load, NULL},
    {"st", TYPES_MEMORY, MODIFIERS_MEMORY " wb wt", emit_store, NULL},
    {"atom", TYPES_ATOMIC, MODIFIERS_UPDATE " exch cas", emit_atomic, NULL},
    {"red", TYPES_ATOMIC, MODIFIERS_UPDATE, emit_atomic, NULL},
    {"atom", "f32 f64", MODIFIERS_ORDER " add", emit_atomic, NULL},
    {"red", "f32 f64", MODIFIERS_ORDER " add", emit_atomic, NULL},
    {"cvta", "u64", "to global shared shared::cta local const param param::", emit_convert_address,
     NULL},
    {"cvta", "u32", "to shared shared::cta local const param", emit_convert_address, NULL},
    {"isspacep", NULL, "global local shared shared::cta", emit_is_in_space, NULL},
    {0},
};
