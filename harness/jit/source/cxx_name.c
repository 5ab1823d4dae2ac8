#include "harness/jit/source/cxx_name.h"

#include <string.h>

enum { MOST_LISTED = 40 };

// From the C++ runtime, which has no C header for it.
char *demangle(const char *symbol, char *buffer, size_t *size,
               int *status) __asm__("__cxa_demangle");

static char *remove_all(const char *text, const char *pattern) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(regex, text, -1, 0, "", 0, NULL);
}

// The last `wanted` among the first `length` bytes that no bracket encloses, or -1. An opening
// bracket does not enclose itself.
static int find_outermost(const char *text, int length, char wanted) {
    int depth = 0;
    for (int i = length - 1; i >= 0; i--) {
        depth += (text[i] == ')' || text[i] == '>') - (text[i] == '(' || text[i] == '<');
        if (depth == 0 && text[i] == wanted)
            return i;
    }
    return -1;
}

// The name with its parameters, but without the result's type and the scopes that nobody can write.
// `length` gets that of the name alone.
static char *declarator(const char *symbol, int *length) {
    g_autofree char *plain =
        g_str_has_prefix(symbol, "_Z") ? demangle(symbol, NULL, NULL, &(int){0}) : NULL;
    g_autofree char *text =
        remove_all(plain ? plain : symbol, "(\\(anonymous namespace\\)|_INTERNAL_\\w+)::");
    int end = find_outermost(text, (int)strlen(text), '(');
    end = end < 0 ? (int)strlen(text) : end;
    int start = find_outermost(text, end, ' ') + 1;
    *length = end - start;
    return g_strdup(text + start);
}

char *cxx_name(const char *symbol) {
    int length;
    char *text = declarator(symbol, &length);
    text[length] = 0;
    return text;
}

static bool reads_as(const char *text, int length, const char *wanted) {
    static const char ignored[] = "\\s|^::|\\b__(?=half|nv_)";
    g_autofree char *part = g_strndup(text, (size_t)length);
    g_autofree char *left = remove_all(part, ignored);
    g_autofree char *right = remove_all(wanted, ignored);
    return g_str_equal(left, right);
}

NameFit cxx_name_fit(const char *symbol, const char *wanted) {
    if (g_str_equal(symbol, wanted))
        return FIT_SYMBOL;
    int length;
    g_autofree char *text = declarator(symbol, &length);
    if (reads_as(text, length, wanted) || reads_as(text, (int)strlen(text), wanted))
        return FIT_WHOLE;
    int start = find_outermost(text, length, ':') + 1;
    int end = MAX(find_outermost(text, length, '<'), 0);
    end = end > start ? end : length;
    bool fits = reads_as(text, end, wanted) || reads_as(text + start, length - start, wanted) ||
                reads_as(text + start, end - start, wanted);
    return fits ? FIT_SHORT : FIT_NONE;
}

char *cxx_name_list(const GPtrArray *names) {
    const char *separator = ", ";
    for (guint i = 0; i < MIN(names->len, MOST_LISTED); i++)
        separator = strchr(names->pdata[i], ',') ? "; " : separator;
    GString *list = g_string_new(names->len ? "" : "none");
    for (guint i = 0; i < MIN(names->len, MOST_LISTED); i++)
        g_string_append_printf(list, "%s%s", i ? separator : "", (char *)names->pdata[i]);
    if (names->len > MOST_LISTED)
        g_string_append_printf(list, " and %u more", names->len - MOST_LISTED);
    return g_string_free(list, FALSE);
}

// Overloads are told apart by their parameters.
static char *list_symbols(const GPtrArray *symbols) {
    g_autoptr(GPtrArray) bare = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) whole = g_ptr_array_new_with_free_func(g_free);
    bool overloaded = false;
    for (guint i = 0; i < MIN(symbols->len, MOST_LISTED); i++) {
        char *name = cxx_name(symbols->pdata[i]);
        overloaded |= g_ptr_array_find_with_equal_func(bare, name, g_str_equal, NULL);
        g_ptr_array_add(bare, name);
        g_ptr_array_add(whole, declarator(symbols->pdata[i], &(int){0}));
    }
    g_ptr_array_set_size(overloaded ? whole : bare, (int)symbols->len);
    return cxx_name_list(overloaded ? whole : bare);
}

int cxx_name_choose_kernel(const GPtrArray *symbols, const char *wanted, GError **error) {
    g_autoptr(GPtrArray) best = g_ptr_array_new();
    NameFit best_fit = FIT_SHORT;
    int index = -1;
    for (guint i = 0; i < symbols->len; i++) {
        NameFit fit = wanted ? cxx_name_fit(symbols->pdata[i], wanted) : FIT_WHOLE;
        if (fit < best_fit)
            continue;
        if (fit > best_fit)
            g_ptr_array_set_size(best, 0);
        g_ptr_array_add(best, symbols->pdata[i]);
        best_fit = fit;
        index = (int)i;
    }
    if (best->len == 1)
        return index;
    g_autofree char *names = list_symbols(best->len ? best : symbols);
    if (symbols->len == 0)
        error_format(error, ERROR_INPUT, "it has no kernel (.entry)");
    else if (best->len == 0)
        error_format(error, ERROR_INPUT, "it has no kernel '%s', only: %s", wanted, names);
    else
        error_format(error, ERROR_INPUT, "name one of its kernels as FILE:SYMBOL: %s", names);
    return -1;
}
