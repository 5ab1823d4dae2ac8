// The figures of one result, and the references that are hard to evaluate.
#include "reference/score/score.h"
#include "kernels/named.h"
#include "kernels/ops.h"
#include "reference/number/real.h"
#include "reference/number/value.h"
#include "tests/support/random_bits.h"
#include "tests/support/test.h"

#include <float.h>
#include <math.h>

static uint64_t bits_of(const Format *format, const char *text) {
    uint64_t bits = 0;
    require(value_parse(format, text, &bits, NULL), "%s", text);
    return bits;
}

// `at` is "X" or "X,Y".
static Score score_in(Reference reference, const char *text, const char *at, const char *got) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Formula) formula =
        ops_parse(text, &(Scope){.input = reference.input, .output = reference.output}, &error);
    assert_succeeds(formula, error);
    reference.formula = formula;
    g_autoptr(Evaluator) evaluator = evaluator_new(&reference);
    g_auto(GStrv) arguments = g_strsplit(at, ",", 0);
    Sample sample = {.got = bits_of(reference.output, got)};
    for (int k = 0; arguments[k]; k++)
        sample.arguments[k] = bits_of(reference.input, arguments[k]);
    return score_sample(evaluator, &sample);
}

static Score score(const Format *format, const char *text, const char *at, const char *got) {
    return score_in((Reference){.input = format, .output = format}, text, at, got);
}

static Score score_flushing(const char *text, const char *at, const char *got) {
    return score_in((Reference){.input = &format_f32, .output = &format_f32, .flush = true}, text,
                    at, got);
}

typedef struct Expected {
    const Format *format;
    const char *formula, *at, *got, *want;
    double ulp;
} Expected;

static void assert_expected(const Expected *cases, size_t count) {
    for (const Expected *c = cases; c < cases + count; c++) {
        Score s = score(c->format, c->formula, c->at, c->got);
        require(s.settled && s.scored && s.want == bits_of(c->format, c->want) &&
                    fabs(s.ulp - c->ulp) <= 1e-7 * c->ulp + 1e-15,
                "%s at %s: settled %d, want %s, %.9g ulp", c->formula, c->at, s.settled,
                value_text(c->format, s.want).text, s.ulp);
    }
}

#define F32 &format_f32
#define F64 &format_f64

TEST(the_unit_comes_from_the_exact_value) {
    static const Expected cases[] = {
        {F32, "asin(x)", "0x1.8a34b2p-1", "0x1.c1e9c6p-1", "0x1.c1e9c4p-1", 1.3574884},
        {F32, "tanh(x)", "20", "0x1.000002p0", "1", 2},
        {F32, "tanh(x)", "1e30", "0x1.000002p0", "1", 2},
        {F32, "x", "1", "0x1.fffffep-1", "1", 0.5},
        {F32, "x/2", "0x1p-149", "0x1p-149", "0", 0.5},
        {F32, "x", "0", "-0x1p-148", "0", 2},
        {F32, "exp(x)", "1e30", "inf", "inf", 0},
        {F32, "exp(x)", "1e30", "0x1.fffffep127", "inf", 1},
        {F32, "x", "0x1.fffffcp127", "inf", "0x1.fffffcp127", 2},
        {F32, "exp(x)", "100", "-inf", "inf", 0x1p25},
        {F64, "x", "0", "1e300", "0", DBL_MAX},
        {&format_i32, "popcount(x)", "-1", "30", "32", 2},
        {&format_i64, "abs(x)", "-7", "-7", "7", 14},
        {&format_f16, "nextafter(x, y)", "1,0", "1", "0x1.ffcp-1", 1},
    };
    assert_expected(cases, G_N_ELEMENTS(cases));
}

TEST(cancelling_and_overflowing_references_are_right) {
    static const Expected cases[] = {
        {F64, "exp(x)-1", "1e-300", "1e-300", "1e-300", 0},
        {F64, "(exp(x)-1-x)/(x*x)", "1e-300", "0x1.fffffffffffffp-2", "0.5", 0.5},
        {F32, "1/(1+exp(-x))", "1e30", "0x1.fffffep-1", "1", 1},
        {F32, "1/(1+exp(-x))", "-1e30", "0", "0", 0},
        {F32, "0.5*x*(1+erf(x/sqrt(2)))", "-6", "-0", "-5.9195258e-9", 13329587.25},
        {F64, "0.5*x*(1+erf(x/sqrt(2)))", "-1e30", "0", "-0", 0},
        {F32, "0.5*x*(1+erf(x/sqrt(2)))", "0x1p-149", "0", "0x1p-149", 0.5},
        {F32, "0.5*x*(1+erf(x/sqrt(2)))", "-0x3p-149", "-0x2p-149", "-0x1p-149", 0.5},
        {F32, "log(1+exp(x))", "0x1p100", "0x1.fffffep99", "0x1p100", 0.5},
        {F64, "exp(x)/(1+exp(x))", "1e300", "0x1.fffffffffffffp-1", "1", 1},
        {F32, "(exp(2*x)-1)/(exp(2*x)+1)", "1e30", "0x1.000002p0", "1", 2},
        {F32, "exp(x*x)*erfc(x)", "0x1p40", "0x1.20dd76p-41", "0x1.20dd76p-41", 0.49186925},
        {F32, "log(1 - tanh(x)*tanh(x))", "0x1p100", "-0x1.fffffep100", "-0x1p101", 1},
        {F32, "log(1 - exp(x)/(1 + exp(x)))", "0x1p100", "-0x1.fffffep99", "-0x1p100", 0.5},
        {F32, "log(1 - sigmoid(x))", "0x1p100", "-0x1.fffffep99", "-0x1p100", 0.5},
        {F32, "log(0.5*(1 + erf(x/sqrt(2))))", "-0x1p60", "-0x1.fffffep118", "-0x1p119", 0.5},
        {F32, "log(normcdf(x))", "-0x1p60", "-0x1.fffffep118", "-0x1p119", 0.5},
        {F32, "log(tgamma(x))", "0x1p60", "0x1.44b5ecp65", "0x1.44b5ecp65", 0.47004238},
        {F32, "x > 0 ? x : sin(exp(-x))", "1e30", "1e30", "1e30", 0},
        {F32, "exp(-x)*sin(exp(x))", "1e9", "-0", "-0", 0},
        {F32, "nextafter(x/3, inf) - f16(x)", "3", "-0x1.fffffep0", "-0x1.fffffep0", 0},
    };
    assert_expected(cases, G_N_ELEMENTS(cases));
}

// One step below a power of two is 1/2 ULP only if the value is proved not to be below it.
TEST(exact_values_are_found_through_inexact_steps) {
    static const Expected cases[] = {
        {F32, "0.1*10*x", "2", "0x1.fffffep0", "2", 0.5},
        {F64, "x/3*3", "0x1p-1000", "0x1.fffffffffffffp-1001", "0x1p-1000", 0.5},
        {F32, "sqrt(x)*sqrt(x)", "2", "0x1.fffffep0", "2", 0.5},
        {F32, "pow(x, 1/3)", "8", "0x1.fffffep0", "2", 0.5},
        {F32, "exp(y*log(x))", "2,3", "0x1.fffffep2", "8", 0.5},
        {F32, "exp(x)*exp(-x)", "3", "0x1.fffffep-1", "1", 0.5},
        {F32, "sin(pi*x)", "0.5", "0x1.fffffep-1", "1", 0.5},
        {F32, "sin(x*pi/180)", "30", "0x1.fffffep-2", "0.5", 0.5},
        {F32, "tan(x*(pi/180))", "225", "0x1.fffffep-1", "1", 0.5},
        {F32, "acos(cos(x))", "-2", "0x1.fffffep0", "2", 0.5},
        {F32, "erfinv(erf(x))", "0x1p40", "0x1.fffffep39", "0x1p40", 0.5},
        {F32, "tan(atan(x))", "0x1p40", "0x1.fffffep39", "0x1p40", 0.5},
        {F32, "sin(x)*sin(x) + pow(cos(x), 2)", "1", "0x1.fffffep-1", "1", 0.5},
        {F32, "c = cosh(x); s = sinh(x); c*c - s*s", "1e30", "0x1.fffffep-1", "1", 0.5},
        {F32, "log(exp(x) + exp(y))", "2,-inf", "0x1.fffffep0", "2", 0.5},
        {F32, "exp(x)/(exp(x) + exp(y))", "1e30,-inf", "0x1.fffffep-1", "1", 0.5},
        {F32, "x/3*3 - 1e-200", "2", "0x1.fffffep0", "2", 1},
        {F32, "x/3*3 + 0x1p-24", "1", "0x1.000002p0", "1", 0.5},
        {F32, "x/3*3 + 0x1p-24 + 1e-200", "1", "1", "0x1.000002p0", 0.5},
        {F32, "t = sin(x); t - t", "1", "-0", "0", 0},
        {F32, "floor(x/0.1)", "1", "10", "10", 0},
        {F32, "x/10 < 0.1 ? 1 : 2", "1", "2", "2", 0},
        {F32, "sqrt(x/3*3 - x)", "1", "0", "0", 0},
        {F32, "fmod(x, 0.1)", "0.5", "0x1p-149", "0", 1},
        {F64, "fmod(x, 0.1)", "-1e300", "-0", "-0", 0},
        {F32, "fmod(x, 0.3)", "2.75", "0.05", "0.05", 0.2},
        {F32, "fmod(x, 0.7)", "4", "0x1.fffffep-2", "0.5", 0.5},
        {F32, "remainder(x, 0.1)", "0.75", "-0.05", "-0.05", 0.2},
        {F32, "exp(x) - exp(y)", "1e30,1e30", "0x1p-149", "0", 1},
        {F32, "cosh(x/3) - cosh(y/3)", "1e30,-1e30", "0x1p-149", "0", 1},
        {F32, "sinh(x)/sinh(y)", "1e30,-1e30", "-0x1.fffffep-1", "-1", 0.5},
    };
    assert_expected(cases, G_N_ELEMENTS(cases));
}

TEST(what_cannot_be_proved_is_not_guessed) {
    static const char one[] = "2*sin(x)*cos(x)/sin(2*x)";
    assert_true(score(F32, one, "1", "1").settled);
    assert_false(score(F32, one, "1", "0x1.fffffep-1").settled);
    assert_false(score(F32, "sin(exp(x))", "1e30", "0").settled);
    assert_false(score(F32, "sin(exp(x))", "1e30", "0").wrong_nan);
    Score nan = score(F32, "sin(exp(x))", "1e30", "nan");
    assert_true(!nan.settled && nan.wrong_nan && nan.misrounded);
    assert_false(score(F32, "sqrt(sin(exp(x)))", "1e30", "nan").wrong_nan);
    Score zero = score(F32, "2*sin(x)*cos(x) - sin(2*x)", "1", "-0");
    assert_true(zero.settled && zero.ulp == 0 && !zero.wrong_zero_sign);
}

TEST(faults_are_counted_apart) {
    Score s = score(F32, "sqrt(x)", "-1", "-nan");
    assert_true(s.settled && !s.scored && !s.wrong_nan && !s.misrounded);
    s = score(F32, "sqrt(x)", "-1", "0");
    assert_true(!s.scored && s.wrong_nan && !s.misrounded);
    s = score(F32, "log(x)", "0", "nan");
    assert_true(!s.scored && s.wrong_nan && !s.wrong_inf && s.misrounded);
    s = score(F32, "log(x)", "0", "inf");
    assert_true(!s.scored && s.wrong_inf && s.misrounded && !s.overflowed);
    s = score(F32, "log(x)", "0", "-inf");
    assert_true(s.scored && s.ulp == 0 && s.absolute == -1);
    s = score(F32, "sin(x)", "-0", "0");
    assert_true(s.scored && s.wrong_zero_sign && !s.misrounded && s.relative == -1);
    s = score(F32, "exp(x)", "88", "inf");
    assert_true(s.scored && s.overflowed && !s.wrong_inf && s.absolute == -1);
    s = score(F64, "x", "1e308", "-1e308");
    assert_true(s.absolute == DBL_MAX && s.relative == 2);
}

static Score score_for_opencl(const char *text, const char *at, const char *got) {
    Reference reference = {
        .input = &format_f32, .output = &format_f32, .flush = true, .flush_is_free = true};
    return score_in(reference, text, at, got);
}

TEST(opencl_may_flush_any_argument_to_either_zero) {
    static const char *const allowed[][3] = {{"x/y", "1e-40,3e-40", "inf"},
                                             {"x/y", "1e-40,3e-40", "0"},
                                             {"1/x", "-1e-38", "inf"},
                                             {"atan2(x, y)", "-1e-40,-1", "3.14159274"}};
    for (size_t i = 0; i < G_N_ELEMENTS(allowed); i++) {
        Score s = score_for_opencl(allowed[i][0], allowed[i][1], allowed[i][2]);
        assert_true(s.flushed && !s.misrounded && !s.wrong_nan && !s.overflowed);
        assert_true(score_flushing(allowed[i][0], allowed[i][1], allowed[i][2]).misrounded);
    }
    assert_true(score_for_opencl("x/y", "1e-40,3e-40", "2").misrounded);
    assert_true(score_for_opencl("1/x", "-0", "inf").wrong_inf);
}

TEST(opencl_may_flush_a_result_that_its_error_makes_subnormal) {
    Score s = score_for_opencl("x", "-0x1.000006p-126", "0");
    assert_true(s.flushed && s.misrounded && s.ulp == 3 && s.steps == 4);
    assert_true(score_for_opencl("x", "0x1p-126", "0").steps == 1);
    assert_true(score_for_opencl("x", "0x1p-125", "0").ulp == 0x1p23);
}

TEST(flushing_excuses_only_what_it_explains) {
    Score s = score_flushing("exp(x)", "-100", "0");
    assert_true(s.flushed && s.ulp == 0 && !s.misrounded);
    s = score_flushing("log(x)", "1e-40", "-inf");
    assert_true(s.flushed && s.ulp == 0 && !s.overflowed);
    s = score_flushing("sqrt(x)", "-1e-40", "-0");
    assert_true(s.flushed && !s.wrong_nan);
    assert_false(score_flushing("cos(x)", "1e-40", "1").flushed);
    assert_true(score_flushing("x", "0x1p-126", "0").ulp == 0x1p23);
    assert_true(score_flushing("log(x)", "1", "-0").wrong_zero_sign);
}

// The definition, word for word, on a value of 300 bits.
static double defined_ulp(const Format *format, mpfr_ptr exact, uint64_t got, uint64_t want) {
    if (format_is_infinite(format, got) && got == want)
        return 0;
    MPFR_DECL_INIT(top, 53);
    MPFR_DECL_INIT(result, 53);
    mpfr_set_si_2exp(top, 1, format->emax + 1, MPFR_RNDN);
    real_from_bits(result, format, got);
    if (mpfr_inf_p(result))
        mpfr_copysign(result, top, result, MPFR_RNDN);
    if (mpfr_cmpabs(exact, top) > 0)
        mpfr_copysign(exact, top, exact, MPFR_RNDN);
    long e = mpfr_zero_p(exact) ? format->emin : mpfr_get_exp(exact) - 1;
    mpfr_sub(exact, result, exact, MPFR_RNDN);
    mpfr_div_2si(exact, exact, CLAMP(e, format->emin, format->emax) - format->precision + 1,
                 MPFR_RNDN);
    return fmin(fabs(mpfr_get_d(exact, MPFR_RNDN)), DBL_MAX);
}

TEST(random_results_score_as_defined) {
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    g_autoptr(Formula) formula = ops_parse("x/y", NULL, NULL);
    MPFR_DECL_INIT(exact, 300);
    for (const Format *const *each = format_all; format_is_ieee(*each); each++) {
        const Format *format = *each;
        g_autoptr(Evaluator) evaluator =
            evaluator_new(&(Reference){formula, .input = format, .output = format});
        for (int i = 0; i < 30000; i++) {
            Sample sample = {.arguments = {random_bits(random, format)}};
            sample.arguments[1] = random_bits(random, format);
            double x = format_to_double(format, sample.arguments[0]);
            double y = format_to_double(format, sample.arguments[1]);
            // A quotient of narrower numbers survives rounding to a double first.
            uint64_t want = format_from_double(format, x / y);
            sample.got = i % 4 ? (want + (uint64_t)(i % 7) - 3) & format_mask(format)
                               : random_bits(random, format);
            if (!isfinite(x) || y == 0 || isnan(y) || format_is_nan(format, sample.got))
                continue;
            Score s = score_sample(evaluator, &sample);
            mpfr_set_d(exact, x, MPFR_RNDN);
            mpfr_div_d(exact, exact, y, MPFR_RNDN);
            double ulp = defined_ulp(format, exact, sample.got, want);
            require(s.scored && s.want == want && fabs(s.ulp - ulp) <= 0x1p-60 + ulp * 0x1p-51 &&
                        s.misrounded == (format_to_double(format, sample.got) !=
                                         format_to_double(format, want)),
                    "%s %a / %a: %g, not %g", format->name, x, y, s.ulp, ulp);
        }
    }
}

TEST(an_enclosure_is_as_tight_as_asked) {
    g_autoptr(Formula) formula = ops_parse("exp(x) - 1", NULL, NULL);
    g_autoptr(Evaluator) evaluator = evaluator_new(&(Reference){formula, .input = F64});
    MPFR_DECL_INIT(x, 400);
    MPFR_DECL_INIT(value, 900);
    mpfr_set_str(x, "1e-100", 10, MPFR_RNDN);
    mpfr_expm1(value, x, MPFR_RNDN);
    Enclosure enclosure;
    assert_true(evaluator_enclose(evaluator, (mpfr_srcptr[]){x}, 150, -2000, &enclosure));
    assert_true(mpfr_less_p(enclosure.low, value) && mpfr_less_p(value, enclosure.high));
    mpfr_sub(x, enclosure.high, enclosure.low, MPFR_RNDU);
    assert_true(mpfr_get_exp(x) < mpfr_get_exp(value) - 150);
}

// The workarounds differ from their functions by design, but only a little.
TEST(fmin_and_fmax_may_give_either_zero) {
    assert_false(score(F32, "fmin(x, y)", "0,-0", "0").wrong_zero_sign);
    assert_false(score(F32, "fmin(x, y)", "0,-0", "-0").wrong_zero_sign);
    assert_false(score(F64, "fmax(x, 0)", "-0", "-0").wrong_zero_sign);
    assert_true(score(F32, "fmin(x, y)", "-0,-0", "0").wrong_zero_sign);
    assert_true(score(F32, "fmax(x, 0)", "-1", "-0").wrong_zero_sign);
}

TEST(only_a_signalling_nan_may_stay_a_nan) {
    assert_false(score(F32, "fmax(x, y)", "1,bits:7fa00000", "nan").wrong_nan);
    assert_false(score(F32, "fmax(x, y)", "1,bits:7fa00000", "1").misrounded);
    assert_false(score(F32, "pow(x, y)", "bits:ff800001,0", "nan").wrong_nan);
    assert_true(score(F32, "fmax(x, y)", "1,bits:7fc00000", "nan").wrong_nan);
    assert_true(score(F32, "copysign(x, y)", "1,bits:7fa00000", "nan").wrong_nan);
}

TEST(a_literal_with_f_is_the_float) {
    assert_true(score(F32, "x - 0.1f", "0.1", "0").ulp == 0);
    assert_int_equal(score(F64, "0.1f", "0", "0").want, double_bits(0.1f));
}

TEST(named_formulas_are_their_references) {
    static const char *const inputs[] = {"-30", "-3.5", "-1e-6", "0", "0.75", "25", "50", "90.5"};
    for (const NamedFormula *named = named_formulas; named < named_formulas + named_formula_count;
         named++)
        for (size_t i = 0; named->reference && i < G_N_ELEMENTS(inputs); i++) {
            static const char others[] = "a = 2.5; y = 2; z = 30;";
            g_autofree char *formula = g_strconcat(others, named->formula, NULL);
            g_autofree char *reference = g_strconcat(others, named->reference, NULL);
            Score truth = score(F32, reference, inputs[i], "1");
            Score s = score(F32, formula, inputs[i], value_text(F32, truth.want).text);
            require(truth.settled && s.settled && !s.misrounded && !s.wrong_nan, "%s at %s",
                    named->name, inputs[i]);
        }
}

TEST(named_references_have_their_limits_and_poles) {
    static const char *const cases[][3] = {
        {"digamma(x)", "0", "-inf"},
        {"digamma(x)", "-0", "inf"},
        {"digamma(x)", "-3", "nan"},
        {"digamma(x)", "inf", "inf"},
        {"digamma(x)", "-inf", "nan"},
        {"i0e(x)", "-inf", "0"},
        {"i0e(x)", "0", "1"},
        {"i0e(exp(x))", "-1e15", "1"},
        {"i1e(x)", "-inf", "-0"},
        {"i1e(x)", "0x3p-149", "0x1p-149"},
        {"i1e(x/3)", "3e38", "3.9894228e-20"},
        {"log_ndtr(x)", "-inf", "-inf"},
        {"log_ndtr(x)", "3e38", "-0"},
        {"log_ndtr(x)", "-3e38", "-inf"},
        {"logit(x)", "-0", "-inf"},
        {"logit(x)", "1", "inf"},
        {"logit(x)", "0.5", "0"},
        {"logit(x)", "1.5", "nan"},
        {"logit(x)", "-inf", "nan"},
        {"sinc(x)", "inf", "0"},
        {"sinc(x)", "-0", "1"},
        {"sinc(x)", "-3e38", "0"},
        {"mish(x)", "-inf", "-0"},
        {"mish(x)", "-3e38", "-0"},
        {"mish(x)", "inf", "inf"},
        {"relu(x)", "-inf", "0"},
        {"relu(x)", "2.5", "2.5"},
        {"relu(x)", "nan", "nan"},
        {"__saturatef(x)", "nan", "0"},
        {"__saturatef(x)", "-3", "0"},
        {"__saturatef(x)", "0.25", "0.25"},
        {"__saturatef(x)", "inf", "1"},
        {"elu(x)", "-inf", "-1"},
        {"selu(x)", "-inf", "-1.7580993"},
        {"hardswish(x)", "-inf", "-0"},
        {"hardswish(x)", "3e38", "3e38"},
        {"quick_gelu(x)", "-inf", "-0"},
        {"quick_gelu(x)", "3e38", "3e38"},
        {"logaddexp(x, y)", "-inf,-inf", "-inf"},
        {"logaddexp(x, y)", "inf,-inf", "inf"},
        {"logaddexp(x, y)", "1,nan", "nan"},
        {"logaddexp(y, x)", "-3e38,3e38", "3e38"},
        {"xlogy(x, y)", "0,0", "0"},
        {"xlogy(x, y)", "0,nan", "nan"},
        {"xlogy(x, y)", "2,0", "-inf"},
        {"clamp(x, y, z)", "nan,0,1", "nan"},
        {"clamp(x, y, z)", "-inf,0,1", "0"},
        {"clamp(x, y, z)", "0,2,1", "1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Score s = score(F32, cases[i][0], cases[i][1], cases[i][2]);
        require(s.settled && !s.misrounded && !s.wrong_nan && !s.wrong_zero_sign, "%s at %s is %s",
                cases[i][0], cases[i][1], value_decimal(F32, s.want).text);
    }
    assert_int_equal(score(F32, named_find("gelu")->reference, "-inf", "0").want, 0x80000000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_unit_comes_from_the_exact_value),
        cmocka_unit_test(cancelling_and_overflowing_references_are_right),
        cmocka_unit_test(exact_values_are_found_through_inexact_steps),
        cmocka_unit_test(what_cannot_be_proved_is_not_guessed),
        cmocka_unit_test(faults_are_counted_apart),
        cmocka_unit_test(flushing_excuses_only_what_it_explains),
        cmocka_unit_test(opencl_may_flush_any_argument_to_either_zero),
        cmocka_unit_test(opencl_may_flush_a_result_that_its_error_makes_subnormal),
        cmocka_unit_test(random_results_score_as_defined),
        cmocka_unit_test(an_enclosure_is_as_tight_as_asked),
        cmocka_unit_test(fmin_and_fmax_may_give_either_zero),
        cmocka_unit_test(only_a_signalling_nan_may_stay_a_nan),
        cmocka_unit_test(a_literal_with_f_is_the_float),
        cmocka_unit_test(named_references_have_their_limits_and_poles),
        cmocka_unit_test(named_formulas_are_their_references),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
