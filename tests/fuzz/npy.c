// .npy files: any bytes are refused, or give as many values as the header says.
#include "harness/files/npy.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *path = file_of(data, size);
    for (const Format *const *format = format_all; *format; format++) {
        g_autoptr(NpyReader) reader = npy_open(path, NULL);
        if (!reader)
            break;
        uint64_t count = 0, bits = 0;
        for (; npy_read(reader, *format, &bits, NULL); count++)
            if (bits > format_mask(*format))
                abort();
        if (npy_header_format(npy_header(reader)) == *format && count != npy_header(reader)->count)
            abort();
    }
    return 0;
}
