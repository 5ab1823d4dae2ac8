// The header of a .npy file: a magic string, a version, a length, and a Python dictionary.
#include "harness/files/npy.h"

#include <inttypes.h>
#include <string.h>

#define MAGIC "\x93NUMPY"
#define MOST_VALUES ((uint64_t)1 << 56)

enum { MAGIC_SIZE = sizeof MAGIC - 1, HEADER_SIZE = 128 };

static bool take(const char **at, const char *word) {
    *at += strspn(*at, " \t\r\n");
    if (strncmp(*at, word, strlen(word)) != 0)
        return false;
    *at += strlen(word);
    return true;
}

// NULL if no string is there.
static char *take_string(const char **at) {
    if (!take(at, "'") && !take(at, "\""))
        return NULL;
    const char *start = *at, *end = strchr(start, start[-1]);
    *at = end ? end + 1 : start;
    return end ? g_strndup(start, (size_t)(end - start)) : NULL;
}

static bool malformed(GError **error) {
    return error_set(error, ERROR_INPUT, "its .npy header is damaged");
}

static bool read_type(const char **at, NpyHeader *header, GError **error) {
    static const char *const known[] = {"f1", "f2", "f4", "f8", "i1", "i2", "i4", "i8",
                                        "u1", "u2", "u4", "u8", "V1", "V2", NULL};
    if (take(at, "["))
        return error_set(error, ERROR_INPUT, "it is a structured array; save each field by itself");
    g_autofree char *text = take_string(at);
    if (!text)
        return malformed(error);
    const char *type = text + (*text && strchr("<>|=", *text));
    if (*type == 'O')
        return error_set(error, ERROR_INPUT,
                         "it is an object array; save it with a numeric dtype, such as float32");
    if (!g_strv_contains(known, type)) {
        g_autofree char *shown = g_strescape(text, NULL);
        return error_set(error, ERROR_INPUT,
                         "its dtype is '%.20s', not float16, float32, float64 or an integer",
                         shown);
    }
    header->big_endian = *text == '>';
    header->kind = type[0];
    header->item_size = (size_t)(type[1] - '0');
    return true;
}

static bool read_shape(const char **at, NpyHeader *header, GError **error) {
    if (!take(at, "("))
        return malformed(error);
    header->count = 1;
    header->dimensions = 0;
    while (!take(at, ")")) {
        if (!g_ascii_isdigit(**at))
            return malformed(error);
        char *end;
        uint64_t length = g_ascii_strtoull(*at, &end, 10);
        *at = end + (*end == 'L'); // as Python 2 wrote it
        if (length == 0)
            return error_set(error, ERROR_INPUT, "its array is empty");
        // Each kept dimension at least doubles the count, so this also bounds their number.
        if (length > MOST_VALUES / header->count)
            return error_set(error, ERROR_INPUT, "its shape has more than 2^56 values");
        header->count *= length;
        if (length > 1)
            header->shape[header->dimensions++] = length;
        if (!take(at, ",") && **at != ')')
            return malformed(error);
    }
    return true;
}

static bool read_dictionary(const char *at, NpyHeader *header, GError **error) {
    bool has_order = false;
    if (!take(&at, "{"))
        return malformed(error);
    while (!take(&at, "}")) {
        g_autofree char *key = take_string(&at);
        if (!key || !take(&at, ":"))
            return malformed(error);
        if (g_str_equal(key, "fortran_order")) {
            header->fortran_order = take(&at, "True");
            has_order = header->fortran_order || take(&at, "False");
        } else if (!(g_str_equal(key, "descr")   ? read_type(&at, header, error)
                     : g_str_equal(key, "shape") ? read_shape(&at, header, error)
                                                 : malformed(error))) {
            return false;
        }
        if (!take(&at, ",") && *at != '}')
            return malformed(error);
    }
    return (has_order && header->kind && header->count) || malformed(error);
}

bool npy_header_parse(const char *bytes, size_t size, NpyHeader *header, GError **error) {
    *header = (NpyHeader){0};
    if (size == 0)
        return error_set(error, ERROR_INPUT, "it is empty");
    if (size >= 4 && memcmp(bytes, "PK\3\4", 4) == 0)
        return error_set(error, ERROR_INPUT,
                         "it is an archive, such as .npz or .pt; write each array with numpy.save");
    if (memcmp(bytes, MAGIC, MIN(size, MAGIC_SIZE)) != 0)
        return error_set(error, ERROR_INPUT, "it is not a .npy file");
    if (size < MAGIC_SIZE + 6)
        return error_set(error, ERROR_INPUT, "it is truncated in its header");
    int version = (unsigned char)bytes[MAGIC_SIZE];
    if (version < 1 || version > 3)
        return error_set(error, ERROR_INPUT, "its .npy version is %d, not 1, 2 or 3", version);
    size_t length = 0, start = MAGIC_SIZE + (version == 1 ? 4 : 6);
    for (size_t i = start; i > MAGIC_SIZE + 2; i--)
        length = length << 8 | (unsigned char)bytes[i - 1];
    if (length > size - start)
        return error_set(error, ERROR_INPUT, "its header is truncated, or longer than 1 MiB");
    header->data_offset = start + length;
    g_autofree char *dictionary = g_strndup(bytes + start, length);
    return read_dictionary(dictionary, header, error);
}

static char kind_of(const Format *format) {
    if (format->is_float)
        return format == &format_bf16 || format_bytes(format) == 1 ? 'u' : 'f';
    return format->is_signed ? 'i' : 'u';
}

const Format *npy_header_format(const NpyHeader *header) {
    // That is how ml_dtypes saves e5m2. It saves its other types as raw bytes.
    if (header->kind == 'f' && header->item_size == 1)
        return &format_e5m2;
    for (const Format *const *format = format_all; *format; format++)
        if (kind_of(*format) == header->kind && format_bytes(*format) == header->item_size &&
            (header->kind == 'f' || header->item_size > 2))
            return *format;
    return NULL;
}

void npy_header_write(FILE *stream, const Format *format, uint64_t count) {
    int length = HEADER_SIZE - MAGIC_SIZE - 4;
    g_autofree char *dictionary =
        g_strdup_printf("{'descr': '<%c%zu', 'fortran_order': False, 'shape': (%" PRIu64 ",), }",
                        kind_of(format), format_bytes(format), count);
    (void)fprintf(stream, "%s%c%c%c%c%-*s\n", MAGIC, 1, 0, length, 0, length - 1, dictionary);
}
