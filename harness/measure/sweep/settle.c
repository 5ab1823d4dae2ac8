#include "harness/measure/sweep/settle.h"

#include "harness/measure/sweep/audit.h"
#include "reference/score/order.h"
#include "support/parallel.h"

#include <pthread.h>

// How many results a thread takes at a time. Referrals are few, and some are slow.
enum { SAMPLE_PIECE = 128, REFERRAL_PIECE = 16 };

// What MPFR found about one result.
typedef struct Settled {
    Score score;
    bool is_reversed, refutes;
} Settled;

typedef struct Settler Settler;

// Threads examine results at the same time, and take turns to count what they found.
typedef struct SettleJob {
    const Lab *lab;
    const Reference *reference;
    Settled (*examine)(Settler *, size_t index, const Settled *before);
    void (*count)(const struct SettleJob *, size_t index, const Settled *);
    const Sample *samples;
    const Referral *referrals;
    Score *scores;            // of the referrals, or NULL
    const uint64_t *failures; // by binade, as they stood before this job
    pthread_mutex_t lock;     // of the two below
    Tally *tally;
    bool *refuted;
} SettleJob;

struct Settler {
    const SettleJob *job;
    Evaluator *evaluator;
    uint64_t *failures;
};

static Score score_unless_given_up(const Settler *settler, const Sample *sample) {
    uint64_t *failures =
        &settler->failures[format_binade(settler->job->reference->input, sample->arguments[0])];
    if (*failures >= SETTLE_MOST_FAILURES)
        return (Score){.settled = false};
    Score score = score_sample(settler->evaluator, sample);
    *failures += !score_counts(&score);
    return score;
}

static bool is_reversed(const Settler *settler, const Sample *pair) {
    return order_is_reversed(settler->evaluator, &settler->job->tally->course, pair, pair + 1);
}

static bool is_rounded(const Settled *settled) {
    return settled && !settled->score.misrounded && !settled->score.flushed;
}

// Rounding keeps values in their order, so a reversal takes a misrounded result.
static Settled examine_sample(Settler *settler, size_t index, const Settled *before) {
    const Sample *sample = &settler->job->samples[index];
    Settled settled = {.score = score_unless_given_up(settler, sample)};
    settled.is_reversed = settler->job->tally->has_all_neighbours && index > 0 &&
                          settled.score.settled && !(is_rounded(before) && is_rounded(&settled)) &&
                          is_reversed(settler, sample - 1);
    return settled;
}

static void count_sample(const SettleJob *job, size_t index, const Settled *settled) {
    tally_add_input(job->tally, &job->samples[index]);
    tally_add_score(job->tally, &job->samples[index], &settled->score);
    if (settled->is_reversed)
        tally_add_reversal(job->tally, &job->samples[index], &settled->score, false);
}

static Settled examine_pair(Settler *settler, size_t index, const Settled *before G_GNUC_UNUSED) {
    const Sample *pair = &settler->job->samples[2 * index];
    if (!is_reversed(settler, pair))
        return (Settled){0};
    return (Settled){.score = score_sample(settler->evaluator, pair + 1), .is_reversed = true};
}

static void count_pair(const SettleJob *job, size_t index, const Settled *settled) {
    if (settled->is_reversed)
        tally_add_reversal(job->tally, &job->samples[2 * index + 1], &settled->score, false);
}

// Whether the device counted a result against another `want` than MPFR's.
static bool is_surprise(const Settler *settler, const Referral *referral, const Score *score) {
    uint64_t want = 0;
    return (referral->kind == REFERRAL_CONTENDER || referral->kind == REFERRAL_NEAR_TIE) &&
           interval_round(referral->estimate, settler->job->tally->output, &want) &&
           want != score->want;
}

static Settled examine_referral(Settler *settler, size_t index,
                                const Settled *before G_GNUC_UNUSED) {
    const Referral *referral = &settler->job->referrals[index];
    const Sample *sample = &referral->sample;
    Settled settled = {0};
    // The marked results are few, and are the witnesses of what the device has counted.
    if (referral->kind == REFERRAL_MARKED || referral->kind == REFERRAL_REVERSED)
        settled.score = score_sample(settler->evaluator, sample);
    else if (referral->kind != REFERRAL_AUDITED)
        settled.score = score_unless_given_up(settler, sample);
    bool is_audited = referral->kind == REFERRAL_AUDITED ||
                      (settled.score.settled && (referral->kind == REFERRAL_MARKED ||
                                                 is_surprise(settler, referral, &settled.score)));
    settled.refutes = is_audited && !interval_is_unknown(referral->estimate) &&
                      !audit_agrees(referral->estimate, audit_truth(settler->evaluator, sample));
    return settled;
}

static void count_referral(const SettleJob *job, size_t index, const Settled *settled) {
    const Referral *referral = &job->referrals[index];
    const Sample *sample = &referral->sample;
    const Score *score = &settled->score;
    if (job->scores)
        job->scores[index] = *score;
    if (settled->refutes)
        job->refuted[format_binade(job->tally->input, sample->arguments[0])] = true;
    // A maximum that MPFR cannot confirm is not settled either. A result that is marked for the
    // audit alone may have an estimate that decides nothing, and is then deferred as well.
    uint64_t want = 0;
    if (referral->kind == REFERRAL_AUDITED)
        return;
    if (referral->kind == REFERRAL_REVERSED)
        tally_add_reversal(job->tally, sample, score, true);
    else if (referral->kind != REFERRAL_DEFERRED && score_counts(score))
        tally_add_witness(job->tally, sample, score);
    else if (referral->kind != REFERRAL_MARKED ||
             interval_round(referral->estimate, job->tally->output, &want))
        tally_add_score(job->tally, sample, score);
}

static void settle_pieces(WorkQueue *queue, void *context) {
    SettleJob *job = context;
    g_autoptr(Evaluator) evaluator = evaluator_new(job->reference);
    g_autofree uint64_t *failures =
        g_memdup2(job->failures, format_binades(job->reference->input) * sizeof *failures);
    Settler settler = {job, evaluator, failures};
    Settled piece[SAMPLE_PIECE];
    for (size_t begin, end;
         !observer_interrupted(&job->lab->observer) && parallel_take(queue, &begin, &end);) {
        for (size_t i = 0; i < end - begin; i++)
            piece[i] = job->examine(&settler, begin + i, i ? &piece[i - 1] : NULL);
        pthread_mutex_lock(&job->lock);
        for (size_t i = 0; i < end - begin; i++)
            job->count(job, begin + i, &piece[i]);
        pthread_mutex_unlock(&job->lock);
    }
}

static bool settle(SettleJob *job, size_t count, size_t piece, GError **error) {
    uint32_t binades = format_binades(job->tally->input);
    g_autofree uint64_t *failures = g_new(uint64_t, binades);
    for (uint32_t i = 0; i < binades; i++)
        failures[i] = tally_binade(job->tally, i)->unsettled;
    job->failures = failures;
    pthread_mutex_init(&job->lock, NULL);
    parallel_run(job->lab->jobs, count, piece, settle_pieces, job);
    pthread_mutex_destroy(&job->lock);
    return observer_check(&job->lab->observer, error);
}

bool settle_samples(const Lab *lab, const Reference *reference, const Sample *samples, size_t count,
                    Tally *tally, GError **error) {
    SettleJob job = {lab,          reference,          examine_sample,
                     count_sample, .samples = samples, .tally = tally};
    return settle(&job, count, SAMPLE_PIECE, error);
}

bool settle_pairs(const Lab *lab, const Reference *reference, const Sample *samples, size_t count,
                  Tally *tally, GError **error) {
    SettleJob job = {lab, reference, examine_pair, count_pair, .samples = samples, .tally = tally};
    return settle(&job, count / 2, REFERRAL_PIECE, error);
}

bool settle_referrals(const Lab *lab, const Reference *reference, const Referral *referrals,
                      size_t count, Tally *tally, bool *refuted, Score *scores, GError **error) {
    SettleJob job = {lab,
                     reference,
                     examine_referral,
                     count_referral,
                     .referrals = referrals,
                     .scores = scores,
                     .tally = tally,
                     .refuted = refuted};
    return settle(&job, count, REFERRAL_PIECE, error);
}
