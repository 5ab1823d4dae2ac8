// Runs the judge's kernels over a batch whose estimates are ready, and reads back what they found.
#pragma once

#include "harness/measure/case.h"
#include "harness/measure/lab.h"
#include "kernels/abi/judge.h"
#include "reference/score/tally.h"

typedef struct Judge Judge;

// The most inputs of a small batch.
enum { JUDGE_SMALL_BATCH = 1 << 16 };

JudgeShape judge_shape(const Case *c);

// Compiles it. Thread-safe.
Judge *judge_new(const Lab *lab, const Case *c, GError **error);
void judge_free(Judge *judge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Judge, judge_free)

// The ledger is the judge's, and lasts until its next run. `flushed` is needed only where the
// reference flushes. In a `small` batch MPFR ranks every near tie, so that the worst input is
// exactly the one that MPFR alone would name.
const JudgeLedger *judge_run(Judge *judge, const Tally *tally, const Arrays *arrays, uint32_t count,
                             Estimates estimates, Estimates flushed, bool small, GError **error);

// Whether the last run had more referrals than its list holds.
bool judge_overflowed(const Judge *judge);

// Appends the last run's referrals to an array of Referral: only the marked ones if it
// overflowed.
bool judge_take_referrals(const Judge *judge, GArray *referrals, GError **error);

// Appends a list on the device to an array of Referral.
bool judge_download_referrals(Device *device, DeviceAddress list, uint64_t count, GArray *referrals,
                              GError **error);

// Adds the counts of a ledger to a tally.
void judge_add_records(const BinadeLedger *records, Tally *tally);
void judge_add_spread(const SpreadLedger *ledger, Spread *spread);
