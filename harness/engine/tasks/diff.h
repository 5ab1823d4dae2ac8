// Compares cases with the same cases under another library, mode, formula or implementation.
#pragma once

#include "harness/engine/plan/plan.h"
#include "harness/measure/diff/diff.h"

// What the other side changes. Each may be NULL.
typedef struct Alternative {
    const char *libdevice, *mode, *formula, *implementation;
} Alternative;

typedef struct DiffSide {
    Figure max_ulp;
    // If any input changed: at the one whose results are farthest apart,
    uint64_t got;
    Score score;     // against the reference as it is, whatever the mode flushes
    char *eval_line; // the line that repeats it
    char **code;     // and the summary of this side's PTX.
} DiffSide;

typedef struct CaseDiff {
    const PlannedCase *planned;
    Diff *diff;
    DiffSide sides[2]; // the case, then the alternative
} CaseDiff;

// An empty array of CaseDiff.
GArray *case_diffs_new(void);

// Refuses an alternative that changes nothing, or names two functions.
bool alternative_check(const Alternative *alternative, GError **error);

// Adds to `diffs` for each case, so that those before an error are kept. An implementation that is
// a whole kernel is launched as the spec says.
bool diff_plan(Context *context, const Spec *spec, const Plan *plan, const Alternative *alternative,
               GArray *diffs, GError **error);
