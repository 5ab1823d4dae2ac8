// Calls, and the instructions that end a thread or have no effect here. Branches are in blocks.c.
#include "harness/device/cpu/translate/emitter.h"

static Value local_rows(Emitter *emitter, const PtxVariable *variable) {
    const Simd *simd = emitter->simd;
    uint64_t offset = emitter_address_of(emitter, variable) & REGION_OFFSET_MASK;
    return simd_offset(simd, emitter_warp_member(emitter, simd_pointer_type(simd), local),
                       simd_constant(simd, 64, offset * LANES));
}

// Copies a call's own variables to the callee's parameters, or the callee's results back.
static void pass(Emitter *emitter, const PtxOperand *list, const GPtrArray *formals, bool is_back) {
    if ((list ? list->element_count : 0) != formals->len) {
        emitter_fail(emitter, "the function has %u %s", formals->len,
                     is_back ? "results" : "parameters");
        return;
    }
    for (size_t i = 0; list && i < formals->len; i++) {
        const PtxVariable *actual = list->elements[i].variable, *formal = formals->pdata[i];
        if (!actual || actual->bytes != formal->bytes ||
            emitter_address_of(emitter, actual) >> REGION_SHIFT != REGION_LOCAL) {
            emitter_fail(emitter, "'%.60s' is not a .param variable of %zu bytes",
                         list->elements[i].name, formal->bytes);
            return;
        }
        Value outside = local_rows(emitter, actual), inside = local_rows(emitter, formal);
        size_t bytes = (formal->bytes + -formal->bytes % WORD_BYTES) * LANES;
        LLVMBuildMemCpy(emitter->simd->builder, is_back ? outside : inside, 1,
                        is_back ? inside : outside, 1, simd_constant(emitter->simd, 64, bytes));
    }
}

static Value emit_trap(Emitter *emitter) {
    emitter_checked_call(emitter, simd_host_pointer(emitter->simd, (uintptr_t)warp_trap),
                         emitter->instruction);
    return NULL;
}

// Kernels print when they meet what they did not expect. The text is dropped, and the call gives 0.
static void emit_printf(Emitter *emitter, const PtxOperand *results) {
    const Simd *simd = emitter->simd;
    const PtxVariable *result =
        results && results->element_count == 1 ? results->elements[0].variable : NULL;
    if (result && result->bytes == WORD_BYTES &&
        emitter_address_of(emitter, result) >> REGION_SHIFT == REGION_LOCAL)
        LLVMBuildMemSet(simd->builder, local_rows(emitter, result), simd_constant(simd, 8, 0),
                        simd_constant(simd, 64, (uint64_t)WORD_BYTES * LANES), 1);
}

// call (results), function, (arguments); either list may be left out.
static Value emit_call(Emitter *emitter) {
    const PtxOperand *first = emitter_operand(emitter, 0);
    const PtxOperand *results = first->kind == PTX_OPERAND_LIST ? first : NULL;
    size_t next = results ? 1 : 0;
    const PtxFunction *callee = emitter_operand(emitter, next++)->function;
    const PtxOperand *arguments =
        next < emitter->instruction->operand_count ? emitter_operand(emitter, next) : NULL;
    if (!callee || callee->is_entry) {
        emitter_fail(emitter, "the CPU device supports only direct calls to functions");
    } else if (!callee->is_defined && g_str_equal(callee->name, "__assertfail")) {
        emit_trap(emitter);
    } else if (!callee->is_defined && g_str_equal(callee->name, "vprintf")) {
        emit_printf(emitter, results);
    } else if (!callee->is_defined) {
        emitter_fail(emitter, "'%.60s' is not defined in this PTX", callee->name);
    } else {
        pass(emitter, arguments, callee->parameters, false);
        emitter_checked_call(emitter, g_hash_table_lookup(emitter->functions, callee), NULL);
        pass(emitter, results, callee->results, true);
    }
    return NULL;
}

static Value emit_exit(Emitter *emitter) {
    if (!emitter->flow->function->is_entry)
        emitter_fail(emitter, "the CPU device supports this only in a kernel's own body");
    return NULL;
}

static Value emit_fence(Emitter *emitter) {
    LLVMBuildFence(emitter->simd->builder, LLVMAtomicOrderingSequentiallyConsistent, false, "");
    return NULL;
}

static Value emit_nothing(Emitter *emitter) {
    emitter->operands_used = emitter->instruction->operand_count;
    return NULL;
}

static Value emit_cache_policy(Emitter *emitter) {
    emit_nothing(emitter);
    return simd_constant(emitter->simd, 64, 0);
}

const Translation control_rules[] = {
    {"call", NULL, "uni", emit_call, NULL},
    {"ret", NULL, "uni", emit_nothing, NULL},
    {"exit", NULL, "", emit_exit, NULL},
    {"trap", NULL, "", emit_trap, NULL},
    {"membar", NULL, "cta gl sys", emit_fence, NULL},
    {"fence", NULL, "sc acq_rel acquire release cta cluster gpu sys", emit_fence, NULL},
    {"nanosleep", "u32", "", emit_nothing, NULL},
    {"prefetch", NULL, "global local L1 L2 L2::", emit_nothing, NULL},
    {"prefetchu", NULL, "L1", emit_nothing, NULL},
    {"applypriority", NULL, "global L2::", emit_nothing, NULL},
    // Launches here never overlap, so no kernel has to wait for the one before.
    {"griddepcontrol", NULL, "launch_dependents wait", emit_nothing, NULL},
    {"createpolicy", "b64", "fractional range cvt global L2 L2::", emit_cache_policy, NULL},
    {0},
};
