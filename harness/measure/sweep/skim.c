#include "harness/measure/sweep/skim.h"

#include "harness/measure/sweep/judge.h"
#include "harness/measure/sweep/stand_in.h"
#include "kernels/abi/skim.h"
#include "reference/exact/survey.h"
#include "support/parallel.h"

enum {
    // For fewer inputs, compiling the kernels takes longer than they save.
    LEAST_SKIMMED = 1 << 24,
    CELL_LENGTH = CELL_RUNS * RUN_LENGTH,
    CELLS = (int)((1ULL << 32) / CELL_LENGTH),
    BINADE_CELLS = CELLS / SKIM_BINADES,
    // The batch of flagged runs is this many times smaller than the sweep's, since the screen needs
    // three times the memory for a result.
    FLAGGED_SHARE = 4,
    LEAST_FLAGGED = 1 << 17,
    ALIGNMENT = 256,
};

struct Skimmer {
    const Lab *lab;
    const Case *c;
    Screen *screen;
    Module *module;
    uint8_t smooth[CELLS];
    uint64_t counted;

    DeviceAddress memory, passages; // `job` and `passages` point into `memory`
    SkimJob job;
    Batch *flagged;
    uint8_t *flags;
};

static const char *const kernels[] = {"place_nodes", "fit",    "skim", "summarise",
                                      "accept",      "gather", NULL};

bool skimmer_serves(const Lab *lab, const Case *c, uint64_t count) {
    return c->inputs.exhaustive && c->subject.arity == 1 && c->subject.input == &format_f32 &&
           stand_in_exists(c) && count >= (lab->least_skimmed ? lab->least_skimmed : LEAST_SKIMMED);
}

// Marks `count` cells from `first` as smooth, or else looks at their halves.
static void survey_cells(Skimmer *skimmer, Evaluator *evaluator, uint32_t first, uint32_t count) {
    uint32_t start = first * CELL_LENGTH, end = start + (count * CELL_LENGTH - 1);
    uint64_t start_rank = format_rank(&format_f32, start), end_rank = format_rank(&format_f32, end);
    Range range = skimmer->c->inputs.ranges[0];
    if (range.given &&
        (MAX(start_rank, end_rank) < range.low_rank || MIN(start_rank, end_rank) > range.high_rank))
        return;
    // The run that holds an infinity among the NaNs gets no model in any case.
    double a = format_to_double(&format_f32, start + format_is_infinite(&format_f32, start));
    double b = format_to_double(&format_f32, end);
    if (survey_is_smooth(evaluator, MIN(a, b), MAX(a, b), ABS(a) >= 0x1p24)) {
        memset(skimmer->smooth + first, true, count);
    } else if (count > 1) {
        survey_cells(skimmer, evaluator, first, count / 2);
        survey_cells(skimmer, evaluator, first + count / 2, count / 2);
    }
}

static void survey_binades(WorkQueue *queue, void *context) {
    Skimmer *skimmer = context;
    const Reference *reference = &skimmer->c->reference;
    g_autoptr(Evaluator) evaluator = evaluator_new(reference);
    for (size_t binade, end; parallel_take(queue, &binade, &end);) {
        // Under flush-to-zero, subnormal inputs are scored twice.
        uint64_t second = (binade << format_binade_shift(&format_f32)) + 1;
        if (!reference->flush || !format_is_flushable(&format_f32, second))
            survey_cells(skimmer, evaluator, (uint32_t)binade * BINADE_CELLS, BINADE_CELLS);
    }
}

Skimmer *skimmer_new(const Lab *lab, const Case *c, GError **error) {
    SkimShape shape = {judge_shape(c), lab->device->info.is_cuda ? MOST_SKIM_DEPTH : 1};
    JitRequest request = {.templates = (const char *[]){"skim_model", "skim", "skim_accept", NULL},
                          .kernels = kernels,
                          .specialization = &shape,
                          .specialization_size = sizeof shape};
    Module *module = lab_load_shared(lab, &request, error);
    if (!module)
        return NULL;
    Skimmer *skimmer = g_new(Skimmer, 1);
    *skimmer = (Skimmer){.lab = lab, .c = c, .module = module, .job.limit = c->limit};
    // A single call takes less time to survey than threads do to start.
    int jobs = formula_single_call(c->reference.formula) ? 1 : lab->jobs;
    parallel_run(jobs, SKIM_BINADES, 1, survey_binades, skimmer);
    return skimmer;
}

void skimmer_free(Skimmer *skimmer) {
    if (!skimmer)
        return;
    device_release(skimmer->lab->device, skimmer->memory);
    batch_free(skimmer->flagged);
    g_free(skimmer->flags);
    g_free(skimmer);
}

static bool reserve(Skimmer *skimmer, uint32_t capacity, GError **error) {
    SkimJob *job = &skimmer->job;
    size_t runs = capacity / RUN_LENGTH + 2, nodes = runs * RUN_NODES;
    const struct {
        DeviceAddress *address;
        size_t bytes;
    } arrays[] = {
        {&job->nodes.arguments[0], nodes * sizeof(uint32_t)},
        {&job->nodes.results, nodes * sizeof(uint32_t)},
        {&job->node_estimates.lows, nodes * sizeof(double)},
        {&job->node_estimates.highs, nodes * sizeof(double)},
        {&job->smooth, CELLS},
        {&job->models, runs * sizeof(RunModel)},
        {&job->sums, runs * sizeof(RunSums)},
        {&job->figures, runs * sizeof(RunFigures)},
        {&job->flags, runs},
        {&job->ledger, sizeof(SkimLedger)},
        {&job->audits, (runs / AUDITED_RUNS + 2) * sizeof(Referral)},
        {&skimmer->passages, runs * sizeof(Passage)},
    };
    size_t bytes = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++) {
        *arrays[i].address = bytes;
        bytes += arrays[i].bytes + -arrays[i].bytes % ALIGNMENT;
    }
    Device *device = skimmer->lab->device;
    if (!device_allocate(device, bytes, &skimmer->memory, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        *arrays[i].address += skimmer->memory;
    skimmer->flags = g_malloc(runs);
    skimmer->flagged = batch_new(device, &skimmer->c->subject,
                                 MAX(capacity / FLAGGED_SHARE, LEAST_FLAGGED), error);
    return skimmer->flagged;
}

bool skimmer_begin(Skimmer *skimmer, Screen *screen, uint32_t capacity, GError **error) {
    skimmer->screen = screen;
    for (uint32_t binade = 0; binade < SKIM_BINADES; binade++)
        if (screen_was_refuted(screen, binade))
            memset(skimmer->smooth + (size_t)binade * BINADE_CELLS, false, BINADE_CELLS);
    Device *device = skimmer->lab->device;
    return (skimmer->memory || reserve(skimmer, capacity, error)) &&
           device_upload(device, skimmer->job.smooth, skimmer->smooth, CELLS, error) &&
           device_fill(device, skimmer->job.ledger, 0, sizeof(SkimLedger), error);
}

static bool launch(Skimmer *skimmer, const char *name, uint32_t groups, uint32_t block,
                   GError **error) {
    Device *device = skimmer->lab->device;
    Launch launch = {.kernel = device_kernel(device, skimmer->module, name, error),
                     .groups = groups,
                     .block = block,
                     .arguments =
                         (void *[]){&skimmer->job, &skimmer->passages, &skimmer->flagged->arrays}};
    return launch.kernel && device_launch(device, &launch, error);
}

// Counts the job's runs or flags them.
static bool skim(Skimmer *skimmer, Tally *tally, GError **error) {
    const SkimJob *job = &skimmer->job;
    uint32_t groups = span_groups((Span){.count = job->runs, .run = 1});
    return launch(skimmer, "place_nodes", groups, BATCH_BLOCK, error) &&
           screen_estimate(skimmer->screen, &job->nodes, job->runs * RUN_NODES, job->node_estimates,
                           error) &&
           launch(skimmer, "fit", groups, BATCH_BLOCK, error) &&
           launch(skimmer, "skim", job->runs, BATCH_WARP, error) &&
           launch(skimmer, "summarise", groups, BATCH_BLOCK, error) &&
           launch(skimmer, "accept", groups, BATCH_BLOCK, error) &&
           screen_use_wait(skimmer->screen, tally, error) &&
           device_download(skimmer->lab->device, skimmer->flags, job->flags, job->runs, error);
}

static bool refer_audits(const Skimmer *skimmer, GError **error) {
    Device *device = skimmer->lab->device;
    uint64_t count = 0;
    if (!device_download(device, &count, skimmer->job.ledger, sizeof count, error))
        return false;
    return count == 0 || (screen_refer(skimmer->screen, skimmer->job.audits, count, error) &&
                          device_fill(device, skimmer->job.ledger, 0, sizeof count, error));
}

// Screens the flagged runs from *run on, as many as a batch holds, and moves *run past them.
static bool screen_flagged(Skimmer *skimmer, uint32_t *run, Stage stage, Tally *tally,
                           GError **error) {
    const SkimJob *job = &skimmer->job;
    g_autoptr(GArray) passages = g_array_new(false, false, sizeof(Passage));
    uint32_t count = 0;
    stage.start += stage.length * *run / job->runs;
    stage.length = 0;
    for (; *run < job->runs && count + RUN_LENGTH <= skimmer->flagged->capacity; ++*run) {
        if (!skimmer->flags[*run])
            continue;
        uint32_t start = skim_run_start(job, *run), x = skim_clamp(job, start);
        Passage passage = {x, skim_clamp(job, start + (RUN_LENGTH - 1)) - x + 1, count};
        g_array_append_val(passages, passage);
        count += passage.count;
    }
    if (count == 0)
        return observer_progress(&skimmer->lab->observer, skimmer->c->name, stage.start, error);
    if (!device_upload(skimmer->lab->device, skimmer->passages, passages->data,
                       passages->len * sizeof(Passage), error) ||
        !launch(skimmer, "gather", passages->len, BATCH_BLOCK, error) ||
        !screen_batch(skimmer->screen, skimmer->flagged, count, stage, tally, error))
        return false;
    Pairs within_runs = screen_pairs(skimmer->screen, skimmer->flagged, count);
    within_runs.skipped = RUN_LENGTH - 1;
    return screen_compare_pairs(skimmer->screen, &within_runs, tally, error);
}

bool skimmer_add(Skimmer *skimmer, const Consecutive *results, Tally *tally, GError **error) {
    SkimJob *job = &skimmer->job;
    job->results =
        arrays_from(results->batch->arrays, &skimmer->c->subject, results->first).results;
    job->first_x = results->x;
    job->last_x = results->x + (results->count - 1);
    job->runs = job->last_x / RUN_LENGTH - job->first_x / RUN_LENGTH + 1;
    job->course = tally->course;
    job->columns = tally->spread.columns;
    Pairs between_runs = {.arrays = job->nodes,
                          .estimates = job->node_estimates,
                          .count = job->runs - 1,
                          .distance = job->runs + 1};
    if (!skim(skimmer, tally, error) || !refer_audits(skimmer, error) ||
        !screen_compare_pairs(skimmer->screen, &between_runs, tally, error))
        return false;
    for (uint32_t run = 0; run < job->runs;)
        if (!screen_flagged(skimmer, &run, results->stage, tally, error))
            return false;
    return true;
}

bool skimmer_end(Skimmer *skimmer, Tally *tally, GError **error) {
    g_autofree SkimLedger *ledger = g_malloc(sizeof(SkimLedger));
    if (!device_download(skimmer->lab->device, ledger, skimmer->job.ledger, sizeof(SkimLedger),
                         error))
        return false;
    judge_add_records(ledger->records, tally);
    judge_add_spread(&ledger->spread, &tally->spread);
    skimmer->counted = 0;
    for (uint32_t i = 0; i < SKIM_BINADES; i++)
        skimmer->counted += ledger->records[i].inputs;
    return true;
}

uint64_t skimmer_counted(const Skimmer *skimmer) {
    return skimmer->counted;
}
