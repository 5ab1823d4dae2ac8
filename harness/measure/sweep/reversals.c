#include "harness/measure/sweep/reversals.h"

#include "harness/measure/inputs/batch.h"
#include "harness/measure/sweep/judge.h"
#include "harness/measure/sweep/settle.h"

enum { LIST_CAPACITY = 1 << 16, LONGEST_RUN = 256 };

struct Reversals {
    const Lab *lab;
    const Case *c;
    Module *module;
    DeviceAddress memory; // the ledger, and then the list
    ReversalLedger *ledger;
    uint64_t *firsts; // by binade: the largest `first` since they were last settled
    GArray *in_doubt; // of Sample, two for each pair
};

static size_t ledger_bytes(const Case *c) {
    return sizeof(ReversalLedger) + format_binades(c->subject.input) * sizeof(BinadeReversals);
}

Reversals *reversals_new(const Lab *lab, const Case *c, GError **error) {
    JudgeShape shape = judge_shape(c);
    const char *const names[] = {"reversals", NULL};
    JitRequest request = {.templates = names,
                          .kernels = names,
                          .specialization = &shape,
                          .specialization_size = sizeof shape};
    Module *module = lab_load_shared(lab, &request, error);
    if (!module)
        return NULL;
    Reversals *reversals = g_new(Reversals, 1);
    *reversals = (Reversals){.lab = lab,
                             .c = c,
                             .module = module,
                             .ledger = g_malloc(ledger_bytes(c)),
                             .firsts = g_new0(uint64_t, format_binades(c->subject.input)),
                             .in_doubt = g_array_new(false, false, sizeof(Sample))};
    return reversals;
}

void reversals_free(Reversals *reversals) {
    if (!reversals)
        return;
    device_release(reversals->lab->device, reversals->memory);
    g_free(reversals->ledger);
    g_free(reversals->firsts);
    g_array_unref(reversals->in_doubt);
    g_free(reversals);
}

// Fills the ledger, and gives the listed pairs, which the caller frees.
static bool run(Reversals *reversals, const Pairs *pairs, const Course *course, ListedPair **listed,
                GError **error) {
    Device *device = reversals->lab->device;
    size_t bytes = ledger_bytes(reversals->c);
    if (!reversals->memory && !device_allocate(device, bytes + LIST_CAPACITY * sizeof **listed,
                                               &reversals->memory, error))
        return false;
    ReversalJob job = {.pairs = *pairs,
                       .span = batch_span(device, pairs->count, LONGEST_RUN),
                       .course = *course,
                       .ledger = reversals->memory,
                       .list = reversals->memory + bytes,
                       .list_capacity = LIST_CAPACITY};
    if (!device_fill(device, job.ledger, 0, bytes, error) ||
        !batch_launch(device, reversals->module, "reversals", job.span, (void *[]){&job}, error) ||
        !device_download(device, reversals->ledger, job.ledger, bytes, error))
        return false;
    size_t count = MIN(reversals->ledger->listed, LIST_CAPACITY);
    *listed = g_new(ListedPair, count);
    return count == 0 || device_download(device, *listed, job.list, count * sizeof **listed, error);
}

static void add_counts(Reversals *reversals, Tally *tally) {
    for (uint32_t i = 0; i < format_binades(tally->input); i++) {
        const BinadeReversals *binade = &reversals->ledger->binades[i];
        if (binade->count == 0)
            continue;
        Fault fault =
            fault_between(tally->input, binade->count, mark_x(binade->first), binade->last);
        fault_merge(&tally_open_binade(tally, i)->faults[FAULT_NON_MONOTONIC], &fault);
        reversals->firsts[i] = MAX(reversals->firsts[i], binade->first);
    }
}

static bool settle_doubts(Reversals *reversals, Tally *tally, GError **error) {
    GArray *samples = reversals->in_doubt;
    bool done = settle_pairs(reversals->lab, &reversals->c->reference, (Sample *)samples->data,
                             samples->len, tally, error);
    g_array_set_size(samples, 0);
    return done;
}

static bool count_halves(Reversals *reversals, const Pairs *pairs, Tally *tally, GError **error) {
    Pairs low = *pairs, high = *pairs;
    low.count /= 2;
    high.count -= low.count;
    high.arrays = arrays_from(pairs->arrays, &reversals->c->subject, low.count);
    high.estimates.lows += low.count * sizeof(double);
    high.estimates.highs += low.count * sizeof(double);
    return reversals_count(reversals, &low, tally, error) &&
           reversals_count(reversals, &high, tally, error);
}

bool reversals_count(Reversals *reversals, const Pairs *pairs, Tally *tally, GError **error) {
    g_autofree ListedPair *listed = NULL;
    if (pairs->count == 0)
        return true;
    if (!run(reversals, pairs, &tally->course, &listed, error))
        return false;
    guint before = reversals->in_doubt->len;
    for (size_t i = 0; i < MIN(reversals->ledger->listed, LIST_CAPACITY); i++) {
        const ListedPair *pair = &listed[i];
        Sample samples[] = {{{pair->x}, pair->got}, {{pair->x + 1}, pair->next_got}};
        if (tally_binade(tally, format_binade(tally->input, pair->x))->unsettled <
            SETTLE_MOST_FAILURES)
            g_array_append_vals(reversals->in_doubt, samples, 2);
    }
    // A list that is full of pairs which MPFR has given up leaves a count that is a lower bound, as
    // all figures then are.
    if (reversals->ledger->listed > LIST_CAPACITY && reversals->in_doubt->len > before) {
        g_array_set_size(reversals->in_doubt, before);
        return count_halves(reversals, pairs, tally, error);
    }
    add_counts(reversals, tally);
    return reversals->in_doubt->len < LIST_CAPACITY || settle_doubts(reversals, tally, error);
}

bool reversals_settle(Reversals *reversals, Tally *tally, GError **error) {
    g_autoptr(GArray) examples = g_array_new(false, false, sizeof(Referral));
    for (uint32_t i = 0; i < format_binades(tally->input); i++) {
        uint64_t first = reversals->firsts[i];
        Referral example = {.sample = {{mark_x(first)}, (uint32_t)first},
                            .kind = REFERRAL_REVERSED};
        if (first)
            g_array_append_val(examples, example);
        reversals->firsts[i] = 0;
    }
    return settle_doubts(reversals, tally, error) &&
           settle_referrals(reversals->lab, &reversals->c->reference, (Referral *)examples->data,
                            examples->len, tally, NULL, NULL, error);
}
