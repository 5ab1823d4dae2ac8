// From timings to their records.
#include "harness/results/record.h"

#include "reference/number/value.h"

#include <inttypes.h>

const char *const fetch_names[] = {"strided", "contiguous", NULL};
const char *const tail_names[] = {"mask", "fallback", NULL};
const char *const load_names[] = {"plain", "predicated", NULL};

// What the inputs were drawn from, such as "x=-1:1" or "normal". The caller frees it.
static char *describe_inputs(const Case *c) {
    Distribution distribution = workload_case(c, 1).inputs.distribution;
    GString *text = g_string_new(distribution == DISTRIBUTION_BITS     ? "bits"
                                 : distribution == DISTRIBUTION_NORMAL ? "normal"
                                                                       : "");
    for (int i = 0; i < c->subject.arity; i++) {
        const Format *format = subject_argument(&c->subject, i);
        const char *name = formula_argument_name(c->subject.argument_names, i);
        const Range *range = &c->inputs.ranges[i];
        const char *space = text->len ? " " : "";
        if (range->given)
            g_string_append_printf(
                text, "%s%s=%s:%s", space, name,
                value_text(format, format_from_rank(format, range->low_rank)).text,
                value_text(format, format_from_rank(format, range->high_rank)).text);
        else if (distribution == DISTRIBUTION_UNIFORM)
            g_string_append_printf(text, "%s%s=%g:%g", space, name, c->typical[i][0],
                                   c->typical[i][1]);
    }
    return g_string_free(text, false);
}

// A user's whole kernel has only a block, and a function on the host only its lanes.
static void set_shape(SpeedRecord *record, const SpeedRow *timed) {
    const LaunchShape *shape = &timed->shape;
    record->size = count_of(timed->size);
    if (shape->block == 0) {
        record->width = record->kernel_width = count_of(timed->kernel_width);
        return;
    }
    record->block = count_of(shape->block);
    if (shape->width == 0)
        return;
    record->width = count_of(shape->width);
    record->groups = count_of(shape->groups);
    record->fetch = fetch_names[shape->fetch];
    record->tail = tail_names[shape->tail];
    record->load = load_names[shape->load];
    record->kernel_width = count_of(timed->kernel_width);
}

static void set_timing(SpeedRecord *record, const Speed *speed, const SpeedRow *timed) {
    static const SpeedRank ranks[] = {
        [PLACE_SLOWER] = RANK_SLOWER, [PLACE_TIED] = RANK_TIED, [PLACE_BEST] = RANK_BEST};
    record->median_us = figure_of(timed->timing.median_us);
    record->min_us = figure_of(timed->timing.min_us);
    record->noise = figure_of(timed->timing.noise);
    record->samples = count_of(timed->timing.samples);
    record->gb_per_s = figure_of(timed->gb_per_s);
    record->gelem_per_s = figure_of((double)timed->size / timed->timing.median_us / 1e3);
    if (timed->copy_gb_per_s > 0)
        record->copy_gb_per_s = figure_of(timed->copy_gb_per_s);
    if (speed->ps_per_eval > 0) {
        record->ps_per_eval = figure_of(speed->ps_per_eval);
        record->ps_noise = figure_of(speed->ps_noise);
    }
    record->memory_bound = timed->memory_bound;
    record->best = ranks[timed->place];
    record->throttled = timed->throttled;
}

void record_speed(CaseResult *result, const Case *c, const char *device, const Speed *speed) {
    const LaunchRecord *launch = &result->record.launch;
    g_autofree char *range = describe_inputs(c);
    for (size_t i = 0; i < speed->rows->len; i++) {
        const SpeedRow *timed = &g_array_index(speed->rows, SpeedRow, i);
        const Mismatches *mismatches = &timed->mismatches;
        g_autofree char *wrong = g_strdup_printf(
            "%" PRIu64 " results (%.3g%%) differ from %s, and %" PRIu64
            " elements outside the output were written",
            mismatches->wrong,
            100.0 * (double)mismatches->wrong / (double)timed->size /
                subject_output_count(&c->subject),
            c->subject.kind != SUBJECT_PTX ? "the scalar kernel's" : "those of small launches",
            mismatches->strays);
        SpeedRecord record = {.device = device,
                              .stride = launch->stride,
                              .offset = launch->offset,
                              .range = range,
                              .in_place = launch->in_place,
                              .scalar_in_memory = launch->scalar_in_memory,
                              .max_diff = figure_of(double_from_bits(mismatches->max_diff_bits)),
                              .verified = speed_row_verified(timed),
                              .note = speed_row_verified(timed) ? timed->fallback : wrong};
        set_shape(&record, timed);
        set_timing(&record, speed, timed);
        case_result_add_speed(result, &record);
    }
}
