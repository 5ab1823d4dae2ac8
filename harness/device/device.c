#include "harness/device/device.h"

#include "harness/device/cpu/cpu.h"
#include "harness/device/cuda/cuda.h"

#include <string.h>

static Device *open_best(const DeviceOptions *options, GError **error) {
    g_autoptr(GError) reason = NULL;
    Device *gpu = cuda_open(0, options, &reason);
    if (gpu)
        return gpu;
    if (!options->only_judges)
        observer_notice(&options->observer, "using the CPU device: %s", reason->message);
    return cpu_open(options, error);
}

Device *device_open(const char *choice, const DeviceOptions *options, GError **error) {
    if (g_str_equal(choice, "auto"))
        return open_best(options, error);
    if (g_str_equal(choice, "cpu"))
        return cpu_open(options, error);
    guint64 ordinal = 0;
    if (g_str_equal(choice, "cuda") ||
        (g_str_has_prefix(choice, "cuda:") &&
         g_ascii_string_to_unsigned(choice + strlen("cuda:"), 10, 0, G_MAXINT, &ordinal, NULL)))
        return cuda_open((int)ordinal, options, error);
    error_format(error, ERROR_INPUT, "unknown device '%s': use auto, cpu, cuda[:N] or opencl[:N]",
                 choice);
    return NULL;
}

void device_close(Device *device) {
    if (device)
        device->methods->close(device);
}

Module *device_load(Device *device, const char *ptx, GError **error) {
    return device->methods->load(device, ptx, error);
}

void device_unload(Device *device, Module *module) {
    if (module)
        device->methods->unload(device, module);
}

Kernel *device_kernel(Device *device, Module *module, const char *name, GError **error) {
    return device->methods->kernel(device, module, name, error);
}

const char *device_kernel_note(Device *device, const Kernel *kernel) {
    return device->methods->note ? device->methods->note(kernel) : NULL;
}

size_t device_free_bytes(Device *device) {
    return device->methods->free_bytes(device);
}

bool device_allocate(Device *device, size_t bytes, DeviceAddress *address, GError **error) {
    return device->methods->allocate(device, MAX(bytes, 1), address, error);
}

void device_release(Device *device, DeviceAddress address) {
    if (address)
        device->methods->release(device, address);
}

bool device_upload(Device *device, DeviceAddress to, const void *from, size_t bytes,
                   GError **error) {
    return bytes == 0 || device->methods->upload(device, to, from, bytes, error);
}

bool device_download(Device *device, void *to, DeviceAddress from, size_t bytes, GError **error) {
    return bytes == 0 || device->methods->download(device, to, from, bytes, error);
}

bool device_copy(Device *device, DeviceAddress to, DeviceAddress from, size_t bytes,
                 GError **error) {
    return bytes == 0 || device->methods->copy(device, to, from, bytes, error);
}

bool device_finish(Device *device, bool others, GError **error) {
    return !device->methods->finish || device->methods->finish(device, others, error);
}

bool device_fill(Device *device, DeviceAddress to, uint8_t byte, size_t bytes, GError **error) {
    return bytes == 0 || device->methods->fill(device, to, byte, bytes, error);
}

bool device_launch(Device *device, const Launch *launch, GError **error) {
    return device->methods->launch(device, launch, error);
}

bool device_time(Device *device, const Launch *launches, size_t count, double *microseconds,
                 GError **error) {
    return device->methods->time(device, launches, count, microseconds, error);
}

bool device_throttled(Device *device) {
    return device->methods->throttled && device->methods->throttled(device);
}

bool device_recover(Device *device) {
    return !device->methods->recover || device->methods->recover(device);
}
