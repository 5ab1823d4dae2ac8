// The part of OpenCL 1.2 that we use, declared here and found in the ICD loader at run time. A test
// holds every declaration against Khronos's header.
#pragma once

#include "support/error.h"

#include <stddef.h>
#include <stdint.h>

// NOLINTBEGIN(bugprone-reserved-identifier): these are the header's own tags
typedef struct _cl_platform_id *ClPlatform;
typedef struct _cl_device_id *ClDevice;
typedef struct _cl_context *ClContext;
typedef struct _cl_command_queue *ClQueue;
typedef struct _cl_mem *ClBuffer;
typedef struct _cl_program *ClProgram;
typedef struct _cl_kernel *ClKernel;
typedef struct _cl_event *ClEvent;
// NOLINTEND(bugprone-reserved-identifier)

// Each is the header's constant, with OPENCL_ for its CL_.
#define LOADER_CONSTANTS(X)                                                                        \
    X(OUT_OF_RESOURCES, -5)                                                                        \
    X(BUILD_PROGRAM_FAILURE, -11)                                                                  \
    X(INVALID_WORK_GROUP_SIZE, -54)                                                                \
    X(INVALID_WORK_ITEM_SIZE, -55)                                                                 \
    X(PLATFORM_VERSION, 0x901)                                                                     \
    X(PLATFORM_NAME, 0x902)                                                                        \
    X(PLATFORM_ICD_SUFFIX_KHR, 0x920)                                                              \
    X(DEVICE_TYPE, 0x1000)                                                                         \
    X(DEVICE_MAX_COMPUTE_UNITS, 0x1002)                                                            \
    X(DEVICE_MAX_WORK_GROUP_SIZE, 0x1004)                                                          \
    X(DEVICE_MAX_MEM_ALLOC_SIZE, 0x1010)                                                           \
    X(DEVICE_SINGLE_FP_CONFIG, 0x101b)                                                             \
    X(DEVICE_GLOBAL_MEM_CACHE_SIZE, 0x101e)                                                        \
    X(DEVICE_GLOBAL_MEM_SIZE, 0x101f)                                                              \
    X(DEVICE_NAME, 0x102b)                                                                         \
    X(DRIVER_VERSION, 0x102d)                                                                      \
    X(DEVICE_PROFILE, 0x102e)                                                                      \
    X(DEVICE_EXTENSIONS, 0x1030)                                                                   \
    X(DEVICE_DOUBLE_FP_CONFIG, 0x1032)                                                             \
    X(DEVICE_HALF_FP_CONFIG, 0x1033)                                                               \
    X(DEVICE_TYPE_CPU, 2)                                                                          \
    X(FP_DENORM, 1)                                                                                \
    X(FP_INF_NAN, 2)                                                                               \
    X(FP_ROUND_TO_NEAREST, 4)                                                                      \
    X(QUEUE_PROFILING_ENABLE, 2)                                                                   \
    X(MEM_READ_WRITE, 1)                                                                           \
    X(PROGRAM_BUILD_LOG, 0x1183)                                                                   \
    X(PROFILING_COMMAND_START, 0x1282)                                                             \
    X(PROFILING_COMMAND_END, 0x1283)

// What ends the parameters of a query, and of a command.
#define LOADER_QUERY uint32_t, size_t, void *, size_t *
#define LOADER_EVENTS uint32_t, const ClEvent *, ClEvent *

// The result, the exported name and the parameters.
#define LOADER_FUNCTIONS(X)                                                                        \
    X(int32_t, clGetPlatformIDs, uint32_t, ClPlatform *, uint32_t *)                               \
    X(int32_t, clGetPlatformInfo, ClPlatform, LOADER_QUERY)                                        \
    X(int32_t, clGetDeviceIDs, ClPlatform, uint64_t, uint32_t, ClDevice *, uint32_t *)             \
    X(int32_t, clGetDeviceInfo, ClDevice, LOADER_QUERY)                                            \
    X(ClContext, clCreateContext, const intptr_t *, uint32_t, const ClDevice *,                    \
      void (*)(const char *, const void *, size_t, void *), void *, int32_t *)                     \
    X(ClQueue, clCreateCommandQueue, ClContext, ClDevice, uint64_t, int32_t *)                     \
    X(ClBuffer, clCreateBuffer, ClContext, uint64_t, size_t, void *, int32_t *)                    \
    X(int32_t, clReleaseMemObject, ClBuffer)                                                       \
    X(ClProgram, clCreateProgramWithSource, ClContext, uint32_t, const char **, const size_t *,    \
      int32_t *)                                                                                   \
    X(int32_t, clBuildProgram, ClProgram, uint32_t, const ClDevice *, const char *,                \
      void (*)(ClProgram, void *), void *)                                                         \
    X(int32_t, clGetProgramBuildInfo, ClProgram, ClDevice, LOADER_QUERY)                           \
    X(ClKernel, clCreateKernel, ClProgram, const char *, int32_t *)                                \
    X(int32_t, clSetKernelArg, ClKernel, uint32_t, size_t, const void *)                           \
    X(int32_t, clEnqueueNDRangeKernel, ClQueue, ClKernel, uint32_t, const size_t *,                \
      const size_t *, const size_t *, LOADER_EVENTS)                                               \
    X(int32_t, clEnqueueWriteBuffer, ClQueue, ClBuffer, uint32_t, size_t, size_t, const void *,    \
      LOADER_EVENTS)                                                                               \
    X(int32_t, clEnqueueReadBuffer, ClQueue, ClBuffer, uint32_t, size_t, size_t, void *,           \
      LOADER_EVENTS)                                                                               \
    X(int32_t, clEnqueueCopyBuffer, ClQueue, ClBuffer, ClBuffer, size_t, size_t, size_t,           \
      LOADER_EVENTS)                                                                               \
    X(int32_t, clEnqueueFillBuffer, ClQueue, ClBuffer, const void *, size_t, size_t, size_t,       \
      LOADER_EVENTS)                                                                               \
    X(int32_t, clWaitForEvents, uint32_t, const ClEvent *)                                         \
    X(int32_t, clGetEventProfilingInfo, ClEvent, LOADER_QUERY)                                     \
    X(int32_t, clReleaseEvent, ClEvent)

#define LOADER_ENUMERATOR(name, value) OPENCL_##name = (value),
enum { LOADER_CONSTANTS(LOADER_ENUMERATOR) };

enum { LOADER_MOST_DEVICES = 64 };

// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is a declarator
#define LOADER_MEMBER(result, name, ...) result (*name)(__VA_ARGS__);
typedef struct Loader {
    LOADER_FUNCTIONS(LOADER_MEMBER)
    // The devices of all platforms, in the loader's order.
    ClDevice devices[LOADER_MOST_DEVICES];
    ClPlatform platforms[LOADER_MOST_DEVICES]; // of each device
    uint32_t device_count;
} Loader;

// Opens the loader, and with it every platform, for the life of the process. It is an error if
// there is no device.
bool loader_open(Loader *loader, GError **error);

// True for a status of 0. Any other is ERROR_ENVIRONMENT, with the name of the call.
bool loader_check(int32_t status, const char *call, GError **error);

#define LOADER_CALL(loader, error, name, ...)                                                      \
    loader_check((loader)->name(__VA_ARGS__), #name, error)
