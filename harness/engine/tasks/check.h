// Scores the results that another system gave.
#pragma once

#include "harness/engine/plan/plan.h"
#include "include/ulpbench.h"

// Takes the next input with its result, and the result of a second system if the source has one.
typedef bool SampleVisitor(void *data, const Sample *sample, const uint64_t *other, GError **error);

// Where inputs and results come from. It is the first member of each kind's own state.
typedef struct CheckSource CheckSource;
struct CheckSource {
    // Gives each sample to `visit`, in order and in the subject's formats. Stops with false when
    // that does.
    bool (*scan)(CheckSource *source, const Subject *subject, SampleVisitor *visit, void *data,
                 GError **error);
    uint64_t count;  // of samples, or a guess at it
    bool scans_once; // it is a pipe

    // What the source says of its arrays, where the spec does not. Each may be NULL.
    char *arguments[MAX_ARGUMENTS + 1]; // as the key "arg" takes them; the source's own memory
    const Format *dtype, *out_dtype;
    const Format *stored_results; // the format that holds the results, which may be too narrow
    const char *results_name;     // for messages
    // The format of an array of right answers. It becomes the last argument, called `want`, and the
    // reference is just that argument.
    const Format *want;
};

void check_source_free(CheckSource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CheckSource, check_source_free)

// One CSV file, or a .npy file for each argument and for the results. Any may be NULL.
typedef struct CheckFiles {
    const char *csv, *arguments[MAX_OPERANDS], *got;
    const char *want;    // the right answers
    const char *against; // a second system's results
} CheckFiles;

// Refuses arrays that do not pair up. The files' names and the observer must outlive the source.
CheckSource *check_files_open(const CheckFiles *names, const Spec *spec, const Observer *observer,
                              GError **error);

// Arrays in memory, as ulp_check takes them. They must outlive the source.
CheckSource *check_arrays_open(const ulp_array *given, size_t array_count, size_t count,
                               const Spec *spec, GError **error);

// Begins the context's task, with a device only if there are many results, and plans the one case.
Plan *check_plan(Context *context, const Spec *spec, const CheckSource *source, GError **error);

// Where the results of the two systems are farthest apart.
typedef struct WidestGap {
    Sample sample;
    uint64_t other;
} WidestGap;

// Scores the source into results that have the plan's case. `system` names who computed them.
// `widest` may be NULL.
bool check_score(Context *context, const Plan *plan, CheckSource *source, const char *system,
                 ResultSet *results, WidestGap *widest, GError **error);
