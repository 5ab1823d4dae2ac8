// How much of a search is left, and how large its rounds are. A budget of samples never reads the
// clock. A budget of seconds sizes the rounds so that the device, not MPFR, takes most of the time.
#pragma once

#include "harness/measure/search/plan.h"
#include "harness/measure/search/search.h"

typedef struct Budget {
    const SearchOptions *options;
    int64_t start; // by g_get_monotonic_time
    uint64_t spent;
    Pace pace;
} Budget;

// Where a round's time went.
typedef struct RoundTimes {
    double host;   // fitting, confirming and planning
    double launch; // the device's whole time, if it does not work in the background
    double wait;
} RoundTimes;

// `binades` is how many the survey has to visit.
Budget budget_start(const SearchOptions *options, int jobs, size_t binades);

double budget_seconds(const Budget *budget);

// From 0 to 1.
double budget_progress(const Budget *budget);

// Whether a budget of seconds has run out. Thread-safe.
bool budget_expired(const Budget *budget);

// How many more inputs may be tried.
uint64_t budget_left(const Budget *budget);

// The size of the next round: no trials once the budget is spent.
Pace budget_pace(const Budget *budget);

// Sizes the next round by the last. `surveying`: there are still binades to visit.
void budget_adapt(Budget *budget, const RoundTimes *times, bool surveying);
