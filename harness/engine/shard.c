#include "harness/engine/shard.h"

#include "harness/measure/sweep/accuracy.h"

#include <stdlib.h>

enum { MOST_SHARDS = 4096, NOMINAL_JOBS = 4 };

// Launch flags are the same for all cases of a run, so timing adds the same to each.
static const double nominal_timing_seconds = 2;

static int dearest_first(const void *a, const void *b, void *context) {
    const double *costs = context;
    size_t i = *(const size_t *)a, j = *(const size_t *)b;
    if (costs[i] != costs[j])
        return costs[i] > costs[j] ? -1 : 1;
    return (i > j) - (i < j);
}

void shard_assign(const double *costs, size_t count, size_t part_count, size_t *parts) {
    g_autofree size_t *order = g_new(size_t, count);
    g_autofree double *loads = g_new0(double, part_count);
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, dearest_first, (void *)costs);
    for (size_t i = 0; i < count; i++) {
        size_t lightest = 0;
        for (size_t part = 1; part < part_count; part++)
            lightest = loads[part] < loads[lightest] ? part : lightest;
        parts[order[i]] = lightest;
        loads[lightest] += costs[order[i]];
    }
}

static bool parse_shard(const char *text, guint64 *part, guint64 *part_count, GError **error) {
    g_auto(GStrv) numbers = g_strsplit(text, "/", 0);
    if (g_strv_length(numbers) != 2 ||
        !g_ascii_string_to_unsigned(numbers[1], 10, 1, MOST_SHARDS, part_count, NULL) ||
        !g_ascii_string_to_unsigned(numbers[0], 10, 1, *part_count, part, NULL))
        return error_set(error, ERROR_INPUT,
                         "--shard takes K/N, with K from 1 to N and N at most %d, not '%.40s'",
                         MOST_SHARDS, text);
    return true;
}

static bool weigh(const Workbench *workbench, const Table *cases, double *costs, GError **error) {
    for (size_t i = 0; i < table_count(cases); i++) {
        const Row *row = table_row(cases, i);
        g_autoptr(PlannedCase) planned = planned_case_new(workbench, row, error);
        if (!planned)
            return false;
        costs[i] = plan_is_timed(row) ? nominal_timing_seconds : 0;
        if (plan_is_scored(row))
            costs[i] += accuracy_estimate_seconds(&planned->c, true, NOMINAL_JOBS, true);
    }
    return true;
}

bool shard_select(const Workbench *workbench, const Table *all, const Table *weighed, Table *cases,
                  GError **error) {
    const char *text = options_text(workbench->options, "shard");
    size_t count = table_count(all);
    guint64 part = 1, part_count = 1;
    g_autofree double *costs = g_new0(double, count);
    g_autofree size_t *parts = g_new0(size_t, count);
    if (text) {
        if (!parse_shard(text, &part, &part_count, error) ||
            !weigh(workbench, weighed, costs, error))
            return false;
        if (part > count)
            return error_set(error, ERROR_INPUT, "shard %s would be empty: the run has %zu case%s",
                             text, count, count == 1 ? "" : "s");
        shard_assign(costs, count, part_count, parts);
    }
    for (size_t i = 0; i < count; i++)
        if (parts[i] == part - 1)
            table_add_copy(cases, table_row(all, i));
    return true;
}
