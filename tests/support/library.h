// Short forms of the calls of include/ulpbench.h, which fail the test on an error.
#pragma once

#include "include/ulpbench.h"
#include "tests/support/test.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ulp_context, ulp_context_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ulp_spec, ulp_spec_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ulp_result, ulp_result_free)

// From words such as "op=sin samples=100 ftz".
static inline ulp_spec *spec_of(const char *words) {
    ulp_spec *spec = ulp_spec_new();
    g_auto(GStrv) items = g_strsplit(words, " ", 0);
    for (char **item = items; *item; item++) {
        g_auto(GStrv) parts = g_strsplit(*item, "=", 2);
        ulp_error error;
        require(ulp_spec_set(spec, parts[0], parts[1], &error) == ULP_OK, "%s", error.message);
    }
    return spec;
}

static inline ulp_result *measured(ulp_context *context, const ulp_spec *spec, ulp_task task) {
    ulp_error error;
    ulp_result *result = ulp_measure(context, spec, task, &error);
    require(result, "%s", error.message);
    return result;
}

// A cell of the first case's accuracy.
static inline const char *accuracy_cell(const ulp_result *result, const char *column) {
    const char *text = ulp_result_text(result, "accuracy", 0, column);
    require(text, "no column %s", column);
    return text;
}

static inline void assert_refused(const void *result, const ulp_error *error, ulp_status status,
                                  const char *part) {
    assert_null(result);
    assert_contains(error->message, part);
    assert_int_equal(error->status, status);
}
