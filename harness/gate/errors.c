// The gate's checks of how large the errors are, and how many. Figures are compared even where the
// digests are equal, since a baseline's may have been edited on purpose.
#include "harness/gate/pair.h"

#include "reference/score/bounds.h"

#include <math.h>

// A maximum that is only a lower bound falls short of the true one, so an error that was hunted for
// must exceed it by this fraction before it says anything. For 7 of 10 f64 functions of libdevice,
// searches with three seeds agreed to within the first margin, and for all to within the second.
#define MARGIN_OVER_HUNT 0.03
#define MARGIN_OVER_SAMPLE 0.5

// Two counts over a sample differ by chance, by up to this many standard deviations.
#define CHANCE 3

// In ULP. Rounding in a new order moves the mean error by about this much.
#define BIAS_ALLOWED 0.01

// Whether `to` is above `from` by more than the slack and the last of 7 printed digits.
static bool grew(Figure from, Figure to, double slack) {
    double last_digit = to.value > 0 ? pow(10, floor(log10(fmin(to.value, DBL_MAX))) - 6) : 0;
    return from.known && to.known && to.value - from.value > slack + 1.001 * last_digit;
}

static GateFinding *find_worse(CasePair *pair, const char *check, FigureText from, FigureText to) {
    bool was_swept = pair->before->accuracy->coverage == COVERAGE_EXHAUSTIVE;
    return pair_find(pair, EFFECT_WORSE, check, "%s %s from %s to %s%s", check,
                     *to.text == '-' ? "went" : "grew", from.text, to.text,
                     was_swept ? "" : " on the sample");
}

static void find_better(CasePair *pair, const char *check, FigureText from, FigureText to) {
    pair_find(pair, EFFECT_BETTER, check, "%s %s -> %s", check, from.text, to.text);
}

const BinadeRecord *case_find_overlap(const CaseResult *result, const BinadeRecord *binade) {
    const BinadeRecord *found = NULL;
    for (guint i = 0; i < result->binades->len; i++) {
        const BinadeRecord *other = result->binades->pdata[i];
        bool overlaps = (other->low_x < binade->high_x && binade->low_x < other->high_x) ||
                        (other->low_x == binade->low_x && other->high_x == binade->high_x);
        if (overlaps &&
            (!found || !found->max_ulp.known || other->max_ulp.value > found->max_ulp.value))
            found = other;
    }
    return found;
}

// The absolute error that the baseline's bound allows at an input; negative if it names none.
static double absolute_limit(const Limit *limit, const Example *example) {
    double values[MAX_OPERANDS] = {0};
    for (int i = 0; i < MAX_OPERANDS && example->arguments[i]; i++)
        values[i] = g_ascii_strtod(example->arguments[i], NULL);
    return limit->given ? limit_allowance(limit, values[limit->argument]).absolute : -1;
}

static bool is_within_absolute_limit(const Limit *limit, const Example *example) {
    return *example->got &&
           fabs(g_ascii_strtod(example->got, NULL) - g_ascii_strtod(example->want, NULL)) <=
               absolute_limit(limit, example);
}

// How many of a binade's results had no error in the baseline, being wrong NaNs or infinities.
static uint64_t count_newly_scored(const CasePair *pair, const BinadeRecord *now) {
    const BinadeRecord *then = case_find_overlap(pair->before, now);
    if (!then || then->wrong.value <= now->wrong.value)
        return 0;
    return then->wrong.value - now->wrong.value;
}

static bool is_newly_scored(const CasePair *pair, const BinadeRecord *now) {
    const char *x = now->worst.arguments[0];
    return count_newly_scored(pair, now) > 0 &&
           (case_has_fault_at(pair->before, FAULT_WRONG_NAN, x) ||
            case_has_fault_at(pair->before, FAULT_WRONG_INF, x));
}

// Whether a binade's largest error counts for nothing against the baseline.
static bool is_forgiven(const CasePair *pair, const Limit *limit, const BinadeRecord *now) {
    return is_within_absolute_limit(limit, &now->worst) || is_newly_scored(pair, now);
}

// An error and where it is.
typedef struct Peak {
    Figure ulp;
    const Example *example; // NULL if it is not known
} Peak;

// The largest current error up to `peak` that is not forgiven.
static Peak find_unforgiven(const CasePair *pair, const Limit *limit, Peak peak) {
    const BinadeRecord *holder = NULL, *next = NULL;
    for (guint i = 0; i < pair->after->binades->len; i++) {
        const BinadeRecord *now = pair->after->binades->pdata[i];
        if (now->max_ulp.known && now->max_ulp.value == peak.ulp.value)
            holder = now;
        if (now->max_ulp.known && now->max_ulp.value <= peak.ulp.value &&
            (!next || now->max_ulp.value > next->max_ulp.value) && !is_forgiven(pair, limit, now))
            next = now;
    }
    if (holder && !peak.example)
        peak.example = &holder->worst;
    bool forgiven = holder ? is_forgiven(pair, limit, holder)
                           : peak.example && is_within_absolute_limit(limit, peak.example);
    return !forgiven ? peak : next ? (Peak){next->max_ulp, &next->worst} : (Peak){0};
}

// Whether the baseline had a fair chance to show as large an error as the one at this input.
static bool is_fair(const CasePair *pair, const Example *example) {
    const Evidence *evidence = &pair->evidence;
    return pair->before->accuracy->coverage == COVERAGE_EXHAUSTIVE ||
           (evidence->same_inputs && evidence->outputs == OUTPUTS_SAME) ||
           (evidence->same_sample && !(example && case_was_hunted_at(pair->after, example)));
}

// False if the maximum is no larger than it was.
static bool check_maximum(CasePair *pair, const char *check, Figure before, Peak now) {
    double slack = pair->rule.slack[SLACK_ULP] + ULP_RESOLUTION;
    if (!grew(before, now.ulp, slack))
        return false;
    if (is_fair(pair, now.example)) {
        find_worse(pair, check, figure_text(before), figure_text(now.ulp))->example = now.example;
        return true;
    }
    const AccuracyRecord *earlier = pair->before->accuracy, *later = pair->after->accuracy;
    bool was_brief = earlier->coverage == COVERAGE_SEARCHED &&
                     later->coverage != COVERAGE_SAMPLED &&
                     earlier->inputs.value < later->inputs.value / 2;
    bool was_hunted = case_was_hunted_at(pair->before, &earlier->worst) && !was_brief;
    // With the same results on the whole sample, a slightly larger error is most likely an old one.
    bool is_tight = was_hunted && pair->evidence.outputs != OUTPUTS_SAME;
    double margin = fmax(before.value, 0.5) * (is_tight ? MARGIN_OVER_HUNT : MARGIN_OVER_SAMPLE);
    if (!pair->evidence.same_code && grew(before, now.ulp, slack + margin))
        pair_find(pair, EFFECT_WORSE, check,
                  "%s is %s, well above the %s that the baseline's %s found%s", check,
                  figure_text(now.ulp).text, figure_text(before).text,
                  was_hunted ? "hardest inputs" : "sample",
                  pair->evidence.outputs == OUTPUTS_SAME
                      ? "; if the old code gave that too, --update records it"
                      : "")
            ->example = now.example;
    else if (!pair->evidence.same_code) {
        pair->has_doubt = true;
        pair_find(pair, EFFECT_REMARK, check, "the baseline's maximum is only a lower bound");
    }
    return true;
}

static void check_maxima(CasePair *pair, const Limit *limit) {
    const AccuracyRecord *before = pair->before->accuracy, *after = pair->after->accuracy;
    Peak largest = find_unforgiven(pair, limit, (Peak){after->max_ulp, &after->worst});
    if (check_maximum(pair, "max_ulp", before->max_ulp, largest))
        return;
    if (before->faults[FAULT_OVERFLOWED].value > 0) {
        Peak finite = find_unforgiven(pair, limit, (Peak){after->max_finite_ulp, NULL});
        bool was_infinite = finite.example && case_has_fault_at(pair->before, FAULT_OVERFLOWED,
                                                                finite.example->arguments[0]);
        if (!was_infinite && check_maximum(pair, "max_finite_ulp", before->max_finite_ulp, finite))
            return;
    }
    if (accuracy_record_is_exact(after) && grew(after->max_ulp, before->max_ulp, ULP_RESOLUTION))
        find_better(pair, "max_ulp", figure_text(before->max_ulp), figure_text(after->max_ulp));
}

static void check_binades(CasePair *pair, const Limit *limit) {
    const BinadeRecord *worst = NULL;
    Figure worst_before = {0};
    unsigned count = 0;
    for (guint i = 0; i < pair->after->binades->len; i++) {
        const BinadeRecord *now = pair->after->binades->pdata[i];
        const BinadeRecord *then = case_find_overlap(pair->before, now);
        if (!then ||
            !grew(then->max_ulp, now->max_ulp, pair->rule.slack[SLACK_BINADE] + ULP_RESOLUTION) ||
            is_forgiven(pair, limit, now) || !is_fair(pair, &now->worst))
            continue;
        if (count++ == 0 ||
            now->max_ulp.value - then->max_ulp.value > worst->max_ulp.value - worst_before.value) {
            worst = now;
            worst_before = then->max_ulp;
        }
    }
    if (!worst)
        return;
    g_autofree char *others = g_strdup_printf(", the most of %u binades that got worse", count);
    pair_find(pair, EFFECT_WORSE, "binade",
              "for x in [%.4g, %.4g] the maximum grew from %s to %s ULP%s", worst->low_x,
              worst->high_x, figure_text(worst_before).text, figure_text(worst->max_ulp).text,
              count > 1 ? others : "")
        ->example = &worst->worst;
}

// Without binades, an error may have grown anywhere below the maximum.
static void check_brief(CasePair *pair) {
    bool was_brief = case_result_is_brief(pair->before);
    if ((!was_brief && !case_result_is_brief(pair->after)) || pair->evidence.same_code ||
        pair->evidence.outputs == OUTPUTS_SAME)
        return;
    if (pair->evidence.outputs == OUTPUTS_DIFFER && !isinf(pair->rule.slack[SLACK_BINADE]))
        pair_find(pair, EFFECT_WORSE, "brief",
                  "its results changed, and the %s has no rows in binades.csv to compare them by; "
                  "save it without --brief, or give --allow-binade inf to go by the other figures",
                  was_brief ? "baseline" : "current run");
    else
        pair_find(pair, EFFECT_REMARK, "brief", "no binades to compare");
}

// A binade's largest error in ULP may be within the absolute limit, and hide others that are not.
static void check_hidden_absolute(CasePair *pair, const Limit *limit) {
    for (guint i = 0; i < pair->after->binades->len; i++) {
        const BinadeRecord *now = pair->after->binades->pdata[i];
        const BinadeRecord *then = case_find_overlap(pair->before, now);
        if (then && count_newly_scored(pair, now) == 0 &&
            (is_within_absolute_limit(limit, &now->worst) ||
             is_within_absolute_limit(limit, &then->worst)) &&
            now->max_abs.value > absolute_limit(limit, &now->worst) &&
            grew(then->max_abs, now->max_abs, pair->rule.slack[SLACK_ABSOLUTE])) {
            pair_find(pair, EFFECT_WORSE, "max_abs",
                      "for x in [%.4g, %.4g] max_abs grew from %s to %s", now->low_x, now->high_x,
                      figure_text(then->max_abs).text, figure_text(now->max_abs).text);
            return;
        }
    }
}

static void check_absolute(CasePair *pair, const Limit *limit) {
    Figure before = pair->before->accuracy->max_abs, after = pair->after->accuracy->max_abs;
    const Example *example = &pair->after->accuracy->worst;
    bool is_new = false;
    for (guint i = 0; i < pair->after->binades->len; i++) {
        const BinadeRecord *now = pair->after->binades->pdata[i];
        if (now->max_abs.known && now->max_abs.value == after.value) {
            example = &now->worst;
            is_new = count_newly_scored(pair, now) > 0;
        }
    }
    if (!is_new && grew(before, after, pair->rule.slack[SLACK_ABSOLUTE])) {
        find_worse(pair, "max_abs", figure_text(before), figure_text(after))->example = example;
        return;
    }
    check_hidden_absolute(pair, limit);
    if (accuracy_record_is_exact(pair->after->accuracy) && grew(after, before, 0))
        find_better(pair, "max_abs", figure_text(before), figure_text(after));
}

// Among the binades whose outputs changed, the worst result of the one where most are newly
// misrounded. *excused is how many of all those may be results that were NaN or infinite.
static const Example *find_changed(const CasePair *pair, double *excused) {
    const Example *found = &pair->after->accuracy->worst;
    double most = -INFINITY;
    for (guint i = 0; i < pair->after->binades->len; i++) {
        const BinadeRecord *now = pair->after->binades->pdata[i];
        const BinadeRecord *then = case_find_overlap(pair->before, now);
        if (!then || !now->max_ulp.known || then->digest.value == now->digest.value)
            continue;
        double growth = (double)now->misrounded.value - (double)then->misrounded.value;
        *excused += CLAMP(growth, 0, (double)count_newly_scored(pair, now));
        if (growth > most) {
            most = growth;
            found = &now->worst;
        }
    }
    return found;
}

static void check_misrounded(CasePair *pair, const Example *example, double excused) {
    const AccuracyRecord *before = pair->before->accuracy, *after = pair->after->accuracy;
    double then = (double)before->misrounded.value, now = (double)after->misrounded.value;
    double percent = pair->rule.slack[SLACK_MISROUNDED];
    double allowed = isinf(percent) ? percent : then * percent / 100;
    bool was_swept = before->coverage == COVERAGE_EXHAUSTIVE;
    if (!before->misrounded.known || !after->misrounded.known ||
        !(was_swept || pair->evidence.same_sample))
        return;
    if (!was_swept && then > 0 && pair->evidence.outputs != OUTPUTS_SAME)
        allowed = fmax(allowed, CHANCE * sqrt(then + now));
    if (now - then > allowed + excused + pair->evidence.new_extras)
        find_worse(pair, "misrounded", count_text(before->misrounded),
                   count_text(after->misrounded))
            ->example = g_str_equal(example->got, example->want) ? NULL : example;
    else if (accuracy_record_is_exact(after) &&
             then - now > then * slack_names[SLACK_MISROUNDED].usual / 100)
        find_better(pair, "misrounded", count_text(before->misrounded),
                    count_text(after->misrounded));
}

// Whether results changed where any error is forgiven, which the means cannot leave out.
static bool has_forgiven_change(const CasePair *pair, const Limit *limit) {
    for (guint i = 0; i < pair->after->binades->len; i++) {
        const BinadeRecord *now = pair->after->binades->pdata[i];
        const BinadeRecord *then = case_find_overlap(pair->before, now);
        if (then && then->digest.value != now->digest.value &&
            (count_newly_scored(pair, now) > 0 || is_forgiven(pair, limit, now)))
            return true;
    }
    return false;
}

static void check_mean(CasePair *pair, const char *check, Figure before, Figure after,
                       double allowed, double notable, const Example *example) {
    // They have 5 digits, and at most 5 decimals.
    double growth = fabs(after.value) - fabs(before.value);
    double last_digit = fmax(1.1e-5, fmax(fabs(before.value), fabs(after.value)) * 1e-4);
    if (growth > allowed + last_digit)
        find_worse(pair, check, figure_text(before), figure_text(after))->example = example;
    else if (accuracy_record_is_exact(pair->after->accuracy) && -growth > notable + last_digit)
        find_better(pair, check, figure_text(before), figure_text(after));
}

static void check_means(CasePair *pair, const Limit *limit, const Example *example) {
    const AccuracyRecord *before = pair->before->accuracy, *after = pair->after->accuracy;
    if (!before->rms_ulp.known || !after->rms_ulp.known || !pair->evidence.same_inputs ||
        has_forgiven_change(pair, limit))
        return;
    double rms = before->rms_ulp.value, slack = pair->rule.slack[SLACK_ULP];
    if (before->coverage != COVERAGE_EXHAUSTIVE && pair->evidence.outputs != OUTPUTS_SAME)
        slack += CHANCE * rms / sqrt((double)MAX(before->scored.value, 1));
    double share = pair->rule.slack[SLACK_MISROUNDED] / 100;
    double usual = slack_names[SLACK_MISROUNDED].usual / 100;
    double bias = BIAS_ALLOWED * fmax(rms, 1);
    check_mean(pair, "rms_ulp", before->rms_ulp, after->rms_ulp,
               slack + (isinf(share) ? share : rms * share), rms * usual, example);
    check_mean(pair, "mean_ulp", before->mean_ulp, after->mean_ulp, slack + bias, bias, example);
}

void pair_check_errors(CasePair *pair) {
    const AccuracyRecord *before = pair->before->accuracy, *after = pair->after->accuracy;
    Bound bound = {0};
    const Limit *limit = &bound.limit;
    if (!bound_parse(before->bound, &bound, NULL))
        bound = (Bound){0};
    check_maxima(pair, limit);
    check_binades(pair, limit);
    check_brief(pair);
    if (limit->given && (limit->inside.absolute >= 0 || limit->outside.absolute >= 0) &&
        is_fair(pair, &after->worst))
        check_absolute(pair, limit);
    double excused = 0;
    const Example *changed = find_changed(pair, &excused);
    check_misrounded(pair, changed, excused);
    check_means(pair, limit, changed);
    if (pair->settings->exact && pair->evidence.outputs == OUTPUTS_DIFFER)
        pair_find(pair, EFFECT_WORSE, "digest", "the digest changed from %s to %s",
                  digest_text(before->digest).text, digest_text(after->digest).text)
            ->example = changed;
}
