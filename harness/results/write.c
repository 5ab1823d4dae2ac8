// Writes a result folder.
#include "harness/files/folder.h"
#include "harness/report/report.h"
#include "harness/results/result_files.h"

#include <stdlib.h>
#include <sys/stat.h>

static bool stop_at_row(const Row *row G_GNUC_UNUSED, void *reached, GError **error G_GNUC_UNUSED) {
    *(bool *)reached = true;
    return false;
}

static bool stop_at_format(const Row *row, void *reached, GError **error) {
    return g_ascii_strcasecmp(row_get(row, "key"), "format") != 0 ||
           stop_at_row(row, reached, error);
}

// A file under one of our names is ours if it has that file's columns, or nothing to lose.
static bool is_result_file(const char *path, const char *name) {
    int kind = 0;
    while (kind < FILE_KINDS && !g_str_equal(name, result_files[kind].name))
        kind++;
    struct stat status;
    if (kind == FILE_KINDS || lstat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    bool reached = false;
    bool ended = table_scan(path, result_files[kind].required,
                            kind == FILE_RUN ? stop_at_format : stop_at_row, &reached, NULL);
    return reached || (ended && kind != FILE_RUN) || status.st_size == 0;
}

bool results_check_writable(const char *folder, GError **error) {
    if (!folder_check_writable(folder, error))
        return false;
    for (const ResultFile *file = result_files; file < result_files + FILE_KINDS; file++) {
        g_autofree char *path = g_build_filename(folder, file->name, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS) && !is_result_file(path, file->name))
            return folder_refuse_foreign(path, error);
    }
    return true;
}

static char *describe_extent(const Table *table) {
    size_t count = table_count(table);
    if (count == 0)
        return g_strdup("0" EXTENT_ROWS);
    g_autofree char *last_case = results_case_key(table_row(table, count - 1));
    size_t last_rows = 1;
    for (; last_rows < count; last_rows++) {
        g_autofree char *key = results_case_key(table_row(table, count - 1 - last_rows));
        if (!g_str_equal(key, last_case))
            break;
    }
    return g_strdup_printf("%zu" EXTENT_ROWS EXTENT_LAST "%zu" EXTENT_CASE "%s", count, last_rows,
                           last_case);
}

// Results that hold only the run table as it is saved: with the extent of each file.
static Results *describe_run(const Results *results) {
    Results *saved = results_new();
    results_set_run(saved, result_files[FILE_RUN].name, "ends with the rows of each file");
    for (size_t i = 0; i < table_count(results->run); i++) {
        const Row *row = table_row(results->run, i);
        if (!g_str_has_suffix(row_get(row, "key"), ".csv"))
            results_set_run(saved, row_get(row, "key"), row_get(row, "value"));
    }
    for (int kind = FILE_CASES; kind < FILE_KINDS; kind++) {
        g_autofree char *extent = describe_extent(results_table(results, kind));
        results_set_run(saved, result_files[kind].name, extent);
    }
    return saved;
}

static bool write_table(const Draft *draft, const char *name, const Table *table, GError **error) {
    char *bytes = NULL;
    size_t count = 0;
    FILE *stream = open_memstream(&bytes, &count);
    if (!stream)
        return error_set(error, ERROR_ENVIRONMENT, "out of memory while writing %s", name);
    bool ok = table_write(table, stream, error) && draft_write(draft, name, bytes, count, error);
    fclose(stream);
    free(bytes);
    return ok;
}

static bool write_tables(const Draft *draft, const Results *results, GError **error) {
    g_autoptr(Results) saved = describe_run(results);
    for (int kind = 0; kind < FILE_KINDS; kind++) {
        const Table *table = results_table(kind == FILE_RUN ? saved : results, kind);
        if (table_count(table) > 0 && !write_table(draft, result_files[kind].name, table, error))
            return false;
    }
    return true;
}

static bool is_ours(const char *path, const char *name) {
    return is_result_file(path, name) || report_is_picture(path, name);
}

bool results_write(const Results *results, const char *folder, const Report *report,
                   const Observer *observer, GError **error) {
    if (!results_check_writable(folder, error))
        return false;
    g_autoptr(Draft) draft = draft_begin(folder, error);
    return draft && write_tables(draft, results, error) &&
           (!report || report_draw(results, report, draft, observer, error)) &&
           draft_commit(draft, is_ours, error);
}
