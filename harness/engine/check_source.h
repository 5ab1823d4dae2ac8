// The inputs and results that another system saved, for `bench check`: a CSV file, or the .npy
// files of --x, --y, --z and --got.
#pragma once

#include "harness/cli/command.h"
#include "harness/files/npy.h"
#include "harness/measure/case.h"
#include "support/observer.h"

typedef struct CheckSource {
    const char *csv; // NULL for .npy files
    NpyReader *arguments[MAX_OPERANDS], *got;
    NpyReader *against; // NULL without --against
} CheckSource;

// Opens the arrays, and refuses those that do not pair up.
bool check_source_open(CheckSource *source, const Options *options, GError **error);
void check_source_clear(CheckSource *source);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CheckSource, check_source_clear)

// Gives each sample to `visit`, in the files' order, and stops with false when that does.
typedef bool SampleVisitor(const Sample *sample, void *context, GError **error);
bool check_source_scan(CheckSource *source, const Subject *subject, const Observer *observer,
                       SampleVisitor *visit, void *context, GError **error);
