// Tables as CSV.
#include "harness/files/table_private.h"

#include <csv.h>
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

static void write_cell(FILE *stream, size_t index, const char *text) {
    if (index > 0)
        fputc(',', stream);
    if (!text)
        return;
    g_autofree char *marked = needs_apostrophe(text) ? g_strconcat("'", text, NULL) : NULL;
    const char *cell = marked ? marked : text;
    if (marked || strpbrk(cell, ",;\t\"\r\n"))
        csv_fwrite(stream, cell, strlen(cell));
    else
        fputs(cell, stream);
}

bool table_write(const Table *table, FILE *stream, GError **error) {
    for (size_t i = 0; i < table->columns->len; i++)
        write_cell(stream, i, table_column(table, i));
    fputc('\n', stream);
    for (size_t r = 0; r < table->rows->len; r++) {
        const Row *row = table_row(table, r);
        for (size_t i = 0; i < table->columns->len; i++)
            write_cell(stream, i, i < row->width ? row->cells[i] : NULL);
        fputc('\n', stream);
    }
    if (fflush(stream) != 0 || ferror(stream))
        return error_set(error, ERROR_ENVIRONMENT, "cannot write CSV: %s", g_strerror(errno));
    return true;
}
