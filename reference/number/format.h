// Number formats as data, and the exact operations on their bits. A value travels as its bits,
// zero-extended to 64. Device code includes this header too, so the inline part uses no library.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Which bit patterns of a float format are not finite numbers.
typedef enum Specials {
    SPECIALS_NONE,       // none: e3m2, e2m3, e2m1, and the integers
    SPECIALS_IEEE,       // the top exponent holds the infinities and the NaNs
    SPECIALS_TOP_NAN,    // the largest magnitude is NaN: e4m3, e8m0
    SPECIALS_SIGNED_NAN, // what would be -0 is NaN: the fnuz formats
} Specials;

typedef enum Rounding {
    ROUND_NEAREST, // ties to even
    ROUND_TO_ZERO,
    ROUND_UP,
    ROUND_DOWN,
    ROUND_NEAREST_AWAY, // ties away from zero
    ROUNDINGS,
} Rounding;

// What becomes of a value past the largest. By default the formats of 8 bits or fewer saturate.
typedef enum Overflow {
    OVERFLOW_DEFAULT,
    OVERFLOW_SATURATE, // the largest value
    OVERFLOW_IEEE,     // infinity, or NaN where the format has none
} Overflow;

// It has no padding: kernels are specialised, and shared, by its bytes.
typedef struct Format {
    char name[12];
    int width;     // of a value's bits
    int precision; // significand bits, the hidden one included; 0 for an integer
    int emin, emax;
    uint8_t bytes;    // of an element of an array
    uint8_t shift;    // an element holds the bits shifted left by this, so tf32 is stored as f32 is
    uint8_t specials; // a Specials
    bool is_float, is_signed;
    bool powers_only; // it has no zero and no subnormal numbers: e8m0
    // How other numbers become values of the format.
    uint8_t rounding; // a Rounding
    bool saturates;
} Format;

extern const Format format_f16, format_bf16, format_tf32, format_f32, format_f64;
extern const Format format_e4m3, format_e5m2, format_e4m3fnuz, format_e5m2fnuz;
extern const Format format_e3m2, format_e2m3, format_e2m1, format_e8m0;
extern const Format format_i8, format_u8, format_i16, format_u16, format_i32, format_u32,
    format_i64, format_u64;

// Every format, then NULL. Formats are compared by address.
extern const Format *const format_all[];

// NULL for an unknown name.
const Format *format_find(const char *name);

// A variant has a format's name and values, another address, and another way of rounding to them.
// Only casts and a reference's output are variants. f32, f64 and integers have one overflow rule.
const Format *format_with_overflow(const Format *format, Overflow overflow);
const Format *format_with_rounding(const Format *format, Rounding rounding);

// The variant that takes each of the format's own values to itself, and no number to NaN.
const Format *format_for_values(const Format *format);

// As in PTX and libdevice: rn, rz, ru, rd or rna.
const char *rounding_suffix(Rounding rounding);

// The format that this is a variant of, or itself.
const Format *format_plain(const Format *format);

static inline uint64_t double_bits(double value) {
    uint64_t bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline double double_from_bits(uint64_t bits) {
    double value;
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
}

// 2^exponent, for a normal result.
static inline double power_of_two(int exponent) {
    return double_from_bits((uint64_t)(exponent + 1023) << 52);
}

static inline size_t format_bytes(const Format *format) {
    return format->bytes;
}

static inline bool format_has_infinity(const Format *format) {
    return format->specials == SPECIALS_IEEE;
}

// Whether it has IEEE 754's layout, and rounds and overflows as that does by default.
static inline bool format_is_ieee(const Format *format) {
    return format_has_infinity(format) && format->rounding == ROUND_NEAREST && !format->saturates;
}

static inline uint64_t format_mask(const Format *format) {
    return UINT64_MAX >> (64 - format->width);
}

// The top bit, but 0 for a float format without a sign.
static inline uint64_t format_sign_bit(const Format *format) {
    // NOLINTNEXTLINE(clang-analyzer-core.BitwiseShift): no format has a width of 0
    return format->is_float && !format->is_signed ? 0 : (uint64_t)1 << (format->width - 1);
}

static inline uint64_t format_magnitude(const Format *format, uint64_t bits) {
    return bits & (format_sign_bit(format) - 1);
}

// The bits of a float format's smallest normal value.
static inline uint64_t format_min_normal(const Format *format) {
    return (uint64_t)1 << (format->precision - 1);
}

// The bits of the largest finite value.
static inline uint64_t format_largest(const Format *format) {
    uint64_t top = format_mask(format) >> format->is_signed;
    return format_has_infinity(format) ? top - format_min_normal(format)
                                       : top - (format->specials == SPECIALS_TOP_NAN);
}

// Of a format that has one.
static inline uint64_t format_infinity(const Format *format) {
    return format_largest(format) + 1;
}

// The NaN that stands for every NaN. Without one, the largest value, which CUDA converts NaN to.
static inline uint64_t format_nan(const Format *format) {
    return format->specials == SPECIALS_SIGNED_NAN ? format_sign_bit(format)
                                                   : format_mask(format) >> format->is_signed;
}

static inline bool format_is_nan(const Format *format, uint64_t bits) {
    if (format_has_infinity(format))
        return format_magnitude(format, bits) > format_infinity(format);
    if (format->specials == SPECIALS_TOP_NAN)
        return format_magnitude(format, bits) == format_nan(format);
    return format->specials == SPECIALS_SIGNED_NAN && bits == format_nan(format);
}

static inline bool format_is_signalling_nan(const Format *format, uint64_t bits) {
    return format_has_infinity(format) && format_is_nan(format, bits) &&
           !(bits & format_min_normal(format) >> 1);
}

static inline bool format_is_infinite(const Format *format, uint64_t bits) {
    return format_has_infinity(format) && format_magnitude(format, bits) == format_infinity(format);
}

static inline bool format_is_finite(const Format *format, uint64_t bits) {
    return !format_is_nan(format, bits) && !format_is_infinite(format, bits);
}

static inline bool format_is_zero(const Format *format, uint64_t bits) {
    bool signed_zeros = format->is_float && format->specials != SPECIALS_SIGNED_NAN;
    return !format->powers_only && (signed_zeros ? format_magnitude(format, bits) : bits) == 0;
}

// Whether the format has nothing to stand for a value, and systems differ in what they give: NaN in
// a format without one, and zero or less in e8m0.
static inline bool format_lacks(const Format *format, double value) {
    return value != value ? format->specials == SPECIALS_NONE : format->powers_only && value <= 0;
}

// Whether rounding can make NaN of a number.
static inline bool format_overflows_to_nan(const Format *format) {
    return !format->saturates && !format_has_infinity(format);
}

// Whether f32 arithmetic that flushes to zero would flush this value.
static inline bool format_is_flushable(const Format *format, uint64_t bits) {
    return format->is_float && format->emin == -126 &&
           format_magnitude(format, bits) - 1 < format_min_normal(format) - 1;
}

static inline uint64_t format_flush(const Format *format, uint64_t bits) {
    return format_is_flushable(format, bits) ? bits & format_sign_bit(format) : bits;
}

// A value's place in ascending order, from 0 to format_mask: -0 is just below +0, and NaNs are at
// the ends.
static inline uint64_t format_rank(const Format *format, uint64_t bits) {
    if (format->specials == SPECIALS_SIGNED_NAN && (bits & format_sign_bit(format)))
        return -bits & (format_sign_bit(format) - 1);
    if (format->is_float && (bits & format_sign_bit(format)))
        return bits ^ format_mask(format);
    return format->is_signed ? bits ^ format_sign_bit(format) : bits;
}

static inline uint64_t format_from_rank(const Format *format, uint64_t rank) {
    if (!format->is_signed)
        return rank;
    if (!format->is_float || (rank & format_sign_bit(format)))
        return rank ^ format_sign_bit(format);
    return format->specials == SPECIALS_SIGNED_NAN
               ? (-rank & format_mask(format)) | format_sign_bit(format)
               : rank ^ format_mask(format);
}

// How many representable values apart two numbers are. The two zeros are one value.
static inline uint64_t format_steps(const Format *format, uint64_t a, uint64_t b) {
    if (format->is_float && ((a ^ b) & format_sign_bit(format)))
        return format_magnitude(format, a) + format_magnitude(format, b);
    uint64_t rank_a = format_rank(format, a), rank_b = format_rank(format, b);
    return rank_a > rank_b ? rank_a - rank_b : rank_b - rank_a;
}

// A binade is a float's sign and exponent, or an integer's top 6 bits: its bits shifted by this.
static inline int format_binade_shift(const Format *format) {
    return format->is_float ? format->precision - 1 : format->width - 6;
}

static inline uint32_t format_binades(const Format *format) {
    return (uint32_t)1 << (format->width - format_binade_shift(format));
}

static inline uint32_t format_binade(const Format *format, uint64_t bits) {
    return (uint32_t)(bits >> format_binade_shift(format));
}

// An integer's bits, extended to 64 by its sign if it has one.
static inline uint64_t format_extend(const Format *format, uint64_t bits) {
    return format->is_signed ? (bits ^ format_sign_bit(format)) - format_sign_bit(format) : bits;
}

// The value of the bits. It is exact for all but the integers past 2^53.
static inline double format_to_double(const Format *format, uint64_t bits) {
    if (!format->is_float)
        return format->is_signed ? (double)(int64_t)format_extend(format, bits) : (double)bits;
    if (format->width == 64)
        return double_from_bits(bits);
    if (format->emin == -126) {
        uint32_t word = (uint32_t)bits << (32 - format->width);
        float value;
        __builtin_memcpy(&value, &word, sizeof value);
        return value;
    }
    if (!format_has_infinity(format) && format_is_nan(format, bits))
        return __builtin_nan("");
    if (format->powers_only)
        return power_of_two((int)bits + format->emin);
    uint64_t magnitude = format_magnitude(format, bits);
    uint64_t aligned = magnitude << (53 - format->precision);
    uint64_t sign = (bits ^ magnitude) << (64 - format->width);
    if (magnitude > format_largest(format))
        return double_from_bits(sign | 0x7ff0000000000000 | aligned);
    double value =
        magnitude < format_min_normal(format)
            ? (double)(uint32_t)magnitude * power_of_two(format->emin - format->precision + 1)
            : double_from_bits(aligned + ((uint64_t)(1022 + format->emin) << 52));
    return double_from_bits(sign | double_bits(value));
}

// The least and the greatest finite value.
static inline double format_lowest(const Format *format) {
    if (format->is_float && format->is_signed)
        return -format_to_double(format, format_largest(format));
    return format_to_double(format, format_from_rank(format, 0));
}

static inline double format_highest(const Format *format) {
    return format_to_double(format, format_largest(format));
}

// For an inexact number of this sign: 1 if the format's rounding always takes it away from zero, -1
// if always toward zero, and 0 if to the nearest value.
static inline int format_direction(const Format *format, bool negative) {
    if (format->rounding == ROUND_UP || format->rounding == ROUND_DOWN)
        return negative == (format->rounding == ROUND_DOWN) ? 1 : -1;
    return format->rounding == ROUND_TO_ZERO ? -1 : 0;
}

// The last step of rounding to a float format, from the rounded magnitude's bits, which may be past
// the largest value's. `infinite`: the number itself is.
static inline uint64_t format_finish(const Format *format, bool negative, uint64_t magnitude,
                                     bool infinite) {
    if (format->powers_only && negative && !format->saturates)
        return format_nan(format);
    if (magnitude > format_largest(format)) {
        bool stays = format->saturates || (!infinite && format_direction(format, negative) < 0);
        magnitude = format_largest(format) + !stays;
    }
    bool unsigned_zero = magnitude == 0 && format->specials == SPECIALS_SIGNED_NAN;
    return magnitude | (negative && !unsigned_zero ? format_sign_bit(format) : 0);
}

// Saturates, and takes NaN to 0.
static inline uint64_t format_integer_from_double(const Format *format, double value) {
    double whole = format->rounding == ROUND_TO_ZERO ? __builtin_trunc(value)
                   : format->rounding == ROUND_UP    ? __builtin_ceil(value)
                   : format->rounding == ROUND_DOWN  ? __builtin_floor(value)
                                                     : __builtin_rint(value);
    double limit = power_of_two(format->width - format->is_signed);
    if (whole >= limit)
        return format_largest(format);
    if (whole < 0 && format->is_signed)
        return (uint64_t)(int64_t)(whole < -limit ? -limit : whole) & format_mask(format);
    return whole > 0 ? (uint64_t)whole : 0;
}

// Rounds once, as the format says: subnormals and overflow included.
static inline uint64_t format_from_double(const Format *format, double value) {
    if (!format->is_float)
        return format_integer_from_double(format, value);
    if (format->width == 64)
        return double_bits(value);
    if (format->width == 32 && format_is_ieee(format)) {
        float rounded = (float)value;
        uint32_t word;
        __builtin_memcpy(&word, &rounded, sizeof word);
        return word;
    }
    if (value != value)
        return format_nan(format);
    bool negative = double_bits(value) >> 63 || (format->powers_only && value == 0);
    double magnitude = __builtin_fabs(value);
    if (magnitude >= power_of_two(format->emax + 1))
        return format_finish(format, negative, UINT64_MAX, magnitude == __builtin_inf());
    if (format->powers_only && magnitude < power_of_two(format->emin))
        magnitude = power_of_two(format->emin);
    int exponent = (int)(double_bits(magnitude) >> 52) - 1023;
    exponent = exponent < format->emin ? format->emin : exponent;
    // The last place of this sum is the format's, so the addition rounds to nearest even.
    double shifter = power_of_two(exponent - format->precision + 53);
    uint64_t significand = double_bits(magnitude + shifter) - double_bits(shifter);
    double lost = magnitude - (magnitude + shifter - shifter);
    int direction = format_direction(format, negative && format->is_signed);
    significand += (direction > 0 && lost > 0) - (direction < 0 && lost < 0);
    significand += format->rounding == ROUND_NEAREST_AWAY && lost == shifter * 0x1p-53;
    uint64_t above = (uint64_t)(exponent - format->emin - format->powers_only);
    return format_finish(format, negative, (above << (format->precision - 1)) + significand, false);
}

// Between a value's bits and the element of an array that holds them. Spare bits are ignored.
static inline uint64_t format_to_element(const Format *format, uint64_t bits) {
    return bits << format->shift;
}

static inline uint64_t format_from_element(const Format *format, uint64_t element) {
    return element >> format->shift & format_mask(format);
}

// Element `index` of an array of this format.
static inline uint64_t format_load(const Format *format, const void *array, size_t index) {
    return format_from_element(format, format->bytes == 1   ? ((const uint8_t *)array)[index]
                                       : format->bytes == 2 ? ((const uint16_t *)array)[index]
                                       : format->bytes == 4 ? ((const uint32_t *)array)[index]
                                                            : ((const uint64_t *)array)[index]);
}

static inline void format_store(const Format *format, void *array, size_t index, uint64_t bits) {
    uint64_t element = format_to_element(format, bits);
    if (format->bytes == 1)
        ((uint8_t *)array)[index] = (uint8_t)element;
    else if (format->bytes == 2)
        ((uint16_t *)array)[index] = (uint16_t)element;
    else if (format->bytes == 4)
        ((uint32_t *)array)[index] = (uint32_t)element;
    else
        ((uint64_t *)array)[index] = element;
}
