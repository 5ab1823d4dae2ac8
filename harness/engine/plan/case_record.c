// A planned case to and from its record.
#include "harness/engine/plan/planned_case.h"

#include "harness/device/opencl/devices.h"
#include "harness/engine/spec.h"
#include "harness/jit/jit.h"
#include "harness/results/project_path.h"
#include "harness/results/record.h"
#include "harness/results/typed_names.h"
#include "harness/results/words.h"
#include "kernels/ops.h"
#include "reference/number/value.h"
#include "support/numbers.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>

// Takes the text over.
static const char *keep(const PlannedCase *planned, char *text) {
    const char *kept = planned_case_keep(planned, g_strchomp(text));
    g_free(text);
    return kept;
}

static char *scalars_text(const Case *c) {
    GString *text = g_string_new("");
    for (int i = 0; c->subject.scalar_names[i]; i++)
        g_string_append_printf(
            text, "%s=%s ", c->subject.scalar_names[i],
            value_text(subject_scalar(&c->subject, i), c->reference.scalars.bits[i]).text);
    return g_string_free(text, false);
}

static char *arguments_text(const PlannedCase *planned) {
    const Subject *subject = &planned->c.subject;
    const Format *formats[MAX_ARGUMENTS];
    for (int i = 0; i < subject->arity; i++)
        formats[i] = subject_argument(subject, i);
    bool is_plain = !subject->argument_names && subject_is_uniform(subject);
    return typed_names_text(planned->argument_names, formats, is_plain ? 0 : subject->arity);
}

static char *scalar_types_text(const Subject *subject) {
    GString *text = g_string_new("");
    for (int i = 0; subject->scalar_names[i]; i++)
        if (subject->own.scalars[i])
            g_string_append_printf(text, "%s:%s ", subject->scalar_names[i],
                                   subject->own.scalars[i]->name);
    return g_string_free(text, false);
}

static char *typical_text(const Case *c) {
    GString *text = g_string_new("");
    for (int i = 0; i < c->subject.arity; i++)
        g_string_append_printf(text, "%s=%s:%s ",
                               formula_argument_name(c->subject.argument_names, i),
                               value_decimal(&format_f64, double_bits(c->typical[i][0])).text,
                               value_decimal(&format_f64, double_bits(c->typical[i][1])).text);
    return g_string_free(text, false);
}

static char *extra_inputs_text(const Case *c) {
    GString *text = g_string_new("");
    for (size_t i = 0; i < c->inputs.extra_count; i++) {
        g_autofree char *input = sample_text(&c->subject, &c->inputs.extra[i]);
        g_string_append_printf(text, "%s ", input);
    }
    return g_string_free(text, false);
}

// `file` is NULL, or the words are folders and become paths from that file's folder.
static char *words_text(const char *const *words, const char *file) {
    GString *text = g_string_new("");
    for (; words && *words; words++) {
        g_autofree char *word = file ? project_path_beside(file, *words) : g_strdup(*words);
        g_autofree char *quoted = shell_word(word);
        g_string_append_printf(text, "%s ", quoted);
    }
    return g_string_free(text, false);
}

char *planned_case_key(const PlannedCase *planned) {
    const Case *c = &planned->c;
    return case_record_key(
        &(CaseRecord){.name = c->name, .dtype = c->subject.input, .mode = c->subject.mode});
}

static const char *required_names(const Requirements *required) {
    if (required->range)
        return required->monotonic ? "range monotonic" : "range";
    return required->monotonic ? "monotonic" : NULL;
}

CaseRecord planned_case_record(const PlannedCase *planned) {
    const Case *c = &planned->c;
    const Subject *subject = &c->subject;
    CaseRecord record = {
        .name = c->name,
        .dtype = subject->input,
        .mode = subject->mode,
        .measure = planned->measure,
        .out_dtype = subject->output,
        .arity = count_of((uint64_t)subject->arity),
        .arch = keep(planned, g_strdup_printf("sm_%d", subject->arch)),
        .catalog = planned->catalog,
        .formula = subject->formula,
        .implementation = subject->path,
        .symbol = subject->symbol,
        .args = subject->parameters,
        .per_block = {subject->per_block > 0, subject->per_block},
        .multiple = {subject->multiple > 0, subject->multiple},
        .count = {subject->count > 0, subject->count},
        .arguments = keep(planned, arguments_text(planned)),
        .scalar_types = keep(planned, scalar_types_text(subject)),
        .outputs = keep(planned, typed_names_text(subject->outputs.names, subject->outputs.formats,
                                                  subject->outputs.count)),
        .output = subject->outputs.names[subject->outputs.chosen],
        .references = planned->references,
        .include_folders = keep(planned, words_text(subject->include_folders, subject->path)),
        .defines = keep(planned, words_text(subject->defines, NULL)),
        .library = planned->library,
        .processor = planned->processor,
        .opencl = subject->opencl ? subject->opencl->choice : NULL,
        .platform = subject->opencl ? subject->opencl->description : NULL,
        .own_library = planned->own_library,
        .reference = planned->reference,
        .scalars = keep(planned, scalars_text(c)),
        .samples = {!c->inputs.exhaustive, c->inputs.samples},
        .ranges = keep(planned, ranges_text(c)),
        .typical = keep(planned, typical_text(c)),
        .distribution = c->inputs.distribution,
        .seed = count_of(c->inputs.seed),
        .generator_version = count_of(c->inputs.ties ? GENERATOR_WITH_TIES : GENERATOR_VERSION),
        .extra_inputs = keep(planned, extra_inputs_text(c)),
        .bound = planned->bound,
        .limit_zero_sign = c->limit.zero_sign,
        .require = required_names(&c->limit.required),
        .max_bias = {c->limit.required.limits_bias, c->limit.required.max_bias},
    };
    if (planned->launch)
        record.launch = launch_plan_record(planned->launch, subject->arity, planned->strings);
    return record;
}

// A record on its way back to a case.
typedef struct Reading {
    const CaseRecord *record;
    PlannedCase *planned;
    const char *column; // the one being read
    GError **error;
} Reading;

typedef bool ItemReader(PlannedCase *planned, const char *text, GError **error);

static bool read_items(Reading *reading, const char *column, const char *list, ItemReader *read) {
    g_auto(GStrv) items = g_strsplit(list, " ", 0);
    reading->column = column;
    for (char **item = items; *item; item++)
        if (**item && !read(reading->planned, *item, reading->error))
            return false;
    return true;
}

static bool check_count(Reading *reading, const char *column, Count count, uint64_t least,
                        uint64_t most) {
    reading->column = column;
    return (count.known && count.value >= least && count.value <= most) ||
           error_set(reading->error, ERROR_INPUT, "it should be from %" PRIu64 " to %" PRIu64,
                     least, most);
}

static bool check_given(Reading *reading, const char *column, bool given) {
    reading->column = column;
    return given || error_set(reading->error, ERROR_INPUT, "it is empty");
}

static bool check_arity(Reading *reading, const Formula *formula) {
    return formula->arity <= reading->planned->c.subject.arity ||
           error_set(reading->error, ERROR_INPUT,
                     "it has more arguments than the column arity says");
}

static bool read_code(Reading *reading) {
    const CaseRecord *record = reading->record;
    PlannedCase *planned = reading->planned;
    KernelKeys keys = {record->args, record->per_block, record->multiple, record->count};
    if ((keys.per_block.known &&
         !check_count(reading, "per_block", keys.per_block, 1, USER_KERNEL_MAX_PER_BLOCK)) ||
        (keys.multiple.known &&
         !check_count(reading, "multiple", keys.multiple, 1, USER_KERNEL_MAX_MULTIPLE)) ||
        (keys.count.known && !check_count(reading, "count", keys.count, 1, USER_KERNEL_MAX_COUNT)))
        return false;
    planned->catalog = planned_case_keep(planned, record->catalog);
    planned->library = planned_case_keep(planned, record->library);
    reading->column = "implementation";
    if (*record->implementation && *record->formula)
        return error_set(reading->error, ERROR_INPUT, "an implementation has no formula");
    if (*record->implementation)
        return planned_case_set_file(planned, record->implementation, record->symbol, &keys,
                                     reading->error);
    reading->column = "formula";
    if (!*record->formula)
        return error_set(reading->error, ERROR_INPUT,
                         "it is empty: the function was one of another program, which must measure "
                         "it again; give that program's folder as CURRENT");
    planned->c.subject.formula = planned_case_keep(planned, record->formula);
    g_autoptr(Formula) formula = planned_case_parse(planned, record->formula, reading->error);
    if (formula && MAX(formula->result_count, 1) != subject_output_count(&planned->c.subject))
        return error_set(reading->error, ERROR_INPUT,
                         "it has not as many results as the column outputs says");
    return formula && check_arity(reading, formula);
}

static bool read_arguments(Reading *reading) {
    const CaseRecord *record = reading->record;
    TypedNames list;
    reading->column = "arguments";
    if (!typed_names_parse(record->arguments, &list, reading->error))
        return false;
    if (list.count && list.formats[0] != record->dtype)
        return error_set(reading->error, ERROR_INPUT, "the first one's type should be the dtype");
    uint64_t least = MAX(list.count, 1);
    case_record_arguments(record, &list);
    if (!check_count(reading, "arity", record->arity, least, list.count))
        return false;
    planned_case_set_arguments(reading->planned, list.names, list.formats,
                               (int)record->arity.value);
    return true;
}

static bool read_outputs(Reading *reading) {
    const CaseRecord *record = reading->record;
    TypedNames list;
    reading->column = "outputs";
    if (!typed_names_parse(record->outputs, &list, reading->error))
        return false;
    if (list.count == 0)
        list = (TypedNames){.count = 1, .names = {"out"}, .formats = {record->out_dtype}};
    reading->planned->references = planned_case_keep(reading->planned, record->references);
    for (int k = 0; k < list.count; k++) {
        if ((list.count == 1 || g_str_equal(list.names[k], record->output)) &&
            list.formats[k] == record->out_dtype) {
            planned_case_set_outputs(reading->planned, list.names, list.formats, list.count, k);
            return true;
        }
    }
    return error_set(reading->error, ERROR_INPUT, "it lacks the case's own output and out_dtype");
}

static bool read_scalars(Reading *reading) {
    TypedNames own;
    reading->column = "scalar_types";
    if (!typed_names_parse(reading->record->scalar_types, &own, reading->error))
        return false;
    reading->column = "scalars";
    g_auto(GStrv) items = g_strsplit(reading->record->scalars, " ", 0);
    for (char **item = items; *item; item++) {
        const Format *format = reading->record->dtype;
        for (int i = 0; i < own.count; i++)
            if (g_str_has_prefix(*item, own.names[i]) && (*item)[strlen(own.names[i])] == '=')
                format = own.formats[i];
        if (**item && !planned_case_add_scalar(reading->planned, *item, format, reading->error))
            return false;
    }
    return true;
}

static bool read_source_options(Reading *reading) {
    g_auto(GStrv) folders = case_include_folders(reading->record);
    g_auto(GStrv) defines = case_defines(reading->record);
    reading->column = folders ? "defines" : "include_folders";
    planned_case_set_source_options(reading->planned, (const char *const *)folders,
                                    (const char *const *)defines);
    return (folders && defines) || error_set(reading->error, ERROR_INPUT, "a quote is not closed");
}

static bool read_function(Reading *reading) {
    const CaseRecord *record = reading->record;
    PlannedCase *planned = reading->planned;
    if (!check_given(reading, "measure", record->measure != MEASURE_UNKNOWN) ||
        !check_given(reading, "out_dtype", record->out_dtype) || !read_arguments(reading) ||
        !read_outputs(reading))
        return false;
    reading->column = "arch";
    g_autofree char *arch = g_ascii_strdown(record->arch, -1);
    if (!jit_parse_arch(arch, &planned->c.subject.arch, reading->error) || !read_scalars(reading) ||
        !read_code(reading) || !read_source_options(reading))
        return false;
    reading->column = "reference";
    return planned_case_set_reference(planned, record->reference, reading->error) &&
           check_arity(reading, planned->truth);
}

// The LO:HI of ARG=LO:HI, or NULL.
static const char *split_range(const PlannedCase *planned, const char *text, int *argument,
                               GError **error) {
    const char *range = NULL;
    *argument = planned_case_split_argument(planned, text, &range);
    if (*argument >= 0 && strchr(range, ':'))
        return range;
    error_format(error, ERROR_INPUT, "'%.60s' is not an argument's range, such as x=0:1", text);
    return NULL;
}

static bool read_range(PlannedCase *planned, const char *text, GError **error) {
    int argument = 0;
    const char *range = split_range(planned, text, &argument, error);
    return range && planned_case_set_range(planned, argument, range, error);
}

static bool read_typical(PlannedCase *planned, const char *text, GError **error) {
    int argument = 0;
    const char *range = split_range(planned, text, &argument, error);
    if (!range)
        return false;
    g_auto(GStrv) ends = g_strsplit(range, ":", 2);
    double *typical = planned->c.typical[argument];
    return number_parse(ends[0], "low end", -DBL_MAX, DBL_MAX, &typical[0], error) &&
           number_parse(ends[1], "high end", typical[0], DBL_MAX, &typical[1], error);
}

static bool read_extra_input(PlannedCase *planned, const char *text, GError **error) {
    Sample sample;
    if (!sample_parse(&planned->c.subject, text, &sample, error))
        return false;
    planned_case_add_input(planned, &sample);
    return true;
}

static bool read_inputs(Reading *reading) {
    const CaseRecord *record = reading->record;
    reading->planned->c.inputs = (InputPlan){.exhaustive = !record->samples.known,
                                             .samples = record->samples.value,
                                             .seed = record->seed.value,
                                             .distribution = record->distribution};
    if (!check_given(reading, "seed", record->seed.known) ||
        (record->samples.known &&
         !check_count(reading, "samples", record->samples, 1, SPEC_MOST_SAMPLES)))
        return false;
    reading->column = "generator_version";
    reading->planned->c.inputs.ties = record->generator_version.value == GENERATOR_WITH_TIES;
    if (record->samples.known && !reading->planned->c.inputs.ties &&
        record->generator_version.value != GENERATOR_VERSION)
        return error_set(reading->error, ERROR_INPUT,
                         "this release draws samples with generator %d, and cannot repeat those of "
                         "generator %" PRIu64 "; measure the case anew",
                         GENERATOR_VERSION, record->generator_version.value);
    return read_items(reading, "ranges", record->ranges, read_range) &&
           read_items(reading, "typical", record->typical, read_typical) &&
           read_items(reading, "extra_inputs", record->extra_inputs, read_extra_input);
}

static bool read_limit(Reading *reading) {
    g_autofree char *words = g_ascii_strdown(reading->record->bound, -1);
    Bound bound = {0};
    reading->column = "bound";
    if (!bound_parse(words, &bound, reading->error))
        return false;
    planned_case_set_limit(reading->planned, &bound, reading->record->limit_zero_sign);
    g_auto(GStrv) names = g_strsplit(reading->record->require, " ", 0);
    reading->column = "require";
    return planned_case_require(reading->planned, (const char *const *)names,
                                reading->record->max_bias, reading->error);
}

static bool read_launch(Reading *reading) {
    PlannedCase *planned = reading->planned;
    if (!measure_times(planned->measure) && !*reading->record->launch.sizes)
        return true;
    reading->column = "sizes to offset";
    planned->launch = g_new0(LaunchPlan, 1);
    return launch_plan_from_record(&reading->record->launch, planned->c.subject.arity,
                                   planned->launch, reading->error);
}

PlannedCase *planned_case_from_record(const CaseResult *earlier, const char *library,
                                      GError **error) {
    const CaseRecord *record = &earlier->record;
    g_autoptr(PlannedCase) planned =
        planned_case_new(record->name, record->dtype, record->mode, record->measure);
    planned->c.subject.library = library;
    Reading reading = {.record = record, .planned = planned, .error = error};
    if (check_given(&reading, "name", planned->c.name) && read_function(&reading) &&
        read_inputs(&reading) && read_limit(&reading) && read_launch(&reading))
        return g_steal_pointer(&planned);
    g_prefix_error(error, "%s%s%s: ", earlier->origin, *earlier->origin ? ", column " : "",
                   reading.column);
    return NULL;
}
