// A case, how it is to be measured, and all the memory that it points to. It is built either from a
// spec (plan.h) or from the record of an earlier run, by the same few steps.
#pragma once

#include "harness/engine/spec.h"
#include "harness/measure/search/search.h"
#include "reference/score/bounds.h"

typedef struct PlannedCase {
    Case c;
    Measure measure;
    const char *catalog;     // the op or named formula that was chosen, or NULL
    const char *reference;   // as written; NULL where it is the subject's formula over the reals
    const char *references;  // of every output, if the user named them: see CaseRecord
    const char *bound;       // c.limit in words, or NULL
    const char *library;     // the label of the --library that it takes its op from, or NULL
    const char *processor;   // of a function that runs on the host, or NULL
    LaunchPlan *launch;      // NULL unless it has sizes
    SearchOptions search;    // for MEASURE_SEARCH
    const char *own_library; // the compiler whose built-in libdevice it calls, or NULL

    GStringChunk *strings;
    const char *argument_names[MAX_ARGUMENTS + 1];
    const char *scalar_names[MAX_SCALARS + 1];
    GPtrArray *lists;     // of the arrays of words that the subject points to
    Formula *truth;       // c.reference.formula
    GArray *extra_inputs; // c.inputs.extra
} PlannedCase;

PlannedCase *planned_case_new(const char *name, const Format *input, Mode mode, Measure measure);
void planned_case_free(PlannedCase *planned);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlannedCase, planned_case_free)

// A copy of the text that lives as long as the case; NULL for NULL or "".
const char *planned_case_keep(const PlannedCase *planned, const char *text);

// The steps. The arguments come first, then the subject and its outputs, the scalars, and the rest.

void planned_case_set_mode(PlannedCase *planned, Mode mode);

// The first argument's format becomes the input format.
void planned_case_set_arguments(PlannedCase *planned, const char *const *names,
                                const Format *const *formats, int count);

// Takes NAME=VALUE.
bool planned_case_add_scalar(PlannedCase *planned, const char *text, const Format *format,
                             GError **error);

// Makes the subject a user's file. The keys are kept only for a whole kernel.
bool planned_case_set_file(PlannedCase *planned, const char *path, const char *symbol,
                           const KernelKeys *keys, GError **error);

// Keeps the values of -I and -D, if the subject is a source file. Each list may be NULL.
void planned_case_set_source_options(PlannedCase *planned, const char *const *include_folders,
                                     const char *const *defines);

// Makes a subject that has an OpenCL device a SUBJECT_OPENCL. Checks a subject in a shared library.
// Compiles one in CUDA source, to learn whether it is a whole kernel and which library it calls.
// `complete` is the case's subject, or a copy that already has the scalars which it will get.
bool planned_case_inspect(PlannedCase *planned, const Subject *complete, Jit *jit, GError **error);

// The case measures number `chosen` of the outputs.
void planned_case_set_outputs(PlannedCase *planned, const char *const *names,
                              const Format *const *formats, int count, int chosen);

// Parses a formula over the case's arguments and scalars.
Formula *planned_case_parse(const PlannedCase *planned, const char *text, GError **error);

// Parses `reference`, or without one the subject's formula, whose casts then do not round.
bool planned_case_set_reference(PlannedCase *planned, const char *reference, GError **error);

// Takes LO:HI.
bool planned_case_set_range(PlannedCase *planned, int argument, const char *text, GError **error);

// An input to score on top of the samples. One that the case has already is not added again.
void planned_case_add_input(PlannedCase *planned, const Sample *sample);

void planned_case_set_limit(PlannedCase *planned, const Bound *bound, bool zero_sign);

// Adds to the limit. `names` ends with NULL, and may be NULL.
bool planned_case_require(PlannedCase *planned, const char *const *names, Figure max_bias,
                          GError **error);

// Splits "[ARG=]REST". Gives the argument's index, or -1 with the whole text if it names none.
int planned_case_split_argument(const PlannedCase *planned, const char *text, const char **rest);

// To and from the record that lets a later run repeat it.

// The key that its results have. The caller frees it.
char *planned_case_key(const PlannedCase *planned);

// The record borrows from the case.
CaseRecord planned_case_record(const PlannedCase *planned);

// `library` is the libdevice under test, and must outlive the case. The record may come from a
// file, so all of it is checked, and an error names its origin and column.
PlannedCase *planned_case_from_record(const CaseResult *earlier, const char *library,
                                      GError **error);
