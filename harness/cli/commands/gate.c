// `bench gate`: compares results with a baseline, or repeats the baseline and compares that.
#include "harness/cli/gate_show.h"
#include "harness/engine/job.h"
#include "harness/engine/repeat.h"
#include "harness/report/report.h"

#include <math.h>
#include <string.h>

static const Flag flags[] = {
    {"baseline", FLAG_REPEATED, "DIR", "a shard of the baseline; every operand is then CURRENT"},
    {"op", FLAG_REPEATED, "NAME[,NAME...]", "only the cases with these names"},
    {"dtype", FLAG_REPEATED, "TYPE[,TYPE...]", "only the cases of these types"},
    {"exact", FLAG_SWITCH, NULL, "fail on any changed output, even a better one"},
    {"allow-ulp", FLAG_VALUE, "N", "let the maximum error grow by N ULP (default 0)"},
    {"allow-abs", FLAG_VALUE, "N", "the same for the absolute error of a case with --atol"},
    {"allow-binade", FLAG_VALUE, "N", "let a binade's maximum grow by N ULP (default 1)"},
    {"allow-misrounded", FLAG_VALUE, "PERCENT", "let the misrounded count grow (default 1)"},
    {"allow-slowdown", FLAG_VALUE, "PERCENT", "let GPU timings grow (default 5)"},
    {"rules", FLAG_VALUE, "FILE", "thresholds by case, and accepted changes with their reasons"},
    {"libdevice", FLAG_VALUE, "FILE", "repeat with this library (default: the installed one)"},
    {"force", FLAG_SWITCH, NULL, "sweep even the cases whose PTX is unchanged"},
    {"samples", FLAG_VALUE, "N", "for an exhaustive case, try only N inputs and its worst ones"},
    {"update", FLAG_SWITCH, NULL, "accept the new results: write them over the baseline"},
    {"markdown", FLAG_VALUE, "FILE", "write a summary for a pull request or a job's page"},
    {"junit", FLAG_VALUE, "FILE", "write JUnit XML"},
    {"out", FLAG_VALUE, "DIR", "save the new results, with charts and report.html"},
    {0},
};

typedef struct Gate {
    const Options *options;
    const char *first_operand[2];
    const char *const *baseline_folders, *const *current_folders;
    bool repeats;
    Workbench *workbench;
    GateSettings settings;
    Table *rules;
    Results *whole;    // the baseline as it was read
    Results *baseline; // its cases that --op, --dtype and --shard select
    Results *current;
    Comparison *comparison;
    GError *stopped; // why a repeat ended early, with some cases finished
} Gate;

static void gate_end(Gate *gate) {
    g_clear_error(&gate->stopped);
    comparison_free(gate->comparison);
    results_free(gate->current);
    results_free(gate->baseline);
    results_free(gate->whole);
    table_free(gate->rules);
    g_clear_pointer(&gate->settings.shortcuts, g_hash_table_unref);
    g_clear_pointer(&gate->workbench, workbench_close);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Gate, gate_end)

static bool read_operands(Gate *gate, GError **error) {
    static const char *const of_repeat[] = {"libdevice", "force", "samples", "shard", "dry-run"};
    const char *const *operands = options_operands(gate->options);
    gate->baseline_folders = options_all(gate->options, "baseline");
    if (!*gate->baseline_folders) {
        if (!*operands)
            return error_set(error, ERROR_INPUT,
                             "name the baseline: bench gate BASELINE [CURRENT]");
        gate->first_operand[0] = *operands++;
        gate->baseline_folders = gate->first_operand;
    }
    gate->current_folders = operands;
    gate->repeats = !*operands;
    for (size_t i = 0; i < G_N_ELEMENTS(of_repeat) && !gate->repeats; i++)
        if (options_has(gate->options, of_repeat[i]))
            return error_set(error, ERROR_INPUT,
                             "--%s is for repeating the baseline; leave it or CURRENT out",
                             of_repeat[i]);
    return true;
}

static bool check_combinations(const Gate *gate, GError **error) {
    static const char *const exclusive[][2] = {
        {"update", "shard"}, {"update", "samples"}, {"exact", "samples"}};
    for (size_t i = 0; i < G_N_ELEMENTS(exclusive); i++)
        if (options_has(gate->options, exclusive[i][0]) &&
            options_has(gate->options, exclusive[i][1]))
            return error_set(error, ERROR_INPUT,
                             "--%s needs whole results, so it cannot go with --%s", exclusive[i][0],
                             exclusive[i][1]);
    return true;
}

static bool is_among(const char *folder, const char *const *folders) {
    g_autofree char *parent = g_build_filename(folder, "..", NULL);
    for (; *folders; folders++)
        if (folder_is_same(folder, *folders) ||
            (!results_exist(*folders) && folder_is_same(parent, *folders)))
            return true;
    return false;
}

// A report is written even when the gate fails, so it must not stand for something that is read.
static bool check_report_file(const Options *options, const char *flag, GError **error) {
    static const char *const others[] = {"rules", "libdevice", "markdown", "junit"};
    const char *path = options_text(options, flag);
    if (!path)
        return true;
    if (!*path || g_file_test(path, G_FILE_TEST_IS_DIR) || g_str_has_suffix(path, ".csv"))
        return error_set(error, ERROR_INPUT, "--%s takes a file of its own, and '%s' is %s", flag,
                         path, g_str_has_suffix(path, ".csv") ? "a table" : "not one");
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        const char *other = g_str_equal(others[i], flag) ? NULL : options_text(options, others[i]);
        if (other && g_file_test(other, G_FILE_TEST_IS_REGULAR) ? folder_is_same(path, other)
                                                                : g_strcmp0(path, other) == 0)
            return error_set(error, ERROR_INPUT, "--%s and --%s name the same file, %s", flag,
                             others[i], path);
    }
    g_autofree char *folder = g_path_get_dirname(path);
    return g_file_test(path, G_FILE_TEST_EXISTS) || folder_check_writable(folder, error);
}

// Before any sweep, so that none is wasted.
static bool check_outputs(const Gate *gate, GError **error) {
    const char *out = options_text(gate->options, "out"), *baseline = gate->baseline_folders[0];
    if (out && is_among(out, gate->baseline_folders))
        return error_set(error, ERROR_INPUT,
                         "--out %s is the baseline; only --update may change it", out);
    if (out && !results_check_writable(out, error))
        return false;
    if (!options_has(gate->options, "update"))
        return true;
    if (gate->baseline_folders[1] || !results_exist(baseline))
        return error_set(error, ERROR_INPUT,
                         "--update needs the baseline in one folder; `bench plot SHARDS --out DIR` "
                         "joins shards");
    return results_check_writable(baseline, error);
}

static bool read_slack(const Options *options, const SlackName *name, double *slack,
                       GError **error) {
    g_autofree char *text = g_strdup(options_text(options, name->flag));
    g_autofree char *flag = g_strconcat("--", name->flag, NULL);
    if (text && name->is_percent && g_str_has_suffix(text, "%"))
        text[strlen(text) - 1] = '\0';
    return !text || number_parse(text, flag, 0, INFINITY, slack, error);
}

static bool read_settings(Gate *gate, GError **error) {
    gate->settings = gate_settings();
    gate->settings.exact = options_has(gate->options, "exact");
    for (Slack slack = 0; slack < SLACKS; slack++)
        if (!read_slack(gate->options, &slack_names[slack], &gate->settings.slack[slack], error))
            return false;
    const char *path = options_text(gate->options, "rules");
    gate->settings.rules = gate->rules = path ? gate_rules_read(path, error) : NULL;
    return !path || gate->rules;
}

static char **list_values(const Options *options, const char *flag) {
    g_autofree char *joined = g_strjoinv(",", (char **)options_all(options, flag));
    return g_strsplit(joined, ",", -1);
}

// A name that selects nothing would leave a case unchecked without a word.
static bool check_selection(const Gate *gate, const char *flag, const char *column,
                            GError **error) {
    g_auto(GStrv) values = list_values(gate->options, flag);
    const Table *cases = gate->whole->cases;
    for (char **value = values; *value; value++) {
        size_t i = 0;
        while (i < table_count(cases) && !row_is(table_row(cases, i), column, *value))
            i++;
        if (i == table_count(cases))
            return error_set(error, ERROR_INPUT, "--%s: the baseline has no case of '%.60s'", flag,
                             *value);
    }
    return true;
}

static bool is_selected(const Options *options, const char *flag, const char *value) {
    g_auto(GStrv) values = list_values(options, flag);
    return !*values || g_strv_contains((const char *const *)values, value);
}

// A copy of the results with only the cases that --op, --dtype and --shard select.
static Results *select_cases(const Gate *gate, const Results *results, GError **error) {
    const Options *options = gate->options;
    g_autoptr(Table) named = table_new("name");
    g_autoptr(Table) chosen = table_new("name");
    for (size_t i = 0; i < table_count(results->cases); i++) {
        const Row *row = table_row(results->cases, i);
        if (is_selected(options, "op", row_get(row, "name")) &&
            is_selected(options, "dtype", row_get(row, "dtype")))
            table_add_copy(named, row);
    }
    if (!plan_shard(gate->workbench, named, chosen, error))
        return NULL;
    bool selects = options_has(options, "op") || options_has(options, "dtype") ||
                   options_has(options, "shard");
    return results_select(results, selects ? chosen : NULL);
}

static bool read_baseline(Gate *gate, GError **error) {
    gate->whole = results_read(gate->baseline_folders, error);
    if (!gate->whole || !check_selection(gate, "op", "name", error) ||
        !check_selection(gate, "dtype", "dtype", error))
        return false;
    if (gate->repeats && table_count(gate->whole->cases) == 0)
        return error_set(error, ERROR_INPUT, "%s has no case in cases.csv to repeat",
                         gate->baseline_folders[0]);
    return true;
}

static bool read_current(Gate *gate, GError **error) {
    g_autoptr(Results) whole = results_read_partial(gate->current_folders, error);
    gate->current = whole ? select_cases(gate, whole, error) : NULL;
    if (gate->current)
        gate->settings.reproducer = gate_reproducer(gate->current);
    return gate->current != NULL;
}

// Leaves `current` NULL under --dry-run.
static bool repeat_baseline(Gate *gate, GError **error) {
    Workbench *workbench = gate->workbench;
    GHashTable *shortcuts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    gate->settings.shortcuts = shortcuts;
    gate->settings.reproducer = (Reproducer){plan_eval_line, workbench_named_library(workbench)};
    g_autoptr(Results) measured = results_new();
    if (!gate_repeat_plan(workbench, gate->baseline, measured->cases, shortcuts, error))
        return false;
    if (options_has(gate->options, "dry-run"))
        return job_preview(workbench, measured->cases, error);
    if (!job_measure(workbench, measured, &gate->stopped) &&
        table_count(measured->accuracy) + table_count(measured->speed) == 0) {
        g_propagate_error(error, g_steal_pointer(&gate->stopped));
        return false;
    }
    gate->current = gate_repeat_results(workbench, gate->baseline, measured, shortcuts);
    if (gate->stopped)
        job_mark_incomplete(gate->current, gate->stopped);
    return true;
}

static bool compare(Gate *gate, Jit *jit, GError **error) {
    if (!read_operands(gate, error) || !check_combinations(gate, error) ||
        !read_settings(gate, error) || !read_baseline(gate, error) || !check_outputs(gate, error))
        return false;
    WorkbenchParts parts = gate->repeats ? WORKBENCH_LIBRARY | WORKBENCH_DEVICE : 0;
    gate->workbench = workbench_open_parts(gate->options, jit, parts, error);
    gate->baseline = gate->workbench ? select_cases(gate, gate->whole, error) : NULL;
    if (!gate->baseline || !(gate->repeats ? repeat_baseline : read_current)(gate, error))
        return false;
    if (gate->current)
        gate->comparison = gate_compare(gate->baseline, gate->current, &gate->settings, error);
    return !gate->current || gate->comparison;
}

// Takes the text over.
static bool write_file(const Options *options, const char *flag, char *text, GError **error) {
    const char *path = options_text(options, flag);
    bool ok = !path || file_replace(path, text, error);
    g_free(text);
    return ok;
}

static bool save(const Gate *gate, const Results *results, const char *folder, const Report *report,
                 GError **error) {
    const Observer *observer = &gate->workbench->lab.observer;
    bool charts = !options_has(gate->options, "no-charts") && !observer_interrupted(observer);
    return results_write(results, folder, charts ? report : NULL, observer, error);
}

static bool save_current(const Gate *gate, GError **error) {
    const char *folder = options_text(gate->options, "out");
    Report report = {.baseline = gate->baseline,
                     .comparison = gate->comparison,
                     .reproducer = gate->settings.reproducer};
    if (!folder)
        return true;
    // A folder that was read keeps its own tables, which may hold more cases than were selected.
    bool saved =
        is_among(folder, gate->current_folders)
            ? report_write(gate->current, &report, folder, &gate->workbench->lab.observer, error)
            : save(gate, gate->current, folder, &report, error);
    if (saved)
        terminal_line(gate->workbench->terminal, "Results are in %s", folder);
    return saved;
}

static bool update_baseline(const Gate *gate, GError **error) {
    const char *folder = gate->baseline_folders[0];
    g_autoptr(Results) updated = gate_updated_baseline(gate->whole, gate->comparison, error);
    g_autofree char *page = g_build_filename(folder, "report.html", NULL);
    Report report = {.reproducer = gate->settings.reproducer};
    if (!updated ||
        !save(gate, updated, folder, g_file_test(page, G_FILE_TEST_EXISTS) ? &report : NULL, error))
        return false;
    terminal_line(gate->workbench->terminal,
                  "The baseline in %s is updated: these changes are accepted", folder);
    return true;
}

static bool conclude(const Gate *gate, Outcome *outcome, GError **error) {
    const Options *options = gate->options;
    bool updates = options_has(options, "update") && !gate->stopped;
    g_autoptr(Table) table = comparison_table(gate->comparison);
    gate_show(gate->workbench->terminal, gate->comparison);
    *outcome = comparison_fails(gate->comparison) && !updates ? OUTCOME_FAILED : OUTCOME_PASSED;
    return terminal_csv(gate->workbench->terminal, table, error) &&
           write_file(options, "markdown", comparison_markdown(gate->comparison), error) &&
           write_file(options, "junit", comparison_junit(gate->comparison), error) &&
           save_current(gate, error) && (!updates || update_baseline(gate, error));
}

static bool run(const Options *options, Jit *jit, Outcome *outcome, GError **error) {
    g_auto(Gate) gate = {.options = options};
    GError *cause = NULL;
    if (!check_report_file(options, "markdown", error) ||
        !check_report_file(options, "junit", error))
        return false;
    if (compare(&gate, jit, &cause)) {
        if (gate.comparison && !conclude(&gate, outcome, error))
            return false;
        if (!gate.stopped)
            return true;
        g_propagate_error(error, g_steal_pointer(&gate.stopped));
        return false;
    }
    // An earlier job's green report must not stand in for this one's.
    write_file(options, "markdown", gate_error_markdown(cause->message), NULL);
    write_file(options, "junit", gate_error_junit(cause->message), NULL);
    g_propagate_error(error, cause);
    return false;
}

const Command command_gate = {
    .name = "gate",
    .operands = "BASELINE [CURRENT...]",
    .summary = "fail if anything got worse than a baseline; alone, repeat the baseline first",
    .examples = "bench gate baseline --libdevice new/libdevice.10.bc\n"
                "bench gate baseline results/latest --markdown summary.md --junit gate.xml\n"
                "bench gate baseline shard-1 shard-2 shard-3 --rules accepted.csv\n"
                "bench gate baseline --update\n",
    .groups = FLAGS_WHERE | FLAGS_OUTPUT,
    .flags = flags,
    .run = run,
};
