#include "support/numbers.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

// Far wider than any count, so that going past 2^64 is seen and not wrapped.
typedef unsigned __int128 Wide;
static const Wide too_large = (Wide)1 << 100;

static Wide saturated_product(Wide a, Wide b) {
    Wide product = 0;
    return __builtin_mul_overflow(a, b, &product) ? too_large : MIN(product, too_large);
}

static Wide saturated_power(Wide base, Wide exponent) {
    Wide power = 1;
    for (Wide i = 0; i < MIN(exponent, 100); i++)
        power = saturated_product(power, base);
    return power;
}

// Appends digits to *value, and gives how many there were.
static size_t read_digits(const char **text, Wide *value) {
    size_t count = 0;
    for (; g_ascii_isdigit(**text); ++*text, count++)
        *value = MIN(*value * 10 + (Wide)g_ascii_digit_value(**text), too_large);
    return count;
}

// What a unit or eN multiplies by; 1 if neither follows.
static bool read_scale(const char **text, Wide *scale) {
    static const char units[] = "KMGT";
    char mark = g_ascii_toupper(**text);
    const char *unit = mark ? strchr(units, mark) : NULL;
    Wide exponent = 0;
    if (unit || mark == 'E')
        *text += !unit && (*text)[1] == '+' ? 2 : 1;
    if (mark == 'E' && !read_digits(text, &exponent))
        return false;
    *scale = unit ? saturated_power(1024, (Wide)(unit - units) + 1) : saturated_power(10, exponent);
    return true;
}

// A power such as 2^28, or a scaled decimal that comes to a whole number, such as 1.5M.
static bool read_term(const char **text, Wide *value) {
    Wide exponent = 0, scale = 1;
    size_t decimals = 0;
    if (!read_digits(text, value))
        return false;
    if (**text == '^') {
        ++*text;
        bool complete = read_digits(text, &exponent) > 0;
        *value = saturated_power(*value, exponent);
        return complete;
    }
    if (**text == '.' && g_ascii_isdigit((*text)[1])) {
        ++*text;
        decimals = read_digits(text, value);
    }
    if (!read_scale(text, &scale))
        return false;
    Wide divisor = saturated_power(10, decimals);
    *value = saturated_product(*value, scale);
    if (*value == too_large)
        return true;
    bool whole = *value % divisor == 0;
    *value /= divisor;
    return whole;
}

// A term, or the sum or difference of two.
static bool read_count(const char *text, Wide *value) {
    if (!read_term(&text, value))
        return false;
    if (*text != '+' && *text != '-')
        return !*text;
    bool subtract = *text++ == '-';
    Wide other = 0;
    if (!read_term(&text, &other) || *text || (subtract && other > *value))
        return false;
    if (*value < too_large)
        *value = subtract ? *value - other : *value + other;
    return true;
}

// Large limits are powers of two, and are easier to read as such.
static char *limit_text(uint64_t limit) {
    if (limit == UINT64_MAX)
        return g_strdup("2^64-1");
    if (limit > 65536 && (limit & (limit - 1)) == 0)
        return g_strdup_printf("2^%d", __builtin_ctzll(limit));
    return g_strdup_printf("%" PRIu64, limit);
}

bool count_parse(const char *text, const char *what, uint64_t least, uint64_t most, uint64_t *value,
                 GError **error) {
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    Wide count = 0;
    if (!read_count(trimmed, &count))
        return error_set(error, ERROR_INPUT,
                         "%s: '%.40s' is not a whole number such as 1000, 1e6, 64K or 2^20", what,
                         text);
    if (count < least || count > most) {
        g_autofree char *limit = limit_text(most);
        return error_set(error, ERROR_INPUT, "%s: %.40s is not from %" PRIu64 " to %s", what, text,
                         least, limit);
    }
    *value = (uint64_t)count;
    return true;
}

bool number_parse(const char *text, const char *what, double least, double most, double *value,
                  GError **error) {
    char *end = NULL;
    double number = g_ascii_strtod(text, &end);
    if (end == text || *end || isnan(number))
        return error_set(error, ERROR_INPUT, "%s: '%.40s' is not a number", what, text);
    if (number < least && most >= DBL_MAX)
        return error_set(error, ERROR_INPUT, "%s: %.40s is less than %g", what, text, least);
    if (number < least || number > most)
        return error_set(error, ERROR_INPUT, "%s: %.40s is not from %g to %g", what, text, least,
                         most);
    *value = number;
    return true;
}

char *duration_words(double seconds) {
    if (seconds < 9.95)
        return g_strdup_printf("%.1f s", MAX(seconds, 0.1));
    if (seconds < 120)
        return g_strdup_printf("%.0f s", seconds);
    if (seconds < 7200)
        return g_strdup_printf("%.0f min", seconds / 60);
    return g_strdup_printf("%.1f h", seconds / 3600);
}
