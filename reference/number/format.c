#include "reference/number/format.h"

#include <string.h>

// name, width, precision, emin, emax, is_float, is_signed
const Format format_f16 = {"f16", 16, 11, -14, 15, true, true, ""};
const Format format_bf16 = {"bf16", 16, 8, -126, 127, true, true, ""};
const Format format_f32 = {"f32", 32, 24, -126, 127, true, true, ""};
const Format format_f64 = {"f64", 64, 53, -1022, 1023, true, true, ""};
const Format format_u16 = {"u16", 16, 0, 0, 0, false, false, ""};
const Format format_i32 = {"i32", 32, 0, 0, 0, false, true, ""};
const Format format_u32 = {"u32", 32, 0, 0, 0, false, false, ""};
const Format format_i64 = {"i64", 64, 0, 0, 0, false, true, ""};
const Format format_u64 = {"u64", 64, 0, 0, 0, false, false, ""};

const Format *const format_all[] = {&format_f16, &format_bf16, &format_f32, &format_f64,
                                    &format_i32, &format_u32,  &format_i64, &format_u64,
                                    &format_u16, NULL};

const Format *format_find(const char *name) {
    for (const Format *const *format = format_all; *format; format++)
        if (strcmp((*format)->name, name) == 0)
            return *format;
    return NULL;
}
