// Scoring arrays in memory through the public header.
#include "tests/support/library.h"

#include <math.h>

enum { COUNT = 1000 };

static ulp_result *check(const char *keys, const ulp_array *arrays, size_t count,
                         ulp_error *error) {
    g_autoptr(ulp_context) context = ulp_context_new();
    g_autoptr(ulp_spec) spec = spec_of(keys);
    size_t array_count = 0;
    while (arrays[array_count].name)
        array_count++;
    return ulp_check(context, spec, arrays, array_count, count, error);
}

static ulp_result *checked(const char *keys, const ulp_array *arrays, size_t count) {
    ulp_error error;
    ulp_result *result = check(keys, arrays, count, &error);
    require(result, "%s", error.message);
    return result;
}

TEST(arrays_of_any_names_types_and_strides_are_scored_and_faults_have_an_index) {
    struct {
        float gate, got;
    } rows[COUNT];
    const uint16_t three_in_bf16 = 0x4040;
    for (int i = 0; i < COUNT; i++) {
        rows[i].gate = (float)i;
        rows[i].got = 3 * (float)i;
    }
    rows[700].got += 5 * 0x1p-12f;
    rows[17].got = NAN;
    const ulp_array arrays[] = {{"got", "f32", &rows[0].got, sizeof rows[0]},
                                {"gate", "f32", &rows[0].gate, sizeof rows[0]},
                                {"up", "bf16", &three_in_bf16, 0},
                                {0}};
    g_autoptr(ulp_result) result = checked("ref=gate*up max-ulp=2", arrays, COUNT);
    assert_false(ulp_result_passed(result));
    assert_string_equal(accuracy_cell(result, "max_ulp"), "5");
    assert_string_equal(accuracy_cell(result, "worst_index"), "700");
    assert_string_equal(ulp_result_text(result, "faults", 0, "index"), "17");
    assert_contains(ulp_result_summary(result),
                    "at gate = 17, up = 3 (index 17): got nan, want 51");
    assert_null(strstr(ulp_result_summary(result), "bench eval"));
}

TEST(an_array_of_higher_precision_is_a_reference) {
    const double want[] = {1 + 0x1p-25, 0x1p-140, -INFINITY, NAN, 3};
    const float got[] = {1, 0, -INFINITY, NAN, 3 + 0x1p-22f}, x[] = {5, 6, 7, 8, 9};
    const ulp_array arrays[] = {{"x", "f32", x, sizeof *x},
                                {"want", "f64", want, sizeof *want},
                                {"got", "f32", got, sizeof *got},
                                {0}};
    g_autoptr(ulp_result) plain = checked("", arrays, 5);
    g_autoptr(ulp_result) flushed = checked("ftz max-ulp=1", arrays + 1, 5);
    assert_string_equal(accuracy_cell(plain, "max_ulp"), "512");
    assert_string_equal(accuracy_cell(plain, "worst_x"), "0x1.800000p+2");
    assert_string_equal(accuracy_cell(plain, "misrounded"), "2");
    assert_true(ulp_result_passed(flushed));
    assert_string_equal(accuracy_cell(flushed, "max_ulp"), "1");
    assert_string_equal(accuracy_cell(flushed, "worst_index"), "4");
}

// More than one batch, which a device screens.
TEST(the_index_is_found_in_a_long_array) {
    const size_t count = (1 << 20) + 5, wrong = count - 2;
    g_autofree float *x = g_new(float, count), *got = g_new(float, count);
    for (size_t i = 0; i < count; i++)
        got[i] = sqrtf(x[i] = (float)i);
    got[wrong] = nextafterf(nextafterf(got[wrong], 0), 0);
    const ulp_array arrays[] = {{"x", "f32", x, sizeof *x}, {"got", "f32", got, sizeof *got}, {0}};
    g_autoptr(ulp_result) result = checked("op=sqrt", arrays, count);
    assert_string_equal(accuracy_cell(result, "misrounded"), "1");
    assert_true(ulp_result_number(result, "accuracy", 0, "worst_index") == (double)wrong);
}

TEST(arrays_that_do_not_suit_the_reference_are_refused) {
    const double values[] = {0};
    const ulp_array got = {"got", "f32", values, 0}, x = {"x", "f32", values, 0};
    const struct {
        const char *keys;
        ulp_array arrays[4];
        const char *message;
    } refusals[] = {
        {"op=pow", {got, x}, "needs an array called y"},
        {"op=sin", {got, x, {"bias", "f32", values, 0}}, "does not use the array bias"},
        {"op=sin", {got, x, x}, "two arrays are called x"},
        {"op=sin", {x}, "give the results"},
        {"op=sin", {got, {"x", "f31", values, 0}}, "f31"},
        {"op=sin dtype=f16", {got, x}, "give no dtype"},
        {"op=sin", {got, x, {"want", "f64", values, 0}}, "not both"},
        {"", {got, {"want", "f16", values, 0}}, "more precise"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++) {
        ulp_error error;
        assert_refused(check(refusals[i].keys, refusals[i].arrays, 1, &error), &error,
                       ULP_BAD_INPUT, refusals[i].message);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arrays_of_any_names_types_and_strides_are_scored_and_faults_have_an_index),
        cmocka_unit_test(an_array_of_higher_precision_is_a_reference),
        cmocka_unit_test(the_index_is_found_in_a_long_array),
        cmocka_unit_test(arrays_that_do_not_suit_the_reference_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
