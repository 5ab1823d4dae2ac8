// The figures of many scored results, by binade of x. The order in which results are added, and
// how tallies are merged, does not change them, but for the last bits of the two sums.
#pragma once

#include "reference/score/columns.h"
#include "reference/score/course.h"
#include "reference/score/histogram.h"
#include "reference/score/score.h"

// A result that MPFR has settled.
typedef struct Witness {
    bool found;
    Sample sample;
    Score score;
} Witness;

// The results that are wrong in one way.
typedef struct Fault {
    uint64_t count;
    uint64_t low_rank, high_rank; // of x, if count is not 0
    RankSpan y;                   // if there are several arguments
    Witness example;              // the one with the lowest input bits among those MPFR saw
} Fault;

// Those with bits from `first_x` to `last_x`, in one binade.
Fault fault_between(const Format *input, uint64_t count, uint64_t first_x, uint64_t last_x);
void fault_merge(Fault *into, const Fault *from);

typedef struct Figures {
    uint64_t inputs, scored, misrounded, flushed;
    uint64_t unsettled; // inputs where the reference could not be evaluated
    uint64_t digest, input_digest;
    uint64_t max_steps;
    double max_absolute, max_relative; // -1 where no result has one
    uint64_t histogram[HISTOGRAM_BINS];
    Fault faults[FAULT_SLOTS];
    Witness worst;        // the largest `ulp`; among equals, the lowest input bits
    Witness worst_finite; // the same without the results that overflowed
    Witness first_unsettled;
} Figures;

// The signed errors of all scored results, in ULP.
typedef struct Spread {
    double sum, squares; // of the errors away from zero
    Columns columns;
    // Of got - exact, in each column. The least is the greater of the two where there is none.
    double least[MOST_COLUMNS], greatest[MOST_COLUMNS];
} Spread;

void spread_widen(Spread *spread, uint32_t column, double least, double greatest);

typedef struct Tally {
    const Format *input, *second_input, *output;
    int arity;
    Limit limit;
    const Format *limit_input; // of the argument that the limit's range is of
    Course course;
    bool has_all_neighbours; // of each input, so FAULT_NON_MONOTONIC is counted
    Spread spread;
    // format_binades(input) of them, by format_binade. Each is NULL until it is first changed,
    // since most of f64's 4096 often stay empty.
    Figures **binades;
} Tally;

// It has one column, until the caller sets others.
Tally *tally_new(const Reference *reference, int arity, const Limit *limit);

// An empty one for the same case.
Tally *tally_new_like(const Tally *tally);
void tally_free(Tally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tally, tally_free)

// The figures of a binade, to read or to change.
const Figures *tally_binade(const Tally *tally, uint32_t binade);
Figures *tally_open_binade(Tally *tally, uint32_t binade);

// Counts a result in every figure but `inputs` and the digests.
void tally_add_score(Tally *tally, const Sample *sample, const Score *score);

// Counts a result in `inputs` and the digests.
void tally_add_input(Tally *tally, const Sample *sample);

// Lets a result that is already counted compete for the maxima and serve as an example.
void tally_add_witness(Tally *tally, const Sample *sample, const Score *score);

// Counts a result that goes the wrong way from that of the input before it, or with `counted` only
// lets it serve as the example.
void tally_add_reversal(Tally *tally, const Sample *sample, const Score *score, bool counted);

// Adds another tally of the same case.
void tally_merge(Tally *into, const Tally *from);

// Whether `a` is kept in place of `b` where their errors are equal: it has the lower bits.
bool tally_prefers(const Sample *a, const Sample *b);

// The figures of no results.
Figures figures_empty(void);
void figures_merge(Figures *into, const Figures *from);

// The figures of all binades together.
Figures tally_total(const Tally *tally);

// The mean of the errors away from zero, and their root mean square; NaN if nothing is scored. They
// are rounded to 5 decimals and 5 digits, which is far coarser than any way of scoring is.
double tally_mean(const Tally *tally);
double tally_root_mean_square(const Tally *tally);

typedef enum Verdict {
    VERDICT_PASS,
    VERDICT_FAIL,
    VERDICT_UNBOUNDED,
    VERDICT_SKIPPED, // nothing failed, but the reference could not be evaluated everywhere,
                     // or what is required was not counted
} Verdict;

Verdict tally_verdict(const Tally *tally);

// The `status` column.
const char *verdict_name(Verdict verdict);

// The column that counts this kind, or "over_limit".
const char *fault_name(FaultKind kind);

// The faults of one kind as ranges of x, ascending, with neighbouring binades joined: an array of
// Fault. Not every input in a range need be wrong; `count` says how many are. The NaNs in place of
// numbers come before the numbers in place of NaNs.
GArray *tally_fault_ranges(const Tally *tally, FaultKind kind);
