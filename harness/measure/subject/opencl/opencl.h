// A formula, or a function in OpenCL C, as the subject. It is compiled and run by an OpenCL
// platform, and its results are read back to the lab's device to be judged. What the platform makes
// of the source is unknown, so the runner's code ends in PARTIAL_CODE.
#pragma once

#include "harness/device/opencl/connection.h"
#include "harness/measure/subject/runner.h"
#include "kernels/abi/elementwise.h"

// Checks, without compiling, that OpenCL C and the device have all that the subject needs.
bool opencl_subject_check(const Subject *subject, GError **error);

// Whether OpenCL lets it flush the subnormals of f32, whatever its mode.
bool opencl_subject_may_flush(const Subject *subject);

// NULL for a runner of another kind. Array i of the subject is the connection's buffer i.
OpenclConnection *runner_opencl_connection(const Runner *runner);
enum { OPENCL_SCALARS_BUFFER = ARRAY_COUNT };

// What stands for an address among the Operands of an OpenCL kernel: a buffer and a byte in it.
enum { OPENCL_OFFSET_BITS = 56 };
static inline uint64_t opencl_address(int buffer, uint64_t offset) {
    return (uint64_t)buffer << OPENCL_OFFSET_BITS | offset;
}

// Runs the kernel for a launch shape, which is built on its first use. It is timed unless
// `microseconds` is NULL.
bool opencl_subject_launch(Runner *runner, const Elementwise *kernel, uint32_t groups,
                           uint32_t block, const Operands *operands, double *microseconds,
                           GError **error);
