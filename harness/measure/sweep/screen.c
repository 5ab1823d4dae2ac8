#include "harness/measure/sweep/screen.h"

#include "harness/measure/sweep/judge.h"
#include "harness/measure/sweep/reversals.h"
#include "harness/measure/sweep/settle.h"
#include "harness/measure/sweep/stand_in.h"
#include "harness/measure/sweep/wide_screen.h"
#include "support/parallel.h"

enum {
    LEAST_SCREENED = 4096, // for fewer inputs, the audit alone would cost as much as MPFR on all
    SETTLE_AT = 1 << 14,   // referrals wait until there are enough to keep every core busy
    SETTLE_IN_WAIT = 128,  // or, while the device is at work, to repay starting the threads
};

struct Screen {
    const Lab *lab;
    const Case *c;
    WideScreen *wide; // for f64; it then does all the work
    StandInKernel *stand_in;
    Judge *judge;
    Reversals *reversals; // NULL unless neighbours are compared
    DeviceAddress memory; // of the estimates
    uint32_t capacity;
    GArray *pending;             // of Referral
    bool *refuted, *was_refuted; // by binade: since the last screen_settle, and before it
    uint64_t *backlog;
    uint64_t settled;
};

// A stretch of a batch.
typedef struct Part {
    const Batch *batch;
    uint32_t first, count;
    Stage stage;
} Part;

enum { STEP_STAND_IN, STEP_JUDGE, STEP_REVERSALS, STEPS };

static bool compile(void *context, size_t step, GError **error) {
    Screen *screen = context;
    if (step == STEP_STAND_IN)
        screen->stand_in = stand_in_new(screen->lab, screen->c, error);
    else if (step == STEP_JUDGE)
        screen->judge = judge_new(screen->lab, screen->c, error);
    else if (case_has_all_neighbours(screen->c))
        screen->reversals = reversals_new(screen->lab, screen->c, error);
    return !*error;
}

bool screen_serves(const Case *c, uint64_t count) {
    return stand_in_exists(c) ? count == 0 || count >= LEAST_SCREENED : wide_screen_suits(c, count);
}

Screen *screen_new(const Lab *lab, const Case *c, uint64_t count, GError **error) {
    uint32_t binades = format_binades(c->subject.input);
    g_autoptr(Screen) screen = g_new(Screen, 1);
    *screen = (Screen){.lab = lab,
                       .c = c,
                       .pending = g_array_new(false, false, sizeof(Referral)),
                       .refuted = g_new0(bool, binades),
                       .was_refuted = g_new0(bool, binades),
                       .backlog = g_new0(uint64_t, binades)};
    if (!stand_in_exists(c)) {
        screen->wide = wide_screen_new(lab, c, count, error);
        return screen->wide ? g_steal_pointer(&screen) : NULL;
    }
    return parallel_steps(lab->jobs, STEPS, compile, screen, error) ? g_steal_pointer(&screen)
                                                                    : NULL;
}

void screen_free(Screen *screen) {
    if (!screen)
        return;
    wide_screen_free(screen->wide);
    stand_in_free(screen->stand_in);
    judge_free(screen->judge);
    reversals_free(screen->reversals);
    device_release(screen->lab->device, screen->memory);
    g_array_unref(screen->pending);
    g_free(screen->refuted);
    g_free(screen->was_refuted);
    g_free(screen->backlog);
    g_free(screen);
}

size_t screen_element_bytes(const Screen *screen) {
    if (screen->wide)
        return WIDE_SCREEN_ELEMENT_BYTES;
    return sizeof(Interval) * (screen->c->reference.flush ? 2 : 1);
}

static Estimates estimates_of(const Screen *screen, const Part *part, bool flush) {
    uint64_t lows =
        screen->memory + (2ULL * flush * screen->capacity + part->first) * sizeof(double);
    return (Estimates){lows, lows + screen->capacity * sizeof(double)};
}

static Arrays arrays_of(const Part *part) {
    return arrays_from(part->batch->arrays, part->batch->subject, part->first);
}

static bool estimate(Screen *screen, const Part *part, GError **error) {
    Arrays arrays = arrays_of(part);
    for (int flush = 0; flush <= screen->c->reference.flush; flush++)
        if (!stand_in_estimate(screen->stand_in, &arrays, part->count, flush,
                               estimates_of(screen, part, flush), error))
            return false;
    return true;
}

static bool settle_pending(Screen *screen, Tally *tally, GError **error) {
    guint count = screen->pending->len;
    screen->settled += count;
    bool done = settle_referrals(screen->lab, &screen->c->reference,
                                 (const Referral *)screen->pending->data, count, tally,
                                 screen->refuted, NULL, error);
    g_array_set_size(screen->pending, 0);
    return done;
}

// Judges a part, and fills in each binade's backlog: what it leaves to MPFR, unless MPFR has given
// that binade up.
static const JudgeLedger *judge_part(Screen *screen, const Part *part, const Tally *tally,
                                     GError **error) {
    Arrays arrays = arrays_of(part);
    const JudgeLedger *ledger = judge_run(
        screen->judge, tally, &arrays, part->count, estimates_of(screen, part, false),
        estimates_of(screen, part, true), part->batch->capacity <= JUDGE_SMALL_BATCH, error);
    for (uint32_t i = 0; ledger && i < format_binades(tally->input); i++)
        screen->backlog[i] = tally_binade(tally, i)->unsettled >= SETTLE_MOST_FAILURES
                                 ? 0
                                 : ledger->records[i].deferred + ledger->records[i].contenders;
    return ledger;
}

static bool has_backlog(const Screen *screen) {
    for (uint32_t i = 0; i < format_binades(screen->c->subject.input); i++)
        if (screen->backlog[i])
            return true;
    return false;
}

static bool screen_part(Screen *screen, const Part *part, Tally *tally, GError **error);

static bool screen_halves(Screen *screen, const Part *part, Tally *tally, GError **error) {
    Part low = *part, high = *part;
    low.count = part->count / 2;
    low.stage.length = high.stage.length = part->stage.length / 2;
    high.first += low.count;
    high.count -= low.count;
    high.stage.start += low.stage.length;
    return screen_part(screen, &low, tally, error) && screen_part(screen, &high, tally, error);
}

static bool screen_part(Screen *screen, const Part *part, Tally *tally, GError **error) {
    if (!observer_progress(&screen->lab->observer, screen->c->name, part->stage.start, error))
        return false;
    const JudgeLedger *ledger = judge_part(screen, part, tally, error);
    bool refined = false;
    if (!ledger || !stand_in_refine(screen->stand_in, screen->backlog, &refined, error))
        return false;
    if (refined)
        return estimate(screen, part, error) && screen_part(screen, part, tally, error);
    if (judge_overflowed(screen->judge)) {
        if (has_backlog(screen))
            return screen_halves(screen, part, tally, error);
        for (uint32_t i = 0; i < format_binades(tally->input); i++)
            tally_open_binade(tally, i)->unsettled += ledger->records[i].deferred;
    }
    judge_add_records(ledger->records, tally);
    judge_add_spread(&ledger->spread, &tally->spread);
    return judge_take_referrals(screen->judge, screen->pending, error) &&
           (screen->pending->len < SETTLE_AT || settle_pending(screen, tally, error));
}

bool screen_batch(Screen *screen, const Batch *batch, uint32_t count, Stage stage, Tally *tally,
                  GError **error) {
    if (screen->wide)
        return wide_screen_batch(screen->wide, batch, count, stage, tally, error);
    if (batch->capacity > screen->capacity) {
        Device *device = screen->lab->device;
        device_release(device, screen->memory);
        screen->memory = screen->capacity = 0;
        if (!device_allocate(device, batch->capacity * screen_element_bytes(screen),
                             &screen->memory, error))
            return false;
        screen->capacity = batch->capacity;
    }
    Part whole = {.batch = batch, .count = count, .stage = stage};
    return estimate(screen, &whole, error) && screen_part(screen, &whole, tally, error);
}

bool screen_compares_neighbours(const Screen *screen) {
    return screen->reversals;
}

Pairs screen_pairs(const Screen *screen, const Batch *batch, uint32_t count) {
    return (Pairs){.arrays = batch->arrays,
                   .estimates = estimates_of(screen, &(Part){0}, false),
                   .count = count - 1,
                   .distance = 1};
}

bool screen_compare_pairs(Screen *screen, const Pairs *pairs, Tally *tally, GError **error) {
    return reversals_count(screen->reversals, pairs, tally, error);
}

bool screen_use_wait(Screen *screen, Tally *tally, GError **error) {
    return screen->pending->len < SETTLE_IN_WAIT || settle_pending(screen, tally, error);
}

bool screen_settle(Screen *screen, Tally *tally, bool *refuted, GError **error) {
    if (screen->wide)
        return wide_screen_settle(screen->wide, tally, refuted, error);
    if (!settle_pending(screen, tally, error) ||
        (screen->reversals && !reversals_settle(screen->reversals, tally, error)))
        return false;
    *refuted = false;
    for (uint32_t i = 0; i < format_binades(tally->input); i++) {
        if (screen->refuted[i])
            *refuted |= stand_in_distrust(screen->stand_in, i) || !screen->was_refuted[i];
        screen->was_refuted[i] |= screen->refuted[i];
        screen->refuted[i] = false;
    }
    return true;
}

bool screen_estimate(Screen *screen, const Arrays *arrays, uint32_t count, Estimates estimates,
                     GError **error) {
    return stand_in_estimate(screen->stand_in, arrays, count, false, estimates, error);
}

bool screen_refer(Screen *screen, DeviceAddress referrals, uint64_t count, GError **error) {
    return judge_download_referrals(screen->lab->device, referrals, count, screen->pending, error);
}

bool screen_was_refuted(const Screen *screen, uint32_t binade) {
    return screen->was_refuted[binade];
}

uint64_t screen_settled(const Screen *screen) {
    return screen->wide ? wide_screen_settled(screen->wide) : screen->settled;
}

char *screen_note(const Screen *screen) {
    return screen->wide ? wide_screen_note(screen->wide) : stand_in_note(screen->stand_in);
}
