// The code that cases compile to, and what else the library has.
#pragma once

#include "harness/engine/plan/plan.h"

// A case's PTX, or its optimised IR. A width of 0 is the scalar kernel, and any other the timed one
// that takes that many elements a thread. The caller frees it.
char *code_of_case(const Context *context, const PlannedCase *planned, uint32_t width, bool as_ir,
                   GError **error);

// A few lines on the approximate, flushing and fused instructions of PTX. The caller frees them.
char **code_summary(const char *ptx, GError **error);

// The functions of the library under test that no op calls, sorted. The caller frees them.
char **code_uncalled_functions(const Context *context, GError **error);
