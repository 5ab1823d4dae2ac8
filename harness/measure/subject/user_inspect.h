// Looks through a whole kernel's arrays on the lab's device, with the kernels of
// kernels/device/inspect.c.
#pragma once

#include "harness/measure/lab.h"
#include "harness/measure/subject/user_probe.h"
#include "kernels/abi/inspect.h"

// What one of those kernels is given. It adds to the Sightings at the last address.
typedef struct Inspection {
    const Format *format;
    DeviceAddress array, other;
    uint64_t count, first;
    DeviceAddress sightings;
} Inspection;

bool inspect_poison(const Lab *lab, Inspection inspection, GError **error);
bool inspect_changes(const Lab *lab, Inspection inspection, GError **error);

// user_large.c: runs the kernel once over many copies of the probe's inputs, and compares with what
// the probe saw in a small launch. `loaded` is on the lab's device. A difference is ERROR_FAULT.
bool inspect_large_sizes(const Lab *lab, const LoadedKernel *loaded, const Probe *probe,
                         GError **error);
