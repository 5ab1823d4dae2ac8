// How much error is allowed. Device code includes this header too, so that the screen and MPFR
// apply one rule.
#pragma once

#include "reference/number/sample.h"

// Errors closer than this, in ULP, are not told apart.
#define ULP_RESOLUTION 0x1p-20

// An input within any of these passes. A negative member is not given; `ulp` is infinite where any
// error is allowed.
typedef struct Allowance {
    double ulp;
    double steps;
    // A result may also be steps_at_zero + |steps_per_x * x| steps off. Both are 0 unless the bound
    // grows with x, and the first is at most `steps`.
    double steps_at_zero, steps_per_x;
    double absolute, relative;
    bool anything; // nothing is promised here, so even a wrong NaN passes
} Allowance;

#define ALLOWANCE_NONE ((Allowance){.ulp = -1, .steps = -1, .absolute = -1, .relative = -1})

// What the results as a whole must do, besides keeping to an allowance.
typedef struct Requirements {
    bool range, monotonic, limits_bias;
    double max_bias; // of the magnitude of the mean error
} Requirements;

// One allowance where low <= argument <= high, and another elsewhere.
typedef struct Limit {
    bool given;        // false: no allowance applies
    bool of_magnitude; // the range is of the argument's absolute value
    int argument;
    double low, high;
    Allowance inside, outside;
    bool zero_sign; // a wrong sign of zero fails too
    Requirements required;
} Limit;

// False if the case is unbounded.
static inline bool limit_can_fail(const Limit *limit) {
    const Requirements *required = &limit->required;
    return limit->given || required->range || required->monotonic || required->limits_bias;
}

// For results that were picked one by one, which have neither neighbours nor a meaningful mean.
static inline Limit limit_for_picked(Limit limit) {
    limit.required = (Requirements){.range = limit.required.range};
    return limit;
}

// `value` is that of the argument that the limit's range is of.
static inline Allowance limit_allowance(const Limit *limit, double value) {
    value = limit->of_magnitude ? __builtin_fabs(value) : value;
    return value >= limit->low && value <= limit->high ? limit->inside : limit->outside;
}

// Under a limit that promises nothing for some arguments, a wrong NaN, infinity or sign of zero
// does not fail a case by itself. It counts as over the limit where something is promised.
static inline bool limit_is_partial(const Limit *limit) {
    return limit->inside.anything || limit->outside.anything;
}

static inline bool limit_counts_fault(const Limit *limit, const Allowance *allowance,
                                      bool wrong_nan_or_inf, bool wrong_zero_sign) {
    return limit_is_partial(limit) && !allowance->anything &&
           (wrong_nan_or_inf || (wrong_zero_sign && limit->zero_sign));
}

// Whether a scored result passes. `absolute` is |got - want|, or negative unless both are finite.
// A limit in ULP is applied to the resolution.
static inline bool allowance_covers(const Allowance *allowance, double x, double ulp, double steps,
                                    double absolute, double want) {
    double growth = allowance->steps_per_x > 0 ? __builtin_fabs(allowance->steps_per_x * x) : 0;
    if (allowance->ulp >= 0 && ulp <= allowance->ulp + ULP_RESOLUTION)
        return true;
    if (allowance->steps >= 0 &&
        (steps <= allowance->steps || steps <= allowance->steps_at_zero + growth))
        return true;
    if (steps == 0)
        return allowance->absolute >= 0 || allowance->relative >= 0;
    return absolute >= 0 && (absolute <= allowance->absolute ||
                             absolute <= allowance->relative * __builtin_fabs(want));
}
