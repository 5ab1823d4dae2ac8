// The inside of a table, for the files that implement table.h.
#pragma once

#include "harness/files/table.h"

struct Table {
    GPtrArray *columns; // of names, owned
    GPtrArray *rows;
    GStringChunk *texts;
    // Of a table that was read: its header's names by position, "" for none; that row's line; and
    // what separates the cells.
    GPtrArray *header;
    size_t header_line;
    char separator;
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
