// What the host and the judge's kernels exchange. Three kernels run in turn over a batch:
//
//   count     counts every result that the stand-in decides, by binade, and defers the others
//   nominate  lists the results that could still be a binade's worst
//   collect   lists the results that a binade's record points at
#pragma once

#include "kernels/abi/spread.h"
#include "kernels/abi/stand_in.h"
#include "reference/score/course.h"
#include "reference/score/histogram.h"

// What the kernels are specialised for.
typedef struct JudgeShape {
    Format inputs[MAX_ARGUMENTS], output;
    int arity;
    int flush, flush_is_free;
    int may_keep_nan; // reference_may_keep_nan
} JudgeShape;

// The most results that one thread takes, since it keeps each of its counts in 10 bits.
enum { JUDGE_LONGEST_RUN = 512 };

// A binade's record points at one input for each of these, by a key whose low half is the
// complement of its index. The largest key wins, and 0 is none.
typedef enum Mark {
    MARK_WORST,            // the lowest x among those with the largest lower bound
    MARK_WORST_OVERFLOWED, // the same among the results that overflowed
    MARK_SMALLEST,         // the true value nearest to 0, for the audit
    MARK_LARGEST,          // and the largest
    MARK_FAULT,            // the lowest x with each kind of fault
    MARKS = MARK_FAULT + FAULT_SLOTS,
} Mark;

static inline uint64_t mark_key(uint32_t priority, uint32_t index) {
    return (uint64_t)priority << 32 | ~index;
}

// A mark that should go to the lowest x has the complement of x as its priority. This gives that x
// back.
static inline uint32_t mark_x(uint64_t key) {
    return ~(uint32_t)(key >> 32);
}

// One binade of x in one batch. All zeros is empty, so a maximum of doubles is kept as their bits
// plus 1.
typedef struct BinadeLedger {
    uint64_t inputs, misrounded, flushed, deferred;
    uint64_t digest, input_digest;
    uint64_t max_steps, max_absolute, max_relative;
    uint64_t best[2];    // the largest lower bound on `ulp`: without overflow, and with
    uint64_t contenders; // how many results could pass that by more than the resolution
    uint64_t near_ties;  // how many could pass it by less; stops counting soon after the cap
    uint64_t histogram[HISTOGRAM_BINS];
    uint64_t faults[FAULT_SLOTS], fault_last_x[FAULT_SLOTS];
    RankSpan fault_y[FAULT_SLOTS];
    uint64_t marks[MARKS];
} BinadeLedger;

// One of those maxima, or -1 for none.
static inline double record_maximum(uint64_t kept) {
    return kept ? double_from_bits(kept - 1) : -1;
}

// What `count` leaves for `nominate` of one thread's run.
typedef struct RunSummary {
    double least, most; // the bounds of the result with the largest lower one; -1 if none
    double
        others_most; // the largest upper bound of the others; infinite to have them all revisited
    uint32_t index, x;
} RunSummary;

typedef enum ReferralKind {
    REFERRAL_DEFERRED,  // counted in nothing but `inputs` and the digests
    REFERRAL_CONTENDER, // counted; may be the worst
    REFERRAL_NEAR_TIE,  // the same, but needed only to rank errors within the resolution
    REFERRAL_MARKED,    // counted; its estimate is audited too
    REFERRAL_AUDITED,   // counted, and only its estimate is of interest
    REFERRAL_REVERSED,  // counted, also as going the wrong way, of which it is an example
} ReferralKind;

// A result for MPFR.
typedef struct Referral {
    Interval estimate;
    Sample sample;
    uint64_t kind;
} Referral;

// The judge's output: the lengths of its two lists, which count on past their capacity, and then a
// record for each binade.
typedef struct JudgeLedger {
    uint64_t listed, marked;
    SpreadLedger spread;
    BinadeLedger records[];
} JudgeLedger;

typedef struct JudgeJob {
    Arrays arrays;
    Estimates estimates, flushed_estimates;
    uint64_t ledger, summaries;
    uint64_t list, marked; // addresses of Referrals; `marked` has room for every mark
    Span span;
    uint32_t list_capacity;
    uint32_t near_tie_cap; // in a binade; more than this is a plateau
    Limit limit;
    Course course;
    Columns columns;
    double safe_ulp, safe_steps; // a result within either needs no look at the limit
} JudgeJob;
