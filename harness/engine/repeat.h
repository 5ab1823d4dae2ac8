// Repeats a baseline's cases and inputs with the present code, for a gate.
#pragma once

#include "harness/engine/plan/plan.h"
#include "harness/gate/gate.h"

// The spec's thresholds and rules, or else the rules in the baseline's folder, which may be NULL.
// The caller frees *rules, which the settings borrow; it may be NULL.
bool repeat_gate_settings(const Spec *spec, const char *baseline_folder, GateSettings *settings,
                          Rules **rules, GError **error);

// Refuses an op or dtype of the spec that the baseline lacks: it would go unchecked without a word.
bool repeat_check_selection(const Spec *spec, const ResultSet *baseline, GError **error);

// A copy of the results with only the cases that the spec's ops, dtypes and shard select.
ResultSet *repeat_select(const Context *context, const Spec *spec, const ResultSet *results,
                         GError **error);

// The cases that have to be measured again. Unless `force` is set, those whose code is unchanged
// are not swept. Readies the settings for a repeat, and gives them `remarks`, which the caller
// frees.
Plan *repeat_plan(const Context *context, const Spec *spec, const ResultSet *baseline, bool force,
                  GateSettings *settings, GError **error);

// Measures that plan, and hunts the changed cases as hunt.h says, which may add to what `baseline`
// knows. Gives results in the baseline's order, with the baseline's own figures for the cases that
// were not swept. If it sets *stopped, they are those that were finished.
ResultSet *repeat_run(Context *context, const Spec *spec, const Plan *plan, ResultSet *baseline,
                      const GateSettings *settings, bool thorough, GError **stopped);
