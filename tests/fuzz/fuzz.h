// What the fuzz targets share.
#pragma once

#include "support/error.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static inline void check(bool holds) {
    if (!holds)
        abort();
}

static inline void check_refusal(const GError *error) {
    check(error && error->code == ERROR_INPUT);
}

// The path of a file with these bytes, which the next call overwrites.
static inline const char *file_of(const void *bytes, size_t size) {
    static int descriptor = -1;
    static char path[32];
    if (descriptor < 0)
        descriptor = memfd_create("input", 0);
    check(ftruncate(descriptor, 0) == 0 && pwrite(descriptor, bytes, size, 0) == (ssize_t)size);
    g_snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    return path;
}

// The bytes up to the first zero byte. The caller frees them.
static inline char *text_of(const uint8_t *data, size_t size) {
    return g_strndup(size ? (const char *)data : "", size);
}
