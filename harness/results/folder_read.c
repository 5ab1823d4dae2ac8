// Reads result folders, and refuses one that is damaged.
#include "harness/results/columns.h"
#include "harness/results/project_path.h"
#include "harness/results/result_folder.h"

#include <string.h>

// What run.csv says that a file held when it was written.
typedef struct FileExtent {
    bool known;
    uint64_t rows, last_rows;
    const char *last_case;
} FileExtent;

typedef struct FolderReader {
    const char *folder;
    bool partial;
    ResultSet *set;
    RecordKind kind; // of the file that is being read
    GStringChunk *row_strings;
    FileExtent extents[RECORD_KINDS];
    uint64_t rows[RECORD_KINDS];
} FolderReader;

static FileExtent parse_extent(const char *text) {
    char *rest;
    FileExtent extent = {.known = strstr(text, EXTENT_ROWS),
                         .rows = g_ascii_strtoull(text, &rest, 10),
                         .last_case = ""};
    if (g_str_has_prefix(rest, EXTENT_ROWS EXTENT_LAST))
        extent.last_rows = g_ascii_strtoull(rest + strlen(EXTENT_ROWS EXTENT_LAST), &rest, 10);
    if (g_str_has_prefix(rest, EXTENT_CASE))
        extent.last_case = rest + strlen(EXTENT_CASE);
    return extent;
}

static const Row *find_fact(const Table *run, const char *key) {
    for (size_t i = 0; i < table_count(run); i++)
        if (g_ascii_strcasecmp(row_get(table_row(run, i), "key"), key) == 0)
            return table_row(run, i);
    return NULL;
}

static const char *keep_fact(const FolderReader *reader, const Table *run, const char *key) {
    const Row *row = find_fact(run, key);
    return result_set_keep(reader->set, row ? row_get(row, "value") : "");
}

static bool check_format(const Table *run, const char *path, GError **error) {
    const Row *row = find_fact(run, "format");
    uint64_t format;
    if (!row)
        return error_set(error, ERROR_INPUT, "%s has no row for the key `format`", path);
    return row_count(row, "value", &format, error) &&
           (format == RESULT_FOLDER_FORMAT ||
            error_set(error, ERROR_INPUT,
                      "%s: the results are in format %s, and this bench reads format %d%s",
                      row_origin(row), row_get(row, "value"), RESULT_FOLDER_FORMAT,
                      format > RESULT_FOLDER_FORMAT ? "; use a newer bench" : ""));
}

bool result_folder_exists(const char *folder) {
    g_autofree char *path = folder_find(folder, RUN_FILE);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static bool read_run(FolderReader *reader, GError **error) {
    if (!g_file_test(reader->folder, G_FILE_TEST_IS_DIR))
        return error_set(
            error, ERROR_INPUT, "%s %s; give a result folder that --out wrote", reader->folder,
            g_file_test(reader->folder, G_FILE_TEST_EXISTS) ? "is not a folder" : "does not exist");
    if (!result_folder_exists(reader->folder))
        return error_set(error, ERROR_INPUT, "%s holds no results: it has no " RUN_FILE,
                         reader->folder);
    g_autofree char *path = folder_find(reader->folder, RUN_FILE);
    g_autoptr(Table) run = table_read(path, RUN_FILE_COLUMNS, error);
    if (!run || !check_format(run, path, error))
        return false;
    for (const Column *column = run_columns; column->name; column++)
        *cell_string(column, &reader->set->run) = keep_fact(reader, run, column->name);
    for (RecordKind kind = 0; kind < RECORD_KINDS; kind++)
        reader->extents[kind] = parse_extent(keep_fact(reader, run, record_files[kind].name));
    // Its own name is a key at the top, and that of speed.csv is the very last.
    return !find_fact(run, RUN_FILE) || reader->extents[RECORD_SPEED].known ||
           error_set(error, ERROR_INPUT, "%s is cut short; restore it", path);
}

// The case with this key, or else the only one that differs from it just in letter case.
static CaseResult *find_case(const ResultSet *set, const char *key) {
    CaseResult *found = result_set_find(set, key);
    if (found)
        return found;
    guint matches = 0;
    for (guint i = 0; i < set->cases->len; i++)
        if (g_ascii_strcasecmp(((CaseResult *)set->cases->pdata[i])->key, key) == 0) {
            found = set->cases->pdata[i];
            matches++;
        }
    return matches == 1 ? found : NULL;
}

// An empty cell in place of a figure would switch off the gate's check of it.
static bool check_accuracy(const Row *row, const AccuracyRecord *accuracy, GError **error) {
    bool excused = *accuracy->note || accuracy->status == VERDICT_SKIPPED;
    bool ran = accuracy->inputs.known || !excused;
    bool settled = accuracy->faults[FAULT_WRONG_NAN].known || !excused;
    bool counted = accuracy->coverage != COVERAGE_SEARCHED;
    const struct {
        const char *column;
        bool needed;
    } cells[] = {{"coverage", ran},
                 {"inputs", ran},
                 {"digest", ran && counted},
                 {"wrong_nan", settled},
                 {"wrong_inf", settled},
                 {"wrong_zero_sign", settled},
                 {"overflowed", settled},
                 {"misrounded", settled && counted},
                 {"max_ulp", settled && accuracy->scored.value > 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++)
        if (cells[i].needed && row_is_empty(row, cells[i].column))
            return row_refuse(row, cells[i].column, "", error);
    return true;
}

static bool refuse_twice(const char *origin, const CaseResult *first, GError **error) {
    return error_set(error, ERROR_INPUT, "%s: %s appears twice; the first is at %s", origin,
                     first->key, first->origin);
}

static bool read_row(const Row *row, void *context, GError **error) {
    FolderReader *reader = context;
    RecordKind kind = reader->kind;
    CaseRecord named = {0};
    g_autofree void *record = g_malloc0(record_files[kind].size);
    reader->rows[kind]++;
    g_string_chunk_clear(reader->row_strings);
    if (!cells_read(key_columns(kind), row, &named, reader->row_strings, error) ||
        !cells_read(record_files[kind].columns, row, kind == RECORD_CASE ? &named : record,
                    reader->row_strings, error))
        return false;
    if (kind == RECORD_CASE && named.measure == MEASURE_UNKNOWN)
        named.measure = MEASURE_ACCURACY;
    g_autofree char *key = case_record_key(&named);
    CaseResult *result = (kind == RECORD_CASE ? result_set_find : find_case)(reader->set, key);
    if (result && kind <= RECORD_ACCURACY && case_result_count(result, kind) > 0)
        return refuse_twice(row_origin(row), result, error);
    // The details of a case that was deleted from accuracy.csv go with it.
    if (kind > RECORD_ACCURACY && kind != RECORD_SPEED && !(result && result->accuracy))
        return true;
    if (!result) {
        result = result_set_add(reader->set, &named);
        result->origin = case_result_keep(result, row_origin(row));
    }
    if (kind != RECORD_CASE)
        case_result_add(result, kind, record);
    return kind != RECORD_ACCURACY || check_accuracy(row, result->accuracy, error);
}

static bool may_lose_rows(const FolderReader *reader, RecordKind kind) {
    return reader->partial && (kind == RECORD_ACCURACY || kind == RECORD_SPEED);
}

static bool read_file(FolderReader *reader, RecordKind kind, GError **error) {
    const FileExtent *extent = &reader->extents[kind];
    g_autofree char *path = folder_find(reader->folder, record_files[kind].name);
    g_autofree char *required = required_columns(kind);
    if (extent->known && extent->rows == 0 && folder_is_interrupted(reader->folder))
        return true;
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return extent->rows == 0 || may_lose_rows(reader, kind) ||
               error_set(error, ERROR_INPUT,
                         "%s is missing; restore it, or give it \"0 rows\" in " RUN_FILE, path);
    reader->kind = kind;
    return table_scan(path, required, read_row, reader, error);
}

// Whether the files that say which cases exist still count on this file's rows for a case.
static bool is_expected(const CaseResult *result, RecordKind kind) {
    if (kind == RECORD_CASE)
        return case_result_measured(result);
    if (kind == RECORD_ACCURACY || kind == RECORD_SPEED)
        return result->record.measure != MEASURE_UNKNOWN;
    return result->accuracy;
}

static bool check_whole(const FolderReader *reader, RecordKind kind, GError **error) {
    const FileExtent *extent = &reader->extents[kind];
    if (reader->rows[kind] >= extent->rows || may_lose_rows(reader, kind))
        return true;
    const CaseResult *last = result_set_find(reader->set, extent->last_case);
    if (!last || !is_expected(last, kind) || case_result_count(last, kind) >= extent->last_rows)
        return true;
    g_autofree char *path = folder_find(reader->folder, record_files[kind].name);
    return error_set(error, ERROR_INPUT,
                     "%s is cut short: it has %" G_GUINT64_FORMAT " of the %" G_GUINT64_FORMAT
                     " rows that " RUN_FILE " counts; restore it, or to drop %s, delete it from "
                     "every file",
                     path, reader->rows[kind], extent->rows, extent->last_case);
}

static void find_files(CaseResult *result, const char *folder) {
    for (const Column *column = record_files[RECORD_CASE].columns; column->name; column++) {
        const char **path = cell_string(column, &result->record);
        if (column->type == CELL_PATH && **path) {
            g_autofree char *found = project_path_find(*path, folder);
            *path = case_result_keep(result, found);
        }
    }
}

static ResultSet *read_folder(const char *folder, bool partial, GError **error) {
    g_autoptr(ResultSet) set = result_set_new(NULL);
    g_autoptr(GStringChunk) row_strings = g_string_chunk_new(1024);
    FolderReader reader = {
        .folder = folder, .partial = partial, .set = set, .row_strings = row_strings};
    bool ok = read_run(&reader, error);
    for (RecordKind kind = 0; ok && kind < RECORD_KINDS; kind++)
        ok = read_file(&reader, kind, error);
    for (RecordKind kind = 0; ok && kind < RECORD_KINDS; kind++)
        ok = check_whole(&reader, kind, error);
    for (guint i = 0; ok && i < set->cases->len; i++)
        find_files(set->cases->pdata[i], folder);
    return ok ? g_steal_pointer(&set) : NULL;
}

// The first folder that has a fact of the run gives its value, but `shard` lists them all.
static bool join(ResultSet *into, const ResultSet *from, GError **error) {
    if (*into->run.shard && *from->run.shard) {
        g_autofree char *shards = g_strjoin(" ", into->run.shard, from->run.shard, NULL);
        into->run.shard = result_set_keep(into, shards);
    }
    for (const Column *column = run_columns; column->name; column++)
        if (!**cell_string(column, &into->run))
            *cell_string(column, &into->run) =
                result_set_keep(into, *cell_string(column, &from->run));
    for (guint i = 0; i < from->cases->len; i++) {
        const CaseResult *result = from->cases->pdata[i];
        const CaseResult *first = result_set_find(into, result->key);
        if (first)
            return refuse_twice(result->origin, first, error);
        result_set_put(into, result);
    }
    return true;
}

static int compare_paths(const void *a, const void *b) {
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

// Adds the folder, or the result folders inside one that has no results of its own.
static void add_folders(GPtrArray *paths, const char *folder) {
    guint first = paths->len;
    g_autoptr(GDir) listing = result_folder_exists(folder) ? NULL : g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (*name != '.' && result_folder_exists(path))
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    if (paths->len == first)
        g_ptr_array_add(paths, g_strdup(folder));
    qsort(paths->pdata + first, paths->len - first, sizeof(char *), compare_paths);
}

static ResultSet *read_folders(const char *const *folders, bool partial, GError **error) {
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (; *folders; folders++)
        add_folders(paths, *folders);
    g_autoptr(ResultSet) all = NULL;
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(ResultSet) set = read_folder(paths->pdata[i], partial, error);
        if (!set || (all && !join(all, set, error)))
            return NULL;
        all = all ? all : g_steal_pointer(&set);
    }
    if (!all)
        error_format(error, ERROR_INPUT, "no result folder was named");
    return g_steal_pointer(&all);
}

ResultSet *result_folder_read(const char *const *folders, GError **error) {
    return read_folders(folders, false, error);
}

ResultSet *result_folder_read_partial(const char *const *folders, GError **error) {
    return read_folders(folders, true, error);
}
