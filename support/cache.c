// An entry is a file KEY.code: a checksum in hexadecimal, then the answer as a serialised variant.
// A copy of a file is named by its checksum, which is the answer to each key that it belongs to.
#include "support/cache.h"

#include "support/image.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    HASH_DIGITS = 64,
    // How much a long run stores before it trims the folder, which every run does at its end.
    TRIM_EVERY_BYTES = CACHE_BYTES / 16,
    LARGEST_COPY = CACHE_BYTES / 4,
};

struct Cache {
    char *folder;
    char *builds;
    atomic_size_t untrimmed_bytes;
};

static char *choose_folder(void) {
    const char *named = g_getenv("ULPBENCH_CACHE");
    if (!named || !*named)
        return g_build_filename(g_get_user_cache_dir(), "ulpbench", "code", NULL);
    return g_str_equal(named, "off") ? NULL : g_canonicalize_filename(named, NULL);
}

Cache *cache_new(const void *compiler) {
    g_autofree char *own_build = image_build_id(cache_new);
    g_autofree char *compiler_build = image_build_id(compiler);
    // Some distributions link without build IDs. The name of the file has its version.
    Cache *cache = g_new0(Cache, 1);
    cache->builds = g_strjoin(" ", own_build,
                              *compiler_build ? compiler_build : image_of(compiler)->l_name, NULL);
    cache->folder = *own_build ? choose_folder() : NULL;
    return cache;
}

typedef struct CacheFile {
    char name[HASH_DIGITS + 16];
    gint64 used_at;
    size_t bytes;
} CacheFile;

static int most_recent_first(const void *a, const void *b) {
    gint64 left = ((const CacheFile *)a)->used_at, right = ((const CacheFile *)b)->used_at;
    return (left < right) - (left > right);
}

// Entries, and the temporary files of writers that were killed. The folder may hold other files.
static GArray *list_files(const char *folder) {
    GArray *files = g_array_new(FALSE, FALSE, sizeof(CacheFile));
    g_autoptr(GRegex) own = g_regex_new("^[0-9a-f]{64}\\.code(\\.\\w{6})?$", G_REGEX_RAW, 0, NULL);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat status;
        if (!g_regex_match(own, name, 0, NULL) || lstat(path, &status) != 0)
            continue;
        CacheFile file = {.used_at = status.st_mtime, .bytes = (size_t)status.st_size};
        g_strlcpy(file.name, name, sizeof file.name);
        g_array_append_val(files, file);
    }
    return files;
}

static void trim(Cache *cache) {
    cache->untrimmed_bytes = 0;
    g_autoptr(GArray) files = list_files(cache->folder);
    g_array_sort(files, most_recent_first);
    size_t total = 0;
    for (guint i = 0; i < files->len; i++) {
        const CacheFile *file = &g_array_index(files, CacheFile, i);
        total += file->bytes;
        g_autofree char *path = g_build_filename(cache->folder, file->name, NULL);
        if (total > CACHE_BYTES)
            unlink(path);
    }
}

void cache_free(Cache *cache) {
    if (!cache)
        return;
    if (cache->untrimmed_bytes > 0)
        trim(cache);
    g_free(cache->folder);
    g_free(cache->builds);
    g_free(cache);
}

static char *hash(const char *label, const void *bytes, size_t size) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)label, (gssize)strlen(label) + 1);
    g_checksum_update(checksum, bytes, (gssize)size);
    return g_strdup(g_checksum_get_string(checksum));
}

char *cache_key(const Cache *cache, GVariant *question) {
    g_autofree char *label = g_strconcat(cache->builds, g_variant_get_type_string(question), NULL);
    return hash(label, g_variant_get_data(question), g_variant_get_size(question));
}

static char *entry_path(const Cache *cache, const char *key) {
    return cache->folder ? g_strdup_printf("%s/%s.code", cache->folder, key) : NULL;
}

// Entries hold machine code, so only the user's own files are read.
static GBytes *read_entry(const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0)
        return NULL;
    GBytes *bytes = NULL;
    struct stat status;
    if (fstat(file, &status) == 0 && status.st_uid == geteuid() && status.st_size > HASH_DIGITS &&
        status.st_size <= CACHE_BYTES) {
        char *contents = g_malloc((size_t)status.st_size);
        ssize_t size = read(file, contents, (size_t)status.st_size);
        bytes = g_bytes_new_take(contents, (size_t)MAX(size, 0));
        futimens(file, NULL);
    }
    close(file);
    return bytes;
}

GVariant *cache_find(Cache *cache, const char *key) {
    g_autofree char *path = entry_path(cache, key);
    g_autoptr(GBytes) entry = path ? read_entry(path) : NULL;
    size_t size = 0;
    const char *contents = entry ? g_bytes_get_data(entry, &size) : NULL;
    if (size <= HASH_DIGITS)
        return NULL;
    g_autofree char *checksum = hash(key, contents + HASH_DIGITS, size - HASH_DIGITS);
    if (memcmp(checksum, contents, HASH_DIGITS) != 0)
        return NULL;
    g_autoptr(GBytes) body = g_bytes_new_from_bytes(entry, HASH_DIGITS, size - HASH_DIGITS);
    g_autoptr(GVariant) boxed =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE_VARIANT, body, TRUE));
    return g_variant_get_variant(boxed);
}

static void write_entry(Cache *cache, const char *key, const char *contents, size_t size) {
    g_autofree char *path = entry_path(cache, key);
    // The file is renamed into place. The checksum makes it needless to wait for the disk.
    if (path && g_mkdir_with_parents(cache->folder, 0700) == 0 &&
        g_file_set_contents_full(path, contents, (gssize)size,
                                 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                 0600, NULL))
        cache->untrimmed_bytes += size;
    if (cache->untrimmed_bytes > TRIM_EVERY_BYTES)
        trim(cache);
}

void cache_store(Cache *cache, const char *key, GVariant *answer) {
    g_autoptr(GVariant) boxed = g_variant_ref_sink(g_variant_new_variant(answer));
    size_t size = g_variant_get_size(boxed);
    g_autofree char *checksum = hash(key, g_variant_get_data(boxed), size);
    g_autoptr(GString) entry = g_string_new(checksum);
    g_string_append_len(entry, g_variant_get_data(boxed), (gssize)size);
    write_entry(cache, key, entry->str, entry->len);
}

// The path of the copy with this checksum, if it is there and sound.
static char *find_copy(const Cache *cache, const char *checksum) {
    g_autofree char *path = entry_path(cache, checksum);
    g_autoptr(GBytes) copy = path ? read_entry(path) : NULL;
    g_autofree char *found = copy ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, copy) : NULL;
    return g_strcmp0(found, checksum) == 0 ? g_steal_pointer(&path) : NULL;
}

char *cache_find_file(Cache *cache, const char *key) {
    g_autoptr(GVariant) checksum = cache_find(cache, key);
    return checksum ? find_copy(cache, g_variant_get_string(checksum, NULL)) : NULL;
}

void cache_store_file(Cache *cache, const char *key, const char *path) {
    g_autoptr(GMappedFile) file = cache->folder ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    if (!file || g_mapped_file_get_length(file) > LARGEST_COPY)
        return;
    g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(file);
    g_autofree char *checksum = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes);
    g_autofree char *copy = find_copy(cache, checksum);
    if (!copy)
        write_entry(cache, checksum, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    cache_store(cache, key, g_variant_new_string(checksum));
}
