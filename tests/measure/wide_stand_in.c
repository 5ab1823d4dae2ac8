// The wide stand-in against MPFR: every enclosure holds the true value, and nearly all are narrow.
#include "harness/measure/sweep/wide_stand_in.h"
#include "harness/measure/inputs/batch.h"
#include "harness/measure/inputs/inputs.h"
#include "reference/number/real.h"
#include "tests/support/lab.h"

#include <math.h>

enum { SAMPLES = 900, MEMBERS = sizeof(Wide) / sizeof(double), TRUTH_BITS = 600 };

// The operand t of a formula is x, or for a negative z a number that has a radius.
#define OPERAND "t = z > 0 ? x : x*0.7 - 1e-5*x; "

// Several formulas are compiled as one, of which |z| picks a branch.
static Case *choice_of(Lab *lab, const char *const *formulas) {
    g_autoptr(GString) text = g_string_new(OPERAND);
    for (int i = 0; formulas[i]; i++)
        g_string_append_printf(text, "abs(z) == %d ? %s : ", i + 1, formulas[i]);
    return test_case(lab, g_string_append(text, "y")->str, NULL, &format_f64);
}

static Wide *estimate(Lab *lab, const Case *c, Module *module, const Sample *samples) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Batch) batch = batch_new(lab->device, &c->subject, SAMPLES, &error);
    DeviceAddress address = 0;
    double columns[MEMBERS][SAMPLES];
    assert_succeeds(batch && device_allocate(lab->device, sizeof columns, &address, &error), error);
    WideEstimates estimates;
    for (int i = 0; i < MEMBERS; i++)
        estimates.members[i] = address + i * sizeof *columns;
    assert_succeeds(
        batch_upload(lab->device, &c->subject, &batch->arrays, samples, SAMPLES, &error) &&
            wide_stand_in_estimate(lab->device, module, &batch->arrays, SAMPLES, estimates,
                                   &error) &&
            device_download(lab->device, columns, address, sizeof columns, &error),
        error);
    device_release(lab->device, address);
    Wide *wides = g_new(Wide, SAMPLES);
    for (int i = 0; i < SAMPLES; i++)
        wides[i] =
            (Wide){{columns[0][i], columns[1][i], columns[2][i]}, columns[3][i], columns[4][i]};
    return wides;
}

// The estimate's end on one side, exactly, or as far out as MPFR's exponents go.
static void set_end(mpfr_ptr end, Wide estimate, int side) {
    mpfr_set_d(end, estimate.ball.high, MPFR_RNDN);
    mpfr_add_d(end, end, estimate.ball.low, MPFR_RNDN);
    mpfr_add_d(end, end, side * estimate.ball.radius, MPFR_RNDN);
    double exponent = mpfr_sgn(end) == side ? estimate.most : estimate.least;
    mpfr_mul_2si(end, end, (long)CLAMP(exponent, -0x1.8p62, 0x1.8p62),
                 side < 0 ? MPFR_RNDD : MPFR_RNDU);
}

static bool holds(Wide estimate, const Enclosure *truth) {
    if (wide_is_special(estimate)) {
        double value = mpfr_get_d(truth->low, MPFR_RNDA);
        return truth->low == truth->high &&
               (wide_is_nan(estimate) ? isnan(value)
                                      : double_bits(value) == double_bits(estimate.ball.high));
    }
    if (truth->low == truth->high && !mpfr_number_p(truth->low))
        return false;
    MPFR_DECL_INIT(low, 1200);
    MPFR_DECL_INIT(high, 1200);
    set_end(low, estimate, -1);
    set_end(high, estimate, 1);
    return mpfr_lessequal_p(low, truth->high) && mpfr_lessequal_p(truth->low, high);
}

static bool is_narrow(Wide a) {
    return wide_has_sign(a) &&
           (a.least > 1025 || a.most < -1200 || (a.least == a.most && a.ball.radius < 0x1p-68));
}

// Gives the share of narrow enclosures where t is x.
static double check_estimates(const Case *c, const char *name, const Sample *samples,
                              const Wide *estimates) {
    g_autoptr(Evaluator) evaluator = evaluator_new(&c->reference);
    int narrow = 0, exact = 0;
    for (int i = 0; i < SAMPLES; i++) {
        Wide estimate = estimates[i];
        exact += double_from_bits(samples[i].arguments[2]) > 0;
        narrow += double_from_bits(samples[i].arguments[2]) > 0 && is_narrow(estimate);
        if (wide_is_unknown(estimate))
            continue;
        // A radius can be far below what two doubles hold.
        int bits = estimate.ball.radius < 0x1p-120 ? TRUTH_BITS : 140;
        evaluator_start(evaluator, &samples[i], bits, -5000);
        Enclosure truth;
        bool known = evaluator_next(evaluator, &truth);
        while (known && wide_is_special(estimate) && truth.low != truth.high)
            known = evaluator_next(evaluator, &truth);
        require(known ? holds(estimate, &truth) : !wide_is_special(estimate),
                "%s at %a, %a: (%a + %a +- %a) 2^[%g, %g]", name,
                double_from_bits(samples[i].arguments[0]),
                double_from_bits(samples[i].arguments[1]), estimate.ball.high, estimate.ball.low,
                estimate.ball.radius, estimate.least, estimate.most);
    }
    return (double)narrow / exact;
}

// Edge values, then every binade and the numbers up to 40, and the same scaled down.
static void check(Lab *lab, double least_narrow, const char *const *formulas) {
    Case *c = choice_of(lab, formulas);
    g_autoptr(GError) error = NULL;
    assert_true(wide_stand_in_exists(c));
    Module *module = wide_stand_in_load(lab, c, WIDE_TO_ESTIMATE, &error);
    assert_succeeds(module, error);
    for (int k = 0; formulas[k]; k++) {
        g_autofree char *text = g_strconcat(OPERAND, formulas[k], NULL);
        g_autofree char *plain = g_strconcat("t = x; ", formulas[k], NULL);
        Case *alone = test_case(lab, plain, NULL, &format_f64);
        alone->inputs = (InputPlan){.samples = SAMPLES, .seed = k};
        alone->typical[0][0] = -40;
        alone->typical[0][1] = 40;
        g_autoptr(Inputs) inputs = inputs_new(alone, &error);
        g_autofree Sample *samples = g_new(Sample, SAMPLES);
        for (int i = 0; i < SAMPLES; i++) {
            samples[i] = inputs_at(inputs, i);
            double x = double_from_bits(samples[i].arguments[0]);
            samples[i].arguments[0] = double_bits(i > SAMPLES / 2 && i % 2 ? x / 32 : x);
            samples[i].arguments[2] = double_bits(i % 3 == 2 ? -k - 1 : k + 1);
        }
        g_autofree Wide *estimates = estimate(lab, c, module, samples);
        double narrow =
            check_estimates(test_case(lab, text, NULL, &format_f64), text, samples, estimates);
        require(narrow >= least_narrow, "only %.2f of the enclosures of %s are narrow", narrow,
                text);
    }
    device_unload(lab->device, module);
}

#define FORMULAS(...) ((const char *const[]){__VA_ARGS__, NULL})

TEST(elementary_functions_are_enclosed) {
    check(*state, 0.85,
          FORMULAS("exp(t)", "exp2(t)", "exp10(t)", "expm1(t)", "log(t)", "log1p(t)", "log2(t)",
                   "log10(t)", "sinh(t)", "cosh(t)", "tanh(t)", "asinh(t)", "acosh(t)", "atanh(t)",
                   "cbrt(t)", "rcbrt(t)", "sqrt(t)", "rsqrt(t)", "sin(t)", "cos(t)", "tan(t)",
                   "sinpi(t)", "cospi(t)", "asin(t)", "acos(t)", "atan(t)", "floor(t)", "ceil(t)",
                   "trunc(t)", "round(t)", "rint(t)", "logb(t)"));
}

TEST(special_functions_are_enclosed) {
    check(*state, 0.85,
          FORMULAS("erf(t)", "erfc(t)", "erfcx(t)", "normcdf(t)", "erfinv(t)", "erfcinv(t)",
                   "normcdfinv(t)", "lgamma(t)", "tgamma(t)", "j0(t)", "j1(t)", "y0(t)", "y1(t)",
                   "cyl_bessel_i0(t)", "cyl_bessel_i1(t)", "i0e(t)", "i1e(t)", "digamma(t)"));
}

TEST(functions_of_two_arguments_are_enclosed) {
    check(*state, 0.6,
          FORMULAS("t + y", "t*y", "t/y", "fma(t, y, t)", "pow(t, y)", "pow(y, t)", "atan2(t, y)",
                   "hypot(t, y)", "rhypot(t, y)", "fmod(t, y)", "fmod(y, t)", "remainder(t, y)",
                   "fmin(t, y)", "fmax(t, y)", "fdim(t, y)", "copysign(y, t)", "ldexp(y, t)",
                   "f16(t) + y", "(t < y && !(y == 1) || t != t ? t : y)"));
}

TEST(huge_angles_and_cancelling_terms_are_enclosed) {
    check(*state, 0.85,
          FORMULAS("sin(x/3)", "cos(-0.1*x + 2)", "sin(1/x)", "sin(2*pi*x)", "cos(x*pi/180)",
                   "sin(x*pi/180)", "j0(x/3)", "fmod(x, 0.1)", "remainder(x, 0.3)", "fmod(x, 2*pi)",
                   "remainder(x, -sqrt(2))", "exp(x) - 1", "1 - exp(x)", "log(1 + x)", "log(1 - x)",
                   "1/(1 + exp(-x))", "x*exp(-x*x)"));
    check(*state, 0.2,
          FORMULAS("sin(x/y)", "cos(x*y/7)", "sin((x - y)/3)", "exp(x) - exp(y)", "exp(x) + exp(y)",
                   "log(exp(x) + exp(y))", "sqrt(exp(x))", "sin(exp(x))",
                   "exp(x)/(exp(x) + exp(y))", "pow(cos(x), y)", "tanh(x) - tanh(y)"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(elementary_functions_are_enclosed),
        cmocka_unit_test(special_functions_are_enclosed),
        cmocka_unit_test(functions_of_two_arguments_are_enclosed),
        cmocka_unit_test(huge_angles_and_cancelling_terms_are_enclosed),
    };
    return cmocka_run_group_tests(tests, test_lab_open, test_lab_close);
}
