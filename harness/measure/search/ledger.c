#include "harness/measure/search/ledger.h"

// Past this many, a faulty input is counted only if it is the first of its kind in its binade.
enum { MOST_FAULTY = 1 << 20 };

Ledger ledger_start(const Case *c) {
    Limit limit = limit_for_picked(c->limit);
    return (Ledger){.tally = tally_new(&c->reference, c->subject.arity, &limit),
                    .faulty = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)};
}

void ledger_clear(Ledger *ledger) {
    g_clear_pointer(&ledger->tally, tally_free);
    g_clear_pointer(&ledger->faulty, g_hash_table_unref);
}

static Figures *binade_of(const Ledger *ledger, const Sample *sample) {
    return tally_open_binade(ledger->tally,
                             format_binade(ledger->tally->input, sample->arguments[0]));
}

void ledger_count(Ledger *ledger, const Sample *sample, uint64_t inputs) {
    binade_of(ledger, sample)->inputs += inputs;
    ledger->inputs += inputs;
}

bool ledger_wants(const Ledger *ledger, const Sample *sample, double ulp) {
    const Witness *worst = &binade_of(ledger, sample)->worst_finite;
    return !worst->found || ulp > worst->score.ulp + 0x1p-8;
}

// Takes back the counts of a faulty input that may have been counted before.
static void count_once(Ledger *ledger, const Sample *sample, const uint64_t *counts_before) {
    Fault *faults = binade_of(ledger, sample)->faults;
    uint64_t key = digest_arguments(sample, ledger->tally->arity);
    bool fresh = g_hash_table_size(ledger->faulty) < MOST_FAULTY &&
                 g_hash_table_add(ledger->faulty, g_memdup2(&key, sizeof key));
    for (int kind = 0; kind < FAULT_SLOTS && !fresh; kind++)
        if (counts_before[kind] > 0)
            faults[kind].count = counts_before[kind];
}

bool ledger_add(Ledger *ledger, const Sample *sample, const Score *score) {
    if (!score->settled) {
        ledger->unsettled = (Witness){true, *sample, *score};
        ledger->unsettled_count++;
        return false;
    }
    ledger->confirmed++;
    const Fault *faults = binade_of(ledger, sample)->faults;
    uint64_t counts[FAULT_SLOTS];
    for (int kind = 0; kind < FAULT_SLOTS; kind++)
        counts[kind] = faults[kind].count;
    tally_add_score(ledger->tally, sample, score);
    bool faulty = false;
    for (int kind = 0; kind < FAULT_SLOTS; kind++)
        faulty |= faults[kind].count != counts[kind];
    if (faulty)
        count_once(ledger, sample, counts);

    if (!score->scored || (ledger->worst.found && score->ulp <= ledger->worst.score.ulp))
        return false;
    ledger->worst = (Witness){true, *sample, *score};
    return true;
}

Accuracy *ledger_finish(Ledger *ledger) {
    if (ledger->inputs == 0)
        return NULL;
    // A lower bound stays true when some inputs are passed over, but not when all are.
    if (ledger->confirmed == 0 && ledger->unsettled.found)
        tally_add_score(ledger->tally, &ledger->unsettled.sample, &ledger->unsettled.score);
    Accuracy *accuracy = g_new(Accuracy, 1);
    *accuracy = (Accuracy){.coverage = COVERAGE_SEARCHED,
                           .tally = g_steal_pointer(&ledger->tally),
                           .settled_by_mpfr = ledger->confirmed};
    return accuracy;
}
