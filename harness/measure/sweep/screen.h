// Scores batches of results exactly, with little MPFR: the stand-in and the judge count what they
// can decide on the device, and MPFR settles the rest and audits the stand-in.
#pragma once

#include "harness/measure/inputs/batch.h"
#include "kernels/abi/reversals.h"
#include "reference/score/tally.h"

typedef struct Screen Screen;

// Whether the case has a stand-in, and `count` results repay compiling it. 0: they are not known
// yet.
bool screen_serves(const Case *c, uint64_t count);

// For such a case. Compiles, and uses no device memory yet. Thread-safe.
Screen *screen_new(const Lab *lab, const Case *c, uint64_t count, GError **error);
void screen_free(Screen *screen);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Screen, screen_free)

// The device memory it needs for each element of a batch.
size_t screen_element_bytes(const Screen *screen);

// Where a batch lies in the whole of the work, as fractions, for progress reports.
typedef struct Stage {
    double start, length;
} Stage;

// Adds a batch's first `count` results to a tally, which is complete only after screen_settle.
bool screen_batch(Screen *screen, const Batch *batch, uint32_t count, Stage stage, Tally *tally,
                  GError **error);

// Whether it can count the neighbouring inputs whose results go the wrong way. If so, screen_pairs
// gives those of the batch that it has just screened.
bool screen_compares_neighbours(const Screen *screen);
Pairs screen_pairs(const Screen *screen, const Batch *batch, uint32_t count);
bool screen_compare_pairs(Screen *screen, const Pairs *pairs, Tally *tally, GError **error);

// Has MPFR get on with what is pending, for a caller that would otherwise wait for the device.
bool screen_use_wait(Screen *screen, Tally *tally, GError **error);

// Settles what is pending. If an estimate failed its audit since the last call, sets *refuted: the
// tally must then be dropped and its batches screened again, now without that part of the stand-in.
bool screen_settle(Screen *screen, Tally *tally, bool *refuted, GError **error);

// For those who count results without it: the stand-in's enclosures, a way to have MPFR audit
// Referrals on the device, and whether any estimate in a binade has failed such an audit.
bool screen_estimate(Screen *screen, const Arrays *arrays, uint32_t count, Estimates estimates,
                     GError **error);
bool screen_refer(Screen *screen, DeviceAddress referrals, uint64_t count, GError **error);
bool screen_was_refuted(const Screen *screen, uint32_t binade);

// How many results MPFR has scored, and stand_in_note.
uint64_t screen_settled(const Screen *screen);
char *screen_note(const Screen *screen);
