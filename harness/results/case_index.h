// Results by case. An index borrows its results, and does not see rows that are added later.
#pragma once

#include "harness/results/results.h"

typedef struct CaseIndex {
    const Results *results;
    GPtrArray *keys; // of the cases that have accuracy or speed rows, in the order of the files
    GHashTable *tables[FILE_KINDS];
    GPtrArray *no_rows;
} CaseIndex;

CaseIndex *case_index_new(const Results *results);
void case_index_free(CaseIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CaseIndex, case_index_free)

// A case's rows in one table; never NULL.
const GPtrArray *case_rows(const CaseIndex *index, FileKind kind, const char *key);

// The first of them, or NULL.
const Row *case_row(const CaseIndex *index, FileKind kind, const char *key);

// Its accuracy row, or else a speed row; NULL for a case that was not measured.
const Row *case_measured(const CaseIndex *index, const char *key);

// A cell of its first row in a table; "" if it has no row there.
const char *case_cell(const CaseIndex *index, FileKind kind, const char *key, const char *column);

// Adds copies of its rows in the tables from `first` to `last`.
void case_copy(Results *into, const CaseIndex *from, const char *key, FileKind first,
               FileKind last);

// Whether it broke its bound, or a timed configuration's output was wrong.
bool case_fails(const CaseIndex *index, const char *key);

// The first of its timed configurations whose output was wrong, or NULL.
const Row *case_unverified(const CaseIndex *index, const char *key);

// Its configuration with the most bandwidth at the largest size, or NULL.
const Row *case_fastest(const CaseIndex *index, const char *key);
