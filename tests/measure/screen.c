// The screen must give the figures that MPFR gives on its own, and must not miss a wrong result.
#include "tests/support/screen.h"
#include "harness/measure/sweep/settle.h"
#include "reference/number/value.h"

#include <math.h>

static Case *sampled(Lab *lab, const char *formula, const char *reference) {
    Case *c = test_case(lab, formula, reference, &format_f32);
    c->inputs = (InputPlan){.samples = 80000, .seed = 1};
    return c;
}

static void whole_16_bit_sweeps_agree(void **state) {
    const char *const formulas[] = {"asin(x)", "tanh(x)", "log(x)", "floor(x)"};
    for (size_t i = 0; i < G_N_ELEMENTS(formulas); i++) {
        accuracy_free(screen_compare(*state, test_case(*state, formulas[i], NULL, &format_f16)));
        accuracy_free(screen_compare(*state, test_case(*state, formulas[i], NULL, &format_bf16)));
    }
}

static void stretches_of_f32_agree(void **state) {
    Figures asin =
        screen_compare_quick(*state, test_stretch(*state, "asin(x)", NULL, "0.765:0.775"));
    assert_int_equal(asin.worst.sample.arguments[0], 0x3f451a59);
    assert_true(fabs(asin.worst.score.ulp - 1.357488) < 1e-6);
    // The stand-in reduces these itself. The second range has the f32 nearest to a multiple of
    // pi/2.
    screen_compare_quick(*state, test_stretch(*state, "sin(x)", NULL, "-1.002e9:-1e9"));
    screen_compare_quick(*state, test_stretch(*state, "tan(x)", NULL, "7.72e28:7.74e28"));
    // Half of these are ties in f64.
    screen_compare_quick(*state, test_stretch(*state, "j1(x)", NULL, "-1e-40:1e-40"));
    screen_compare_quick(*state, test_stretch(*state, "x / (1 + exp(-x))", NULL, "-1e-40:1e-40"));
    // Every error is 0.5 below 1 and 1 above it.
    screen_compare_quick(*state, test_stretch(*state, "1 - 0x1p-24", "cosh(x)", "1e-20:1.01e-20"));
    screen_compare_quick(*state, test_stretch(*state, "j0(x)", NULL, "15.96:16.06"));
    accuracy_free(screen_compare(*state, test_stretch(*state, "y0(x)", NULL, "15.997:16.004")));
}

static void samples_with_faults_agree(void **state) {
    Case *c = sampled(*state, "(exp(2*x) - 1) / (exp(2*x) + 1)", "tanh(x)");
    c->limit = (Limit){.given = true, .inside = ALLOWANCE_NONE, .outside = ALLOWANCE_NONE};
    c->limit.inside.ulp = c->limit.outside.ulp = 4;
    Figures total = screen_compare_quick(*state, c);
    assert_true(total.faults[FAULT_WRONG_NAN].count > 0);
    assert_true(total.faults[FAULT_OVER_LIMIT].count > 0);

    total = screen_compare_quick(*state, sampled(*state, "sqrt(x*x + y*y)", "hypot(x, y)"));
    assert_true(total.faults[FAULT_OVERFLOWED].count > 0);
    assert_true(total.worst.score.ulp > total.worst_finite.score.ulp);
    screen_compare_quick(*state, sampled(*state, "pow(x, y)", NULL));
    screen_compare_quick(
        *state, sampled(*state, "x < 0 ? fmax(pow(-x, 0.1), cos(x / 3)) : log(1 + 1 / x)", NULL));
}

static void a_long_reference_agrees(void **state) {
    g_autoptr(GString) series = g_string_new("t = x < 0.75 ? f16(x) : pow(x, 1.5); t = j0(t);");
    for (int i = 1; i <= 32; i++)
        g_string_append_printf(series, "t = t*x + %d.1;", i);
    screen_compare_quick(
        *state, test_stretch(*state, g_string_append(series, "log(t)")->str, NULL, "0.748:0.752"));
}

static void flushing_agrees(void **state) {
    const char *const formulas[] = {"exp(x)", "log(x)", "x * y"};
    for (size_t i = 0; i < G_N_ELEMENTS(formulas); i++) {
        Case *c = sampled(*state, formulas[i], NULL);
        c->subject.mode.ftz = c->reference.flush = true;
        assert_true(screen_compare_quick(*state, c).flushed > 0);
    }
    // Its stand-in is too coarse to show that two equal scores are equal.
    Case *coarse = test_stretch(*state, "j0(x)", NULL, "2.4:2.405");
    coarse->subject.mode.ftz = coarse->reference.flush = true;
    assert_int_equal(screen_compare_quick(*state, coarse).flushed, 0);
}

// Only OpenCL's rules excuse these: a zero just above the subnormals, and the other infinity.
static void free_flushing_agrees(void **state) {
    static const char *const cases[][3] = {{"0*x", "x", "0x1p-126:0x1.004p-126"},
                                           {"-1/(0*x)", "1/x", "1e-38:1.0007e-38"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Case *c = test_stretch(*state, cases[i][0], cases[i][1], cases[i][2]);
        c->reference.flush = c->reference.flush_is_free = true;
        g_autoptr(Accuracy) accuracy = screen_compare(*state, c);
        Figures total = tally_total(accuracy->tally);
        assert_int_equal(total.flushed, total.inputs);
    }
}

static void a_pole_at_a_flushed_zero_is_screened(void **state) {
    Case *c = test_stretch(*state, "-1/x", "digamma(x)", "1e-38:1.0007e-38");
    c->subject.mode.ftz = c->reference.flush = true;
    assert_true(screen_compare_quick(*state, c).flushed > 0);
}

// Each reaches +0 from below, and jumps there.
static void a_true_jump_is_neither_a_reversal_nor_out_of_range(void **state) {
    const char *const formulas[][2] = {
        {"1/fmin(x - 1, 0)", NULL},
        {"atan2(fmin(x - 1, 0), -1) - (x < 1 ? 0 : 0.01)", "atan2(fmin(x - 1, 0), -1)"}};
    for (size_t i = 0; i < G_N_ELEMENTS(formulas); i++) {
        g_autoptr(Accuracy) screened = screen_compare(
            *state, test_stretch(*state, formulas[i][0], formulas[i][1], "0.999:1.001"));
        Figures total = tally_total(screened->tally);
        assert_int_equal(total.faults[FAULT_NON_MONOTONIC].count, 0);
        assert_int_equal(total.faults[FAULT_OUT_OF_RANGE].count, 0);
    }
}

static void a_full_list_splits_the_batch(void **state) {
    // f64 knows nothing of this reference, and there are no polynomials in two arguments.
    Case *c = test_stretch(*state, "y", "y + 0x1p100 + 0x1p200 - 0x1p200 - 0x1p100", "1:1");
    test_case_range(c, 1, "1:1.04");
    g_autoptr(Accuracy) screened = screen_compare(*state, c);
    assert_true(screened->settled_by_mpfr > 1 << 18);
}

static void a_reference_beyond_reach_is_left_unsettled(void **state) {
    Case *c = test_stretch(*state, "1", "sin(exp(x))", "1e30:1.1e30");
    g_autoptr(Accuracy) accuracy = test_sweep(*state, c, true);
    Figures total = tally_total(accuracy->tally);
    assert_int_equal(total.unsettled, total.inputs);
    assert_int_equal(tally_verdict(accuracy->tally), VERDICT_SKIPPED);
    assert_contains(accuracy->note, "no precision settles");
}

static void a_nan_is_wrong_even_where_the_value_is_beyond_reach(void **state) {
    Case *c = test_stretch(*state, "sin(exp(x))", NULL, "1e30:1.0005e30");
    Figures total = screen_compare_quick(*state, c);
    assert_int_equal(total.faults[FAULT_WRONG_NAN].count, total.inputs);
}

static uint64_t f32(double value) {
    return format_from_double(&format_f32, value);
}

// Scores two million right results of tanh, from 16 up, together with one planted result.
static Figures plant(Lab *lab, double x, double got) {
    enum { COUNT = 1 << 21 };
    g_autofree Sample *samples = g_new(Sample, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        samples[i] = (Sample){{f32(16) + 2 * i + 1}, f32(1)};
    samples[1234567] = (Sample){{f32(x)}, f32(got)};
    g_autoptr(GError) error = NULL;
    g_autoptr(Sweep) sweep =
        sweep_new(lab, test_case(lab, "tanh(x)", NULL, &format_f32), NULL, true, &error);
    assert_succeeds(sweep && sweep_feed(sweep, samples, COUNT, &error), error);
    g_autoptr(Accuracy) accuracy = sweep_finish(sweep, &error);
    assert_succeeds(accuracy, error);
    assert_in_range(accuracy->settled_by_mpfr, 1, 1000);
    return tally_total(accuracy->tally);
}

static void planted_errors_are_caught(void **state) {
    assert_int_equal(plant(*state, 20, 1).misrounded, 0);

    // tanh(20) is below 1, where a ULP is 2^-24, though it is 1 in f64.
    Figures above = plant(*state, 20, 1 + 0x1p-23);
    assert_int_equal(above.misrounded, 1);
    assert_int_equal(above.worst.sample.arguments[0], f32(20));
    assert_true(fabs(above.worst.score.ulp - 2) < 1e-9);

    Figures nan = plant(*state, 20, NAN);
    assert_int_equal(nan.faults[FAULT_WRONG_NAN].count, 1);
    assert_int_equal(nan.faults[FAULT_WRONG_NAN].example.sample.arguments[0], f32(20));
    assert_true(nan.worst.score.ulp < 1e-6);

    Figures zero = plant(*state, -0.0, 0.0);
    assert_int_equal(zero.faults[FAULT_WRONG_ZERO_SIGN].count, 1);
    assert_int_equal(zero.misrounded, 0);
}

static void the_digest_alone_is_the_sweeps(void **state) {
    Case *c = sampled(*state, "atan2(x, y)", NULL);
    g_autoptr(Accuracy) accuracy = test_sweep(*state, c, false);
    g_autoptr(GError) error = NULL;
    g_autoptr(Runner) runner = runner_new(*state, c, &error);
    uint64_t digest = 0;
    assert_succeeds(runner && accuracy_digest(*state, c, runner, &digest, &error), error);
    assert_int_equal(digest, tally_total(accuracy->tally).digest);
}

static void a_contender_whose_estimate_is_wrong_refutes_it(void **state) {
    const Case *c = sampled(*state, "sqrt(x)", NULL);
    const Sample four = {.arguments = {0x40800000}, .got = 0x40000000};
    for (int root = 2; root <= 3; root++) {
        Referral contender = {{root - 1e-9, root + 1e-9}, four, REFERRAL_CONTENDER};
        g_autoptr(Tally) tally = tally_new(&c->reference, 1, &c->limit);
        g_autofree bool *refuted = g_new0(bool, format_binades(&format_f32));
        assert_true(
            settle_referrals(*state, &c->reference, &contender, 1, tally, refuted, NULL, NULL));
        assert_int_equal(refuted[format_binade(&format_f32, four.arguments[0])], root != 2);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_16_bit_sweeps_agree),
        cmocka_unit_test(stretches_of_f32_agree),
        cmocka_unit_test(samples_with_faults_agree),
        cmocka_unit_test(a_long_reference_agrees),
        cmocka_unit_test(flushing_agrees),
        cmocka_unit_test(free_flushing_agrees),
        cmocka_unit_test(a_pole_at_a_flushed_zero_is_screened),
        cmocka_unit_test(a_true_jump_is_neither_a_reversal_nor_out_of_range),
        cmocka_unit_test(a_full_list_splits_the_batch),
        cmocka_unit_test(a_reference_beyond_reach_is_left_unsettled),
        cmocka_unit_test(a_nan_is_wrong_even_where_the_value_is_beyond_reach),
        cmocka_unit_test(planted_errors_are_caught),
        cmocka_unit_test(a_contender_whose_estimate_is_wrong_refutes_it),
        cmocka_unit_test(the_digest_alone_is_the_sweeps),
    };
    return cmocka_run_group_tests(tests, test_lab_open, test_lab_close);
}
