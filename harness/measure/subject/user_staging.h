// Applies a whole kernel to a batch. The kernel never sees the batch's own arrays: it runs in small
// launches on copies, padded to a size that it takes, with its outputs poisoned every time.
#pragma once

#include "harness/measure/subject/method.h"
#include "harness/measure/subject/user_launch.h"

// Zero but for its first two members, until it is first used.
typedef struct Staging {
    Runner *runner;
    const LoadedKernel *loaded; // on the lab's device, and examined
    uint64_t capacity;          // elements
    SubjectArrays arrays;
    DeviceAddress sightings; // a Sightings for each array
} Staging;

void staging_clear(Staging *staging);

// As runner_apply_all. It adds to the runner's count of unwritten results, and a kernel that
// changes an input is ERROR_FAULT.
bool staging_apply(Staging *staging, const SubjectArrays *arrays, uint64_t count, GError **error);
