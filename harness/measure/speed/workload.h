// The arrays that kernels are timed on at one size, and the check of a kernel's whole output
// against the scalar kernel's. All of it stays on the lab's device, except that a subject in
// OpenCL runs on copies of the arrays, which are read back to be checked.
#pragma once

#include "harness/measure/speed/launch_shape.h"
#include "harness/measure/subject/runner.h"
#include "kernels/abi/verify.h"

typedef struct Workload Workload;

// The case with the inputs that `size` elements are timed on: uniform over its range or its typical
// range, unless a distribution was chosen.
Case workload_case(const Case *c, uint64_t size);

// The bytes of one element of every input and output.
size_t workload_element_bytes(const Subject *subject);

// The device memory that a workload takes; a double, since a layout may ask for more than 2^64.
double workload_bytes(const Subject *subject, const Layout *layout, uint64_t size);

// Compiles what workloads of this case need, so that they need not. Thread-safe.
bool workload_prepare(const Lab *lab, const Case *c, GError **error);

// Generates the inputs and the expected outputs. What it is given must outlive it.
Workload *workload_new(const Lab *lab, const Case *c, Runner *runner, const Layout *layout,
                       uint64_t size, GError **error);
void workload_free(Workload *workload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workload, workload_free)

// The operands of a kernel on the layout's arrays; and on dense arrays, for a copy that reads the
// `arguments` whose bits are set. A copy spoils the guard zones, so it must come after every check.
Operands workload_operands(const Workload *workload);
Operands workload_dense_operands(const Workload *workload, unsigned arguments);

// To check a kernel: poison the output, launch it, then collect the mismatches.
bool workload_poison(Workload *workload, GError **error);
bool workload_check(Workload *workload, Mismatches *mismatches, GError **error);

// Puts back the argument that an in-place kernel overwrites. Otherwise it does nothing.
bool workload_restore(Workload *workload, GError **error);
