// The speed half of a job: its flags, its rows and its table.
#pragma once

#include "harness/engine/plan.h"
#include "harness/measure/subject/runner.h"

// The flags of FLAGS_LAUNCH, ending with a NULL name.
extern const Flag speed_flags[];

// Checks the launch flags and writes them to a row of cases.csv, whose dtype is already set.
bool speed_job_plan(const Workbench *workbench, Row *row, GError **error);

// The largest size in a planned row, and a rough time for it.
uint64_t speed_job_largest_size(const Row *row);
double speed_job_estimate_seconds(const Row *row, bool on_gpu);

// Times a case as its row says, and adds to results->speed.
bool speed_job_measure(const Workbench *workbench, const PlannedCase *planned, Runner *runner,
                       Results *results, GError **error);

// Prints the speed table. Fails if a configuration's output was wrong.
Outcome speed_job_show(const Workbench *workbench, const Results *results);
