// Narrow formats and integers from the command line: faults that people have shipped, and the rules
// that other systems may follow.
#include "harness/files/npy.h"
#include "harness/jit/source/toolkit.h"
#include "tests/support/npy_file.h"

#include <math.h>

#define KERNELS "tests/data/kernels/"
#define QUIETLY "--csv --no-charts --replace --out %s/out"

static BenchRun *measure(const char *arguments) {
    g_autofree char *folder = scratch_path("");
    return bench_shell("d='%s'; \"$BENCH\" %s " QUIETLY, folder, arguments, folder);
}

static void assert_gives(const char *arguments, const char *got, const char *want) {
    g_autoptr(BenchRun) run = bench_run("eval %s --csv", arguments);
    assert_status(run, 0);
    require(g_ascii_strtod(bench_cell(run, 0, "got"), NULL) == g_ascii_strtod(got, NULL) &&
                g_ascii_strtod(bench_cell(run, 0, "want"), NULL) == g_ascii_strtod(want, NULL),
            "%s gives %s", arguments, run->out);
}

static void assert_right(const char *arguments, const char *value) {
    assert_gives(arguments, value, value);
}

static void assert_refused(const char *arguments, const char *cause) {
    g_autoptr(BenchRun) run = bench_run("eval %s", arguments);
    assert_status(run, 2);
    assert_contains(run->err, cause);
}

static void skip_without_a_cuda_compiler(void) {
    g_autofree char *nvcc = nvcc_find();
    g_autofree char *nvrtc = nvrtc_find();
    if (!nvcc && !nvrtc)
        skip();
}

TEST(ties_that_go_away_from_zero_are_found) {
    skip_without_a_cuda_compiler();
    assert_gives("--impl " KERNELS
                 "e5m2_ties.cu:to_e5m2 --ref x --dtype f16 --out-dtype e5m2 --at 1.125",
                 "1.25", "1");
}

TEST(a_small_sample_finds_a_double_rounding) {
    skip_without_a_cuda_compiler();
    g_autoptr(BenchRun) run =
        measure("accuracy --impl " KERNELS "e4m3_twice.cu:twice --impl " KERNELS
                "e4m3_twice.cu:once --ref 'e4m3(x)' --range 1:1.1 --samples 200");
    assert_status(run, 0);
    assert_string_equal(bench_cell(run, 0, "worst_x"), "0x1.100002p+0");
    assert_string_equal(bench_cell(run, 0, "got"), "0x1.000000p+0");
    assert_string_equal(bench_cell(run, 0, "want"), "0x1.200000p+0");
    assert_string_equal(bench_cell(run, 1, "misrounded"), "0");
}

TEST(a_triton_quantiser_rounds_once) {
    assert_right("--impl " KERNELS "t_quant.ptx --per-block 1024 --args x,out,a,n --scalar a=1 "
                 "--ref 'e4m3(x*a)' --at 1.0625001",
                 "1.125");
}

TEST(division_by_a_magic_number_is_found_out) {
    skip_without_a_cuda_compiler();
    assert_gives("--impl " KERNELS "magic_div.cu:magic_div --dtype u32 --ref x/y --at 100,1", "0",
                 "100");
    g_autoptr(BenchRun) run =
        measure("accuracy --impl " KERNELS "magic_div.cu:by7 --dtype u32 --ref x/7 "
                "--max-ulp 0 --range 1431000000:1431655770");
    assert_status(run, 1);
    assert_string_equal(bench_cell(run, 0, "coverage"), "exhaustive");
    assert_string_equal(bench_cell(run, 0, "misrounded"), "1");
    assert_string_equal(bench_cell(run, 0, "worst_x"), "1431655770");
}

TEST(our_conversions_follow_the_overflow_flag) {
    assert_right("--expr x --out-dtype e4m3 --at 465", "448");
    assert_right("--expr x --out-dtype e5m2 --overflow ieee --at 61440", "inf");
    assert_right("--expr x --dtype e5m2 --at inf", "57344");
    assert_right("--expr 'f16(x)' --ref 'f16(x)' --overflow saturate --at 1e9", "65504");
    assert_right("--expr x --dtype f64 --out-dtype e4m3 --at 0x1.1000000000001p0", "1.125");
    assert_right("--expr x --dtype u32 --out-dtype bf16 --at 0x1010001", "0x1020000");
    assert_refused("--expr x --dtype e4m3 --at 500", "past the type's largest");
    assert_refused("--expr x --dtype e2m1 --at nan", "no NaN");
}

TEST(formulas_have_the_types_of_c) {
    assert_right("--expr 'x/2 + 1/2' --dtype i32 --at -7", "-3");
    assert_right("--expr 'x/2.0 + 1/2' --dtype i32 --at -7", "-3");
    assert_right("--expr 'f32(x)/2' --dtype i32 --at 7", "3.5");
    assert_right("--expr '(x < 1u) + (x >> 31 & 3 << 1)' --dtype i32 --at -1", "6");
    assert_right("--expr '(bits(x) >> 23) - 127' --ref 'logb(x)' --out-dtype i32 --at 0.25", "-2");
    assert_right("--expr 'from_bits(bits(x) + 1)' --ref 'x + 0x1p-10' --dtype f16 --at 1",
                 "0x1.004p0");
    assert_right("--expr '__fadd_ru(x, 1e-30) + __float2int_rn(2.5)' --ref 3 --at 1", "3");
    assert_right("--expr 'fast_tanh(x)' --dtype bf16 --at 100", "1");
    assert_refused("--expr 'from_bits(bits(x) >> 1)' --at 1", "--ref");
}

// Three inputs in f32, and the bytes that a system gave for them.
static BenchRun *check_bytes(const char *type, const char *results, const char *flags) {
    static const float inputs[] = {1.25F, 500, -1e9F};
    g_free(npy_file("x.npy", 1, "'<f4'", "False", "3,", inputs, sizeof inputs));
    g_free(npy_file("got.npy", 1, type, "False", "3,", results, G_N_ELEMENTS(inputs)));
    g_autofree char *arguments =
        g_strconcat("check --ref x --x $d/x.npy --got $d/got.npy --rtol 0 ", flags, NULL);
    return measure(arguments);
}

static void assert_checked(const char *type, const char *results, const char *flags, int status,
                           const char *words) {
    g_autoptr(BenchRun) run = check_bytes(type, results, flags);
    assert_status(run, status);
    if (words)
        assert_contains(status == 2 ? run->err : bench_cell(run, 0, "note"), words);
}

TEST(another_system_may_follow_either_rule_but_only_one) {
    assert_checked("'|u1'", "\x3a\x7e\xfe", "--out-dtype e4m3", 0, "--overflow saturate");
    assert_checked("'<V1'", "\x3a\x7f\xff", "--out-dtype e4m3", 0, "--overflow ieee");
    assert_checked("'<V1'", "\x3a\x7e\xff", "--out-dtype e4m3", 1, NULL);
    assert_checked("'<V1'", "\x3a\x7f\xff", "--out-dtype e4m3 --overflow saturate", 1, NULL);
    assert_checked("'<f1'", "\x3d\x60\xfc", "--out-dtype e5m2", 0, "--overflow ieee");
    assert_checked("'|u1'", "\x7f\x88\xff", "--out-dtype e8m0", 0, "to nearest");
    assert_checked("'|u1'", "\x80\x88\x9d", "--out-dtype e8m0", 0, "rounded up");
    assert_checked("'|u1'", "\x02\x77\x0f", "--out-dtype e2m1", 2, "one value a byte");
    assert_checked("'<V1'", "\x3a\x7e\xfe", "", 2, "--out-dtype");
}

TEST(your_own_code_may_follow_either_rule) {
    g_free(scratch_file("to_inf.c", "unsigned char f(_Float16 x) {\n"
                                    "    unsigned short u;\n"
                                    "    __builtin_memcpy(&u, &x, 2);\n"
                                    "    return x != x ? 0x7f : (u + 0x7f + (u >> 8 & 1)) >> 8;\n"
                                    "}\n"));
    g_autoptr(BenchRun) run =
        measure("accuracy --impl $d/to_inf.c --ref x --dtype f16 --out-dtype e5m2 --max-ulp 0.5");
    assert_status(run, 0);
    assert_string_equal(bench_cell(run, 0, "misrounded"), "0");
    assert_contains(bench_cell(run, 0, "note"), "--overflow ieee");
}

static int compare_words(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void assert_both_sides_round_correctly(const char *arguments) {
    g_autoptr(BenchRun) run = bench_run("diff --dtype f16 --out-dtype e5m2 --csv %s", arguments);
    assert_status(run, 1);
    assert_string_equal(bench_cell(run, 0, "max_ulp"), "0.5");
    assert_string_equal(bench_cell(run, 0, "against_max_ulp"), "0.5");
}

TEST(each_side_of_a_diff_is_scored_by_its_own_rule) {
    assert_both_sides_round_correctly("--expr x --against-mode overflow-ieee");
    g_autofree char *path = scratch_file(
        "to_infinity.c", "unsigned char f(_Float16 x) {\n"
                         "    unsigned short b; __builtin_memcpy(&b, &x, 2);\n"
                         "    return x != x ? 0x7f : (b + 0x7f + (b >> 8 & 1)) >> 8;\n}\n");
    g_autofree char *ours = g_strdup_printf("--impl %s --ref x --against-expr x", path);
    assert_both_sides_round_correctly(ours);
    g_autofree char *theirs = g_strdup_printf("--expr x --against-impl %s", path);
    assert_both_sides_round_correctly(theirs);
}

TEST(a_sample_for_a_conversion_holds_every_tie) {
    enum { COUNT = 4000 };
    g_autofree char *path = scratch_path("ties.npy");
    g_autoptr(BenchRun) run =
        bench_run("inputs --expr x --out-dtype e4m3 --samples %d --out %s", COUNT, path);
    assert_status(run, 0);
    g_autoptr(NpyReader) reader = npy_open(path, NULL);
    uint64_t inputs[COUNT];
    for (int i = 0; i < COUNT; i++)
        assert_true(npy_read(reader, &format_f32, &inputs[i], NULL));
    qsort(inputs, COUNT, sizeof *inputs, compare_words);
    for (uint64_t bits = 0; bits <= format_largest(&format_e4m3); bits++) {
        double next =
            bits < format_largest(&format_e4m3) ? format_to_double(&format_e4m3, bits + 1) : 480;
        double tie = (format_to_double(&format_e4m3, bits) + next) / 2;
        for (int i = 0; i < 6; i++) {
            uint64_t wanted = format_from_double(&format_f32, i < 3 ? tie : -tie) + i % 3 - 1;
            require(bsearch(&wanted, inputs, COUNT, sizeof *inputs, compare_words), "beside %a",
                    tie);
        }
    }
}

TEST(narrow_arrays_are_timed_in_every_shape) {
    g_autoptr(BenchRun) run =
        measure("speed --expr x --dtype e5m2,f64 --out-dtype e2m1 --sizes 1001 "
                "--blocks 128 --widths 2,16");
    assert_status(run, 0);
    assert_int_equal(bench_rows(run), 4);
    for (size_t i = 0; i < bench_rows(run); i++)
        assert_string_equal(bench_cell(run, i, "verified"), "yes");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ties_that_go_away_from_zero_are_found),
        cmocka_unit_test(a_small_sample_finds_a_double_rounding),
        cmocka_unit_test(a_triton_quantiser_rounds_once),
        cmocka_unit_test(division_by_a_magic_number_is_found_out),
        cmocka_unit_test(our_conversions_follow_the_overflow_flag),
        cmocka_unit_test(formulas_have_the_types_of_c),
        cmocka_unit_test(another_system_may_follow_either_rule_but_only_one),
        cmocka_unit_test(your_own_code_may_follow_either_rule),
        cmocka_unit_test(each_side_of_a_diff_is_scored_by_its_own_rule),
        cmocka_unit_test(a_sample_for_a_conversion_holds_every_tie),
        cmocka_unit_test(narrow_arrays_are_timed_in_every_shape),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
