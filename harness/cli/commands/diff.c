// `bench diff`: which inputs give other bits, and whether for better or worse.
#include "harness/engine/tasks/diff.h"
#include "harness/cli/measuring.h"
#include "harness/results/record.h"
#include "reference/number/value.h"

#include <inttypes.h>

enum { MOST_RANGES_SHOWN = 6 };

static const char columns[] =
    "op,dtype,inputs,changed,better,worse,first_x,max_ulp,against_max_ulp,"
    "equal,coverage,worst_x,worst_y,worst_z,got,against_got,want";

static void set_row(Row *row, const CaseDiff *found) {
    static const char *const standings[] = {"better", "worse", "equal"};
    const Case *c = &found->planned->c;
    const Subject *subject = &c->subject;
    const Diff *diff = found->diff;
    row_set(row, "op", c->name);
    row_set(row, "dtype", subject->input->name);
    row_set(row, "coverage", c->inputs.exhaustive ? "exhaustive" : "sampled");
    row_printf(row, "inputs", "%" PRIu64, diff->inputs);
    row_printf(row, "changed", "%" PRIu64, diff->changed);
    for (int i = 0; i < STANDING_UNDECIDED && diff->standings[STANDING_UNDECIDED] == 0; i++)
        row_printf(row, standings[i], "%" PRIu64, diff->standings[i]);
    row_set(row, "max_ulp", figure_text(found->sides[0].max_ulp).text);
    row_set(row, "against_max_ulp", figure_text(found->sides[1].max_ulp).text);
    if (diff->changed == 0)
        return;
    row_set(row, "first_x", value_text(subject->input, diff->first_x).text);
    for (int i = 0; i < subject->arity; i++) {
        g_autofree char *column =
            g_strconcat("worst_", formula_argument_name(subject->argument_names, i), NULL);
        row_set(row, column,
                value_text(subject_argument(subject, i), diff->widest.sample.arguments[i]).text);
    }
    row_set(row, "got", value_text(subject->output, found->sides[0].got).text);
    row_set(row, "against_got", value_text(subject->output, found->sides[1].got).text);
    if (found->sides[0].score.settled)
        row_set(row, "want", value_text(subject->output, found->sides[0].score.want).text);
}

static void describe_ranges(const Printer *printer, const Format *input, const GArray *ranges) {
    for (guint i = 0; i < MIN(ranges->len, MOST_RANGES_SHOWN); i++) {
        const DiffRange *range = &g_array_index(ranges, DiffRange, i);
        printer_failure(printer, "  %" PRIu64 " with x in [%s, %s]", range->changed,
                        value_decimal(input, format_from_rank(input, range->low_rank)).text,
                        value_decimal(input, format_from_rank(input, range->high_rank)).text);
    }
    if (ranges->len > MOST_RANGES_SHOWN)
        printer_failure(printer, "  and more in %u further ranges",
                        ranges->len - MOST_RANGES_SHOWN);
}

static void describe_widest(const Printer *printer, const CaseDiff *found) {
    const Subject *subject = &found->planned->c.subject;
    const Format *output = subject->output;
    g_autofree char *at = sample_text(subject, &found->diff->widest.sample);
    printer_failure(printer, "  farthest apart at %s:", at);
    for (int i = 0; i < 2; i++) {
        const DiffSide *side = &found->sides[i];
        g_autofree char *ulp =
            side->score.scored ? g_strdup_printf(", %.7g ULP", side->score.ulp) : g_strdup("");
        printer_failure(printer, "    %-8s %s (%s%s): %s", i ? "against" : "this",
                        value_decimal(output, side->got).text,
                        value_bits_text(output, side->got).text, ulp, side->eval_line);
    }
    const Score *score = &found->sides[0].score;
    if (score->settled)
        printer_failure(printer, "    %-8s %s (%s)", "right",
                        value_decimal(output, score->want).text,
                        value_bits_text(output, score->want).text);
}

static void describe(const Printer *printer, const CaseDiff *found) {
    const Case *c = &found->planned->c;
    printer_failure(printer, "\n%s, %s: %" PRIu64 " of %" PRIu64 " inputs give other bits", c->name,
                    c->subject.input->name, found->diff->changed, found->diff->inputs);
    describe_ranges(printer, c->subject.input, found->diff->ranges);
    describe_widest(printer, found);
    for (int side = 0; side < 2; side++)
        for (int i = 0; found->sides[side].code[i]; i++)
            printer_failure(printer, "  %-12s %s",
                            i > 0  ? ""
                            : side ? "against code"
                                   : "this code",
                            found->sides[side].code[i]);
}

static bool show(Invocation *call, const GArray *diffs, GError **error) {
    g_autoptr(Table) table = table_new(columns);
    bool sampled = false, undecided = false;
    for (guint i = 0; i < diffs->len; i++)
        set_row(table_add_row(table), &g_array_index(diffs, CaseDiff, i));
    printer_table(call->printer, table,
                  "op,dtype,coverage,inputs,changed,better,worse,equal,max_ulp,against_max_ulp");
    for (guint i = 0; i < diffs->len; i++) {
        const CaseDiff *found = &g_array_index(diffs, CaseDiff, i);
        if (found->diff->changed > 0)
            describe(call->printer, found);
        call->failed |= found->diff->changed > 0;
        sampled |= !found->planned->c.inputs.exhaustive;
        undecided |= found->diff->standings[STANDING_UNDECIDED] > 0;
    }
    if (undecided)
        printer_failure(call->printer, "\nWhere better and worse are empty, the reference could "
                                       "not be evaluated at every changed input.");
    if (sampled)
        printer_line(call->printer, "\nSampled: other inputs may differ, the maxima are lower "
                                    "bounds, and the counts are no share of all inputs.");
    return hand_over_table(call, table, "diff.csv", error);
}

static bool run_diff(Invocation *call, GError **error) {
    const Options *options = call->options;
    Alternative alternative = {.libdevice = options_text(options, "against"),
                               .mode = options_text(options, "against-mode"),
                               .formula = options_text(options, "against-expr"),
                               .implementation = options_text(options, "against-impl")};
    g_autoptr(Plan) plan =
        alternative_check(&alternative, error) &&
                check_table_destination(call, "diff.csv",
                                        "op,dtype,changed,better,worse,against_max_ulp", error)
            ? begin_and_plan(call, NEEDS_BOTH, PURPOSE_DIFF, error)
            : NULL;
    if (!plan)
        return false;
    if (options_has(options, "dry-run"))
        return preview_plan(call, plan, error);
    g_autoptr(GArray) diffs = case_diffs_new();
    bool finished = diff_plan(call->context, call->spec, plan, &alternative, diffs, error);
    // The cases before an error are still shown.
    return (finished || diffs->len > 0) && show(call, diffs, finished ? error : NULL) && finished;
}

const Command command_diff = {
    .name = "diff",
    .summary = "which inputs give other bits with another library, mode or implementation",
    .examples = "bench diff --op erfinv --exhaustive --against old/libdevice.10.bc\n"
                "bench diff --op exp,log --fast-math --against-mode default\n"
                "bench diff --op expm1 --against-expr 'exp(x)-1'\n",
    .groups = KEYS_FUNCTION | KEYS_CODE | KEYS_WHERE | KEYS_INPUTS | KEYS_SCREEN | KEYS_OUTPUT,
    .flags =
        (const Key[]){
            {"against", KEY_VALUE, "LIBDEVICE",
             "compare with this libdevice, or with a library as for --library"},
            {"against-mode", KEY_VALUE, "MODE",
             "with this mode: default, or mode flags joined by +, such as ftz+fmad"},
            {"against-expr", KEY_VALUE, "FORMULA", "with this formula"},
            {"against-impl", KEY_VALUE, "FILE[:SYMBOL]", "with this implementation"},
            {"out", KEY_VALUE, "DIR", "also write the table to DIR/diff.csv"},
            {0},
        },
    .run = run_diff,
};
