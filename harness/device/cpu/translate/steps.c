// Finds the registers that are a linear function of the lane. Each is taken to be one until an
// instruction that writes it shows otherwise, which lets an index that a loop advances stay one.
#include "harness/device/cpu/translate/flow.h"

// In rising order, so that what is known of a result is the greatest of what is known of its terms.
typedef enum Linearity { LINEAR, NOT_YET_WRITTEN, IRREGULAR } Linearity;

typedef struct Progression {
    Linearity linearity;
    uint64_t step;
    bool is_thread; // %tid.x itself, which is too small to wrap round in any width
} Progression;

static Progression shape_of(const Progression *shapes, const PtxInstruction *instruction,
                            size_t index) {
    const PtxOperand *operand =
        index < instruction->operand_count ? &instruction->operands[index] : NULL;
    if (!operand || operand->kind == PTX_OPERAND_LIST)
        return (Progression){.linearity = IRREGULAR};
    if (operand->kind == PTX_OPERAND_REGISTER)
        return shapes[operand->index];
    if (operand->kind != PTX_OPERAND_SPECIAL)
        return (Progression){0};
    if (g_str_equal(operand->name, "%tid.x"))
        return (Progression){.step = 1, .is_thread = true};
    return (Progression){.linearity = flow_special_varies(operand->name) ? IRREGULAR : LINEAR};
}

static Progression widened(Progression shape) {
    bool may_wrap = shape.linearity == LINEAR && shape.step && !shape.is_thread;
    return (Progression){may_wrap ? IRREGULAR : shape.linearity, shape.step, false};
}

static Progression sum(Progression a, Progression b, bool subtracts) {
    return (Progression){MAX(a.linearity, b.linearity),
                         subtracts ? a.step - b.step : a.step + b.step, false};
}

// Of operands 1 and 2, by mul, mad or shl. A step can be multiplied only by a literal.
static Progression product(const Progression *shapes, const PtxInstruction *instruction) {
    Progression a = shape_of(shapes, instruction, 1), b = shape_of(shapes, instruction, 2);
    if (ptx_has_modifier(instruction, "wide"))
        a = widened(a);
    Linearity linearity = MAX(a.linearity, b.linearity);
    if (linearity != LINEAR || (!a.step && !b.step))
        return (Progression){.linearity = linearity};
    const PtxOperand *factor = &instruction->operands[2];
    bool shifts = ptx_is(instruction, "shl");
    if (factor->kind != PTX_OPERAND_INTEGER || factor->value >= (shifts ? 32 : INT32_MAX))
        return (Progression){.linearity = IRREGULAR};
    return (Progression){.step = shifts ? a.step << factor->value : a.step * factor->value};
}

static Progression result_of(const Progression *shapes, const PtxInstruction *instruction) {
    const PtxType *to = instruction->types[0],
                  *from = instruction->type_count == 2 ? instruction->types[1] : to;
    Progression first = shape_of(shapes, instruction, 1);
    if (!to || to->bits < 32 || from->bits < 32 || to->half || ptx_is_float(to) ||
        ptx_is_float(from) || ptx_modifier_among(instruction, "sat cc hi"))
        return (Progression){.linearity = IRREGULAR};
    if (ptx_is(instruction, "mov") ||
        (ptx_is(instruction, "cvta") && ptx_has_modifier(instruction, "global")))
        return first;
    if (ptx_is(instruction, "cvt") && to->bits == 64)
        return from->bits == 64 ? first : widened(first);
    if (ptx_is(instruction, "add sub"))
        return sum(first, shape_of(shapes, instruction, 2), ptx_is(instruction, "sub"));
    if (ptx_is(instruction, "mul shl"))
        return product(shapes, instruction);
    if (ptx_is(instruction, "mad"))
        return sum(product(shapes, instruction), shape_of(shapes, instruction, 3), false);
    return (Progression){.linearity = IRREGULAR};
}

// Takes in one more way in which a register is written. Tells whether that changed its shape.
static bool merge(Progression *known, Progression written) {
    if (written.linearity == NOT_YET_WRITTEN || known->linearity == IRREGULAR)
        return false;
    if (known->linearity == LINEAR && written.linearity == LINEAR) {
        if (known->step == written.step && (written.is_thread || !known->is_thread))
            return false;
        written.linearity = known->step == written.step ? LINEAR : IRREGULAR;
    }
    *known = written;
    return true;
}

static bool update_block(const Flow *flow, const Block *block, Progression *shapes) {
    bool changed = false;
    for (size_t i = block->first; i < block->end; i++) {
        const PtxInstruction *instruction = flow->function->instructions->pdata[i];
        const PtxOperand *result = instruction->operands;
        for (size_t j = 0; ptx_has_result(instruction) && j < MAX(result->element_count, 1); j++) {
            const PtxOperand *written = result->element_count ? &result->elements[j] : result;
            if (written->kind != PTX_OPERAND_REGISTER || !set_has(flow->varying, written->index))
                continue;
            bool is_blended =
                set_has(block->live_out, written->index) && set_has(block->kept, written->index);
            Progression shape = is_blended || written != result
                                    ? (Progression){.linearity = IRREGULAR}
                                    : result_of(shapes, instruction);
            // Steps may cancel, as in i - tid. That is held as a vector, so nothing can build on
            // it.
            if (shape.linearity == LINEAR && !shape.step)
                shape.linearity = IRREGULAR;
            changed |= merge(&shapes[written->index], shape);
        }
    }
    return changed;
}

void flow_find_steps(Flow *flow) {
    g_autofree Progression *shapes = g_new0(Progression, flow->register_count);
    const Block *entry = flow->blocks->pdata[0];
    SET_FOR_EACH (index, flow->varying, flow->register_count)
        shapes[index].linearity = set_has(entry->live_in, index) ? IRREGULAR : NOT_YET_WRITTEN;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < flow->blocks->len; i++)
            changed |= update_block(flow, flow->blocks->pdata[i], shapes);
    }
    flow->steps = g_new(uint64_t, flow->register_count);
    for (size_t i = 0; i < flow->register_count; i++)
        flow->steps[i] = shapes[i].linearity == LINEAR ? shapes[i].step : 0;
}
