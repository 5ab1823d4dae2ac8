// `bench eval`: the result and the right answer at exact inputs.
#include "harness/engine/plan.h"

#include "harness/measure/subject/runner.h"
#include "reference/number/value.h"
#include "reference/score/tally.h"

#include <inttypes.h>

typedef struct Evaluation {
    const Workbench *workbench;
    int arity; // how many values each --at has: the most that any case takes
    Table *csv, *shown;
    bool failed, unsettled;
} Evaluation;

// One for each --at.
static GArray *read_samples(const Evaluation *evaluation, const Case *c, GError **error) {
    g_autoptr(GArray) samples = g_array_new(false, false, sizeof(Sample));
    for (const char *const *at = options_all(evaluation->workbench->options, "at"); *at; at++) {
        Sample sample;
        if (!plan_parse_input(c->subject.input, *at, evaluation->arity, &sample, error)) {
            g_prefix_error(error, "--at: ");
            return NULL;
        }
        for (int i = c->subject.arity; i < MAX_OPERANDS; i++)
            sample.arguments[i] = 0;
        g_array_append_val(samples, sample);
    }
    return g_steal_pointer(&samples);
}

static void set_text(Row *csv, Row *shown, const char *column, const char *text) {
    row_set(csv, column, text);
    row_set(shown, column, text);
}

static void set_argument(Row *csv, Row *shown, const char *column, const Format *format,
                         uint64_t bits) {
    row_set(csv, column, value_text(format, bits).text);
    row_set(shown, column, value_decimal(format, bits).text);
}

static void set_result(Row *csv, Row *shown, const char *column, const Format *format,
                       uint64_t bits) {
    g_autofree char *bits_column = g_strconcat(column, "_bits", NULL);
    set_argument(csv, shown, column, format, bits);
    set_text(csv, shown, bits_column, value_bits_text(format, bits).text);
}

static const char *remark(const Score *score) {
    return !score->settled          ? "the reference cannot be evaluated"
           : score->wrong_nan       ? "wrong NaN"
           : score->wrong_inf       ? "missed infinity"
           : score->wrong_zero_sign ? "wrong sign of zero"
           : score->overflowed      ? "overflow"
                                    : "";
}

static Score score_against(const Reference *reference, const Sample *sample) {
    g_autoptr(Evaluator) evaluator = evaluator_new(reference);
    return score_sample(evaluator, sample);
}

// As a sweep would judge it, which under --ftz forgives what flushing explains.
static Verdict judge(const Case *c, const Sample *sample) {
    g_autoptr(Tally) tally =
        tally_new(c->subject.input, c->subject.output, c->subject.arity, &c->limit);
    Score score = score_against(&c->reference, sample);
    tally_add_input(tally, sample);
    tally_add_score(tally, sample, &score);
    return tally_verdict(tally);
}

static void record_sample(Evaluation *evaluation, const Case *c, const Sample *sample) {
    Reference plain = c->reference;
    plain.flush = false;
    Score score = score_against(&plain, sample);
    Row *csv = table_add_row(evaluation->csv), *shown = table_add_row(evaluation->shown);
    set_text(csv, shown, "op", c->name);
    set_text(csv, shown, "dtype", c->subject.input->name);
    for (int i = 0; i < c->subject.arity; i++)
        set_argument(csv, shown, (char[]){"xyz"[i], 0}, c->subject.input, sample->arguments[i]);
    set_result(csv, shown, "got", c->subject.output, sample->got);
    if (score.settled)
        set_result(csv, shown, "want", c->subject.output, score.want);
    if (score.settled && score.scored) {
        row_printf(csv, "ulp", "%.7g", score.ulp);
        row_printf(csv, "steps", "%" PRIu64, score.steps);
        row_set(shown, "ulp", row_get(csv, "ulp"));
        row_set(shown, "steps", row_get(csv, "steps"));
    }
    row_set(shown, "note", remark(&score));
    evaluation->unsettled |= !score.settled;
    if (c->limit.given) {
        Verdict verdict = judge(c, sample);
        set_text(csv, shown, "status", verdict_name(verdict));
        evaluation->failed |= verdict == VERDICT_FAIL;
    }
}

static bool evaluate_case(Evaluation *evaluation, const Row *row, GError **error) {
    const Lab *lab = &evaluation->workbench->lab;
    g_autoptr(PlannedCase) planned = planned_case_new(evaluation->workbench, row, error);
    g_autoptr(GArray) samples = planned ? read_samples(evaluation, &planned->c, error) : NULL;
    if (!samples || !observer_progress(&lab->observer, planned->c.name, 0, error))
        return false;
    g_autoptr(Runner) runner = runner_new(lab, &planned->c, error);
    if (!runner ||
        !runner_evaluate(runner, &g_array_index(samples, Sample, 0), samples->len, error))
        return false;
    for (size_t i = 0; i < samples->len; i++)
        record_sample(evaluation, &planned->c, &g_array_index(samples, Sample, i));
    return true;
}

static bool report(const Evaluation *evaluation, GError **error) {
    Terminal *terminal = evaluation->workbench->terminal;
    const char *folder = options_text(evaluation->workbench->options, "out");
    if (folder && !workbench_save_table(evaluation->csv, folder, "eval.csv", error))
        return false;
    terminal_table(terminal, evaluation->shown,
                   "op,dtype,x,y,z,got,got_bits,want,want_bits,ulp,steps,status,note");
    return terminal_csv(terminal, evaluation->csv, error) &&
           (!evaluation->unsettled ||
            error_set(error, ERROR_ENVIRONMENT,
                      "the reference could not be evaluated at every input"));
}

static bool run_eval(const Options *options, Jit *jit, Outcome *outcome, GError **error) {
    if (!options_has(options, "at"))
        return error_set(error, ERROR_INPUT,
                         "give an input with --at, such as --at 0.5 or --at 0.9,100");
    g_autoptr(Workbench) workbench = workbench_open(options, jit, error);
    g_autoptr(Table) cases = table_new("name");
    if (!workbench || !plan_cases(workbench, cases, error))
        return false;
    g_autoptr(Table) csv = table_new("op,dtype,x,y,z,got,got_bits,want,want_bits,ulp,steps");
    g_autoptr(Table) shown = table_new("op");
    Evaluation evaluation = {.workbench = workbench, .csv = csv, .shown = shown};
    for (size_t i = 0; i < table_count(cases); i++)
        evaluation.arity =
            MAX(evaluation.arity, (int)row_number_or(table_row(cases, i), "arity", 1));
    for (size_t i = 0; i < table_count(cases); i++)
        if (!evaluate_case(&evaluation, table_row(cases, i), error))
            return false;
    *outcome = evaluation.failed ? OUTCOME_FAILED : OUTCOME_PASSED;
    return report(&evaluation, error);
}

const Command command_eval = {
    .name = "eval",
    .summary = "the result and the right answer at exact inputs",
    .examples = "bench eval --op pow --at 0.9,100 --at -1,2\n"
                "bench eval --op div --approx-div --at 4.6875,0.9375\n"
                "bench eval --expr 'exp(x)-1' --ref 'expm1(x)' --at -1e-8 --at bits:3f666666\n",
    .groups = FLAGS_WHAT | FLAGS_WHERE | FLAGS_LIMITS | FLAGS_OUTPUT,
    .traits = PLAN_OTHER_SYSTEM,
    .flags =
        (const Flag[]){
            {"at", FLAG_REPEATED, "X[,Y[,Z]]",
             "an input: each value is decimal, a hex float, inf, nan, -0 or bits:3f666666"},
            {"bounds", FLAG_VALUE, "cuda|opencl|none|FILE",
             "published or your own bounds (default none)"},
            {"out", FLAG_VALUE, "DIR", "also write the table to DIR/eval.csv"},
            {0},
        },
    .without = "shard,no-charts,dry-run",
    .run = run_eval,
};
