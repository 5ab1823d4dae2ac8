// A whole elementwise kernel in a user's own PTX, from nvcc, Triton or elsewhere: finding it,
// binding its parameters as --args says, and launching it over arrays.
#pragma once

#include "harness/measure/subject/runner.h"

typedef struct UserKernel UserKernel;

// NULL unless the runner's subject is a whole kernel.
UserKernel *runner_user_kernel(Runner *runner);

// Threads in a block, and the elements that a block takes.
uint32_t user_kernel_block(const UserKernel *kernel);
uint64_t user_kernel_per_block(const UserKernel *kernel);

// Runs it over `count` elements, at least 1, and times it unless `microseconds` is NULL. No launch
// covers more than 2^30 elements, so 32-bit counts and indices are enough.
bool user_kernel_run(const UserKernel *kernel, const SubjectArrays *arrays, uint64_t count,
                     double *microseconds, GError **error);

// As runner_check_bounds.
bool user_kernel_check_bounds(const UserKernel *kernel, const Lab *lab, const Case *c, char **fault,
                              GError **error);
