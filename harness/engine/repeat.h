// Repeats a baseline's cases and inputs with the present code, for a gate.
#pragma once

#include "harness/engine/plan/plan.h"
#include "harness/gate/gate.h"

// The spec's thresholds. The caller frees *rules, which the settings borrow; it may be NULL.
bool repeat_gate_settings(const Spec *spec, GateSettings *settings, Rules **rules, GError **error);

// A copy of the results with only the cases that the spec's ops, dtypes and shard select.
ResultSet *repeat_select(const Context *context, const Spec *spec, const ResultSet *results,
                         GError **error);

// The cases that have to be measured again. Unless `force` is set, those whose code is unchanged
// are not swept, and their keys are added to the set `unswept`.
Plan *repeat_plan(const Context *context, const Spec *spec, const ResultSet *baseline, bool force,
                  GHashTable *unswept, GError **error);

// The results of the repeat, in the baseline's order: `measured`, and the baseline's own figures
// for the cases that were not swept.
ResultSet *repeat_results(const ResultSet *baseline, const ResultSet *measured,
                          GHashTable *unswept);
