// Runs a compiled kernel over a grid, on all the device's threads, and stops one that faults, runs
// too long or is interrupted.
#pragma once

#include "harness/device/cpu/memory.h"
#include "harness/device/cpu/translate.h"
#include "harness/device/device.h"

enum { GRID_MAX_BLOCK = 1024 };

typedef struct GridRunner GridRunner;

GridRunner *grid_runner_new(Memory *memory, const DeviceOptions *options, GError **error);
// Takes NULL.
void grid_runner_free(GridRunner *runner);

// As cpu_reverse_warps().
void grid_runner_reverse(GridRunner *runner, bool reversed);

// Returns when the kernel has ended. For one thread at a time.
bool grid_run(GridRunner *runner, const KernelLayout *layout, WarpFunction *code,
              const Launch *launch, GError **error);
