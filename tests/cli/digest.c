// `bench digest`, and the CPU device against the digests that were recorded on a GPU.
#include "harness/files/table.h"
#include "harness/jit/libdevice.h"
#include "kernels/ops.h"
#include "tests/support/bench.h"

#include <llvm/Config/llvm-config.h>

#define GPU_DIGESTS "tests/data/gpu-digests.csv"

// Repeats the rows of a recorded file that an awk condition chooses.
static void assert_cpu_repeats(const char *path, const char *condition, size_t at_least) {
    g_autofree char *part = scratch_path("part.csv");
    g_autoptr(BenchRun) run =
        bench_shell("grep -q '^# device NVIDIA' %s && awk -F, '/,digest$/ || (%s)' %s >'%s' && "
                    "\"$BENCH\" digest --repeat '%s' --device cpu --csv",
                    path, condition, path, part, part);
    assert_status(run, 0);
    assert_true(bench_rows(run) >= at_least);
}

TEST(instructions_give_the_bits_of_a_gpu) {
    assert_cpu_repeats("tests/data/instruction-digests.csv", "$3 <= 2^23", 457);
}

static bool recording_has(const char *part) {
    g_autofree char *text = NULL;
    return g_file_get_contents(GPU_DIGESTS, &text, NULL, NULL) && strstr(text, part);
}

static bool libdevice_is_the_recorded_one(void) {
    g_autoptr(Libdevice) library = libdevice_find(&(Observer){0}, NULL);
    return library && recording_has(library->sha256);
}

// The ops that call no library, as an awk condition. The caller frees it.
static char *built_in_ops(void) {
    GString *condition = g_string_new("0");
    for (const Op *op = ops; op < ops + op_count; op++)
        if (op->lowering == LOWER_BUILT_IN)
            g_string_append_printf(condition, " || $1 == \"%s\"", op->function.name);
    return g_string_free(condition, false);
}

// Another libdevice may give other bits, but not for the ops that never call it.
TEST(ops_give_the_bits_of_a_gpu) {
    bool same_library = libdevice_is_the_recorded_one();
    g_autofree char *chosen = same_library ? g_strdup("1") : built_in_ops();
    // Which products are contracted is LLVM's choice.
    bool same_llvm = recording_has("# llvm " G_STRINGIFY(LLVM_VERSION_MAJOR) ".");
    g_autofree char *condition =
        g_strdup_printf("$4 == 2^16 && (%s) && %s && ++n %% %d == 0", chosen,
                        same_llvm ? "1" : "$3 !~ /fmad|fast-math/", same_library ? 29 : 3);
    assert_cpu_repeats(GPU_DIGESTS, condition, 50);
}

TEST(the_digest_is_that_of_accuracy) {
    const char *flags = "--op pow --dtype f64 --samples 1000 --seed 5 --device cpu --csv";
    g_autofree char *out = scratch_path("results");
    g_autoptr(BenchRun) digest = bench_run("digest %s", flags);
    g_autoptr(BenchRun) accuracy = bench_run("accuracy %s --no-charts --out '%s'", flags, out);
    assert_status(digest, 0);
    assert_true(
        g_str_has_prefix(digest->out, "op,dtype,mode,inputs,digest\npow,f64,default,1000,"));
    assert_string_equal(bench_cell(digest, 0, "digest"), bench_cell(accuracy, 0, "digest"));
}

TEST(saved_digests_are_repeated_and_a_changed_one_fails) {
    g_autofree char *path = scratch_path("saved.csv");
    g_autoptr(BenchRun) saved =
        bench_run("digest --op exp,sqrt --dtype f16 --ftz --device cpu --save '%s'", path);
    assert_status(saved, 0);
    g_autoptr(BenchRun) same = bench_run("digest --repeat '%s' --device cpu", path);
    assert_status(same, 0);
    assert_contains(same->out, "cpu gives all 2 digests");
    g_autoptr(BenchRun) changed =
        bench_shell("grep -qx '# device cpu' '%s' && sed -i s/^exp,/log,/ '%s' && "
                    "\"$BENCH\" digest --repeat '%s' --device cpu",
                    path, path, path);
    assert_status(changed, 1);
    assert_contains(changed->out, "log f16 ftz, 65536 inputs");
    assert_contains(changed->out, "1 of 2 digests differ");
}

TEST(what_cannot_be_repeated_is_refused) {
    static const char *const rows[][2] = {
        {"", "no rows"},
        {"sine,f32,default,,,10,", "line 2: unknown op"},
        {"all,f32,default,,,10,", "one function"},
        {"sin,f32,quick,,,10,", "mode"},
        {"sin,f32,default,,,0,", "inputs"},
        {"sin,f32,default,,,10,12345", "digest"},
        {",,,rcp.f32 a; trap; rcp.f32,,10,", "instruction"},
        {",,,rcp.approx.f32,512,8388608,", "binade"},
        {",,,cube.f32,,10,", "cube"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *text =
            g_strconcat("op,dtype,mode,instruction,binade,inputs,digest\n", rows[i][0], "\n", NULL);
        g_autofree char *path = scratch_file("bad.csv", text);
        g_autoptr(BenchRun) run = bench_run("digest --repeat '%s' --device cpu", path);
        assert_status(run, 2);
        assert_contains(run->err, rows[i][1]);
    }
    g_autofree char *path = scratch_path("unsaved.csv");
    g_autoptr(BenchRun) seeded =
        bench_run("digest --op sin --samples 9 --seed 2 --save '%s'", path);
    assert_status(seeded, 2);
    assert_false(g_file_test(path, G_FILE_TEST_EXISTS));
    g_autoptr(BenchRun) both = bench_run("digest --op sin --repeat '%s'", path);
    assert_status(both, 2);
    assert_contains(both->err, "not --op");
}

TEST(the_self_test_needs_a_gpu) {
    g_autoptr(BenchRun) run = bench_shell("CUDA_VISIBLE_DEVICES= \"$BENCH\" doctor --self-test");
    assert_status(run, 3);
    assert_contains(run->err, "needs a GPU");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(instructions_give_the_bits_of_a_gpu),
        cmocka_unit_test(ops_give_the_bits_of_a_gpu),
        cmocka_unit_test(the_digest_is_that_of_accuracy),
        cmocka_unit_test(saved_digests_are_repeated_and_a_changed_one_fails),
        cmocka_unit_test(what_cannot_be_repeated_is_refused),
        cmocka_unit_test(the_self_test_needs_a_gpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
