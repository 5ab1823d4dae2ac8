// Searches for a case's worst input where there are too many to try. The device scores inputs
// against local polynomials and MPFR confirms the worst of them, so every figure is true of some
// input, and is a lower bound. docs/search.md describes the method.
//
// In the tally, `inputs` counts evaluations, repeats included. Faults are the distinct inputs that
// MPFR confirmed. `scored`, `misrounded`, `flushed`, the histogram and the digests mean nothing.
#pragma once

#include "harness/measure/sweep/accuracy.h"

typedef struct SearchOptions {
    double seconds;   // how long to search, unless `samples` is given
    uint64_t samples; // how many evaluations; the result then depends on the case alone
    bool screen;      // false: MPFR scores every input
    bool trace;       // a notice for each new worst input, and one on where the time went
} SearchOptions;

typedef struct Search Search;

// Whether its arguments all have one float format.
bool search_supports(const Case *c);

// Compiles the kernels, and does not use the device's memory. Thread-safe. The lab, the case and
// its runner must outlive the search. Of the case's InputPlan it uses the seed, the ranges, and the
// extra inputs, which it starts from.
Search *search_new(const Lab *lab, const Case *c, Runner *runner, GError **error);
void search_free(Search *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Search, search_free)

// Once for a search. Even when it fails or is interrupted, *found is what it had found by then, or
// NULL if it had scored no input.
bool search_run(Search *search, const SearchOptions *options, Accuracy **found, GError **error);
