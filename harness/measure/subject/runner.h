// Runs the function under test over arrays on the device, whatever kind of subject it is. A subject
// that crashes or misuses its arrays gives ERROR_FAULT, which fails its case.
#pragma once

#include "harness/measure/case.h"
#include "harness/measure/lab.h"

typedef struct Runner Runner;

// The subject's code as it is run: the plain scalar kernel, or a user's own PTX. Needs no device.
// It does not depend on where the library file is. Equal text means equal outputs, unless it is
// empty, as for a callback, or ends in PARTIAL_CODE. The caller frees it. Thread-safe.
char *runner_code(Jit *jit, const Subject *subject, bool as_ir, GError **error);

// Compiles and loads. The lab and the case must outlive the runner. Thread-safe.
Runner *runner_new(const Lab *lab, const Case *c, GError **error);
void runner_free(Runner *runner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Runner, runner_free)

// What runner_code gives.
const char *runner_ptx(const Runner *runner);

// Why a GPU might give other results than the lab's device does, or NULL.
const char *runner_note(const Runner *runner);

// results[i] = f(arguments[0][i], ...) for i below count, of the output that the case measures.
// The arguments are left as they are, and no result is left over from an earlier call.
bool runner_apply(Runner *runner, const Arrays *arrays, uint64_t count, GError **error);

// The same for every output whose address is not 0.
bool runner_apply_all(Runner *runner, const SubjectArrays *arrays, uint64_t count, GError **error);

// Whether the function runs off the device, and can make consecutive inputs there for less than it
// takes to copy them.
bool runner_makes_inputs(const Runner *runner);
// For such a runner with one f32 argument: results[i] = f(the value whose bits are x + i).
bool runner_apply_consecutive(Runner *runner, uint32_t x, DeviceAddress results, uint32_t count,
                              GError **error);

// A result that is left unwritten is an error of the call that asked for it. Between these two
// calls it is instead one of runner_end_pass, so that a sweep can say how many there are in all.
void runner_begin_pass(Runner *runner);
bool runner_end_pass(Runner *runner, GError **error);

// Fills in `got` of samples on the host.
bool runner_evaluate(Runner *runner, Sample *samples, size_t count, GError **error);

// Tries a whole kernel at awkward and at large sizes, before it is measured. Other subjects pass.
bool runner_check(Runner *runner, GError **error);
