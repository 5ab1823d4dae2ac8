#include "harness/measure/lab.h"

#include <pthread.h>

// A module that several cases use. The first to ask compiles it while the others wait.
typedef struct SharedModule {
    pthread_mutex_t lock;
    Module *module;
} SharedModule;

struct SharedModules {
    pthread_mutex_t lock;
    GHashTable *by_request; // GBytes to SharedModule
};

void lab_begin(Lab *lab) {
    lab->shared = g_new0(SharedModules, 1);
    pthread_mutex_init(&lab->shared->lock, NULL);
    lab->shared->by_request =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free);
}

void lab_end(Lab *lab) {
    if (!lab->shared)
        return;
    GHashTableIter iterator;
    void *value = NULL;
    g_hash_table_iter_init(&iterator, lab->shared->by_request);
    while (g_hash_table_iter_next(&iterator, NULL, &value)) {
        SharedModule *entry = value;
        device_unload(lab->device, entry->module);
        pthread_mutex_destroy(&entry->lock);
    }
    g_hash_table_unref(lab->shared->by_request);
    pthread_mutex_destroy(&lab->shared->lock);
    g_clear_pointer(&lab->shared, g_free);
}

Module *lab_load(const Lab *lab, const JitRequest *request, GError **error) {
    JitRequest complete = *request;
    if (complete.arch == 0)
        complete.arch = lab->device->info.arch;
    g_autofree char *ptx = jit_compile(lab->jit, &complete, error);
    Module *module = ptx ? device_load(lab->device, ptx, error) : NULL;
    for (const char *const *name = request->kernels; module && *name; name++)
        if (!device_kernel(lab->device, module, *name, error))
            device_unload(lab->device, g_steal_pointer(&module));
    return module;
}

static GBytes *request_key(const JitRequest *request) {
    GString *key = g_string_new(NULL);
    for (const char *const *name = request->templates; *name; name++)
        g_string_append_printf(key, "%s.c ", *name);
    for (const char *const *name = request->kernels; *name; name++)
        g_string_append_printf(key, "%s ", *name);
    g_string_append_printf(key, "%d %s\n", request->arch, request->library ? request->library : "");
    g_string_append_len(key, request->specialization, (gssize)request->specialization_size);
    return g_string_free_to_bytes(key);
}

Module *lab_load_shared(const Lab *lab, const JitRequest *request, GError **error) {
    g_autoptr(GBytes) key = request_key(request);
    pthread_mutex_lock(&lab->shared->lock);
    SharedModule *entry = g_hash_table_lookup(lab->shared->by_request, key);
    if (!entry) {
        entry = g_new0(SharedModule, 1);
        pthread_mutex_init(&entry->lock, NULL);
        g_hash_table_insert(lab->shared->by_request, g_bytes_ref(key), entry);
    }
    pthread_mutex_unlock(&lab->shared->lock);

    pthread_mutex_lock(&entry->lock);
    if (!entry->module)
        entry->module = lab_load(lab, request, error);
    Module *module = entry->module;
    pthread_mutex_unlock(&entry->lock);
    return module;
}
