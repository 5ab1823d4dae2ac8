// Decides how often to time each of several entrants, such as the launch shapes of one size, and
// sums up the samples. It knows no device and reads no clock, so the same samples always give the
// same result.
#pragma once

#include "support/error.h"

typedef struct Timing {
    double median_us, min_us;
    // The spread from the 10th to the 90th percentile, as a fraction of the median. It is the
    // samples' own, so it does not shrink as more are taken.
    double noise;
    unsigned samples;
} Timing;

typedef struct TimingBudget {
    double warm_up_us;  // of samples that are thrown away; at least one of each entrant is
    double total_us;    // for all entrants together; passed only to reach `min_samples`
    double overhead_us; // what a sample costs beyond its own time
    unsigned min_samples;
    unsigned usual_samples, max_samples; // more than usual are taken while the median is unsure
} TimingBudget;

// Takes one sample.
typedef bool TimeOnce(void *context, size_t entrant, double *microseconds, GError **error);

// Fills in a timing for each entrant. They take turns, so that drift touches them alike and shows
// in their noise.
bool timing_sample(const TimingBudget *budget, size_t entrants, TimeOnce *time_once, void *context,
                   Timing *timings, GError **error);

// Whether `timing` is no slower than `best` by more than the noise of either.
bool timing_is_tied(const Timing *timing, const Timing *best);
