// The state of an open GPU, shared by the files of this folder.
#pragma once

#include "harness/device/cuda/driver.h"
#include "harness/device/device.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct Stopwatch Stopwatch;
typedef struct Throttle Throttle;

typedef struct Gpu {
    Device device;
    DeviceOptions options;
    Driver driver;
    int handle;
    DriverContext context;
    DriverStream stream; // takes all of its work, and waits for no other stream
    unsigned queued;     // launches, copies and fills since the stream was last seen idle
    atomic_bool stuck;   // a kernel outran the timeout, so any call that waits might never return
    pthread_mutex_t retired_lock;
    GPtrArray *retired;   // modules to unload when the stream is next idle
    GArray *unreleased;   // addresses to free then, whose release was interrupted
    Stopwatch *stopwatch; // made on first use
    Throttle *throttle;   // likewise
} Gpu;

#define GPU_CALL(gpu, error, name, ...)                                                            \
    driver_check(&(gpu)->driver, (gpu)->driver.name(__VA_ARGS__), #name, error)

// While one is in scope and not NULL, the GPU's context is the thread's current one. Every method
// begins with `g_autoptr(GpuVisit) visit = gpu_enter(gpu, error)`.
typedef Gpu GpuVisit;
GpuVisit *gpu_enter(Gpu *gpu, GError **error);
void gpu_leave(GpuVisit *visit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GpuVisit, gpu_leave)

// An error while a kernel that timed out may be running, since most calls would wait for it.
bool gpu_check_responsive(const Gpu *gpu, GError **error);

// Waits for the stream, within the timeout and until Ctrl-C. Reports a kernel's fault.
bool gpu_wait(Gpu *gpu, GError **error);

// Queues a launch and never waits.
bool gpu_queue(Gpu *gpu, const Launch *launch, GError **error);

// modules.c
Module *gpu_load(Device *device, const char *ptx, GError **error);
void gpu_unload(Device *device, Module *module);
Kernel *gpu_kernel(Device *device, Module *module, const char *name, GError **error);
bool gpu_unload_retired(Gpu *gpu, GError **error);

// stopwatch.c
bool gpu_time(Device *device, const Launch *launches, size_t count, double *microseconds,
              GError **error);
// Gives back what it holds on the GPU only if the GPU is `idle`. Takes NULL.
void stopwatch_free(Gpu *gpu, Stopwatch *stopwatch, bool idle);

// throttle.c
bool gpu_throttled(Device *device);
// Takes NULL.
void throttle_free(Throttle *throttle);
