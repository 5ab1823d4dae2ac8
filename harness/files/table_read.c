// CSV into tables. The start of the file is parsed once with each separator to find the header;
// then the whole file is parsed with the separator that found it.
#include "harness/files/table_private.h"

#include <csv.h>
#include <errno.h>
#include <string.h>

enum {
    CHUNK_BYTES = 1 << 16, // the header is within the first
    MAX_CELL_BYTES = 16 << 20,
    MAX_COLUMNS = 1000,
    MAX_ROWS_IN_MEMORY = 4000000,
};
#define UNNAMED SIZE_MAX
#define STRICT_QUOTES (CSV_REPALL_NL | CSV_STRICT | CSV_STRICT_FINI)

typedef struct Reader {
    const char *path;
    char **required;
    RowVisitor *visit; // NULL: only look for the header
    void *context;
    struct csv_parser parser;
    GError *error;

    size_t line, record_line; // where the parser is, and where its record began
    bool after_return;        // the last record ended with CR, so an LF is no new line
    GStringChunk *texts;
    size_t text_bytes;
    GPtrArray *cells; // of the record so far
    bool is_comment;

    GPtrArray *header; // the names by position, "" for none; NULL until found
    size_t *columns;   // the table's column at each position, or UNNAMED
    size_t named_width, required_width;
    size_t most_found;   // of the required columns, in one row
    const char *missing; // one that this row lacks
    Table *table;        // holds the one row that is visited
} Reader;

static void reader_begin(Reader *reader, unsigned char separator) {
    csv_init(&reader->parser, CSV_REPALL_NL);
    csv_set_delim(&reader->parser, separator);
    csv_set_blk_size(&reader->parser, CHUNK_BYTES);
    reader->line = reader->record_line = 1;
    reader->texts = g_string_chunk_new(4096);
    reader->cells = g_ptr_array_new();
    reader->table = table_new("");
    reader->missing = reader->required[0];
    Row *row = table_add_row(reader->table);
    row->path = reader->path;
    row->comma_may_group = separator != ';';
}

static void reader_end(Reader *reader) {
    csv_free(&reader->parser);
    g_clear_error(&reader->error);
    g_string_chunk_free(reader->texts);
    g_ptr_array_unref(reader->cells);
    g_clear_pointer(&reader->header, g_ptr_array_unref);
    g_free(reader->columns);
    table_free(reader->table);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, reader_end)

static void G_GNUC_PRINTF(2, 3) refuse(Reader *reader, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!reader->error)
        error_format(&reader->error, ERROR_INPUT, "%s, line %zu: %s", reader->path,
                     reader->record_line, cause);
}

// Removes spaces from both ends, no-break spaces too.
static char *trim(char *text) {
    static const char no_break[] = "\xc2\xa0";
    while (g_ascii_isspace(*text) || strncmp(text, no_break, 2) == 0)
        text += g_ascii_isspace(*text) ? 1 : 2;
    char *end = text + strlen(text);
    while (end > text &&
           (g_ascii_isspace(end[-1]) || (end - text > 1 && memcmp(end - 2, no_break, 2) == 0)))
        end -= g_ascii_isspace(end[-1]) ? 1 : 2;
    *end = '\0';
    return text;
}

static void on_cell(void *data, size_t length, void *context) {
    Reader *reader = context;
    if (reader->error)
        return;
    char *text = g_string_chunk_insert_len(reader->texts, length ? data : "", (gssize)length);
    for (const char *c = text; (c = strpbrk(c, "\r\n")); c++)
        reader->line += c[0] != '\r' || c[1] != '\n';
    reader->text_bytes += length + 1;
    if (reader->cells->len == 0)
        reader->is_comment = strncmp(text, "# ", 2) == 0;
    char *cell = *text == '\'' ? text + 1 : trim(text);
    if (reader->cells->len < MAX_COLUMNS)
        g_ptr_array_add(reader->cells, cell);
    else if (*cell && reader->header)
        refuse(reader, "more than %d columns", MAX_COLUMNS);
}

// numpy.savetxt writes its header as a comment.
static char *column_name(const char *cell) {
    cell += g_str_has_prefix(cell, "# ") ? strspn(cell, "# ") : 0;
    return g_strdelimit(g_ascii_strdown(cell, -1), " -", '_');
}

static void map_columns(Reader *reader) {
    reader->columns = g_new(size_t, reader->header->len);
    for (size_t i = 0; i < reader->header->len; i++) {
        const char *name = reader->header->pdata[i];
        if (table_has_column(reader->table, name))
            refuse(reader, "two columns are named %s", name);
        reader->columns[i] = *name ? table_ensure_column(reader->table, name) : UNNAMED;
        if (*name)
            reader->named_width = i + 1;
        if (g_strv_contains((const char *const *)reader->required, name))
            reader->required_width = i + 1;
    }
}

// Takes the record as the header if it has every required column.
static void try_header(Reader *reader) {
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < reader->cells->len; i++)
        g_ptr_array_add(names, column_name(reader->cells->pdata[i]));
    size_t found = 0;
    const char *missing = NULL;
    for (char **name = reader->required; *name; name++) {
        if (g_ptr_array_find_with_equal_func(names, *name, g_str_equal, NULL))
            found++;
        else if (!missing)
            missing = *name;
    }
    // A comment that is prose may well name one column.
    if (reader->is_comment && (missing || found < 2))
        return;
    if (found > reader->most_found) {
        reader->most_found = found;
        reader->missing = missing;
    }
    if (missing)
        return;
    reader->header = g_steal_pointer(&names);
    reader->table->header_line = reader->line;
    map_columns(reader);
    // A title may hold stray quotes; data may not.
    csv_set_opts(&reader->parser, STRICT_QUOTES);
}

// As where files were joined end to end. The first may have gained columns since.
static bool repeats_header(const Reader *reader, size_t filled) {
    if (filled < reader->required_width || filled > reader->named_width)
        return false;
    for (size_t i = 0; i < filled; i++)
        if (g_ascii_strcasecmp(reader->cells->pdata[i], reader->header->pdata[i]) != 0)
            return false;
    return true;
}

// `filled` counts the cells up to the last that has text.
static void visit_record(Reader *reader, size_t filled, bool ends_file) {
    size_t count = reader->cells->len;
    if (filled > reader->named_width) {
        refuse(reader, "%zu cells under %zu column names; quote any cell that holds a separator",
               filled, reader->named_width);
        return;
    }
    if (count < (ends_file ? reader->named_width : reader->required_width)) {
        refuse(reader, "only %zu of %zu cells%s", count, reader->named_width,
               ends_file ? "; the file is cut short" : "");
        return;
    }
    Row *row = table_row(reader->table, 0);
    row->line = reader->record_line;
    for (size_t i = 0; i < reader->named_width; i++)
        if (reader->columns[i] != UNNAMED)
            row_put(row, reader->columns[i], i < count ? reader->cells->pdata[i] : NULL);
    if (!reader->visit(row, reader->context, &reader->error) && !reader->error)
        refuse(reader, "the row was not accepted");
}

static void take_record(Reader *reader, bool ends_file) {
    size_t filled = reader->cells->len;
    while (filled > 0 && !*(char *)reader->cells->pdata[filled - 1])
        filled--;
    if (filled == 0 || (reader->is_comment && reader->header))
        return;
    if (!reader->header)
        try_header(reader);
    else if (reader->visit && !repeats_header(reader, filled))
        visit_record(reader, filled, ends_file);
}

static void on_record(int terminator, void *context) {
    Reader *reader = context;
    if (reader->error)
        return;
    bool completes_return = terminator == '\n' && reader->after_return && !reader->cells->len;
    take_record(reader, terminator == -1);
    reader->after_return = terminator == '\r';
    reader->line += !completes_return;
    reader->record_line = reader->line;
    g_ptr_array_set_size(reader->cells, 0);
    if (reader->text_bytes > CHUNK_BYTES) {
        g_string_chunk_clear(reader->texts);
        reader->text_bytes = 0;
    }
}

static void feed(Reader *reader, const char *bytes, size_t count) {
    if (csv_parse(&reader->parser, bytes, count, on_cell, on_record, reader) != count)
        refuse(reader, "a quotation mark is out of place");
    if (csv_get_buffer_size(&reader->parser) > MAX_CELL_BYTES ||
        reader->text_bytes > MAX_CELL_BYTES)
        refuse(reader, "the row is longer than %d MB; is a quotation mark unclosed?",
               MAX_CELL_BYTES >> 20);
}

static void finish(Reader *reader) {
    // An open quotation mark in the header would take in every row.
    if (reader->visit)
        csv_set_opts(&reader->parser, STRICT_QUOTES);
    if (csv_fini(&reader->parser, on_cell, on_record, reader) != 0)
        refuse(reader, "a quotation mark is never closed; is the file cut short?");
}

// Chooses the separator under which the header has the most columns.
static bool find_separator(const char *path, char **required, const char *start, size_t count,
                           unsigned char *separator, GError **error) {
    size_t widest = 0, most_found = 0;
    const char *missing = required[0];
    for (const char *candidate = ",;\t"; *candidate; candidate++) {
        g_auto(Reader) reader = {.path = path, .required = required};
        reader_begin(&reader, *candidate);
        feed(&reader, start, count);
        finish(&reader);
        if (reader.named_width > widest) {
            widest = reader.named_width;
            *separator = *candidate;
        }
        if (reader.most_found > most_found) {
            most_found = reader.most_found;
            missing = reader.missing;
        }
    }
    if (widest > 0)
        return true;
    if (!missing || strspn(start, " \t\r\n") == count)
        return error_set(error, ERROR_INPUT, "%s is empty", path);
    return error_set(error, ERROR_INPUT, "%s has no column named %s in its header row", path,
                     missing);
}

// Reads up to CHUNK_BYTES, and ends them with a zero byte.
static bool read_chunk(FILE *file, const char *path, char *chunk, size_t *count, GError **error) {
    *count = fread(chunk, 1, CHUNK_BYTES, file);
    chunk[*count] = '\0';
    if (ferror(file))
        return error_set(error, ERROR_INPUT, "cannot read %s: %s", path, g_strerror(errno));
    if (strlen(chunk) != *count)
        return error_set(error, ERROR_INPUT,
                         "%s holds zero bytes, as UTF-16 and workbooks do; save it as CSV in UTF-8",
                         path);
    return true;
}

static bool has_decimal_comma(const char *text, unsigned char separator) {
    return separator != ',' &&
           g_regex_match_simple("[;\t\r\n]\"?-?\\d+,\\d+[\"eE%;\t\r\n]", text, G_REGEX_RAW, 0);
}

static bool scan_file(FILE *file, Reader settings, Table *columns, GError **error) {
    g_autofree char *chunk = g_malloc(CHUNK_BYTES + 1);
    size_t count;
    if (!read_chunk(file, settings.path, chunk, &count, error))
        return false;
    size_t mark = g_str_has_prefix(chunk, "\xef\xbb\xbf") ? 3 : 0;
    unsigned char separator = ',';
    if (!find_separator(settings.path, settings.required, chunk + mark, count - mark, &separator,
                        error))
        return false;
    g_auto(Reader) reader = settings;
    reader_begin(&reader, separator);
    table_row(reader.table, 0)->point_may_group = has_decimal_comma(chunk, separator);
    feed(&reader, chunk + mark, count - mark);
    while (count == CHUNK_BYTES && !reader.error &&
           read_chunk(file, reader.path, chunk, &count, &reader.error))
        feed(&reader, chunk, count);
    finish(&reader);
    if (reader.error) {
        g_propagate_error(error, g_steal_pointer(&reader.error));
        return false;
    }
    for (size_t i = 0; columns && i < table_column_count(reader.table); i++)
        table_ensure_column(columns, table_column(reader.table, i));
    if (columns) {
        columns->header = g_steal_pointer(&reader.header);
        columns->header_line = reader.table->header_line;
        columns->separator = (char)separator;
    }
    return true;
}

// Also gives the file's columns and layout to `columns`, unless that is NULL.
static bool scan(const char *path, const char *required, RowVisitor *visit, void *context,
                 Table *columns, GError **error) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_set(error, ERROR_INPUT, "cannot read %s: %s", path, g_strerror(errno));
    g_auto(GStrv) names = g_strsplit(required, ",", -1);
    Reader settings = {.path = path, .required = names, .visit = visit, .context = context};
    bool ok = scan_file(file, settings, columns, error);
    fclose(file);
    return ok;
}

bool table_scan(const char *path, const char *required, RowVisitor *visit, void *context,
                GError **error) {
    return scan(path, required, visit, context, NULL, error);
}

static bool keep_row(const Row *row, void *table, GError **error) {
    if (table_count(table) == MAX_ROWS_IN_MEMORY)
        return error_set(error, ERROR_INPUT, "%s has more than %d rows", row->path,
                         MAX_ROWS_IN_MEMORY);
    table_add_copy(table, row);
    return true;
}

Table *table_read(const char *path, const char *required, GError **error) {
    g_autoptr(Table) table = table_new("");
    return scan(path, required, keep_row, table, table, error) ? g_steal_pointer(&table) : NULL;
}
