// Opening a GPU, its memory, and launching and waiting.
#include "harness/device/cuda/cuda.h"

#include "harness/device/cuda/gpu.h"

enum {
    // The driver blocks, beyond any timeout, once about a thousand launches are queued.
    MAX_QUEUED = 256,
    // A wait spins at first, since most are short, and then leaves the core to MPFR.
    SPIN_MICROSECONDS = 1000,
    NAP_MICROSECONDS = 30,
    // A batch for each multiprocessor, which keeps launches equally short on GPUs of any size.
    PROCESSOR_BATCH_BYTES = 24 << 20,
    // A GPU that drives a display kills long launches, and the desktop freezes during them.
    DISPLAY_BATCH_DIVISOR = 8,
    // How long closing waits for work that was cancelled. A batch takes some milliseconds.
    CLOSING_SECONDS = 1,
};

// A stream that a closed device left with a kernel that timed out. No device can use its context
// until that kernel ends.
static struct {
    GMutex lock;
    DriverContext context;
    DriverStream stream;
} abandoned;

static GpuVisit *push_context(Gpu *gpu, GError **error) {
    return GPU_CALL(gpu, error, cuCtxPushCurrent_v2, gpu->context) ? gpu : NULL;
}

bool gpu_check_responsive(const Gpu *gpu, GError **error) {
    return !gpu->stuck ||
           error_set(error, ERROR_ENVIRONMENT, "the GPU is still running a kernel that timed out");
}

GpuVisit *gpu_enter(Gpu *gpu, GError **error) {
    return gpu_check_responsive(gpu, error) ? push_context(gpu, error) : NULL;
}

void gpu_leave(GpuVisit *visit) {
    DriverContext popped;
    GPU_CALL(visit, NULL, cuCtxPopCurrent_v2, &popped);
}

bool gpu_wait(Gpu *gpu, GError **error) {
    int64_t start = g_get_monotonic_time();
    double limit = gpu->options.timeout_seconds;
    DriverStatus status = DRIVER_SUCCESS;
    while (gpu->queued && (status = gpu->driver.cuStreamQuery(gpu->stream)) == DRIVER_NOT_READY) {
        int64_t waited = g_get_monotonic_time() - start;
        if (waited < SPIN_MICROSECONDS)
            continue;
        if (observer_interrupted(&gpu->options.observer))
            return error_set(error, ERROR_INTERRUPTED, "interrupted");
        if (limit > 0 && (double)waited > limit * G_USEC_PER_SEC) {
            gpu->stuck = true;
            return error_set(error, ERROR_ENVIRONMENT, "a kernel did not end within %g s", limit);
        }
        g_usleep(NAP_MICROSECONDS);
    }
    if (!driver_check(&gpu->driver, status, "a kernel", error))
        return false;
    gpu->queued = 0;
    for (guint i = 0; i < gpu->unreleased->len; i++)
        GPU_CALL(gpu, NULL, cuMemFree_v2, g_array_index(gpu->unreleased, DeviceAddress, i));
    g_array_set_size(gpu->unreleased, 0);
    return gpu_unload_retired(gpu, error);
}

// Counts one more piece of work, after waiting if the queue is long.
static bool make_room(Gpu *gpu, GError **error) {
    if (gpu->queued >= MAX_QUEUED && !gpu_wait(gpu, error))
        return false;
    gpu->queued++;
    return true;
}

static size_t gpu_free_bytes(Device *device) {
    Gpu *gpu = (Gpu *)device;
    size_t available = 0, total = 0;
    g_autoptr(GpuVisit) visit = gpu_enter(gpu, NULL);
    bool known = visit && GPU_CALL(gpu, NULL, cuMemGetInfo_v2, &available, &total);
    return known ? available : 0;
}

static bool gpu_allocate(Device *device, size_t bytes, DeviceAddress *address, GError **error) {
    Gpu *gpu = (Gpu *)device;
    g_autoptr(GpuVisit) visit = gpu_enter(gpu, error);
    if (!visit)
        return false;
    DriverAddress allocated = 0;
    DriverStatus status = gpu->driver.cuMemAlloc_v2(&allocated, bytes);
    if (status == DRIVER_OUT_OF_MEMORY)
        return error_set(error, ERROR_ENVIRONMENT,
                         "the GPU is out of memory: %zu MiB are needed and %zu MiB are free",
                         ((bytes - 1) >> 20) + 1, gpu_free_bytes(device) >> 20);
    if (!driver_check(&gpu->driver, status, "cuMemAlloc", error))
        return false;
    *address = allocated;
    return true;
}

// After a fault the memory goes with the context, and the next call reports the fault. The driver's
// own frees and copies to the host wait too, but with no way out, so gpu_wait comes first.
static void gpu_release(Device *device, DeviceAddress address) {
    Gpu *gpu = (Gpu *)device;
    g_autoptr(GpuVisit) visit = gpu_enter(gpu, NULL);
    if (!visit)
        return;
    g_autoptr(GError) error = NULL;
    if (gpu_wait(gpu, &error))
        GPU_CALL(gpu, NULL, cuMemFree_v2, address);
    else if (error->code == ERROR_INTERRUPTED)
        g_array_append_val(gpu->unreleased, address);
}

static bool gpu_upload(Device *device, DeviceAddress to, const void *from, size_t bytes,
                       GError **error) {
    Gpu *gpu = (Gpu *)device;
    g_autoptr(GpuVisit) visit = gpu_enter(gpu, error);
    return visit && gpu_wait(gpu, error) &&
           GPU_CALL(gpu, error, cuMemcpyHtoDAsync_v2, to, from, bytes, gpu->stream) &&
           GPU_CALL(gpu, error, cuStreamSynchronize, gpu->stream);
}

static bool gpu_download(Device *device, void *to, DeviceAddress from, size_t bytes,
                         GError **error) {
    Gpu *gpu = (Gpu *)device;
    g_autoptr(GpuVisit) visit = gpu_enter(gpu, error);
    return visit && gpu_wait(gpu, error) &&
           GPU_CALL(gpu, error, cuMemcpyDtoHAsync_v2, to, from, bytes, gpu->stream) &&
           GPU_CALL(gpu, error, cuStreamSynchronize, gpu->stream);
}

static bool gpu_copy(Device *device, DeviceAddress to, DeviceAddress from, size_t bytes,
                     GError **error) {
    Gpu *gpu = (Gpu *)device;
    g_autoptr(GpuVisit) visit = gpu_enter(gpu, error);
    return visit && make_room(gpu, error) &&
           GPU_CALL(gpu, error, cuMemcpyDtoDAsync_v2, to, from, bytes, gpu->stream);
}

static bool gpu_fill(Device *device, DeviceAddress to, uint8_t byte, size_t bytes, GError **error) {
    Gpu *gpu = (Gpu *)device;
    g_autoptr(GpuVisit) visit = gpu_enter(gpu, error);
    return visit && make_room(gpu, error) &&
           GPU_CALL(gpu, error, cuMemsetD8Async, to, byte, bytes, gpu->stream);
}

static bool gpu_finish(Device *device, bool others, GError **error) {
    Gpu *gpu = (Gpu *)device;
    g_autoptr(GpuVisit) visit = gpu_enter(gpu, error);
    return visit && gpu_wait(gpu, error) &&
           (!others ||
            driver_check(&gpu->driver, gpu->driver.cuCtxSynchronize(), "a kernel", error));
}

bool gpu_queue(Gpu *gpu, const Launch *launch, GError **error) {
    gpu->queued++;
    DriverStatus status = gpu->driver.cuLaunchKernel(
        (DriverFunction)launch->kernel, launch->groups, 1, 1, launch->block, 1, 1,
        launch->shared_bytes, gpu->stream, launch->arguments, NULL);
    if (status == DRIVER_OUT_OF_REGISTERS)
        return error_set(error, ERROR_INPUT, "the GPU has too few registers for %u such threads",
                         launch->block);
    return driver_check(&gpu->driver, status, "cuLaunchKernel", error);
}

static bool gpu_launch(Device *device, const Launch *launch, GError **error) {
    Gpu *gpu = (Gpu *)device;
    g_autoptr(GpuVisit) visit = gpu_enter(gpu, error);
    return visit && (gpu->queued < MAX_QUEUED || gpu_wait(gpu, error)) &&
           gpu_queue(gpu, launch, error);
}

static bool is_busy(Gpu *gpu, DriverStream stream) {
    return gpu->driver.cuStreamQuery(stream) == DRIVER_NOT_READY;
}

// A fault spoils the context for good; a kernel that timed out may have ended since.
static bool gpu_recover(Device *device) {
    Gpu *gpu = (Gpu *)device;
    g_autoptr(GpuVisit) visit = push_context(gpu, NULL);
    if (!visit || (gpu->stuck && is_busy(gpu, gpu->stream)))
        return false;
    gpu->stuck = false;
    gpu->queued++;
    return gpu_wait(gpu, NULL);
}

// Gives back what the device holds in the context, which may outlive it. That would wait for a
// kernel that is still running, so then it is false, and all is left for the process's exit to end.
static bool leave_context(Gpu *gpu) {
    g_autoptr(GpuVisit) visit = push_context(gpu, NULL);
    gpu->options.timeout_seconds = CLOSING_SECONDS;
    gpu->options.observer = (Observer){0};
    bool idle = visit && gpu_recover(&gpu->device);
    stopwatch_free(gpu, g_steal_pointer(&gpu->stopwatch), idle);
    if (visit && is_busy(gpu, gpu->stream)) {
        g_mutex_lock(&abandoned.lock);
        abandoned.context = gpu->context;
        abandoned.stream = gpu->stream;
        g_mutex_unlock(&abandoned.lock);
        return false;
    }
    gpu_unload_retired(gpu, NULL);
    GPU_CALL(gpu, NULL, cuStreamDestroy_v2, gpu->stream);
    return true;
}

static void gpu_close(Device *device) {
    Gpu *gpu = (Gpu *)device;
    if (gpu->context && (!gpu->stream || leave_context(gpu)))
        GPU_CALL(gpu, NULL, cuDevicePrimaryCtxRelease_v2, gpu->handle);
    throttle_free(gpu->throttle);
    g_ptr_array_unref(gpu->retired);
    g_array_unref(gpu->unreleased);
    pthread_mutex_destroy(&gpu->retired_lock);
    g_free(gpu);
}

static const DeviceMethods methods = {
    .close = gpu_close,
    .load = gpu_load,
    .unload = gpu_unload,
    .kernel = gpu_kernel,
    .free_bytes = gpu_free_bytes,
    .allocate = gpu_allocate,
    .release = gpu_release,
    .upload = gpu_upload,
    .download = gpu_download,
    .copy = gpu_copy,
    .finish = gpu_finish,
    .fill = gpu_fill,
    .launch = gpu_launch,
    .time = gpu_time,
    .throttled = gpu_throttled,
    .recover = gpu_recover,
};

static bool read_attribute(Gpu *gpu, unsigned attribute, int *value, GError **error) {
    return GPU_CALL(gpu, error, cuDeviceGetAttribute, value, attribute, gpu->handle);
}

static bool describe(Gpu *gpu, GError **error) {
    DeviceInfo *info = &gpu->device.info;
    int major, minor, threads, cache, watchdog, version;
    size_t available, total;
    if (!GPU_CALL(gpu, error, cuDeviceGetName, info->name, sizeof info->name, gpu->handle) ||
        !GPU_CALL(gpu, error, cuDriverGetVersion, &version) ||
        !GPU_CALL(gpu, error, cuMemGetInfo_v2, &available, &total) ||
        !read_attribute(gpu, DRIVER_ARCH_MAJOR, &major, error) ||
        !read_attribute(gpu, DRIVER_ARCH_MINOR, &minor, error) ||
        !read_attribute(gpu, DRIVER_MAX_BLOCK, &info->max_block, error) ||
        !read_attribute(gpu, DRIVER_PROCESSORS, &info->processors, error) ||
        !read_attribute(gpu, DRIVER_PROCESSOR_THREADS, &threads, error) ||
        !read_attribute(gpu, DRIVER_CACHE_BYTES, &cache, error) ||
        !read_attribute(gpu, DRIVER_HAS_WATCHDOG, &watchdog, error))
        return false;
    info->timeout_seconds = gpu->options.timeout_seconds;
    info->is_cuda = info->times_a_gpu = true;
    info->arch = major * 10 + minor;
    info->resident_threads = (size_t)info->processors * threads;
    info->cache_bytes = cache;
    size_t batch = (size_t)info->processors * PROCESSOR_BATCH_BYTES;
    info->batch_bytes = MIN(watchdog ? batch / DISPLAY_BATCH_DIVISOR : batch, available / 4);
    g_snprintf(info->description, sizeof info->description, "%s (sm_%d, %d SMs, %.0f GiB)",
               info->name, info->arch, info->processors, (double)total / (1 << 30));
    g_snprintf(info->driver, sizeof info->driver, "CUDA %d.%d", version / 1000,
               version % 1000 / 10);
    return true;
}

static int count_gpus(Driver *driver, GError **error) {
    int count = 0;
    if (!driver_open(driver, error) || !DRIVER_CALL(driver, error, cuDeviceGetCount, &count))
        return 0;
    if (count == 0)
        error_format(error, ERROR_ENVIRONMENT, "the NVIDIA driver shows no GPU");
    return count;
}

int cuda_count(GError **error) {
    Driver driver;
    return count_gpus(&driver, error);
}

static bool start(Gpu *gpu, int ordinal, GError **error) {
    int count = count_gpus(&gpu->driver, error);
    if (count == 0)
        return false;
    if (ordinal >= count)
        return error_set(error, ERROR_ENVIRONMENT, "there is no cuda:%d: the last GPU is cuda:%d",
                         ordinal, count - 1);
    if (!GPU_CALL(gpu, error, cuDeviceGet, &gpu->handle, ordinal) ||
        !GPU_CALL(gpu, error, cuDevicePrimaryCtxRetain, &gpu->context, gpu->handle))
        return false;
    gpu->device.info.cuda_ordinal = ordinal;
    g_autoptr(GpuVisit) visit = gpu_enter(gpu, error);
    if (!visit)
        return false;
    g_mutex_lock(&abandoned.lock);
    gpu->stuck = abandoned.context == gpu->context && is_busy(gpu, abandoned.stream);
    g_mutex_unlock(&abandoned.lock);
    return gpu_check_responsive(gpu, error) &&
           GPU_CALL(gpu, error, cuStreamCreate, &gpu->stream, DRIVER_NON_BLOCKING) &&
           describe(gpu, error);
}

Device *cuda_open(int ordinal, const DeviceOptions *options, GError **error) {
    Gpu *gpu = g_new0(Gpu, 1);
    gpu->device.methods = &methods;
    gpu->options = *options;
    gpu->unreleased = g_array_new(false, false, sizeof(DeviceAddress));
    gpu->retired = g_ptr_array_new();
    pthread_mutex_init(&gpu->retired_lock, NULL);
    if (start(gpu, ordinal, error))
        return &gpu->device;
    gpu_close(&gpu->device);
    return NULL;
}
