// A row of cases.csv while it is being planned, and the steps that fill it in from the flags.
#pragma once

#include "harness/engine/bounds_file.h"
#include "harness/engine/candidates.h"
#include "harness/engine/plan.h"

// The first columns of cases.csv.
extern const char outline_columns[];

typedef struct Outline {
    const Workbench *workbench;
    const Options *options;
    const NamedFunction *candidate;
    const Format *input;
    Mode mode;
    bool on_gpu;
    Row *row;

    // Set by outline_function.
    const Format *output;
    int arity;
    const Op *truth;     // the op that the reference is, if it is just one
    unsigned scalar_use; // bit i: it uses the i-th --scalar
    bool misfit;         // a step failed because this candidate does not suit this dtype or sweep
} Outline;

// The formula or implementation, its reference, scalars, formats and everyday ranges.
bool outline_function(Outline *outline, GError **error);

// The ranges and the samples. Comes after the speed half is planned.
bool outline_inputs(Outline *outline, GError **error);

// The limit. `file` is that of --bounds, or NULL.
bool outline_limit(const Outline *outline, const BoundsFile *file, GError **error);

// Reads the file that --bounds names. *file stays NULL if it names none.
bool outline_read_bounds(const Options *options, BoundsFile **file, GError **error);

// Splits "[ARG=]REST". Gives 0 for x, 1 for y, 2 for z, and -1 with the whole text otherwise.
int outline_split_argument(const char *text, const char **rest);

bool outline_parse_distribution(const char *name, Distribution *distribution, GError **error);

// NULL, with an error that lists the formats, for an unknown one.
const Format *outline_format(const char *name, GError **error);
