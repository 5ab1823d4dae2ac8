// Ranks disagreements with MPFR, on all cores.
#pragma once

#include "harness/measure/lab.h"
#include "kernels/abi/diff.h"
#include "reference/exact/exact.h"

// Adds each one to the count of its standing. Once a few are undecided, so are the rest, without a
// try that could take hours.
bool diff_settle(const Lab *lab, const Reference *reference, const Disagreement *pairs,
                 size_t count, uint64_t standings[STANDINGS], GError **error);
