// Runs the gate's checks of a case's accuracy, and has those of its status.
#include "harness/gate/pair.h"

static bool has_figures(const AccuracyRecord *accuracy) {
    return accuracy->faults[FAULT_WRONG_NAN].known;
}

// A kernel that left its arrays failed without being swept.
static void check_broken(CasePair *pair) {
    const AccuracyRecord *before = pair->before->accuracy, *after = pair->after->accuracy;
    if (!after->inputs.known)
        pair_find(pair, EFFECT_WORSE, "kernel", "it could not be swept: %s", after->note);
    else
        pair_find(pair, EFFECT_BETTER, "kernel", "it can now be swept, and could not be: %s",
                  before->note);
}

// Whether results may have changed where there is no true value to judge them by.
static bool has_unjudged_change(const CasePair *pair) {
    if (pair->evidence.same_code || pair->evidence.outputs == OUTPUTS_SAME)
        return false;
    if (!has_figures(pair->before->accuracy) || !has_figures(pair->after->accuracy))
        return true;
    for (guint i = 0; pair->evidence.same_inputs && i < pair->after->binades->len; i++) {
        const BinadeRecord *now = pair->after->binades->pdata[i];
        const BinadeRecord *then =
            now->unsettled.value ? case_find_overlap(pair->before, now) : NULL;
        if (then && then->digest.value != now->digest.value)
            return true;
    }
    return false;
}

static void check_status(CasePair *pair) {
    const AccuracyRecord *before = pair->before->accuracy, *after = pair->after->accuracy;
    bool failed = before->status == VERDICT_FAIL, fails = after->status == VERDICT_FAIL;
    if (failed && fails)
        pair_find(pair, EFFECT_REMARK, "bound", "still fails its bound");
    if (failed && after->status == VERDICT_PASS && accuracy_record_is_exact(after) &&
        g_str_equal(before->bound, after->bound))
        pair_find(pair, EFFECT_BETTER, "status", "status fail -> pass");
    if (failed || !fails)
        return;
    const GPtrArray *faults = pair->after->faults;
    if (faults->len == 0 && *after->note) {
        pair_find(pair, EFFECT_WORSE, "kernel", "it now fails: %s", after->note);
        return;
    }
    const FaultRecord *last = NULL;
    for (guint i = 0; i < faults->len; i++)
        last =
            fault_record_may_fail(faults->pdata[i], &pair->after->record) ? faults->pdata[i] : last;
    g_autofree char *limit = case_limit_words(pair->after);
    pair_find(pair, EFFECT_WORSE, "bound",
              "its bound (%s) is newly broken: status went from %s to fail", limit,
              verdict_name(before->status))
        ->example = last ? &last->example : &after->worst;
}

// Says what a pass rests on, where that is not a sweep of both sides.
static void remark_on_evidence(CasePair *pair) {
    const AccuracyRecord *before = pair->before->accuracy, *after = pair->after->accuracy;
    GHashTable *remarks = pair->settings->remarks;
    const char *remark = remarks ? g_hash_table_lookup(remarks, pair->after->key) : NULL;
    if (remark)
        pair_find(pair, EFFECT_REMARK, "repeat", "%s", remark);
    else if (before->coverage != COVERAGE_SAMPLED && after->coverage == COVERAGE_SAMPLED)
        pair_find(pair, EFFECT_REMARK, "retried",
                  "only %s inputs were tried, the baseline's worst among them",
                  count_text(after->inputs).text);
    else if (after->coverage == COVERAGE_SAMPLED && !pair->evidence.same_code &&
             pair->evidence.same_inputs && pair->evidence.outputs == OUTPUTS_SAME)
        pair_find(pair, EFFECT_REMARK, "sample", "the same results on the sample");
}

bool pair_check_accuracy(CasePair *pair, GError **error) {
    const AccuracyRecord *before = pair->before->accuracy, *after = pair->after->accuracy;
    if (!before->inputs.known || !after->inputs.known) {
        check_broken(pair);
        return true;
    }
    if (!pair_weigh_evidence(pair, error))
        return false;
    remark_on_evidence(pair);
    if (has_figures(before) && has_figures(after)) {
        pair_check_errors(pair);
        pair_check_faults(pair);
    }
    if (has_unjudged_change(pair))
        pair_find(pair, EFFECT_WORSE, "unsettled",
                  "the outputs changed (digest %s to %s) and cannot be judged: %s",
                  digest_text(before->digest).text, digest_text(after->digest).text,
                  *after->note ? after->note : before->note);
    // A repeat has compared a sample's outputs before it goes on to other inputs.
    bool was_compared = pair->settings->repeated && before->coverage == COVERAGE_SAMPLED;
    if (pair->settings->exact && pair->evidence.outputs == OUTPUTS_UNKNOWN &&
        !pair->evidence.same_code && !was_compared)
        pair_find(pair, EFFECT_WORSE, "digest",
                  "the runs tried different inputs, so --exact has no digests to compare");
    check_status(pair);
    return true;
}
