// How each kind of record is laid out in its file, for the files of this folder. To add a column,
// give its record a member, and its table in columns.c a row.
#pragma once

#include "harness/results/result_set.h"

typedef enum CellType {
    CELL_TEXT,    // const char *
    CELL_KEYWORD, // the same, read in lower case
    CELL_VALUE,   // the same, and a number
    CELL_PATH,    // the same, and a file, which is stored as project_path.h says
    CELL_COUNT,   // Count
    CELL_DIGEST,  // Count, in 16 hex digits
    CELL_FIGURE,  // Figure
    CELL_AMOUNT,  // Figure, 0 or more
    CELL_EDGE,    // double, in hex
    CELL_FORMAT,  // const Format *
    CELL_MODE,    // Mode
    CELL_ENUM,    // an enum, by `words`
    CELL_FLAG,    // bool, written by `words` and read from yes or no
} CellType;

typedef enum ColumnNeed {
    COLUMN_OPTIONAL, // as every column must be that format 1 began without
    COLUMN_PRESENT,  // a file without it is damaged, or not ours
    COLUMN_FILLED,   // and so is a row that leaves it empty
} ColumnNeed;

typedef struct Column {
    const char *name; // NULL ends a table
    size_t offset;
    CellType type;
    ColumnNeed need;
    const char *digits;       // a Figure's printf format; NULL for 7 significant digits
    const char *const *words; // by value, then NULL. Of a Count, the one word for a missing one
} Column;

typedef struct RecordFile {
    const char *name;
    const Column *columns; // after those of the key
    size_t size;           // of the record
    size_t list;           // the offset of its GPtrArray in CaseResult, or 0 if a case has one
} RecordFile;

extern const RecordFile record_files[RECORD_KINDS];

// The keys of run.csv, which are all text.
extern const Column run_columns[];

// The columns that start each row of a file, and name its case. They are members of CaseRecord.
const Column *key_columns(RecordKind kind);

// The comma-separated columns that a file must have. The caller frees them.
char *required_columns(RecordKind kind);

#define RUN_FILE "run.csv"
#define RUN_FILE_COLUMNS "key,value"

// Under each file's name, run.csv holds "ROWS rows" or "ROWS rows, the last COUNT of CASE". That
// tells a file that was cut short from one where a case was deleted.
#define EXTENT_ROWS " rows"
#define EXTENT_LAST ", the last "
#define EXTENT_CASE " of "

// The text of a record's member. The caller frees it.
char *cell_text(const Column *column, const void *record);

// Fills a record from a row. Its text goes to `strings`.
bool cells_read(const Column *columns, const Row *row, void *record, GStringChunk *strings,
                GError **error);

// Moves a record's text to `strings`, and rounds its figures as they are written.
void cells_adopt(const Column *columns, void *record, GStringChunk *strings);

// The member of a column of one of the four types that are text.
static inline const char **cell_string(const Column *column, const void *record) {
    return (const char **)((const char *)record + column->offset);
}

// A case's records of any kind.
size_t case_result_count(const CaseResult *result, RecordKind kind);
const void *case_result_record(const CaseResult *result, RecordKind kind, size_t index);
void case_result_add(CaseResult *result, RecordKind kind, const void *record);
