// Pairs the cases of two runs, and turns each one's findings into its verdict.
#include "harness/gate/private.h"

#include <math.h>
#include <string.h>

GateSettings gate_settings(void) {
    GateSettings settings = {0};
    for (Slack slack = 0; slack < SLACKS; slack++)
        settings.slack[slack] = slack_names[slack].usual;
    return settings;
}

static void finding_free(void *data) {
    GateFinding *finding = data;
    g_free(finding->text);
    g_free(finding->example);
    g_free(finding->command);
    g_free(finding);
}

static void case_change_free(void *change) {
    g_ptr_array_unref(((CaseChange *)change)->findings);
    g_free(change);
}

void comparison_free(Comparison *comparison) {
    if (!comparison)
        return;
    case_index_free(comparison->baseline);
    case_index_free(comparison->current);
    g_ptr_array_unref(comparison->cases);
    g_ptr_array_unref(comparison->notes);
    g_free(comparison);
}

GateFinding *trial_find(CaseComparison *trial, Effect effect, const char *check, const char *format,
                        ...) {
    va_list arguments;
    va_start(arguments, format);
    GateFinding *finding = g_new(GateFinding, 1);
    *finding = (GateFinding){
        .effect = effect, .check = check, .text = g_strdup_vprintf(format, arguments)};
    va_end(arguments);
    g_ptr_array_add(trial->change->findings, finding);
    return finding;
}

void gate_describe_example(const Row *row, const char *prefix, const Row *case_row,
                           const Reproducer *reproducer, char **example, char **command) {
    g_autofree char *at = results_input(row, prefix);
    if (!*at)
        return;
    GString *text = g_string_new("at");
    g_auto(GStrv) values = g_strsplit(at, ",", 3);
    for (int i = 0; values[i]; i++) {
        g_string_append_printf(text, "%s %c = %s", i ? "," : "", 'x' + i, values[i]);
        if (strchr(values[i], 'p'))
            g_string_append_printf(text, " (%.7g)", g_ascii_strtod(values[i], NULL));
    }
    g_string_append_printf(text, ": got %s, want %s", row_get(row, "got"), row_get(row, "want"));
    *example = g_string_free(text, false);
    if (case_row && reproducer->line)
        *command = reproducer->line(case_row, reproducer->library, at);
}

void trial_show(const CaseComparison *trial, GateFinding *finding, const Row *row,
                const char *prefix) {
    if (row)
        gate_describe_example(row, prefix,
                              case_row(trial->comparison->current, FILE_CASES, trial->key),
                              &trial->settings->reproducer, &finding->example, &finding->command);
}

void comparison_note(Comparison *comparison, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!g_ptr_array_find_with_equal_func(comparison->notes, note, g_str_equal, NULL))
        g_ptr_array_add(comparison->notes, g_steal_pointer(&note));
}

bool gate_read_figure(const Row *row, const char *column, double *value, GError **error) {
    const char *text = row_get(row, column), *exponent = strchr(text, 'E');
    if (!row_number(row, column, value, error))
        return false;
    // We write a small e, and spreadsheets save what they show: 1.23E+07.
    if (exponent && exponent - text <= 4 && strpbrk(text, ".,"))
        return row_refuse(row, column,
                          "which a spreadsheet has cut to three digits; restore the "
                          "file, or import the column as text",
                          error);
    return (isfinite(*value) && *value >= 0) ||
           row_refuse(row, column, "but it must be finite and 0 or more", error);
}

static bool has_effect(const CaseChange *change, Effect effect) {
    for (guint i = 0; i < change->findings->len; i++)
        if (((const GateFinding *)change->findings->pdata[i])->effect == effect)
            return true;
    return false;
}

static void hint_at_cost(CaseComparison *trial) {
    const char *column = "ptx_instructions";
    const char *before = case_cell(trial->comparison->baseline, FILE_CASES, trial->key, column);
    const char *after = case_cell(trial->comparison->current, FILE_CASES, trial->key, column);
    if (!trial->timings_compared && *before && *after && !g_str_equal(before, after))
        trial_find(trial, EFFECT_REMARK, "ptx", "PTX instructions %s -> %s", before, after);
}

static Change conclude(const CaseComparison *trial) {
    const CaseChange *change = trial->change;
    if (has_effect(change, EFFECT_WORSE))
        return CHANGE_WORSE;
    if (has_effect(change, EFFECT_BETTER))
        return CHANGE_IMPROVED;
    if (!change->before && !trial->timings_compared)
        return change->after ? CHANGE_NEW : CHANGE_NOT_COMPARED;
    if (trial->same_outputs)
        return CHANGE_IDENTICAL;
    bool has_digests = change->before && !row_is_empty(change->before, "digest");
    return has_digests && trial->shortcut != SHORTCUT_RETRIED ? CHANGE_TOLERATED : CHANGE_NOT_WORSE;
}

// A case that was planned to be timed and has no timings was lost, unless a whole repeat left them
// out.
static bool is_missing(const CaseComparison *trial) {
    const CaseIndex *baseline = trial->comparison->baseline, *current = trial->comparison->current;
    bool planned = case_row(current, FILE_CASES, trial->key);
    bool left_out = trial->settings->shortcuts && !*results_run(current->results, "incomplete");
    bool lost_timings = !left_out && case_row(baseline, FILE_SPEED, trial->key) &&
                        !case_row(current, FILE_SPEED, trial->key) &&
                        strstr(case_cell(current, FILE_CASES, trial->key, "measure"), "speed");
    return lost_timings || (trial->change->before && !trial->change->after) ||
           (!planned && !case_measured(current, trial->key));
}

// An accepted digest says nothing about speed.
static bool is_accepted(const CaseComparison *trial) {
    for (guint i = 0; i < trial->change->findings->len; i++) {
        const GateFinding *finding = trial->change->findings->pdata[i];
        if (finding->effect == EFFECT_WORSE && finding->is_about_speed)
            return false;
    }
    return trial->rule.reason && change_fails(trial->change->change);
}

// A missing case and a new one that differ only in letter case were most likely retyped.
static bool check_spelling(const CaseComparison *trial, GError **error) {
    const GPtrArray *keys = trial->comparison->current->keys;
    for (guint i = 0; i < keys->len; i++)
        if (g_ascii_strcasecmp(keys->pdata[i], trial->key) == 0 &&
            !case_measured(trial->comparison->baseline, keys->pdata[i]))
            return error_set(error, ERROR_INPUT,
                             "%s: %s differs from the current run's %s only in letter case; spell "
                             "the two alike",
                             row_origin(trial->change->measured), trial->key,
                             (const char *)keys->pdata[i]);
    return true;
}

static bool judge(CaseComparison *trial, GHashTable *used_rules, GError **error) {
    CaseChange *change = trial->change;
    bool missing = is_missing(trial);
    const char *state = missing ? "missing" : change->after ? row_get(change->after, "digest") : "";
    memcpy(trial->rule.slack, trial->settings->slack, sizeof trial->rule.slack);
    if (trial->settings->rules)
        gate_rules_apply(trial->settings->rules, change->measured, state, &trial->rule, used_rules);
    if (missing) {
        if (!trial->rule.reason && !check_spelling(trial, error))
            return false;
        bool only_timings = change->after;
        trial_find(trial, EFFECT_WORSE, "missing", "%s missing from the current results",
                   only_timings ? "its timings are" : "it is");
        change->change = CHANGE_MISSING;
    } else {
        if ((change->before && !gate_check_accuracy(trial, error)) ||
            !gate_check_speed(trial, error))
            return false;
        hint_at_cost(trial);
        change->change = conclude(trial);
    }
    if (is_accepted(trial)) {
        change->change = CHANGE_ACCEPTED;
        trial_find(trial, EFFECT_REMARK, "accepted", "accepted: %s", trial->rule.reason);
    }
    return true;
}

static CaseComparison begin_trial(Comparison *comparison, const GateSettings *settings,
                                  const char *key) {
    const Row *measured = case_measured(comparison->baseline, key);
    CaseChange *change = g_new(CaseChange, 1);
    *change =
        (CaseChange){.key = key,
                     .change = CHANGE_NEW,
                     .measured = measured ? measured : case_measured(comparison->current, key),
                     .before = case_row(comparison->baseline, FILE_ACCURACY, key),
                     .after = case_row(comparison->current, FILE_ACCURACY, key),
                     .findings = g_ptr_array_new_with_free_func(finding_free)};
    g_ptr_array_add(comparison->cases, change);
    void *shortcut = settings->shortcuts ? g_hash_table_lookup(settings->shortcuts, key) : NULL;
    return (CaseComparison){.comparison = comparison,
                            .settings = settings,
                            .key = key,
                            .change = change,
                            .shortcut = (Shortcut)GPOINTER_TO_INT(shortcut)};
}

static void add_new_cases(Comparison *comparison, const GateSettings *settings) {
    for (guint i = 0; i < comparison->current->keys->len; i++) {
        const char *key = comparison->current->keys->pdata[i];
        if (case_measured(comparison->baseline, key))
            continue;
        CaseComparison trial = begin_trial(comparison, settings, key);
        if (trial.change->after && row_is(trial.change->after, "status", "fail"))
            trial_find(&trial, EFFECT_REMARK, "bound", "fails its bound");
    }
}

static void note_unused_rules(Comparison *comparison, const Table *rules, GHashTable *used) {
    for (size_t i = 0; rules && i < table_count(rules); i++)
        if (!g_hash_table_contains(used, table_row(rules, i)))
            comparison_note(comparison, "%s: this rule applied to no case",
                            row_origin(table_row(rules, i)));
}

static void note_early_stop(Comparison *comparison, const char *run, const CaseIndex *side) {
    const char *incomplete = results_run(side->results, "incomplete");
    if (*incomplete)
        comparison_note(comparison, "the %s run stopped early: %s", run, incomplete);
}

// The cases that a baseline lacks look new, and pass.
static void note_partial_runs(Comparison *comparison) {
    note_early_stop(comparison, "baseline's", comparison->baseline);
    note_early_stop(comparison, "current", comparison->current);
    const char *shards = results_run(comparison->baseline->results, "shard");
    const char *slash = strchr(shards, '/');
    g_auto(GStrv) present = g_strsplit(shards, " ", -1);
    if (slash && g_strv_length(present) < g_ascii_strtoull(slash + 1, NULL, 10))
        comparison_note(comparison, "the baseline holds only some of a run's shards: %s", shards);
}

static int by_change(const void *a, const void *b) {
    return (int)(*(CaseChange *const *)a)->change - (int)(*(CaseChange *const *)b)->change;
}

static bool compare_cases(Comparison *comparison, const GateSettings *settings, GError **error) {
    if (comparison->baseline->keys->len == 0)
        return error_set(error, ERROR_INPUT, "the baseline holds no case, so nothing was compared");
    g_autoptr(GHashTable) used_rules = g_hash_table_new(NULL, NULL);
    bool compared = false;
    for (guint i = 0; i < comparison->baseline->keys->len; i++) {
        CaseComparison trial =
            begin_trial(comparison, settings, comparison->baseline->keys->pdata[i]);
        if (!judge(&trial, used_rules, error))
            return false;
        compared |= (trial.change->before && trial.change->after) || trial.timings_compared;
    }
    add_new_cases(comparison, settings);
    g_ptr_array_sort(comparison->cases, by_change);
    for (guint i = 0; i < comparison->cases->len; i++)
        comparison->counts[((CaseChange *)comparison->cases->pdata[i])->change]++;
    if (!compared && !comparison_fails(comparison))
        return error_set(error, ERROR_INPUT, "the gate has nothing to go by (%s)",
                         comparison->notes->len ? (char *)comparison->notes->pdata[0]
                                                : "the two runs have no case in common");
    if (!compared && comparison->counts[CHANGE_NEW] > 0)
        comparison_note(comparison, "the two runs have no case in common; if they are shards of "
                                    "one baseline, name each with --baseline");
    note_unused_rules(comparison, settings->rules, used_rules);
    note_partial_runs(comparison);
    return true;
}

Comparison *gate_compare(const Results *baseline, const Results *current,
                         const GateSettings *settings, GError **error) {
    g_autoptr(Comparison) comparison = g_new(Comparison, 1);
    *comparison = (Comparison){.baseline = case_index_new(baseline),
                               .current = case_index_new(current),
                               .cases = g_ptr_array_new_with_free_func(case_change_free),
                               .notes = g_ptr_array_new_with_free_func(g_free)};
    return compare_cases(comparison, settings, error) ? g_steal_pointer(&comparison) : NULL;
}

bool change_fails(Change change) {
    return change == CHANGE_WORSE || change == CHANGE_MISSING;
}

bool comparison_fails(const Comparison *comparison) {
    return comparison->counts[CHANGE_WORSE] + comparison->counts[CHANGE_MISSING] > 0;
}
