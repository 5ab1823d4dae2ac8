#include "harness/measure/sweep/wide_screen.h"

#include "harness/measure/sweep/judge.h"
#include "harness/measure/sweep/wide_stand_in.h"
#include "harness/measure/sweep/wide_witnesses.h"
#include "reference/number/value.h"
#include "support/parallel.h"

enum {
    // MPFR scores this many results in about the time that compiling takes.
    LEAST_RESULTS = 1 << 17,
    // Up to this many results, MPFR ranks every near tie, and each binade's worst input is the one
    // that MPFR alone would name.
    MOST_RANKED = (1 << 18) + (1 << 12),
    // This many are audited at the start, where the edge values are, and as many evenly spread.
    AUDITED = 2048,
    LIST_CAPACITY = 1 << 16,
};

struct WideScreen {
    const Lab *lab;
    const Case *c;
    Module *stand_in, *judge;
    JudgeShape shape;
    WideJudgeJob job; // for a whole batch
    WideWitnesses *witnesses;
    DeviceAddress memory; // of the estimates and the notes
    uint32_t capacity;
    uint32_t *distrusted; // by binade
};

bool wide_screen_suits(const Case *c, uint64_t count) {
    bool has_f64 = format_bytes(c->subject.output) == sizeof(double);
    for (int i = 0; i < c->subject.arity; i++)
        has_f64 |= format_bytes(subject_argument(&c->subject, i)) == sizeof(double);
    return has_f64 && count >= LEAST_RESULTS && wide_stand_in_exists(c) &&
           (format_bytes(c->reference.output) < sizeof(double) ||
            format_is_ieee(c->reference.output));
}

enum { STEP_STAND_IN, STEP_JUDGE, STEPS };

static bool compile(void *context, size_t step, GError **error) {
    WideScreen *screen = context;
    if (step == STEP_STAND_IN) {
        screen->stand_in = wide_stand_in_load(screen->lab, screen->c, WIDE_TO_ESTIMATE, error);
        return screen->stand_in;
    }
    JitRequest request = {.templates = (const char *[]){"wide/judge", NULL},
                          .kernels = (const char *[]){"count", "rank", "list", NULL},
                          .specialization = &screen->shape,
                          .specialization_size = sizeof screen->shape};
    screen->judge = lab_load_shared(screen->lab, &request, error);
    return screen->judge;
}

WideScreen *wide_screen_new(const Lab *lab, const Case *c, uint64_t count, GError **error) {
    g_autoptr(WideScreen) screen = g_new(WideScreen, 1);
    *screen = (WideScreen){.lab = lab,
                           .c = c,
                           .shape = judge_shape(c),
                           .job = {.audited_head = AUDITED,
                                   .audit_mask = (1ULL << g_bit_storage(count / AUDITED / 2)) - 1,
                                   .list_capacity = LIST_CAPACITY,
                                   .ranks_near_ties = count <= MOST_RANKED,
                                   .limit = c->limit},
                           .distrusted = g_new0(uint32_t, format_binades(c->subject.input))};
    screen->witnesses = wide_witnesses_new(lab, c, &screen->shape, &screen->job);
    return parallel_steps(lab->jobs, STEPS, compile, screen, error) ? g_steal_pointer(&screen)
                                                                    : NULL;
}

void wide_screen_free(WideScreen *screen) {
    if (!screen)
        return;
    const WideJudgeJob *job = &screen->job;
    const DeviceAddress addresses[] = {screen->memory, job->records,    job->ranking,
                                       job->list,      job->distrusted, job->spread};
    for (size_t i = 0; i < G_N_ELEMENTS(addresses); i++)
        device_release(screen->lab->device, addresses[i]);
    device_unload(screen->lab->device, screen->stand_in);
    wide_witnesses_free(screen->witnesses);
    g_free(screen->distrusted);
    g_free(screen);
}

static size_t by_binade(const WideScreen *screen, size_t bytes) {
    return format_binades(screen->c->subject.input) * bytes;
}

static size_t ranking_bytes(const WideScreen *screen) {
    return sizeof(WideRanking) + by_binade(screen, sizeof(uint64_t[2]));
}

// Makes empty records, before the first batch of a sweep.
static bool begin(WideScreen *screen, const Tally *tally, GError **error) {
    Device *device = screen->lab->device;
    WideJudgeJob *job = &screen->job;
    size_t records = by_binade(screen, sizeof(WideRecord));
    size_t flags = by_binade(screen, sizeof *screen->distrusted);
    job->course = tally->course;
    job->columns = tally->spread.columns;
    if (!job->records &&
        !(device_allocate(device, sizeof(SpreadLedger), &job->spread, error) &&
          device_allocate(device, records, &job->records, error) &&
          device_allocate(device, ranking_bytes(screen), &job->ranking, error) &&
          device_allocate(device, LIST_CAPACITY * sizeof(WideReferral), &job->list, error) &&
          device_allocate(device, flags, &job->distrusted, error)))
        return false;
    return device_fill(device, job->spread, 0, sizeof(SpreadLedger), error) &&
           device_fill(device, job->records, 0, records, error) &&
           device_upload(device, job->distrusted, screen->distrusted, flags, error);
}

static bool reserve(WideScreen *screen, uint32_t capacity, GError **error) {
    if (capacity <= screen->capacity)
        return true;
    Device *device = screen->lab->device;
    device_release(device, screen->memory);
    screen->memory = screen->capacity = 0;
    if (!device_allocate(device, (size_t)capacity * WIDE_SCREEN_ELEMENT_BYTES, &screen->memory,
                         error))
        return false;
    screen->capacity = capacity;
    return true;
}

// The job for `count` results of a batch from `first` on.
static WideJudgeJob job_for(const WideScreen *screen, const Batch *batch, uint32_t first,
                            uint32_t count) {
    WideJudgeJob job = screen->job;
    job.arrays = arrays_from(batch->arrays, batch->subject, first);
    job.first += first;
    job.span = batch_span(screen->lab->device, count, JUDGE_LONGEST_RUN);
    size_t column = screen->capacity * sizeof(double);
    DeviceAddress next = screen->memory + first * sizeof(double);
    for (size_t i = 0; i < G_N_ELEMENTS(job.estimates.members); i++, next += column)
        job.estimates.members[i] = next;
    job.notes = (WideNotes){next, next + column, next + 2 * column - first * sizeof(uint32_t)};
    return job;
}

static bool launch(const WideScreen *screen, const char *kernel, WideJudgeJob *job,
                   GError **error) {
    return batch_launch(screen->lab->device, screen->judge, kernel, job->span, (void *[]){job},
                        error);
}

// Passes on what the judge lists of a part of a batch. If that is too much, it takes each half.
static bool refer_part(WideScreen *screen, const Batch *batch, uint32_t first, uint32_t count,
                       Stage stage, Tally *tally, GError **error) {
    Device *device = screen->lab->device;
    WideJudgeJob job = job_for(screen, batch, first, count);
    uint64_t listed = 0;
    if (!observer_progress(&screen->lab->observer, screen->c->name, stage.start, error) ||
        !device_fill(device, job.ranking, 0, sizeof listed, error) ||
        !launch(screen, "list", &job, error) ||
        !device_download(device, &listed, job.ranking, sizeof listed, error))
        return false;
    if (listed > LIST_CAPACITY) {
        Stage low = {stage.start, stage.length / 2}, high = {low.start + low.length, low.length};
        return refer_part(screen, batch, first, count / 2, low, tally, error) &&
               refer_part(screen, batch, first + count / 2, count - count / 2, high, tally, error);
    }
    g_autofree WideReferral *referrals = g_new(WideReferral, listed);
    return listed == 0 ||
           (device_download(device, referrals, job.list, listed * sizeof *referrals, error) &&
            wide_witnesses_add(screen->witnesses, referrals, listed, tally, error));
}

bool wide_screen_batch(WideScreen *screen, const Batch *batch, uint32_t count, Stage stage,
                       Tally *tally, GError **error) {
    Device *device = screen->lab->device;
    if ((screen->job.first == 0 && !begin(screen, tally, error)) ||
        !reserve(screen, batch->capacity, error))
        return false;
    WideJudgeJob job = job_for(screen, batch, 0, count);
    bool done = wide_stand_in_estimate(device, screen->stand_in, &job.arrays, count, job.estimates,
                                       error) &&
                device_fill(device, job.ranking, 0, ranking_bytes(screen), error) &&
                launch(screen, "count", &job, error) && launch(screen, "rank", &job, error) &&
                refer_part(screen, batch, 0, count, stage, tally, error);
    screen->job.first += count;
    return done;
}

static Figures figures_of(const WideRecord *record, const Format *input) {
    Figures figures = {.inputs = record->counts[WIDE_COUNT_INPUTS],
                       .misrounded = record->counts[WIDE_COUNT_MISROUNDED],
                       .digest = record->digest,
                       .input_digest = record->input_digest,
                       .max_steps = record->max_steps,
                       .max_absolute = record_maximum(record->max_absolute),
                       .max_relative = record_maximum(record->max_relative)};
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++)
        figures.scored += figures.histogram[bin] = record->counts[bin];
    for (int kind = 0; kind < FAULT_SLOTS; kind++) {
        figures.faults[kind] =
            fault_between(input, record->counts[WIDE_COUNT_FAULT + kind],
                          ~record->fault_first_x[kind], record->fault_last_x[kind]);
        figures.faults[kind].y = record->fault_y[kind];
    }
    return figures;
}

bool wide_screen_settle(WideScreen *screen, Tally *tally, bool *refuted, GError **error) {
    uint32_t binades = format_binades(tally->input);
    g_autofree WideRecord *records = g_new(WideRecord, binades);
    g_autofree bool *wrong = g_new(bool, binades);
    g_autofree SpreadLedger *spread = g_new(SpreadLedger, 1);
    screen->job.first = 0;
    if (!device_download(screen->lab->device, spread, screen->job.spread, sizeof *spread, error) ||
        !device_download(screen->lab->device, records, screen->job.records,
                         binades * sizeof *records, error) ||
        !wide_witnesses_settle(screen->witnesses, tally, wrong, error))
        return false;
    judge_add_spread(spread, &tally->spread);
    *refuted = false;
    for (uint32_t i = 0; i < binades; i++) {
        Figures figures = figures_of(&records[i], tally->input);
        figures_merge(tally_open_binade(tally, i), &figures);
        *refuted |= wrong[i];
        screen->distrusted[i] |= wrong[i];
    }
    return true;
}

uint64_t wide_screen_settled(const WideScreen *screen) {
    return wide_witnesses_settled(screen->witnesses);
}

char *wide_screen_note(const WideScreen *screen) {
    const Format *input = screen->c->subject.input;
    uint32_t failed = 0, first = 0;
    for (uint32_t i = 0; i < format_binades(input); i++)
        if (screen->distrusted[i] && failed++ == 0)
            first = i;
    if (failed == 0)
        return NULL;
    return g_strdup_printf(
        "the stand-in failed its audit in %u binade(s) of x, the first from %s; MPFR covered them",
        failed, value_text(input, (uint64_t)first << format_binade_shift(input)).text);
}
