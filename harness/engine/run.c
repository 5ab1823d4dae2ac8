#include "harness/engine/run.h"

#include "harness/engine/context_parts.h"
#include "harness/engine/hunt.h"
#include "harness/engine/preparer.h"
#include "harness/engine/tasks/cost.h"
#include "harness/jit/source_file.h"
#include "harness/jit/summary.h"
#include "harness/measure/inputs/inputs.h"
#include "harness/measure/speed/host_speed.h"
#include "harness/measure/sweep/screen.h"
#include "harness/results/record.h"
#include "support/code_hash.h"
#include "support/numbers.h"
#include "support/parallel.h"

// Sweeps that take longer than this are announced: a log has no progress bar.
enum { LONG_SECONDS = 5 };

// A run of more cases than this has no signed errors, which take a thousand rows for each.
enum { MOST_ENVELOPES = 24 };

typedef struct Run {
    Context *context;
    const Plan *plan;
    ResultSet *results;
    size_t count;
    Prepared *cases;
    double seconds, seconds_done; // estimates, for the progress
    size_t next, finished;
    GError *error; // the first, or the interruption
    bool stopped;
} Run;

static bool links_library(const Plan *plan) {
    for (guint i = 0; i < plan->cases->len; i++) {
        const PlannedCase *planned = plan_case(plan, i);
        const Subject *subject = &planned->c.subject;
        bool is_compiled =
            subject_is_generated(subject) || (subject->path && source_file_is_cuda(subject->path));
        if (planned->measure != MEASURE_CHECK && is_compiled && !planned->own_library &&
            !planned->library)
            return true;
    }
    return false;
}

// The yardstick is where a screen's own functions come from.
static bool needs_yardstick(const Plan *plan) {
    for (guint i = 0; plan->screen && i < plan->cases->len; i++) {
        const PlannedCase *planned = plan_case(plan, i);
        if (planned->measure == MEASURE_SEARCH ||
            (measure_scores(planned->measure) &&
             screen_serves(&planned->c, run_input_count(planned))))
            return true;
    }
    return false;
}

ResultSet *run_empty_results(const Context *context, const Plan *plan) {
    RunRecord run = context_run_record(context);
    if (!links_library(plan))
        run.libdevice = run.libdevice_sha256 = NULL;
    if (!run.libdevice && !needs_yardstick(plan))
        run.yardstick = run.yardstick_sha256 = NULL;
    // A repeat of a baseline runs on its OpenCL device without being told to.
    const PlannedCase *first = plan->cases->len ? plan_case(plan, 0) : NULL;
    if (first && first->c.subject.opencl && !first->library)
        run_record_set_opencl(&run, first->c.subject.opencl);
    ResultSet *results = result_set_new(&run);
    for (guint i = 0; i < plan->cases->len; i++) {
        CaseRecord record = planned_case_record(plan_case(plan, i));
        result_set_add(results, &record);
    }
    return results;
}

static CaseResult *result_of(const Run *run, const PlannedCase *planned) {
    g_autofree char *key = planned_case_key(planned);
    return result_set_find(run->results, key);
}

static double accuracy_seconds(const Context *context, const Plan *plan,
                               const PlannedCase *planned) {
    // The searches of one run take about as long as each other, which is all that progress needs.
    if (planned->measure == MEASURE_SEARCH)
        return planned->search.samples ? 1 : planned->search.seconds;
    return measure_scores(planned->measure)
               ? accuracy_estimate_seconds(&planned->c, context_on_gpu(context), context->lab.jobs,
                                           plan->screen)
               : 0;
}

static double speed_seconds(const Context *context, const PlannedCase *planned) {
    return measure_times(planned->measure)
               ? launch_plan_seconds(planned->launch,
                                     context_runs_on_gpu(context, &planned->c.subject))
               : 0;
}

double run_estimate_seconds(const Context *context, const Plan *plan, const PlannedCase *planned) {
    return accuracy_seconds(context, plan, planned) + speed_seconds(context, planned);
}

uint64_t run_input_count(const PlannedCase *planned) {
    uint64_t count = 0;
    if (measure_scores(planned->measure) && planned->measure != MEASURE_SEARCH)
        inputs_count(&planned->c, &count, NULL);
    return count;
}

static void announce_long_sweeps(const Run *run) {
    double seconds = 0;
    size_t count = 0;
    for (size_t i = 0; i < run->count; i++) {
        const PlannedCase *planned = run->cases[i].planned;
        if (planned->c.inputs.exhaustive && run_input_count(planned)) {
            seconds += accuracy_seconds(run->context, run->plan, planned);
            count++;
        }
    }
    const Observer *observer = context_observer(run->context);
    g_autofree char *duration = duration_words(run->seconds);
    if (seconds > LONG_SECONDS)
        observer_notice(observer,
                        "trying every input of %zu case%s; this run takes roughly %s. --samples 1M "
                        "is a quick look, which can miss the worst input",
                        count, count == 1 ? "" : "s", duration);
    else if (run->seconds > 6 * LONG_SECONDS)
        observer_notice(observer, "this run takes roughly %s", duration);
}

static bool begin_stage(Run *run, const CaseResult *result, double seconds, GError **error) {
    double from = run->seconds_done / run->seconds;
    run->seconds_done += seconds;
    context_stage(run->context, result->key, from, run->seconds_done / run->seconds);
    return observer_progress(context_observer(run->context), "starting", 0, error);
}

static void record_code(CaseResult *result, const Runner *runner) {
    const char *ptx = runner_ptx(runner);
    if (!*ptx)
        return;
    g_autofree char *hash = code_hash(ptx);
    result->record.ptx_sha256 = case_result_keep(result, hash);
    // A driver may load a user's PTX that our parser does not take. The count is only a hint.
    g_autoptr(PtxSummary) summary = ptx_summary_new(ptx, NULL);
    if (summary)
        result->record.ptx_instructions = count_of(summary->instructions);
}

static const char *device_name(const Run *run, const PlannedCase *planned) {
    return context_device_name(run->context, &planned->c.subject);
}

static bool sweep_case(const Run *run, Prepared *prepared, CaseResult *result, GError **error) {
    g_autoptr(Accuracy) accuracy = sweep_run(prepared->sweep, error);
    bool changed = false;
    if (accuracy && !prepared_learn(&run->context->lab, prepared, run->plan->screen,
                                    accuracy->tally, &changed, error))
        return false;
    if (changed)
        return sweep_case(run, prepared, result, error);
    if (accuracy)
        record_accuracy(result, &prepared->planned->c, device_name(run, prepared->planned),
                        accuracy);
    if (accuracy && run->count <= MOST_ENVELOPES)
        record_envelope(result, &prepared->planned->c, accuracy->tally);
    return accuracy != NULL;
}

// What a search had found is recorded even when it fails or is interrupted. Its worst input joins
// the case, so that a repeat starts from there.
static bool search_case(const Run *run, Prepared *prepared, CaseResult *result, GError **error) {
    PlannedCase *planned = prepared->planned;
    g_autoptr(Accuracy) found = NULL;
    bool finished = search_run(prepared->search, &planned->search, &found, error);
    if (!found)
        return finished;
    record_accuracy(result, &planned->c, device_name(run, planned), found);
    Witness worst = tally_total(found->tally).worst;
    if (worst.found)
        planned_case_add_input(planned, &worst.sample);
    result->record.extra_inputs =
        case_result_keep(result, planned_case_record(planned).extra_inputs);
    result->record.search_seconds = figure_of(found->seconds);
    return finished;
}

static bool time_case(const Run *run, const Prepared *prepared, CaseResult *result,
                      GError **error) {
    const Lab *lab = &run->context->lab;
    const Case *c = &prepared->planned->c;
    const LaunchPlan *launch = prepared->planned->launch;
    SpeedPlan plan = {.sizes = launch->axes[AXIS_SIZES].values,
                      .size_count = launch->axes[AXIS_SIZES].count,
                      .layout = launch->layout,
                      .budget = speed_budget(context_runs_on_gpu(run->context, &c->subject))};
    g_autofree LaunchShape *shapes = launch_plan_shapes(launch, &plan.shape_count);
    plan.shapes = shapes;
    g_autoptr(Speed) speed = c->subject.kind == SUBJECT_HOST
                                 ? host_speed_measure(c, prepared->runner, error)
                                 : speed_measure(lab, c, prepared->runner, &plan, error);
    if (!speed)
        return false;
    if (c->subject.kind == SUBJECT_PTX && launch->shapes_chosen)
        observer_notice(&lab->observer, "%s is a whole kernel, so it keeps its own launch shape",
                        c->name);
    record_speed(result, c,
                 c->subject.kind == SUBJECT_HOST ? "cpu" : device_name(run, prepared->planned),
                 speed);
    return true;
}

static bool measure_case(Run *run, Preparer *preparer, CaseResult *result, GError **error) {
    Prepared *prepared = preparer_next(preparer);
    const PlannedCase *planned = prepared->planned;
    if (prepared->error) {
        g_propagate_error(error, g_error_copy(prepared->error));
        return false;
    }
    record_code(result, prepared->runner);
    hunt_keep_code(run->context, planned, result->record.ptx_sha256);
    if (!runner_check(prepared->runner, error))
        return false;
    bool changed = false;
    if (measure_scores(planned->measure) &&
        !(prepared_learn(&run->context->lab, prepared, run->plan->screen, NULL, &changed, error) &&
          begin_stage(run, result, accuracy_seconds(run->context, run->plan, planned), error) &&
          (prepared->search ? search_case : sweep_case)(run, prepared, result, error)))
        return false;
    g_autofree char *note = conversion_rules_note(&prepared->rules);
    case_result_add_note(result, note);
    case_result_add_note(result, runner_note(prepared->runner));
    if (!measure_times(planned->measure))
        return true;
    preparer_rest(preparer);
    return begin_stage(run, result, speed_seconds(run->context, planned), error) &&
           time_case(run, prepared, result, error);
}

// Takes the error over. Bad input that shows before any case is done, such as a corrupt library,
// ends the run: every other case would only say the same.
static void note_error(Run *run, const PlannedCase *planned, GError *error) {
    const Context *context = run->context;
    if (error->code == ERROR_INTERRUPTED || observer_interrupted(context_observer(context))) {
        g_error_free(error);
        g_clear_error(&run->error);
        error_format(&run->error, ERROR_INTERRUPTED, "interrupted after %zu of %zu cases",
                     run->finished, run->count);
        run->stopped = true;
        return;
    }
    g_prefix_error(&error, "%.80s: ", result_of(run, planned)->key);
    bool is_first = !run->error && run->finished == 0;
    run->stopped =
        !context->error_handler || (is_first && (error->code == ERROR_INPUT || run->count == 1));
    if (!run->stopped)
        context->error_handler(context->error_data, error->message);
    if (run->error)
        g_error_free(error);
    else
        run->error = error;
}

// Code that crashes or misuses its arrays fails its case. Figures that it had earned stay.
static void record_fault(const Run *run, const PlannedCase *planned, const char *fault) {
    CaseResult *result = result_of(run, planned);
    if (!result->accuracy)
        case_result_set_accuracy(result, &(AccuracyRecord){.device = device_name(run, planned),
                                                           .bound = result->record.bound});
    result->accuracy->status = VERDICT_FAIL;
    result->accuracy->note = case_result_keep(result, fault);
}

// Goes on until the cases end or the run stops. False if the device has failed for good.
static bool measure_cases(Run *run) {
    const Lab *lab = &run->context->lab;
    g_autoptr(Preparer) preparer =
        preparer_start(lab, run->cases + run->next, run->count - run->next, run->plan->screen);
    while (run->next < run->count && !run->stopped) {
        const PlannedCase *planned = run->cases[run->next++].planned;
        GError *error = NULL;
        if (measure_case(run, preparer, result_of(run, planned), &error)) {
            run->finished++;
            continue;
        }
        if (error->code == ERROR_FAULT) {
            record_fault(run, planned, error->message);
            g_error_free(error);
            run->finished++;
        } else {
            note_error(run, planned, error);
        }
        preparer_rest(preparer);
        if (!device_recover(lab->device))
            return false;
    }
    return true;
}

static void compile_users_code(WorkQueue *queue, void *data) {
    const Run *run = data;
    const Lab *lab = &run->context->lab;
    for (size_t i = 0, end = 0; parallel_take(queue, &i, &end);) {
        Prepared *prepared = &run->cases[i];
        if (i > 0 && !prepared->planned->catalog && !observer_interrupted(&lab->observer))
            g_free(runner_code(lab->jit, &prepared->planned->c.subject, false, &prepared->error));
    }
}

// A user's code that does not compile is refused now, not after the cases before it have run.
static void check_users_code(Run *run) {
    parallel_run(run->context->lab.jobs, run->count, 1, compile_users_code, run);
    for (size_t i = 0; i < run->count; i++) {
        GError **error = &run->cases[i].error;
        if (!run->stopped && g_error_matches(*error, error_domain(), ERROR_INPUT))
            note_error(run, run->cases[i].planned, g_steal_pointer(error));
        g_clear_error(error);
    }
}

static void measure_on_any_device(Run *run) {
    Context *context = run->context;
    while (run->next < run->count && !run->stopped && !measure_cases(run)) {
        g_autoptr(GError) lost = NULL;
        if (run->stopped || run->next == run->count) {
            context_close_device(context);
        } else if (!context_reopen_device(context, &lost)) {
            g_prefix_error(&lost, "the device was lost: ");
            note_error(run, run->cases[run->next].planned, g_steal_pointer(&lost));
            return;
        }
    }
}

bool run_plan(Context *context, const Plan *plan, ResultSet *results, GError **error) {
    g_autofree Prepared *cases = g_new0(Prepared, plan->cases->len);
    Run run = {.context = context, .plan = plan, .results = results, .cases = cases};
    for (; run.count < plan->cases->len; run.count++) {
        cases[run.count].planned = plan_case(plan, run.count);
        run.seconds += run_estimate_seconds(context, plan, cases[run.count].planned);
    }
    check_users_code(&run);
    if (!run.stopped)
        announce_long_sweeps(&run);
    measure_on_any_device(&run);
    context_stage(context, "", 0, 1);
    if (!run.error)
        return cost_record(context, plan, results, error);
    if (run.stopped) {
        g_propagate_error(error, run.error);
        return false;
    }
    error_format(error, (ErrorKind)run.error->code, "%zu of %zu cases did not finish",
                 run.count - run.finished, run.count);
    g_error_free(run.error);
    return false;
}

bool run_failed(const ResultSet *results) {
    for (guint i = 0; i < results->cases->len; i++)
        if (case_result_fails(results->cases->pdata[i]))
            return true;
    return false;
}

bool run_check_complete(const ResultSet *results, GError **error) {
    guint unchecked = 0, unscored = 0, count = results->cases->len;
    for (guint i = 0; i < count; i++) {
        const AccuracyRecord *accuracy = ((const CaseResult *)results->cases->pdata[i])->accuracy;
        bool skipped = accuracy && accuracy->status == VERDICT_SKIPPED;
        unchecked += skipped && *accuracy->bound;
        unscored += skipped && !accuracy->max_ulp.known;
    }
    if (unchecked)
        return error_set(error, ERROR_ENVIRONMENT,
                         "%u of %u cases could not be checked against the limit at every input",
                         unchecked, count);
    return count == 0 || unscored < count ||
           error_set(error, ERROR_ENVIRONMENT,
                     "nothing was checked: no case's reference could be evaluated");
}
