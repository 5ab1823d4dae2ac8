// `bench check`: scores the results that another system saved.
#include "harness/engine/tasks/check.h"
#include "harness/cli/measuring.h"
#include "harness/results/record.h"
#include "reference/number/value.h"

#include <inttypes.h>

static bool name_files(const Options *options, CheckFiles *files, GError **error) {
    const char *const *operands = options_operands(options);
    *files = (CheckFiles){.csv = operands[0],
                          .arguments = {options_text(options, "x"), options_text(options, "y"),
                                        options_text(options, "z")},
                          .got = options_text(options, "got"),
                          .want = options_text(options, "want"),
                          .against = options_text(options, "against")};
    if (!files->csv)
        return ((files->arguments[0] || files->want) && files->got) ||
               error_set(error, ERROR_INPUT,
                         "give --got FILE.npy with --x or --want, or a CSV file with the columns x "
                         "and got");
    if (g_str_has_suffix(files->csv, ".npy") || g_str_has_suffix(files->csv, ".npz"))
        return error_set(error, ERROR_INPUT,
                         "save each array as .npy, and name the files with --x and --got");
    return !(operands[1] || files->arguments[0] || files->arguments[1] || files->arguments[2] ||
             files->got || files->want) ||
           error_set(error, ERROR_INPUT, "give one CSV file, or .npy files, but no more");
}

static void show_gap(const Printer *printer, const char *path, const Subject *subject,
                     const AccuracyRecord *accuracy, const WidestGap *widest) {
    const AgainstRecord *against = &accuracy->against;
    uint64_t steps = against->max_steps.value;
    printer_line(printer, "Against %s, %" PRIu64 " of %" PRIu64 " results differ.", path,
                 against->differing.value, accuracy->inputs.value);
    if (against->one_sided_nans.value)
        printer_line(printer, "  NaN on one side only: %" PRIu64, against->one_sided_nans.value);
    if (steps == 0)
        return;
    g_autofree char *at = sample_text(subject, &widest->sample);
    printer_line(printer, "  maximum difference %.7g at %s: %s against %s", against->max_abs.value,
                 at, value_decimal(subject->output, widest->sample.got).text,
                 value_decimal(subject->output, widest->other).text);
    printer_line(printer, "  at most %" PRIu64 " step%s apart", steps, steps == 1 ? "" : "s");
}

static bool run_check(Invocation *call, GError **error) {
    CheckFiles files;
    g_autoptr(CheckSource) source =
        name_files(call->options, &files, error)
            ? check_files_open(&files, call->spec, context_observer(call->context), error)
            : NULL;
    g_autoptr(Plan) plan = source ? check_plan(call->context, call->spec, source, error) : NULL;
    g_autoptr(ResultSet) results = plan ? begin_results(call, plan) : NULL;
    const char *system = options_text(call->options, "system");
    WidestGap widest;
    if (!results || !check_destination(call, results, error) ||
        !check_score(call->context, plan, source, system ? system : "external", results, &widest,
                     error))
        return false;
    if (files.against)
        show_gap(call->printer, files.against, &plan_case(plan, 0)->c.subject,
                 ((const CaseResult *)results->cases->pdata[0])->accuracy, &widest);
    return conclude_results(call, results, RECORD_ACCURACY, NULL, error);
}

const Command command_check = {
    .name = "check",
    .operands = "[FILE.csv]",
    .summary = "score the results that any other system saved",
    .examples = "bench check --op tanh --x x.npy --got y.npy --max-ulp 2\n"
                "bench check --op pow --x x.npy --y x_y.npy --got gpu.npy --against cpu.npy\n"
                "bench check --got y.npy --want y_in_f64.npy --max-ulp 2\n"
                "bench check --op tanh --dtype f16 results.csv\n",
    .groups = KEYS_FUNCTION | KEYS_WHERE | KEYS_LIMITS | KEYS_SCREEN | KEYS_FOLDER | KEYS_OUTPUT,
    .flags =
        (const Key[]){
            {"x", KEY_VALUE, "FILE.npy", "the inputs; a CSV file has them in its column x"},
            {"y", KEY_VALUE, "FILE.npy", "the second argument"},
            {"z", KEY_VALUE, "FILE.npy", "the third argument"},
            {"got", KEY_VALUE, "FILE.npy", "the results; a CSV file has them in its column got"},
            {"want", KEY_VALUE, "FILE.npy",
             "the right answers in a higher precision, in place of a formula"},
            {"against", KEY_VALUE, "FILE.npy", "a second system's results, to compare with"},
            {"dtype", KEY_VALUE, "DTYPE", "the inputs' type (default: that of --x, or f32)"},
            {"system", KEY_VALUE, "NAME", "the device column of the results (default external)"},
            {"bounds", KEY_VALUE, "cuda|opencl|none|FILE",
             "published or your own bounds (default none)"},
            {0},
        },
    .without = "shard,dry-run",
    .run = run_check,
};
