// The published bounds. CUDA's are from the mathematical functions appendix of the Programming
// Guide for 13.x, and count steps; OpenCL's are from the full profile of the OpenCL C 3.1
// specification, and count ULP.
#include "reference/score/bounds.h"

typedef struct Published {
    const char *op;
    const char *cuda[2];   // f32, f64; NULL: none is published
    const char *opencl[3]; // f16, f32, f64
} Published;

#define EXACT "0 steps"
#define BESSEL_F32 "9 steps for |x| in [0, 8); else 2.2e-6 abs"
#define BESSEL_F64 "7 steps for |x| in [0, 8); else 5e-12 abs"
#define LGAMMA_F32 "6 steps for x outside [-10.001, -2.264]; else any"
#define LGAMMA_F64 "4 steps for x outside [-23.0001, -2.2637]; else any"

// clang-format off
static const Published published[] = {
    {"abs",            {EXACT, EXACT},          {EXACT, EXACT, EXACT}},
    {"acos",           {"2 steps", "2 steps"},  {"2 ulp", "4 ulp", "4 ulp"}},
    {"acosh",          {"4 steps", "3 steps"},  {"2 ulp", "4 ulp", "4 ulp"}},
    {"add",            {EXACT, EXACT},          {EXACT, EXACT, EXACT}},
    {"asin",           {"2 steps", "2 steps"},  {"2 ulp", "4 ulp", "4 ulp"}},
    {"asinh",          {"3 steps", "3 steps"},  {"2 ulp", "4 ulp", "4 ulp"}},
    {"atan",           {"2 steps", "2 steps"},  {"2 ulp", "5 ulp", "5 ulp"}},
    {"atan2",          {"3 steps", "2 steps"},  {"2 ulp", "6 ulp", "6 ulp"}},
    {"atanh",          {"3 steps", "2 steps"},  {"2 ulp", "5 ulp", "5 ulp"}},
    {"cbrt",           {"1 step", "1 step"},    {"2 ulp", "2 ulp", "2 ulp"}},
    {"ceil",           {EXACT, EXACT},          {EXACT, EXACT, EXACT}},
    {"copysign",       {EXACT, EXACT},          {EXACT, EXACT, EXACT}},
    {"cos",            {"2 steps", "2 steps"},  {"2 ulp", "4 ulp", "4 ulp"}},
    {"cosh",           {"2 steps", "1 step"},   {"2 ulp", "4 ulp", "4 ulp"}},
    {"cospi",          {"1 step", "2 steps"},   {"2 ulp", "4 ulp", "4 ulp"}},
    {"cyl_bessel_i0",  {"6 steps", "6 steps"},  {NULL, NULL, NULL}},
    {"cyl_bessel_i1",  {"6 steps", "6 steps"},  {NULL, NULL, NULL}},
    {"div",            {EXACT, EXACT},          {"1 ulp", "2.5 ulp", EXACT}},
    {"erf",            {"2 steps", "2 steps"},  {"4 ulp", "16 ulp", "16 ulp"}},
    {"erfc",           {"4 steps", "5 steps"},  {"4 ulp", "16 ulp", "16 ulp"}},
    {"erfcinv",        {"4 steps", "6 steps"},  {NULL, NULL, NULL}},
    {"erfcx",          {"4 steps", "4 steps"},  {NULL, NULL, NULL}},
    {"erfinv",         {"2 steps", "5 steps"},  {NULL, NULL, NULL}},
    {"exp",            {"2 steps", "1 step"},   {"2 ulp", "3 ulp", "3 ulp"}},
    {"exp10",          {"2 steps", "1 step"},   {"2 ulp", "3 ulp", "3 ulp"}},
    {"exp2",           {"2 steps", "1 step"},   {"2 ulp", "3 ulp", "3 ulp"}},
    {"expm1",          {"1 step", "1 step"},    {"2 ulp", "3 ulp", "3 ulp"}},
    {"fdim",           {EXACT, EXACT},          {EXACT, EXACT, EXACT}},
    {"floor",          {EXACT, EXACT},          {EXACT, EXACT, EXACT}},
    {"fma",            {EXACT, EXACT},          {EXACT, EXACT, EXACT}},
    {"fmax",           {EXACT, EXACT},          {EXACT, EXACT, EXACT}},
    {"fmin",           {EXACT, EXACT},          {EXACT, EXACT, EXACT}},
    {"fmod",           {EXACT, EXACT},          {EXACT, EXACT, EXACT}},
    {"frexp_exponent", {EXACT, EXACT},          {EXACT, EXACT, EXACT}},
    {"frexp_fraction", {EXACT, EXACT},          {EXACT, EXACT, EXACT}},
    {"hypot",          {"3 steps", "2 steps"},  {"2 ulp", "4 ulp", "4 ulp"}},
    {"j0",             {BESSEL_F32, BESSEL_F64}, {NULL, NULL, NULL}},
    {"j1",             {BESSEL_F32, BESSEL_F64}, {NULL, NULL, NULL}},
    {"ldexp",          {EXACT, EXACT},          {EXACT, EXACT, EXACT}},
    {"lgamma",         {LGAMMA_F32, LGAMMA_F64}, {NULL, NULL, NULL}},
    {"log",            {"1 step", "1 step"},    {"2 ulp", "3 ulp", "3 ulp"}},
    {"log10",          {"2 steps", "1 step"},   {"2 ulp", "3 ulp", "3 ulp"}},
    {"log1p",          {"1 step", "1 step"},    {"2 ulp", "2 ulp", "2 ulp"}},
    {"log2",           {"1 step", "1 step"},    {"2 ulp", "3 ulp", "3 ulp"}},
    {"logb",           {EXACT, EXACT},          {EXACT, EXACT, EXACT}},
    {"modf_fraction",  {EXACT, EXACT},          {EXACT, EXACT, EXACT}},
    {"modf_integral",  {EXACT, EXACT},          {EXACT, EXACT, EXACT}},
    {"mul",            {EXACT, EXACT},          {EXACT, EXACT, EXACT}},
    {"neg",            {EXACT, EXACT},          {EXACT, EXACT, EXACT}},
    {"nextafter",      {EXACT, EXACT},          {EXACT, EXACT, EXACT}},
    {"normcdf",        {"5 steps", "5 steps"},  {NULL, NULL, NULL}},
    {"normcdfinv",     {"5 steps", "8 steps"},  {NULL, NULL, NULL}},
    {"pow",            {"4 steps", "2 steps"},  {"4 ulp", "16 ulp", "16 ulp"}},
    {"rcbrt",          {"1 step", "1 step"},    {NULL, NULL, NULL}},
    {"rcp",            {EXACT, EXACT},          {"1 ulp", "2.5 ulp", EXACT}},
    {"remainder",      {EXACT, EXACT},          {EXACT, EXACT, EXACT}},
    {"remquo_quotient",  {EXACT, EXACT},        {EXACT, EXACT, EXACT}},
    {"remquo_remainder", {EXACT, EXACT},        {EXACT, EXACT, EXACT}},
    {"rhypot",         {"2 steps", "1 step"},   {NULL, NULL, NULL}},
    {"rint",           {EXACT, EXACT},          {EXACT, EXACT, EXACT}},
    {"round",          {EXACT, EXACT},          {EXACT, EXACT, EXACT}},
    {"rsqrt",          {"2 steps", "1 step"},   {"1 ulp", "2 ulp", "2 ulp"}},
    {"sin",            {"2 steps", "2 steps"},  {"2 ulp", "4 ulp", "4 ulp"}},
    {"sincos_cos",     {"2 steps", "2 steps"},  {"2 ulp", "4 ulp", "4 ulp"}},
    {"sincos_sin",     {"2 steps", "2 steps"},  {"2 ulp", "4 ulp", "4 ulp"}},
    {"sincospi_cos",   {"1 step", "2 steps"},   {NULL, NULL, NULL}},
    {"sincospi_sin",   {"1 step", "2 steps"},   {NULL, NULL, NULL}},
    {"sinh",           {"3 steps", "2 steps"},  {"2 ulp", "4 ulp", "4 ulp"}},
    {"sinpi",          {"1 step", "2 steps"},   {"2 ulp", "4 ulp", "4 ulp"}},
    {"sqrt",           {EXACT, EXACT},          {"1.5 ulp", "3 ulp", EXACT}},
    {"sub",            {EXACT, EXACT},          {EXACT, EXACT, EXACT}},
    {"tan",            {"4 steps", "2 steps"},  {"2.5 ulp", "5 ulp", "5 ulp"}},
    {"tanh",           {"2 steps", "1 step"},   {"2 ulp", "5 ulp", "5 ulp"}},
    {"tgamma",         {"5 steps", "10 steps"}, {"4 ulp", "16 ulp", "16 ulp"}},
    {"trunc",          {EXACT, EXACT},          {EXACT, EXACT, EXACT}},
    {"y0",             {BESSEL_F32, BESSEL_F64}, {NULL, NULL, NULL}},
    {"y1",             {BESSEL_F32, BESSEL_F64}, {NULL, NULL, NULL}},

    // For __cosf the guide of 13.0 gives 2^-21.19, and later ones 2^-21.41.
    {"fast_cos",   .cuda = {"2^-21.19 abs for x in [-pi, pi]; else any"}},
    {"fast_div",   .cuda = {"2 steps for |y| in [2^-126, 2^126]; else any"}},
    {"fast_exp",   .cuda = {"2+1.173|x| steps"}},
    {"fast_exp10", .cuda = {"2+2.97|x| steps"}},
    {"fast_log",   .cuda = {"2^-21.41 abs for x in [0.5, 2]; else 3 steps"}},
    {"fast_log10", .cuda = {"2^-24 abs for x in [0.5, 2]; else 3 steps"}},
    {"fast_log2",  .cuda = {"2^-22 abs for x in [0.5, 2]; else 2 steps"}},
    {"fast_sin",   .cuda = {"2^-21.41 abs for x in [-pi, pi]; else any"}},
    {"fast_tanh",  .cuda = {"2^-11 rel"}},
};
// clang-format on

static bool is_op(const BoundQuery *query, const char *name) {
    return g_str_equal(query->op, name);
}

// What a bound in f32 implies once the result has been rounded to a narrower format. A few steps of
// f32 are less than one of those. Where an absolute error spans a whole step, the two roundings at
// most double it. The intrinsics' other bounds imply nothing worth stating.
static const char *narrowed(const char *words, const BoundQuery *query) {
    static const char *const special[][2] = {
        {BESSEL_F32, "1 step for |x| in [0, 8); else 1 step or 4.4e-6 abs"},
        {LGAMMA_F32, "1 step for x outside [-10.001, -2.264]; else any"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(special); i++)
        if (g_str_equal(words, special[i][0]))
            return special[i][1];
    if (g_str_has_prefix(query->op, "fast_"))
        return NULL;
    // A second rounding is harmless, except that f32's subnormals are too short for tf32.
    bool rounds_twice = query->format == &format_tf32 &&
                        (is_op(query, "mul") || is_op(query, "div") || is_op(query, "rcp"));
    return g_str_equal(words, EXACT) && !rounds_twice ? EXACT : "1 step";
}

static const char *cuda_words(const Published *row, const BoundQuery *query) {
    if (query->format == &format_f64)
        return row->cuda[1];
    const char *words = query->approx_div && is_op(query, "div")     ? "2 steps"
                        : query->approx_div && is_op(query, "rcp")   ? "1 step"
                        : query->approx_sqrt && is_op(query, "sqrt") ? "1 step"
                                                                     : row->cuda[0];
    return query->format == &format_f32 ? words : narrowed(words, query);
}

static const char *opencl_words(const Published *row, const Format *format) {
    const Format *const columns[] = {&format_f16, &format_f32, &format_f64};
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        if (format == columns[i])
            return row->opencl[i];
    return NULL;
}

// OpenCL's half_ functions take and give f32.
static const char *half_words(const BoundQuery *query) {
    if (is_op(query, "half_sin") || is_op(query, "half_cos") || is_op(query, "half_tan"))
        return "8192 ulp for |x| in [0, 65536]; else any";
    return is_op(query, "half_powr") ? "8192 ulp for x in [0, inf]; else any" : "8192 ulp";
}

static const char *published_words(BoundSet set, const BoundQuery *query) {
    if (!query->format->is_float || is_op(query, "bitcast"))
        return EXACT;
    // Of the ops that name their rounding, OpenCL has only the conversions, and it may flush one to
    // f32.
    if (g_regex_match_simple("_r[nzud]$", query->op, 0, 0))
        return set == BOUNDS_CUDA || g_regex_match_simple("^[iu]\\d", query->op, 0, 0) ? EXACT
                                                                                       : NULL;
    if (g_str_has_prefix(query->op, "half_"))
        return set == BOUNDS_OPENCL ? half_words(query) : NULL;
    if (is_op(query, "native_tanh"))
        return set == BOUNDS_CUDA ? "1 step" : NULL;
    for (const Published *row = published; row < published + G_N_ELEMENTS(published); row++)
        if (is_op(query, row->op))
            return set == BOUNDS_CUDA ? cuda_words(row, query) : opencl_words(row, query->format);
    return NULL;
}

Bound bound_published(BoundSet set, const BoundQuery *query) {
    const char *words = published_words(set, query);
    Bound bound;
    if (!bound_parse(words ? words : "", &bound, NULL))
        g_assert_not_reached();
    return bound;
}
