// Fitted polynomials keep their error bound at points that the fit never saw, and what does not fit
// is said not to.
#include "reference/polynomial/polynomial.h"

#include "kernels/ops.h"
#include "reference/number/sample.h"
#include "tests/support/test.h"

#include <math.h>

enum { UNSEEN_POINTS = 200 };

typedef struct Interval {
    const char *formula;
    double low, high;
} Interval;

static FitRequest request_for(double low, double high) {
    return (FitRequest){.low = low,
                        .high = high,
                        .tolerance = 0x1p-63,
                        .floor = -1022,
                        .negligible = -1100,
                        .huge = 1024};
}

// The distance of the piece from the reference at x, and the value there, both over 2^exponent.
static double distance_at(Evaluator *evaluator, const FitRequest *request,
                          const PolynomialPiece *piece, double x, double *value) {
    mpfr_t numbers[MAX_ARGUMENTS], rest;
    mpfr_srcptr arguments[MAX_ARGUMENTS];
    for (int i = 0; i < MAX_ARGUMENTS; i++) {
        mpfr_init2(numbers[i], 53);
        mpfr_set_d(numbers[i], i == request->argument ? x : request->arguments[i], MPFR_RNDN);
        arguments[i] = numbers[i];
    }
    Enclosure exact;
    assert_true(evaluator_enclose(evaluator, arguments, 120, -2000, &exact));
    double t = polynomial_variable(piece, x);
    assert_true(fabs(t) <= 1);
    DoubleDouble fitted = polynomial_value(piece, t);
    assert_true(fabs(polynomial_plain_value(piece, t) - fitted.high) <=
                0x1p-45 * fmax(1, fabs(fitted.high)));
    mpfr_init2(rest, 200);
    mpfr_mul_2si(rest, exact.low, -piece->exponent, MPFR_RNDN);
    mpfr_sub_d(rest, rest, fitted.high, MPFR_RNDN);
    mpfr_sub_d(rest, rest, fitted.low, MPFR_RNDN);
    double distance = fabs(mpfr_get_d(rest, MPFR_RNDN));
    mpfr_clear(rest);
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        mpfr_clear(numbers[i]);
    *value = fabs(fitted.high);
    return distance;
}

static double unseen_point(const FitRequest *request, uint64_t index) {
    if (index < 2)
        return index ? request->high : request->low;
    double share = (double)(digest_mix(index) >> 11) * 0x1p-53;
    double width = request->high - request->low, steps = (double)request->steps;
    return request->low + (steps > 0 ? floor(share * steps) * (width / steps) : share * width);
}

// Fits, and holds a polynomial to its bound and to the tolerance.
static Fit fit_checked(const char *text, FitRequest request) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Formula) formula = ops_parse(text, NULL, &error);
    assert_succeeds(formula, error);
    Reference reference = {.formula = formula, .input = &format_f64, .output = &format_f64};
    g_autoptr(Evaluator) evaluator = evaluator_new(&reference);
    Fit fit = polynomial_fit(evaluator, &request);
    double lowest = ldexp(1, request.floor - fit.piece.exponent);
    for (uint64_t i = 0; fit.kind == FIT_POLYNOMIAL && i < UNSEEN_POINTS; i++) {
        double x = unseen_point(&request, i), value = 0;
        double distance = distance_at(evaluator, &request, &fit.piece, x, &value);
        require(distance <= fit.piece.error, "%s at %a is %a off, past its bound %a", text, x,
                distance, fit.piece.error);
        require(fit.piece.error <= 1.01 * request.tolerance * fmax(value, lowest),
                "%s at %a: the bound %a is past the tolerance", text, x, fit.piece.error);
    }
    return fit;
}

TEST(smooth_functions_fit_within_their_bound) {
    static const Interval fits[] = {
        {"exp(x)", 1, 2},
        {"exp(x)", -744.5, -744},  // subnormal results
        {"exp(x)", 709, 709.75},   // the largest ones
        {"exp(x)", -0.25, 0.3},    // x - centre is not exact
        {"cos(x)", -0.125, 0.125}, // even
        {"log(x)", 0x1.2p1023, 0x1.3p1023},
        {"log(x)", 0x1p-1060, 0x1.1p-1060},
        {"sin(x)", 0x1p-1074, 0x1p-1030},
        {"exp(x)-1", 1e-300, 2e-300},
        {"1+erf(x)", -6.0625, -6},
        {"tgamma(x)", -150.53125, -150.5},
        {"sqrt(x)", 2, 0x1.0000000000001p1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(fits); i++) {
        FitRequest request = request_for(fits[i].low, fits[i].high);
        request.tolerance = fits[i].low < 0 && fits[i].high > 0 ? 0x1p-48 : request.tolerance;
        require(fit_checked(fits[i].formula, request).kind == FIT_POLYNOMIAL,
                "%s does not fit from %a", fits[i].formula, fits[i].low);
    }
}

TEST(the_bound_holds_on_random_intervals) {
    static const char *const formulas[] = {"exp(x)", "log(x)", "tan(x)", "atan(x)", "fabs(x-1.3)"};
    int fitted = 0;
    for (uint64_t i = 0; i < 150; i++) {
        uint64_t random = digest_mix(i + 1);
        double low = ldexp(1 + (double)(random & 0xffff) / 0x10000, (int)(random >> 16 & 3) - 1);
        FitRequest request = request_for(low, low + ldexp(low, -(int)(random >> 20 & 15)));
        request.tolerance = i % 2 ? 0x1p-63 : 0x1p-36;
        fitted += fit_checked(formulas[i % G_N_ELEMENTS(formulas)], request).kind == FIT_POLYNOMIAL;
    }
    assert_in_range(fitted, 100, 149);
}

TEST(any_argument_may_vary) {
    FitRequest request = request_for(1000, 1001);
    request.arguments[0] = 0.707;
    request.argument = 1;
    assert_int_equal(fit_checked("pow(x, y)", request).kind, FIT_POLYNOMIAL);
}

TEST(the_degree_is_the_lowest_that_serves) {
    assert_int_equal(fit_checked("x*x*x+1", request_for(1, 2)).piece.degree, 3);
    assert_int_equal(fit_checked("sin(x)", request_for(1e-100, 2e-100)).piece.degree, 1);
}

TEST(only_an_exact_constant_has_no_error) {
    Fit zero = fit_checked("ceil(x)", request_for(-0.75, -0.5));
    assert_int_equal(zero.kind, FIT_POLYNOMIAL);
    assert_true(zero.piece.error == 0);
    assert_int_equal(double_bits(polynomial_value(&zero.piece, 0.5).high), double_bits(-0.0));
    assert_true(fit_checked("tanh(x)", request_for(100, 200)).piece.error > 0);
}

TEST(results_out_of_range_are_named) {
    Fit tiny = fit_checked("-exp(x)", request_for(-1e30, -1000));
    Fit huge = fit_checked("exp(x)", request_for(710, 1e30));
    Fit pole = fit_checked("-x/0", request_for(1, 2));
    assert_true(tiny.kind == FIT_NEGLIGIBLE && tiny.negative);
    assert_true(huge.kind == FIT_HUGE && !huge.negative);
    assert_true(pole.kind == FIT_INFINITE && pole.negative);
    assert_int_equal(fit_checked("log(x)", request_for(-2, -1)).kind, FIT_NAN);
}

TEST(what_does_not_fit_fails_after_few_points) {
    static const Interval misfits[] = {
        {"sin(x)", 1e6, 2e6},  {"log(x)", 0.9, 1.1},    {"asin(x)", 0.5, 2},
        {"floor(x)", 1.5, 2},  {"exp(x)", -2000, -700}, {"cospi(x)", 0x1p20, 0x1p21},
        {"exp(x)", 700, 1e10}, {"tan(x)", 1.5, 1.6},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(misfits); i++) {
        Fit fit = fit_checked(misfits[i].formula, request_for(misfits[i].low, misfits[i].high));
        require(fit.kind == FIT_NONE && fit.points <= 7, "%s from %g: kind %d after %d points",
                misfits[i].formula, misfits[i].low, fit.kind, fit.points);
    }
}

// 710 is within 6.1e-5 of 113 turns.
TEST(a_periodic_function_fits_on_a_lattice) {
    FitRequest request = request_for(0x1p40, 0x1p40 + 710 * 2048);
    assert_int_equal(fit_checked("2+sin(x)", request).kind, FIT_NONE);
    request.steps = 2048;
    assert_int_equal(fit_checked("2+sin(x)", request).kind, FIT_POLYNOMIAL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(smooth_functions_fit_within_their_bound),
        cmocka_unit_test(the_bound_holds_on_random_intervals),
        cmocka_unit_test(any_argument_may_vary),
        cmocka_unit_test(the_degree_is_the_lowest_that_serves),
        cmocka_unit_test(only_an_exact_constant_has_no_error),
        cmocka_unit_test(results_out_of_range_are_named),
        cmocka_unit_test(what_does_not_fit_fails_after_few_points),
        cmocka_unit_test(a_periodic_function_fits_on_a_lattice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
