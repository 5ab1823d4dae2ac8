// Counts the neighbouring inputs whose results go the wrong way, on the device where the stand-in
// decides that, and else with MPFR.
#pragma once

#include "harness/measure/case.h"
#include "harness/measure/lab.h"
#include "kernels/abi/reversals.h"
#include "reference/score/tally.h"

typedef struct Reversals Reversals;

// For a case of one argument with stand_in_exists. Compiles, and uses no device memory yet.
// Thread-safe.
Reversals *reversals_new(const Lab *lab, const Case *c, GError **error);
void reversals_free(Reversals *reversals);

bool reversals_count(Reversals *reversals, const Pairs *pairs, Tally *tally, GError **error);

// Has MPFR decide the pairs that are left, and score the examples. The tally is complete only then.
bool reversals_settle(Reversals *reversals, Tally *tally, GError **error);
