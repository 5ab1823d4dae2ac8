#include "harness/report/page_parts.h"

#include "harness/report/chart.h"
#include "harness/results/words.h"
#include "support/embedded.h"

// In a large run the page holds the first chart of this many cases, and links to the other charts.
enum { EMBEDDED_CASES = 24 };

static PageCase *case_at(const Page *page, guint index) {
    return &g_array_index(page->cases, PageCase, index);
}

static bool is_large(const Page *page) {
    return page->cases->len > SMALL_RUN_CASES;
}

// "1 fail, 40 pass".
static char *summarise_statuses(const Page *page, size_t *checked) {
    static const char *const statuses[] = {"fail", "pass", "verified", "unbounded", "skipped"};
    size_t counts[G_N_ELEMENTS(statuses)] = {0};
    GString *text = g_string_new("");
    for (size_t s = 0; s < G_N_ELEMENTS(statuses); s++) {
        for (guint i = 0; i < page->cases->len; i++)
            counts[s] += g_str_equal(case_at(page, i)->verdict, statuses[s]);
        if (counts[s] > 0)
            g_string_append_printf(text, "%s%zu %s", text->len ? ", " : "", counts[s], statuses[s]);
    }
    *checked = counts[1] + counts[2];
    return g_string_free(text, false);
}

// Whether some case's bound could not be checked at every input, which is no pass.
static bool has_unchecked_bound(const Page *page) {
    for (guint i = 0; !page->report->comparison && i < page->cases->len; i++) {
        const AccuracyRecord *accuracy = case_at(page, i)->change.named->accuracy;
        if (accuracy && accuracy->status == VERDICT_SKIPPED && *accuracy->bound)
            return true;
    }
    return false;
}

static void add_head(const Page *page) {
    const Comparison *comparison = page->report->comparison;
    const char *incomplete = page->results->run.incomplete, *refusal = page->report->refusal;
    size_t checked = 1;
    g_autofree char *summary =
        comparison ? comparison_summary(comparison) : summarise_statuses(page, &checked);
    bool failed = page->cases->len > 0 && case_at(page, 0)->fails;
    const char *verdict = refusal                     ? "Not comparable with the baseline"
                          : failed                    ? "Failed"
                          : *incomplete               ? "Incomplete"
                          : page->cases->len == 0     ? "Nothing to measure"
                          : has_unchecked_bound(page) ? "Not checked at every input"
                          : checked                   ? "Passed"
                                                      : "Measured, with no bound checked";
    const char *against = comparison ? " against the baseline" : "";
    markup_append(page->out,
                  "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<title>%s%s: %s | ulpbench</title>\n<style>\n",
                  verdict, against, summary);
    g_string_append(page->out, embedded_find("scripts/charts/report.css")->start);
    markup_append(page->out,
                  "</style>\n</head>\n<body class=\"%s\">\n<header class=\"%s\">\n<h1>%s%s</h1>\n"
                  "<p>%s</p>\n",
                  is_large(page) ? "large" : "small",
                  failed                           ? "bad"
                  : g_str_equal(verdict, "Passed") ? "good"
                                                   : "plain",
                  verdict, against, summary);
    if (refusal)
        markup_append(page->out, "<p>%s</p>\n", refusal);
    if (*incomplete)
        markup_append(page->out, "<p>The run stopped early: %s</p>\n", incomplete);
    g_string_append(page->out, "</header>\n<main>\n");
}

static void add_reason(GString *reasons, const char *text) {
    g_string_append_printf(reasons, "%s%s", reasons->len ? "; " : "", text);
}

// Gives the example of the first reason that has one.
static const Example *explain_change(const CaseChange *change, GString *reasons) {
    const Example *example = NULL;
    for (guint i = 0; i < change->findings->len; i++) {
        const GateFinding *finding = change->findings->pdata[i];
        if (finding->effect != EFFECT_WORSE)
            continue;
        add_reason(reasons, finding->text);
        example = example ? example : finding->example;
    }
    return example;
}

// Adds one reason for all the ranges that are described alike, when it is given the first of them.
static void explain_fault(const CaseResult *result, guint first, GString *reasons) {
    const FaultRecord *fault = result->faults->pdata[first], *last = fault;
    g_autofree char *what = fault_record_words(fault, result->accuracy);
    Count count = count_of(0);
    for (guint i = 0; i < result->faults->len; i++) {
        if (((const FaultRecord *)result->faults->pdata[i])->kind != fault->kind)
            continue;
        g_autofree char *other = fault_record_words(result->faults->pdata[i], result->accuracy);
        if (!g_str_equal(other, what))
            continue;
        if (i < first)
            return;
        last = result->faults->pdata[i];
        count.value += last->count.value;
    }
    g_autofree char *text =
        g_strdup_printf("%s at %s input%s with x in [%.7g, %.7g]", what, count_text(count).text,
                        count.value == 1 ? "" : "s", g_ascii_strtod(fault->low_x, NULL),
                        g_ascii_strtod(last->high_x, NULL));
    add_reason(reasons, text);
}

// The same as explain_change() for a case by itself.
static const Example *explain_result(const CaseResult *result, GString *reasons) {
    const GPtrArray *faults = result->faults;
    const FaultRecord *first = NULL;
    for (guint i = 0; i < faults->len; i++)
        if (fault_record_may_fail(faults->pdata[i], &result->record)) {
            explain_fault(result, i, reasons);
            first = first ? first : faults->pdata[i];
        }
    g_autofree char *bias = case_bias_words(result);
    if (bias)
        add_reason(reasons, bias);
    if (result->accuracy && *result->accuracy->note && !first)
        add_reason(reasons, result->accuracy->note);
    if (case_result_unverified(result)) {
        g_autofree char *where = speed_record_words(case_result_unverified(result));
        g_autofree char *text = g_strconcat("wrong output at ", where, NULL);
        add_reason(reasons, text);
    }
    return first ? &first->example : NULL;
}

static const Example *explain(const PageCase *shown, GString *reasons) {
    return shown->change.findings ? explain_change(&shown->change, reasons)
                                  : explain_result(shown->change.named, reasons);
}

static void add_failures(const Page *page) {
    const Comparison *comparison = page->report->comparison;
    guint count = 0;
    for (; count < page->cases->len && case_at(page, count)->fails; count++) {
        const PageCase *shown = case_at(page, count);
        g_autoptr(GString) reasons = g_string_new("");
        g_auto(ShownExample) example =
            example_show(explain(shown, reasons), shown->change.after, page->results);
        if (count == 0)
            g_string_append(page->out, "<h2>What failed</h2>\n<ul class=\"failures\">\n");
        markup_append(page->out, "<li><a href=\"#%s\">%s</a>: %s", shown->id,
                      shown->change.named->key, reasons->str);
        if (example.words)
            markup_append(page->out, "<br><span class=\"values\">%s</span>", example.words);
        if (example.command)
            markup_append(page->out, "<pre>%s</pre>", example.command);
        g_string_append(page->out, "</li>\n");
    }
    g_string_append(page->out, count ? "</ul>\n" : "");
    for (guint i = 0; comparison && i < comparison->notes->len; i++)
        markup_append(page->out, "<p class=\"note\">Note: %s</p>\n",
                      (const char *)comparison->notes->pdata[i]);
}

// The charts of a case, or with a NULL key those of all cases. The first `embedded` are held in the
// page, and the others linked. Gives how many there are.
static int add_charts(const Page *page, const char *key, int embedded) {
    int count = 0;
    for (guint i = 0; i < page->charts->len; i++) {
        const Chart *chart = page->charts->pdata[i];
        if (g_strcmp0(chart->key, key) != 0)
            continue;
        // The page has an overview of its own, which suits a large run better.
        bool is_spare = is_large(page) && g_str_has_prefix(chart->name, "overview");
        if (count++ >= embedded || is_spare) {
            markup_append(page->out, "<a class=\"chart\" href=\"%s%s.svg\">%s</a>\n", chart->folder,
                          chart->name, chart->title);
            continue;
        }
        g_autofree char *data = g_base64_encode((const guchar *)chart->svg->str, chart->svg->len);
        markup_append(page->out, "<img alt=\"%s\"", chart->title);
        g_string_append_printf(
            page->out, " width=\"%d\" height=\"%d\" src=\"data:image/svg+xml;base64,%s\">\n",
            chart->width, chart->height, data);
    }
    return count;
}

static void add_fact(const Page *page, const char *name, const char *value) {
    if (value && *value)
        markup_append(page->out, "<dt>%s</dt><dd>%s</dd>\n", name, value);
}

static void add_example(const Page *page, const char *name, const Example *example,
                        const CaseResult *result) {
    g_auto(ShownExample) shown = example_show(example, result, page->results);
    add_fact(page, name, shown.words);
    add_fact(page, "reproduce", shown.command);
}

static void add_accuracy_facts(const Page *page, const CaseResult *result) {
    const AccuracyRecord *accuracy = result->accuracy;
    g_autofree char *inputs = accuracy_inputs_words(accuracy);
    add_example(page, "largest error", &accuracy->worst, result);
    add_fact(page, "inputs", inputs);
    add_fact(page, "bound", accuracy->bound);
    add_fact(page, "digest", digest_text(accuracy->digest).text);
    add_fact(page, "note", accuracy->note);
}

static void add_case(const Page *page, guint place) {
    const PageCase *shown = case_at(page, place);
    const CaseResult *result = shown->change.after;
    const CaseRecord *record = &(result ? result : shown->change.named)->record;
    g_autofree char *ulp = case_change_max_ulp(&shown->change);
    g_autoptr(GString) reasons = g_string_new("");
    const Example *example = explain(shown, reasons);
    markup_append(page->out,
                  "<section class=\"case\" id=\"%s\">\n<h3>%s: %s</h3>\n"
                  "<a class=\"close\" href=\"#closed\">Close</a>\n<dl>\n",
                  shown->id, shown->change.named->key, shown->verdict);
    add_fact(page, shown->fails ? "why" : "found", reasons->str);
    add_example(page, "example", example, result);
    add_fact(page, "formula", record->formula);
    add_fact(page, "implementation", record->implementation);
    add_fact(page, "reference", record->reference);
    add_fact(page, "scalars", record->scalars);
    add_fact(page, "ranges", record->ranges);
    add_fact(page, "max ULP", ulp);
    if (result && result->accuracy)
        add_accuracy_facts(page, result);
    g_string_append(page->out, "</dl>\n");
    int embedded = !is_large(page) ? INT_MAX : place < EMBEDDED_CASES;
    if (add_charts(page, shown->change.named->key, embedded) == 0 && !page->report->in_full)
        g_string_append(page->out, "<p class=\"note\"><code>bench plot</code> on this folder draws "
                                   "the charts of every case.</p>\n");
    g_string_append(page->out, "</section>\n");
}

static void add_run(const Page *page, const char *title, const ResultSet *results) {
    g_autoptr(Table) facts = result_set_run_table(results);
    markup_append(page->out, "<h2>%s</h2>\n<dl>\n", title);
    for (size_t i = 0; i < table_count(facts); i++)
        add_fact(page, row_get(table_row(facts, i), "key"), row_get(table_row(facts, i), "value"));
    g_string_append(page->out, "</dl>\n");
}

static PageCase describe_result(const CaseResult *result) {
    bool fails = case_result_fails(result);
    return (PageCase){.change = {.named = result, .after = result},
                      .verdict = fails              ? "fail"
                                 : result->accuracy ? verdict_name(result->accuracy->status)
                                                    : "verified",
                      .fails = fails};
}

static PageCase describe_change(const CaseChange *change) {
    return (PageCase){.change = *change,
                      .verdict = change_name(change->change),
                      .fails = change_fails(change->change)};
}

static void list_cases(const Page *page, const GPtrArray *order) {
    const Comparison *comparison = page->report->comparison;
    g_array_set_size(page->cases, comparison ? comparison->cases->len : order->len);
    for (guint i = 0; i < page->cases->len; i++) {
        PageCase *shown = case_at(page, i);
        *shown = comparison ? describe_change(comparison->cases->pdata[i])
                            : describe_result(order->pdata[i]);
        g_snprintf(shown->id, sizeof shown->id, "case-%u", i);
        g_hash_table_insert(page->by_key, (char *)shown->change.named->key, shown);
    }
}

GString *page_build(const ResultSet *results, const GPtrArray *order, const Report *report,
                    const GPtrArray *charts) {
    g_autoptr(GArray) cases = g_array_new(false, false, sizeof(PageCase));
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);
    Page page = {.out = g_string_new(""),
                 .results = results,
                 .report = report,
                 .charts = charts,
                 .cases = cases,
                 .by_key = by_key};
    list_cases(&page, order);
    add_head(&page);
    page_add_overview(&page);
    add_failures(&page);
    page_add_table(&page);
    add_charts(&page, NULL, INT_MAX);
    for (guint i = 0; i < cases->len; i++)
        add_case(&page, i);
    add_run(&page, "This run", results);
    if (report->baseline)
        add_run(&page, "The baseline", report->baseline);
    g_string_append_printf(page.out, "</main>\n<script>\n%s</script>\n</body>\n</html>\n",
                           embedded_find("scripts/charts/report.js")->start);
    return page.out;
}
