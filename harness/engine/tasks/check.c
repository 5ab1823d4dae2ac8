#include "harness/engine/tasks/check.h"

#include "harness/engine/context_parts.h"
#include "harness/measure/sweep/conversion_rules.h"
#include "harness/results/record.h"
#include "kernels/abi/diff.h"

#include <math.h>
#include <string.h>

enum {
    BATCH = 1 << 20,
    LEAST_SCREENED = 1 << 17, // below this, MPFR is done before a screen is compiled
    MOST_COVERED_BITS = 16,   // up to this width, we notice when every input is there
};

void check_source_free(CheckSource *source) {
    for (int i = 0; source && source->arguments[i]; i++)
        g_free(source->arguments[i]);
    g_free(source);
}

// Results of fewer bits would all convert, and then be blamed for the bits that they lack.
static bool check_width(const CheckSource *source, const Format *output, GError **error) {
    const Format *stored = source->stored_results;
    return !stored || !stored->is_float || stored->precision >= output->precision ||
           error_set(error, ERROR_INPUT,
                     "%s holds %s, but the inputs are %s; say which to score in with --out-dtype",
                     source->results_name, stored->name, output->name);
}

static bool check_want(const CheckSource *source, const Subject *subject, GError **error) {
    const Format *want = source->want, *output = subject->output;
    return (want->is_float == output->is_float && want->precision >= output->precision) ||
           error_set(error, ERROR_INPUT,
                     "want holds %s, which cannot judge results in %s; give it in a type that "
                     "is more precise",
                     want->name, output->name);
}

// An array that the reference does not use is a mistake in one or the other.
static bool check_arguments_are_used(const CheckSource *source, const PlannedCase *planned,
                                     GError **error) {
    for (char *const *array = source->arguments; *array; array++) {
        int length = (int)strcspn(*array, ":");
        bool used = false;
        for (int i = 0; i < planned->truth->count; i++) {
            const Node *node = &planned->truth->nodes[i];
            const char *name =
                node->kind == NODE_ARGUMENT ? planned->argument_names[node->index] : "";
            used |= strncmp(name, *array, length) == 0 && !name[length];
        }
        if (!used)
            return error_set(error, ERROR_INPUT, "the reference does not use the array %.*s",
                             length, *array);
    }
    return true;
}

// Plans the spec together with what the source says of itself.
static PlannedCase *plan_source(const Context *context, const Spec *spec, const CheckSource *source,
                                GError **error) {
    Spec complete = *spec;
    const char *dtype = source->dtype ? source->dtype->name : NULL, *formula = "want";
    g_autofree char *want = source->want ? g_strconcat("want:", source->want->name, NULL) : NULL;
    g_autofree const char **arrays = g_new0(const char *, spec->arrays.count + MAX_ARGUMENTS + 2);
    complete.arrays = (Texts){arrays, 0};
    for (size_t i = 0; i < spec->arrays.count; i++)
        arrays[complete.arrays.count++] = spec->arrays.items[i];
    for (int i = 0; source->arguments[i]; i++)
        arrays[complete.arrays.count++] = source->arguments[i];
    if (want && spec->ops.count + spec->formulas.count + spec->references.count > 0) {
        error_format(error, ERROR_INPUT,
                     "give the right answers as want or as a formula, not both");
        return NULL;
    }
    if (want) {
        arrays[complete.arrays.count++] = want;
        complete.formulas = (Texts){&formula, 1};
    }
    if (dtype && spec->dtypes.count == 0)
        complete.dtypes = (Texts){&dtype, 1};
    complete.out_dtype = spec->out_dtype ? spec->out_dtype : source->out_dtype;
    return plan_single_case(context, &complete, PURPOSE_CHECK, error);
}

Plan *check_plan(Context *context, const Spec *spec, const CheckSource *source, GError **error) {
    // A device only speeds up the scoring of many results, and needs libdevice for that.
    bool screens = source->count >= LEAST_SCREENED && !spec->no_screen && context_finds_library();
    if (!context_begin(context, spec, screens || spec->device ? NEEDS_BOTH : 0, error))
        return NULL;
    g_autoptr(PlannedCase) planned = plan_source(context, spec, source, error);
    Case *c = planned ? &planned->c : NULL;
    if (!c || (!spec->out_dtype && !check_width(source, c->subject.output, error)) ||
        !(source->want ? check_want(source, &c->subject, error)
                       : check_arguments_are_used(source, planned, error)))
        return NULL;
    c->inputs.samples = source->count;
    if (source->want)
        c->reference.flush = c->subject.mode.ftz && c->subject.output != &format_f64;
    // A case is listed under the type of its first argument. If that is want, the name says what
    // was scored.
    if (source->want && c->subject.arity == 1) {
        g_autofree char *name = g_strconcat(c->subject.output->name, " against want", NULL);
        c->name = planned_case_keep(planned, name);
    }
    Plan *plan = plan_new(spec);
    g_ptr_array_add(plan->cases, g_steal_pointer(&planned));
    return plan;
}

typedef struct Checker {
    Context *context;
    const Plan *plan;
    const Case *c;
    CheckSource *source;
    ConversionRules rules;
    Sweep *sweep;
    GArray *batch; // the last one stays
    uint64_t count;
    bool *seen; // each x, for a function of one narrow argument; else NULL
    AgainstRecord against;
    WidestGap widest;
} Checker;

static void checker_clear(Checker *checker) {
    sweep_free(checker->sweep);
    g_array_unref(checker->batch);
    g_free(checker->seen);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Checker, checker_clear)

static bool feed_batch(Checker *checker, GError **error) {
    const Lab *lab = &checker->context->lab;
    double done = (double)checker->count, total = MAX((double)checker->source->count, done);
    context_stage(checker->context, "check", (done - checker->batch->len) / total, done / total);
    if (!observer_progress(&lab->observer, checker->c->name, 0, error))
        return false;
    bool screen = lab->device && checker->count >= LEAST_SCREENED && checker->plan->screen;
    PlannedCase *planned = plan_case(checker->plan, 0);
    if (conversion_rules_learn(&checker->rules, &planned->c, planned->truth, checker->batch) &&
        checker->sweep)
        sweep_forget_reference(checker->sweep);
    if (!checker->sweep)
        checker->sweep = sweep_new(lab, checker->c, NULL, screen, error);
    return checker->sweep && sweep_feed(checker->sweep, &g_array_index(checker->batch, Sample, 0),
                                        checker->batch->len, error);
}

static void compare_systems(Checker *checker, const Sample *sample, uint64_t other) {
    const Format *format = checker->c->subject.output;
    AgainstRecord *against = &checker->against;
    if (!against->differing.known)
        *against = (AgainstRecord){count_of(0), count_of(0), count_of(0), figure_of(0)};
    if (!diff_changed(format, sample->got, other))
        return;
    against->differing.value++;
    if (format_is_nan(format, sample->got) || format_is_nan(format, other)) {
        against->one_sided_nans.value++;
        return;
    }
    uint64_t steps = diff_distance(format, sample->got, other);
    double absolute =
        format->is_float && steps
            ? fabs(format_to_double(format, sample->got) - format_to_double(format, other))
            : (double)steps;
    against->max_steps.value = MAX(against->max_steps.value, steps);
    if (absolute > against->max_abs.value) {
        against->max_abs.value = absolute;
        checker->widest = (WidestGap){*sample, other};
    }
}

static bool add_sample(void *data, const Sample *sample, const uint64_t *other, GError **error) {
    Checker *checker = data;
    if (checker->batch->len == BATCH) {
        if (!feed_batch(checker, error))
            return false;
        g_array_set_size(checker->batch, 0);
    }
    if (other)
        compare_systems(checker, sample, *other);
    if (checker->seen)
        checker->seen[sample->arguments[0]] = true;
    g_array_append_vals(checker->batch, sample, 1);
    checker->count++;
    return true;
}

// NaN payloads seldom survive another system, so one NaN stands for all.
static bool saw_every_input(const Checker *checker) {
    const Format *input = checker->c->subject.input;
    bool has_nan = false, saw_nan = false;
    for (uint64_t bits = 0; checker->seen && bits <= format_mask(input); bits++) {
        bool is_nan = format_is_nan(input, bits);
        if (!is_nan && !checker->seen[bits])
            return false;
        has_nan |= is_nan;
        saw_nan |= is_nan && checker->seen[bits];
    }
    return checker->seen && has_nan == saw_nan;
}

static Accuracy *score_source(Checker *checker, GError **error) {
    const Subject *subject = &checker->c->subject;
    if (subject->arity == 1 && subject->input->width <= MOST_COVERED_BITS)
        checker->seen = g_new0(bool, format_mask(subject->input) + 1);
    if (!checker->source->scan(checker->source, subject, add_sample, checker, error))
        return NULL;
    if (checker->count == 0) {
        error_format(error, ERROR_INPUT, "there are no results to score");
        return NULL;
    }
    Accuracy *accuracy = feed_batch(checker, error) ? sweep_finish(checker->sweep, error) : NULL;
    if (accuracy && saw_every_input(checker))
        accuracy->coverage = COVERAGE_EXHAUSTIVE;
    return accuracy;
}

// The tally keeps its examples without their places, so a second pass looks for them.
typedef struct Locator {
    GHashTable *places; // from a Sample to the Count that is to hold its first place
    guint missing;
    uint64_t index;
} Locator;

static guint hash_sample(const void *sample) {
    return (guint)(digest_arguments(sample, 2) ^ ((const Sample *)sample)->got);
}

static gboolean equal_samples(const void *a, const void *b) {
    return memcmp(a, b, sizeof(Sample)) == 0;
}

static bool locate(void *data, const Sample *sample, const uint64_t *other G_GNUC_UNUSED,
                   GError **error G_GNUC_UNUSED) {
    Locator *locator = data;
    Count *place = g_hash_table_lookup(locator->places, sample);
    if (place && !place->known) {
        *place = count_of(locator->index);
        locator->missing--;
    }
    locator->index++;
    return locator->missing > 0;
}

// The witness of each of the result's examples: the worst, then one for each fault in their order.
static GArray *list_witnesses(const Tally *tally) {
    GArray *witnesses = g_array_new(false, false, sizeof(Witness));
    Witness worst = tally_total(tally).worst;
    g_array_append_val(witnesses, worst);
    for (FaultKind kind = 0; kind < FAULT_KINDS; kind++) {
        g_autoptr(GArray) ranges = tally_fault_ranges(tally, kind);
        for (guint i = 0; i < ranges->len; i++)
            g_array_append_val(witnesses, g_array_index(ranges, Fault, i).example);
    }
    return witnesses;
}

static void locate_examples(const Checker *checker, const Tally *tally, CaseResult *result) {
    g_autoptr(GArray) list = list_witnesses(tally);
    g_autoptr(GHashTable) places = g_hash_table_new_full(hash_sample, equal_samples, NULL, g_free);
    Witness *witnesses = &g_array_index(list, Witness, 0);
    for (guint i = 0; i < list->len; i++)
        if (witnesses[i].found)
            g_hash_table_insert(places, &witnesses[i].sample, g_new0(Count, 1));
    Locator locator = {.places = places, .missing = g_hash_table_size(places)};
    if (checker->count <= BATCH)
        for (guint i = 0; i < checker->batch->len && locator.missing; i++)
            locate(&locator, &g_array_index(checker->batch, Sample, i), NULL, NULL);
    else if (!checker->source->scans_once)
        checker->source->scan(checker->source, &checker->c->subject, locate, &locator, NULL);
    for (guint i = 0; i < list->len; i++) {
        Example *example = i == 0 ? &result->accuracy->worst
                                  : &((FaultRecord *)result->faults->pdata[i - 1])->example;
        if (witnesses[i].found)
            example->index = *(Count *)g_hash_table_lookup(places, &witnesses[i].sample);
    }
}

bool check_score(Context *context, const Plan *plan, CheckSource *source, const char *system,
                 ResultSet *results, WidestGap *widest, GError **error) {
    g_auto(Checker) checker = {
        .context = context,
        .plan = plan,
        .c = &plan_case(plan, 0)->c,
        .source = source,
        .batch = g_array_sized_new(false, false, sizeof(Sample), (guint)MIN(source->count, BATCH))};
    g_autoptr(Accuracy) accuracy = score_source(&checker, error);
    context_stage(context, "", 0, 1);
    if (!accuracy)
        return false;
    CaseResult *result = results->cases->pdata[0];
    results->run.device = results->run.device_description = result_set_keep(results, system);
    record_accuracy(result, checker.c, results->run.device, accuracy);
    record_envelope(result, checker.c, accuracy->tally);
    g_autofree char *note = conversion_rules_note(&checker.rules);
    case_result_add_note(result, note);
    result->record.samples = count_of(checker.count);
    result->accuracy->against = checker.against;
    locate_examples(&checker, accuracy->tally, result);
    if (widest)
        *widest = checker.widest;
    return true;
}
