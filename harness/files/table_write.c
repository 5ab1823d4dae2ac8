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

static void append_cell(GString *out, size_t index, const char *text) {
    if (index > 0)
        g_string_append_c(out, ',');
    if (!text)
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
        append_cell(out, i, table_column(table, i));
    g_string_append_c(out, '\n');
    for (size_t r = 0; r < table->rows->len; r++) {
        const Row *row = table_row(table, r);
        for (size_t i = 0; i < table->columns->len; i++)
            append_cell(out, i, i < row->width ? row->cells[i] : NULL);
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
