#include "harness/device/cuda/driver.h"

#include <dlfcn.h>
#include <string.h>

#define DRIVER_SYMBOL(name, ...) {#name, offsetof(Driver, name)},
static const struct {
    const char *name;
    size_t offset;
} symbols[] = {DRIVER_FUNCTIONS(DRIVER_SYMBOL)};

bool driver_open(Driver *driver, GError **error) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return error_set(error, ERROR_ENVIRONMENT, "no NVIDIA driver (%s)", dlerror());
    for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++) {
        void *function = dlsym(library, symbols[i].name);
        if (!function)
            return error_set(error, ERROR_ENVIRONMENT,
                             "the NVIDIA driver lacks %s: install one for CUDA 11 or newer",
                             symbols[i].name);
        memcpy((char *)driver + symbols[i].offset, &function, sizeof function);
    }
    return driver_check(driver, driver->cuInit(0), "starting the NVIDIA driver", error);
}

bool driver_check(const Driver *driver, DriverStatus status, const char *what, GError **error) {
    if (status == DRIVER_SUCCESS)
        return true;
    const char *name = NULL, *words = NULL;
    if (driver->cuGetErrorName(status, &name) != DRIVER_SUCCESS ||
        driver->cuGetErrorString(status, &words) != DRIVER_SUCCESS)
        return error_set(error, ERROR_ENVIRONMENT, "%s failed: CUDA error %u", what, status);
    return error_set(error, ERROR_ENVIRONMENT, "%s failed: %s (%s)", what, words, name);
}
