// Tables as CSV.
#include "harness/files/table_private.h"

#include <errno.h>
#include <string.h>

static bool is_number(const char *text) {
    char *end;
    g_ascii_strtod(text, &end);
    return !*end && !g_ascii_isspace(*text);
}

// Whether a spreadsheet would run it, or the reader would change it: by trimming spaces, by taking
// it for a comment, or by removing an apostrophe.
static bool needs_apostrophe(const char *text) {
    bool odd_start = strchr("=+-@'#", *text) || g_ascii_isspace(*text);
    return (odd_start && !is_number(text)) || g_ascii_isspace(text[strlen(text) - 1]);
}

static void append_cell(GString *out, size_t index, char separator, const char *text) {
    if (index > 0)
        g_string_append_c(out, separator);
    if (!text || !*text)
        return;
    bool is_marked = needs_apostrophe(text);
    if (!is_marked && !strpbrk(text, ",;\t\"\r\n")) {
        g_string_append(out, text);
        return;
    }
    g_autoptr(GString) cell = g_string_new(text);
    g_string_replace(cell, "\"", "\"\"", 0);
    g_string_append_printf(out, "\"%s%s\"", is_marked ? "'" : "", cell->str);
}

char *table_text(const Table *table) {
    GString *out = g_string_new("");
    for (size_t i = 0; i < table->columns->len; i++)
        append_cell(out, i, ',', table_column(table, i));
    g_string_append_c(out, '\n');
    for (size_t r = 0; r < table->rows->len; r++) {
        const Row *row = table_row(table, r);
        for (size_t i = 0; i < table->columns->len; i++)
            append_cell(out, i, ',', i < row->width ? row->cells[i] : NULL);
        g_string_append_c(out, '\n');
    }
    return g_string_free(out, false);
}

bool table_write(const Table *table, FILE *stream, GError **error) {
    g_autofree char *text = table_text(table);
    if (fputs(text, stream) < 0 || fflush(stream) != 0)
        return error_set(error, ERROR_ENVIRONMENT, "cannot write CSV: %s", g_strerror(errno));
    return true;
}

// Where a line ends, counting from 1.
static size_t find_line_end(const char *text, size_t line) {
    size_t end = strcspn(text, "\r\n");
    for (; line > 1 && text[end]; line--) {
        end += g_str_has_prefix(text + end, "\r\n") ? 2 : 1;
        end += strcspn(text + end, "\r\n");
    }
    return end;
}

char *table_text_appended(const char *path, const Row *row, GError **error) {
    g_autofree char *bytes = NULL;
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return table_text(row->table);
    g_autoptr(Table) file = table_read(path, table_column(row->table, 0), error);
    if (!file)
        return NULL;
    if (!g_file_get_contents(path, &bytes, NULL, NULL)) {
        error_format(error, ERROR_INPUT, "cannot read %s", path);
        return NULL;
    }
    g_autoptr(GString) names = g_string_new("");
    for (size_t i = 0; i < table_column_count(row->table); i++)
        if (!table_has_column(file, table_column(row->table, i))) {
            append_cell(names, 1, file->separator, table_column(row->table, i));
            g_ptr_array_add(file->header, g_strdup(table_column(row->table, i)));
        }
    const char *ending = strstr(bytes, "\r\n") ? "\r\n" : "\n";
    GString *text = g_string_new(bytes);
    g_string_insert(text, (gssize)find_line_end(bytes, file->header_line), names->str);
    g_string_append(text, g_str_has_suffix(text->str, "\n") ? "" : ending);
    for (size_t i = 0; i < file->header->len; i++)
        append_cell(text, i, file->separator, row_get(row, file->header->pdata[i]));
    return g_string_free(g_string_append(text, ending), false);
}
