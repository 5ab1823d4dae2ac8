// Measures the error of a case over its inputs: screen on the device, settle with MPFR, audit the
// screen. docs/method.md says why the figures are exact.
#pragma once

#include "harness/measure/subject/runner.h"
#include "reference/score/coverage.h"
#include "reference/score/tally.h"

typedef struct Accuracy {
    Coverage coverage;
    Tally *tally;
    // Where the tally has unsettled inputs, every figure but `inputs` and the digests is only a
    // lower bound. This says why, or is NULL.
    char *note;
    uint64_t settled_by_mpfr;
    uint64_t skimmed; // counted a run at a time
    double seconds;
} Accuracy;

void accuracy_free(Accuracy *accuracy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Accuracy, accuracy_free)

// A sweep that is ready to run.
typedef struct Sweep Sweep;

// Compiles the kernels and computes the audit's true values. Does not use the device's memory, and
// is thread-safe, so later cases can be prepared while one runs. `runner` is the case's, or NULL if
// results will be fed in; it, the lab and the case must outlive the sweep. Without `screen`, MPFR
// scores every input.
Sweep *sweep_new(const Lab *lab, const Case *c, Runner *runner, bool screen, GError **error);
void sweep_free(Sweep *sweep);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sweep, sweep_free)

// Runs the function over the case's inputs. Once for a sweep.
Accuracy *sweep_run(Sweep *sweep, GError **error);

// Or scores results computed elsewhere: feed them in any number of batches (a million samples or
// so at a time is efficient), then finish.
bool sweep_feed(Sweep *sweep, const Sample *samples, size_t count, GError **error);
Accuracy *sweep_finish(Sweep *sweep, GError **error);

// To be called between two batches if the case's reference has changed for the later results.
void sweep_forget_reference(Sweep *sweep);

// Only the digest of the outputs over the case's inputs: no reference is involved.
bool accuracy_digest(const Lab *lab, const Case *c, Runner *runner, uint64_t *digest,
                     GError **error);

// A rough time for the case, for --dry-run and for splitting work.
double accuracy_estimate_seconds(const Case *c, bool on_gpu, int jobs, bool screen);
