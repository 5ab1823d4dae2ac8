// --impl with C and CUDA source: compilers, names, headers, macros, and the library that is used.
#include "harness/jit/libdevice.h"
#include "harness/jit/source/cxx_name.h"
#include "harness/jit/source/toolkit.h"
#include "tests/support/bench.h"

#define EVAL "eval --device cpu --csv "

static void skip_without(char *(*find)(void)) {
    char *path = find();
    bool is_missing = !path;
    g_free(path);
    if (is_missing)
        skip();
}

static void assert_refused(BenchRun *taken, const char *cause) {
    g_autoptr(BenchRun) run = taken;
    assert_status(run, 2);
    assert_contains(run->err, cause);
}

static void assert_got(BenchRun *taken, const char *bits) {
    g_autoptr(BenchRun) run = taken;
    assert_status(run, 0);
    assert_string_equal(bench_cell(run, 0, "got_bits"), bits);
}

static void assert_prints(BenchRun *taken, int status, const char *text) {
    g_autoptr(BenchRun) run = taken;
    assert_status(run, status);
    assert_contains(run->out, text);
}

TEST(a_symbol_fits_the_names_that_people_write) {
    static const char symbol[] = "_ZN3ops4siluI6__halfEEvPT_i";
    g_autofree char *name = cxx_name(symbol);
    assert_string_equal(name, "ops::silu<__half>");
    assert_int_equal(cxx_name_fit(symbol, "ops::silu< half >"), FIT_WHOLE);
    assert_int_equal(cxx_name_fit(symbol, "ops::silu<__half>(__half *, int)"), FIT_WHOLE);
    assert_int_equal(cxx_name_fit(symbol, "silu"), FIT_SHORT);
    assert_int_equal(cxx_name_fit(symbol, "ops::silu<float>"), FIT_NONE);
    assert_int_equal(cxx_name_fit(symbol, "ilu"), FIT_NONE);
    assert_int_equal(cxx_name_fit("_ZN12_GLOBAL__N_11kEPf", "k"), FIT_WHOLE);
}

TEST(a_ptx_kernel_goes_by_its_cxx_name) {
    g_autofree char *path = scratch_file(
        "named.ptx",
        ".version 8.0\n.target sm_90\n.address_size 64\n"
        ".entry _Z1kIfEvPT_S1_i(.param .u64 x, .param .u64 y, .param .u32 n) { ret; }\n"
        ".entry _Z1kIdEvPT_S1_i(.param .u64 x, .param .u64 y, .param .u32 n) { ret; }\n");
    assert_prints(bench_run("ptx --impl '%s:k<double>'", path), 0, "Launched as _Z1kIdEvPT_S1_i");
    assert_refused(bench_run("ptx --impl %s:k", path), "FILE:SYMBOL: k<float>, k<double>");
}

TEST(c_is_compiled_with_its_headers_and_macros) {
    g_autofree char *header = scratch_file("factor.h", "#define FACTOR (BASE + 1)\n");
    g_autofree char *folder = g_path_get_dirname(header);
    g_autofree char *path = scratch_file(
        "mine.c", "\xef\xbb\xbf#include <math.h>\r\n#include <stdio.h>\r\n#include <factor.h>\r\n"
                  "static inline float root(float x) { return FACTOR * sqrtf(x); }\r\n"
                  "int main(void) { return puts(\"host code\"); }\r\n");
    assert_got(bench_run(EVAL "--impl %s:root -I %s -DBASE=2 --ref x --at 4", path, folder),
               "0x40c00000");
    assert_refused(bench_run("ptx --impl %s:root", path), "mine.c:4:");
    assert_refused(bench_run("ptx --impl %s:rot -D BASE", path), "float root(float)");
    assert_refused(bench_run("ptx --op sin -D BASE"), "-I and -D are for");
    assert_refused(bench_run("ptx --impl %s -I %s", path, header), "not a folder");
}

TEST(a_changed_header_is_changed_code_in_a_copy_of_the_project) {
    skip_without(nvcc_find);
    g_autofree char *top = scratch_path("it's $HOME");
    g_autofree char *quoted = g_shell_quote(top);
    assert_prints(
        bench_shell(
            "set -e; bench=$(realpath \"$BENCH\"); mkdir -p %s/old/{src,.git}; cd %s/old\n"
            "echo '#define SHIFT 0' >shift.h\n"
            "printf '#include <shift.h>\\n__device__ float f(float x) { return x + ADD; }' "
            ">src/f.cu\n"
            "$bench accuracy --device cpu --impl src/f.cu:f -I \"$PWD\" -D 'ADD=(0, SHIFT)' "
            "--ref x --range 1:1.001 --no-charts --out base >/dev/null\n"
            "cp -r ../old ../new; cd ../new; $bench gate base --device cpu >/dev/null\n"
            "echo '#define SHIFT 1' >shift.h; $bench gate base --device cpu",
            quoted, quoted),
        1, "worse");
}

static const char project[] =
    "#include <algorithm>\n#include <assert.h>\n#include <cstdint>\n#include <cuda_fp16.h>\n"
    "#define N 3\n"
    "namespace ops {\n"
    "template <class T> __device__ T soft(const T &x) { return (float)x / (1 + fabsf(x)); }\n"
    "template <class T> static __global__ void twice(const T *x, T *y, int n) {\n"
    "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
    "    if (i < n) y[i] = x[i] + x[i];\n"
    "} }\n"
    "__device__ uint64_t next(uint64_t x) { return x + 1; }\n"
    "int main() { return std::max(1, 2); }\n";

TEST(nvcc_takes_host_code_templates_and_kernels) {
    skip_without(nvcc_find);
    g_autofree char *path = scratch_file("project.cu", project);
    assert_got(bench_run(EVAL "--impl '%s:ops::soft<float>' --ref x --at 1", path), "0x3f000000");
    assert_got(bench_run(EVAL "--impl '%s:ops::twice<half>' --dtype f16 --ref x --at 1", path),
               "0x4000");
    assert_prints(bench_run("ptx --impl %s:next --dtype u64", path), 0, "add.s64");
    assert_refused(bench_run("ptx --impl %s:sof", path),
                   "no function sof; its functions: next, soft; its kernels: twice");
}

TEST(further_results_come_through_pointers_and_references) {
    static const char *const sources[][2] = {
        {"pair.c", "void pair(float x, float *s, float *d) { *s = x + 1; *d = x - 1; }"},
        {"pair.cu", "__device__ float pair(float x, float &d) { d = x - 1; return x + 1; }"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        if (i > 0)
            skip_without(nvrtc_find);
        g_autofree char *path = scratch_file(sources[i][0], sources[i][1]);
        g_autoptr(BenchRun) run =
            bench_run(EVAL "--impl %s:pair --dtype f16 --ref s:=x+1 --ref d:=x-1 --at 3", path);
        assert_status(run, 0);
        assert_string_equal(bench_cell(run, 0, "got_bits"), "0x4400");
        assert_string_equal(bench_cell(run, 1, "got_bits"), "0x4000");
    }
}

static const char scalars[] =
    "__device__ float library_call(float x) { return asinhf(x); }\n"
    "__device__ float difference(float x, float y, float z) { return x * y - z; }\n";

TEST(a_file_is_fused_as_nvcc_fuses_it_only_under_fmad) {
    skip_without(nvrtc_find);
    g_autofree char *path = scratch_file("scalars.cu", scalars);
    assert_got(bench_run(EVAL "--impl %s:difference --ref 'x*y-z' "
                              "--at 1.0002441,1.0002441,1.0004883",
                         path),
               "0x00000000");
    assert_got(bench_run(EVAL "--impl %s:difference --ref 'x*y-z' --fmad "
                              "--at 1.0002441,1.0002441,1.0004883",
                         path),
               "0x33800000");
}

// A damaged copy shows that nvcc reads it. An older version, where one was fetched, shows its bits.
TEST(nvcc_uses_the_library_that_is_named) {
    skip_without(nvcc_find);
    g_autoptr(Libdevice) installed = libdevice_find(NULL, NULL);
    g_autofree char *old = g_build_filename(g_get_user_cache_dir(), "ulpbench/libdevice/12.9.86",
                                            "libdevice.10.bc", NULL);
    g_autofree char *path = scratch_file("scalars.cu", scalars);
    g_autofree char *damaged = scratch_path("damaged.bc");
    g_autoptr(BenchRun) run =
        bench_shell("cp '%s' %s; head -c 9999 /dev/zero | dd of=%s bs=1 seek=999 conv=notrunc\n"
                    "\"$BENCH\" ptx --impl %s:library_call --libdevice %s",
                    installed->path, damaged, damaged, path, damaged);
    assert_int_not_equal(run->status, 0);
    assert_contains(run->err, "nvcc cannot compile");
    if (g_file_test(old, G_FILE_TEST_EXISTS))
        assert_prints(bench_run("diff --device cpu --csv --samples 20000 --op asinh --libdevice %s "
                                "--against-impl %s:library_call",
                                old, path),
                      0, ",20000,0,");
}

// A Python environment as pip lays out CUDA 12, whose nvcc cannot run.
static char *nvrtc_environment(void) {
    g_autofree char *nvrtc = nvrtc_find();
    g_autofree char *top = scratch_path("environment");
    g_autoptr(BenchRun) run = bench_shell(
        "set -e; from=$(dirname '%s'); to=%s/lib/python3.9/site-packages/nvidia\n"
        "mkdir -p %s/bin $to/cuda_nvrtc/lib $to/cuda_runtime; ln -sf /bin/false %s/bin/nvcc\n"
        "ln -sf \"$from\"/libnvrtc*.so.* $to/cuda_nvrtc/lib\n"
        "ln -sfn \"$(dirname \"$(find -L \"$from\"/{..,../..,../../cuda_runtime}/include "
        "-maxdepth 1 -name cuda_fp16.h -print -quit)\")\" $to/cuda_runtime/include",
        nvrtc, top, top, top);
    assert_status(run, 0);
    return g_strdup_printf(
        "env -u CUDA_PATH -u CUDA_HOME -u CONDA_PREFIX VIRTUAL_ENV=%s \"$BENCH\"", top);
}

TEST(nvrtc_alone_compiles_plain_files_and_owns_up_to_its_library) {
    skip_without(nvrtc_find);
    g_autofree char *bench = nvrtc_environment();
    g_autofree char *path = scratch_file(
        "mine.cu", "#include <math.h>\n#include <cstdio>\n#include <cfloat>\n"
                   "#include <cuda_fp16.h>\n"
                   "static_assert(M_SQRT1_2 > 0.707 && 1 + FLT_EPSILON == 1.0000001f);\n"
                   "double f(double x) { return sin(x); }\n"
                   "float f(float x) { return x * x - 1; }\n"
                   "__global__ void apply(float *x, float *y, int n) { *y = *x; }\n");
    assert_got(bench_shell("%s " EVAL "--impl %s --ref x --at 0x1.001p0 --fmad", bench, path),
               "0x3a000400");
    assert_prints(bench_shell("%s ptx --impl %s:apply", bench, path), 0, "Launched as _Z5apply");
    assert_refused(bench_shell("%s ptx --impl %s:f --ref x+y", bench, path), "wrong signature");

    g_autofree char *out = scratch_path("results");
    g_autoptr(BenchRun) run =
        bench_shell("%s accuracy --device cpu --impl %s:f --ref x --samples 100 --no-charts "
                    "--out %s && cat %s/cases.csv",
                    bench, path, out, out);
    assert_status(run, 0);
    assert_contains(run->out, ",NVRTC ");
    assert_null(strstr(run->out, "libdevice.10.bc"));
    g_autoptr(Libdevice) installed = libdevice_find(NULL, NULL);
    assert_refused(bench_shell("%s ptx --impl %s:f --libdevice %s", bench, path, installed->path),
                   "--libdevice cannot apply");
}

TEST(a_file_may_leave_out_device_and_its_errors_have_their_line) {
    skip_without(nvrtc_find);
    g_autofree char *path = scratch_file("plain.cu", "float f(float x) { return x + x; }\n");
    assert_got(bench_run(EVAL "--impl %s:f --ref x --at 1", path), "0x40000000");
    g_autofree char *broken = scratch_file("broken.cu", "\nfloat f(float x) { return y; }\n");
    assert_refused(bench_run("ptx --impl %s:f", broken), "broken.cu(2)");
}

TEST(nvrtc_takes_the_header_beside_the_file) {
    skip_without(nvrtc_find);
    assert_script("mkdir own more; echo '#define K 3' | tee k.h > more/k.h\n"
                  "echo '#define K uint8_t(2)' > own/k.h\n"
                  "printf '#include <stdint.h>\\n#include \"k.h\"\\n"
                  "float f(float x) { return K * x; }' > own/f.cu\n"
                  "bench " EVAL "--impl own/f.cu:f -I more --ref 2*x --at 1 --max-ulp 0",
                  0, "0x40000000");
}

TEST(a_wheel_finds_the_libdevice_beside_it) {
    g_autoptr(Libdevice) installed = libdevice_find(NULL, NULL);
    g_autofree char *top = scratch_path("packages");
    assert_prints(
        bench_shell(
            "set -e; mkdir -p %s/{ulpbench,ulpbench-1.dist-info,nvidia/cu13/nvvm/libdevice}\n"
            "cp '%s' %s/nvidia/cu13/nvvm/libdevice/libdevice.10.bc; cp \"$BENCH\" "
            "%s/ulpbench/bench\n"
            "env -u CUDA_PATH -u CUDA_HOME -u CONDA_PREFIX -u VIRTUAL_ENV %s/ulpbench/bench "
            "doctor --device cpu | grep ^using",
            top, installed->path, top, top, top),
        0, "packages/nvidia/cu13");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_symbol_fits_the_names_that_people_write),
        cmocka_unit_test(a_ptx_kernel_goes_by_its_cxx_name),
        cmocka_unit_test(c_is_compiled_with_its_headers_and_macros),
        cmocka_unit_test(a_changed_header_is_changed_code_in_a_copy_of_the_project),
        cmocka_unit_test(nvcc_takes_host_code_templates_and_kernels),
        cmocka_unit_test(further_results_come_through_pointers_and_references),
        cmocka_unit_test(a_file_is_fused_as_nvcc_fuses_it_only_under_fmad),
        cmocka_unit_test(nvcc_uses_the_library_that_is_named),
        cmocka_unit_test(nvrtc_alone_compiles_plain_files_and_owns_up_to_its_library),
        cmocka_unit_test(a_file_may_leave_out_device_and_its_errors_have_their_line),
        cmocka_unit_test(nvrtc_takes_the_header_beside_the_file),
        cmocka_unit_test(a_wheel_finds_the_libdevice_beside_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
