#include "harness/jit/source_file.h"

#include <errno.h>
#include <glob.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { MAX_MEBIBYTES = 64 };

// Bitcode is 32-bit words: a magic number, then blocks that each start with a header and a length.
// A wrapper may come first, whose third word is the offset of that.
enum { WRAPPER_OFFSET_WORD = 2, ENTER_BLOCK = 1, MODULE_BLOCK = 8 };
static const uint32_t bitcode_magic = 0xdec04342, wrapper_magic = 0x0b17c0de;

// Why the file cannot be used, or NULL.
static const char *obstacle(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return g_strerror(errno);
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? "it is a folder" : "it is not a plain file";
    if (status.st_size > (off_t)MAX_MEBIBYTES << 20)
        return "it is larger than the limit of 64 MiB";
    return status.st_size == 0 ? "it is empty" : NULL;
}

GBytes *source_file_read(const char *path, const char *role, GError **error) {
    const char *why = obstacle(path);
    g_autoptr(GError) failure = NULL;
    char *contents;
    size_t size;
    if (!why && g_file_get_contents(path, &contents, &size, &failure))
        return g_bytes_new_take(contents, size);
    error_format(error, ERROR_INPUT, "cannot use %s %s: %s", role, path,
                 why ? why : failure->message);
    return NULL;
}

// 0 past the end.
static uint32_t word_at(GBytes *bytes, size_t index) {
    uint32_t word = 0;
    const void *start = g_bytes_get_region(bytes, sizeof word, index * sizeof word, 1);
    if (start)
        memcpy(&word, start, sizeof word);
    return GUINT32_FROM_LE(word);
}

bool source_file_is_bitcode(GBytes *bytes) {
    return word_at(bytes, 0) == bitcode_magic || word_at(bytes, 0) == wrapper_magic;
}

// Whether there is a module, and no block runs past the end.
static bool is_whole(GBytes *bytes) {
    size_t words = g_bytes_get_size(bytes) / 4, at = 1;
    if (word_at(bytes, 0) == wrapper_magic)
        at += word_at(bytes, WRAPPER_OFFSET_WORD) / 4;
    bool has_module = false;
    for (; (word_at(bytes, at) & 3) == ENTER_BLOCK; at += 2 + (size_t)word_at(bytes, at + 1))
        has_module |= (word_at(bytes, at) >> 2 & 0xff) == MODULE_BLOCK;
    return has_module && at <= words;
}

GBytes *source_file_read_bitcode(const char *path, const char *role, GError **error) {
    g_autoptr(GBytes) bytes = source_file_read(path, role, error);
    if (!bytes)
        return NULL;
    if (source_file_is_bitcode(bytes) && is_whole(bytes))
        return g_steal_pointer(&bytes);
    error_format(error, ERROR_INPUT, "cannot use %s %s: it is %s", role, path,
                 source_file_is_bitcode(bytes) ? "truncated" : "not LLVM bitcode");
    return NULL;
}

// The caller frees it.
static char *with_line_feeds(const char *text) {
    char *copy = g_malloc(strlen(text) + 1), *end = copy;
    for (; *text; text++)
        if (text[0] != '\r' || text[1] != '\n')
            *end++ = *text;
    *end = '\0';
    return g_strdelimit(copy, "\r", '\n');
}

char *source_file_read_text(const char *path, const char *role, GError **error) {
    g_autoptr(GBytes) bytes = source_file_read(path, role, error);
    if (!bytes)
        return NULL;
    size_t size;
    const char *text = g_bytes_get_data(bytes, &size);
    if (strlen(text) + 1 >= size) // NVRTC's PTX ends with a zero byte
        return with_line_feeds(
            g_str_has_prefix(text, BYTE_ORDER_MARK) ? text + strlen(BYTE_ORDER_MARK) : text);
    error_format(error, ERROR_INPUT,
                 "cannot use %s %s: it is binary or UTF-16; save it as UTF-8 text", role, path);
    return NULL;
}

bool source_file_is_c(const char *path) {
    return g_str_has_suffix(path, ".c") || g_str_has_suffix(path, ".C");
}

bool source_file_is_cuda(const char *path) {
    return g_regex_match_simple("\\.cuh?$", path, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

char *source_file_find(const char *folder, const char *layout) {
    g_autoptr(GString) pattern = g_string_new("");
    for (const char *c = folder; *c; c++)
        g_string_append_printf(pattern, "%s%c", strchr("*?[\\", *c) ? "\\" : "", *c);
    g_string_append_printf(pattern, "/%s", layout);
    glob_t matches = {0};
    const char *best = NULL;
    if (glob(pattern->str, 0, NULL, &matches) == 0)
        for (size_t i = 0; i < matches.gl_pathc; i++)
            if (!best || strverscmp(matches.gl_pathv[i], best) > 0)
                best = matches.gl_pathv[i];
    char *path = g_strdup(best);
    globfree(&matches);
    return path;
}
