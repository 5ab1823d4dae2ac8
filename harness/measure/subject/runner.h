// Runs the function under test over arrays on the device, whatever kind of subject it is.
#pragma once

#include "harness/measure/case.h"
#include "harness/measure/lab.h"
#include "harness/measure/subject/user_kernel.h"

typedef struct Runner Runner;

// The subject's code as it is run: the plain scalar kernel, or a user's own PTX. Needs no device.
// Equal text means equal outputs, and the text does not depend on where the library file is.
// The caller frees it. Thread-safe.
char *runner_code(Jit *jit, const Subject *subject, bool as_ir, GError **error);

// Compiles and loads. The lab and the case must outlive the runner. Thread-safe.
Runner *runner_new(const Lab *lab, const Case *c, GError **error);
void runner_free(Runner *runner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Runner, runner_free)

// What runner_code gives.
const char *runner_ptx(const Runner *runner);

// results[i] = f(arguments[0][i], ...) for i below count.
bool runner_apply(Runner *runner, const Arrays *arrays, uint64_t count, GError **error);

// Fills in `got` of samples on the host.
bool runner_evaluate(Runner *runner, Sample *samples, size_t count, GError **error);

// The user's own kernel, or NULL for any other subject.
const UserKernel *runner_user_kernel(const Runner *runner);

// Runs a user's own kernel at awkward sizes between guard zones. If it strays or leaves elements
// out, sets *fault to a line that says how, which the caller frees; such a kernel is not safe to
// measure. Does nothing for other subjects.
bool runner_check_bounds(Runner *runner, char **fault, GError **error);
