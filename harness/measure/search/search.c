// A search goes in rounds. While the device runs one, MPFR confirms the findings of the round
// before and fits the polynomials of the round after. Results are taken in the order of the trials,
// so neither the device nor the number of threads changes them.
#include "harness/measure/search/search.h"

#include "harness/measure/inputs/edges.h"
#include "harness/measure/search/budget.h"
#include "harness/measure/search/device.h"
#include "harness/measure/search/ledger.h"
#include "harness/measure/search/memo.h"
#include "harness/measure/search/trial.h"
#include "support/parallel.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_EDGES = 4096, TRIALS_AT_A_TIME = 2, CANDIDATES_AT_A_TIME = 8 };

struct Search {
    const Lab *lab;
    const Case *c;
    Runner *runner;
    Prober *prober;
    GArray *edges; // of Sample
};

// An input for MPFR to score.
typedef struct Suspect {
    const Order *order; // that led to it
    bool counted;       // the device has screened it, so it is among `inputs` already
    bool skipped;
    double spread; // of the trial, if this is its worst input
    Score score;
} Suspect;

typedef struct Round {
    GArray *trials, *probes, *findings; // the last two for the screened trials alone
    GArray *samples, *candidates;       // one of each for each input that MPFR scores
} Round;

// One run of a search.
typedef struct SearchRun {
    Search *search;
    const SearchOptions *options;
    Budget budget;
    Ledger ledger;
    Planner *planner;
    LineFinder *finder;
    ScoreMemo *memo;
    Round *round; // the one that the threads are working on
    RoundTimes times;
    uint64_t rounds, trials;
} SearchRun;

bool search_supports(const Case *c) {
    return format_is_ieee(c->subject.input) && subject_is_uniform(&c->subject);
}

Search *search_new(const Lab *lab, const Case *c, Runner *runner, GError **error) {
    if (!search_supports(c)) {
        error_format(error, ERROR_INPUT, "a search needs arguments that all have one float type");
        return NULL;
    }
    Prober *prober = prober_new(lab, c, runner, error);
    if (!prober)
        return NULL;
    Search *search = g_new(Search, 1);
    *search = (Search){lab, c, runner, prober, edges_of(c)};
    return search;
}

void search_free(Search *search) {
    if (!search)
        return;
    prober_free(search->prober);
    g_array_unref(search->edges);
    g_free(search);
}

static Round round_start(void) {
    return (Round){.trials = g_array_new(false, false, sizeof(SearchTrial)),
                   .probes = g_array_new(false, false, sizeof(SearchProbe)),
                   .findings = g_array_new(false, false, sizeof(SearchFinding)),
                   .samples = g_array_new(false, false, sizeof(Sample)),
                   .candidates = g_array_new(false, false, sizeof(Suspect))};
}

static void round_clear(Round *round) {
    g_array_unref(round->trials);
    g_array_unref(round->probes);
    g_array_unref(round->findings);
    g_array_unref(round->samples);
    g_array_unref(round->candidates);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Round, round_clear)

static bool must_stop(const SearchRun *hunt) {
    return budget_expired(&hunt->budget) || observer_interrupted(&hunt->search->lab->observer);
}

static void prepare_trials(WorkQueue *queue, void *context) {
    SearchRun *hunt = context;
    g_autoptr(Evaluator) evaluator = evaluator_new(&hunt->search->c->reference);
    for (size_t begin, end; parallel_take(queue, &begin, &end);)
        for (size_t i = begin; i < end && !must_stop(hunt); i++)
            trial_prepare(&g_array_index(hunt->round->trials, SearchTrial, i), hunt->search->c,
                          hunt->finder, evaluator);
}

static void plan_round(SearchRun *hunt, Round *round) {
    Pace pace = budget_pace(&hunt->budget);
    g_array_set_size(round->trials, (guint)pace.trials);
    g_array_set_size(round->probes, 0);
    if (pace.trials == 0)
        return;
    planner_order(hunt->planner, &pace, budget_progress(&hunt->budget),
                  (SearchTrial *)round->trials->data);
    hunt->round = round;
    parallel_run(hunt->search->lab->jobs, pace.trials, TRIALS_AT_A_TIME, prepare_trials, hunt);
    for (size_t i = 0; i < pace.trials; i++) {
        SearchTrial *trial = &g_array_index(round->trials, SearchTrial, i);
        uint64_t inputs = search_walk_count(&trial->probe.walk);
        if (inputs > budget_left(&hunt->budget))
            trial->kind = TRIAL_DROPPED;
        if (trial->kind == TRIAL_DROPPED)
            continue;
        hunt->budget.spent += inputs;
        planner_note_trial(hunt->planner, trial);
        if (trial->kind == TRIAL_SCREENED)
            g_array_append_val(round->probes, trial->probe);
    }
    g_array_set_size(round->findings, round->probes->len);
}

static void add_candidate(Round *round, Sample sample, Suspect candidate) {
    g_array_append_val(round->samples, sample);
    g_array_append_val(round->candidates, candidate);
}

static Hit hit_at(const Order *order, const Sample *sample, double ulp) {
    Hit hit = {order->place, ulp};
    hit.place.sample = *sample;
    return hit;
}

// The root mean square error, less a few standard errors, so that a small trial cannot win by luck.
static double spread_of(SearchFinding finding, double inputs) {
    return sqrt((double)finding.squares / SEARCH_SQUARE_UNIT / inputs) *
           fmax(1 - 3 / sqrt(inputs), 0);
}

// MPFR sees what the device found only if that could change the result or the plan.
static void take_finding(SearchRun *hunt, Round *round, const SearchTrial *trial,
                         SearchFinding finding) {
    const SearchWalk *walk = &trial->probe.walk;
    Sample first = search_walk_at(walk, 0);
    ledger_count(&hunt->ledger, &first, search_walk_count(walk));
    if (finding.unusual)
        add_candidate(round, search_walk_at(walk, search_key_number(finding.unusual)),
                      (Suspect){.order = &trial->order, .counted = true});
    if (!finding.worst)
        return;
    Sample sample = search_walk_at(walk, search_key_number(finding.worst));
    Hit hit = hit_at(&trial->order, &sample, search_key_error(finding.worst));
    double spread = spread_of(finding, (double)search_walk_count(walk));
    if (planner_wants(hunt->planner, &hit, spread) || ledger_wants(&hunt->ledger, &sample, hit.ulp))
        add_candidate(round, sample,
                      (Suspect){.order = &trial->order, .counted = true, .spread = spread});
    else
        planner_note_hit(hunt->planner, &trial->order, &hit, spread, false);
}

static void gather_candidates(SearchRun *hunt, Round *round) {
    size_t screened = 0;
    for (size_t i = 0; i < round->trials->len; i++) {
        const SearchTrial *trial = &g_array_index(round->trials, SearchTrial, i);
        hunt->trials += trial->kind != TRIAL_DROPPED;
        if (trial->kind == TRIAL_SCREENED)
            take_finding(hunt, round, trial,
                         g_array_index(round->findings, SearchFinding, screened++));
        if (trial->kind != TRIAL_DIRECT)
            continue;
        for (uint32_t number = 0; number < search_walk_count(&trial->probe.walk); number++)
            add_candidate(round, search_walk_at(&trial->probe.walk, number),
                          (Suspect){.order = &trial->order});
    }
}

// Gets `got` from the code that `bench eval` runs.
static bool evaluate_candidates(const SearchRun *hunt, Round *round, GError **error) {
    return round->samples->len == 0 ||
           runner_evaluate(hunt->search->runner, (Sample *)round->samples->data,
                           round->samples->len, error);
}

// What the device found is worth confirming even after time is up; the first input always is, so
// that the shortest search has a result.
static void score_candidates(WorkQueue *queue, void *context) {
    SearchRun *hunt = context;
    g_autoptr(Evaluator) evaluator = evaluator_new(&hunt->search->c->reference);
    for (size_t begin, end; parallel_take(queue, &begin, &end);)
        for (size_t i = begin; i < end; i++) {
            Suspect *candidate = &g_array_index(hunt->round->candidates, Suspect, i);
            candidate->skipped = i > 0 && !candidate->counted && must_stop(hunt);
            if (!candidate->skipped)
                candidate->score = score_memo_score(
                    hunt->memo, evaluator, &g_array_index(hunt->round->samples, Sample, i));
        }
}

// "4.551 ULP at 0x1.f1ca85c3403c4p-7". The caller frees it.
static char *describe_worst(const SearchRun *hunt) {
    const Witness *worst = &hunt->ledger.worst;
    if (!worst->found)
        return g_strdup("searching");
    g_autofree char *at = sample_text(&hunt->search->c->subject, &worst->sample);
    return g_strdup_printf("%.5g ULP at %s", worst->score.ulp, at);
}

static void trace_worst(const SearchRun *hunt, const Order *order) {
    static const char *const origins[] = {
        [ORIGIN_OPENING] = "opening", [ORIGIN_SURVEY] = "survey",     [ORIGIN_INFILL] = "infill",
        [ORIGIN_EXPLORE] = "explore", [ORIGIN_BOUNDARY] = "boundary", [ORIGIN_FOLLOW] = "follow",
        [ORIGIN_NARROW] = "narrow",   [ORIGIN_JUMP] = "jump"};
    const Case *c = hunt->search->c;
    g_autofree char *worst = describe_worst(hunt);
    observer_notice(&hunt->search->lab->observer, "%s %s, %.2f s: %s (%s, 2^%d values of %c)",
                    c->name, c->reference.input->name, budget_seconds(&hunt->budget), worst,
                    origins[order->origin], order->scale, 'x' + order->argument);
}

static void confirm_round(SearchRun *hunt, Round *round) {
    hunt->round = round;
    parallel_run(hunt->search->lab->jobs, round->samples->len, CANDIDATES_AT_A_TIME,
                 score_candidates, hunt);
    const Order *improver = NULL;
    for (size_t i = 0; i < round->samples->len; i++) {
        const Suspect *candidate = &g_array_index(round->candidates, Suspect, i);
        const Sample *sample = &g_array_index(round->samples, Sample, i);
        if (candidate->skipped)
            continue;
        if (!candidate->counted)
            ledger_count(&hunt->ledger, sample, 1);
        if (ledger_add(&hunt->ledger, sample, &candidate->score))
            improver = candidate->order;
        if (candidate->score.settled && candidate->score.scored) {
            Hit hit = hit_at(candidate->order, sample, candidate->score.ulp);
            planner_note_hit(hunt->planner, candidate->order, &hit, candidate->spread, true);
        }
    }
    if (improver && hunt->options->trace)
        trace_worst(hunt, improver);
    g_array_set_size(round->samples, 0);
    g_array_set_size(round->candidates, 0);
}

// Scores the known hard inputs, then the edge values.
static bool open_hunt(SearchRun *hunt, GError **error) {
    const Search *search = hunt->search;
    const InputPlan *plan = &search->c->inputs;
    int top = format_binade_shift(search->c->reference.input);
    Order order = {.origin = ORIGIN_OPENING, .place.levels = {top, top, top}};
    g_auto(Round) round = round_start();
    uint64_t left = hunt->options->samples ? hunt->options->samples : UINT64_MAX;
    for (size_t i = 0; i < MIN(plan->extra_count, left); i++)
        add_candidate(&round, plan->extra[i], (Suspect){.order = &order});
    left -= round.samples->len;
    for (size_t i = 0; i < MIN(MIN(search->edges->len, MOST_EDGES), left / 4); i++)
        add_candidate(&round, g_array_index(search->edges, Sample, i), (Suspect){.order = &order});
    hunt->budget.spent = round.samples->len;
    if (!evaluate_candidates(hunt, &round, error))
        return false;
    confirm_round(hunt, &round);
    hunt->round = NULL;
    return true;
}

// The seconds since *mark, which moves to now.
static double lap(const SearchRun *hunt, double *mark) {
    double before = *mark;
    *mark = budget_seconds(&hunt->budget);
    return *mark - before;
}

// Finishes the round that is running, and starts the next.
static bool advance(SearchRun *hunt, Round *running, Round *next, GError **error) {
    Prober *prober = hunt->search->prober;
    double mark = budget_seconds(&hunt->budget);
    plan_round(hunt, next);
    RoundTimes times = {.host = lap(hunt, &mark)};
    if (!prober_collect(prober, (SearchFinding *)running->findings->data, running->probes->len,
                        error))
        return false;
    times.wait = lap(hunt, &mark);
    gather_candidates(hunt, running);
    if (!evaluate_candidates(hunt, running, error))
        return false;
    times.host += lap(hunt, &mark);
    bool launched =
        prober_launch(prober, (SearchProbe *)next->probes->data, next->probes->len, error);
    times.launch = lap(hunt, &mark);
    confirm_round(hunt, running);
    times.host += lap(hunt, &mark);

    budget_adapt(&hunt->budget, &times, planner_is_surveying(hunt->planner));
    hunt->times = (RoundTimes){hunt->times.host + times.host, hunt->times.launch + times.launch,
                               hunt->times.wait + times.wait};
    hunt->rounds++;
    return launched;
}

static bool run_rounds(SearchRun *hunt, GError **error) {
    g_auto(Round) even = round_start();
    g_auto(Round) odd = round_start();
    bool going = true;
    for (bool last = false; going && !last;) {
        Round *running = hunt->rounds % 2 ? &odd : &even, *next = hunt->rounds % 2 ? &even : &odd;
        going = advance(hunt, running, next, error);
        last = next->trials->len == 0;
        g_autofree char *worst = describe_worst(hunt);
        going = going && observer_progress(&hunt->search->lab->observer, worst,
                                           budget_progress(&hunt->budget), error);
    }
    hunt->round = NULL;
    return going;
}

// What the user should know of the inputs that were not tried, or NULL. The caller frees it.
static char *describe_gaps(const SearchRun *hunt) {
    GString *note = g_string_new("");
    size_t visited = planner_binades_visited(hunt->planner), all = planner_binades(hunt->planner);
    if (visited < all)
        g_string_append_printf(note, "the search ended after visiting %zu of %zu binades", visited,
                               all);
    if (hunt->ledger.unsettled_count)
        g_string_append_printf(note, "%sthe reference could not be evaluated at %" PRIu64 " inputs",
                               note->len ? "; " : "", hunt->ledger.unsettled_count);
    return g_string_free(note, note->len == 0);
}

static void trace_totals(const SearchRun *hunt) {
    const Case *c = hunt->search->c;
    observer_notice(&hunt->search->lab->observer,
                    "%s %s: %" PRIu64 " rounds, %" PRIu64 " trials, %" PRIu64 " fits, %" PRIu64
                    " confirmed; host %.2f s, launching %.2f s, waiting %.2f s; last %zu trials of "
                    "%" PRIu64,
                    c->name, c->reference.input->name, hunt->rounds, hunt->trials,
                    line_finder_fits(hunt->finder), hunt->ledger.confirmed, hunt->times.host,
                    hunt->times.launch, hunt->times.wait, hunt->budget.pace.trials,
                    hunt->budget.pace.inputs);
}

bool search_run(Search *search, const SearchOptions *options, Accuracy **found, GError **error) {
    SearchRun hunt = {.search = search,
                      .options = options,
                      .ledger = ledger_start(search->c),
                      .planner = planner_new(search->c),
                      .memo = score_memo_new(),
                      .finder = line_finder_new(search->c, options->screen)};
    hunt.budget = budget_start(options, search->lab->jobs, planner_binades(hunt.planner));
    bool finished = open_hunt(&hunt, error) && run_rounds(&hunt, error);
    if (options->trace)
        trace_totals(&hunt);
    *found = ledger_finish(&hunt.ledger);
    if (*found) {
        (*found)->seconds = budget_seconds(&hunt.budget);
        (*found)->note = describe_gaps(&hunt);
    }
    line_finder_free(hunt.finder);
    score_memo_free(hunt.memo);
    planner_free(hunt.planner);
    ledger_clear(&hunt.ledger);
    return finished;
}
