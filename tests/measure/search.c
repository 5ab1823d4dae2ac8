// The parts of a search: what the device finds in a probe is what MPFR finds there, and the inputs
// stay within their ranges.
#include "harness/measure/search/search.h"
#include "harness/measure/search/device.h"
#include "harness/measure/search/trial.h"
#include "reference/score/score.h"
#include "tests/support/lab.h"

#include <math.h>

// Where a probe goes.
typedef struct Spot {
    const char *formula;
    const Format *format;
    double x, y;
    int argument, scale;
} Spot;

static SearchTrial prepare_at(const Case *c, const Spot *spot, uint64_t inputs, uint64_t seed) {
    int top = format_binade_shift(spot->format);
    SearchTrial trial = {
        .order = {.origin = ORIGIN_EXPLORE,
                  .place = {{.arguments = {format_from_double(spot->format, spot->x),
                                           format_from_double(spot->format, spot->y)}},
                            {top, top, top}},
                  .argument = spot->argument,
                  .scale = MIN(spot->scale, top),
                  .inputs = inputs,
                  .seed = seed}};
    g_autoptr(Evaluator) evaluator = evaluator_new(&c->reference);
    LineFinder *finder = line_finder_new(c, true);
    trial_prepare(&trial, c, finder, evaluator);
    line_finder_free(finder);
    return trial;
}

static void compare_with_mpfr(Lab *lab, const Spot *spot) {
    g_autoptr(GError) error = NULL;
    Case *c = test_case(lab, spot->formula, NULL, spot->format);
    SearchTrial trial = prepare_at(c, spot, 1 << 13, 1);
    require(trial.kind == TRIAL_SCREENED, "%s at %a has no polynomial", spot->formula, spot->x);
    g_autoptr(Runner) runner = runner_new(lab, c, &error);
    assert_succeeds(runner, error);
    Prober *prober = prober_new(lab, c, runner, &error);
    SearchFinding finding = {0};
    assert_succeeds(prober && prober_launch(prober, &trial.probe, 1, &error) &&
                        prober_collect(prober, &finding, 1, &error),
                    error);
    prober_free(prober);

    uint32_t count = (uint32_t)search_walk_count(&trial.probe.walk);
    g_autofree Sample *samples = g_new(Sample, count);
    for (uint32_t i = 0; i < count; i++)
        samples[i] = search_walk_at(&trial.probe.walk, i);
    assert_succeeds(runner_evaluate(runner, samples, count, &error), error);
    g_autoptr(Evaluator) evaluator = evaluator_new(&c->reference);
    double worst = 0;
    for (uint32_t i = 0; i < count; i++)
        worst = fmax(worst, score_sample(evaluator, &samples[i]).ulp);
    assert_int_equal(finding.unusual, 0);
    assert_in_range(search_key_number(finding.worst), 0, count - 1);
    double chosen = score_sample(evaluator, &samples[search_key_number(finding.worst)]).ulp;
    require(fabs(search_key_error(finding.worst) - chosen) < 0x1p-7 && worst - chosen < 0x1p-6,
            "%s at %a: the device says %g where MPFR says %g, and the worst is %g", spot->formula,
            spot->x, search_key_error(finding.worst), chosen, worst);
}

TEST(the_device_finds_what_mpfr_finds) {
    static const Spot spots[] = {
        {"exp(x)", &format_f64, 1.386, 0, 0, 52},      // results on both sides of 4
        {"exp(x)", &format_f64, -708.39, 0, 0, 40},    // and of the smallest normal
        {"exp(x)", &format_f64, 709.7, 0, 0, 52},      // next to overflow
        {"exp(x)", &format_f64, -0x1.8p-55, 0, 0, 52}, // just below 1, which they round to
        {"log(x)", &format_f64, 0x1.8p-1050, 0, 0, 20},
        {"sin(x)", &format_f64, -0x1.234p900, 0, 0, 52},
        {"pow(x, y)", &format_f64, 0.707, -2000, 1, 36},
        {"atan2(x, y)", &format_f32, -1.1, 1.3, 0, 52},
        {"tanh(x)", &format_f16, 0.6, 0, 0, 52},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(spots); i++)
        compare_with_mpfr(*state, &spots[i]);
}

TEST(huge_trigonometric_arguments_need_few_fits) {
    Case *c = test_case(*state, "cos(x)", NULL, &format_f64);
    int long_ones = 0;
    for (int exponent = 40; exponent < 1024; exponent += 41) {
        Spot spot = {.format = &format_f64, .x = ldexp(1.37, exponent), .scale = 52};
        SearchTrial trial = prepare_at(c, &spot, 1 << 18, 1);
        long_ones += search_walk_count(&trial.probe.walk) >= 1 << 17;
    }
    assert_in_range(long_ones, 20, 24);
}

TEST(every_input_is_within_the_range_and_tried_once) {
    Case *c = test_case(*state, "sin(x)", NULL, &format_f64);
    for (uint64_t seed = 1; seed <= 200; seed++) {
        uint64_t random = seed;
        Spot spot = {.format = &format_f64,
                     .x = ldexp(seed % 2 ? 1.5 : -1.5, seed % 3 ? 0 : 300),
                     .scale = (int)search_between(&random, 0, 52)};
        uint64_t rank = format_rank(&format_f64, double_bits(spot.x));
        uint64_t reach = (uint64_t)1 << search_between(&random, 0, 50);
        Range range = {true, rank - search_between(&random, 0, reach),
                       rank + search_between(&random, 0, reach)};
        c->inputs.ranges[0] = range;
        uint64_t inputs = search_between(&random, 1, 5000);
        SearchWalk walk = prepare_at(c, &spot, inputs, seed).probe.walk;
        assert_in_range(search_walk_count(&walk), 1, inputs);
        uint64_t previous = 0;
        for (uint32_t i = 0; i < search_walk_count(&walk); i++) {
            uint32_t number = search_number(&walk, i / walk.run_length, i % walk.run_length);
            uint64_t bits = search_walk_at(&walk, number).arguments[0];
            assert_in_range(format_rank(&format_f64, bits), range.low_rank, range.high_rank);
            assert_true(bits > previous);
            previous = bits;
        }
    }
}

TEST(a_boundary_order_ends_at_the_boundary) {
    Case *c = test_case(*state, "cos(x)", NULL, &format_f64);
    SearchTrial trial = {.order = {.origin = ORIGIN_BOUNDARY,
                                   .place = {{.arguments = {double_bits(1)}}, {52}},
                                   .toward = format_rank(&format_f64, double_bits(3)),
                                   .inputs = 16}};
    g_autoptr(Evaluator) evaluator = evaluator_new(&c->reference);
    LineFinder *finder = line_finder_new(c, true);
    trial_prepare(&trial, c, finder, evaluator);
    line_finder_free(finder);
    assert_in_range(trial.order.place.sample.arguments[0], double_bits(G_PI_2),
                    double_bits(G_PI_2) + 1);
}

static Figures search_with_jobs(Lab *lab, const Case *c, int jobs) {
    g_autoptr(GError) error = NULL;
    Lab threaded = *lab;
    threaded.jobs = jobs;
    g_autoptr(Runner) runner = runner_new(lab, c, &error);
    assert_succeeds(runner, error);
    g_autoptr(Search) search = search_new(&threaded, c, runner, &error);
    g_autoptr(Accuracy) found = NULL;
    SearchOptions options = {.samples = 200000, .screen = true};
    assert_succeeds(search && search_run(search, &options, &found, &error), error);
    return tally_total(found->tally);
}

TEST(threads_do_not_change_what_is_found) {
    Case *c = test_case(*state, "log(x)", NULL, &format_f64);
    test_case_range(c, 0, "0.1:10");
    Figures alone = search_with_jobs(*state, c, 1), shared = search_with_jobs(*state, c, 4);
    assert_int_equal(shared.inputs, 200000);
    assert_int_equal(shared.scored, alone.scored);
    assert_memory_equal(&shared.worst.sample, &alone.worst.sample, sizeof(Sample));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_device_finds_what_mpfr_finds),
        cmocka_unit_test(huge_trigonometric_arguments_need_few_fits),
        cmocka_unit_test(every_input_is_within_the_range_and_tried_once),
        cmocka_unit_test(a_boundary_order_ends_at_the_boundary),
        cmocka_unit_test(threads_do_not_change_what_is_found),
    };
    return cmocka_run_group_tests(tests, test_lab_open, test_lab_close);
}
