// Where f64 arithmetic is no stand-in, local polynomials take over, and the figures stay exact.
#include "tests/support/screen.h"

static void polynomials_serve_a_reference_that_cancels(void **state) {
    screen_compare_quick(*state, test_stretch(*state, "x / 2", "-tanh(x / -2)", "-1e-40:1e-40"));
    screen_compare_quick(*state,
                         test_stretch(*state, "(1 - cos(x)) / (x*x)", NULL, "1e-15:1.008e-15"));
    screen_compare_quick(*state, test_stretch(*state, "x - sin(x)", NULL, "1e-19:1.009e-19"));
    screen_compare_quick(*state, test_stretch(*state, "expm1(x)", "exp(x) - 1", "1e-12:1.01e-12"));
    screen_compare_quick(*state,
                         test_stretch(*state, "0.5*x*(1 + erf(x / sqrt(2)))", NULL, "-6.04:-6"));
}

static void no_polynomial_hides_a_narrow_feature(void **state) {
    const char *const references[] = {
        "(1 - cos(x == 0x1.0a3456p-50 ? 1.01*x : x)) / (x*x)",
        "0.5*x*x*x / (exp(x == 0x1.0a3456p-50 ? 1.01*x*x*x : x*x*x) - 1)",
        "t = x / 0x1.0a3456p-50 - 1; (1 - cos(x + 0.01*x*exp(-1e14*t*t))) / (x*x)",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(references); i++)
        accuracy_free(screen_compare(
            *state, test_stretch(*state, "0.5 + 0*x", references[i], "0x1.0ap-50:0x1.0a8p-50")));
}

// Each is 2 at one input, and 1 a few inputs away. The ranges are too long for the audit to hit it.
static void a_peak_is_found_among_subnormals_and_behind_a_divisor_that_cancels(void **state) {
    const char *const peaks[][2] = {
        {"t = 1e7*(x/0x1.2345p-127 - 1); (exp(x) - 1)/x + exp(-t*t)", "0x1.2p-127:0x1.28p-127"},
        {"t = 1e8*(0x1.0a3456p-70/(exp(x) - 1) - 1); 1 + exp(-t*t)", "0x1.08p-70:0x1.0cp-70"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(peaks); i++) {
        Case *c = test_stretch(*state, "1 + 0*x", peaks[i][0], peaks[i][1]);
        g_autoptr(Accuracy) screened = test_sweep(*state, c, true);
        assert_true(tally_total(screened->tally).max_absolute == 1);
    }
}

static void an_integer_argument_gets_no_polynomials(void **state) {
    Case *c = test_case(*state, "abs(x)", NULL, &format_i32);
    c->inputs = (InputPlan){.samples = 1 << 16, .seed = 1};
    accuracy_free(screen_compare(*state, c));
}

// The device gets the formula's text and MPFR its tree, so this makes the stand-in wrong.
static void corrupt_stand_in(Case *c, const char *text) {
    Formula *formula = (Formula *)c->reference.formula;
    g_free(formula->text);
    formula->text = g_strdup(text);
}

static void the_audit_catches_a_wrong_stand_in(void **state) {
    const char *const wrong[] = {
        "sin(x) * (1 + 0x1p-30)",
        // Only at the one input next to the root, which no sample is likely to hold.
        "abs(sin(x)) < 1e-7 ? 1.01 * sin(x) : sin(x)",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++) {
        Case *c = test_stretch(*state, "sin(x)", NULL, "9.38:9.46");
        corrupt_stand_in(c, wrong[i]);
        g_autoptr(Accuracy) screened = screen_compare(*state, c);
        assert_non_null(screened->note);
        assert_contains(screened->note, "failed its audit in 1 binade");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(polynomials_serve_a_reference_that_cancels),
        cmocka_unit_test(no_polynomial_hides_a_narrow_feature),
        cmocka_unit_test(a_peak_is_found_among_subnormals_and_behind_a_divisor_that_cancels),
        cmocka_unit_test(an_integer_argument_gets_no_polynomials),
        cmocka_unit_test(the_audit_catches_a_wrong_stand_in),
    };
    return cmocka_run_group_tests(tests, test_lab_open, test_lab_close);
}
