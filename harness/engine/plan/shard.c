// Splits the cases of a run among several jobs.
#include "harness/engine/plan/plan.h"

#include <stdlib.h>

// Costs are those of one imagined machine with a GPU, so that every real one splits alike. All
// cases of a run are timed in the same way, so timing adds the same to each.
enum { NOMINAL_JOBS = 4, NOMINAL_TIMING_SECONDS = 2 };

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

void plan_keep_shard(Plan *plan, Shard shard) {
    guint count = plan->cases->len;
    if (shard.count == 0)
        return;
    g_autofree double *costs = g_new0(double, count);
    g_autofree size_t *parts = g_new0(size_t, count);
    for (guint i = 0; i < count; i++) {
        const PlannedCase *planned = plan_case(plan, i);
        costs[i] = measure_times(planned->measure) ? NOMINAL_TIMING_SECONDS : 0;
        if (measure_scores(planned->measure))
            costs[i] += accuracy_estimate_seconds(&planned->c, true, NOMINAL_JOBS, true);
    }
    shard_assign(costs, count, shard.count, parts);
    for (guint i = count; i-- > 0;)
        if (parts[i] != shard.part - 1)
            g_ptr_array_remove_index(plan->cases, i);
}
