#include "harness/jit/summary.h"

#include "harness/ptx/ptx.h"

#include <string.h>

typedef bool Test(const PtxInstruction *instruction);

static bool is_approximate(const PtxInstruction *instruction) {
    return ptx_has_modifier(instruction, "approx") || ptx_has_modifier(instruction, "full");
}

static bool is_flushing(const PtxInstruction *instruction) {
    return ptx_has_modifier(instruction, "ftz");
}

static bool is_fused(const PtxInstruction *instruction) {
    return (g_str_equal(instruction->opcode, "fma") || g_str_equal(instruction->opcode, "mad")) &&
           instruction->type_count > 0 && ptx_is_float(instruction->types[0]);
}

static int compare_names(const void *a, const void *b) {
    return strcmp((*(PtxInstruction *const *)a)->name, (*(PtxInstruction *const *)b)->name);
}

// `instructions` is sorted by name.
static char *list_kind(const GPtrArray *instructions, Test *test, size_t *count) {
    GString *names = g_string_new("");
    for (guint first = 0, end = 0; first < instructions->len; first = end) {
        while (end < instructions->len &&
               compare_names(&instructions->pdata[first], &instructions->pdata[end]) == 0)
            end++;
        const PtxInstruction *instruction = instructions->pdata[first];
        if (!test(instruction))
            continue;
        *count += end - first;
        g_string_append_printf(names, "%s%u %s", names->len ? ", " : "", end - first,
                               instruction->name);
    }
    return g_string_free(names, FALSE);
}

PtxSummary *ptx_summary_new(const char *ptx, GError **error) {
    g_autoptr(PtxModule) module = ptx_parse(ptx, error);
    if (!module)
        return NULL;
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (guint i = 0; i < module->functions->len; i++) {
        const PtxFunction *function = module->functions->pdata[i];
        g_ptr_array_extend(all, function->instructions, NULL, NULL);
    }
    g_ptr_array_sort(all, compare_names);
    PtxSummary *summary = g_new0(PtxSummary, 1);
    summary->instructions = all->len;
    summary->approximate_names = list_kind(all, is_approximate, &summary->approximate);
    summary->flushing_names = list_kind(all, is_flushing, &summary->flushing);
    summary->fused_names = list_kind(all, is_fused, &summary->fused);
    return summary;
}

void ptx_summary_free(PtxSummary *summary) {
    if (!summary)
        return;
    g_free(summary->approximate_names);
    g_free(summary->flushing_names);
    g_free(summary->fused_names);
    g_free(summary);
}

static char *kind_line(const char *kind, size_t count, const char *names) {
    return count ? g_strdup_printf("%s: %zu (%s)", kind, count, names)
                 : g_strdup_printf("%s: none", kind);
}

char **ptx_summary_lines(const PtxSummary *summary) {
    char *lines[] = {
        g_strdup_printf("instructions: %zu", summary->instructions),
        kind_line("approximate", summary->approximate, summary->approximate_names),
        kind_line("flushing", summary->flushing, summary->flushing_names),
        kind_line("fused", summary->fused, summary->fused_names),
        NULL,
    };
    return g_memdup2(lines, sizeof lines);
}
