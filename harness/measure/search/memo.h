// Remembers MPFR's scores during a search. Next to a root no polynomial fits and the errors are the
// largest, so a search comes back to the same few hundred inputs, which are also slow to score.
#pragma once

#include "reference/score/score.h"

typedef struct ScoreMemo ScoreMemo;

ScoreMemo *score_memo_new(void);
void score_memo_free(ScoreMemo *memo);

// What score_sample gives, for evaluators of one reference. Thread-safe.
Score score_memo_score(ScoreMemo *memo, Evaluator *evaluator, const Sample *sample);
