#include "harness/engine/job.h"

#include "harness/cli/progress.h"
#include "harness/engine/preparer.h"
#include "harness/engine/search_job.h"
#include "harness/engine/speed_job.h"
#include "harness/jit/summary.h"
#include "harness/measure/inputs/inputs.h"
#include "harness/results/record.h"
#include "support/parallel.h"

#include <inttypes.h>

typedef struct Job {
    Workbench *workbench;
    Results *results;
    size_t count;
    Prepared *cases;
    double seconds, seconds_done; // estimates, for the progress bar
    size_t next, finished;
    GError *error; // the first, or the interruption
    bool stopped;
} Job;

static void job_clear(Job *job) {
    for (size_t i = 0; i < job->count; i++)
        planned_case_free((PlannedCase *)job->cases[i].planned);
    g_free(job->cases);
    g_clear_error(&job->error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

static bool uses_screen(const Workbench *workbench) {
    return !options_has(workbench->options, "no-screen");
}

static double accuracy_seconds(const Workbench *workbench, const PlannedCase *planned) {
    // Every search of a run takes about as long, which is all that the progress bar needs.
    if (plan_is_searched(planned->row))
        return 1;
    return plan_is_scored(planned->row)
               ? accuracy_estimate_seconds(&planned->c, workbench_on_gpu(workbench),
                                           workbench->lab.jobs, uses_screen(workbench))
               : 0;
}

static double speed_seconds(const Workbench *workbench, const PlannedCase *planned) {
    return plan_is_timed(planned->row)
               ? speed_job_estimate_seconds(planned->row, workbench_on_gpu(workbench))
               : 0;
}

static bool begin_stage(Job *job, const Row *row, double seconds, GError **error) {
    g_autofree char *label = results_case_key(row);
    double from = job->seconds_done / job->seconds;
    job->seconds_done += seconds;
    terminal_stage(job->workbench->terminal, label, from, job->seconds_done / job->seconds);
    return observer_progress(&job->workbench->lab.observer, "starting", 0, error);
}

static void record_code(Row *row, const Runner *runner) {
    const char *ptx = runner_ptx(runner);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, ptx, -1);
    row_set(row, "ptx_sha256", hash);
    // A driver may load a user's PTX that our parser does not take. The count is only a hint.
    g_autoptr(PtxSummary) summary = ptx_summary_new(ptx, NULL);
    if (summary)
        row_printf(row, "ptx_instructions", "%zu", summary->instructions);
}

// A kernel that leaves its arrays would spoil the sweep's, so it fails without one.
static void record_kernel_fault(const Job *job, Row *row, const char *fault) {
    Row *result = table_add_row(job->results->accuracy);
    row_set(result, "op", row_get(row, "name"));
    row_set(result, "dtype", row_get(row, "dtype"));
    row_set(result, "mode", row_get(row, "mode"));
    row_set(result, "device", job->workbench->lab.device->info.name);
    row_set(result, "bound", row_get(row, "bound"));
    row_set(result, "status", verdict_name(VERDICT_FAIL));
    row_set(result, "note", fault);
}

static bool measure_accuracy(Job *job, const Prepared *prepared, Row *row, GError **error) {
    const PlannedCase *planned = prepared->planned;
    if (!begin_stage(job, row, accuracy_seconds(job->workbench, planned), error))
        return false;
    g_autoptr(Accuracy) accuracy = sweep_run(prepared->sweep, error);
    if (!accuracy)
        return false;
    record_accuracy(job->results, planned, job->workbench->lab.device->info.name, accuracy);
    row_printf(row, "input_digest", "%016" PRIx64, tally_total(accuracy->tally).input_digest);
    return true;
}

static bool measure_by_search(Job *job, const Prepared *prepared, Row *row, GError **error) {
    return begin_stage(job, row, accuracy_seconds(job->workbench, prepared->planned), error) &&
           search_job_measure(job->workbench, prepared->planned, row, prepared->search,
                              job->results, error);
}

static bool measure_speed(Job *job, const Prepared *prepared, Row *row, GError **error) {
    return begin_stage(job, row, speed_seconds(job->workbench, prepared->planned), error) &&
           speed_job_measure(job->workbench, prepared->planned, prepared->runner, job->results,
                             error);
}

static bool measure_case(Job *job, Preparer *preparer, Row *row, GError **error) {
    const Prepared *prepared = preparer_next(preparer);
    g_autofree char *fault = NULL;
    if (prepared->error) {
        g_propagate_error(error, g_error_copy(prepared->error));
        return false;
    }
    record_code(row, prepared->runner);
    if (!runner_check_bounds(prepared->runner, &fault, error))
        return false;
    if (fault) {
        record_kernel_fault(job, row, fault);
        return true;
    }
    if (prepared->searched)
        return measure_by_search(job, prepared, row, error);
    if (prepared->swept && !measure_accuracy(job, prepared, row, error))
        return false;
    if (!plan_is_timed(row))
        return true;
    preparer_rest(preparer);
    return measure_speed(job, prepared, row, error);
}

// Takes the error over. Bad input that shows before any case is done, such as a corrupt library,
// ends the job: every other case would only say the same.
static void note_error(Job *job, const Row *row, GError *error) {
    if (observer_interrupted(&job->workbench->lab.observer)) {
        g_error_free(error);
        g_clear_error(&job->error);
        error_format(&job->error, ERROR_INTERRUPTED, "interrupted after %zu of %zu cases",
                     job->finished, job->count);
        job->stopped = true;
        return;
    }
    g_autofree char *key = results_case_key(row);
    g_prefix_error(&error, "%.80s: ", key);
    job->stopped =
        !job->error && job->finished == 0 && (error->code == ERROR_INPUT || job->count == 1);
    if (!job->stopped)
        terminal_error(job->workbench->terminal, error->message);
    if (job->error)
        g_error_free(error);
    else
        job->error = error;
}

// Goes on until the cases end, or the device has to be opened anew.
static void measure_cases(Job *job) {
    const Lab *lab = &job->workbench->lab;
    g_autoptr(Preparer) preparer = preparer_start(
        lab, job->cases + job->next, job->count - job->next, uses_screen(job->workbench));
    while (job->next < job->count && !job->stopped) {
        Row *row = table_row(job->results->cases, job->next++);
        GError *error = NULL;
        if (measure_case(job, preparer, row, &error)) {
            job->finished++;
            continue;
        }
        note_error(job, row, error);
        preparer_rest(preparer);
        if (!job->stopped && !device_recover(lab->device))
            return;
    }
}

static void compile_users_code(WorkQueue *queue, void *context) {
    const Job *job = context;
    for (size_t i = 0, end = 0; parallel_take(queue, &i, &end);) {
        Prepared *prepared = &job->cases[i];
        if (i > 0 && row_is_empty(prepared->planned->row, "catalog") &&
            !observer_interrupted(&job->workbench->lab.observer))
            g_free(runner_code(job->workbench->lab.jit, &prepared->planned->c.subject, false,
                               &prepared->error));
    }
}

// A user's code that does not compile is refused now, not after the cases before it have run.
static void check_users_code(Job *job) {
    parallel_run(job->workbench->lab.jobs, job->count, 1, compile_users_code, job);
    for (size_t i = 0; i < job->count; i++) {
        GError **error = &job->cases[i].error;
        if (!job->stopped && g_error_matches(*error, error_domain(), ERROR_INPUT))
            note_error(job, job->cases[i].planned->row, g_steal_pointer(error));
        g_clear_error(error);
    }
}

static bool build_cases(Job *job, GError **error) {
    const Table *rows = job->results->cases;
    job->cases = g_new0(Prepared, table_count(rows));
    while (job->count < table_count(rows)) {
        Row *row = table_row(rows, job->count);
        PlannedCase *planned = planned_case_new(job->workbench, row, error);
        if (!planned)
            return false;
        job->cases[job->count++] =
            (Prepared){.planned = planned,
                       .swept = plan_is_scored(row) && !plan_is_searched(row),
                       .searched = plan_is_searched(row)};
        job->seconds +=
            accuracy_seconds(job->workbench, planned) + speed_seconds(job->workbench, planned);
    }
    return true;
}

bool job_measure(Workbench *workbench, Results *results, GError **error) {
    g_auto(Job) job = {.workbench = workbench, .results = results};
    if (!build_cases(&job, error))
        return false;
    check_users_code(&job);
    while (job.next < job.count && !job.stopped) {
        g_autoptr(GError) lost = NULL;
        if (job.next > 0 && !workbench_reopen_device(workbench, &lost)) {
            g_prefix_error(&lost, "the other cases cannot run: ");
            terminal_error(workbench->terminal, lost->message);
            break;
        }
        measure_cases(&job);
    }
    if (!job.error)
        return true;
    if (!job.stopped)
        return error_set(error, (ErrorKind)job.error->code, "%zu of %zu cases did not finish",
                         job.count - job.finished, job.count);
    g_propagate_error(error, g_steal_pointer(&job.error));
    return false;
}

static bool preview_case(const Workbench *workbench, Row *row, double *total, GError **error) {
    g_autoptr(PlannedCase) planned = planned_case_new(workbench, row, error);
    uint64_t inputs = 0;
    if (!planned || !inputs_count(&planned->c, &inputs, error))
        return false;
    double seconds = accuracy_seconds(workbench, planned) + speed_seconds(workbench, planned);
    *total += seconds;
    row_set(row, "op", planned->c.name);
    if (plan_is_scored(row)) {
        row_set(row, "coverage", planned->c.inputs.exhaustive ? "exhaustive" : "sampled");
        row_printf(row, "inputs", "%" PRIu64, inputs);
    }
    row_printf(row, "seconds", "%.1f", seconds);
    return true;
}

bool job_preview(const Workbench *workbench, const Table *cases, GError **error) {
    g_autoptr(Table) preview = table_new("op,dtype,mode,measure,coverage,inputs,seconds");
    size_t count = table_count(cases);
    double seconds = 0;
    for (size_t i = 0; i < count; i++)
        if (!preview_case(workbench, table_add_copy(preview, table_row(cases, i)), &seconds, error))
            return false;
    g_autofree char *duration = progress_duration(seconds);
    terminal_table(workbench->terminal, preview,
                   "op,dtype,mode,measure,coverage,inputs,seconds,bound");
    terminal_line(workbench->terminal, "\n%zu case%s, roughly %s%s%s. Nothing was run.", count,
                  count == 1 ? "" : "s", duration, workbench->lab.device ? " on " : "",
                  workbench->lab.device ? workbench->lab.device->info.name : "");
    return terminal_csv(workbench->terminal, preview, error);
}
