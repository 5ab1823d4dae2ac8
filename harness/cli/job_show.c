// The accuracy table and the account of each failure, made from the result tables alone.
#include "harness/engine/job.h"

#include "harness/engine/speed_job.h"
#include "reference/number/value.h"
#include "reference/score/tally.h"

#include <inttypes.h>
#include <math.h>

enum { NAME_WIDTH = 32, RANGES_SHOWN = 4 };

const char job_lower_bound_legend[] =
    ">= marks a case whose maxima are lower bounds: not every input was tried.";

// One case's rows in the result tables.
typedef struct CaseView {
    const Workbench *workbench;
    const Row *accuracy, *plan;
    const GPtrArray *faults, *timings; // may be NULL
    const Format *input, *output;
} CaseView;

static ValueText decimal(const Format *format, const char *cell) {
    uint64_t bits = 0;
    return value_parse(format, cell, &bits, NULL) ? value_decimal(format, bits) : (ValueText){""};
}

// The cells PREFIXx, PREFIXy and PREFIXz: in decimal for people, or as they are for --at.
static char *input_text(const CaseView *view, const Row *row, const char *prefix, bool for_people) {
    GString *text = g_string_new("");
    for (int i = 0; i < MAX_OPERANDS; i++) {
        g_autofree char *column = g_strdup_printf("%s%c", prefix, "xyz"[i]);
        const char *cell = row_get(row, column);
        if (*cell)
            g_string_append_printf(text, "%s%s",
                                   i == 0       ? ""
                                   : for_people ? ", "
                                                : ",",
                                   for_people ? decimal(view->input, cell).text : cell);
    }
    return g_string_free(text, false);
}

static uint64_t count_of(const Row *row, const char *column) {
    uint64_t count = 0;
    row_count(row, column, &count, NULL);
    return count;
}

static bool is_exhaustive(const Row *accuracy) {
    return row_is(accuracy, "coverage", "exhaustive");
}

static void set_name(Row *shown, const Row *accuracy) {
    const char *name = row_get(accuracy, "op");
    bool fits = g_utf8_strlen(name, -1) <= NAME_WIDTH;
    g_autofree char *cut = fits ? g_strdup(name) : g_utf8_substring(name, 0, NAME_WIDTH - 3);
    row_printf(shown, "op", "%s%s", cut, fits ? "" : "...");
    row_set(shown, "dtype", row_get(accuracy, "dtype"));
    row_set(shown, "mode", row_is(accuracy, "mode", "default") ? "" : row_get(accuracy, "mode"));
}

static void set_worst(Row *shown, const CaseView *view) {
    const Row *accuracy = view->accuracy;
    if (row_is_empty(accuracy, "max_ulp"))
        return;
    row_printf(shown, "max_ulp", "%s%s",
               is_exhaustive(accuracy) ? "" : ">=", row_get(accuracy, "max_ulp"));
    g_autofree char *at = input_text(view, accuracy, "worst_", true);
    if (row_is_empty(accuracy, "worst_y") && view->input->is_float && view->input->width <= 32)
        row_printf(shown, "at", "%s (%s)", row_get(accuracy, "worst_x"), at);
    else
        row_set(shown, "at", at);
    double steps = row_number_or(accuracy, "max_steps", 0);
    row_printf(shown, "steps", steps < 1e6 ? "%.0f" : "%.2g", steps);
}

static void set_totals(Row *shown, const Row *accuracy) {
    if (!row_is_empty(accuracy, "max_abs"))
        row_printf(shown, "max_abs", "%.4g", row_number_or(accuracy, "max_abs", NAN));
    if (!row_is_empty(accuracy, "misrounded"))
        row_printf(shown, "misrounded", "%.3g%%",
                   100 * row_number_or(accuracy, "misrounded", NAN) /
                       row_number_or(accuracy, "inputs", NAN));
    row_set(shown, "status", row_get(accuracy, "status"));
    row_set(shown, "bound", row_get(accuracy, "bound"));
}

static void set_cost(Row *shown, const CaseView *view) {
    double least = NAN;
    for (size_t i = 0; view->timings && i < view->timings->len; i++)
        least = fmin(least, row_number_or(view->timings->pdata[i], "ps_per_eval", NAN));
    if (!isnan(least))
        row_printf(shown, workbench_on_gpu(view->workbench) ? "ps_per_eval" : "cpu_ps_per_eval",
                   least < 1000 ? "%.3g" : "%.0f", least);
}

static void show_table(const CaseView *views, size_t count) {
    Terminal *terminal = views->workbench->terminal;
    g_autoptr(Table) table = table_new("op");
    bool lower_bounds = false;
    for (const CaseView *view = views; view < views + count; view++) {
        Row *shown = table_add_row(table);
        set_name(shown, view->accuracy);
        g_autofree char *inputs = accuracy_inputs(view->accuracy);
        row_set(shown, "inputs", inputs);
        set_worst(shown, view);
        set_totals(shown, view->accuracy);
        if (count > 1)
            set_cost(shown, view);
        lower_bounds |= !is_exhaustive(view->accuracy) && !row_is_empty(shown, "max_ulp");
    }
    terminal_table(terminal, table,
                   "op,dtype,mode,inputs,max_ulp,ps_per_eval,cpu_ps_per_eval,at,steps,max_abs,"
                   "misrounded,status,bound");
    if (lower_bounds)
        terminal_line(terminal, "%s", job_lower_bound_legend);
}

static char *range_words(const CaseView *view, const Row *fault) {
    ValueText low = decimal(view->input, row_get(fault, "low_x"));
    ValueText high = decimal(view->input, row_get(fault, "high_x"));
    uint64_t count = count_of(fault, "count");
    // NaNs rank beyond the infinities.
    bool from_nan = g_str_equal(low.text, "nan"), to_nan = g_str_equal(high.text, "nan");
    const char *first = from_nan && !to_nan ? "-inf" : low.text;
    const char *last = to_nan && !from_nan ? "inf" : high.text;
    g_autofree char *where = g_str_equal(first, last) ? g_strdup_printf("= %s", first)
                                                      : g_strdup_printf("in [%s, %s]", first, last);
    return g_strdup_printf("for x %s%s (%" PRIu64 " input%s)", where,
                           from_nan != to_nan ? " or NaN" : "", count, count == 1 ? "" : "s");
}

static char *eval_line(const CaseView *view, const Row *row, const char *prefix) {
    g_autofree char *at = input_text(view, row, prefix, false);
    return plan_eval_line(view->plan, workbench_named_library(view->workbench), at);
}

// `row` is a fault's, or the case's own for its worst input.
static void add_example(GString *text, const CaseView *view, const Row *row) {
    const char *prefix = row == view->accuracy ? "worst_" : "";
    const char *ulp = row == view->accuracy ? "max_ulp" : "ulp";
    g_autofree char *input = input_text(view, row, prefix, true);
    g_autofree char *line = eval_line(view, row, prefix);
    g_string_append_printf(text, "\n    at %s: got %s, want %s", input,
                           decimal(view->output, row_get(row, "got")).text,
                           decimal(view->output, row_get(row, "want")).text);
    if (row_number_or(row, ulp, 0) > 0)
        g_string_append_printf(text, ", %s ULP", row_get(row, ulp));
    g_string_append_printf(text, "\n    %s", line);
}

// The worst input need not be over a limit that is absolute, or that varies with x.
static bool is_worst_over_limit(const Row *accuracy) {
    return row_number_or(accuracy, "max_ulp", 0) > row_number_or(accuracy, "bound_ulp", INFINITY);
}

// The first few ranges of one kind, and the worst of their examples.
static void add_faults(GString *text, const CaseView *view, FaultKind kind) {
    const Row *example = NULL;
    size_t ranges = 0;
    for (size_t i = 0; view->faults && i < view->faults->len; i++) {
        const Row *fault = view->faults->pdata[i];
        if (!row_is(fault, "kind", fault_name(kind)))
            continue;
        if (!row_is_empty(fault, "x") &&
            (!example || row_number_or(fault, "ulp", 0) > row_number_or(example, "ulp", 0)))
            example = fault;
        if (++ranges > RANGES_SHOWN)
            continue;
        g_autofree char *what = fault_words(view->accuracy, fault);
        g_autofree char *where = range_words(view, fault);
        g_string_append_printf(text, "\n  %s %s", what, where);
    }
    if (ranges > RANGES_SHOWN)
        g_string_append_printf(text, "\n  and in %zu more of the ranges in faults.csv",
                               ranges - RANGES_SHOWN);
    if (ranges > 0 && kind == FAULT_OVER_LIMIT && is_worst_over_limit(view->accuracy))
        example = view->accuracy;
    if (example)
        add_example(text, view, example);
}

// A search's worst input is its finding, so it comes with the line that proves it.
static void add_proof(GString *text, const CaseView *view) {
    if (!plan_is_searched(view->plan) || row_is_empty(view->accuracy, "worst_x"))
        return;
    g_autofree char *line = eval_line(view, view->accuracy, "worst_");
    g_string_append_printf(text, "\n  the worst found: %s", line);
}

// Gives whether the case failed.
static bool show_faults(const CaseView *view) {
    g_autoptr(GString) text = g_string_new("");
    if (!row_is_empty(view->accuracy, "note"))
        g_string_append_printf(text, "\n  %s", row_get(view->accuracy, "note"));
    static const FaultKind gravest_first[FAULT_KINDS] = {FAULT_WRONG_NAN, FAULT_WRONG_INF,
                                                         FAULT_OVER_LIMIT, FAULT_OVERFLOWED,
                                                         FAULT_WRONG_ZERO_SIGN};
    for (int i = 0; i < FAULT_KINDS; i++)
        add_faults(text, view, gravest_first[i]);
    if (count_of(view->accuracy, "overflowed") && !row_is_empty(view->accuracy, "max_finite_ulp"))
        g_string_append_printf(text, "\n  the largest error without overflow is %s ULP",
                               row_get(view->accuracy, "max_finite_ulp"));
    add_proof(text, view);
    g_autofree char *key = results_case_key(view->accuracy);
    Terminal *terminal = view->workbench->terminal;
    bool failed = row_is(view->accuracy, "status", verdict_name(VERDICT_FAIL));
    if (failed)
        terminal_failure(terminal, "\n%s fails:%s", key, text->str);
    else if (row_is(view->accuracy, "status", verdict_name(VERDICT_SKIPPED)))
        terminal_failure(terminal, "\n%s is not checked:%s", key, text->str);
    else if (text->len)
        terminal_line(terminal, "\n%s:%s", key, text->str);
    return failed;
}

static CaseView *view_cases(const Workbench *workbench, const Results *results, GHashTable *faults,
                            GHashTable *timings) {
    g_autoptr(GHashTable) plans = results_index(results->cases);
    CaseView *views = g_new(CaseView, table_count(results->accuracy));
    for (size_t i = 0; i < table_count(results->accuracy); i++) {
        const Row *accuracy = table_row(results->accuracy, i);
        g_autofree char *key = results_case_key(accuracy);
        const GPtrArray *planned = g_hash_table_lookup(plans, key);
        const Row *plan = planned->pdata[0];
        views[i] = (CaseView){.workbench = workbench,
                              .accuracy = accuracy,
                              .plan = plan,
                              .faults = g_hash_table_lookup(faults, key),
                              .timings = g_hash_table_lookup(timings, key),
                              .input = format_find(row_get(plan, "dtype")),
                              .output = format_find(row_get(plan, "out_dtype"))};
    }
    return views;
}

static void show_heading(const Workbench *workbench) {
    if (!workbench->lab.device || options_command(workbench->options)->traits & PLAN_OTHER_SYSTEM)
        return;
    terminal_line(workbench->terminal, "device     %s", workbench->lab.device->info.description);
    terminal_line(workbench->terminal, "libdevice  %s (SHA-256 %.12s)", workbench->library->path,
                  workbench->library->sha256);
}

Outcome job_show(const Workbench *workbench, const Results *results) {
    g_autoptr(GHashTable) faults = results_index(results->faults);
    g_autoptr(GHashTable) timings = results_index(results->speed);
    g_autofree CaseView *views = view_cases(workbench, results, faults, timings);
    size_t count = table_count(results->accuracy), failed = 0;
    show_heading(workbench);
    if (count > 0) {
        terminal_line(workbench->terminal, "%s", "");
        show_table(views, count);
    }
    if (table_count(results->speed) > 0)
        terminal_line(workbench->terminal, "%s", "");
    Outcome timed =
        table_count(results->speed) ? speed_job_show(workbench, results) : OUTCOME_PASSED;
    for (size_t i = 0; i < count; i++)
        failed += show_faults(&views[i]);
    if (failed && count > 1)
        terminal_failure(workbench->terminal, "\n%zu of %zu cases failed", failed, count);
    return failed ? OUTCOME_FAILED : timed;
}
