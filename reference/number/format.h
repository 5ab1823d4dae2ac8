// Number formats as data, and the exact operations on their bits. A value travels as its bits,
// zero-extended to 64. Device code includes this header too, so the inline part uses no library.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Format {
    char name[8];
    int width;     // in bits
    int precision; // significand bits, the hidden one included; 0 for an integer
    int emin, emax;
    bool is_float;
    bool is_signed;
    char unused[2]; // in place of padding: kernels are specialised, and shared, by these bytes
} Format;

extern const Format format_f16, format_bf16, format_f32, format_f64;
extern const Format format_u16, format_i32, format_u32, format_i64, format_u64;

// Every format, then NULL. Formats are compared by address.
extern const Format *const format_all[];

// NULL for an unknown name.
const Format *format_find(const char *name);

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
    return (size_t)format->width / 8;
}

static inline uint64_t format_mask(const Format *format) {
    return UINT64_MAX >> (64 - format->width);
}

static inline uint64_t format_sign_bit(const Format *format) {
    return format_mask(format) ^ format_mask(format) >> 1;
}

static inline uint64_t format_magnitude(const Format *format, uint64_t bits) {
    return bits & (format_sign_bit(format) - 1);
}

// The bits of a float format's smallest normal value.
static inline uint64_t format_min_normal(const Format *format) {
    return (uint64_t)1 << (format->precision - 1);
}

static inline uint64_t format_infinity(const Format *format) {
    return format_sign_bit(format) - format_min_normal(format);
}

// The NaN that stands for every NaN in a digest.
static inline uint64_t format_nan(const Format *format) {
    return format_sign_bit(format) - 1;
}

static inline bool format_is_nan(const Format *format, uint64_t bits) {
    return format->is_float && format_magnitude(format, bits) > format_infinity(format);
}

static inline bool format_is_infinite(const Format *format, uint64_t bits) {
    return format->is_float && format_magnitude(format, bits) == format_infinity(format);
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
// both ends.
static inline uint64_t format_rank(const Format *format, uint64_t bits) {
    if (format->is_float && (bits & format_sign_bit(format)))
        return bits ^ format_mask(format);
    return format->is_signed ? bits ^ format_sign_bit(format) : bits;
}

static inline uint64_t format_from_rank(const Format *format, uint64_t rank) {
    if (format->is_float && !(rank & format_sign_bit(format)))
        return rank ^ format_mask(format);
    return format->is_signed ? rank ^ format_sign_bit(format) : rank;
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

// The value of a float's bits, exactly.
static inline double format_to_double(const Format *format, uint64_t bits) {
    if (format->width == 64)
        return double_from_bits(bits);
    if (format->emax == 127) {
        uint32_t word = (uint32_t)bits << (32 - format->width);
        float value;
        __builtin_memcpy(&value, &word, sizeof value);
        return value;
    }
    uint64_t magnitude = format_magnitude(format, bits);
    uint64_t aligned = magnitude << (53 - format->precision);
    uint64_t sign = (bits ^ magnitude) << (64 - format->width);
    if (magnitude >= format_infinity(format))
        return double_from_bits(sign | 0x7ff0000000000000 | aligned);
    double value =
        magnitude < format_min_normal(format)
            ? (double)(uint32_t)magnitude * power_of_two(format->emin - format->precision + 1)
            : double_from_bits(aligned + ((uint64_t)(1023 - format->emax) << 52));
    return double_from_bits(sign | double_bits(value));
}

// Rounds once to a float format: to nearest even, subnormals and overflow included.
static inline uint64_t format_from_double(const Format *format, double value) {
    if (format->width == 64)
        return double_bits(value);
    if (format->width == 32) {
        float rounded = (float)value;
        uint32_t word;
        __builtin_memcpy(&word, &rounded, sizeof word);
        return word;
    }
    if (value != value)
        return format_nan(format);
    uint64_t sign = double_bits(value) >> 63 << (format->width - 1);
    double magnitude = __builtin_fabs(value);
    if (magnitude >= power_of_two(format->emax + 1))
        return sign | format_infinity(format);
    int exponent = (int)(double_bits(magnitude) >> 52) - 1023;
    exponent = exponent < format->emin ? format->emin : exponent;
    // The last place of this sum is the format's, so the addition does the rounding.
    double shifter = power_of_two(exponent - format->precision + 53);
    uint64_t significand = double_bits(magnitude + shifter) - double_bits(shifter);
    return sign | (((uint64_t)(exponent - format->emin) << (format->precision - 1)) + significand);
}

// Element `index` of an array of this format.
static inline uint64_t format_load(const Format *format, const void *array, size_t index) {
    if (format->width == 16)
        return ((const uint16_t *)array)[index];
    if (format->width == 32)
        return ((const uint32_t *)array)[index];
    return ((const uint64_t *)array)[index];
}

static inline void format_store(const Format *format, void *array, size_t index, uint64_t bits) {
    if (format->width == 16)
        ((uint16_t *)array)[index] = (uint16_t)bits;
    else if (format->width == 32)
        ((uint32_t *)array)[index] = (uint32_t)bits;
    else
        ((uint64_t *)array)[index] = bits;
}
