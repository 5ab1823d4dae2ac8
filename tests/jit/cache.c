// The disk cache of compiled code: it saves time, and whatever happens to it changes no result.
#include "support/cache.h"
#include "tests/support/bench.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define EVAL "\"$BENCH\" eval --device cpu --op sin --at 1e30"

// Makes it the cache of this process and of the programs that it runs.
static char *use_folder(const char *name) {
    char *folder = scratch_path(name);
    g_setenv("ULPBENCH_CACHE", folder, true);
    return folder;
}

static char *output_of(const char *script) {
    g_autoptr(BenchRun) run = bench_shell("%s", script);
    assert_status(run, 0);
    return g_steal_pointer(&run->out);
}

static void assert_same_output(const char *script, const char *expected) {
    g_autofree char *output = output_of(script);
    assert_string_equal(output, expected);
}

TEST(a_second_run_compiles_nothing_and_a_damaged_cache_is_mended) {
    g_autofree char *folder = use_folder("runs");
    g_autofree char *first = output_of(EVAL);
    // An entry that is written again is a new file.
    g_autofree char *files = output_of("ls -i \"$ULPBENCH_CACHE\"/*.code");
    assert_same_output(EVAL, first);
    assert_same_output("ls -i \"$ULPBENCH_CACHE\"/*.code", files);

    g_autofree char *sums = output_of("cksum \"$ULPBENCH_CACHE\"/*.code");
    assert_same_output("for entry in \"$ULPBENCH_CACHE\"/*.code; do printf damage | "
                       "dd of=\"$entry\" bs=1 seek=300 conv=notrunc status=none; done; " EVAL,
                       first);
    assert_same_output("cksum \"$ULPBENCH_CACHE\"/*.code", sums);
    assert_same_output("truncate -s 100 \"$ULPBENCH_CACHE\"/*.code; " EVAL, first);
    assert_same_output("ULPBENCH_CACHE=/dev/null/code " EVAL, first);
}

TEST(a_changed_file_is_compiled_again) {
    g_autofree char *folder = use_folder("changes");
    static const char *const values[] = {"2.0", "4.0"};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        g_autofree char *text =
            g_strdup_printf("define float @f(float %%x) {\n ret float %s\n}\n", values[i]);
        g_autofree char *path = scratch_file("constant.ll", text);
        g_autoptr(BenchRun) run = bench_run("eval --device cpu --impl %s --ref x --at %s "
                                            "--max-ulp 0",
                                            path, values[i]);
        assert_status(run, 0);
    }
}

static char *key_of(const Cache *cache, int question) {
    g_autoptr(GVariant) value = g_variant_ref_sink(g_variant_new_int32(question));
    return cache_key(cache, value);
}

// A sparse file, which takes no room.
static char *plant(const char *folder, const char *name, off_t bytes, time_t used_at) {
    char *path = g_build_filename(folder, name, NULL);
    int file = creat(path, 0600);
    require(file >= 0 && ftruncate(file, bytes) == 0, "cannot make %s", path);
    futimens(file, (struct timespec[]){{used_at, 0}, {used_at, 0}});
    close(file);
    return path;
}

TEST(the_least_recently_used_entries_go_and_other_files_stay) {
    g_autofree char *folder = use_folder("full");
    Cache *cache = cache_new(g_free);
    g_autofree char *key = key_of(cache, 0);
    g_autoptr(GVariant) answer = g_variant_ref_sink(g_variant_new_string("answer"));
    cache_store(cache, key, answer);
    g_autofree char *old_name = g_strdup_printf("%064d.code", 1);
    g_autofree char *recent_name = g_strdup_printf("%064d.code", 2);
    g_autofree char *old = plant(folder, old_name, CACHE_BYTES / 2, 1000);
    g_autofree char *recent = plant(folder, recent_name, CACHE_BYTES / 2, 2000);
    g_autofree char *other = plant(folder, "mine.code", CACHE_BYTES, 0);
    cache_free(cache);
    assert_false(g_file_test(old, G_FILE_TEST_EXISTS));
    assert_true(g_file_test(recent, G_FILE_TEST_EXISTS) && g_file_test(other, G_FILE_TEST_EXISTS));

    g_autoptr(Cache) next = cache_new(g_free);
    g_autoptr(GVariant) found = cache_find(next, key);
    assert_true(found && g_variant_equal(found, answer));
    g_autofree char *another_question = key_of(next, 1);
    assert_null(cache_find(next, another_question));
    g_autoptr(Cache) of_another_compiler = cache_new(ftruncate);
    g_autofree char *another_key = key_of(of_another_compiler, 0);
    assert_string_not_equal(another_key, key);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_second_run_compiles_nothing_and_a_damaged_cache_is_mended),
        cmocka_unit_test(a_changed_file_is_compiled_again),
        cmocka_unit_test(the_least_recently_used_entries_go_and_other_files_stay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
