// The error of one result, settled by MPFR. docs/method.md defines each figure.
#pragma once

#include "reference/exact/exact.h"

typedef struct Score {
    // False where the reference could not be evaluated. Nothing below is then set, except wrong_nan
    // and misrounded if `got` is NaN and the reference is certainly a number, as sin(exp(1e30)) is.
    bool settled;
    uint64_t want;
    bool scored;   // it has a `ulp` and `steps`: neither side is NaN, and it is no wrong_inf
    double ulp;    // right to a double's precision or to 2^-60, whichever is coarser
    bool is_below; // `got` is less than the exact value
    uint64_t steps;
    bool misrounded, wrong_nan, wrong_inf, wrong_zero_sign, overflowed;
    bool flushed;    // the figures are those against the flushed inputs, which were better
    double absolute; // |got - want|; -1 unless both are finite
    double relative; // that over |want|; -1 unless both are finite and want is not 0
} Score;

// Whether all is known of the result that a count or a maximum needs.
static inline bool score_counts(const Score *score) {
    return score->settled || score->wrong_nan;
}

// With `flush` in the reference, a result is scored a second time against the function of the
// flushed arguments (format_flush), where a zero is right (want = got, ulp = 0) for a value below
// 2^-126 in magnitude that is not 0. The second score is kept if it lowers `ulp` by more than
// ULP_RESOLUTION, or if it has no wrong NaN, infinity or zero sign and the first has one.
//
// With `flush_is_free`, a result that is still wrong gets two more chances. Each subnormal argument
// may stay, or become a zero of either sign; for one argument, only if the result is zero or
// infinite. And a zero for a value below 2^-125 is scored as if it were just below 2^-126, since a
// result that its error makes subnormal may be flushed.
//
// Where a formula cancels to less than any precision can tell from 0, a zero of either sign is
// right.
//
// So it is where fmin or fmax chose between the zeros, and an argument is one of them.
//
// A result is neither scored nor wrong where its format lacks the exact value (format_lacks). In a
// format that saturates, an exact value past the end counts as the end. The ULP of an integer is 1,
// and for a function on bits `ulp` is `steps`.
Score score_sample(Evaluator *evaluator, const Sample *sample);
