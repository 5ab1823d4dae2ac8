// Limits in words, and the published ones. A limit's words say all there is to it: bound_parse
// reads them back, so they can be stored in a result file and typed in a bounds file.
//
//   2 steps                    4 ulp or 1e-6 abs or 2^-11 rel             2+1.173|x| steps
//   9 steps for |x| in [0, 8); else 2.2e-6 abs       6 steps for x outside [-10, -2]; else any
//
// A last part such as "; or 4 ulp" applies on both sides of the range.
#pragma once

#include "reference/score/limit.h"
#include "support/error.h"

// A plain value. All zero, it is no limit, with empty words. `limit.zero_sign` is left false: it is
// the caller's to set.
typedef struct Bound {
    Limit limit;
    char words[704]; // the `bound` column
} Bound;

// "" is no limit.
bool bound_parse(const char *words, Bound *bound, GError **error);

// Lets an input also pass within any of these; a negative one is not given. Applied to no limit, it
// makes them the whole limit.
void bound_allow(Bound *bound, double max_ulp, double absolute, double relative);

// The same for a number of steps.
void bound_allow_steps(Bound *bound, double steps);

// The largest error that an allowance lets through at x, or -1 unless that is a number of ULP. A
// NaN stands for every x. A result N steps from the rounded value is up to N + 1/2 ULP from the
// exact one.
double bound_allowed_ulp(const Allowance *allowance, double x);

typedef enum BoundSet { BOUNDS_CUDA, BOUNDS_OPENCL } BoundSet;

// What a published bound depends on.
typedef struct BoundQuery {
    const char *op; // its name in the catalog
    const Format *format;
    bool approx_div, approx_sqrt;
} BoundQuery;

// No limit where the set has none.
Bound bound_published(BoundSet set, const BoundQuery *query);
