// Tables of digests. A row names a function (op, dtype, mode) or an instruction (instruction, and
// perhaps binade), and has `inputs` and `digest`. Its inputs are all that there are if `inputs` is
// their number, and otherwise that many of the default sample.
#pragma once

#include "harness/engine/workbench.h"

#define DIGEST_COLUMNS "op,dtype,mode,inputs,digest"

// Adds a row to `plans` for each of `rows`: a row of cases.csv, or an instruction's own.
bool digests_plan(const Workbench *workbench, const Table *rows, Table *plans, GError **error);

// The table for planned rows, with empty digests.
Table *digests_list(const Workbench *workbench, const Table *plans, GError **error);

// The same with this lab's digests. Later rows are compiled while earlier ones run, and neighbours
// that differ only in their inputs are compiled once.
Table *digests_compute(const Workbench *workbench, const Lab *lab, const Table *plans,
                       GError **error);

// Prints a failure for each row whose digests differ, and counts those. `found` has the rows of
// `expected`, whose digests are valid or empty; an empty one differs from nothing.
size_t digests_compare(Terminal *terminal, const Table *found, const char *found_by,
                       const Table *expected, const char *expected_by);
