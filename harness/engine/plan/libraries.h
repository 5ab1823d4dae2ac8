// The libraries of --library, and which of their functions computes an op.
#pragma once

#include "harness/engine/context.h"
#include "harness/engine/plan/functions.h"
#include "harness/engine/plan/planned_case.h"

typedef struct MathLibrary {
    char *path;
    char *label;   // its name in results: that of its file, and more where two would be alike
    char *pattern; // the user's, or NULL
    SubjectKind kind;
    const OpenclDevice *opencl; // if it is the built-ins of this device, whose choice `path` is
    GHashTable *exports;
    const char *const *scheme; // the patterns that its exports follow, the best first
} MathLibrary;

// The spec's libraries, as an array of MathLibrary, which may be empty.
GPtrArray *libraries_open(const Context *context, const Spec *spec, GError **error);

// The name that a library would have the function under: "fabs" for the op abs. NULL for one that
// is not a call of a function on floats, such as add.
const char *library_c_name(const Op *op, const NamedFormula *named);

// Makes a case that was planned for an op take it from the library. `*lacks` is set, beside the
// error, if that is because the library does not have it.
bool library_supply(const MathLibrary *library, PlannedCase *planned, bool *lacks, GError **error);

// For a case from a baseline: the one of `libraries` that is to take the place of its own, or NULL.
const MathLibrary *library_successor(const GPtrArray *libraries, const PlannedCase *planned);
