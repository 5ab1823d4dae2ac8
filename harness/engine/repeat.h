// Repeats a baseline's cases and inputs with the present library, for `bench gate BASELINE`.
#pragma once

#include "harness/engine/workbench.h"
#include "harness/gate/gate.h"

// Decides what each row of the baseline's cases.csv needs, and adds the rows that have to be
// measured to `pending`. Records in `shortcuts`, by case key, the cases that are not swept in full.
bool gate_repeat_plan(const Workbench *workbench, const Results *baseline, Table *pending,
                      GHashTable *shortcuts, GError **error);

// The results of the repeat, in the baseline's order: `measured`, and the baseline's own rows for
// the cases whose PTX is unchanged.
Results *gate_repeat_results(const Workbench *workbench, const Results *baseline,
                             const Results *measured, GHashTable *shortcuts);
