// Streams the values of a .npy file, a block at a time.
#include "harness/files/npy.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_HEADER_BYTES = 1 << 20, BLOCK_BYTES = 1 << 25, WINDOW_BYTES = 4096 };

struct NpyReader {
    char *path;
    int descriptor;
    NpyHeader header;
    const Format *stored; // npy_header_format
    unsigned char *block; // the items [first, first + held), in C order
    uint64_t first, held, next;
};

static bool read_bytes(const NpyReader *reader, void *into, size_t size, uint64_t offset,
                       GError **error) {
    for (size_t done = 0; done < size;) {
        ssize_t count =
            pread(reader->descriptor, (char *)into + done, size - done, (off_t)(offset + done));
        if (count <= 0)
            return error_set(error, ERROR_INPUT, "cannot read %s: %s", reader->path,
                             count ? g_strerror(errno) : "it was truncated meanwhile");
        done += (size_t)count;
    }
    return true;
}

static bool read_header(NpyReader *reader, GError **error) {
    struct stat status;
    if (reader->descriptor < 0 || fstat(reader->descriptor, &status) != 0)
        return error_set(error, ERROR_INPUT, "cannot read %s: %s", reader->path, g_strerror(errno));
    if (!S_ISREG(status.st_mode))
        return error_set(error, ERROR_INPUT, "%s is not a regular file", reader->path);
    size_t size = MIN((size_t)status.st_size, MOST_HEADER_BYTES);
    g_autofree char *start = g_malloc(size);
    NpyHeader *header = &reader->header;
    if (!read_bytes(reader, start, size, 0, error))
        return false;
    if (!npy_header_parse(start, size, header, error)) {
        g_prefix_error(error, "%s: ", reader->path);
        return false;
    }
    uint64_t bytes = (uint64_t)status.st_size - header->data_offset;
    if (bytes < header->count * header->item_size)
        return error_set(error, ERROR_INPUT,
                         "%s is truncated: it holds %" PRIu64 " of its %" PRIu64 " values",
                         reader->path, bytes / header->item_size, header->count);
    if (bytes > header->count * header->item_size)
        return error_set(error, ERROR_INPUT,
                         "%s goes on after its %" PRIu64 " values; save one array in a file",
                         reader->path, header->count);
    return true;
}

NpyReader *npy_open(const char *path, GError **error) {
    g_autoptr(NpyReader) reader = g_new0(NpyReader, 1);
    reader->path = g_strdup(path);
    reader->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (!read_header(reader, error))
        return NULL;
    reader->stored = npy_header_format(&reader->header);
    reader->block = g_malloc(MIN(reader->header.count * reader->header.item_size, BLOCK_BYTES));
    return g_steal_pointer(&reader);
}

void npy_close(NpyReader *reader) {
    if (!reader)
        return;
    if (reader->descriptor >= 0)
        close(reader->descriptor);
    g_free(reader->block);
    g_free(reader->path);
    g_free(reader);
}

const NpyHeader *npy_header(const NpyReader *reader) {
    return &reader->header;
}

const char *npy_path(const NpyReader *reader) {
    return reader->path;
}

// A part of the array that is contiguous in C order: some of one axis, and all of those after it.
typedef struct Box {
    uint64_t start; // where its first item is in the file
    uint64_t length[NPY_MOST_DIMENSIONS];
    uint64_t file_stride[NPY_MOST_DIMENSIONS], block_stride[NPY_MOST_DIMENSIONS];
    uint64_t count;
} Box;

static Box box_at(const NpyHeader *header, uint64_t first) {
    Box box = {.count = 1};
    uint64_t room = BLOCK_BYTES / header->item_size, file_stride = header->count;
    bool whole = true;
    for (int axis = header->dimensions - 1; axis >= 0; axis--) {
        uint64_t size = header->shape[axis], index = first % size;
        first /= size;
        file_stride /= size;
        box.start += index * file_stride;
        box.file_stride[axis] = file_stride;
        box.block_stride[axis] = box.count;
        box.length[axis] = whole ? MIN(size - index, room / box.count) : 1;
        box.count *= box.length[axis];
        whole = box.length[axis] == size;
    }
    return box;
}

// Walks the next box with the first index fastest, and so through the file from front to back.
static bool gather_fortran(NpyReader *reader, GError **error) {
    const NpyHeader *header = &reader->header;
    size_t size = header->item_size;
    Box box = box_at(header, reader->first);
    unsigned char window[WINDOW_BYTES];
    uint64_t index[NPY_MOST_DIMENSIONS] = {0}, from = box.start, to = 0;
    uint64_t window_start = 0, window_end = 0;
    for (reader->held = 0; reader->held < box.count; reader->held++) {
        if (from >= window_end) {
            window_start = from;
            window_end = MIN(from + WINDOW_BYTES / size, header->count);
            if (!read_bytes(reader, window, (window_end - from) * size,
                            header->data_offset + from * size, error))
                return false;
        }
        memcpy(reader->block + to * size, window + (from - window_start) * size, size);
        for (int axis = 0; axis < header->dimensions; axis++) {
            from += box.file_stride[axis];
            to += box.block_stride[axis];
            if (++index[axis] < box.length[axis])
                break;
            from -= index[axis] * box.file_stride[axis];
            to -= index[axis] * box.block_stride[axis];
            index[axis] = 0;
        }
    }
    return true;
}

static bool next_block(NpyReader *reader, GError **error) {
    const NpyHeader *header = &reader->header;
    reader->first = reader->next;
    if (reader->first == header->count)
        return error_set(error, ERROR_INPUT, "unequal lengths: %s ends after %" PRIu64 " values",
                         reader->path, header->count);
    if (header->fortran_order)
        return gather_fortran(reader, error);
    reader->held = MIN(header->count - reader->first, BLOCK_BYTES / header->item_size);
    return read_bytes(reader, reader->block, reader->held * header->item_size,
                      header->data_offset + reader->first * header->item_size, error);
}

static bool convert_float(const Format *from, uint64_t item, const Format *to, uint64_t *bits) {
    double value = format_to_double(from, item);
    *bits = format_from_double(format_for_values(to), value);
    if (!format_is_nan(from, item))
        return format_to_double(to, *bits) == value;
    *bits = format_nan(to) | (item & format_sign_bit(from) ? format_sign_bit(to) : 0);
    return format_is_nan(to, *bits);
}

// Between integers of one width the bits are kept, since most systems lack the unsigned types.
static bool convert_integer(const NpyHeader *header, uint64_t item, const Format *to,
                            uint64_t *bits) {
    g_assert(header->item_size >= 1 && header->item_size <= 8);
    int spare = 64 - 8 * (int)header->item_size;
    int64_t value = header->kind == 'i' ? (int64_t)(item << spare) >> spare : (int64_t)item;
    bool negative = header->kind == 'i' && value < 0;
    uint64_t most = format_mask(to) >> to->is_signed;
    *bits = (uint64_t)value & format_mask(to);
    return header->item_size == format_bytes(to) ||
           (negative ? to->is_signed && ~(uint64_t)value <= most : item <= most);
}

static bool convert(const NpyReader *reader, uint64_t item, const Format *format, uint64_t *bits,
                    GError **error) {
    const NpyHeader *header = &reader->header;
    bool floats = header->kind == 'f';
    *bits = item;
    if (reader->stored == format)
        return true;
    if (!floats && header->item_size <= 2 && header->item_size == format_bytes(format))
        return item <= format_mask(format) ||
               error_set(error, ERROR_INPUT,
                         "%s: the byte at index %" PRIu64 " has more than the %d bits of %s; save "
                         "one value a byte, in its low bits",
                         reader->path, reader->next - 1, format->width, format->name);
    if (floats != format->is_float || header->kind == 'V')
        return error_set(
            error, ERROR_INPUT,
            "%s holds %zu-byte %s, not %s values; name their type with --dtype or --out-dtype",
            reader->path, header->item_size,
            floats                ? "floats"
            : header->kind == 'V' ? "raw items"
                                  : "integers",
            format->name);
    if (floats ? convert_float(reader->stored, item, format, bits)
               : convert_integer(header, item, format, bits))
        return true;
    return error_set(error, ERROR_INPUT,
                     "%s: the value at index %" PRIu64 " is not exactly one of %s; name the type "
                     "that was computed in with --dtype or --out-dtype",
                     reader->path, reader->next - 1, format->name);
}

bool npy_read(NpyReader *reader, const Format *format, uint64_t *bits, GError **error) {
    if (reader->next == reader->first + reader->held && !next_block(reader, error))
        return false;
    size_t size = reader->header.item_size;
    const unsigned char *bytes = reader->block + (reader->next++ - reader->first) * size;
    uint64_t item = 0;
    for (size_t i = 0; i < size; i++)
        item = item << 8 | bytes[reader->header.big_endian ? i : size - 1 - i];
    return convert(reader, item, format, bits, error);
}
