#include "reference/number/real.h"

#include <glib.h>
#include <string.h>

G_STATIC_ASSERT(GMP_NUMB_BITS == 64 && sizeof(long) == 8);

void real_widen_range(void) {
    mpfr_set_emin(mpfr_get_emin_min());
    mpfr_set_emax(mpfr_get_emax_max());
}

void real_from_bits(mpfr_ptr number, const Format *format, uint64_t bits) {
    bool negative = format->is_signed && (bits & format_sign_bit(format));
    if (format->is_float)
        mpfr_set_d(number, format_to_double(format, bits), MPFR_RNDN);
    else
        mpfr_set_ui(number, negative ? -bits & format_mask(format) : bits, MPFR_RNDN);
    mpfr_setsign(number, number, negative, MPFR_RNDN);
}

// A magnitude as its leading 64 bits, and whether anything follows them.
typedef struct Leading {
    uint64_t bits;
    bool sticky;
    mpfr_exp_t binade;
} Leading;

static Leading leading_of(mpfr_srcptr number, int side) {
    const mp_limb_t *limbs = mpfr_custom_get_significand(number);
    size_t top = (size_t)(mpfr_get_prec(number) - 1) / 64;
    Leading leading = {.bits = limbs[top], .binade = mpfr_get_exp(number) - 1};
    for (size_t i = 0; i < top; i++)
        leading.sticky |= limbs[i] != 0;
    bool inward = side != 0 && (side < 0) != (mpfr_signbit(number) != 0);
    if (inward && !leading.sticky && --leading.bits >> 63 == 0) {
        leading.bits = UINT64_MAX;
        leading.binade--;
    }
    leading.sticky |= side != 0;
    return leading;
}

mpfr_exp_t real_binade(mpfr_srcptr number, int side) {
    return leading_of(number, side).binade;
}

// The leading bits without the last `dropped`, which may be more than all of them, rounded.
static uint64_t round_leading(const Format *format, Leading leading, mpfr_exp_t dropped,
                              bool negative) {
    uint64_t kept = dropped < 64 ? leading.bits >> dropped : 0, half = (uint64_t)1 << 63;
    uint64_t rest = dropped > 64 ? 1 : dropped > 0 ? leading.bits << (64 - dropped) : 0;
    int direction = format_direction(format, negative && format->is_signed);
    bool tie_goes_up = leading.sticky || (kept & 1) || format->rounding == ROUND_NEAREST_AWAY;
    bool up = direction ? direction > 0 && (rest || leading.sticky)
                        : rest > half || (rest == half && tie_goes_up);
    return kept + (up && kept != UINT64_MAX);
}

static uint64_t round_to_float(const Format *format, Leading leading, bool negative) {
    if (leading.binade > format->emax)
        return format_finish(format, negative, UINT64_MAX, false);
    if (format->powers_only && leading.binade < format->emin)
        return format_finish(format, negative, 0, false);
    int exponent = (int)MAX(leading.binade, format->emin);
    uint64_t kept = round_leading(format, leading,
                                  64 - format->precision + exponent - leading.binade, negative);
    // The hidden bit, and any carry, count into the exponent.
    uint64_t above = (uint64_t)(exponent - format->emin - format->powers_only);
    return format_finish(format, negative, (above << (format->precision - 1)) + kept, false);
}

// From 2^63 up, the bit that decides a tie is not among the leading ones, so MPFR rounds there.
static uint64_t round_to_integer(const Format *format, mpfr_srcptr number, int side) {
    Leading leading = leading_of(number, side);
    bool negative = mpfr_signbit(number);
    uint64_t size = leading.binade > 63
                        ? UINT64_MAX
                        : round_leading(format, leading, 63 - leading.binade, negative);
    if (leading.binade == 63 && format->rounding == ROUND_NEAREST && !negative)
        size = mpfr_get_ui(number, MPFR_RNDN);
    if (!negative)
        return MIN(size, format_largest(format));
    return format->is_signed ? -MIN(size, format_sign_bit(format)) & format_mask(format) : 0;
}

uint64_t real_round(const Format *format, mpfr_srcptr number, int side) {
    bool negative = mpfr_signbit(number);
    if (mpfr_nan_p(number) && format_has_infinity(format))
        return (negative ? format_sign_bit(format) : 0) | format_infinity(format) |
               format_min_normal(format) >> 1;
    if (mpfr_regular_p(number))
        return format->is_float ? round_to_float(format, leading_of(number, side), negative)
                                : round_to_integer(format, number, side);
    if (side == 0 || mpfr_nan_p(number))
        return format_from_double(format, mpfr_get_d(number, MPFR_RNDN));
    // Beside zero or infinity, any number far outside every format's range rounds alike.
    MPFR_DECL_INIT(beside, 2);
    if (mpfr_zero_p(number))
        mpfr_set_si_2exp(beside, side, -4096, MPFR_RNDN);
    else
        mpfr_set_si_2exp(beside, negative ? -1 : 1, 4096, MPFR_RNDN);
    return real_round(format, beside, 0);
}

bool real_parse(mpfr_ptr number, const char *text, int *side) {
    const char *digits = text + (*text == '-' || *text == '+');
    bool hex = g_ascii_strncasecmp(digits, "0x", 2) == 0;
    char *end;
    int ternary = mpfr_strtofr(number, text, &end, hex ? 16 : 10, MPFR_RNDN);
    *side = (ternary < 0) - (ternary > 0);
    if (mpfr_nan_p(number))
        mpfr_setsign(number, number, *text == '-', MPFR_RNDN);
    // MPFR would also take its own @ notation, and the locale's decimal comma.
    return end != text && *end == '\0' && !strpbrk(text, "@,");
}
