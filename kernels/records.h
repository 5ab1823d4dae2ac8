// The hardest inputs that `bench search` has found for the catalog's ops, kept in
// kernels/records.csv and built into the program.
#pragma once

#include "reference/number/sample.h"

#include <glib.h>

// An array of Sample with `got` 0, hardest first; empty for an op and format without records. The
// caller frees it.
GArray *records_find(const char *op, const Format *input);
