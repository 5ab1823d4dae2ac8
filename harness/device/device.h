// Something that runs PTX: a GPU through the Driver API, or the CPU device. Both give the same
// bits, NaN payloads aside.
//
// device_load, device_kernel and device_unload may be called from any thread at any time.
// Everything else is for one thread at a time, and takes effect in the order of the calls.
#pragma once

#include "support/observer.h"

#include <stdint.h>

typedef struct Device Device;
typedef struct Module Module;
typedef struct Kernel Kernel;

// An address in the device's memory: kernels take it as a pointer, and the host may add to it.
typedef uint64_t DeviceAddress;

typedef struct DeviceInfo {
    char name[128];        // the `device` column: "NVIDIA H100 80GB HBM3", or "cpu"
    char description[256]; // for people: the card and its architecture, or the processor
    char driver[64];       // empty where there is none
    bool is_cuda;
    bool times_a_gpu;        // whether its timings say anything about a GPU
    int cuda_ordinal;        // which CUDA device it is, where `is_cuda`
    int arch;                // the architecture to emit PTX for: 90 is sm_90
    double timeout_seconds;  // of a CUDA device, as it was opened
    int max_block;           // threads in a block
    int processors;          // multiprocessors, or host threads
    size_t resident_threads; // threads that keep it busy
    size_t cache_bytes;      // its last-level cache
    size_t batch_bytes;      // how much memory a chain of kernels should work on at a time
} DeviceInfo;

typedef struct Launch {
    Kernel *kernel;
    uint32_t groups;       // blocks in the grid
    uint32_t block;        // threads in a block
    void **arguments;      // a pointer to the value of each parameter; copied by the call
    uint32_t shared_bytes; // the size of a block's `.extern .shared` array
} Launch;

// What a device implements. The functions below say what each must do.
typedef struct DeviceMethods {
    void (*close)(Device *);
    Module *(*load)(Device *, const char *ptx, GError **);
    void (*unload)(Device *, Module *);
    Kernel *(*kernel)(Device *, Module *, const char *name, GError **);
    size_t (*free_bytes)(Device *);
    bool (*allocate)(Device *, size_t bytes, DeviceAddress *, GError **);
    void (*release)(Device *, DeviceAddress);
    bool (*upload)(Device *, DeviceAddress to, const void *from, size_t bytes, GError **);
    bool (*download)(Device *, void *to, DeviceAddress from, size_t bytes, GError **);
    bool (*copy)(Device *, DeviceAddress to, DeviceAddress from, size_t bytes, GError **);
    bool (*fill)(Device *, DeviceAddress to, uint8_t byte, size_t bytes, GError **);
    bool (*launch)(Device *, const Launch *, GError **);
    bool (*time)(Device *, const Launch *, size_t count, double *microseconds, GError **);
    bool (*finish)(Device *, bool others, GError **); // may be NULL
    const char *(*note)(const Kernel *);              // may be NULL
    bool (*throttled)(Device *);                      // may be NULL
    bool (*recover)(Device *);                        // may be NULL
} DeviceMethods;

// The first member of each implementation's own state.
struct Device {
    const DeviceMethods *methods;
    DeviceInfo info;
};

typedef struct DeviceOptions {
    int jobs;                 // host threads it may use
    double timeout_seconds;   // a launch that runs longer is an error
    bool only_judges;         // of results from elsewhere, so falling back needs no notice
    Observer observer;        // for notices, and to stop waiting on Ctrl-C
    bool counts_instructions; // for cpu_take_counts; the CPU device then uses one thread
} DeviceOptions;

// `choice` is auto, cpu, cuda or cuda:N. Only auto falls back, and a notice says why it did.
Device *device_open(const char *choice, const DeviceOptions *options, GError **error);
void device_close(Device *device);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Device, device_close)

// Compiles PTX. PTX that is malformed or unsupported is ERROR_INPUT, with its line.
Module *device_load(Device *device, const char *ptx, GError **error);
// Takes NULL.
void device_unload(Device *device, Module *module);
// A kernel lives as long as its module.
Kernel *device_kernel(Device *device, Module *module, const char *name, GError **error);
// Why a GPU might give other bits for this kernel than this device does, or NULL. It lives as long
// as the kernel.
const char *device_kernel_note(Device *device, const Kernel *kernel);

size_t device_free_bytes(Device *device);
// Aligned to 256 bytes; the contents are undefined.
bool device_allocate(Device *device, size_t bytes, DeviceAddress *address, GError **error);
// Takes 0.
void device_release(Device *device, DeviceAddress address);
bool device_upload(Device *device, DeviceAddress to, const void *from, size_t bytes,
                   GError **error);
// Waits for everything before it.
bool device_download(Device *device, void *to, DeviceAddress from, size_t bytes, GError **error);
// The ranges must not overlap.
bool device_copy(Device *device, DeviceAddress to, DeviceAddress from, size_t bytes,
                 GError **error);
bool device_fill(Device *device, DeviceAddress to, uint8_t byte, size_t bytes, GError **error);

// Waits for everything before it. With `others`, also for all that the rest of the process has
// given the same GPU, on any stream.
bool device_finish(Device *device, bool others, GError **error);

// May return before the kernel ends. A fault is then reported by a later call.
bool device_launch(Device *device, const Launch *launch, GError **error);
// Runs `count` launches back to back and gives their time, without the host's. A GPU starts them
// with a cold cache.
bool device_time(Device *device, const Launch *launches, size_t count, double *microseconds,
                 GError **error);
// Whether heat or power is holding the clock down.
bool device_throttled(Device *device);

// After an error: whether the device can take more work. When it cannot, close it and open anew.
bool device_recover(Device *device);
