// Made-up results, for tests of the code that stores, compares and draws them.
#pragma once

#include "harness/report/report.h"
#include "tests/support/test.h"

// A passing, exhaustive f32 case for each of the comma-separated names. Each has a maximum of 3 ULP
// for x in [1, 2) and 0.6 ULP in [2, 4), and 1000 misrounded results.
ResultSet *test_results(const char *names);

CaseResult *test_result(const ResultSet *results, guint index);

// Changes one of a case's records by words such as "max_ulp=2 status=fail". A ~ is a space.
void test_set(CaseResult *result, RecordKind kind, size_t index, const char *cells);

// Adds a record with these cells.
void test_add(CaseResult *result, RecordKind kind, const char *cells);

// Adds a timing on a GPU: 1000 GB/s in 500 us with 1% noise, then these cells.
void test_add_timing(CaseResult *result, const char *cells);

// Replaces what a folder holds. `report` may be NULL.
void test_save(const char *folder, const ResultSet *results, const Report *report);

// Runs a script in a folder, and fails unless it succeeds.
void shell_in(const char *folder, const char *script);
