// The launch flags, speed.csv and the speed table.
#include "tests/support/bench.h"

static BenchRun *run_speed(const char *flags) {
    g_autofree char *out = scratch_path("out");
    return bench_run("speed --device cpu --no-charts --replace --out %s %s", out, flags);
}

TEST(every_combination_gets_a_verified_row) {
    g_autoptr(BenchRun) run = run_speed("--op abs --sizes 1K,99 --blocks 64,32 --widths 4 --tail "
                                        "mask,fallback --range 0:1 --csv");
    assert_status(run, 0);
    assert_int_equal(bench_rows(run), 8);
    size_t best = 0;
    for (size_t i = 0; i < 8; i++) {
        assert_string_equal(bench_cell(run, i, "size"), i < 4 ? "99" : "1024");
        assert_string_equal(bench_cell(run, i, "block"), i % 4 < 2 ? "32" : "64");
        assert_string_equal(bench_cell(run, i, "tail"), i % 2 ? "fallback" : "mask");
        assert_string_equal(bench_cell(run, i, "kernel_width"), i < 4 && i % 2 ? "1" : "4");
        assert_string_equal(bench_cell(run, i, "device"), "cpu");
        assert_string_equal(bench_cell(run, i, "verified"), "yes");
        assert_string_equal(bench_cell(run, i, "max_diff"), "0");
        best += g_str_equal(bench_cell(run, i, "best"), "best");
    }
    assert_int_equal(best, 2);
    assert_contains(bench_cell(run, 1, "note"), "no multiple of the width");
    assert_contains(bench_cell(run, 0, "range"), ":0x1.000000p+0");
}

TEST(a_formula_that_reads_nothing_is_timed) {
    g_autoptr(BenchRun) run = run_speed("--expr pi --sizes 5000 --blocks 64 --widths 8 --csv");
    assert_status(run, 0);
    assert_string_equal(bench_cell(run, 0, "verified"), "yes");
}

TEST(a_view_that_cannot_be_vectors_says_so) {
    g_autoptr(BenchRun) run = run_speed(
        "--op axpy --scalar a=2.5 --scalar-in-memory --in-place --sizes 100 --widths 4 "
        "--stride y=101 --offset 3 --groups 2 --fetch contiguous --load predicated --csv");
    assert_status(run, 0);
    assert_string_equal(bench_cell(run, 0, "stride"), "x=1 y=101 out=101");
    assert_string_equal(bench_cell(run, 0, "offset"), "3");
    assert_string_equal(bench_cell(run, 0, "scalar_in_memory"), "yes");
    assert_string_equal(bench_cell(run, 0, "verified"), "yes");
    assert_contains(bench_cell(run, 0, "note"), "strided view");
}

TEST(the_table_is_not_mistaken_for_a_gpu_and_huge_sizes_are_left_out) {
    g_autoptr(BenchRun) run = run_speed("--op abs --sizes 2^10,2^40 --widths 2");
    assert_status(run, 0);
    assert_contains(run->out, "says nothing about any GPU");
    assert_contains(run->out, "256x2");
    assert_contains(run->err, "size 1099511627776 is left out");
    g_autoptr(BenchRun) nothing = run_speed("--op abs --sizes 2^40");
    assert_status(nothing, 3);
    assert_contains(nothing->err, "no size fits");
}

TEST(bad_launch_flags_are_refused) {
    const char *const refusals[][2] = {
        {"--sizes 0", "--sizes"},
        {"--sizes 99999999999999999999", "--sizes"},
        {"--sizes ,", "--sizes needs a value"},
        {"--blocks 1025", "--blocks"},
        {"--blocks 0", "--blocks"},
        {"--widths 3", "not a power of two"},
        {"--widths 128", "--widths"},
        {"--fetch local", "nothing is reused"},
        {"--tail drop", "neither mask nor fallback"},
        {"--stride 0", "--stride"},
        {"--offset y=1", "none of the arrays x, out"},
        {"--in-place --stride out=2", "with --in-place, out is x"},
        {"--in-place --out-dtype f16", "cannot put f16 results in a f32 array"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++) {
        g_autofree char *flags = g_strconcat("--op sqrt ", refusals[i][0], NULL);
        g_autoptr(BenchRun) run = run_speed(flags);
        assert_status(run, 2);
        assert_contains(run->err, refusals[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_combination_gets_a_verified_row),
        cmocka_unit_test(a_formula_that_reads_nothing_is_timed),
        cmocka_unit_test(a_view_that_cannot_be_vectors_says_so),
        cmocka_unit_test(the_table_is_not_mistaken_for_a_gpu_and_huge_sizes_are_left_out),
        cmocka_unit_test(bad_launch_flags_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
