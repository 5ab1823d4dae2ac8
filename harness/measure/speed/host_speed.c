#include "harness/measure/speed/host_speed.h"

#include "harness/measure/inputs/inputs.h"
#include "harness/measure/subject/host/host.h"

// A sample takes some tens of microseconds, so many are cheap.
static const TimingBudget budget = {.warm_up_us = 2e3,
                                    .total_us = 1e5,
                                    .overhead_us = 50,
                                    .min_samples = 7,
                                    .usual_samples = 51,
                                    .max_samples = 101};

static bool time_once(void *runner, size_t entrant G_GNUC_UNUSED, double *microseconds,
                      GError **error) {
    return host_time_again(runner, microseconds, error);
}

Speed *host_speed_measure(const Case *c, Runner *runner, GError **error) {
    g_autofree Sample *samples = inputs_draw(c, workload_case(c, HOST_TIMED_ELEMENTS).inputs);
    uint32_t lanes = (uint32_t)host_lanes(runner);
    SpeedRow row = {.size = HOST_TIMED_ELEMENTS, .kernel_width = lanes, .place = PLACE_BEST};
    if (!runner_evaluate(runner, samples, HOST_TIMED_ELEMENTS, error) ||
        !timing_sample(&budget, 1, time_once, runner, &row.timing, error))
        return NULL;
    double microseconds = row.timing.median_us / HOST_TIMED_ELEMENTS;
    row.gb_per_s = (double)workload_element_bytes(&c->subject) / microseconds / 1e3;
    Speed *speed = g_new(Speed, 1);
    *speed = (Speed){.rows = g_array_new(false, false, sizeof(SpeedRow)),
                     .ps_per_eval = 1e6 * microseconds,
                     .ps_noise = row.timing.noise};
    g_array_append_val(speed->rows, row);
    return speed;
}
