// --library and --impl with shared libraries and bitcode: names, conventions, faults and the gate.
#include "harness/jit/libdevice.h"
#include "tests/support/bench.h"

#define EVAL "eval --device cpu --csv "
#define ACCURACY "accuracy --device cpu --no-charts --replace --out %s/out "

#define MUSL "/lib/x86_64-linux-musl/libc.so"
#define LIBCLC "/usr/lib/clc/nvptx64--nvidiacl.bc"

// It is linked without -lm, as small libraries often are. Its sinf calls its own cosf.
static const char source[] =
    "#include <fenv.h>\n#include <unistd.h>\n"
    "double exp(double), sqrt(double);\n"
    "float expf(float x) { return x == PLANTED ? 2.2f : exp(x); }\n"
    "float sqrtf(float x) { return sqrt(x); }\n"
    "float cosf(float x) { return 7; }\n"
    "float sinf(float x) { return cosf(x); }\n"
    "float logf(float x) { return x == 1.5f ? *(volatile float *)0 : 0; }\n"
    "float tanf(float x) { while (x == 1.5f) pause(); return 0; }\n"
    "float erff(float x) { if (x == 1.5f) fesetround(FE_UPWARD); return 0; }\n"
    "double twice(double x) { return x * 2.1; }\n"
    "float scale(float x, int n, float a) { return x * n + a; }\n"
    "void both(float x, float *s, float *d) { *s = x + 1; *d = x - 1; }\n"
    "float split(float x, float *d) { *d = x - 1; return x + 1; }\n"
    "typedef float V __attribute__((vector_size(16)));\n"
    "V _ZGVbN4v_negatef(V x) { return -x; }\n"
    "V _ZGVbN4v_logf(V x) { for (int i = 0; i < 4; i++) x[i] = logf(x[i]); return x; }\n"
    "V _ZGVbN4vv_fdimf(V x, V y) { return x - y; }\n";

static char *folder, *good, *planted;

static int build_libraries(void **state G_GNUC_UNUSED) {
    g_autofree char *path = scratch_file("small.c", source);
    folder = g_path_get_dirname(path);
    good = scratch_path("good.so");
    planted = scratch_path("planted.so.2");
    g_autoptr(BenchRun) run =
        bench_shell("cc -w -O1 -fno-builtin -shared -fPIC %s -DPLANTED=-1e30f -o %s &&\n"
                    "cc -w -O1 -fno-builtin -shared -fPIC %s -DPLANTED=0.75f -o %s",
                    path, good, path, planted);
    assert_status(run, 0);
    return 0;
}

static int free_names(void **state G_GNUC_UNUSED) {
    g_free(folder);
    g_free(good);
    g_free(planted);
    return 0;
}

static void assert_refused(BenchRun *taken, const char *cause) {
    g_autoptr(BenchRun) run = taken;
    assert_status(run, 2);
    assert_contains(run->err, cause);
}

// `bits` has the got_bits of each row, with spaces between them.
static void assert_got(BenchRun *taken, const char *bits) {
    g_autoptr(BenchRun) run = taken;
    assert_status(run, 0);
    g_auto(GStrv) rows = g_strsplit(bits, " ", 0);
    assert_int_equal(bench_rows(run), g_strv_length(rows));
    for (size_t i = 0; rows[i]; i++)
        assert_string_equal(bench_cell(run, i, "got_bits"), rows[i]);
}

TEST(a_symbol_comes_from_the_named_file_alone) {
    assert_got(bench_run(EVAL "--op sin --dtype f32,f16 --library %s --at 1", good),
               "0x40e00000 0x4700");
    assert_refused(bench_run(EVAL "--op exp --dtype f64 --library %s --at 1", good), "has no exp");
    assert_refused(bench_run(EVAL "--impl %s:exp --ref exp --at 1", good), "not itself define");
    assert_refused(bench_run(EVAL "--op sin,exp --library %s:sinf --at 1", good), "needs {op}");
    assert_refused(bench_run(EVAL "--expr x --library %s --at 1", good), "none of the ops");
    assert_refused(bench_run(EVAL "--op sin --library %s --fmad --at 1", good), "compiled already");
    g_autofree char *script = scratch_file("libm.so", "/* GNU ld script */ GROUP ( libm.so.6 )");
    assert_refused(bench_run(EVAL "--op sin --library %s --at 1", script), "linker script");
    assert_refused(bench_shell("head -c 999 %s >%s; \"$BENCH\" " EVAL
                               "--op sin --library %s --at 1",
                               good, script, script),
                   "truncated");
}

TEST(a_function_is_not_called_with_the_wrong_type) {
    assert_refused(bench_run(EVAL "--impl %s:twice --ref x --at 1", good), "takes a double");
    assert_refused(bench_run(EVAL "--impl %s:expf --ref x --dtype f64 --at 1", good),
                   "--dtype f32");
}

TEST(integers_scalars_pointers_and_vectors_are_passed) {
    assert_got(
        bench_run(EVAL "--impl %s:scale --ref x+a+0*y --arg y:i32 --scalar a=1 --at 2,-3", good),
        "0xc0a00000");
    assert_got(bench_run(EVAL "--impl %s:both --impl %s:split --ref s:=x+1 --ref d:=x-1 --at 3",
                         good, good),
               "0x40800000 0x40000000 0x40800000 0x40000000");
#ifdef __x86_64__
    assert_got(bench_run(EVAL
                         "--op fdim --dtype f32,bf16 --library '%s:_ZGVbN4{v}_{op}{f}' --at 5,1",
                         good),
               "0x40800000 0x4080");
#endif
}

// The workers write these inputs themselves: both signs, and no whole number of vectors of either.
TEST(a_long_sweep_gives_the_library_the_very_inputs_that_are_judged) {
#ifndef __x86_64__
    skip();
#endif
    g_autoptr(BenchRun) run = bench_run(ACCURACY "--csv --impl %s:_ZGVbN4v_negatef --ref -x "
                                                 "--range -0x1.000004p-126:0x1.000008p-126",
                                        folder, good);
    assert_status(run, 0);
    assert_string_equal(bench_cell(run, 0, "inputs"), "16777224");
    assert_string_equal(bench_cell(run, 0, "misrounded"), "0");
}

TEST(a_crash_a_hang_and_a_changed_mode_each_fail_their_own_case) {
    g_autoptr(BenchRun) run =
        bench_run(ACCURACY "--csv --op log,tan,erf,sqrt --library %s --range 1.49:1.51 --timeout 3",
                  folder, good);
    assert_status(run, 1);
    static const char *const causes[] = {"crashed", "did not end", "floating-point mode"};
    for (size_t i = 0; i < G_N_ELEMENTS(causes); i++) {
        assert_string_equal(bench_cell(run, i, "status"), "fail");
        assert_contains(bench_cell(run, i, "note"), causes[i]);
        assert_contains(bench_cell(run, i, "note"), "at x=0x1.800000p+0");
    }
    assert_string_equal(bench_cell(run, 3, "misrounded"), "0");
    assert_string_equal(bench_cell(run, 3, "bound"), "");
}

TEST(a_crash_of_a_vector_function_names_its_lane) {
#ifndef __x86_64__
    skip();
#endif
    g_autoptr(BenchRun) run =
        bench_run(ACCURACY "--csv --impl %s:_ZGVbN4v_logf --ref 'log(x)' --range 0x1.7ffffcp0:1.51",
                  folder, good);
    assert_status(run, 1);
    assert_contains(bench_cell(run, 0, "note"), "good.so failed");
    assert_contains(bench_cell(run, 0, "note"), "at x=0x1.800000p+0");
}

TEST(a_function_that_has_only_an_old_version_is_lacking) {
    g_free(scratch_file(
        "versions.c",
        "float seven(float x) { return 7; }\n"
        "float two(float x) { return 2; }\n"
        "asm(\".symver seven,logf@A; .symver seven,expf@A; .symver two,expf@@B\");\n"));
    g_free(scratch_file("versions.map", "A {}; B {} A;\n"));
    assert_got(bench_shell("cd %s; cc -shared -fPIC versions.c -o versions.so "
                           "-Wl,--version-script=versions.map &&\n"
                           "\"$BENCH\" " EVAL "--op exp --library versions.so --at 1",
                           folder),
               "0x40000000");
    assert_refused(bench_run(EVAL "--op log --library %s/versions.so --at 1", folder),
                   "has no log");
}

// The back end is loaded at the first call, so the library and all that it needs stay as they were.
TEST(the_gate_sees_a_change_in_what_a_library_loads_later) {
    g_free(scratch_file(
        "front.c", "#include <dlfcn.h>\n"
                   "float expf(float x) {\n"
                   "    static float (*back)(float);\n"
                   "    back = back ? back : dlsym(dlopen(\"./back.so\", RTLD_NOW), \"expf\");\n"
                   "    return back(x);\n"
                   "}\n"));
    g_autoptr(BenchRun) same = bench_shell(
        "cd %s; cp %s back.so; cc -shared -fPIC front.c -o front.so -Wl,--no-as-needed -lm &&\n"
        "\"$BENCH\" " ACCURACY "--op exp --library front.so --range 0.7:0.8 &&\n"
        "\"$BENCH\" gate out --device cpu",
        folder, good, folder);
    assert_status(same, 0);
    g_autoptr(BenchRun) worse =
        bench_shell("cd %s; cp %s back.so; \"$BENCH\" gate out --device cpu", folder, planted);
    assert_status(worse, 1);
    assert_contains(worse->out, "--at 0x1.800000p-1");
}

// Its error is in a stretch that the sample misses and the gate's sweep finds.
TEST(a_library_that_is_rebuilt_in_place_is_not_blamed_for_an_old_error) {
    g_autoptr(BenchRun) rebuilt =
        bench_shell("cd %s; cp %s live.so; \"$BENCH\" " ACCURACY
                    "--op exp --library live.so --range 0.7:0.8 --samples 1000 &&\n"
                    "echo >>live.so && \"$BENCH\" gate out --device cpu",
                    folder, planted, folder);
    assert_status(rebuilt, 0);
    assert_contains(rebuilt->out, "the old and the new code were swept");
    g_autoptr(BenchRun) broken =
        bench_shell("cd %s; cp %s live.so; \"$BENCH\" " ACCURACY
                    "--op exp --library live.so --range 0.7:0.8 --samples 1000 &&\n"
                    "cp %s live.so && \"$BENCH\" gate out --device cpu",
                    folder, good, folder, planted);
    assert_status(broken, 1);
    assert_contains(broken->out, "--at 0x1.800000p-1");
}

TEST(the_gate_finds_one_planted_input_and_notes_another_processor) {
    g_autoptr(BenchRun) first =
        bench_run(ACCURACY "--op exp --library %s --range 0.7:0.8", folder, good);
    assert_status(first, 0);
    g_autoptr(BenchRun) kept = bench_run("gate %s/out --device cpu", folder);
    assert_contains(kept->out, "library unchanged, so not swept");
    g_autoptr(BenchRun) worse = bench_run("gate %s/out --device cpu --library %s", folder, planted);
    assert_status(worse, 1);
    assert_contains(worse->out, "planted.so.2:expf --at 0x1.800000p-1");
    g_autoptr(BenchRun) same = bench_shell("sed -i '2s/ ([a-z0-9-]*)/ (older)/' %s/out/cases.csv\n"
                                           "\"$BENCH\" gate %s/out --device cpu --force",
                                           folder, folder);
    assert_status(same, 0);
    assert_contains(same->out, "(older), and this one on");
    g_autoptr(BenchRun) diff =
        bench_run("diff --device cpu --csv --op exp --library %s --against %s --range 0.7:0.8",
                  good, planted);
    assert_string_equal(bench_cell(diff, 0, "changed"), "1");
}

TEST(several_libraries_make_one_table_with_their_costs) {
    g_autoptr(BenchRun) run =
        bench_run("--device cpu --out %s/grid --op sqrt,asin --samples 1000 --library %s "
                  "--library libm.so.6",
                  folder, good);
    assert_status(run, 0);
    assert_contains(run->err, "good.so lacks, in f32: asin");
    require(g_regex_match_simple("op +good.so +libm.so.6\nsqrt f32 +(>=0.\\d+ \\(\\S+ ns\\) *){2}\n"
                                 "asin f32 +- +>=0",
                                 run->out, 0, 0),
            "%s", run->out);
    assert_contains(run->out, "\n>= is a lower bound. ns: one evaluation on a core.\n");
    g_autofree char *chart = scratch_path("grid/libraries.svg");
    assert_true(g_file_test(chart, G_FILE_TEST_EXISTS) || strstr(run->err, "no charts"));
}

TEST(libdevice_as_a_library_is_libdevice) {
    g_autoptr(Libdevice) installed = libdevice_find(NULL, NULL);
    g_autoptr(BenchRun) run =
        bench_run("diff --device cpu --csv --samples 5000 --op tgamma --library %s "
                  "--against-expr 'tgamma(x)'",
                  installed->path);
    assert_status(run, 0);
    assert_string_equal(bench_cell(run, 0, "changed"), "0");
}

static void skip_without(const char *path) {
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        skip();
}

// The inputs and errors are those that Gladman, Innocente, Mather, Ozaki and Zimmermann published.
TEST(musl_has_its_published_errors) {
    skip_without(MUSL);
    g_autoptr(BenchRun) erfc =
        bench_run(EVAL "--library " MUSL " --dtype f64 --op erfc --at 0x1.527f4fb0d9331p+0");
    assert_true(g_str_has_prefix(bench_cell(erfc, 0, "ulp"), "3.71"));
    g_autoptr(BenchRun) acosh =
        bench_run(ACCURACY "--library " MUSL " --dtype f64 --op acosh --samples 20000", folder);
    assert_contains(acosh->out, "a number in place of NaN for x in [-");
}

TEST(the_names_of_sleef_libmvec_and_libclc_are_found) {
    skip_without(LIBCLC);
    skip_without("/usr/lib/x86_64-linux-gnu/libsleef.so.3");
    g_autoptr(BenchRun) run = bench_run(
        ACCURACY "--op pow --dtype f64 --samples 1001 --range 0.5:2 --max-ulp 16 --library " LIBCLC
                 " --library libsleef.so.3 --library 'libsleef.so.3:Sleef_{op}d2_u10' --library "
                 "libmvec.so.1 --csv",
        folder);
    assert_status(run, 0);
    assert_int_equal(bench_rows(run), 4);
}

TEST(the_gate_never_loses_sight_of_the_new_library) {
    assert_script(
        "run() { bench accuracy --device cpu --no-charts --op exp --range 0.75:0.751 \"$@\"; };"
        "run --out own && run --library good.so --out moved && cp good.so next.so && "
        "bench gate own --library planted.so.2 --shard 1/2",
        2, "no case that it could take over");
    assert_script("bench gate moved --library next.so --update && cp planted.so.2 next.so && "
                  "bench gate moved",
                  1, "1 worse");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_symbol_comes_from_the_named_file_alone),
        cmocka_unit_test(a_function_is_not_called_with_the_wrong_type),
        cmocka_unit_test(integers_scalars_pointers_and_vectors_are_passed),
        cmocka_unit_test(a_long_sweep_gives_the_library_the_very_inputs_that_are_judged),
        cmocka_unit_test(a_crash_a_hang_and_a_changed_mode_each_fail_their_own_case),
        cmocka_unit_test(a_crash_of_a_vector_function_names_its_lane),
        cmocka_unit_test(a_function_that_has_only_an_old_version_is_lacking),
        cmocka_unit_test(the_gate_sees_a_change_in_what_a_library_loads_later),
        cmocka_unit_test(a_library_that_is_rebuilt_in_place_is_not_blamed_for_an_old_error),
        cmocka_unit_test(the_gate_finds_one_planted_input_and_notes_another_processor),
        cmocka_unit_test(several_libraries_make_one_table_with_their_costs),
        cmocka_unit_test(libdevice_as_a_library_is_libdevice),
        cmocka_unit_test(musl_has_its_published_errors),
        cmocka_unit_test(the_names_of_sleef_libmvec_and_libclc_are_found),
        cmocka_unit_test(the_gate_never_loses_sight_of_the_new_library),
    };
    return cmocka_run_group_tests(tests, build_libraries, free_names);
}
