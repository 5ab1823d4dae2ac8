// Measures the cases of a plan: their accuracy, their speed, or both.
#pragma once

#include "harness/engine/plan/plan.h"

// The results before anything is measured: the facts of the run, and the record of each case.
ResultSet *run_empty_results(const Context *context, const Plan *plan);

// Measures each case as it says, into results that have its record. Later cases are compiled while
// earlier ones run. If the context survives errors, the other cases still run after one where they
// can, and the error that is returned has the first one's kind. The finished cases are in `results`
// in any event.
bool run_plan(Context *context, const Plan *plan, ResultSet *results, GError **error);

// A rough time for a case, and how many inputs it is scored on (0 if it is not swept).
double run_estimate_seconds(const Context *context, const Plan *plan, const PlannedCase *planned);
uint64_t run_input_count(const PlannedCase *planned);

// Whether any case broke its limit, or gave a wrong output while it was timed.
bool run_failed(const ResultSet *results);

// False if a case has a limit that could not be checked at every input, or if nothing at all could
// be scored. Such a run has not passed.
bool run_check_complete(const ResultSet *results, GError **error);
