// Measuring through the public header: ops, a program's own functions, folders and comparisons.
#include "tests/support/bench.h"
#include "tests/support/library.h"

#include <math.h>
#include <stdlib.h>

// `user` points at an input whose result is one step too large.
static int square_root(void *user, ulp_batch *batch) {
    const float *x = batch->inputs[0];
    float *result = batch->outputs[0];
    for (size_t i = 0; i < batch->count; i++)
        result[i] = x[i] == *(const float *)user ? nextafterf(sqrtf(x[i]), 9) : sqrtf(x[i]);
    return 0;
}

static ulp_result *sweep_square_root(ulp_context *context, float flawed) {
    g_autoptr(ulp_spec) spec = spec_of("ref=sqrt range=4:4.001 max-ulp=0.5 device=cpu");
    assert_int_equal(ulp_spec_add_function(spec, "root", ULP_HOST, square_root, &flawed, NULL), 0);
    return measured(context, spec, ULP_ACCURACY);
}

TEST(an_op_gives_the_figures_of_the_command) {
    g_autoptr(ulp_context) context = ulp_context_new();
    g_autoptr(ulp_spec) spec = spec_of("op=asin dtype=f16 device=cpu");
    g_autoptr(ulp_result) result = measured(context, spec, ULP_ACCURACY);
    g_autofree char *folder = scratch_path("command");
    g_autoptr(BenchRun) run = bench_run(
        "accuracy --op asin --dtype f16 --device cpu --csv --no-charts --out '%s'", folder);
    size_t index = 0;
    for (const char *column = NULL; (column = ulp_result_column(result, "accuracy", index));
         index++)
        assert_string_equal(accuracy_cell(result, column), bench_cell(run, 0, column));
    assert_true(index > 20 && ulp_result_passed(result));
    assert_true(ulp_result_number(result, "accuracy", 0, "inputs") == 65536);
    assert_true(isnan(ulp_result_number(result, "accuracy", 0, "status")));
    assert_null(ulp_result_text(result, "accuracy", 1, "op"));
    assert_null(ulp_result_text(result, "accuracy", 0, "max_upl"));
    assert_int_equal(ulp_result_rows(result, "accurac"), 0);
}

TEST(one_wrong_result_of_a_function_is_found_and_no_library_is_named) {
    g_autoptr(ulp_context) context = ulp_context_new();
    g_autoptr(ulp_result) sound = sweep_square_root(context, 0);
    g_autoptr(ulp_result) flawed = sweep_square_root(context, 4);
    assert_true(ulp_result_passed(sound) && !ulp_result_passed(flawed));
    assert_string_equal(accuracy_cell(flawed, "worst_x"), "0x1.000000p+2");
    assert_string_equal(accuracy_cell(flawed, "misrounded"), "1");
    assert_contains(ulp_result_summary(flawed), "at 4: got 2.0000002, want 2, 1 ULP");
    assert_null(strstr(ulp_result_summary(flawed), "libdevice"));
    assert_null(strstr(ulp_result_summary(flawed), "bench eval"));
}

static int add_in_own_array(void *user, ulp_batch *batch) {
    double **own = user;
    const double *x = batch->inputs[0], *y = batch->inputs[1];
    assert_string_equal(batch->input_dtypes[1], "f64");
    *own = realloc(*own, batch->count * sizeof **own);
    for (size_t i = 0; i < batch->count; i++)
        (*own)[i] = x[i] > 1.5 ? nextafter(x[i] + y[i], 9) : x[i] + y[i];
    batch->outputs[0] = *own;
    return 0;
}

TEST(a_function_that_keeps_its_own_results_can_be_searched) {
    g_autoptr(ulp_context) context = ulp_context_new();
    g_autoptr(ulp_spec) spec = spec_of("ref=x+y dtype=f64 range=1:1.9 samples=20000 device=cpu");
    g_autofree double *own = NULL;
    ulp_spec_add_function(spec, "sum", ULP_HOST, add_in_own_array, &own, NULL);
    g_autoptr(ulp_result) result = measured(context, spec, ULP_SEARCH);
    assert_string_equal(accuracy_cell(result, "coverage"), "searched");
    assert_string_equal(accuracy_cell(result, "max_ulp"), "1.5");
    ulp_error error;
    assert_refused(ulp_measure(context, spec, ULP_SPEED, &error), &error, ULP_BAD_INPUT, "timed");
}

TEST(bad_input_is_an_error_with_a_message) {
    g_autoptr(ulp_context) context = ulp_context_new();
    g_autoptr(ulp_spec) spec = spec_of("expr=sin(x device=cpu");
    ulp_error error;
    assert_int_equal(ulp_spec_set(spec, "max_ulp", "1", &error), ULP_BAD_INPUT);
    assert_contains(error.message, "did you mean --max-ulp?");
    assert_int_equal(ulp_spec_set(spec, "samples", "many", NULL), ULP_BAD_INPUT);
    assert_int_equal(ulp_spec_set(spec, "samples", NULL, NULL), ULP_BAD_INPUT);
    assert_refused(ulp_measure(context, spec, ULP_ACCURACY, &error), &error, ULP_BAD_INPUT, "expr");
    assert_refused(ulp_measure(context, NULL, ULP_ACCURACY, &error), &error, ULP_BAD_INPUT, "NULL");
    ulp_spec_set(spec, "device", "cuda:999", NULL);
    assert_refused(ulp_measure(context, spec, ULP_ACCURACY, &error), &error, ULP_ENVIRONMENT, "");
    assert_refused(ulp_result_read("/", &error), &error, ULP_BAD_INPUT, "/");
}

static void assert_verdict(const ulp_result *baseline, const ulp_result *current, int flags,
                           const char *verdict, bool passes) {
    ulp_error error;
    g_autoptr(ulp_result) comparison = ulp_compare(baseline, current, NULL, flags, &error);
    require(comparison, "%s", error.message);
    assert_string_equal(ulp_result_text(comparison, "gate", 0, "verdict"), verdict);
    assert_int_equal(ulp_result_passed(comparison), passes);
    assert_contains(ulp_result_summary(comparison), passes ? "Gate passed" : "Gate failed");
}

TEST(results_are_saved_read_and_gated) {
    static const char name[] = "tests/test_a.py::test_x[f16-2]#2";
    g_autoptr(ulp_context) context = ulp_context_new();
    g_autoptr(ulp_result) sound = sweep_square_root(context, 0);
    g_autoptr(ulp_result) flawed = sweep_square_root(context, 4);
    g_autoptr(ulp_result) other = ulp_result_renamed(sound, name, NULL);
    g_autofree char *folder = scratch_path("baseline");
    assert_int_equal(ulp_result_write(sound, folder, 0, NULL), ULP_OK);
    assert_int_equal(ulp_result_write(other, folder, 0, NULL), ULP_BAD_INPUT);
    assert_int_equal(ulp_result_write(other, folder, ULP_ADD | ULP_CHARTS, NULL), ULP_OK);

    g_autoptr(ulp_result) baseline = ulp_result_read(folder, NULL);
    g_autoptr(ulp_result) both = ulp_result_merge(flawed, other, NULL);
    assert_string_equal(ulp_result_text(baseline, "cases", 1, "name"), name);
    assert_verdict(baseline, sound, 0, "missing", false);
    assert_verdict(baseline, sound, ULP_SUBSET, "identical", true);
    assert_verdict(baseline, both, 0, "worse", false);

    g_autoptr(BenchRun) same = bench_run("gate '%s' '%s'", folder, folder);
    g_autoptr(BenchRun) repeated = bench_run("gate '%s' --device cpu", folder);
    assert_status(same, 0);
    assert_status(repeated, 2);
    assert_contains(repeated->err, "another program");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_op_gives_the_figures_of_the_command),
        cmocka_unit_test(one_wrong_result_of_a_function_is_found_and_no_library_is_named),
        cmocka_unit_test(a_function_that_keeps_its_own_results_can_be_searched),
        cmocka_unit_test(bad_input_is_an_error_with_a_message),
        cmocka_unit_test(results_are_saved_read_and_gated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
