// Runs a whole kernel on a few known inputs between guard zones, and looks at all that it did. It
// is best done on the CPU device, which checks every address and survives a crash.
#pragma once

#include "harness/measure/subject/user_launch.h"

// Each byte of the outputs before the two runs of a launch: a result may happen to equal one.
enum { PROBE_FILL = 0xa5, PROBE_OTHER_FILL = 0x5a };

// What one launch did to each output, told from two runs whose outputs start with different bytes.
typedef struct Observation {
    uint64_t elements;
    uint64_t *results[MAX_OUTPUTS]; // of the first run
    bool *written[MAX_OUTPUTS];     // of an output that replaces an argument: whether it changed
    size_t extent[MAX_OUTPUTS];     // how many bytes from its start the last changed one ends
} Observation;

void observation_free(Observation *observation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Observation, observation_free)

typedef struct Probe {
    const LoadedKernel *loaded;
    bool checks_addresses; // whether the device does
    uint64_t capacity;     // how many inputs there are
    uint64_t *inputs[MAX_ARGUMENTS];
    Observation *expected; // from probe_examine: a launch over the use's `chunk`
} Probe;

void probe_clear(Probe *probe);

// Draws `capacity` inputs, within the case's ranges.
bool probe_draw_inputs(Probe *probe, uint64_t capacity, GError **error);

typedef struct ProbeLaunch {
    KernelCall call;
    uint64_t elements;     // the arrays hold this many of the inputs, and then other bytes
    const uint32_t *order; // element i is input order[i]; NULL for i
} ProbeLaunch;

// A kernel that crashes, changes an input, writes before an output or reads one is ERROR_FAULT.
Observation *probe_observe(const Probe *probe, const ProbeLaunch *launch, GError **error);

// Runs over `count` elements, with the allocation of each argument whose bit is in `tight` ending
// `slack` elements after them. A read past that is ERROR_FAULT on a device that checks addresses.
bool probe_run_tight(const Probe *probe, uint64_t count, unsigned tight, uint64_t slack,
                     GError **error);

// Whether two results are the same, NaN payloads aside.
bool probe_results_agree(const Format *format, uint64_t a, uint64_t b);

// user_examine.c: completes the kernel's use, and refuses a kernel that is not elementwise. One
// whose warps race is ERROR_FAULT.
bool probe_examine(Probe *probe, GError **error);

// user_bounds.c: tries awkward sizes, after probe_examine. A kernel that mishandles the end of its
// arrays is ERROR_FAULT, which names the promise under which it would be right.
bool probe_check_ends(const Probe *probe, GError **error);

// ERROR_FAULT if a launch wrote past the elements of an output.
bool probe_check_extent(const KernelUse *use, const Observation *seen, GError **error);

// ERROR_FAULT if a launch did not give the results that are `expected`.
bool probe_check_results(const Probe *probe, const Observation *seen, GError **error);
