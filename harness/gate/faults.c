// The gate's checks of wrong NaNs, infinities and zeros, and of overflows.
#include "harness/gate/pair.h"

#include <inttypes.h>
#include <math.h>

static double number(const char *value) {
    return g_ascii_strtod(*value ? value : "nan", NULL);
}

// An end that is a NaN reaches past every number.
static bool has_fault_within(const CaseResult *result, FaultKind kind, double low, double high) {
    for (guint i = 0; i < result->faults->len; i++) {
        const FaultRecord *fault = result->faults->pdata[i];
        if (fault->kind == kind && !(high < number(fault->low_x)) && !(low > number(fault->high_x)))
            return true;
    }
    return false;
}

bool case_has_fault_at(const CaseResult *result, FaultKind kind, const char *x) {
    return has_fault_within(result, kind, number(x), number(x));
}

static bool lies_in(const CaseResult *result, FaultKind kind, const FaultRecord *fault) {
    return case_has_fault_at(result, kind, fault->low_x) &&
           case_has_fault_at(result, kind, fault->high_x);
}

// Whether a lesser fault has taken the place of wrong NaNs or infinities.
static bool replaces_graver_fault(const CasePair *pair, const FaultRecord *fault) {
    const Count *before = pair->before->accuracy->faults, *after = pair->after->accuracy->faults;
    for (FaultKind kind = FAULT_WRONG_NAN; kind <= FAULT_WRONG_INF; kind++)
        if (fault->kind > FAULT_WRONG_INF && lies_in(pair->before, kind, fault) &&
            before[kind].value >= after[kind].value + fault->count.value)
            return true;
    return false;
}

// Where the baseline tried other inputs, the ends of its ranges are not the true ones.
static bool is_in_new_place(const CasePair *pair, const FaultRecord *fault) {
    if (pair->before->accuracy->coverage == COVERAGE_EXHAUSTIVE || pair->evidence.same_inputs)
        return !lies_in(pair->before, fault->kind, fault);
    return !has_fault_within(pair->before, fault->kind, number(fault->low_x),
                             number(fault->high_x));
}

static bool has_grown(const CasePair *pair, uint64_t before, uint64_t after) {
    if (before == 0 || pair->before->accuracy->coverage == COVERAGE_EXHAUSTIVE)
        return after > before;
    return pair->evidence.same_sample && after > before + pair->evidence.new_extras;
}

static void check_kind(CasePair *pair, FaultKind kind) {
    const AccuracyRecord *then = pair->before->accuracy, *now = pair->after->accuracy;
    uint64_t before = then->faults[kind].value, after = now->faults[kind].value, excused = 0;
    const FaultRecord *shown = NULL;
    bool is_new = false;
    guint ranges = 0;
    for (guint i = 0; i < pair->after->faults->len; i++) {
        const FaultRecord *fault = pair->after->faults->pdata[i];
        ranges += fault->kind == kind;
        if (fault->kind == kind && replaces_graver_fault(pair, fault))
            excused += fault->count.value;
        else if (fault->kind == kind && !is_new) {
            is_new = is_in_new_place(pair, fault);
            shown = is_new || !shown ? fault : shown;
        }
    }
    // A search does not look for faults, so it meets only some of their ranges.
    bool has_moved = is_new && after > 0 && then->coverage != COVERAGE_SEARCHED &&
                     has_fault_within(pair->before, kind, -INFINITY, INFINITY);
    const char *check = fault_name(kind);
    if (has_moved || has_grown(pair, before, after - MIN(excused, after))) {
        g_autofree char *where =
            shown ? g_strdup_printf(", %sfor x in [%.4g, %.4g]%s", is_new ? "now " : "",
                                    number(shown->low_x), number(shown->high_x),
                                    ranges > 1 ? " and elsewhere" : "")
                  : g_strdup("");
        bool tried_more = then->coverage != COVERAGE_EXHAUSTIVE && !pair->evidence.same_inputs;
        pair_find(pair, EFFECT_WORSE, check, "%s went from %" PRIu64 " to %" PRIu64 " results%s%s",
                  check, before, after, where,
                  tried_more ? "; the baseline tried fewer inputs" : "")
            ->example = shown ? &shown->example : NULL;
    } else if (after < before && accuracy_record_is_exact(now))
        pair_find(pair, EFFECT_BETTER, check, "%s %" PRIu64 " -> %" PRIu64, check, before, after);
}

// Any change to a function moves the places where it is not monotonic, so only their number counts.
static void check_reversals(CasePair *pair) {
    const FaultKind kind = FAULT_NON_MONOTONIC;
    const Count *then = pair->before->accuracy->faults, *now = pair->after->accuracy->faults;
    uint64_t before = then[kind].value, after = now[kind].value;
    double share = pair->rule.slack[SLACK_MISROUNDED] / 100;
    // Results that were wrong NaNs were never compared.
    if (now[FAULT_WRONG_NAN].value < then[FAULT_WRONG_NAN].value)
        return;
    const FaultRecord *shown = NULL;
    for (guint i = 0; i < pair->after->faults->len; i++) {
        const FaultRecord *fault = pair->after->faults->pdata[i];
        if (fault->kind == kind && (!shown || !lies_in(pair->before, kind, fault)))
            shown = fault;
    }
    const char *check = fault_name(kind);
    if (!isinf(share) && (double)after > (double)before * (1 + share))
        pair_find(pair, EFFECT_WORSE, check, "%s went from %" PRIu64 " to %" PRIu64 " steps", check,
                  before, after)
            ->example = shown ? &shown->example : NULL;
    else if ((double)after < (double)before * (1 - slack_names[SLACK_MISROUNDED].usual / 100))
        pair_find(pair, EFFECT_BETTER, check, "%s %" PRIu64 " -> %" PRIu64, check, before, after);
}

void pair_check_faults(CasePair *pair) {
    // The same code has the same faults, however many of them each run met.
    if (pair->evidence.same_code && !pair->evidence.same_inputs)
        return;
    for (FaultKind kind = 0; kind < FAULT_KINDS; kind++) {
        // A run of 0.1.0 lacks some kinds, and a sample has no neighbours.
        if (kind == FAULT_OVER_LIMIT || !pair->before->accuracy->faults[kind].known ||
            !pair->after->accuracy->faults[kind].known)
            continue;
        if (kind == FAULT_NON_MONOTONIC)
            check_reversals(pair);
        else
            check_kind(pair, kind);
    }
}
