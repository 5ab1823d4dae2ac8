// A function in a shared library of the host, as the subject. It runs natively, in a worker process
// on each core, whatever device judges it. A crash, a hang or a changed floating-point mode ends
// only those workers, and is an ERROR_FAULT that names the input.
#pragma once

#include "harness/measure/subject/runner.h"

// Checks, without running any of the library, that it has the symbol and that this suits the case.
bool host_check(const Subject *subject, GError **error);

// Where the system's loader finds a library such as "libm.so.6". The caller frees the path.
char *host_locate(Jit *jit, const char *name, GError **error);

// The processor, on which the results may depend. The caller frees it.
char *host_processor(void);

// How many values the function takes at a time.
int host_lanes(const Runner *runner);

// The time that one core takes for the inputs that the runner was last given. Those must be
// HOST_TIMED_ELEMENTS, which fit in its cache, and must have been computed without an error.
bool host_time_again(Runner *runner, double *microseconds, GError **error);
enum { HOST_TIMED_ELEMENTS = 1 << 14 };
