// Faults that the largest error hides: bias, results outside the range, and steps the wrong way.
#include "tests/support/bench.h"

#include <math.h>

static BenchRun *measure(const char *flags, int status) {
    g_autofree char *folder = scratch_path("tendencies");
    BenchRun *run = bench_run("accuracy %s --no-charts --replace --out '%s'", flags, folder);
    assert_status(run, status);
    return run;
}

static double figure(BenchRun *run, size_t row, const char *column) {
    return g_ascii_strtod(bench_cell(run, row, column), NULL);
}

#define ROUNDERS                                                                                   \
    "--impl tests/data/kernels/stochastic.cu:biased --impl tests/data/kernels/stochastic.cu:fair " \
    "--ref x --out-dtype bf16 --range 1:2"

TEST(the_mean_tells_biased_rounding_from_fair) {
    g_autoptr(BenchRun) run = measure(ROUNDERS " --max-bias 0.01 --csv", 1);
    assert_true(fabs(figure(run, 0, "mean_ulp") + 0.469) < 0.001);
    assert_true(fabs(figure(run, 1, "mean_ulp")) < 0.001);
    assert_true(fabs(figure(run, 0, "max_ulp") - figure(run, 1, "max_ulp")) < 0.01);
    assert_string_equal(bench_cell(run, 0, "status"), "fail");
    assert_string_equal(bench_cell(run, 1, "status"), "pass");
}

TEST(a_tanh_above_one_is_out_of_range) {
    const char *flags = "--impl tests/data/kernels/tanh_above_one.cu --ref tanh --range 8.4:9.1";
    g_autofree char *plain = g_strconcat(flags, " --max-ulp 4 --csv", NULL);
    g_autoptr(BenchRun) run = measure(plain, 0);
    // The floats strictly between 8.5 and 9, and the one step down from the last of them.
    assert_string_equal(bench_cell(run, 0, "out_of_range"), "524287");
    assert_string_equal(bench_cell(run, 0, "non_monotonic"), "1");
    g_autofree char *strict = g_strconcat(flags, " --max-ulp 4 --require range,monotonic", NULL);
    g_autoptr(BenchRun) failed = measure(strict, 1);
    assert_contains(failed->out, "outside the function's range for x in [8.500001, 8.999999]");
    assert_contains(failed->out, "a step the wrong way for x = 9 ");
}

// Each result is one step nearer to zero than x, on either side.
TEST(the_figures_are_those_of_their_definitions_with_and_without_the_screen) {
    for (int screen = 0; screen < 2; screen++) {
        g_autofree char *flags =
            g_strconcat("--expr 'nextafter(x, 0)' --expr '-x' --ref x --dtype f16 --csv "
                        "--range -2000:-1.0009765625",
                        screen ? "" : " --no-screen", NULL);
        g_autoptr(BenchRun) run = measure(flags, 0);
        // Below each of the 10 powers of two, a step is half a ULP.
        double inputs = figure(run, 0, "inputs");
        assert_true(fabs(figure(run, 0, "mean_ulp") + (inputs - 5) / inputs) < 6e-6);
        assert_true(fabs(figure(run, 0, "rms_ulp") - sqrt((inputs - 7.5) / inputs)) < 6e-6);
        assert_string_equal(bench_cell(run, 0, "non_monotonic"), "0");
        assert_true(figure(run, 1, "non_monotonic") == inputs - 1);
    }
}

TEST(a_formula_has_a_range_too) {
    g_autoptr(BenchRun) run =
        measure("--expr '0.5 + 0.501*tanh(x/2)' --ref 'exp(x) / (1 + exp(x))' --dtype f16 "
                "--range -10:10 --require range",
                1);
    assert_contains(run->out, "outside the function's range for x in [-10, -6.");
    assert_contains(run->out, "outside the function's range for x in [7.");
}

// Each change keeps the largest error, which is in the first result.
TEST(the_gate_fails_when_one_of_them_gets_worse) {
    assert_script("m() { bench accuracy --expr \"m:=x == 1 ? 0.5 : $2\" --ref tanh --dtype f16 "
                  "--range 1:9 --no-charts --quiet --out $1; }; m right 'tanh(x)' && "
                  "m above 'x == 9 ? 1.001 : tanh(x)' && m back 'x == 2 ? 0.9634 : tanh(x)' && "
                  "m low 'tanh(x) - 0.0005' && g() { bench gate right $1 --allow-binade inf; }; "
                  "g above | grep 'out_of_range went from 0 to 1' && "
                  "g back | grep 'non_monotonic went from 0 to 1' && g low",
                  1, "mean_ulp went");
}

TEST(what_cannot_be_checked_is_refused_or_left_empty) {
    g_autoptr(BenchRun) sampled = measure("--op exp --samples 1000 --csv", 0);
    assert_string_equal(bench_cell(sampled, 0, "non_monotonic"), "");
    g_autoptr(BenchRun) refused = measure("--op exp --samples 1000 --require monotonic", 2);
    assert_contains(refused->err, "--exhaustive");
    g_autoptr(BenchRun) unknown = measure("--op exp --require smooth", 2);
    assert_contains(unknown->err, "use range, monotonic or both");
}

TEST(a_wrong_nan_is_described_by_its_side) {
    g_autoptr(BenchRun) run =
        measure("--expr 't=fmax(x,-9); t>4 ? nan : t' --ref x --dtype f16 --atol 1e9", 1);
    assert_contains(run->out, "NaN for x in [4.004, inf] (14336 inputs)\n    at 4.004: got nan");
    assert_contains(run->out,
                    "a number in place of NaN for x = nan (2046 inputs)\n    at nan: got -9");
}

TEST(a_fault_in_two_arguments_is_described_in_both) {
    g_autoptr(BenchRun) run =
        measure("--expr 'x > 2 && y < 1.5 ? nan : x + y' --ref x+y --dtype f16 --range 1:4 "
                "--exhaustive --max-ulp 1",
                1);
    assert_contains(run->out, "NaN for x in [2.002, 4] and y in [1, 1.499] (524288 inputs)");
}

TEST(the_table_shows_the_error_that_the_limit_is_in) {
    g_autoptr(BenchRun) run = measure("--op exp --samples 1000 --range 0:1 --rtol 1e-6", 0);
    assert_contains(run->out, "max_rel");
    assert_null(strstr(run->out, "max_abs"));
}

TEST(a_narrow_range_has_even_columns_of_signed_errors) {
    assert_script(
        "bench accuracy --expr 'x - x*x*x/6' --ref sin --range -1:1 --samples 100000 "
        "--dist uniform --no-charts --out ripple --quiet && "
        "awk -F, 'NR == 2 { print $4, $5, ($6 > 0) } END { print $5, ($7 < 0), (NR > 900) }' "
        "ripple/envelope.csv",
        0, "-0x1p+0 -0x1.ffp-1 1\n0x1p+0 1 1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_mean_tells_biased_rounding_from_fair),
        cmocka_unit_test(a_tanh_above_one_is_out_of_range),
        cmocka_unit_test(the_figures_are_those_of_their_definitions_with_and_without_the_screen),
        cmocka_unit_test(a_formula_has_a_range_too),
        cmocka_unit_test(the_gate_fails_when_one_of_them_gets_worse),
        cmocka_unit_test(what_cannot_be_checked_is_refused_or_left_empty),
        cmocka_unit_test(a_wrong_nan_is_described_by_its_side),
        cmocka_unit_test(a_fault_in_two_arguments_is_described_in_both),
        cmocka_unit_test(the_table_shows_the_error_that_the_limit_is_in),
        cmocka_unit_test(a_narrow_range_has_even_columns_of_signed_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
