// What the parts of a search pass to one another. The planner (plan.h) gives orders, MPFR
// turns each into a trial (trial.h), and the device runs those (device.h).
#pragma once

#include "harness/measure/case.h"
#include "kernels/abi/search.h"

// Why a place is searched.
typedef enum Origin {
    ORIGIN_OPENING,  // an edge value or a known hard input
    ORIGIN_SURVEY,   // the first visit to a binade
    ORIGIN_INFILL,   // the rest of a binade that a few polynomials cover
    ORIGIN_EXPLORE,  // a random place
    ORIGIN_BOUNDARY, // a root, a pole, or where results overflow, underflow or stop existing
    ORIGIN_FOLLOW,   // the last round did well there
    ORIGIN_NARROW,   // around one of the worst inputs so far
    ORIGIN_JUMP,     // further from such an input than its polynomial reaches
} Origin;

// An input, and for each argument a guess at the level there: a polynomial along that argument
// covers about 2^level values.
typedef struct Place {
    Sample sample;
    int levels[MAX_ARGUMENTS];
} Place;

// Asks for up to `inputs` inputs from the 2^scale values around a place, along one argument.
typedef struct Order {
    Origin origin;
    Place place;
    int argument;
    int scale;
    uint64_t inputs;
    uint64_t toward; // ORIGIN_BOUNDARY: look between the place and this rank of the argument
    uint64_t seed;
} Order;

typedef enum SearchTrialKind {
    TRIAL_DROPPED,
    TRIAL_SCREENED, // the device scores the probe
    TRIAL_DIRECT,   // no polynomial fits, so MPFR scores each input of the probe's walk
} SearchTrialKind;

typedef struct SearchTrial {
    Order order; // with the level that was found
    SearchTrialKind kind;
    SearchProbe probe;
} SearchTrial;

// The ranks that an argument is searched over: the finite values of its range, if it has any.
static inline Range search_range(const Case *c, int argument) {
    const Format *format = c->reference.input;
    uint64_t high = format_rank(format, format_infinity(format) - 1);
    uint64_t low = format_mask(format) - high;
    Range range = c->inputs.ranges[argument];
    if (!range.given)
        return (Range){false, low, high};
    if (range.low_rank > high || range.high_rank < low)
        return range;
    return (Range){true, MAX(range.low_rank, low), MIN(range.high_rank, high)};
}

// SplitMix64: the next number of the stream whose state is *state.
static inline uint64_t search_random(uint64_t *state) {
    return digest_mix(*state += 0x9e3779b97f4a7c15);
}

// A random number from low to high, which are less than 2^64 - 1 apart.
static inline uint64_t search_between(uint64_t *state, uint64_t low, uint64_t high) {
    return low + search_below(search_random(state), high - low + 1);
}
