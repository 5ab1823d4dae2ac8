#include "reference/formula/names.h"

#include <math.h>
#include <string.h>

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
    {"int", "i32"},
    {"unsigned", "u32"},
    {"__popc", "popcount"},
    {"__clz", "clz"},
    {"__brev", "brev"},
    {"__int_as_float", "f32_from_bits"},
    {"__uint_as_float", "f32_from_bits"},
    {"__longlong_as_double", "f64_from_bits"},
};

#define AS_IN_C(name) {#name, G_STRINGIFY(name)}
static const char *const constants[][2] = {
    AS_IN_C(M_PI_2),   AS_IN_C(M_PI_4),    AS_IN_C(M_1_PI), AS_IN_C(M_2_PI), AS_IN_C(M_2_SQRTPI),
    AS_IN_C(M_SQRT2),  AS_IN_C(M_SQRT1_2), AS_IN_C(M_LN2),  AS_IN_C(M_LN10), AS_IN_C(M_LOG2E),
    AS_IN_C(M_LOG10E), {"inf", "inf"},     {"nan", "nan"},
};

static const struct {
    const char *name;
    Definition definition;
} definitions[] = {
    {"isnan", {"x != x", 1}},
    {"isinf", {"abs(x) == inf", 1}},
    {"isfinite", {"abs(x) < inf", 1}},
    {"real", {"x*1.0", 1}},
    {"__saturatef", {"fmin(fmax(x, 0.0), 1.0)", 1}},
    {"__float_as_int", {"i32(bits(f32(x)))", 1}},
    {"__float_as_uint", {"bits(f32(x))", 1}},
    {"__double_as_longlong", {"i64(bits(f64(x)))", 1}},
    {"__mulhi", {"i32(i64(i32(x))*i32(y) >> 32)", 2}},
    {"__umulhi", {"u32(u64(u32(x))*u32(y) >> 32)", 2}},
};

// The types in the names of CUDA's conversions.
static const char *const cuda_types[][2] = {
    {"float", "f32"}, {"double", "f64"}, {"half", "f16"}, {"bfloat16", "bf16"},
    {"int", "i32"},   {"uint", "u32"},   {"ll", "i64"},   {"ull", "u64"},
};

// CUDA's operations with a rounding, such as __fadd_rz.
static const char *const cuda_operations[][2] = {
    {"fadd", "add"}, {"dadd", "add"}, {"fsub", "sub"},   {"dsub", "sub"},   {"fmul", "mul"},
    {"dmul", "mul"}, {"fdiv", "div"}, {"ddiv", "div"},   {"fmaf", "fma"},   {"fma", "fma"},
    {"frcp", "rcp"}, {"drcp", "rcp"}, {"fsqrt", "sqrt"}, {"dsqrt", "sqrt"}, {"frsqrt", "rsqrt"},
};

static const char *look_up(const char *const (*table)[2], size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (g_str_equal(table[i][0], name))
            return table[i][1];
    return NULL;
}

// What precedes a suffix such as _rz, or NULL. The caller frees it.
static char *split_rounding(const char *name, Rounding *rounding) {
    const char *last = strrchr(name, '_');
    for (*rounding = 0; last && *rounding < ROUNDINGS; ++*rounding)
        if (g_str_equal(last + 1, rounding_suffix(*rounding)))
            return g_strndup(name, (size_t)(last - name));
    return NULL;
}

const char *names_without_alias(const char *name) {
    const char *own = look_up(aliases, G_N_ELEMENTS(aliases), name);
    Rounding rounding;
    g_autofree char *stem =
        g_str_has_prefix(name, "__") ? split_rounding(name + 2, &rounding) : NULL;
    const char *op = stem ? look_up(cuda_operations, G_N_ELEMENTS(cuda_operations), stem) : NULL;
    if (!op)
        return own ? own : name;
    g_autofree char *directed = g_strconcat(op, "_", rounding_suffix(rounding), NULL);
    return g_intern_string(directed);
}

Cast names_cast(const char *name) {
    name = names_without_alias(name);
    if (g_str_equal(name, "bits") || g_str_equal(name, "from_bits"))
        return (Cast){.kind = *name == 'b' ? CAST_BITS : CAST_FROM_BITS};
    g_autofree char *first = g_strndup(name, strcspn(name, "_"));
    const char *rest = name + strlen(first);
    Cast cast = {.format = format_find(first)};
    if (cast.format && !*rest)
        cast.kind = CAST_PLAIN;
    else if (cast.format && cast.format->is_float && g_str_equal(rest, "_from_bits"))
        cast.kind = CAST_FROM_BITS;
    g_autofree char *stem = split_rounding(name, &cast.rounding);
    // No GPU rounds ties away from zero to an integer, to f32 or to f64.
    bool is_narrow = cast.format && cast.format->is_float && cast.format->width < 32;
    if (stem && g_str_equal(stem, first) && (cast.format || g_str_equal(first, "working")) &&
        (is_narrow || cast.rounding != ROUND_NEAREST_AWAY))
        cast.kind = CAST_ROUNDING;
    return cast;
}

const char *names_constant(const char *name) {
    return look_up(constants, G_N_ELEMENTS(constants), name);
}

Definition names_definition(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(definitions); i++)
        if (g_str_equal(definitions[i].name, name))
            return definitions[i].definition;
    Rounding rounding;
    g_autofree char *stem =
        g_str_has_prefix(name, "__") ? split_rounding(name + 2, &rounding) : NULL;
    char *middle = stem ? strchr(stem, '2') : NULL;
    if (!middle || rounding == ROUND_NEAREST_AWAY)
        return (Definition){0};
    *middle = '\0';
    const char *from = look_up(cuda_types, G_N_ELEMENTS(cuda_types), stem);
    const char *to = look_up(cuda_types, G_N_ELEMENTS(cuda_types), middle + 1);
    if (!from || !to)
        return (Definition){0};
    g_autofree char *text = g_strdup_printf("%s_%s(%s(x))", to, rounding_suffix(rounding), from);
    return (Definition){g_intern_string(text), 1};
}
