// The two sides of a `bench diff`: a planned case, and the same case as the --against flags change
// it.
#pragma once

#include "harness/engine/plan.h"
#include "harness/measure/subject/runner.h"

typedef struct Side {
    PlannedCase *planned;
    Runner *runner;
    const char *library; // the one its `bench eval` line must name, or NULL
} Side;

void side_clear(Side *side);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Side, side_clear)

// Refuses flags that name nothing to compare with, or two functions.
bool side_check_flags(const Options *options, GError **error);

// Compiles the case of a row.
bool side_open(const Workbench *workbench, const Row *row, Side *side, GError **error);

// Compiles what `first` is compared with, which shares its reference and must not outlive it. Its
// row is added to `rows`. `library` is that of --against, or NULL.
bool side_open_against(const Workbench *workbench, const Side *first, const Libdevice *library,
                       Table *rows, Side *side, GError **error);
