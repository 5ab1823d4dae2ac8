// A comparison as a table, with each failure and the verdict.
#include "harness/report/text.h"

#include "harness/report/gate_text.h"

#include <string.h>

static void print_table(const Printer *printer, const Comparison *comparison) {
    g_autoptr(Table) table = table_new("");
    bool lower_bounds = false;
    for (guint i = 0; i < comparison->cases->len; i++) {
        const CaseChange *change = comparison->cases->pdata[i];
        g_autofree char *ulp = case_change_max_ulp(change);
        g_autofree char *misrounded = case_change_misrounded(change);
        g_autofree char *detail = case_change_detail(change);
        Row *row = text_case_row(table, &change->named->record);
        row_set(row, "op", change->named->record.name);
        row_set(row, "verdict", change_name(change->change));
        row_set(row, "max_ulp", ulp);
        row_set(row, "misrounded", misrounded);
        row_set(row, "detail", detail);
        lower_bounds |= strstr(ulp, ">=") != NULL;
    }
    printer_table(printer, table, "op,dtype,mode,verdict,max_ulp,misrounded,detail");
    if (lower_bounds)
        printer_line(printer, "%s", text_lower_bound_legend);
}

static void print_failures(const Printer *printer, const Comparison *comparison,
                           const CaseChange *change) {
    printer_line(printer, "%s", "");
    for (guint i = 0; i < change->findings->len; i++) {
        const GateFinding *finding = change->findings->pdata[i];
        if (finding->effect != EFFECT_WORSE)
            continue;
        printer_failure(printer, "%s: %s", change->named->key, finding->text);
        g_auto(ShownExample) shown =
            example_show(finding->example, change->after, comparison->current);
        if (shown.words)
            printer_failure(printer, "  %s", shown.words);
        if (shown.command)
            printer_failure(printer, "  %s", shown.command);
    }
}

void text_comparison(const Printer *printer, const Comparison *comparison) {
    g_autofree char *baseline = comparison_side(comparison->baseline);
    g_autofree char *current = comparison_side(comparison->current);
    printer_line(printer, "baseline  %s\ncurrent   %s\n", baseline, current);
    print_table(printer, comparison);
    for (guint i = 0; i < comparison->cases->len; i++)
        if (change_fails(((const CaseChange *)comparison->cases->pdata[i])->change))
            print_failures(printer, comparison, comparison->cases->pdata[i]);
    printer_line(printer, "%s", "");
    for (guint i = 0; i < comparison->notes->len; i++)
        printer_line(printer, "Note: %s", (const char *)comparison->notes->pdata[i]);
    g_autofree char *summary = comparison_summary(comparison);
    if (comparison_fails(comparison))
        printer_failure(printer, "Gate failed: %s", summary);
    else
        printer_line(printer, "Gate passed: %s", summary);
}
