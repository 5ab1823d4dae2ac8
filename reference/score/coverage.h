// How the inputs of a case were chosen, which decides what its figures prove.
#pragma once

typedef enum Coverage {
    COVERAGE_NONE,       // the case failed before any input was scored
    COVERAGE_EXHAUSTIVE, // every input: the maxima are the true ones
    COVERAGE_SAMPLED,    // the maxima are lower bounds
    COVERAGE_SEARCHED,   // so are these, and only maxima and faults were counted
} Coverage;
