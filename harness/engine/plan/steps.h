// The steps that plan one case from a spec, in their order.
#pragma once

#include "harness/engine/plan/bounds_file.h"
#include "harness/engine/plan/functions.h"
#include "harness/engine/plan/plan.h"

typedef struct PurposeTraits {
    Measure measure;
    bool runs_code;      // the function is compiled here, and may be a user's file
    bool assumes_bounds; // a plain op is held to CUDA's bound unless the spec says otherwise
    bool shares_args;    // a whole kernel outside the plan may be what the spec's `args` are for
} PurposeTraits;

// A case while it is being planned.
typedef struct CaseDraft {
    const Spec *spec;
    const PurposeTraits *purpose;
    const NamedFunction *function;
    PlannedCase *planned;

    // Set by draft_formulas.
    const Op *op;        // the function's op, or else the one that its reference is; may be NULL
    unsigned scalar_use; // bit i: it uses the spec's i-th scalar

    bool misfit; // a step failed because the function does not suit this dtype or these inputs
} CaseDraft;

// The formula or implementation, its reference, scalars, output format and everyday ranges.
bool draft_formulas(CaseDraft *draft, GError **error);

// The ranges and the samples. Comes after the launch plan.
bool draft_inputs(CaseDraft *draft, GError **error);

// The limit. `file` is the spec's file of bounds, or NULL.
bool draft_limit(const CaseDraft *draft, const BoundsFile *file, GError **error);

// Reads the file of bounds that the spec names. *file stays NULL if it names none.
bool bounds_file_from_spec(const Spec *spec, BoundsFile **file, GError **error);
