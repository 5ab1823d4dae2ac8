// Counts, sizes, values and ranges: any text is read or refused, and a value survives being
// written.
#include "support/numbers.h"
#include "reference/number/value.h"
#include "tests/fuzz/fuzz.h"

#include <inttypes.h>

static void try_count(const char *text) {
    uint64_t count = 0, again = 0;
    if (!count_parse(text, "count", 1, (uint64_t)1 << 40, &count, NULL))
        return;
    g_autofree char *written = g_strdup_printf("%" PRIu64, count);
    check(count_parse(written, "count", 1, (uint64_t)1 << 40, &again, NULL) && again == count);
}

static void check_reads_back(const Format *format, ValueText written, uint64_t bits) {
    uint64_t again = 0;
    check(value_parse(format, written.text, &again, NULL));
    check(again == bits || (format_is_nan(format, bits) && format_is_nan(format, again)));
}

static void try_value(const Format *format, const char *text) {
    uint64_t bits = 0, low = 0, high = 0;
    if (value_parse(format, text, &bits, NULL)) {
        check(bits <= format_mask(format));
        check_reads_back(format, value_text(format, bits), bits);
        check_reads_back(format, value_decimal(format, bits), bits);
    }
    if (value_parse_range(format, text, &low, &high, NULL))
        check(low <= high && !format_is_nan(format, format_from_rank(format, low)) &&
              !format_is_nan(format, format_from_rank(format, high)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *text = g_strndup((const char *)data, size);
    try_count(text);
    for (const Format *const *format = format_all; *format; format++)
        try_value(*format, text);
    return 0;
}
