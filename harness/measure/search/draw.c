#include "harness/measure/search/draw.h"

#include <math.h>

enum { ATTEMPTS = 4, COARSE_SCALES = 14 };

bool draw_chance(uint64_t *random, int percent) {
    return search_between(random, 0, 99) < (uint64_t)percent;
}

int draw_scale(uint64_t *random, int top) {
    int depth = draw_chance(random, 75) ? MIN(top, COARSE_SCALES) : top;
    return top - (int)search_between(random, 0, (uint64_t)depth);
}

uint64_t draw_near(const Case *c, uint64_t *random, int argument, uint64_t bits, int scale) {
    const Format *format = c->reference.input;
    Range range = search_range(c, argument);
    uint64_t rank = format_rank(format, bits), distance = (uint64_t)1 << scale;
    return format_from_rank(format,
                            search_between(random, rank - MIN(distance, rank - range.low_rank),
                                           rank + MIN(distance, range.high_rank - rank)));
}

// A number of either sign below 2^bits in size, whose length in bits is evenly spread.
static int draw_offset(uint64_t *random, int bits) {
    uint64_t limit = (uint64_t)1 << search_between(random, 0, (uint64_t)bits - 1);
    int size = (int)search_between(random, 0, 2 * limit - 1);
    return draw_chance(random, 50) ? size : -size;
}

// A value of either sign with about this exponent field.
static uint64_t draw_in_binade(const Format *format, uint64_t *random, int field) {
    int shift = format_binade_shift(format);
    uint64_t within = format_min_normal(format) - 1, fraction = search_random(random) & within;
    field = CLAMP(field, 0, 2 * format->emax);
    if (field == 0 || draw_chance(random, 12)) {
        fraction >>= shift - draw_scale(random, shift);
        fraction = field > 0 && draw_chance(random, 50) ? within - fraction : fraction;
    }
    return (search_random(random) & format_sign_bit(format)) | (uint64_t)field << shift | fraction;
}

// Evenly by value, from the range if it is given and else from the everyday one.
static uint64_t draw_everyday(const Case *c, uint64_t *random, int argument) {
    const Format *format = c->reference.input;
    Range range = search_range(c, argument);
    double low = c->typical[argument][0], high = c->typical[argument][1];
    if (range.given) {
        low = format_to_double(format, format_from_rank(format, range.low_rank));
        high = format_to_double(format, format_from_rank(format, range.high_rank));
    }
    double share = (double)(search_random(random) >> 11) * 0x1p-53;
    return format_from_double(format, low * (1 - share) + high * share);
}

// `other` is another argument's bits, or NULL. The value may lie outside the range.
static uint64_t draw_anywhere(const Case *c, uint64_t *random, int argument,
                              const uint64_t *other) {
    const Format *format = c->reference.input;
    if (other && draw_chance(random, 30))
        return draw_in_binade(format, random,
                              (int)format_binade(format, format_magnitude(format, *other)) +
                                  draw_offset(random, 5));
    uint64_t choice = search_between(random, 0, 99);
    if (choice < 50)
        return draw_in_binade(format, random, format->emax + draw_offset(random, 6));
    if (choice < 70)
        return draw_everyday(c, random, argument);
    if (choice < 77)
        return draw_in_binade(format, random,
                              (choice & 1 ? 2 * format->emax : 0) + draw_offset(random, 6));
    return draw_in_binade(format, random,
                          (int)search_between(random, 0, 2 * (uint64_t)format->emax));
}

static uint64_t draw_value(const Case *c, uint64_t *random, int argument, const uint64_t *other) {
    const Format *format = c->reference.input;
    Range range = search_range(c, argument);
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        uint64_t rank = format_rank(format, draw_anywhere(c, random, argument, other));
        if (rank >= range.low_rank && rank <= range.high_rank)
            return format_from_rank(format, rank);
    }
    return format_from_rank(format, search_between(random, range.low_rank, range.high_rank));
}

void draw_arguments(const Case *c, uint64_t *random, int kept, Sample *sample) {
    const uint64_t *other = kept < 0 ? NULL : &sample->arguments[kept];
    for (int i = 0; i < c->subject.arity; i++) {
        if (i == kept)
            continue;
        sample->arguments[i] = draw_value(c, random, i, other);
        other = &sample->arguments[i];
    }
}
