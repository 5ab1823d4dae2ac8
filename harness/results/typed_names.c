#include "harness/results/typed_names.h"

#include <string.h>

bool typed_name_is_valid(const char *name) {
    size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
    return length > 0 && length < TYPED_NAME_BYTES && !name[length] && !g_ascii_isdigit(*name);
}

bool typed_names_parse(const char *text, TypedNames *list, GError **error) {
    *list = (TypedNames){0};
    g_auto(GStrv) items = g_strsplit(text ? text : "", " ", 0);
    for (char **item = items; *item; item++) {
        if (!**item)
            continue;
        char *colon = strchr(*item, ':');
        const Format *format = colon ? format_find(colon + 1) : NULL;
        g_strdelimit(*item, ":", '\0');
        if (!format || !typed_name_is_valid(*item) || g_strv_contains(list->names, *item) ||
            list->count == TYPED_NAMES_MOST)
            return error_set(error, ERROR_INPUT,
                             "it should be at most %d of NAME:DTYPE, each name once",
                             TYPED_NAMES_MOST);
        g_strlcpy(list->storage[list->count], *item, TYPED_NAME_BYTES);
        list->names[list->count] = list->storage[list->count];
        list->formats[list->count++] = format;
    }
    return true;
}

char *typed_names_text(const char *const *names, const Format *const *formats, int count) {
    GString *text = g_string_new("");
    for (int i = 0; i < count; i++)
        g_string_append_printf(text, "%s%s:%s", i ? " " : "", names[i], formats[i]->name);
    return g_string_free(text, false);
}

void case_record_arguments(const CaseRecord *record, TypedNames *list) {
    if (typed_names_parse(record->arguments, list, NULL) && list->count > 0)
        return;
    *list = (TypedNames){.count = MAX_OPERANDS,
                         .names = {"x", "y", "z"},
                         .formats = {record->dtype, record->dtype, record->dtype}};
}
