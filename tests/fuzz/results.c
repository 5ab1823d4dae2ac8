// Result files: any bytes are read or refused, what was read survives being written, and the gate
// and the report take it. Form feeds separate the files of a folder, in the order of RecordKind,
// after run.csv. A second folder may follow a vertical tab, to be compared with the first.
#include "harness/engine/plan/planned_case.h"
#include "harness/report/charts.h"
#include "harness/report/gate_text.h"
#include "harness/report/page.h"
#include "harness/report/text.h"
#include "harness/results/columns.h"
#include "harness/results/result_folder.h"
#include "tests/fuzz/fuzz.h"

#include <glib/gstdio.h>

static void check_round_trip(const Table *table) {
    g_autofree char *text = table_text(table);
    g_autoptr(Table) again = table_read(file_of(text, strlen(text)), "op,dtype,mode", NULL);
    // A row that spells out the header is left out, and a header has a limit of its own.
    if (!again || table_count(again) != table_count(table))
        return;
    for (size_t i = 0; i < table_count(table); i++)
        for (size_t c = 0; c < table_column_count(table); c++) {
            const char *column = table_column(table, c);
            check(row_is(table_row(again, i), column, row_get(table_row(table, i), column)));
        }
}

// The charts are written as scripts, but gnuplot is not run.
static void try_report(const ResultSet *results, const Report *report) {
    g_autoptr(GPtrArray) charts = g_ptr_array_new_with_free_func((GDestroyNotify)chart_free);
    g_autoptr(GPtrArray) measured = g_ptr_array_new();
    Gallery gallery = {.current = results, .baseline = report->baseline, .charts = charts};
    chart_add_libraries(&gallery);
    chart_add_overview(&gallery);
    chart_add_cost(&gallery);
    chart_add_candidates(&gallery);
    for (guint i = 0; i < results->cases->len; i++) {
        CaseResult *result = results->cases->pdata[i];
        if (!case_result_measured(result))
            continue;
        g_ptr_array_add(measured, result);
        chart_add_error(&gallery, result);
        chart_add_signed_error(&gallery, result);
        chart_add_histogram(&gallery, result);
        chart_add_bandwidth(&gallery, result);
        chart_add_heat_map(&gallery, result);
    }
    g_ptr_array_set_size(charts, 0);
    g_autoptr(GString) page = page_build(results, measured, report, charts);
    Printer printer = printer_to_string(page);
    text_results(&printer, results, true);
    if (report->comparison)
        text_comparison(&printer, report->comparison);
    check(g_utf8_validate(page->str, -1, NULL));
}

// NULL if the files are refused.
static ResultSet *read_files(const char *text) {
    g_auto(GStrv) files = g_strsplit(text, "\f", 1 + RECORD_KINDS);
    g_autofree char *folder = g_dir_make_tmp("ulpbench-fuzz-XXXXXX", NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    check(folder);
    for (int i = 0; files[i]; i++) {
        g_ptr_array_add(paths,
                        g_build_filename(folder, i ? record_files[i - 1].name : RUN_FILE, NULL));
        check(g_file_set_contents_full(paths->pdata[i], files[i], -1, G_FILE_SET_CONTENTS_NONE,
                                       0600, NULL));
    }
    ResultSet *results = result_folder_read((const char *[]){folder, NULL}, NULL);
    for (guint i = 0; i < paths->len; i++)
        g_unlink(paths->pdata[i]);
    g_rmdir(folder);
    return results;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *text = text_of(data, size);
    char *second = text;
    g_autoptr(ResultSet) baseline = read_files(strsep(&second, "\v"));
    if (!baseline)
        return 0;
    g_autoptr(Table) accuracy = result_set_table(baseline, RECORD_ACCURACY);
    check_round_trip(accuracy);
    for (guint i = 0; i < baseline->cases->len; i++)
        planned_case_free(planned_case_from_record(baseline->cases->pdata[i], NULL, NULL));
    g_autoptr(ResultSet) other = second ? read_files(second) : NULL;
    const ResultSet *current = other ? other : baseline;
    GateSettings settings = gate_settings();
    g_autoptr(Comparison) comparison = gate_compare(baseline, current, &settings, NULL);
    try_report(current, &(Report){.baseline = baseline, .comparison = comparison});
    if (!comparison)
        return 0;
    g_autofree char *markdown = comparison_markdown(comparison),
                    *xml = comparison_junit(comparison);
    check(g_utf8_validate(markdown, -1, NULL) && g_utf8_validate(xml, -1, NULL));
    return 0;
}
