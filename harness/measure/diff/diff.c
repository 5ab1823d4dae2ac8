#include "harness/measure/diff/diff.h"

#include "harness/measure/diff/settle.h"
#include "harness/measure/inputs/batch.h"
#include "harness/measure/inputs/inputs.h"
#include "harness/measure/sweep/stand_in.h"

enum {
    LONGEST_RUN = 64,
    SCREEN_FROM = 256,   // with fewer changes in a batch, MPFR is quicker than the stand-in
    SETTLE_AT = 1 << 16, // disagreements wait until there are enough to keep every core busy
};

typedef struct DiffRun {
    const Lab *lab;
    const Case *c;
    Runner *runner, *other;
    bool screen;
    Inputs *inputs;
    Module *module; // the lab's
    Batch *batch;
    StandInKernel *stand_in; // made when first needed
    DeviceAddress estimates;
    DiffWork work;
    uint64_t first;  // the number of the batch's first input
    GArray *pending; // of Disagreement
    Diff *diff;
} DiffRun;

static void diff_run_clear(DiffRun *run) {
    const DiffWork *work = &run->work;
    const DeviceAddress memory[] = {run->estimates, work->others, work->counts, work->binades,
                                    work->undecided};
    for (size_t i = 0; i < G_N_ELEMENTS(memory); i++)
        device_release(run->lab->device, memory[i]);
    g_clear_pointer(&run->stand_in, stand_in_free);
    g_clear_pointer(&run->inputs, inputs_free);
    batch_free(run->batch);
    g_array_unref(run->pending);
    diff_free(run->diff);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DiffRun, diff_run_clear)

void diff_free(Diff *diff) {
    if (!diff)
        return;
    g_array_unref(diff->ranges);
    g_free(diff);
}

static bool load_kernels(DiffRun *run, GError **error) {
    const Subject *subject = &run->c->subject;
    DiffShape shape = {.output = *subject->output, .arity = subject->arity};
    subject_copy_formats(subject, shape.inputs);
    JitRequest request = {
        .templates = (const char *[]){"diff", NULL},
        .kernels = (const char *[]){"diff_count", "diff_locate", "diff_rank", NULL},
        .specialization = &shape,
        .specialization_size = sizeof shape,
    };
    run->module = lab_load_shared(run->lab, &request, error);
    return run->module != NULL;
}

static bool allocate(DiffRun *run, GError **error) {
    Device *device = run->lab->device;
    const Subject *subject = &run->c->subject;
    size_t result_bytes = format_bytes(subject->output);
    uint32_t capacity = batch_capacity(device, subject, run->diff->inputs,
                                       result_bytes + sizeof(Interval) + sizeof(Disagreement));
    run->batch = batch_new(device, subject, capacity, error);
    if (!run->batch)
        return false;
    DiffWork *work = &run->work;
    work->arrays = run->batch->arrays;
    size_t binade_bytes = format_binades(subject->input) * sizeof(DiffBinade);
    return device_allocate(device, capacity * result_bytes, &work->others, error) &&
           device_allocate(device, capacity * sizeof(Disagreement), &work->undecided, error) &&
           device_allocate(device, capacity * sizeof(Interval), &run->estimates, error) &&
           device_allocate(device, sizeof(DiffCounts), &work->counts, error) &&
           device_allocate(device, binade_bytes, &work->binades, error) &&
           device_fill(device, work->binades, 0, binade_bytes, error);
}

// Runs a kernel that starts from these counts, and gives them as it left them.
static bool run_kernel(DiffRun *run, const char *kernel, DiffCounts *counts, GError **error) {
    Device *device = run->lab->device;
    DiffWork *work = &run->work;
    return device_upload(device, work->counts, counts, sizeof *counts, error) &&
           batch_launch(device, run->module, kernel, work->span, (void *[]){work}, error) &&
           device_download(device, counts, work->counts, sizeof *counts, error);
}

static bool read_result(const DiffRun *run, DeviceAddress results, uint64_t index, uint64_t *bits,
                        GError **error) {
    size_t bytes = format_bytes(run->c->subject.output);
    *bits = 0;
    return device_download(run->lab->device, bits, results + index * bytes, bytes, error);
}

static bool keep_widest(DiffRun *run, DiffCounts counts, GError **error) {
    Disagreement *widest = &run->diff->widest;
    if (run->diff->changed > 0 &&
        counts.widest <= diff_distance(run->c->subject.output, widest->sample.got, widest->other))
        return true;
    if (!run_kernel(run, "diff_locate", &counts, error))
        return false;
    uint64_t index = ~counts.widest_index_complement;
    widest->sample = inputs_at(run->inputs, run->first + index);
    return read_result(run, run->work.arrays.results, index, &widest->sample.got, error) &&
           read_result(run, run->work.others, index, &widest->other, error);
}

static bool estimate(DiffRun *run, GError **error) {
    if (!run->stand_in)
        run->stand_in = stand_in_new(run->lab, run->c, error);
    DiffWork *work = &run->work;
    work->estimates =
        (Estimates){run->estimates, run->estimates + run->batch->capacity * sizeof(double)};
    return run->stand_in && stand_in_estimate(run->stand_in, &work->arrays, work->span.count, false,
                                              work->estimates, error);
}

// Lets the stand-in improve where it left much to MPFR.
static bool refine(DiffRun *run, const Disagreement *undecided, size_t count, bool *refined,
                   GError **error) {
    const Format *input = run->c->subject.input;
    g_autofree uint64_t *backlog = g_new0(uint64_t, format_binades(input));
    for (size_t i = 0; i < count; i++)
        backlog[format_binade(input, undecided[i].sample.arguments[0])]++;
    return stand_in_refine(run->stand_in, backlog, refined, error);
}

// Counts the standings that the device decides, and adds the other disagreements to `pending`.
static bool rank_batch(DiffRun *run, bool screened, GError **error) {
    DiffCounts counts = {0};
    run->work.estimates = (Estimates){0};
    if ((screened && !estimate(run, error)) || !run_kernel(run, "diff_rank", &counts, error))
        return false;
    size_t count = counts.standings[STANDING_UNDECIDED];
    if (count > 0) {
        GArray *pending = run->pending;
        guint earlier = pending->len;
        g_array_set_size(pending, earlier + (guint)count);
        Disagreement *undecided = &g_array_index(pending, Disagreement, earlier);
        bool refined = false;
        if (!device_download(run->lab->device, undecided, run->work.undecided,
                             count * sizeof *undecided, error) ||
            (screened && !refine(run, undecided, count, &refined, error)))
            return false;
        if (refined) {
            g_array_set_size(pending, earlier);
            return rank_batch(run, screened, error);
        }
    }
    for (int i = 0; i < STANDING_UNDECIDED; i++)
        run->diff->standings[i] += counts.standings[i];
    return true;
}

static bool settle_pending(DiffRun *run, GError **error) {
    GArray *pending = run->pending;
    bool settled = diff_settle(run->lab, &run->c->reference, (const Disagreement *)pending->data,
                               pending->len, run->diff->standings, error);
    g_array_set_size(pending, 0);
    return settled;
}

static bool compare_batch(DiffRun *run, uint32_t count, GError **error) {
    DiffWork *work = &run->work;
    work->span = batch_span(run->lab->device, count, LONGEST_RUN);
    Arrays other_arrays = work->arrays;
    other_arrays.results = work->others;
    DiffCounts counts = {0};
    if (!inputs_generate(run->inputs, run->lab, run->first, count, &work->arrays, error) ||
        !runner_apply(run->runner, &work->arrays, count, error) ||
        !runner_apply(run->other, &other_arrays, count, error) ||
        !run_kernel(run, "diff_count", &counts, error))
        return false;
    if (counts.changed == 0)
        return true;
    if (!keep_widest(run, counts, error))
        return false;
    run->diff->changed += counts.changed;
    return rank_batch(run, run->screen && counts.changed >= SCREEN_FROM, error) &&
           (run->pending->len < SETTLE_AT || settle_pending(run, error));
}

static bool collect_ranges(const DiffRun *run, GError **error) {
    const Format *input = run->c->subject.input;
    uint32_t count = format_binades(input);
    g_autofree DiffBinade *binades = g_new(DiffBinade, count);
    if (!device_download(run->lab->device, binades, run->work.binades, count * sizeof *binades,
                         error))
        return false;
    Diff *diff = run->diff;
    diff->first_x = UINT64_MAX;
    bool continues = false;
    for (uint64_t place = 0; place < count; place++) {
        uint64_t first_value = format_from_rank(input, place << format_binade_shift(input));
        const DiffBinade *binade = &binades[format_binade(input, first_value)];
        if (binade->changed > 0) {
            DiffRange range = {.low_rank = ~binade->low_rank_complement};
            if (!continues)
                g_array_append_val(diff->ranges, range);
            DiffRange *last = &g_array_index(diff->ranges, DiffRange, diff->ranges->len - 1);
            last->high_rank = binade->high_rank;
            last->changed += binade->changed;
            diff->first_x = MIN(diff->first_x, format_from_rank(input, range.low_rank));
            diff->first_x = MIN(diff->first_x, format_from_rank(input, binade->high_rank));
        }
        continues = binade->changed > 0;
    }
    return true;
}

Diff *diff_run(const Lab *lab, const Case *c, Runner *runner, Runner *other, bool screen,
               GError **error) {
    g_auto(DiffRun) run = {
        .lab = lab,
        .c = c,
        .runner = runner,
        .other = other,
        .screen = screen && stand_in_exists(c),
        .pending = g_array_new(FALSE, FALSE, sizeof(Disagreement)),
        .diff = g_new0(Diff, 1),
    };
    Diff *diff = run.diff;
    diff->ranges = g_array_new(FALSE, FALSE, sizeof(DiffRange));
    run.inputs = inputs_count(c, &diff->inputs, error) ? inputs_new(c, error) : NULL;
    if (!run.inputs || !load_kernels(&run, error) || !allocate(&run, error))
        return NULL;
    uint32_t capacity = run.batch->capacity;
    for (; run.first < diff->inputs; run.first += capacity)
        if (!observer_progress(&lab->observer, c->name, (double)run.first / (double)diff->inputs,
                               error) ||
            !compare_batch(&run, (uint32_t)MIN(capacity, diff->inputs - run.first), error))
            return NULL;
    if (!settle_pending(&run, error) || !collect_ranges(&run, error))
        return NULL;
    return g_steal_pointer(&run.diff);
}
