// Pairs the cases of two runs, and turns each one's findings into its verdict.
#include "harness/gate/pair.h"

#include <string.h>

GateSettings gate_settings(void) {
    GateSettings settings = {0};
    for (Slack slack = 0; slack < SLACKS; slack++)
        settings.slack[slack] = slack_names[slack].usual;
    return settings;
}

static void finding_free(void *finding) {
    g_free(((GateFinding *)finding)->text);
    g_free(finding);
}

static void case_change_free(void *change) {
    g_ptr_array_unref(((CaseChange *)change)->findings);
    g_free(change);
}

void comparison_free(Comparison *comparison) {
    if (!comparison)
        return;
    g_ptr_array_unref(comparison->cases);
    g_ptr_array_unref(comparison->notes);
    g_free(comparison);
}

GateFinding *pair_find(CasePair *pair, Effect effect, const char *check, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    GateFinding *finding = g_new(GateFinding, 1);
    *finding = (GateFinding){
        .effect = effect, .check = check, .text = g_strdup_vprintf(format, arguments)};
    va_end(arguments);
    g_ptr_array_add(pair->change->findings, finding);
    return finding;
}

void comparison_note(Comparison *comparison, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!g_ptr_array_find_with_equal_func(comparison->notes, note, g_str_equal, NULL))
        g_ptr_array_add(comparison->notes, g_steal_pointer(&note));
}

static bool has_effect(const CaseChange *change, Effect effect) {
    for (guint i = 0; i < change->findings->len; i++)
        if (((const GateFinding *)change->findings->pdata[i])->effect == effect)
            return true;
    return false;
}

static void hint_at_cost(CasePair *pair) {
    Count before = pair->before->record.ptx_instructions;
    Count after = pair->after ? pair->after->record.ptx_instructions : before;
    if (!pair->timings_compared && before.known && after.known && before.value != after.value)
        pair_find(pair, EFFECT_REMARK, "ptx", "PTX instructions %s -> %s", count_text(before).text,
                  count_text(after).text);
}

// Whether the case passes only because its thresholds were loosened.
static bool is_let_off(const CasePair *pair) {
    g_autoptr(GPtrArray) findings = g_ptr_array_new_with_free_func(finding_free);
    CaseChange change = {.findings = findings};
    CasePair strict = {.comparison = pair->comparison,
                       .settings = pair->settings,
                       .change = &change,
                       .before = pair->before,
                       .after = pair->after};
    for (Slack slack = 0; slack < SLACKS; slack++)
        strict.rule.slack[slack] = slack_names[slack].usual;
    pair_check_speed(&strict);
    return (!pair->before->accuracy || pair_check_accuracy(&strict, NULL)) &&
           has_effect(&change, EFFECT_WORSE);
}

static Change conclude(const CasePair *pair) {
    const Evidence *evidence = &pair->evidence;
    if (has_effect(pair->change, EFFECT_WORSE))
        return CHANGE_WORSE;
    if (is_let_off(pair))
        return CHANGE_TOLERATED;
    if (has_effect(pair->change, EFFECT_BETTER))
        return CHANGE_IMPROVED;
    if (pair->estimate_changed)
        return CHANGE_TOLERATED;
    if (!pair->before->accuracy && !pair->timings_compared)
        return pair->after && pair->after->accuracy ? CHANGE_NEW : CHANGE_NOT_COMPARED;
    if (!pair->before->accuracy)
        return CHANGE_NOT_WORSE;
    bool was_swept = pair->before->accuracy->coverage == COVERAGE_EXHAUSTIVE;
    // The same code that was asked to be tried again, on fewer inputs, is judged by those.
    if (was_swept ? evidence->outputs == OUTPUTS_SAME : evidence->same_code)
        return CHANGE_IDENTICAL;
    return evidence->outputs == OUTPUTS_DIFFER || pair->has_doubt ? CHANGE_TOLERATED
                                                                  : CHANGE_NOT_WORSE;
}

// Timings that were planned and are not there were lost, unless a whole repeat left them out.
static bool is_missing(const CasePair *pair) {
    const ResultSet *current = pair->comparison->current;
    const CaseResult *planned = result_set_find(current, pair->before->key);
    bool left_out =
        (pair->settings->repeated || result_set_is_repeat(current)) && !*current->run.incomplete;
    return !planned || (pair->before->accuracy && !planned->accuracy) ||
           (pair->before->speed->len && !planned->speed->len && !left_out &&
            measure_times(planned->record.measure));
}

bool case_change_can_be_accepted(const CaseChange *change) {
    for (guint i = 0; i < change->findings->len; i++) {
        const GateFinding *finding = change->findings->pdata[i];
        if (finding->effect == EFFECT_WORSE && finding->is_about_speed)
            return false;
    }
    return change_fails(change->change);
}

// A missing case and a new one that differ only in letter case were most likely retyped.
static bool check_spelling(const CasePair *pair, GError **error) {
    const GPtrArray *cases = pair->comparison->current->cases;
    for (guint i = 0; i < cases->len; i++) {
        const char *key = ((const CaseResult *)cases->pdata[i])->key;
        if (g_ascii_strcasecmp(key, pair->before->key) == 0 &&
            !result_set_find(pair->comparison->baseline, key))
            return error_set(error, ERROR_INPUT,
                             "%s: %s differs from the current run's %s only in letter case; spell "
                             "the two alike",
                             pair->before->origin, pair->before->key, key);
    }
    return true;
}

static void note_processor(const CasePair *pair) {
    const char *before = pair->before->record.processor, *after = pair->after->record.processor;
    if (*before && *after && !g_str_equal(before, after))
        comparison_note(pair->comparison,
                        "the baseline's library ran on %s, and this one on %s; a host library may "
                        "give other results on another processor",
                        before, after);
}

static void note_platform(const CasePair *pair) {
    const char *before = pair->before->record.platform, *after = pair->after->record.platform;
    if (!g_str_equal(before, after))
        comparison_note(pair->comparison,
                        "the baseline ran %s%s, and this one %s%s; the functions are another "
                        "platform's or version's",
                        *before ? "on " : "without OpenCL", before,
                        *after ? "on " : "without OpenCL", after);
}

static bool judge(CasePair *pair, GHashTable *used_rules, GError **error) {
    CaseChange *change = pair->change;
    bool missing = is_missing(pair);
    memcpy(pair->rule.slack, pair->settings->slack, sizeof pair->rule.slack);
    if (pair->settings->rules)
        rules_apply(pair->settings->rules, &pair->before->record,
                    missing ? NULL : result_set_find(pair->comparison->current, pair->before->key),
                    &pair->rule, used_rules);
    if (missing) {
        if (!pair->rule.reason && !check_spelling(pair, error))
            return false;
        pair_find(pair, EFFECT_WORSE, "missing", "%s missing from the current results",
                  !pair->after            ? "it is"
                  : pair->after->accuracy ? "its timings are"
                                          : "its accuracy is");
        change->change = CHANGE_MISSING;
    } else {
        if (pair->before->accuracy && !pair_check_accuracy(pair, error))
            return false;
        pair_check_speed(pair);
        if (pair->after) {
            note_processor(pair);
            note_platform(pair);
        }
        hint_at_cost(pair);
        change->change = conclude(pair);
    }
    if (pair->rule.reason && case_change_can_be_accepted(change)) {
        change->change = CHANGE_ACCEPTED;
        pair_find(pair, EFFECT_REMARK, "accepted", "accepted: %s", pair->rule.reason);
    }
    return true;
}

static const CaseResult *find_measured(const ResultSet *set, const char *key) {
    const CaseResult *result = result_set_find(set, key);
    return case_result_measured(result) ? result : NULL;
}

static CasePair begin_pair(Comparison *comparison, const GateSettings *settings,
                           const CaseResult *named) {
    CaseChange *change = g_new(CaseChange, 1);
    *change = (CaseChange){.change = CHANGE_NEW,
                           .named = named,
                           .before = find_measured(comparison->baseline, named->key),
                           .after = find_measured(comparison->current, named->key),
                           .findings = g_ptr_array_new_with_free_func(finding_free)};
    g_ptr_array_add(comparison->cases, change);
    return (CasePair){.comparison = comparison,
                      .settings = settings,
                      .change = change,
                      .before = change->before,
                      .after = change->after};
}

static void add_new_cases(Comparison *comparison, const GateSettings *settings) {
    for (guint i = 0; i < comparison->current->cases->len; i++) {
        const CaseResult *result = comparison->current->cases->pdata[i];
        if (!case_result_measured(result) || find_measured(comparison->baseline, result->key))
            continue;
        CasePair pair = begin_pair(comparison, settings, result);
        if (case_result_fails(result))
            pair_find(&pair, EFFECT_REMARK, "bound", "fails its bound");
    }
}

static void note_unused_rules(Comparison *comparison, const Rules *rules, GHashTable *used) {
    for (guint i = 0; rules && i < rules->len; i++)
        if (!g_hash_table_contains(used, rules->pdata[i]))
            comparison_note(comparison, "%s: this rule applied to no case",
                            ((const Rule *)rules->pdata[i])->origin);
}

// Whether a list such as "1/2 2/2" has every shard of some split.
static bool has_whole_split(const char *shards) {
    g_auto(GStrv) present = g_strsplit(shards, " ", -1);
    for (const char *slash = shards; (slash = strchr(slash, '/')); slash++) {
        guint64 count = g_ascii_strtoull(slash + 1, NULL, 10), found = 0;
        for (char name[48]; found < count; found++) {
            g_snprintf(name, sizeof name, "%" G_GUINT64_FORMAT "/%" G_GUINT64_FORMAT, found + 1,
                       count);
            if (!g_strv_contains((const char *const *)present, name))
                break;
        }
        if (found == count)
            return true;
    }
    return false;
}

bool gate_check_baseline(const ResultSet *baseline, const char *shard, GError **error) {
    const char *shards = baseline->run.shard;
    if (*baseline->run.incomplete)
        return error_set(error, ERROR_INPUT,
                         "the baseline is not whole, since its run stopped early (%s); measure it "
                         "again",
                         baseline->run.incomplete);
    if (strchr(shards, '/') && !has_whole_split(shards) && !g_str_equal(shards, shard))
        return error_set(error, ERROR_INPUT,
                         "the baseline is not whole: it holds only some of a run's shards (%s); "
                         "name each with --baseline, or the folder that holds them all",
                         shards);
    return true;
}

static int by_change(const void *a, const void *b) {
    return (int)(*(CaseChange *const *)a)->change - (int)(*(CaseChange *const *)b)->change;
}

// A gate that compared nothing does not pass, unless it is a shard that had nothing to do.
static bool check_substance(Comparison *comparison, bool compared, GError **error) {
    if (compared || (comparison->cases->len == 0 && *comparison->current->run.shard))
        return true;
    if (comparison->cases->len == comparison->counts[CHANGE_NEW] && !comparison->notes->len)
        return error_set(error, ERROR_INPUT, "the baseline holds no case, so nothing was compared");
    if (!comparison_fails(comparison))
        return error_set(error, ERROR_INPUT, "the gate has nothing to go by (%s)",
                         comparison->notes->len ? (char *)comparison->notes->pdata[0]
                                                : "the two runs have no case in common");
    if (comparison->counts[CHANGE_NEW] > 0)
        comparison_note(comparison, "the two runs have no case in common");
    return true;
}

static bool compare_cases(Comparison *comparison, const GateSettings *settings, GError **error) {
    g_autoptr(GHashTable) used_rules = g_hash_table_new(NULL, NULL);
    bool compared = false;
    for (guint i = 0; i < comparison->baseline->cases->len; i++) {
        const CaseResult *result = comparison->baseline->cases->pdata[i];
        if (!case_result_measured(result))
            continue;
        CasePair pair = begin_pair(comparison, settings, result);
        if (!judge(&pair, used_rules, error))
            return false;
        compared |=
            (result->accuracy && pair.after && pair.after->accuracy) || pair.timings_compared;
    }
    add_new_cases(comparison, settings);
    g_ptr_array_sort(comparison->cases, by_change);
    for (guint i = 0; i < comparison->cases->len; i++)
        comparison->counts[((CaseChange *)comparison->cases->pdata[i])->change]++;
    if (!check_substance(comparison, compared, error))
        return false;
    if (!*comparison->current->run.shard)
        note_unused_rules(comparison, settings->rules, used_rules);
    if (*comparison->current->run.incomplete)
        comparison_note(comparison, "the current run stopped early: %s",
                        comparison->current->run.incomplete);
    return true;
}

Comparison *gate_compare(const ResultSet *baseline, const ResultSet *current,
                         const GateSettings *settings, GError **error) {
    g_autoptr(Comparison) comparison = g_new(Comparison, 1);
    *comparison = (Comparison){.baseline = baseline,
                               .current = current,
                               .cases = g_ptr_array_new_with_free_func(case_change_free),
                               .notes = g_ptr_array_new_with_free_func(g_free)};
    return gate_check_baseline(baseline, current->run.shard, error) &&
                   compare_cases(comparison, settings, error)
               ? g_steal_pointer(&comparison)
               : NULL;
}

bool change_fails(Change change) {
    return change == CHANGE_WORSE || change == CHANGE_MISSING;
}

bool comparison_fails(const Comparison *comparison) {
    return comparison->counts[CHANGE_WORSE] + comparison->counts[CHANGE_MISSING] > 0;
}
