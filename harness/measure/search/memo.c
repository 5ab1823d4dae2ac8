#include "harness/measure/search/memo.h"

#include <pthread.h>
#include <string.h>

// A sample has one slot, and takes it from whichever had it. They fill about 9 MB.
enum { SLOTS = 1 << 16 };

typedef struct ScoredSample {
    Sample sample;
    Score score; // not settled in an empty slot
} ScoredSample;

struct ScoreMemo {
    pthread_mutex_t lock;
    ScoredSample slots[SLOTS];
};

ScoreMemo *score_memo_new(void) {
    ScoreMemo *memo = g_new0(ScoreMemo, 1);
    pthread_mutex_init(&memo->lock, NULL);
    return memo;
}

void score_memo_free(ScoreMemo *memo) {
    pthread_mutex_destroy(&memo->lock);
    g_free(memo);
}

Score score_memo_score(ScoreMemo *memo, Evaluator *evaluator, const Sample *sample) {
    ScoredSample *slot = &memo->slots[digest_arguments(sample, MAX_ARGUMENTS) % SLOTS];
    pthread_mutex_lock(&memo->lock);
    ScoredSample known = *slot;
    pthread_mutex_unlock(&memo->lock);
    if (known.score.settled && memcmp(&known.sample, sample, sizeof *sample) == 0)
        return known.score;
    known = (ScoredSample){*sample, score_sample(evaluator, sample)};
    pthread_mutex_lock(&memo->lock);
    *slot = known;
    pthread_mutex_unlock(&memo->lock);
    return known.score;
}
