// Help, and bad input: one clear line, the right exit status, and earlier results left whole.
#include "harness/cli/commands.h"
#include "harness/cli/flags.h"
#include "harness/cli/options.h"
#include "harness/jit/libdevice.h"
#include "tests/support/bench.h"

static void assert_one_line(const BenchRun *run, int status, const char *part) {
    assert_status(run, status);
    assert_contains(run->err, part);
    assert_string_equal(run->out, "");
    require(g_str_has_prefix(run->err, "bench: ") && !strchr(run->err, '\n')[1],
            "not one line:\n%s", run->err);
}

TEST(bad_usage_gets_one_line) {
    static const char *const refusals[][2] = {
        {"", "bench --op asin --sizes"},
        {"acuracy", "did you mean accuracy?"},
        {"asin", "bench --op asin"},
        {"--op asinn", "did you mean asin?"},
        {"--op sin --exhuastive", "did you mean --exhaustive?"},
        {"--op sin -ftz", "did you mean --ftz?"},
        {"accuracy --op sin --blocks 64", "does not take --blocks"},
        {"--op sin cos", "'cos'"},
        {"--op --ftz", "--op needs a value"},
        {"--op sin --ftz=no", "takes no value"},
        {"--op sin --seed 1 --seed 2", "twice"},
        {"accuracy", "--op NAME"},
        {"--op sin --sizes 0", "--sizes"},
        {"--op sin --sizes 99999999999999999999", "--sizes"},
        {"--op sin --blocks 1025", "--blocks"},
        {"--op sin --widths 3", "--widths"},
        {"--op sin --fetch local", "reused"},
        {"--op sin --dtype f8", "unknown dtype 'f8'"},
        {"--op sin --dtype i32", "sin does not take i32"},
        {"--op fast_tanh --dtype bf16", "In bf16 that is native_tanh"},
        {"--op native_tanh", "In f32 that is fast_tanh"},
        {"--op sin --device tpu", "unknown device"},
        {"--op sin --arch sm_91", "sm_91"},
        {"--op sin --jobs 0", "--jobs"},
        {"--op sin --shard 3/2", "--shard"},
        {"--op sin --add --replace", "not both"},
        {"--op sin --samples 0", "--samples"},
        {"--op sin --samples 10 --exhaustive", "not both"},
        {"--op sin --range 2:1", "--range"},
        {"--op sin --range y=0:1", "argument y"},
        {"--op sin --dist gauss", "gauss"},
        {"--op sin --max-ulp nan", "--max-ulp"},
        {"--op sin --atol -1", "--atol"},
        {"--op sin --bounds cdua", "did you mean cuda?"},
        {"--op sin --scalar a=1", "no formula uses"},
        {"--op sin --expr 'sin:=x'", "named 'sin'"},
        {"--op pow --exhaustive", "search"},
        {"--impl missing.ll --ref x", "missing.ll"},
        {"eval --op pow --at 1", "2 values: x,y"},
        {"eval --op sin --at one", "one"},
        {"eval --op sin", "--at"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++) {
        g_autoptr(BenchRun) run = bench_run("%s", refusals[i][0]);
        assert_one_line(run, 2, refusals[i][1]);
    }
}

TEST(an_explicit_gpu_is_never_replaced) {
    g_autoptr(BenchRun) run = bench_run("eval --op sin --at 1 --device cuda:999");
    assert_status(run, 3);
    assert_string_equal(run->out, "");
}

TEST(a_bad_library_leaves_earlier_results_whole) {
    static const char *const makers[] = {
        "rm -f bad.bc",
        ": >bad.bc",
        "echo hello >bad.bc",
        "head -c 100000 \"$0\" >bad.bc",
        "{ head -c 2000 \"$0\"; head -c 200000 /dev/zero; tail -c +202001 \"$0\"; } >bad.bc",
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(Libdevice) library = libdevice_find(&(Observer){0}, &error);
    assert_succeeds(library, error);
    g_autofree char *folder = scratch_path(".");
    static const char measure[] =
        "\"$BENCH\" accuracy --op sin,cos --samples 100 --no-charts --out kept";
    g_autoptr(BenchRun) first = bench_shell("cd '%s' && %s && cp -r kept copy", folder, measure);
    assert_status(first, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(makers); i++) {
        g_autoptr(BenchRun) run =
            bench_shell("cd '%s' && bash -c '%s' '%s' && %s --libdevice bad.bc", folder, makers[i],
                        library->path, measure);
        assert_one_line(run, 2, "bad.bc");
    }
    g_autoptr(BenchRun) compared = bench_shell("cd '%s' && diff -r kept copy", folder);
    assert_status(compared, 0);
}

// The sweep that each of these asks for would take hours.
TEST(bad_input_is_refused_before_long_work) {
    static const char slow[] = "accuracy --op sin --exhaustive --no-screen --device cpu";
    g_autofree char *file = scratch_file("file.ll", "this is not IR");
    g_autofree char *folder = scratch_path("never");
    g_autoptr(BenchRun) unwritable = bench_run("%s --out '%s/out'", slow, file);
    assert_one_line(unwritable, 2, file);
    g_autoptr(BenchRun) late =
        bench_run("%s --impl '%s' --ref 'sin(x)' --out '%s'", slow, file, folder);
    assert_one_line(late, 2, "file.ll");
    assert_false(g_file_test(folder, G_FILE_TEST_EXISTS));
}

TEST(help_shows_every_flag_and_examples) {
    for (const Command *const *command = commands; *command; command++) {
        g_autoptr(BenchRun) run = bench_run("%s --help", (*command)->name);
        g_autofree const char **names = flags_names(*command);
        assert_status(run, 0);
        assert_contains(run->out, "Examples:\n  bench ");
        for (const char **name = names; *name; name++) {
            g_autofree char *entry = g_strconcat("\n  --", *name, NULL);
            assert_contains(run->out, entry);
        }
    }
    g_autoptr(BenchRun) version = bench_run("--version");
    assert_true(
        g_regex_match_simple("^bench \\(ulpbench\\) \\d+\\.\\d+\\.\\d+$", version->out, 0, 0));
}

TEST(the_examples_use_flags_that_exist) {
    for (const Command *const *command = commands; *command; command++) {
        g_auto(GStrv) lines = g_strsplit((*command)->examples, "\n", 0);
        for (char **line = lines; *line && **line; line++) {
            g_autoptr(GError) error = NULL;
            g_auto(GStrv) piped = g_strsplit(*line, " | ", 2);
            g_auto(GStrv) words = NULL;
            assert_succeeds(g_shell_parse_argv(piped[0], NULL, &words, &error), error);
            const Command *named = command_find(words[1], NULL);
            g_autoptr(Options) options = options_parse(
                named ? named : commands[0], (const char *const *)words + (named ? 2 : 1), &error);
            assert_succeeds(options, error);
        }
    }
}

TEST(the_manual_has_every_command) {
    g_autoptr(BenchRun) run = bench_run("help --manual");
    g_autofree char *page = NULL;
    assert_status(run, 0);
    assert_true(g_str_has_prefix(run->out, ".TH BENCH 1"));
    require(g_file_get_contents("docs/commands.md", &page, NULL, NULL) && page,
            "no docs/commands.md");
    for (const Command *const *command = commands; *command; command++) {
        g_autofree char *title = command_title(*command);
        assert_contains(run->out, title);
        assert_contains(page, title);
    }
}

TEST(completion_knows_commands_flags_and_values) {
    static const char *const completions[][2] = {
        {"acc", "accuracy"},
        {"eval --at", "--at --atol"},
        {"--op exp,asin", "exp,asin exp,asinh"},
        {"speed --device c", "cpu cuda"},
        {"accuracy --dtype = b", "bf16"},
        {"accuracy --libdevice Makef", "Makefile"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(completions); i++) {
        g_autoptr(BenchRun) run = bench_shell(
            "eval \"$(\"$BENCH\" help --completion)\"; COMP_WORDS=(bench %s); "
            "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _bench; echo -n \"${COMPREPLY[@]}\"",
            completions[i][0]);
        assert_string_equal(run->out, completions[i][1]);
    }
}

TEST(an_installation_runs_anywhere_and_is_removed_whole) {
    g_autofree char *prefix = scratch_path("a prefix");
    g_autoptr(BenchRun) run =
        bench_shell("set -e; prefix='%s'; scripts/install \"$BENCH\" \"$prefix\"; test -s "
                    "\"$prefix/share/man/man1/bench.1\"; "
                    "(cd /; \"$prefix/bin/bench\" eval --op sqrt --at 4 --csv); "
                    "scripts/install --remove \"$prefix\"; find \"$prefix\" -type f | (! grep .)",
                    prefix);
    assert_status(run, 0);
    assert_string_equal(bench_cell(run, 0, "got_bits"), "0x40000000");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_usage_gets_one_line),
        cmocka_unit_test(an_explicit_gpu_is_never_replaced),
        cmocka_unit_test(a_bad_library_leaves_earlier_results_whole),
        cmocka_unit_test(bad_input_is_refused_before_long_work),
        cmocka_unit_test(help_shows_every_flag_and_examples),
        cmocka_unit_test(the_examples_use_flags_that_exist),
        cmocka_unit_test(the_manual_has_every_command),
        cmocka_unit_test(completion_knows_commands_flags_and_values),
        cmocka_unit_test(an_installation_runs_anywhere_and_is_removed_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
