// Turns what was measured into the rows of the result tables.
#pragma once

#include "harness/engine/plan.h"
#include "harness/measure/sweep/accuracy.h"

// Adds to the accuracy, binades, histogram and faults tables. `device` is the `device` column.
// docs/results.md describes the columns.
void record_accuracy(Results *results, const PlannedCase *planned, const char *device,
                     const Accuracy *accuracy);
