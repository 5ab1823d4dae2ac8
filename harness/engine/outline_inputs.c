// Plans which inputs a case is scored on.
#include "harness/engine/outline.h"

#include "harness/engine/speed_job.h"
#include "harness/measure/inputs/inputs.h"
#include "kernels/records.h"
#include "reference/number/value.h"

#include <inttypes.h>
#include <string.h>

static const char *const distributions[] = {[DISTRIBUTION_MIXED] = "mixed",
                                            [DISTRIBUTION_BITS] = "bits",
                                            [DISTRIBUTION_UNIFORM] = "uniform",
                                            [DISTRIBUTION_NORMAL] = "normal"};

int outline_split_argument(const char *text, const char **rest) {
    bool named = *text >= 'x' && *text <= 'z' && text[1] == '=';
    *rest = named ? text + 2 : text;
    return named ? *text - 'x' : -1;
}

// The text of the --range that applies to each argument, or NULL.
static bool choose_ranges(const Options *options, const char *chosen[MAX_OPERANDS],
                          GError **error) {
    const char *common = NULL;
    for (const char *const *text = options_all(options, "range"); *text; text++) {
        const char *range = NULL;
        int argument = outline_split_argument(*text, &range);
        const char **slot = argument < 0 ? &common : &chosen[argument];
        if (strchr(range, '='))
            return error_set(error, ERROR_INPUT, "--range %.40s: the arguments are x, y and z",
                             *text);
        if (*slot)
            return error_set(error, ERROR_INPUT,
                             "--range is given twice for one argument; name each, as in x=0:1");
        *slot = range;
    }
    for (int i = 0; i < MAX_OPERANDS; i++)
        chosen[i] = chosen[i] ? chosen[i] : common;
    return true;
}

static bool plan_ranges(const Outline *outline, InputPlan *plan, GError **error) {
    const char *chosen[MAX_OPERANDS] = {0};
    if (!choose_ranges(outline->options, chosen, error))
        return false;
    const Format *format = outline->input;
    g_autoptr(GString) text = g_string_new("");
    for (int i = 0; i < outline->arity; i++) {
        Range *range = &plan->ranges[i];
        range->given = chosen[i] != NULL;
        if (!range->given)
            continue;
        if (!value_parse_range(format, chosen[i], &range->low_rank, &range->high_rank, error)) {
            g_prefix_error(error, "--range: ");
            return false;
        }
        g_string_append_printf(text, "%c=%s:%s ", "xyz"[i],
                               value_text(format, format_from_rank(format, range->low_rank)).text,
                               value_text(format, format_from_rank(format, range->high_rank)).text);
    }
    row_set(outline->row, "ranges", g_strchomp(text->str));
    return true;
}

bool outline_parse_distribution(const char *name, Distribution *distribution, GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(distributions); i++)
        if (g_str_equal(name, distributions[i])) {
            *distribution = (Distribution)i;
            return true;
        }
    return error_set(error, ERROR_INPUT,
                     "unknown distribution '%.40s': use bits, uniform or normal", name);
}

static bool plan_distribution(const Outline *outline, InputPlan *plan, GError **error) {
    const char *name = options_text(outline->options, "dist");
    if (name && plan->exhaustive && !plan_is_timed(outline->row))
        return error_set(error, ERROR_INPUT, "--dist is for samples, not for --exhaustive");
    return !name || outline_parse_distribution(name, &plan->distribution, error);
}

static bool is_in_ranges(const Outline *outline, const InputPlan *plan, const Sample *sample) {
    for (int i = 0; i < outline->arity; i++) {
        const Range *range = &plan->ranges[i];
        uint64_t rank = format_rank(outline->input, sample->arguments[i]);
        if (range->given && (rank < range->low_rank || rank > range->high_rank))
            return false;
    }
    return true;
}

static void add_hardest_known(const Outline *outline, const InputPlan *plan) {
    const Op *op = outline->candidate->op ? outline->candidate->op : outline->truth;
    if (!op)
        return;
    g_autoptr(GArray) records = records_find(op->function.name, outline->input);
    for (size_t i = 0; i < records->len; i++) {
        const Sample *sample = &g_array_index(records, Sample, i);
        g_autofree char *at = plan_input_text(outline->input, sample, outline->arity);
        if (is_in_ranges(outline, plan, sample))
            plan_add_extra_input(outline->row, at);
    }
}

static void choose_default_samples(const Outline *outline, InputPlan *plan) {
    if (options_has(outline->options, "dist") && options_has(outline->options, "sizes")) {
        plan->samples = speed_job_largest_size(outline->row);
        return;
    }
    inputs_choose_default(plan, outline->input, outline->output, outline->arity, outline->on_gpu);
    if (!plan->exhaustive && plan->distribution == DISTRIBUTION_MIXED)
        add_hardest_known(outline, plan);
}

bool outline_inputs(Outline *outline, GError **error) {
    const Options *options = outline->options;
    InputPlan plan = {.exhaustive = options_has(options, "exhaustive"), .seed = 1};
    if (plan.exhaustive && options_has(options, "samples"))
        return error_set(error, ERROR_INPUT, "give --exhaustive or --samples, not both");
    if (!options_count(options, "samples", 1, PLAN_MOST_SAMPLES, &plan.samples, error) ||
        !options_count(options, "seed", 0, UINT64_MAX, &plan.seed, error) ||
        !plan_distribution(outline, &plan, error) || !plan_ranges(outline, &plan, error))
        return false;
    if (plan_is_searched(outline->row)) {
        // A search takes its length from its own flags.
        plan.samples = MAX(plan.samples, 1);
        if (!options_has(options, "fresh"))
            add_hardest_known(outline, &plan);
    } else if (!plan.exhaustive && !plan.samples)
        choose_default_samples(outline, &plan);
    if (plan.exhaustive)
        row_set(outline->row, "samples", "exhaustive");
    else
        row_printf(outline->row, "samples", "%" PRIu64, plan.samples);
    row_set(outline->row, "distribution", distributions[plan.distribution]);
    row_printf(outline->row, "seed", "%" PRIu64, plan.seed);
    row_printf(outline->row, "generator_version", "%d", GENERATOR_VERSION);
    return true;
}

char *plan_input_text(const Format *format, const Sample *sample, int arity) {
    GString *text = g_string_new("");
    for (int i = 0; i < arity; i++)
        g_string_append_printf(text, "%s%s", i ? "," : "",
                               value_text(format, sample->arguments[i]).text);
    return g_string_free(text, false);
}

bool plan_parse_input(const Format *format, const char *text, int arity, Sample *sample,
                      GError **error) {
    g_auto(GStrv) values = g_strsplit(text, ",", 0);
    if (g_strv_length(values) != (unsigned)arity)
        return error_set(error, ERROR_INPUT, "'%.60s' should be %s", text,
                         arity == 1   ? "one value, x"
                         : arity == 2 ? "two values, x,y"
                                      : "three values, x,y,z");
    *sample = (Sample){0};
    for (int i = 0; i < arity; i++)
        if (!value_parse(format, g_strstrip(values[i]), &sample->arguments[i], error))
            return false;
    return true;
}

void plan_add_extra_input(Row *row, const char *at) {
    const char *present = row_get(row, "extra_inputs");
    g_auto(GStrv) inputs = g_strsplit(present, " ", 0);
    if (g_strv_contains((const char *const *)inputs, at))
        return;
    g_autofree char *longer = g_strconcat(present, *present ? " " : "", at, NULL);
    row_set(row, "extra_inputs", longer);
}
