// A result folder in memory. docs/results.md describes the files. A case is known in every table by
// its op, dtype and mode columns (in cases.csv: name, dtype and mode).
#pragma once

#include "harness/files/table.h"
#include "support/observer.h"

enum { RESULTS_FORMAT = 1 };

typedef struct Results {
    Table *run, *cases, *accuracy, *binades, *histogram;
    Table *faults; // wrong results as ranges of inputs
    Table *speed;
} Results;

typedef enum FileKind {
    FILE_RUN,
    FILE_CASES,
    FILE_ACCURACY,
    FILE_BINADES,
    FILE_HISTOGRAM,
    FILE_FAULTS,
    FILE_SPEED,
    FILE_KINDS,
} FileKind;

Table *results_table(const Results *results, FileKind kind);

// Empty tables with their fixed columns, and `format` in the run table.
Results *results_new(void);
void results_free(Results *results);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Results, results_free)

// The run table's keys and values. "" for an unknown key.
void results_set_run(Results *results, const char *key, const char *value);
const char *results_run(const Results *results, const char *key);

// What identifies a row's case in any table, for people too: "asin f32", or "asin f32 ftz" outside
// the default mode. The caller frees it.
char *results_case_key(const Row *row);

// A table's rows by results_case_key, as GPtrArray values. It borrows the rows.
GHashTable *results_index(const Table *table);

// A copy with only the cases that have a row in `cases`, or with all of them if that is NULL.
Results *results_select(const Results *results, const Table *cases);

// Whether a row of the speed table was timed on a GPU. Others say nothing about one.
bool results_timed_on_gpu(const Row *speed);

// The arguments in a row's columns PREFIXx, PREFIXy and PREFIXz, as --at takes them; "" for none.
// The caller frees it.
char *results_input(const Row *row, const char *prefix);

// How many inputs a row of the accuracy table has, for people: "all 2^32", "1000", or "" for none.
// The caller frees it.
char *accuracy_inputs(const Row *accuracy);

// What went wrong in a row of the faults table, as the start of "... for x in [44.36, inf]". The
// caller frees it.
char *fault_words(const Row *accuracy, const Row *fault);

// Reads folders, such as the shards of one run, as one. `folders` ends with NULL. A folder with no
// results of its own stands for the result folders directly inside it.
Results *results_read(const char *const *folders, GError **error);

// The same, but accuracy.csv and speed.csv may have lost rows at their ends: for a caller that
// reports missing cases itself.
Results *results_read_partial(const char *const *folders, GError **error);

// Whether the folder itself holds results.
bool results_exist(const char *folder);

// Fails now if results_write could not write there, and changes nothing.
bool results_check_writable(const char *folder, GError **error);

typedef struct Report Report; // in report.h

// Writes the CSV files and, unless `report` is NULL, the charts and report.html, all or nothing.
// Never removes a file that it did not write, and leaves none of an earlier run.
bool results_write(const Results *results, const char *folder, const Report *report,
                   const Observer *observer, GError **error);
