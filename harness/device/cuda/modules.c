// Compiling and loading PTX on a GPU.
#include "harness/device/cuda/gpu.h"

#include <string.h>

enum { LOG_BYTES = 4096 };

// Turns a failure to compile into one line, from the first line of the compiler's log.
static bool check_compiled(const Gpu *gpu, DriverStatus status, char *log, GError **error) {
    if (status == DRIVER_SUCCESS)
        return true;
    log[strcspn(log, "\n")] = '\0';
    const char *line = strstr(log, "line ");
    const char *cause = line ? line : log;
    if (status == DRIVER_UNSUPPORTED_PTX_VERSION)
        return error_set(error, ERROR_ENVIRONMENT,
                         "the NVIDIA driver (%s) is too old for this PTX: %s",
                         gpu->device.info.driver, cause);
    if (status == DRIVER_INVALID_PTX || status == DRIVER_NO_BINARY_FOR_GPU || *log)
        return error_set(error, ERROR_INPUT, "the driver cannot compile this PTX for sm_%d%s%s",
                         gpu->device.info.arch, *cause ? ": " : "", cause);
    return driver_check(&gpu->driver, status, "compiling PTX", error);
}

// The linker compiles apart from the context, so threads compile side by side and beside running
// kernels; only the finished machine code is loaded.
Module *gpu_load(Device *device, const char *ptx, GError **error) {
    Gpu *gpu = (Gpu *)device;
    const Driver *driver = &gpu->driver;
    char log[LOG_BYTES] = "";
    unsigned options[] = {DRIVER_ERROR_LOG, DRIVER_ERROR_LOG_BYTES};
    void *values[] = {log, (void *)(sizeof log - 1)};
    DriverLink link = NULL;
    g_autoptr(GpuVisit) visit = gpu_enter(gpu, error);
    if (!visit ||
        !GPU_CALL(gpu, error, cuLinkCreate_v2, G_N_ELEMENTS(options), options, values, &link))
        return NULL;
    void *image = NULL;
    size_t image_bytes = 0;
    DriverStatus status = driver->cuLinkAddData_v2(link, DRIVER_INPUT_PTX, (void *)ptx,
                                                   strlen(ptx) + 1, "ptx", 0, NULL, NULL);
    if (status == DRIVER_SUCCESS)
        status = driver->cuLinkComplete(link, &image, &image_bytes);
    DriverModule module = NULL;
    bool loaded = check_compiled(gpu, status, log, error) && gpu_check_responsive(gpu, error) &&
                  GPU_CALL(gpu, error, cuModuleLoadData, &module, image);
    if (GPU_CALL(gpu, loaded ? error : NULL, cuLinkDestroy, link) && loaded)
        return (Module *)module;
    device_unload(device, (Module *)module);
    return NULL;
}

// Its kernels may still be queued, and this may not be the thread that can wait for them.
void gpu_unload(Device *device, Module *module) {
    Gpu *gpu = (Gpu *)device;
    pthread_mutex_lock(&gpu->retired_lock);
    g_ptr_array_add(gpu->retired, module);
    pthread_mutex_unlock(&gpu->retired_lock);
}

bool gpu_unload_retired(Gpu *gpu, GError **error) {
    pthread_mutex_lock(&gpu->retired_lock);
    size_t count = 0;
    g_autofree void **modules = g_ptr_array_steal(gpu->retired, &count);
    pthread_mutex_unlock(&gpu->retired_lock);
    for (size_t i = 0; i < count; i++)
        if (!GPU_CALL(gpu, error, cuModuleUnload, modules[i]))
            return false;
    return true;
}

Kernel *gpu_kernel(Device *device, Module *module, const char *name, GError **error) {
    Gpu *gpu = (Gpu *)device;
    g_autoptr(GpuVisit) visit = gpu_enter(gpu, error);
    if (!visit)
        return NULL;
    DriverFunction function = NULL;
    DriverStatus status = gpu->driver.cuModuleGetFunction(&function, (DriverModule)module, name);
    if (status == DRIVER_NOT_FOUND) {
        error_format(error, ERROR_INPUT, "the PTX has no kernel named '%s'", name);
        return NULL;
    }
    return driver_check(&gpu->driver, status, "cuModuleGetFunction", error) ? (Kernel *)function
                                                                            : NULL;
}
