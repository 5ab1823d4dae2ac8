// Sweeps a case with and without the screen, for tests that the two agree.
#pragma once

#include "harness/measure/sweep/accuracy.h"
#include "tests/support/lab.h"

// Every f32 in a range of x.
Case *test_stretch(Lab *lab, const char *formula, const char *reference, const char *range);

// An empty tally of one argument, whose function has no bounds.
Tally *test_tally(const Format *format, const Limit *limit);

Accuracy *test_sweep(Lab *lab, const Case *c, bool screen);

// Compares every figure of every binade.
void assert_same_tallies(const Tally *a, const Tally *b);

// Compares a screened sweep with MPFR's, and gives the screened result.
Accuracy *screen_compare(Lab *lab, const Case *c);

// The same, where the stand-in must pass its audit and spare MPFR most of the inputs.
Figures screen_compare_quick(Lab *lab, const Case *c);
