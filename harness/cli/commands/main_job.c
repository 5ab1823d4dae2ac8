// The main job and its two halves, `bench accuracy` and `bench speed`. They differ only in their
// tables.
#include "harness/engine/job.h"

static const char no_screen_help[] =
    "score every input with MPFR: far slower, with the same figures";

const Command command_main_job = {
    .name = "",
    .summary =
        "measure how wrong and how fast GPU math functions are: a table, CSV files and charts",
    .examples = "bench --op asin --sizes\n"
                "bench --op exp,fast_exp --expr 'via2:=exp2(x*1.442695041)' --ref 'exp(x)'\n"
                "bench --op asin --sizes 98432 --blocks 1024 --dist uniform --range 0:1\n",
    .groups = FLAGS_WHAT | FLAGS_WHERE | FLAGS_INPUTS | FLAGS_LIMITS | FLAGS_LAUNCH | FLAGS_OUTPUT,
    .traits = PLAN_TIMED,
    .flags = (const Flag[]){{"no-screen", FLAG_SWITCH, NULL, no_screen_help}, {0}},
    .run = job_command,
};

const Command command_accuracy = {
    .name = "accuracy",
    .summary = "the largest error, the input that causes it, and whether it is within its bound",
    .examples = "bench accuracy --op asin,exp,log --dtype f32,f16\n"
                "bench accuracy --op sin --range 1:0x1.fffffep0 --exhaustive\n"
                "bench accuracy --expr 'exp(x)-1' --ref 'expm1(x)' --max-ulp 4\n",
    .groups = FLAGS_WHAT | FLAGS_WHERE | FLAGS_INPUTS | FLAGS_LIMITS | FLAGS_OUTPUT,
    .flags =
        (const Flag[]){{"no-screen", FLAG_SWITCH, NULL, no_screen_help},
                       {"sizes", FLAG_OPTIONAL_VALUE, "LIST",
                        "with --dist: score the inputs of the largest size, as the main job does"},
                       {0}},
    .run = job_command,
};

const Command command_speed = {
    .name = "speed",
    .summary = "bandwidth by size and launch shape, and the cost of the arithmetic alone",
    .examples = "bench speed --op tanh --dtype f16,f32 --sizes\n"
                "bench speed --op axpy --scalar a=2.5 --sizes 1M --blocks 128,256 --widths 1,4\n",
    .groups = FLAGS_WHAT | FLAGS_WHERE | FLAGS_INPUTS | FLAGS_LAUNCH | FLAGS_OUTPUT,
    .traits = PLAN_TIMED | PLAN_UNSCORED,
    .without = "exhaustive,samples",
    .run = job_command,
};
