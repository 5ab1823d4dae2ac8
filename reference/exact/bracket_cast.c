// Brackets through casts, bits and integer operations. An integer is a point, or NaN where it has
// no value; more precision may tell which integer an open bracket is.
#include "reference/exact/bracket.h"
#include "reference/number/real.h"

#include <math.h>

void bracket_from_bits(Bracket *result, const Format *format, uint64_t bits) {
    real_from_bits(result->low, format, bits);
    result->kind = BRACKET_POINT;
}

void bracket_round(Bracket *result, const Format *format, const Bracket *a) {
    result->kind = BRACKET_UNKNOWN;
    if (a->kind == BRACKET_UNKNOWN)
        return;
    if (bracket_is_nan(a) && !format->is_float) {
        bracket_set(result, NAN);
        return;
    }
    int side = a->kind == BRACKET_OPEN;
    uint64_t low = real_round(format, a->low, side);
    uint64_t high = real_round(format, bracket_high(a), -side);
    // Rounding is monotonic, but for overflows to NaN and a sign that is dropped.
    if (bracket_straddles(a, 0) && (format->powers_only || format_is_nan(format, low)))
        return;
    real_from_bits(result->low, format, low);
    real_from_bits(result->high, format, high);
    if (low == high)
        result->kind = BRACKET_POINT;
    else if (format_is_finite(format, low) && format_is_finite(format, high) &&
             mpfr_lessequal_p(result->low, result->high))
        bracket_close(result);
}

bool bracket_bits(Bracket *result, const Format *format, const Bracket *a, uint64_t *bits) {
    if (bracket_is_nan(a))
        bracket_set(result, NAN);
    if (!bracket_is_point(a) || bracket_is_nan(a))
        return false;
    *bits = real_round(format_for_values(format), a->low, 0);
    return true;
}

void bracket_integer(Bracket *result, IntegerOp op, const Format *format,
                     const Bracket *const *operands) {
    uint64_t bits[2] = {0};
    for (int k = 0; k < integer_arity(op); k++)
        if (!bracket_bits(result, format, operands[k], &bits[k]))
            return;
    if (integer_divides(op) && bits[1] == 0)
        bracket_set(result, NAN);
    else
        bracket_from_bits(result, format, integer_apply(op, format, bits[0], bits[1]));
}
