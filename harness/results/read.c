// Reads result folders, and refuses one that is damaged.
#include "harness/files/folder.h"
#include "harness/results/result_files.h"

#include <math.h>
#include <string.h>

// What run.csv says that a file held when it was written.
typedef struct Extent {
    bool known;
    uint64_t rows, last_rows;
    const char *last_case;
} Extent;

// One folder as it is read.
typedef struct Source {
    const char *folder;
    bool partial;
    Results *results;
    GHashTable *cases[FILE_KINDS]; // each table's index
} Source;

static void source_end(Source *source) {
    for (int kind = 0; kind < FILE_KINDS; kind++)
        g_clear_pointer(&source->cases[kind], g_hash_table_unref);
    results_free(source->results);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Source, source_end)

static Extent extent_of(const Results *results, int kind) {
    const char *text = results_run(results, result_files[kind].name);
    char *rest;
    Extent extent = {.known = *text, .rows = g_ascii_strtoull(text, &rest, 10), .last_case = ""};
    if (g_str_has_prefix(rest, EXTENT_ROWS EXTENT_LAST))
        extent.last_rows = g_ascii_strtoull(rest + strlen(EXTENT_ROWS EXTENT_LAST), &rest, 10);
    if (g_str_has_prefix(rest, EXTENT_CASE))
        extent.last_case = rest + strlen(EXTENT_CASE);
    return extent;
}

// So that a figure reads the same wherever it is shown or written again.
static void restore_points(Row *row) {
    const Table *table = row_table(row);
    for (size_t i = 0; i < table_column_count(table); i++) {
        const char *column = table_column(table, i);
        Numeral numeral;
        if (strchr(row_get(row, column), ',') && !isnan(row_number_or(row, column, NAN)) &&
            row_numeral(row, column, &numeral, NULL))
            row_set(row, column, numeral.text);
    }
}

// Spells the op as cases.csv does, where that has it in one other letter case only.
static void restore_op(Row *row, const Table *cases) {
    const char *op = row_get(row, "op"), *found = NULL;
    for (size_t i = 0; i < table_count(cases); i++) {
        const char *name = row_get(table_row(cases, i), "name");
        if (g_ascii_strcasecmp(name, op) != 0)
            continue;
        if (g_str_equal(name, op) || (found && !g_str_equal(name, found)))
            return;
        found = name;
    }
    if (found)
        row_set(row, "op", found);
}

// Adds a copy of the row, with our own vocabulary back in lower case.
static Row *add_row(Table *table, const Row *row) {
    static const char *const words[] = {"dtype", "mode",  "coverage", "status", "verified",
                                        "kind",  "fetch", "tail",     "load"};
    Row *copy = table_add_copy(table, row);
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        const char *text = row_get(copy, words[i]);
        if (strpbrk(text, G_CSET_A_2_Z)) {
            g_autofree char *lower = g_ascii_strdown(text, -1);
            row_set(copy, words[i], lower);
        }
    }
    return copy;
}

static bool check_format(const Table *run, const char *path, GError **error) {
    for (size_t i = 0; i < table_count(run); i++) {
        const Row *row = table_row(run, i);
        uint64_t format;
        if (g_ascii_strcasecmp(row_get(row, "key"), "format") != 0)
            continue;
        if (!row_count(row, "value", &format, error))
            return false;
        return format == RESULTS_FORMAT ||
               error_set(error, ERROR_INPUT,
                         "%s: the results are in format %s, and this bench reads format %d%s",
                         row_origin(row), row_get(row, "value"), RESULTS_FORMAT,
                         format > RESULTS_FORMAT ? "; use a newer bench" : "");
    }
    return error_set(error, ERROR_INPUT, "%s has no row for the key `format`", path);
}

bool results_exist(const char *folder) {
    g_autofree char *path = folder_find(folder, result_files[FILE_RUN].name);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static bool read_run(Source *source, GError **error) {
    if (!g_file_test(source->folder, G_FILE_TEST_IS_DIR))
        return error_set(
            error, ERROR_INPUT, "%s %s; give a result folder that --out wrote", source->folder,
            g_file_test(source->folder, G_FILE_TEST_EXISTS) ? "is not a folder" : "does not exist");
    g_autofree char *path = folder_find(source->folder, result_files[FILE_RUN].name);
    if (!results_exist(source->folder))
        return error_set(error, ERROR_INPUT, "%s holds no results: it has no run.csv",
                         source->folder);
    g_autoptr(Table) run = table_read(path, result_files[FILE_RUN].required, error);
    if (!run || !check_format(run, path, error))
        return false;
    for (size_t i = 0; i < table_count(run); i++) {
        g_autofree char *key = g_ascii_strdown(row_get(table_row(run, i), "key"), -1);
        results_set_run(source->results, key, row_get(table_row(run, i), "value"));
    }
    // Its own extent is written at the top, and the last file's at the very end.
    if (extent_of(source->results, FILE_RUN).known &&
        !strstr(results_run(source->results, result_files[FILE_KINDS - 1].name), EXTENT_ROWS))
        return error_set(error, ERROR_INPUT, "%s is cut short; restore it", path);
    return true;
}

static bool may_lose_rows(const Source *source, int kind) {
    return source->partial && (kind == FILE_ACCURACY || kind == FILE_SPEED);
}

static bool read_file(Source *source, int kind, GError **error) {
    const ResultFile *file = &result_files[kind];
    Extent extent = extent_of(source->results, kind);
    g_autofree char *path = folder_find(source->folder, file->name);
    if (extent.known && extent.rows == 0 && folder_is_interrupted(source->folder))
        return true;
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return extent.rows == 0 || may_lose_rows(source, kind) ||
               error_set(error, ERROR_INPUT,
                         "%s is missing; restore it, or give it \"0 rows\" in run.csv", path);
    g_autoptr(Table) table = table_read(path, file->required, error);
    for (size_t i = 0; table && i < table_count(table); i++) {
        Row *row = add_row(results_table(source->results, kind), table_row(table, i));
        if (kind != FILE_CASES)
            restore_points(row);
        if (kind != FILE_CASES && strpbrk(row_get(row, "op"), G_CSET_A_2_Z))
            restore_op(row, source->results->cases);
        const char *keys[] = {kind == FILE_CASES ? "name" : "op", "dtype", "mode"};
        for (size_t k = 0; k < G_N_ELEMENTS(keys); k++)
            if (row_is_empty(row, keys[k]))
                return row_refuse(row, keys[k], "", error);
    }
    return table != NULL;
}

static bool is_listed(const Source *source, int kind, const char *key) {
    return g_hash_table_contains(source->cases[kind], key);
}

// Whether the files that say which cases exist still count on this file's rows for a case.
static bool is_expected(const Source *source, int kind, const char *key) {
    if (kind == FILE_CASES)
        return is_listed(source, FILE_ACCURACY, key) || is_listed(source, FILE_SPEED, key);
    if (kind == FILE_ACCURACY || kind == FILE_SPEED)
        return is_listed(source, FILE_CASES, key);
    return is_listed(source, FILE_ACCURACY, key);
}

static bool check_whole(const Source *source, int kind, GError **error) {
    Extent extent = extent_of(source->results, kind);
    size_t rows = table_count(results_table(source->results, kind));
    const GPtrArray *last = g_hash_table_lookup(source->cases[kind], extent.last_case);
    if (rows >= extent.rows || may_lose_rows(source, kind) ||
        (last && last->len >= extent.last_rows) || !is_expected(source, kind, extent.last_case))
        return true;
    g_autofree char *path = folder_find(source->folder, result_files[kind].name);
    return error_set(error, ERROR_INPUT,
                     "%s is cut short: it has %zu of the %" G_GUINT64_FORMAT " rows that run.csv "
                     "counts; restore it, or to drop %s, delete it from every file",
                     path, rows, extent.rows, extent.last_case);
}

static bool read_source(Source *source, GError **error) {
    if (!read_run(source, error))
        return false;
    for (int kind = FILE_CASES; kind < FILE_KINDS; kind++) {
        if (!read_file(source, kind, error))
            return false;
        source->cases[kind] = results_index(results_table(source->results, kind));
    }
    for (int kind = FILE_CASES; kind < FILE_KINDS; kind++)
        if (!check_whole(source, kind, error))
            return false;
    return true;
}

// The first folder that has a key of the run table gives its value, but `shard` lists them all.
static void merge(Results *into, const Results *from) {
    if (*results_run(into, "shard") && *results_run(from, "shard")) {
        g_autofree char *shards =
            g_strjoin(" ", results_run(into, "shard"), results_run(from, "shard"), NULL);
        results_set_run(into, "shard", shards);
    }
    for (size_t i = 0; i < table_count(from->run); i++) {
        const Row *row = table_row(from->run, i);
        if (!*results_run(into, row_get(row, "key")))
            results_set_run(into, row_get(row, "key"), row_get(row, "value"));
    }
    for (int kind = FILE_CASES; kind < FILE_KINDS; kind++)
        for (size_t i = 0; i < table_count(results_table(from, kind)); i++)
            table_add_copy(results_table(into, kind), table_row(results_table(from, kind), i));
}

static bool check_unique(const Table *table, GError **error) {
    g_autoptr(GHashTable) index = results_index(table);
    for (size_t i = 0; i < table_count(table); i++) {
        g_autofree char *key = results_case_key(table_row(table, i));
        const GPtrArray *rows = g_hash_table_lookup(index, key);
        if (rows->len == 1)
            continue;
        g_autofree char *first = g_strdup(row_origin(rows->pdata[0]));
        return error_set(error, ERROR_INPUT, "%s: %s appears twice; the first is at %s",
                         row_origin(rows->pdata[1]), key, first);
    }
    return true;
}

static int compare_paths(const void *a, const void *b) {
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

// Adds the folder, or the result folders inside one that has no results of its own.
static void add_folders(GPtrArray *paths, const char *folder) {
    guint first = paths->len;
    g_autoptr(GDir) listing = results_exist(folder) ? NULL : g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (*name != '.' && results_exist(path))
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    if (paths->len == first)
        g_ptr_array_add(paths, g_strdup(folder));
    qsort(paths->pdata + first, paths->len - first, sizeof(char *), compare_paths);
}

static Results *read_folders(const char *const *folders, bool partial, GError **error) {
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (; *folders; folders++)
        add_folders(paths, *folders);
    g_autoptr(Results) results = NULL;
    for (guint i = 0; i < paths->len; i++) {
        g_auto(Source)
            source = {.folder = paths->pdata[i], .partial = partial, .results = results_new()};
        if (!read_source(&source, error))
            return NULL;
        if (results)
            merge(results, source.results);
        else
            results = g_steal_pointer(&source.results);
    }
    if (!results) {
        error_format(error, ERROR_INPUT, "no result folder was named");
        return NULL;
    }
    bool unique = check_unique(results->accuracy, error) && check_unique(results->cases, error);
    return unique ? g_steal_pointer(&results) : NULL;
}

Results *results_read(const char *const *folders, GError **error) {
    return read_folders(folders, false, error);
}

Results *results_read_partial(const char *const *folders, GError **error) {
    return read_folders(folders, true, error);
}
