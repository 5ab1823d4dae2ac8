#include "harness/device/opencl/devices.h"

#include "harness/device/opencl/loader.h"

#include <string.h>

static char *device_text(const Loader *loader, uint32_t ordinal, uint32_t query) {
    size_t size = 0;
    loader->clGetDeviceInfo(loader->devices[ordinal], query, 0, NULL, &size);
    g_autofree char *text = g_malloc0(size + 1);
    loader->clGetDeviceInfo(loader->devices[ordinal], query, size, text, NULL);
    return g_str_to_ascii(g_strstrip(text), "C");
}

static char *platform_text(const Loader *loader, uint32_t ordinal, uint32_t query) {
    char text[1024] = "";
    loader->clGetPlatformInfo(loader->platforms[ordinal], query, sizeof text - 1, text, NULL);
    return g_str_to_ascii(g_strstrip(text), "C");
}

// 0 if the device does not know the query. Numbers of 32 bits fill the low half.
static uint64_t device_number(const Loader *loader, uint32_t ordinal, uint32_t query) {
    uint64_t number = 0;
    loader->clGetDeviceInfo(loader->devices[ordinal], query, sizeof number, &number, NULL);
    return number;
}

static void name_device(const Loader *loader, OpenclDevice *device) {
    uint32_t i = device->ordinal;
    g_autofree char *name = device_text(loader, i, OPENCL_DEVICE_NAME);
    g_autofree char *driver = device_text(loader, i, OPENCL_DRIVER_VERSION);
    g_autofree char *platform = platform_text(loader, i, OPENCL_PLATFORM_NAME);
    g_autofree char *version = platform_text(loader, i, OPENCL_PLATFORM_VERSION);
    g_autofree char *suffix = platform_text(loader, i, OPENCL_PLATFORM_ICD_SUFFIX_KHR);
    g_autofree char *vendor = g_ascii_strdown(suffix, -1);
    g_strlcpy(device->vendor, vendor, sizeof device->vendor);
    g_strlcpy(device->driver, driver, sizeof device->driver);
    g_snprintf(device->name, sizeof device->name, "%s (opencl:%s)", device->is_cpu ? "cpu" : name,
               vendor);
    g_snprintf(device->description, sizeof device->description, "%s; %s, %s; driver %s", name,
               platform, version, driver);
}

static OpenclDevice describe(const Loader *loader, uint32_t i) {
    const uint64_t ieee = OPENCL_FP_DENORM | OPENCL_FP_INF_NAN | OPENCL_FP_ROUND_TO_NEAREST;
    g_autofree char *profile = device_text(loader, i, OPENCL_DEVICE_PROFILE);
    g_autofree char *extensions = device_text(loader, i, OPENCL_DEVICE_EXTENSIONS);
    OpenclDevice device = {
        .ordinal = i,
        .is_cpu = device_number(loader, i, OPENCL_DEVICE_TYPE) & OPENCL_DEVICE_TYPE_CPU,
        .is_full_profile = g_str_equal(profile, "FULL_PROFILE"),
        .has_subnormals =
            device_number(loader, i, OPENCL_DEVICE_SINGLE_FP_CONFIG) & OPENCL_FP_DENORM,
        .has_f16 = strstr(extensions, "cl_khr_fp16") &&
                   (device_number(loader, i, OPENCL_DEVICE_HALF_FP_CONFIG) & ieee) == ieee,
        .has_f64 = device_number(loader, i, OPENCL_DEVICE_DOUBLE_FP_CONFIG) != 0,
        .compute_units = (uint32_t)device_number(loader, i, OPENCL_DEVICE_MAX_COMPUTE_UNITS),
        .max_block = device_number(loader, i, OPENCL_DEVICE_MAX_WORK_GROUP_SIZE),
        .memory_bytes = device_number(loader, i, OPENCL_DEVICE_GLOBAL_MEM_SIZE),
        .buffer_bytes = device_number(loader, i, OPENCL_DEVICE_MAX_MEM_ALLOC_SIZE),
        .cache_bytes = device_number(loader, i, OPENCL_DEVICE_GLOBAL_MEM_CACHE_SIZE),
    };
    name_device(loader, &device);
    return device;
}

static GVariant *describe_task(GVariant *request G_GNUC_UNUSED, GError **error) {
    worker_blame(ERROR_ENVIRONMENT, "an OpenCL platform failed as it was loaded");
    Loader loader = {0};
    if (!loader_open(&loader, error))
        return NULL;
    g_autofree OpenclDevice *devices = g_new0(OpenclDevice, loader.device_count);
    for (uint32_t i = 0; i < loader.device_count; i++)
        devices[i] = describe(&loader, i);
    return g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, devices,
                                     loader.device_count * sizeof *devices, 1);
}

GArray *opencl_devices(Workers *workers, GError **error) {
    g_autoptr(GVariant) bytes = workers_run(workers, describe_task, g_variant_new("()"), error);
    return bytes ? g_array_append_vals(g_array_new(false, false, sizeof(OpenclDevice)),
                                       g_variant_get_data(bytes),
                                       g_variant_get_size(bytes) / sizeof(OpenclDevice))
                 : NULL;
}

bool opencl_is_choice(const char *text) {
    return text && (g_str_equal(text, "opencl") || g_str_has_prefix(text, "opencl:"));
}

static guint first_gpu_or_zero(const GArray *devices) {
    for (guint i = 0; i < devices->len; i++)
        if (!g_array_index(devices, OpenclDevice, i).is_cpu)
            return i;
    return 0;
}

OpenclDevice *opencl_choose(Workers *workers, const char *choice, GError **error) {
    const char *wanted = strchr(choice, ':') ? strchr(choice, ':') + 1 : NULL;
    if (wanted && !g_regex_match_simple("^\\w{1,31}\\z", wanted, G_REGEX_RAW, 0)) {
        error_format(error, ERROR_INPUT, "unknown device '%.60s': use opencl or opencl:N", choice);
        return NULL;
    }
    g_autoptr(GArray) devices = opencl_devices(workers, error);
    if (!devices)
        return NULL;
    g_autoptr(GString) known = g_string_new("");
    for (guint i = 0; i < devices->len; i++) {
        OpenclDevice *device = &g_array_index(devices, OpenclDevice, i);
        g_autofree char *number = g_strdup_printf("%u", i);
        if (!wanted
                ? i == first_gpu_or_zero(devices)
                : g_str_equal(wanted, number) || g_ascii_strcasecmp(wanted, device->vendor) == 0) {
            g_strlcpy(device->choice, choice, sizeof device->choice);
            return g_memdup2(device, sizeof *device);
        }
        g_string_append_printf(known, "; opencl:%u is %s", i, device->name);
    }
    error_format(error, ERROR_ENVIRONMENT, "there is no device %s%s", choice, known->str);
    return NULL;
}
