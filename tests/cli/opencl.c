// --device opencl on PoCL: the main job, formulas, users' functions, launch shapes and the gate.
#include "harness/measure/subject/opencl/opencl.h"
#include "tests/support/bench.h"

#define POCL " --device opencl:pocl "
#define QUIETLY " --no-charts --replace --out out "

static void need_pocl(void) {
    g_autoptr(Workers) workers = workers_new(NULL);
    OpenclDevice *device = opencl_choose(workers, "opencl:pocl", NULL);
    bool found = device != NULL;
    g_free(device);
    g_clear_pointer(&workers, workers_free);
    if (!found)
        skip();
}

TEST(the_main_job_runs_under_the_bounds_of_opencl) {
    need_pocl();
    assert_script("bench --op exp --samples 3000 --sizes 1000 --widths 4" POCL QUIETLY
                  "&& cat out/accuracy.csv | grep 'cpu (opencl:pocl)' | grep ',pass,' &&\n"
                  "grep -c ',yes,' out/speed.csv && grep PoCL out/cases.csv",
                  0, ",3 ulp,");
    assert_script("bench accuracy --op exp --samples 3000 --max-ulp 0.4" POCL QUIETLY, 1,
                  "bench eval --op exp --device opencl:pocl --at");
    assert_script("bench accuracy --op half_sin --samples 3000" POCL QUIETLY, 0,
                  "8192 ulp for |x|");
    assert_script("bench doctor", 0, "vendor pocl");
}

// All of its steps are exact or correctly rounded, so the two compilers must give the same bits.
TEST(a_formula_means_what_it_does_on_the_cpu_device) {
    need_pocl();
    static const char *const flags[] = {
        "--expr 'f64(x)*(1/3) + f16_rz(y), x < y && !isnan(x) ? ldexp(x, y) : modf_fraction(y),"
        " (i32(x)/i32(y) + i32_rd(x)%i32(y) >> i32(y)) + ctz(i32(x)), remquo_quotient(x, y),"
        " frexp_exponent(y + 0.5)'",
        "--expr 'x*y + 0.1 - abs(x)' --dtype f16 --round-each",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        const char *at = "--csv --at 5.3337,2.7 --at -77.5,3.1 --at 1.5,40 --at -3,-1 --at 9,0.25";
        g_autoptr(BenchRun) ours = bench_run("eval --device cpu %s %s", flags[i], at);
        g_autoptr(BenchRun) theirs = bench_run("eval" POCL "%s %s", flags[i], at);
        assert_status(ours, 0);
        assert_status(theirs, 0);
        assert_true(bench_rows(ours) >= 5);
        for (size_t row = 0; row < bench_rows(ours); row++)
            assert_string_equal(bench_cell(theirs, row, "got_bits"),
                                bench_cell(ours, row, "got_bits"));
    }
}

// The OpenCL device writes these inputs itself: both signs, and no whole number of blocks of
// either.
TEST(a_long_sweep_gives_the_device_the_very_inputs_that_are_judged) {
    need_pocl();
    g_autofree char *out = scratch_path("long");
    g_autoptr(BenchRun) run = bench_run("accuracy --expr -x" POCL "--csv --no-charts --out %s "
                                        "--range -0x1.000004p-126:0x1.000008p-126",
                                        out);
    assert_status(run, 0);
    assert_string_equal(bench_cell(run, 0, "inputs"), "16777224");
    assert_string_equal(bench_cell(run, 0, "misrounded"), "0");
}

TEST(views_and_loops_are_verified) {
    need_pocl();
    static const char *const flags[] = {
        "--widths 16 --groups 3 --fetch strided,contiguous --scalar-in-memory",
        "--widths 4 --stride y=3 --offset x=1 --in-place",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        g_autofree char *out = scratch_path("out");
        g_autoptr(BenchRun) run =
            bench_run("speed --op axpy --sizes 1021 --blocks 128 --csv --no-charts "
                      "--replace --out %s" POCL "%s",
                      out, flags[i]);
        assert_status(run, 0);
        assert_int_equal(bench_rows(run), 2 - i);
        for (size_t row = 0; row < bench_rows(run); row++)
            assert_string_equal(bench_cell(run, row, "verified"), "yes");
    }
}

TEST(a_function_of_the_users_is_called_or_its_build_log_is_shown) {
    need_pocl();
    g_free(scratch_file("mine.cl", "// float old(float x) { return x; }\n"
                                   "static float twice(float x) { return 2 * x; }\n"
                                   "float mine(float x, float a, float *less) {\n"
                                   "    *less = x - a;\n"
                                   "    return twice(x) + SHIFT;\n"
                                   "}\n"));
    assert_script("bench eval --impl mine.cl -D SHIFT=1 --scalar a=3 --ref 's:=2*x+1' --ref d:=x-a "
                  "--at 5 --max-ulp 0" POCL,
                  0, "0x41300000");
    assert_script("bench eval --impl mine.cl:twice --ref 2*x --at 5" POCL, 2, "mine.cl:5:");
    assert_script("bench eval --impl mine.cl:twice -D SHIFT --ref 2*x --dtype f64 --at 5" POCL, 2,
                  "double twice(double)");
    assert_script("bench eval --impl mine.cl:twice -D SHIFT --ref 2*x --dtype f64 --at 5" POCL, 2,
                  "types that --dtype");
    assert_script("bench eval --impl mine.cl --ref x --at 5 --device cpu", 2,
                  "give --device opencl");
}

TEST(a_header_beside_the_file_comes_before_one_in_the_working_folder) {
    need_pocl();
    assert_script("mkdir 'own place' more; echo '#define K 3' > k.h\n"
                  "echo '#define K 2' > 'own place/k.h'; echo '#define M 8' > more/m.h\n"
                  "printf '#include \"k.h\"\\n#include \"m.h\"\\n"
                  "float f(float x) { return K * x + M; }' > 'own place/f.cl'\n"
                  "bench eval --impl 'own place/f.cl' -I more --ref 2*x+8 --at 1 --max-ulp 0" POCL,
                  0, "0x41200000");
}

TEST(a_kernel_that_crashes_fails_its_case_alone) {
    need_pocl();
    g_free(
        scratch_file("wild.cl", "float wild(float x) { return *(volatile global float *)8; }\n"));
    assert_script(
        "bench accuracy --impl wild.cl --op exp --ref 'exp(x)' --samples 3000" POCL QUIETLY, 1,
        "1 of 2 cases failed");
}

TEST(a_crash_names_its_input) {
    need_pocl();
    g_free(scratch_file(
        "once.cl",
        "float once(float x) { return x == 1.5f ? *(volatile global float *)8 : x; }\n"));
    assert_script(
        "bench accuracy --impl once.cl --ref x --range 0x1.7ffffap0:0x1.800006p0" POCL QUIETLY, 1,
        "at x=0x1.800000p+0");
}

// Only a header changes, so the source that the platform is given does not.
TEST(the_gate_measures_anew_and_keeps_opencl_apart) {
    need_pocl();
    g_free(scratch_file("gated.cl", "#include \"fault.h\"\n"
                                    "float gated(float x) { return x == FAULT ? 3 : 2 * x; }\n"));
    assert_script("echo '#define FAULT 7' > fault.h\n"
                  "bench accuracy --impl gated.cl --ref 2*x --range 1:1.001" POCL QUIETLY "&&\n"
                  "sed -i 's/PoCL/Older/' out/cases.csv && bench gate out",
                  0, "another platform's or version's");
    assert_script("echo '#define FAULT 1.0005f' > fault.h; bench gate out", 1,
                  "current   cpu (opencl:pocl)");
    assert_script("bench accuracy --op exp --samples 3000 --device cpu" QUIETLY
                  "&& bench gate out" POCL,
                  2, "was not measured through OpenCL");
}

// The sample misses the wrong input, which a hunt finds.
TEST(the_gate_hunts_a_sampled_function_only_if_it_has_changed) {
    need_pocl();
    g_free(scratch_file("rare.cl", "#include \"rare.h\"\n"
                                   "float rare(float x) { return x == RARE ? 3 : 2 * x; }\n"));
    assert_script(
        "echo '#define RARE 1.0051f' > rare.h\n"
        "bench accuracy --impl rare.cl --ref 2*x --range 1:1.01 --samples 100" POCL QUIETLY
        "&& bench gate out",
        0, "1 no worse");
    assert_script("echo '#define RARE 1.0052f' > rare.h; bench gate out", 1, "(1.0052)");
}

TEST(a_device_can_stand_beside_libraries_and_be_searched) {
    need_pocl();
    assert_script("bench accuracy --samples 3000 --library opencl:pocl --library "
                  "libm.so.6 --op all --dry-run",
                  0, "opencl:pocl lacks, in f32:");
    assert_script("bench diff --op exp --samples 3000 --against opencl:pocl", 1,
                  "--device opencl:pocl");
    assert_script("bench search --op exp --samples 20000" POCL QUIETLY, 0, "3 ulp");
}

TEST(what_a_device_lacks_is_refused_or_allowed_for) {
    OpenclDevice device = {.name = "small", .has_subnormals = true};
    Subject subject = {.formula = "exp(x)",
                       .arity = 1,
                       .input = &format_f32,
                       .output = &format_f32,
                       .scalar_names = (const char *[]){NULL},
                       .opencl = &device};
    assert_true(opencl_subject_check(&subject, NULL));
    assert_false(opencl_subject_may_flush(&subject));
    subject.formula = "half_exp(x)";
    assert_true(opencl_subject_may_flush(&subject));
    subject.formula = "exp(f64(x))";
    device.has_subnormals = false;
    assert_true(opencl_subject_may_flush(&subject));
    g_autoptr(GError) error = NULL;
    assert_false(opencl_subject_check(&subject, &error));
    assert_string_equal(error->message, "small has no f64");

    assert_script("bench eval --op half_exp --at 1 --device cpu", 2, "needs --device opencl");
    assert_script(
        "mkdir none; OCL_ICD_VENDORS=$PWD/none bench eval --op exp --at 1 --device opencl", 3,
        "no OpenCL");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_main_job_runs_under_the_bounds_of_opencl),
        cmocka_unit_test(a_formula_means_what_it_does_on_the_cpu_device),
        cmocka_unit_test(a_long_sweep_gives_the_device_the_very_inputs_that_are_judged),
        cmocka_unit_test(views_and_loops_are_verified),
        cmocka_unit_test(a_function_of_the_users_is_called_or_its_build_log_is_shown),
        cmocka_unit_test(a_header_beside_the_file_comes_before_one_in_the_working_folder),
        cmocka_unit_test(a_kernel_that_crashes_fails_its_case_alone),
        cmocka_unit_test(a_crash_names_its_input),
        cmocka_unit_test(the_gate_measures_anew_and_keeps_opencl_apart),
        cmocka_unit_test(the_gate_hunts_a_sampled_function_only_if_it_has_changed),
        cmocka_unit_test(a_device_can_stand_beside_libraries_and_be_searched),
        cmocka_unit_test(what_a_device_lacks_is_refused_or_allowed_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
