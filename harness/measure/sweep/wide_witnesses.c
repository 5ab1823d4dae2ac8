#include "harness/measure/sweep/wide_witnesses.h"

#include "harness/measure/sweep/settle.h"

#include <string.h>

// Results wait until there are enough to keep every core busy. Contenders wait longer, since most
// are overtaken later.
enum { SETTLE_AT = 1 << 14, MOST_CONTENDERS = 1 << 17 };

// A binade has a holder for its worst result, for its worst overflowed one, and for each fault.
enum { HOLDER_FAULT = 2, HOLDERS = HOLDER_FAULT + FAULT_SLOTS };

typedef struct JudgedResult {
    Sample sample;
    Judgement judgement;
} JudgedResult;

struct WideWitnesses {
    const Lab *lab;
    const Case *c;
    const JudgeShape *shape;
    const WideJudgeJob *job;
    JudgedResult *(*holders)[HOLDERS]; // by binade; NULL where there is none
    GArray *contenders, *pending;      // of JudgedResult
    bool *refuted;
    uint64_t settled;
};

static uint32_t binades_of(const WideWitnesses *witnesses) {
    return format_binades(witnesses->c->subject.input);
}

static uint32_t binade_of(const WideWitnesses *witnesses, const JudgedResult *result) {
    return format_binade(witnesses->c->subject.input, result->sample.arguments[0]);
}

WideWitnesses *wide_witnesses_new(const Lab *lab, const Case *c, const JudgeShape *shape,
                                  const WideJudgeJob *job) {
    WideWitnesses *witnesses = g_new(WideWitnesses, 1);
    *witnesses = (WideWitnesses){.lab = lab,
                                 .c = c,
                                 .shape = shape,
                                 .job = job,
                                 .contenders = g_array_new(false, false, sizeof(JudgedResult)),
                                 .pending = g_array_new(false, false, sizeof(JudgedResult))};
    witnesses->holders = g_malloc0_n(binades_of(witnesses), sizeof *witnesses->holders);
    witnesses->refuted = g_new0(bool, binades_of(witnesses));
    return witnesses;
}

void wide_witnesses_free(WideWitnesses *witnesses) {
    if (!witnesses)
        return;
    for (uint32_t i = 0; i < binades_of(witnesses); i++)
        for (int k = 0; k < HOLDERS; k++)
            g_free(witnesses->holders[i][k]);
    g_free((void *)witnesses->holders);
    g_array_unref(witnesses->contenders);
    g_array_unref(witnesses->pending);
    g_free(witnesses->refuted);
    g_free(witnesses);
}

static bool agrees(const WideWitnesses *witnesses, const JudgedResult *result, const Score *score) {
    const Judgement *judgement = &result->judgement;
    uint32_t faults = (uint32_t)score->wrong_nan << FAULT_WRONG_NAN |
                      (uint32_t)score->wrong_inf << FAULT_WRONG_INF |
                      (uint32_t)score->wrong_zero_sign << FAULT_WRONG_ZERO_SIGN;
    if (!score_counts(score) || score->scored != judgement->scored ||
        score->misrounded != judgement->misrounded ||
        faults != (judgement->faults & FAULTS_OF_CLASS))
        return false;
    // How far a score's `ulp` may be from the true error.
    double slack = 0x1p-59 + score->ulp * 0x1p-50;
    return !score->scored ||
           (score->ulp + slack >= judgement->least && score->ulp - slack <= judgement->most &&
            score->steps ==
                wide_judge_steps(&witnesses->shape->output, judgement, result->sample.got));
}

static bool settle_pending(WideWitnesses *witnesses, Tally *tally, GError **error) {
    guint count = witnesses->pending->len;
    const JudgedResult *results = (const JudgedResult *)witnesses->pending->data;
    g_autofree Referral *referrals = g_new(Referral, count);
    g_autofree Score *scores = g_new(Score, count);
    for (guint i = 0; i < count; i++)
        referrals[i] =
            (Referral){.estimate = INTERVAL_UNKNOWN,
                       .sample = results[i].sample,
                       .kind = results[i].judgement.decided ? REFERRAL_MARKED : REFERRAL_DEFERRED};
    if (!settle_referrals(witnesses->lab, &witnesses->c->reference, referrals, count, tally,
                          witnesses->refuted, scores, error))
        return false;
    for (guint i = 0; i < count; i++)
        if (results[i].judgement.decided && !agrees(witnesses, &results[i], &scores[i]))
            witnesses->refuted[binade_of(witnesses, &results[i])] = true;
    witnesses->settled += count;
    g_array_set_size(witnesses->pending, 0);
    return true;
}

static bool refer(WideWitnesses *witnesses, const JudgedResult *result, Tally *tally,
                  GError **error) {
    g_array_append_vals(witnesses->pending, result, 1);
    return witnesses->pending->len < SETTLE_AT || settle_pending(witnesses, tally, error);
}

static JudgedResult **worst_like(const WideWitnesses *witnesses, const JudgedResult *result) {
    return &witnesses->holders[binade_of(witnesses, result)]
                              [result->judgement.faults >> FAULT_OVERFLOWED & 1];
}

static bool contends(const WideWitnesses *witnesses, const JudgedResult *result) {
    const JudgedResult *worst = *worst_like(witnesses, result);
    return wide_judge_contends(witnesses->job, result->judgement.most, worst->judgement.least);
}

static bool refer_contenders(WideWitnesses *witnesses, Tally *tally, GError **error) {
    for (guint i = 0; i < witnesses->contenders->len; i++) {
        const JudgedResult *result = &g_array_index(witnesses->contenders, JudgedResult, i);
        if (contends(witnesses, result) && !refer(witnesses, result, tally, error))
            return false;
    }
    g_array_set_size(witnesses->contenders, 0);
    return true;
}

static void hold(JudgedResult **holder, const JudgedResult *result, bool by_error) {
    double lead = *holder && by_error ? result->judgement.least - (*holder)->judgement.least : 0;
    if (!*holder)
        *holder = g_memdup2(result, sizeof *result);
    else if (lead > 0 || (lead == 0 && tally_prefers(&result->sample, &(*holder)->sample)))
        **holder = *result;
}

static void consider(WideWitnesses *witnesses, const JudgedResult *result) {
    for (int kind = 0; kind < FAULT_SLOTS; kind++)
        if (result->judgement.faults >> kind & 1)
            hold(&witnesses->holders[binade_of(witnesses, result)][HOLDER_FAULT + kind], result,
                 false);
    if (!result->judgement.scored)
        return;
    hold(worst_like(witnesses, result), result, true);
    if (contends(witnesses, result))
        g_array_append_vals(witnesses->contenders, result, 1);
}

bool wide_witnesses_add(WideWitnesses *witnesses, const WideReferral *referrals, size_t count,
                        Tally *tally, GError **error) {
    for (const WideReferral *referral = referrals; referral < referrals + count; referral++) {
        JudgedResult result = {referral->sample, wide_judge(witnesses->shape, witnesses->job,
                                                            &referral->sample, referral->estimate)};
        if (result.judgement.decided)
            consider(witnesses, &result);
        if ((referral->is_audited || !result.judgement.decided) &&
            !refer(witnesses, &result, tally, error))
            return false;
    }
    return witnesses->contenders->len < MOST_CONTENDERS ||
           refer_contenders(witnesses, tally, error);
}

bool wide_witnesses_settle(WideWitnesses *witnesses, Tally *tally, bool *refuted, GError **error) {
    if (!refer_contenders(witnesses, tally, error))
        return false;
    for (uint32_t i = 0; i < binades_of(witnesses); i++)
        for (int k = 0; k < HOLDERS; k++) {
            g_autofree JudgedResult *holder = g_steal_pointer(&witnesses->holders[i][k]);
            if (holder && !refer(witnesses, holder, tally, error))
                return false;
        }
    if (!settle_pending(witnesses, tally, error))
        return false;
    memcpy(refuted, witnesses->refuted, binades_of(witnesses) * sizeof *refuted);
    memset(witnesses->refuted, 0, binades_of(witnesses) * sizeof *refuted);
    return true;
}

uint64_t wide_witnesses_settled(const WideWitnesses *witnesses) {
    return witnesses->settled;
}
