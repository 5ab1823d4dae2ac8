// A GPU through the CUDA Driver API. The driver is opened at run time, so building needs no
// toolkit.
//
// It shares the GPU's primary context with the rest of the process, such as the CUDA runtime and
// other open devices. It works on a stream of its own, and each call leaves the thread's current
// context as it found it.
//
// After a kernel faults, the driver takes no more work from the process, even in a new context.
#pragma once

#include "harness/device/device.h"

// How many GPUs the driver shows. 0 comes with the reason.
int cuda_count(GError **error);

Device *cuda_open(int ordinal, const DeviceOptions *options, GError **error);
