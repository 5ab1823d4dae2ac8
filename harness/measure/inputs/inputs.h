// The inputs of a case, as a sequence: input number i is the same on the host and on every device.
#pragma once

#include "harness/measure/case.h"
#include "harness/measure/lab.h"

typedef struct Inputs Inputs;

// The plan for a case whose user chose neither --exhaustive nor --samples: fills in those two from
// the formats, the arity and the plan's ranges and distribution. A sample is no smaller than the
// plan's `samples`, which may be 0. With `can_sweep`, every input is taken however many there are.
void inputs_choose_default(InputPlan *plan, const Subject *subject, bool can_sweep);

// How many inputs the case has. More than 2^40 is refused.
bool inputs_count(const Case *c, uint64_t *count, GError **error);

// The case must outlive the inputs. Thread-safe.
Inputs *inputs_new(const Case *c, GError **error);
void inputs_free(Inputs *inputs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inputs, inputs_free)

// Input number `index`, with `got` 0.
Sample inputs_at(const Inputs *inputs, uint64_t index);

// All of a small sample, which `plan` describes in place of the case's own. It keeps to the case's
// ranges. The caller frees the array.
Sample *inputs_draw(const Case *c, InputPlan plan);

// In an exhaustive sweep of one argument: how many inputs from number `index` on have consecutive
// bits and one sign.
uint64_t inputs_consecutive(const Inputs *inputs, uint64_t index);

// Compiles what inputs_generate needs, so that it need not. Thread-safe.
bool inputs_prepare(const Inputs *inputs, const Lab *lab, GError **error);

// Writes inputs [first, first + count) to the start of the argument arrays.
bool inputs_generate(const Inputs *inputs, const Lab *lab, uint64_t first, uint64_t count,
                     const Arrays *arrays, GError **error);
