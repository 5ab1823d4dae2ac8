// nvcc hands its arguments to a shell. So it runs in the worker's own folder, on files with plain
// names, and the user's paths and macros reach its preprocessor in a response file.
//
// Its PTX is cached under the preprocessed source, which holds every header that was included.
#include "harness/jit/libdevice.h"
#include "harness/jit/source/cuda.h"
#include "harness/jit/source/tool.h"
#include "harness/jit/source/toolkit.h"
#include "harness/jit/source_file.h"
#include "support/cache.h"
#include "support/worker/worker.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define UNIT "ulpbench_unit"
#define LIBRARY_COPY "libdevice.bc"

// One that the environment names comes before the one on the PATH, and the system's after it.
char *nvcc_find(void) {
    static const char *const layouts[] = {"bin/nvcc", "nvidia/cu[0-9]*/bin/nvcc", NULL};
    char *path = libdevice_find_beside(layouts, PLACES_OF_ENVIRONMENT);
    path = path ? path : g_find_program_in_path("nvcc");
    return path ? path : libdevice_find_beside(layouts, PLACES_ALL);
}

static char *ask(const char *path, const char *option) {
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    tool_add(words, path, option, NULL);
    char *answer = tool_run(words, NULL, NULL);
    return answer ? answer : g_strdup("");
}

// The toolkit's file holds the same functions as the copy that is built into its compiler.
static bool has_built_in(const char *path, const char *library) {
    g_autofree char *program = realpath(path, NULL);
    g_autofree char *folder = g_path_get_dirname(program ? program : path);
    g_autofree char *own_path = g_build_filename(folder, "../nvvm/libdevice/libdevice.10.bc", NULL);
    g_autoptr(GBytes) own = source_file_read(own_path, "", NULL);
    g_autoptr(GBytes) other = library ? source_file_read(library, "", NULL) : NULL;
    return own && other && g_bytes_equal(own, other);
}

// Unless the user has named another library, the file is compiled as their own build would be.
static char *own_library(const char *path, const Subject *subject) {
    if (subject->library_is_named || has_built_in(path, subject->library))
        return NULL;
    g_autofree char *about = ask(path, "--version");
    const char *version = strstr(about, ", V");
    return version ? g_strndup(version + 3, strcspn(version + 3, "\n")) : g_strdup("?");
}

static GArray *architectures(const char *path) {
    g_autofree char *list = ask(path, "--list-gpu-arch");
    GArray *known = g_array_new(FALSE, FALSE, sizeof(int));
    for (const char *at = list; (at = strchr(at, '_')); at++)
        g_array_append_vals(known, &(int){(int)strtol(at + 1, NULL, 10)}, 1);
    return known;
}

static bool put_file(const char *folder, const char *name, const char *bytes, gssize size,
                     GError **error) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    unlink(path); // some versions of GLib would not cut the old contents short
    g_autoptr(GError) failure = NULL;
    return g_file_set_contents_full(path, bytes, size, G_FILE_SET_CONTENTS_NONE, 0600, &failure) ||
           error_set(error, ERROR_ENVIRONMENT, "%s", failure->message);
}

// gcc and clang read a backslash as an escape of whatever follows it.
static char *response_file(const Subject *subject) {
    g_autoptr(GPtrArray) options = g_ptr_array_new_with_free_func(g_free);
    tool_add_source_options(options, subject, "-idirafter");
    GString *text = g_string_new("");
    for (guint i = 0; i < options->len; i++) {
        for (const char *c = options->pdata[i]; *c; c++)
            g_string_append_printf(text, "\\%c", *c);
        g_string_append_c(text, '\n');
    }
    return g_string_free(text, FALSE);
}

// nvcc names static things after the file's first exported function, or else after its process.
static bool put_sources(const char *folder, const CudaUnit *unit, GError **error) {
    g_autofree char *parent = g_path_get_dirname(unit->subject->path);
    g_autofree char *absolute = realpath(parent, NULL);
    g_autofree char *name = g_path_get_basename(unit->subject->path);
    g_autofree char *path = g_build_filename(absolute ? absolute : parent, name, NULL);
    if (strpbrk(path, "\"\n"))
        return error_set(error, ERROR_INPUT, "its path holds a quote or a line break");
    g_autofree char *source =
        g_strdup_printf("void " UNIT "() {}\n#include \"%s\"\n%s", path, unit->appendix);
    g_autofree char *options = response_file(unit->subject);
    return put_file(folder, UNIT ".cu", source, -1, error) &&
           put_file(folder, "options", options, -1, error);
}

// `identity` gets the library's hash.
static bool put_library(const char *folder, const char *library, GPtrArray *words,
                        GString *identity, GError **error) {
    g_autoptr(GBytes) bytes = source_file_read_bitcode(library, "libdevice", error);
    if (!bytes)
        return false;
    g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes);
    g_string_append(identity, hash);
    tool_add(words, "-Xcicc", "-nvvmir-library," LIBRARY_COPY, NULL);
    return put_file(folder, LIBRARY_COPY, g_bytes_get_data(bytes, NULL),
                    (gssize)g_bytes_get_size(bytes), error);
}

// All that decides the PTX, but for the source.
static void identify(const GPtrArray *words, GString *identity) {
    g_autofree char *about = ask(words->pdata[0], "--version");
    g_string_append(identity, about);
    for (guint i = 0; i < words->len; i++)
        g_string_append_printf(identity, "\n%s", (char *)words->pdata[i]);
    static const char *const variables[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"};
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        g_string_append_printf(identity, "\n%s", getenv(variables[i]) ? getenv(variables[i]) : "");
}

static char *source_key(const Cache *cache, const char *identity, const char *preprocessed) {
    g_autoptr(GVariant) question =
        g_variant_ref_sink(g_variant_new("(^ay^ay)", identity, preprocessed));
    return cache_key(cache, question);
}

static char *read_output(const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

// The names of static things hold a hash of the folder, which is another in every run.
static char *without_folder_hash(const char *ptx) {
    g_autoptr(GRegex) hash = g_regex_new("[0-9a-f]{8}(?=_\\d+_" UNIT ")", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(hash, ptx, -1, 0, "00000000", 0, NULL);
}

// A failure on an empty file is the toolkit's: it may lack a host compiler.
static void blame_toolkit(const char *folder, const GPtrArray *words, GError **error) {
    g_autofree char *output =
        put_file(folder, UNIT ".cu", "", 0, NULL) ? tool_run(words, folder, NULL) : NULL;
    if (!output && error && *error)
        (*error)->code = ERROR_ENVIRONMENT;
}

static char *compile_cached(const char *folder, GPtrArray *words, const char *identity,
                            GError **error) {
    tool_add(words, "--preprocess", NULL);
    g_autofree char *preprocessed = tool_run(words, folder, error);
    if (!preprocessed) {
        blame_toolkit(folder, words, error);
        return NULL;
    }
    g_autoptr(Cache) cache = cache_new(cache_new);
    g_autofree char *key = source_key(cache, identity, preprocessed);
    g_autoptr(GVariant) answer = cache_find(cache, key);
    if (answer)
        return g_variant_dup_bytestring(answer, NULL);

    g_ptr_array_remove_index(words, words->len - 1);
    tool_add(words, "--ptx", "--keep", NULL);
    g_autofree char *log = tool_run(words, folder, error);
    // A file that ran into the end of the disk must not be cached.
    if (!log || !tool_check_room(1, error))
        return NULL;
    g_autofree char *output = read_output(folder, UNIT ".ptx");
    char *ptx = without_folder_hash(output ? output : "");
    // A file may have changed between the two runs.
    g_autofree char *compiled = read_output(folder, UNIT ".cpp1.ii");
    answer = g_variant_ref_sink(g_variant_new_bytestring(ptx));
    if (output && g_strcmp0(compiled, preprocessed) == 0)
        cache_store(cache, key, answer);
    return ptx;
}

static char *compile(const char *path, const CudaUnit *unit, GError **error) {
    const Subject *subject = unit->subject;
    const char *folder = worker_folder(error);
    if (!folder || !put_sources(folder, unit, error))
        return NULL;
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(words, g_canonicalize_filename(path, NULL));
    tool_add(words, UNIT ".cu", "-Xcompiler", "@options", "--extended-lambda",
             "--expt-relaxed-constexpr", "--allow-unsupported-compiler", NULL);
    cuda_add_options(words, unit);
    g_autoptr(GString) identity = g_string_new("");
    if (subject->library_is_named && !has_built_in(path, subject->library) &&
        !put_library(folder, subject->library, words, identity, error))
        return NULL;
    identify(words, identity);
    return compile_cached(folder, words, identity->str, error);
}

const CudaCompiler nvcc_compiler = {"nvcc", nvcc_find, compile, own_library, architectures};
