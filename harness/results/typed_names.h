// A list of names with their formats, as cases.csv writes it: "x:bf16 y:f32".
#pragma once

#include "harness/results/records.h"
#include "support/error.h"

enum { TYPED_NAMES_MOST = 8, TYPED_NAME_BYTES = 32 };

// It points into itself, so it cannot be copied.
typedef struct TypedNames {
    int count;
    const char *names[TYPED_NAMES_MOST + 1]; // then NULL
    const Format *formats[TYPED_NAMES_MOST];
    char storage[TYPED_NAMES_MOST][TYPED_NAME_BYTES];
} TypedNames;

// Whether this is a name as C has them, and short enough.
bool typed_name_is_valid(const char *name);

// Takes NULL for no names.
bool typed_names_parse(const char *text, TypedNames *list, GError **error);

// The caller frees it.
char *typed_names_text(const char *const *names, const Format *const *formats, int count);

// A case's arguments. Where its record lists none, or cannot be read, they are x, y and z in its
// dtype.
void case_record_arguments(const CaseRecord *record, TypedNames *list);
