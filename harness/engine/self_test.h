// `bench doctor --self-test`: whether the CPU device gives the bits of the GPU that is here.
#pragma once

#include "harness/engine/workbench.h"

// Opens its own workbench from the flags, and prints what differs and the verdict. Having no GPU is
// ERROR_ENVIRONMENT.
bool self_test_run(const Options *options, Jit *jit, Outcome *outcome, GError **error);

// Its two halves: what to compare on a GPU of this architecture, as a table of self_test_rows.h,
Table *self_test_rows(int arch);
// and the comparison of the workbench's device with a CPU device.
bool self_test_compare(const Workbench *workbench, const Table *rows, Outcome *outcome,
                       GError **error);
