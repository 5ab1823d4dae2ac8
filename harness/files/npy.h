// NumPy's .npy files, read and written as streams: memory does not grow with the array. Values are
// always read in C order, the last index fastest, however the file stores them.
#pragma once

#include "reference/number/format.h"
#include "support/error.h"

#include <stdio.h>

enum { NPY_MOST_DIMENSIONS = 64 };

typedef struct NpyHeader {
    char kind; // NumPy's letter: f, i, u, or V for bytes of no known type
    size_t item_size;
    bool big_endian, fortran_order;
    int dimensions; // those of length 1 are left out
    uint64_t shape[NPY_MOST_DIMENSIONS];
    uint64_t count;
    size_t data_offset;
} NpyHeader;

// Reads a header of version 1, 2 or 3 from a file's first bytes. The error does not name the file.
bool npy_header_parse(const char *bytes, size_t size, NpyHeader *header, GError **error);

// The format whose values the items are; NULL for 8 and 16-bit integers and for raw bytes.
const Format *npy_header_format(const NpyHeader *header);

// Writes the header of a flat array, whose little-endian values then follow. NumPy lacks bf16 and
// the 8-bit floats, so they are written as unsigned integers; tf32 is written as float32.
void npy_header_write(FILE *stream, const Format *format, uint64_t count);

typedef struct NpyReader NpyReader;

// Refuses a file whose size is not what its header says.
NpyReader *npy_open(const char *path, GError **error);
void npy_close(NpyReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpyReader, npy_close)

const NpyHeader *npy_header(const NpyReader *reader);
const char *npy_path(const NpyReader *reader);

// Reads the next value as the bits of `format`, and refuses one that the format does not hold
// exactly. Items of one or two bytes that are not floats are taken as the bits of a format that
// is stored in as many.
bool npy_read(NpyReader *reader, const Format *format, uint64_t *bits, GError **error);
