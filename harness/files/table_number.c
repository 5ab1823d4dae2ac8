// Cells as numbers: read rightly, or refused with the cause.
#include "harness/files/table_private.h"

#include <string.h>

#define DIGITS "0123456789"
#define RESTORE "; if a spreadsheet changed it, import the column as text"

// Whether the one comma or point could as well separate thousands, as in 1,234.
static bool could_be_thousands(const char *text, const char *mark) {
    text += *text == '-' || *text == '+';
    return *text != '0' && mark > text && mark - text <= 3 && strlen(mark + 1) == 3 &&
           strspn(mark + 1, DIGITS) == 3;
}

bool row_numeral(const Row *row, const char *column, Numeral *numeral, GError **error) {
    const char *text = row_get(row, column);
    if (!*text || g_strlcpy(numeral->text, text, sizeof numeral->text) >= sizeof numeral->text)
        return row_refuse(row, column, "which is too long for a number", error);
    char *mark = strpbrk(numeral->text, ".,");
    if (!mark)
        return true;
    if (strpbrk(mark + 1, ".,"))
        return row_refuse(row, column,
                          "which is not a plain number: it has several points or commas", error);
    if (*mark == ',' && row->comma_may_group && could_be_thousands(numeral->text, mark))
        return row_refuse(row, column,
                          "where the comma could mark decimals or thousands; use a decimal point",
                          error);
    if (*mark == '.' && row->point_may_group && could_be_thousands(numeral->text, mark))
        return row_refuse(row, column,
                          "where the point could mark decimals or thousands, since the file has "
                          "decimal commas; use one mark throughout",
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
    return !*end || row_refuse(row, column, "which is not a plain number" RESTORE, error);
}

// A column of counts that has an empty cell comes back from pandas as 12.0.
bool row_count(const Row *row, const char *column, uint64_t *value, GError **error) {
    const char *text = row_get(row, column);
    g_autofree char *digits =
        g_strndup(text, strlen(text) - (g_str_has_suffix(text, ".0") ? 2 : 0));
    guint64 count;
    if (!g_ascii_string_to_unsigned(digits, 10, 0, G_MAXUINT64, &count, NULL))
        return row_refuse(row, column, "which is not a count in plain digits" RESTORE, error);
    *value = count;
    return true;
}

bool row_digest(const Row *row, const char *column, uint64_t *value, GError **error) {
    const char *text = row_get(row, column);
    if (strlen(text) != 16 || strspn(text, DIGITS "abcdefABCDEF") != 16)
        return row_refuse(row, column, "not 16 hex digits" RESTORE, error);
    *value = g_ascii_strtoull(text, NULL, 16);
    return true;
}
