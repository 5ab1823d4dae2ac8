// A whole elementwise kernel of the user's, from nvcc, Triton or elsewhere. Before its first use it
// is probed (user_probe.h); batches then pass through copies (user_staging.h). This header has what
// planning and timing need beyond a Runner.
#pragma once

#include "harness/measure/subject/runner.h"

typedef struct UserKernel UserKernel;

// Sets the format of each scalar that the kernel takes to that of its parameter. Needs no device.
bool user_kernel_scalar_formats(Jit *jit, const Subject *subject, OwnFormats *own, GError **error);

// NULL unless the runner's subject is a whole kernel.
UserKernel *runner_user_kernel(Runner *runner);

// How a kernel is timed.
typedef struct UserKernelShape {
    uint32_t block;     // threads
    uint64_t count;     // the one size that it takes, or 0
    uint64_t multiple;  // of any size that it takes
    size_t spare_bytes; // what it writes for each element to the outputs that nobody scores
} UserKernelShape;

bool user_kernel_shape(UserKernel *kernel, UserKernelShape *shape, GError **error);

// Runs it on the arrays themselves, at a size that it takes, and times it unless `microseconds` is
// NULL. An argument that it overwrites is first copied to the output, untimed. No launch covers
// more than 2^30 elements, unless the kernel was built for more.
bool user_kernel_run(UserKernel *kernel, const SubjectArrays *arrays, uint64_t count,
                     double *microseconds, GError **error);
