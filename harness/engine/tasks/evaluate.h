// The result and the right answer at exact inputs.
#pragma once

#include "harness/engine/plan/plan.h"

typedef struct Evaluation {
    const PlannedCase *planned;
    Sample sample;
    Score score;     // against the reference as it is, whatever the mode flushes
    Verdict verdict; // as a sweep would judge it, which forgives what flushing explains
} Evaluation;

// An array of Evaluation: each case at each input. `inputs` ends with NULL. An input, such as
// "1,2", has a value for each argument of the case that has the most.
GArray *evaluate_plan(const Context *context, const Plan *plan, const char *const *inputs,
                      GError **error);
