// What a search has established: the tally of the inputs that MPFR confirmed, and its worst.
#pragma once

#include "harness/measure/sweep/accuracy.h"

typedef struct Ledger {
    Tally *tally;
    Witness worst, unsettled;
    uint64_t inputs, confirmed, unsettled_count;
    GHashTable *faulty; // the faulty inputs that were counted, so that none is counted twice
} Ledger;

Ledger ledger_start(const Case *c);
void ledger_clear(Ledger *ledger);

// Counts evaluations in the binade of the sample's x.
void ledger_count(Ledger *ledger, const Sample *sample, uint64_t inputs);

// Whether this error would be the worst in the binade of the sample's x.
bool ledger_wants(const Ledger *ledger, const Sample *sample, double ulp);

// True if it is the worst so far.
bool ledger_add(Ledger *ledger, const Sample *sample, const Score *score);

// Hands over the tally. NULL if nothing was evaluated.
Accuracy *ledger_finish(Ledger *ledger);
