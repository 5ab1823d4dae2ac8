// The part of the CUDA Driver API that we use, declared here and found in libcuda at run time. A
// test holds every declaration against the toolkit's header.
#pragma once

#include "support/error.h"

#include <stddef.h>

typedef unsigned DriverStatus;
typedef unsigned long long DriverAddress;
typedef struct CUctx_st *DriverContext;
typedef struct CUmod_st *DriverModule;
typedef struct CUfunc_st *DriverFunction;
typedef struct CUstream_st *DriverStream;
typedef struct CUevent_st *DriverEvent;
typedef struct CUlinkState_st *DriverLink;

// Our name, the toolkit's, and the value.
#define DRIVER_CONSTANTS(X)                                                                        \
    X(DRIVER_SUCCESS, CUDA_SUCCESS, 0)                                                             \
    X(DRIVER_OUT_OF_MEMORY, CUDA_ERROR_OUT_OF_MEMORY, 2)                                           \
    X(DRIVER_NO_BINARY_FOR_GPU, CUDA_ERROR_NO_BINARY_FOR_GPU, 209)                                 \
    X(DRIVER_INVALID_PTX, CUDA_ERROR_INVALID_PTX, 218)                                             \
    X(DRIVER_UNSUPPORTED_PTX_VERSION, CUDA_ERROR_UNSUPPORTED_PTX_VERSION, 222)                     \
    X(DRIVER_NOT_FOUND, CUDA_ERROR_NOT_FOUND, 500)                                                 \
    X(DRIVER_NOT_READY, CUDA_ERROR_NOT_READY, 600)                                                 \
    X(DRIVER_OUT_OF_REGISTERS, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, 701)                            \
    X(DRIVER_MAX_BLOCK, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1)                              \
    X(DRIVER_PROCESSORS, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)                             \
    X(DRIVER_HAS_WATCHDOG, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, 17)                            \
    X(DRIVER_CACHE_BYTES, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 38)                                   \
    X(DRIVER_PROCESSOR_THREADS, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 39)            \
    X(DRIVER_ARCH_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                         \
    X(DRIVER_ARCH_MINOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                         \
    X(DRIVER_ERROR_LOG, CU_JIT_ERROR_LOG_BUFFER, 5)                                                \
    X(DRIVER_ERROR_LOG_BYTES, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6)                               \
    X(DRIVER_NON_BLOCKING, CU_STREAM_NON_BLOCKING, 1)                                              \
    X(DRIVER_INPUT_PTX, CU_JIT_INPUT_PTX, 1)                                                       \
    X(DRIVER_MAP_TO_DEVICE, CU_MEMHOSTALLOC_DEVICEMAP, 2)

// The exported name and the parameters. Each returns a DriverStatus.
#define DRIVER_FUNCTIONS(X)                                                                        \
    X(cuInit, unsigned)                                                                            \
    X(cuDriverGetVersion, int *)                                                                   \
    X(cuGetErrorName, DriverStatus, const char **)                                                 \
    X(cuGetErrorString, DriverStatus, const char **)                                               \
    X(cuDeviceGetCount, int *)                                                                     \
    X(cuDeviceGet, int *, int)                                                                     \
    X(cuDeviceGetName, char *, int, int)                                                           \
    X(cuDeviceGetAttribute, int *, unsigned, int)                                                  \
    X(cuDeviceGetPCIBusId, char *, int, int)                                                       \
    X(cuDevicePrimaryCtxRetain, DriverContext *, int)                                              \
    X(cuDevicePrimaryCtxRelease_v2, int)                                                           \
    X(cuCtxPushCurrent_v2, DriverContext)                                                          \
    X(cuCtxPopCurrent_v2, DriverContext *)                                                         \
    X(cuCtxSynchronize, void)                                                                      \
    X(cuLinkCreate_v2, unsigned, unsigned *, void **, DriverLink *)                                \
    X(cuLinkAddData_v2, DriverLink, unsigned, void *, size_t, const char *, unsigned, unsigned *,  \
      void **)                                                                                     \
    X(cuLinkComplete, DriverLink, void **, size_t *)                                               \
    X(cuLinkDestroy, DriverLink)                                                                   \
    X(cuModuleLoadData, DriverModule *, const void *)                                              \
    X(cuModuleUnload, DriverModule)                                                                \
    X(cuModuleGetFunction, DriverFunction *, DriverModule, const char *)                           \
    X(cuMemGetInfo_v2, size_t *, size_t *)                                                         \
    X(cuMemAlloc_v2, DriverAddress *, size_t)                                                      \
    X(cuMemFree_v2, DriverAddress)                                                                 \
    X(cuMemHostAlloc, void **, size_t, unsigned)                                                   \
    X(cuMemHostGetDevicePointer_v2, DriverAddress *, void *, unsigned)                             \
    X(cuMemFreeHost, void *)                                                                       \
    X(cuMemcpyHtoDAsync_v2, DriverAddress, const void *, size_t, DriverStream)                     \
    X(cuMemcpyDtoHAsync_v2, void *, DriverAddress, size_t, DriverStream)                           \
    X(cuMemcpyDtoDAsync_v2, DriverAddress, DriverAddress, size_t, DriverStream)                    \
    X(cuMemsetD8Async, DriverAddress, unsigned char, size_t, DriverStream)                         \
    X(cuLaunchKernel, DriverFunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,  \
      unsigned, DriverStream, void **, void **)                                                    \
    X(cuStreamCreate, DriverStream *, unsigned)                                                    \
    X(cuStreamDestroy_v2, DriverStream)                                                            \
    X(cuStreamSynchronize, DriverStream)                                                           \
    X(cuStreamQuery, DriverStream)                                                                 \
    X(cuEventCreate, DriverEvent *, unsigned)                                                      \
    X(cuEventDestroy_v2, DriverEvent)                                                              \
    X(cuEventRecord, DriverEvent, DriverStream)                                                    \
    X(cuEventElapsedTime, float *, DriverEvent, DriverEvent)

#define DRIVER_ENUMERATOR(name, theirs, value) name = (value),
enum { DRIVER_CONSTANTS(DRIVER_ENUMERATOR) };

// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is a declarator
#define DRIVER_MEMBER(name, ...) DriverStatus (*name)(__VA_ARGS__);
typedef struct Driver {
    DRIVER_FUNCTIONS(DRIVER_MEMBER)
} Driver;

// Opens and starts the driver, which then stays loaded for the life of the process.
bool driver_open(Driver *driver, GError **error);

// True for success. Anything else is ERROR_ENVIRONMENT: "`what` failed: the driver's words".
bool driver_check(const Driver *driver, DriverStatus status, const char *what, GError **error);

#define DRIVER_CALL(driver, error, name, ...)                                                      \
    driver_check(driver, (driver)->name(__VA_ARGS__), #name, error)
