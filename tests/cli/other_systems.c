// `bench inputs`, `bench check` and `bench list`.
#include "harness/files/npy.h"
#include "tests/support/npy_file.h"

#include <math.h>

static BenchRun *check(const char *arguments) {
    g_autofree char *folder = scratch_path("");
    g_autofree char *program = g_canonicalize_filename(bench_program(), NULL);
    return bench_shell("cd '%s' && '%s' check --no-charts --csv --replace --out out %s", folder,
                       program, arguments);
}

static void save_floats(const char *name, const char *fortran, const char *shape,
                        const float *values, size_t count) {
    g_free(npy_file(name, 1, "'<f4'", fortran, shape, values, count * sizeof *values));
}

static void assert_refused(const char *arguments, const char *cause) {
    g_autoptr(BenchRun) run = check(arguments);
    assert_status(run, 2);
    assert_contains(run->err, cause);
}

TEST(written_inputs_come_back_as_a_whole_sweep) {
    g_autofree char *path = scratch_path("x.npy");
    g_autoptr(BenchRun) written = bench_run("inputs --op tanh --dtype f16 --out %s", path);
    assert_status(written, 0);
    g_autoptr(NpyReader) reader = npy_open(path, NULL);
    assert_int_equal(npy_header(reader)->count, 65536);
    g_autofree uint16_t *got = g_new(uint16_t, 65536);
    for (size_t i = 0; i < 65536; i++) {
        uint64_t x = 0;
        assert_true(npy_read(reader, &format_f16, &x, NULL));
        double value = x == 0x5000 ? 1 + 0x1p-10 : tanh(format_to_double(&format_f16, x));
        got[i] = (uint16_t)format_from_double(&format_f16, value);
    }
    g_free(npy_file("got.npy", 1, "'<f2'", "False", "256, 256", got, 65536 * sizeof *got));
    g_autoptr(BenchRun) run = check("--op tanh --x x.npy --got got.npy");
    assert_status(run, 0);
    assert_string_equal(bench_cell(run, 0, "dtype"), "f16");
    assert_string_equal(bench_cell(run, 0, "coverage"), "exhaustive");
    assert_string_equal(bench_cell(run, 0, "max_ulp"), "2");
    assert_string_equal(bench_cell(run, 0, "worst_x"), "0x1.000p+5");
    assert_string_equal(bench_cell(run, 0, "misrounded"), "1");
    assert_string_equal(bench_cell(run, 0, "status"), "unbounded");
    g_autoptr(BenchRun) bounded = check("--op tanh --x x.npy --got got.npy --max-ulp 1");
    assert_status(bounded, 1);
}

TEST(a_failure_names_its_place_and_values_in_the_arrays) {
    const float x[] = {1, 4, 9, 16}, got[] = {1, 2, 3.5f, 4};
    const double want[] = {1, 2, 3, 4};
    save_floats("roots_x.npy", "False", "2, 2", x, 4);
    save_floats("roots.npy", "False", "2, 2", got, 4);
    g_free(npy_file("want.npy", 1, "'<f8'", "False", "4,", want, sizeof want));
    static const char *const references[] = {"--op sqrt --x roots_x.npy --device cpu",
                                             "--want want.npy --x roots_x.npy", "--want want.npy"};
    for (size_t i = 0; i < G_N_ELEMENTS(references); i++) {
        g_autofree char *flags = g_strconcat(references[i], " --got roots.npy --max-ulp 1", NULL);
        g_autoptr(BenchRun) run = check(flags);
        assert_status(run, 1);
        assert_string_equal(bench_cell(run, 0, "max_ulp"), "2097152");
        assert_string_equal(bench_cell(run, 0, "worst_index"), "2");
        assert_contains(run->err, i < 2 ? " f32 fails" : "f32 against want f64 fails");
        assert_contains(run->err, "(index 2): got 3.5, want 3");
        assert_null(strstr(run->err, "bench eval"));
        g_autofree char *facts = scratch_path("out/run.csv");
        g_autoptr(BenchRun) named = bench_shell("grep 'libdevice' '%s'", facts);
        assert_status(named, 1);
    }
    assert_refused("--want want.npy --got roots.npy --y roots_x.npy", "needs --x");
    assert_refused("--want want.npy --got roots.npy --op sqrt", "not both");
}

TEST(csv_inputs_are_those_of_the_arrays) {
    g_autofree char *folder = scratch_path("");
    g_autoptr(BenchRun) written = bench_shell(
        "for file in a.npy a.csv; do \"$BENCH\" inputs --expr 'y+0*x' --range -9:9 --samples 500 "
        "--out %s/$file; done; cd %s; sed '1s/$/,got/; 2,$s/,.*/&&/' a.csv >b.csv",
        folder, folder);
    assert_status(written, 0);
    g_autoptr(BenchRun) arrays = check("--expr y --x a.npy --y a_y.npy --got a_y.npy");
    g_autoptr(BenchRun) text = check("--expr y b.csv");
    assert_status(arrays, 0);
    assert_string_equal(bench_cell(arrays, 0, "inputs"), "500");
    assert_string_equal(bench_cell(arrays, 0, "max_ulp"), "0");
    assert_string_equal(arrays->out, text->out);
}

TEST(many_results_are_screened_to_the_same_figures) {
    enum { COUNT = 140000 };
    g_autofree float *x = g_new(float, COUNT), *got = g_new(float, COUNT);
    for (int i = 0; i < COUNT; i++) {
        x[i] = (float)(i + 1);
        got[i] = i == 65535 ? 256 + 0x3p-15f : sqrtf(x[i]);
    }
    save_floats("x.npy", "False", "140000,", x, COUNT);
    save_floats("got.npy", "False", "140000,", got, COUNT);
    g_autoptr(BenchRun) screened = check("--op sqrt --x x.npy --got got.npy --device cpu");
    g_autoptr(BenchRun) plain = check("--op sqrt --x x.npy --got got.npy --no-screen");
    assert_status(screened, 0);
    assert_string_equal(bench_cell(screened, 0, "max_ulp"), "3");
    assert_string_equal(screened->out, plain->out);
}

TEST(memory_orders_pair_up_and_two_systems_compare) {
    save_floats("x.npy", "False", "2, 3", (float[]){1, 4, 9, 16, 25, 36}, 6);
    save_floats("got.npy", "True", "2, 3", (float[]){1, 4, 2, 5, 3, 6}, 6);
    save_floats("other.npy", "False", "6,", (float[]){1, 2, 3.5f, NAN, 5, 6}, 6);
    g_autoptr(BenchRun) run = check("--op sqrt --x x.npy --got got.npy --against other.npy");
    assert_status(run, 0);
    assert_string_equal(bench_cell(run, 0, "max_ulp"), "0");
    assert_string_equal(bench_cell(run, 0, "against_differing"), "2");
    assert_string_equal(bench_cell(run, 0, "against_max_abs"), "0.5");
    assert_string_equal(bench_cell(run, 0, "against_nan"), "1");
}

TEST(a_spreadsheet_file_is_read_and_flushing_applies) {
    g_free(scratch_file("sheet.csv",
                        "\xef\xbb\xbfRun 3;\r\nGot;X\r\n0;-100\r\n1,6487212;0,5\r\n;\r\n"));
    g_autoptr(BenchRun) run = check("--op exp --ftz sheet.csv --max-ulp 1");
    assert_status(run, 0);
    assert_string_equal(bench_cell(run, 0, "inputs"), "2");
    assert_string_equal(bench_cell(run, 0, "flushed"), "1");
    assert_string_equal(run->err, "");
}

TEST(a_header_may_be_a_comment_and_a_reference_may_stand_alone) {
    g_free(scratch_file("savetxt.csv", "# x, as drawn\n# x,got\n2.0e+00,4.0e+00\n# x,0\n3,9.5\n"));
    g_autoptr(BenchRun) run = check("--ref 'x*x' savetxt.csv");
    assert_status(run, 0);
    assert_string_equal(bench_cell(run, 0, "inputs"), "2");
    assert_string_equal(bench_cell(run, 0, "max_abs"), "0.5");
}

TEST(a_formula_gets_its_own_bound_from_a_file_or_else_its_references) {
    g_free(scratch_file("root.csv", "x,got\n4,2.0000005\n"));
    g_free(scratch_file("bounds.csv", "op,dtype,max_ulp\nsqrt,f32,1\nloose,f32,2\n"));
    g_autoptr(BenchRun) own = check("--expr 'loose:=sqrt(x)' root.csv --bounds bounds.csv");
    g_autoptr(BenchRun) other = check("--expr 'tight:=sqrt(x)' root.csv --bounds bounds.csv");
    assert_status(own, 0);
    assert_status(other, 1);
    assert_string_equal(bench_cell(other, 0, "bound"), "1 ulp");
}

TEST(digits_that_do_not_suit_the_dtype_get_a_notice) {
    g_free(scratch_file("short.csv", "x,got\n1,2.71828\n"));
    g_free(scratch_file("long.csv", "x,got\n1,2.718281828459045\n"));
    g_autoptr(BenchRun) shorter = check("--op exp short.csv");
    g_autoptr(BenchRun) longer = check("--op exp long.csv");
    assert_contains(shorter->err, "at most 6 digits");
    assert_contains(longer->err, "--dtype f64");
}

TEST(files_that_do_not_pair_up_are_refused) {
    static const float values[6] = {0};
    save_floats("wide.npy", "False", "2, 3", values, 6);
    save_floats("tall.npy", "False", "3, 2", values, 6);
    save_floats("five.npy", "False", "5,", values, 5);
    g_free(npy_file("raw.npy", 1, "'<u2'", "False", "6,", values, 12));
    g_free(npy_file("half.npy", 1, "'<f2'", "False", "6,", values, 12));
    g_free(scratch_file("bits.csv", "x,got\n1,0x3f800000\n"));
    g_free(scratch_file("one.csv", "x,got\n0,0\n"));
    assert_refused("--op sin --x wide.npy --got five.npy", "unequal lengths");
    assert_refused("--op sin --x wide.npy --got tall.npy", "different shapes");
    assert_refused("--op sin --x raw.npy --got raw.npy", "--dtype bf16");
    assert_refused("--op sin --x wide.npy --got half.npy", "--out-dtype");
    assert_refused("--op pow --x wide.npy --got wide.npy", "needs --y");
    assert_refused("--op sin --x one.csv --got wide.npy", "not a .npy file");
    assert_refused("--op sin one.csv --against five.npy", "unequal lengths");
    assert_refused("--op sin bits.csv", "line 2");
    g_free(scratch_file("pandas.csv", ",x,got\n0,-1,\n"));
    assert_refused("--op log pandas.csv", "line 2: got is empty; if it is a NaN");
    assert_refused("--op sin,cos one.csv", "one function");
}

TEST(a_failed_write_keeps_the_earlier_file) {
    g_autofree char *path = scratch_file("kept.npy", "earlier");
    g_autoptr(BenchRun) run = bench_shell(
        "trap '' XFSZ; ulimit -f 8; \"$BENCH\" inputs --op sin --dtype f16 --out %s; status=$?; "
        "cat %s*; exit $status",
        path, path);
    assert_status(run, 3);
    assert_string_equal(run->out, "earlier");
}

TEST(list_names_ops_bounds_and_what_is_left_out) {
    g_autoptr(BenchRun) table = bench_run("list --csv");
    assert_status(table, 0);
    assert_string_equal(bench_cell(table, 0, "op"), "acos");
    assert_string_equal(bench_cell(table, 0, "bound_f32"), "2 steps");
    assert_string_equal(bench_cell(table, bench_rows(table) - 1, "arguments"), "x y");
    g_autoptr(BenchRun) text = bench_run("list --bounds opencl");
    assert_contains(text->out, "16 ulp");
    assert_contains(text->out, "gelu_tanh");
    assert_contains(text->out, "native_powr");
    assert_null(strstr(table->out, "half_sin"));
    assert_script("bench list --bounds opencl --csv | grep half_exp,", 0, ",f32,,,8192 ulp,");
    assert_script("bench list", 0, "such as native_exp");
    g_autoptr(BenchRun) left_out = bench_run("list --left-out --csv");
    assert_contains(left_out->out, "__nv_norm3df");
    assert_null(strstr(left_out->out, "__nv_asinf"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(written_inputs_come_back_as_a_whole_sweep),
        cmocka_unit_test(a_failure_names_its_place_and_values_in_the_arrays),
        cmocka_unit_test(csv_inputs_are_those_of_the_arrays),
        cmocka_unit_test(many_results_are_screened_to_the_same_figures),
        cmocka_unit_test(memory_orders_pair_up_and_two_systems_compare),
        cmocka_unit_test(a_spreadsheet_file_is_read_and_flushing_applies),
        cmocka_unit_test(a_header_may_be_a_comment_and_a_reference_may_stand_alone),
        cmocka_unit_test(a_formula_gets_its_own_bound_from_a_file_or_else_its_references),
        cmocka_unit_test(digits_that_do_not_suit_the_dtype_get_a_notice),
        cmocka_unit_test(files_that_do_not_pair_up_are_refused),
        cmocka_unit_test(a_failed_write_keeps_the_earlier_file),
        cmocka_unit_test(list_names_ops_bounds_and_what_is_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
