// --impl with a scalar function, `bench diff`, `bench ptx`, `bench doctor`, and bad libraries.
#include "harness/jit/libdevice.h"
#include "tests/support/bench.h"

static const char host_ir[] =
    "target triple = \"x86_64-pc-linux-gnu\"\n"
    "declare float @llvm.sin.f32(float)\n"
    "declare float @llvm.fmuladd.f32(float, float, float)\n"
    "declare float @expf(float)\n"
    "declare float @elsewhere(float)\n"
    "define float @wave(float %x) noinline optnone {\n"
    "  %s = call float @llvm.sin.f32(float %x)\n"
    "  %e = call float @expf(float %s)\n"
    "  %r = frem float %e, 0.25\n"
    "  ret float %r\n}\n"
    "define float @_Z6squaref(float %x) {\n"
    "  %r = call float @llvm.fmuladd.f32(float %x, float %x, float -1.0)\n"
    "  ret float %r\n}\n"
    "define half @scaled(half %x, half %a) {\n"
    "  %r = fmul half %x, %a\n"
    "  ret half %r\n}\n"
    "define float @open(float %x) {\n"
    "  %r = call float @elsewhere(float %x)\n"
    "  ret float %r\n}\n"
    "define float @extended(float %x) {\n"
    "  %w = fpext float %x to x86_fp80\n"
    "  %p = fdiv x86_fp80 %w, 0xK4000C90FDAA22168C235\n"
    "  %r = fptrunc x86_fp80 %p to float\n"
    "  ret float %r\n}\n";

static void assert_refused(BenchRun *taken, const char *cause) {
    g_autoptr(BenchRun) run = taken;
    assert_status(run, 2);
    assert_contains(run->err, cause);
    require(strchr(run->err, '\n')[1] == 0, "more than one line:\n%s", run->err);
}

static void assert_cell(BenchRun *taken, const char *column, const char *text) {
    g_autoptr(BenchRun) run = taken;
    assert_status(run, 0);
    assert_string_equal(bench_cell(run, 0, column), text);
}

#define DIFF "diff --device cpu --csv --samples 2000 "
#define EVAL "eval --device cpu --csv "

TEST(host_ir_gets_the_library_and_the_mode) {
    g_autofree char *path = scratch_file("host.ll", host_ir);
    static const char *const modes[] = {"", "--fast-math"};
    for (size_t i = 0; i < G_N_ELEMENTS(modes); i++)
        assert_cell(
            bench_run(DIFF "--expr 'fmod(exp(sin(x)),0.25)' --range -9:9 --against-impl %s:wave %s",
                      path, modes[i]),
            "changed", "0");
    assert_cell(bench_run(EVAL "--impl %s:square --ref 'x*x-1' --at 0x1.001p0", path), "got_bits",
                "0x3a000000");
    assert_cell(bench_run(EVAL "--impl %s:square --ref 'x*x-1' --at 0x1.001p0 --fmad", path),
                "got_bits", "0x3a000400");
    assert_cell(
        bench_run(EVAL "--impl %s:scaled --ref 'a*x' --scalar a=3 --dtype f16 --at 2", path),
        "got_bits", "0x4600");
}

TEST(a_file_with_a_byte_order_mark_and_crlf_is_the_same_file) {
    g_autofree char *path =
        scratch_file("saved.ll", "\xef\xbb\xbf"
                                 "define float @f(float %x) {\r\n  ret float %x\r\n}\r\n");
    assert_cell(bench_run(EVAL "--impl %s --ref x --at 2", path), "got_bits", "0x40000000");
}

TEST(a_kernel_is_the_same_code_whatever_ends_its_lines) {
    assert_script("cp \"$ROOT/tests/data/kernels/t_by_255.ptx\" lf.ptx && cp lf.ptx k.ptx && "
                  "bench accuracy --device cpu --impl k.ptx --ref x/255 --samples 2000 "
                  "--no-charts --quiet --out lines",
                  0, "");
    assert_script("sed 's/$/\\r/' lf.ptx >k.ptx && bench gate lines --device cpu --samples 2000", 0,
                  "PTX unchanged");
    assert_script("tr '\\n' '\\r' <lf.ptx >k.ptx && bench gate lines --device cpu --samples 2000",
                  0, "PTX unchanged");
}

TEST(ir_that_does_not_fit_is_named) {
    g_autofree char *path = scratch_file("host.ll", host_ir);
    assert_refused(bench_run("ptx --impl %s", path), "choose with FILE:SYMBOL");
    assert_refused(bench_run("ptx --impl %s:wav", path),
                   "no function wav; its functions: float wave(float)");
    assert_refused(bench_run("ptx --impl %s:wave --dtype f64", path), "need double f(double x)");
    assert_refused(bench_run("ptx --impl %s:open", path), "uses elsewhere");
    assert_refused(bench_run("ptx --impl %s:extended", path), "cannot compile");
    g_autofree char *broken = scratch_file("broken.ll", "\ndefine float @f(\n");
    assert_refused(bench_run("ptx --impl %s", broken), "line:3");
}

TEST(a_diff_counts_locates_and_fails) {
    const char *flags = "diff --device cpu --expr x --dtype f16 --against-expr 'x<2||x>=4?x:x+1'";
    g_autoptr(BenchRun) csv = bench_run("%s --csv", flags);
    assert_status(csv, 1);
    assert_true(g_str_has_prefix(
        csv->out, "op,dtype,inputs,changed,better,worse,first_x,max_ulp,against_max_ulp"));
    assert_contains(csv->out, "\nx,f16,65536,1024,1024,0,0x1.000p+1,0,513,");
    assert_contains(csv->err, "1024 with x in [2, 3.998]");
    assert_contains(csv->err, "bench eval --expr 'x<2||x>=4?x:x+1' --ref x --dtype f16 --at");
    assert_refused(bench_run("diff --op exp"), "--against");
    assert_refused(bench_run("diff --op exp --against-mode fast"), "unknown mode 'fast'");
    assert_refused(bench_run("diff --device cpu --op exp --against-expr x+y"), "uses y");
}

TEST(a_product_that_a_loop_could_hoist_is_fused_in_every_kernel) {
    static const char *const kernels[] = {"", "--width 4"};
    for (size_t i = 0; i < G_N_ELEMENTS(kernels); i++) {
        g_autoptr(BenchRun) run =
            bench_run("ptx --expr 'a*a+x' --scalar a=1.1 --fmad %s", kernels[i]);
        assert_contains(run->out, "fma.rn.f32");
        assert_null(strstr(run->out, "mul.rn.f32"));
    }
}

TEST(ptx_keeps_its_summary_off_standard_output) {
    g_autoptr(BenchRun) run = bench_run("ptx --op native_tanh --dtype f16 --width 2");
    assert_status(run, 0);
    assert_contains(run->out, "tanh.approx.f16x2");
    assert_contains(run->err, "approximate: 1 (1 tanh.approx.f16x2)");
    g_autoptr(BenchRun) ir = bench_run("ptx --op sqrt --ir");
    assert_contains(ir->out, "ptx_kernel void @apply");
    assert_refused(bench_run("ptx --op sin --arch sm_91"), "sm_90");
    assert_refused(bench_run("ptx --op native_tanh --dtype bf16 --arch sm_80"), "needs sm_90");
}

static char *installed_library(size_t *size) {
    g_autoptr(Libdevice) library = libdevice_find(NULL, NULL);
    char *bytes = NULL;
    require(library && g_file_get_contents(library->path, &bytes, size, NULL), "no libdevice");
    return bytes;
}

TEST(a_bad_library_is_one_line) {
    size_t size;
    g_autofree char *bytes = installed_library(&size);
    g_autofree char *path = scratch_path("library.bc");
    assert_refused(bench_run("ptx --op asin --libdevice %s", path), "No such file");
    assert_true(g_file_set_contents(path, "", 0, NULL));
    assert_refused(bench_run("ptx --op asin --libdevice %s", path), "empty");
    assert_true(g_file_set_contents(path, "some text", -1, NULL));
    assert_refused(bench_run("ptx --op asin --libdevice %s", path), "not LLVM bitcode");
    assert_true(g_file_set_contents(path, bytes, (gssize)size / 2, NULL));
    assert_refused(bench_run("ptx --op asin --libdevice %s", path), "truncated");
    memset(bytes + 1000, 0x5a, size - 2000);
    assert_true(g_file_set_contents(path, bytes, (gssize)size, NULL));
    assert_refused(bench_run("ptx --op asin --libdevice %s", path), "may be corrupt");
}

TEST(doctor_follows_the_order_of_the_search) {
    size_t size;
    g_autofree char *bytes = installed_library(&size);
    g_autofree char *home = scratch_path("cuda [1]");
    g_autofree char *folder = g_build_filename(home, "nvvm", "libdevice", NULL);
    g_autofree char *path = g_build_filename(folder, "libdevice.10.bc", NULL);
    assert_int_equal(g_mkdir_with_parents(folder, 0700), 0);
    assert_true(g_file_set_contents(path, bytes, (gssize)size, NULL));
    g_autoptr(BenchRun) run =
        bench_shell("CUDA_PATH='%s' CUDA_HOME='%s' \"$BENCH\" doctor --device cpu", folder, home);
    assert_status(run, 0);
    g_autofree char *hash = g_compute_checksum_for_data(G_CHECKSUM_SHA256, (guchar *)bytes, size);
    g_autofree char *choice = g_strdup_printf("using      %s\nSHA-256    %s\n", path, hash);
    assert_contains(run->out, choice);
    assert_contains(run->out, "Ready");
    assert_contains(run->err, "CUDA_PATH is set");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(host_ir_gets_the_library_and_the_mode),
        cmocka_unit_test(a_file_with_a_byte_order_mark_and_crlf_is_the_same_file),
        cmocka_unit_test(a_kernel_is_the_same_code_whatever_ends_its_lines),
        cmocka_unit_test(ir_that_does_not_fit_is_named),
        cmocka_unit_test(a_diff_counts_locates_and_fails),
        cmocka_unit_test(a_product_that_a_loop_could_hoist_is_fused_in_every_kernel),
        cmocka_unit_test(ptx_keeps_its_summary_off_standard_output),
        cmocka_unit_test(a_bad_library_is_one_line),
        cmocka_unit_test(doctor_follows_the_order_of_the_search),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
