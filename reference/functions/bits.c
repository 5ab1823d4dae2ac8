// The recipes that are defined on a format's bits.
#include "reference/functions/recipes.h"

uint64_t recipe_nextafter(const Format *input, const uint64_t *arguments) {
    uint64_t from = arguments[0], toward = arguments[1];
    if (format_is_nan(input, from) || format_is_nan(input, toward))
        return format_nan(input);
    if (format_steps(input, from, toward) == 0)
        return toward;
    if (format_magnitude(input, from) == 0)
        return (toward & format_sign_bit(input)) | 1;
    uint64_t rank = format_rank(input, from);
    return format_from_rank(input, rank < format_rank(input, toward) ? rank + 1 : rank - 1);
}

uint64_t recipe_bitcast(const Format *input, const uint64_t *arguments) {
    return arguments[0] & format_mask(input);
}

uint64_t recipe_popcount(const Format *input, const uint64_t *arguments) {
    return (uint64_t)__builtin_popcountll(arguments[0] & format_mask(input));
}

uint64_t recipe_clz(const Format *input, const uint64_t *arguments) {
    return (uint64_t)(arguments[0] ? __builtin_clzll(arguments[0]) - (64 - input->width)
                                   : input->width);
}

uint64_t recipe_ctz(const Format *input, const uint64_t *arguments) {
    return (uint64_t)(arguments[0] ? __builtin_ctzll(arguments[0]) : input->width);
}

uint64_t recipe_brev(const Format *input, const uint64_t *arguments) {
    // Reverse the bytes, then swap the halves of each byte, of each half, and of each pair.
    uint64_t bits = __builtin_bswap64(arguments[0]);
    bits = (bits & 0x0f0f0f0f0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f0f0f0f0f);
    bits = (bits & 0x3333333333333333) << 2 | (bits >> 2 & 0x3333333333333333);
    bits = (bits & 0x5555555555555555) << 1 | (bits >> 1 & 0x5555555555555555);
    return bits >> (64 - input->width);
}

uint64_t recipe_integer_abs(const Format *input, const uint64_t *arguments) {
    bool negative = input->is_signed && (arguments[0] & format_sign_bit(input));
    return negative ? -arguments[0] & format_mask(input) : arguments[0];
}
