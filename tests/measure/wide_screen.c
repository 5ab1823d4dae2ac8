// Screening with the wide stand-in gives the figures that MPFR alone does, and misses no error.
#include "tests/support/screen.h"

#include <math.h>

enum { COUNT = 1 << 17 };

static Case *sampled(Lab *lab, const char *formula, const char *reference, const Format *format) {
    Case *c = test_case(lab, formula, reference, format);
    c->inputs = (InputPlan){.samples = COUNT, .seed = 3};
    return c;
}

static Limit limit_in_ulp(double ulp) {
    Allowance allowance = ALLOWANCE_NONE;
    allowance.ulp = ulp;
    return (Limit){.given = true, .inside = allowance, .outside = allowance};
}

TEST(samples_of_f64_agree) {
    Case *c = sampled(*state, "exp(x)", NULL, &format_f64);
    c->typical[0][0] = -750;
    c->typical[0][1] = 712;
    c->limit = limit_in_ulp(0.6);
    g_autoptr(Accuracy) accuracy = screen_compare(*state, c);
    assert_null(accuracy->note);
    assert_true(tally_total(accuracy->tally).faults[FAULT_OVER_LIMIT].count > 0);
}

// It has ties, overflows, wrong NaNs and wrong signs of zero.
TEST(samples_with_faults_agree) {
    Case *c = sampled(*state, "x*x*y/x - 0*x", "x*y", &format_f64);
    c->inputs.samples = (uint64_t)4 * COUNT;
    Figures total = screen_compare_quick(*state, c);
    assert_true(total.faults[FAULT_OVERFLOWED].count > 0);
    assert_true(total.faults[FAULT_WRONG_NAN].count > 0);
    assert_true(total.faults[FAULT_WRONG_ZERO_SIGN].count > 0);
}

TEST(a_narrower_result_agrees) {
    Case *c = sampled(*state, "f32(x)", "x", &format_f64);
    c->subject.output = c->reference.output = &format_f16;
    accuracy_free(screen_compare(*state, c));
}

// The stand-in is compiled from the text, and MPFR evaluates the nodes.
TEST(a_wrong_stand_in_fails_its_audit) {
    Case *c = sampled(*state, "exp(x)", NULL, &format_f64);
    Formula *formula = (Formula *)c->reference.formula;
    g_free(formula->text);
    formula->text = g_strdup("exp(x)*(x >= 2 && x < 4 ? 1 + 0x1p-85 : 1)");
    test_case_range(c, 0, "1:64");
    g_autoptr(Accuracy) accuracy = screen_compare(*state, c);
    assert_contains(accuracy->note, "failed its audit in 1 binade(s) of x, the first from 0x1.0");
}

// Scores half a million right results of tanh, from 32 up, together with one planted result.
static Figures plant(Lab *lab, double x, double got) {
    enum { PLANTED_AMONG = 1 << 19 };
    g_autofree Sample *samples = g_new(Sample, PLANTED_AMONG);
    for (size_t i = 0; i < PLANTED_AMONG; i++)
        samples[i] = (Sample){{double_bits(32 + (double)i / 64)}, double_bits(1)};
    samples[123457] = (Sample){{double_bits(x)}, double_bits(got)};
    g_autoptr(GError) error = NULL;
    g_autoptr(Sweep) sweep =
        sweep_new(lab, test_case(lab, "tanh(x)", NULL, &format_f64), NULL, true, &error);
    assert_succeeds(sweep && sweep_feed(sweep, samples, PLANTED_AMONG, &error), error);
    g_autoptr(Accuracy) accuracy = sweep_finish(sweep, &error);
    assert_succeeds(accuracy, error);
    assert_in_range(accuracy->settled_by_mpfr, 1, 5000);
    return tally_total(accuracy->tally);
}

TEST(planted_errors_are_caught) {
    assert_int_equal(plant(*state, 99.1, 1).misrounded, 0);

    // tanh is below 1, where an ULP is 2^-53. At 999.1 only MPFR can tell that.
    const double places[] = {99.1, 999.1};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        Figures above = plant(*state, places[i], 1 + 0x1p-52);
        assert_int_equal(above.misrounded, 1);
        assert_int_equal(above.worst.sample.arguments[0], double_bits(places[i]));
        assert_true(fabs(above.worst.score.ulp - 2) < 1e-9);
    }

    Figures nan = plant(*state, 99.1, NAN);
    assert_int_equal(nan.faults[FAULT_WRONG_NAN].count, 1);
    assert_int_equal(nan.faults[FAULT_WRONG_NAN].example.sample.arguments[0], double_bits(99.1));
    assert_true(nan.worst.score.ulp < 1e-6);

    assert_int_equal(plant(*state, -0.0, 0.0).faults[FAULT_WRONG_ZERO_SIGN].count, 1);
    assert_int_equal(plant(*state, 0x1p-1074, 0).max_steps, 1);
}

// In f32, once the f64 stand-in has left enough to MPFR.
TEST(huge_angles_and_cancelling_terms_stay_screened) {
    screen_compare_quick(*state, test_stretch(*state, "sin(x/3)", NULL, "1e30:1.015e30"));
    Case *c = sampled(*state, "exp(x) - exp(y)", NULL, &format_f32);
    test_case_range(c, 0, "-1e-9:1e-9");
    test_case_range(c, 1, "-1e-9:1e-9");
    c->inputs.distribution = DISTRIBUTION_BITS;
    screen_compare_quick(*state, c);
    c = sampled(*state, "tanh(x) - tanh(y)", NULL, &format_f32);
    test_case_range(c, 0, "200:1e30");
    test_case_range(c, 1, "200:1e30");
    c->inputs.distribution = DISTRIBUTION_BITS;
    // Every result is +0, and half of the true values are negative.
    Figures total = screen_compare_quick(*state, c);
    assert_true(total.faults[FAULT_WRONG_ZERO_SIGN].count > total.inputs * 0.45);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_of_f64_agree),
        cmocka_unit_test(samples_with_faults_agree),
        cmocka_unit_test(a_narrower_result_agrees),
        cmocka_unit_test(a_wrong_stand_in_fails_its_audit),
        cmocka_unit_test(planted_errors_are_caught),
        cmocka_unit_test(huge_angles_and_cancelling_terms_stay_screened),
    };
    return cmocka_run_group_tests(tests, test_lab_open, test_lab_close);
}
