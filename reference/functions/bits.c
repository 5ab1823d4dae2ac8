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
