// `bench plot`: charts and report.html from the CSV files alone.
#include "harness/cli/gate_show.h"
#include "harness/engine/workbench.h"
#include "harness/report/report.h"

static const Flag flags[] = {
    {"baseline", FLAG_REPEATED, "DIR", "overlay these results, and lead with the gate's verdict"},
    {"out", FLAG_VALUE, "DIR", "write there, with the tables joined (default: the first DIR)"},
    {"quiet", FLAG_SWITCH, NULL, "print nothing but errors"},
    {0},
};

// Whether `out` is one of the folders, whose tables must then stay as they are.
static bool is_source(const char *out, const char *const *folders) {
    for (; *folders; folders++)
        if (folder_is_same(out, *folders))
            return true;
    return false;
}

static bool draw(const Options *options, Terminal *terminal, const Results *results,
                 const Results *baseline, GError **error) {
    const char *const *folders = options_operands(options);
    const char *out = options_has(options, "out") ? options_text(options, "out") : folders[0];
    if (!is_source(out, folders) && is_source(out, options_all(options, "baseline")))
        return error_set(error, ERROR_INPUT, "--out %s would overwrite the baseline", out);
    Observer observer = terminal_observer(terminal);
    GateSettings settings = gate_settings();
    settings.reproducer = gate_reproducer(results);
    g_autoptr(GError) refusal = NULL;
    g_autoptr(Comparison) comparison =
        baseline ? gate_compare(baseline, results, &settings, &refusal) : NULL;
    if (refusal)
        observer_notice(&observer, "the baseline is drawn, but gives no verdict: %s",
                        refusal->message);
    Report report = {.baseline = baseline,
                     .comparison = comparison,
                     .refusal = refusal ? refusal->message : NULL,
                     .reproducer = settings.reproducer,
                     .in_full = true};
    if (!(is_source(out, folders) ? report_write(results, &report, out, &observer, error)
                                  : results_write(results, out, &report, &observer, error)))
        return false;
    g_autofree char *page = g_build_filename(out, "report.html", NULL);
    terminal_line(terminal, "Charts are in %s; open %s", out, page);
    return true;
}

static bool run(const Options *options, Jit *jit G_GNUC_UNUSED, Outcome *outcome, GError **error) {
    const char *const *folders = options_operands(options);
    const char *const *baseline_folders = options_all(options, "baseline");
    if (!*folders)
        return error_set(error, ERROR_INPUT, "name a result folder: bench plot results/latest");
    g_autoptr(Results) results = results_read(folders, error);
    if (!results)
        return false;
    if (table_count(results->accuracy) + table_count(results->speed) == 0)
        return error_set(error, ERROR_INPUT, "%s holds no case to draw", folders[0]);
    g_autoptr(Results) baseline = *baseline_folders ? results_read(baseline_folders, error) : NULL;
    if (*baseline_folders && !baseline)
        return false;
    g_autoptr(Terminal) terminal = terminal_new(options);
    *outcome = OUTCOME_PASSED;
    return draw(options, terminal, results, baseline, error);
}

const Command command_plot = {
    .name = "plot",
    .operands = "DIR...",
    .summary = "draw every chart and report.html from a result folder, or from its shards",
    .examples = "bench plot results/latest\n"
                "bench plot results/latest --baseline baseline\n"
                "bench plot shard-1 shard-2 --out joined\n",
    .flags = flags,
    .run = run,
};
