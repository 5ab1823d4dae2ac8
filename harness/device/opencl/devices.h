// The devices of the machine's OpenCL platforms, and what each says of itself. The platforms are
// only ever loaded in worker processes: they bring compilers, threads and signal handlers.
#pragma once

#include "support/worker/worker.h"

#include <stdint.h>

typedef struct OpenclDevice {
    uint32_t ordinal;      // among the devices of all platforms
    char choice[48];       // the words that chose it, such as "opencl:1"
    char vendor[32];       // its platform's short name, in lower case: "nv", "pocl"
    char name[256];        // the `device` column; it starts with "cpu" for a processor
    char description[512]; // all that its results depend on: device, platform and versions
    char driver[128];
    bool is_cpu;
    bool is_full_profile; // the embedded profile promises less accuracy
    bool has_subnormals;  // in f32
    bool has_f16;         // arithmetic, with subnormals, infinities and rounding to nearest
    bool has_f64;
    uint32_t compute_units;
    size_t max_block;
    uint64_t memory_bytes, buffer_bytes, cache_bytes; // `buffer_bytes`: of the largest buffer
} OpenclDevice;

// An array of OpenclDevice, with at least one.
GArray *opencl_devices(Workers *workers, GError **error);

// Whether the text is "opencl", or starts with "opencl:".
bool opencl_is_choice(const char *text);

// Takes opencl:N, opencl:VENDOR, or opencl for the first GPU or else the first device. The caller
// frees the device.
OpenclDevice *opencl_choose(Workers *workers, const char *choice, GError **error);
