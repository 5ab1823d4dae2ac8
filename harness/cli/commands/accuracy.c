// `bench accuracy`: the error alone.
#include "harness/cli/measuring.h"

static bool run_accuracy(Invocation *call, GError **error) {
    return measure_and_save(call, PURPOSE_ACCURACY, error);
}

const Command command_accuracy = {
    .name = "accuracy",
    .summary = "the largest error, the input that causes it, and whether it is within its bound",
    .examples = "bench accuracy --op asin,exp,log --dtype f32,f16\n"
                "bench accuracy --op sin --range 1:0x1.fffffep0 --exhaustive\n"
                "bench accuracy --expr 'exp(x)-1' --ref 'expm1(x)' --max-ulp 4\n",
    .groups = KEYS_FUNCTION | KEYS_CODE | KEYS_WHERE | KEYS_INPUTS | KEYS_LIMITS | KEYS_SCREEN |
              KEYS_FOLDER | KEYS_OUTPUT,
    .flags =
        (const Key[]){{"sizes", KEY_OPTIONAL_VALUE, "LIST",
                       "with --dist: score the inputs of the largest size, as the main job does"},
                      {0}},
    .run = run_accuracy,
};
