#include "harness/jit/jit.h"

#include "harness/jit/compile.h"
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

// Text travels as bytes, since neither a path nor a formula need be UTF-8. NULL travels as "".
#define SUBJECT_TYPE "(i^ay^ay^ayi^ay^ay@as@as@as^aay^aay^ay^ayi)"
#define REQUEST_TYPE "(^aay^aay@aymvb^ay^aay^aayi^ayb)"

static const char *or_empty(const char *text) {
    return text ? text : "";
}

static const char *or_null(const char *text) {
    return *text ? text : NULL;
}

static const char *const *or_none(const char *const *names) {
    static const char *const none[] = {NULL};
    return names ? names : none;
}

static const char *const *or_null_list(const char *const *names) {
    return *names ? names : NULL;
}

static GVariant *pack_formats(const Format *const *formats, size_t count) {
    GVariantBuilder names = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_STRING_ARRAY);
    for (size_t i = 0; i < count; i++)
        g_variant_builder_add(&names, "s", formats[i] ? formats[i]->name : "");
    return g_variant_builder_end(&names);
}

static void unpack_formats(GVariant *packed, const Format **formats) {
    for (const char **name = g_variant_get_strv(packed, NULL); *name; name++)
        *formats++ = format_find(*name);
}

static GVariant *pack_subject(const Subject *subject) {
    g_autofree char *mode = mode_name(subject->mode);
    return g_variant_new(SUBJECT_TYPE, subject->kind, or_empty(subject->formula),
                         or_empty(subject->path), or_empty(subject->symbol), subject->arity,
                         subject->input->name, subject->output->name,
                         pack_formats(subject->own.arguments, MAX_ARGUMENTS),
                         pack_formats(subject->own.scalars, MAX_SCALARS),
                         pack_formats(subject->outputs.formats, (size_t)subject->outputs.count),
                         or_none(subject->argument_names), or_none(subject->scalar_names), mode,
                         or_empty(subject->library), subject->arch);
}

static void unpack_subject(GVariant *packed, Subject *subject) {
    const char *input, *output, *mode;
    GVariant *arguments, *scalars, *outputs;
    g_variant_get(packed, SUBJECT_TYPE, &subject->kind, &subject->formula, &subject->path,
                  &subject->symbol, &subject->arity, &input, &output, &arguments, &scalars,
                  &outputs, &subject->argument_names, &subject->scalar_names, &mode,
                  &subject->library, &subject->arch);
    subject->symbol = or_null(subject->symbol);
    subject->library = or_null(subject->library);
    subject->input = format_find(input);
    subject->output = format_find(output);
    unpack_formats(arguments, subject->own.arguments);
    unpack_formats(outputs, subject->outputs.formats);
    subject->outputs.count = (int)g_variant_n_children(outputs);
    unpack_formats(scalars, subject->own.scalars);
    subject->argument_names = or_null_list(subject->argument_names);
    mode_parse(mode, &subject->mode, NULL);
}

static GVariant *pack_request(const JitRequest *request) {
    GVariant *specialization = g_variant_new_fixed_array(
        G_VARIANT_TYPE_BYTE, request->specialization, request->specialization_size, 1);
    return g_variant_new(REQUEST_TYPE, request->templates, request->kernels, specialization,
                         request->subject ? pack_subject(request->subject) : NULL,
                         request->template_computes, or_empty(request->stand_in),
                         or_none(request->argument_names), or_none(request->scalar_names),
                         request->arch, or_empty(request->library), request->as_ir);
}

// What this unpacks lasts until the worker ends.
static char *compile_packed(GVariant *packed, GError **error) {
    JitRequest request = {0};
    Subject subject = {0};
    GVariant *specialization, *packed_subject;
    gboolean template_computes, as_ir;
    g_variant_get(packed, REQUEST_TYPE, &request.templates, &request.kernels, &specialization,
                  &packed_subject, &template_computes, &request.stand_in, &request.argument_names,
                  &request.scalar_names, &request.arch, &request.library, &as_ir);
    request.specialization =
        g_variant_get_fixed_array(specialization, &request.specialization_size, 1);
    request.template_computes = template_computes;
    request.as_ir = as_ir;
    request.stand_in = or_null(request.stand_in);
    request.argument_names = or_null_list(request.argument_names);
    request.library = or_null(request.library);
    if (packed_subject) {
        unpack_subject(packed_subject, &subject);
        request.subject = &subject;
    }
    return compile_request(&request, error);
}

static GVariant *pack_text(const char *text) {
    return text ? g_variant_new_bytestring(text) : NULL;
}

static GVariant *compile_task(GVariant *request, GError **error) {
    compile_prepare();
    return pack_text(compile_packed(request, error));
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
    g_autoptr(GVariant) packed = g_variant_ref_sink(pack_request(request));
    g_autofree char *key = request_key(jit, request, packed);
    g_autoptr(GVariant) text = cache_find(jit->cache, key);
    if (text)
        return g_variant_dup_bytestring(text, NULL);
    text = workers_run(jit->workers, compile_task, packed, error);
    if (!text)
        return NULL;
    // A file may have changed meanwhile, and CUDA source depends on the files that it includes.
    g_autofree char *key_now = request_key(jit, request, packed);
    if (g_str_equal(key, key_now) && !(request->subject && request->subject->kind == SUBJECT_CUDA))
        cache_store(jit->cache, key, text);
    return g_variant_dup_bytestring(text, NULL);
}

char **jit_library_symbols(Jit *jit, const char *library, GError **error) {
    g_autoptr(GVariant) lines =
        workers_run(jit->workers, list_symbols_task, g_variant_new_bytestring(library), error);
    return lines ? g_strsplit(g_variant_get_bytestring(lines), "\n", -1) : NULL;
}

char *jit_llvm_version(void) {
    unsigned major, minor, patch;
    LLVMGetVersion(&major, &minor, &patch);
    return g_strdup_printf("%u.%u.%u", major, minor, patch);
}
