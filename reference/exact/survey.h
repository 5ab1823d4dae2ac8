// What a reference does over a whole stretch of x, by interval arithmetic on its formula. Each
// answer errs to one side: it may say less than is true, and never more.
#pragma once

#include "reference/exact/exact.h"

// Whether a reference of one argument is smooth from `low` to `high`: it takes no other branch,
// does not jump, has no pole, and none of its terms has a feature much narrower than the stretch.
// Its values at a few points of a short part then tell what it does between them.
//
// The ends are of one sign, or both NaN. With `even`, only the even integers between them count.
bool survey_is_smooth(Evaluator *evaluator, double low, double high, bool even);

// Whether it has no feature so narrow that a close fit of a polynomial could miss it. This is
// slower, and also sees through terms that cancel or overflow, as the divisor of x / (exp(x) - 1)
// does.
bool survey_allows_fit(Evaluator *evaluator, double low, double high);

typedef struct Survey {
    double low, high; // no value that is a number lies outside these; low > high if there is none
    int direction;    // 1 if it never falls as x grows, -1 if it never rises, else 0
} Survey;

// Over x from `low` to `high`, and any other arguments.
Survey survey_values(Evaluator *evaluator, double low, double high);
