// bench search: hunts the worst input where there are too many to try.
#include "harness/engine/job.h"
#include "harness/engine/search_job.h"
#include "harness/results/record.h"

#include <inttypes.h>

enum { DEFAULT_SECONDS = 10, MOST_SECONDS = 30 * 24 * 3600 };

static const Flag flags[] = {
    {"seconds", FLAG_VALUE, "N", "how long to search each case (default 10)"},
    {"samples", FLAG_VALUE, "N", "make N evaluations instead, the same ones on every device"},
    {"fresh", FLAG_SWITCH, NULL, "do not start from the hardest known inputs"},
    {"no-screen", FLAG_SWITCH, NULL, "score every input with MPFR, and use no polynomials"},
    {"trace", FLAG_SWITCH, NULL, "list each new worst input, and where the time went"},
    {0},
};

static bool read_options(const Options *options, SearchOptions *search, GError **error) {
    *search = (SearchOptions){.seconds = DEFAULT_SECONDS,
                              .screen = !options_has(options, "no-screen"),
                              .trace = options_has(options, "trace")};
    if (options_has(options, "seconds") && options_has(options, "samples"))
        return error_set(error, ERROR_INPUT, "give --seconds or --samples, not both");
    return options_number(options, "seconds", 0.01, MOST_SECONDS, &search->seconds, error) &&
           options_count(options, "samples", 1, PLAN_MOST_SAMPLES, &search->samples, error);
}

static void record(const Workbench *workbench, const PlannedCase *planned, Row *row,
                   const Accuracy *found, Results *results) {
    const Case *c = &planned->c;
    record_accuracy(results, planned, workbench->lab.device->info.name, found);
    Figures total = tally_total(found->tally);
    if (total.worst.found) {
        g_autofree char *at =
            plan_input_text(c->subject.input, &total.worst.sample, c->subject.arity);
        plan_add_extra_input(row, at);
    }
    // Not in accuracy.csv, which --samples repeats exactly.
    row_printf(row, "search_seconds", "%.3f", found->seconds);
    terminal_line(workbench->terminal, "%s %s: %.3g evaluations in %.2f s, %.3g a second", c->name,
                  c->subject.input->name, (double)total.inputs, found->seconds,
                  (double)total.inputs / found->seconds);
}

bool search_job_measure(const Workbench *workbench, const PlannedCase *planned, Row *row,
                        Search *search, Results *results, GError **error) {
    SearchOptions options;
    g_autoptr(Accuracy) found = NULL;
    bool finished = read_options(workbench->options, &options, error) &&
                    search_run(search, &options, &found, error);
    if (found)
        record(workbench, planned, row, found, results);
    return finished;
}

static bool run(const Options *options, Jit *jit, Outcome *outcome, GError **error) {
    SearchOptions checked;
    return read_options(options, &checked, error) && job_command(options, jit, outcome, error);
}

const Command command_search = {
    .name = "search",
    .summary = "hunt the worst input where there are too many to try",
    .examples = "bench search --op erfc --dtype f64 --seconds 10\n"
                "bench search --op pow --range x=0.5:2 --samples 1e9 --seed 7\n"
                "bench search --expr 'log(1+x)' --ref 'log1p(x)' --dtype f64 --range 0.01:1\n",
    .groups = FLAGS_WHAT | FLAGS_WHERE | FLAGS_INPUTS | FLAGS_LIMITS | FLAGS_OUTPUT,
    .traits = PLAN_SEARCHED,
    .flags = flags,
    .without = "exhaustive,dist,dry-run",
    .run = run,
};
