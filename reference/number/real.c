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

static uint64_t round_magnitude(const Format *format, Leading leading) {
    if (leading.binade > format->emax)
        return format_infinity(format);
    if (leading.binade < format->emin - format->precision)
        return 0;
    int exponent = MAX((int)leading.binade, format->emin);
    int dropped = 64 - format->precision + exponent - (int)leading.binade; // 11 to 64
    uint64_t kept = leading.bits >> 1 >> (dropped - 1);
    uint64_t rest = leading.bits << (64 - dropped), half = (uint64_t)1 << 63;
    kept += rest > half || (rest == half && (leading.sticky || (kept & 1)));
    // The hidden bit, and any carry, count into the exponent.
    return ((uint64_t)(exponent - format->emin) << (format->precision - 1)) + kept;
}

uint64_t real_round(const Format *format, mpfr_srcptr number, int side) {
    uint64_t sign = mpfr_signbit(number) ? format_sign_bit(format) : 0;
    if (mpfr_nan_p(number))
        return sign | format_infinity(format) | format_min_normal(format) >> 1;
    if (mpfr_inf_p(number))
        return sign | format_infinity(format);
    if (mpfr_zero_p(number))
        return side == 0 ? sign : side < 0 ? format_sign_bit(format) : 0;
    return sign | round_magnitude(format, leading_of(number, side));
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
