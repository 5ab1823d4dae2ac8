// Runs on a disk that is really full: a small one that the test mounts for itself. They are skipped
// where the system allows no such mount.
#include "harness/jit/source/toolkit.h"
#include "tests/support/bench.h"

#define QUICK " --device cpu --dtype f16 --range 1:2 --ref 'sin(x)' --quiet "
#define PRIVATELY "unshare --user --map-root-user --mount "

// The script finds the results `base` on the disk, and `fill N` leaves N KiB of that free.
static void assert_on_small_disk(const char *script, const char *part) {
    g_autoptr(BenchRun) probe = bench_shell(PRIVATELY "mount -t tmpfs none /tmp");
    if (probe->status != 0) {
        g_clear_pointer(&probe, bench_run_free);
        skip();
    }
    g_autofree char *whole =
        g_strconcat("set -e; bench() { \"$BENCH\" \"$@\"; }\n"
                    "fill() { head -c $1k /dev/zero >disk/spare; ! cat /dev/zero >disk/fill 2>&-; "
                    "rm disk/spare; }\n"
                    "mkdir -p disk; mount -t tmpfs -o size=1m none disk; cp -r base disk\n",
                    script, NULL);
    g_free(scratch_file("script", whole));
    assert_script("BENCH=$program " PRIVATELY "bash script 2>&1", 0, part);
}

static int measure_two(void **state G_GNUC_UNUSED) {
    assert_script("bench accuracy" QUICK "--no-charts --expr 'm:=sin(x)' --out base && "
                  "bench accuracy" QUICK "--no-charts --expr m:=x --out worse",
                  0, "");
    return 0;
}

TEST(what_cannot_be_written_leaves_what_was_there) {
    assert_on_small_disk(
        "printf 'op,allow_ulp\\nexp,1\\n# %04070d\\n' 0 >disk/rules.csv\n"
        "ln -s ../rules.csv disk/base/rules.csv; cp -a disk before; fill 0\n"
        "bench accuracy" QUICK "--expr n:=x --out disk/base --add || echo -n $? >>statuses\n"
        "bench gate disk/base worse --update || echo -n $? >>statuses\n"
        "bench gate disk/base worse --accept m --reason why || echo -n $? >>statuses\n"
        "bench plot disk/base || echo -n $? >>statuses\n"
        "rm disk/fill; diff -r before disk\n"
        "bench gate disk/base worse --accept m --reason why; test -L disk/base/rules.csv\n"
        "echo $(cat statuses) and $(grep -c why disk/rules.csv) rule",
        "3333 and 1 rule");
}

TEST(results_are_saved_where_there_is_no_room_for_their_report) {
    assert_on_small_disk("fill $(du -sk disk/base | cut -f 1)\n"
                         "bench accuracy" QUICK "--expr 'm:=sin(x)' --out disk/new\n"
                         "test ! -e disk/new/report.html; bench gate base disk/new",
                         "1 identical");
}

TEST(a_full_temporary_folder_does_not_change_the_compiler) {
    char *nvcc = nvcc_find();
    bool is_missing = !nvcc;
    g_free(nvcc);
    if (is_missing)
        skip();
    g_free(scratch_file("twice.cu", "__device__ float twice(float x) { return 2 * x; }\n"));
    assert_on_small_disk("TMPDIR=$PWD/disk bench ptx --impl twice.cu || echo status $?",
                         "make room, or set TMPDIR\nstatus 3");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_cannot_be_written_leaves_what_was_there),
        cmocka_unit_test(results_are_saved_where_there_is_no_room_for_their_report),
        cmocka_unit_test(a_full_temporary_folder_does_not_change_the_compiler),
    };
    return cmocka_run_group_tests(tests, measure_two, NULL);
}
