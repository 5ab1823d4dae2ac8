#include "harness/jit/libdevice.h"

#include "harness/jit/source_file.h"
#include "support/image.h"

// The version that scripts/setup fetches.
#define PREFERRED_VERSION "13.0.88"
#define FILE_NAME "libdevice.10.bc"

// Where a toolkit, a distribution, NVIDIA's Python packages and Triton keep it.
static const char *const libdevice_layouts[] = {
    "nvvm/libdevice/" FILE_NAME,
    "nvidia/cu[0-9]*/nvvm/libdevice/" FILE_NAME,
    "nvidia/cuda_nvcc/nvvm/libdevice/" FILE_NAME,
    "triton/backends/nvidia/lib/" FILE_NAME,
    "lib/nvidia-cuda-toolkit/libdevice/" FILE_NAME,
    NULL,
};

// The first layout that is in the folder, or among the Python packages under it.
static char *find_in(const char *folder, const char *const *layouts) {
    char *path = NULL;
    for (; folder && !path && *layouts; layouts++) {
        g_autofree char *packaged = g_strconcat("lib*/python3*/*-packages/", *layouts, NULL);
        path = source_file_find(folder, *layouts);
        path = path ? path : source_file_find(folder, packaged);
    }
    return path;
}

Libdevice *libdevice_open(const char *path, GError **error) {
    g_autoptr(GBytes) bytes = source_file_read_bitcode(path, "libdevice", error);
    if (!bytes)
        return NULL;
    Libdevice *libdevice = g_new(Libdevice, 1);
    libdevice->path = g_canonicalize_filename(path, NULL);
    libdevice->sha256 = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes);
    return libdevice;
}

void libdevice_free(Libdevice *libdevice) {
    if (!libdevice)
        return;
    g_free(libdevice->path);
    g_free(libdevice->sha256);
    g_free(libdevice);
}

static LibdevicePlace *add_place(GPtrArray *places, const char *origin, const char *folder) {
    LibdevicePlace *place = g_new0(LibdevicePlace, 1);
    place->origin = g_strdup(origin);
    place->folder = folder && *folder ? g_strdup(folder) : NULL;
    place->path = find_in(place->folder, libdevice_layouts);
    g_ptr_array_add(places, place);
    return place;
}

static void place_free(void *data) {
    LibdevicePlace *place = data;
    g_free(place->origin);
    g_free(place->folder);
    g_free(place->path);
    g_free(place);
}

// The folder of Python packages that ulpbench's own wheel was installed in, or NULL. Its files are
// at most a few folders below that.
static char *own_packages(void) {
    char *folder = image_path(own_packages);
    for (int depth = 0; depth < 4; depth++) {
        g_autofree char *below = folder;
        folder = g_path_get_dirname(below);
        g_autofree char *record = source_file_find(folder, "ulpbench-*.dist-info");
        if (record)
            return folder;
    }
    g_free(folder);
    return NULL;
}

static GPtrArray *environment_places(void) {
    GPtrArray *places = g_ptr_array_new_with_free_func(place_free);
    add_place(places, "CUDA_PATH", g_getenv("CUDA_PATH"))->names_cuda = true;
    add_place(places, "CUDA_HOME", g_getenv("CUDA_HOME"))->names_cuda = true;
    add_place(places, "CONDA_PREFIX", g_getenv("CONDA_PREFIX"));
    add_place(places, "VIRTUAL_ENV", g_getenv("VIRTUAL_ENV"));
    g_autofree char *packages = own_packages();
    if (packages)
        add_place(places, "wheel", packages);
    return places;
}

GPtrArray *libdevice_places(void) {
    GPtrArray *places = environment_places();
    static const char *const system[] = {"/usr/local/cuda", "/opt/cuda", "/usr/lib/cuda", "/usr"};
    for (size_t i = 0; i < G_N_ELEMENTS(system); i++)
        add_place(places, "system", system[i]);

    g_autofree char *folder =
        g_build_filename(g_get_user_cache_dir(), "ulpbench", "libdevice", NULL);
    LibdevicePlace *cache = add_place(places, "cache", folder);
    if (!cache->path)
        cache->path = source_file_find(folder, PREFERRED_VERSION "/" FILE_NAME);
    if (!cache->path)
        cache->path = source_file_find(folder, "[0-9]*/" FILE_NAME);
    return places;
}

char *libdevice_find_beside(const char *const *layouts, Places which) {
    g_autoptr(GPtrArray) places = which == PLACES_ALL ? libdevice_places() : environment_places();
    char *path = NULL;
    for (guint i = 0; !path && i < places->len; i++)
        path = find_in(((const LibdevicePlace *)places->pdata[i])->folder, layouts);
    return path;
}

Libdevice *libdevice_find(const Observer *observer, GError **error) {
    g_autoptr(GPtrArray) places = libdevice_places();
    for (guint i = 0; i < places->len; i++) {
        const LibdevicePlace *place = places->pdata[i];
        if (place->path)
            return libdevice_open(place->path, error);
        if (observer && place->names_cuda && place->folder)
            observer_notice(observer,
                            "%s is set to %s, which holds no nvvm/libdevice/libdevice.10.bc",
                            place->origin, place->folder);
    }
    error_format(error, ERROR_ENVIRONMENT,
                 "no libdevice found: set CUDA_HOME, pass --libdevice FILE, or run "
                 "`ulpbench-libdevice " PREFERRED_VERSION "` (scripts/libdevice in a checkout)");
    return NULL;
}
