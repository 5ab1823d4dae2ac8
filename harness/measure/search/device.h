// Runs a search's probes on the device: in one fused kernel, or through memory around a subject
// that is a kernel of its own.
#pragma once

#include "harness/measure/subject/runner.h"
#include "kernels/abi/search.h"

enum { PROBER_MAX_PROBES = 8192, PROBER_MAX_INPUTS = 1 << 22 }; // in a launch; in a probe

typedef struct Prober Prober;

// Compiles, and does not use the device's memory. Thread-safe.
Prober *prober_new(const Lab *lab, const Case *c, Runner *runner, GError **error);
void prober_free(Prober *prober);

// Starts the probes and sets their offsets. A GPU then works while the host goes on.
bool prober_launch(Prober *prober, SearchProbe *probes, size_t count, GError **error);

// Waits for the last launch, and gives a finding for each of its probes.
bool prober_collect(Prober *prober, SearchFinding *findings, size_t count, GError **error);
