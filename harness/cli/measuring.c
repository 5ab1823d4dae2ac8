#include "harness/cli/measuring.h"

#include "harness/engine/run.h"
#include "harness/engine/tasks/digests.h"
#include "harness/report/report.h"
#include "harness/report/text.h"
#include "support/numbers.h"

#include <inttypes.h>

Plan *begin_and_plan(const Invocation *call, Needs needs, Purpose purpose, GError **error) {
    return context_begin(call->context, call->spec, needs, error)
               ? plan_from_spec(call->context, call->spec, purpose, error)
               : NULL;
}

bool preview_plan(const Invocation *call, const Plan *plan, GError **error) {
    static const char columns[] = "op,dtype,mode,measure,coverage,inputs,seconds,bound";
    g_autoptr(ResultSet) planned = run_empty_results(call->context, plan);
    g_autoptr(Table) cases = result_set_table(planned, RECORD_CASE);
    g_autoptr(Table) table = table_new(columns);
    guint count = plan->cases->len;
    double total = 0;
    for (guint i = 0; i < count; i++) {
        const PlannedCase *one = plan_case(plan, i);
        Row *row = table_add_copy(table, table_row(cases, i));
        double seconds = run_estimate_seconds(call->context, plan, one);
        total += seconds;
        row_set(row, "op", one->c.name);
        row_printf(row, "seconds", "%.1f", seconds);
        if (run_input_count(one) == 0)
            continue;
        row_set(row, "coverage", one->c.inputs.exhaustive ? "exhaustive" : "sampled");
        row_printf(row, "inputs", "%" PRIu64, run_input_count(one));
    }
    g_autofree char *duration = duration_words(total);
    printer_table(call->printer, table, columns);
    printer_line(call->printer, "\n%u case%s, roughly %s on %s. Nothing was run.", count,
                 count == 1 ? "" : "s", duration, planned->run.device);
    return terminal_csv(call->terminal, table, error);
}

ResultSet *begin_results(const Invocation *call, const Plan *plan) {
    ResultSet *results = run_empty_results(call->context, plan);
    results->run.command = result_set_keep(results, options_command_line(call->options));
    return results;
}

static const char *output_folder(const Options *options) {
    return options_has(options, "out") ? options_text(options, "out") : "results/latest";
}

bool choose_save_mode(const Options *options, SaveMode *mode, GError **error) {
    bool add = options_has(options, "add"), replace = options_has(options, "replace");
    g_autofree char *named = g_canonicalize_filename(output_folder(options), NULL);
    g_autofree char *scratch = g_canonicalize_filename("results/latest", NULL);
    *mode = add                           ? SAVE_ADD
            : g_str_equal(named, scratch) ? SAVE_SCRATCH
            : replace                     ? SAVE_REPLACE
                                          : SAVE_GUARDED;
    return !(add && replace) || error_set(error, ERROR_INPUT, "give --add or --replace, not both");
}

bool check_destination(const Invocation *call, const ResultSet *planned, GError **error) {
    const char *folder = output_folder(call->options);
    SaveMode mode;
    return choose_save_mode(call->options, &mode, error) &&
           result_folder_check(folder, planned, mode, error);
}

static bool save_results(const Invocation *call, const ResultSet *results, GError **error) {
    // Saving is what a first Ctrl-C leaves time for, so that signal must not stop it.
    Observer observer = *context_observer(call->context);
    bool charts = !options_has(call->options, "no-charts") && !observer_interrupted(&observer);
    observer.interrupted = NULL;
    g_autoptr(ResultSet) brief =
        options_has(call->options, "brief") ? result_set_abridged(results) : NULL;
    SaveMode mode;
    g_autofree char *folder =
        choose_save_mode(call->options, &mode, error)
            ? report_save(brief ? brief : results, output_folder(call->options), mode,
                          charts ? &(Report){0} : NULL, &observer, error)
            : NULL;
    if (!folder)
        return false;
    g_autofree char *page = g_build_filename(folder, "report.html", NULL);
    if (charts && g_file_test(page, G_FILE_TEST_EXISTS))
        printer_line(call->printer, "\nResults are in %s; open %s", folder, page);
    else
        printer_line(call->printer, "\nResults are in %s", folder);
    return true;
}

// Keeps the first error for main, and shows a later one at once.
static void keep_first(const Invocation *call, GError **first, GError **later) {
    if (*first && *later)
        terminal_error(call->terminal, (*later)->message);
    else if (*later)
        *first = g_steal_pointer(later);
    g_clear_error(later);
}

static bool chooses_shapes(const Spec *spec) {
    for (Axis axis = AXIS_BLOCKS; axis < AXES; axis++)
        if (spec->axes[axis].count > 0)
            return true;
    return false;
}

bool conclude_results(Invocation *call, ResultSet *results, RecordKind main, GError *stopped,
                      GError **error) {
    if (stopped)
        result_set_mark_incomplete(results, stopped->message);
    if (!stopped || results->cases->len > 0) {
        GError *later = NULL;
        g_autoptr(Table) table = result_set_table(results, main);
        text_results(call->printer, results, chooses_shapes(call->spec));
        terminal_csv(call->terminal, table, &later);
        keep_first(call, &stopped, &later);
        save_results(call, results, &later);
        keep_first(call, &stopped, &later);
    }
    call->failed = run_failed(results);
    if (stopped)
        g_propagate_error(error, stopped);
    return !stopped && (call->failed || run_check_complete(results, error));
}

bool measure_and_save(Invocation *call, Purpose purpose, GError **error) {
    g_autoptr(Plan) plan = begin_and_plan(call, NEEDS_BOTH, purpose, error);
    g_autoptr(ResultSet) results = plan ? begin_results(call, plan) : NULL;
    if (!results || !check_destination(call, results, error))
        return false;
    if (options_has(call->options, "dry-run"))
        return preview_plan(call, plan, error);
    if (plan->cases->len == 0)
        printer_line(call->printer, "Shard %s has no cases, so there is nothing to do.",
                     results->run.shard);
    GError *stopped = NULL;
    run_plan(call->context, plan, results, &stopped);
    return conclude_results(
        call, results, purpose == PURPOSE_SPEED ? RECORD_SPEED : RECORD_ACCURACY, stopped, error);
}

bool check_table_destination(const Invocation *call, const char *name, const char *columns,
                             GError **error) {
    const char *folder = options_text(call->options, "out");
    if (!folder)
        return true;
    g_autofree char *path = g_build_filename(folder, name, NULL);
    bool is_link = g_file_test(path, G_FILE_TEST_IS_SYMLINK);
    g_autoptr(Table) earlier = !is_link && g_file_test(path, G_FILE_TEST_IS_REGULAR)
                                   ? table_read(path, columns, NULL)
                                   : NULL;
    if (!earlier && (is_link || g_file_test(path, G_FILE_TEST_EXISTS)))
        return folder_refuse_foreign(path, error);
    return folder_check_writable(folder, error);
}

bool hand_over_table(const Invocation *call, const Table *table, const char *name, GError **error) {
    const char *folder = options_text(call->options, "out");
    if (!terminal_csv(call->terminal, table, error))
        return false;
    if (!folder)
        return true;
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *text = table_text(table);
    return file_replace(path, text, error);
}

size_t show_differing_digests(Invocation *call, const GPtrArray *rows, const char *found_by,
                              const char *expected_by) {
    size_t differing = 0;
    for (guint i = 0; i < rows->len; i++) {
        const DigestRow *row = rows->pdata[i];
        if (!digest_row_differs(row))
            continue;
        printer_failure(call->printer, "%s%s%s, %" PRIu64 " inputs: %s from %s, %s from %s",
                        row->name, row->binade.known ? ", binade " : "",
                        count_text(row->binade).text, row->inputs, digest_text(row->digest).text,
                        found_by, digest_text(row->expected).text, expected_by);
        differing++;
    }
    call->failed |= differing > 0;
    return differing;
}
