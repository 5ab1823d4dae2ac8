// `bench search`: hunts the worst input where there are too many to try.
#include "harness/cli/measuring.h"

static bool run_search(Invocation *call, GError **error) {
    return measure_and_save(call, PURPOSE_SEARCH, error);
}

const Command command_search = {
    .name = "search",
    .summary = "hunt the worst input where there are too many to try",
    .examples = "bench search --op erfc --dtype f64 --seconds 10\n"
                "bench search --op pow --range x=0.5:2 --samples 1e9 --seed 7\n"
                "bench search --expr 'log(1+x)' --ref 'log1p(x)' --dtype f64 --range 0.01:1\n",
    .groups = KEYS_FUNCTION | KEYS_CODE | KEYS_WHERE | KEYS_INPUTS | KEYS_LIMITS | KEYS_SEARCH |
              KEYS_SCREEN | KEYS_FOLDER | KEYS_OUTPUT,
    .flags =
        (const Key[]){{"samples", KEY_VALUE, "N",
                       "make N evaluations, the same ones on every device, in place of --seconds"},
                      {0}},
    .without = "exhaustive,dist,dry-run",
    .run = run_search,
};
