#include "harness/device/opencl/loader.h"

#include <dlfcn.h>
#include <string.h>

#define LOADER_SYMBOL(result, name, ...) {#name, offsetof(Loader, name)},
static const struct {
    const char *name;
    size_t offset;
} symbols[] = {LOADER_FUNCTIONS(LOADER_SYMBOL)};

// A platform that fails to answer has no devices, and does not hide the others.
static void list_devices(Loader *loader) {
    const uint64_t every_type = 0xffffffff;
    ClPlatform platforms[LOADER_MOST_DEVICES];
    uint32_t count = 0;
    if (loader->clGetPlatformIDs(LOADER_MOST_DEVICES, platforms, &count) != 0)
        return;
    for (uint32_t i = 0; i < MIN(count, LOADER_MOST_DEVICES); i++) {
        uint32_t room = LOADER_MOST_DEVICES - loader->device_count, found = 0;
        if (loader->clGetDeviceIDs(platforms[i], every_type, room,
                                   loader->devices + loader->device_count, &found) == 0)
            for (uint32_t k = 0; k < MIN(found, room); k++)
                loader->platforms[loader->device_count++] = platforms[i];
    }
}

bool loader_open(Loader *loader, GError **error) {
    void *library = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return error_set(error, ERROR_ENVIRONMENT,
                         "no OpenCL loader: install ocl-icd-libopencl1 (%s)", dlerror());
    for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++) {
        void *function = dlsym(library, symbols[i].name);
        if (!function)
            return error_set(error, ERROR_ENVIRONMENT,
                             "the OpenCL loader lacks %s: install one for OpenCL 1.2 or newer",
                             symbols[i].name);
        memcpy((char *)loader + symbols[i].offset, &function, sizeof function);
    }
    list_devices(loader);
    return loader->device_count > 0 ||
           error_set(error, ERROR_ENVIRONMENT,
                     "no OpenCL platform has a device: install your GPU's, or pocl-opencl-icd, or "
                     "set OCL_ICD_VENDORS to a folder of .icd files");
}

bool loader_check(int32_t status, const char *call, GError **error) {
    return status == 0 ||
           error_set(error, ERROR_ENVIRONMENT, "%s failed with OpenCL error %d", call, status);
}
