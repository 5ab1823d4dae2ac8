#include "kernels/ops.h"

#include "kernels/named.h"
#include "reference/formula/names.h"
#include "reference/functions/recipes.h"
#include "support/nearest.h"

// Bounds on a stand-in's relative error: at least 8 and 32 ULP of f64.
#define CLOSE 0x1p-49
#define LOOSE 0x1p-47
// An absolute term that only keeps the stand-in from deciding the sign of a zero.
#define UNSIGNED_ROOT 0x1p-200

// clang-format off
#define ROUNDED(name, count, types, truth) \
    {{name, .arity = (count)}, types, LOWER_DIRECTED, .typical = {{0.5, 10}, {0.5, 10}, {-10, 10}}, \
     .definition = (truth)}
#define DIRECTED(stem, count, exact, down) \
    ROUNDED(stem "_rn", count, OP_WIDE, "working_rn(" exact ")"), \
    ROUNDED(stem "_rz", count, OP_WIDE, "working_rz(" exact ")"), \
    ROUNDED(stem "_ru", count, OP_WIDE, "working_ru(" exact ")"), \
    ROUNDED(stem "_rd", count, OP_WIDE, down)
#define CAST(name, types) {{name, .arity = 1}, types, LOWER_CAST, .typical = {{-100, 100}}}
#define CASTS(to, types) \
    CAST(to "_rn", types), CAST(to "_rz", types), CAST(to "_ru", types), CAST(to "_rd", types)

const Op ops[] = {
    // One argument.
    {{"acos", 1, .unary = mpfr_acos, .shape = SHAPE_FALLING},
     OP_FLOATS, .typical = {{-1, 1}}, .stand_in = {.relative = CLOSE}},
    {{"acosh", 1, .unary = mpfr_acosh, .shape = SHAPE_RISING},
     OP_FLOATS, .typical = {{1, 100}}, .stand_in = {.relative = CLOSE}},
    {{"asin", 1, .unary = mpfr_asin, .shape = SHAPE_RISING},
     OP_FLOATS, .typical = {{-1, 1}}, .stand_in = {.relative = CLOSE}},
    {{"asinh", 1, .unary = mpfr_asinh, .shape = SHAPE_RISING},
     OP_FLOATS, .typical = {{-10, 10}}, .stand_in = {.relative = CLOSE}},
    {{"atan", 1, .unary = mpfr_atan, .shape = SHAPE_RISING},
     OP_FLOATS, .typical = {{-10, 10}}, .stand_in = {.relative = CLOSE}},
    {{"atanh", 1, .unary = mpfr_atanh, .shape = SHAPE_RISING},
     OP_FLOATS, .typical = {{-1, 1}}, .stand_in = {.relative = CLOSE}},
    {{"cbrt", 1, .unary = mpfr_cbrt, .shape = SHAPE_RISING},
     OP_FLOATS, .typical = {{-100, 100}}, .stand_in = {.relative = CLOSE}},
    {{"rcbrt", 1, .unary = recipe_rcbrt, .shape = SHAPE_FALLING},
     OP_FLOATS, .typical = {{0.01, 100}}, .stand_in = {.relative = CLOSE}},
    {{"cos", 1, .unary = mpfr_cos, .shape = SHAPE_WAVE, .slope = 1},
     OP_FLOATS, .fast = "fast_cos", .typical = {{-10, 10}},
     .stand_in = {.point = "point_cos", .relative = CLOSE}},
    {{"cosh", 1, .unary = mpfr_cosh, .shape = SHAPE_VALLEY},
     OP_FLOATS, .typical = {{-10, 10}}, .stand_in = {.relative = CLOSE, .overflows = true}},
    {{"cospi", 1, .unary = mpfr_cospi, .shape = SHAPE_WAVE, .slope = 3.15},
     OP_FLOATS, .typical = {{-10, 10}}, .stand_in = {.relative = CLOSE}},
    {{"cyl_bessel_i0", 1, .unary = recipe_bessel_i0, .shape = SHAPE_VALLEY},
     OP_FLOATS, .typical = {{-10, 10}}, .stand_in = {.relative = LOOSE, .overflows = true}},
    {{"cyl_bessel_i1", 1, .unary = recipe_bessel_i1, .shape = SHAPE_RISING},
     OP_FLOATS, .typical = {{-10, 10}},
     .stand_in = {.point = "point_bessel_i1", .relative = LOOSE, .overflows = true}},
    {{"erf", 1, .unary = mpfr_erf, .shape = SHAPE_RISING},
     OP_FLOATS, .typical = {{-4, 4}}, .stand_in = {.relative = CLOSE}},
    {{"erfc", 1, .unary = mpfr_erfc, .shape = SHAPE_FALLING},
     OP_FLOATS, .typical = {{-4, 4}}, .stand_in = {.relative = CLOSE, .underflows = true}},
    {{"erfcinv", 1, .unary = recipe_erfcinv, .shape = SHAPE_FALLING},
     OP_FLOATS, .typical = {{0, 2}}, .stand_in = {.relative = LOOSE, .absolute = UNSIGNED_ROOT}},
    {{"erfcx", 1, .unary = recipe_erfcx, .shape = SHAPE_FALLING},
     OP_FLOATS, .typical = {{-2, 10}}, .stand_in = {.relative = CLOSE, .overflows = true}},
    {{"erfinv", 1, .unary = recipe_erfinv, .shape = SHAPE_RISING},
     OP_FLOATS, .typical = {{-1, 1}}, .stand_in = {.relative = CLOSE}},
    {{"exp", 1, .unary = mpfr_exp, .shape = SHAPE_RISING},
     OP_FLOATS, .fast = "fast_exp", .typical = {{-10, 10}},
     .stand_in = {.relative = CLOSE, .overflows = true, .underflows = true}},
    {{"exp10", 1, .unary = mpfr_exp10, .shape = SHAPE_RISING},
     OP_FLOATS, .fast = "fast_exp10", .typical = {{-4, 4}},
     .stand_in = {.relative = CLOSE, .overflows = true, .underflows = true}},
    {{"exp2", 1, .unary = mpfr_exp2, .shape = SHAPE_RISING},
     OP_FLOATS, .typical = {{-10, 10}},
     .stand_in = {.relative = CLOSE, .overflows = true, .underflows = true}},
    {{"expm1", 1, .unary = mpfr_expm1, .shape = SHAPE_RISING},
     OP_FLOATS, .typical = {{-10, 10}}, .stand_in = {.relative = CLOSE, .overflows = true}},
    {{"j0", 1, .unary = mpfr_j0, .shape = SHAPE_WAVE, .slope = 1},
     OP_FLOATS, .typical = {{-10, 10}}, .stand_in = {.point = "point_j0", .relative = LOOSE}},
    {{"j1", 1, .unary = recipe_j1, .shape = SHAPE_WAVE, .slope = 1},
     OP_FLOATS, .typical = {{-10, 10}}, .stand_in = {.point = "point_j1", .relative = LOOSE}},
    {{"lgamma", 1, .unary = recipe_lgamma},
     OP_FLOATS, .typical = {{0.01, 100}}, .stand_in = {.point = "point_lgamma", .relative = CLOSE}},
    {{"log", 1, .unary = mpfr_log, .shape = SHAPE_RISING},
     OP_FLOATS, .fast = "fast_log", .typical = {{0.01, 100}}, .stand_in = {.relative = CLOSE}},
    {{"log10", 1, .unary = mpfr_log10, .shape = SHAPE_RISING},
     OP_FLOATS, .fast = "fast_log10", .typical = {{0.01, 100}}, .stand_in = {.relative = CLOSE}},
    {{"log1p", 1, .unary = mpfr_log1p, .shape = SHAPE_RISING},
     OP_FLOATS, .typical = {{-0.5, 10}}, .stand_in = {.relative = CLOSE}},
    {{"log2", 1, .unary = mpfr_log2, .shape = SHAPE_RISING},
     OP_FLOATS, .fast = "fast_log2", .typical = {{0.01, 100}}, .stand_in = {.relative = CLOSE}},
    {{"normcdf", 1, .unary = recipe_normcdf, .shape = SHAPE_RISING},
     OP_FLOATS, .typical = {{-5, 5}}, .stand_in = {.relative = CLOSE, .underflows = true}},
    {{"normcdfinv", 1, .unary = recipe_normcdfinv, .shape = SHAPE_RISING},
     OP_FLOATS, .typical = {{0, 1}}, .stand_in = {.relative = LOOSE, .absolute = UNSIGNED_ROOT}},
    {{"rsqrt", 1, .unary = recipe_rsqrt, .shape = SHAPE_FALLING},
     OP_FLOATS, .typical = {{0.01, 100}}, .stand_in = {.relative = CLOSE}},
    {{"sin", 1, .unary = mpfr_sin, .shape = SHAPE_WAVE, .slope = 1},
     OP_FLOATS, .fast = "fast_sin", .typical = {{-10, 10}},
     .stand_in = {.point = "point_sin", .relative = CLOSE}},
    {{"sinh", 1, .unary = mpfr_sinh, .shape = SHAPE_RISING},
     OP_FLOATS, .typical = {{-10, 10}}, .stand_in = {.relative = CLOSE, .overflows = true}},
    {{"sinpi", 1, .unary = mpfr_sinpi, .shape = SHAPE_WAVE, .slope = 3.15},
     OP_FLOATS, .typical = {{-10, 10}}, .stand_in = {.relative = CLOSE}},
    {{"sqrt", 1, .unary = mpfr_sqrt, .shape = SHAPE_RISING},
     OP_FLOATS, .typical = {{0.01, 100}}, .stand_in = {.interval = "interval_sqrt"}},
    {{"tan", 1, .unary = mpfr_tan},
     OP_FLOATS, .fast = "fast_tan", .typical = {{-10, 10}},
     .stand_in = {.point = "point_tan", .relative = CLOSE}},
    {{"tanh", 1, .unary = mpfr_tanh, .shape = SHAPE_RISING},
     OP_FLOATS, .fast = "fast_tanh", .typical = {{-5, 5}}, .stand_in = {.relative = CLOSE}},
    {{"tgamma", 1, .unary = mpfr_gamma},
     OP_FLOATS, .typical = {{0.1, 8}},
     .stand_in = {.relative = LOOSE, .overflows = true, .underflows = true}},
    {{"y0", 1, .unary = mpfr_y0},
     OP_FLOATS, .typical = {{0.1, 10}}, .stand_in = {.point = "point_y0", .relative = LOOSE}},
    {{"y1", 1, .unary = mpfr_y1},
     OP_FLOATS, .typical = {{0.1, 10}}, .stand_in = {.point = "point_y1", .relative = LOOSE}},

    // The two outputs of sincos and sincospi.
    {{"sincos_sin", 1, .unary = mpfr_sin, .shape = SHAPE_WAVE, .slope = 1},
     OP_FLOATS, .lowering = LOWER_SINE, .symbol = "sincos", .fast = "fast_sin", .typical = {{-10, 10}},
     .stand_in = {.point = "point_sin", .relative = CLOSE}},
    {{"sincos_cos", 1, .unary = mpfr_cos, .shape = SHAPE_WAVE, .slope = 1},
     OP_FLOATS, .lowering = LOWER_COSINE, .symbol = "sincos", .fast = "fast_cos", .typical = {{-10, 10}},
     .stand_in = {.point = "point_cos", .relative = CLOSE}},
    {{"sincospi_sin", 1, .unary = mpfr_sinpi, .shape = SHAPE_WAVE, .slope = 3.15},
     OP_FLOATS, .lowering = LOWER_SINE, .symbol = "sincospi", .typical = {{-10, 10}},
     .stand_in = {.symbol = "sinpi", .relative = CLOSE}},
    {{"sincospi_cos", 1, .unary = mpfr_cospi, .shape = SHAPE_WAVE, .slope = 3.15},
     OP_FLOATS, .lowering = LOWER_COSINE, .symbol = "sincospi", .typical = {{-10, 10}},
     .stand_in = {.symbol = "cospi", .relative = CLOSE}},

    // Several arguments.
    {{"atan2", 2, .binary = mpfr_atan2},
     OP_FLOATS, .typical = {{-10, 10}, {-10, 10}},
     .stand_in = {.relative = CLOSE, .underflows = true}},
    {{"hypot", 2, .binary = mpfr_hypot},
     OP_FLOATS, .typical = {{-10, 10}, {-10, 10}},
     .stand_in = {.relative = CLOSE, .overflows = true}},
    {{"rhypot", 2, .binary = recipe_rhypot},
     OP_FLOATS, .typical = {{-10, 10}, {-10, 10}},
     .stand_in = {.relative = CLOSE, .overflows = true, .underflows = true}},
    {{"pow", 2, .binary = mpfr_pow},
     OP_FLOATS, .fast = "fast_pow", .typical = {{0.1, 10}, {-4, 4}},
     .stand_in = {.relative = CLOSE, .overflows = true, .underflows = true}},
    {{"fmod", 2, .binary = mpfr_fmod}, OP_FLOATS, .typical = {{-100, 100}, {0.5, 10}}},
    {{"remainder", 2, .binary = mpfr_remainder}, OP_FLOATS, .typical = {{-100, 100}, {0.5, 10}}},
    {{"fdim", 2, .binary = mpfr_dim},
     OP_FLOATS, .typical = {{-10, 10}, {-10, 10}}, .stand_in = {.interval = "interval_fdim"}},
    {{"fmin", 2, .binary = recipe_fmin, .integer = INTEGER_MIN},
     OP_FLOATS, .typical = {{-10, 10}, {-10, 10}}, .stand_in = {.interval = "interval_fmin"}},
    {{"fmax", 2, .binary = recipe_fmax, .integer = INTEGER_MAX},
     OP_FLOATS, .typical = {{-10, 10}, {-10, 10}}, .stand_in = {.interval = "interval_fmax"}},
    {{"copysign", 2, .binary = recipe_copysign},
     OP_FLOATS, .lowering = LOWER_ADAPTED, .typical = {{-10, 10}, {-10, 10}},
     .stand_in = {.interval = "interval_copysign"}},
    {{"nextafter", 2, .on_bits = recipe_nextafter},
     OP_HALVES | OP_WIDE, .lowering = LOWER_ADAPTED, .typical = {{-10, 10}, {-10, 10}}},
    {{"ldexp", 2, .binary = recipe_ldexp},
     OP_FLOATS, .lowering = LOWER_ADAPTED, .typical = {{-10, 10}, {-10, 10}},
     .stand_in = {.point = "point_ldexp", .overflows = true, .underflows = true}},

    // Arithmetic and rounding.
    {{"add", 2, .binary = mpfr_add, .integer = INTEGER_ADD},
     OP_FLOATS, .lowering = LOWER_BUILT_IN, .typical = {{-10, 10}, {-10, 10}},
     .stand_in = {.interval = "interval_add"}},
    {{"sub", 2, .binary = mpfr_sub, .integer = INTEGER_SUB},
     OP_FLOATS, .lowering = LOWER_BUILT_IN, .typical = {{-10, 10}, {-10, 10}},
     .stand_in = {.interval = "interval_sub"}},
    {{"mul", 2, .binary = mpfr_mul, .integer = INTEGER_MUL},
     OP_FLOATS, .lowering = LOWER_BUILT_IN, .typical = {{-10, 10}, {-10, 10}},
     .stand_in = {.interval = "interval_mul"}},
    {{"div", 2, .binary = mpfr_div, .integer = INTEGER_DIV},
     OP_FLOATS, .lowering = LOWER_BUILT_IN, .typical = {{-10, 10}, {0.5, 10}},
     .stand_in = {.interval = "interval_div"}},
    {{"fma", 3, .ternary = mpfr_fma},
     OP_FLOATS, .lowering = LOWER_ADAPTED, .typical = {{-10, 10}, {-10, 10}, {-10, 10}},
     .stand_in = {.interval = "interval_fma"}},
    {{"rcp", 1, .unary = recipe_rcp, .shape = SHAPE_FALLING},
     OP_FLOATS, .lowering = LOWER_BUILT_IN, .typical = {{0.01, 100}},
     .stand_in = {.interval = "interval_rcp"}},
    {{"neg", 1, .unary = mpfr_neg, .integer = INTEGER_NEG, .shape = SHAPE_FALLING},
     OP_FLOATS, .lowering = LOWER_BUILT_IN, .typical = {{-10, 10}},
     .stand_in = {.interval = "interval_neg"}},
    {{"abs", 1, .unary = mpfr_abs, .integer = INTEGER_ABS, .shape = SHAPE_VALLEY},
     OP_FLOATS | OP_INTEGERS, .symbol = "fabs", .typical = {{-10, 10}},
     .stand_in = {.interval = "interval_abs"}},
    {{"floor", 1, .unary = mpfr_rint_floor, .shape = SHAPE_STEPS},
     OP_FLOATS, .typical = {{-100, 100}}},
    {{"ceil", 1, .unary = mpfr_rint_ceil, .shape = SHAPE_STEPS},
     OP_FLOATS, .typical = {{-100, 100}}},
    {{"trunc", 1, .unary = mpfr_rint_trunc, .shape = SHAPE_STEPS},
     OP_FLOATS, .typical = {{-100, 100}}},
    {{"round", 1, .unary = mpfr_rint_round, .shape = SHAPE_STEPS},
     OP_FLOATS, .typical = {{-100, 100}}},
    {{"rint", 1, .unary = recipe_rint, .shape = SHAPE_STEPS}, OP_FLOATS, .typical = {{-100, 100}}},
    {{"logb", 1, .unary = recipe_logb}, OP_FLOATS, .typical = {{0.01, 100}}},

    // The f32 intrinsics.
    {{"fast_sin", 1, .unary = mpfr_sin, .shape = SHAPE_WAVE, .slope = 1},
     OP_F32, .typical = {{-3.14, 3.14}}, .stand_in = {.point = "point_sin", .relative = CLOSE}},
    {{"fast_cos", 1, .unary = mpfr_cos, .shape = SHAPE_WAVE, .slope = 1},
     OP_F32, .typical = {{-3.14, 3.14}}, .stand_in = {.point = "point_cos", .relative = CLOSE}},
    {{"fast_tan", 1, .unary = mpfr_tan},
     OP_F32, .typical = {{-1.5, 1.5}}, .stand_in = {.point = "point_tan", .relative = CLOSE}},
    {{"fast_exp", 1, .unary = mpfr_exp, .shape = SHAPE_RISING},
     OP_F32, .typical = {{-10, 10}},
     .stand_in = {.symbol = "exp", .relative = CLOSE, .overflows = true, .underflows = true}},
    {{"fast_exp10", 1, .unary = mpfr_exp10, .shape = SHAPE_RISING},
     OP_F32, .typical = {{-4, 4}},
     .stand_in = {.symbol = "exp10", .relative = CLOSE, .overflows = true, .underflows = true}},
    {{"fast_log", 1, .unary = mpfr_log, .shape = SHAPE_RISING},
     OP_F32, .typical = {{0.01, 100}}, .stand_in = {.symbol = "log", .relative = CLOSE}},
    {{"fast_log2", 1, .unary = mpfr_log2, .shape = SHAPE_RISING},
     OP_F32, .typical = {{0.01, 100}}, .stand_in = {.symbol = "log2", .relative = CLOSE}},
    {{"fast_log10", 1, .unary = mpfr_log10, .shape = SHAPE_RISING},
     OP_F32, .typical = {{0.01, 100}}, .stand_in = {.symbol = "log10", .relative = CLOSE}},
    {{"fast_tanh", 1, .unary = mpfr_tanh, .shape = SHAPE_RISING},
     OP_F32, .lowering = LOWER_BUILT_IN, .typical = {{-5, 5}},
     .stand_in = {.symbol = "tanh", .relative = CLOSE}},
    {{"fast_pow", 2, .binary = mpfr_pow},
     OP_F32, .typical = {{0.1, 10}, {-4, 4}},
     .stand_in = {.symbol = "pow", .relative = CLOSE, .overflows = true, .underflows = true}},
    {{"fast_div", 2, .binary = mpfr_div},
     OP_F32, .symbol = "fast_fdivide", .typical = {{-10, 10}, {0.5, 10}},
     .stand_in = {.interval = "interval_div"}},

    // The approximate instructions on f16 and bf16 themselves.
    {{"native_exp2", 1, .unary = mpfr_exp2, .shape = SHAPE_RISING},
     OP_HALVES | OP_OPENCL, .lowering = LOWER_BUILT_IN, .typical = {{-10, 10}},
     .stand_in = {.symbol = "exp2", .relative = CLOSE, .overflows = true, .underflows = true}},
    {{"native_tanh", 1, .unary = mpfr_tanh, .shape = SHAPE_RISING},
     OP_HALVES, .lowering = LOWER_BUILT_IN, .typical = {{-5, 5}},
     .stand_in = {.symbol = "tanh", .relative = CLOSE}},

    // On bits.
    {{"popcount", 1, .integer = INTEGER_POPCOUNT}, OP_INTEGERS, .lowering = LOWER_BUILT_IN},
    {{"clz", 1, .integer = INTEGER_CLZ}, OP_INTEGERS, .lowering = LOWER_BUILT_IN},
    {{"ctz", 1, .integer = INTEGER_CTZ}, OP_INTEGERS, .lowering = LOWER_BUILT_IN},
    {{"brev", 1, .integer = INTEGER_BREV}, OP_INTEGERS, .lowering = LOWER_BUILT_IN},
    {{"bitcast", 1, .on_bits = recipe_bitcast},
     OP_HALVES | OP_WIDE | OP_INTEGERS, .lowering = LOWER_BUILT_IN, .typical = {{-10, 10}}},

    // The two outputs of frexp, modf and remquo. C promises only the quotient's sign and last 3 bits.
    {{"frexp_fraction", .arity = 1},
     OP_FLOATS, .lowering = LOWER_RETURNED, .symbol = "frexp", .typical = {{-100, 100}},
     .definition = "x == 0 || isinf(x) ? x : ldexp(x, -1 - logb(x))"},
    {{"frexp_exponent", 1, .result = &format_i32},
     OP_FLOATS, .lowering = LOWER_WRITTEN, .symbol = "frexp", .typical = {{-100, 100}},
     .definition = "i32(x == 0 ? 0 : isinf(x) ? nan : logb(x) + 1)"},
    {{"modf_fraction", .arity = 1},
     OP_FLOATS, .lowering = LOWER_RETURNED, .symbol = "modf", .typical = {{-100, 100}},
     .definition = "isnan(x) ? x : copysign(isinf(x) ? 0 : x - trunc(x), x)"},
    {{"modf_integral", 1, .unary = mpfr_rint_trunc, .shape = SHAPE_STEPS},
     OP_FLOATS, .lowering = LOWER_WRITTEN, .symbol = "modf", .typical = {{-100, 100}},
     .stand_in = {.symbol = "trunc"}},
    {{"remquo_remainder", 2, .binary = mpfr_remainder},
     OP_FLOATS, .lowering = LOWER_RETURNED, .symbol = "remquo", .typical = {{-100, 100}, {0.5, 10}},
     .stand_in = {.symbol = "remainder"}},
    {{"remquo_quotient", 2, .result = &format_i32},
     OP_FLOATS, .lowering = LOWER_WRITTEN, .symbol = "remquo", .typical = {{-100, 100}, {0.5, 10}},
     .definition = "i32(rint(fmod(x, 8*y)/y)) % 8"},

    // Arithmetic that rounds as its name says. Rounded down, a sum that cancels is -0.
    DIRECTED("add", 2, "x + y", "-working_ru(-x - y)"),
    DIRECTED("sub", 2, "x - y", "-working_ru(y - x)"),
    DIRECTED("mul", 2, "x*y", "working_rd(x*y)"),
    DIRECTED("div", 2, "x/y", "working_rd(x/y)"),
    DIRECTED("fma", 3, "fma(x, y, z)", "-working_ru(fma(-x, y, -z))"),
    DIRECTED("rcp", 1, "1/x", "working_rd(1/x)"),
    DIRECTED("sqrt", 1, "sqrt(x)", "working_rd(sqrt(x))"),
    ROUNDED("rsqrt_rn", 1, OP_F32, "working_rn(rsqrt(x))"),

    // Conversions that round as their names say.
    CASTS("i32", OP_WIDE), CASTS("u32", OP_WIDE), CASTS("i64", OP_WIDE), CASTS("u64", OP_WIDE),
    CASTS("f32", OP_F64 | OP_INTEGERS), CASTS("f64", OP_INTEGERS),
};

// OpenCL's quick functions, each with its true function and its arguments' everyday ranges.
#define QUICK(name, count, truth, ...) \
    {{name, .arity = (count)}, OP_OPENCL, LOWER_BUILT_IN, .typical = {__VA_ARGS__}, .definition = (truth)}
#define NATIVE_AND_HALF(stem, ...) QUICK("native_" stem, __VA_ARGS__), QUICK("half_" stem, __VA_ARGS__)
// Unlike pow, it is exp(y log x) to the letter: NaN for a negative x, 0^0, inf^0 and 1^inf.
#define POWR "x < 0 || isnan(x) || isnan(y) || isnan(y*log(x)) ? nan : pow(abs(x), y)"

const Op opencl_ops[] = {
    NATIVE_AND_HALF("cos", 1, "cos(x)", {-3.14, 3.14}),
    NATIVE_AND_HALF("divide", 2, "x/y", {-10, 10}, {0.5, 10}),
    NATIVE_AND_HALF("exp", 1, "exp(x)", {-10, 10}),
    NATIVE_AND_HALF("exp10", 1, "exp10(x)", {-4, 4}),
    QUICK("half_exp2", 1, "exp2(x)", {-10, 10}), // native_exp2 is among the ops above
    NATIVE_AND_HALF("log", 1, "log(x)", {0.01, 100}),
    NATIVE_AND_HALF("log10", 1, "log10(x)", {0.01, 100}),
    NATIVE_AND_HALF("log2", 1, "log2(x)", {0.01, 100}),
    NATIVE_AND_HALF("powr", 2, POWR, {0.1, 10}, {-4, 4}),
    NATIVE_AND_HALF("recip", 1, "rcp(x)", {0.01, 100}),
    NATIVE_AND_HALF("rsqrt", 1, "rsqrt(x)", {0.01, 100}),
    NATIVE_AND_HALF("sin", 1, "sin(x)", {-3.14, 3.14}),
    NATIVE_AND_HALF("sqrt", 1, "sqrt(x)", {0.01, 100}),
    NATIVE_AND_HALF("tan", 1, "tan(x)", {-1.5, 1.5}),
};

// True functions that libdevice lacks. The named formula of the same name is what runs.
static const Op truths[] = {
    {{"digamma", 1, .unary = mpfr_digamma},
     OP_FLOATS, .typical = {{0.1, 10}}, .stand_in = {.point = "point_digamma", .relative = 2 * CLOSE}},
    {{"i0e", 1, .unary = recipe_bessel_i0e, .shape = SHAPE_PEAK},
     OP_FLOATS, .typical = {{-10, 10}}, .stand_in = {.point = "point_bessel_i0e", .relative = LOOSE}},
    {{"i1e", 1, .unary = recipe_bessel_i1e},
     OP_FLOATS, .typical = {{-10, 10}}, .stand_in = {.point = "point_bessel_i1e", .relative = LOOSE}},
};
// clang-format on

const size_t op_count = G_N_ELEMENTS(ops);
const size_t opencl_op_count = G_N_ELEMENTS(opencl_ops);

const Op *op_find(const char *name) {
    for (size_t i = 0; i < op_count; i++)
        if (g_str_equal(ops[i].function.name, name))
            return &ops[i];
    for (size_t i = 0; i < opencl_op_count; i++)
        if (g_str_equal(opencl_ops[i].function.name, name))
            return &opencl_ops[i];
    return NULL;
}

bool op_takes(const Op *op, const Format *input) {
    if (!input->is_float)
        return (op->types & OP_INTEGERS) && input->width > 16;
    return op->types & (input->width == 16   ? OP_HALVES
                        : input->width == 32 ? OP_F32
                        : input->width == 64 ? OP_F64
                                             : OP_NARROW);
}

const Format *op_output(const Op *op, const Format *input) {
    if (op->lowering == LOWER_CAST)
        return names_cast(op->function.name).format;
    if (op->function.on_bits != recipe_bitcast)
        return op->function.result ? op->function.result : input;
    if (input->width == 64)
        return input->is_float ? &format_u64 : &format_f64;
    if (input->width == 32)
        return input->is_float ? &format_u32 : &format_f32;
    return &format_u16;
}

char *op_formula(const Op *op) {
    static const char *const arguments[] = {"", "x", "x, y", "x, y, z"};
    return g_strdup_printf("%s(%s)", op->function.name, arguments[op->function.arity]);
}

bool op_node_widens(const Node *node) {
    return node->format && format_plain(node->format) == &format_f64;
}

bool op_formula_widens(const Formula *formula) {
    for (int i = 0; i < formula->count; i++)
        if (op_node_widens(&formula->nodes[i]))
            return scope_float(&formula->scope) != &format_f64;
    return false;
}

bool op_node_can_be_wide(const Node *node) {
    return node->kind != NODE_CALL ||
           (op_takes(op_of(node->function), &format_f64) && !node->function->on_bits);
}

static const Op *find_truth(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(truths); i++)
        if (g_str_equal(truths[i].function.name, name))
            return &truths[i];
    return NULL;
}

static Definition true_definition(const char *name) {
    const Op *op = op_find(name);
    if (op)
        return (Definition){op->definition, op->function.arity};
    const NamedFormula *named = named_find_callable(name);
    return named && !find_truth(name) ? (Definition){named->reference, named_arity(named)}
                                      : (Definition){0};
}

static Definition running_definition(const char *name) {
    const NamedFormula *named = named_find_callable(name);
    return named ? (Definition){named->formula, named_arity(named)} : (Definition){0};
}

static const Function *find_function(const char *name, GError **error) {
    const Op *op = op_find(name) ? op_find(name) : find_truth(name);
    if (op)
        return &op->function;
    g_autofree const char **names = g_new0(const char *, op_count + named_formula_count + 1);
    for (size_t i = 0; i < op_count; i++)
        names[i] = ops[i].function.name;
    for (size_t i = 0; i < named_formula_count; i++)
        names[op_count + i] = named_formulas[i].name;
    const char *nearest = nearest_name(name, names);
    if (nearest)
        error_format(error, ERROR_INPUT, "unknown function '%s'; did you mean %s?", name, nearest);
    else
        error_format(error, ERROR_INPUT, "unknown function '%s'; `bench list` names them", name);
    return NULL;
}

Formula *ops_parse(const char *text, const Scope *scope, GError **error) {
    return formula_parse(text, &(Vocabulary){find_function, true_definition}, scope, error);
}

Formula *ops_parse_to_run(const char *text, const Scope *scope, GError **error) {
    return formula_parse(text, &(Vocabulary){find_function, running_definition}, scope, error);
}
