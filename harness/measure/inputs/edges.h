// The inputs that a random sample would miss: zeros, infinities, NaN, subnormals, small whole
// numbers, the ends of the ranges, and where the reference leaves its domain or overflows.
#pragma once

#include "harness/measure/case.h"

// An array of Sample within the case's ranges, crossed for several arguments, the plainest first.
GArray *edges_of(const Case *c);
