// One thing to measure: a function under test, what it should compute, on which inputs, and how
// wrong it may be. A case borrows everything it points to.
#pragma once

#include "kernels/abi/batch.h"
#include "kernels/subject.h"
#include "reference/exact/exact.h"
#include "reference/score/limit.h"

// The values of one argument, by format_rank, ends included.
typedef struct Range {
    bool given; // false: every value, NaNs too
    uint64_t low_rank, high_rank;
} Range;

typedef enum Distribution {
    DISTRIBUTION_MIXED,   // edge values, then every binade and the typical range in equal parts
    DISTRIBUTION_BITS,    // every binade alike
    DISTRIBUTION_UNIFORM, // over the range, or the typical range
    DISTRIBUTION_NORMAL,  // standard normal; with a range, centred on it with 4 sigma to each end
} Distribution;

// Changes whenever the same InputPlan would give other inputs. The second version only adds ties.
enum { GENERATOR_VERSION = 1, GENERATOR_WITH_TIES = 2 };

// Decides the inputs, whatever the device.
typedef struct InputPlan {
    bool exhaustive;
    uint64_t samples; // unless exhaustive: how many, edge values included
    uint64_t seed;
    Distribution distribution;
    bool ties; // a mixed sample holds those of inputs/ties.h
    Range ranges[MAX_ARGUMENTS];
    const Sample *extra; // further inputs on top of the samples; `got` is unused
    size_t extra_count;
} InputPlan;

typedef struct Case {
    const char *name; // the `op` column
    Subject subject;
    Reference reference;              // its scalars are the subject's too
    double typical[MAX_ARGUMENTS][2]; // each argument's everyday range
    InputPlan inputs;
    Limit limit;
} Case;

// Whether it tries every input of one argument, and so the neighbours of each.
static inline bool case_has_all_neighbours(const Case *c) {
    return c->inputs.exhaustive && c->subject.arity == 1;
}

// An input as text, such as "0x1p+0,0x1p+1", which the caller frees, and back.
char *sample_text(const Subject *subject, const Sample *sample);
bool sample_parse(const Subject *subject, const char *text, Sample *sample, GError **error);
