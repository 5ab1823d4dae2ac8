#include "harness/measure/search/plan.h"

#include "harness/measure/search/draw.h"

#include <math.h>

enum {
    MAX_INFILL_LEVELS = 3, // a binade is covered whole if 2^3 polynomials do it
    LEAST_NEIGHBOURHOODS = 4,
    LEAST_KEPT = 128,
    SPREAD_PERCENT = 30,
    FOLLOWED_SHARE = 16, // the best hit in this many is followed up
};

// The survey has whole rounds to itself until this much of the budget is spent, then half of each.
static const double survey_deadline = 0.3;

// A stretch of one argument that the survey has to visit.
typedef struct Visit {
    Origin origin;
    int argument, level;
    uint64_t low_rank, high_rank;
    uint64_t turn;
} Visit;

// A hit of the last round, and the argument along which it was found.
typedef struct Lead {
    Hit hit;
    int argument;
} Lead;

struct Planner {
    const Case *c;
    const Format *format;
    int top; // the level of a whole binade
    uint64_t random;
    // A trial's worst error is what counts, but is partly luck. Its root mean square is not, and
    // tells places apart sooner where an error is the sum of many roundings.
    Archive *by_worst, *by_spread;
    GArray *visits, *leads;
    size_t next_visit, binades, binades_visited;
};

// Binades near 1 and the format's ends come first, then the others in no order, so that a survey
// that is cut short still spans the range.
static uint64_t turn_of(const Format *format, uint64_t rank) {
    int field =
        (int)format_binade(format, format_magnitude(format, format_from_rank(format, rank)));
    int distance = MIN(abs(field - format->emax), 12 + 4 * MIN(field, 2 * format->emax - field));
    return distance <= 32 ? (uint64_t)distance : digest_mix(rank) | 64;
}

static int by_turn(const void *a, const void *b) {
    const Visit *first = a, *second = b;
    return (first->turn > second->turn) - (first->turn < second->turn);
}

// Queues the aligned blocks of 2^level ranks that meet [low, high], except one that holds `done`.
static void queue_visits(Planner *planner, Visit visit, uint64_t low, uint64_t high,
                         const uint64_t *done) {
    for (uint64_t block = low >> visit.level; block <= high >> visit.level; block++) {
        visit.low_rank = MAX(low, block << visit.level);
        visit.high_rank = MIN(high, ((block + 1) << visit.level) - 1);
        visit.turn = turn_of(planner->format, visit.low_rank);
        if (!done || *done >> visit.level != block)
            g_array_append_val(planner->visits, visit);
    }
}

Planner *planner_new(const Case *c) {
    Planner *planner = g_new(Planner, 1);
    *planner = (Planner){.c = c,
                         .format = c->reference.input,
                         .top = format_binade_shift(c->reference.input),
                         .random = digest_mix(c->inputs.seed),
                         .by_worst = archive_new(c->reference.input, c->subject.arity),
                         .by_spread = archive_new(c->reference.input, c->subject.arity),
                         .visits = g_array_new(false, false, sizeof(Visit)),
                         .leads = g_array_new(false, false, sizeof(Lead))};
    for (int i = 0; i < c->subject.arity; i++) {
        Range range = search_range(c, i);
        Visit visit = {.origin = ORIGIN_SURVEY, .argument = i, .level = planner->top};
        queue_visits(planner, visit, range.low_rank, range.high_rank, NULL);
    }
    g_array_sort(planner->visits, by_turn);
    planner->binades = planner->visits->len;
    return planner;
}

void planner_free(Planner *planner) {
    if (!planner)
        return;
    archive_free(planner->by_worst);
    archive_free(planner->by_spread);
    g_array_unref(planner->visits);
    g_array_unref(planner->leads);
    g_free(planner);
}

bool planner_is_surveying(const Planner *planner) {
    return planner->next_visit < planner->visits->len;
}

size_t planner_binades(const Planner *planner) {
    return planner->binades;
}

size_t planner_binades_visited(const Planner *planner) {
    return planner->binades_visited;
}

static int draw_from(Planner *planner, int low, int high) {
    return low + (int)search_between(&planner->random, 0, (uint64_t)(high - low));
}

// An order for all that one polynomial covers, along any argument.
static Order blank_order(Planner *planner, Origin origin) {
    int top = planner->top;
    return (Order){.origin = origin,
                   .place.levels = {top, top, top},
                   .argument = draw_from(planner, 0, planner->c->subject.arity - 1),
                   .scale = top};
}

static Order survey_order(Planner *planner) {
    const Visit *visit = &g_array_index(planner->visits, Visit, planner->next_visit++);
    Order order = blank_order(planner, visit->origin);
    order.argument = visit->argument;
    order.scale = order.place.levels[visit->argument] = visit->level;
    order.place.sample.arguments[visit->argument] = format_from_rank(
        planner->format, search_between(&planner->random, visit->low_rank, visit->high_rank));
    draw_arguments(planner->c, &planner->random, visit->argument, &order.place.sample);
    return order;
}

static Order explore_order(Planner *planner) {
    Order order = blank_order(planner, ORIGIN_EXPLORE);
    draw_arguments(planner->c, &planner->random, -1, &order.place.sample);
    if (draw_chance(&planner->random, 80))
        return order;
    Sample other = order.place.sample;
    uint64_t *toward = &other.arguments[order.argument];
    if (draw_chance(&planner->random, 50))
        draw_arguments(planner->c, &planner->random, -1, &other);
    else
        *toward = draw_near(planner->c, &planner->random, order.argument, *toward, planner->top);
    order.origin = ORIGIN_BOUNDARY;
    order.toward = format_rank(planner->format, *toward);
    order.scale = draw_scale(&planner->random, planner->top);
    return order;
}

// With several arguments, part of an error often comes from one alone. A hit has had luck in the
// argument that varied, so that one is now held, and another varies.
static Order follow_order(Planner *planner, const Lead *lead) {
    int arity = planner->c->subject.arity;
    Order order = blank_order(planner, ORIGIN_FOLLOW);
    order.place = lead->hit.place;
    if (arity > 1)
        order.argument = (lead->argument + draw_from(planner, 1, arity - 1)) % arity;
    else
        order.scale = draw_scale(&planner->random, order.place.levels[0]);
    return order;
}

// The size of an error follows a jagged envelope, highest just below a power of two in the result
// or in a step on the way to it. How narrow a peak is cannot be known, so every scale is tried.
static Order exploit_order(Planner *planner, const Archive *archive, size_t neighbourhoods,
                           int jump_percent) {
    uint64_t *random = &planner->random;
    size_t rank = search_below(search_random(random), neighbourhoods);
    rank = search_between(random, 0, rank);
    Order order = blank_order(planner, ORIGIN_NARROW);
    order.place = archive_pick(archive, rank, search_random(random))->place;
    for (int i = 0; i < planner->c->subject.arity; i++) {
        uint64_t *bits = &order.place.sample.arguments[i];
        if (i != order.argument && draw_chance(random, 80))
            *bits = draw_near(planner->c, random, i, *bits, draw_scale(random, planner->top));
    }
    int level = order.place.levels[order.argument];
    if (!draw_chance(random, jump_percent)) {
        order.scale = draw_scale(random, level);
        return order;
    }
    uint64_t *bits = &order.place.sample.arguments[order.argument];
    order.origin = ORIGIN_JUMP;
    order.scale = draw_from(planner, level, planner->top + 1);
    *bits = draw_near(planner->c, random, order.argument, *bits, order.scale);
    return order;
}

static int worst_first(const void *a, const void *b) {
    const Lead *first = a, *second = b;
    return (first->hit.ulp < second->hit.ulp) - (first->hit.ulp > second->hit.ulp);
}

// How many neighbourhoods are still in the race: from half a round's trials down to a few, halving
// at even intervals. Only exact operations, so that every machine agrees.
static size_t contenders(const Pace *pace, double progress) {
    int halvings = ilogb(fmax((double)pace->trials / (2 * LEAST_NEIGHBOURHOODS), 1));
    return (size_t)LEAST_NEIGHBOURHOODS << (int)((1 - fmin(progress, 1)) * (halvings + 0.99));
}

void planner_order(Planner *planner, const Pace *pace, double progress, SearchTrial *trials) {
    size_t most = contenders(pace, progress), kept = MAX(2 * most, LEAST_KEPT);
    size_t racing = archive_rank(planner->by_worst, kept);
    size_t spreading = archive_rank(planner->by_spread, kept);
    g_array_sort(planner->leads, worst_first);
    size_t followed = planner->leads->len / FOLLOWED_SHARE;
    int explore_percent = 20 + (int)(40 * fmax(1 - 2 * progress, 0));
    int jump_percent = 35 - (int)(25 * progress);
    int follow_percent = planner->c->subject.arity > 1 ? 25 : 10;

    for (size_t i = 0; i < pace->trials; i++) {
        Order order;
        if (planner_is_surveying(planner) && (progress < survey_deadline || i % 2))
            order = survey_order(planner);
        else if (racing == 0 || draw_chance(&planner->random, explore_percent))
            order = explore_order(planner);
        else if (followed > 0 && draw_chance(&planner->random, follow_percent))
            order = follow_order(planner, &g_array_index(planner->leads, Lead,
                                                         draw_from(planner, 0, (int)followed - 1)));
        else if (spreading > 0 && draw_chance(&planner->random, SPREAD_PERCENT))
            order = exploit_order(planner, planner->by_spread, MIN(spreading, most), jump_percent);
        else
            order = exploit_order(planner, planner->by_worst, MIN(racing, most), jump_percent);
        bool surveys = order.origin == ORIGIN_SURVEY || order.origin == ORIGIN_INFILL;
        order.inputs = surveys ? pace->survey_inputs : pace->inputs;
        order.seed = search_random(&planner->random);
        trials[i] = (SearchTrial){.order = order};
    }
    g_array_set_size(planner->leads, 0);
}

void planner_note_trial(Planner *planner, const SearchTrial *trial) {
    const Order *order = &trial->order;
    if (order->origin != ORIGIN_SURVEY)
        return;
    planner->binades_visited++;
    int level = order->place.levels[0];
    if (planner->c->subject.arity > 1 || trial->kind != TRIAL_SCREENED ||
        level < planner->top - MAX_INFILL_LEVELS)
        return;
    Range range = search_range(planner->c, 0);
    uint64_t rank = format_rank(planner->format, order->place.sample.arguments[0]);
    uint64_t within = format_min_normal(planner->format) - 1;
    queue_visits(planner, (Visit){.origin = ORIGIN_INFILL, .level = level},
                 MAX(range.low_rank, rank & ~within), MIN(range.high_rank, rank | within), &rank);
}

// Edge values can be infinite or NaN, and there is nothing near those.
static bool is_searchable(const Planner *planner, const Sample *sample) {
    for (int i = 0; i < planner->c->subject.arity; i++) {
        Range range = search_range(planner->c, i);
        uint64_t rank = format_rank(planner->format, sample->arguments[i]);
        if (rank < range.low_rank || rank > range.high_rank)
            return false;
    }
    return true;
}

void planner_note_hit(Planner *planner, const Order *order, const Hit *hit, double spread,
                      bool confirmed) {
    if (!is_searchable(planner, &hit->place.sample))
        return;
    if (confirmed)
        archive_add(planner->by_worst, hit);
    // A spread above the worst error was the device's mistake, as where flushing is allowed.
    if (confirmed && spread > 0 && spread <= hit->ulp)
        archive_add(planner->by_spread, &(Hit){hit->place, spread});
    if (order->origin != ORIGIN_FOLLOW) {
        Lead lead = {*hit, order->argument};
        g_array_append_val(planner->leads, lead);
    }
}

bool planner_wants(const Planner *planner, const Hit *hit, double spread) {
    return archive_wants(planner->by_worst, hit) ||
           (spread > 0 && archive_wants(planner->by_spread, &(Hit){hit->place, spread}));
}
