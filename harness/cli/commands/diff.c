// `bench diff`: which inputs give other bits, and whether for better or worse.
#include "harness/engine/diff_side.h"
#include "harness/engine/job.h"

#include "harness/files/folder.h"
#include "harness/jit/summary.h"
#include "harness/measure/diff/diff.h"
#include "harness/measure/sweep/accuracy.h"
#include "reference/number/value.h"

#include <inttypes.h>

#define MAIN_COLUMNS "op,dtype,inputs,changed,better,worse,first_x,max_ulp,against_max_ulp"

enum { MOST_RANGES_SHOWN = 6 };

typedef struct Report {
    const Workbench *workbench;
    const Libdevice *against; // or NULL
    Table *table;
    GPtrArray *details; // lines that follow the table
    bool changed, sampled, undecided;
} Report;

#define add_detail(report, ...) g_ptr_array_add((report)->details, g_strdup_printf(__VA_ARGS__))

static bool screens(const Report *report) {
    return !options_has(report->workbench->options, "no-screen");
}

// Leaves the cell empty where there is no maximum, or it could not be settled.
static bool record_maximum(const Report *report, const Side *side, Row *row, const char *column,
                           GError **error) {
    const Lab *lab = &report->workbench->lab;
    g_autoptr(Sweep) sweep =
        sweep_new(lab, &side->planned->c, side->runner, screens(report), error);
    g_autoptr(Accuracy) accuracy = sweep ? sweep_run(sweep, error) : NULL;
    if (!accuracy)
        return false;
    Figures total = tally_total(accuracy->tally);
    if (total.unsettled > 0)
        observer_notice(&lab->observer, "%s of %s is left empty: %s", column, side->planned->c.name,
                        accuracy->note);
    else if (total.worst.found && total.worst.score.scored)
        row_printf(row, column, "%.7g", total.worst.score.ulp);
    return true;
}

static void record_counts(Row *row, const Case *c, const Diff *diff) {
    static const char *const standings[] = {"better", "worse", "equal"};
    row_set(row, "op", c->name);
    row_set(row, "dtype", c->subject.input->name);
    row_set(row, "coverage", c->inputs.exhaustive ? "exhaustive" : "sampled");
    row_printf(row, "inputs", "%" PRIu64, diff->inputs);
    row_printf(row, "changed", "%" PRIu64, diff->changed);
    for (int i = 0; i < RANK_UNDECIDED && diff->standings[RANK_UNDECIDED] == 0; i++)
        row_printf(row, standings[i], "%" PRIu64, diff->standings[i]);
    if (diff->changed > 0)
        row_set(row, "first_x", value_text(c->subject.input, diff->first_x).text);
}

static void describe_ranges(Report *report, const Format *input, const GArray *ranges) {
    for (guint i = 0; i < MIN(ranges->len, MOST_RANGES_SHOWN); i++) {
        const DiffRange *range = &g_array_index(ranges, DiffRange, i);
        add_detail(report, "  %" PRIu64 " with x in [%s, %s]", range->changed,
                   value_decimal(input, format_from_rank(input, range->low_rank)).text,
                   value_decimal(input, format_from_rank(input, range->high_rank)).text);
    }
    if (ranges->len > MOST_RANGES_SHOWN)
        add_detail(report, "  and more in %u further ranges", ranges->len - MOST_RANGES_SHOWN);
}

// One side's result at the widest disagreement. Gives its score against the plain reference.
static Score describe_result(Report *report, const Side *side, const char *label,
                             const Sample *sample, const char *at) {
    Reference plain = side->planned->c.reference;
    plain.flush = false;
    g_autoptr(Evaluator) evaluator = evaluator_new(&plain);
    Score score = score_sample(evaluator, sample);
    g_autofree char *ulp = score.scored ? g_strdup_printf(", %.7g ULP", score.ulp) : g_strdup("");
    g_autofree char *line = plan_eval_line(side->planned->row, side->library, at);
    add_detail(report, "    %-8s %s (%s%s): %s", label,
               value_decimal(plain.output, sample->got).text,
               value_bits_text(plain.output, sample->got).text, ulp, line);
    return score;
}

static void describe_widest(Report *report, const Side sides[2], const Disagreement *widest,
                            Row *row) {
    const Subject *subject = &sides[0].planned->c.subject;
    const Format *output = subject->output;
    g_autofree char *at = plan_input_text(subject->input, &widest->sample, subject->arity);
    Sample other = widest->sample;
    other.got = widest->other;
    add_detail(report, "  farthest apart at %s:", at);
    Score score = describe_result(report, &sides[0], "this", &widest->sample, at);
    describe_result(report, &sides[1], "against", &other, at);
    for (int i = 0; i < subject->arity; i++)
        row_set(row, (const char *[]){"worst_x", "worst_y", "worst_z"}[i],
                value_text(subject->input, other.arguments[i]).text);
    row_set(row, "got", value_text(output, widest->sample.got).text);
    row_set(row, "against_got", value_text(output, other.got).text);
    if (!score.settled)
        return;
    row_set(row, "want", value_text(output, score.want).text);
    add_detail(report, "    %-8s %s (%s)", "right", value_decimal(output, score.want).text,
               value_bits_text(output, score.want).text);
}

static bool describe_code(Report *report, const Side *side, const char *label, GError **error) {
    g_autoptr(PtxSummary) summary = ptx_summary_new(runner_ptx(side->runner), error);
    if (!summary)
        return false;
    g_auto(GStrv) lines = ptx_summary_lines(summary);
    for (int i = 0; lines[i]; i++)
        add_detail(report, "  %-12s %s", i == 0 ? label : "", lines[i]);
    return true;
}

static bool describe(Report *report, const Side sides[2], const Diff *diff, Row *row,
                     GError **error) {
    const Case *c = &sides[0].planned->c;
    add_detail(report, "%s", "");
    add_detail(report, "%s, %s: %" PRIu64 " of %" PRIu64 " inputs give other bits", c->name,
               c->subject.input->name, diff->changed, diff->inputs);
    describe_ranges(report, c->subject.input, diff->ranges);
    describe_widest(report, sides, &diff->widest, row);
    return describe_code(report, &sides[0], "this PTX", error) &&
           describe_code(report, &sides[1], "against PTX", error);
}

// Case `index` of `count` is three stages of equal length.
static void begin_stage(const Report *report, const Row *row, size_t index, size_t count,
                        int stage) {
    double length = 1.0 / 3 / (double)count, start = (double)(3 * index + stage) * length;
    terminal_stage(report->workbench->terminal, row_get(row, "name"), start, start + length);
}

static bool compare_case(Report *report, const Table *cases, size_t index, GError **error) {
    const Workbench *workbench = report->workbench;
    const Row *case_row = table_row(cases, index);
    g_autoptr(Table) scratch = table_new("name");
    g_auto(Side) first = {0};
    g_auto(Side) second = {0};
    if (!side_open(workbench, case_row, &first, error) ||
        !side_open_against(workbench, &first, report->against, scratch, &second, error))
        return false;
    const Case *c = &first.planned->c;
    begin_stage(report, case_row, index, table_count(cases), 0);
    g_autoptr(Diff) diff =
        diff_run(&workbench->lab, c, first.runner, second.runner, screens(report), error);
    if (!diff)
        return false;
    g_autoptr(Table) own = table_new(MAIN_COLUMNS);
    Row *row = table_add_row(own);
    record_counts(row, c, diff);
    begin_stage(report, case_row, index, table_count(cases), 1);
    if (!record_maximum(report, &first, row, "max_ulp", error))
        return false;
    begin_stage(report, case_row, index, table_count(cases), 2);
    if (diff->changed == 0 && c->reference.flush == second.planned->c.reference.flush)
        row_set(row, "against_max_ulp", row_get(row, "max_ulp"));
    else if (!record_maximum(report, &second, row, "against_max_ulp", error))
        return false;
    if (diff->changed > 0 && !describe(report, (Side[]){first, second}, diff, row, error))
        return false;
    table_add_copy(report->table, row);
    report->changed |= diff->changed > 0;
    report->sampled |= !c->inputs.exhaustive;
    report->undecided |= diff->standings[RANK_UNDECIDED] > 0;
    return true;
}

static bool show(const Report *report, GError **error) {
    Terminal *terminal = report->workbench->terminal;
    terminal_table(terminal, report->table,
                   "op,dtype,coverage,inputs,changed,better,worse,equal,max_ulp,against_max_ulp");
    for (guint i = 0; i < report->details->len; i++)
        terminal_failure(terminal, "%s", (const char *)report->details->pdata[i]);
    if (report->undecided)
        terminal_failure(terminal, "\nWhere better and worse are empty, the reference could not be "
                                   "evaluated at every changed input.");
    if (report->sampled)
        terminal_line(terminal,
                      "\nSampled: other inputs may differ, and the maxima are lower bounds.");
    const char *folder = options_text(report->workbench->options, "out");
    return terminal_csv(terminal, report->table, error) &&
           (!folder || workbench_save_table(report->table, folder, "diff.csv", error));
}

static bool run_diff(const Options *options, Jit *jit, Outcome *outcome, GError **error) {
    if (!side_check_flags(options, error))
        return false;
    const char *path = options_text(options, "against");
    g_autoptr(Libdevice) against = path ? libdevice_open(path, error) : NULL;
    g_autoptr(Workbench) workbench = against || !path ? workbench_open(options, jit, error) : NULL;
    g_autoptr(Table) cases = table_new("name");
    if (!workbench || !plan_cases(workbench, cases, error))
        return false;
    *outcome = OUTCOME_PASSED;
    if (options_has(options, "dry-run"))
        return job_preview(workbench, cases, error);
    const char *folder = options_text(options, "out");
    if (folder && !folder_check_writable(folder, error))
        return false;
    g_autoptr(Table) table =
        table_new(MAIN_COLUMNS ",equal,coverage,worst_x,worst_y,worst_z,got,against_got,want");
    g_autoptr(GPtrArray) details = g_ptr_array_new_with_free_func(g_free);
    Report report = {
        .workbench = workbench, .against = against, .table = table, .details = details};
    bool finished = true;
    for (size_t i = 0; finished && i < table_count(cases); i++)
        finished = compare_case(&report, cases, i, error);
    *outcome = report.changed ? OUTCOME_FAILED : OUTCOME_PASSED;
    // The cases before an error are still shown.
    return table_count(table) > 0 && show(&report, finished ? error : NULL) && finished;
}

const Command command_diff = {
    .name = "diff",
    .summary = "which inputs give other bits with another library, mode or implementation",
    .examples = "bench diff --op erfinv --exhaustive --against old/libdevice.10.bc\n"
                "bench diff --op exp,log --fast-math --against-mode default\n"
                "bench diff --op expm1 --against-expr 'exp(x)-1'\n",
    .groups = FLAGS_WHAT | FLAGS_WHERE | FLAGS_INPUTS | FLAGS_OUTPUT,
    .traits = PLAN_OTHER_SYSTEM,
    .flags =
        (const Flag[]){
            {"against", FLAG_VALUE, "LIBDEVICE", "compare with this library"},
            {"against-mode", FLAG_VALUE, "MODE",
             "with this mode: default, or mode flags joined by +, such as ftz+fmad"},
            {"against-expr", FLAG_VALUE, "FORMULA", "with this formula"},
            {"against-impl", FLAG_VALUE, "FILE[:SYMBOL]", "with this implementation"},
            {"no-screen", FLAG_SWITCH, NULL,
             "let MPFR judge every input: slow, and the same figures"},
            {"out", FLAG_VALUE, "DIR", "also write the table to DIR/diff.csv"},
            {0},
        },
    .without = "no-charts",
    .run = run_diff,
};
