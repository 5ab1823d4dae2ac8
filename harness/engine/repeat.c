#include "harness/engine/repeat.h"

#include "harness/engine/context_parts.h"
#include "harness/engine/hunt.h"
#include "harness/engine/run.h"
#include "harness/engine/tasks/cost.h"
#include "support/code_hash.h"
#include "support/parallel.h"

bool repeat_gate_settings(const Spec *spec, const char *baseline_folder, GateSettings *settings,
                          Rules **rules, GError **error) {
    *settings = gate_settings();
    settings->exact = spec->exact;
    for (Slack slack = 0; slack < SLACKS; slack++)
        if (spec->slack[slack].known)
            settings->slack[slack] = spec->slack[slack].value;
    g_autofree char *own = baseline_folder ? rules_default_path(baseline_folder) : NULL;
    const char *path =
        !spec->rules && own && g_file_test(own, G_FILE_TEST_EXISTS) ? own : spec->rules;
    settings->rules = *rules = path ? rules_read(path, error) : NULL;
    return !path || *rules;
}

static bool is_selected(const Texts *names, const char *name) {
    return names->count == 0 || g_strv_contains(names->items, name);
}

static bool check_names(const ResultSet *baseline, const Texts *names, bool of_dtypes,
                        GError **error) {
    for (size_t n = 0; n < names->count; n++) {
        bool found = false;
        for (guint i = 0; i < baseline->cases->len; i++) {
            const CaseRecord *record = &((const CaseResult *)baseline->cases->pdata[i])->record;
            found |= g_str_equal(of_dtypes ? record->dtype->name : record->name, names->items[n]);
        }
        if (!found)
            return error_set(error, ERROR_INPUT, "--%s: the baseline has no case of '%.60s'",
                             of_dtypes ? "dtype" : "op", names->items[n]);
    }
    return true;
}

bool repeat_check_selection(const Spec *spec, const ResultSet *baseline, GError **error) {
    return check_names(baseline, &spec->ops, false, error) &&
           check_names(baseline, &spec->dtypes, true, error);
}

ResultSet *repeat_select(const Context *context, const Spec *spec, const ResultSet *results,
                         GError **error) {
    g_autoptr(ResultSet) named = result_set_new(&results->run);
    for (guint i = 0; i < results->cases->len; i++) {
        const CaseResult *result = results->cases->pdata[i];
        if (is_selected(&spec->ops, result->record.name) &&
            is_selected(&spec->dtypes, result->record.dtype->name))
            result_set_put(named, result);
    }
    // A baseline that is this very shard has been split already.
    if (spec->shard.count == 0 || g_strcmp0(results->run.shard, context->shard) == 0)
        return g_steal_pointer(&named);
    if (named->cases->len == 0) {
        error_format(error, ERROR_INPUT, "the baseline holds no case to split into shards");
        return NULL;
    }
    g_autoptr(Plan) plan = plan_from_results(context, spec, named, error);
    if (!plan || !plan_check_successors(plan, error))
        return NULL;
    plan_keep_shard(plan, spec->shard);
    ResultSet *shard = result_set_new(&results->run);
    for (guint i = 0; i < plan->cases->len; i++) {
        g_autofree char *key = planned_case_key(plan_case(plan, i));
        result_set_put(shard, result_set_find(named, key));
    }
    return shard;
}

typedef struct Repeat {
    const Context *context;
    const Spec *spec;
    const ResultSet *baseline;
    Plan *plan; // of the same cases
    bool force;
    bool *same_code; // by case: whether it still compiles to the baseline's code
} Repeat;

static bool compare_code(void *data, size_t index, GError **error) {
    const Repeat *repeat = data;
    if (!observer_progress(context_observer(repeat->context), "compiling",
                           (double)index / repeat->plan->cases->len, error))
        return false;
    const CaseResult *earlier = repeat->baseline->cases->pdata[index];
    if (earlier->record.measure == MEASURE_CHECK)
        return error_set(error, ERROR_INPUT,
                         "%s: these are another system's outputs, which bench cannot repeat; run "
                         "`bench check` again and give its folder as CURRENT",
                         earlier->origin);
    if (repeat->force)
        return true;
    g_autofree char *code = runner_code(repeat->context->lab.jit,
                                        &plan_case(repeat->plan, index)->c.subject, false, error);
    if (!code) {
        g_prefix_error(error, "%.80s: ", earlier->key);
        return false;
    }
    g_autofree char *hash = code_hash(code);
    repeat->same_code[index] =
        code_hash_is_whole(hash) && g_str_equal(hash, earlier->record.ptx_sha256);
    return true;
}

// How many samples stand in for the baseline's inputs, or 0 to repeat those. A repeated sample
// holds the baseline's worst inputs already. Other samples are fair only against a true maximum: a
// sampled baseline would be blamed for what it never saw.
static uint64_t stand_in_samples(const Spec *spec, const AccuracyRecord *accuracy) {
    if (accuracy && accuracy->coverage == COVERAGE_SEARCHED)
        return 1;
    bool is_larger = accuracy && accuracy->coverage == COVERAGE_EXHAUSTIVE &&
                     accuracy->inputs.value > spec->samples.value;
    return is_larger ? spec->samples.value : 0;
}

static bool can_time(const Context *context, const Subject *subject, const CaseResult *earlier) {
    return context_runs_on_gpu(context, subject) && earlier->speed->len > 0 &&
           g_ascii_strcasecmp(((const SpeedRecord *)earlier->speed->pdata[0])->device,
                              context_device_name(context, subject)) == 0;
}

// False if nothing of the case has to be measured.
static bool choose_work(const Repeat *repeat, guint index, GHashTable *remarks) {
    const Context *context = repeat->context;
    const CaseResult *earlier = repeat->baseline->cases->pdata[index];
    PlannedCase *planned = plan_case(repeat->plan, index);
    bool kept = earlier->accuracy && repeat->same_code[index];
    bool swept = measure_scores(planned->measure) && !kept;
    bool timed = measure_times(planned->measure) && can_time(context, &planned->c.subject, earlier);
    uint64_t samples = stand_in_samples(repeat->spec, earlier->accuracy);
    if (kept)
        g_hash_table_insert(remarks, g_strdup(earlier->key),
                            planned->processor ? "library unchanged, so not swept"
                                               : "PTX unchanged, so not swept");
    planned->measure = !timed ? MEASURE_ACCURACY : swept ? MEASURE_BOTH : MEASURE_SPEED;
    hunt_fit_arch(planned, context);
    if (swept && samples) {
        planned->c.inputs.exhaustive = false;
        planned->c.inputs.samples = samples;
        hunt_add_worst_inputs(planned, earlier);
    }
    return swept || timed;
}

Plan *repeat_plan(const Context *context, const Spec *spec, const ResultSet *baseline, bool force,
                  GateSettings *settings, GError **error) {
    settings->repeated = true;
    settings->remarks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(Plan) plan = plan_from_results(context, spec, baseline, error);
    if (!plan || (!spec->shard.count && !plan_check_successors(plan, error)))
        return NULL;
    guint count = plan->cases->len;
    g_autofree bool *same_code = g_new0(bool, count);
    Repeat repeat = {context, spec, baseline, plan, force, same_code};
    if (!parallel_steps(context->lab.jobs, count, compare_code, &repeat, error))
        return NULL;
    for (guint i = count; i-- > 0;)
        if (!choose_work(&repeat, i, settings->remarks))
            g_ptr_array_remove_index(plan->cases, i);
    return g_steal_pointer(&plan);
}

// So far only the cases that were not swept have a remark.
static ResultSet *assemble(const Context *context, const ResultSet *baseline,
                           const ResultSet *measured, GHashTable *unswept) {
    RunRecord run = context_run_record(context);
    run.device = measured->run.device;
    run.device_description = measured->run.device_description;
    run.driver = measured->run.driver;
    if (!*baseline->run.libdevice && !*measured->run.libdevice)
        run.libdevice = run.libdevice_sha256 = NULL;
    ResultSet *results = result_set_new(&run);
    for (guint i = 0; i < baseline->cases->len; i++) {
        const CaseResult *earlier = baseline->cases->pdata[i];
        const CaseResult *fresh = result_set_find(measured, earlier->key);
        CaseResult *result =
            fresh ? result_set_put(results, fresh) : result_set_add(results, &earlier->record);
        if (fresh && measure_times(fresh->record.measure))
            result->record.measure = earlier->record.measure;
        else if (earlier->record.measure == MEASURE_BOTH)
            result->record.measure = MEASURE_ACCURACY;
        if (g_hash_table_contains(unswept, earlier->key))
            case_result_copy_accuracy(result, earlier);
    }
    return results;
}

// A case that was timed again has its estimate already, and one with the same code keeps the old.
static bool estimate_again(const Context *context, const Spec *spec, const ResultSet *baseline,
                           ResultSet *current, GHashTable *unswept, GError **error) {
    g_autoptr(ResultSet) wanted = result_set_new(&baseline->run);
    for (guint i = 0; i < baseline->cases->len; i++) {
        const CaseResult *earlier = baseline->cases->pdata[i];
        CaseResult *result = result_set_find(current, earlier->key);
        if (!earlier->record.estimated_ps.known || result->speed->len > 0)
            continue;
        if (g_hash_table_contains(unswept, earlier->key))
            result->record.estimated_ps = earlier->record.estimated_ps;
        else
            result_set_put(wanted, earlier);
    }
    if (wanted->cases->len == 0)
        return true;
    g_autoptr(Plan) plan = plan_from_results(context, spec, wanted, error);
    for (guint i = 0; plan && i < plan->cases->len; i++)
        plan_case(plan, i)->measure = MEASURE_SPEED;
    return plan && cost_record(context, plan, current, error);
}

// A case that was not measured again is still of the new library, which later gates must look at.
static bool name_successors(const Context *context, const Spec *spec, const ResultSet *baseline,
                            const ResultSet *current, GError **error) {
    if (spec->libraries.count == 0)
        return true;
    g_autoptr(Plan) plan = plan_from_results(context, spec, baseline, error);
    for (guint i = 0; plan && i < plan->cases->len; i++) {
        CaseRecord record = planned_case_record(plan_case(plan, i));
        case_result_set_library(current->cases->pdata[i], &record);
    }
    return plan != NULL;
}

ResultSet *repeat_run(Context *context, const Spec *spec, const Plan *plan, ResultSet *baseline,
                      const GateSettings *settings, bool thorough, GError **stopped) {
    g_autoptr(ResultSet) measured = run_empty_results(context, plan);
    bool finished = run_plan(context, plan, measured, stopped);
    ResultSet *current = assemble(context, baseline, measured, settings->remarks);
    finished = finished && name_successors(context, spec, baseline, current, stopped) &&
               estimate_again(context, spec, baseline, current, settings->remarks, stopped);
    if (finished && !spec->samples.known)
        finished =
            hunt_changed_cases(context, spec, baseline, current, settings, thorough, stopped);
    if (!finished)
        result_set_mark_incomplete(current, (*stopped)->message);
    return current;
}
