// A sample that shows nothing wrong proves little, so before a changed case passes on one, the gate
// hunts for its worst input: it tries every input if that can be done, and otherwise searches.
//
// The harder it looks, the larger the error that it finds, even in code that is no worse. So where
// the baseline's library is still on this machine, the baseline's code is hunted in the same way.
#pragma once

#include "harness/engine/plan/plan.h"
#include "harness/gate/gate.h"

// Puts what it finds in place of those cases' figures, in `current` and perhaps in `baseline`, and
// says how in settings->remarks. A case that fails already is left out, unless a hunt of both sides
// may clear it or `thorough` is set. After an error, `current` has lost the figures of every case
// whose hunt did not finish.
bool hunt_changed_cases(Context *context, const Spec *spec, ResultSet *baseline, ResultSet *current,
                        const GateSettings *settings, bool thorough, GError **error);

// A shared library is often rebuilt in place. This keeps a copy of one that is measured on a
// sample, under the hash of the case's code, so that a later gate can hunt it too.
void hunt_keep_code(const Context *context, const PlannedCase *planned, const char *hash);

// Has a case try the worst inputs and the faults of earlier results too.
void hunt_add_worst_inputs(PlannedCase *planned, const CaseResult *earlier);

// A GPU older than the baseline's cannot load the baseline's code, so it gets code of its own.
void hunt_fit_arch(PlannedCase *planned, const Context *context);
