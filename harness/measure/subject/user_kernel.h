// A whole elementwise kernel in a user's own PTX, from nvcc, Triton or elsewhere: finding it,
// binding its parameters as --args says, and launching it over arrays.
#pragma once

#include "harness/measure/case.h"
#include "harness/measure/lab.h"

enum { USER_KERNEL_MAX_PER_BLOCK = 1 << 18 };

typedef struct UserKernel UserKernel;

// The file's text, then a comment that says how it is launched. A missing symbol or a signature
// that does not fit is ERROR_INPUT, with the candidates. The caller frees it.
char *user_kernel_code(const Subject *subject, GError **error);

// Loads what user_kernel_code gave. The lab and the case must outlive the kernel. Thread-safe.
UserKernel *user_kernel_new(const Lab *lab, const Case *c, const char *ptx, GError **error);
// Takes NULL.
void user_kernel_free(UserKernel *kernel);

// Threads in a block, and the elements that a block takes.
uint32_t user_kernel_block(const UserKernel *kernel);
uint64_t user_kernel_per_block(const UserKernel *kernel);

// Runs it over `count` elements, at least 1, and times it unless `microseconds` is NULL. No launch
// covers more than 2^30 elements, so 32-bit counts and indices are enough.
bool user_kernel_run(const UserKernel *kernel, const Arrays *arrays, uint64_t count,
                     double *microseconds, GError **error);

// As runner_check_bounds.
bool user_kernel_check_bounds(const UserKernel *kernel, const Lab *lab, const Case *c, char **fault,
                              GError **error);
