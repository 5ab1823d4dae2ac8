// bench search, as a user runs it.
#include "harness/device/cuda/cuda.h"
#include "tests/support/bench.h"

#include <math.h>
#include <stdlib.h>

static BenchRun *search_on(const char *device, const char *flags) {
    g_autofree char *out = scratch_path("searched");
    return bench_run("search --device %s --csv --no-charts --replace --out %s %s", device, out,
                     flags);
}

static BenchRun *search(const char *flags, int status) {
    BenchRun *run = search_on("cpu", flags);
    assert_status(run, status);
    return run;
}

static double number(BenchRun *run, const char *column) {
    return strtod(bench_cell(run, 0, column), NULL);
}

static void assert_between(BenchRun *run, const char *column, double low, double high) {
    require(number(run, column) >= low && number(run, column) <= high, "%s is not in [%a, %a]:\n%s",
            column, low, high, run->out);
}

// One value in 2^16 of one binade among 4094, and no slope leads there.
TEST(a_planted_error_is_found) {
    g_autoptr(BenchRun) run =
        search("--expr 'x > 5.4321 && x < 5.43216 ? exp(x) * (1 + 0x1p-49) : exp(x)' "
               "--ref 'exp(x)' --dtype f64 --fresh --samples 3e7 --max-ulp 4",
               1);
    assert_between(run, "worst_x", 5.4321, 5.43216);
    assert_between(run, "max_ulp", 14, 16);
    assert_contains(run->err, "bench eval");
}

TEST(a_planted_nan_is_found_among_huge_arguments) {
    g_autoptr(BenchRun) run =
        search("--expr 'x > 1.5e200 && x < 1.5001e200 ? nan : sin(x)' --ref 'sin(x)' --dtype f64 "
               "--range 1e200:2e200 --samples 1e6 --max-ulp 4",
               1);
    assert_between(run, "wrong_nan", 1, 1000);
    assert_between(run, "max_ulp", 1, 2);
}

TEST(the_worst_input_is_what_eval_shows) {
    g_autoptr(BenchRun) run = search("--op pow --dtype f64 --range x=0.5:2 --range y=-9:-8 "
                                     "--fresh --samples 300001",
                                     0);
    assert_between(run, "worst_x", 0.5, 2);
    assert_between(run, "worst_y", -9, -8);
    assert_string_equal(bench_cell(run, 0, "coverage"), "searched");
    assert_string_equal(bench_cell(run, 0, "inputs"), "300001");
    assert_string_equal(bench_cell(run, 0, "misrounded"), "");
    assert_string_equal(bench_cell(run, 0, "digest"), "");
    g_autoptr(BenchRun) eval =
        bench_run("eval --device cpu --csv --op pow --dtype f64 --at %s,%s",
                  bench_cell(run, 0, "worst_x"), bench_cell(run, 0, "worst_y"));
    assert_string_equal(bench_cell(eval, 0, "ulp"), bench_cell(run, 0, "max_ulp"));
    assert_string_equal(bench_cell(eval, 0, "got"), bench_cell(run, 0, "got"));
}

TEST(it_reaches_the_true_maximum_of_a_range_that_can_be_swept) {
    g_autoptr(BenchRun) run = search("--op tan --range 1:8 --fresh --samples 2e7", 0);
    g_autofree char *out = scratch_path("swept");
    g_autoptr(BenchRun) sweep = bench_run("accuracy --device cpu --csv --no-charts --replace --out "
                                          "%s --op tan --range 1:8 --exhaustive",
                                          out);
    assert_string_equal(bench_cell(run, 0, "max_ulp"), bench_cell(sweep, 0, "max_ulp"));
}

#define REPEATED "--op asinh,atan2 --dtype f64 --range -9:9 --fresh --samples 1e6"

TEST(samples_repeat_whatever_the_jobs) {
    g_autoptr(BenchRun) one = search(REPEATED " --jobs 1", 0);
    g_autoptr(BenchRun) three = search(REPEATED " --jobs 3", 0);
    g_autoptr(BenchRun) other = search(REPEATED " --seed 2", 0);
    assert_string_equal(one->out, three->out);
    assert_string_not_equal(bench_cell(one, 0, "worst_x"), bench_cell(other, 0, "worst_x"));
}

TEST(samples_repeat_on_a_gpu) {
    if (cuda_count(NULL) == 0)
        skip();
    g_autoptr(BenchRun) gpu = search_on("cuda", REPEATED);
    assert_status(gpu, 0);
    g_autoptr(BenchRun) cpu = search(REPEATED, 0);
    static const char *const columns[] = {"max_ulp", "worst_x", "worst_y", "max_rel"};
    for (size_t row = 0; row < 2; row++)
        for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
            assert_string_equal(bench_cell(gpu, row, columns[i]), bench_cell(cpu, row, columns[i]));
}

TEST(a_kernel_in_ptx_gives_what_its_formula_gives) {
    g_autofree char *path = scratch_file(
        "product.ptx",
        ".version 7.0\n.target sm_60\n.address_size 64\n"
        ".visible .entry product(.param .u64 x, .param .u64 y, .param .u64 out, .param .u32 n) {\n"
        ".reg .pred %p; .reg .b32 %r<5>; .reg .b64 %a<4>; .reg .f64 %f<2>;\n"
        "mov.u32 %r0, %ctaid.x; mov.u32 %r1, %ntid.x; mov.u32 %r2, %tid.x;\n"
        "mad.lo.s32 %r3, %r0, %r1, %r2; ld.param.u32 %r4, [n];\n"
        "setp.ge.u32 %p, %r3, %r4; @%p ret;\n"
        "mul.wide.u32 %a0, %r3, 8;\n"
        "ld.param.u64 %a1, [x]; add.s64 %a1, %a1, %a0; ld.global.f64 %f0, [%a1];\n"
        "ld.param.u64 %a2, [y]; add.s64 %a2, %a2, %a0; ld.global.f64 %f1, [%a2];\n"
        "mul.rn.f64 %f1, %f0, %f1; mul.rn.f64 %f0, %f1, %f0;\n"
        "ld.param.u64 %a3, [out]; add.s64 %a3, %a3, %a0; st.global.f64 [%a3], %f0;\n"
        "ret;\n}\n");
    g_autofree char *flags = g_strdup_printf(
        "--expr 'x*y*x' --impl %s --ref 'x*x*y' --dtype f64 --range 1:100 --samples 1e6", path);
    g_autoptr(BenchRun) run = search(flags, 0);
    assert_between(run, "max_ulp", 1.45, 1.5);
    assert_string_equal(bench_cell(run, 0, "max_ulp"), bench_cell(run, 1, "max_ulp"));
    assert_string_equal(bench_cell(run, 0, "worst_y"), bench_cell(run, 1, "worst_y"));
}

TEST(every_float_dtype_and_arity_is_searched) {
    g_autoptr(BenchRun) run = search("--op fma --dtype f16,bf16,f32,f64 --samples 20000", 0);
    assert_int_equal(bench_rows(run), 4);
    for (size_t row = 0; row < 4; row++)
        assert_float_equal(strtod(bench_cell(run, row, "max_ulp"), NULL), 0.5, 1e-6);
}

TEST(mpfr_takes_over_where_nothing_fits) {
    g_autoptr(BenchRun) run =
        search("--expr 'x - 3*trunc(x/3)' --ref 'fmod(x, 3)' --dtype f64 --range 1e17:1e18 "
               "--samples 2000 --max-ulp 1",
               1);
    assert_string_equal(bench_cell(run, 0, "inputs"), "2000");
}

TEST(a_fault_is_counted_once) {
    g_autoptr(BenchRun) run = search("--expr 'x/x' --ref 1 --range 0:0 --samples 1000", 0);
    assert_string_equal(bench_cell(run, 0, "wrong_nan"), "2");
    assert_string_equal(bench_cell(run, 0, "max_ulp"), "");
}

TEST(a_search_that_misses_binades_says_so) {
    g_autoptr(BenchRun) run = search("--op exp --dtype f64 --fresh --samples 100", 0);
    assert_contains(bench_cell(run, 0, "note"), "of 4094 binades");
}

TEST(the_records_are_where_it_starts_and_are_default_inputs) {
    g_autoptr(BenchRun) kept = search("--op tanh --dtype f64 --samples 100", 0);
    g_autoptr(BenchRun) fresh = search("--op tanh --dtype f64 --samples 100 --fresh", 0);
    assert_between(kept, "max_ulp", 1.47, 1.5);
    assert_between(fresh, "max_ulp", 0, 1.4);
    g_autofree char *out = scratch_path("sampled");
    g_autoptr(BenchRun) sampled = bench_run(
        "accuracy --device cpu --csv --no-charts --replace --out %s --op tanh --dtype f64", out);
    assert_string_equal(bench_cell(sampled, 0, "max_ulp"), bench_cell(kept, 0, "max_ulp"));
}

// --trace shows when there is something to keep.
TEST(an_interrupted_search_keeps_its_best) {
    g_autofree char *out = scratch_path("interrupted");
    g_autoptr(BenchRun) run =
        bench_shell("set -m; \"$BENCH\" search --device cpu --op exp --dtype f64 --fresh --trace "
                    "--seconds 600 --out %s >/dev/null 2>%s.log &\n"
                    "until grep -q 'survey' %s.log; do kill -0 $! || exit 9; sleep 0.05; done\n"
                    "kill -INT $!; wait $!; status=$?; cat %s/accuracy.csv; exit $status",
                    out, out, out, out);
    assert_status(run, 130);
    assert_between(run, "max_ulp", 0.5, 1);
}

TEST(the_script_for_rates_reads_what_a_search_prints) {
    g_autoptr(BenchRun) run = bench_shell("scripts/search-rate exp --device cpu --seconds 0.1");
    assert_status(run, 0);
    assert_string_equal(bench_cell(run, 0, "op"), "exp");
    assert_true(number(run, "inputs_per_s") > 0 && number(run, "mpfr_inputs_per_s") > 0);
}

TEST(bad_usage_is_refused) {
    static const char *const refusals[][2] = {
        {"--op exp --seconds 1 --samples 9", "not both"},
        {"--op exp --seconds 0", "--seconds"},
        {"--op exp --exhaustive", "--exhaustive"},
        {"--op popcount --dtype u32", "float"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++) {
        g_autoptr(BenchRun) run = search(refusals[i][0], 2);
        assert_contains(run->err, refusals[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_planted_error_is_found),
        cmocka_unit_test(a_planted_nan_is_found_among_huge_arguments),
        cmocka_unit_test(the_worst_input_is_what_eval_shows),
        cmocka_unit_test(it_reaches_the_true_maximum_of_a_range_that_can_be_swept),
        cmocka_unit_test(samples_repeat_whatever_the_jobs),
        cmocka_unit_test(samples_repeat_on_a_gpu),
        cmocka_unit_test(a_kernel_in_ptx_gives_what_its_formula_gives),
        cmocka_unit_test(every_float_dtype_and_arity_is_searched),
        cmocka_unit_test(mpfr_takes_over_where_nothing_fits),
        cmocka_unit_test(a_fault_is_counted_once),
        cmocka_unit_test(a_search_that_misses_binades_says_so),
        cmocka_unit_test(the_records_are_where_it_starts_and_are_default_inputs),
        cmocka_unit_test(an_interrupted_search_keeps_its_best),
        cmocka_unit_test(the_script_for_rates_reads_what_a_search_prints),
        cmocka_unit_test(bad_usage_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
