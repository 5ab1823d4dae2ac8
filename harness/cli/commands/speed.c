// `bench speed`: the timings alone.
#include "harness/cli/measuring.h"

static bool run_speed(Invocation *call, GError **error) {
    return measure_and_save(call, PURPOSE_SPEED, error);
}

const Command command_speed = {
    .name = "speed",
    .summary = "bandwidth by size and launch shape, and the cost of the arithmetic alone",
    .examples = "bench speed --op tanh --dtype f16,f32 --sizes\n"
                "bench speed --op axpy --scalar a=2.5 --sizes 1M --blocks 128,256 --widths 1,4\n",
    .groups = KEYS_FUNCTION | KEYS_CODE | KEYS_WHERE | KEYS_INPUTS | KEYS_LAUNCH | KEYS_FOLDER |
              KEYS_OUTPUT,
    .without = "exhaustive,samples",
    .run = run_speed,
};
