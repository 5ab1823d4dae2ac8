// The results of an f64 screen that MPFR must see: those that the device could not decide, those
// that stand for a maximum or a fault, and a share of all others as an audit. MPFR's score of each
// one that the device did decide must agree with the device's.
#pragma once

#include "harness/measure/case.h"
#include "harness/measure/lab.h"
#include "kernels/abi/wide_judge.h"
#include "reference/score/tally.h"

typedef struct WideWitnesses WideWitnesses;

// Borrows its arguments.
WideWitnesses *wide_witnesses_new(const Lab *lab, const Case *c, const JudgeShape *shape,
                                  const WideJudgeJob *job);
void wide_witnesses_free(WideWitnesses *witnesses);

// Takes what the judge listed. It may settle some of it into the tally at once.
bool wide_witnesses_add(WideWitnesses *witnesses, const WideReferral *referrals, size_t count,
                        Tally *tally, GError **error);

// Settles the rest, and is then empty. Sets refuted[binade] where the device was found wrong.
bool wide_witnesses_settle(WideWitnesses *witnesses, Tally *tally, bool *refuted, GError **error);

// How many results MPFR has scored.
uint64_t wide_witnesses_settled(const WideWitnesses *witnesses);
