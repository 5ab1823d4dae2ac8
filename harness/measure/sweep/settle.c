#include "harness/measure/sweep/settle.h"

#include "harness/measure/sweep/audit.h"
#include "support/parallel.h"

#include <pthread.h>

enum { PIECE = 128 };

// Either samples or candidates.
typedef struct SettleJob {
    const Lab *lab;
    const Reference *reference;
    const Sample *samples;
    const Referral *candidates;
    Score *scores;        // of the candidates, or NULL
    pthread_mutex_t lock; // of the two below
    Tally *tally;
    bool *refuted;
    const uint64_t *failures; // by binade, as they stood before this job
} SettleJob;

typedef struct Settler {
    SettleJob *job;
    Evaluator *evaluator;
    Tally *tally;
} Settler;

static Score score_unless_given_up(const Settler *settler, const Sample *sample) {
    uint32_t binade = format_binade(settler->tally->input, sample->arguments[0]);
    if (settler->job->failures[binade] + tally_binade(settler->tally, binade)->unsettled >=
        SETTLE_MOST_FAILURES)
        return (Score){.settled = false};
    return score_sample(settler->evaluator, sample);
}

static void settle_candidate(const Settler *settler, const Referral *candidate) {
    const Sample *sample = &candidate->sample;
    const Format *input = settler->tally->input;
    // The marked results are few, and are the witnesses of what the device has counted.
    Score score = candidate->kind == REFERRAL_MARKED ? score_sample(settler->evaluator, sample)
                                                     : score_unless_given_up(settler, sample);
    if (settler->job->scores)
        settler->job->scores[candidate - settler->job->candidates] = score;
    if (candidate->kind == REFERRAL_DEFERRED) {
        tally_add_score(settler->tally, sample, &score);
        return;
    }
    // A maximum that MPFR cannot confirm is not settled either. A result that is marked for the
    // audit alone may have an estimate that decides nothing, and is then deferred as well.
    uint64_t want = 0;
    if (score_counts(&score))
        tally_add_witness(settler->tally, sample, &score);
    else if (candidate->kind != REFERRAL_MARKED ||
             interval_round(candidate->estimate, settler->tally->output, &want))
        tally_add_score(settler->tally, sample, &score);
    if (candidate->kind == REFERRAL_MARKED && score.settled &&
        !interval_is_unknown(candidate->estimate) &&
        !audit_agrees(candidate->estimate, audit_truth(settler->evaluator, sample))) {
        pthread_mutex_lock(&settler->job->lock);
        settler->job->refuted[format_binade(input, sample->arguments[0])] = true;
        pthread_mutex_unlock(&settler->job->lock);
    }
}

static void settle_pieces(WorkQueue *queue, void *context) {
    SettleJob *job = context;
    const Tally *total = job->tally;
    g_autoptr(Evaluator) evaluator = evaluator_new(job->reference);
    g_autoptr(Tally) tally = tally_new(total->input, total->output, total->arity, &total->limit);
    Settler settler = {job, evaluator, tally};
    for (size_t begin, end;
         !observer_interrupted(&job->lab->observer) && parallel_take(queue, &begin, &end);) {
        for (size_t i = begin; i < end && job->candidates; i++)
            settle_candidate(&settler, &job->candidates[i]);
        for (size_t i = begin; i < end && job->samples; i++) {
            Score score = score_unless_given_up(&settler, &job->samples[i]);
            tally_add_input(tally, &job->samples[i]);
            tally_add_score(tally, &job->samples[i], &score);
        }
    }
    pthread_mutex_lock(&job->lock);
    tally_merge(job->tally, tally);
    pthread_mutex_unlock(&job->lock);
}

static bool settle(SettleJob *job, size_t count, GError **error) {
    uint32_t binades = format_binades(job->tally->input);
    g_autofree uint64_t *failures = g_new(uint64_t, binades);
    for (uint32_t i = 0; i < binades; i++)
        failures[i] = tally_binade(job->tally, i)->unsettled;
    job->failures = failures;
    pthread_mutex_init(&job->lock, NULL);
    parallel_run(job->lab->jobs, count, PIECE, settle_pieces, job);
    pthread_mutex_destroy(&job->lock);
    return !observer_interrupted(&job->lab->observer) ||
           error_set(error, ERROR_INTERRUPTED, "interrupted");
}

bool settle_samples(const Lab *lab, const Reference *reference, const Sample *samples, size_t count,
                    Tally *tally, GError **error) {
    SettleJob job = {.lab = lab, .reference = reference, .samples = samples, .tally = tally};
    return settle(&job, count, error);
}

bool settle_candidates(const Lab *lab, const Reference *reference, const Referral *candidates,
                       size_t count, Tally *tally, bool *refuted, Score *scores, GError **error) {
    SettleJob job = {.lab = lab,
                     .reference = reference,
                     .candidates = candidates,
                     .tally = tally,
                     .refuted = refuted,
                     .scores = scores};
    return settle(&job, count, error);
}
