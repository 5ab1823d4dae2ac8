// Whether the CPU device gives the bits of the GPU that is here.
#pragma once

#include "harness/engine/tasks/digests.h"

// What to compare on a GPU of this architecture, or of the context's if that is 0: the instructions
// that IEEE 754 does not fix, and every op.
GPtrArray *self_test_rows(const Context *context, int arch, GError **error);

// Gives each row the digest of the context's device as `expected`, and a CPU device's as `digest`.
bool self_test_compute(Context *context, GPtrArray *rows, GError **error);
