// Cells as numbers: read rightly, or refused with the cause.
#include "harness/files/table_private.h"

#include <string.h>

#define DIGITS "0123456789"
#define AS_TEXT "restore the file, or import the column as text"

// Whether the one comma could as well separate thousands, as in 1,234.
static bool could_be_thousands(const char *text, const char *comma) {
    text += *text == '-' || *text == '+';
    return *text != '0' && comma > text && comma - text <= 3 && strlen(comma + 1) == 3 &&
           strspn(comma + 1, DIGITS) == 3;
}

bool row_numeral(const Row *row, const char *column, Numeral *numeral, GError **error) {
    const char *text = row_get(row, column);
    if (!*text || g_strlcpy(numeral->text, text, sizeof numeral->text) >= sizeof numeral->text)
        return row_refuse(row, column, "which is too long for a number", error);
    if (*text == '#' || *text == '=')
        return row_refuse(row, column, "which a spreadsheet took for a formula; " AS_TEXT, error);
    char *mark = strpbrk(numeral->text, ",.");
    if (mark && strpbrk(mark + 1, ",."))
        return row_refuse(row, column, "which is not a plain number; remove thousands separators",
                          error);
    if (!mark || *mark == '.')
        return true;
    if (!row->comma_is_decimal && could_be_thousands(numeral->text, mark))
        return row_refuse(row, column,
                          "where the comma could mark decimals or thousands; use a decimal point",
                          error);
    *mark = '.';
    return true;
}

bool row_number(const Row *row, const char *column, double *value, GError **error) {
    Numeral numeral;
    if (!row_numeral(row, column, &numeral, error))
        return false;
    char *end;
    *value = g_ascii_strtod(numeral.text, &end);
    return !*end || row_refuse(row, column, "which is not a number", error);
}

double row_number_or(const Row *row, const char *column, double otherwise) {
    double value;
    return !row_is_empty(row, column) && row_number(row, column, &value, NULL) ? value : otherwise;
}

// Whether what follows the digits is nothing, or zero decimals that cannot be thousands.
static bool ends_whole(const char *rest) {
    if (*rest != '.' && *rest != ',')
        return !*rest;
    size_t zeros = strspn(rest + 1, "0");
    return zeros != 3 && !rest[1 + zeros];
}

bool row_count(const Row *row, const char *column, uint64_t *value, GError **error) {
    const char *text = row_get(row, column);
    size_t length = strspn(text, DIGITS);
    if (strstr(text, "E+"))
        return row_refuse(row, column, "which a spreadsheet has rounded; " AS_TEXT, error);
    g_autofree char *digits = g_strndup(text, length);
    guint64 count;
    if (!ends_whole(text + length) ||
        !g_ascii_string_to_unsigned(digits, 10, 0, G_MAXUINT64, &count, NULL))
        return row_refuse(row, column, "which is not a count in plain digits", error);
    *value = count;
    return true;
}

bool row_digest(const Row *row, const char *column, uint64_t *value, GError **error) {
    const char *text = row_get(row, column);
    if (strlen(text) == 16 && strspn(text, DIGITS "abcdefABCDEF") == 16) {
        *value = g_ascii_strtoull(text, NULL, 16);
        return true;
    }
    bool is_number = !text[strspn(text, DIGITS ".,E+")];
    return row_refuse(row, column,
                      is_number ? "not 16 hex digits: a spreadsheet made a number of it; " AS_TEXT
                                : "not 16 hex digits",
                      error);
}
