// Runs small hand-written kernels on the CPU device.
#pragma once

#include "harness/device/device.h"
#include "tests/support/test.h"

// A kernel is written as its body alone, which starts on line 4. It finds:
//
//   %i        its thread's number in the grid
//   %memory   the address of a buffer of PTX_WORDS 64-bit words
//   %own      the address of word %i, whose halves start out as 2 * %i and 2 * %i + 1
//
// and has the registers %p0.., %h0.., %r0.. and %d0.., of 1, 16, 32 and 64 bits.
typedef struct PtxKernel {
    const char *declarations; // one line before the kernel; may be NULL
    const char *body;
    uint32_t groups, block; // 0 for one block of PTX_THREADS
    uint32_t shared_bytes;
    const char *header; // its .version and .target; NULL for the newest that the device takes
} PtxKernel;

enum { PTX_THREADS = 70, PTX_WORDS = 256 };

// cmocka group set-up and teardown: each test's *state is then a Device. That is the CPU device, or
// the one that PTX_DEVICE names, so that a GPU can confirm what a test expects.
int ptx_device_open(void **state);
int ptx_device_close(void **state);

// Leaves the buffer in `words`.
bool ptx_kernel_try(Device *device, const PtxKernel *kernel, uint64_t *words, GError **error);
void ptx_kernel_run(Device *device, const PtxKernel *kernel, uint64_t *words);
// Requires an error of this kind whose message holds `part`.
void ptx_kernel_fails(Device *device, const PtxKernel *kernel, int code, const char *part);

// The operands are in %d1 to %d3, and cut short in %r1 to %r3 and %h1 to %h3. The result is left
// in %d0, %r0, %h0 or %p0.
typedef struct PtxExample {
    const char *text;
    uint64_t operands[3], want;
} PtxExample;

// `from_constants` lets a compiler know the operands.
void ptx_examples_check(Device *device, const PtxExample *examples, size_t count,
                        bool from_constants);
