// Measures planned cases and records them: the work behind the main job, `accuracy`, `speed`, and a
// gate that repeats its baseline.
#pragma once

#include "harness/engine/plan.h"

// Measures each row of results->cases as its `measure` column says, and fills in its ptx_sha256,
// ptx_instructions and input_digest. Later cases are compiled while earlier ones run. A case that
// ends in an error is reported and the others still run where they can; the error that is then
// returned has the first one's kind, and the finished cases are in `results`.
bool job_measure(Workbench *workbench, Results *results, GError **error);

// Prints the tables and each failure with its ranges and its `bench eval` line.
Outcome job_show(const Workbench *workbench, const Results *results);

// What --dry-run prints: the cases, and a rough time for them.
bool job_preview(const Workbench *workbench, const Table *cases, GError **error);

// The closing steps of a command that measured accuracy or speed: shows the results, prints
// `main_table` for --csv, and saves them. `stopped` is the error that ended the work early, or
// NULL; it is taken over and returned, after the finished cases are saved. With none finished,
// nothing is saved.
bool job_conclude(const Workbench *workbench, Results *results, const Table *main_table,
                  GError *stopped, Outcome *outcome, GError **error);

// The whole of such a command: plans as its traits say, then previews or measures, and concludes.
bool job_command(const Options *options, Jit *jit, Outcome *outcome, GError **error);

// The line under a table that has ">=" in it.
extern const char job_lower_bound_legend[];

// Records why a run ended early, and drops the cases that have no results.
void job_mark_incomplete(Results *results, const GError *stopped);
