#include "tests/support/bench.h"

#include "harness/files/table.h"

#include <ftw.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static char *scratch_folder;
static pid_t scratch_owner;

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int kind G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED) {
    return remove(path);
}

static void remove_scratch(void) {
    if (getpid() == scratch_owner)
        nftw(scratch_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    g_free(scratch_folder);
}

char *scratch_path(const char *name) {
    if (!scratch_folder) {
        g_autoptr(GError) error = NULL;
        scratch_folder = g_dir_make_tmp("ulpbench-test-XXXXXX", &error);
        assert_succeeds(scratch_folder, error);
        scratch_owner = getpid();
        assert_int_equal(atexit(remove_scratch), 0);
    }
    return g_build_filename(scratch_folder, name, NULL);
}

char *scratch_file(const char *name, const char *text) {
    char *path = scratch_path(name);
    g_autoptr(GError) error = NULL;
    assert_succeeds(
        g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0666, &error),
        error);
    return path;
}

const char *bench_program(void) {
    const char *program = g_getenv("BENCH");
    return program ? program : "build/bench";
}

static BenchRun *run_words(char **words) {
    g_autoptr(GError) error = NULL;
    BenchRun *run = g_new0(BenchRun, 1);
    int status = 0;
    assert_succeeds(g_spawn_sync(NULL, words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &run->out,
                                 &run->err, &status, &error),
                    error);
    run->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    return run;
}

BenchRun *bench_run(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *rest = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *program = g_shell_quote(bench_program());
    g_autofree char *line = g_strjoin(" ", program, rest, NULL);
    g_auto(GStrv) words = NULL;
    g_autoptr(GError) error = NULL;
    assert_succeeds(g_shell_parse_argv(line, NULL, &words, &error), error);
    return run_words(words);
}

BenchRun *bench_shell(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *script = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *program = g_canonicalize_filename(bench_program(), NULL);
    g_autofree char *variable = g_strconcat("BENCH=", program, NULL);
    return run_words((char *[]){"env", variable, "bash", "-c", script, NULL});
}

void bench_run_free(BenchRun *run) {
    if (!run)
        return;
    if (run->table)
        table_free(run->table);
    g_free(run->out);
    g_free(run->err);
    g_free(run);
}

void assert_status(const BenchRun *run, int status) {
    require(run->status == status, "exit status %d, not %d\n%s%s", run->status, status, run->out,
            run->err);
}

size_t bench_rows(BenchRun *run) {
    if (!run->table) {
        g_autofree char *path = scratch_file("standard-output.csv", run->out);
        g_autoptr(GError) error = NULL;
        run->table = table_read(path, "", &error);
        require(run->table, "%s\n%s%s", error->message, run->out, run->err);
    }
    return table_count(run->table);
}

const char *bench_cell(BenchRun *run, size_t row, const char *column) {
    require(row < bench_rows(run), "no row %zu in:\n%s%s", row, run->out, run->err);
    return row_get(table_row(run->table, row), column);
}

void assert_script(const char *script, int status, const char *part) {
    g_autofree char *folder = scratch_path("");
    g_autoptr(BenchRun) run =
        bench_shell("ROOT=$PWD program=$(realpath \"$BENCH\"); bench() { \"$program\" \"$@\"; }\n"
                    "cd '%s' && %s",
                    folder, script);
    assert_status(run, status);
    g_autofree char *output = g_strconcat(run->out, run->err, NULL);
    assert_contains(output, part);
}
