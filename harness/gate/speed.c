// The gate's checks of speed: only between timings of one configuration on one model of GPU.
#include "harness/gate/private.h"

#include <math.h>

// Below this time a launch measures the driver and the host more than the kernel, and differs from
// run to run by more than its own noise says.
#define SHORT_LAUNCH_US 20.0

// One figure of a configuration on both sides.
typedef struct Pair {
    const Row *before, *after;
    double slowdown; // as a fraction of the baseline's time
    double noise;    // of both sides together
} Pair;

typedef struct Pairs {
    GArray *long_launches, *short_launches, *costs;
} Pairs;

static void pairs_end(Pairs *pairs) {
    g_array_unref(pairs->long_launches);
    g_array_unref(pairs->short_launches);
    g_array_unref(pairs->costs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pairs, pairs_end)

// A damaged cell here would match nothing, and so hide a slowdown.
static bool check_configurations(const GPtrArray *rows, GError **error) {
    static const char *const counts[] = {"size", "block", "width", "groups"};
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = rows->pdata[i];
        uint64_t count;
        if (row_is_empty(row, "device") || row_is_empty(row, "size"))
            return row_refuse(row, row_is_empty(row, "size") ? "size" : "device", "", error);
        for (size_t k = 0; k < G_N_ELEMENTS(counts); k++)
            if (!row_is_empty(row, counts[k]) && !row_count(row, counts[k], &count, error))
                return false;
    }
    return true;
}

static char *configuration_key(const Row *row) {
    static const char *const columns[] = {
        "device", "size",   "block",  "width", "groups",   "fetch",           "tail",
        "load",   "stride", "offset", "range", "in_place", "scalar_in_memory"};
    GString *key = g_string_new("");
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
        double number = row_number_or(row, columns[i], NAN);
        if (isnan(number))
            g_string_append_printf(key, "%s\n", row_get(row, columns[i]));
        else
            g_string_append_printf(key, "%a\n", number);
    }
    return g_string_free(g_string_ascii_down(key), false);
}

static char *describe(const Row *row) {
    return g_strdup_printf("size %s, block %s, width %s", row_get(row, "size"),
                           row_get(row, "block"), row_get(row, "width"));
}

static bool read_noise(const Row *row, bool of_cost, double *noise, GError **error) {
    const char *column = of_cost && !row_is_empty(row, "ps_noise") ? "ps_noise" : "noise";
    *noise = 0;
    return row_is_empty(row, column) || row_number(row, column, noise, error);
}

// Adds nothing if either side lacks the figure.
static bool add_pair(GArray *pairs, const Row *before, const Row *after, const char *column,
                     GError **error) {
    if (row_is_empty(before, column) || row_is_empty(after, column))
        return true;
    bool is_cost = g_str_equal(column, "ps_per_eval");
    double then, now, noise_then, noise_now;
    if (!gate_read_figure(before, column, &then, error) ||
        !gate_read_figure(after, column, &now, error) ||
        !read_noise(before, is_cost, &noise_then, error) ||
        !read_noise(after, is_cost, &noise_now, error))
        return false;
    Pair pair = {.before = before,
                 .after = after,
                 .slowdown = (is_cost ? now / then : then / now) - 1,
                 .noise = noise_then + noise_now};
    if (!isnan(pair.slowdown))
        g_array_append_val(pairs, pair);
    return true;
}

static bool add_pairs(Pairs *pairs, const Row *before, const Row *after, GError **error) {
    bool is_short = row_number_or(before, "median_us", INFINITY) < SHORT_LAUNCH_US &&
                    row_number_or(after, "median_us", INFINITY) < SHORT_LAUNCH_US;
    return add_pair(is_short ? pairs->short_launches : pairs->long_launches, before, after,
                    "gb_per_s", error) &&
           add_pair(pairs->costs, before, after, "ps_per_eval", error);
}

static int by_slowdown(const void *a, const void *b) {
    double first = ((const Pair *)a)->slowdown, second = ((const Pair *)b)->slowdown;
    return (first > second) - (first < second);
}

static bool is_beyond(const CaseComparison *trial, const Pair *pair, double change) {
    return change > trial->rule.slack[SLACK_SLOWDOWN] / 100 && change > pair->noise;
}

static void find_change(CaseComparison *trial, Effect effect, const Pair *pair,
                        const char *column) {
    g_autofree char *where = describe(pair->after);
    const char *check = g_str_equal(column, "gb_per_s") ? "bandwidth" : column;
    trial_find(trial, effect, check, "%s %s -> %s at %s: %.1f%% %s time, with %.1f%% noise", column,
               row_get(pair->before, column), row_get(pair->after, column), where,
               100 * fabs(pair->slowdown), effect == EFFECT_WORSE ? "more" : "less",
               100 * pair->noise)
        ->is_about_speed = true;
}

// With `each`, any one configuration can fail; otherwise the median speaks for all.
static void check_pairs(CaseComparison *trial, GArray *pairs, const char *column, bool each) {
    if (pairs->len == 0)
        return;
    trial->timings_compared = true;
    g_array_sort(pairs, by_slowdown);
    const Pair *median = &g_array_index(pairs, Pair, (pairs->len - 1) / 2), *worst = NULL;
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = &g_array_index(pairs, Pair, i);
        if ((each || pair == median) && is_beyond(trial, pair, pair->slowdown))
            worst = pair;
    }
    if (worst)
        find_change(trial, EFFECT_WORSE, worst, column);
    else if (is_beyond(trial, median, -median->slowdown))
        find_change(trial, EFFECT_BETTER, median, column);
    else
        trial_find(trial, EFFECT_REMARK, column, "%s %+.1f%%",
                   g_str_equal(column, "gb_per_s") ? "time" : column, 100 * median->slowdown);
}

// Wrong output is wrong on any device.
static void check_verified(CaseComparison *trial) {
    const Row *wrong = case_unverified(trial->comparison->current, trial->key);
    if (!wrong || case_unverified(trial->comparison->baseline, trial->key))
        return;
    g_autofree char *where = describe(wrong);
    trial_find(trial, EFFECT_WORSE, "verified",
               "the kernel's output is newly wrong at %s: max_diff is %s", where,
               row_get(wrong, "max_diff"))
        ->is_about_speed = true;
}

// Says why, where they cannot be compared.
static bool are_comparable(Comparison *comparison, const Row *before, const Row *after) {
    const char *device = row_get(before, "device");
    if (!results_timed_on_gpu(before) || (after && !results_timed_on_gpu(after)))
        comparison_note(comparison,
                        "timings are not compared: those of the CPU device say nothing of a GPU");
    else if (!after)
        comparison_note(comparison,
                        "timings are not compared: the baseline's are from %s, and "
                        "the current run has none from that device",
                        device);
    else if (g_ascii_strcasecmp(device, row_get(after, "device")) != 0)
        comparison_note(comparison,
                        "timings are not compared: they are from different devices, %s and %s",
                        device, row_get(after, "device"));
    else
        return true;
    return false;
}

static bool check_timings(CaseComparison *trial, const GPtrArray *before, const GPtrArray *after,
                          GError **error) {
    g_autoptr(GHashTable) current = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < after->len; i++)
        g_hash_table_insert(current, configuration_key(after->pdata[i]), after->pdata[i]);
    g_auto(Pairs) pairs = {.long_launches = g_array_new(false, false, sizeof(Pair)),
                           .short_launches = g_array_new(false, false, sizeof(Pair)),
                           .costs = g_array_new(false, false, sizeof(Pair))};
    guint unmatched = 0;
    for (guint i = 0; i < before->len; i++) {
        g_autofree char *key = configuration_key(before->pdata[i]);
        const Row *match = g_hash_table_lookup(current, key);
        unmatched += !match;
        if (match && !add_pairs(&pairs, before->pdata[i], match, error))
            return false;
        if (match && !row_is_empty(match, "throttled"))
            comparison_note(trial->comparison, "the GPU's clock was throttled during this run");
    }
    if (unmatched > 0)
        comparison_note(trial->comparison,
                        "%s: %u of the baseline's %u timed configurations were not timed again",
                        trial->key, unmatched, before->len);
    bool any_long = pairs.long_launches->len > 0;
    check_pairs(trial, any_long ? pairs.long_launches : pairs.short_launches, "gb_per_s", any_long);
    check_pairs(trial, pairs.costs, "ps_per_eval", true);
    return true;
}

bool gate_check_speed(CaseComparison *trial, GError **error) {
    const GPtrArray *before = case_rows(trial->comparison->baseline, FILE_SPEED, trial->key);
    const GPtrArray *after = case_rows(trial->comparison->current, FILE_SPEED, trial->key);
    if (!check_configurations(before, error) || !check_configurations(after, error))
        return false;
    check_verified(trial);
    if (before->len == 0 ||
        !are_comparable(trial->comparison, before->pdata[0], after->len ? after->pdata[0] : NULL))
        return true;
    return check_timings(trial, before, after, error);
}
