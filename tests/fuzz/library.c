// --library, with its pattern on the first line and the file after that: any bytes are read or
// refused, each name that is exported can be taken apart, and a function that is chosen is one of
// them.
#include "harness/engine/plan/libraries.h"
#include "harness/jit/source/cxx_name.h"
#include "harness/measure/subject/host/convention.h"
#include "tests/fuzz/fuzz.h"

#include <glib/gstdio.h>

static void try_symbol(const char *symbol, const Format *format) {
    Subject subject = {.symbol = symbol, .arity = 1, .input = format, .output = format};
    Convention convention;
    if (convention_of(&subject, &convention, NULL) && convention.lanes > 1)
        check(convention.lanes * convention.parameters[0].passed.bytes <= HOST_MAX_VECTOR_BYTES);
    check(cxx_name_fit(symbol, symbol) != FIT_NONE);
}

static void try_format(const MathLibrary *library, const Format *format) {
    GHashTableIter exports;
    g_hash_table_iter_init(&exports, library->exports);
    for (void *symbol; g_hash_table_iter_next(&exports, &symbol, NULL);)
        try_symbol(symbol, format);
    g_autoptr(PlannedCase) planned = planned_case_new("sin", format, (Mode){0}, MEASURE_ACCURACY);
    planned->catalog = "sin";
    planned->c.subject.arity = 1;
    planned->c.subject.output = format;
    if (library_supply(library, planned, &(bool){false}, NULL))
        check(g_hash_table_contains(library->exports, planned->c.subject.symbol));
}

static void try_library(const char *choice) {
    static Context *context;
    if (!context)
        context = context_new(&(Observer){0});
    g_autoptr(GError) error = NULL;
    Spec spec = {.libraries = {(const char *[]){choice, NULL}, 1}};
    g_autoptr(GPtrArray) libraries = libraries_open(context, &spec, &error);
    if (!libraries)
        check_refusal(error);
    const Format *formats[] = {&format_f16, &format_f32, &format_f64};
    for (size_t i = 0; libraries && i < G_N_ELEMENTS(formats); i++)
        try_format(libraries->pdata[0], formats[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const uint8_t *line_end = size ? memchr(data, '\n', size) : NULL;
    if (!line_end)
        return 0;
    g_autofree char *pattern = text_of(data, (size_t)(line_end - data));
    // The kind of a file is told by its name, so it is reached through a link.
    g_autofree char *link = g_strdup_printf("%s/ulpbench-fuzz-%d.so", g_get_tmp_dir(), getpid());
    check(symlink(file_of(line_end + 1, (size_t)(data + size - line_end - 1)), link) == 0);
    g_autofree char *choice = g_strconcat(link, ":", pattern, NULL);
    try_library(choice);
    g_unlink(link);
    return 0;
}
