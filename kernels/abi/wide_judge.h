// What the host and the wide judge's kernels exchange. It judges the cases that have f64 on either
// side. Three kernels run in turn over a batch:
//
//   count  counts every result that the wide stand-in decides, by binade of x
//   rank   finds the lowest x among the results that have a binade's largest error so far
//   list   lists the results that the host must see
//
// The records last for a whole sweep, since f64 has too many binades to read back for each batch.
#pragma once

#include "kernels/abi/judge.h"
#include "kernels/abi/wide_judgement.h"

// What a record counts: the bins of the histogram come first.
enum {
    WIDE_COUNT_FAULT = HISTOGRAM_BINS,
    WIDE_COUNT_MISROUNDED = WIDE_COUNT_FAULT + FAULT_SLOTS,
    WIDE_COUNT_INPUTS,
    WIDE_COUNTS,
};

// One binade of x. All zeros is empty, so a maximum of doubles is kept as their bits plus 1, and a
// least x as its complement.
typedef struct WideRecord {
    uint64_t counts[WIDE_COUNTS];
    uint64_t digest, input_digest;
    uint64_t max_steps, max_absolute, max_relative;
    uint64_t best[2]; // the largest lower bound on `ulp`: without overflow, and with
    uint64_t fault_first_x[FAULT_SLOTS], fault_last_x[FAULT_SLOTS];
    RankSpan fault_y[FAULT_SLOTS];
} WideRecord;

// What `rank` finds in one batch.
typedef struct WideRanking {
    uint64_t listed;        // the length of the list, which counts on past its capacity
    uint64_t lowest_x[][2]; // by binade, as `best` is
} WideRanking;

typedef struct WideReferral {
    Sample sample;
    Wide estimate;
    uint64_t is_audited;
} WideReferral;

// What `count` leaves of each result for the other two kernels: the addresses of two arrays of
// doubles, and one of uint32_t. A mark has a bit for each FaultKind, and these two.
typedef struct WideNotes {
    uint64_t leasts, mosts, marks;
} WideNotes;
enum { WIDE_MARK_SCORED = 1 << FAULT_SLOTS, WIDE_MARK_DEFERRED = 2 << FAULT_SLOTS };

typedef struct WideJudgeJob {
    Arrays arrays;
    WideEstimates estimates;
    WideNotes notes;
    uint64_t records, ranking, list;
    uint64_t distrusted; // a uint32_t for each binade: not 0 if its estimates are not to be used
    // A result is audited if its place in the sweep is below `audited_head`, or has no bit of the
    // mask. `first` is the place of the arrays' first element.
    uint64_t first, audited_head, audit_mask;
    Span span;
    uint32_t list_capacity;
    uint32_t ranks_near_ties; // not 0: MPFR is to rank errors within the resolution too
    Limit limit;
    Course course;
    Columns columns;
    uint64_t spread; // the address of a SpreadLedger
} WideJudgeJob;

static inline uint64_t wide_judge_steps(const Format *output, const Judgement *judgement,
                                        uint64_t got) {
    return format_bytes(output) == sizeof(double)
               ? format_steps(output, got, double_bits(judgement->want))
               : judgement->steps;
}

// MPFR takes the faults at special arguments, where more than one result can be right.
static inline Judgement wide_judge_in_full(const JudgeShape *shape, const Sample *sample,
                                           Wide exact) {
    double got = double_from_bits(sample->got);
    bool is_f64 = format_bytes(&shape->output) == sizeof(double);
    if (is_f64 && wide_judgement_is_saturated(exact, got))
        return (Judgement){
            .decided = true, .scored = true, .want = got, .absolute = got == 0 ? 0 : -1};
    Judgement judgement = is_f64 ? wide_judgement_of(exact, got)
                                 : judgement_of(&shape->output, wide_interval(exact), sample->got);
    FOR_EACH_ARGUMENT (i, shape->arity)
        if (judgement.faults && (format_is_zero(&shape->inputs[i], sample->arguments[i]) ||
                                 format_is_nan(&shape->inputs[i], sample->arguments[i])))
            judgement.decided = false;
    return judgement;
}

// Decided only if every figure but the maxima of `ulp` is, and flushing cannot excuse the result.
static inline Judgement wide_judge(const JudgeShape *shape, const WideJudgeJob *job,
                                   const Sample *sample, Wide exact) {
    const Format *output = &shape->output;
    Judgement judgement = {0};
    if (format_bytes(output) == sizeof(double))
        judgement = wide_judgement_of_ordinary(exact, double_from_bits(sample->got));
    if (!judgement.decided)
        judgement = wide_judge_in_full(shape, sample, exact);
    if (shape->flush && (judgement.faults || judgement.most > ULP_RESOLUTION) &&
        (format_is_zero(output, sample->got) ||
         sample_is_flushable(shape->inputs, shape->arity, sample)))
        judgement.decided = false;
    judgement.decided &= judgement_is_sharp(&judgement);
    // An error that MPFR would give as 0 counts as 0, so that the lowest x wins there too.
    judgement.least = judgement.least < 0x1p-64 ? 0 : judgement.least;
    judgement_apply_course(&judgement, &job->course, format_to_double(output, sample->got));
    if (job->limit.given)
        judgement_apply_limit(&judgement, &job->limit, shape->inputs, sample,
                              (double)wide_judge_steps(output, &judgement, sample->got));
    return judgement;
}

// Whether a result whose error is at most `most` could take the place of one with at least `best`.
// A large error is not even held to the resolution by a double.
static inline bool wide_judge_contends(const WideJudgeJob *job, double most, double best) {
    return job->ranks_near_ties ? most >= best && most > 0x1p-64
                                : most > best + ULP_RESOLUTION + best * 0x1p-48;
}
