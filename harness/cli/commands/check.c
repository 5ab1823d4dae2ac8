// `bench check`: scores the results that another system saved.
#include "harness/cli/flags.h"
#include "harness/cli/options.h"
#include "harness/engine/check_source.h"
#include "harness/engine/job.h"
#include "harness/results/record.h"
#include "reference/number/value.h"

#include <inttypes.h>
#include <math.h>
#include <sys/stat.h>

enum {
    BATCH = 1 << 20,
    USUAL_ROW_BYTES = 16,
    LEAST_SCREENED = 1 << 17, // below this, MPFR is done before a screen is compiled
};

// How the results differ from those of --against.
typedef struct Difference {
    uint64_t count, one_sided_nans, max_steps;
    double max_absolute;
    Sample widest; // where that is
    uint64_t widest_other;
} Difference;

typedef struct Checker {
    const Workbench *workbench;
    const Case *c;
    CheckSource *source;
    Sweep *sweep;
    GArray *batch;
    uint64_t count;
    bool *seen; // each x, for a function of one 16-bit argument; else NULL
    Difference difference;
} Checker;

static void checker_clear(Checker *checker) {
    sweep_free(checker->sweep);
    g_array_unref(checker->batch);
    g_free(checker->seen);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Checker, checker_clear)

static bool feed_batch(Checker *checker, GError **error) {
    const Lab *lab = &checker->workbench->lab;
    const NpyReader *got = checker->source->got;
    double total = got ? (double)npy_header(got)->count : (double)checker->count + BATCH;
    terminal_stage(checker->workbench->terminal, "check",
                   (double)(checker->count - checker->batch->len) / total,
                   (double)checker->count / total);
    if (!observer_progress(&lab->observer, checker->c->name, 0, error))
        return false;
    bool screen = lab->device && checker->count >= LEAST_SCREENED &&
                  !options_has(checker->workbench->options, "no-screen");
    if (!checker->sweep)
        checker->sweep = sweep_new(lab, checker->c, NULL, screen, error);
    if (!checker->sweep)
        return false;
    bool fed = sweep_feed(checker->sweep, &g_array_index(checker->batch, Sample, 0),
                          checker->batch->len, error);
    g_array_set_size(checker->batch, 0);
    return fed;
}

static void compare(Difference *difference, const Format *format, const Sample *sample,
                    uint64_t other) {
    if (format_is_nan(format, sample->got) || format_is_nan(format, other)) {
        bool one_sided = format_is_nan(format, sample->got) != format_is_nan(format, other);
        difference->one_sided_nans += one_sided;
        difference->count += one_sided;
        return;
    }
    difference->count += sample->got != other;
    uint64_t steps = format_steps(format, sample->got, other);
    double absolute =
        format->is_float && steps
            ? fabs(format_to_double(format, sample->got) - format_to_double(format, other))
            : (double)steps;
    difference->max_steps = MAX(difference->max_steps, steps);
    if (absolute > difference->max_absolute) {
        difference->max_absolute = absolute;
        difference->widest = *sample;
        difference->widest_other = other;
    }
}

static bool add_sample(const Sample *sample, void *context, GError **error) {
    Checker *checker = context;
    if (checker->source->against) {
        uint64_t other = 0;
        if (!npy_read(checker->source->against, checker->c->subject.output, &other, error))
            return false;
        compare(&checker->difference, checker->c->subject.output, sample, other);
    }
    if (checker->seen)
        checker->seen[sample->arguments[0]] = true;
    g_array_append_val(checker->batch, *sample);
    checker->count++;
    return checker->batch->len < BATCH || feed_batch(checker, error);
}

// NaN payloads seldom survive another system, so one NaN stands for all.
static bool saw_every_input(const Checker *checker) {
    bool saw_nan = false;
    for (uint64_t bits = 0; checker->seen && bits <= UINT16_MAX; bits++)
        if (format_is_nan(checker->c->subject.input, bits))
            saw_nan |= checker->seen[bits];
        else if (!checker->seen[bits])
            return false;
    return saw_nan;
}

static Accuracy *score_source(Checker *checker, GError **error) {
    const Subject *subject = &checker->c->subject;
    const NpyReader *against = checker->source->against;
    if (subject->arity == 1 && subject->input->width == 16)
        checker->seen = g_new0(bool, UINT16_MAX + 1);
    if (!check_source_scan(checker->source, subject, &checker->workbench->lab.observer, add_sample,
                           checker, error) ||
        !feed_batch(checker, error))
        return NULL;
    if (against && npy_header(against)->count != checker->count) {
        error_format(error, ERROR_INPUT,
                     "unequal lengths: %s has %" PRIu64 " values, for %" PRIu64 " results",
                     npy_path(against), npy_header(against)->count, checker->count);
        return NULL;
    }
    Accuracy *accuracy = sweep_finish(checker->sweep, error);
    if (accuracy && saw_every_input(checker))
        accuracy->coverage = COVERAGE_EXHAUSTIVE;
    return accuracy;
}

static void report_difference(const Checker *checker, Row *row) {
    const Difference *difference = &checker->difference;
    const Subject *subject = &checker->c->subject;
    Terminal *terminal = checker->workbench->terminal;
    row_printf(row, "against_differing", "%" PRIu64, difference->count);
    row_printf(row, "against_max_abs", "%.7g", difference->max_absolute);
    row_printf(row, "against_max_steps", "%" PRIu64, difference->max_steps);
    row_printf(row, "against_nan", "%" PRIu64, difference->one_sided_nans);
    terminal_line(terminal, "Against %s, %" PRIu64 " of %" PRIu64 " results differ.",
                  npy_path(checker->source->against), difference->count, checker->count);
    if (difference->one_sided_nans)
        terminal_line(terminal, "  NaN on one side only: %" PRIu64, difference->one_sided_nans);
    if (difference->max_steps == 0)
        return;
    g_autofree char *at = plan_input_text(subject->input, &difference->widest, subject->arity);
    terminal_line(terminal, "  maximum difference %.7g at %s: %s against %s",
                  difference->max_absolute, at,
                  value_decimal(subject->output, difference->widest.got).text,
                  value_decimal(subject->output, difference->widest_other).text);
    terminal_line(terminal, "  at most %" PRIu64 " step%s apart", difference->max_steps,
                  difference->max_steps == 1 ? "" : "s");
}

// Results of fewer bits would all convert, and then be blamed for the bits that they lack.
static bool check_width(const Options *options, const NpyReader *results, const Format *output,
                        GError **error) {
    const Format *stored = results ? npy_header_format(npy_header(results)) : NULL;
    if (!stored || !stored->is_float || stored->precision >= output->precision ||
        options_has(options, "out-dtype"))
        return true;
    return error_set(error, ERROR_INPUT,
                     "%s holds %s, but the inputs are %s; say which to score in with --out-dtype",
                     npy_path(results), stored->name, output->name);
}

static bool check_case(const Workbench *workbench, CheckSource *source, Results *results,
                       GError **error) {
    if (table_count(results->cases) > 1)
        return error_set(error, ERROR_INPUT, "check takes one function and one dtype at a time");
    Row *row = table_row(results->cases, 0);
    g_autoptr(PlannedCase) planned = planned_case_new(workbench, row, error);
    if (!planned || !check_width(workbench->options, source->got, planned->c.subject.output, error))
        return false;
    g_auto(Checker) checker = {.workbench = workbench,
                               .c = &planned->c,
                               .source = source,
                               .batch = g_array_sized_new(false, false, sizeof(Sample), 1)};
    g_autoptr(Accuracy) accuracy = score_source(&checker, error);
    if (!accuracy)
        return false;
    const char *named = options_text(workbench->options, "system");
    g_autofree char *system = g_utf8_make_valid(named ? named : "external", -1);
    results_set_run(results, "device", system);
    results_set_run(results, "device_description", system);
    record_accuracy(results, planned, system, accuracy);
    row_set(row, "measure", "check");
    row_set(row, "extra_inputs", "");
    row_printf(row, "samples", "%" PRIu64, checker.count);
    row_printf(row, "input_digest", "%016" PRIx64, tally_total(accuracy->tally).input_digest);
    if (source->against)
        report_difference(&checker, table_row(results->accuracy, 0));
    return true;
}

// The flags as they were given, and the dtype of --x if they name none. Ends with NULL.
static GPtrArray *complete_words(const Options *options, const CheckSource *source,
                                 GError **error) {
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_autofree const char **flags = flags_names(options_command(options));
    for (const char **flag = flags; *flag; flag++)
        for (const char *const *value = options_all(options, *flag); *value; value++)
            g_ptr_array_add(words, g_strconcat("--", *flag, **value ? "=" : "", *value, NULL));
    if (!source->csv && !options_has(options, "dtype")) {
        const Format *stored = npy_header_format(npy_header(source->arguments[0]));
        if (!stored) {
            error_format(error, ERROR_INPUT,
                         "%s does not say which type it holds; give it, as in --dtype bf16",
                         npy_path(source->arguments[0]));
            return NULL;
        }
        g_ptr_array_add(words, g_strconcat("--dtype=", stored->name, NULL));
    }
    g_ptr_array_add(words, NULL);
    return g_steal_pointer(&words);
}

// The device only speeds up the scoring of many results, and needs libdevice for that.
static WorkbenchParts parts_needed(const Options *options, const CheckSource *source) {
    struct stat status;
    bool few = source->csv ? stat(source->csv, &status) != 0 ||
                                 status.st_size < (off_t)LEAST_SCREENED * USUAL_ROW_BYTES
                           : npy_header(source->got)->count < LEAST_SCREENED;
    g_autoptr(Libdevice) library = libdevice_find(&(Observer){0}, NULL);
    bool screens = library && !few && !options_has(options, "no-screen");
    return screens || options_has(options, "device") ? WORKBENCH_LIBRARY | WORKBENCH_DEVICE : 0;
}

static bool run_check(const Options *given, Jit *jit, Outcome *outcome, GError **error) {
    g_auto(CheckSource) source = {0};
    g_autoptr(GPtrArray) words =
        check_source_open(&source, given, error) ? complete_words(given, &source, error) : NULL;
    g_autoptr(Options) options =
        words ? options_parse(options_command(given), (const char **)words->pdata, error) : NULL;
    g_autoptr(Workbench) workbench =
        options ? workbench_open_parts(options, jit, parts_needed(options, &source), error) : NULL;
    if (!workbench)
        return false;
    g_autoptr(Results) results = workbench_results(workbench);
    results_set_run(results, "command", options_command_line(given));
    return plan_cases(workbench, results->cases, error) &&
           workbench_check_output(workbench, error) &&
           check_case(workbench, &source, results, error) &&
           job_conclude(workbench, results, results->accuracy, NULL, outcome, error);
}

const Command command_check = {
    .name = "check",
    .operands = "[FILE.csv]",
    .summary = "score the results that any other system saved",
    .examples = "bench check --op tanh --x x.npy --got y.npy --max-ulp 2\n"
                "bench check --op pow --x x.npy --y x_y.npy --got gpu.npy --against cpu.npy\n"
                "bench check --op tanh --dtype f16 results.csv\n",
    .groups = FLAGS_WHAT | FLAGS_WHERE | FLAGS_LIMITS | FLAGS_OUTPUT,
    .traits = PLAN_OTHER_SYSTEM,
    .flags =
        (const Flag[]){
            {"x", FLAG_VALUE, "FILE.npy", "the inputs; a CSV file has them in its column x"},
            {"y", FLAG_VALUE, "FILE.npy", "the second argument"},
            {"z", FLAG_VALUE, "FILE.npy", "the third argument"},
            {"got", FLAG_VALUE, "FILE.npy", "the results; a CSV file has them in its column got"},
            {"against", FLAG_VALUE, "FILE.npy", "a second system's results, to compare with"},
            {"dtype", FLAG_VALUE, "DTYPE", "the inputs' type (default: that of --x, or f32)"},
            {"system", FLAG_VALUE, "NAME", "the device column of the results (default external)"},
            {"bounds", FLAG_VALUE, "cuda|opencl|none|FILE",
             "published or your own bounds (default none)"},
            {"no-screen", FLAG_SWITCH, NULL, "let MPFR score every result"},
            {0},
        },
    .without = "impl,args,per-block,round-each,fmad,approx-div,approx-sqrt,fast-math,arch,"
               "libdevice,shard,dry-run",
    .run = run_check,
};
