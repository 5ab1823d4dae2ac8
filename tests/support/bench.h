// Runs the real program, named by the BENCH variable or else build/bench, as a user would.
#pragma once

#include "tests/support/test.h"

typedef struct BenchRun {
    int status; // 128 + N after signal N
    char *out, *err;
    struct Table *table; // `out` as CSV, once a cell was asked for
} BenchRun;

// The arguments are split as a shell would split them.
BenchRun *bench_run(const char *format, ...) G_GNUC_PRINTF(1, 2);
// Runs a bash script, in which "$BENCH" is the program: for pipes, signals, variables and limits.
BenchRun *bench_shell(const char *format, ...) G_GNUC_PRINTF(1, 2);
const char *bench_program(void);
void bench_run_free(BenchRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BenchRun, bench_run_free)

// Fails, showing the output, unless it exited with `status`.
void assert_status(const BenchRun *run, int status);

// How many rows the CSV on standard output has after its header.
size_t bench_rows(BenchRun *run);

// A cell of the CSV on standard output; row 0 is the first after the header. Lives as long as
// `run`.
const char *bench_cell(BenchRun *run, size_t row, const char *column);

// A path in a folder of this test program's own, which is removed at exit. The caller frees it.
char *scratch_path(const char *name);

// Writes a file there, and gives its path.
char *scratch_file(const char *name, const char *text);

// Runs a script in that folder, where `bench` is the program and $ROOT the source tree. Fails
// unless it exits with `status` and prints `part`.
void assert_script(const char *script, int status, const char *part);
