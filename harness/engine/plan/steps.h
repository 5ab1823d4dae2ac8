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
    bool compares;       // MPFR ranks each f64 result that differs from another function's
} PurposeTraits;

// A case while it is being planned.
typedef struct CaseDraft {
    const Spec *spec;
    const PurposeTraits *purpose;
    const NamedFunction *function;
    Jit *jit;
    const Format *dtype; // of whatever has no type of its own
    int output;          // which of the function's outputs the case measures
    PlannedCase *planned;

    // Set by draft_formulas.
    const Op *op;        // the function's op, or else the one that its reference is; may be NULL
    unsigned scalar_use; // bit i: it uses the spec's i-th scalar

    bool misfit; // a step failed because the function does not suit this dtype or these inputs
} CaseDraft;

// The outputs of a function, with the text of each one's reference.
typedef struct OutputList {
    int count;
    const char *names[MAX_OUTPUTS + 1];  // then NULL
    const char *references[MAX_OUTPUTS]; // NULL for the function's own formula over the reals
} OutputList;

// The rest of this block is in arrays.c, for draft_formulas. Text lives as long as `planned`.

// Splits [NAME:=]FORMULA, and gives the formula. The caller frees the name, which may be NULL.
const char *output_name_split(const char *reference, char **name);
bool output_list_add(OutputList *list, const PlannedCase *planned, const char *name,
                     const char *reference, GError **error);
// Makes the list that of a formula's several results. `named` may be NULL.
bool output_list_split(OutputList *list, const PlannedCase *planned, const Formula *formula,
                       const NamedFormula *named, GError **error);

// The type that --arg gives a name, or NULL.
const Format *draft_own_format(const CaseDraft *draft, const char *name);

// Lists x, y, z and the inputs that --arg adds. `names` starts as NULLs, with room for one more.
enum { POSSIBLE_ARGUMENTS = MAX_OPERANDS + MAX_ARGUMENTS };
bool draft_possible_arguments(const CaseDraft *draft, const OutputList *outputs,
                              const char *const *scalars, const char **names, GError **error);

// Gives the case those of them that it has. `used` has a bit for each that a formula uses.
bool draft_arguments(CaseDraft *draft, const OutputList *outputs, const char *const *possible,
                     unsigned used, GError **error);

// The formula or implementation, its reference, scalars, output format and everyday ranges.
bool draft_formulas(CaseDraft *draft, GError **error);

// The ranges and the samples. Comes after the launch plan.
bool draft_inputs(CaseDraft *draft, GError **error);

// The limit. `file` is the spec's file of bounds, or NULL.
bool draft_limit(const CaseDraft *draft, const BoundsFile *file, GError **error);

// Reads the file of bounds that the spec names. *file stays NULL if it names none.
bool bounds_file_from_spec(const Spec *spec, BoundsFile **file, GError **error);
