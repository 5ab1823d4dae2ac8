// Encloses a library function at one point: its f64 value, widened by its declared error. A few
// functions have a better stand-in of their own where libdevice's f64 one cannot decide f32
// results.
#include "kernels/abi/interval.h"
#include "kernels/device/waves.h"

// NOLINTBEGIN(bugprone-reserved-identifier): libdevice's names
double __nv_cos(double), __nv_sin(double), __nv_tan(double), __nv_lgamma(double),
    __nv_cyl_bessel_i1(double);
double __nv_j0(double), __nv_j1(double), __nv_y0(double), __nv_y1(double);
double __nv_exp(double), __nv_log(double), __nv_cospi(double), __nv_sinpi(double);
double __nv_cyl_bessel_i0(double), __nv_ldexp(double, int);
// NOLINTEND(bugprone-reserved-identifier)

// f64 results lose their relative accuracy near the ends of its range.
#define TINY 0x1p-1000
#define HUGE 0x1p1020

INLINE bool is_zero_or_infinite(double x) {
    return x == 0 || __builtin_isinf(x);
}

// Cuts an enclosure to what the function can reach. The waves that are 1 at zero are below it
// nearby.
INLINE Interval clamped(const FunctionFacts *facts, Interval a, double x) {
    if (facts->curvature > 0 && facts->at_zero == 1 && __builtin_fabs(x) < 1)
        a.high = a.high > 1 ? 1 : a.high;
    Interval positive = facts->reach[0], negative = facts->reach[1];
    double least = x < 0 ? negative.low : positive.low;
    double greatest = x < 0 ? negative.high : positive.high;
    a.low = a.low < least ? least : a.low;
    a.high = a.high > greatest ? greatest : a.high;
    return a;
}

// `value` is the f64 function at (x, y); y is x for a function of one argument.
INLINE Interval widen(const FunctionFacts *facts, double value, double absolute, double x,
                      double y) {
    double magnitude = __builtin_fabs(value);
    bool inexact = facts->relative > 0;
    Interval result = {magnitude, magnitude};
    if (magnitude > TINY && magnitude < HUGE) {
        double margin = magnitude * facts->relative + absolute;
        result = (Interval){magnitude - margin, magnitude + margin};
    } else if (magnitude >= HUGE) {
        if (facts->overflows || (inexact && !__builtin_isinf(value)))
            result = (Interval){HUGE / 2, __builtin_inf()};
    } else if (magnitude <= TINY) {
        if (absolute > 0 || facts->underflows || (inexact && value != 0))
            result = (Interval){0 - absolute, 2 * (TINY + absolute)};
    }
    if (double_bits(value) >> 63)
        result = (Interval){-result.high, -result.low};
    if (!interval_is_open(result))
        return result;
    // At a zero or an infinity, these values are the exact ones.
    if (is_zero_or_infinite(x) || is_zero_or_infinite(y))
        return is_zero_or_infinite(value) || magnitude == 1 || magnitude == 2 || magnitude == 0.5
                   ? interval_of(value)
                   : result;
    result = clamped(facts, result, x);
    return interval_is_open(result) ? result : INTERVAL_UNKNOWN;
}

void point_widen(Interval *result, const FunctionFacts *facts, double value, double x, double y) {
    *result = widen(facts, value, facts->absolute, x, y);
}

void point_sin(Interval *result, const FunctionFacts *facts, double x) {
    *result = widen(facts, waves_take(x) ? waves_of(x).sine : __nv_sin(x), 0, x, x);
}

void point_cos(Interval *result, const FunctionFacts *facts, double x) {
    *result = widen(facts, waves_take(x) ? waves_of(x).cosine : __nv_cos(x), 0, x, x);
}

INLINE double tangent_of(Waves waves) {
    return waves.sine / waves.cosine;
}

void point_tan(Interval *result, const FunctionFacts *facts, double x) {
    *result = widen(facts, waves_take(x) ? tangent_of(waves_of(x)) : __nv_tan(x), 0, x, x);
}

void point_ldexp(Interval *result, const FunctionFacts *facts, double x, double y) {
    int exponent = y == y ? (int)__builtin_fmax(-4096, __builtin_fmin(y, 4096)) : 0;
    *result = widen(facts, __nv_ldexp(x, exponent), 0, x, x);
}

// The reflection formula cancels near the roots on the negative axis. Past 2^1000, an infinity is
// an overflow and no pole.
void point_lgamma(Interval *result, const FunctionFacts *facts, double x) {
    *result = widen(facts, __nv_lgamma(x), x < 0 ? 0x1p-46 : 0, x, x);
    if (x > 0x1p1000 && !__builtin_isinf(x))
        *result = INTERVAL_UNKNOWN;
}

// I1 and J1 are x/2 (1 +- x^2/8 + ...). For a tiny x that is a tie in f32 half of the time, and
// only the sign of the second term decides it.
INLINE Interval beside_half(Interval otherwise, double x, double sign) {
    if (!(__builtin_fabs(x) < 0x1p-25 && __builtin_fabs(x) > TINY))
        return otherwise;
    double half = x / 2, other = half * (1 + sign * 0x1p-51);
    return half < other ? (Interval){half, other} : (Interval){other, half};
}

void point_bessel_i1(Interval *result, const FunctionFacts *facts, double x) {
    *result = beside_half(widen(facts, __nv_cyl_bessel_i1(x), 0, x, x), x, 1);
}

// From 512 up, the first term left out of the asymptotic series is below 2^-62.
enum { SCALED_SERIES_FROM = 512, SCALED_SERIES_TERMS = 6 };

// I0 or I1 times e^-|x|, for x >= 0. Each term of the series is the one before it times
// ((2k - 1)^2 - 4 order^2) / (8 k x).
INLINE double scaled_bessel(double x, int order) {
    if (x < SCALED_SERIES_FROM)
        return __nv_exp(-x) * (order == 0 ? __nv_cyl_bessel_i0(x) : __nv_cyl_bessel_i1(x));
    double inverse = 1 / x, series = 1;
#pragma unroll
    for (int k = SCALED_SERIES_TERMS; k >= 1; k--)
        series = 1 + series * inverse * (((2.0 * k - 1) * (2.0 * k - 1) - 4 * order) / (8 * k));
    return series * __builtin_sqrt(inverse) * 0x1.9884533d43651p-2; // 1/sqrt(2 pi)
}

void point_bessel_i0e(Interval *result, const FunctionFacts *facts, double x) {
    *result = widen(facts, scaled_bessel(__builtin_fabs(x), 0), 0, x, x);
}

// It starts as x/2 (1 - |x|).
void point_bessel_i1e(Interval *result, const FunctionFacts *facts, double x) {
    double size = __builtin_fabs(x);
    *result = widen(facts, __builtin_copysign(scaled_bessel(size, 1), x), 0, x, x);
    if (size < 0x1p-53)
        *result = beside_half(*result, x, -1);
}

enum { DIGAMMA_SERIES_FROM = 10 };

// digamma(x) is digamma(1 - x) - pi cot(pi x), and digamma(x + 1) - 1/x. From 10 up it is
// log x - 1/(2x) minus the sum of B(2k) / (2k x^2k), to within 2^-54 after 7 terms. These parts
// cancel near the roots, so the error is in proportion to their sizes.
void point_digamma(Interval *result, const FunctionFacts *facts, double x) {
    static const double terms[] = {1.0 / 12,  -1.0 / 120,     1.0 / 252, -1.0 / 240,
                                   1.0 / 132, -691.0 / 32760, 1.0 / 12};
    double shifted = x > 0 ? x : 1 - x, steps = 0, cotangent = 0;
    if (shifted < DIGAMMA_SERIES_FROM) {
        // The sum of 1/(x + k) is the derivative of their product, over the product.
        double product = shifted, derivative = 1;
#pragma unroll
        for (int k = 1; k < DIGAMMA_SERIES_FROM; k++) {
            derivative = __builtin_fma(derivative, shifted + k, product);
            product *= shifted + k;
        }
        steps = derivative / product;
        shifted += DIGAMMA_SERIES_FROM;
    }
    if (x < 0)
        cotangent = 0x1.921fb54442d18p+1 * __nv_cospi(x) / __nv_sinpi(x);
    double inverse = 1 / shifted, series = 0, logarithm = __nv_log(shifted);
#pragma unroll
    for (int k = 6; k >= 0; k--)
        series = (series + terms[k]) * (inverse * inverse);
    double sizes = logarithm + steps + __builtin_fabs(cotangent);
    *result = widen(facts, logarithm - inverse / 2 - series - steps - cotangent,
                    sizes * facts->relative, x, x);
    if (x != x || (x < 0 && x == __builtin_floor(x)))
        *result = interval_of(__builtin_nan(""));
    else if (!(sizes < HUGE) || x == 0)
        *result = INTERVAL_UNKNOWN;
}

// The first term left out of Hankel's expansion is below 2^-48 from 16 up, and 2^-76 from 32 up.
enum { HANKEL_FROM = 16, HANKEL_TERMS = 28 };

// J or Y of order 0 or 1 for large x, where libdevice's f64 functions lose the phase:
// J = A (P cos t - Q sin t) and Y = A (P sin t + Q cos t), with A = sqrt(2 / (pi x)) and
// t = x - (2 order + 1) pi/4. The k-th term of P and Q is the one before it times
// (4 order^2 - (2k - 1)^2) / (8 k x), and the signs go + + - -.
INLINE Interval hankel(const FunctionFacts *facts, double x, int order, bool second_kind) {
    double factors[HANKEL_TERMS + 1] = {1};
#pragma unroll
    for (int k = 1; k <= HANKEL_TERMS; k++)
        factors[k] =
            factors[k - 1] * (4.0 * order * order - (2.0 * k - 1) * (2.0 * k - 1)) / (8 * k);
    double inverse = 1 / x, series[2] = {0, 0};
#pragma unroll
    for (int k = HANKEL_TERMS; k >= 0; k--)
        series[k % 2] = __builtin_fma(series[k % 2], -inverse * inverse, factors[k]);
    series[1] *= inverse;
    Waves waves = waves_take(x) ? waves_of(x) : (Waves){__nv_sin(x), __nv_cos(x)};
    double sine = waves.sine, cosine = waves.cosine;
    // sqrt(2) cos t and sqrt(2) sin t.
    double c = order == 0 ? cosine + sine : sine - cosine;
    double s = order == 0 ? sine - cosine : -(sine + cosine);
    double amplitude = __builtin_sqrt(inverse * 0x1.45f306dc9c883p-2); // 1/pi
    double wave = second_kind ? series[0] * s + series[1] * c : series[0] * c - series[1] * s;
    return widen(facts, amplitude * wave, amplitude * (x < 2 * HANKEL_FROM ? 0x1p-46 : 0x1p-49), x,
                 x);
}

INLINE bool is_large(double x) {
    return x >= HANKEL_FROM && x < 0x1p900;
}

// Among their roots, libdevice's own functions are good in absolute terms only.
INLINE Interval small_bessel(const FunctionFacts *facts, double value, double x) {
    if (__builtin_fabs(x) >= HANKEL_FROM && !__builtin_isinf(x) && value == value)
        return INTERVAL_UNKNOWN;
    return widen(facts, value, __builtin_fabs(x) > 0.5 ? 0x1p-48 : 0, x, x);
}

void point_j0(Interval *result, const FunctionFacts *facts, double x) {
    double size = __builtin_fabs(x);
    *result = is_large(size) ? hankel(facts, size, 0, false) : small_bessel(facts, __nv_j0(x), x);
}

void point_j1(Interval *result, const FunctionFacts *facts, double x) {
    if (!is_large(__builtin_fabs(x))) {
        *result = beside_half(small_bessel(facts, __nv_j1(x), x), x, -1);
        return;
    }
    Interval value = hankel(facts, __builtin_fabs(x), 1, false);
    *result = x < 0 ? (Interval){-value.high, -value.low} : value;
}

void point_y0(Interval *result, const FunctionFacts *facts, double x) {
    *result = is_large(x) ? hankel(facts, x, 0, true) : small_bessel(facts, __nv_y0(x), x);
}

void point_y1(Interval *result, const FunctionFacts *facts, double x) {
    *result = is_large(x) ? hankel(facts, x, 1, true) : small_bessel(facts, __nv_y1(x), x);
}
