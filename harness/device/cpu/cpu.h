// The CPU device: runs PTX as SIMD code on the host's cores, and returns the bits a GPU would.
//
// A kernel is compiled when it is first asked for, so it is device_kernel that refuses an
// instruction which the device lacks. A launch returns when the kernel has ended, and the device
// stays usable after any fault.
#pragma once

#include "harness/device/device.h"
#include "harness/ptx/ptx.h"

Device *cpu_open(const DeviceOptions *options, GError **error);

// From now on, in a kernel with shared memory or barriers, a block's warps of 32 take their turns
// from the last to the first, or again from the first. Only a race makes that change a result.
void cpu_reverse_warps(Device *device, bool reversed);

// How often a GPU would issue an instruction: once for all threads of a block that run it together.
typedef struct IssueCount {
    const PtxFunction *function; // as the driver's compiler would leave it
    const PtxInstruction *instruction;
    uint64_t issues;
} IssueCount;

// What a kernel has run since the last call, as an array of IssueCount that is the same in order
// and length each time. It needs `counts_instructions`, and blocks of COUNTED_BLOCK threads, a
// warp.
GArray *cpu_take_counts(Kernel *kernel);
enum { COUNTED_BLOCK = 32 };
