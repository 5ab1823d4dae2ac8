// Wrong values of the kinds that reach bug reports. Even a quick look must find each, and the line
// that it prints must show it again.
#include "tests/support/bench.h"

#include <math.h>

static const char naive_tanh[] = "--expr '(exp(2*x)-1)/(exp(2*x)+1)' --ref 'tanh(x)'";

// Every `bench eval` line of a run's output is run, and must fail the same limit.
static void assert_found(const char *flags, const char *finding) {
    g_autofree char *folder = scratch_path("found");
    g_autoptr(BenchRun) run = bench_run(
        "accuracy %s --samples 1M --max-ulp 4 --no-charts --replace --out '%s'", flags, folder);
    assert_status(run, 1);
    require(g_regex_match_simple(finding, run->out, 0, 0), "no /%s/ in:\n%s", finding, run->out);
    const char *line = strstr(strstr(run->out, "fails:"), "bench eval ");
    require(line, "no eval line in:\n%s", run->out);
    line += strlen("bench ");
    g_autoptr(BenchRun) again = bench_run("%.*s --max-ulp 4", (int)strcspn(line, "\n"), line);
    assert_status(again, 1);
}

// Gives `got`.
static double evaluate(const char *flags, const char *at, double want) {
    g_autoptr(BenchRun) run = bench_run("eval %s --at %s --csv", flags, at);
    assert_status(run, 0);
    double wanted = g_ascii_strtod(bench_cell(run, 0, "want"), NULL);
    require(wanted == (float)want, "want is %a, not %a", wanted, want);
    return g_ascii_strtod(bench_cell(run, 0, "got"), NULL);
}

TEST(tanh_by_exponentials_is_nan_for_large_x) {
    assert_found(naive_tanh, "NaN for x in \\[44\\.\\d+, inf\\]");
    assert_true(isnan(evaluate(naive_tanh, "50", 1)));
}

TEST(a_guard_removes_that_nan) {
    g_autofree char *folder = scratch_path("guarded");
    g_autoptr(BenchRun) run = bench_run("accuracy --expr 'x > 43 ? 1 : (exp(2*x)-1)/(exp(2*x)+1)' "
                                        "--ref 'tanh(x)' --samples 1M --csv --no-charts --out '%s'",
                                        folder);
    assert_status(run, 0);
    assert_string_equal(bench_cell(run, 0, "wrong_nan"), "0");
    assert_string_equal(bench_cell(run, 0, "status"), "unbounded");
}

TEST(exp_minus_one_cancels_near_zero) {
    static const char flags[] = "--expr 'exp(x)-1' --ref 'expm1(x)'";
    assert_found(flags, "error above 4 ulp for x in \\[-0\\.");
    assert_true(evaluate(flags, "-1e-8", -1e-8) == 0);
}

TEST(gelu_by_erf_cancels_in_its_tail) {
    static const char flags[] = "--expr '0.5*x*(1+erf(x/sqrt(2)))'";
    assert_found(flags, "error above 4 ulp for x in \\[-14\\.");
    assert_true(evaluate(flags, "-6", -5.919525870226e-9) == 0);
}

TEST(fast_pow_is_nan_for_a_negative_base) {
    assert_found("--op pow --fast-math", "NaN for x = inf or NaN");
    assert_true(isnan(evaluate("--op pow --fast-math", "-1,2", 1)));
}

TEST(approximate_division_misses_an_exact_quotient) {
    assert_true(evaluate("--op div --approx-div", "4.6875,0.9375", 5) == 0x1.400002p+2);
}

TEST(eval_shows_the_plain_answer_under_ftz) {
    assert_true(evaluate("--expr '-log1p(exp(-x))' --ftz", "88", -6.0546018954e-39) == 0);
}

TEST(an_operation_on_an_f64_cast_is_done_in_f64) {
    assert_true(evaluate("--expr 'exp(f64(x)) - 1'", "0x1p-26", 0x1p-26) == 0x1p-26);
    assert_true(evaluate("--expr 'f32(exp(f64(x))) - 1'", "0x1p-26", 0x1p-26) == 0);
    double rest = 0.1f - 0.1;
    assert_true(evaluate("--expr 'f64(x) - 1/10'", "0.1", rest) == (float)rest);
    assert_true(evaluate("--expr 'f64(x) > 0.1 ? x - 0.1 : 1'", "0.1", rest) == 0);
    assert_true(evaluate("--expr 'f64(x)*1e-60 ? 1 : 2'", "1", 1) == 1);
}

TEST(an_intrinsic_serves_in_a_formula_of_another_dtype) {
    assert_true(evaluate("--expr 'fast_tanh(x)' --dtype bf16", "1", 0x1.86p-1) == 0x1.86p-1);
    assert_true(evaluate("--expr 'x*__expf(x)' --dtype f16", "1", 2.71875) == 2.71875);
    assert_true(evaluate("--expr 'native_exp2(f16(x))' --ref 8", "3.0001", 8) == 8);
}

TEST(a_named_formula_can_be_called) {
    assert_true(evaluate("--expr '2*gelu(x/2)'", "-12", 2 * -5.919525870226e-9) == 0);
    assert_true(evaluate("--expr '0*x' --ref 'softplus(x) - x'", "32", exp(-32)) == 0);
}

TEST(eval_takes_every_way_to_write_a_value) {
    g_autoptr(BenchRun) run =
        bench_run("eval --op abs,add --csv --at bits:bf666666,-0 --at -0x1p-149,0 --at -inf,nan");
    assert_status(run, 0);
    assert_true(g_str_has_prefix(run->out, "op,dtype,x,y,z,got,got_bits,want,want_bits,ulp,steps"));
    assert_string_equal(bench_cell(run, 0, "got_bits"), "0x3f666666");
    assert_string_equal(bench_cell(run, 0, "y"), "");
    assert_string_equal(bench_cell(run, 1, "want_bits"), "0x00000001");
    assert_string_equal(bench_cell(run, 2, "got"), "inf");
    assert_string_equal(bench_cell(run, 5, "got"), "nan");
    assert_string_equal(bench_cell(run, 5, "ulp"), "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tanh_by_exponentials_is_nan_for_large_x),
        cmocka_unit_test(a_guard_removes_that_nan),
        cmocka_unit_test(exp_minus_one_cancels_near_zero),
        cmocka_unit_test(gelu_by_erf_cancels_in_its_tail),
        cmocka_unit_test(fast_pow_is_nan_for_a_negative_base),
        cmocka_unit_test(approximate_division_misses_an_exact_quotient),
        cmocka_unit_test(eval_shows_the_plain_answer_under_ftz),
        cmocka_unit_test(an_operation_on_an_f64_cast_is_done_in_f64),
        cmocka_unit_test(an_intrinsic_serves_in_a_formula_of_another_dtype),
        cmocka_unit_test(a_named_formula_can_be_called),
        cmocka_unit_test(eval_takes_every_way_to_write_a_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
