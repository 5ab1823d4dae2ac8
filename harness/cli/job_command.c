// A measuring command from its flags to its result folder.
#include "harness/engine/job.h"

#include "reference/score/tally.h"

void job_mark_incomplete(Results *results, const GError *stopped) {
    g_autoptr(GHashTable) scored = results_index(results->accuracy);
    g_autoptr(GHashTable) timed = results_index(results->speed);
    g_autoptr(Table) planned = g_steal_pointer(&results->cases);
    results->cases = table_new("name,dtype,mode");
    for (size_t i = 0; i < table_count(planned); i++) {
        g_autofree char *key = results_case_key(table_row(planned, i));
        if (g_hash_table_contains(scored, key) || g_hash_table_contains(timed, key))
            table_add_copy(results->cases, table_row(planned, i));
    }
    g_autofree char *reason = g_utf8_make_valid(stopped->message, -1);
    results_set_run(results, "incomplete", reason);
}

// Keeps the first error for main, and shows a later one at once.
static void keep_first(const Workbench *workbench, GError **first, GError **later) {
    if (*first && *later)
        terminal_error(workbench->terminal, (*later)->message);
    else if (*later)
        *first = g_steal_pointer(later);
    g_clear_error(later);
}

static bool check_something_was_measured(const Results *results, GError **error) {
    for (size_t i = 0; i < table_count(results->accuracy); i++)
        if (!row_is(table_row(results->accuracy, i), "status", verdict_name(VERDICT_SKIPPED)))
            return true;
    if (table_count(results->accuracy) > 0)
        return error_set(error, ERROR_ENVIRONMENT,
                         "nothing was checked: no case's reference could be evaluated everywhere");
    return table_count(results->speed) > 0 ||
           error_set(error, ERROR_ENVIRONMENT, "nothing was measured");
}

bool job_conclude(const Workbench *workbench, Results *results, const Table *main_table,
                  GError *stopped, Outcome *outcome, GError **error) {
    if (stopped)
        job_mark_incomplete(results, stopped);
    if (!stopped || table_count(results->cases) > 0) {
        GError *later = NULL;
        *outcome = job_show(workbench, results);
        terminal_csv(workbench->terminal, main_table, &later);
        keep_first(workbench, &stopped, &later);
        workbench_save(workbench, results, &later);
        keep_first(workbench, &stopped, &later);
    }
    if (!stopped)
        return check_something_was_measured(results, error);
    g_propagate_error(error, stopped);
    return false;
}

bool job_command(const Options *options, Jit *jit, Outcome *outcome, GError **error) {
    g_autoptr(Workbench) workbench = workbench_open(options, jit, error);
    if (!workbench)
        return false;
    g_autoptr(Results) results = workbench_results(workbench);
    if (!plan_cases(workbench, results->cases, error) || !workbench_check_output(workbench, error))
        return false;
    if (options_has(options, "dry-run"))
        return job_preview(workbench, results->cases, error);
    GError *stopped = NULL;
    job_measure(workbench, results, &stopped);
    bool scored = !(options_command(options)->traits & PLAN_UNSCORED);
    return job_conclude(workbench, results, scored ? results->accuracy : results->speed, stopped,
                        outcome, error);
}
