// What a Wide enclosure of the true value tells about one f64 result. Device code includes this
// header too.
#pragma once

#include "kernels/abi/judgement.h"
#include "kernels/abi/wide.h"

enum { F64_LEAST_UNIT = -1074, F64_GREATEST_UNIT = 971 };

// The magnitude of a true value in ULP: a whole number and an offset of about a half at the most.
typedef struct WidePlace {
    double unit; // an ULP is 2^unit
    double whole, offset, radius;
    bool is_rounded; // `whole` is certainly the nearest, or the even one in a tie
} WidePlace;

// For a finite value with a sign. Beyond the largest double it counts as 2^1024.
static inline WidePlace wide_place(Wide exact) {
    if (wide_is_zero(exact) || exact.most < F64_LEAST_UNIT - 100)
        return (WidePlace){.unit = F64_LEAST_UNIT, .is_rounded = true};
    if (exact.least > 1025)
        return (WidePlace){.unit = F64_GREATEST_UNIT, .whole = 0x1p53, .is_rounded = true};
    double high = __builtin_fabs(exact.ball.high), radius = exact.ball.radius;
    double low = wide_is_negative(exact) ? -exact.ball.low : exact.ball.low;
    double unit = exact.most - (high == 1 && low < 0 ? 53 : 52);
    unit = lesser_of(greater_of(unit, F64_LEAST_UNIT), F64_GREATEST_UNIT);
    double scale = wide_power(exact.most - unit), whole = __builtin_rint(high * scale);
    double part = high * scale - whole;
    WidePlace place = {unit, whole, part + low * scale, radius * scale, false};
    place.radius += part != 0 && low != 0 ? 0x1p-52 : 0;
    // Rounding is monotonic, so a sum that comes out below 1/2 is below it.
    place.is_rounded = exact.least == exact.most &&
                       (__builtin_fabs(place.offset) + place.radius < 0.5 || place.radius == 0);
    if (unit == F64_GREATEST_UNIT && (whole - 0x1p53) + place.offset > 2 * place.radius)
        return (WidePlace){.unit = unit, .whole = 0x1p53, .is_rounded = exact.least == exact.most};
    return place;
}

// Sets the bounds on the error of a number, given as its value times the sign of the true one.
// False if the true value may be on either side of a power of two and round differently there.
static inline bool wide_judgement_bound(Judgement *judgement, WidePlace place, double got) {
    double half = __builtin_trunc(place.unit / 2), largest = 0x1.fffffffffffffp1023;
    double scaled = __builtin_isinf(got) ? __builtin_copysign(0x1p53, got) *
                                               wide_power(F64_GREATEST_UNIT - place.unit)
                                         : got * wide_power(-half) * wide_power(half - place.unit);
    double away = (scaled - place.whole) - place.offset;
    double error = lesser_of(__builtin_fabs(away), largest);
    judgement->error = __builtin_copysign(error, double_bits(judgement->want) >> 63 ? -away : away);
    double doubt = place.radius + error * 0x1p-51;
    bool may_be_below =
        place.whole == 0x1p52 && place.offset < place.radius && place.unit > F64_LEAST_UNIT;
    bool may_be_above = place.whole == 0x1p53 && place.offset + place.radius > 0;
    // Past the largest double, the error is that against 2^1024.
    doubt += may_be_above && place.unit == F64_GREATEST_UNIT ? place.offset + place.radius : 0;
    judgement->least = greater_of(error - doubt, 0) * (may_be_above ? 0.5 : 1);
    judgement->most = lesser_of((error + doubt) * (may_be_below ? 2 : 1), largest);
    return !may_be_below || place.radius < 0.25;
}

// Its `steps` is not set: in f64 that needs more bits, and follows from `want`.
static inline Judgement wide_judgement_of(Wide exact, double got) {
    Judgement judgement = {.decided = !wide_is_unknown(exact), .absolute = -1};
    if (wide_is_nan(exact) || got != got) {
        judgement.misrounded = !wide_is_nan(exact);
        judgement.faults = wide_is_nan(exact) != (got != got) ? faults_of_wrong_nan(got != got) : 0;
        return judgement;
    }
    double sign = wide_is_negative(exact) ? -1 : 1;
    WidePlace place = wide_place(exact);
    uint64_t binade = (uint64_t)(uint32_t)(int)(place.unit - F64_LEAST_UNIT) << 52;
    // A whole number up to 2^53, by way of its bits: few processors convert it in one step.
    uint64_t whole = place.whole < 0x1p52 ? double_bits(place.whole + 0x1p52) - double_bits(0x1p52)
                                          : double_bits(place.whole) - double_bits(0x1p51);
    bool infinite = __builtin_isinf(exact.ball.high);
    judgement.want = infinite ? exact.ball.high : sign * double_from_bits(binade + whole);
    judgement.decided = wide_has_sign(exact) && (infinite || place.is_rounded);
    judgement.misrounded = got != judgement.want;
    judgement.scored = !(infinite && judgement.misrounded);
    bool want_infinite = __builtin_isinf(judgement.want), got_infinite = __builtin_isinf(got);
    bool other_zero = !judgement.misrounded && double_bits(got) != double_bits(judgement.want);
    judgement.faults = (uint32_t)!judgement.scored << FAULT_WRONG_INF |
                       (uint32_t)other_zero << FAULT_WRONG_ZERO_SIGN |
                       (uint32_t)(got_infinite && !want_infinite) << FAULT_OVERFLOWED;
    if (!want_infinite && !got_infinite)
        judgement.absolute =
            lesser_of(__builtin_fabs(got - judgement.want), 0x1.fffffffffffffp1023);
    if (!infinite && !(got_infinite && !judgement.misrounded))
        judgement.decided &= wide_judgement_bound(&judgement, place, sign * got);
    return judgement;
}

// A short way to the same for most results: those near a true value that is a normal number.
// Elsewhere it decides nothing.
static inline Judgement wide_judgement_of_ordinary(Wide exact, double got) {
    double high = exact.ball.high, low = exact.ball.low, radius = exact.ball.radius;
    double exponent = lesser_of(greater_of(exact.most, -1021), 1022);
    // The low bits of this sum are the exponent's field.
    uint64_t field = double_bits(exponent + (0x1p52 + 1023)) << 52;
    double want = high * double_from_bits(field);
    double apart = got * double_from_bits(double_bits(0x1p1023) - field) - high;
    // At a power of two, the lower bound takes the larger ULP and the upper bound the smaller,
    // unless the side is certain.
    double size = __builtin_fabs(high), beyond = size - 1 + __builtin_copysign(1, high) * low;
    double least_scale = beyond + radius < 0 ? 0x1p53 : 0x1p52;
    double most_scale = beyond < radius ? 0x1p53 : 0x1p52;
    double error = __builtin_fabs(apart - low), doubt = __builtin_fma(error, 0x1p-51, radius);
    bool decided = exponent == exact.least && exponent == exact.most;
    decided &= greater_of((__builtin_fabs(low) + radius) * most_scale, 1.25 - size) < 0.5;
    decided &= __builtin_fabs(apart) < 0.5;
    return (Judgement){.decided = decided,
                       .scored = true,
                       .misrounded = apart != 0,
                       .least = greater_of(error - doubt, 0) * least_scale,
                       .most = (error + doubt) * most_scale,
                       .error = (apart - low) * most_scale,
                       .want = want,
                       .absolute = __builtin_fabs(got - want)};
}

// Whether the result is the zero or the infinity that a value far out of range rounds to.
static inline bool wide_judgement_is_saturated(Wide exact, double got) {
    double limit = exact.least > 1025 ? __builtin_inf() : exact.most < -1174 ? 0 : 1;
    return wide_has_sign(exact) && limit != 1 &&
           double_bits(got) == double_bits(__builtin_copysign(limit, exact.ball.high));
}
