// The gate's checks of speed: between timings of one configuration on one model of GPU, or else
// between estimates.
#include "harness/gate/pair.h"

#include <math.h>

// Below this time a launch measures the driver and the host more than the kernel, and differs from
// run to run by more than its own noise says.
#define SHORT_LAUNCH_US 20.0

// One figure of a configuration on both sides.
typedef struct Timed {
    const SpeedRecord *configuration;
    double before, after;
    double slowdown; // as a fraction of the baseline's time
    double noise;    // of both sides together
} Timed;

static char *configuration_key(const SpeedRecord *speed) {
    g_autofree char *range = g_ascii_strdown(speed->range, -1);
    return g_strjoin("\n", count_text(speed->size).text, count_text(speed->block).text,
                     count_text(speed->width).text, count_text(speed->groups).text, speed->fetch,
                     speed->tail, speed->load, speed->stride, speed->offset, range,
                     speed->in_place ? "in place" : "", speed->scalar_in_memory ? "memory" : "",
                     NULL);
}

// Adds nothing if either side lacks the figure.
static void add_timed(GArray *list, const SpeedRecord *before, const SpeedRecord *after,
                      bool of_cost) {
    Figure then = of_cost ? before->ps_per_eval : before->gb_per_s;
    Figure now = of_cost ? after->ps_per_eval : after->gb_per_s;
    Timed timed = {
        .configuration = after,
        .before = then.value,
        .after = now.value,
        .slowdown = (of_cost ? now.value / then.value : then.value / now.value) - 1,
        .noise = (of_cost && before->ps_noise.known ? before->ps_noise : before->noise).value +
                 (of_cost && after->ps_noise.known ? after->ps_noise : after->noise).value};
    if (then.known && now.known && !isnan(timed.slowdown))
        g_array_append_val(list, timed);
}

static bool is_short(const SpeedRecord *speed) {
    return speed->median_us.known && speed->median_us.value < SHORT_LAUNCH_US;
}

static int by_slowdown(const void *a, const void *b) {
    double first = ((const Timed *)a)->slowdown, second = ((const Timed *)b)->slowdown;
    return (first > second) - (first < second);
}

static bool is_beyond(const CasePair *pair, const Timed *timed, double change) {
    return change > pair->rule.slack[SLACK_SLOWDOWN] / 100 && change > timed->noise;
}

static void find_change(CasePair *pair, Effect effect, const Timed *timed, bool of_cost) {
    g_autofree char *where = speed_record_words(timed->configuration);
    pair_find(pair, effect, of_cost ? "ps_per_eval" : "bandwidth",
              "%s %g -> %g at %s: %.1f%% %s time, with %.1f%% noise",
              of_cost ? "ps_per_eval" : "gb_per_s", timed->before, timed->after, where,
              100 * fabs(timed->slowdown), effect == EFFECT_WORSE ? "more" : "less",
              100 * timed->noise)
        ->is_about_speed = true;
}

// With `each`, any one configuration can fail; otherwise the median speaks for all.
static void check_list(CasePair *pair, GArray *list, bool of_cost, bool each) {
    if (list->len == 0)
        return;
    pair->timings_compared = true;
    g_array_sort(list, by_slowdown);
    const Timed *median = &g_array_index(list, Timed, (list->len - 1) / 2), *worst = NULL;
    for (guint i = 0; i < list->len; i++) {
        const Timed *timed = &g_array_index(list, Timed, i);
        if ((each || timed == median) && is_beyond(pair, timed, timed->slowdown))
            worst = timed;
    }
    const char *name = of_cost ? "ps_per_eval" : "time";
    if (worst)
        find_change(pair, EFFECT_WORSE, worst, of_cost);
    else if (is_beyond(pair, median, -median->slowdown))
        find_change(pair, EFFECT_BETTER, median, of_cost);
    else
        pair_find(pair, EFFECT_REMARK, name, "%s %+.1f%%", name, 100 * median->slowdown);
}

// Wrong output is wrong on any device.
static void check_verified(CasePair *pair) {
    // A case that is only timed has an accuracy record just to say that its kernel crashed.
    const AccuracyRecord *crash = pair->after ? pair->after->accuracy : NULL;
    if (!pair->before->accuracy && crash && crash->status == VERDICT_FAIL &&
        crash->coverage == COVERAGE_NONE)
        pair_find(pair, EFFECT_WORSE, "kernel", "it could not be timed: %s", crash->note);
    const SpeedRecord *wrong = pair->after ? case_result_unverified(pair->after) : NULL;
    if (!wrong || case_result_unverified(pair->before))
        return;
    g_autofree char *where = speed_record_words(wrong);
    pair_find(pair, EFFECT_WORSE, "verified",
              "the kernel's output is newly wrong at %s: max_diff is %s", where,
              figure_text(wrong->max_diff).text)
        ->is_about_speed = true;
}

// Says why, where they cannot be compared.
static bool are_comparable(Comparison *comparison, const SpeedRecord *before,
                           const SpeedRecord *after) {
    if (!speed_record_on_gpu(before) || (after && !speed_record_on_gpu(after)))
        comparison_note(comparison,
                        "timings are not compared: those of the CPU device say nothing of a GPU");
    else if (!after)
        comparison_note(comparison,
                        "timings are not compared: the baseline's are from %s, and "
                        "the current run has none from that device",
                        before->device);
    else if (g_ascii_strcasecmp(before->device, after->device) != 0)
        comparison_note(comparison,
                        "timings are not compared: they are from different devices, %s and %s",
                        before->device, after->device);
    else
        return true;
    return false;
}

static void check_timings(CasePair *pair, const GPtrArray *before, const GPtrArray *after) {
    g_autoptr(GHashTable) current = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < after->len; i++)
        g_hash_table_insert(current, configuration_key(after->pdata[i]), after->pdata[i]);
    g_autoptr(GArray) long_launches = g_array_new(false, false, sizeof(Timed));
    g_autoptr(GArray) short_launches = g_array_new(false, false, sizeof(Timed));
    g_autoptr(GArray) costs = g_array_new(false, false, sizeof(Timed));
    guint unmatched = 0;
    for (guint i = 0; i < before->len; i++) {
        const SpeedRecord *then = before->pdata[i];
        g_autofree char *key = configuration_key(then);
        const SpeedRecord *now = g_hash_table_lookup(current, key);
        unmatched += !now;
        if (!now)
            continue;
        add_timed(is_short(then) && is_short(now) ? short_launches : long_launches, then, now,
                  false);
        add_timed(costs, then, now, true);
        if (now->throttled)
            comparison_note(pair->comparison, "the GPU's clock was throttled during this run");
    }
    if (unmatched > 0)
        comparison_note(pair->comparison,
                        "%s: %u of the baseline's %u timed configurations were not timed again",
                        pair->before->key, unmatched, before->len);
    bool any_long = long_launches->len > 0;
    check_list(pair, any_long ? long_launches : short_launches, false, any_long);
    check_list(pair, costs, true, true);
}

// An estimate has no noise. A case may have one and no other result.
static void check_estimates(CasePair *pair) {
    const CaseResult *after = result_set_find(pair->comparison->current, pair->before->key);
    Figure then = pair->before->record.estimated_ps, now = after->record.estimated_ps;
    if (!then.known) {
        if (pair->before->speed->len > 0 &&
            !g_str_equal(pair->before->record.ptx_sha256, after->record.ptx_sha256))
            comparison_note(pair->comparison,
                            "%s: its code changed and may be slower; the baseline has no estimate "
                            "of its cost, so only timings from one model of GPU can tell",
                            pair->before->key);
        return;
    }
    if (!now.known || !case_records_time_alike(&pair->before->record, &after->record)) {
        pair_find(pair, EFFECT_REMARK, "estimated_ps", "cost not compared: %s",
                  now.known ? "it was estimated for other inputs" : "there is no new estimate");
        return;
    }
    pair->timings_compared = true;
    pair->estimate_changed = now.value != then.value;
    comparison_note(pair->comparison,
                    "cost is judged by its estimate, from counts of instructions");
    Timed timed = {.slowdown = now.value / then.value - 1};
    Effect effect = is_beyond(pair, &timed, timed.slowdown)    ? EFFECT_WORSE
                    : is_beyond(pair, &timed, -timed.slowdown) ? EFFECT_BETTER
                                                               : EFFECT_REMARK;
    if (pair->estimate_changed)
        pair_find(pair, effect, "estimated_ps", "estimated_ps %g -> %g: %.1f%% %s time", then.value,
                  now.value, 100 * fabs(timed.slowdown), timed.slowdown > 0 ? "more" : "less")
            ->is_about_speed = effect != EFFECT_REMARK;
}

void pair_check_speed(CasePair *pair) {
    const GPtrArray *before = pair->before->speed, *after = pair->after ? pair->after->speed : NULL;
    const SpeedRecord *first = after && after->len ? after->pdata[0] : NULL;
    check_verified(pair);
    if (before->len > 0 && are_comparable(pair->comparison, before->pdata[0], first) && after)
        check_timings(pair, before, after);
    if (!pair->timings_compared)
        check_estimates(pair);
}
