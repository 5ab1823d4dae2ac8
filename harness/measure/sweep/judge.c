#include "harness/measure/sweep/judge.h"

#include "harness/measure/inputs/batch.h"

#include <math.h>

enum {
    LIST_CAPACITY = 1 << 18,
    NEAR_TIE_CAP = 16,
    // A thread ends with some twenty atomic operations, for which it queues with the others.
    SHORTEST_RUN = 32,
};

struct Judge {
    const Lab *lab;
    const Format *input;
    Module *module;
    JudgeJob job;
    size_t summary_count;
    JudgeLedger *ledger;
};

// The most steps that pass an allowance for certain. A correctly rounded result is within half a
// ULP.
static double safe_steps(const Allowance *allowance) {
    bool takes_want = allowance->ulp >= 0.5 || allowance->absolute >= 0 || allowance->relative >= 0;
    return fmax(allowance->steps, takes_want ? 0 : -1);
}

static size_t ledger_bytes(const Judge *judge) {
    return sizeof(JudgeLedger) + format_binades(judge->input) * sizeof(BinadeLedger);
}

JudgeShape judge_shape(const Case *c) {
    JudgeShape shape = {.output = *c->reference.output,
                        .arity = c->subject.arity,
                        .flush = c->reference.flush,
                        .flush_is_free = c->reference.flush && c->reference.flush_is_free,
                        .may_keep_nan = reference_may_keep_nan(&c->reference)};
    subject_copy_formats(&c->subject, shape.inputs);
    return shape;
}

Judge *judge_new(const Lab *lab, const Case *c, GError **error) {
    JudgeShape shape = judge_shape(c);
    JitRequest request = {.templates = (const char *[]){"judge", NULL},
                          .kernels = (const char *[]){"count", "nominate", "collect", NULL},
                          .specialization = &shape,
                          .specialization_size = sizeof shape};
    Module *module = lab_load_shared(lab, &request, error);
    if (!module)
        return NULL;
    const Limit *limit = &c->limit;
    Judge *judge = g_new(Judge, 1);
    *judge = (Judge){
        .lab = lab,
        .input = c->subject.input,
        .module = module,
        .job = {.list_capacity = LIST_CAPACITY,
                .limit = *limit,
                .safe_ulp = limit->given ? fmin(limit->inside.ulp, limit->outside.ulp) : INFINITY,
                .safe_steps = fmin(safe_steps(&limit->inside), safe_steps(&limit->outside))}};
    judge->ledger = g_malloc0(ledger_bytes(judge));
    return judge;
}

void judge_free(Judge *judge) {
    if (!judge)
        return;
    const JudgeJob *job = &judge->job;
    const DeviceAddress addresses[] = {job->ledger, job->summaries, job->list, job->marked};
    for (size_t i = 0; i < G_N_ELEMENTS(addresses); i++)
        device_release(judge->lab->device, addresses[i]);
    g_free(judge->ledger);
    g_free(judge);
}

static bool allocate_once(Device *device, size_t bytes, DeviceAddress *address, GError **error) {
    return *address || device_allocate(device, bytes, address, error);
}

static bool reserve(Judge *judge, GError **error) {
    Device *device = judge->lab->device;
    JudgeJob *job = &judge->job;
    size_t threads = (size_t)span_groups(job->span) * BATCH_BLOCK;
    if (threads > judge->summary_count) {
        device_release(device, job->summaries);
        job->summaries = 0;
        judge->summary_count = threads;
    }
    return allocate_once(device, judge->summary_count * sizeof(RunSummary), &job->summaries,
                         error) &&
           allocate_once(device, ledger_bytes(judge), &job->ledger, error) &&
           allocate_once(device, LIST_CAPACITY * sizeof(Referral), &job->list, error) &&
           allocate_once(device, sizeof(Referral) * MARKS * format_binades(judge->input),
                         &job->marked, error);
}

const JudgeLedger *judge_run(Judge *judge, const Tally *tally, const Arrays *arrays, uint32_t count,
                             Estimates estimates, Estimates flushed, bool small, GError **error) {
    Device *device = judge->lab->device;
    JudgeJob *job = &judge->job;
    job->course = tally->course;
    job->columns = tally->spread.columns;
    job->arrays = *arrays;
    job->estimates = estimates;
    job->flushed_estimates = flushed;
    job->span = batch_span(device, count, JUDGE_LONGEST_RUN);
    job->span.run = small ? 1 : MAX(job->span.run, SHORTEST_RUN);
    job->near_tie_cap = small ? JUDGE_SMALL_BATCH : NEAR_TIE_CAP;
    Span binades = {.count = format_binades(judge->input), .run = 1};
    void *arguments[] = {job};
    bool done = reserve(judge, error) &&
                device_fill(device, job->ledger, 0, ledger_bytes(judge), error) &&
                batch_launch(device, judge->module, "count", job->span, arguments, error) &&
                batch_launch(device, judge->module, "nominate", job->span, arguments, error) &&
                batch_launch(device, judge->module, "collect", binades, arguments, error) &&
                device_download(device, judge->ledger, job->ledger, ledger_bytes(judge), error);
    return done ? judge->ledger : NULL;
}

bool judge_overflowed(const Judge *judge) {
    return judge->ledger->listed > LIST_CAPACITY;
}

bool judge_download_referrals(Device *device, DeviceAddress list, uint64_t count, GArray *referrals,
                              GError **error) {
    guint start = referrals->len;
    g_array_set_size(referrals, start + (guint)count);
    return count == 0 || device_download(device, &g_array_index(referrals, Referral, start), list,
                                         count * sizeof(Referral), error);
}

bool judge_take_referrals(const Judge *judge, GArray *referrals, GError **error) {
    const JudgeLedger *ledger = judge->ledger;
    guint kept = referrals->len;
    if (!judge_overflowed(judge) && !judge_download_referrals(judge->lab->device, judge->job.list,
                                                              ledger->listed, referrals, error))
        return false;
    // Which near ties of a plateau were listed is a matter of timing, so none of them may count.
    for (guint i = kept; i < referrals->len; i++) {
        Referral referral = g_array_index(referrals, Referral, i);
        uint32_t binade = format_binade(judge->input, referral.sample.arguments[0]);
        if (referral.kind != REFERRAL_NEAR_TIE ||
            ledger->records[binade].near_ties <= judge->job.near_tie_cap)
            g_array_index(referrals, Referral, kept++) = referral;
    }
    g_array_set_size(referrals, kept);
    return judge_download_referrals(judge->lab->device, judge->job.marked, ledger->marked,
                                    referrals, error);
}

static Figures figures_of(const BinadeLedger *record, const Format *input) {
    Figures figures = {.inputs = record->inputs,
                       .misrounded = record->misrounded,
                       .flushed = record->flushed,
                       .digest = record->digest,
                       .input_digest = record->input_digest,
                       .max_steps = record->max_steps,
                       .max_absolute = record_maximum(record->max_absolute),
                       .max_relative = record_maximum(record->max_relative)};
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++) {
        figures.histogram[bin] = record->histogram[bin];
        figures.scored += record->histogram[bin];
    }
    for (int kind = 0; kind < FAULT_SLOTS; kind++) {
        uint64_t mark = record->marks[MARK_FAULT + kind];
        // Where a ledger has only counted a kind of fault, another has its first and last.
        figures.faults[kind] = mark
                                   ? fault_between(input, record->faults[kind], mark_x(mark),
                                                   record->fault_last_x[kind])
                                   : (Fault){.count = record->faults[kind], .low_rank = UINT64_MAX};
        figures.faults[kind].y = record->fault_y[kind];
    }
    return figures;
}

void judge_add_records(const BinadeLedger *records, Tally *tally) {
    for (uint32_t i = 0; i < format_binades(tally->input); i++) {
        if (records[i].inputs == 0)
            continue;
        Figures figures = figures_of(&records[i], tally->input);
        figures_merge(tally_open_binade(tally, i), &figures);
    }
}

static double sum_of(const uint64_t copies[SPREAD_COPIES][LIMBS]) {
    double sum = 0;
    for (int limb = LIMBS - 1; limb >= 0; limb--) {
        uint64_t units = 0;
        for (int copy = 0; copy < SPREAD_COPIES; copy++)
            units += copies[copy][limb];
        sum += ldexp((double)(int64_t)units, LIMB_BITS * limb + LOWEST_LIMB);
    }
    return sum;
}

void judge_add_spread(const SpreadLedger *ledger, Spread *spread) {
    spread->sum += sum_of(ledger->sum);
    spread->squares += sum_of(ledger->squares);
    for (uint32_t i = 0; i < MOST_COLUMNS; i++)
        if (ledger->columns[i][0])
            spread_widen(spread, i, -spread_from_key(ledger->columns[i][0]),
                         spread_from_key(ledger->columns[i][1]));
}
