#include "kernels/named.h"

#include <string.h>

#define SELU                                                                                       \
    "1.0507009873554804934193349852946*(x > 0 ? x : 1.6732632423543772848170429916717*expm1(x))"
#define RELU "isnan(x) ? x : fmax(x, 0)"
#define LOGADDEXP "isinf(x) && x == y ? x : fmax(x, y) + log1p(exp(-abs(x - y)))"
#define XLOGY "x == 0 && !isnan(y) ? 0 : x*log(y)"
#define CLAMP "isnan(x) || isnan(y) || isnan(z) ? nan : fmin(fmax(x, y), z)"

const NamedFormula named_formulas[] = {
    {.name = "sigmoid",
     .formula = "1/(1 + exp(-x))",
     .reference = "t = exp(-abs(x)); (x < 0 ? t : 1)/(1 + t)",
     .typical = {{-8, 8}}},
    // At -inf the references of silu and gelu are -inf * 0, so their limit is spelled out.
    {.name = "silu",
     .formula = "x/(1 + exp(-x))",
     .reference = "t = exp(-abs(x)); x == -inf ? -0 : x*((x < 0 ? t : 1)/(1 + t))",
     .typical = {{-8, 8}}},
    {.name = "softplus",
     .formula = "x > 20 ? x : log1p(exp(x))",
     .reference = "t = log1p(exp(-abs(x))); x > 0 ? x + t : t",
     .typical = {{-8, 8}}},
    {.name = "logsigmoid",
     .formula = "fmin(x, 0) - log1p(exp(-abs(x)))",
     .reference = "t = log1p(exp(-abs(x))); x < 0 ? x - t : -t",
     .typical = {{-8, 8}}},
    {.name = "gelu",
     .formula = "0.5*x*(1 + erf(x*0.70710678118654752440))",
     .reference = "x == -inf ? -0 : x*normcdf(x)",
     .typical = {{-4, 4}}},
    // (1 + tanh(u))/2 is the sigmoid of 2u.
    {.name = "gelu_tanh",
     .formula = "0.5*x*(1 + tanh(0.79788456080286535588*(x + 0.044715*x*x*x)))",
     .reference = "t = exp(-abs(sqrt(8/pi)*x*(1 + 0.044715*x*x))); "
                  "x == -inf ? -0 : x*((x < 0 ? t : 1)/(1 + t))",
     .typical = {{-4, 4}}},
    {.name = "quick_gelu",
     .formula = "x*sigmoid(1.702*x)",
     .reference = "x == -inf ? -0 : x*sigmoid(1.702*x)",
     .typical = {{-4, 4}}},
    {.name = "mish",
     .formula = "x*tanh(log1p(exp(x)))",
     .reference = "x == -inf ? -0 : x*tanh(softplus(x))",
     .typical = {{-8, 8}}},
    {.name = "relu", .formula = RELU, .reference = RELU, .typical = {{-4, 4}}},
    {.name = "elu",
     .formula = "x > 0 ? x : expm1(x)",
     .reference = "x > 0 ? x : expm1(x)",
     .typical = {{-4, 4}}},
    {.name = "selu", .formula = SELU, .reference = SELU, .typical = {{-4, 4}}},
    {.name = "hardswish",
     .formula = "x*fmin(fmax(x + 3, 0), 6)/6",
     .reference = "x <= -3 ? -0 : x >= 3 ? x : x*(x + 3)/6",
     .typical = {{-4, 4}}},
    // x/(1 - x) and its reciprocal are 1 + |2x - 1|/min(x, 1 - x). Adding 0 turns -0 into 0.
    {.name = "logit",
     .formula = "log(x/(1 - x))",
     .reference = "t = 2*x - 1; s = log1p(abs(t)/fmin(x + 0, 1 - x)); t < 0 ? -s : s",
     .typical = {{0, 1}}},
    {.name = "sinc",
     .formula = "x == 0 ? 1 : sin(pi*x)/(pi*x)",
     .reference = "x == 0 ? 1 : isinf(x) ? 0 : sinpi(x)/(pi*x)",
     .typical = {{-4, 4}}},
    {.name = "log_ndtr",
     .formula = "t = x*0.70710678118654752440; x < -1 ? log(erfcx(-t)/2) - t*t : log1p(-erfc(t)/2)",
     .reference = "x > 0 ? log1p(-normcdf(-x)) : log(erfcx(-x*sqrt(0.5))/2) - x*x/2",
     .typical = {{-8, 8}}},
    {.name = "logaddexp",
     .formula = LOGADDEXP,
     .reference = LOGADDEXP,
     .typical = {{-8, 8}, {-8, 8}}},
    {.name = "xlogy", .formula = XLOGY, .reference = XLOGY, .typical = {{0, 4}, {0.01, 4}}},
    {.name = "clamp", .formula = CLAMP, .reference = CLAMP, .typical = {{-4, 4}, {-2, 0}, {0, 2}}},
    // Reflection, recurrence up to 10, and the asymptotic series.
    {.name = "digamma",
     .formula = "a = x > 0 ? x : 1 - x; s = a < 10 ? a + 10 : a; r = 1/(s*s); "
                "t = log(s) - 0.5/s - r*(1/12 - r*(1/120 - r*(1/252 - r*(1/240 - r*(1/132 - "
                "r*(691/32760 - r/12)))))) - (a < 10 ? 1/(a + 9) + 1/(a + 8) + 1/(a + 7) + "
                "1/(a + 6) + 1/(a + 5) + 1/(a + 4) + 1/(a + 3) + 1/(a + 2) + 1/(a + 1) + 1/a : 0); "
                "x > 0 ? t : x < 0 && x == floor(x) ? nan : t - pi*cospi(x)/sinpi(x)",
     .reference = "digamma(x)",
     .typical = {{0.1, 10}}},
    // libdevice's function, and the asymptotic series from before that overflows in f32.
    {.name = "i0e",
     .formula = "a = abs(x); r = 0.125/a; a < 80 ? exp(-a)*cyl_bessel_i0(a) : "
                "(1 + r*(1 + 9/2*r*(1 + 25/3*r*(1 + 49/4*r*(1 + 81/5*r*(1 + 121/6*r*(1 + "
                "169/7*r*(1 + 225/8*r))))))))*rsqrt(a)*0.39894228040143267794",
     .reference = "i0e(x)",
     .typical = {{-10, 10}}},
    {.name = "i1e",
     .formula = "a = abs(x); r = 0.125/a; a < 80 ? exp(-a)*cyl_bessel_i1(x) : "
                "(1 - 3*r*(1 + 5/2*r*(1 + 21/3*r*(1 + 45/4*r*(1 + 77/5*r*(1 + 117/6*r*(1 + "
                "165/7*r*(1 + 221/8*r))))))))*rsqrt(a)*copysign(0.39894228040143267794, x)",
     .reference = "i1e(x)",
     .typical = {{-10, 10}}},
    {.name = "safe_tanh",
     .formula = "x > 43 ? 1 : tanh(x)",
     .reference = "tanh(x)",
     .typical = {{-4, 4}}},
    {.name = "expm1_polyfill",
     .formula = "abs(x) < 1e-5 ? x*(1 + 0.5*x) : exp(x) - 1",
     .reference = "expm1(x)",
     .typical = {{-4, 4}}},
    {.name = "sincos",
     .formula = "sincos_sin(x), sincos_cos(x)",
     .typical = {{-10, 10}},
     .outputs = {"sin", "cos"}},
    {.name = "sincospi",
     .formula = "sincospi_sin(x), sincospi_cos(x)",
     .typical = {{-10, 10}},
     .outputs = {"sin", "cos"}},
    {.name = "frexp",
     .formula = "frexp_fraction(x), frexp_exponent(x)",
     .typical = {{-100, 100}},
     .outputs = {"fraction", "exponent"}},
    {.name = "modf",
     .formula = "modf_fraction(x), modf_integral(x)",
     .typical = {{-100, 100}},
     .outputs = {"fraction", "integral"}},
    {.name = "remquo",
     .formula = "remquo_remainder(x, y), remquo_quotient(x, y)",
     .typical = {{-100, 100}, {0.5, 10}},
     .outputs = {"remainder", "quotient"}},
    {.name = "axpy",
     .formula = "a*x + y",
     .reference = "fma(a, x, y)",
     .typical = {{-1, 1}, {-1, 1}},
     .scalars = {"a=2.5"}},
};

const size_t named_formula_count = sizeof named_formulas / sizeof *named_formulas;

const NamedFormula *named_find(const char *name) {
    for (size_t i = 0; i < named_formula_count; i++)
        if (strcmp(named_formulas[i].name, name) == 0)
            return &named_formulas[i];
    return NULL;
}

const NamedFormula *named_find_callable(const char *name) {
    const NamedFormula *named = named_find(name);
    return named && !named->scalars[0] && !named->outputs[0] ? named : NULL;
}

int named_arity(const NamedFormula *named) {
    int arity = 1;
    while (arity < MAX_OPERANDS && named->typical[arity][0] < named->typical[arity][1])
        arity++;
    return arity;
}
