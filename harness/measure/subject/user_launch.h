// Launches a whole kernel on one device.
#pragma once

#include "harness/device/device.h"
#include "harness/measure/case.h"
#include "harness/measure/subject/user_signature.h"

// How a kernel is to be launched, as the flags say and as probing finds.
typedef struct KernelUse {
    const Case *c;
    KernelSignature signature;
    const Format *formats[ARRAY_COUNT]; // of each array; NULL for one that it is not given
    uint32_t per_block;                 // the elements that a block takes
    uint32_t shared_bytes;
    uint64_t count; // the one size that it was built for, or 0
    // For measuring accuracy: no launch takes more than `chunk` elements, the size at which it was
    // seen to be elementwise, and each takes a multiple of `unit`.
    uint64_t chunk, unit;
} KernelUse;

typedef struct LoadedKernel {
    KernelUse *use;
    Device *device;
    Module *module;
    Kernel *kernel;
} LoadedKernel;

// Fills in the module and the kernel. Call device_unload on the module even if this fails.
bool loaded_kernel_open(LoadedKernel *loaded, const char *ptx, GError **error);

// One launch, which is told of `count` elements and has blocks for `covered` of them.
typedef struct KernelCall {
    uint64_t count, covered;
} KernelCall;

// Makes the call on successive parts of the arrays until `elements` are covered, the last time with
// fewer if fewer are left, and waits. It is timed unless `microseconds` is NULL. A crash or a
// timeout is ERROR_FAULT.
bool loaded_kernel_run(const LoadedKernel *loaded, const SubjectArrays *arrays, uint64_t elements,
                       KernelCall call, double *microseconds, GError **error);

// What every count that the kernel is given must be a multiple of, if it is promised `multiple`.
uint64_t kernel_use_multiple(const KernelUse *use, uint64_t multiple);

// The argument that one of the arrays holds when the kernel starts, or -1.
int kernel_use_source(const KernelUse *use, int array);

static inline uint64_t round_up(uint64_t value, uint64_t unit) {
    return (value + unit - 1) / unit * unit;
}

uint64_t least_common_multiple(uint64_t a, uint64_t b);
