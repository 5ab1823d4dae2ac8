// Computes input number i of a sweep from i alone. The host and the device share this code, and it
// uses only exactly rounded arithmetic, so they agree to the bit.
#pragma once

#include "reference/number/sample.h"

typedef enum SamplerKind {
    SAMPLER_EXHAUSTIVE,
    SAMPLER_MIXED,
    SAMPLER_BITS,
    SAMPLER_UNIFORM,
    SAMPLER_NORMAL,
} SamplerKind;

// What a generating kernel is specialised for.
typedef struct SamplerShape {
    Format inputs[MAX_ARGUMENTS];
    int arity;
    SamplerKind kind;
} SamplerShape;

// The values one argument can take.
typedef struct ValueSet {
    // In the order of their bits: those with the top bit clear, then the others.
    uint64_t first[2], clear_count;
    uint64_t count; // 0 stands for 2^64
    uint64_t low_rank, high_rank;
    double low, high;   // finite: where uniform values fall
    double mean, sigma; // of normal values
} ValueSet;

typedef struct Sampler {
    ValueSet sets[MAX_ARGUMENTS];
    uint64_t seed;
    // SAMPLER_MIXED: this many inputs spread x evenly over its bits, and the others over
    // [low, high], a stratum an input. The widths of the strata are fractions of 2^64.
    uint64_t spread_count, spread_stratum, typical_stratum;
} Sampler;

static inline uint64_t multiply_high(uint64_t a, uint64_t b) {
    return (uint64_t)((unsigned __int128)a * b >> 64);
}

// Random bits number `stream` of an input.
static inline uint64_t sampler_random(const Sampler *sampler, uint64_t index, int stream) {
    return digest_mix(sampler->seed + (index * 16 + (uint64_t)stream) * 0x9e3779b97f4a7c15);
}

// In (0, 1).
static inline double sampler_fraction(uint64_t random) {
    return double_from_bits(double_bits(1) | random >> 12) - (1 - 0x1p-53);
}

static inline uint64_t value_set_at(const ValueSet *set, uint64_t place) {
    return place < set->clear_count ? set->first[0] + place
                                    : set->first[1] + (place - set->clear_count);
}

static inline uint64_t value_set_pick(const ValueSet *set, uint64_t random) {
    return value_set_at(set, set->count ? multiply_high(random, set->count) : random);
}

static inline uint64_t value_set_clamp(const ValueSet *set, const Format *format, uint64_t bits) {
    uint64_t rank = format_rank(format, bits);
    rank = rank < set->low_rank ? set->low_rank : rank;
    return format_from_rank(format, rank > set->high_rank ? set->high_rank : rank);
}

// For an integer, every value is alike.
static inline uint64_t value_set_uniform(const ValueSet *set, const Format *format,
                                         uint64_t random) {
    if (!format->is_float)
        return value_set_pick(set, random);
    double share = sampler_fraction(random);
    double value = set->low * (1 - share) + set->high * share;
    return value_set_clamp(set, format, format_from_double(format, value));
}

// Box and Muller's transform, with series in place of a library's log and sine.
static inline double sampler_normal(uint64_t radial, uint64_t angular) {
    uint64_t bits = double_bits(sampler_fraction(radial));
    double significand = double_from_bits(double_bits(1) | (bits << 12 >> 12));
    // log m = 2 atanh((m - 1) / (m + 1))
    double ratio = (significand - 1) / (significand + 1), atanh = 0;
    for (int k = 21; k >= 1; k -= 2)
        atanh = atanh * ratio * ratio + 1.0 / k;
    double minus_log = (1023 - (int)(bits >> 52)) * 0x1.62e42fefa39efp-1 - 2 * ratio * atanh;
    double angle = (sampler_fraction(angular) - 0.5) * 0x1.921fb54442d18p+1, sine = 1;
    for (int k = 17; k >= 3; k -= 2)
        sine = 1 - sine * angle * angle * (1.0 / (k * (k - 1)));
    return __builtin_sqrt(2 * __builtin_fabs(minus_log)) * angle * sine;
}

// An argument after x in a mixed sample: any bits, a typical value, or one of about x's magnitude,
// which is where sums cancel and quotients are hard.
static inline uint64_t sampler_companion(const Sampler *sampler, const Format *format,
                                         uint64_t index, int argument, uint64_t x) {
    const ValueSet *set = &sampler->sets[argument];
    uint64_t random = sampler_random(sampler, index, 2 * argument);
    uint64_t choice = sampler_random(sampler, index, 2 * argument + 1);
    bool spread = index < sampler->spread_count;
    if (choice % 4 == 0)
        return value_set_pick(set, random);
    if (choice % 4 == 1 || !spread)
        return value_set_uniform(set, format, random);
    uint64_t varied = format_sign_bit(format) | (((uint64_t)8 << format_binade_shift(format)) - 1);
    uint64_t near = x ^ (random & varied);
    return value_set_clamp(set, format, near) == near ? near : value_set_pick(set, random);
}

static inline uint64_t sampler_mixed_x(const Sampler *sampler, const Format *format,
                                       uint64_t index) {
    uint64_t random = sampler_random(sampler, index, 0);
    bool spread = index < sampler->spread_count;
    uint64_t stratum = spread ? sampler->spread_stratum : sampler->typical_stratum;
    uint64_t place =
        (spread ? index : index - sampler->spread_count) * stratum + multiply_high(random, stratum);
    if (spread)
        return value_set_pick(&sampler->sets[0], place);
    if (format->is_float)
        return value_set_uniform(&sampler->sets[0], format, place);
    // Integers of every length.
    uint64_t bits = (random & format_mask(format)) >> (place >> 58) % (uint64_t)format->width;
    return value_set_clamp(&sampler->sets[0], format, bits);
}

// The last argument changes fastest. There are at most 2^40 inputs, so doubles divide exactly.
static inline Sample sampler_enumerate(const SamplerShape *shape, const Sampler *sampler,
                                       uint64_t index) {
    Sample sample = {0};
    // NOLINTNEXTLINE(misc-redundant-expression): the macro has a bound of its own
    FOR_EACH_ARGUMENT (from_last, MAX_ARGUMENTS - 1) {
        int i = MAX_ARGUMENTS - 1 - from_last;
        if (i >= shape->arity)
            continue;
        const ValueSet *set = &sampler->sets[i];
        uint64_t quotient = (uint64_t)(int64_t)((double)(int64_t)index / (double)set->count);
        sample.arguments[i] = value_set_at(set, index - quotient * set->count);
        index = quotient;
    }
    sample.arguments[0] = value_set_at(&sampler->sets[0], index);
    return sample;
}

// A value of about x's magnitude in another argument's format.
static inline uint64_t sampler_convert(const Format *from, const Format *to, uint64_t x) {
    if (from->is_float && to->is_float && (from->width != to->width || from->emin != to->emin))
        return format_from_double(to, format_to_double(from, x));
    return x & format_mask(to);
}

static inline uint64_t sampler_draw(const SamplerShape *shape, const Sampler *sampler,
                                    uint64_t index, int argument, uint64_t x) {
    const Format *format = &shape->inputs[argument];
    const ValueSet *set = &sampler->sets[argument];
    if (shape->kind == SAMPLER_MIXED)
        return argument == 0 ? sampler_mixed_x(sampler, format, index)
                             : sampler_companion(sampler, format, index, argument,
                                                 sampler_convert(shape->inputs, format, x));
    uint64_t random = sampler_random(sampler, index, 2 * argument);
    if (shape->kind == SAMPLER_BITS || !format->is_float)
        return value_set_pick(set, random);
    if (shape->kind == SAMPLER_UNIFORM)
        return value_set_uniform(set, format, random);
    double normal = sampler_normal(random, sampler_random(sampler, index, 2 * argument + 1));
    return value_set_clamp(set, format,
                           format_from_double(format, set->mean + set->sigma * normal));
}

static inline Sample sampler_at(const SamplerShape *shape, const Sampler *sampler, uint64_t index) {
    if (shape->kind == SAMPLER_EXHAUSTIVE)
        return sampler_enumerate(shape, sampler, index);
    Sample sample = {0};
    FOR_EACH_ARGUMENT (i, shape->arity)
        sample.arguments[i] = sampler_draw(shape, sampler, index, i, sample.arguments[0]);
    return sample;
}
