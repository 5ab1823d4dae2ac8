// Plans which inputs a case is scored on.
#include "harness/engine/plan/steps.h"

#include "harness/measure/inputs/inputs.h"
#include "harness/measure/inputs/ties.h"
#include "harness/measure/sweep/screen.h"
#include "harness/measure/sweep/wide_samples.h"
#include "kernels/records.h"

#include <string.h>

enum { DEFAULT_SEED = 1, DEFAULT_SEARCH_SECONDS = 10 };

// A range that names its argument wins over one that names none. One that names an argument of
// another case is no concern of this one.
static bool choose_ranges(const CaseDraft *draft, GError **error) {
    const char *common = NULL, *own[MAX_ARGUMENTS] = {0};
    for (size_t i = 0; i < draft->spec->ranges.count; i++) {
        const char *range = NULL;
        int argument =
            planned_case_split_argument(draft->planned, draft->spec->ranges.items[i], &range);
        const char **slot = argument < 0 ? &common : &own[argument];
        if (argument < 0 && strchr(range, '='))
            continue;
        if (*slot)
            return error_set(error, ERROR_INPUT,
                             "--range is given twice for one argument; name each, as in x=0:1");
        *slot = range;
    }
    for (int i = 0; i < draft->planned->c.subject.arity; i++) {
        const char *range = own[i] ? own[i] : common;
        if (range && !planned_case_set_range(draft->planned, i, range, error)) {
            g_prefix_error(error, "--range: ");
            return false;
        }
    }
    return true;
}

static bool is_in_ranges(const Case *c, const Sample *sample) {
    for (int i = 0; i < c->subject.arity; i++) {
        const Range *range = &c->inputs.ranges[i];
        uint64_t rank = format_rank(subject_argument(&c->subject, i), sample->arguments[i]);
        if (range->given && (rank < range->low_rank || rank > range->high_rank))
            return false;
    }
    return true;
}

static void add_hardest_known(const CaseDraft *draft) {
    const Case *c = &draft->planned->c;
    if (!draft->op || !subject_is_uniform(&c->subject))
        return;
    g_autoptr(GArray) records = records_find(draft->op->function.name, c->subject.input);
    for (size_t i = 0; i < records->len; i++)
        if (is_in_ranges(c, &g_array_index(records, Sample, i)))
            planned_case_add_input(draft->planned, &g_array_index(records, Sample, i));
}

static bool plan_search(const CaseDraft *draft, GError **error) {
    const Spec *spec = draft->spec;
    if (spec->seconds.known && spec->samples.known)
        return error_set(error, ERROR_INPUT, "give --seconds or --samples, not both");
    if (spec->exhaustive || spec->distribution.known)
        return error_set(error, ERROR_INPUT, "a search takes neither --exhaustive nor --dist");
    draft->planned->search = (SearchOptions){
        .seconds = spec->seconds.known ? spec->seconds.value : DEFAULT_SEARCH_SECONDS,
        .samples = spec->samples.value,
        .screen = !spec->no_screen,
        .trace = spec->trace,
    };
    draft->planned->c.inputs.samples = MAX(spec->samples.value, 1);
    if (!spec->fresh)
        add_hardest_known(draft);
    return true;
}

static void choose_default_inputs(const CaseDraft *draft) {
    Case *c = &draft->planned->c;
    if (draft->spec->distribution.known && draft->spec->size_ladder) {
        // The very inputs that are timed at the largest size.
        const ValueList *sizes = &draft->planned->launch->axes[AXIS_SIZES];
        c->inputs.samples = sizes->values[sizes->count - 1];
        return;
    }
    // All 2^32 inputs are seconds of work where a device screens them, but hours for MPFR alone,
    // and a file of 16 GB for another system.
    bool scored_here = draft->purpose->runs_code && measure_scores(draft->planned->measure);
    c->inputs.samples = scored_here && !draft->purpose->compares ? wide_default_samples(c) : 0;
    bool can_sweep = scored_here && c->subject.arity == 1 && c->subject.input->width <= 32 &&
                     screen_serves(c, UINT32_MAX);
    inputs_choose_default(&c->inputs, &c->subject, can_sweep);
    if (!c->inputs.exhaustive && c->inputs.distribution == DISTRIBUTION_MIXED)
        add_hardest_known(draft);
}

bool draft_inputs(CaseDraft *draft, GError **error) {
    const Spec *spec = draft->spec;
    PlannedCase *planned = draft->planned;
    if (spec->exhaustive && spec->samples.known)
        return error_set(error, ERROR_INPUT, "give --exhaustive or --samples, not both");
    if (spec->exhaustive && spec->distribution.known && !measure_times(planned->measure))
        return error_set(error, ERROR_INPUT, "--dist is for samples, not for --exhaustive");
    planned->c.inputs = (InputPlan){.exhaustive = spec->exhaustive,
                                    .samples = spec->samples.value,
                                    .seed = spec->seed.known ? spec->seed.value : DEFAULT_SEED,
                                    .distribution = (Distribution)spec->distribution.value};
    if (!choose_ranges(draft, error))
        return false;
    if (planned->measure == MEASURE_SEARCH)
        return plan_search(draft, error);
    if (!spec->exhaustive && !spec->samples.known && planned->measure != MEASURE_CHECK)
        choose_default_inputs(draft);
    InputPlan *inputs = &planned->c.inputs;
    inputs->ties = !inputs->exhaustive && inputs->distribution == DISTRIBUTION_MIXED &&
                   planned->measure != MEASURE_CHECK && ties_exist(&planned->c);
    return true;
}
