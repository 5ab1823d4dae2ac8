#include "harness/report/gate_text.h"

#include "harness/report/markup.h"
#include "harness/results/words.h"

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
    GString *text = g_string_new(comparison->cases->len ? "" : "this shard has nothing to do");
    for (Change change = 0; change < CHANGES; change++)
        if (comparison->counts[change] > 0)
            g_string_append_printf(text, "%s%zu %s", text->len ? ", " : "",
                                   comparison->counts[change], change_name(change));
    return g_string_free(text, false);
}

// Empty for a side that has no such record.
static AccuracyRecord accuracy_of(const CaseResult *result) {
    return result && result->accuracy ? *result->accuracy : (AccuracyRecord){0};
}

static char *join_sides(const char *before, const char *after) {
    if (!*before || !*after || g_str_equal(before, after))
        return g_strdup(*after ? after : before);
    return g_strdup_printf("%s -> %s", before, after);
}

// A case that crashed has a record without figures. The other side's must not pass for its own.
static bool has_crashed(const CaseResult *result) {
    return result && result->accuracy && !result->accuracy->inputs.known;
}

static char *describe_maximum(const CaseResult *result) {
    if (has_crashed(result))
        return g_strdup("none");
    AccuracyRecord accuracy = accuracy_of(result);
    return g_strconcat(!accuracy.max_ulp.known || accuracy_record_is_exact(&accuracy) ? "" : ">=",
                       figure_text(accuracy.max_ulp).text, NULL);
}

char *case_change_max_ulp(const CaseChange *change) {
    g_autofree char *before = describe_maximum(change->before);
    g_autofree char *after = describe_maximum(change->after);
    return join_sides(before, after);
}

char *case_change_misrounded(const CaseChange *change) {
    AccuracyRecord before = accuracy_of(change->before), after = accuracy_of(change->after);
    // A count over other inputs is not the same figure.
    if ((before.coverage && after.coverage && before.coverage != after.coverage) ||
        has_crashed(change->before) || has_crashed(change->after))
        return g_strdup("");
    return join_sides(count_text(before.misrounded).text, count_text(after.misrounded).text);
}

char *comparison_side(const ResultSet *side) {
    const RunRecord *run = &side->run;
    GString *text = g_string_new(run->device);
    if (*run->llvm)
        g_string_append_printf(text, "%sLLVM %s", text->len ? ", " : "", run->llvm);
    if (*run->libdevice)
        g_string_append_printf(text, "%s%s (SHA-256 %.12s)", text->len ? ", " : "", run->libdevice,
                               run->libdevice_sha256);
    g_autoptr(GHashTable) said = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < side->cases->len; i++) {
        const CaseRecord *record = &((const CaseResult *)side->cases->pdata[i])->record;
        const char *source =
            *record->library && !*record->platform ? record->implementation : record->platform;
        if (*source && g_hash_table_add(said, (char *)source))
            g_string_append_printf(text, "%s%s", text->len ? ", " : "", source);
    }
    return g_string_free(text, false);
}

ShownExample example_show(const Example *example, const CaseResult *result, const ResultSet *set) {
    ShownExample shown = {.words = example ? example_words(&result->record, example) : NULL};
    if (shown.words) {
        g_autofree char *at = example_input(example);
        shown.command = case_eval_line(&result->record, &set->run, at);
    }
    return shown;
}

void shown_example_clear(ShownExample *shown) {
    g_free(shown->words);
    g_free(shown->command);
}

// A failure has lines of its own, and accuracy has columns. A gain in speed is seen only here.
static bool is_spelled_out(const GateFinding *finding) {
    return finding->effect == EFFECT_REMARK ||
           (finding->effect == EFFECT_BETTER && finding->is_about_speed);
}

char *case_change_detail(const CaseChange *change) {
    GString *text = g_string_new("");
    Effect chief = change->change == CHANGE_IMPROVED ? EFFECT_BETTER : EFFECT_WORSE;
    for (guint i = 0; i < change->findings->len && change->change != CHANGE_MISSING; i++) {
        const GateFinding *finding = change->findings->pdata[i];
        if (finding->effect == chief && !is_spelled_out(finding))
            g_string_append_printf(text, "%s%s", text->len ? ", " : "", finding->check);
    }
    for (guint i = 0; i < change->findings->len; i++) {
        const GateFinding *finding = change->findings->pdata[i];
        if (is_spelled_out(finding))
            g_string_append_printf(text, "%s%s", text->len ? "; " : "", finding->text);
    }
    return g_string_free(text, false);
}

Table *comparison_table(const Comparison *comparison) {
    Table *table = table_new("op,dtype,mode,verdict,baseline_max_ulp,max_ulp,baseline_misrounded,"
                             "misrounded,baseline_digest,digest,detail");
    for (guint i = 0; i < comparison->cases->len; i++) {
        const CaseChange *change = comparison->cases->pdata[i];
        AccuracyRecord before = accuracy_of(change->before), after = accuracy_of(change->after);
        g_autofree char *mode = mode_name(change->named->record.mode);
        g_autofree char *detail = case_change_detail(change);
        Row *row = table_add_row(table);
        row_set(row, "op", change->named->record.name);
        row_set(row, "dtype", change->named->record.dtype->name);
        row_set(row, "mode", mode);
        row_set(row, "verdict", change_name(change->change));
        row_set(row, "baseline_max_ulp", figure_text(before.max_ulp).text);
        row_set(row, "max_ulp", figure_text(after.max_ulp).text);
        row_set(row, "baseline_misrounded", count_text(before.misrounded).text);
        row_set(row, "misrounded", count_text(after.misrounded).text);
        row_set(row, "baseline_digest", digest_text(before.digest).text);
        row_set(row, "digest", digest_text(after.digest).text);
        row_set(row, "detail", detail);
    }
    return table;
}

static void markdown_failure(GString *out, const Comparison *comparison, const CaseChange *change) {
    for (guint i = 0; i < change->findings->len; i++) {
        const GateFinding *finding = change->findings->pdata[i];
        if (finding->effect != EFFECT_WORSE)
            continue;
        g_auto(ShownExample) example =
            example_show(finding->example, change->after, comparison->current);
        g_string_append(out, "- **Case ");
        markdown_append(out, change->named->key);
        g_string_append(out, "**: ");
        markdown_append(out, finding->text);
        if (example.words) {
            g_string_append(out, "; ");
            markdown_append(out, example.words);
        }
        g_string_append_c(out, '\n');
        if (example.command)
            markdown_append_code(out, example.command);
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
        g_autofree char *ulp = case_change_max_ulp(change);
        g_autofree char *misrounded = case_change_misrounded(change);
        g_autofree char *detail = case_change_detail(change);
        const char *cells[] = {change->named->key, change_name(change->change), ulp, misrounded,
                               detail};
        for (size_t k = 0; k < G_N_ELEMENTS(cells); k++) {
            g_string_append(out, "| ");
            markdown_append(out, cells[k]);
            g_string_append_c(out, ' ');
        }
        g_string_append(out, "|\n");
    }
    g_string_append_c(out, '\n');
}

static void markdown_side(GString *out, const char *title, const ResultSet *side) {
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
            markdown_failure(out, comparison, comparison->cases->pdata[i]);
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

static void junit_findings(GString *out, const Comparison *comparison, const CaseChange *change) {
    for (guint i = 0; i < change->findings->len; i++) {
        const GateFinding *finding = change->findings->pdata[i];
        g_auto(ShownExample) example =
            example_show(finding->example, change->after, comparison->current);
        markup_append(out, "%s\n", finding->text);
        if (example.words)
            markup_append(out, "  %s\n", example.words);
        if (example.command)
            markup_append(out, "  %s\n", example.command);
    }
}

static void junit_case(GString *out, const Comparison *comparison, const CaseChange *change) {
    const char *verdict = change_name(change->change);
    markup_append(out, "    <testcase classname=\"ulpbench.%s\" name=\"%s\">\n",
                  change->named->record.dtype->name, change->named->key);
    if (change->change == CHANGE_NOT_COMPARED)
        markup_append(out, "      <skipped message=\"%s\"/>\n", verdict);
    g_autofree char *detail = case_change_detail(change);
    if (change_fails(change->change))
        markup_append(out, "      <failure type=\"%s\" message=\"%s\">", verdict,
                      *detail ? detail : verdict);
    else
        markup_append(out, "      <system-out>%s\n", verdict);
    junit_findings(out, comparison, change);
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
        junit_case(out, comparison, comparison->cases->pdata[i]);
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
