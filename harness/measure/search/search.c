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

enum { MOST_EDGES = 4096, TRIALS_AT_A_TIME = 2, SUSPECTS_AT_A_TIME = 8 };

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
    GArray *samples, *suspects;         // one of each for each input that MPFR scores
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
                   .suspects = g_array_new(false, false, sizeof(Suspect))};
}

static void round_clear(Round *round) {
    g_array_unref(round->trials);
    g_array_unref(round->probes);
    g_array_unref(round->findings);
    g_array_unref(round->samples);
    g_array_unref(round->suspects);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Round, round_clear)

static bool must_stop(const SearchRun *run) {
    return budget_expired(&run->budget) || observer_interrupted(&run->search->lab->observer);
}

static void prepare_trials(WorkQueue *queue, void *context) {
    SearchRun *run = context;
    g_autoptr(Evaluator) evaluator = evaluator_new(&run->search->c->reference);
    for (size_t begin, end; parallel_take(queue, &begin, &end);)
        for (size_t i = begin; i < end && !must_stop(run); i++)
            trial_prepare(&g_array_index(run->round->trials, SearchTrial, i), run->search->c,
                          run->finder, evaluator);
}

static void plan_round(SearchRun *run, Round *round) {
    Pace pace = budget_pace(&run->budget);
    g_array_set_size(round->trials, (guint)pace.trials);
    g_array_set_size(round->probes, 0);
    if (pace.trials == 0)
        return;
    planner_order(run->planner, &pace, budget_progress(&run->budget),
                  (SearchTrial *)round->trials->data);
    run->round = round;
    parallel_run(run->search->lab->jobs, pace.trials, TRIALS_AT_A_TIME, prepare_trials, run);
    for (size_t i = 0; i < pace.trials; i++) {
        SearchTrial *trial = &g_array_index(round->trials, SearchTrial, i);
        uint64_t inputs = search_walk_count(&trial->probe.walk);
        if (inputs > budget_left(&run->budget))
            trial->kind = TRIAL_DROPPED;
        if (trial->kind == TRIAL_DROPPED)
            continue;
        run->budget.spent += inputs;
        planner_note_trial(run->planner, trial);
        if (trial->kind == TRIAL_SCREENED)
            g_array_append_val(round->probes, trial->probe);
    }
    g_array_set_size(round->findings, round->probes->len);
}

static void add_suspect(Round *round, Sample sample, Suspect suspect) {
    g_array_append_val(round->samples, sample);
    g_array_append_val(round->suspects, suspect);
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
static void take_finding(SearchRun *run, Round *round, const SearchTrial *trial,
                         SearchFinding finding) {
    const SearchWalk *walk = &trial->probe.walk;
    Sample first = search_walk_at(walk, 0);
    ledger_count(&run->ledger, &first, search_walk_count(walk));
    if (finding.unusual)
        add_suspect(round, search_walk_at(walk, search_key_number(finding.unusual)),
                    (Suspect){.order = &trial->order, .counted = true});
    if (!finding.worst)
        return;
    Sample sample = search_walk_at(walk, search_key_number(finding.worst));
    Hit hit = hit_at(&trial->order, &sample, search_key_error(finding.worst));
    double spread = spread_of(finding, (double)search_walk_count(walk));
    if (planner_wants(run->planner, &hit, spread) || ledger_wants(&run->ledger, &sample, hit.ulp))
        add_suspect(round, sample,
                    (Suspect){.order = &trial->order, .counted = true, .spread = spread});
    else
        planner_note_hit(run->planner, &trial->order, &hit, spread, false);
}

static void gather_suspects(SearchRun *run, Round *round) {
    size_t screened = 0;
    for (size_t i = 0; i < round->trials->len; i++) {
        const SearchTrial *trial = &g_array_index(round->trials, SearchTrial, i);
        run->trials += trial->kind != TRIAL_DROPPED;
        if (trial->kind == TRIAL_SCREENED)
            take_finding(run, round, trial,
                         g_array_index(round->findings, SearchFinding, screened++));
        if (trial->kind != TRIAL_DIRECT)
            continue;
        for (uint32_t number = 0; number < search_walk_count(&trial->probe.walk); number++)
            add_suspect(round, search_walk_at(&trial->probe.walk, number),
                        (Suspect){.order = &trial->order});
    }
}

// Gets `got` from the code that `bench eval` runs.
static bool evaluate_suspects(const SearchRun *run, Round *round, GError **error) {
    return round->samples->len == 0 ||
           runner_evaluate(run->search->runner, (Sample *)round->samples->data, round->samples->len,
                           error);
}

// What the device found is worth confirming even after time is up; the first input always is, so
// that the shortest search has a result.
static void score_suspects(WorkQueue *queue, void *context) {
    SearchRun *run = context;
    g_autoptr(Evaluator) evaluator = evaluator_new(&run->search->c->reference);
    for (size_t begin, end; parallel_take(queue, &begin, &end);)
        for (size_t i = begin; i < end; i++) {
            Suspect *suspect = &g_array_index(run->round->suspects, Suspect, i);
            suspect->skipped = i > 0 && !suspect->counted && must_stop(run);
            if (!suspect->skipped)
                suspect->score = score_memo_score(run->memo, evaluator,
                                                  &g_array_index(run->round->samples, Sample, i));
        }
}

// "4.551 ULP at 0x1.f1ca85c3403c4p-7". The caller frees it.
static char *describe_worst(const SearchRun *run) {
    const Witness *worst = &run->ledger.worst;
    if (!worst->found)
        return g_strdup("searching");
    g_autofree char *at = sample_text(&run->search->c->subject, &worst->sample);
    return g_strdup_printf("%.5g ULP at %s", worst->score.ulp, at);
}

static void trace_worst(const SearchRun *run, const Order *order) {
    static const char *const origins[] = {
        [ORIGIN_OPENING] = "opening", [ORIGIN_SURVEY] = "survey",     [ORIGIN_INFILL] = "infill",
        [ORIGIN_EXPLORE] = "explore", [ORIGIN_BOUNDARY] = "boundary", [ORIGIN_FOLLOW] = "follow",
        [ORIGIN_NARROW] = "narrow",   [ORIGIN_JUMP] = "jump"};
    const Case *c = run->search->c;
    g_autofree char *worst = describe_worst(run);
    observer_notice(&run->search->lab->observer, "%s %s, %.2f s: %s (%s, 2^%d values of %c)",
                    c->name, c->reference.input->name, budget_seconds(&run->budget), worst,
                    origins[order->origin], order->scale, 'x' + order->argument);
}

static void confirm_round(SearchRun *run, Round *round) {
    run->round = round;
    parallel_run(run->search->lab->jobs, round->samples->len, SUSPECTS_AT_A_TIME, score_suspects,
                 run);
    const Order *improver = NULL;
    for (size_t i = 0; i < round->samples->len; i++) {
        const Suspect *suspect = &g_array_index(round->suspects, Suspect, i);
        const Sample *sample = &g_array_index(round->samples, Sample, i);
        if (suspect->skipped)
            continue;
        if (!suspect->counted)
            ledger_count(&run->ledger, sample, 1);
        if (ledger_add(&run->ledger, sample, &suspect->score))
            improver = suspect->order;
        if (suspect->score.settled && suspect->score.scored) {
            Hit hit = hit_at(suspect->order, sample, suspect->score.ulp);
            planner_note_hit(run->planner, suspect->order, &hit, suspect->spread, true);
        }
    }
    if (improver && run->options->trace)
        trace_worst(run, improver);
    g_array_set_size(round->samples, 0);
    g_array_set_size(round->suspects, 0);
}

// Scores the known hard inputs, then the edge values.
static bool score_opening(SearchRun *run, GError **error) {
    const Search *search = run->search;
    const InputPlan *plan = &search->c->inputs;
    int top = format_binade_shift(search->c->reference.input);
    Order order = {.origin = ORIGIN_OPENING, .place.levels = {top, top, top}};
    g_auto(Round) round = round_start();
    uint64_t left = run->options->samples ? run->options->samples : UINT64_MAX;
    for (size_t i = 0; i < MIN(plan->extra_count, left); i++)
        add_suspect(&round, plan->extra[i], (Suspect){.order = &order});
    left -= round.samples->len;
    for (size_t i = 0; i < MIN(MIN(search->edges->len, MOST_EDGES), left / 4); i++)
        add_suspect(&round, g_array_index(search->edges, Sample, i), (Suspect){.order = &order});
    run->budget.spent = round.samples->len;
    if (!evaluate_suspects(run, &round, error))
        return false;
    confirm_round(run, &round);
    run->round = NULL;
    return true;
}

// The seconds since *mark, which moves to now.
static double lap(const SearchRun *run, double *mark) {
    double before = *mark;
    *mark = budget_seconds(&run->budget);
    return *mark - before;
}

// Finishes the round that is running, and starts the next.
static bool advance(SearchRun *run, Round *running, Round *next, GError **error) {
    Prober *prober = run->search->prober;
    double mark = budget_seconds(&run->budget);
    plan_round(run, next);
    RoundTimes times = {.host = lap(run, &mark)};
    if (!prober_collect(prober, (SearchFinding *)running->findings->data, running->probes->len,
                        error))
        return false;
    times.wait = lap(run, &mark);
    gather_suspects(run, running);
    if (!evaluate_suspects(run, running, error))
        return false;
    times.host += lap(run, &mark);
    bool launched =
        prober_launch(prober, (SearchProbe *)next->probes->data, next->probes->len, error);
    times.launch = lap(run, &mark);
    confirm_round(run, running);
    times.host += lap(run, &mark);

    budget_adapt(&run->budget, &times, planner_is_surveying(run->planner));
    run->times = (RoundTimes){run->times.host + times.host, run->times.launch + times.launch,
                              run->times.wait + times.wait};
    run->rounds++;
    return launched;
}

static bool run_rounds(SearchRun *run, GError **error) {
    g_auto(Round) even = round_start();
    g_auto(Round) odd = round_start();
    bool going = true;
    for (bool last = false; going && !last;) {
        Round *running = run->rounds % 2 ? &odd : &even, *next = run->rounds % 2 ? &even : &odd;
        going = advance(run, running, next, error);
        last = next->trials->len == 0;
        g_autofree char *worst = describe_worst(run);
        going = going && observer_progress(&run->search->lab->observer, worst,
                                           budget_progress(&run->budget), error);
    }
    run->round = NULL;
    return going;
}

// What the user should know of the inputs that were not tried, or NULL. The caller frees it.
static char *describe_gaps(const SearchRun *run) {
    GString *note = g_string_new("");
    size_t visited = planner_binades_visited(run->planner), all = planner_binades(run->planner);
    if (visited < all)
        g_string_append_printf(note, "the search ended after visiting %zu of %zu binades", visited,
                               all);
    if (run->ledger.unsettled_count)
        g_string_append_printf(note, "%sthe reference could not be evaluated at %" PRIu64 " inputs",
                               note->len ? "; " : "", run->ledger.unsettled_count);
    return g_string_free(note, note->len == 0);
}

static void trace_totals(const SearchRun *run) {
    const Case *c = run->search->c;
    observer_notice(&run->search->lab->observer,
                    "%s %s: %" PRIu64 " rounds, %" PRIu64 " trials, %" PRIu64 " fits, %" PRIu64
                    " confirmed; host %.2f s, launching %.2f s, waiting %.2f s; last %zu trials of "
                    "%" PRIu64,
                    c->name, c->reference.input->name, run->rounds, run->trials,
                    line_finder_fits(run->finder), run->ledger.confirmed, run->times.host,
                    run->times.launch, run->times.wait, run->budget.pace.trials,
                    run->budget.pace.inputs);
}

bool search_run(Search *search, const SearchOptions *options, Accuracy **found, GError **error) {
    SearchRun run = {.search = search,
                     .options = options,
                     .ledger = ledger_start(search->c),
                     .planner = planner_new(search->c),
                     .memo = score_memo_new(),
                     .finder = line_finder_new(search->c, options->screen)};
    run.budget = budget_start(options, search->lab->jobs, planner_binades(run.planner));
    bool finished = score_opening(&run, error) && run_rounds(&run, error);
    if (options->trace)
        trace_totals(&run);
    *found = ledger_finish(&run.ledger);
    if (*found) {
        (*found)->seconds = budget_seconds(&run.budget);
        (*found)->note = describe_gaps(&run);
    }
    line_finder_free(run.finder);
    score_memo_free(run.memo);
    planner_free(run.planner);
    ledger_clear(&run.ledger);
    return finished;
}
