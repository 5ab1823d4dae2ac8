// Results and comparisons as plain text, which `bench` prints and the C library hands over.
#pragma once

#include "harness/gate/gate.h"
#include "harness/report/printer.h"

// What the run used, its tables, and each failure with its ranges and an example. Of the timed
// shapes it shows the best for each size, unless `every_shape` is asked for and they are few.
void text_results(const Printer *printer, const ResultSet *results, bool every_shape);

// The part of text_results that sets several libraries side by side, and whether a case is in it.
void text_library_grid(const Printer *printer, const ResultSet *results);
bool text_in_library_grid(const CaseResult *result);

// The part of text_results on timings.
void text_speed(const Printer *printer, const ResultSet *results, bool every_shape);

// The table of cases, each failure with its `bench eval` line, the notes and the verdict.
void text_comparison(const Printer *printer, const Comparison *comparison);

// Starts a table's row with the columns op, dtype and mode.
Row *text_case_row(Table *table, const CaseRecord *record);

// The line under a table that has ">=" in it.
extern const char text_lower_bound_legend[];
