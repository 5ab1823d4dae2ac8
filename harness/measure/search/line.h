// Finds the longest run of inputs through a place that one polynomial covers.
#pragma once

#include "harness/measure/search/order.h"
#include "reference/polynomial/polynomial.h"
#include "support/observer.h"

// The values of one argument whose bits are first + i * step, for i below count. They lie in one
// binade and in the argument's range.
typedef struct Line {
    uint64_t first, step, count;
    int level;    // it is about 2^level values, less what the range cuts off
    Fit fit;      // FIT_NONE: nothing fits, and the line is the whole binade
    double reach; // how far in t a Taylor series of degree 4 in doubles is good enough
} Line;

typedef struct LineFinder LineFinder;

// Without `screen` nothing ever fits.
LineFinder *line_finder_new(const Case *c, bool screen);
void line_finder_free(LineFinder *finder);

// Thread-safe, and what it gives depends on the order alone.
Line line_find(LineFinder *finder, Evaluator *evaluator, const Order *order);

// How many fits were tried so far. Not for use while other threads find lines.
uint64_t line_finder_fits(const LineFinder *finder);
