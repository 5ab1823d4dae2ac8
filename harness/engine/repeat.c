#include "harness/engine/repeat.h"

#include "harness/cli/progress.h"
#include "harness/engine/plan.h"
#include "harness/measure/subject/runner.h"
#include "harness/measure/sweep/accuracy.h"
#include "support/parallel.h"

#include <inttypes.h>
#include <string.h>

// Whether a case still compiles to the baseline's PTX.
typedef struct Probe {
    bool same_ptx;
    GError *error;
} Probe;

typedef struct Repeat {
    const Workbench *workbench;
    const CaseIndex *baseline;
    uint64_t samples; // --samples, or 0
    Probe *probes;
} Repeat;

static bool compare_ptx(const Workbench *workbench, const Row *row, bool *same, GError **error) {
    if (row_is(row, "measure", "check"))
        return error_set(error, ERROR_INPUT,
                         "%s: these are another system's outputs, which bench cannot repeat; run "
                         "`bench check` again and give its folder as CURRENT",
                         row_origin(row));
    g_autoptr(PlannedCase) planned = planned_case_new(workbench, row, error);
    if (!planned || options_has(workbench->options, "force"))
        return planned != NULL;
    g_autofree char *ptx = runner_code(workbench->lab.jit, &planned->c.subject, false, error);
    if (!ptx) {
        g_autofree char *key = results_case_key(row);
        g_prefix_error(error, "%.80s: ", key);
        return false;
    }
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, ptx, -1);
    *same = g_ascii_strcasecmp(hash, row_get(row, "ptx_sha256")) == 0;
    return true;
}

static void probe_cases(WorkQueue *queue, void *context) {
    const Repeat *repeat = context;
    const Table *cases = repeat->baseline->results->cases;
    for (size_t i = 0, end = 0; parallel_take(queue, &i, &end);) {
        Probe *probe = &repeat->probes[i];
        if (!observer_progress(&repeat->workbench->lab.observer, "compiling",
                               (double)i / (double)table_count(cases), &probe->error) ||
            !compare_ptx(repeat->workbench, table_row(cases, i), &probe->same_ptx, &probe->error))
            return;
    }
}

static void add_worst_inputs(Row *row, const CaseIndex *baseline, const char *key) {
    g_autoptr(GString) inputs = g_string_new(row_get(row, "extra_inputs"));
    static const FileKind kinds[] = {FILE_ACCURACY, FILE_BINADES, FILE_FAULTS};
    for (size_t k = 0; k < G_N_ELEMENTS(kinds); k++) {
        const GPtrArray *rows = case_rows(baseline, kinds[k], key);
        for (guint i = 0; i < rows->len; i++) {
            g_autofree char *at =
                results_input(rows->pdata[i], kinds[k] == FILE_FAULTS ? "" : "worst_");
            if (*at)
                g_string_append_printf(inputs, "%s%s", inputs->len ? " " : "", at);
        }
    }
    row_set(row, "extra_inputs", inputs->str);
}

// How many samples stand in for the baseline's inputs, or 0 to repeat those. A repeated sample
// holds the baseline's worst inputs already. Other samples are fair only against a true maximum: a
// sampled baseline would be blamed for what it never saw.
static uint64_t stand_in_samples(const Repeat *repeat, const Row *accuracy) {
    if (accuracy && row_is(accuracy, "coverage", "searched"))
        return 1;
    bool is_larger = accuracy && row_is(accuracy, "coverage", "exhaustive") &&
                     row_number_or(accuracy, "inputs", 0) > (double)repeat->samples;
    return is_larger ? repeat->samples : 0;
}

static bool can_time(const Repeat *repeat, const char *key) {
    const char *device = case_cell(repeat->baseline, FILE_SPEED, key, "device");
    return workbench_on_gpu(repeat->workbench) &&
           g_ascii_strcasecmp(device, repeat->workbench->lab.device->info.name) == 0;
}

// A GPU older than the baseline's cannot load the baseline's code.
static void fit_arch(const Workbench *workbench, Row *row) {
    int arch = 0, newest = jit_target_arch(workbench->lab.device->info.arch);
    if (workbench_on_gpu(workbench) && jit_parse_arch(row_get(row, "arch"), &arch, NULL) &&
        arch > newest)
        row_printf(row, "arch", "sm_%d", newest);
}

static void plan_case(const Repeat *repeat, const Row *row, bool same_ptx, Table *pending,
                      GHashTable *shortcuts) {
    g_autofree char *key = results_case_key(row);
    const Row *accuracy = case_row(repeat->baseline, FILE_ACCURACY, key);
    uint64_t samples = stand_in_samples(repeat, accuracy);
    Shortcut shortcut = accuracy && same_ptx ? SHORTCUT_SAME_PTX
                        : samples            ? SHORTCUT_RETRIED
                                             : SHORTCUT_NONE;
    bool swept = plan_is_scored(row) && shortcut != SHORTCUT_SAME_PTX;
    bool timed = plan_is_timed(row) && can_time(repeat, key);
    g_hash_table_insert(shortcuts, g_strdup(key), GINT_TO_POINTER(shortcut));
    if (!swept && !timed)
        return;
    Row *copy = table_add_copy(pending, row);
    row_set(copy, "measure", !timed ? "accuracy" : swept ? "accuracy+speed" : "speed");
    fit_arch(repeat->workbench, copy);
    if (shortcut == SHORTCUT_RETRIED) {
        row_printf(copy, "samples", "%" PRIu64, samples);
        add_worst_inputs(copy, repeat->baseline, key);
    }
}

// A job's log has no progress bar, and a CPU takes minutes for what a GPU does at once.
static void announce_long_sweeps(const Repeat *repeat, const Table *pending) {
    enum { LONG_SECONDS = 30 };
    const Workbench *workbench = repeat->workbench;
    double seconds = 0;
    size_t count = 0;
    for (size_t i = 0; i < table_count(pending) && !workbench_on_gpu(workbench); i++) {
        g_autoptr(PlannedCase) planned = planned_case_new(workbench, table_row(pending, i), NULL);
        if (planned && planned->c.inputs.exhaustive) {
            seconds += accuracy_estimate_seconds(&planned->c, false, workbench->lab.jobs, true);
            count++;
        }
    }
    g_autofree char *duration = progress_duration(seconds);
    if (seconds > LONG_SECONDS)
        observer_notice(&workbench->lab.observer,
                        "sweeping every input of %zu case%s takes roughly %s; --samples 1M is a "
                        "quick check that can miss a regression",
                        count, count == 1 ? "" : "s", duration);
}

bool gate_repeat_plan(const Workbench *workbench, const Results *baseline, Table *pending,
                      GHashTable *shortcuts, GError **error) {
    size_t count = table_count(baseline->cases);
    g_autoptr(CaseIndex) index = case_index_new(baseline);
    g_autofree Probe *probes = g_new0(Probe, count);
    Repeat repeat = {.workbench = workbench, .baseline = index, .probes = probes};
    if (!options_count(workbench->options, "samples", 1, PLAN_MOST_SAMPLES, &repeat.samples, error))
        return false;
    parallel_run(workbench->lab.jobs, count, 1, probe_cases, &repeat);
    bool ok = true;
    for (size_t i = 0; i < count; i++) {
        if (ok && probes[i].error) {
            g_propagate_error(error, g_steal_pointer(&probes[i].error));
            ok = false;
        }
        g_clear_error(&probes[i].error);
    }
    for (size_t i = 0; ok && i < count; i++)
        plan_case(&repeat, table_row(baseline->cases, i), probes[i].same_ptx, pending, shortcuts);
    announce_long_sweeps(&repeat, pending);
    return ok;
}

Results *gate_repeat_results(const Workbench *workbench, const Results *baseline,
                             const Results *measured, GHashTable *shortcuts) {
    Results *results = workbench_results(workbench);
    g_autoptr(CaseIndex) before = case_index_new(baseline);
    g_autoptr(CaseIndex) after = case_index_new(measured);
    for (size_t i = 0; i < table_count(baseline->cases); i++) {
        const Row *old = table_row(baseline->cases, i);
        g_autofree char *key = results_case_key(old);
        bool is_kept = GPOINTER_TO_INT(g_hash_table_lookup(shortcuts, key)) == SHORTCUT_SAME_PTX;
        const Row *fresh = case_row(after, FILE_CASES, key);
        Row *row = table_add_copy(results->cases, fresh ? fresh : old);
        if (fresh && plan_is_timed(fresh))
            row_set(row, "measure", row_get(old, "measure"));
        else if (plan_is_timed(old) && plan_is_scored(old))
            row_set(row, "measure", "accuracy");
        case_copy(results, is_kept ? before : after, key, FILE_ACCURACY, FILE_FAULTS);
        case_copy(results, after, key, FILE_SPEED, FILE_SPEED);
    }
    return results;
}
