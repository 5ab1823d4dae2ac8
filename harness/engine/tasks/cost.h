// What cases would cost on a GPU, estimated without one.
#pragma once

#include "harness/engine/plan/plan.h"

// A row for each case. `throughputs` is a file that scripts/throughputs wrote, or NULL.
Table *cost_table(const Context *context, const Plan *plan, const char *throughputs,
                  GError **error);

// Sets estimated_ps in the results, for each of the plan's cases that asks for speed. It is left
// missing where there can be no estimate, so this fails only when it is interrupted.
bool cost_record(const Context *context, const Plan *plan, ResultSet *results, GError **error);
