// A record's members to and from the text of their cells.
#include "harness/results/columns.h"
#include "harness/results/words.h"

#include <string.h>

static FigureText write_figure(const Column *column, Figure figure) {
    FigureText written = figure_text(figure);
    if (figure.known && column->digits)
        g_ascii_formatd(written.text, sizeof written.text, column->digits, figure.value);
    return written;
}

char *cell_text(const Column *column, const void *record) {
    const void *member = (const char *)record + column->offset;
    const Count *count = member;
    const Format *const *format = member;
    switch (column->type) {
    case CELL_COUNT:
        return g_strdup(!count->known && column->words ? *column->words : count_text(*count).text);
    case CELL_DIGEST:
        return g_strdup(digest_text(*count).text);
    case CELL_FIGURE:
    case CELL_AMOUNT:
        return g_strdup(write_figure(column, *(const Figure *)member).text);
    case CELL_EDGE:
        // Not every locale's radix character is a point.
        return g_strdelimit(g_strdup_printf("%a", *(const double *)member), ",", '.');
    case CELL_FORMAT:
        return g_strdup(*format ? (*format)->name : "");
    case CELL_MODE:
        return mode_name(*(const Mode *)member);
    case CELL_ENUM:
        return g_strdup(column->words[*(const unsigned *)member]);
    case CELL_FLAG:
        return g_strdup(column->words[*(const bool *)member]);
    default:
        return g_strdup(*cell_string(column, record));
    }
}

static bool read_enum(const Column *column, const Row *row, const char *word, unsigned *value,
                      GError **error) {
    g_autoptr(GString) choices = g_string_new("not one of");
    for (*value = 0; column->words[*value]; ++*value) {
        if (g_str_equal(word, column->words[*value]))
            return true;
        if (*column->words[*value])
            g_string_append_printf(choices, " '%s'", column->words[*value]);
    }
    return row_refuse(row, column->name, choices->str, error);
}

// A column of keywords may hold lone counts, such as strides, which come back from pandas as 1.0.
static char *without_zero_fraction(char *word) {
    char *rest = word + strspn(word, "0123456789");
    if (rest > word && g_str_equal(rest, ".0"))
        *rest = '\0';
    return word;
}

// The cell is not empty.
static bool read_cell(const Column *column, const Row *row, void *member, GStringChunk *strings,
                      GError **error) {
    const char *name = column->name, *text = row_get(row, name);
    g_autofree char *lower = g_ascii_strdown(text, -1);
    Count *count = member;
    Figure *figure = member;
    double number;
    switch (column->type) {
    case CELL_COUNT:
        count->known = !column->words || !g_str_equal(lower, *column->words);
        return !count->known || row_count(row, name, &count->value, error);
    case CELL_DIGEST:
        count->known = true;
        return row_digest(row, name, &count->value, error);
    case CELL_FIGURE:
    case CELL_AMOUNT:
        figure->known = true;
        return row_number(row, name, &figure->value, error) &&
               (column->type == CELL_FIGURE || figure->value >= 0 ||
                row_refuse(row, name, "but it must be 0 or more", error));
    case CELL_EDGE:
        return row_number(row, name, member, error);
    case CELL_FORMAT:
        *(const Format **)member = format_find(lower);
        return *(const Format **)member || row_refuse(row, name, "which is no known type", error);
    case CELL_MODE:
        return mode_parse(lower, member, NULL) ||
               row_refuse(row, name, "which is no known mode", error);
    case CELL_ENUM:
        return read_enum(column, row, lower, member, error);
    case CELL_FLAG:
        *(bool *)member = g_str_equal(lower, "yes");
        return *(bool *)member || g_str_equal(lower, "no") ||
               row_refuse(row, name, "neither yes nor no", error);
    case CELL_VALUE:
        *(const char **)member = g_string_chunk_insert(strings, g_strdelimit(lower, ",", '.'));
        return row_number(row, name, &number, error);
    default:
        *(const char **)member = g_string_chunk_insert(
            strings, column->type == CELL_KEYWORD ? without_zero_fraction(lower) : text);
        return true;
    }
}

bool cells_read(const Column *columns, const Row *row, void *record, GStringChunk *strings,
                GError **error) {
    for (const Column *column = columns; column->name; column++) {
        if (row_is_empty(row, column->name)) {
            if (column->need == COLUMN_FILLED)
                return row_refuse(row, column->name, "", error);
        } else if (!read_cell(column, row, (char *)record + column->offset, strings, error))
            return false;
    }
    return true;
}

void cells_adopt(const Column *columns, void *record, GStringChunk *strings) {
    for (const Column *column = columns; column->name; column++) {
        if (column->type <= CELL_PATH) {
            const char **text = cell_string(column, record);
            *text = *text && **text ? g_string_chunk_insert(strings, *text) : "";
        } else if (column->type == CELL_FIGURE || column->type == CELL_AMOUNT) {
            Figure *figure = (Figure *)((char *)record + column->offset);
            figure->value = g_ascii_strtod(write_figure(column, *figure).text, NULL);
        }
    }
}

char *case_result_cell(const CaseResult *result, RecordKind kind, size_t index, const char *name) {
    if (index >= case_result_count(result, kind))
        return NULL;
    for (const Column *column = key_columns(kind); column->name; column++)
        if (g_str_equal(column->name, name))
            return cell_text(column, &result->record);
    for (const Column *column = record_files[kind].columns; column->name; column++)
        if (g_str_equal(column->name, name))
            return cell_text(column, case_result_record(result, kind, index));
    return NULL;
}

static void set_cells(Row *row, const Column *columns, const void *record) {
    for (const Column *column = columns; column->name; column++) {
        g_autofree char *text = cell_text(column, record);
        row_set(row, column->name, text);
    }
}

Table *result_set_table(const ResultSet *set, RecordKind kind) {
    Table *table = table_new("");
    for (const Column *column = key_columns(kind); column->name; column++)
        table_ensure_column(table, column->name);
    for (const Column *column = record_files[kind].columns; column->name; column++)
        table_ensure_column(table, column->name);
    for (guint c = 0; c < set->cases->len; c++) {
        const CaseResult *result = set->cases->pdata[c];
        for (size_t i = 0; i < case_result_count(result, kind); i++) {
            Row *row = table_add_row(table);
            set_cells(row, key_columns(kind), &result->record);
            set_cells(row, record_files[kind].columns, case_result_record(result, kind, i));
        }
    }
    return table;
}

Table *result_set_run_table(const ResultSet *set) {
    Table *table = table_new(RUN_FILE_COLUMNS);
    for (const Column *column = run_columns; column->name; column++) {
        const char *value = *cell_string(column, &set->run);
        if (!value || !*value)
            continue;
        Row *row = table_add_row(table);
        row_set(row, "key", column->name);
        row_set(row, "value", value);
    }
    return table;
}
