// The gate's checks of accuracy. Figures are compared even where the digests are equal, since a
// baseline's may have been edited on purpose.
#include "harness/gate/private.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

// Maxima are resolved to this many ULP.
#define RESOLUTION 0x1p-20

static const char *const fault_columns[] = {"wrong_nan", "wrong_inf", "wrong_zero_sign",
                                            "overflowed"};
enum { FAULT_COLUMNS = G_N_ELEMENTS(fault_columns) };

// The numbers of an accuracy row. A maximum is negative where nothing was scored.
typedef struct Measured {
    const Row *row;
    bool settled;
    bool searched; // it has no digest, and its counts are lower bounds
    uint64_t inputs, digest, misrounded, faults[FAULT_COLUMNS];
    double max_ulp, max_finite_ulp;
} Measured;

// A row of binades.csv or faults.csv.
typedef struct RangeFigure {
    const Row *row;
    double low, high, max_ulp;
} RangeFigure;

static bool read_maximum(const Row *row, const char *column, double *value, GError **error) {
    *value = -1;
    return row_is_empty(row, column) || gate_read_figure(row, column, value, error);
}

static bool read_measured(const Row *row, Measured *measured, GError **error) {
    static const char *const statuses[] = {"pass", "fail", "unbounded", "skipped", NULL};
    bool excused = !row_is_empty(row, "note") || row_is(row, "status", "skipped");
    *measured = (Measured){.row = row,
                           .settled = !excused || !row_is_empty(row, "wrong_nan"),
                           .searched = row_is(row, "coverage", "searched")};
    if (!g_strv_contains(statuses, row_get(row, "status")))
        return row_refuse(row, "status", "not pass, fail, unbounded or skipped", error);
    if (!row_count(row, "inputs", &measured->inputs, error) ||
        (!measured->searched && !row_digest(row, "digest", &measured->digest, error)))
        return false;
    if (!measured->settled)
        return true;
    for (size_t i = 0; i < FAULT_COLUMNS; i++)
        if (!row_count(row, fault_columns[i], &measured->faults[i], error))
            return false;
    if (row_is_empty(row, "max_ulp") && row_number_or(row, "scored", 0) > 0)
        return row_refuse(row, "max_ulp", "", error);
    return (measured->searched || row_count(row, "misrounded", &measured->misrounded, error)) &&
           read_maximum(row, "max_ulp", &measured->max_ulp, error) &&
           read_maximum(row, "max_finite_ulp", &measured->max_finite_ulp, error);
}

// Whether `to` is above `from` by more than the slack and the last of 7 printed digits.
static bool grew(double from, double to, double slack) {
    double last_digit = to > 0 ? pow(10, floor(log10(to)) - 6) : 0;
    return from >= 0 && to - from > slack + 1.001 * last_digit;
}

// A finding is only an improvement if the baseline's inputs were all tried.
static void find_better(CaseComparison *trial, const char *column) {
    if (trial->shortcut != SHORTCUT_RETRIED)
        trial_find(trial, EFFECT_BETTER, column, "%s %s -> %s", column,
                   row_get(trial->change->before, column), row_get(trial->change->after, column));
}

static GateFinding *find_worse(CaseComparison *trial, const char *column) {
    return trial_find(trial, EFFECT_WORSE, column, "%s grew from %s to %s", column,
                      row_get(trial->change->before, column),
                      row_get(trial->change->after, column));
}

// The current binade whose cell in `column` is `text`, or NULL.
static const Row *find_binade(const CaseComparison *trial, const char *column, const char *text) {
    const GPtrArray *rows = case_rows(trial->comparison->current, FILE_BINADES, trial->key);
    for (guint i = 0; i < rows->len; i++)
        if (row_is(rows->pdata[i], column, text))
            return rows->pdata[i];
    return NULL;
}

static void check_maxima(CaseComparison *trial, const Measured *before, const Measured *after) {
    double slack = trial->rule.slack[SLACK_ULP] + RESOLUTION;
    bool any_overflow =
        before->max_finite_ulp != before->max_ulp && !row_is(before->row, "overflowed", "0");
    if (grew(before->max_ulp, after->max_ulp, slack))
        trial_show(trial, find_worse(trial, "max_ulp"), after->row, "worst_");
    else if (any_overflow && grew(before->max_finite_ulp, after->max_finite_ulp, slack))
        trial_show(trial, find_worse(trial, "max_finite_ulp"),
                   find_binade(trial, "max_ulp", row_get(after->row, "max_finite_ulp")), "worst_");
    else if (grew(after->max_ulp, before->max_ulp, RESOLUTION))
        find_better(trial, "max_ulp");
}

static bool check_absolute(CaseComparison *trial, GError **error) {
    double before, after;
    if (!read_maximum(trial->change->before, "max_abs", &before, error) ||
        !read_maximum(trial->change->after, "max_abs", &after, error))
        return false;
    if (grew(before, after, trial->rule.slack[SLACK_ABSOLUTE]))
        trial_show(trial, find_worse(trial, "max_abs"), trial->change->after, "worst_");
    else if (grew(after, before, 0))
        find_better(trial, "max_abs");
    return true;
}

static GArray *read_stretches(const CaseIndex *index, FileKind kind, const char *key,
                              GError **error) {
    g_autoptr(GArray) stretches = g_array_new(false, false, sizeof(RangeFigure));
    const GPtrArray *rows = case_rows(index, kind, key);
    for (guint i = 0; i < rows->len; i++) {
        RangeFigure stretch = {.row = rows->pdata[i]};
        if (!row_number(stretch.row, "low_x", &stretch.low, error) ||
            !row_number(stretch.row, "high_x", &stretch.high, error) ||
            !read_maximum(stretch.row, "max_ulp", &stretch.max_ulp, error))
            return NULL;
        g_array_append_val(stretches, stretch);
    }
    return g_steal_pointer(&stretches);
}

// The row with the largest maximum among those that overlap a stretch, or NULL.
static const RangeFigure *find_overlap(const GArray *stretches, const RangeFigure *stretch) {
    const RangeFigure *found = NULL;
    for (guint i = 0; i < stretches->len; i++) {
        const RangeFigure *other = &g_array_index(stretches, RangeFigure, i);
        bool overlaps = (other->low < stretch->high && stretch->low < other->high) ||
                        (other->low == stretch->low && other->high == stretch->high);
        if (overlaps && (!found || other->max_ulp > found->max_ulp))
            found = other;
    }
    return found;
}

static void check_binades(CaseComparison *trial, const GArray *before, const GArray *after) {
    const RangeFigure *worst = NULL, *worst_before = NULL;
    unsigned count = 0;
    for (guint i = 0; i < after->len; i++) {
        const RangeFigure *now = &g_array_index(after, RangeFigure, i),
                          *then = find_overlap(before, now);
        if (!then ||
            !grew(then->max_ulp, now->max_ulp, trial->rule.slack[SLACK_BINADE] + RESOLUTION))
            continue;
        if (count++ == 0 || now->max_ulp - then->max_ulp > worst->max_ulp - worst_before->max_ulp) {
            worst = now;
            worst_before = then;
        }
    }
    if (count == 0)
        return;
    g_autofree char *others = g_strdup_printf(", the most of %u binades that got worse", count);
    GateFinding *finding = trial_find(
        trial, EFFECT_WORSE, "binade", "for x in [%.4g, %.4g] the maximum grew from %s to %s ULP%s",
        worst->low, worst->high, row_get(worst_before->row, "max_ulp"),
        row_get(worst->row, "max_ulp"), count > 1 ? others : "");
    trial_show(trial, finding, worst->row, "worst_");
}

// The current binade that shows a change best: among those whose outputs changed, the one where
// most results are newly misrounded. With no binades to go by, the case's worst result.
static const Row *find_changed(const CaseComparison *trial, const GArray *before,
                               const GArray *after) {
    const Row *found = trial->change->after;
    double most = -INFINITY;
    for (guint i = 0; i < after->len; i++) {
        const RangeFigure *now = &g_array_index(after, RangeFigure, i),
                          *then = find_overlap(before, now);
        if (!then || now->max_ulp < 0 || row_is(then->row, "digest", row_get(now->row, "digest")))
            continue;
        double growth =
            row_number_or(now->row, "misrounded", 0) - row_number_or(then->row, "misrounded", 0);
        if (growth > most) {
            most = growth;
            found = now->row;
        }
    }
    return found;
}

static void check_misrounded(CaseComparison *trial, const Measured *before, const Measured *after,
                             const Row *example) {
    double growth = (double)after->misrounded - (double)before->misrounded;
    if (100 * growth > trial->rule.slack[SLACK_MISROUNDED] * (double)before->misrounded ||
        (before->misrounded == 0 && growth > 0 && !isinf(trial->rule.slack[SLACK_MISROUNDED])))
        trial_show(trial, find_worse(trial, "misrounded"), example, "worst_");
    else if (-100 * growth > slack_names[SLACK_MISROUNDED].usual * (double)before->misrounded)
        find_better(trial, "misrounded");
}

static bool is_covered(const GArray *faults, const char *kind, double x) {
    for (guint i = 0; i < faults->len; i++) {
        const RangeFigure *fault = &g_array_index(faults, RangeFigure, i);
        // An end that is a NaN reaches past every number.
        if (row_is(fault->row, "kind", kind) && !(x < fault->low) && !(x > fault->high))
            return true;
    }
    return false;
}

// A current range of faults of this kind: one with an end where the baseline had none, if any.
static const RangeFigure *find_fault(const GArray *before, const GArray *after, const char *kind,
                                     bool *is_new) {
    const RangeFigure *found = NULL;
    *is_new = false;
    for (guint i = 0; i < after->len && !*is_new; i++) {
        const RangeFigure *fault = &g_array_index(after, RangeFigure, i);
        if (!row_is(fault->row, "kind", kind))
            continue;
        *is_new = !is_covered(before, kind, fault->low) || !is_covered(before, kind, fault->high);
        found = *is_new || !found ? fault : found;
    }
    return found;
}

static void check_fault(CaseComparison *trial, size_t index, const Measured *then,
                        const Measured *now, const GArray *before, const GArray *after) {
    const char *kind = fault_columns[index];
    uint64_t count_before = then->faults[index], count_after = now->faults[index];
    bool same_inputs = trial->shortcut != SHORTCUT_RETRIED && !then->searched;
    bool has_grown = count_after > count_before && (same_inputs || count_before == 0);
    bool is_new;
    const RangeFigure *fault = find_fault(before, after, kind, &is_new);
    bool has_moved = is_new && count_after > 0 && !then->searched && is_covered(before, kind, NAN);
    if (!has_grown && !has_moved) {
        if (count_after < count_before && same_inputs)
            find_better(trial, kind);
        return;
    }
    g_autofree char *where = fault ? g_strdup_printf(", %sfor x in [%.4g, %.4g]",
                                                     is_new ? "now " : "", fault->low, fault->high)
                                   : g_strdup("");
    GateFinding *finding =
        trial_find(trial, EFFECT_WORSE, kind, "%s went from %" PRIu64 " to %" PRIu64 " results%s",
                   kind, count_before, count_after, where);
    trial_show(trial, finding, fault ? fault->row : NULL, "");
}

static bool check_faults(CaseComparison *trial, const Measured *before, const Measured *after,
                         GError **error) {
    const Comparison *comparison = trial->comparison;
    g_autoptr(GArray) then = read_stretches(comparison->baseline, FILE_FAULTS, trial->key, error);
    g_autoptr(GArray) now =
        then ? read_stretches(comparison->current, FILE_FAULTS, trial->key, error) : NULL;
    for (size_t i = 0; now && i < FAULT_COLUMNS; i++)
        check_fault(trial, i, before, after, then, now);
    return now != NULL;
}

static void check_bound(CaseComparison *trial) {
    const Row *before = trial->change->before, *after = trial->change->after;
    bool failed = row_is(before, "status", "fail"), fails = row_is(after, "status", "fail");
    if (failed && fails)
        trial_find(trial, EFFECT_REMARK, "bound", "still fails its bound");
    if (failed && row_is(after, "status", "pass"))
        find_better(trial, "status");
    if (failed || !fails)
        return;
    GateFinding *finding = trial_find(trial, EFFECT_WORSE, "bound",
                                      "its bound (%s) is newly broken: status went from %s to fail",
                                      row_get(after, "bound"), row_get(before, "status"));
    const GPtrArray *faults = case_rows(trial->comparison->current, FILE_FAULTS, trial->key);
    for (guint i = faults->len; i > 0 && !finding->example; i--)
        trial_show(trial, finding, faults->pdata[i - 1], "");
    if (!finding->example)
        trial_show(trial, finding, after, "worst_");
}

// Whether the bound allows an absolute error for every input, as under --atol.
static bool has_atol(const CaseComparison *trial) {
    g_autofree char *bound = g_ascii_strdown(row_get(trial->change->before, "bound"), -1);
    const char *otherwise = strstr(bound, "else"), *absolute = strstr(bound, " abs");
    return absolute && (!otherwise || (absolute < otherwise && strstr(otherwise, " abs")));
}

static bool check_figures(CaseComparison *trial, const Measured *before, const Measured *after,
                          GError **error) {
    const Comparison *comparison = trial->comparison;
    g_autoptr(GArray) then = read_stretches(comparison->baseline, FILE_BINADES, trial->key, error);
    g_autoptr(GArray) now =
        then ? read_stretches(comparison->current, FILE_BINADES, trial->key, error) : NULL;
    if (!now || (has_atol(trial) && !check_absolute(trial, error)))
        return false;
    if ((then->len == 0) != (now->len == 0))
        comparison_note(trial->comparison,
                        "%s: only one side has it in binades.csv, so its binades are not compared",
                        trial->key);
    if (!has_atol(trial)) {
        check_maxima(trial, before, after);
        check_binades(trial, then, now);
    }
    if (!before->searched && (trial->shortcut != SHORTCUT_RETRIED || before->misrounded == 0))
        check_misrounded(trial, before, after, find_changed(trial, then, now));
    if (trial->settings->exact && before->searched && !trial->same_outputs)
        trial_find(trial, EFFECT_WORSE, "digest", "a search has no digest for --exact to compare");
    else if (trial->settings->exact && !trial->same_outputs)
        trial_show(trial,
                   trial_find(trial, EFFECT_WORSE, "digest", "the digest changed from %s to %s",
                              row_get(before->row, "digest"), row_get(after->row, "digest")),
                   find_changed(trial, then, now), "worst_");
    return check_faults(trial, before, after, error);
}

// A kernel that left its arrays failed without being swept.
static bool is_broken(const Row *row) {
    return row_is_empty(row, "inputs") && row_is(row, "status", "fail") &&
           !row_is_empty(row, "note");
}

static void check_broken(CaseComparison *trial) {
    const Row *before = trial->change->before, *after = trial->change->after;
    if (is_broken(after))
        trial_find(trial, EFFECT_WORSE, "kernel", "it could not be swept: %s",
                   row_get(after, "note"));
    else
        trial_find(trial, EFFECT_BETTER, "kernel", "it can now be swept, and could not be: %s",
                   row_get(before, "note"));
}

bool gate_check_accuracy(CaseComparison *trial, GError **error) {
    if (is_broken(trial->change->before) || is_broken(trial->change->after)) {
        check_broken(trial);
        return true;
    }
    Measured before, after;
    if (!read_measured(trial->change->before, &before, error) ||
        !read_measured(trial->change->after, &after, error) ||
        (trial->shortcut != SHORTCUT_RETRIED && !gate_check_comparable(trial, error)))
        return false;
    trial->same_outputs =
        trial->shortcut == SHORTCUT_SAME_PTX || (!before.searched && before.digest == after.digest);
    if (trial->shortcut == SHORTCUT_SAME_PTX)
        trial_find(trial, EFFECT_REMARK, "ptx", "PTX unchanged, so not swept");
    if (trial->shortcut == SHORTCUT_RETRIED)
        trial_find(trial, EFFECT_REMARK, "retried",
                   "only %" PRIu64 " inputs were tried, the baseline's worst among them",
                   after.inputs);
    if (before.settled && after.settled && !check_figures(trial, &before, &after, error))
        return false;
    if ((!before.settled || !after.settled) && !trial->same_outputs)
        trial_find(trial, EFFECT_WORSE, "unsettled",
                   "the outputs changed (digest %s to %s) and cannot be judged: %s",
                   row_get(before.row, "digest"), row_get(after.row, "digest"),
                   row_get(before.settled ? after.row : before.row, "note"));
    check_bound(trial);
    return true;
}
