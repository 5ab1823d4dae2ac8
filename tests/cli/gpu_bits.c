// Other compilers' code gives on the CPU device what it gives on a GPU, or the case says that it
// may not.
#include "harness/jit/libdevice.h"
#include "harness/jit/source/toolkit.h"
#include "tests/support/bench.h"

#define KERNELS "tests/data/kernels/"

static void assert_gives(const char *arguments, const char *bits) {
    g_autoptr(BenchRun) run = bench_run("eval --device cpu --csv %s", arguments);
    assert_status(run, 0);
    assert_string_equal(bench_cell(run, 0, "got_bits"), bits);
}

TEST(ptx_is_run_as_ptxas_compiles_it) {
    assert_gives("--impl " KERNELS "t_by_255.ptx --ref x/255 --at 255", "0x3f800000");
    assert_gives("--impl " KERNELS "t_quotient.ptx --per-block 1024 --ref x/y-1 --at 3,3",
                 "0x33000000");
    assert_gives("--expr 'copysign(1,-x)' --at nan", "0x3f800000");
}

TEST(cuda_source_is_run_as_ptxas_compiles_it) {
    g_autofree char *nvrtc = nvrtc_find();
    if (!nvrtc)
        skip();
    g_autofree char *path = scratch_file(
        "scalars.cu",
        "__device__ float by_255(float x) { return x / 255.0f; }\n"
        "__device__ float difference(float x, float y, float z) { return x * y - z; }\n");
    g_autofree char *quotient =
        g_strdup_printf("--impl %s:by_255 --ref x/255 --fast-math --at 255", path);
    assert_gives(quotient, "0x3f800000");
    g_autofree char *difference = g_strdup_printf(
        "--impl %s:difference --ref 'x*y-z' --fmad --at 1.0002441,1.0002441,1.0004883", path);
    assert_gives(difference, "0x33800000");
}

TEST(ptx_says_that_another_libdevice_cannot_change_it) {
    g_autoptr(Libdevice) installed = libdevice_find(NULL, NULL);
    g_autoptr(BenchRun) run = bench_run("eval --device cpu --impl " KERNELS
                                        "t_by_255.ptx --ref x/255 --at 1 --libdevice %s",
                                        installed->path);
    assert_status(run, 0);
    assert_contains(run->err, "--libdevice changes nothing");
}

TEST(ptx_that_a_gpu_refuses_is_refused) {
    assert_script("bench eval --device cpu --impl $ROOT/" KERNELS
                  "invalid_ftz_f64.ptx --dtype f64 --ref x+x --at 1",
                  2, "line 10: add.rn.ftz.f64 is not valid PTX");
    assert_script("bench eval --device cpu --impl $ROOT/" KERNELS
                  "invalid_target.ptx --ref tanh --at 1",
                  2, "it needs .target sm_75");
}

TEST(a_doubt_is_in_the_note_column) {
    g_autofree char *out = scratch_path("doubt");
    g_autoptr(BenchRun) run =
        bench_run("accuracy --device cpu --dtype f64 --samples 100 --csv --out %s "
                  "--expr 'sure:=copysign(x,y)' --expr 'unsure:=copysign(1,x-y)'",
                  out);
    assert_string_equal(bench_cell(run, 0, "note"), "");
    assert_contains(bench_cell(run, 1, "note"),
                    "a GPU may give other bits: copysign.f64 on PTX line");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ptx_is_run_as_ptxas_compiles_it),
        cmocka_unit_test(cuda_source_is_run_as_ptxas_compiles_it),
        cmocka_unit_test(ptx_says_that_another_libdevice_cannot_change_it),
        cmocka_unit_test(ptx_that_a_gpu_refuses_is_refused),
        cmocka_unit_test(a_doubt_is_in_the_note_column),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
