#include "harness/engine/tasks/cost.h"

#include "harness/engine/context_parts.h"
#include "harness/measure/speed/estimate.h"
#include "support/parallel.h"

#include <math.h>

typedef struct Outcome {
    CostEstimate estimate;
    GError *error;
} Outcome;

typedef struct Costing {
    const Context *context;
    const Plan *plan;
    const Throughputs *throughputs;
    Outcome *outcomes;
} Costing;

static void costing_clear(Costing *costing) {
    for (guint i = 0; costing->outcomes && i < costing->plan->cases->len; i++)
        g_clear_error(&costing->outcomes[i].error);
    g_free(costing->outcomes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Costing, costing_clear)

static void estimate_cases(WorkQueue *queue, void *data) {
    const Costing *costing = data;
    for (size_t i = 0, end = 0; parallel_take(queue, &i, &end);) {
        const PlannedCase *planned = plan_case(costing->plan, i);
        Outcome *outcome = &costing->outcomes[i];
        if (measure_times(planned->measure) &&
            observer_progress(context_observer(costing->context), "estimating cost",
                              (double)i / costing->plan->cases->len, &outcome->error))
            estimate_cost(&costing->context->lab, &planned->c, costing->throughputs,
                          &outcome->estimate, &outcome->error);
    }
}

static Costing estimate_all(const Context *context, const Plan *plan,
                            const Throughputs *throughputs) {
    Costing costing = {context, plan, throughputs, g_new0(Outcome, plan->cases->len)};
    parallel_run(context->lab.jobs, plan->cases->len, 1, estimate_cases, &costing);
    return costing;
}

bool cost_record(const Context *context, const Plan *plan, ResultSet *results, GError **error) {
    g_auto(Costing) costing = estimate_all(context, plan, &throughputs_built_in);
    for (guint i = 0; i < plan->cases->len; i++) {
        Outcome *outcome = &costing.outcomes[i];
        if (g_error_matches(outcome->error, error_domain(), ERROR_INTERRUPTED)) {
            g_propagate_error(error, g_steal_pointer(&outcome->error));
            return false;
        }
        g_autofree char *key = planned_case_key(plan_case(plan, i));
        // Rounded as in the file, so that it equals what a baseline holds.
        if (measure_times(plan_case(plan, i)->measure))
            result_set_find(results, key)->record.estimated_ps =
                figure_of(outcome->error ? -1 : round(outcome->estimate.ps * 1000) / 1000);
    }
    return true;
}

static bool read_throughputs(const char *path, Throughputs *throughputs, GError **error) {
    g_autoptr(Table) table = table_read(path, "resource,ps", error);
    if (!table)
        return false;
    *throughputs = (Throughputs){0};
    for (size_t i = 0; i < table_count(table); i++) {
        const Row *row = table_row(table, i);
        double *ps = row_is(row, "resource", "byte") ? &throughputs->byte : NULL;
        for (Pipe pipe = 0; pipe < MEASURED_PIPES; pipe++)
            if (row_is(row, "resource", pipe_name(pipe)))
                ps = &throughputs->pipes[pipe];
        if (!ps)
            return row_refuse(row, "resource", "not one that scripts/throughputs measures", error);
        if (!row_number(row, "ps", ps, error))
            return false;
        if (!(*ps > 0 && isfinite(*ps)))
            return row_refuse(row, "ps", "not a positive number", error);
    }
    const char *missing = throughputs->byte > 0 ? NULL : "byte";
    for (Pipe pipe = 0; pipe < MEASURED_PIPES; pipe++)
        if (throughputs->pipes[pipe] == 0)
            missing = pipe_name(pipe);
    return !missing || error_set(error, ERROR_INPUT, "%s has no row for %s", path, missing);
}

static void fill_row(Row *row, const Case *c, const CostEstimate *estimate) {
    g_autofree char *mode = mode_name(c->subject.mode);
    row_set(row, "op", c->name);
    row_set(row, "dtype", c->subject.input->name);
    row_set(row, "mode", mode);
    for (Pipe pipe = 0; pipe < PIPES; pipe++)
        row_printf(row, pipe_name(pipe), "%.1f", estimate->counts[pipe]);
    row_printf(row, "estimated_ps", "%.3f", estimate->ps);
    row_set(row, "limit", estimate->limit);
    row_printf(row, "memory_ps", "%.3f", estimate->memory_ps);
    row_set(row, "memory_bound", estimate->memory_ps > estimate->ps ? "yes" : "no");
}

Table *cost_table(const Context *context, const Plan *plan, const char *throughputs,
                  GError **error) {
    Throughputs card = throughputs_built_in;
    if (throughputs && !read_throughputs(throughputs, &card, error))
        return NULL;
    g_auto(Costing) costing = estimate_all(context, plan, &card);
    g_autoptr(Table) table = table_new("op");
    for (guint i = 0; i < plan->cases->len; i++) {
        Outcome *outcome = &costing.outcomes[i];
        if (outcome->error) {
            g_autofree char *key = planned_case_key(plan_case(plan, i));
            g_propagate_prefixed_error(error, g_steal_pointer(&outcome->error), "%.80s: ", key);
            return NULL;
        }
        fill_row(table_add_row(table), &plan_case(plan, i)->c, &outcome->estimate);
    }
    return g_steal_pointer(&table);
}
