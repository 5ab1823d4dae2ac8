// PTX: any text is parsed or refused, and each kernel has its cost counted, and is translated to
// valid IR or refused.
#include "harness/device/cpu/translate.h"
#include "harness/measure/speed/pipes.h"
#include "harness/ptx/ptxas.h"
#include "tests/fuzz/fuzz.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>

static void count_cost(const PtxFunction *entry) {
    g_autoptr(GHashTable) costless = pipes_find_free(entry);
    double counts[PIPES] = {0};
    for (guint i = 0; i < entry->instructions->len; i++)
        if (!g_hash_table_contains(costless, entry->instructions->pdata[i]))
            pipes_add(entry->instructions->pdata[i], 1, counts);
}

static void translate(const PtxFunction *entry, const Globals *globals) {
    static Routines *routines;
    if (!routines)
        routines = routines_new(NULL);
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext("", context);
    g_autoptr(GError) error = NULL;
    KernelLayout layout;
    if (translate_kernel(module, "kernel", entry, globals, routines, &layout, &error))
        LLVMVerifyModule(module, LLVMAbortProcessAction, NULL);
    else
        check_refusal(error);
    translate_clear_layout(&layout);
    LLVMContextDispose(context);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *text = text_of(data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(PtxModule) module = ptx_parse(text, &error);
    if (!module || !ptxas_check(module, &error)) {
        check_refusal(error);
        return 0;
    }
    ptxas_rewrite(module);
    g_autoptr(GHashTable) addresses = g_hash_table_new(NULL, NULL);
    Globals globals = {.addresses = addresses,
                       .constants = REGION_ADDRESS(REGION_FIRST_FREE),
                       .counts_blocks = size % 2};
    for (size_t i = 0; i < module->variables->len; i++)
        g_hash_table_insert(addresses, module->variables->pdata[i], (void *)globals.constants);
    for (size_t i = 0; i < module->functions->len; i++) {
        const PtxFunction *function = module->functions->pdata[i];
        if (!function->is_entry || !function->is_defined)
            continue;
        const char *doubt = ptxas_doubt(function);
        check(!doubt || g_utf8_validate(doubt, -1, NULL));
        count_cost(function);
        translate(function, &globals);
    }
    return 0;
}
