// Tables in memory.
#include "harness/files/table_private.h"

#include <limits.h>
#include <string.h>

static void row_free(void *row) {
    g_free(((Row *)row)->cells);
    g_free(row);
}

Table *table_new(const char *columns) {
    Table *table = g_new(Table, 1);
    *table = (Table){.columns = g_ptr_array_new_with_free_func(g_free),
                     .rows = g_ptr_array_new_with_free_func(row_free),
                     .texts = g_string_chunk_new(4096)};
    g_auto(GStrv) names = g_strsplit(columns, ",", -1);
    for (char **name = names; *name; name++)
        table_ensure_column(table, *name);
    return table;
}

void table_free(Table *table) {
    if (!table)
        return;
    g_ptr_array_unref(table->columns);
    g_ptr_array_unref(table->rows);
    g_clear_pointer(&table->header, g_ptr_array_unref);
    g_string_chunk_free(table->texts);
    g_free(table);
}

size_t table_count(const Table *table) {
    return table->rows->len;
}

Row *table_row(const Table *table, size_t index) {
    g_assert(index < table->rows->len);
    return table->rows->pdata[index];
}

size_t table_column_count(const Table *table) {
    return table->columns->len;
}

const char *table_column(const Table *table, size_t index) {
    return table->columns->pdata[index];
}

// The number of columns if there is none of that name.
static size_t find_column(const Table *table, const char *column) {
    size_t index = 0;
    while (index < table->columns->len && strcmp(table_column(table, index), column) != 0)
        index++;
    return index;
}

bool table_has_column(const Table *table, const char *column) {
    return find_column(table, column) < table->columns->len;
}

size_t table_ensure_column(Table *table, const char *column) {
    size_t index = find_column(table, column);
    if (index == table->columns->len)
        g_ptr_array_add(table->columns, g_strdup(column));
    return index;
}

Row *table_add_row(Table *table) {
    Row *row = g_new0(Row, 1);
    row->table = table;
    g_ptr_array_add(table->rows, row);
    return row;
}

void row_put(Row *row, size_t index, const char *text) {
    if (index >= row->width) {
        size_t width = MAX(index + 1, row->table->columns->len);
        row->cells = g_renew(const char *, row->cells, width);
        while (row->width < width)
            row->cells[row->width++] = NULL;
    }
    row->cells[index] = text;
}

static const char *keep_text(Table *table, const char *text) {
    return text && *text ? g_string_chunk_insert(table->texts, text) : NULL;
}

Row *table_add_copy(Table *table, const Row *row) {
    Row *copy = table_add_row(table);
    for (size_t i = 0; i < row->width; i++) {
        const char *column = table_column(row->table, i);
        bool same_place = i < table->columns->len && strcmp(table_column(table, i), column) == 0;
        row_put(copy, same_place ? i : table_ensure_column(table, column),
                keep_text(table, row->cells[i]));
    }
    copy->path = row->path ? g_string_chunk_insert_const(table->texts, row->path) : NULL;
    copy->line = row->line;
    copy->comma_may_group = row->comma_may_group;
    copy->point_may_group = row->point_may_group;
    return copy;
}

const char *row_get(const Row *row, const char *column) {
    size_t index = find_column(row->table, column);
    return index < row->width && row->cells[index] ? row->cells[index] : "";
}

bool row_is(const Row *row, const char *column, const char *text) {
    return strcmp(row_get(row, column), text) == 0;
}

bool row_is_empty(const Row *row, const char *column) {
    return !*row_get(row, column);
}

void row_set(Row *row, const char *column, const char *text) {
    row_put(row, table_ensure_column(row->table, column), keep_text(row->table, text));
}

void row_printf(Row *row, const char *column, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    row_set(row, column, text);
}

const char *row_origin(const Row *row) {
    static _Thread_local char origin[PATH_MAX + 32];
    if (!row->path)
        return "";
    g_snprintf(origin, sizeof origin, "%s, line %zu", row->path, row->line);
    return origin;
}

bool row_refuse(const Row *row, const char *column, const char *cause, GError **error) {
    const char *separator = row->path ? ": " : "";
    if (row_is_empty(row, column))
        return error_set(error, ERROR_INPUT, "%s%s%s is empty", row_origin(row), separator, column);
    g_autofree char *start = g_strndup(row_get(row, column), 80);
    g_autofree char *shown = g_utf8_make_valid(g_strdelimit(start, "\r\n", ' '), -1);
    return error_set(error, ERROR_INPUT, "%s%s%s is '%s', %s", row_origin(row), separator, column,
                     shown, cause);
}
