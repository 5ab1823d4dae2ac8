#include "harness/jit/jit.h"

#include "harness/jit/compile.h"
#include "harness/jit/request.h"
#include "harness/jit/source/cuda.h"
#include "harness/jit/source/cxx_name.h"
#include "harness/jit/source_file.h"
#include "support/cache.h"
#include "support/worker/worker.h"

#include <llvm-c/Core.h>
#include <pthread.h>

// A file that has been hashed. Comparing its contents is much quicker than hashing them again.
typedef struct HashedFile {
    GBytes *contents;
    char *hash;
} HashedFile;

struct Jit {
    Workers *workers;
    Cache *cache;
    pthread_mutex_t lock; // guards `files`
    GHashTable *files;    // from a path to its HashedFile
};

static GVariant *pack_text(const char *text) {
    return text ? g_variant_new_bytestring(text) : NULL;
}

static GVariant *compile_task(GVariant *packed, GError **error) {
    compile_prepare();
    JitRequest request = request_unpack(packed);
    return pack_text(compile_request(&request, error));
}

static GVariant *list_symbols_task(GVariant *library, GError **error) {
    compile_prepare();
    return pack_text(compile_list_symbols(g_variant_get_bytestring(library), error));
}

static void hashed_file_free(void *data) {
    HashedFile *file = data;
    g_bytes_unref(file->contents);
    g_free(file->hash);
    g_free(file);
}

Jit *jit_new(const Observer *observer) {
    Jit *jit = g_new(Jit, 1);
    *jit = (Jit){.workers = workers_new(observer),
                 .cache = cache_new(LLVMContextCreate),
                 .files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, hashed_file_free)};
    pthread_mutex_init(&jit->lock, NULL);
    return jit;
}

void jit_free(Jit *jit) {
    if (!jit)
        return;
    workers_free(jit->workers);
    cache_free(jit->cache);
    g_hash_table_unref(jit->files);
    pthread_mutex_destroy(&jit->lock);
    g_free(jit);
}

Workers *jit_workers(Jit *jit) {
    return jit->workers;
}

Cache *jit_cache(Jit *jit) {
    return jit->cache;
}

// A file that cannot be read adds nothing. The worker reports it if it is needed.
static void append_hash(Jit *jit, const char *path, GString *hashes) {
    g_autoptr(GBytes) contents = path ? source_file_read(path, "", NULL) : NULL;
    g_string_append_c(hashes, ' ');
    if (!contents)
        return;
    pthread_mutex_lock(&jit->lock);
    HashedFile *file = g_hash_table_lookup(jit->files, path);
    if (!file || !g_bytes_equal(file->contents, contents)) {
        file = g_new(HashedFile, 1);
        *file = (HashedFile){g_bytes_ref(contents),
                             g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, contents)};
        g_hash_table_insert(jit->files, g_strdup(path), file);
    }
    g_string_append(hashes, file->hash);
    pthread_mutex_unlock(&jit->lock);
}

// The request, with the contents of the files that it names.
static char *request_key(Jit *jit, const JitRequest *request, GVariant *packed) {
    g_autoptr(GString) hashes = g_string_new("");
    append_hash(jit, request->library, hashes);
    if (request->subject) {
        append_hash(jit, request->subject->library, hashes);
        append_hash(jit, request->subject->path, hashes);
    }
    g_autoptr(GVariant) question = g_variant_ref_sink(g_variant_new("(sv)", hashes->str, packed));
    return cache_key(jit->cache, question);
}

char *jit_compile(Jit *jit, const JitRequest *request, GError **error) {
    g_autoptr(GVariant) packed = g_variant_ref_sink(request_pack(request));
    g_autofree char *key = request_key(jit, request, packed);
    g_autoptr(GVariant) text = cache_find(jit->cache, key);
    if (text)
        return g_variant_dup_bytestring(text, NULL);
    text = workers_run(jit->workers, compile_task, packed, error);
    if (!text)
        return NULL;
    // A file may have changed meanwhile, and source text depends on the files that it includes.
    g_autofree char *key_now = request_key(jit, request, packed);
    const char *path = request->subject ? request->subject->path : NULL;
    if (g_str_equal(key, key_now) &&
        !(path && (source_file_is_c(path) || source_file_is_cuda(path))))
        cache_store(jit->cache, key, text);
    return g_variant_dup_bytestring(text, NULL);
}

char **jit_library_symbols(Jit *jit, const char *library, GError **error) {
    g_autoptr(GVariant) lines =
        workers_run(jit->workers, list_symbols_task, g_variant_new_bytestring(library), error);
    return lines ? g_strsplit(g_variant_get_bytestring(lines), "\n", -1) : NULL;
}

// (is it a kernel, the library of its own or "", its PTX)
#define CUDA_RESULT "(b^ay^ay)"

static GVariant *cuda_task(GVariant *packed, GError **error) {
    const Subject *subject = request_unpack_subject(packed);
    worker_blame(ERROR_INPUT, "cannot compile %s for a GPU", subject->path);
    CudaCode code = {0};
    if (!cuda_compile(subject, subject->arch, &code, error))
        return NULL;
    return g_variant_new(CUDA_RESULT, code.is_kernel, code.own_library ? code.own_library : "",
                         code.ptx);
}

bool jit_inspect_cuda(Jit *jit, const Subject *subject, bool *is_kernel, char **own_library,
                      GError **error) {
    g_autoptr(GVariant) result =
        workers_run(jit->workers, cuda_task, request_pack_subject(subject), error);
    if (!result)
        return false;
    gboolean found_kernel;
    g_autofree char *library = NULL;
    g_variant_get(result, CUDA_RESULT, &found_kernel, &library, NULL);
    *is_kernel = found_kernel;
    *own_library = *library ? g_steal_pointer(&library) : NULL;
    return true;
}

char *jit_kernel_ptx(Jit *jit, const Subject *subject, GError **error) {
    if (!source_file_is_cuda(subject->path))
        return source_file_read_text(subject->path, "PTX file", error);
    g_autoptr(GVariant) result =
        workers_run(jit->workers, cuda_task, request_pack_subject(subject), error);
    char *ptx = NULL;
    if (result)
        g_variant_get(result, CUDA_RESULT, NULL, NULL, &ptx);
    return ptx;
}

const PtxFunction *jit_find_kernel(const PtxModule *module, const Subject *subject,
                                   GError **error) {
    g_autoptr(GPtrArray) kernels = g_ptr_array_new();
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    for (guint i = 0; i < module->functions->len; i++) {
        PtxFunction *function = module->functions->pdata[i];
        if (!function->is_entry || !function->is_defined)
            continue;
        g_ptr_array_add(kernels, function);
        g_ptr_array_add(symbols, (char *)function->name);
    }
    bool is_chosen = source_file_is_cuda(subject->path);
    int index = cxx_name_choose_kernel(symbols, is_chosen ? NULL : subject->symbol, error);
    return index < 0 ? NULL : kernels->pdata[index];
}

char *jit_llvm_version(void) {
    unsigned major, minor, patch;
    LLVMGetVersion(&major, &minor, &patch);
    return g_strdup_printf("%u.%u.%u", major, minor, patch);
}
