#include "reference/number/value.h"

#include "reference/number/real.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

// Enough that the side on which the rest lies decides every rounding.
enum { READ_PRECISION = 128 };

static const char bits_prefix[] = "bits:";

static bool refuse(const char *text, const char *reason, const Format *format, GError **error) {
    g_autofree char *start = g_strndup(text, 60);
    g_autofree char *valid = g_utf8_make_valid(start, -1);
    return error_set(error, ERROR_INPUT, "'%s%s' is not a value of %s: %s",
                     g_strdelimit(valid, "\r\n", ' '), strlen(text) > 60 ? "..." : "", format->name,
                     reason);
}

static bool parse_bits(const Format *format, const char *text, uint64_t *bits, GError **error) {
    const char *digits = text + strlen(bits_prefix);
    if (g_ascii_strncasecmp(digits, "0x", 2) == 0)
        digits += 2;
    guint64 value;
    if (!g_ascii_string_to_unsigned(digits, 16, 0, UINT64_MAX, &value, NULL) ||
        value != format_to_element(format, format_from_element(format, value)))
        return refuse(text, "bits: takes hex digits that fit the type's width", format, error);
    *bits = format_from_element(format, value);
    return true;
}

// Reads either notation. The value that was written is on `side` of `number`.
static bool parse_number(const Format *format, const char *text, mpfr_ptr number, int *side,
                         GError **error) {
    *side = 0;
    if (g_str_has_prefix(text, bits_prefix)) {
        uint64_t bits = 0;
        if (!parse_bits(format, text, &bits, error))
            return false;
        real_from_bits(number, format, bits);
        return true;
    }
    if (real_parse(number, text, side))
        return true;
    return refuse(text,
                  format->is_float ? "write it like 0.9, 1e-8, 0x1.8p3, inf, nan or bits:3c00"
                                   : "write it like 42, 0x2a or bits:2a",
                  format, error);
}

// The sign of (the value on `side` of `number`) - (the value of `bits`).
static int compare(mpfr_srcptr number, int side, const Format *format, uint64_t bits) {
    MPFR_DECL_INIT(other, 64);
    real_from_bits(other, format, bits);
    int order = mpfr_cmp(number, other);
    return order ? order : side;
}

// The format's value nearest to a number, which is infinite only if it has infinities.
static uint64_t nearest(const Format *format, mpfr_srcptr number, int side) {
    if (format->powers_only && !mpfr_nan_p(number) && mpfr_signbit(number))
        return 0;
    return real_round(format_for_values(format), number, side);
}

// Why the format has no value for a number, given the nearest one; NULL if that will do.
static const char *misfit(const Format *format, mpfr_srcptr number, int side, uint64_t bits) {
    if (!format->is_float)
        return mpfr_nan_p(number) || compare(number, side, format, bits) != 0
                   ? "it must be a whole number that fits the type"
                   : NULL;
    if (format_lacks(format, mpfr_nan_p(number) ? NAN : (double)mpfr_sgn(number)))
        return mpfr_nan_p(number) ? "the type has no NaN" : "the type has only positive values";
    if (format_has_infinity(format) || mpfr_nan_p(number))
        return NULL;
    double end = format_highest(format) + power_of_two(format->emax - format->precision);
    return fabs(mpfr_get_d(number, MPFR_RNDN)) > end ? "it is past the type's largest value" : NULL;
}

bool value_parse(const Format *format, const char *text, uint64_t *bits, GError **error) {
    g_autofree char *word = g_strstrip(g_strdup(text));
    if (g_str_has_prefix(word, bits_prefix))
        return parse_bits(format, word, bits, error);
    MPFR_DECL_INIT(number, READ_PRECISION);
    int side;
    if (!parse_number(format, word, number, &side, error))
        return false;
    uint64_t found = nearest(format, number, side);
    const char *reason = misfit(format, number, side, found);
    if (reason)
        return refuse(word, reason, format, error);
    *bits = found;
    return true;
}

// The rank of the first value from a range's end inward: upward if `inward` is 1, downward if -1.
// Clears `exists` if there is none.
static bool parse_end(const Format *format, char *text, int inward, uint64_t *rank, bool *exists,
                      GError **error) {
    MPFR_DECL_INIT(number, READ_PRECISION);
    int side;
    if (!parse_number(format, g_strstrip(text), number, &side, error))
        return false;
    if (mpfr_nan_p(number))
        return error_set(error, ERROR_INPUT, "a range cannot end at nan");
    uint64_t bits = nearest(format, number, side);
    bool outside = compare(number, side, format, bits) * inward > 0;
    // Of the two zeros, keep the outer one or step past the inner one.
    if (format_is_zero(format, bits) && format_is_zero(format, format_sign_bit(format)))
        bits = (inward > 0) != outside ? format_sign_bit(format) : 0;
    *rank = format_rank(format, bits);
    if (outside && *rank == (inward > 0 ? format_mask(format) : 0))
        *exists = false;
    else if (outside)
        *rank += (uint64_t)(int64_t)inward;
    if (format_is_nan(format, format_from_rank(format, *rank)))
        *exists = false;
    return true;
}

bool value_parse_range(const Format *format, const char *text, uint64_t *low_rank,
                       uint64_t *high_rank, GError **error) {
    g_autofree char *low = g_strstrip(g_strdup(text));
    char *colon = strchr(low + (g_str_has_prefix(low, bits_prefix) ? strlen(bits_prefix) : 0), ':');
    if (!colon)
        return error_set(error, ERROR_INPUT, "'%s' is not a range: write LO:HI, such as -1:1",
                         text);
    *colon = '\0';
    bool exists = true;
    if (!parse_end(format, low, 1, low_rank, &exists, error) ||
        !parse_end(format, colon + 1, -1, high_rank, &exists, error))
        return false;
    if (!exists || *low_rank > *high_rank)
        return error_set(error, ERROR_INPUT, "the range %s holds no %s value", text, format->name);
    return true;
}

// Writes what reads the same in hex and in decimal; false for a finite float.
static bool write_plain(const Format *format, uint64_t bits, ValueText *out) {
    bool negative = format->is_signed && (bits & format_sign_bit(format));
    const char *sign = negative ? "-" : "";
    if (!format->is_float)
        g_snprintf(out->text, sizeof out->text, "%s%" PRIu64, sign,
                   negative ? -bits & format_mask(format) : bits);
    else if (format_is_nan(format, bits))
        g_strlcpy(out->text, "nan", sizeof out->text);
    else if (format_is_infinite(format, bits))
        g_snprintf(out->text, sizeof out->text, "%sinf", sign);
    else
        return false;
    return true;
}

ValueText value_text(const Format *format, uint64_t bits) {
    ValueText out;
    if (write_plain(format, bits, &out))
        return out;
    double value = format_to_double(format, bits);
    int exponent, digits = MAX((format->precision + 2) / 4, 1);
    uint64_t significand = (uint64_t)ldexp(frexp(fabs(value), &exponent), 4 * digits + 1);
    g_snprintf(out.text, sizeof out.text, "%s0x%d.%0*" PRIx64 "p%+d", signbit(value) ? "-" : "",
               value != 0, digits, significand & (((uint64_t)1 << 4 * digits) - 1),
               value != 0 ? exponent - 1 : 0);
    return out;
}

static void write_decimal(double value, int digits, ValueText *out) {
    char conversion[16];
    g_snprintf(conversion, sizeof conversion, "%%.%dg", digits);
    g_ascii_formatd(out->text, sizeof out->text, conversion, value);
}

ValueText value_decimal(const Format *format, uint64_t bits) {
    ValueText out;
    if (write_plain(format, bits, &out))
        return out;
    double value = format_to_double(format, bits);
    // In the narrowest formats a short decimal would mislead: 450 reads back as e4m3's 448.
    const Format *shown = format->width <= 8 ? &format_f32 : format;
    for (int digits = 1; digits <= 17; digits++) {
        write_decimal(value, digits, &out);
        uint64_t back = 0;
        if (value_parse(shown, out.text, &back, NULL) && format_to_double(shown, back) == value)
            break;
    }
    // 100, not 1e+02. What has an exponent here is a whole number.
    if (fabs(value) < 1e7 && strstr(out.text, "e+"))
        write_decimal(value, 7, &out);
    return out;
}

ValueText value_bits_text(const Format *format, uint64_t bits) {
    ValueText out;
    g_snprintf(out.text, sizeof out.text, "0x%0*" PRIx64, format->bytes * 2,
               format_to_element(format, bits));
    return out;
}
