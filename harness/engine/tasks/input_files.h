// Writes a case's inputs, for another system to compute.
#pragma once

#include "harness/engine/plan/plan.h"

// `paths` is one CSV file, or else a .npy file for each argument, and ends with NULL. No file gets
// its name until all are whole.
bool input_files_write(const Context *context, const Case *c, const char *const *paths,
                       GError **error);
