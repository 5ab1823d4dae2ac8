#include "harness/measure/search/trial.h"

#include "reference/number/real.h"

#include <math.h>

enum {
    MAX_RUN_LENGTH = 256,
    LEAST_RUNS = 128,   // to keep a block's threads busy
    DIRECT_INPUTS = 64, // about what a few fits cost
    IDLE_SHARE = 16,    // where results are all NaN, 0 or infinite, one input in this many is tried
};

// Tells apart NaN, and for each sign the infinite, huge, normal, subnormal and vanishing values.
static int result_class(const Case *c, Evaluator *evaluator, const Sample *sample) {
    const Format *output = c->reference.output;
    int vanishing = output->emin - output->precision;
    mpfr_t numbers[MAX_ARGUMENTS];
    mpfr_srcptr arguments[MAX_ARGUMENTS];
    for (int i = 0; i < MAX_ARGUMENTS; i++) {
        mpfr_init2(numbers[i], DBL_MANT_DIG);
        real_from_bits(numbers[i], c->reference.input, sample->arguments[i]);
        arguments[i] = numbers[i];
    }
    Enclosure enclosure;
    int class = 0;
    if (evaluator_enclose(evaluator, arguments, 24, vanishing, &enclosure) &&
        !mpfr_nan_p(enclosure.low)) {
        long exponent = mpfr_regular_p(enclosure.low) ? mpfr_get_exp(enclosure.low) - 1
                        : mpfr_zero_p(enclosure.low)  ? LONG_MIN
                                                      : LONG_MAX;
        class =
            1 + (exponent >= vanishing) + (exponent >= output->emin) + (exponent > output->emax);
        class = mpfr_signbit(enclosure.low) ? -class : class;
    }
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        mpfr_clear(numbers[i]);
    return class;
}

// If the result changes class on the way to `toward`, bisects to within 2^scale values of where.
static void move_to_boundary(Order *order, const Case *c, Evaluator *evaluator) {
    const Format *format = c->reference.input;
    Sample sample = order->place.sample;
    uint64_t *bits = &sample.arguments[order->argument];
    uint64_t near = format_rank(format, *bits), far = order->toward;
    int near_class = result_class(c, evaluator, &sample);
    *bits = format_from_rank(format, far);
    if (result_class(c, evaluator, &sample) == near_class)
        return;
    while (MAX(near, far) - MIN(near, far) > (uint64_t)1 << order->scale) {
        uint64_t middle = MIN(near, far) + (MAX(near, far) - MIN(near, far)) / 2;
        *bits = format_from_rank(format, middle);
        if (result_class(c, evaluator, &sample) == near_class)
            near = middle;
        else
            far = middle;
    }
    order->place.sample.arguments[order->argument] =
        format_from_rank(format, order->seed & 1 ? near : far);
}

// Spreads at most `inputs` inputs over a stretch of the line that holds the place. No window is
// longer than `longest_window` steps unless its run is a single input.
static SearchWalk lay_out(const Order *order, const Line *line, uint64_t inputs,
                          double longest_window) {
    uint64_t random = order->seed;
    uint64_t length = MIN(MAX((uint64_t)1 << order->scale, inputs), line->count);
    uint64_t place = (order->place.sample.arguments[order->argument] - line->first) / line->step;
    uint64_t start = place - MIN(place, search_between(&random, 0, length - 1));
    start = MIN(start, line->count - length);
    inputs = MIN(inputs, length);

    SearchWalk walk = {.step = line->step, .argument = (uint32_t)order->argument, .run_length = 1};
    double least_runs = fmax((double)length / longest_window, LEAST_RUNS);
    while (walk.run_length < MAX_RUN_LENGTH && 2 * walk.run_length * least_runs <= (double)inputs)
        walk.run_length *= 2;
    walk.runs = (uint32_t)(inputs / walk.run_length);
    walk.window = length / walk.runs;
    // An odd stride a little short of filling the window, so that the low bits take every value.
    uint64_t widest = walk.window / walk.run_length;
    walk.stride = (search_between(&random, widest - widest / 64, widest) - 1) | 1;
    walk.slack = walk.window - walk.stride * (walk.run_length - 1);
    walk.seed = search_random(&random);

    start += search_between(&random, 0, length % walk.runs);
    memcpy(walk.arguments, order->place.sample.arguments, sizeof walk.arguments);
    walk.arguments[order->argument] = line->first + start * line->step;
    return walk;
}

static SearchExpectation expectation_of(const Fit *fit, const Format *output) {
    uint64_t infinity = format_infinity(output), magnitude = format_sign_bit(output) - 1;
    if (fit->kind == FIT_NAN)
        return (SearchExpectation){magnitude, infinity + 1, magnitude - infinity - 1};
    if (fit->kind == FIT_HUGE || fit->kind == FIT_INFINITE)
        return (SearchExpectation){format_mask(output),
                                   infinity | (fit->negative ? format_sign_bit(output) : 0), 0};
    return (SearchExpectation){magnitude, 0, infinity - 1};
}

static SearchProbe make_probe(const Case *c, const Order *order, const Line *line) {
    const Format *input = c->reference.input, *output = c->reference.output;
    SearchProbe probe = {.ordinary = expectation_of(&line->fit, output),
                         .piece = {.exponent = output->emin}};
    uint64_t inputs = order->inputs;
    if (line->fit.kind == FIT_POLYNOMIAL)
        probe.piece = line->fit.piece;
    else
        inputs = MAX(inputs / IDLE_SHARE, MIN(inputs, LEAST_RUNS));
    if (line->fit.kind == FIT_POLYNOMIAL || line->fit.kind == FIT_NEGLIGIBLE)
        probe.ulps = ldexp(1, output->precision - 1);
    probe.unscale = ldexp(1, -probe.piece.exponent);
    probe.floor = ldexp(1, output->emin - probe.piece.exponent);

    double step_in_t =
        polynomial_variable(&probe.piece, format_to_double(input, line->first + line->step)) -
        polynomial_variable(&probe.piece, format_to_double(input, line->first));
    probe.walk =
        lay_out(order, line, inputs, step_in_t == 0 ? INFINITY : 2 * line->reach / fabs(step_in_t));
    probe.stride_in_t = step_in_t * (double)probe.walk.stride;
    return probe;
}

void trial_prepare(SearchTrial *trial, const Case *c, LineFinder *finder, Evaluator *evaluator) {
    Order *order = &trial->order;
    if (order->origin == ORIGIN_BOUNDARY)
        move_to_boundary(order, c, evaluator);
    Line line = line_find(finder, evaluator, order);
    order->place.levels[order->argument] = line.level;
    trial->kind = line.fit.kind == FIT_NONE ? TRIAL_DIRECT : TRIAL_SCREENED;
    if (trial->kind == TRIAL_SCREENED)
        trial->probe = make_probe(c, order, &line);
    else
        trial->probe.walk = lay_out(order, &line, MIN(order->inputs, DIRECT_INPUTS), 1);
}
