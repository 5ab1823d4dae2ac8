// `bench plot`: charts and report.html from the CSV files alone.
#include "harness/cli/measuring.h"
#include "harness/engine/repeat.h"
#include "harness/report/report.h"

static const Key flags[] = {
    {"baseline", KEY_REPEATED, "DIR", "overlay these results, and lead with the gate's verdict"},
    {"out", KEY_VALUE, "DIR", "write there, with the tables joined (default: the first DIR)"},
    {"replace", KEY_SWITCH, NULL, "drop the other measurements that --out holds"},
    {"add", KEY_SWITCH, NULL, "keep them"},
    {"quiet", KEY_SWITCH, NULL, "print nothing but errors"},
    {0},
};

// Whether `out` is one of the folders, whose tables must then stay as they are.
static bool is_source(const char *out, const char *const *folders) {
    for (; *folders; folders++)
        if (folder_is_same(out, *folders))
            return true;
    return false;
}

static bool draw(const Invocation *call, const ResultSet *results, const ResultSet *baseline,
                 GError **error) {
    const Options *options = call->options;
    const char *const *folders = options_operands(options);
    const char *out = options_has(options, "out") ? options_text(options, "out") : folders[0];
    if (!is_source(out, folders) && is_source(out, options_all(options, "baseline")))
        return error_set(error, ERROR_INPUT, "--out %s would overwrite the baseline", out);
    const Observer *observer = context_observer(call->context);
    GateSettings settings;
    g_autoptr(GPtrArray) rules = NULL;
    if (!repeat_gate_settings(&(Spec){0}, options_all(options, "baseline")[0], &settings, &rules,
                              error))
        return false;
    g_autoptr(GError) refusal = NULL;
    g_autoptr(Comparison) comparison =
        baseline ? gate_compare(baseline, results, &settings, &refusal) : NULL;
    if (refusal)
        observer_notice(observer, "the baseline is drawn, but gives no verdict: %s",
                        refusal->message);
    Report report = {.baseline = baseline,
                     .comparison = comparison,
                     .refusal = refusal ? refusal->message : NULL,
                     .in_full = true};
    SaveMode mode;
    if (!choose_save_mode(options, &mode, error) ||
        (!is_source(out, folders) && !result_folder_check(out, results, mode, error)))
        return false;
    g_autofree char *written =
        is_source(out, folders) ? NULL : report_save(results, out, mode, &report, observer, error);
    if (is_source(out, folders) ? !report_write(results, &report, out, observer, error) : !written)
        return false;
    out = written ? written : out;
    g_autofree char *page = g_build_filename(out, "report.html", NULL);
    printer_line(call->printer, "Charts are in %s; open %s", out, page);
    return true;
}

static bool run_plot(Invocation *call, GError **error) {
    const char *const *folders = options_operands(call->options);
    const char *const *baseline_folders = options_all(call->options, "baseline");
    if (!*folders)
        return error_set(error, ERROR_INPUT, "name a result folder: bench plot results/latest");
    g_autoptr(ResultSet) results = result_folder_read(folders, error);
    if (!results)
        return false;
    bool has_case = false;
    for (guint i = 0; i < results->cases->len; i++)
        has_case |= case_result_measured(results->cases->pdata[i]);
    if (!has_case)
        return error_set(error, ERROR_INPUT, "%s holds no case to draw", folders[0]);
    g_autoptr(ResultSet) baseline =
        *baseline_folders ? result_folder_read(baseline_folders, error) : NULL;
    return (baseline || !*baseline_folders) && draw(call, results, baseline, error);
}

const Command command_plot = {
    .name = "plot",
    .operands = "DIR...",
    .summary = "draw every chart and report.html from a result folder, or from its shards",
    .examples = "bench plot results/latest\n"
                "bench plot results/latest --baseline baseline\n"
                "bench plot shard-1 shard-2 --out joined\n",
    .flags = flags,
    .run = run_plot,
};
