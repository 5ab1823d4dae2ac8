// Adding scores up: the worst input, the histogram, fault ranges and the verdict.
#include "reference/score/tally.h"
#include "tests/support/screen.h"
#include "tests/support/test.h"

static void add(Tally *tally, double x, Score score) {
    Sample sample = {{format_from_double(&format_f32, x)}, 0};
    score.settled = true;
    tally_add_input(tally, &sample);
    tally_add_score(tally, &sample, &score);
}

static Score error_of(double ulp) {
    return (Score){.scored = true, .ulp = ulp, .steps = (uint64_t)(ulp + 0.5), .absolute = -1};
}

static Tally *limited(double ulp) {
    Limit limit = {.given = ulp >= 0, .inside = ALLOWANCE_NONE, .outside = ALLOWANCE_NONE};
    limit.inside.ulp = limit.outside.ulp = ulp;
    return test_tally(&format_f32, &limit);
}

TEST(the_lowest_bits_win_among_equal_errors) {
    g_autoptr(Tally) tally = limited(-1);
    add(tally, -1, error_of(2));
    add(tally, 8, error_of(2));
    add(tally, 4, error_of(2));
    add(tally, 1, error_of(1.5));
    assert_int_equal(tally_total(tally).worst.sample.arguments[0], 0x40800000);
    assert_int_equal(tally_verdict(tally), VERDICT_UNBOUNDED);
}

TEST(a_bin_ends_at_its_edge) {
    assert_int_equal(histogram_bin(0), 0);
    assert_int_equal(histogram_bin(1e308), HISTOGRAM_BINS - 1);
    for (int bin = 0; bin < HISTOGRAM_BINS - 1; bin++) {
        assert_int_equal(histogram_bin(histogram_edge(bin)), bin);
        assert_int_equal(histogram_bin(histogram_edge(bin) + 2 * ULP_RESOLUTION), bin + 1);
    }
}

TEST(faults_join_into_ascending_ranges) {
    g_autoptr(Tally) tally = limited(4);
    const double wrong[] = {50, 1e30, -3, -2.5};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        add(tally, wrong[i], (Score){.wrong_nan = true});
    add(tally, 1, error_of(0));
    g_autoptr(GArray) ranges = tally_fault_ranges(tally, FAULT_WRONG_NAN);
    assert_int_equal(ranges->len, 2);
    const double ends[][2] = {{-3, -2.5}, {50, 1e30}};
    for (guint i = 0; i < 2; i++) {
        const Fault *range = &g_array_index(ranges, Fault, i);
        assert_int_equal(format_from_rank(&format_f32, range->low_rank),
                         format_from_double(&format_f32, ends[i][0]));
        assert_int_equal(format_from_rank(&format_f32, range->high_rank),
                         format_from_double(&format_f32, ends[i][1]));
    }
    assert_int_equal(tally_verdict(tally), VERDICT_FAIL);
}

TEST(a_wrong_zero_sign_fails_only_where_the_limit_says) {
    g_autoptr(Tally) tally = limited(1);
    add(tally, 1, error_of(1));
    add(tally, 0, (Score){.scored = true, .wrong_zero_sign = true});
    assert_int_equal(tally_verdict(tally), VERDICT_PASS);
    tally->limit.zero_sign = true;
    assert_int_equal(tally_verdict(tally), VERDICT_FAIL);
}

TEST(nothing_checked_is_no_pass) {
    g_autoptr(Tally) tally = limited(1);
    assert_int_equal(tally_verdict(tally), VERDICT_SKIPPED);
    add(tally, 1, error_of(1.001));
    assert_int_equal(tally_verdict(tally), VERDICT_FAIL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_lowest_bits_win_among_equal_errors),
        cmocka_unit_test(a_bin_ends_at_its_edge),
        cmocka_unit_test(faults_join_into_ascending_ranges),
        cmocka_unit_test(a_wrong_zero_sign_fails_only_where_the_limit_says),
        cmocka_unit_test(nothing_checked_is_no_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
