// Buffers and kernels on one OpenCL device, in a worker process that starts when it is first
// needed. A kernel that crashes or never ends is an ERROR_FAULT, and ends that process alone. For
// one thread at a time.
#pragma once

#include "harness/device/device.h"
#include "harness/device/opencl/devices.h"

typedef struct OpenclConnection OpenclConnection;

// Buffers are numbered from 0. One that was never reserved is a null pointer to a kernel.
enum { OPENCL_BUFFERS = 32, OPENCL_MOST_ARGUMENTS = 64 };

// The workers and the device must outlive it.
OpenclConnection *opencl_connection_new(Workers *workers, const OpenclDevice *device,
                                        double timeout_seconds);
// Takes NULL.
void opencl_connection_free(OpenclConnection *connection);

// Makes a buffer at least this large. If it has to grow, its contents are lost.
bool opencl_reserve(OpenclConnection *connection, int buffer, size_t bytes, GError **error);

// Copies from another device to the start of a buffer, which it reserves; and back.
bool opencl_write(OpenclConnection *connection, int buffer, Device *source, DeviceAddress from,
                  size_t bytes, GError **error);
bool opencl_read(OpenclConnection *connection, int buffer, Device *target, DeviceAddress to,
                 size_t bytes, GError **error);

// Copies the start of one buffer to another, which it reserves.
bool opencl_copy(OpenclConnection *connection, int to, int from, size_t bytes, GError **error);

typedef struct OpenclArgument {
    bool is_buffer; // else it is a ulong
    uint64_t value;
} OpenclArgument;

typedef struct OpenclLaunch {
    uint32_t groups, block;
    uint32_t argument_count;
    OpenclArgument arguments[OPENCL_MOST_ARGUMENTS];
} OpenclLaunch;

typedef struct OpenclProgram {
    const char *source, *options;
    const char *folder; // an absolute path, or "."; the compiler runs there
    const char *kernel_name;
} OpenclProgram;

// Builds a program, unless the connection has one of that source and those options, and gives the
// number of its kernel. One that does not compile is ERROR_INPUT, with the build log.
bool opencl_build(OpenclConnection *connection, const OpenclProgram *program, uint32_t *kernel,
                  GError **error);

// Runs a kernel to its end. Unless `microseconds` is NULL it is timed by its profiling event, and a
// GPU starts it with a cold cache. A shape that the device refuses is ERROR_INPUT.
bool opencl_launch(OpenclConnection *connection, uint32_t kernel, const OpenclLaunch *launch,
                   double *microseconds, GError **error);
