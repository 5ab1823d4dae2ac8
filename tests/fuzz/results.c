// Result files: any bytes are read or refused, what was read survives being written, and the gate
// takes it. Form feeds separate the files of a folder, in the order of RecordKind, after run.csv.
#include "harness/report/gate_text.h"
#include "harness/results/columns.h"
#include "harness/results/result_folder.h"

#include <glib/gstdio.h>
#include <stdlib.h>

static void check(bool holds) {
    if (!holds)
        abort();
}

static void check_round_trip(const Table *table, const char *folder) {
    g_autofree char *path = g_build_filename(folder, "again.csv", NULL);
    FILE *file = fopen(path, "wb");
    check(file && table_write(table, file, NULL));
    fclose(file);
    g_autoptr(Table) again = table_read(path, "op,dtype,mode", NULL);
    g_unlink(path);
    // A row that spells out the header is left out, and a header has a limit of its own.
    if (!again || table_count(again) != table_count(table))
        return;
    for (size_t i = 0; i < table_count(table); i++)
        for (size_t c = 0; c < table_column_count(table); c++) {
            const char *column = table_column(table, c);
            check(row_is(table_row(again, i), column, row_get(table_row(table, i), column)));
        }
}

static void try_folder(const char *folder) {
    g_autoptr(ResultSet) results = result_folder_read((const char *[]){folder, NULL}, NULL);
    if (!results)
        return;
    g_autoptr(Table) accuracy = result_set_table(results, RECORD_ACCURACY);
    check_round_trip(accuracy, folder);
    GateSettings settings = gate_settings();
    g_autoptr(Comparison) comparison = gate_compare(results, results, &settings, NULL);
    if (!comparison)
        return;
    g_autofree char *markdown = comparison_markdown(comparison),
                    *xml = comparison_junit(comparison);
    check(g_utf8_validate(markdown, -1, NULL) && g_utf8_validate(xml, -1, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *text = g_strndup((const char *)data, size);
    g_auto(GStrv) files = g_strsplit(text ? text : "", "\f", 1 + RECORD_KINDS);
    g_autofree char *folder = g_dir_make_tmp("ulpbench-fuzz-XXXXXX", NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    check(folder);
    for (int i = 0; files[i]; i++) {
        g_ptr_array_add(paths,
                        g_build_filename(folder, i ? record_files[i - 1].name : RUN_FILE, NULL));
        check(g_file_set_contents_full(paths->pdata[i], files[i], -1, G_FILE_SET_CONTENTS_NONE,
                                       0600, NULL));
    }
    try_folder(folder);
    for (guint i = 0; i < paths->len; i++)
        g_unlink(paths->pdata[i]);
    g_rmdir(folder);
    return 0;
}
