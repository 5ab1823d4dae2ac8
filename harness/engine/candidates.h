// The functions that --op, --expr and --impl name, before a dtype is chosen.
#pragma once

#include "harness/cli/command.h"
#include "kernels/named.h"
#include "kernels/ops.h"

enum { MOST_CANDIDATES = 4096 };

typedef struct NamedFunction {
    char *name;
    const Op *op;              // a catalog op, or NULL
    const NamedFormula *named; // a named formula, or NULL
    char *formula;             // NULL for an implementation
    char *path, *symbol;       // an implementation's; the symbol may be NULL
    bool optional;             // from `--op all`: left out where it does not fit
} NamedFunction;

// An array of NamedFunction with distinct names: the ops, then the formulas, then the
// implementations. None is an error.
GArray *candidates_from_options(const Options *options, GError **error);

// Reads FILE[:SYMBOL] and checks the file. The caller frees both parts, after an error too.
bool candidate_split_file(const char *text, char **path, char **symbol, GError **error);

// The kind of subject that a file's ending stands for.
bool candidate_file_kind(const char *path, SubjectKind *kind, GError **error);

// The items of a flag that takes comma-separated lists and repeats, without spaces around them. The
// caller frees them.
char **candidates_list(const Options *options, const char *flag);
