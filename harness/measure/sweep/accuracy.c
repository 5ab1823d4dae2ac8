#include "harness/measure/sweep/accuracy.h"

#include "harness/measure/inputs/inputs.h"
#include "harness/measure/sweep/settle.h"
#include "harness/measure/sweep/skim.h"
#include "harness/measure/sweep/stand_in.h"
#include "kernels/abi/skim.h"
#include "support/parallel.h"

enum {
    UNSCREENED_BATCH = 1 << 18,
    // With its flagged runs this takes 250 MB of the host's memory, however many cores there are.
    MOST_SKIMMED_ON_HOST = 1 << 24,
};

struct Sweep {
    const Lab *lab;
    const Case *c;
    Runner *runner;
    Inputs *inputs; // NULL if results are fed in
    uint64_t count;
    bool may_screen;
    Screen *screen;   // NULL if MPFR scores every input
    Skimmer *skimmer; // NULL if the screen sees every input
    Batch *batch;
    Tally *tally;
    double seconds;
};

void accuracy_free(Accuracy *accuracy) {
    if (!accuracy)
        return;
    tally_free(accuracy->tally);
    g_free(accuracy->note);
    g_free(accuracy);
}

// Tells the tally what this sweep counts, once it is known how.
static void plan_figures(const Sweep *sweep) {
    Tally *tally = sweep->tally;
    Range range = sweep->c->inputs.ranges[0];
    tally->spread.columns = columns_over(tally->input, range.given ? range.low_rank : 0,
                                         range.given ? range.high_rank : format_mask(tally->input),
                                         sweep->skimmer ? RUN_BITS : 0);
    tally->has_all_neighbours = sweep->runner && case_has_all_neighbours(sweep->c) &&
                                (!sweep->screen || screen_compares_neighbours(sweep->screen));
}

// What a sweep compiles, each on a thread of its own.
enum { STEP_SCREEN, STEP_SKIMMER, STEP_INPUTS, STEPS };

static bool compile(void *context, size_t step, GError **error) {
    Sweep *sweep = context;
    bool screened = sweep->may_screen && screen_serves(sweep->c, sweep->count);
    if (step == STEP_SCREEN && screened)
        sweep->screen = screen_new(sweep->lab, sweep->c, sweep->count, error);
    if (step == STEP_SKIMMER && screened && skimmer_serves(sweep->lab, sweep->c, sweep->count))
        sweep->skimmer = skimmer_new(sweep->lab, sweep->c, error);
    if (step == STEP_INPUTS && sweep->inputs)
        inputs_prepare(sweep->inputs, sweep->lab, error);
    return !*error;
}

Sweep *sweep_new(const Lab *lab, const Case *c, Runner *runner, bool screen, GError **error) {
    g_autoptr(Sweep) sweep = g_new(Sweep, 1);
    *sweep = (Sweep){.lab = lab,
                     .c = c,
                     .runner = runner,
                     .may_screen = screen,
                     .tally = tally_new(&c->reference, c->subject.arity, &c->limit)};
    if (runner) {
        sweep->inputs = inputs_count(c, &sweep->count, error) ? inputs_new(c, error) : NULL;
        if (!sweep->inputs)
            return NULL;
    }
    if (!parallel_steps(lab->jobs, STEPS, compile, sweep, error))
        return NULL;
    plan_figures(sweep);
    return g_steal_pointer(&sweep);
}

void sweep_free(Sweep *sweep) {
    if (!sweep)
        return;
    inputs_free(sweep->inputs);
    skimmer_free(sweep->skimmer);
    screen_free(sweep->screen);
    batch_free(sweep->batch);
    tally_free(sweep->tally);
    g_free(sweep);
}

static bool reserve_batch(Sweep *sweep, uint64_t count, GError **error) {
    Device *device = sweep->lab->device;
    const Subject *subject = &sweep->c->subject;
    uint32_t capacity = sweep->skimmer  ? batch_capacity(device, subject, count, 0)
                        : sweep->screen ? batch_capacity(device, subject, count,
                                                         screen_element_bytes(sweep->screen))
                                        : (uint32_t)MIN(count, UNSCREENED_BATCH);
    // Most of the skimmer's kernels have only a thread for each run. With twice the usual batch
    // they keep the cores busier, which saved 5% on 2 cores.
    if (sweep->skimmer && !device->info.is_cuda)
        capacity = (uint32_t)MIN(MIN(2 * (uint64_t)capacity, count), MOST_SKIMMED_ON_HOST);
    if (sweep->batch && sweep->batch->capacity >= capacity)
        return true;
    batch_free(sweep->batch);
    sweep->batch = batch_new(device, subject, capacity, error);
    return sweep->batch;
}

// Moves on to the next stretch of consecutive inputs among [first, first + count), if there is one.
static bool next_part(const Sweep *sweep, uint64_t first, uint32_t count, Consecutive *part) {
    part->first += part->count;
    if (part->first == count)
        return false;
    part->x = (uint32_t)inputs_at(sweep->inputs, first + part->first).arguments[0];
    part->count =
        (uint32_t)MIN(count - part->first, inputs_consecutive(sweep->inputs, first + part->first));
    return true;
}

// Puts results [first, first + count) in the batch: those fed in, or else the function's own.
static bool fill_batch(const Sweep *sweep, const Sample *fed, uint64_t first, uint32_t count,
                       GError **error) {
    const Arrays *arrays = &sweep->batch->arrays;
    if (fed)
        return batch_upload(sweep->lab->device, &sweep->c->subject, arrays, fed + first, count,
                            error);
    // The skimmer reads only results, so their inputs need not be on the device.
    if (!sweep->skimmer || !runner_makes_inputs(sweep->runner))
        return inputs_generate(sweep->inputs, sweep->lab, first, count, arrays, error) &&
               runner_apply(sweep->runner, arrays, count, error);
    for (Consecutive part = {0}; next_part(sweep, first, count, &part);)
        if (!runner_apply_consecutive(sweep->runner, part.x,
                                      arrays_from(*arrays, &sweep->c->subject, part.first).results,
                                      part.count, error))
            return false;
    return true;
}

static bool settle_batch(const Sweep *sweep, uint32_t count, Stage stage, Tally *tally,
                         GError **error) {
    g_autofree Sample *samples = g_new(Sample, count);
    return observer_progress(&sweep->lab->observer, sweep->c->name, stage.start, error) &&
           batch_download(sweep->batch, samples, count, error) &&
           settle_samples(sweep->lab, &sweep->c->reference, samples, count, tally, error);
}

// `first` numbers the batch's first input in the sweep.
static bool skim_batch(const Sweep *sweep, uint64_t first, uint32_t count, Stage stage,
                       Tally *tally, GError **error) {
    for (Consecutive part = {.batch = sweep->batch}; next_part(sweep, first, count, &part);) {
        part.stage.start = stage.start + stage.length * part.first / count;
        part.stage.length = stage.length * part.count / count;
        if (!skimmer_add(sweep->skimmer, &part, tally, error))
            return false;
    }
    return true;
}

static bool score_batch(const Sweep *sweep, uint64_t first, uint32_t count, Stage stage,
                        Tally *tally, GError **error) {
    if (sweep->skimmer)
        return skim_batch(sweep, first, count, stage, tally, error);
    if (!sweep->screen)
        return settle_batch(sweep, count, stage, tally, error);
    if (!screen_batch(sweep->screen, sweep->batch, count, stage, tally, error))
        return false;
    if (!tally->has_all_neighbours)
        return true;
    Pairs pairs = screen_pairs(sweep->screen, sweep->batch, count);
    return screen_compare_pairs(sweep->screen, &pairs, tally, error);
}

// Appends a batch's first and last result, for the pairs of neighbours that two batches share.
static bool keep_ends(const Sweep *sweep, uint64_t first, uint32_t count, GArray *ends,
                      GError **error) {
    const Subject *subject = &sweep->c->subject;
    const uint32_t places[] = {0, count - 1};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        uint64_t element;
        if (!device_download(sweep->lab->device, &element,
                             arrays_from(sweep->batch->arrays, subject, places[i]).results,
                             format_bytes(subject->output), error))
            return false;
        Sample sample = inputs_at(sweep->inputs, first + places[i]);
        sample.got = format_load(subject->output, &element, 0);
        g_array_append_val(ends, sample);
    }
    return true;
}

static bool score_once(const Sweep *sweep, const Sample *fed, uint64_t total, Tally *tally,
                       GError **error) {
    if (sweep->skimmer &&
        !skimmer_begin(sweep->skimmer, sweep->screen, sweep->batch->capacity, error))
        return false;
    g_autoptr(GArray) ends = g_array_new(false, false, sizeof(Sample));
    for (uint64_t first = 0; first < total; first += sweep->batch->capacity) {
        uint32_t count = (uint32_t)MIN(total - first, sweep->batch->capacity);
        Stage stage = {(double)first / (double)total, (double)count / (double)total};
        if (!fill_batch(sweep, fed, first, count, error) ||
            !score_batch(sweep, first, count, stage, tally, error) ||
            (tally->has_all_neighbours && !keep_ends(sweep, first, count, ends, error)))
            return false;
    }
    return (ends->len == 0 ||
            settle_pairs(sweep->lab, &sweep->c->reference, &g_array_index(ends, Sample, 1),
                         ends->len - 2, tally, error)) &&
           (!sweep->skimmer || skimmer_end(sweep->skimmer, tally, error));
}

// Scores until no estimate fails its audit. Each failure takes away part of the stand-in, so it
// ends.
static bool score(Sweep *sweep, const Sample *fed, uint64_t total, GError **error) {
    gint64 start = g_get_monotonic_time();
    if (!reserve_batch(sweep, total, error))
        return false;
    for (bool refuted = true; refuted;) {
        g_autoptr(Tally) tally = tally_new_like(sweep->tally);
        refuted = false;
        if (sweep->runner)
            runner_begin_pass(sweep->runner);
        if (!score_once(sweep, fed, total, tally, error) ||
            (sweep->runner && !runner_end_pass(sweep->runner, error)) ||
            (sweep->screen && !screen_settle(sweep->screen, tally, &refuted, error)))
            return false;
        if (!refuted)
            tally_merge(sweep->tally, tally);
    }
    sweep->seconds += (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
    return true;
}

static char *unsettled_note(const Subject *subject, const Figures *total) {
    g_autofree char *at = sample_text(subject, &total->first_unsettled.sample);
    return g_strdup_printf(
        "the figures are lower bounds: %" G_GUINT64_FORMAT
        " of the inputs are left out, because no precision settles the reference at some, such as "
        "%s. It overflows, or cancels exactly; give another form with --ref, or a narrower --range",
        total->unsettled, at);
}

static Accuracy *conclude(Sweep *sweep, Coverage coverage) {
    Figures total = tally_total(sweep->tally);
    Accuracy *accuracy = g_new(Accuracy, 1);
    *accuracy =
        (Accuracy){.coverage = coverage,
                   .note = total.unsettled ? unsettled_note(&sweep->c->subject, &total)
                           : sweep->screen ? screen_note(sweep->screen)
                                           : NULL,
                   .settled_by_mpfr = sweep->screen ? screen_settled(sweep->screen) : total.inputs,
                   .skimmed = sweep->skimmer ? skimmer_counted(sweep->skimmer) : 0,
                   .seconds = sweep->seconds};
    accuracy->tally = g_steal_pointer(&sweep->tally);
    // The next case needs the device's memory.
    g_clear_pointer(&sweep->batch, batch_free);
    g_clear_pointer(&sweep->skimmer, skimmer_free);
    g_clear_pointer(&sweep->screen, screen_free);
    return accuracy;
}

Accuracy *sweep_run(Sweep *sweep, GError **error) {
    if (!score(sweep, NULL, sweep->count, error))
        return NULL;
    return conclude(sweep, sweep->c->inputs.exhaustive ? COVERAGE_EXHAUSTIVE : COVERAGE_SAMPLED);
}

// The judge is fastest on inputs that keep to one binade for a while.
static Sample *sorted_by_binade(const Format *input, const Sample *samples, size_t count) {
    g_autofree size_t *starts = g_new0(size_t, format_binades(input) + 1);
    for (size_t i = 0; i < count; i++)
        starts[format_binade(input, samples[i].arguments[0]) + 1]++;
    for (uint32_t i = 0; i < format_binades(input); i++)
        starts[i + 1] += starts[i];
    Sample *sorted = g_new(Sample, count);
    for (size_t i = 0; i < count; i++)
        sorted[starts[format_binade(input, samples[i].arguments[0])]++] = samples[i];
    return sorted;
}

bool sweep_feed(Sweep *sweep, const Sample *samples, size_t count, GError **error) {
    if (count == 0)
        return true;
    if (sweep->may_screen && !sweep->screen && screen_serves(sweep->c, count)) {
        sweep->screen = screen_new(sweep->lab, sweep->c, count, error);
        if (!sweep->screen)
            return false;
    }
    // Nothing that was fed in passes through a device unless it is screened.
    if (!sweep->screen)
        return settle_samples(sweep->lab, &sweep->c->reference, samples, count, sweep->tally,
                              error);
    g_autofree Sample *sorted = sorted_by_binade(sweep->c->subject.input, samples, count);
    return score(sweep, sorted, count, error);
}

void sweep_forget_reference(Sweep *sweep) {
    g_clear_pointer(&sweep->screen, screen_free);
}

Accuracy *sweep_finish(Sweep *sweep, GError **error) {
    if (tally_total(sweep->tally).inputs > 0)
        return conclude(sweep, COVERAGE_SAMPLED);
    error_format(error, ERROR_INPUT, "there are no results to score");
    return NULL;
}

// From runs on an H100, and on a core of a 2023 server.
double accuracy_estimate_seconds(const Case *c, bool on_gpu, int jobs, bool screen) {
    uint64_t count = 0;
    if (!inputs_count(c, &count, NULL))
        return 0;
    int calls = 0;
    for (int i = 0; i < c->reference.formula->count; i++)
        calls += c->reference.formula->nodes[i].kind == NODE_CALL;
    double each = !screen || !screen_serves(c, count) ? 3e-6 * MAX(calls, 1) / jobs
                  : !stand_in_exists(c)               ? (on_gpu ? 2e-10 : 1e-7 / jobs)
                  : case_has_all_neighbours(c)        ? (on_gpu ? 1.2e-11 : 8e-9 / jobs)
                  : on_gpu                            ? 2.5e-11
                                                      : 1.5e-8 / jobs;
    double compiling = c->subject.opencl ? 1.3 : 0.3; // the first is PoCL's
    return compiling + (double)count * each;
}
