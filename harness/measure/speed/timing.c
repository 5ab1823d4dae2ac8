#include "harness/measure/speed/timing.h"

#include <math.h>
#include <string.h>

// A median is sure when its 95% confidence interval is narrower than this fraction of it.
static const double sure_width = 0.005;

// Between neighbouring samples, it interpolates.
static double percentile(const double *sorted, unsigned count, double fraction) {
    double place = CLAMP(fraction, 0, 1) * (count - 1);
    unsigned below = (unsigned)place, above = MIN(below + 1, count - 1);
    return sorted[below] + (place - below) * (sorted[above] - sorted[below]);
}

// The samples' spread from `reach` below the median to `reach` above, relative to it.
static double spread(const double *sorted, unsigned count, double reach) {
    double width = percentile(sorted, count, 0.5 + reach) - percentile(sorted, count, 0.5 - reach);
    return width > 0 ? width / percentile(sorted, count, 0.5) : 0;
}

// The true median's rank among n samples is binomial, so two standard deviations are sqrt(n) ranks.
static bool is_finished(const TimingBudget *budget, const double *sorted, unsigned count) {
    return count >= budget->max_samples ||
           (count >= budget->usual_samples && spread(sorted, count, 1 / sqrt(count)) <= sure_width);
}

static void insert(double *sorted, unsigned count, double sample) {
    unsigned place = count;
    for (; place > 0 && sorted[place - 1] > sample; place--)
        sorted[place] = sorted[place - 1];
    sorted[place] = sample;
}

static bool warm_up(const TimingBudget *budget, size_t entrants, TimeOnce *time_once, void *context,
                    GError **error) {
    double spent = 0;
    for (size_t turn = 0; turn < entrants || spent < budget->warm_up_us; turn++) {
        double sample = 0;
        if (!time_once(context, turn % entrants, &sample, error))
            return false;
        spent += sample + budget->overhead_us;
    }
    return true;
}

bool timing_sample(const TimingBudget *budget, size_t entrants, TimeOnce *time_once, void *context,
                   Timing *timings, GError **error) {
    g_assert(entrants > 0 && budget->min_samples > 0 && budget->overhead_us > 0);
    if (!warm_up(budget, entrants, time_once, context, error))
        return false;
    g_autofree double *samples = g_new0(double, (entrants * budget->max_samples));
    memset(timings, 0, entrants * sizeof *timings);
    double spent = 0;
    for (unsigned round = 0; round < budget->max_samples; round++) {
        if (round >= budget->min_samples && spent >= budget->total_us)
            break;
        for (size_t i = 0; i < entrants; i++) {
            double *sorted = samples + i * budget->max_samples, sample = 0;
            unsigned count = timings[i].samples;
            if (is_finished(budget, sorted, count))
                continue;
            if (!time_once(context, i, &sample, error))
                return false;
            insert(sorted, count++, sample);
            spent += sample + budget->overhead_us;
            timings[i] = (Timing){.median_us = percentile(sorted, count, 0.5),
                                  .min_us = sorted[0],
                                  .noise = spread(sorted, count, 0.4),
                                  .samples = count};
        }
    }
    return true;
}

bool timing_is_tied(const Timing *timing, const Timing *best) {
    return timing->median_us <= best->median_us * (1 + MAX(timing->noise, best->noise));
}
