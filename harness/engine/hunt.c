#include "harness/engine/hunt.h"

#include "harness/engine/context_parts.h"
#include "harness/engine/run.h"
#include "harness/results/record.h"
#include "harness/results/words.h"
#include "support/cache.h"
#include "support/code_hash.h"

// These are the same on every machine, so that a verdict is too. The search finds a wrong stretch
// that is 1/65,000 of a binade wide, and a sweep may take ten minutes on four cores.
enum { SEARCH_EVALUATIONS = 1 << 25, LONGEST_SWEEP_SECONDS = 600, NOMINAL_JOBS = 4 };

// The cases of one side that are being hunted.
typedef struct HuntSide {
    ResultSet *results;  // as they are so far
    const char *library; // its libdevice; NULL if that cannot be had
    Plan *plan;
    ResultSet *found;
} HuntSide;

static void hunt_side_clear(HuntSide *side) {
    plan_free(side->plan);
    result_set_free(side->found);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HuntSide, hunt_side_clear)

static void add_example(PlannedCase *planned, const Example *example) {
    g_autofree char *input = example_input(example);
    Sample sample;
    if (*input && sample_parse(&planned->c.subject, input, &sample, NULL))
        planned_case_add_input(planned, &sample);
}

static void add_faults(PlannedCase *planned, const CaseResult *earlier) {
    for (guint i = 0; i < earlier->faults->len; i++)
        add_example(planned, &((const FaultRecord *)earlier->faults->pdata[i])->example);
}

void hunt_add_worst_inputs(PlannedCase *planned, const CaseResult *earlier) {
    add_example(planned, &earlier->accuracy->worst);
    for (guint i = 0; i < earlier->binades->len; i++)
        add_example(planned, &((const BinadeRecord *)earlier->binades->pdata[i])->worst);
    add_faults(planned, earlier);
}

void hunt_fit_arch(PlannedCase *planned, const Context *context) {
    if (context_on_gpu(context))
        planned->c.subject.arch =
            MIN(planned->c.subject.arch, jit_target_arch(context->lab.device->info.arch));
}

// The library that the baseline was measured with, unless it is gone or is the one under test.
static Libdevice *find_old_library(const Context *context, const RunRecord *baseline) {
    const char *paths[] = {baseline->libdevice, context->yardstick ? context->yardstick->path : ""};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autoptr(Libdevice) library =
            g_file_test(paths[i], G_FILE_TEST_IS_REGULAR) ? libdevice_open(paths[i], NULL) : NULL;
        if (library && g_ascii_strcasecmp(library->sha256, baseline->libdevice_sha256) == 0 &&
            !g_str_equal(library->sha256, context->library->sha256))
            return g_steal_pointer(&library);
    }
    return NULL;
}

static char *kept_code_key(const Context *context, const char *hash) {
    g_autoptr(GVariant) question = g_variant_ref_sink(g_variant_new_string(hash));
    return cache_key(jit_cache(context->lab.jit), question);
}

void hunt_keep_code(const Context *context, const PlannedCase *planned, const char *hash) {
    if (planned->c.subject.kind != SUBJECT_HOST || planned->c.inputs.exhaustive ||
        !code_hash_is_whole(hash))
        return;
    g_autofree char *key = kept_code_key(context, hash);
    cache_store_file(jit_cache(context->lab.jit), key, planned->c.subject.path);
}

static bool has_code(const Context *context, PlannedCase *planned, const char *wanted) {
    Jit *jit = context->lab.jit;
    g_autofree char *code = planned_case_inspect(planned, &planned->c.subject, jit, NULL)
                                ? runner_code(jit, &planned->c.subject, false, NULL)
                                : NULL;
    g_autofree char *hash = code ? code_hash(code) : NULL;
    return hash && code_hash_is_whole(hash) && g_str_equal(hash, wanted);
}

// The baseline's case, if it still has the baseline's code. That of a library is in a file, which
// may still be there beside the new one, or else in the cache.
static PlannedCase *plan_old_code(const Context *context, const HuntSide *old,
                                  const CaseResult *earlier) {
    const char *hash = earlier->record.ptx_sha256;
    g_autofree char *key = kept_code_key(context, hash);
    g_autofree char *kept = cache_find_file(jit_cache(context->lab.jit), key);
    g_autoptr(PlannedCase) planned = old->library || *earlier->record.library || kept
                                         ? planned_case_from_record(earlier, old->library, NULL)
                                         : NULL;
    if (planned && has_code(context, planned, hash))
        return g_steal_pointer(&planned);
    if (!planned || !kept)
        return NULL;
    planned->c.subject.path = planned_case_keep(planned, kept);
    return has_code(context, planned, hash) ? g_steal_pointer(&planned) : NULL;
}

// A sample of everyday values says nothing of the others, where the old code may have failed too.
static bool is_confined(const Case *c) {
    bool has_ranges = true;
    for (int i = 0; i < c->subject.arity; i++)
        has_ranges &= c->inputs.ranges[i].given;
    return !has_ranges && (c->inputs.distribution == DISTRIBUTION_UNIFORM ||
                           c->inputs.distribution == DISTRIBUTION_NORMAL);
}

// Makes it a sweep, or else a search. False if it can be neither.
static bool choose_hunt(const Context *context, PlannedCase *planned, const CaseChange *change) {
    if (is_confined(&planned->c))
        return false;
    hunt_fit_arch(planned, context);
    planned->measure = MEASURE_ACCURACY;
    planned->c.inputs.exhaustive = true;
    uint64_t count = run_input_count(planned);
    if (count > 0 && count <= (uint64_t)1 << 32 &&
        accuracy_estimate_seconds(&planned->c, false, NOMINAL_JOBS, true) <= LONGEST_SWEEP_SECONDS)
        return true;
    planned->measure = MEASURE_SEARCH;
    planned->c.inputs.exhaustive = false;
    planned->search = (SearchOptions){.samples = SEARCH_EVALUATIONS, .screen = true};
    add_example(planned, &change->before->accuracy->worst);
    add_example(planned, &change->after->accuracy->worst);
    return search_supports(&planned->c);
}

// Code that is known only in part must also have repeated its results. A hunt would then find only
// what the baseline's sample missed, and blame that on a change.
static bool seems_unchanged(const CaseChange *change) {
    const AccuracyRecord *before = change->before->accuracy, *after = change->after->accuracy;
    const char *hash = change->before->record.ptx_sha256;
    bool repeats =
        before->digest.known && after->digest.known && before->digest.value == after->digest.value;
    // A search has no digest, and is repeated by its worst inputs.
    repeats |= change->change == CHANGE_NOT_WORSE && before->max_ulp.value == after->max_ulp.value;
    return *hash && g_str_equal(hash, change->after->record.ptx_sha256) &&
           (code_hash_is_whole(hash) || repeats);
}

static bool rests_on_samples(const CaseChange *change) {
    return change->before && change->before->accuracy && change->after && change->after->accuracy &&
           change->before->accuracy->coverage > COVERAGE_EXHAUSTIVE &&
           change->after->accuracy->coverage > COVERAGE_EXHAUSTIVE && !seems_unchanged(change);
}

static bool choose_cases(const Context *context, const Spec *spec, HuntSide *old, HuntSide *new,
                         const GateSettings *settings, bool thorough, GError **error) {
    g_autoptr(Comparison) comparison = gate_compare(old->results, new->results, settings, NULL);
    for (guint i = 0; comparison && i < comparison->cases->len; i++) {
        const CaseChange *change = comparison->cases->pdata[i];
        if (!rests_on_samples(change))
            continue;
        g_autoptr(PlannedCase) before = plan_old_code(context, old, change->before);
        bool is_settled = change->change == CHANGE_ACCEPTED ||
                          (change->change == CHANGE_WORSE && (!before || settings->exact));
        if (is_settled && !thorough)
            continue;
        g_autoptr(PlannedCase) after =
            plan_repeat_case(context, spec, new->plan, change->before, error);
        if (!after)
            return false;
        if (!choose_hunt(context, after, change))
            continue;
        if (before && choose_hunt(context, before, change))
            g_ptr_array_add(old->plan->cases, g_steal_pointer(&before));
        g_ptr_array_add(new->plan->cases, g_steal_pointer(&after));
    }
    return true;
}

static bool run_side(Context *context, HuntSide *side, GError **error) {
    g_clear_pointer(&side->found, result_set_free);
    side->found = run_empty_results(context, side->plan);
    return run_plan(context, side->plan, side->found, error);
}

// What a search found beyond the sample is added to the sample, of both sides alike, which then
// stay comparable in every figure. False if there is nothing to add.
static bool add_finds(PlannedCase *planned, const char *key, const HuntSide *old,
                      const HuntSide *new) {
    const CaseResult *theirs = result_set_find(old->found, key);
    const CaseResult *ours = result_set_find(new->found, key);
    const CaseResult *sample = result_set_find(new->results, key);
    size_t count = planned->c.inputs.extra_count;
    if (theirs || ours->accuracy->max_ulp.value > sample->accuracy->max_ulp.value)
        add_example(planned, &ours->accuracy->worst);
    add_faults(planned, ours);
    if (theirs) {
        add_example(planned, &theirs->accuracy->worst);
        add_faults(planned, theirs);
    }
    return planned->c.inputs.extra_count > count;
}

// Adopts the results that stand as they are, and plans the samples that have grown.
static Plan *plan_samples(const Context *context, const Spec *spec, const HuntSide *side,
                          const HuntSide *old, const HuntSide *new, GError **error) {
    g_autoptr(Plan) plan = plan_new(spec);
    for (guint i = 0; i < side->found->cases->len; i++) {
        const CaseResult *found = side->found->cases->pdata[i];
        const CaseResult *earlier = result_set_find(old->results, found->key);
        bool crashed = case_result_fails(found) && found->faults->len == 0;
        if (found->accuracy->coverage != COVERAGE_SEARCHED || crashed ||
            earlier->record.measure == MEASURE_SEARCH) {
            result_set_merge(side->results, found);
            continue;
        }
        g_autoptr(PlannedCase) planned = side == new
                                             ? plan_repeat_case(context, spec, plan, earlier, error)
                                             : plan_old_code(context, old, earlier);
        if (!planned && side == old)
            error_format(error, ERROR_INPUT, "%s: its old code changed during the run", found->key);
        if (!planned)
            return NULL;
        hunt_fit_arch(planned, context);
        planned->measure = MEASURE_ACCURACY;
        if (add_finds(planned, found->key, old, new))
            g_ptr_array_add(plan->cases, g_steal_pointer(&planned));
    }
    return g_steal_pointer(&plan);
}

static bool run_samples(Context *context, const Plan *plan, const HuntSide *side, GError **error) {
    g_autoptr(ResultSet) measured = run_empty_results(context, plan);
    if (!run_plan(context, plan, measured, error))
        return false;
    for (guint i = 0; i < measured->cases->len; i++)
        result_set_merge(side->results, measured->cases->pdata[i]);
    return true;
}

// The old code need not be searched where the new code's search found nothing to answer for. Where
// it did, the old code's search starts from there, so that luck does not count against the new
// code.
static void follow_up(const HuntSide *old, const HuntSide *new) {
    for (guint i = old->plan->cases->len; i-- > 0;) {
        PlannedCase *planned = plan_case(old->plan, i);
        g_autofree char *key = planned_case_key(planned);
        const CaseResult *found = result_set_find(new->found, key);
        const AccuracyRecord *earlier = result_set_find(old->results, key)->accuracy;
        if (planned->measure != MEASURE_SEARCH)
            continue;
        add_example(planned, &found->accuracy->worst);
        if (found->faults->len == 0 && found->accuracy->max_ulp.value <= earlier->max_ulp.value)
            g_ptr_array_remove_index(old->plan->cases, i);
    }
}

static bool hunt_both(Context *context, const Spec *spec, HuntSide *old, HuntSide *new,
                      GError **error) {
    if (!run_side(context, new, error))
        return false;
    follow_up(old, new);
    if (!run_side(context, old, error))
        return false;
    g_autoptr(Plan) ours = plan_samples(context, spec, new, old, new, error);
    g_autoptr(Plan) theirs = ours ? plan_samples(context, spec, old, old, new, error) : NULL;
    return theirs && run_samples(context, ours, new, error) &&
           run_samples(context, theirs, old, error);
}

bool hunt_changed_cases(Context *context, const Spec *spec, ResultSet *baseline, ResultSet *current,
                        const GateSettings *settings, bool thorough, GError **error) {
    static const char *const remarks[2][2] = {
        {"the new code was swept", "the old and the new code were swept"},
        {"the new code was searched", "the old and the new code were searched"}};
    g_autoptr(Libdevice) library = find_old_library(context, &baseline->run);
    g_auto(HuntSide) old = {baseline, library ? library->path : NULL, plan_new(spec), NULL};
    g_auto(HuntSide) new = {current, context->library->path, plan_new(spec), NULL};
    bool finished = choose_cases(context, spec, &old, &new, settings, thorough, error) &&
                    hunt_both(context, spec, &old, &new, error);
    for (guint i = 0; i < new.plan->cases->len; i++) {
        const PlannedCase *planned = plan_case(new.plan, i);
        g_autofree char *key = planned_case_key(planned);
        if (!finished) {
            case_result_copy_accuracy(result_set_find(current, key), NULL);
            continue;
        }
        const char *remark =
            remarks[planned->measure == MEASURE_SEARCH][result_set_find(old.found, key) != NULL];
        g_hash_table_insert(settings->remarks, g_steal_pointer(&key), (char *)remark);
    }
    return finished;
}
