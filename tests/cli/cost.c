// `bench cost`, and its estimates in the main job and the gate.
#include "tests/support/bench.h"

#include <math.h>

static double figure(BenchRun *run, size_t row, const char *column) {
    return g_ascii_strtod(bench_cell(run, row, column), NULL);
}

TEST(estimates_are_near_the_timings_of_their_card) {
    static const struct {
        double ps;
        const char *limit;
    } timed[] = {{0.374, "issue"}, {1.316, "issue"}, {0.253, "conversion"}, {0.275, "conversion"}};
    g_autoptr(BenchRun) run = bench_run("cost --op exp,floor --dtype f32,f64 --csv");
    assert_status(run, 0);
    assert_int_equal(bench_rows(run), 4);
    for (size_t row = 0; row < 4; row++) {
        size_t i = 2 * g_str_equal(bench_cell(run, row, "op"), "floor") +
                   g_str_equal(bench_cell(run, row, "dtype"), "f64");
        assert_true(fabs(figure(run, row, "estimated_ps") / timed[i].ps - 1) < 0.25);
        assert_string_equal(bench_cell(run, row, "limit"), timed[i].limit);
        assert_string_equal(bench_cell(run, row, "memory_bound"), "yes");
    }
}

TEST(a_warp_pays_for_every_branch_that_one_of_its_threads_takes) {
    g_autofree char *file = scratch_file(
        "branch.c", "float f(float x) {\n"
                    "    for (int i = 0; i < 100 && x > 0.5f; i++) x = __builtin_fmaf(x, x, 1);\n"
                    "    return x;\n}\n");
    g_autoptr(BenchRun) none =
        bench_run("cost --impl %s --range 0:0.25 --dist uniform --csv", file);
    g_autoptr(BenchRun) half = bench_run("cost --impl %s --range 0:1 --dist uniform --csv", file);
    assert_true(figure(none, 0, "f32") < 2);
    assert_true(figure(half, 0, "f32") >= 100);
}

TEST(the_reciprocal_of_a_fixed_divisor_is_worked_out_once) {
    g_autoptr(BenchRun) run =
        bench_run("cost --expr x/30 --expr x/a --expr x/y --scalar a=3 --fast-math --csv");
    assert_status(run, 0);
    for (size_t row = 0; row < 3; row++)
        assert_true(figure(run, row, "special") == (row == 2));
}

TEST(another_card_has_its_own_throughputs) {
    assert_script(
        "printf 'resource,ps\\nf32,.1\\ninteger,.2\\nspecial,.8\\nconversion,.8\\nf64,6\\n' >c"
        " && bench cost --op add --throughputs c",
        2, "has no row for byte");
    assert_script("echo byte,.1 >>c && bench cost --op add --dtype f64 --throughputs c --csv", 0,
                  ",f64,2.400,no");
    assert_script("echo byte,0 >>c && bench cost --op add --throughputs c", 2, "line 8");
}

#define SAME "echo 'float f(float x) { return x + x; }' >f.c && "
#define SLOWER "echo 'float f(float x) { return 1 / (x * x + 2) > 1 ? 0 : x + x; }' >f.c && "
#define RECORD " --impl f.c --device cpu --sizes 1K --widths 1 --blocks 32 --no-charts --out "

TEST(the_gate_fails_a_needless_division_without_a_gpu) {
    assert_script(SAME "bench --ref '2*x' --range 1:1.01" RECORD "both", 0, "estimated_ps");
    assert_script("bench gate both --device cpu --allow-slowdown 0", 0, "identical");
    assert_script("bench gate both --device cpu --allow-slowdown 0 --force", 0, "identical");
    assert_script(SLOWER "bench gate both --device cpu", 1, "estimated_ps");
    assert_script("bench gate both --device cpu --accept f.c --reason fine", 1,
                  "--accept does not excuse a slowdown");
    assert_script("bench gate both --device cpu --allow-slowdown 1000", 0, "estimated_ps");
}

TEST(a_baseline_of_speed_alone_is_gated_and_updated) {
    assert_script(SAME "bench speed" RECORD "alone && bench gate alone --device cpu", 0,
                  "no worse");
    assert_script(SLOWER "bench gate alone --device cpu", 1, "more time");
    assert_script("bench gate alone --device cpu --update; bench gate alone --device cpu", 0,
                  "no worse");
}

TEST(a_baseline_of_accuracy_alone_says_nothing_of_cost) {
    assert_script(SAME
                  "bench accuracy --impl f.c --ref '2*x' --range 1:1.01 --no-charts --out plain"
                  " && " SLOWER "bench gate plain --device cpu",
                  0, "identical");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(estimates_are_near_the_timings_of_their_card),
        cmocka_unit_test(a_warp_pays_for_every_branch_that_one_of_its_threads_takes),
        cmocka_unit_test(the_reciprocal_of_a_fixed_divisor_is_worked_out_once),
        cmocka_unit_test(another_card_has_its_own_throughputs),
        cmocka_unit_test(the_gate_fails_a_needless_division_without_a_gpu),
        cmocka_unit_test(a_baseline_of_speed_alone_is_gated_and_updated),
        cmocka_unit_test(a_baseline_of_accuracy_alone_says_nothing_of_cost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
