// A job's part for the rows whose `measure` is "search".
#pragma once

#include "harness/engine/plan.h"
#include "harness/measure/search/search.h"

// Runs a case's search as the flags say, adds its rows to the results, and adds its worst input to
// `row`, which is the case's. When it fails or is interrupted, what it had found is still recorded.
bool search_job_measure(const Workbench *workbench, const PlannedCase *planned, Row *row,
                        Search *search, Results *results, GError **error);
