#include "harness/engine/plan/bounds_file.h"

#include "harness/files/table.h"

#include <string.h>

struct BoundsFile {
    Table *table;
    const char *name_column;
};

static const char *const name_columns[] = {"op", "function", "name", NULL};

// The last is the heading under which CUDA's table goes round; its numbers count steps.
static const char *const limit_columns[] = {"bound", "max_ulp",         "max_steps", "atol",
                                            "rtol",  "max_ulp_or_text", NULL};

static const char *first_column(const Table *table, const char *const *columns) {
    while (*columns && !table_has_column(table, *columns))
        columns++;
    return *columns;
}

static const Format *format_of(const Row *row) {
    g_autofree char *name = g_ascii_strdown(row_get(row, "dtype"), -1);
    return format_find(g_strstrip(name));
}

static bool check_table(const BoundsFile *file, const char *path, GError **error) {
    if (!file->name_column)
        return error_set(error, ERROR_INPUT, "%s has no column named op", path);
    if (!first_column(file->table, limit_columns))
        return error_set(error, ERROR_INPUT,
                         "%s has no column named max_ulp, max_steps, atol, rtol or bound", path);
    if (table_count(file->table) == 0)
        return error_set(error, ERROR_INPUT, "%s has a header but no bounds", path);
    for (size_t i = 0; i < table_count(file->table); i++) {
        const Row *row = table_row(file->table, i);
        if (row_is_empty(row, file->name_column))
            return row_refuse(row, file->name_column, "but each row needs an op's name", error);
        if (!format_of(row))
            return row_refuse(row, "dtype", "which is not a dtype such as f32 or bf16", error);
    }
    return true;
}

BoundsFile *bounds_file_read(const char *path, GError **error) {
    g_autoptr(BoundsFile) file = g_new0(BoundsFile, 1);
    file->table = table_read(path, "dtype", error);
    if (!file->table)
        return NULL;
    file->name_column = first_column(file->table, name_columns);
    return check_table(file, path, error) ? g_steal_pointer(&file) : NULL;
}

void bounds_file_free(BoundsFile *file) {
    if (!file)
        return;
    table_free(file->table);
    g_free(file);
}

// A row may also use C's name for an op (asinf, fabs) or CUDA's (__expf).
static bool names_op(const char *written, const char *op, const Format *format) {
    const char *stem = g_str_equal(op, "abs")              ? "fabs"
                       : g_str_equal(op, "fast_div")       ? "fast_fdivide"
                       : g_str_has_prefix(op, "sincospi_") ? "sincospi"
                       : g_str_has_prefix(op, "sincos_")   ? "sincos"
                                                           : op;
    bool fast = g_str_has_prefix(stem, "fast_");
    g_autofree char *single = g_strconcat(fast ? "__" : "", stem + (fast ? 5 : 0), "f", NULL);
    return g_ascii_strcasecmp(written, op) == 0 || g_ascii_strcasecmp(written, stem) == 0 ||
           (format == &format_f32 && g_ascii_strcasecmp(written, single) == 0);
}

static bool says(const Row *row, const char *column, const char *word) {
    return g_ascii_strcasecmp(row_get(row, column), word) == 0;
}

static bool add_cell(const Row *row, const char *column, Bound *bound, GError **error) {
    if (row_is_empty(row, column) || says(row, column, "none") || says(row, column, "undefined") ||
        says(row, column, "no bound"))
        return true;
    if (says(row, column, "CR")) {
        bound_allow_steps(bound, 0);
        return true;
    }
    if (g_str_equal(column, "bound")) { // the first column that is read
        bool parsed = bound_parse(row_get(row, column), bound, error);
        if (!parsed)
            g_prefix_error(error, "%s: ", row_origin(row));
        return parsed;
    }
    double amount;
    if (!row_number(row, column, &amount, error))
        return false;
    if (!(amount >= 0))
        return row_refuse(row, column, "but a limit is 0 or more", error);
    if (g_str_equal(column, "max_steps") || g_str_equal(column, "max_ulp_or_text"))
        bound_allow_steps(bound, amount);
    else
        bound_allow(bound, g_str_equal(column, "max_ulp") ? amount : -1,
                    g_str_equal(column, "atol") ? amount : -1,
                    g_str_equal(column, "rtol") ? amount : -1);
    return true;
}

bool bounds_file_find(const BoundsFile *file, const char *name, const Format *format, Bound *bound,
                      GError **error) {
    *bound = (Bound){0};
    bool found = false;
    for (size_t i = 0; i < table_count(file->table); i++) {
        const Row *row = table_row(file->table, i);
        if (format_of(row) != format || !names_op(row_get(row, file->name_column), name, format))
            continue;
        Bound here = {0};
        for (const char *const *column = limit_columns; *column; column++)
            if (!add_cell(row, *column, &here, error))
                return false;
        if (found && !g_str_equal(here.words, bound->words))
            return error_set(error, ERROR_INPUT, "%s: a second, different bound for %s in %s",
                             row_origin(row), name, format->name);
        *bound = here;
        found = true;
    }
    return true;
}
