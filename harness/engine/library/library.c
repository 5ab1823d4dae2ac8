// The version, errors and specs, and how the library keeps apart from the program that calls it.
#include "harness/engine/library/library.h"

const char *ulp_version(void) {
    return ULPBENCH_VERSION;
}

CallerState caller_leave(void) {
    CallerState caller_state = {.plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0),
                                .emin = mpfr_get_emin(),
                                .emax = mpfr_get_emax()};
    caller_state.locale = uselocale(caller_state.plain_locale);
    fegetenv(&caller_state.floating_point);
    fesetenv(FE_DFL_ENV);
    mpfr_set_emin(MPFR_EMIN_DEFAULT);
    mpfr_set_emax(MPFR_EMAX_DEFAULT);
    return caller_state;
}

void caller_return(CallerState *caller_state) {
    mpfr_set_emin(caller_state->emin);
    mpfr_set_emax(caller_state->emax);
    fesetenv(&caller_state->floating_point);
    uselocale(caller_state->locale);
    freelocale(caller_state->plain_locale);
}

ulp_status library_report(GError *failure, ulp_error *error) {
    bool is_ours = failure && failure->domain == error_domain() && failure->code != ERROR_FAULT;
    ulp_status status = !failure ? ULP_OK : is_ours ? (ulp_status)failure->code : ULP_ENVIRONMENT;
    if (error) {
        g_autofree char *message = g_utf8_make_valid(failure ? failure->message : "", -1);
        const char *end = NULL;
        error->status = status;
        g_strlcpy(error->message, g_strdelimit(message, "\r\n", ' '), sizeof error->message);
        // The cut may have fallen inside a character.
        g_utf8_validate(error->message, -1, &end);
        error->message[end - error->message] = '\0';
    }
    g_clear_error(&failure);
    return status;
}

bool library_require(const void *given, const char *what, GError **error) {
    return given || error_set(error, ERROR_INPUT, "%s is NULL", what);
}

static void own_function_clear(void *function) {
    g_free(((OwnFunction *)function)->name);
}

ulp_spec *ulp_spec_new(void) {
    ulp_spec *spec = g_new(ulp_spec, 1);
    *spec = (ulp_spec){spec_new(), g_array_new(false, false, sizeof(OwnFunction))};
    g_array_set_clear_func(spec->functions, own_function_clear);
    return spec;
}

void ulp_spec_free(ulp_spec *spec) {
    if (!spec)
        return;
    spec_free(spec->keys);
    g_array_unref(spec->functions);
    g_free(spec);
}

ulp_status ulp_spec_set(ulp_spec *spec, const char *key, const char *value, ulp_error *error) {
    g_auto(CallerState) caller_state = caller_leave();
    GError *failure = NULL;
    if (library_require(spec, "the spec", &failure) && library_require(key, "the key", &failure))
        spec_set(spec->keys, key, value, &failure);
    return library_report(failure, error);
}

ulp_status ulp_spec_add_function(ulp_spec *spec, const char *name, ulp_memory memory,
                                 ulp_function *function, void *user, ulp_error *error) {
    GError *failure = NULL;
    if (!spec || !name || !*name || !function || (memory != ULP_HOST && memory != ULP_CUDA))
        error_format(&failure, ERROR_INPUT,
                     "a function needs a spec, a name, ULP_HOST or ULP_CUDA, and its address");
    else
        g_array_append_vals(spec->functions, &(OwnFunction){g_strdup(name), memory, function, user},
                            1);
    return library_report(failure, error);
}
