// `bench gate`: compares results with a baseline, or repeats the baseline and compares that.
#include "harness/cli/measuring.h"
#include "harness/engine/repeat.h"
#include "harness/engine/run.h"
#include "harness/report/gate_text.h"
#include "harness/report/report.h"
#include "harness/report/text.h"

#include <string.h>

static const Key flags[] = {
    {"baseline", KEY_REPEATED, "DIR", "a shard of the baseline; every operand is then CURRENT"},
    {"op", KEY_REPEATED, "NAME[,NAME...]", "only the cases with these names"},
    {"dtype", KEY_REPEATED, "TYPE[,TYPE...]", "only the cases of these types"},
    {"libdevice", KEY_VALUE, "FILE", "repeat with this library (default: the installed one)"},
    {"library", KEY_REPEATED, "FILE[:PATTERN]",
     "repeat with this in place of the baseline's --library"},
    {"force", KEY_SWITCH, NULL, "sweep even the cases whose PTX is unchanged"},
    {"samples", KEY_VALUE, "N", "a quick look: N inputs and the worst ones, in place of all"},
    {"accept", KEY_REPEATED, "NAME[,NAME...]",
     "add a rule that accepts these cases as they are now"},
    {"reason", KEY_VALUE, "TEXT", "why they are accepted"},
    {"update", KEY_SWITCH, NULL, "accept the new results: write them over the baseline"},
    {"markdown", KEY_VALUE, "FILE", "write a summary for a pull request or a job's page"},
    {"junit", KEY_VALUE, "FILE", "write JUnit XML"},
    {"out", KEY_VALUE, "DIR", "save the new results, with charts and report.html"},
    {0},
};

typedef struct Gate {
    Invocation *call;
    const Options *options;
    const char *first_operand[2];
    const char *const *baseline_folders, *const *current_folders;
    bool repeats;
    GateSettings settings;
    char *rules_path; // whether or not that file exists
    Rules *rules;
    ResultSet *whole;    // the baseline as it was read
    ResultSet *baseline; // its cases that --op, --dtype and --shard select
    ResultSet *current;
    Comparison *comparison;
    GError *stopped; // why a repeat ended early, with some cases finished
} Gate;

static void gate_end(Gate *gate) {
    g_clear_error(&gate->stopped);
    comparison_free(gate->comparison);
    result_set_free(gate->current);
    result_set_free(gate->baseline);
    result_set_free(gate->whole);
    g_clear_pointer(&gate->rules, g_ptr_array_unref);
    g_free(gate->rules_path);
    g_clear_pointer(&gate->settings.remarks, g_hash_table_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Gate, gate_end)

static bool read_operands(Gate *gate, GError **error) {
    static const char *const of_repeat[] = {"libdevice", "library", "force",
                                            "samples",   "shard",   "dry-run"};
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
    const char *reason = options_text(gate->options, "reason");
    return options_has(gate->options, "accept") == (reason && reason[strspn(reason, " \t")]) ||
           error_set(error, ERROR_INPUT, "--accept NAME and --reason TEXT go together");
}

static bool is_among(const char *folder, const char *const *folders) {
    g_autofree char *parent = g_build_filename(folder, "..", NULL);
    for (; *folders; folders++)
        if (folder_is_same(folder, *folders) ||
            (!result_folder_exists(*folders) && folder_is_same(parent, *folders)))
            return true;
    return false;
}

// A report is written even when the gate fails, so it must not stand for something that is read.
static bool check_report_file(const Options *options, const char *flag, GError **error) {
    static const char *const others[] = {"rules", "libdevice", "library", "markdown", "junit"};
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

// Before any sweep, so that none is wasted. `planned` has the cases that --out would get.
static bool check_outputs(const Gate *gate, const ResultSet *planned, GError **error) {
    const char *out = options_text(gate->options, "out"), *baseline = gate->baseline_folders[0];
    if (out && is_among(out, gate->baseline_folders))
        return error_set(error, ERROR_INPUT,
                         "--out %s is the baseline; only --update may change it", out);
    SaveMode mode;
    if (out && !is_among(out, gate->current_folders) &&
        !(choose_save_mode(gate->options, &mode, error) &&
          result_folder_check(out, planned, mode, error)))
        return false;
    if (!options_has(gate->options, "update"))
        return true;
    if (gate->baseline_folders[1] || !result_folder_exists(baseline))
        return error_set(error, ERROR_INPUT,
                         "--update needs the baseline in one folder; `bench plot SHARDS --out DIR` "
                         "joins shards");
    return result_folder_check(baseline, gate->baseline, SAVE_UPDATE, error);
}

// The file need not exist unless --rules names it, and not even then if --accept will write it.
static bool read_rules(Gate *gate, GError **error) {
    Spec spec = *gate->call->spec;
    bool may_be_absent = !spec.rules || options_has(gate->options, "accept");
    gate->rules_path =
        spec.rules ? g_strdup(spec.rules) : rules_default_path(gate->baseline_folders[0]);
    spec.rules = may_be_absent && !g_file_test(gate->rules_path, G_FILE_TEST_EXISTS)
                     ? NULL
                     : gate->rules_path;
    return repeat_gate_settings(&spec, NULL, &gate->settings, &gate->rules, error);
}

// The caller frees them.
static char **accepted_names(const Options *options) {
    g_autofree char *joined = g_strjoinv(",", (char **)options_all(options, "accept"));
    return g_strsplit(joined, ",", -1);
}

static bool check_accepted_names(const Gate *gate, GError **error) {
    g_auto(GStrv) names = accepted_names(gate->options);
    Spec named = {.ops = {(const char **)names, g_strv_length(names)}};
    return repeat_check_selection(&named, gate->baseline, NULL) ||
           error_set(error, ERROR_INPUT, "--accept names a case that the baseline does not have");
}

static bool read_baseline(Gate *gate, GError **error) {
    const Invocation *call = gate->call;
    const char *shard = options_text(gate->options, "shard");
    gate->whole = result_folder_read(gate->baseline_folders, error);
    if (!gate->whole || !repeat_check_selection(call->spec, gate->whole, error) ||
        (gate->repeats && !gate_check_baseline(gate->whole, shard ? shard : "", error)) ||
        !context_begin(call->context, call->spec, gate->repeats ? NEEDS_BOTH : 0, error))
        return false;
    gate->baseline = repeat_select(call->context, call->spec, gate->whole, error);
    return gate->baseline && check_accepted_names(gate, error);
}

static bool read_current(Gate *gate, GError **error) {
    const Invocation *call = gate->call;
    g_autoptr(ResultSet) whole = result_folder_read_partial(gate->current_folders, error);
    gate->current = whole ? repeat_select(call->context, call->spec, whole, error) : NULL;
    return gate->current && check_outputs(gate, gate->current, error);
}

// The cases that a repeat would save, as far as is known before it starts.
static ResultSet *foresee_repeat(const Gate *gate) {
    ResultSet *planned = result_set_new(&gate->baseline->run);
    planned->run.command = result_set_keep(planned, options_command_line(gate->options));
    for (guint i = 0; i < gate->baseline->cases->len; i++) {
        CaseRecord record = ((const CaseResult *)gate->baseline->cases->pdata[i])->record;
        if (gate->call->spec->samples.known) {
            record.samples = gate->call->spec->samples;
            record.measure = record.measure == MEASURE_SEARCH ? MEASURE_ACCURACY : record.measure;
        }
        result_set_add(planned, &record);
    }
    return planned;
}

// Leaves `current` NULL under --dry-run.
static bool repeat_baseline(Gate *gate, GError **error) {
    const Invocation *call = gate->call;
    g_autoptr(ResultSet) planned = foresee_repeat(gate);
    if (!check_outputs(gate, planned, error))
        return false;
    g_autoptr(Plan) plan = repeat_plan(call->context, call->spec, gate->baseline,
                                       options_has(gate->options, "force"), &gate->settings, error);
    if (!plan || options_has(gate->options, "dry-run"))
        return plan && preview_plan(call, plan, error);
    gate->current = repeat_run(call->context, call->spec, plan, gate->baseline, &gate->settings,
                               options_has(gate->options, "update"), &gate->stopped);
    gate->current->run.command =
        result_set_keep(gate->current, options_command_line(gate->options));
    if (!gate->stopped || gate->current->cases->len > 0)
        return true;
    g_propagate_error(error, g_steal_pointer(&gate->stopped));
    return false;
}

// Adds a rule for each failing case that --accept names, and compares again under those rules.
static bool accept_changes(Gate *gate, GError **error) {
    g_auto(GStrv) names = accepted_names(gate->options);
    guint added = 0;
    for (guint i = 0; i < gate->comparison->cases->len; i++) {
        const CaseChange *change = gate->comparison->cases->pdata[i];
        const CaseRecord *named = &change->named->record;
        if (!g_strv_contains((const char *const *)names, named->name) ||
            !change_fails(change->change))
            continue;
        if (!case_change_can_be_accepted(change)) {
            observer_notice(context_observer(gate->call->context),
                            "%s: --accept does not excuse a slowdown or a timed kernel's wrong "
                            "output; --update accepts every change",
                            change->named->key);
            continue;
        }
        if (!rules_add_acceptance(gate->rules_path, named,
                                  change->change == CHANGE_MISSING ? NULL : change->after,
                                  options_text(gate->options, "reason"), error))
            return false;
        added++;
    }
    observer_notice(context_observer(gate->call->context), "%u rule%s added to %s", added,
                    added == 1 ? " was" : "s were", gate->rules_path);
    if (added == 0)
        return true;
    g_clear_pointer(&gate->comparison, comparison_free);
    g_clear_pointer(&gate->rules, g_ptr_array_unref);
    gate->settings.rules = gate->rules = rules_read(gate->rules_path, error);
    if (gate->rules)
        gate->comparison = gate_compare(gate->baseline, gate->current, &gate->settings, error);
    return gate->comparison != NULL;
}

static bool compare(Gate *gate, GError **error) {
    if (!read_operands(gate, error) || !check_combinations(gate, error) ||
        !read_rules(gate, error) || !read_baseline(gate, error) ||
        !(gate->repeats ? repeat_baseline : read_current)(gate, error))
        return false;
    if (!gate->current)
        return true;
    gate->comparison = gate_compare(gate->baseline, gate->current, &gate->settings, error);
    return gate->comparison &&
           (!options_has(gate->options, "accept") || gate->stopped || accept_changes(gate, error));
}

// Takes the text over.
static bool write_file(const Options *options, const char *flag, char *text, GError **error) {
    const char *path = options_text(options, flag);
    bool ok = !path || file_replace(path, text, error);
    g_free(text);
    return ok;
}

// Gives the folder that it wrote, which the caller frees.
static char *save(const Gate *gate, const ResultSet *results, const char *folder, SaveMode mode,
                  const Report *report, GError **error) {
    const Observer *observer = context_observer(gate->call->context);
    bool charts = !options_has(gate->options, "no-charts") && !observer_interrupted(observer);
    return report_save(results, folder, mode, charts ? report : NULL, observer, error);
}

static bool save_current(const Gate *gate, GError **error) {
    const char *folder = options_text(gate->options, "out");
    const Observer *observer = context_observer(gate->call->context);
    Report report = {.baseline = gate->baseline, .comparison = gate->comparison};
    g_autofree char *written = NULL;
    SaveMode mode;
    if (!folder)
        return true;
    g_autoptr(ResultSet) brief =
        options_has(gate->options, "brief") ? result_set_abridged(gate->current) : NULL;
    // A folder that was read keeps its own tables, which may hold more cases than were selected.
    if (is_among(folder, gate->current_folders))
        written =
            report_write(gate->current, &report, folder, observer, error) ? g_strdup(folder) : NULL;
    else if (choose_save_mode(gate->options, &mode, error))
        written = save(gate, brief ? brief : gate->current, folder, mode, &report, error);
    if (written)
        printer_line(gate->call->printer, "Results are in %s", written);
    return written != NULL;
}

static bool update_baseline(const Gate *gate, GError **error) {
    g_autoptr(ResultSet) updated = gate_updated_baseline(gate->whole, gate->comparison, error);
    g_autofree char *written =
        updated ? save(gate, updated, gate->baseline_folders[0], SAVE_UPDATE, &(Report){0}, error)
                : NULL;
    if (written)
        printer_line(gate->call->printer,
                     "The baseline in %s is updated: these changes are accepted", written);
    return written != NULL;
}

static bool conclude(const Gate *gate, GError **error) {
    const Options *options = gate->options;
    bool updates = options_has(options, "update") && !gate->stopped;
    g_autoptr(Table) table = comparison_table(gate->comparison);
    text_comparison(gate->call->printer, gate->comparison);
    gate->call->failed = comparison_fails(gate->comparison) && !updates;
    return terminal_csv(gate->call->terminal, table, error) &&
           write_file(options, "markdown", comparison_markdown(gate->comparison), error) &&
           write_file(options, "junit", comparison_junit(gate->comparison), error) &&
           save_current(gate, error) && (!updates || update_baseline(gate, error));
}

static bool run_gate(Invocation *call, GError **error) {
    const Options *options = call->options;
    g_auto(Gate) gate = {.call = call, .options = options};
    GError *cause = NULL;
    if (!check_report_file(options, "markdown", error) ||
        !check_report_file(options, "junit", error))
        return false;
    if (compare(&gate, &cause)) {
        if (gate.comparison && !conclude(&gate, error))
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
                "bench gate baseline --accept asinh --reason 'a lower maximum'\n"
                "bench gate baseline --update\n",
    .groups = KEYS_WHERE | KEYS_GATE | KEYS_FOLDER | KEYS_OUTPUT,
    .flags = flags,
    .run = run_gate,
};
