#include "harness/measure/sweep/conversion_rules.h"

#include "harness/measure/inputs/inputs.h"
#include "reference/score/score.h"

enum { ROUNDING, OVERFLOW };

// Enough for a majority that a few wrong results do not turn, in some milliseconds.
enum { MOST_WEIGHED = 4096 };

// f16 and bf16 overflow to infinity everywhere.
static bool has_two_rules(const Format *format) {
    return format->specials != SPECIALS_NONE && format->width < 32 && format->width != 16;
}

// The output's format, or that of a cast, if it may overflow by either rule; else NULL.
static const Format *format_in_question(const Case *c) {
    const Formula *formula = c->reference.formula;
    if (has_two_rules(c->subject.output))
        return c->subject.output;
    for (const Node *node = formula->nodes; node < formula->nodes + formula->count; node++)
        if (node->kind == NODE_CAST && has_two_rules(node->format))
            return format_plain(node->format);
    return NULL;
}

static bool is_asked(const ConversionRules *rules, const Case *c, int question) {
    if (rules->answers[question])
        return false;
    return question == ROUNDING ? c->subject.output->powers_only
                                : !c->subject.mode.overflow && format_in_question(c);
}

bool conversion_rules_are_open(const ConversionRules *rules, const Case *c) {
    return is_asked(rules, c, ROUNDING) || is_asked(rules, c, OVERFLOW);
}

// Makes the reference follow our own rule or the other one, and gives that rule in words.
static const char *follow(Case *c, Formula *formula, int question, bool other) {
    const Format **output = &c->reference.output;
    if (question == ROUNDING) {
        *output = format_with_rounding(*output, other ? ROUND_UP : ROUND_NEAREST);
        return other ? "are rounded up, as by CUDA" : "are rounded to nearest";
    }
    bool saturates = format_in_question(c)->saturates != other;
    Overflow rule = !other ? OVERFLOW_DEFAULT : saturates ? OVERFLOW_SATURATE : OVERFLOW_IEEE;
    *output =
        format_with_overflow(format_with_rounding(c->subject.output, (*output)->rounding), rule);
    formula_set_overflow(formula, rule);
    return saturates ? "stop at the largest value (--overflow saturate)"
                     : "overflow to infinity or NaN (--overflow ieee)";
}

static bool may_have_overflowed(const Case *c, const Sample *sample) {
    const Format *output = c->subject.output;
    return !format_is_nan(c->subject.input, sample->arguments[0]) &&
           (!format_is_finite(output, sample->got) ||
            format_magnitude(output, sample->got) == format_largest(output));
}

// Among an even choice of the results, and the first that may have overflowed.
static size_t count_wrong(const Case *c, const GArray *samples) {
    g_autoptr(Evaluator) evaluator = evaluator_new(&c->reference);
    size_t wrong = 0, stride = samples->len / MOST_WEIGHED + 1, suspects = 0;
    for (size_t i = 0; i < samples->len; i++) {
        const Sample *sample = &g_array_index(samples, Sample, i);
        if (i % stride && !(may_have_overflowed(c, sample) && suspects++ < MOST_WEIGHED))
            continue;
        Score score = score_sample(evaluator, sample);
        wrong += score.misrounded || score.wrong_nan;
    }
    return wrong;
}

bool conversion_rules_learn(ConversionRules *rules, Case *c, Formula *formula,
                            const GArray *samples) {
    bool changed = false;
    for (int question = 0; question < CONVERSION_QUESTIONS; question++) {
        if (!is_asked(rules, c, question))
            continue;
        size_t wrong[2];
        for (int other = 0; other < 2; other++) {
            follow(c, formula, question, other);
            wrong[other] = count_wrong(c, samples);
        }
        const char *answer = follow(c, formula, question, wrong[1] < wrong[0]);
        rules->answers[question] = wrong[0] != wrong[1] ? answer : NULL;
        changed |= wrong[1] < wrong[0];
    }
    return changed;
}

bool conversion_rules_probe(const Case *c, Runner *runner, GArray *samples, GError **error) {
    // By this rule the edge values include the first input that overflows.
    Case probe = *c;
    probe.reference.output = format_with_overflow(c->reference.output, OVERFLOW_IEEE);
    InputPlan plan = {.samples = MOST_WEIGHED / 2, .seed = 1};
    g_autofree Sample *drawn = inputs_draw(&probe, plan);
    g_array_append_vals(samples, drawn, (guint)plan.samples);
    return runner_evaluate(runner, &g_array_index(samples, Sample, 0), samples->len, error);
}

bool conversion_rules_adopt(Case *c, Formula *formula, Runner *runner, const GArray *more,
                            GError **error) {
    ConversionRules rules = {0};
    if (c->subject.kind == SUBJECT_FORMULA || !conversion_rules_are_open(&rules, c))
        return true;
    g_autoptr(GArray) samples = g_array_new(false, false, sizeof(Sample));
    if (!conversion_rules_probe(c, runner, samples, error))
        return false;
    conversion_rules_learn(&rules, c, formula, samples);
    if (more)
        conversion_rules_learn(&rules, c, formula, more);
    return true;
}

void conversion_rules_suspects(const Tally *tally, GArray *samples) {
    Figures total = tally_total(tally);
    const Witness witnesses[] = {total.worst, total.faults[FAULT_WRONG_NAN].example,
                                 total.faults[FAULT_OVERFLOWED].example};
    for (size_t i = 0; i < G_N_ELEMENTS(witnesses); i++)
        if (witnesses[i].found)
            g_array_append_val(samples, witnesses[i].sample);
}

char *conversion_rules_note(const ConversionRules *rules) {
    const char *rounding = rules->answers[ROUNDING], *overflow = rules->answers[OVERFLOW];
    if (!rounding && !overflow)
        return NULL;
    return g_strdup_printf("scored by the rule that results %s%s%s", rounding ? rounding : "",
                           rounding && overflow ? ", and " : "", overflow ? overflow : "");
}
