// The main job and `bench accuracy`: what they print, and what they keep when something goes wrong.
#include "harness/results/result_folder.h"
#include "harness/results/words.h"
#include "tests/support/bench.h"

#define QUICK "--samples 1000 --device cpu --no-charts"

static ResultSet *read_results(const char *folder) {
    g_autoptr(GError) error = NULL;
    ResultSet *results = result_folder_read((const char *[]){folder, NULL}, &error);
    assert_succeeds(results, error);
    return results;
}

static void assert_kept(const char *folder, const char *names) {
    g_autoptr(ResultSet) results = read_results(folder);
    g_autoptr(GString) kept = g_string_new("");
    for (guint i = 0; i < results->cases->len; i++) {
        const CaseResult *result = results->cases->pdata[i];
        assert_non_null(result->accuracy);
        g_string_append_printf(kept, "%s%s", i ? " " : "", result->record.name);
    }
    assert_string_equal(kept->str, names);
}

// A scalar function of this body, which must end in `ret float`.
static char *implementation(const char *name, const char *body) {
    g_autofree char *text = g_strdup_printf("define float @f(float %%x) {\n%s\n}\n", body);
    return scratch_file(name, text);
}

static char *endless_implementation(void) {
    return implementation("endless.ll", "start: br label %loop\n"
                                        "loop: %y = phi float [%x, %start], [%next, %loop]\n"
                                        "%next = fmul float %y, 0.5\n"
                                        "%done = fcmp oeq float %next, 1.0e10\n"
                                        "br i1 %done, label %end, label %loop\n"
                                        "end: ret float %y");
}

static char *faulting_implementation(void) {
    return implementation(
        "faulting.ll",
        "%y = load volatile float, ptr addrspace(1) inttoptr (i64 4096 to ptr addrspace(1))\n"
        "ret float %y");
}

TEST(the_main_job_scores_the_inputs_it_times) {
    static const char flags[] =
        "--op asin --sizes 98432 --blocks 1024 --widths 4 --dist uniform --range 0:1 --no-charts";
    g_autofree char *folder = scratch_path("main");
    g_autofree char *copy = scratch_path("copy.bc");
    g_autoptr(BenchRun) run = bench_run("%s --out '%s'", flags, folder);
    assert_status(run, 0);
    assert_contains(run->out, "max_abs");
    assert_contains(run->out, ">=");
    g_autoptr(ResultSet) results = read_results(folder);
    const CaseResult *result = results->cases->pdata[0];
    assert_int_equal(result->accuracy->inputs.value, 98432);
    assert_true(((const SpeedRecord *)result->speed->pdata[0])->verified);
    assert_int_equal(result->record.input_digest.value, result->accuracy->input_digest.value);

    g_autoptr(BenchRun) named = bench_shell(
        "cp '%s' '%s' && \"$BENCH\" accuracy --op asin --samples 98432 --dist uniform --range 0:1 "
        "--libdevice '%s' --csv --no-charts --replace --out '%s'",
        results->run.libdevice, copy, copy, folder);
    assert_string_equal(bench_cell(named, 0, "digest"), digest_text(result->accuracy->digest).text);
}

TEST(threads_do_not_change_the_results) {
    g_autofree char *folder = scratch_path("threads");
    static const char flags[] = "accuracy --op exp,atan2,sqrt,floor,abs " QUICK " --csv";
    g_autoptr(BenchRun) one = bench_run("%s --jobs 1 --out '%s'", flags, folder);
    g_autoptr(BenchRun) many = bench_run("%s --jobs 3 --out '%s'", flags, folder);
    assert_status(many, 0);
    assert_int_equal(bench_rows(many), 5);
    assert_string_equal(one->out, many->out);
}

TEST(a_dry_run_writes_nothing) {
    g_autofree char *folder = scratch_path("dry");
    g_autoptr(BenchRun) run =
        bench_run("--op sin,cos --exhaustive --dry-run --csv --out '%s'", folder);
    assert_status(run, 0);
    assert_string_equal(bench_cell(run, 1, "inputs"), "4294967296");
    assert_true(g_ascii_strtod(bench_cell(run, 1, "seconds"), NULL) > 0);
    assert_false(g_file_test(folder, G_FILE_TEST_EXISTS));
}

TEST(one_f32_argument_is_swept_whole_and_a_long_run_says_so_first) {
    g_autofree char *folder = scratch_path("long");
    g_autoptr(BenchRun) plan = bench_run("accuracy --op asin,pow --device cpu --dry-run --csv");
    assert_string_equal(bench_cell(plan, 0, "coverage"), "exhaustive");
    assert_string_equal(bench_cell(plan, 1, "coverage"), "sampled");
    g_autoptr(BenchRun) run = bench_shell(
        "dir='%s'; mkfifo \"$dir.pipe\"; \"$BENCH\" accuracy --op asin --device cpu --jobs 1 "
        "--out \"$dir\" 2>\"$dir.pipe\" & { head -1; kill $!; cat >&2; } <\"$dir.pipe\"; wait $!",
        folder);
    assert_status(run, 143);
    assert_contains(run->out, "takes roughly");
    assert_contains(run->out, "--samples");
}

TEST(only_a_share_of_all_inputs_is_shown_as_a_share) {
    g_autofree char *folder = scratch_path("shares");
    g_autoptr(BenchRun) sampled = bench_run("accuracy --op asin " QUICK " --out '%s'", folder);
    g_autoptr(BenchRun) whole =
        bench_run("accuracy --op asin --range 0.5:0.5001 --no-charts --replace --out '%s'", folder);
    assert_null(strchr(sampled->out, '%'));
    assert_contains(sampled->out, " found ");
    assert_contains(whole->out, "% ");
}

TEST(a_case_that_cannot_be_checked_against_its_limit_does_not_pass) {
    g_autofree char *folder = scratch_path("unchecked");
    g_autoptr(BenchRun) run = bench_run("accuracy --expr 'fmax(sin(exp(exp(x))), 0)' --expr x+1 "
                                        "--range 30:30 --max-ulp 1e30 --no-charts --out '%s'",
                                        folder);
    assert_status(run, 3);
    assert_contains(run->err, "1 of 2 cases could not be checked");
}

TEST(a_whole_kernel_is_not_said_to_use_a_library) {
    g_autofree char *folder = scratch_path("whole");
    g_autoptr(BenchRun) run =
        bench_shell("dir='%s'; \"$BENCH\" accuracy --impl tests/data/kernels/t_add.ptx --ref x+y "
                    "--multiple 16 " QUICK " --out \"$dir\" && cat \"$dir/run.csv\"",
                    folder);
    assert_status(run, 0);
    assert_null(strstr(run->out, "libdevice"));
}

TEST(an_empty_shard_has_nothing_to_do) {
    g_autofree char *folder = scratch_path("empty");
    g_autoptr(BenchRun) run = bench_run("--op sin --shard 2/2 " QUICK " --out '%s'", folder);
    assert_status(run, 0);
    assert_kept(folder, "");
}

TEST(quiet_shows_only_failures) {
    g_autofree char *folder = scratch_path("quiet");
    g_autoptr(BenchRun) run = bench_run(
        "accuracy --op sqrt --expr '\033[2Jx:=x' --ref 'sqrt(x)' --max-ulp 1 --quiet " QUICK
        " --out '%s'",
        folder);
    assert_status(run, 1);
    assert_string_equal(run->out, "");
    assert_contains(run->err, "\\x1b[2Jx f32 fails");
    assert_null(strstr(run->err, "sqrt f32"));
}

TEST(colour_is_for_terminals_that_want_it) {
    static const char script[] = "TERM=xterm NO_COLOR=%s script -qec '\"$BENCH\" eval --op abs "
                                 "--at 1 --device cpu %s' /dev/null </dev/null";
    if (!g_file_test("/dev/pts/ptmx", G_FILE_TEST_EXISTS))
        skip();
    g_autoptr(BenchRun) coloured = bench_shell(script, "", "");
    g_autoptr(BenchRun) plain = bench_shell(script, "1", "");
    g_autoptr(BenchRun) piped = bench_shell(script, "", "| cat");
    assert_contains(coloured->out, "\033[1mgot_bits");
    assert_contains(plain->out, " got_bits");
    assert_contains(piped->out, " got_bits");
}

TEST(other_cases_outlive_a_faulting_and_an_endless_kernel) {
    g_autofree char *folder = scratch_path("broken");
    g_autofree char *faulting = faulting_implementation(), *endless = endless_implementation();
    g_autofree char *sound = implementation("sound.ll", "ret float %x");
    g_autoptr(BenchRun) run = bench_run(
        "accuracy --impl '%s' --impl '%s' --impl '%s' --ref x --timeout 1 " QUICK " --out '%s'",
        faulting, endless, sound, folder);
    assert_status(run, 3);
    assert_contains(run->err, "bench: faulting.ll f32: ");
    assert_contains(run->err, "bench: endless.ll f32: ");
    assert_contains(run->err, "2 of 3 cases did not finish");
    assert_kept(folder, "sound.ll");
}

// The second case's error shows that the first is done; the third never ends.
static void assert_signal_keeps_results(const char *name, int status) {
    g_autofree char *folder = scratch_path(name);
    g_autofree char *faulting = faulting_implementation(), *endless = endless_implementation();
    g_autoptr(BenchRun) run =
        bench_shell("dir='%s'; mkfifo \"$dir.pipe\"; \"$BENCH\" accuracy --expr x --impl '%s' "
                    "--impl '%s' --ref x " QUICK " --out \"$dir\" 2>\"$dir.pipe\" & { read -r; "
                    "kill -%s $!; cat >&2; } <\"$dir.pipe\"; wait $!",
                    folder, faulting, endless, name);
    assert_status(run, status);
    assert_string_equal(run->err, "bench: interrupted after 1 of 3 cases\n");
    assert_kept(folder, "x");
}

TEST(a_signal_keeps_the_finished_cases) {
    assert_signal_keeps_results("INT", 130);
    assert_signal_keeps_results("TERM", 143);
}

TEST(results_are_saved_though_the_output_is_lost) {
    static const char *const losses[][2] = {
        {"exec >/dev/full", "--csv"},
        {"coproc { read -r; }; exec >&\"${COPROC[1]}\"; echo; wait", ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(losses); i++) {
        g_autofree char *folder = scratch_path(i ? "closed" : "full");
        g_autoptr(BenchRun) run =
            bench_shell("%s; \"$BENCH\" accuracy --op abs " QUICK " %s --out '%s'", losses[i][0],
                        losses[i][1], folder);
        assert_status(run, 3);
        assert_contains(run->err, "standard output");
        assert_kept(folder, "abs");
    }
}

TEST(a_full_disk_leaves_the_earlier_results) {
    g_autofree char *folder = scratch_path("limited");
    g_autoptr(BenchRun) first = bench_run("accuracy --op abs " QUICK " --out '%s'", folder);
    assert_status(first, 0);
    // ThreadSanitizer would map a file of its own in TMPDIR, past the limit.
    g_autoptr(BenchRun) run =
        bench_shell("ulimit -f 1; TMPDIR=/dev/null \"$BENCH\" accuracy --op sqrt " QUICK
                    " --replace --out '%s'",
                    folder);
    assert_status(run, 3);
    assert_contains(run->out, "sqrt");
    assert_kept(folder, "abs");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_main_job_scores_the_inputs_it_times),
        cmocka_unit_test(threads_do_not_change_the_results),
        cmocka_unit_test(a_dry_run_writes_nothing),
        cmocka_unit_test(one_f32_argument_is_swept_whole_and_a_long_run_says_so_first),
        cmocka_unit_test(only_a_share_of_all_inputs_is_shown_as_a_share),
        cmocka_unit_test(a_case_that_cannot_be_checked_against_its_limit_does_not_pass),
        cmocka_unit_test(a_whole_kernel_is_not_said_to_use_a_library),
        cmocka_unit_test(an_empty_shard_has_nothing_to_do),
        cmocka_unit_test(quiet_shows_only_failures),
        cmocka_unit_test(colour_is_for_terminals_that_want_it),
        cmocka_unit_test(other_cases_outlive_a_faulting_and_an_endless_kernel),
        cmocka_unit_test(a_signal_keeps_the_finished_cases),
        cmocka_unit_test(results_are_saved_though_the_output_is_lost),
        cmocka_unit_test(a_full_disk_leaves_the_earlier_results),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
