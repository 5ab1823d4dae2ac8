// The functions that a spec names, before a dtype is chosen.
#pragma once

#include "harness/engine/spec.h"
#include "harness/jit/jit.h"
#include "kernels/named.h"
#include "kernels/ops.h"

typedef struct NamedFunction {
    char *name;
    const Op *op;              // a catalog op, or NULL
    const NamedFormula *named; // a named formula, or NULL
    char *formula;             // NULL for an implementation or a callback
    char *path, *symbol;       // an implementation's; the symbol may be NULL
    const Callback *callback;  // or NULL
    KernelKeys kernel;         // an implementation's, if it is a whole kernel
    bool optional;             // one of `all`: left out where it does not fit
} NamedFunction;

// An array of NamedFunction with distinct names: the ops, then the formulas, then the
// implementations and callbacks. None is an error. Where no code is run, a reference alone names a
// function.
GArray *functions_from_spec(const Spec *spec, Jit *jit, bool runs_code, GError **error);

// Reads FILE[:SYMBOL] and checks the file. A shared library that is not in the working folder may
// go by its bare name. The caller frees both parts, after an error too.
bool function_split_file(const char *text, Jit *jit, char **path, char **symbol, GError **error);

// The kind of subject that a file's ending stands for.
bool function_file_kind(const char *path, SubjectKind *kind, GError **error);
