// Runs two functions over the same inputs, and finds where their bits differ and which is nearer to
// the reference there. The stand-in ranks what it can on the device, and MPFR ranks the rest.
#pragma once

#include "harness/measure/subject/runner.h"
#include "kernels/abi/diff.h"

// Changed inputs with x from one rank to another. Not every input in between need be one.
typedef struct DiffRange {
    uint64_t low_rank, high_rank, changed;
} DiffRange;

typedef struct Diff {
    uint64_t inputs, changed;
    // Of the changed inputs. They stay undecided only where the reference cannot be evaluated.
    uint64_t standings[STANDINGS];
    GArray *ranges; // of DiffRange, ascending, with neighbouring binades joined
    // If any changed: the lowest bits of x among them, and the first one of the largest distance.
    uint64_t first_x;
    Disagreement widest;
} Diff;

void diff_free(Diff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diff, diff_free)

// The case gives the inputs and the reference, which is taken without flushing. Both runners must
// have its formats and arity. Without `screen`, MPFR ranks every changed input.
Diff *diff_run(const Lab *lab, const Case *c, Runner *runner, Runner *other, bool screen,
               GError **error);
