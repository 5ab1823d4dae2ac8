// Takes most of an exhaustive f32 sweep off the screen's hands. Runs of neighbouring inputs are
// compared with a polynomial through a few of the stand-in's values, and counted if that decides
// every result and none of them is of note. The screen gets all other runs, whole.
#pragma once

#include "harness/measure/sweep/screen.h"

typedef struct Skimmer Skimmer;

// For a screened case with this many inputs.
bool skimmer_serves(const Lab *lab, const Case *c, uint64_t count);

// Compiles, finds where the reference is smooth, and uses no device memory yet. Thread-safe.
Skimmer *skimmer_new(const Lab *lab, const Case *c, GError **error);
void skimmer_free(Skimmer *skimmer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Skimmer, skimmer_free)

// Results in a batch whose inputs have consecutive bits.
typedef struct Consecutive {
    const Batch *batch;
    uint32_t first, count;
    uint32_t x; // the first input
    Stage stage;
} Consecutive;

// A pass over the inputs is skimmer_begin, skimmer_add for each part of them, skimmer_end, and then
// screen_settle. No part has more than `capacity` results.
bool skimmer_begin(Skimmer *skimmer, Screen *screen, uint32_t capacity, GError **error);
bool skimmer_add(Skimmer *skimmer, const Consecutive *results, Tally *tally, GError **error);
bool skimmer_end(Skimmer *skimmer, Tally *tally, GError **error);

// How many results of the last pass it counted itself.
uint64_t skimmer_counted(const Skimmer *skimmer);
