#include "harness/measure/search/line.h"

#include <math.h>
#include <pthread.h>

enum {
    GUARD_BITS = 10, // polynomials are right to 2^-10 ULP
    LEAST_LEVEL = 7, // on fewer values than 2^7, MPFR is as quick as a fit
    MAX_KEPT = 1 << 17,
    // From this ULP of the argument up, a lattice holds more values than a block of neighbours.
    LATTICE_ULP_EXPONENT = -22,
};

struct LineFinder {
    const Case *c;
    bool screen, periodic;
    pthread_mutex_t lock;
    GHashTable *kept; // of KeptLine; only for functions of one argument, where blocks recur
    uint64_t fits;
};

typedef struct KeptLine {
    uint64_t middle; // of the block: it tells the level too
    Line line;
} KeptLine;

// One call of line_find.
typedef struct LineQuery {
    LineFinder *finder;
    Evaluator *evaluator;
    const Order *order;
    const Format *format;
    uint64_t bits;      // of the varying argument at the place
    uint64_t low, high; // the bits at the ends of its binade, within the range
} LineQuery;

LineFinder *line_finder_new(const Case *c, bool screen) {
    LineFinder *finder = g_new0(LineFinder, 1);
    finder->c = c;
    finder->screen =
        screen && format_is_ieee(c->reference.output) && formula_is_real(c->reference.formula);
    const Formula *formula = c->reference.formula;
    for (int i = 0; i < formula->count; i++) {
        if (formula->nodes[i].kind != NODE_CALL)
            continue;
        const Function *function = formula->nodes[i].function;
        finder->screen &= function->unary || function->binary || function->ternary;
        finder->periodic |= function->shape == SHAPE_WAVE || function->unary == mpfr_tan ||
                            function->unary == mpfr_y0 || function->unary == mpfr_y1;
    }
    pthread_mutex_init(&finder->lock, NULL);
    finder->kept = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    return finder;
}

void line_finder_free(LineFinder *finder) {
    if (!finder)
        return;
    g_hash_table_unref(finder->kept);
    pthread_mutex_destroy(&finder->lock);
    g_free(finder);
}

uint64_t line_finder_fits(const LineFinder *finder) {
    return finder->fits;
}

// Sets the reach. False for a piece that crosses into overflow, which the device cannot score.
static bool measure_piece(const FitRequest *request, Line *line) {
    const PolynomialPiece *piece = &line->fit.piece;
    double least = INFINITY, most = 0;
    const double points[] = {request->low, piece->centre, request->high};
    for (size_t i = 0; i < G_N_ELEMENTS(points); i++) {
        double value = fabs(polynomial_plain_value(piece, polynomial_variable(piece, points[i])));
        least = fmin(least, value);
        most = fmax(most, value);
    }
    least = fmax(least, ldexp(1, request->floor - piece->exponent));

    // Bounds on the first and the fifth Taylor coefficient anywhere on the piece.
    double first = 0, fifth = 0;
    for (int k = 1; k <= piece->degree; k++) {
        double size = fabs(piece->coefficients[k].high) / least;
        first += k * size;
        fifth += k * (k - 1) * (k - 2) * (k - 3) * (k - 4) / 120.0 * size;
    }
    if (first > 0)
        line->reach = fmin(line->reach, fmin(request->tolerance * 0x1p53, 0.25) / first);
    if (fifth > 0)
        line->reach = fmin(line->reach, pow(request->tolerance / fifth, 0.2));
    return most == 0 || ilogb(most) + piece->exponent < request->huge;
}

static Line fit_line(const LineQuery *query, uint64_t first, uint64_t step, uint64_t count,
                     int level) {
    Line line = {.first = first, .step = step, .count = count, .level = level, .reach = 1};
    if (count < (1U << LEAST_LEVEL))
        return line;
    const Format *output = query->finder->c->reference.output;
    double start = format_to_double(query->format, first);
    double end = format_to_double(query->format, first + (count - 1) * step);
    FitRequest request = {
        .argument = query->order->argument,
        .low = fmin(start, end),
        .high = fmax(start, end),
        .steps = step == 1 ? 0 : count - 1,
        .tolerance = ldexp(1, -output->precision - GUARD_BITS),
        .floor = output->emin,
        .negligible = output->emin - output->precision - GUARD_BITS - 8,
        .huge = output->emax + 1,
        .checks = 2,
    };
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        request.arguments[i] =
            format_to_double(query->format, query->order->place.sample.arguments[i]);
    line.fit = polynomial_fit(query->evaluator, &request);
    __atomic_fetch_add(&query->finder->fits, 1, __ATOMIC_RELAXED);
    if (line.fit.kind == FIT_POLYNOMIAL && !measure_piece(&request, &line))
        line.fit.kind = FIT_NONE;
    return line;
}

static bool recall(LineFinder *finder, KeptLine *wanted) {
    pthread_mutex_lock(&finder->lock);
    const KeptLine *kept = g_hash_table_lookup(finder->kept, wanted);
    if (kept)
        wanted->line = kept->line;
    pthread_mutex_unlock(&finder->lock);
    return kept != NULL;
}

static void keep(LineFinder *finder, const KeptLine *line) {
    pthread_mutex_lock(&finder->lock);
    if (g_hash_table_size(finder->kept) == MAX_KEPT)
        g_hash_table_remove_all(finder->kept);
    g_hash_table_add(finder->kept, g_memdup2(line, sizeof *line));
    pthread_mutex_unlock(&finder->lock);
}

// The aligned block of 2^level neighbours that holds the place.
static Line fit_block(const LineQuery *query, int level) {
    uint64_t size = (uint64_t)1 << level, start = query->bits & ~(size - 1);
    // Mixed, since GLib's hash of a 64-bit key may look at the low half alone.
    KeptLine kept = {.middle = digest_mix(start + size / 2)};
    bool recurs = query->finder->c->subject.arity == 1;
    if (recurs && recall(query->finder, &kept))
        return kept.line;
    uint64_t first = MAX(start, query->low), last = MIN(start + size - 1, query->high);
    kept.line = fit_line(query, first, 1, last - first + 1, level);
    if (recurs)
        keep(query->finder, &kept);
    return kept.line;
}

// How often a fitted block could probably be doubled: each halving gains a bit for each degree.
static int headroom(const LineQuery *query, const Line *line) {
    double bits = query->finder->c->reference.output->precision + GUARD_BITS;
    return (int)(bits / (line->fit.piece.degree + 1) - bits / POLYNOMIAL_MAX_DEGREE);
}

// Goes down from the guessed level in growing strides until a block fits, then back up.
static Line find_block(const LineQuery *query) {
    int top = format_binade_shift(query->format), too_long = top + 1;
    int level = CLAMP(query->order->place.levels[query->order->argument], LEAST_LEVEL, top);
    Line line = fit_block(query, level);
    for (int failures = 0; line.fit.kind == FIT_NONE && level > LEAST_LEVEL; failures++) {
        too_long = level;
        level = MAX(level - (1 << MAX(failures - 1, 0)), LEAST_LEVEL);
        line = fit_block(query, level);
    }
    for (int tries = 0; line.fit.kind != FIT_NONE && tries < 2; tries++) {
        level = MIN(line.level + headroom(query, &line), too_long - 1);
        if (tries > 0)
            level = MIN(level, (line.level + too_long) / 2);
        if (level <= line.level || line.level >= query->order->scale)
            break;
        Line longer = fit_block(query, level);
        if (longer.fit.kind == FIT_NONE)
            too_long = level;
        else
            line = longer;
    }
    return line;
}

// The fractional part of 2^exponent / (2 pi), times 2^64.
static uint64_t turn_fraction(int exponent) {
    mpfr_t turns;
    mpfr_init2(turns, MAX(exponent, 0) + 96);
    mpfr_const_pi(turns, MPFR_RNDN);
    mpfr_ui_div(turns, 1, turns, MPFR_RNDN);
    mpfr_mul_2si(turns, turns, exponent - 1, MPFR_RNDN);
    mpfr_frac(turns, turns, MPFR_RNDN);
    mpfr_mul_2si(turns, turns, 64, MPFR_RNDN);
    uint64_t fraction = mpfr_get_ui(turns, MPFR_RNDZ);
    mpfr_clear(turns);
    return fraction;
}

// Among the denominators of the continued fraction, the step that can be taken most often within
// `room` and within one radian of phase. Gives that number of steps.
static uint64_t choose_step(uint64_t fraction, uint64_t room, uint64_t *step) {
    const uint64_t radian = (uint64_t)(0x1p64 / (2 * G_PI));
    uint64_t best = 0, earlier = 0, current = 1, earlier_drift = UINT64_MAX, drift = fraction;
    while (drift > 0 && current > 0) {
        uint64_t steps = MIN(room / current, radian / drift);
        if (steps > best) {
            best = steps;
            *step = current;
        }
        uint64_t quotient = earlier_drift / drift, remainder = earlier_drift % drift;
        if (quotient > room / current)
            break;
        uint64_t next = quotient * current + earlier;
        earlier = current;
        current = next;
        earlier_drift = drift;
        drift = remainder;
    }
    return best;
}

// At huge arguments neighbours are radians apart. But values a whole number of turns apart, give or
// take a little, make a periodic function smooth again, and a binade of f64 holds about 2^24 such.
static Line find_lattice(const LineQuery *query) {
    Line line = {0};
    double x = format_to_double(query->format, query->bits);
    int ulp_exponent = ilogb(fmax(fabs(x), 1)) - format_binade_shift(query->format);
    if (!query->finder->periodic || ulp_exponent < LATTICE_ULP_EXPONENT || fabs(x) < 0x1p20)
        return line;
    uint64_t step = 1, random = query->order->seed;
    uint64_t steps =
        choose_step(turn_fraction(ulp_exponent), (query->high - query->low) / 4, &step);
    if (step == 1 || steps < POLYNOMIAL_NODE_STEPS)
        return line;
    int level = ilogb((double)steps);
    for (int tries = 0; tries < 3 && line.fit.kind == FIT_NONE; tries++, level -= 2) {
        steps = (uint64_t)1 << level;
        if (steps < POLYNOMIAL_NODE_STEPS)
            break;
        uint64_t before = MIN(steps, (query->bits - query->low) / step);
        uint64_t after = MIN(steps, (query->high - query->bits) / step);
        uint64_t first = query->bits - step * search_between(&random, steps - after, before);
        line = fit_line(query, first, step, steps + 1, level);
    }
    return line;
}

Line line_find(LineFinder *finder, Evaluator *evaluator, const Order *order) {
    const Format *format = finder->c->reference.input;
    uint64_t bits = order->place.sample.arguments[order->argument];
    // Ranks are aligned on binades as bits are, but run backwards over the negative values.
    Range range = search_range(finder->c, order->argument);
    uint64_t rank = format_rank(format, bits), within = format_min_normal(format) - 1;
    uint64_t one_end = format_from_rank(format, MAX(range.low_rank, rank & ~within));
    uint64_t other_end = format_from_rank(format, MIN(range.high_rank, rank | within));
    LineQuery query = {
        finder, evaluator, order, format, bits, MIN(one_end, other_end), MAX(one_end, other_end)};

    Line line = {0};
    if (finder->screen && !format_is_infinite(format, bits)) {
        line = find_lattice(&query);
        if (line.fit.kind == FIT_NONE)
            line = find_block(&query);
    }
    if (line.fit.kind != FIT_NONE)
        return line;
    return (Line){
        .first = query.low, .step = 1, .count = query.high - query.low + 1, .level = LEAST_LEVEL};
}
