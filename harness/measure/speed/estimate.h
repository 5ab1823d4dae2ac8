// Estimates ps_per_eval on a GPU without one. The CPU device runs the loop that a GPU would time,
// on the same kind of inputs, and counts the instructions that each warp issues. The same case
// gives the same figures on every machine. docs/cost.md has the method.
#pragma once

#include "harness/measure/case.h"
#include "harness/measure/lab.h"
#include "harness/measure/speed/pipes.h"

// Picoseconds over a whole GPU, for each thread's share. scripts/throughputs measures them.
typedef struct Throughputs {
    double pipes[MEASURED_PIPES]; // of an instruction
    double byte;                  // of reading or writing a byte of a large array
} Throughputs;

extern const Throughputs throughputs_built_in;

typedef struct CostEstimate {
    double counts[PIPES]; // for one evaluation
    double ps;
    const char *limit; // the name of the busiest pipe, or "issue"
    double memory_ps;  // to move one element of each array
} CostEstimate;

// ERROR_INPUT for a whole kernel or a function on the host. It does not use the lab's device.
// Thread-safe.
bool estimate_cost(const Lab *lab, const Case *c, const Throughputs *throughputs,
                   CostEstimate *estimate, GError **error);
