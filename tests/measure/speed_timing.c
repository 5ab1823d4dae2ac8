// The sampler's decisions, on made-up samples.
#include "harness/measure/speed/timing.h"
#include "tests/support/test.h"

#include <math.h>

static const TimingBudget roomy = {
    .total_us = 1e9, .overhead_us = 100, .min_samples = 7, .usual_samples = 21, .max_samples = 101};

// A device whose candidate i takes times[i], more or less.
typedef struct Model {
    double times[2];
    double jitter[2]; // the whole width of an even spread, as a fraction
    double drift;     // how much slower each launch is than the one before
    unsigned cold;    // this many launches at the start take ten times as long
    unsigned outlier_period, failing_launch;
    unsigned launches;
    GRand *random;
} Model;

static bool time_once(void *context, size_t candidate, double *microseconds, GError **error) {
    Model *model = context;
    unsigned launch = ++model->launches;
    if (launch == model->failing_launch)
        return error_set(error, ERROR_ENVIRONMENT, "the model failed");
    bool slow =
        launch <= model->cold || (model->outlier_period && launch % model->outlier_period == 0);
    double jitter = model->jitter[candidate] * (g_rand_double(model->random) - 0.5);
    *microseconds =
        model->times[candidate] * (slow ? 10 : 1) * (1 + jitter + model->drift * launch);
    return true;
}

static void sample(Model model, const TimingBudget *budget, uint32_t seed, Timing timings[2]) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    model.random = random;
    assert_succeeds(timing_sample(budget, 2, time_once, &model, timings, &error), error);
}

TEST(steady_candidates_stop_early_and_noisy_ones_go_on) {
    Timing timings[2];
    sample((Model){.times = {100, 200}, .jitter = {0, 0.2}}, &roomy, 1, timings);
    assert_int_equal(timings[0].samples, roomy.usual_samples);
    assert_true(timings[0].median_us == 100 && timings[0].min_us == 100 && timings[0].noise == 0);
    assert_int_equal(timings[1].samples, roomy.max_samples);
    assert_true(fabs(timings[1].median_us - 200) < 6);
    assert_true(fabs(timings[1].noise - 0.8 * 0.2) < 0.03);
    assert_true(timings[1].min_us >= 180 && timings[1].min_us < 184);
}

TEST(the_budget_ends_sampling_but_not_before_the_minimum) {
    Timing timings[2];
    TimingBudget budget = roomy;
    budget.total_us = 10 * 2 * (900 + budget.overhead_us);
    sample((Model){.times = {900, 900}}, &budget, 1, timings);
    assert_int_equal(timings[0].samples, 10);
    sample((Model){.times = {1e6, 1e6}}, &budget, 1, timings);
    assert_int_equal(timings[1].samples, budget.min_samples);
}

TEST(warm_up_and_outliers_do_not_reach_the_figures) {
    Timing timings[2];
    TimingBudget budget = roomy;
    budget.warm_up_us = 12 * 1100;
    sample((Model){.times = {100, 100}, .cold = 12, .outlier_period = 23}, &budget, 1, timings);
    for (int i = 0; i < 2; i++)
        assert_true(timings[i].median_us == 100 && timings[i].noise == 0);
}

TEST(drift_shows_as_noise_and_picks_no_winner) {
    Timing timings[2];
    sample((Model){.times = {100, 100}, .drift = 0.002}, &roomy, 1, timings);
    assert_true(timings[0].noise > 0.05);
    assert_true(timing_is_tied(&timings[1], &timings[0]));
}

TEST(equals_tie_and_a_tenth_slower_does_not) {
    for (uint32_t seed = 0; seed < 200; seed++) {
        Timing timings[2];
        sample((Model){.times = {100, 100}, .jitter = {0.04, 0.04}}, &roomy, seed, timings);
        assert_true(timing_is_tied(&timings[1], &timings[0]));
        sample((Model){.times = {100, 110}, .jitter = {0.04, 0.04}}, &roomy, seed, timings);
        assert_false(timing_is_tied(&timings[1], &timings[0]));
    }
}

TEST(a_failed_launch_is_passed_on) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Model model = {.times = {1, 1}, .failing_launch = 9, .random = random};
    Timing timings[2];
    require(!timing_sample(&roomy, 2, time_once, &model, timings, &error), "it succeeded");
    assert_string_equal(error->message, "the model failed");
    assert_int_equal(model.launches, 9);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steady_candidates_stop_early_and_noisy_ones_go_on),
        cmocka_unit_test(the_budget_ends_sampling_but_not_before_the_minimum),
        cmocka_unit_test(warm_up_and_outliers_do_not_reach_the_figures),
        cmocka_unit_test(drift_shows_as_noise_and_picks_no_winner),
        cmocka_unit_test(equals_tie_and_a_tenth_slower_does_not),
        cmocka_unit_test(a_failed_launch_is_passed_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
