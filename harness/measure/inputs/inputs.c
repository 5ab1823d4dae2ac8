#include "harness/measure/inputs/inputs.h"

#include "harness/measure/inputs/batch.h"
#include "harness/measure/inputs/edges.h"
#include "harness/measure/inputs/ties.h"
#include "kernels/abi/sampler.h"

#include <math.h>

#define MOST_INPUTS 0x1p40

// Default sample sizes: for formats of up to 32 bits, and for wider ones, which cost more to judge.
enum { NARROW_SAMPLES = 1 << 22, WIDE_SAMPLES = 1 << 18 };

struct Inputs {
    const Case *c;
    GArray *listed; // of Sample: the edge values and the extra inputs, which come first
    SamplerShape shape;
    Sampler sampler;
};

static Range whole_range(const Format *format, Range range) {
    return range.given ? range : (Range){.high_rank = format_mask(format)};
}

// A double, since it can pass 2^64.
static double count_values(const InputPlan *plan, const Subject *subject) {
    double count = 1;
    for (int i = 0; i < subject->arity; i++) {
        Range range = whole_range(subject_argument(subject, i), plan->ranges[i]);
        count *= (double)(range.high_rank - range.low_rank) + 1;
    }
    return count;
}

void inputs_choose_default(InputPlan *plan, const Subject *subject, bool can_sweep) {
    bool is_narrow = subject->input->width <= 32 && subject->output->width <= 32;
    uint64_t samples = is_narrow ? NARROW_SAMPLES : WIDE_SAMPLES;
    samples = MAX(samples, plan->samples);
    plan->exhaustive = plan->distribution == DISTRIBUTION_MIXED &&
                       (can_sweep || count_values(plan, subject) <= (double)samples);
    plan->samples = plan->exhaustive ? 0 : samples;
}

bool inputs_count(const Case *c, uint64_t *count, GError **error) {
    const InputPlan *plan = &c->inputs;
    double total = plan->exhaustive ? count_values(plan, &c->subject)
                                    : (double)plan->samples + (double)plan->extra_count;
    if (total > MOST_INPUTS)
        return error_set(error, ERROR_INPUT,
                         "%s in %s has %.3g inputs, more than the limit of 2^40: narrow --range, "
                         "take fewer --samples, or use `bench search`",
                         c->name, c->subject.input->name, total);
    if (total == 0)
        return error_set(error, ERROR_INPUT, "%s has no inputs", c->name);
    *count = (uint64_t)total;
    return true;
}

// Lays a range of ranks out in the order of the values' bits.
static void order_by_bits(ValueSet *set, const Format *format) {
    uint64_t middle = format_sign_bit(format);
    const Range halves[] = {
        {set->low_rank < middle, set->low_rank, MIN(set->high_rank, middle - 1)},
        {set->high_rank >= middle, MAX(set->low_rank, middle), set->high_rank}};
    for (size_t i = 0; i < G_N_ELEMENTS(halves); i++) {
        if (!halves[i].given)
            continue;
        uint64_t first = MIN(format_from_rank(format, halves[i].low_rank),
                             format_from_rank(format, halves[i].high_rank));
        set->first[first >= middle] = first;
        if (first < middle)
            set->clear_count = halves[i].high_rank - halves[i].low_rank + 1;
    }
    set->count = set->high_rank - set->low_rank + 1;
}

static ValueSet value_set(const Format *format, Range given, const double typical[2]) {
    Range range = whole_range(format, given);
    ValueSet set = {.low_rank = range.low_rank,
                    .high_rank = range.high_rank,
                    .low = typical[0],
                    .high = typical[1],
                    .sigma = 1};
    order_by_bits(&set, format);
    if (!given.given || !format->is_float)
        return set;
    double low = format_to_double(format, format_from_rank(format, range.low_rank));
    double high = format_to_double(format, format_from_rank(format, range.high_rank));
    // Nothing is uniform up to infinity, so an open end gets the typical range's width.
    double width = typical[1] - typical[0];
    double largest = format_highest(format);
    set.low = isinf(low) ? fmin(typical[0], high - width) : low;
    set.high = isinf(high) ? fmax(typical[1], low + width) : high;
    set.low = CLAMP(set.low, -largest, largest);
    set.high = CLAMP(set.high, -largest, largest);
    set.mean = set.low / 2 + set.high / 2;
    set.sigma = set.high / 8 - set.low / 8;
    return set;
}

static SamplerKind sampler_kind(const InputPlan *plan) {
    static const SamplerKind kinds[] = {[DISTRIBUTION_MIXED] = SAMPLER_MIXED,
                                        [DISTRIBUTION_BITS] = SAMPLER_BITS,
                                        [DISTRIBUTION_UNIFORM] = SAMPLER_UNIFORM,
                                        [DISTRIBUTION_NORMAL] = SAMPLER_NORMAL};
    return plan->exhaustive ? SAMPLER_EXHAUSTIVE : kinds[plan->distribution];
}

// Edge values and ties take at most half of a mixed sample, and the two kinds of strata share the
// rest.
static void plan_mixed(Inputs *inputs) {
    uint64_t samples = inputs->c->inputs.samples;
    g_autoptr(GArray) edges = edges_of(inputs->c);
    g_array_append_vals(inputs->listed, edges->data, (guint)MIN(edges->len, samples / 2));
    if (inputs->c->inputs.ties)
        ties_append(inputs->c, samples / 2 - inputs->listed->len, inputs->listed);
    uint64_t drawn = samples - inputs->listed->len, typical = drawn / 2;
    inputs->sampler.spread_count = drawn - typical;
    inputs->sampler.spread_stratum = UINT64_MAX / MAX(drawn - typical, 1);
    inputs->sampler.typical_stratum = UINT64_MAX / MAX(typical, 1);
}

Inputs *inputs_new(const Case *c, GError **error) {
    uint64_t count = 0;
    if (!inputs_count(c, &count, error))
        return NULL;
    const InputPlan *plan = &c->inputs;
    Inputs *inputs = g_new0(Inputs, 1);
    inputs->c = c;
    inputs->listed = g_array_new(false, false, sizeof(Sample));
    inputs->shape = (SamplerShape){.arity = c->subject.arity, .kind = sampler_kind(plan)};
    subject_copy_formats(&c->subject, inputs->shape.inputs);
    inputs->sampler.seed = digest_mix(plan->seed + 1);
    for (int i = 0; i < c->subject.arity; i++)
        inputs->sampler.sets[i] =
            value_set(subject_argument(&c->subject, i), plan->ranges[i], c->typical[i]);
    if (inputs->shape.kind == SAMPLER_MIXED)
        plan_mixed(inputs);
    if (!plan->exhaustive)
        g_array_append_vals(inputs->listed, plan->extra, (guint)plan->extra_count);
    return inputs;
}

void inputs_free(Inputs *inputs) {
    if (inputs)
        g_array_unref(inputs->listed);
    g_free(inputs);
}

Sample inputs_at(const Inputs *inputs, uint64_t index) {
    if (index >= inputs->listed->len)
        return sampler_at(&inputs->shape, &inputs->sampler, index - inputs->listed->len);
    Sample sample = g_array_index(inputs->listed, Sample, index);
    sample.got = 0;
    return sample;
}

Sample *inputs_draw(const Case *c, InputPlan plan) {
    Case sampled = *c;
    sampled.inputs = plan;
    memcpy(sampled.inputs.ranges, c->inputs.ranges, sizeof plan.ranges);
    g_autoptr(Inputs) inputs = inputs_new(&sampled, NULL);
    g_assert(inputs);
    Sample *samples = g_new(Sample, plan.samples);
    for (uint64_t i = 0; i < plan.samples; i++)
        samples[i] = inputs_at(inputs, i);
    return samples;
}

uint64_t inputs_consecutive(const Inputs *inputs, uint64_t index) {
    const ValueSet *set = &inputs->sampler.sets[0];
    return (index < set->clear_count ? set->clear_count : set->count) - index;
}

static Module *generator(const Inputs *inputs, const Lab *lab, GError **error) {
    static const char *const names[] = {"generate", NULL};
    JitRequest request = {.templates = names,
                          .kernels = names,
                          .specialization = &inputs->shape,
                          .specialization_size = sizeof inputs->shape};
    return lab_load_shared(lab, &request, error);
}

bool inputs_prepare(const Inputs *inputs, const Lab *lab, GError **error) {
    return generator(inputs, lab, error) != NULL;
}

bool inputs_generate(const Inputs *inputs, const Lab *lab, uint64_t first, uint64_t count,
                     const Arrays *arrays, GError **error) {
    const Subject *subject = &inputs->c->subject;
    Arrays target = *arrays;
    target.results = 0;
    uint64_t listed = inputs->listed->len, done = first < listed ? MIN(listed - first, count) : 0;
    if (done && !batch_upload(lab->device, subject, &target,
                              &g_array_index(inputs->listed, Sample, first), done, error))
        return false;
    Module *module = generator(inputs, lab, error);
    if (!module)
        return false;
    Sampler sampler = inputs->sampler;
    while (done < count) {
        Span span = batch_span(lab->device, (uint32_t)MIN(count - done, 1 << 30), 16);
        Arrays part = arrays_from(target, subject, done);
        uint64_t index = first + done - listed;
        if (!batch_launch(lab->device, module, "generate", span,
                          (void *[]){&sampler, &index, &part, &span}, error))
            return false;
        done += span.count;
    }
    return true;
}
