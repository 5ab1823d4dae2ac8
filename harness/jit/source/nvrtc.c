// NVIDIA's run-time compiler, a library that stays loaded until the worker ends.
#include "harness/jit/libdevice.h"
#include "harness/jit/source/cuda.h"
#include "harness/jit/source/tool.h"
#include "harness/jit/source/toolkit.h"
#include "harness/jit/source_file.h"

#include <dlfcn.h>
#include <math.h>
#include <string.h>

// Each returns 0 for success.
typedef struct Nvrtc {
    int (*create)(void **program, const char *source, const char *name, int header_count,
                  const char *const *headers, const char *const *header_names);
    int (*compile)(void *program, int option_count, const char *const *options);
    int (*log_size)(void *program, size_t *size);
    int (*log)(void *program, char *text);
    int (*ptx_size)(void *program, size_t *size);
    int (*ptx)(void *program, char *text);
    int (*version)(int *major, int *minor);
    int (*arch_count)(int *count);
    int (*archs)(int *archs);
} Nvrtc;

// NVRTC has the device's mathematics built in, but none of the host's headers.
#define AS_HERE(name) "#define " #name " " G_STRINGIFY(name) "\n"
// clang-format off
static const char mathematics[] =
    "#pragma once\n"
    "#define INFINITY __int_as_float(0x7f800000)\n"
    "#define NAN __int_as_float(0x7fffffff)\n"
    AS_HERE(M_PI) AS_HERE(M_PI_2) AS_HERE(M_PI_4) AS_HERE(M_1_PI) AS_HERE(M_2_PI)
    AS_HERE(M_2_SQRTPI) AS_HERE(M_SQRT2) AS_HERE(M_SQRT1_2) AS_HERE(M_E) AS_HERE(M_LN2)
    AS_HERE(M_LN10) AS_HERE(M_LOG2E) AS_HERE(M_LOG10E);
// clang-format on
static const char limits[] = "#pragma once\n"
                             "#define FLT_EPSILON 0x1p-23f\n"
                             "#define FLT_MIN 0x1p-126f\n"
                             "#define FLT_MAX 0x1.fffffep127f\n"
                             "#define DBL_EPSILON 0x1p-52\n"
                             "#define DBL_MIN 0x1p-1022\n"
                             "#define DBL_MAX 0x1.fffffffffffffp1023\n";
static const char integers[] = "#pragma once\n"
                               "typedef signed char int8_t; typedef unsigned char uint8_t;\n"
                               "typedef short int16_t; typedef unsigned short uint16_t;\n"
                               "typedef int int32_t; typedef unsigned uint32_t;\n"
                               "typedef long long int64_t; typedef unsigned long long uint64_t;\n";
static const char *const header_names[] = {"math.h", "cmath",    "cuda_runtime.h", "float.h",
                                           "cfloat", "stdint.h", "cstdint",        "stdio.h",
                                           "cstdio", "stdlib.h", "cstdlib"};
static const char *const headers[] = {mathematics,
                                      "#include <math.h>\n",
                                      "#include <math.h>\n",
                                      limits,
                                      "#include <float.h>\n",
                                      integers,
                                      "#include <stdint.h>\n",
                                      "",
                                      "",
                                      "",
                                      ""};
G_STATIC_ASSERT(G_N_ELEMENTS(headers) == G_N_ELEMENTS(header_names));

char *nvrtc_find(void) {
    static const char *const layouts[] = {
        "lib64/libnvrtc.so.[0-9]*",
        "lib/libnvrtc.so.[0-9]*",
        "lib/*-linux-gnu/libnvrtc.so.[0-9]*",
        "nvidia/*/lib/libnvrtc.so.[0-9]*",
        NULL,
    };
    return libdevice_find_beside(layouts, PLACES_ALL);
}

// NVRTC opens its second half by name alone, and so finds it only if it is loaded already.
static bool load(const char *path, Nvrtc *nvrtc, GError **error) {
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *built_ins = source_file_find(folder, "libnvrtc-builtins.so.[0-9]*");
    if (built_ins)
        dlopen(built_ins, RTLD_LAZY);
    void *library = dlopen(path, RTLD_LAZY);
    if (!library)
        return error_set(error, ERROR_ENVIRONMENT, "cannot load NVRTC: %s", dlerror());
    *nvrtc = (Nvrtc){
        .create = dlsym(library, "nvrtcCreateProgram"),
        .compile = dlsym(library, "nvrtcCompileProgram"),
        .log_size = dlsym(library, "nvrtcGetProgramLogSize"),
        .log = dlsym(library, "nvrtcGetProgramLog"),
        .ptx_size = dlsym(library, "nvrtcGetPTXSize"),
        .ptx = dlsym(library, "nvrtcGetPTX"),
        .version = dlsym(library, "nvrtcVersion"),
        .arch_count = dlsym(library, "nvrtcGetNumSupportedArchs"),
        .archs = dlsym(library, "nvrtcGetSupportedArchs"),
    };
    return nvrtc->create || error_set(error, ERROR_ENVIRONMENT, "%s is not NVRTC", path);
}

// From the library's folder: a toolkit and CUDA 13's packages for pip, a conda environment, Debian,
// and CUDA 12's packages for pip. CUDA 13 keeps <cuda/std/...> one folder further down.
static void add_toolkit_headers(GPtrArray *options, const char *library) {
    static const char *const layouts[] = {
        "../include",
        "../include/cccl",
        "../targets/*/include",
        "../targets/*/include/cccl",
        "../../include",
        "../../cuda_runtime/include",
        "../../cuda_nvcc/include",
        "../../cuda_cccl/include",
    };
    g_autofree char *library_folder = g_path_get_dirname(library);
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
        g_autofree char *folder = source_file_find(library_folder, layouts[i]);
        if (folder)
            g_ptr_array_add(options, g_strconcat("-I", folder, NULL));
    }
}

static char *fetch(void *program, int (*get_size)(void *, size_t *), int (*get)(void *, char *)) {
    size_t size = 0;
    get_size(program, &size);
    char *text = g_malloc0(size + 1);
    get(program, text);
    return text;
}

static char *compile(const char *path, const CudaUnit *unit, GError **error) {
    g_autofree char *text = source_file_read_text(unit->subject->path, "--impl", error);
    Nvrtc nvrtc;
    if (!text || !load(path, &nvrtc, error))
        return NULL;
    // NVRTC looks for a header first in the folder of the program's name. The #line keeps that
    // folder out of messages and of the PTX.
    g_autofree char *name = g_path_get_basename(unit->subject->path);
    g_autofree char *source = g_strdup_printf(
        "#line 1 \"%s\"\n%s%s", g_strdelimit(name, "\"\\\n", '_'), text, unit->appendix);
    g_autoptr(GPtrArray) options = g_ptr_array_new_with_free_func(g_free);
    cuda_add_options(options, unit);
    tool_add(options, "--device-as-default-execution-space", NULL);
    tool_add_source_options(options, unit->subject, "-I");
    add_toolkit_headers(options, path);
    void *program = NULL;
    if (nvrtc.create(&program, source, unit->subject->path, G_N_ELEMENTS(headers), headers,
                     header_names) == 0 &&
        nvrtc.compile(program, (int)options->len, (const char *const *)options->pdata) == 0)
        return fetch(program, nvrtc.ptx_size, nvrtc.ptx);
    g_autofree char *log = fetch(program, nvrtc.log_size, nvrtc.log);
    g_autofree char *reason = tool_first_error(log);
    error_format(error, ERROR_INPUT, "%s", reason);
    return NULL;
}

static char *own_library(const char *path, const Subject *subject G_GNUC_UNUSED) {
    Nvrtc nvrtc;
    int major = 0, minor = 0;
    if (load(path, &nvrtc, NULL))
        nvrtc.version(&major, &minor);
    return g_strdup_printf("%d.%d", major, minor);
}

static GArray *architectures(const char *path) {
    GArray *known = g_array_new(FALSE, TRUE, sizeof(int));
    Nvrtc nvrtc;
    int count = 0;
    if (load(path, &nvrtc, NULL) && nvrtc.arch_count && nvrtc.arch_count(&count) == 0)
        nvrtc.archs((int *)g_array_set_size(known, (guint)count)->data);
    return known;
}

const CudaCompiler nvrtc_compiler = {"NVRTC", nvrtc_find, compile, own_library, architectures};
