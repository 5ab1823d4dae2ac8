// `bench eval`: the result and the right answer at exact inputs.
#include "harness/cli/measuring.h"
#include "harness/engine/tasks/evaluate.h"
#include "reference/number/value.h"

#include <inttypes.h>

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
    return score->wrong_nan         ? "wrong NaN"
           : !score->settled        ? "the reference cannot be evaluated"
           : score->wrong_inf       ? "missed infinity"
           : score->wrong_zero_sign ? "wrong sign of zero"
           : score->overflowed      ? "overflow"
                                    : "";
}

static void set_rows(Row *csv, Row *shown, const Evaluation *evaluation) {
    const Case *c = &evaluation->planned->c;
    const Subject *subject = &c->subject;
    const Score *score = &evaluation->score;
    set_text(csv, shown, "op", c->name);
    set_text(csv, shown, "dtype", subject->input->name);
    for (int i = 0; i < subject->arity; i++)
        set_argument(csv, shown, formula_argument_name(subject->argument_names, i),
                     subject_argument(subject, i), evaluation->sample.arguments[i]);
    set_result(csv, shown, "got", subject->output, evaluation->sample.got);
    if (score->settled)
        set_result(csv, shown, "want", subject->output, score->want);
    if (score->settled && score->scored) {
        set_text(csv, shown, "ulp", figure_text(figure_of(score->ulp)).text);
        set_text(csv, shown, "steps", count_text(count_of(score->steps)).text);
    }
    row_set(shown, "note", remark(score));
    if (c->limit.given)
        set_text(csv, shown, "status", verdict_name(evaluation->verdict));
}

static bool report(Invocation *call, const GArray *evaluations, GError **error) {
    // Every case has the same added inputs, after those of x, y and z that it has.
    const Subject *first = &g_array_index(evaluations, Evaluation, 0).planned->c.subject;
    g_autoptr(GString) columns = g_string_new("op,dtype,x,y,z,");
    for (const char *const *name = first->argument_names; name && *name; name++)
        if (!g_strv_contains((const char *[]){"x", "y", "z", NULL}, *name))
            g_string_append_printf(columns, "%s,", *name);
    g_autoptr(Table) csv =
        table_new(g_string_append(columns, "got,got_bits,want,want_bits,ulp,steps")->str);
    g_autoptr(Table) shown = table_new("op");
    bool settled = true;
    for (guint i = 0; i < evaluations->len; i++) {
        const Evaluation *evaluation = &g_array_index(evaluations, Evaluation, i);
        set_rows(table_add_row(csv), table_add_row(shown), evaluation);
        settled &= score_counts(&evaluation->score);
        call->failed |= evaluation->verdict == VERDICT_FAIL;
    }
    printer_table(call->printer, shown, g_string_append(columns, ",status,note")->str);
    return hand_over_table(call, csv, "eval.csv", error) &&
           (settled || error_set(error, ERROR_ENVIRONMENT,
                                 "the reference could not be evaluated at every input"));
}

static bool run_eval(Invocation *call, GError **error) {
    if (!options_has(call->options, "at"))
        return error_set(error, ERROR_INPUT,
                         "give an input with --at, such as --at 0.5 or --at 0.9,100");
    if (!check_table_destination(call, "eval.csv", "op,dtype,got_bits,want_bits", error))
        return false;
    g_autoptr(Plan) plan = begin_and_plan(call, NEEDS_BOTH, PURPOSE_OUTPUTS, error);
    g_autoptr(GArray) evaluations =
        plan ? evaluate_plan(call->context, plan, options_all(call->options, "at"), error) : NULL;
    return evaluations && report(call, evaluations, error);
}

const Command command_eval = {
    .name = "eval",
    .summary = "the result and the right answer at exact inputs",
    .examples = "bench eval --op pow --at 0.9,100 --at -1,2\n"
                "bench eval --op div --approx-div --at 4.6875,0.9375\n"
                "bench eval --expr 'exp(x)-1' --ref 'expm1(x)' --at -1e-8 --at bits:3f666666\n",
    .groups = KEYS_FUNCTION | KEYS_CODE | KEYS_WHERE | KEYS_LIMITS | KEYS_OUTPUT,
    .flags =
        (const Key[]){
            {"at", KEY_REPEATED, "X[,Y...]",
             "an input: each value is decimal, a hex float, inf, nan, -0 or bits:3f666666"},
            {"bounds", KEY_VALUE, "cuda|opencl|none|FILE",
             "published or your own bounds (default none)"},
            {"out", KEY_VALUE, "DIR", "also write the table to DIR/eval.csv"},
            {0},
        },
    .without = "shard,dry-run",
    .run = run_eval,
};
