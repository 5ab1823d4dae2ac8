#include "harness/measure/sweep/wide_samples.h"

#include "harness/measure/inputs/inputs.h"
#include "harness/measure/sweep/wide_screen.h"

#include <float.h>

enum {
    MOST_SAMPLES = 1 << 26,
    MOST_FOR_MPFR = 1 << 18,
    PROBES = 256,
    // Interval arithmetic that aims at WIDE_BITS loses about what the wide stand-in does, or more.
    // The judge needs NEEDED_BITS of that.
    WIDE_BITS = 90,
    NEEDED_BITS = 68,
};

static bool is_beyond_doubles(mpfr_srcptr end) {
    return mpfr_inf_p(end) || (mpfr_regular_p(end) && mpfr_get_exp(end) > DBL_MAX_EXP);
}

// Whether the first, cheapest enclosure of the reference is narrow enough.
static bool is_easy(Evaluator *evaluator, const Sample *sample) {
    evaluator_start(evaluator, sample, WIDE_BITS, DBL_MIN_EXP - NEEDED_BITS);
    Enclosure value;
    if (!evaluator_next(evaluator, &value) || mpfr_get_prec(value.low) > 2L * WIDE_BITS)
        return false;
    if (value.low == value.high)
        return true;
    if (!mpfr_signbit(value.low) != !mpfr_signbit(value.high))
        return false;
    if (is_beyond_doubles(value.low) && is_beyond_doubles(value.high))
        return true;
    MPFR_DECL_INIT(width, 32);
    mpfr_sub(width, value.high, value.low, MPFR_RNDU);
    mpfr_mul_2si(width, width, NEEDED_BITS, MPFR_RNDU);
    return mpfr_cmp_d(width, DBL_MIN) < 0 || mpfr_cmpabs(width, value.low) < 0;
}

static int count_hard(const Case *c, Distribution distribution) {
    g_autofree Sample *samples =
        inputs_draw(c, (InputPlan){.samples = PROBES, .distribution = distribution});
    g_autoptr(Evaluator) evaluator = evaluator_new(&c->reference);
    int hard = 0;
    for (int i = 0; i < PROBES; i++)
        hard += !is_easy(evaluator, &samples[i]);
    return hard;
}

uint64_t wide_default_samples(const Case *c) {
    uint64_t samples = MOST_SAMPLES;
    if (!wide_screen_suits(c, samples))
        return 0;
    if (formula_single_call(c->reference.formula))
        return samples;
    // A mixed sample is half of each of these.
    bool mixed = c->inputs.distribution == DISTRIBUTION_MIXED;
    uint64_t hard = count_hard(c, mixed ? DISTRIBUTION_BITS : c->inputs.distribution) +
                    count_hard(c, mixed ? DISTRIBUTION_UNIFORM : c->inputs.distribution);
    while (samples * hard / PROBES / 2 > MOST_FOR_MPFR)
        samples /= 2;
    return samples;
}
