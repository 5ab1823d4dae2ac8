// Writes result folders, and loses nothing that they held unless told to.
#include "harness/results/columns.h"
#include "harness/results/displace.h"
#include "harness/results/project_path.h"
#include "harness/results/result_folder.h"

#include <string.h>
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
bool result_folder_owns(const char *path, const char *name) {
    RecordKind kind = 0;
    while (kind < RECORD_KINDS && !g_str_equal(name, record_files[kind].name))
        kind++;
    struct stat status;
    bool is_run = g_str_equal(name, RUN_FILE), reached = false;
    if ((kind == RECORD_KINDS && !is_run) || lstat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    g_autofree char *required = is_run ? g_strdup(RUN_FILE_COLUMNS) : required_columns(kind);
    bool ended = table_scan(path, required, is_run ? stop_at_format : stop_at_row, &reached, NULL);
    return reached || (ended && !is_run) || status.st_size == 0;
}

static bool check_names_are_free(const char *folder, GError **error) {
    for (RecordKind kind = 0; kind <= RECORD_KINDS; kind++) {
        const char *name = kind < RECORD_KINDS ? record_files[kind].name : RUN_FILE;
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS) && !result_folder_owns(path, name))
            return folder_refuse_foreign(path, error);
    }
    return true;
}

// Empty for a folder with no results.
static ResultSet *read_earlier(const char *folder, GError **error) {
    return result_folder_exists(folder) ? result_folder_read((const char *[]){folder, NULL}, error)
                                        : result_set_new(NULL);
}

// What a run of `planned` would not measure again: "asin f32", or "the timings of asin f32". NULL
// if there is nothing.
static char *describe_dropped(const ResultSet *earlier, const ResultSet *planned) {
    g_autoptr(GString) first = g_string_new("");
    guint count = 0;
    for (guint i = 0; i < earlier->cases->len; i++) {
        const CaseResult *old = earlier->cases->pdata[i], *now = result_set_find(planned, old->key);
        const char *part =
            !case_result_measured(old)                               ? NULL
            : !now                                                   ? ""
            : old->accuracy && !measure_scores(now->record.measure)  ? "the accuracy of "
            : old->speed->len && !measure_times(now->record.measure) ? "the timings of "
                                                                     : NULL;
        if (part && count++ == 0)
            g_string_printf(first, "%s%.80s", part, old->key);
    }
    if (count > 1)
        g_string_append_printf(first, " and %u more case%s", count - 1, count > 2 ? "s" : "");
    return count ? g_strdup(first->str) : NULL;
}

bool result_folder_check(const char *folder, const ResultSet *planned, SaveMode mode,
                         GError **error) {
    if (!folder_check_writable(folder, error) || !check_names_are_free(folder, error))
        return false;
    if (mode != SAVE_GUARDED && mode != SAVE_ADD)
        return true;
    g_autoptr(GError) damage = NULL;
    g_autoptr(ResultSet) earlier = read_earlier(folder, &damage);
    if (!earlier)
        return error_set(error, ERROR_INPUT, "%s; --replace drops what the folder holds",
                         damage->message);
    g_autofree char *dropped = describe_dropped(earlier, planned);
    if (dropped && mode == SAVE_GUARDED)
        return error_set(error, ERROR_INPUT,
                         "%s holds results that this run would drop: %s; give --add to keep them, "
                         "or --replace to drop them",
                         folder, dropped);
    const char *before = earlier->run.libdevice_sha256, *now = planned->run.libdevice_sha256;
    if (dropped && *before && *now && !g_str_equal(before, now))
        return error_set(error, ERROR_INPUT,
                         "%s holds results of another libdevice, %s; add to them with that "
                         "--libdevice, or use another folder",
                         folder, earlier->run.libdevice);
    return displace_check(folder, earlier, planned, error);
}

char *result_folder_destination(const char *folder, const ResultSet *results, SaveMode mode) {
    g_autoptr(ResultSet) earlier =
        *results->run.incomplete && mode != SAVE_SCRATCH ? read_earlier(folder, NULL) : NULL;
    bool is_whole = earlier && earlier->cases->len > 0 && !*earlier->run.incomplete;
    return is_whole ? g_build_filename(folder, "incomplete", NULL) : g_strdup(folder);
}

// The facts of a run that was added to earlier results, some of which stay.
static void merge_facts(ResultSet *all, const RunRecord *earlier) {
    g_auto(GStrv) shards = g_strsplit(earlier->shard, " ", -1);
    g_autofree char *joined =
        *earlier->shard && !g_strv_contains((const char *const *)shards, all->run.shard)
            ? g_strjoin(" ", earlier->shard, all->run.shard, NULL)
            : g_strdup(earlier->shard);
    for (const Column *column = run_columns; column->name; column++)
        if (!**cell_string(column, &all->run))
            *cell_string(column, &all->run) = result_set_keep(all, *cell_string(column, earlier));
    all->run.shard = result_set_keep(all, g_strchomp(joined));
}

// Under SAVE_GUARDED only what another process saved during the run can stay.
static ResultSet *merge(const ResultSet *earlier, const ResultSet *results, SaveMode mode) {
    ResultSet *all = result_set_new(&results->run);
    g_autofree char *dropped = describe_dropped(earlier, results);
    bool joins_shard = *earlier->run.shard && *results->run.shard &&
                       !g_str_equal(earlier->run.shard, results->run.shard);
    bool kept = mode == SAVE_ADD ? dropped || joins_shard : mode == SAVE_GUARDED && dropped;
    if (kept)
        merge_facts(all, &earlier->run);
    for (guint i = 0; kept && i < earlier->cases->len; i++)
        result_set_put(all, earlier->cases->pdata[i]);
    for (guint i = 0; i < results->cases->len; i++)
        result_set_merge(all, results->cases->pdata[i]);
    return all;
}

// NULL for a file with no rows, which is left out.
static char *file_text(const ResultSet *set, RecordKind kind, const char *folder) {
    g_autoptr(Table) table = result_set_table(set, kind);
    for (const Column *column = record_files[kind].columns; column->name; column++)
        for (size_t i = 0; column->type == CELL_PATH && i < table_count(table); i++) {
            Row *row = table_row(table, i);
            if (row_is_empty(row, column->name))
                continue;
            g_autofree char *stored = project_path_store(row_get(row, column->name), folder);
            row_set(row, column->name, stored);
        }
    return table_count(table) ? table_text(table) : NULL;
}

static Row *add_fact(Table *run, const char *key) {
    Row *row = table_add_row(run);
    row_set(row, "key", key);
    return row;
}

static void add_extent(Table *run, const ResultSet *set, RecordKind kind) {
    const CaseResult *last = NULL;
    size_t rows = 0;
    for (guint i = 0; i < set->cases->len; i++) {
        size_t count = case_result_count(set->cases->pdata[i], kind);
        last = count ? set->cases->pdata[i] : last;
        rows += count;
    }
    Row *row = add_fact(run, record_files[kind].name);
    if (last)
        row_printf(row, "value", "%zu" EXTENT_ROWS EXTENT_LAST "%zu" EXTENT_CASE "%s", rows,
                   case_result_count(last, kind), last->key);
    else
        row_set(row, "value", "0" EXTENT_ROWS);
}

static char *run_text(const ResultSet *set) {
    g_autoptr(Table) run = table_new(RUN_FILE_COLUMNS);
    g_autoptr(Table) facts = result_set_run_table(set);
    row_printf(add_fact(run, "format"), "value", "%d", RESULT_FOLDER_FORMAT);
    row_set(add_fact(run, RUN_FILE), "value", "ends with the rows of each file");
    for (size_t i = 0; i < table_count(facts); i++)
        table_add_copy(run, table_row(facts, i));
    for (RecordKind kind = 0; kind < RECORD_KINDS; kind++)
        add_extent(run, set, kind);
    return table_text(run);
}

// Takes both texts over. `before` is what the folder's present results would be written as.
static bool write_file(Draft *draft, const char *name, char *text, char *before, GError **error) {
    bool is_same = text && before && g_str_equal(text, before);
    if (is_same)
        draft_keep(draft, name);
    bool ok = is_same || !text || draft_write(draft, name, text, strlen(text), error);
    g_free(text);
    g_free(before);
    return ok;
}

ResultSet *result_folder_write(const ResultSet *results, SaveMode mode, Draft *draft,
                               GError **error) {
    const char *folder = draft_destination(draft);
    if (!check_names_are_free(folder, error))
        return NULL;
    bool is_fresh = mode == SAVE_SCRATCH || mode == SAVE_REPLACE;
    g_autoptr(ResultSet) earlier = is_fresh ? result_set_new(NULL) : read_earlier(folder, error);
    if (!earlier)
        return NULL;
    g_autoptr(ResultSet) all = merge(earlier, results, mode);
    for (RecordKind kind = 0; kind < RECORD_KINDS; kind++)
        if (!write_file(draft, record_files[kind].name, file_text(all, kind, folder),
                        mode == SAVE_GUARDED ? NULL : file_text(earlier, kind, folder), error))
            return NULL;
    // With the same data, the run that made them is still the one to name.
    bool is_same =
        mode == SAVE_UPDATE && draft_is_empty(draft) && earlier->cases->len == all->cases->len;
    return write_file(draft, RUN_FILE, run_text(all), is_same ? run_text(all) : NULL, error)
               ? g_steal_pointer(&all)
               : NULL;
}
