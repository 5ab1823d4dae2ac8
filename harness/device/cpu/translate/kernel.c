// Lays out a kernel's parameters and its local and shared memory, and emits each of its functions.
//
// No function is recursive, so each has one fixed place in local memory, its parameters included.
#include "harness/device/cpu/translate/emitter.h"

enum { MAX_CALL_DEPTH = 64 };

// The longest chain of calls from `function`, which is already `depth` calls deep.
static size_t call_height(Emitter *emitter, const PtxFunction *function, size_t depth,
                          GHashTable *heights) {
    size_t height = GPOINTER_TO_SIZE(g_hash_table_lookup(heights, function));
    if (depth + height > MAX_CALL_DEPTH)
        ptx_error(&emitter->error, function->line,
                  "'%.60s' is recursive or more than %d calls deep, which the CPU device does not "
                  "support",
                  function->name, MAX_CALL_DEPTH);
    if (height)
        return height;
    for (size_t i = 0; i < function->instructions->len; i++) {
        const PtxInstruction *instruction = function->instructions->pdata[i];
        for (size_t j = 0; j < instruction->operand_count && !emitter->error; j++) {
            const PtxFunction *callee = instruction->operands[j].function;
            size_t below = callee ? call_height(emitter, callee, depth + 1, heights) : 0;
            height = MAX(height, below);
        }
    }
    g_hash_table_insert(heights, (void *)function, GSIZE_TO_POINTER(height + 1));
    return height + 1;
}

static void place_parameters(Emitter *emitter) {
    KernelLayout *layout = emitter->layout;
    const GPtrArray *parameters = layout->entry->parameters;
    layout->parameter_offsets = g_new(size_t, parameters->len);
    for (size_t i = 0; i < parameters->len; i++) {
        size_t offset = ptx_append_variable(&layout->parameter_bytes, parameters->pdata[i]);
        layout->parameter_offsets[i] = offset;
        g_hash_table_insert(emitter->addresses, parameters->pdata[i],
                            (void *)(REGION_ADDRESS(REGION_PARAMETERS) + offset));
    }
    if (layout->parameter_bytes > WARP_MAX_PARAMETER_BYTES)
        ptx_error(&emitter->error, layout->entry->line, "the parameters take more than %d bytes",
                  WARP_MAX_PARAMETER_BYTES);
}

// Each starts a word, since a call copies whole words.
static void place_locals(Emitter *emitter, const GPtrArray *variables) {
    size_t *bytes = &emitter->layout->local_bytes;
    for (size_t i = 0; i < variables->len; i++) {
        const PtxVariable *variable = variables->pdata[i];
        if (variable->space != PTX_LOCAL && variable->space != PTX_PARAM)
            continue;
        size_t offset = ptx_append_variable(bytes, variable);
        *bytes += -*bytes % WORD_BYTES;
        g_hash_table_insert(emitter->addresses, (void *)variable,
                            (void *)(REGION_ADDRESS(REGION_LOCAL) + offset));
        if (*bytes > WARP_MAX_LOCAL_BYTES)
            ptx_error(&emitter->error, variable->line,
                      "a thread needs more than %d KiB of local memory",
                      WARP_MAX_LOCAL_BYTES >> 10);
    }
}

// Every .extern array starts where the others end.
static void place_shared(Emitter *emitter) {
    KernelLayout *layout = emitter->layout;
    g_autoptr(GPtrArray) variables = ptx_shared_variables(layout->entry);
    PtxVariable dynamic = {.alignment = 1};
    for (size_t i = 0; i < variables->len; i++) {
        const PtxVariable *variable = variables->pdata[i];
        if (variable->is_extern)
            dynamic.alignment = MAX(dynamic.alignment, variable->alignment);
        else
            g_hash_table_insert(emitter->addresses, (void *)variable,
                                (void *)(REGION_ADDRESS(REGION_SHARED) +
                                         ptx_append_variable(&layout->shared_bytes, variable)));
    }
    uint64_t end =
        REGION_ADDRESS(REGION_SHARED) + ptx_append_variable(&layout->shared_bytes, &dynamic);
    for (size_t i = 0; i < variables->len; i++)
        if (((const PtxVariable *)variables->pdata[i])->is_extern)
            g_hash_table_insert(emitter->addresses, variables->pdata[i], (void *)end);
    if (layout->shared_bytes > WARP_MAX_STATIC_SHARED_BYTES)
        ptx_error(&emitter->error, layout->entry->line,
                  "a block declares more than %d KiB of shared memory",
                  WARP_MAX_STATIC_SHARED_BYTES >> 10);
}

static void declare(Emitter *emitter, const PtxFunction *source, const char *symbol) {
    const Simd *simd = emitter->simd;
    bool is_kernel = source == emitter->layout->entry;
    LLVMTypeRef parameters[] = {simd_pointer_type(simd), simd_integer_type(simd, 64)};
    Value function =
        LLVMAddFunction(simd->module, is_kernel ? symbol : "callee",
                        LLVMFunctionType(simd_integer_type(simd, 32), parameters, 2, false));
    g_hash_table_insert(emitter->functions, (void *)source, function);
    place_locals(emitter, source->variables);
    if (!is_kernel) {
        LLVMSetLinkage(function, LLVMInternalLinkage);
        place_locals(emitter, source->parameters);
        place_locals(emitter, source->results);
    }
}

bool translate_kernel(LLVMModuleRef module, const char *symbol, const PtxFunction *entry,
                      const Globals *globals, const Routines *routines, KernelLayout *layout,
                      GError **error) {
    *layout = (KernelLayout){.entry = entry,
                             .details = g_ptr_array_new_with_free_func(g_free),
                             .counters = g_ptr_array_new_with_free_func(g_free),
                             .host_pointers = g_ptr_array_new()};
    LLVMContextRef context = LLVMGetModuleContext(module);
    Simd simd = {.module = module,
                 .context = context,
                 .builder = LLVMCreateBuilderInContext(context),
                 .host_pointers = layout->host_pointers};
    simd.host_table = LLVMAddGlobal(module, simd_pointer_type(&simd), TRANSLATE_HOST_TABLE);
    LLVMSetInitializer(simd.host_table, LLVMConstNull(simd_pointer_type(&simd)));
    g_autoptr(GHashTable) addresses = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) heights = g_hash_table_new(NULL, NULL);
    Emitter emitter = {.simd = &simd,
                       .globals = globals,
                       .routines = routines,
                       .layout = layout,
                       .addresses = addresses,
                       .functions = functions};

    call_height(&emitter, entry, 0, heights);
    place_parameters(&emitter);
    place_shared(&emitter);
    g_autoptr(GPtrArray) sources = ptx_reachable(entry);
    for (size_t i = 0; i < sources->len; i++)
        declare(&emitter, sources->pdata[i], symbol);
    bool shares_local_addresses = ptx_count(entry, "cvta.local") > 0;
    for (size_t i = 0; i < sources->len && !emitter.error; i++) {
        g_autoptr(Flow) flow = flow_new(sources->pdata[i], shares_local_addresses, &emitter.error);
        if (flow)
            emitter_function(&emitter, flow, g_hash_table_lookup(functions, sources->pdata[i]));
    }
    LLVMDisposeBuilder(simd.builder);
    if (emitter.error)
        g_propagate_error(error, emitter.error);
    return !emitter.error;
}

void translate_clear_layout(KernelLayout *layout) {
    g_free(layout->parameter_offsets);
    g_ptr_array_unref(layout->details);
    g_ptr_array_unref(layout->counters);
    g_ptr_array_unref(layout->host_pointers);
}
