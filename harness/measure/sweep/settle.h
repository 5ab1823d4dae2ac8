// Scores results with MPFR, on all cores, into a tally.
#pragma once

#include "harness/measure/lab.h"
#include "kernels/abi/judge.h"
#include "reference/score/tally.h"

// A binade with this many inputs where the reference could not be evaluated is given up: its other
// inputs count as unsettled without a try, which could take hours.
enum { SETTLE_MOST_FAILURES = 16 };

// Counts each sample in every figure, and where the tally has all neighbours, compares it with the
// one before it.
bool settle_samples(const Lab *lab, const Reference *reference, const Sample *samples, size_t count,
                    Tally *tally, GError **error);

// Takes the samples two at a time, and counts the neighbours whose results go the wrong way.
bool settle_pairs(const Lab *lab, const Reference *reference, const Sample *samples, size_t count,
                  Tally *tally, GError **error);

// Counts each referral as its kind asks. Sets refuted[binade] where an estimate was wrong.
// `scores` gets the score of each, unless it is NULL.
bool settle_referrals(const Lab *lab, const Reference *reference, const Referral *referrals,
                      size_t count, Tally *tally, bool *refuted, Score *scores, GError **error);
