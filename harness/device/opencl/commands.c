#include "harness/device/opencl/commands.h"

#include "harness/device/opencl/loader.h"

#include <errno.h>
#include <unistd.h>

enum {
    // NVIDIA's platform gives the size of its first-level caches, so at least this is assumed.
    LEAST_CACHE_BYTES = 64 << 20,
    EVICT_CACHES = 3, // replacement is not strictly by age, so one cache's worth is too little
    MOST_LOG_BYTES = 8000,
};

// It only reads, so it leaves no dirty lines to be written back on the timed kernel's time. The
// buffer is never 0, so its store never happens.
static const char evict_source[] = "kernel void evict(global uint4 *words) {\n"
                                   "    uint4 word = words[get_global_id(0)];\n"
                                   "    if ((word.x | word.y | word.z | word.w) == 0)\n"
                                   "        words[0] = 1;\n"
                                   "}\n";

// All that a worker has, from one task to the next. It is released by the worker's end.
static struct {
    OpenclBoard *board;
    Loader loader;
    ClDevice device;
    ClContext context;
    ClQueue queue;
    ClBuffer buffers[OPENCL_BUFFERS];
    GPtrArray *kernels;
    ClKernel evict;
    size_t evict_threads;
} held;

#define CALL(name, ...) LOADER_CALL(&held.loader, error, name, __VA_ARGS__)

static bool open_device(GError **error) {
    worker_blame(ERROR_ENVIRONMENT, "the OpenCL platform failed");
    if (!loader_open(&held.loader, error))
        return false;
    int32_t status = 0;
    held.kernels = g_ptr_array_new();
    held.device = held.loader.devices[held.board->device.ordinal];
    held.context = held.loader.clCreateContext(NULL, 1, &held.device, NULL, NULL, &status);
    if (!loader_check(status, "clCreateContext", error))
        return false;
    held.queue = held.loader.clCreateCommandQueue(held.context, held.device,
                                                  OPENCL_QUEUE_PROFILING_ENABLE, &status);
    return loader_check(status, "clCreateCommandQueue", error);
}

static bool allocate(ClBuffer *buffer, size_t bytes, GError **error) {
    if (*buffer && !CALL(clReleaseMemObject, *buffer))
        return false;
    int32_t status = 0;
    *buffer = held.loader.clCreateBuffer(held.context, OPENCL_MEM_READ_WRITE, bytes, NULL, &status);
    return loader_check(status, "clCreateBuffer", error);
}

static void report_log(ClProgram program, GError **error) {
    size_t size = 0;
    held.loader.clGetProgramBuildInfo(program, held.device, OPENCL_PROGRAM_BUILD_LOG, 0, NULL,
                                      &size);
    g_autofree char *log = g_malloc0(size + 1);
    held.loader.clGetProgramBuildInfo(program, held.device, OPENCL_PROGRAM_BUILD_LOG, size, log,
                                      NULL);
    error_format(error, ERROR_INPUT, "it does not compile for %s. The build log:\n%.*s",
                 held.board->device.name, MOST_LOG_BYTES, g_strstrip(log));
}

static ClKernel build(const char *source, const char *options, const char *name, GError **error) {
    int32_t status = 0;
    ClProgram program =
        held.loader.clCreateProgramWithSource(held.context, 1, &source, NULL, &status);
    if (!loader_check(status, "clCreateProgramWithSource", error))
        return NULL;
    status = held.loader.clBuildProgram(program, 1, &held.device, options, NULL, NULL);
    if (status == OPENCL_BUILD_PROGRAM_FAILURE) {
        report_log(program, error);
        return NULL;
    }
    if (!loader_check(status, "clBuildProgram", error))
        return NULL;
    ClKernel kernel = held.loader.clCreateKernel(program, name, &status);
    return loader_check(status, "clCreateKernel", error) ? kernel : NULL;
}

GVariant *opencl_build_task(GVariant *request, GError **error) {
    const char *source = NULL, *options = NULL, *folder = NULL, *name = NULL;
    g_variant_get(request, "(^&ay^&ay^&ay^&ay)", &source, &options, &folder, &name);
    if (chdir(folder) != 0) {
        error_format(error, ERROR_INPUT, "cannot enter %s: %s", folder, g_strerror(errno));
        return NULL;
    }
    worker_blame(ERROR_ENVIRONMENT, "the OpenCL compiler failed");
    ClKernel kernel = build(source, options, name, error);
    if (!kernel)
        return NULL;
    g_ptr_array_add(held.kernels, kernel);
    return g_variant_new_uint32(held.kernels->len - 1);
}

static bool prepare_eviction(GError **error) {
    const OpenclDevice *device = &held.board->device;
    uint64_t wanted = EVICT_CACHES * MAX(device->cache_bytes, LEAST_CACHE_BYTES);
    size_t bytes = MIN(wanted, device->buffer_bytes / 2) >> 20 << 20;
    ClBuffer buffer = NULL;
    held.evict_threads = bytes / 16;
    held.evict = build(evict_source, "", "evict", error);
    return held.evict && allocate(&buffer, bytes, error) &&
           CALL(clEnqueueFillBuffer, held.queue, buffer, &(uint32_t){1}, sizeof(uint32_t), 0, bytes,
                0, NULL, NULL) &&
           CALL(clSetKernelArg, held.evict, 0, sizeof(ClBuffer), (void *)&buffer);
}

static bool evict(GError **error) {
    return (held.evict || prepare_eviction(error)) &&
           CALL(clEnqueueNDRangeKernel, held.queue, held.evict, 1, NULL, &held.evict_threads, NULL,
                0, NULL, NULL);
}

static bool set_arguments(ClKernel kernel, const OpenclLaunch *launch, GError **error) {
    for (uint32_t i = 0; i < launch->argument_count; i++) {
        const OpenclArgument *argument = &launch->arguments[i];
        if (argument->is_buffer
                ? !CALL(clSetKernelArg, kernel, i, sizeof(ClBuffer),
                        (void *)&held.buffers[argument->value])
                : !CALL(clSetKernelArg, kernel, i, sizeof argument->value, &argument->value))
            return false;
    }
    return true;
}

static bool read_clock(ClEvent event, uint32_t query, uint64_t *nanoseconds, GError **error) {
    return CALL(clGetEventProfilingInfo, event, query, sizeof *nanoseconds, nanoseconds, NULL);
}

static bool launch_kernel(OpenclBoard *board, GError **error) {
    ClKernel kernel = held.kernels->pdata[board->kernel];
    if (!set_arguments(kernel, &board->launch, error) ||
        (board->timed && !board->device.is_cpu && !evict(error)))
        return false;
    worker_blame(ERROR_FAULT, "the kernel failed");
    size_t block = board->launch.block, threads = block * board->launch.groups;
    ClEvent event = NULL;
    int32_t status = held.loader.clEnqueueNDRangeKernel(held.queue, kernel, 1, NULL, &threads,
                                                        &block, 0, NULL, &event);
    if (status == OPENCL_INVALID_WORK_GROUP_SIZE || status == OPENCL_INVALID_WORK_ITEM_SIZE ||
        status == OPENCL_OUT_OF_RESOURCES)
        return error_set(error, ERROR_INPUT, "the device cannot run this kernel in groups of %zu",
                         block);
    if (!loader_check(status, "clEnqueueNDRangeKernel", error))
        return false;
    status = held.loader.clWaitForEvents(1, &event);
    if (status != 0)
        return error_set(error, ERROR_FAULT, "the kernel failed with OpenCL error %d", status);
    uint64_t start = 0, end = 0;
    if (!read_clock(event, OPENCL_PROFILING_COMMAND_START, &start, error) ||
        !read_clock(event, OPENCL_PROFILING_COMMAND_END, &end, error))
        return false;
    board->microseconds = (double)MAX(end - start, 1) / 1000;
    return CALL(clReleaseEvent, event);
}

static bool carry_out(OpenclBoard *board, GError **error) {
    ClBuffer *buffer = &held.buffers[board->buffer];
    switch (board->verb) {
    case OPENCL_OPEN:
        return open_device(error);
    case OPENCL_RESERVE:
        return allocate(buffer, board->bytes, error);
    case OPENCL_WRITE:
        return CALL(clEnqueueWriteBuffer, held.queue, *buffer, true, board->offset, board->bytes,
                    board->window, 0, NULL, NULL);
    case OPENCL_READ:
        return CALL(clEnqueueReadBuffer, held.queue, *buffer, true, board->offset, board->bytes,
                    board->window, 0, NULL, NULL);
    case OPENCL_COPY:
        return CALL(clEnqueueCopyBuffer, held.queue, held.buffers[board->source], *buffer, 0, 0,
                    board->bytes, 0, NULL, NULL);
    default:
        return launch_kernel(board, error);
    }
}

GVariant *opencl_command_task(GVariant *request G_GNUC_UNUSED, GError **error) {
    if (!held.board)
        held.board = worker_memory(error);
    return held.board && carry_out(held.board, error) ? g_variant_new("()") : NULL;
}
