// The library as it is installed: what it exports, and the example of the docs built against it.
#include "tests/support/bench.h"

// Runs a script with an installation in $prefix, which pkg-config finds.
static BenchRun *with_installation(const char *script) {
    g_autofree char *prefix = scratch_path("prefix");
    return bench_shell("set -e; prefix='%s'; export PKG_CONFIG_PATH=$prefix/lib/pkgconfig; "
                       "[ -d \"$prefix\" ] || scripts/install \"$BENCH\" \"$prefix\" "
                       "\"$(dirname \"$BENCH\")/lib\"; %s",
                       prefix, script);
}

static void assert_example_runs(const char *libraries) {
    g_autofree char *script =
        g_strdup_printf("${CC:-cc} -std=c99 -Wall -Wextra -Wpedantic -Werror docs/examples/sweep.c "
                        "$(pkg-config --cflags ulpbench) %s -lm -o \"$prefix/sweep\"; cd /; "
                        "\"$prefix/sweep\"",
                        libraries);
    g_autoptr(BenchRun) run = with_installation(script);
    assert_status(run, 0);
    require(
        g_regex_match_simple("^8388609 inputs, at most [123]\\.\\d\\d ULP, at x = 0x1\\.\\w+p-1$",
                             run->out, 0, 0),
        "it printed: %s", run->out);
    assert_string_equal(run->err, "");
}

TEST(the_example_runs_with_the_shared_library) {
    assert_example_runs("$(pkg-config --libs ulpbench)");
}

TEST(the_example_runs_with_the_static_library) {
    assert_example_runs(
        "$(pkg-config --static --libs ulpbench | sed s/-lulpbench/-l:libulpbench.a/)");
}

TEST(it_exports_what_the_header_declares_and_nothing_else) {
    g_autoptr(BenchRun) run = with_installation(
        "declared() { grep -v '^ *//\\|^typedef' include/ulpbench.h | grep -o 'ulp_[a-z_]*(' | "
        "tr -d '(' | sort; }; "
        "diff <(declared) <(nm -D --defined-only -j \"$prefix/lib/libulpbench.so\" | sort); "
        "diff <(declared) <(nm -g --defined-only -j \"$prefix/lib/libulpbench.a\" | sort); "
        "declared | wc -l");
    assert_status(run, 0);
    assert_true(g_ascii_strtod(run->out, NULL) >= 20);
}

TEST(it_is_removed_whole) {
    g_autoptr(BenchRun) run =
        with_installation("scripts/install --remove \"$prefix\"; rm -f \"$prefix/sweep\"; "
                          "find \"$prefix\" ! -type d");
    assert_status(run, 0);
    assert_string_equal(run->out, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_example_runs_with_the_shared_library),
        cmocka_unit_test(the_example_runs_with_the_static_library),
        cmocka_unit_test(it_exports_what_the_header_declares_and_nothing_else),
        cmocka_unit_test(it_is_removed_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
