// What the host and kernels/device/search.c share. A probe is one unit of a search's work: many
// inputs along one argument, scored against one polynomial, of which only the worst comes back.
#pragma once

#include "kernels/abi/batch.h"
#include "reference/polynomial/piece.h"

typedef struct SearchSpecialization {
    Format inputs[MAX_ARGUMENTS], output;
    int arity;
} SearchSpecialization;

// Inputs spread evenly over a stretch of one binade. The stretch is cut into `runs` windows, and
// each has a run of equally spaced inputs that starts at a random place. Distances are in steps.
typedef struct SearchWalk {
    uint64_t arguments[MAX_ARGUMENTS]; // the varying one is at the start of the stretch
    uint64_t step;                     // what one step adds to its bits
    uint64_t window, stride;
    uint64_t slack; // a run starts less than this far into its window
    uint64_t seed;
    uint32_t runs, run_length;
    uint32_t argument; // the one that varies
} SearchWalk;

// A result is ordinary if (got & mask) - low <= span.
typedef struct SearchExpectation {
    uint64_t mask, low, span;
} SearchExpectation;

typedef struct SearchProbe {
    SearchWalk walk;
    SearchExpectation ordinary;
    PolynomialPiece piece;
    double stride_in_t; // how far one stride moves the piece's variable
    double unscale;     // 2^-piece.exponent
    double floor;       // the smallest normal result, times that
    double ulps;        // ULP in a binade of results; 0 where results have no error to measure
    uint64_t offset;    // of its inputs in the arrays, when they pass through memory
} SearchProbe;

// `worst` and `unusual` are 0 for none. Otherwise their low bits are an input's number plus 1.
typedef struct SearchFinding {
    uint64_t worst;   // among ordinary results; the high bits are those of its error
    uint64_t unusual; // some result that is not ordinary
    uint64_t squares; // the sum of the squared errors, in fixed point so that no order changes it
} SearchFinding;

// What a squared error of 1 adds to `squares`, and the most that a run may add to it.
#define SEARCH_SQUARE_UNIT 0x1p12
#define SEARCH_MOST_SQUARES 0x1p40

enum { SEARCH_NUMBER_BITS = 28 };

static inline uint64_t search_walk_count(const SearchWalk *walk) {
    return (uint64_t)walk->runs * walk->run_length;
}

// A number below `bound`, from 64 random bits.
static inline uint64_t search_below(uint64_t random, uint64_t bound) {
    return (uint64_t)(((unsigned __int128)random * bound) >> 64);
}

// The bits of the varying argument at the start of a run.
static inline uint64_t search_run_start(const SearchWalk *walk, uint32_t run) {
    uint64_t steps = run * walk->window + search_below(digest_mix(walk->seed + run), walk->slack);
    return walk->arguments[walk->argument] + steps * walk->step;
}

// Neighbouring threads take neighbouring runs, and so have neighbouring numbers.
static inline uint32_t search_number(const SearchWalk *walk, uint32_t run, uint32_t place) {
    return place * walk->runs + run;
}

static inline Sample search_walk_at(const SearchWalk *walk, uint32_t number) {
    Sample sample = {0};
    __builtin_memcpy(sample.arguments, walk->arguments, sizeof sample.arguments);
    sample.arguments[walk->argument] = search_run_start(walk, number % walk->runs) +
                                       number / walk->runs * walk->stride * walk->step;
    return sample;
}

// Orders findings by error, then by number.
static inline uint64_t search_key(double error, uint32_t number) {
    return double_bits(error) >> SEARCH_NUMBER_BITS << SEARCH_NUMBER_BITS | (number + 1);
}

static inline double search_key_error(uint64_t key) {
    return double_from_bits(key >> SEARCH_NUMBER_BITS << SEARCH_NUMBER_BITS);
}

static inline uint32_t search_key_number(uint64_t key) {
    return (uint32_t)(key & ((1U << SEARCH_NUMBER_BITS) - 1)) - 1;
}
