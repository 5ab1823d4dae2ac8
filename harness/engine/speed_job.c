// Times a planned case and records it in speed.csv.
#include "harness/engine/speed_plan.h"
#include "reference/number/value.h"

#include <inttypes.h>

double speed_job_estimate_seconds(const Row *row, bool on_gpu) {
    g_autofree PlannedSpeed *planned = planned_speed_new(row, on_gpu, NULL);
    if (!planned)
        return 0;
    const SpeedPlan *plan = &planned->plan;
    const TimingBudget *budget = &plan->budget;
    const double copies = 12, elements_a_microsecond = on_gpu ? 2e5 : 300;
    double seconds = on_gpu ? 0.5 : 2; // compiling, and ps_per_eval
    for (size_t i = 0; i < plan->size_count; i++) {
        double round = ((double)plan->shape_count + copies) *
                       ((double)plan->sizes[i] / elements_a_microsecond + budget->overhead_us);
        double sampling = MIN(round * budget->usual_samples, budget->total_us);
        // Verifying and warming up cost about five rounds.
        seconds += (5 * round + MAX(sampling, round * budget->min_samples)) / 1e6;
    }
    return seconds;
}

// What the inputs were drawn from, such as "x=-1:1" or "normal". The caller frees it.
static char *describe_inputs(const Case *c) {
    const Format *format = c->subject.input;
    Distribution distribution = workload_case(c, 1).inputs.distribution;
    GString *text = g_string_new(distribution == DISTRIBUTION_BITS     ? "bits"
                                 : distribution == DISTRIBUTION_NORMAL ? "normal"
                                                                       : "");
    for (int i = 0; i < c->subject.arity; i++) {
        const Range *range = &c->inputs.ranges[i];
        const char *space = text->len ? " " : "";
        if (range->given)
            g_string_append_printf(
                text, "%s%c=%s:%s", space, 'x' + i,
                value_text(format, format_from_rank(format, range->low_rank)).text,
                value_text(format, format_from_rank(format, range->high_rank)).text);
        else if (distribution == DISTRIBUTION_UNIFORM)
            g_string_append_printf(text, "%s%c=%g:%g", space, 'x' + i, c->typical[i][0],
                                   c->typical[i][1]);
    }
    return g_string_free(text, false);
}

static const char *yes_or_no(bool yes) {
    return yes ? "yes" : "no";
}

static void record_shape(Row *row, const SpeedRow *timed) {
    const LaunchShape *shape = &timed->shape;
    row_printf(row, "size", "%" PRIu64, timed->size);
    row_printf(row, "block", "%u", shape->block);
    if (shape->width == 0)
        return;
    row_printf(row, "width", "%u", shape->width);
    row_printf(row, "groups", "%u", shape->groups);
    row_set(row, "fetch", fetch_names[shape->fetch]);
    row_set(row, "tail", tail_names[shape->tail]);
    row_set(row, "load", load_names[shape->load]);
    row_printf(row, "kernel_width", "%u", timed->kernel_width);
}

static void record_timing(Row *row, const Speed *speed, const SpeedRow *timed) {
    static const char *const standings[] = {
        [PLACE_SLOWER] = "", [PLACE_TIED] = "tied", [PLACE_BEST] = "best"};
    row_printf(row, "median_us", "%.3f", timed->timing.median_us);
    row_printf(row, "min_us", "%.3f", timed->timing.min_us);
    row_printf(row, "noise", "%.4f", timed->timing.noise);
    row_printf(row, "samples", "%u", timed->timing.samples);
    row_printf(row, "gb_per_s", "%.6g", timed->gb_per_s);
    row_printf(row, "gelem_per_s", "%.6g", (double)timed->size / timed->timing.median_us / 1e3);
    row_printf(row, "copy_gb_per_s", "%.6g", timed->copy_gb_per_s);
    row_set(row, "ps_noise", "");
    if (speed->ps_per_eval > 0) {
        row_printf(row, "ps_per_eval", "%.5g", speed->ps_per_eval);
        row_printf(row, "ps_noise", "%.4f", speed->ps_noise);
    }
    row_set(row, "memory_bound", yes_or_no(timed->memory_bound));
    row_set(row, "best", standings[timed->standing]);
    row_set(row, "throttled", timed->throttled ? "yes" : "");
}

static void record_findings(Row *row, const SpeedRow *timed) {
    const Mismatches *findings = &timed->findings;
    row_printf(row, "max_diff", "%.7g", double_from_bits(findings->max_diff_bits));
    row_set(row, "verified", yes_or_no(speed_row_verified(timed)));
    if (speed_row_verified(timed))
        row_set(row, "note", timed->fallback ? timed->fallback : "");
    else
        row_printf(row, "note",
                   "%" PRIu64 " results differ from the scalar kernel's, and %" PRIu64
                   " elements outside the output were written",
                   findings->wrong, findings->strays);
}

static void record(Table *table, const PlannedCase *planned, const char *device,
                   const Speed *speed) {
    static const char *const copied[] = {"dtype",  "mode",     "stride",
                                         "offset", "in_place", "scalar_in_memory"};
    g_autofree char *range = describe_inputs(&planned->c);
    for (size_t i = 0; i < speed->rows->len; i++) {
        const SpeedRow *timed = &g_array_index(speed->rows, SpeedRow, i);
        Row *row = table_add_row(table);
        row_set(row, "op", planned->c.name);
        for (size_t k = 0; k < G_N_ELEMENTS(copied); k++)
            row_set(row, copied[k], row_get(planned->row, copied[k]));
        row_set(row, "device", device);
        row_set(row, "range", range);
        record_shape(row, timed);
        record_timing(row, speed, timed);
        record_findings(row, timed);
    }
}

bool speed_job_measure(const Workbench *workbench, const PlannedCase *planned, Runner *runner,
                       Results *results, GError **error) {
    const Lab *lab = &workbench->lab;
    g_autofree PlannedSpeed *wanted =
        planned_speed_new(planned->row, workbench_on_gpu(workbench), error);
    g_autoptr(Speed) speed =
        wanted ? speed_measure(lab, &planned->c, runner, &wanted->plan, error) : NULL;
    if (!speed)
        return false;
    if (runner_user_kernel(runner) && speed_shapes_were_chosen(workbench->options))
        observer_notice(&lab->observer, "%s is a whole kernel, so it keeps its own launch shape",
                        planned->c.name);
    record(results->speed, planned, lab->device->info.name, speed);
    return true;
}
