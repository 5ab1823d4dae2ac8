// A table of text with named columns: what a CSV file holds. Readers go by column name. Any number
// of threads may read a table, but none while another changes it.
#pragma once

#include "support/error.h"

#include <stdint.h>
#include <stdio.h>

typedef struct Table Table;
typedef struct Row Row; // lives as long as its table, and so does every text that it gave out

// `columns` is a comma-separated list of the first columns. row_set adds others after them.
Table *table_new(const char *columns);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

size_t table_count(const Table *table);
Row *table_row(const Table *table, size_t index);
Row *table_add_row(Table *table);
Row *table_add_copy(Table *table, const Row *row);

size_t table_column_count(const Table *table);
const char *table_column(const Table *table, size_t index);
bool table_has_column(const Table *table, const char *column);

// The index of a column, which is added if it is new.
size_t table_ensure_column(Table *table, const char *column);

// "" for an empty cell or an unknown column; never NULL.
const char *row_get(const Row *row, const char *column);
bool row_is(const Row *row, const char *column, const char *text);
bool row_is_empty(const Row *row, const char *column);
void row_set(Row *row, const char *column, const char *text);
void row_printf(Row *row, const char *column, const char *format, ...) G_GNUC_PRINTF(3, 4);

// "FILE, line N" for a row that was read from a file, else "". The calling thread's next call
// overwrites it.
const char *row_origin(const Row *row);

// Sets the error "FILE, line N: COLUMN is 'TEXT', CAUSE", and is false.
bool row_refuse(const Row *row, const char *column, const char *cause, GError **error);

// Cells as numbers. Each refuses, by file, line and cause, an empty cell and one that is ambiguous
// or that a spreadsheet has damaged.

// The cell's text with a decimal comma made a point, for a caller with its own parser.
typedef struct Numeral {
    char text[1200]; // holds any double written out in full
} Numeral;
bool row_numeral(const Row *row, const char *column, Numeral *numeral, GError **error);

// A decimal or hex float, inf or nan.
bool row_number(const Row *row, const char *column, double *value, GError **error);
bool row_count(const Row *row, const char *column, uint64_t *value, GError **error);
// 16 hex digits.
bool row_digest(const Row *row, const char *column, uint64_t *value, GError **error);

// CSV that a spreadsheet will not run, and that table_read turns back into the same text: other
// than a number, a cell that starts like a formula gets an apostrophe in front.
bool table_write(const Table *table, FILE *stream, GError **error);

// The same as text, which the caller frees.
char *table_text(const Table *table);

// Reads CSV as people and spreadsheets save it. `required` is a comma-separated list of the columns
// it must have; the first row that has them is the header. Column names come out in lower case,
// with underscores for spaces. Blank rows, and rows that start with "# ", are left out.
Table *table_read(const char *path, const char *required, GError **error);

// The same a row at a time, in constant memory: a row lives until `visit` returns. Stops with false
// when `visit` does.
typedef bool RowVisitor(const Row *row, void *context, GError **error);
bool table_scan(const char *path, const char *required, RowVisitor *visit, void *context,
                GError **error);

// The text of a CSV file, which need not exist, with a row added at its end and nothing else
// changed, except that its header gains any columns that it lacks. The caller frees it.
char *table_text_appended(const char *path, const Row *row, GError **error);
