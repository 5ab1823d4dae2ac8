#include "harness/measure/sweep/audit.h"

#include "harness/measure/inputs/inputs.h"
#include "support/parallel.h"

enum { AUDIT_SAMPLES = 4096, TRUTH_BITS = 58, BELOW_DOUBLES = -1100 };

Interval audit_truth(Evaluator *evaluator, const Sample *sample) {
    Enclosure truth;
    if (!evaluator_enclose_sample(evaluator, sample, TRUTH_BITS, BELOW_DOUBLES, &truth))
        return INTERVAL_UNKNOWN;
    return (Interval){mpfr_get_d(truth.low, MPFR_RNDD), mpfr_get_d(truth.high, MPFR_RNDU)};
}

bool audit_agrees(Interval estimate, Interval truth) {
    if (interval_is_unknown(estimate) || interval_is_unknown(truth))
        return true;
    if (interval_is_open(estimate) || interval_is_open(truth))
        return estimate.low < truth.high && truth.low < estimate.high;
    return double_bits(estimate.low) == double_bits(truth.low) ||
           (estimate.low != estimate.low && truth.low != truth.low);
}

typedef struct TruthJob {
    const Reference *reference;
    Audit *audit;
} TruthJob;

static void compute_truths(WorkQueue *queue, void *context) {
    const TruthJob *job = context;
    g_autoptr(Evaluator) evaluator = evaluator_new(job->reference);
    for (size_t begin, end; parallel_take(queue, &begin, &end);)
        for (size_t i = begin; i < end; i++)
            job->audit->truths[i] = audit_truth(evaluator, &job->audit->samples[i]);
}

Audit *audit_new(const Case *c, int jobs) {
    Audit *audit = g_new(Audit, 1);
    *audit = (Audit){
        .count = AUDIT_SAMPLES,
        .samples = inputs_draw(c, (InputPlan){.samples = AUDIT_SAMPLES, .seed = ~c->inputs.seed}),
        .truths = g_new(Interval, AUDIT_SAMPLES)};
    parallel_run(jobs, audit->count, 256, compute_truths, &(TruthJob){&c->reference, audit});
    return audit;
}

void audit_free(Audit *audit) {
    if (!audit)
        return;
    g_free(audit->samples);
    g_free(audit->truths);
    g_free(audit);
}
