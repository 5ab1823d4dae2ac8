// The inside of a table, for the files that implement table.h.
#pragma once

#include "harness/files/table.h"

struct Table {
    GPtrArray *columns; // of names, owned
    GPtrArray *rows;
    GStringChunk *texts;
};

struct Row {
    Table *table;
    const char **cells; // by column; NULL or past `width`: empty
    size_t width;
    const char *path; // where it was read, or NULL
    size_t line;
    bool comma_is_decimal; // its file is separated by semicolons
};

// Points a cell at text that outlives the row.
void row_put(Row *row, size_t index, const char *text);
