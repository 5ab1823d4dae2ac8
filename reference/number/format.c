#include "reference/number/format.h"

#include <glib.h>
#include <string.h>

G_STATIC_ASSERT(sizeof(Format) == offsetof(Format, saturates) + 1);

// name, width, precision, emin, emax, bytes, shift, specials
#define FLOAT(...) {__VA_ARGS__, .is_float = true, .is_signed = true}
#define NARROW(...) FLOAT(__VA_ARGS__, .saturates = true)
const Format format_f16 = FLOAT("f16", 16, 11, -14, 15, 2, 0, SPECIALS_IEEE);
const Format format_bf16 = FLOAT("bf16", 16, 8, -126, 127, 2, 0, SPECIALS_IEEE);
const Format format_tf32 = FLOAT("tf32", 19, 11, -126, 127, 4, 13, SPECIALS_IEEE);
const Format format_f32 = FLOAT("f32", 32, 24, -126, 127, 4, 0, SPECIALS_IEEE);
const Format format_f64 = FLOAT("f64", 64, 53, -1022, 1023, 8, 0, SPECIALS_IEEE);
const Format format_e4m3 = NARROW("e4m3", 8, 4, -6, 8, 1, 0, SPECIALS_TOP_NAN);
const Format format_e5m2 = NARROW("e5m2", 8, 3, -14, 15, 1, 0, SPECIALS_IEEE);
const Format format_e4m3fnuz = NARROW("e4m3fnuz", 8, 4, -7, 7, 1, 0, SPECIALS_SIGNED_NAN);
const Format format_e5m2fnuz = NARROW("e5m2fnuz", 8, 3, -15, 15, 1, 0, SPECIALS_SIGNED_NAN);
const Format format_e3m2 = NARROW("e3m2", 6, 3, -2, 4, 1, 0, SPECIALS_NONE);
const Format format_e2m3 = NARROW("e2m3", 6, 4, 0, 2, 1, 0, SPECIALS_NONE);
const Format format_e2m1 = NARROW("e2m1", 4, 2, 0, 2, 1, 0, SPECIALS_NONE);
const Format format_e8m0 = {"e8m0",
                            8,
                            1,
                            -127,
                            127,
                            1,
                            0,
                            SPECIALS_TOP_NAN,
                            .is_float = true,
                            .powers_only = true,
                            .saturates = true};
const Format format_i8 = {"i8", 8, .bytes = 1, .is_signed = true, .saturates = true};
const Format format_u8 = {"u8", 8, .bytes = 1, .saturates = true};
const Format format_i16 = {"i16", 16, .bytes = 2, .is_signed = true, .saturates = true};
const Format format_u16 = {"u16", 16, .bytes = 2, .saturates = true};
const Format format_i32 = {"i32", 32, .bytes = 4, .is_signed = true, .saturates = true};
const Format format_u32 = {"u32", 32, .bytes = 4, .saturates = true};
const Format format_i64 = {"i64", 64, .bytes = 8, .is_signed = true, .saturates = true};
const Format format_u64 = {"u64", 64, .bytes = 8, .saturates = true};

const Format *const format_all[] = {
    &format_f16,  &format_bf16,     &format_f32,      &format_f64,  &format_tf32, &format_e4m3,
    &format_e5m2, &format_e4m3fnuz, &format_e5m2fnuz, &format_e3m2, &format_e2m3, &format_e2m1,
    &format_e8m0, &format_i32,      &format_u32,      &format_i64,  &format_u64,  &format_i16,
    &format_u16,  &format_i8,       &format_u8,       NULL};

const Format *format_find(const char *name) {
    for (const Format *const *format = format_all; *format; format++)
        if (strcmp((*format)->name, name) == 0)
            return *format;
    return NULL;
}

const char *rounding_suffix(Rounding rounding) {
    static const char *const suffixes[] = {[ROUND_NEAREST] = "rn",
                                           [ROUND_TO_ZERO] = "rz",
                                           [ROUND_UP] = "ru",
                                           [ROUND_DOWN] = "rd",
                                           [ROUND_NEAREST_AWAY] = "rna"};
    return suffixes[rounding];
}

const Format *format_plain(const Format *format) {
    return format_find(format->name);
}

static const Format *variant(const Format *format, Rounding rounding, bool saturates) {
    static Format variants[G_N_ELEMENTS(format_all)][ROUNDINGS][2];
    static GMutex lock;
    size_t index = 0;
    while (strcmp(format_all[index]->name, format->name) != 0)
        index++;
    const Format *plain = format_all[index];
    if (rounding == plain->rounding && saturates == plain->saturates)
        return plain;
    Format *kept = &variants[index][rounding][saturates];
    g_mutex_lock(&lock);
    if (!kept->width) {
        *kept = *plain;
        kept->rounding = rounding;
        kept->saturates = saturates;
    }
    g_mutex_unlock(&lock);
    return kept;
}

const Format *format_with_overflow(const Format *format, Overflow overflow) {
    if (overflow == OVERFLOW_DEFAULT || format->specials == SPECIALS_NONE || format->width >= 32)
        return format;
    return variant(format, format->rounding, overflow == OVERFLOW_SATURATE);
}

const Format *format_for_values(const Format *format) {
    return variant(format, ROUND_NEAREST, !format_has_infinity(format));
}

const Format *format_with_rounding(const Format *format, Rounding rounding) {
    return variant(format, rounding, format->saturates);
}
