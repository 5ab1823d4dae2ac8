#include "harness/report/page.h"

#include "harness/report/chart.h"
#include "harness/report/markup.h"
#include "support/embedded.h"

// With more cases than this, each one's section starts closed unless it fails.
enum { OPEN_CASES = 6 };

// The cases after this many show only their first chart, which keeps the page quick to open.
enum { FULLY_SHOWN_CASES = 48 };

typedef struct Page {
    GString *out;
    const CaseIndex *index;
    const GPtrArray *keys, *charts;
    const Report *report;
    GHashTable *changes; // a CaseChange by key
} Page;

static const CaseChange *change_of(const Page *page, const char *key) {
    return g_hash_table_lookup(page->changes, key);
}

static bool fails(const Page *page, const char *key) {
    const CaseChange *change = change_of(page, key);
    return change ? change_fails(change->change) : case_fails(page->index, key);
}

static const char *status_of(const Page *page, const char *key) {
    const char *status = case_cell(page->index, FILE_ACCURACY, key, "status");
    return case_fails(page->index, key) ? "fail" : *status ? status : "verified";
}

// "1 fail, 40 pass".
static char *summarise_statuses(const Page *page, size_t *failed, size_t *checked) {
    static const char *const statuses[] = {"fail", "pass", "verified", "unbounded", "skipped"};
    size_t counts[G_N_ELEMENTS(statuses)] = {0};
    GString *text = g_string_new("");
    for (size_t s = 0; s < G_N_ELEMENTS(statuses); s++) {
        for (guint i = 0; i < page->keys->len; i++)
            counts[s] += g_str_equal(status_of(page, page->keys->pdata[i]), statuses[s]);
        if (counts[s] > 0)
            g_string_append_printf(text, "%s%zu %s", text->len ? ", " : "", counts[s], statuses[s]);
    }
    *failed = counts[0];
    *checked = counts[1] + counts[2];
    return g_string_free(text, false);
}

static void add_head(const Page *page) {
    const Comparison *comparison = page->report->comparison;
    const char *incomplete = results_run(page->index->results, "incomplete");
    size_t failed = 0, checked = 1;
    g_autofree char *summary =
        comparison ? comparison_summary(comparison) : summarise_statuses(page, &failed, &checked);
    failed += comparison && comparison_fails(comparison);
    const char *refusal = page->report->refusal;
    const char *verdict = refusal       ? "Not comparable with the baseline"
                          : failed      ? "Failed"
                          : *incomplete ? "Incomplete"
                          : checked     ? "Passed"
                                        : "Measured, with no bound checked";
    const char *against = comparison ? " against the baseline" : "";
    markup_append(page->out,
                  "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<title>%s%s: %s | ulpbench</title>\n<style>\n",
                  verdict, against, summary);
    g_string_append(page->out, embedded_find("scripts/charts/report.css")->start);
    markup_append(page->out,
                  "</style>\n</head>\n<body>\n<header class=\"%s\">\n<h1>%s%s</h1>\n<p>%s</p>\n",
                  failed                                ? "bad"
                  : checked && !*incomplete && !refusal ? "good"
                                                        : "plain",
                  verdict, against, summary);
    if (refusal)
        markup_append(page->out, "<p>%s</p>\n", refusal);
    if (*incomplete)
        markup_append(page->out, "<p>The run stopped early: %s</p>\n", incomplete);
    g_string_append(page->out, "</header>\n<main>\n");
}

static void add_failure(const Page *page, const char *key, const char *text, const char *example,
                        const char *command) {
    markup_append(page->out, "<li><b>%s</b>: %s", key, text);
    if (example)
        markup_append(page->out, "<br><span class=\"values\">%s</span>", example);
    if (command)
        markup_append(page->out, "<pre>%s</pre>", command);
    g_string_append(page->out, "</li>\n");
}

static void add_fault(const Page *page, const char *key, const Row *fault) {
    g_autofree char *example = NULL, *command = NULL;
    gate_describe_example(fault, "", case_row(page->index, FILE_CASES, key),
                          &page->report->reproducer, &example, &command);
    g_autofree char *what = fault_words(case_row(page->index, FILE_ACCURACY, key), fault);
    g_autofree char *text = g_strdup_printf(
        "%s for x in [%.7g, %.7g], at %s of those inputs", what, row_number_or(fault, "low_x", 0),
        row_number_or(fault, "high_x", 0), row_get(fault, "count"));
    add_failure(page, key, text, example, command);
}

static void add_own_failures(const Page *page, const char *key) {
    enum { MOST_RANGES = 4 };
    const GPtrArray *faults = case_rows(page->index, FILE_FAULTS, key);
    const Row *unverified = case_unverified(page->index, key);
    for (guint i = 0; i < MIN(faults->len, MOST_RANGES); i++)
        add_fault(page, key, faults->pdata[i]);
    if (faults->len > MOST_RANGES)
        add_failure(page, key, "more ranges are in faults.csv", NULL, NULL);
    const char *note = case_cell(page->index, FILE_ACCURACY, key, "note");
    if (*note && faults->len == 0)
        add_failure(page, key, note, NULL, NULL);
    if (unverified) {
        g_autofree char *text = g_strdup_printf(
            "wrong output at size %s, block %s, width %s", row_get(unverified, "size"),
            row_get(unverified, "block"), row_get(unverified, "width"));
        add_failure(page, key, text, NULL, NULL);
    }
}

static void add_gate_failures(const Page *page, const CaseChange *change) {
    for (guint i = 0; i < change->findings->len; i++) {
        const GateFinding *finding = change->findings->pdata[i];
        if (finding->effect == EFFECT_WORSE)
            add_failure(page, change->key, finding->text, finding->example, finding->command);
    }
}

static void add_failures(const Page *page) {
    const Comparison *comparison = page->report->comparison;
    if (comparison ? comparison_fails(comparison)
                   : page->keys->len > 0 && fails(page, page->keys->pdata[0])) {
        g_string_append(page->out, "<h2>What failed</h2>\n<ul class=\"failures\">\n");
        for (guint i = 0; comparison && i < comparison->cases->len; i++)
            if (change_fails(((const CaseChange *)comparison->cases->pdata[i])->change))
                add_gate_failures(page, comparison->cases->pdata[i]);
        for (guint i = 0; !comparison && i < page->keys->len; i++)
            if (fails(page, page->keys->pdata[i]))
                add_own_failures(page, page->keys->pdata[i]);
        g_string_append(page->out, "</ul>\n");
    }
    for (guint i = 0; comparison && i < comparison->notes->len; i++)
        markup_append(page->out, "<p class=\"note\">Note: %s.</p>\n",
                      (const char *)comparison->notes->pdata[i]);
}

// The charts of a case, or with a NULL key those of all cases. Gives how many it added.
static int add_charts(const Page *page, const char *key, int most) {
    int count = 0;
    for (guint i = 0; i < page->charts->len && count < most; i++) {
        const Chart *chart = page->charts->pdata[i];
        if (g_strcmp0(chart->key, key) != 0)
            continue;
        g_autofree char *data = g_base64_encode((const guchar *)chart->svg->str, chart->svg->len);
        markup_append(page->out, "<img alt=\"%s\"", chart->title);
        g_string_append_printf(
            page->out, " width=\"%d\" height=\"%d\" src=\"data:image/svg+xml;base64,%s\">\n",
            chart->width, chart->height, data);
        count++;
    }
    return count;
}

static char *figure_of(const Page *page, const char *key, const char *column) {
    const CaseChange *change = change_of(page, key);
    return change ? case_change_figure(change, column)
                  : accuracy_figure(case_row(page->index, FILE_ACCURACY, key), column);
}

static void fill_row(const Page *page, const char *key, Row *row) {
    const CaseChange *change = change_of(page, key);
    const Row *accuracy = case_row(page->index, FILE_ACCURACY, key);
    g_autofree char *inputs = accuracy ? accuracy_inputs(accuracy) : NULL;
    g_autofree char *ulp = figure_of(page, key, "max_ulp");
    g_autofree char *misrounded = figure_of(page, key, "misrounded");
    row_set(row, "verdict", change ? change_name(change->change) : status_of(page, key));
    row_set(row, "max ULP", ulp);
    row_set(row, "bound", case_cell(page->index, FILE_ACCURACY, key, "bound"));
    row_set(row, "misrounded", misrounded);
    row_set(row, "inputs", inputs);
    const Row *fastest = case_fastest(page->index, key);
    if (fastest) {
        bool on_gpu = results_timed_on_gpu(fastest);
        row_set(row, on_gpu ? "GB/s" : "CPU GB/s", row_get(fastest, "gb_per_s"));
        row_set(row, on_gpu ? "ps per eval" : "CPU ps per eval", row_get(fastest, "ps_per_eval"));
    }
    g_autofree char *detail = change ? case_change_detail(change) : NULL;
    row_set(row, "detail", detail);
}

static bool is_filled(const Table *table, const char *column) {
    for (size_t i = 0; i < table_count(table); i++)
        if (!row_is_empty(table_row(table, i), column))
            return true;
    return false;
}

static const char *class_of(const char *column) {
    if (g_str_equal(column, "bound") || g_str_equal(column, "detail"))
        return "words";
    return g_str_equal(column, "verdict") ? "verdict" : "figure";
}

static void add_cell(const Page *page, const Row *row, const char *column) {
    g_autoptr(GString) cell = g_string_new(row_get(row, column));
    g_string_replace(cell, " -> ", " → ", 0);
    g_string_replace(cell, ">=", "≥", 0);
    markup_append(page->out, "<td class=\"%s\">%s</td>", class_of(column), cell->str);
}

static void add_table(const Page *page) {
    g_autoptr(Table) table = table_new(
        "verdict,max ULP,misrounded,inputs,GB/s,ps per eval,CPU GB/s,CPU ps per eval,bound,detail");
    for (guint i = 0; i < page->keys->len; i++)
        fill_row(page, page->keys->pdata[i], table_add_row(table));
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    g_string_append(page->out, "<h2>Cases</h2>\n<div class=\"wide\"><table>\n<tr><th>case</th>");
    for (size_t c = 0; c < table_column_count(table); c++)
        if (is_filled(table, table_column(table, c))) {
            g_ptr_array_add(columns, (char *)table_column(table, c));
            markup_append(page->out, "<th class=\"%s\">%s</th>", class_of(table_column(table, c)),
                          table_column(table, c));
        }
    for (guint i = 0; i < page->keys->len; i++) {
        const char *key = page->keys->pdata[i];
        g_string_append_printf(page->out, "</tr>\n<tr%s><td><a href=\"#case-%u\">",
                               fails(page, key) ? " class=\"bad\"" : "", i);
        markup_append(page->out, "%s</a></td>", key);
        for (guint c = 0; c < columns->len; c++)
            add_cell(page, table_row(table, i), columns->pdata[c]);
    }
    g_string_append(page->out, "</tr>\n</table></div>\n");
}

static void add_fact(const Page *page, const char *name, const char *value) {
    if (value && *value)
        markup_append(page->out, "<dt>%s</dt><dd>%s</dd>\n", name, value);
}

static void add_case(const Page *page, guint place) {
    static const char *const facts[] = {"formula", "implementation", "reference", "scalars",
                                        "ranges"};
    const char *key = page->keys->pdata[place];
    const Row *accuracy = case_row(page->index, FILE_ACCURACY, key);
    bool open = page->keys->len <= OPEN_CASES || (fails(page, key) && place < OPEN_CASES);
    markup_append(page->out, "<details%s><summary>%s</summary>\n", open ? " open" : "", key);
    g_string_append_printf(page->out, "<dl id=\"case-%u\">\n", place);
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        add_fact(page, facts[i], case_cell(page->index, FILE_CASES, key, facts[i]));
    g_autofree char *example = NULL, *command = NULL;
    if (accuracy)
        gate_describe_example(accuracy, "worst_", case_row(page->index, FILE_CASES, key),
                              &page->report->reproducer, &example, &command);
    add_fact(page, "worst result", example);
    add_fact(page, "reproduce", command);
    add_fact(page, "digest", case_cell(page->index, FILE_ACCURACY, key, "digest"));
    add_fact(page, "note", case_cell(page->index, FILE_ACCURACY, key, "note"));
    g_string_append(page->out, "</dl>\n");
    if (add_charts(page, key, place < FULLY_SHOWN_CASES ? INT_MAX : 1) == 0 &&
        !page->report->in_full)
        g_string_append(page->out, "<p class=\"note\"><code>bench plot</code> on this folder draws "
                                   "the charts of every case.</p>\n");
    g_string_append(page->out, "</details>\n");
}

static void add_run(const Page *page, const char *title, const Results *results) {
    markup_append(page->out, "<h2>%s</h2>\n<dl>\n", title);
    for (size_t i = 0; i < table_count(results->run); i++) {
        const Row *row = table_row(results->run, i);
        if (!g_str_has_suffix(row_get(row, "key"), ".csv"))
            add_fact(page, row_get(row, "key"), row_get(row, "value"));
    }
    g_string_append(page->out, "</dl>\n");
}

GString *page_build(const CaseIndex *index, const GPtrArray *keys, const Report *report,
                    const GPtrArray *charts) {
    g_autoptr(GHashTable) changes = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; report->comparison && i < report->comparison->cases->len; i++) {
        CaseChange *change = report->comparison->cases->pdata[i];
        g_hash_table_insert(changes, (char *)change->key, change);
    }
    Page page = {.out = g_string_new(""),
                 .index = index,
                 .keys = keys,
                 .charts = charts,
                 .report = report,
                 .changes = changes};
    add_head(&page);
    add_failures(&page);
    add_charts(&page, NULL, INT_MAX);
    add_table(&page);
    g_string_append(page.out, "<h2>Each case</h2>\n");
    for (guint i = 0; i < keys->len; i++)
        add_case(&page, i);
    add_run(&page, "This run", index->results);
    if (report->baseline)
        add_run(&page, "The baseline", report->baseline);
    g_string_append(page.out, "</main>\n</body>\n</html>\n");
    return page.out;
}
