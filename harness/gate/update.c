// What --update makes of a baseline. It loses no case and no GPU timing unless told to.
#include "harness/gate/gate.h"

static bool check_nothing_lost(const CaseChange *change, GError **error) {
    if (change->change == CHANGE_MISSING)
        return error_set(error, ERROR_INPUT,
                         "the baseline was not updated, since it would lose %s; to drop a case, "
                         "accept it as missing with --accept",
                         change->named->key);
    const AccuracyRecord *before = change->before ? change->before->accuracy : NULL;
    const AccuracyRecord *after = change->after ? change->after->accuracy : NULL;
    if (before && after && before->inputs.known &&
        (!after->inputs.known ||
         (before->coverage != after->coverage && after->coverage != COVERAGE_EXHAUSTIVE)))
        return error_set(error, ERROR_INPUT,
                         "the baseline was not updated, since only some inputs of %s were tried; "
                         "measure it in full",
                         change->named->key);
    return true;
}

static void update_case(ResultSet *updated, const CaseResult *before, const CaseResult *after) {
    CaseResult *result = result_set_put(updated, before);
    result_set_merge(updated, after);
    if (case_result_timed_on_gpu(before) && !case_result_timed_on_gpu(after)) {
        case_result_copy_speed(result, before);
        CaseRecord record = result->record;
        record.launch = before->record.launch;
        result_set_add(updated, &record);
    }
    if (case_result_is_brief(before))
        case_result_abridge(result);
    if (before->envelope->len == 0)
        g_ptr_array_set_size(result->envelope, 0);
    // The same results from another device are no change.
    if (before->accuracy && before->accuracy->digest.known &&
        before->accuracy->digest.value == result->accuracy->digest.value)
        result->accuracy->device = case_result_keep(result, before->accuracy->device);
}

// Of a case that is only timed, where it could not be timed again.
static void update_estimate(CaseResult *result, const CaseResult *after) {
    if (!after || !after->record.estimated_ps.known)
        return;
    result->record.estimated_ps = after->record.estimated_ps;
    case_result_set_library(result, &after->record);
}

ResultSet *gate_updated_baseline(const ResultSet *whole, const Comparison *comparison,
                                 GError **error) {
    const ResultSet *current = comparison->current;
    for (guint i = 0; i < comparison->cases->len; i++)
        if (!check_nothing_lost(comparison->cases->pdata[i], error))
            return NULL;
    if (*current->run.incomplete) {
        error_format(error, ERROR_INPUT,
                     "the baseline was not updated, since the current run stopped early");
        return NULL;
    }
    ResultSet *updated = result_set_new(&current->run);
    updated->run.shard = result_set_keep(updated, whole->run.shard);
    for (guint i = 0; i < whole->cases->len; i++) {
        const CaseResult *before = whole->cases->pdata[i];
        const CaseResult *after = result_set_find(current, before->key);
        if (case_result_measured(after))
            update_case(updated, before, after);
        else if (after || !result_set_find(comparison->baseline, before->key))
            update_estimate(result_set_put(updated, before), after);
    }
    for (guint i = 0; i < current->cases->len; i++) {
        const CaseResult *after = current->cases->pdata[i];
        if (case_result_measured(after) && !result_set_find(whole, after->key))
            result_set_put(updated, after);
    }
    return updated;
}
