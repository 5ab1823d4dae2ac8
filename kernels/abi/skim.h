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

// What the kernels are specialised for.
typedef struct SkimShape {
    JudgeShape judge;
    // How many results a thread loads before it looks at any. A GPU needs several loads under way
    // to keep its memory busy, and a processor has too few registers for that.
    uint32_t depth;
} SkimShape;

enum {
    SKIM_BINADES = 512,
    MOST_SKIM_DEPTH = 8,
    RUN_BITS = 12,
    RUN_LENGTH = 1 << RUN_BITS, // a warp shares a run, and each thread counts its part in 8 bits
    RUN_NODES = 8,
    MODEL_DEGREE = 5,
    // Errors are counted by half octave, modulo this. From 0 that reaches 48 ULP.
    SKIM_COUNTERS = 16,
    // The formula is known to be smooth, or not, in cells of this many runs: 32 to a binade.
    CELL_RUNS = 64,
    // MPFR checks the model of one run in this many, at one input that is no node.
    AUDITED_RUNS = 1024,
};

// Where the nodes are in a run. The polynomial passes through the first six, which are Chebyshev's
// extreme points. It is checked at the other two, where its error peaks. The last input of a run
// and the first of the next are nodes, so that they can be compared.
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
    int32_t
        direction; // 1 if the magnitude must not fall from one input to the next, -1 if not rise
    ModelKind kind;
} RunModel;

// What the threads of a warp found in a run. A flat run has only the first three.
typedef struct RunSums {
    _Alignas(16) uint64_t digest[BATCH_WARP];
    uint64_t input_digest[BATCH_WARP];
    uint32_t undecided[BATCH_WARP];             // not 0 if the model does not decide some result
    uint64_t counters[2][BATCH_WARP];           // a byte each: the even ones, and the odd
    float low[BATCH_WARP], high[BATCH_WARP];    // of the signed error against the model
    float sum[BATCH_WARP], squares[BATCH_WARP]; // of the same
    uint32_t reversals[BATCH_WARP];
} RunSums;

typedef struct RunFigures {
    uint64_t digest, input_digest;
    double least, most;   // bounds on the largest `ulp`; -1 if no result is scored
    double absolute;      // the largest |got - want|, or -1
    double relative_most; // a bound on the largest relative error, or -1
    double low, high;     // of got - exact
    double sum, squares;  // of the errors away from zero
    uint32_t steps;       // the largest
    // The errors' half octaves, and the one from which results are misrounded.
    uint32_t first_half_octave, last_half_octave, misrounded_from;
    uint64_t counters[4]; // counter i is in word i % 4, and has 16 bits
    uint32_t misrounded;  // besides those
    // A bit for each FaultKind. Every result has them, unless there are `reversals`.
    uint32_t faults, reversals;
    uint32_t sound; // 0: the above mean nothing, and the judge must see the run
} RunFigures;

// Lasts for a whole sweep, so that a run is compared with the worst of all earlier batches.
typedef struct SkimLedger {
    uint64_t audited; // how many Referrals were written since the host last took them
    SpreadLedger spread;
    BinadeLedger records[SKIM_BINADES];
    // Where a binade's first and last run with each kind of fault start, the first as its
    // complement. They are flagged, so that the screen finds the very inputs.
    uint64_t faulty[SKIM_BINADES][FAULT_SLOTS][2];
} SkimLedger;

// Consecutive inputs of a batch. The first and the last run may be only partly among them.
typedef struct SkimJob {
    uint64_t results; // the address of the first input's result; one past the last can be read
    uint32_t first_x, last_x;
    uint32_t runs;
    Arrays nodes; // node k of run r is element k * runs + r
    Estimates node_estimates;
    uint64_t smooth;                       // a byte for each cell of f32
    uint64_t models, sums, figures, flags; // one of each for a run
    uint64_t ledger, audits;
    Limit limit;
    Course course;
    Columns columns;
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
