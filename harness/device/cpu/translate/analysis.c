// Which registers are live where, where lanes may wait, and so which registers differ between
// lanes.
//
// A write must spare the lanes that are not running only if they still need the old value. Most
// writes therefore cost no blend, and a register that is written only from values which all lanes
// share, and never with a blend, is a scalar.
#include "harness/device/cpu/translate/flow.h"

#include <string.h>

// The registers that one instruction reads and writes.
typedef struct Effects {
    GArray *reads, *writes; // of size_t
    bool varies;            // whatever it reads
} Effects;

// NOLINTBEGIN(bugprone-macro-parentheses): `index` is declared
#define FOR_EACH_REGISTER(index, array)                                                            \
    for (const size_t *index = (const size_t *)(array)->data, *end_ = (index) + (array)->len;      \
         (index) < end_; (index)++)
// NOLINTEND(bugprone-macro-parentheses)

static size_t set_words(size_t size) {
    return size / 64 + 1;
}

static Set set_new(size_t size) {
    return g_new0(uint64_t, set_words(size));
}

// These two tell whether the set grew.
static bool set_add(Set set, size_t member) {
    bool is_new = !set_has(set, member);
    set[member / 64] |= UINT64_C(1) << (member % 64);
    return is_new;
}

static bool set_add_all(Set set, const uint64_t *more, size_t size) {
    uint64_t added = 0;
    for (size_t i = 0; i < set_words(size); i++) {
        added |= more[i] & ~set[i];
        set[i] |= more[i];
    }
    return added != 0;
}

bool flow_names_space(const PtxInstruction *instruction, const char *space) {
    for (size_t i = 0; i < instruction->modifier_count; i++)
        if (g_str_has_prefix(instruction->modifiers[i], space))
            return true;
    return false;
}

bool flow_is_local(const Flow *flow, const PtxInstruction *instruction) {
    for (size_t i = 0; i < instruction->operand_count; i++) {
        const PtxVariable *variable = instruction->operands[i].variable;
        if (!variable || !instruction->operands[i].is_address)
            continue;
        if (variable->space != PTX_PARAM)
            return variable->space == PTX_LOCAL;
        return !flow->function->is_entry ||
               !g_ptr_array_find(flow->function->parameters, variable, NULL);
    }
    return flow_names_space(instruction, "local") ||
           (flow_names_space(instruction, "param") && !flow->function->is_entry);
}

bool flow_loads_private(const Flow *flow, const PtxInstruction *instruction) {
    return flow_is_local(flow, instruction) ||
           (flow->shares_local_addresses && !flow_names_space(instruction, "global") &&
            !flow_names_space(instruction, "shared") && !flow_names_space(instruction, "const") &&
            !flow_names_space(instruction, "param"));
}

bool flow_special_varies(const char *name) {
    return ptx_is_listed(name, "%tid.x %warpid") || g_str_has_prefix(name, "%lane");
}

static void note_operand(Effects *effects, GArray *registers, const PtxOperand *operand) {
    if (operand->kind == PTX_OPERAND_REGISTER)
        g_array_append_val(registers, operand->index);
    if (operand->kind == PTX_OPERAND_SPECIAL)
        effects->varies |= flow_special_varies(operand->name);
    for (size_t i = 0; i < operand->element_count; i++)
        note_operand(effects, registers, &operand->elements[i]);
}

static void find_effects(const Flow *flow, size_t index, Effects *effects) {
    const PtxInstruction *instruction = flow->function->instructions->pdata[index];
    g_array_set_size(effects->reads, 0);
    g_array_set_size(effects->writes, 0);
    effects->varies = ptx_is(instruction, "atom") || flow_is_meeting(instruction) ||
                      (ptx_is(instruction, "ld ldu") && flow_loads_private(flow, instruction));
    for (size_t i = 0; i < instruction->operand_count; i++) {
        const PtxOperand *operand = &instruction->operands[i];
        bool is_result = i == 0 && ptx_has_result(instruction);
        note_operand(effects, is_result ? effects->writes : effects->reads, operand);
    }
    if (ptx_is(instruction, "addc subc madc"))
        g_array_append_val(effects->reads, flow->carry);
    if (ptx_has_modifier(instruction, "cc"))
        g_array_append_val(effects->writes, flow->carry);
}

// The operand that decides where a block's lanes go, or NULL.
static const PtxOperand *selector_of(const Block *block) {
    if (block->exit == EXIT_GUARD)
        return block->branch->guard;
    return block->exit == EXIT_SWITCH ? &block->branch->operands[0] : NULL;
}

static bool update_liveness(const Flow *flow, Block *block, Effects *effects, Set live) {
    size_t count = flow->register_count;
    for (size_t i = 0; i < block->successors->len; i++)
        set_add_all(block->live_out, ((const Block *)block->successors->pdata[i])->live_in, count);
    memcpy(live, block->live_out, set_words(count) * sizeof *live);
    const PtxOperand *selector = selector_of(block);
    if (selector && selector->kind == PTX_OPERAND_REGISTER)
        set_add(live, selector->index);
    for (size_t i = block->end; i-- > block->first;) {
        find_effects(flow, i, effects);
        FOR_EACH_REGISTER (written, effects->writes)
            live[*written / 64] &= ~(UINT64_C(1) << (*written % 64));
        FOR_EACH_REGISTER (read, effects->reads)
            set_add(live, *read);
    }
    return set_add_all(block->live_in, live, count);
}

// Records that lanes may be at both blocks at once, so that the later waits for the earlier.
static bool meet(const Flow *flow, Block *one, Block *other) {
    Block *earlier = one->position < other->position ? one : other;
    const Block *later = earlier == one ? other : one;
    if (one == other || !set_add(earlier->waiting, later->position))
        return false;
    set_add_all(earlier->kept, later->live_in, flow->register_count);
    return true;
}

static bool update_waiting(const Flow *flow, Block *block) {
    bool changed = false;
    for (size_t i = 0; i < block->successors->len; i++) {
        Block *next = block->successors->pdata[i];
        for (size_t j = 0; j < i && block->diverges; j++)
            changed |= meet(flow, next, block->successors->pdata[j]);
        SET_FOR_EACH (position, block->waiting, flow->blocks->len)
            changed |= meet(flow, next, flow->blocks->pdata[position]);
    }
    return changed;
}

static bool update_varying(Flow *flow, Block *block, Effects *effects) {
    bool changed = false;
    for (size_t i = block->first; i < block->end; i++) {
        find_effects(flow, i, effects);
        FOR_EACH_REGISTER (read, effects->reads)
            effects->varies |= set_has(flow->varying, *read);
        FOR_EACH_REGISTER (written, effects->writes)
            if (effects->varies ||
                (set_has(block->live_out, *written) && set_has(block->kept, *written)))
                changed |= set_add(flow->varying, *written);
    }
    const PtxOperand *selector = selector_of(block);
    block->diverges =
        selector && (block->exit == EXIT_SWITCH || set_has(flow->varying, selector->index));
    return changed;
}

// Whether a NaN among the operands gives the result its sign. That takes in all f64 arithmetic,
// which is followed only where there is a copysign to show it, since libdevice looks at most f64
// values.
static bool passes_nan_on(const PtxInstruction *instruction, bool copies_f64_signs) {
    const PtxType *to = instruction->types[0],
                  *from = instruction->types[instruction->type_count - 1];
    if (ptx_is(instruction, "cvt") && ptx_is_float(to) && ptx_is_float(from))
        return to->bits == 64 || from->bits == 64 || from->kind == PTX_BFLOAT ||
               !instruction->modifier_count;
    return ptx_is(instruction, "mov selp") ||
           (copies_f64_signs && to == ptx_type("f64") && !ptx_is(instruction, "copysign"));
}

static bool update_inspected(Flow *flow, const Block *block, Effects *effects,
                             bool copies_f64_signs) {
    bool changed = false;
    for (size_t i = block->end; i-- > block->first;) {
        const PtxInstruction *instruction = flow->function->instructions->pdata[i];
        const PtxType *type =
            instruction->type_count ? instruction->types[instruction->type_count - 1] : NULL;
        if (!type || (ptx_is(instruction, "st") && type->bits == 64))
            continue;
        find_effects(flow, i, effects);
        bool copies = passes_nan_on(instruction, copies_f64_signs);
        bool inspects = !copies && (!ptx_is_float(type) || ptx_is(instruction, "copysign st") ||
                                    ptx_has_modifier(instruction, "rna"));
        FOR_EACH_REGISTER (written, effects->writes)
            inspects |= copies && set_has(flow->inspected, *written);
        FOR_EACH_REGISTER (read, effects->reads)
            changed |= inspects && set_add(flow->inspected, *read);
    }
    return changed;
}

void flow_analyze(Flow *flow) {
    size_t count = flow->blocks->len;
    Block **blocks = (Block **)flow->blocks->pdata;
    flow->varying = set_new(flow->register_count);
    flow->inspected = set_new(flow->register_count);
    for (size_t i = 0; i < count; i++) {
        blocks[i]->live_in = set_new(flow->register_count);
        blocks[i]->live_out = set_new(flow->register_count);
        blocks[i]->kept = set_new(flow->register_count);
        blocks[i]->waiting = set_new(count);
    }
    g_autoptr(GArray) reads = g_array_sized_new(false, false, sizeof(size_t), 8);
    g_autoptr(GArray) writes = g_array_sized_new(false, false, sizeof(size_t), 8);
    g_autofree Set scratch = set_new(flow->register_count);
    Effects effects = {.reads = reads, .writes = writes};
    bool copies_f64_signs = ptx_count(flow->function, "copysign.f64") > 0;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = count; i-- > 0;) {
            changed |= update_liveness(flow, blocks[i], &effects, scratch);
            changed |= update_inspected(flow, blocks[i], &effects, copies_f64_signs);
        }
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < count; i++) {
            changed |= update_varying(flow, blocks[i], &effects);
            changed |= update_waiting(flow, blocks[i]);
        }
    }
}
