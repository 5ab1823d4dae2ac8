#include "harness/measure/sweep/piece.h"

#include "reference/polynomial/polynomial.h"

#include <math.h>

enum {
    // Below the resolution in any screened format, and above what a fit may be off by, which would
    // leave the sign in doubt.
    NEGLIGIBLE = -172,
    BEYOND_RANGE = 200,   // far past overflow
    MOST_EXPONENT = 1000, // of a polynomial's scale, which the device holds in a double
    LINE_POINTS = 9,
    LINE_BITS = 400, // tells sin x from x at the least f32
};

// Encloses f(x), or f(x) / x, between a number of 24 bits and the double next to it, if it lies
// there.
static Interval level_at(Evaluator *evaluator, double x, bool over_x, int bits) {
    MPFR_DECL_INIT(argument, 53);
    mpfr_set_d(argument, x, MPFR_RNDN);
    Enclosure value;
    if (!evaluator_enclose(evaluator, (mpfr_srcptr[]){argument, argument, argument}, bits,
                           4 * NEGLIGIBLE, &value))
        return INTERVAL_UNKNOWN;
    double divisor = over_x ? x : 1;
    MPFR_DECL_INIT(low, 53);
    MPFR_DECL_INIT(high, 53);
    mpfr_div_d(low, divisor < 0 ? value.high : value.low, divisor, MPFR_RNDD);
    mpfr_div_d(high, divisor < 0 ? value.low : value.high, divisor, MPFR_RNDU);
    Interval level = {mpfr_get_d(low, MPFR_RNDD), mpfr_get_d(high, MPFR_RNDU)};
    double round = (float)level.low;
    bool near = isnormal(round) && level.low >= nextafter(round, -INFINITY) &&
                level.high <= nextafter(round, INFINITY);
    return near ? level : INTERVAL_UNKNOWN;
}

// For tiny x, tanh(x/2) is x/2 to hundreds of bits, which is a tie for half of the subnormals, and
// (1 - cos(x)) / x^2 is as near to 1/2, where the ULP changes. No polynomial is close enough to
// decide either, but the side that they keep to does.
static Interval level_of(Evaluator *evaluator, double low, double high, bool over_x) {
    if (interval_is_unknown(level_at(evaluator, high, over_x, 64)))
        return INTERVAL_UNKNOWN;
    Interval level = level_at(evaluator, low, over_x, LINE_BITS);
    for (int i = 1; i < LINE_POINTS && !interval_is_unknown(level); i++) {
        double x = low + (high - low) * i / (LINE_POINTS - 1);
        Interval next = level_at(evaluator, x, over_x, LINE_BITS);
        if (next.low != level.low || next.high != level.high)
            return INTERVAL_UNKNOWN;
    }
    return level;
}

static Interval signed_interval(double low, double high, bool negative) {
    return negative ? (Interval){-high, -low} : (Interval){low, high};
}

PatchPiece piece_fit(Evaluator *evaluator, const Reference *reference, uint64_t first,
                     uint64_t last) {
    // Zero is left to MPFR.
    first += format_magnitude(reference->input, first) == 0;
    double a = format_to_double(reference->input, first);
    double b = format_to_double(reference->input, last);
    PatchPiece piece = {.interval = INTERVAL_UNKNOWN};
    if (first >= last)
        return piece;
    Interval slope = level_of(evaluator, fmin(a, b), fmax(a, b), true);
    if (!interval_is_unknown(slope))
        return (PatchPiece){.kind = PIECE_LINE, .interval = slope};
    // A function that is exactly constant may be a step function, which the fit looks at harder.
    Interval level = level_of(evaluator, fmin(a, b), fmax(a, b), false);
    if (level.low < level.high)
        return (PatchPiece){.interval = level};
    FitRequest request = {.low = fmin(a, b),
                          .high = fmax(a, b),
                          .tolerance = 0x1p-54,
                          .floor = reference->output->emin,
                          .negligible = NEGLIGIBLE,
                          .huge = BEYOND_RANGE};
    Fit fit = polynomial_fit(evaluator, &request);
    if (fit.kind == FIT_NEGLIGIBLE)
        piece.interval = signed_interval(0, power_of_two(NEGLIGIBLE), fit.negative);
    else if (fit.kind == FIT_HUGE)
        piece.interval = signed_interval(power_of_two(BEYOND_RANGE - 1), INFINITY, fit.negative);
    else if (fit.kind == FIT_INFINITE)
        piece.interval = interval_of(fit.negative ? -INFINITY : INFINITY);
    else if (fit.kind == FIT_NAN)
        piece.interval = interval_of(NAN);
    else if (fit.kind == FIT_POLYNOMIAL && fit.piece.error == 0)
        piece.interval = interval_of(ldexp(fit.piece.coefficients[0].high, fit.piece.exponent));
    else if (fit.kind == FIT_POLYNOMIAL && abs(fit.piece.exponent) <= MOST_EXPONENT)
        piece = (PatchPiece){.kind = PIECE_POLYNOMIAL, .polynomial = fit.piece};
    return piece;
}

bool piece_is_known(const PatchPiece *piece) {
    return piece->kind != PIECE_CONSTANT || !interval_is_unknown(piece->interval);
}
