#include "harness/engine/tasks/evaluate.h"

#include "harness/engine/context_parts.h"
#include "harness/measure/sweep/conversion_rules.h"
#include "harness/results/record.h"

static Score score_against(const Reference *reference, const Sample *sample) {
    g_autoptr(Evaluator) evaluator = evaluator_new(reference);
    return score_sample(evaluator, sample);
}

static Verdict judge(const Case *c, const Sample *sample) {
    Limit limit = limit_for_picked(c->limit);
    g_autoptr(Tally) tally = tally_new(&c->reference, c->subject.arity, &limit);
    Score score = score_against(&c->reference, sample);
    tally_add_input(tally, sample);
    tally_add_score(tally, sample, &score);
    return tally_verdict(tally);
}

static int find_argument(const Subject *subject, const char *name) {
    for (int i = 0; i < subject->arity; i++)
        if (g_str_equal(name, formula_argument_name(subject->argument_names, i)))
            return i;
    return -1;
}

// An input has a value for each argument of the case with the most. The others take theirs by name.
static GArray *read_samples(const Subject *subject, const Subject *widest,
                            const char *const *inputs, GError **error) {
    g_autoptr(GArray) samples = g_array_new(false, false, sizeof(Sample));
    Subject reader = *widest;
    int places[MAX_ARGUMENTS];
    for (int i = 0; i < subject->arity; i++) {
        places[i] = find_argument(widest, formula_argument_name(subject->argument_names, i));
        g_assert(places[i] >= 0);
        reader.own.arguments[places[i]] = subject_argument(subject, i);
    }
    for (; *inputs; inputs++) {
        Sample given, sample = {0};
        if (!sample_parse(&reader, *inputs, &given, error)) {
            g_prefix_error(error, "--at: ");
            return NULL;
        }
        for (int i = 0; i < subject->arity; i++)
            sample.arguments[i] = given.arguments[places[i]];
        g_array_append_val(samples, sample);
    }
    return g_steal_pointer(&samples);
}

static bool evaluate_case(const Lab *lab, PlannedCase *planned, GArray *samples,
                          GArray *evaluations, GError **error) {
    const Case *c = &planned->c;
    if (!observer_progress(&lab->observer, c->name, 0, error))
        return false;
    g_autoptr(Runner) runner = runner_new(lab, c, error);
    if (!runner ||
        !runner_evaluate(runner, &g_array_index(samples, Sample, 0), samples->len, error) ||
        !conversion_rules_adopt(&planned->c, planned->truth, runner, samples, error))
        return false;
    Reference plain = c->reference;
    plain.flush = false;
    for (guint i = 0; i < samples->len; i++) {
        const Sample *sample = &g_array_index(samples, Sample, i);
        Evaluation evaluation = {planned, *sample, score_against(&plain, sample), judge(c, sample)};
        g_array_append_val(evaluations, evaluation);
    }
    return true;
}

GArray *evaluate_plan(const Context *context, const Plan *plan, const char *const *inputs,
                      GError **error) {
    g_autoptr(GArray) evaluations = g_array_new(false, false, sizeof(Evaluation));
    const Subject *widest = NULL;
    for (guint i = 0; i < plan->cases->len; i++)
        if (!widest || plan_case(plan, i)->c.subject.arity > widest->arity)
            widest = &plan_case(plan, i)->c.subject;
    for (guint i = 0; i < plan->cases->len; i++) {
        PlannedCase *planned = plan_case(plan, i);
        g_autoptr(GArray) samples = read_samples(&planned->c.subject, widest, inputs, error);
        if (!samples || !evaluate_case(&context->lab, planned, samples, evaluations, error))
            return NULL;
    }
    return g_steal_pointer(&evaluations);
}
