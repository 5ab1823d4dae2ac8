// What --update makes of a baseline. It loses no case and no GPU timing unless told to.
#include "harness/gate/gate.h"

static bool keeps_timings(const CaseIndex *baseline, const CaseIndex *current, const char *key) {
    const Row *before = case_row(baseline, FILE_SPEED, key);
    const Row *after = case_row(current, FILE_SPEED, key);
    return before && (!after || (results_timed_on_gpu(before) && !results_timed_on_gpu(after)));
}

// The current row of cases.csv, with the baseline's launch columns where it has none.
static void add_timed_case(Results *updated, const Row *before, const Row *after, bool scored) {
    Row *row = table_add_copy(updated->cases, before);
    const Table *table = row_table(after);
    for (size_t i = 0; i < table_column_count(table); i++) {
        const char *column = table_column(table, i);
        row_set(row, column, row_get(after, column));
    }
    row_set(row, "measure", scored ? "accuracy+speed" : "speed");
}

static void update_case(Results *updated, const CaseIndex *baseline, const CaseIndex *current,
                        const char *key) {
    bool keep = keeps_timings(baseline, current, key);
    const Row *before = case_row(baseline, FILE_CASES, key);
    const Row *after = case_row(current, FILE_CASES, key);
    if (keep && before && after)
        add_timed_case(updated, before, after, case_row(current, FILE_ACCURACY, key));
    else
        case_copy(updated, current, key, FILE_CASES, FILE_CASES);
    case_copy(updated, current, key, FILE_ACCURACY, FILE_FAULTS);
    case_copy(updated, keep ? baseline : current, key, FILE_SPEED, FILE_SPEED);
}

static bool check_nothing_lost(const Comparison *comparison, GError **error) {
    for (guint i = 0; i < comparison->cases->len; i++) {
        const CaseChange *change = comparison->cases->pdata[i];
        if (change->change == CHANGE_MISSING)
            return error_set(error, ERROR_INPUT,
                             "the baseline was not updated, since it would lose %s; to drop a "
                             "case, accept it as missing in a file of --rules",
                             change->key);
        if (change->before && change->after &&
            row_number_or(change->before, "inputs", 0) != row_number_or(change->after, "inputs", 0))
            return error_set(error, ERROR_INPUT,
                             "the baseline was not updated, since only some inputs of %s were "
                             "tried; measure it in full",
                             change->key);
    }
    return true;
}

Results *gate_updated_baseline(const Results *whole, const Comparison *comparison, GError **error) {
    if (!check_nothing_lost(comparison, error))
        return NULL;
    const CaseIndex *current = comparison->current;
    g_autoptr(CaseIndex) baseline = case_index_new(whole);
    Results *updated = results_new();
    for (size_t i = 0; i < table_count(current->results->run); i++) {
        const Row *row = table_row(current->results->run, i);
        if (!row_is(row, "key", "shard"))
            results_set_run(updated, row_get(row, "key"), row_get(row, "value"));
    }
    if (*results_run(whole, "shard"))
        results_set_run(updated, "shard", results_run(whole, "shard"));
    for (guint i = 0; i < baseline->keys->len; i++) {
        const char *key = baseline->keys->pdata[i];
        bool planned = case_row(current, FILE_CASES, key);
        if (case_measured(current, key))
            update_case(updated, baseline, current, key);
        else if (planned || !case_measured(comparison->baseline, key))
            case_copy(updated, baseline, key, FILE_CASES, FILE_SPEED);
    }
    for (guint i = 0; i < current->keys->len; i++)
        if (!case_measured(baseline, current->keys->pdata[i]))
            case_copy(updated, current, current->keys->pdata[i], FILE_CASES, FILE_SPEED);
    return updated;
}
