#include "reference/formula/names.h"

#include <glib.h>
#include <math.h>

static const char *const aliases[][2] = {
    {"fabs", "abs"},
    {"min", "fmin"},
    {"max", "fmax"},
    {"nearbyint", "rint"},
    {"scalbn", "ldexp"},
    {"M_PI", "pi"},
    {"M_E", "e"},
    {"INFINITY", "inf"},
    {"NAN", "nan"},
    {"float", "f32"},
    {"double", "f64"},
    {"half", "f16"},
    {"__fdivide", "fast_div"},
    {"ln", "log"},
};

#define AS_IN_C(name) {#name, G_STRINGIFY(name)}
static const char *const constants[][2] = {
    AS_IN_C(M_PI_2),   AS_IN_C(M_PI_4),    AS_IN_C(M_1_PI), AS_IN_C(M_2_PI), AS_IN_C(M_2_SQRTPI),
    AS_IN_C(M_SQRT2),  AS_IN_C(M_SQRT1_2), AS_IN_C(M_LN2),  AS_IN_C(M_LN10), AS_IN_C(M_LOG2E),
    AS_IN_C(M_LOG10E), {"inf", "inf"},     {"nan", "nan"},
};

static const char *const predicates[][2] = {
    {"isnan", "x != x"},
    {"isinf", "abs(x) == inf"},
    {"isfinite", "abs(x) < inf"},
};

static const char *look_up(const char *const (*table)[2], size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (g_str_equal(table[i][0], name))
            return table[i][1];
    return NULL;
}

const char *names_without_alias(const char *name) {
    const char *own = look_up(aliases, G_N_ELEMENTS(aliases), name);
    return own ? own : name;
}

const char *names_constant(const char *name) {
    return look_up(constants, G_N_ELEMENTS(constants), name);
}

const char *names_predicate(const char *name) {
    return look_up(predicates, G_N_ELEMENTS(predicates), name);
}
