// Limits in words, the published ones, and a user's file of them.
#include "harness/engine/plan/bounds_file.h"
#include "kernels/ops.h"
#include "tests/support/bench.h"

#include <math.h>

static Bound cuda(const char *op, const Format *format) {
    return bound_published(BOUNDS_CUDA, &(BoundQuery){op, .format = format});
}

static Bound opencl(const char *op, const Format *format) {
    return bound_published(BOUNDS_OPENCL, &(BoundQuery){op, .format = format});
}

// Whether an error passes where x and y are both `at`.
static bool passes(Bound bound, double at, double steps, double absolute) {
    Allowance allowance = limit_allowance(&bound.limit, at);
    return allowance_covers(&allowance, at, steps, steps, absolute, 1);
}

TEST(each_set_keeps_its_own_unit) {
    assert_string_equal(cuda("asin", &format_f32).words, "2 steps");
    assert_string_equal(cuda("tgamma", &format_f64).words, "10 steps");
    assert_string_equal(cuda("tgamma", &format_bf16).words, "1 step");
    assert_string_equal(cuda("sqrt", &format_f16).words, "0 steps");
    assert_string_equal(cuda("clz", &format_u64).words, "0 steps");
    assert_string_equal(opencl("sqrt", &format_f16).words, "1.5 ulp");
    assert_string_equal(opencl("div", &format_f32).words, "2.5 ulp");
    assert_string_equal(opencl("div", &format_f64).words, "0 steps");
    assert_string_equal(opencl("u32_rd", &format_f32).words, "0 steps");
    assert_false(opencl("add_rd", &format_f32).limit.given);
    assert_false(opencl("lgamma", &format_f32).limit.given);
    assert_false(opencl("sin", &format_bf16).limit.given);
    BoundQuery query = {"div", &format_f32, .approx_div = true};
    assert_string_equal(bound_published(BOUNDS_CUDA, &query).words, "2 steps");
    query.format = &format_f64;
    assert_string_equal(bound_published(BOUNDS_CUDA, &query).words, "0 steps");
}

TEST(cuda_bounds_every_op_but_three) {
    static const char *const unbounded[] = {"fast_pow", "fast_tan", "native_exp2", NULL};
    for (const Op *op = ops; op < ops + op_count; op++)
        for (const Format *const *format = format_all; *format; format++) {
            const char *name = op->function.name;
            if (!op_takes(op, *format))
                continue;
            require(cuda(name, *format).limit.given != g_strv_contains(unbounded, name), "%s",
                    name);
            Bound other = opencl(name, *format);
            assert_true(other.limit.given == g_ascii_isdigit(other.words[0]));
        }
}

TEST(ranges_end_where_they_are_published_to) {
    Bound j0 = cuda("j0", &format_f32), lgamma = cuda("lgamma", &format_f32);
    assert_true(passes(j0, -nextafter(8, 0), 9, 1) && !passes(j0, nextafter(8, 0), 10, 0));
    assert_true(passes(j0, -8, 1e6, 2.2e-6) && !passes(j0, 8, 1, 2.3e-6));
    assert_true(passes(lgamma, -2.264, 1e9, 1) && !passes(lgamma, -2.26, 7, 0));
    Bound sine = cuda("fast_sin", &format_f32), exp = cuda("fast_exp", &format_f32);
    assert_true(passes(sine, M_PI, 1e6, 3.5e-7) && !passes(sine, -M_PI, 1, 3.6e-7));
    assert_true(passes(sine, (float)M_PI, 1e9, 1));
    assert_true(passes(exp, -10, 13, 1) && !passes(exp, 10, 14, 1));
}

TEST(the_library_passes_what_the_bounds_imply) {
    g_autoptr(BenchRun) bessel = bench_run("accuracy --op y1 --dtype f16 --range 3000:3100 --csv");
    assert_status(bessel, 0);
    assert_true(g_ascii_strtod(bench_cell(bessel, 0, "max_steps"), NULL) > 1);
    g_autoptr(BenchRun) quotient = bench_run("accuracy --op fast_div --samples 8192 --csv");
    assert_status(quotient, 0);
    assert_string_not_equal(bench_cell(quotient, 0, "wrong_nan"), "0");
}

TEST(a_wrong_nan_fails_only_where_something_is_promised) {
    g_autofree char *path =
        scratch_file("any.csv", "op,dtype,bound\nm,f16,\"0 steps for x in [0, 2]; else any\"\n");
    static const char *const screens[] = {"", "--no-screen"};
    for (int i = 0; i < 4; i++) {
        g_autoptr(BenchRun) run =
            bench_run("accuracy --expr 'm:=x > %d ? nan : x' --ref x --dtype f16 --bounds %s %s",
                      2 - i % 2, path, screens[i / 2]);
        assert_status(run, i % 2);
    }
}

TEST(a_range_is_of_the_value_of_its_argument_in_any_type) {
    static const struct {
        const char *row, *flags;
        int status;
    } cases[] = {
        {"f32,\"0 steps for y in [1, 2]; else any\"", "--arg y:f16 --expr m:=x+y+1 --ref x+y", 1},
        {"f32,\"0 steps for y outside [1, 2]; else any\"", "--arg y:f16 --expr m:=x+y+1 --ref x+y",
         0},
        {"i32,\"0 steps for x in [1, 2]; else any\"", "--dtype i32 --expr m:=x+1 --ref x", 1},
        {"i32,0+1|x| steps", "--dtype i32 --expr m:=x+1 --ref x", 0},
        {"i32,0.011 rel", "--dtype i32 --expr m:=101*x --ref 100*x", 0},
        {"i32,0.009 rel", "--dtype i32 --expr m:=101*x --ref 100*x", 1},
        {"f32,\"0 steps for y in [1, 2]; else any\"", "--expr m:=x+1 --ref x", 2},
    };
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strconcat("op,dtype,bound\nm,", cases[i / 2].row, "\n", NULL);
        g_autofree char *path = scratch_file("ranged.csv", text);
        g_autoptr(BenchRun) run = bench_run("accuracy %s --range 1:2 --samples 64K --bounds %s %s",
                                            cases[i / 2].flags, path, i % 2 ? "--no-screen" : "");
        assert_status(run, cases[i / 2].status);
    }
}

TEST(a_fixed_number_of_steps_does_not_grow_with_another_term) {
    Bound bound;
    assert_true(bound_parse("1+1|x| steps", &bound, NULL));
    bound_allow_steps(&bound, 5);
    assert_true(passes(bound, 2, 5, 1) && !passes(bound, 2, 6, 1));
    assert_true(passes(bound, -9, 10, 1) && !passes(bound, -9, 11, 1));
    assert_true(bound_allowed_ulp(&bound.limit.inside, 2) == 5.5);
    assert_true(bound_allowed_ulp(&bound.limit.inside, 9) == 10.5);
}

TEST(added_limits_apply_everywhere_and_read_back) {
    Bound bound = cuda("j0", &format_f32), again, own = {0};
    bound_allow(&bound, 20, -1, 1e-3);
    assert_string_equal(bound.words,
                        "9 steps for |x| in [0, 8); else 2.2e-6 abs; or 20 ulp or 0.001 rel");
    assert_true(bound_parse(bound.words, &again, NULL));
    assert_true(passes(again, 1, 20, 1) && passes(again, 9, 20, 1) && !passes(again, 9, 21, 1));
    bound_allow(&own, INFINITY, 0, -1);
    assert_string_equal(own.words, "inf ulp or 0 abs");
    assert_true(passes(own, 0, 1e300, 1));
}

TEST(other_words_are_refused) {
    static const char *const texts[] = {"4",
                                        "ulp",
                                        "-1 ulp",
                                        "nan ulp",
                                        "4 ulp or",
                                        "2+1|x| ulp",
                                        "2+1|x| steps or 0+3|x| steps",
                                        "1 step more",
                                        "1 ulp for x in [0, 1]",
                                        "1 ulp for x in [1, 0]; else any"};
    Bound bound;
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        require(!bound_parse(texts[i], &bound, NULL), "'%s' was read", texts[i]);
}

// The bound's words, or the error's.
static void assert_file_gives(const char *text, const char *op, const char *expected) {
    g_autoptr(GError) error = NULL;
    g_autofree char *path = scratch_file("bounds.csv", text);
    g_autoptr(BoundsFile) file = bounds_file_read(path, &error);
    Bound bound;
    if (file && bounds_file_find(file, op, &format_f32, &bound, &error))
        assert_string_equal(bound.words, expected);
    else
        require(*expected && strstr(error->message, expected), "%s", error->message);
}

TEST(a_file_gives_each_case_its_bound) {
    static const char own[] = "Op;Dtype;Max ULP;atol;bound\r\nsin;f64;9;;\r\nsin;F32;2,5;1E-06;\r\n"
                              "add;f32;CR;;\r\nj0;f32;;;\"9 steps for x in [0, 8); else any\"\r\n";
    assert_file_gives(own, "sin", "2.5 ulp or 1e-06 abs");
    assert_file_gives(own, "add", "0 steps");
    assert_file_gives(own, "j0", "9 steps for x in [0, 8); else any");
    assert_file_gives(own, "cos", "");
    static const char vendor[] = "function,dtype,max_ulp_or_text\nerff,f32,2\n__logf,f32,3\n"
                                 "fabsf,f32,0\ndiv,f32,2 or so\n";
    assert_file_gives(vendor, "erf", "2 steps");
    assert_file_gives(vendor, "fast_log", "3 steps");
    assert_file_gives(vendor, "abs", "0 steps");
    assert_file_gives(vendor, "div", "line 5");
}

TEST(a_faulty_file_is_refused_by_cause) {
    assert_file_gives("op,dtype,limit\nsin,f32,1\n", "sin", "no column named max_ulp");
    assert_file_gives("op,dtype,max_ulp\n", "sin", "no bounds");
    assert_file_gives("op,dtype,max_ulp\nsin,float,1\n", "cos", "line 2: dtype");
    assert_file_gives("op,dtype,max_ulp\nsin,f32,-1\n", "sin", "0 or more");
    assert_file_gives("op,dtype,max_ulp\nsin,f32,1\nsinf,f32,2\n", "sin", "line 3: a second");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_set_keeps_its_own_unit),
        cmocka_unit_test(cuda_bounds_every_op_but_three),
        cmocka_unit_test(ranges_end_where_they_are_published_to),
        cmocka_unit_test(the_library_passes_what_the_bounds_imply),
        cmocka_unit_test(a_wrong_nan_fails_only_where_something_is_promised),
        cmocka_unit_test(a_range_is_of_the_value_of_its_argument_in_any_type),
        cmocka_unit_test(a_fixed_number_of_steps_does_not_grow_with_another_term),
        cmocka_unit_test(added_limits_apply_everywhere_and_read_back),
        cmocka_unit_test(other_words_are_refused),
        cmocka_unit_test(a_file_gives_each_case_its_bound),
        cmocka_unit_test(a_faulty_file_is_refused_by_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
