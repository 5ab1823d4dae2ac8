// What an enclosure of the true value tells about one result: the screen's counterpart of
// reference/score/score.h, with bounds on the error in place of the error. Device code includes
// this.
#pragma once

#include "kernels/abi/interval.h"
#include "reference/score/course.h"
#include "reference/score/histogram.h"

typedef struct Judgement {
    bool decided; // false: only MPFR can tell, and nothing below counts
    bool scored, misrounded, flushed;
    uint32_t faults; // a bit for each FaultKind
    uint32_t steps;
    double least, most; // bounds on `ulp`
    double error;       // got - exact in ULP, from the middle of the enclosure
    double want;
    double absolute; // |got - want|; -1 unless both are finite
} Judgement;

// The wrong results that have no size.
enum { FAULTS_OF_CLASS = 1 << FAULT_WRONG_NAN | 1 << FAULT_WRONG_INF | 1 << FAULT_WRONG_ZERO_SIGN };

// For numbers only, which spares a processor the handling of NaN.
static inline double lesser_of(double a, double b) {
    return a < b ? a : b;
}

static inline double greater_of(double a, double b) {
    return a > b ? a : b;
}

// Whether the bounds on the error decide its bin, and its unit: at a power of two they can be a
// factor of 2 apart, which would leave the mean in doubt.
static inline bool judgement_is_sharp(const Judgement *judgement) {
    int bin = histogram_bin(judgement->most);
    return histogram_bin(judgement->least) == bin &&
           (bin == 0 || judgement->most < 1.5 * judgement->least);
}

// How many ULP of a value of this magnitude make 1.
static inline double ulps_in_one(const Format *format, double magnitude) {
    if (!format->is_float)
        return 1;
    int exponent = (int)(double_bits(magnitude) >> 52) - 1023;
    exponent = exponent < format->emin ? format->emin : exponent;
    exponent = exponent > format->emax ? format->emax : exponent;
    return power_of_two(format->precision - 1 - exponent);
}

// Bounds the error of a number against an enclosure of one sign. Rounding is monotonic, so they
// also bound the double that MPFR gives.
static inline void judgement_bound(Judgement *judgement, const Format *format, Interval exact,
                                   double got) {
    double edge = power_of_two(format->is_float ? format->emax + 1 : format->width);
    double value = greater_of(-edge, lesser_of(got, edge));
    double above = value - greater_of(-edge, lesser_of(exact.high, edge));
    double below = greater_of(-edge, lesser_of(exact.low, edge)) - value;
    Interval inside = interval_inside(exact);
    double a = __builtin_fabs(inside.low), b = __builtin_fabs(inside.high);
    judgement->least =
        greater_of(greater_of(above, below), 0) * ulps_in_one(format, greater_of(a, b));
    double scale = ulps_in_one(format, lesser_of(a, b));
    judgement->most = __builtin_fabs(lesser_of(above, below)) * scale;
    judgement->error = (above - below) * (scale / 2);
}

// Where a format has nothing but its last value for all that lies beyond, that value is exact.
static inline Interval judgement_within_format(const Format *format, Interval exact) {
    double lowest = format_lowest(format), highest = format_highest(format);
    if (format->saturates && exact.low >= highest && exact.low <= exact.high)
        return interval_of(highest);
    bool stops_below = format->powers_only ? exact.low >= 0 && exact.high > 0 : format->saturates;
    return stops_below && exact.high <= lowest && exact.low <= exact.high ? interval_of(lowest)
                                                                          : exact;
}

// For a format of 32 bits or fewer.
static inline Judgement judgement_of(const Format *format, Interval exact, uint64_t got) {
    if (format_lacks(format, exact.high) || (format->powers_only && exact.low < 0))
        return (Judgement){.decided =
                               format_lacks(format, exact.high) && !interval_is_unknown(exact),
                           .absolute = -1};
    exact = judgement_within_format(format, exact);
    uint64_t want = 0;
    Judgement judgement = {.decided = interval_round(exact, format, &want), .absolute = -1};
    bool overflows = format_overflows_to_nan(format);
    bool want_nan = overflows ? format_is_nan(format, want) : exact.low != exact.low;
    bool got_nan = format_is_nan(format, got);
    if (want_nan || got_nan) {
        judgement.decided = overflows ? judgement.decided : !interval_is_unknown(exact);
        judgement.misrounded = !want_nan;
        judgement.faults = want_nan != got_nan ? faults_of_wrong_nan(got_nan) : 0;
        return judgement;
    }
    double value = format_to_double(format, got);
    judgement.want = format_to_double(format, want);
    judgement.misrounded = value != judgement.want;
    judgement.steps = (uint32_t)format_steps(format, got, want);
    bool want_infinite = format_is_infinite(format, want);
    bool got_infinite = format_is_infinite(format, got);
    bool wrong_inf = want_infinite && exact.low == exact.high && judgement.misrounded &&
                     __builtin_isinf(exact.low);
    judgement.scored = !wrong_inf;
    judgement.faults = (uint32_t)wrong_inf << FAULT_WRONG_INF |
                       (uint32_t)(!judgement.misrounded && got != want) << FAULT_WRONG_ZERO_SIGN |
                       (uint32_t)(got_infinite && !want_infinite) << FAULT_OVERFLOWED;
    if (!want_infinite && !got_infinite)
        judgement.absolute = __builtin_fabs(value - judgement.want);
    if (!(got_infinite && got == want))
        judgement_bound(&judgement, format, exact, value);
    return judgement;
}

// What judgement_of gives where the true value is one of an integer format's own. Elsewhere it
// decides nothing.
static inline Judgement judgement_of_integer(const Format *format, Interval exact, uint32_t got) {
    double error =
        (format->is_signed ? (double)(int32_t)format_extend(format, got) : got) - exact.low;
    double size = __builtin_fabs(error);
    bool decided = exact.low == exact.high && exact.low == __builtin_rint(exact.low);
    decided &= exact.low >= format_lowest(format) && exact.low <= format_highest(format);
    return (Judgement){.decided = decided,
                       .scored = true,
                       .misrounded = error != 0,
                       .steps = decided ? (uint32_t)size : 0,
                       .least = size,
                       .most = size,
                       .error = error,
                       .want = exact.low + 0,
                       .absolute = size};
}

// What judgement_of gives, with no branch, where the enclosure lies within one binade of normal
// numbers and `got` is a finite number of its sign. Elsewhere it decides nothing.
static inline Judgement judgement_of_ordinary(const Format *format, Interval exact, uint32_t got) {
    if (!format->is_float)
        return judgement_of_integer(format, exact, got);
    uint32_t binade = (uint32_t)(double_bits(exact.low) >> 52);
    int exponent = (int)(binade & 0x7ff) - 1023;
    uint32_t want = (uint32_t)format_from_double(format, exact.low);
    uint32_t sign = want & (uint32_t)format_sign_bit(format);
    double value = format_to_double(format, got), wanted = format_to_double(format, want);
    double above = value - exact.high, below = exact.low - value;
    double scale = power_of_two(format->precision - 1 - exponent);
    bool decided = binade == (uint32_t)(double_bits(exact.high) >> 52);
    decided &= exponent >= format->emin && exponent < format->emax;
    decided &= exact.low <= exact.high;
    decided &= want == (uint32_t)format_from_double(format, exact.high);
    decided &= (got ^ sign) <= (uint32_t)format_largest(format);
    if (!format_has_infinity(format))
        decided &= format->is_signed && !format_is_nan(format, got);
    return (Judgement){.decided = decided,
                       .scored = true,
                       .misrounded = got != want,
                       .steps = got > want ? got - want : want - got,
                       .least = greater_of(greater_of(above, below), 0) * scale,
                       .most = __builtin_fabs(lesser_of(above, below)) * scale,
                       .error = (above - below) * (scale / 2),
                       .want = wanted,
                       .absolute = __builtin_fabs(value - wanted)};
}

// A cheap test for what most results of most functions are, because their arguments are tiny or
// huge: right, with an error far below the resolution.
static inline bool judgement_is_faultless(const Format *format, Interval exact, uint64_t got) {
    double value = format_to_double(format, got), edge = power_of_two(format->emax + 1);
    exact = judgement_within_format(format, exact);
    if (!format->is_float || format->rounding != ROUND_NEAREST)
        return exact.low == value && exact.high == value && (value != 0 || !format->is_float);
    if (format_is_infinite(format, got))
        return exact.low <= exact.high && (value > 0 ? exact.low : -exact.high) >= edge;
    uint64_t sign = double_bits(value);
    if (format_is_zero(format, got) && format->specials != SPECIALS_SIGNED_NAN &&
        ((double_bits(exact.low) ^ sign) | (double_bits(exact.high) ^ sign)) >> 63)
        return false;
    double gap = (__builtin_fabs(value) + power_of_two(format->emin)) *
                 (ULP_RESOLUTION / 4 * power_of_two(-format->precision));
    return exact.low <= exact.high && greater_of(value - exact.low, exact.high - value) <= gap;
}

static inline void judgement_apply_course(Judgement *judgement, const Course *course, double got) {
    judgement->faults |=
        (uint32_t)(judgement->misrounded && course_is_left(course, got, judgement->want))
        << FAULT_OUT_OF_RANGE;
}

// Whether `got` is a zero that may stand for a subnormal value.
static inline bool judgement_may_be_flushed(const Format *format, Interval exact, uint64_t got) {
    Interval inside = interval_inside(exact);
    double a = __builtin_fabs(inside.low), b = __builtin_fabs(inside.high);
    return format->is_float && format_is_zero(format, got) && !interval_is_unknown(exact) &&
           lesser_of(a, b) < 0x1p-126 && a != 0;
}

// The second score under flush-to-zero, against the function of the flushed arguments.
static inline Judgement judgement_flushed(const Format *format, Interval exact, uint64_t got) {
    if (!judgement_may_be_flushed(format, exact, got))
        return judgement_of(format, exact, got);
    Interval inside = interval_inside(exact);
    double largest = greater_of(__builtin_fabs(inside.low), __builtin_fabs(inside.high));
    return (Judgement){.decided = largest < 0x1p-126 && !interval_spans_zero(exact),
                       .scored = true};
}

// The score that counts under flush-to-zero, by the rule of reference/score/score.h.
static inline Judgement judgement_better(Judgement plain, Judgement flushed) {
    bool compared = plain.scored && flushed.scored;
    bool mended = (plain.faults & FAULTS_OF_CLASS) && !(flushed.faults & FAULTS_OF_CLASS);
    flushed.flushed = mended || (compared && flushed.most < plain.least - ULP_RESOLUTION);
    bool in_doubt = compared && !flushed.flushed && flushed.least < plain.most - ULP_RESOLUTION;
    Judgement better = flushed.flushed ? flushed : plain;
    better.decided = plain.decided && flushed.decided && !in_doubt;
    return better;
}

// Adds the fault of being over a limit that is given, or leaves the result undecided.
static inline void judgement_apply_limit(Judgement *judgement, const Limit *limit,
                                         const Format *inputs, const Sample *sample, double steps) {
    // Constant indices let a device keep the sample in registers.
    double x = format_to_double(&inputs[0], sample->arguments[0]);
    Allowance allowance = limit_allowance(
        limit, limit->argument == 0   ? x
               : limit->argument == 1 ? format_to_double(&inputs[1], sample->arguments[1])
                                      : format_to_double(&inputs[2], sample->arguments[2]));
    if (limit_counts_fault(limit, &allowance,
                           judgement->faults & (1 << FAULT_WRONG_NAN | 1 << FAULT_WRONG_INF),
                           judgement->faults & 1 << FAULT_WRONG_ZERO_SIGN))
        judgement->faults |= 1 << FAULT_OVER_LIMIT;
    if (!judgement->scored)
        return;
    bool may_pass = allowance_covers(&allowance, x, judgement->least, steps, judgement->absolute,
                                     judgement->want);
    bool must_pass = allowance_covers(&allowance, x, judgement->most, steps, judgement->absolute,
                                      judgement->want);
    judgement->decided &= may_pass == must_pass;
    judgement->faults |= (uint32_t)!may_pass << FAULT_OVER_LIMIT;
}
