// What the host and the skimming kernels exchange. They work on runs: aligned groups of RUN_LENGTH
// neighbouring f32 inputs. In the order in which they are launched:
//
//   place_nodes  writes a few inputs of each run, the nodes, for the stand-in to enclose
//   fit          makes each run's model from those enclosures
//   skim         compares every result with its run's model, and leaves sums
//   summarise    turns the sums into a run's figures, and raises its binade's maxima
//   accept       counts the runs that hold nothing of note, and flags the others
//   gather       copies flagged runs into a batch for the judge
#pragma once

#include "kernels/abi/judge.h"

enum {
    RUN_LENGTH = 4096,
    RUN_STEPS = RUN_LENGTH / BATCH_WARP, // a thread's results; it counts them in 8 bits
    RUN_NODES = 8,
    MODEL_DEGREE = 5,
    // Errors are counted by half octave, modulo this. From 0 that reaches 3 ULP.
    SKIM_COUNTERS = 8,
    // The formula is known to be smooth, or not, in cells of this many runs: 32 to a binade.
    CELL_RUNS = 64,
    // MPFR checks the model of one run in this many, at one input that is no node.
    AUDITED_RUNS = 1024,
};

// Where the nodes are in a run. The polynomial passes through the first six, which are Chebyshev's
// extreme points. It is checked at the other two, where its error peaks.
static const int NODE_PLACES[RUN_NODES] = {RUN_LENGTH - 1, 0, 2680, 1415, 3704, 391, 840, 3255};

typedef enum ModelKind {
    MODEL_NONE,
    MODEL_FLAT,       // one enclosure serves the run, whose results seem to be all the same
    MODEL_POLYNOMIAL, // the true value keeps to one binade of the output
} ModelKind;

// The true values over a run.
typedef struct RunModel {
    // MODEL_FLAT: the enclosure. MODEL_POLYNOMIAL: bounds on the polynomial.
    Interval values;
    // The magnitude in ULP, by powers of an input's place from the middle of the run.
    double coefficients[MODEL_DEGREE + 1];
    double doubt; // how far the truth may be from that
    int32_t exponent;
    // MODEL_FLAT: the result. MODEL_POLYNOMIAL: a result's bits less this are its magnitude in ULP.
    uint32_t bits;
    ModelKind kind;
} RunModel;

// What the threads of a warp found in a run. A flat run has only the first three.
typedef struct RunSums {
    _Alignas(16) uint64_t digest[BATCH_WARP];
    uint64_t input_digest[BATCH_WARP];
    uint32_t undecided[BATCH_WARP];          // not 0 if the model does not decide some result
    uint64_t counters[BATCH_WARP];           // SKIM_COUNTERS bytes
    float low[BATCH_WARP], high[BATCH_WARP]; // of the signed error against the model
} RunSums;

typedef struct RunFigures {
    uint64_t digest, input_digest;
    double least, most;         // bounds on the largest `ulp`; -1 if no result is scored
    double absolute;            // the largest |got - want|, or -1
    double relative_most;       // a bound on the largest relative error, or -1
    uint32_t steps;             // the largest
    uint32_t first_half_octave; // the one that counts[0] is for
    uint16_t counts[SKIM_COUNTERS];
    uint32_t misrounded;
    uint32_t sound; // 0: the above mean nothing, and the judge must see the run
} RunFigures;

// Lasts for a whole sweep, so that a run is compared with the worst of all earlier batches.
typedef struct SkimLedger {
    uint64_t audited; // how many Referrals were written since the host last took them
    BinadeLedger records[];
} SkimLedger;

// Consecutive inputs of a batch. The first and the last run may be only partly among them.
typedef struct SkimJob {
    uint64_t results; // the address of the first input's result
    uint32_t first_x, last_x;
    uint32_t runs;
    Arrays nodes; // node k of run r is element k * runs + r
    Estimates node_estimates;
    uint64_t smooth;                       // a byte for each cell of f32
    uint64_t models, sums, figures, flags; // one of each for a run
    uint64_t ledger, audits;
    Limit limit;
} SkimJob;

// Consecutive inputs that `gather` copies.
typedef struct Passage {
    uint32_t x, count;
    uint32_t place; // in the batch that it fills
} Passage;

// Of run number `run` of the job, whether or not it is among the job's inputs.
static inline uint32_t skim_run_start(const SkimJob *job, uint32_t run) {
    return job->first_x - job->first_x % RUN_LENGTH + run * RUN_LENGTH;
}

static inline uint32_t skim_clamp(const SkimJob *job, uint32_t x) {
    return x < job->first_x ? job->first_x : x > job->last_x ? job->last_x : x;
}
