// Made-up results, for tests of the code that stores, compares and draws them.
#pragma once

#include "harness/results/results.h"
#include "tests/support/test.h"

// A passing, exhaustive f32 case for each of the comma-separated names. Each has a maximum of 3 ULP
// for x in [1, 2) and 0.6 ULP in [2, 4), and 1000 misrounded results.
Results *test_results(const char *names);

// Sets cells from words such as "max_ulp=2 status=fail".
Row *test_set(Row *row, const char *cells);

// Adds a row for the case "asin f32", with these cells.
Row *test_add(Table *table, const char *cells);

// Adds a timing of "asin f32" on a GPU: 1000 GB/s in 500 us with 1% noise, then these cells.
Row *test_add_timing(Results *results, const char *cells);
