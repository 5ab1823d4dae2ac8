#include "harness/measure/search/budget.h"

#include "harness/measure/search/device.h"

#include <math.h>

enum {
    LEAST_TRIALS = 16,
    // The fewest inputs in a trial of a timed search: during the survey, and after it. Fewer make
    // for short runs, in which the polynomial costs more than the function.
    SURVEY_INPUTS = 1 << 12,
    FULL_INPUTS = 1 << 16,
    ROUNDS = 100, // enough for the search to narrow down
    SURVEY_SHARE = 4,
};

// A trial's size grows as the budget to the power 2/3: both more and deeper trials.
static Pace pace_for_samples(uint64_t samples, size_t binades) {
    uint64_t inputs = (uint64_t)1 << MAX(ilogb((double)samples) * 2 / 3 - 4, 0);
    inputs = MIN(inputs, PROBER_MAX_INPUTS);
    return (Pace){.trials = CLAMP(samples / inputs / ROUNDS, LEAST_TRIALS, PROBER_MAX_PROBES),
                  .inputs = inputs,
                  .survey_inputs = CLAMP(samples / SURVEY_SHARE / binades, 1, inputs)};
}

Budget budget_start(const SearchOptions *options, int jobs, size_t binades) {
    Pace first = {.trials = MIN((size_t)jobs * LEAST_TRIALS, PROBER_MAX_PROBES),
                  .inputs = SURVEY_INPUTS,
                  .survey_inputs = SURVEY_INPUTS};
    return (Budget){.options = options,
                    .start = g_get_monotonic_time(),
                    .pace = options->samples ? pace_for_samples(options->samples, binades) : first};
}

double budget_seconds(const Budget *budget) {
    return (double)(g_get_monotonic_time() - budget->start) / G_USEC_PER_SEC;
}

double budget_progress(const Budget *budget) {
    const SearchOptions *options = budget->options;
    return fmin(1, options->samples ? (double)budget->spent / (double)options->samples
                                    : budget_seconds(budget) / options->seconds);
}

bool budget_expired(const Budget *budget) {
    return !budget->options->samples && budget_seconds(budget) >= budget->options->seconds;
}

uint64_t budget_left(const Budget *budget) {
    if (budget->options->samples)
        return budget->options->samples - budget->spent;
    return budget_expired(budget) ? 0 : UINT64_MAX;
}

Pace budget_pace(const Budget *budget) {
    uint64_t left = budget_left(budget);
    if (left == 0)
        return (Pace){0};
    Pace pace = budget->pace;
    pace.inputs = MIN(pace.inputs, left);
    pace.survey_inputs = MIN(pace.survey_inputs, left);
    pace.trials = MIN(pace.trials, MAX(left / pace.survey_inputs, LEAST_TRIALS));
    return pace;
}

void budget_adapt(Budget *budget, const RoundTimes *times, bool surveying) {
    if (budget->options->samples)
        return;
    // A device that works in the background need only outlast the host. One that does not shares
    // the host's time, and should have most of it, except while there are binades to visit.
    double device = times->launch + times->wait;
    double wanted = times->host * (times->wait > times->launch ? 0.1 : surveying ? 0.5 : 4);
    double inputs = (double)budget->pace.inputs;
    inputs *= device < wanted ? 1.5 : device > 2 * wanted + times->host ? 0.75 : 1;

    // Trials that come out small say nothing of what a full one costs, so that is capped too.
    double aim = CLAMP(budget->options->seconds / ROUNDS, 0.02, 0.1);
    inputs = fmin(inputs, (double)budget->spent / budget_seconds(budget) * aim / 4);
    inputs = fmin(fmax(inputs, surveying ? SURVEY_INPUTS : FULL_INPUTS), PROBER_MAX_INPUTS);

    double trials = (double)budget->pace.trials;
    trials *= fmin(sqrt(aim / (times->host + device)), 2);
    trials *= fmin(1, 1.5 * (double)budget->pace.inputs / inputs);
    budget->pace = (Pace){.trials = (size_t)fmin(fmax(trials, LEAST_TRIALS), PROBER_MAX_PROBES),
                          .inputs = (uint64_t)inputs,
                          .survey_inputs = (uint64_t)inputs};
}
