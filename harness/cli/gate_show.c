#include "harness/cli/gate_show.h"

#include "harness/engine/job.h"

#include <string.h>

Reproducer gate_reproducer(const Results *results) {
    const char *library = results_run(results, "libdevice");
    bool is_installed = g_str_equal(results_run(results, "libdevice_sha256"),
                                    results_run(results, "yardstick_sha256"));
    return (Reproducer){.line = plan_eval_line, .library = is_installed ? NULL : library};
}

static void show_table(Terminal *terminal, const Comparison *comparison) {
    g_autoptr(Table) table = table_new("");
    bool lower_bounds = false;
    for (guint i = 0; i < comparison->cases->len; i++) {
        const CaseChange *change = comparison->cases->pdata[i];
        g_autofree char *ulp = case_change_figure(change, "max_ulp");
        g_autofree char *misrounded = case_change_figure(change, "misrounded");
        g_autofree char *detail = case_change_detail(change);
        Row *row = table_add_row(table);
        row_set(row, "op", row_get(change->measured, "op"));
        row_set(row, "dtype", row_get(change->measured, "dtype"));
        if (!row_is(change->measured, "mode", "default"))
            row_set(row, "mode", row_get(change->measured, "mode"));
        row_set(row, "verdict", change_name(change->change));
        row_set(row, "max_ulp", ulp);
        row_set(row, "misrounded", misrounded);
        row_set(row, "detail", detail);
        lower_bounds |= strstr(ulp, ">=") != NULL;
    }
    terminal_table(terminal, table, "op,dtype,mode,verdict,max_ulp,misrounded,detail");
    if (lower_bounds)
        terminal_line(terminal, "%s", job_lower_bound_legend);
}

static void show_failures(Terminal *terminal, const CaseChange *change) {
    terminal_line(terminal, "%s", "");
    for (guint i = 0; i < change->findings->len; i++) {
        const GateFinding *finding = change->findings->pdata[i];
        if (finding->effect != EFFECT_WORSE)
            continue;
        terminal_failure(terminal, "%s: %s", change->key, finding->text);
        if (finding->example)
            terminal_failure(terminal, "  %s", finding->example);
        if (finding->command)
            terminal_failure(terminal, "  %s", finding->command);
    }
}

void gate_show(Terminal *terminal, const Comparison *comparison) {
    g_autofree char *baseline = comparison_side(comparison->baseline);
    g_autofree char *current = comparison_side(comparison->current);
    terminal_line(terminal, "baseline  %s\ncurrent   %s\n", baseline, current);
    show_table(terminal, comparison);
    for (guint i = 0; i < comparison->cases->len; i++)
        if (change_fails(((const CaseChange *)comparison->cases->pdata[i])->change))
            show_failures(terminal, comparison->cases->pdata[i]);
    terminal_line(terminal, "%s", "");
    for (guint i = 0; i < comparison->notes->len; i++)
        terminal_line(terminal, "Note: %s", (const char *)comparison->notes->pdata[i]);
    g_autofree char *summary = comparison_summary(comparison);
    if (comparison_fails(comparison))
        terminal_failure(terminal, "Gate failed: %s", summary);
    else
        terminal_line(terminal, "Gate passed: %s", summary);
}
