// Newton interpolation at Chebyshev nodes, taken in an order in which each lies where the
// polynomial through the earlier ones is least sure. Every node thus tests the fit so far, which
// stops at the lowest degree that serves and gives up as soon as the errors shrink too slowly.
#include "reference/polynomial/polynomial.h"

#include <math.h>

enum {
    NODE_COUNT = POLYNOMIAL_MAX_DEGREE + 3,
    DEFAULT_CHECKS = 4,
    POINT_PRECISION = 72, // tells the nodes apart even between two neighbouring doubles
    WORKING_PRECISION = 128,
};

// round(512 * (1 + cos(pi * a))) for a = 1, 0, 1/2, 1/4, 3/4, 1/8, 7/8, ...
static const int node_steps[NODE_COUNT] = {0,  1024, 512, 874, 150, 985, 39, 708, 316, 1014,
                                           10, 612,  412, 796, 228, 938, 86, 562, 462};

// The error bound is this many times the largest error seen.
static const double safety = 4;

static DoubleDouble add(DoubleDouble a, DoubleDouble b) {
    DoubleDouble sum = double_double_sum(a.high, b.high);
    return double_double_sum(sum.high, sum.low + a.low + b.low);
}

static DoubleDouble subtract(DoubleDouble a, DoubleDouble b) {
    return add(a, (DoubleDouble){-b.high, -b.low});
}

static DoubleDouble multiply(DoubleDouble a, DoubleDouble b) {
    DoubleDouble product = double_double_product(a.high, b.high);
    return double_double_sum(product.high, product.low + a.high * b.low + a.low * b.high);
}

static DoubleDouble divide(DoubleDouble a, DoubleDouble b) {
    double quotient = a.high / b.high;
    DoubleDouble rest = subtract(a, multiply(b, (DoubleDouble){quotient, 0}));
    return double_double_sum(quotient, rest.high / b.high);
}

// The reference at one point.
typedef struct Point {
    FitKind kind; // FIT_POLYNOMIAL for an ordinary value, FIT_NONE for an unknown one
    bool negative;
    DoubleDouble t;
    DoubleDouble value; // over 2^exponent
    double doubt;       // how far that may be from the truth; infinite if it is no number
} Point;

typedef struct Fitter {
    Evaluator *evaluator;
    const FitRequest *request;
    Fit *fit;
    mpfr_t arguments[MAX_ARGUMENTS], width, scratch;
    int scaling_exponent;

    Point first;
    bool constant;  // every point so far has exactly the first one's value
    double least;   // the smallest magnitude so far; 0 once the sign has changed
    double largest; // the largest
    DoubleDouble nodes[NODE_COUNT], differences[NODE_COUNT];
} Fitter;

// Rounds `number`, which it destroys.
static DoubleDouble take_double_double(mpfr_ptr number) {
    double high = mpfr_get_d(number, MPFR_RNDN);
    if (high == 0 || !isfinite(high))
        return (DoubleDouble){high, 0};
    mpfr_sub_d(number, number, high, MPFR_RNDN);
    return (DoubleDouble){high, mpfr_get_d(number, MPFR_RNDN)};
}

static FitKind classify(const FitRequest *request, const Enclosure *enclosure) {
    if (mpfr_nan_p(enclosure->low))
        return FIT_NAN;
    if (mpfr_equal_p(enclosure->low, enclosure->high) && !mpfr_regular_p(enclosure->low))
        return mpfr_inf_p(enclosure->low) ? FIT_INFINITE : FIT_POLYNOMIAL;
    bool negative = mpfr_sgn(enclosure->low) < 0;
    mpfr_srcptr inner = negative ? enclosure->high : enclosure->low;
    mpfr_srcptr outer = negative ? enclosure->low : enclosure->high;
    if (mpfr_regular_p(inner) && mpfr_get_exp(inner) > request->huge)
        return FIT_HUGE;
    if (mpfr_regular_p(outer) && mpfr_get_exp(outer) <= request->negligible)
        return FIT_NEGLIGIBLE;
    return FIT_POLYNOMIAL;
}

// Sets the varying argument to a fraction of the way from low to high, and gives its t.
static DoubleDouble move_to(Fitter *fitter, double fraction) {
    const FitRequest *request = fitter->request;
    mpfr_ptr x = fitter->arguments[request->argument];
    if (fraction == 0 || fraction == 1) {
        mpfr_set_d(x, fraction == 0 ? request->low : request->high, MPFR_RNDN);
    } else {
        mpfr_mul_d(fitter->scratch, fitter->width, fraction, MPFR_RNDN);
        mpfr_add_d(x, fitter->scratch, request->low, MPFR_RNDN);
    }
    mpfr_sub_d(fitter->scratch, x, fitter->fit->piece.centre, MPFR_RNDN);
    mpfr_mul_2si(fitter->scratch, fitter->scratch, fitter->scaling_exponent, MPFR_RNDN);
    return take_double_double(fitter->scratch);
}

// The first value sets the scale for all.
static void choose_exponent(Fitter *fitter, mpfr_srcptr value) {
    long exponent = mpfr_regular_p(value) ? mpfr_get_exp(value) - 1 : fitter->request->floor;
    exponent = MAX(exponent, fitter->request->floor);
    fitter->fit->piece.exponent = (int32_t)MIN(exponent, fitter->request->huge);
}

static void read_value(Fitter *fitter, const Enclosure *enclosure, Point *point) {
    int exponent = fitter->fit->piece.exponent;
    mpfr_mul_2si(fitter->scratch, enclosure->low, -exponent, MPFR_RNDN);
    point->value = take_double_double(fitter->scratch);
    if (!isfinite(point->value.high))
        return;
    mpfr_mul_2si(fitter->scratch, enclosure->high, -exponent, MPFR_RNDU);
    mpfr_sub_d(fitter->scratch, fitter->scratch, point->value.high, MPFR_RNDU);
    mpfr_sub_d(fitter->scratch, fitter->scratch, point->value.low, MPFR_RNDU);
    point->doubt = fabs(mpfr_get_d(fitter->scratch, MPFR_RNDA));
    if (point->doubt == 0 && !mpfr_equal_p(enclosure->low, enclosure->high))
        point->doubt = DBL_MIN;
}

static void note_point(Fitter *fitter, const Point *point) {
    if (fitter->fit->points++ == 0)
        fitter->first = *point;
    const Point *first = &fitter->first;
    fitter->constant &= point->doubt == 0 && point->negative == first->negative &&
                        point->value.high == first->value.high &&
                        point->value.low == first->value.low;
    double magnitude = fabs(point->value.high);
    fitter->least = point->negative == first->negative ? fmin(fitter->least, magnitude) : 0;
    fitter->largest = fmax(fitter->largest, magnitude);
}

static Point evaluate(Fitter *fitter, double fraction) {
    const FitRequest *request = fitter->request;
    Point point = {.kind = FIT_NONE, .t = move_to(fitter, fraction), .doubt = INFINITY};
    mpfr_srcptr arguments[MAX_ARGUMENTS];
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        arguments[i] = fitter->arguments[i];
    Enclosure enclosure;
    if (evaluator_enclose(fitter->evaluator, arguments, 12 - ilogb(request->tolerance),
                          request->negligible, &enclosure)) {
        point.kind = classify(request, &enclosure);
        point.negative = point.kind != FIT_NAN && mpfr_signbit(enclosure.low) &&
                         (mpfr_sgn(enclosure.low) < 0 || mpfr_zero_p(enclosure.high));
        if (fitter->fit->points == 0)
            choose_exponent(fitter, enclosure.low);
        read_value(fitter, &enclosure, &point);
    }
    note_point(fitter, &point);
    return point;
}

static Point evaluate_node(Fitter *fitter, int node) {
    return evaluate(fitter, (double)node_steps[node] / POLYNOMIAL_NODE_STEPS);
}

// Multiples of the golden ratio spread evenly, and no period that the nodes share fits them.
static Point evaluate_check(Fitter *fitter, int check) {
    double fraction = fmod((check + 1) * 0.6180339887498949 + 0.45, 1);
    double steps = (double)fitter->request->steps;
    if (steps > 0)
        fraction = (double)((uint64_t)(fraction * steps) | 1) / steps;
    return evaluate(fitter, fraction);
}

static int check_count(const FitRequest *request) {
    return request->checks > 0 ? request->checks : DEFAULT_CHECKS;
}

static bool same_kind(const Point *a, const Point *b) {
    return a->kind == b->kind && a->negative == b->negative;
}

// For an interval whose ends and middle are all NaN, all huge, and so on.
static FitKind confirm_kind(Fitter *fitter) {
    for (int check = 0; check < check_count(fitter->request); check++) {
        Point point = evaluate_check(fitter, check);
        if (!same_kind(&point, &fitter->first))
            return FIT_NONE;
    }
    fitter->fit->negative = fitter->first.negative;
    return fitter->first.kind;
}

static double allowed_error(const Fitter *fitter) {
    double lowest = ldexp(1, fitter->request->floor - fitter->fit->piece.exponent);
    return fitter->request->tolerance * fmax(fitter->least, lowest);
}

// The point's distance from the polynomial through the first `count` nodes.
static DoubleDouble residual(const Fitter *fitter, int count, const Point *point) {
    DoubleDouble value = {0, 0};
    for (int k = count - 1; k >= 0; k--)
        value = add(multiply(value, subtract(point->t, fitter->nodes[k])), fitter->differences[k]);
    return subtract(point->value, value);
}

static double error_at(const Fitter *fitter, int count, const Point *point) {
    return fabs(residual(fitter, count, point).high) + point->doubt;
}

// Makes the point node number `count`, and gives the error that the earlier nodes left there.
static double add_node(Fitter *fitter, int count, const Point *point) {
    DoubleDouble rest = residual(fitter, count, point), product = {1, 0};
    for (int k = 0; k < count; k++)
        product = multiply(product, subtract(point->t, fitter->nodes[k]));
    fitter->nodes[count] = point->t;
    fitter->differences[count] = divide(rest, product);
    return fabs(rest.high) + point->doubt;
}

// Errors of a smooth function fall geometrically or a little faster, so by node `node` they must
// have come about half of a proportional way from the function's size to what is allowed.
static bool hopeless(const Fitter *fitter, int node, double error) {
    double allowed = allowed_error(fitter);
    if (!isfinite(error) || (fitter->largest > 0 && fitter->largest * 0x1p-96 > allowed))
        return true;
    if (node < 3 || error <= allowed)
        return false;
    double progress = (double)(node - 2) / POLYNOMIAL_MAX_DEGREE;
    return error >
           fitter->largest * pow(allowed / fitter->largest, progress * (1 + progress) / 2.4);
}

// Expands Newton's form of this degree into powers of t.
static void set_coefficients(const Fitter *fitter, int degree, PolynomialPiece *piece) {
    DoubleDouble *coefficients = piece->coefficients;
    piece->degree = degree;
    for (int k = 0; k <= degree; k++)
        coefficients[k] = fitter->differences[k];
    for (int node = degree - 1; node >= 0; node--)
        for (int k = node; k < degree; k++)
            coefficients[k] =
                subtract(coefficients[k], multiply(coefficients[k + 1], fitter->nodes[node]));
}

// What double-double arithmetic loses, and what x - centre does unless it is exact.
static double rounding_error(const FitRequest *request, const PolynomialPiece *piece) {
    double inner = fmin(fabs(request->low), fabs(request->high));
    double outer = fmax(fabs(request->low), fabs(request->high));
    bool exact = outer <= 2 * DBL_MIN ||
                 (outer <= 2 * inner && signbit(request->low) == signbit(request->high));
    double error = 0;
    for (int k = 0; k <= piece->degree; k++)
        error += fabs(piece->coefficients[k].high) * (0x1p-92 + (exact ? 0 : k * 0x1p-53));
    return error;
}

static FitKind finish(Fitter *fitter, int degree, double error) {
    for (int check = 0; check < check_count(fitter->request); check++) {
        Point point = evaluate_check(fitter, check);
        double here = error_at(fitter, degree + 1, &point);
        if (!(safety * here <= allowed_error(fitter)))
            return FIT_NONE;
        error = fmax(error, here);
    }
    PolynomialPiece *piece = &fitter->fit->piece;
    if (fitter->constant) {
        piece->coefficients[0] = fitter->first.value;
        return FIT_POLYNOMIAL;
    }
    set_coefficients(fitter, degree, piece);
    piece->error = fmax(safety * error + rounding_error(fitter->request, piece), DBL_MIN);
    return piece->error <= allowed_error(fitter) ? FIT_POLYNOMIAL : FIT_NONE;
}

static FitKind run(Fitter *fitter) {
    Point opening[3];
    for (int node = 0; node < 3; node++) {
        opening[node] = evaluate_node(fitter, node);
        if (opening[node].kind == FIT_NONE)
            return FIT_NONE;
    }
    if (opening[0].kind != FIT_POLYNOMIAL && same_kind(&opening[0], &opening[1]) &&
        same_kind(&opening[0], &opening[2]))
        return confirm_kind(fitter);

    double previous = INFINITY;
    for (int node = 0; node < NODE_COUNT; node++) {
        Point point = node < 3 ? opening[node] : evaluate_node(fitter, node);
        double error = add_node(fitter, node, &point);
        if (hopeless(fitter, node, error))
            return FIT_NONE;
        // Two nodes in a row, since an even or odd function gets every other one for free. The
        // factor 2 leaves room for the checks to find a little more.
        if (node >= 2 && 2 * safety * fmax(error, previous) <= allowed_error(fitter))
            return finish(fitter, node - 2, fmax(previous, error_at(fitter, node - 1, &point)));
        previous = error;
    }
    return FIT_NONE;
}

static void set_variable(Fitter *fitter) {
    const FitRequest *request = fitter->request;
    PolynomialPiece *piece = &fitter->fit->piece;
    double sum = request->low + request->high;
    piece->centre = isfinite(sum) ? sum / 2 : request->low / 2 + request->high / 2;
    int exponent;
    double fraction =
        frexp(fmax(request->high - piece->centre, piece->centre - request->low), &exponent);
    fitter->scaling_exponent = fraction == 0.5 ? 1 - exponent : -exponent;
    piece->scaling[0] = ldexp(1, fitter->scaling_exponent / 2);
    piece->scaling[1] = ldexp(1, fitter->scaling_exponent - fitter->scaling_exponent / 2);
}

Fit polynomial_fit(Evaluator *evaluator, const FitRequest *request) {
    if (!formula_is_real(evaluator_reference(evaluator)->formula))
        return (Fit){.kind = FIT_NONE};
    Fit fit = {0};
    Fitter fitter = {.evaluator = evaluator,
                     .request = request,
                     .fit = &fit,
                     .constant = true,
                     .least = INFINITY};
    for (int i = 0; i < MAX_ARGUMENTS; i++) {
        mpfr_init2(fitter.arguments[i], i == request->argument ? POINT_PRECISION : DBL_MANT_DIG);
        mpfr_set_d(fitter.arguments[i], request->arguments[i], MPFR_RNDN);
    }
    mpfr_inits2(WORKING_PRECISION, fitter.width, fitter.scratch, NULL);
    mpfr_set_d(fitter.width, request->high, MPFR_RNDN);
    mpfr_sub_d(fitter.width, fitter.width, request->low, MPFR_RNDN);
    set_variable(&fitter);

    fit.kind = run(&fitter);

    mpfr_clears(fitter.width, fitter.scratch, NULL);
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        mpfr_clear(fitter.arguments[i]);
    return fit;
}
