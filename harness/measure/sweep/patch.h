// Local polynomials over the binades of x, for a one-argument reference that f64 arithmetic cannot
// enclose tightly: one that cancels, say.
#pragma once

#include "harness/measure/lab.h"
#include "kernels/abi/stand_in.h"
#include "reference/exact/exact.h"

typedef struct Patches Patches;

Patches *patches_new(const Lab *lab, const Reference *reference, int arity);
void patches_free(Patches *patches);

// Drops a binade's f64 estimates; the second time, its polynomials too. False if it had neither.
bool patches_distrust(Patches *patches, uint32_t binade);

// `backlog` is, for each binade, how many inputs MPFR would have to take. Fits polynomials where
// that costs much less and has not been tried, on up to 2^finest pieces of a binade. Sets *changed
// if any was fitted.
bool patches_refine(Patches *patches, const uint64_t *backlog, int finest, bool *changed,
                    GError **error);

// Applies them to a batch's estimates.
bool patches_apply(Patches *patches, const Arrays *arrays, uint32_t count, bool flush,
                   Estimates estimates, GError **error);
