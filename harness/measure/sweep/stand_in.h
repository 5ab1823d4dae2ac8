// The screen's stand-in for a reference: encloses its real value at each input, on the device, in
// f64. Its error bounds are assumed, so it is audited against MPFR, and says "unknown" in any
// binade of x where it failed.
#pragma once

#include "harness/measure/case.h"
#include "harness/measure/lab.h"
#include "kernels/abi/stand_in.h"

typedef struct StandInKernel StandInKernel;

// Whether f64 can stand in for the case's reference: floats of 32 bits or fewer on both sides.
bool stand_in_exists(const Case *c);

// Compiles it, and computes the true values for its first audit. Thread-safe.
StandInKernel *stand_in_new(const Lab *lab, const Case *c, GError **error);
void stand_in_free(StandInKernel *stand_in);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StandInKernel, stand_in_free)

// Encloses the reference at `count` inputs; the first call audits it beforehand. With `flush`, only
// the inputs that have a subnormal argument get an estimate, that of the flushed arguments.
bool stand_in_estimate(StandInKernel *stand_in, const Arrays *arrays, uint32_t count, bool flush,
                       Estimates estimates, GError **error);

// See patches_refine. Estimate again if it changed.
bool stand_in_refine(StandInKernel *stand_in, const uint64_t *backlog, bool *changed,
                     GError **error);

// For a binade where an estimate was found wrong. False if nothing there was still trusted.
bool stand_in_distrust(StandInKernel *stand_in, uint32_t binade);

// What failed its audit and what took its place, or NULL. The caller frees it.
char *stand_in_note(const StandInKernel *stand_in);
