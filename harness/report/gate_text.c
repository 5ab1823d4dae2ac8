// A comparison in words, as a table, in Markdown and as JUnit XML.
#include "harness/gate/gate.h"
#include "harness/report/markup.h"

#include <inttypes.h>

const char *change_name(Change change) {
    static const char *const names[CHANGES] = {
        [CHANGE_WORSE] = "worse",
        [CHANGE_MISSING] = "missing",
        [CHANGE_ACCEPTED] = "accepted",
        [CHANGE_IMPROVED] = "improved",
        [CHANGE_NEW] = "new",
        [CHANGE_TOLERATED] = "changed",
        [CHANGE_NOT_WORSE] = "no worse",
        [CHANGE_NOT_COMPARED] = "not compared",
        [CHANGE_IDENTICAL] = "identical",
    };
    return names[change];
}

char *comparison_summary(const Comparison *comparison) {
    GString *text = g_string_new("");
    for (Change change = 0; change < CHANGES; change++)
        if (comparison->counts[change] > 0)
            g_string_append_printf(text, "%s%zu %s", text->len ? ", " : "",
                                   comparison->counts[change], change_name(change));
    return g_string_free(text, false);
}

static const char *cell_of(const Row *row, const char *column) {
    return row ? row_get(row, column) : "";
}

char *accuracy_figure(const Row *accuracy, const char *column) {
    const char *text = cell_of(accuracy, column);
    uint64_t count;
    if (!*text)
        return g_strdup("");
    if (g_str_equal(column, "max_ulp"))
        return g_strconcat(row_is(accuracy, "coverage", "exhaustive") ? "" : ">=", text, NULL);
    return row_count(accuracy, column, &count, NULL) ? g_strdup_printf("%" PRIu64, count)
                                                     : g_strdup(text);
}

char *case_change_figure(const CaseChange *change, const char *column) {
    g_autofree char *before = accuracy_figure(change->before, column);
    g_autofree char *after = accuracy_figure(change->after, column);
    // A count over other inputs is not the same figure.
    if (change->before && change->after && g_str_equal(column, "misrounded") &&
        row_number_or(change->before, "inputs", 0) != row_number_or(change->after, "inputs", 0))
        return g_strdup("");
    if (!*before || !*after || g_str_equal(before, after))
        return g_strdup(*after ? after : before);
    return g_strdup_printf("%s -> %s", before, after);
}

char *comparison_side(const CaseIndex *side) {
    const Results *results = side->results;
    GString *text = g_string_new(results_run(results, "device"));
    if (*results_run(results, "llvm"))
        g_string_append_printf(text, "%sLLVM %s", text->len ? ", " : "",
                               results_run(results, "llvm"));
    if (*results_run(results, "libdevice"))
        g_string_append_printf(text, "%s%s (SHA-256 %.12s)", text->len ? ", " : "",
                               results_run(results, "libdevice"),
                               results_run(results, "libdevice_sha256"));
    return g_string_free(text, false);
}

char *case_change_detail(const CaseChange *change) {
    GString *text = g_string_new("");
    Effect chief = change->change == CHANGE_IMPROVED ? EFFECT_BETTER : EFFECT_WORSE;
    for (guint i = 0; i < change->findings->len && change->change != CHANGE_MISSING; i++) {
        const GateFinding *finding = change->findings->pdata[i];
        if (finding->effect == chief)
            g_string_append_printf(text, "%s%s", text->len ? ", " : "", finding->check);
    }
    for (guint i = 0; i < change->findings->len; i++) {
        const GateFinding *finding = change->findings->pdata[i];
        if (finding->effect == EFFECT_REMARK)
            g_string_append_printf(text, "%s%s", text->len ? "; " : "", finding->text);
    }
    return g_string_free(text, false);
}

Table *comparison_table(const Comparison *comparison) {
    static const char *const keys[] = {"op", "dtype", "mode"};
    static const char *const figures[] = {"max_ulp", "misrounded", "digest"};
    Table *table = table_new("op,dtype,mode,verdict");
    for (guint i = 0; i < comparison->cases->len; i++) {
        const CaseChange *change = comparison->cases->pdata[i];
        Row *row = table_add_row(table);
        for (size_t k = 0; k < G_N_ELEMENTS(keys); k++)
            row_set(row, keys[k], row_get(change->measured, keys[k]));
        row_set(row, "verdict", change_name(change->change));
        for (size_t k = 0; k < G_N_ELEMENTS(figures); k++) {
            g_autofree char *column = g_strconcat("baseline_", figures[k], NULL);
            row_set(row, column, cell_of(change->before, figures[k]));
            row_set(row, figures[k], cell_of(change->after, figures[k]));
        }
        g_autofree char *detail = case_change_detail(change);
        row_set(row, "detail", detail);
    }
    return table;
}

static void markdown_failure(GString *out, const CaseChange *change) {
    for (guint i = 0; i < change->findings->len; i++) {
        const GateFinding *finding = change->findings->pdata[i];
        if (finding->effect != EFFECT_WORSE)
            continue;
        g_string_append(out, "- **Case ");
        markdown_append(out, change->key);
        g_string_append(out, "**: ");
        markdown_append(out, finding->text);
        if (finding->example) {
            g_string_append(out, "; ");
            markdown_append(out, finding->example);
        }
        g_string_append_c(out, '\n');
        if (finding->command)
            markdown_append_code(out, finding->command);
    }
}

// The rows of the cases that are identical, or of those that are not.
static void markdown_table(GString *out, const Comparison *comparison, bool identical) {
    g_string_append(out, "| case | verdict | max ULP | misrounded | detail |\n"
                         "|---|---|---|---|---|\n");
    for (guint i = 0; i < comparison->cases->len; i++) {
        const CaseChange *change = comparison->cases->pdata[i];
        if ((change->change == CHANGE_IDENTICAL) != identical)
            continue;
        g_autofree char *ulp = case_change_figure(change, "max_ulp");
        g_autofree char *misrounded = case_change_figure(change, "misrounded");
        g_autofree char *detail = case_change_detail(change);
        const char *cells[] = {change->key, change_name(change->change), ulp, misrounded, detail};
        for (size_t k = 0; k < G_N_ELEMENTS(cells); k++) {
            g_string_append(out, "| ");
            markdown_append(out, cells[k]);
            g_string_append_c(out, ' ');
        }
        g_string_append(out, "|\n");
    }
    g_string_append_c(out, '\n');
}

static void markdown_side(GString *out, const char *title, const CaseIndex *side) {
    g_autofree char *text = comparison_side(side);
    g_string_append_printf(out, "\n%s: ", title);
    markdown_append(out, text);
    g_string_append_c(out, '\n');
}

char *comparison_markdown(const Comparison *comparison) {
    GString *out = g_string_new("");
    g_autofree char *summary = comparison_summary(comparison);
    size_t identical = comparison->counts[CHANGE_IDENTICAL];
    g_string_append_printf(out, "## ulpbench gate %s: %s\n\n",
                           comparison_fails(comparison) ? "failed" : "passed", summary);
    if (identical < comparison->cases->len)
        markdown_table(out, comparison, false);
    for (guint i = 0; i < comparison->cases->len; i++)
        if (change_fails(((const CaseChange *)comparison->cases->pdata[i])->change))
            markdown_failure(out, comparison->cases->pdata[i]);
    for (guint i = 0; i < comparison->notes->len; i++) {
        g_string_append(out, "\nNote: ");
        markdown_append(out, comparison->notes->pdata[i]);
        g_string_append_c(out, '\n');
    }
    markdown_side(out, "Baseline", comparison->baseline);
    markdown_side(out, "Current", comparison->current);
    if (identical > 0) {
        g_string_append_printf(out, "\n<details><summary>%zu identical</summary>\n\n", identical);
        markdown_table(out, comparison, true);
        g_string_append(out, "</details>\n");
    }
    return g_string_free(out, false);
}

char *gate_error_markdown(const char *message) {
    GString *out = g_string_new("## ulpbench gate could not finish\n\nError: ");
    markdown_append(out, message);
    g_string_append_c(out, '\n');
    return g_string_free(out, false);
}

static void junit_findings(GString *out, const CaseChange *change) {
    for (guint i = 0; i < change->findings->len; i++) {
        const GateFinding *finding = change->findings->pdata[i];
        markup_append(out, "%s\n", finding->text);
        if (finding->example)
            markup_append(out, "  %s\n", finding->example);
        if (finding->command)
            markup_append(out, "  %s\n", finding->command);
    }
}

static void junit_case(GString *out, const CaseChange *change) {
    const char *verdict = change_name(change->change);
    markup_append(out, "    <testcase classname=\"ulpbench.%s\" name=\"%s\">\n",
                  row_get(change->measured, "dtype"), change->key);
    if (change->change == CHANGE_NOT_COMPARED)
        markup_append(out, "      <skipped message=\"%s\"/>\n", verdict);
    g_autofree char *detail = case_change_detail(change);
    if (change_fails(change->change))
        markup_append(out, "      <failure type=\"%s\" message=\"%s\">", verdict,
                      *detail ? detail : verdict);
    else
        markup_append(out, "      <system-out>%s\n", verdict);
    junit_findings(out, change);
    g_string_append(out, change_fails(change->change) ? "</failure>\n" : "</system-out>\n");
    g_string_append(out, "    </testcase>\n");
}

static GString *junit_begin(size_t tests, size_t failures, size_t errors, size_t skipped) {
    g_autofree char *counts =
        g_strdup_printf("tests=\"%zu\" failures=\"%zu\" errors=\"%zu\"", tests, failures, errors);
    GString *out = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    g_string_append_printf(
        out, "<testsuites %s>\n  <testsuite name=\"ulpbench gate\" %s skipped=\"%zu\">\n", counts,
        counts, skipped);
    return out;
}

static char *junit_end(GString *out) {
    g_string_append(out, "  </testsuite>\n</testsuites>\n");
    return g_string_free(out, false);
}

char *comparison_junit(const Comparison *comparison) {
    const size_t *counts = comparison->counts;
    GString *out =
        junit_begin(comparison->cases->len, counts[CHANGE_WORSE] + counts[CHANGE_MISSING], 0,
                    counts[CHANGE_NOT_COMPARED]);
    for (guint i = 0; i < comparison->cases->len; i++)
        junit_case(out, comparison->cases->pdata[i]);
    g_string_append(out, "    <system-out>");
    for (guint i = 0; i < comparison->notes->len; i++)
        markup_append(out, "%s\n", (const char *)comparison->notes->pdata[i]);
    g_string_append(out, "</system-out>\n");
    return junit_end(out);
}

char *gate_error_junit(const char *message) {
    GString *out = junit_begin(1, 0, 1, 0);
    markup_append(out,
                  "    <testcase classname=\"ulpbench\" name=\"gate\">\n"
                  "      <error message=\"%s\"/>\n    </testcase>\n",
                  message);
    return junit_end(out);
}
