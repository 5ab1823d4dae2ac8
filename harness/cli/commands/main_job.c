// `bench` with no command: accuracy and speed together.
#include "harness/cli/measuring.h"

static bool run_main_job(Invocation *call, GError **error) {
    return measure_and_save(call, PURPOSE_BOTH, error);
}

const Command command_main_job = {
    .name = "",
    .summary =
        "measure how wrong and how fast GPU math functions are: a table, CSV files and charts",
    .examples = "bench --op asin --sizes\n"
                "bench --op exp,fast_exp --expr 'via2:=exp2(x*1.442695041)' --ref 'exp(x)'\n"
                "bench --op asin --sizes 98432 --blocks 1024 --dist uniform --range 0:1\n",
    .groups = KEYS_FUNCTION | KEYS_CODE | KEYS_WHERE | KEYS_INPUTS | KEYS_LIMITS | KEYS_LAUNCH |
              KEYS_SCREEN | KEYS_FOLDER | KEYS_OUTPUT,
    .run = run_main_job,
};
