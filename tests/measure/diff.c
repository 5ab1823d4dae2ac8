// The device's ranking against MPFR's, and both against cases with a known answer.
#include "harness/measure/diff/diff.h"
#include "tests/support/lab.h"

static Diff *run(Lab *lab, const Case *c, const char *against, bool screen) {
    g_autoptr(GError) error = NULL;
    Case other_case = *c;
    other_case.subject.formula = against;
    g_autoptr(Runner) runner = runner_new(lab, c, &error);
    g_autoptr(Runner) other = runner ? runner_new(lab, &other_case, &error) : NULL;
    Diff *diff = other ? diff_run(lab, c, runner, other, screen, &error) : NULL;
    assert_succeeds(diff, error);
    return diff;
}

static void assert_standings(const Diff *diff, uint64_t better, uint64_t worse, uint64_t equal) {
    assert_int_equal(diff->standings[STANDING_BETTER], better);
    assert_int_equal(diff->standings[STANDING_WORSE], worse);
    assert_int_equal(diff->standings[STANDING_EQUAL], equal);
    assert_int_equal(diff->changed, better + worse + equal);
}

TEST(the_screen_ranks_as_mpfr_does) {
    static const char *const pairs[][3] = {
        {"exp(x)*1.001", "exp(x)*0.999", "exp(x)"},
        {"(exp(2*x)-1)/(exp(2*x)+1)", "x/(1+abs(x))", "tanh(x)"},
        {"-sqrt(abs(x))", "log(x)+1", "log(x)"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        Case *c = test_case(*state, pairs[i][0], pairs[i][2], &format_f16);
        g_autoptr(Diff) screened = run(*state, c, pairs[i][1], true);
        g_autoptr(Diff) plain = run(*state, c, pairs[i][1], false);
        assert_true(plain->standings[STANDING_BETTER] > 0 && plain->standings[STANDING_WORSE] > 0);
        assert_standings(screened, plain->standings[STANDING_BETTER],
                         plain->standings[STANDING_WORSE], plain->standings[STANDING_EQUAL]);
    }
}

// The two results lie equally far on each side of x, and the reference is on x or a hair above.
TEST(a_midpoint_is_decided_exactly) {
    for (int screen = 0; screen < 2; screen++) {
        Case *on = test_case(*state, "x+0.25", "x", &format_f16);
        Case *above = test_case(*state, "x+0.25", "x+0x1p-200", &format_f16);
        test_case_range(on, 0, "1.25:1.75");
        test_case_range(above, 0, "1.25:1.75");
        g_autoptr(Diff) tie = run(*state, on, "x-0.25", screen);
        g_autoptr(Diff) win = run(*state, above, "x-0.25", screen);
        assert_standings(tie, 0, 0, 513);
        assert_standings(win, 513, 0, 0);
    }
}

TEST(the_sign_of_zero_counts_and_a_nan_payload_does_not) {
    Case *c = test_case(*state, "x+0", "x", &format_f16);
    g_autoptr(Diff) diff = run(*state, c, "-(-x)", true);
    assert_standings(diff, 0, 1, 0);
    assert_int_equal(diff->first_x, 0x8000);
}

TEST(changes_are_located) {
    Case *c = test_case(*state, "x", NULL, &format_f32);
    test_case_range(c, 0, "0x1.fp0:0x1.08p1");
    g_autoptr(Diff) diff = run(*state, c, "x==0x1.f8p0||x==2.03125 ? x+1 : x==2 ? nan : x", true);
    assert_standings(diff, 3, 0, 0);
    assert_int_equal(diff->inputs, 0xc0001);
    assert_int_equal(diff->first_x, 0x3ffc0000);
    assert_int_equal(diff->widest.sample.arguments[0], 0x40000000);
    assert_int_equal(diff->widest.sample.got, 0x40000000);
    assert_true(format_is_nan(&format_f32, diff->widest.other));
    assert_int_equal(diff->ranges->len, 1);
    const DiffRange *range = &g_array_index(diff->ranges, DiffRange, 0);
    assert_int_equal(format_from_rank(&format_f32, range->high_rank), 0x40020000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_screen_ranks_as_mpfr_does),
        cmocka_unit_test(a_midpoint_is_decided_exactly),
        cmocka_unit_test(the_sign_of_zero_counts_and_a_nan_payload_does_not),
        cmocka_unit_test(changes_are_located),
    };
    return cmocka_run_group_tests(tests, test_lab_open, test_lab_close);
}
