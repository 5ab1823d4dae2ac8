// The CSV files of a result folder, for the code that reads and writes them.
#pragma once

#include "harness/results/results.h"

typedef struct ResultFile {
    const char *name;
    size_t member;        // the offset of its table in Results
    const char *columns;  // written first, in this order
    const char *required; // a file without them is not this one
} ResultFile;

extern const ResultFile result_files[FILE_KINDS];

// run.csv holds, under each file's name, "ROWS rows" or "ROWS rows, the last COUNT of CASE". That
// tells a file that was cut short from one where a case was deleted.
#define EXTENT_ROWS " rows"
#define EXTENT_LAST ", the last "
#define EXTENT_CASE " of "
