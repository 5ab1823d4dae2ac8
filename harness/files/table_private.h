// The inside of a table, for the files that implement table.h.
#pragma once

#include "harness/files/table.h"

struct Table {
    GPtrArray *columns; // of names, owned
    GPtrArray *rows;
    GStringChunk *texts;
    // Of a table that was read: its header's names by position, "" for none; the line where that
    // row ends; and what separates the cells.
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
    // Which mark could separate thousands in its file, as in 1,234 or 1.234.
    bool comma_may_group, point_may_group;
};

// Points a cell at text that outlives the row.
void row_put(Row *row, size_t index, const char *text);
