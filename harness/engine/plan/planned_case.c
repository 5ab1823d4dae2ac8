#include "harness/engine/plan/planned_case.h"

#include "harness/engine/plan/functions.h"
#include "harness/jit/source_file.h"
#include "harness/measure/subject/host/host.h"
#include "harness/measure/subject/opencl/opencl.h"
#include "harness/results/record.h"
#include "reference/number/value.h"

#include <string.h>

PlannedCase *planned_case_new(const char *name, const Format *input, Mode mode, Measure measure) {
    PlannedCase *planned = g_new0(PlannedCase, 1);
    planned->measure = measure;
    planned->strings = g_string_chunk_new(256);
    planned->lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    planned->extra_inputs = g_array_new(false, false, sizeof(Sample));
    planned->c = (Case){
        .name = planned_case_keep(planned, name),
        .subject = {.input = input, .scalar_names = planned->scalar_names},
        .reference = {.input = input},
    };
    planned_case_set_mode(planned, mode);
    return planned;
}

void planned_case_free(PlannedCase *planned) {
    if (!planned)
        return;
    g_string_chunk_free(planned->strings);
    g_clear_pointer(&planned->truth, formula_free);
    g_ptr_array_unref(planned->lists);
    g_array_unref(planned->extra_inputs);
    g_free(planned->launch);
    g_free(planned);
}

const char *planned_case_keep(const PlannedCase *planned, const char *text) {
    return text && *text ? g_string_chunk_insert(planned->strings, text) : NULL;
}

void planned_case_set_mode(PlannedCase *planned, Mode mode) {
    planned->c.subject.mode = mode;
    planned->c.reference.flush = mode.ftz && planned->c.subject.input != &format_f64;
}

void planned_case_set_arguments(PlannedCase *planned, const char *const *names,
                                const Format *const *formats, int count) {
    Subject *subject = &planned->c.subject;
    subject->arity = count;
    subject->input = planned->c.reference.input = formats[0];
    for (int i = 0; i < count; i++) {
        planned->argument_names[i] = planned_case_keep(planned, names[i]);
        subject->own.arguments[i] = formats[i] == formats[0] ? NULL : formats[i];
        if (i >= MAX_OPERANDS || !g_str_equal(names[i], formula_argument_name(NULL, i)))
            subject->argument_names = planned->argument_names;
    }
    planned->c.reference.own = subject->own;
    planned_case_set_mode(planned, subject->mode);
}

bool planned_case_add_scalar(PlannedCase *planned, const char *text, const Format *format,
                             GError **error) {
    const char *equals = strchr(text, '=');
    int index = (int)g_strv_length((char **)planned->scalar_names);
    if (!equals || index == MAX_SCALARS)
        return error_set(error, ERROR_INPUT, "it should be at most %d of NAME=VALUE", MAX_SCALARS);
    planned->scalar_names[index] = g_string_chunk_insert_len(planned->strings, text, equals - text);
    planned->c.subject.own.scalars[index] = planned->c.reference.own.scalars[index] =
        format == planned->c.subject.input ? NULL : format;
    return value_parse(format, equals + 1, &planned->c.reference.scalars.bits[index], error);
}

bool planned_case_set_file(PlannedCase *planned, const char *path, const char *symbol,
                           const KernelKeys *keys, GError **error) {
    Subject *subject = &planned->c.subject;
    if (!function_file_kind(path, &subject->kind, error))
        return false;
    bool whole = subject->kind == SUBJECT_PTX || subject->kind == SUBJECT_CUDA;
    subject->formula = NULL;
    subject->path = planned_case_keep(planned, path);
    subject->symbol = planned_case_keep(planned, symbol);
    subject->parameters = whole ? planned_case_keep(planned, keys->args) : NULL;
    subject->per_block = whole ? (uint32_t)keys->per_block.value : 0;
    subject->multiple = whole ? keys->multiple.value : 0;
    subject->count = whole ? keys->count.value : 0;
    if (subject->multiple && subject->count % subject->multiple)
        return error_set(error, ERROR_INPUT, "--count is no multiple of --multiple");
    return true;
}

static const char *const *keep_list(const PlannedCase *planned, const char *const *words) {
    const char *path = planned->c.subject.path;
    if (!words || !*words || !path ||
        !(source_file_is_c(path) || source_file_is_cuda(path) ||
          planned->c.subject.kind == SUBJECT_OPENCL))
        return NULL;
    char **copy = g_strdupv((char **)words);
    g_ptr_array_add(planned->lists, copy);
    return (const char *const *)copy;
}

void planned_case_set_source_options(PlannedCase *planned, const char *const *include_folders,
                                     const char *const *defines) {
    planned->c.subject.include_folders = keep_list(planned, include_folders);
    planned->c.subject.defines = keep_list(planned, defines);
}

static bool move_to_opencl(PlannedCase *planned, GError **error) {
    Subject *subject = &planned->c.subject;
    if (!subject->opencl)
        return error_set(error, ERROR_INPUT, "%s is OpenCL C: give --device opencl", subject->path);
    if (!subject->formula && subject->kind != SUBJECT_OPENCL)
        return error_set(error, ERROR_INPUT,
                         "%s cannot run on OpenCL, which takes ops, formulas and .cl files",
                         subject->path ? subject->path : planned->c.name);
    subject->kind = SUBJECT_OPENCL;
    subject->library = NULL;
    planned->c.reference.flush |=
        subject->input != &format_f64 && opencl_subject_may_flush(subject);
    planned->c.reference.flush_is_free = true;
    return true;
}

bool planned_case_inspect(PlannedCase *planned, const Subject *complete, Jit *jit, GError **error) {
    Subject *subject = &planned->c.subject;
    planned->own_library = planned->processor = NULL;
    if (subject->kind == SUBJECT_OPENCL && subject->formula)
        subject->kind = SUBJECT_FORMULA;
    if (subject->opencl || subject->kind == SUBJECT_OPENCL)
        return move_to_opencl(planned, error);
    if (planned->library || subject->kind == SUBJECT_HOST)
        subject->library = NULL;
    if (subject->kind == SUBJECT_HOST) {
        g_autofree char *processor = host_processor();
        planned->processor = planned_case_keep(planned, processor);
        return host_check(complete, error);
    }
    if (!subject->path || !source_file_is_cuda(subject->path))
        return true;
    bool is_kernel = false;
    g_autofree char *own_library = NULL;
    if (!jit_inspect_cuda(jit, complete, &is_kernel, &own_library, error))
        return false;
    planned->own_library = planned_case_keep(planned, own_library);
    subject->kind = is_kernel ? SUBJECT_PTX : SUBJECT_CUDA;
    if (!is_kernel) {
        subject->parameters = NULL;
        subject->per_block = 0;
        subject->multiple = subject->count = 0;
    }
    return true;
}

void planned_case_set_outputs(PlannedCase *planned, const char *const *names,
                              const Format *const *formats, int count, int chosen) {
    Subject *subject = &planned->c.subject;
    subject->output = formats[chosen];
    planned->c.reference.output = format_with_overflow(subject->output, subject->mode.overflow);
    if (count == 1 && g_str_equal(names[0], "out"))
        return;
    subject->outputs = (SubjectOutputs){.count = count, .chosen = chosen};
    for (int k = 0; k < count; k++) {
        subject->outputs.names[k] = planned_case_keep(planned, names[k]);
        subject->outputs.formats[k] = formats[k];
    }
}

Formula *planned_case_parse(const PlannedCase *planned, const char *text, GError **error) {
    Scope scope = subject_scope(&planned->c.subject);
    return ops_parse(text, &scope, error);
}

bool planned_case_set_reference(PlannedCase *planned, const char *reference, GError **error) {
    const char *own = planned->c.subject.formula;
    planned->reference = planned_case_keep(planned, reference);
    planned->c.reference.formula = planned->truth =
        planned_case_parse(planned, planned->reference || !own ? reference : own, error);
    if (!planned->truth)
        return false;
    if (!planned->reference)
        formula_drop_casts(planned->truth);
    return !measure_scores(planned->measure) || reference_check(&planned->c.reference, error);
}

bool planned_case_set_range(PlannedCase *planned, int argument, const char *text, GError **error) {
    Range *range = &planned->c.inputs.ranges[argument];
    range->given = true;
    return value_parse_range(subject_argument(&planned->c.subject, argument), text,
                             &range->low_rank, &range->high_rank, error);
}

void planned_case_add_input(PlannedCase *planned, const Sample *sample) {
    InputPlan *inputs = &planned->c.inputs;
    Sample input = *sample;
    input.got = 0;
    for (size_t i = 0; i < inputs->extra_count; i++)
        if (memcmp(&inputs->extra[i], &input, sizeof input) == 0)
            return;
    g_array_append_val(planned->extra_inputs, input);
    inputs->extra = &g_array_index(planned->extra_inputs, Sample, 0);
    inputs->extra_count = planned->extra_inputs->len;
}

void planned_case_set_limit(PlannedCase *planned, const Bound *bound, bool zero_sign) {
    planned->c.limit = bound->limit;
    planned->c.limit.zero_sign = zero_sign;
    planned->bound = planned_case_keep(planned, bound->words);
}

bool planned_case_require(PlannedCase *planned, const char *const *names, Figure max_bias,
                          GError **error) {
    Requirements *required = &planned->c.limit.required;
    *required = (Requirements){.limits_bias = max_bias.known, .max_bias = max_bias.value};
    for (; names && *names; names++) {
        if (g_str_equal(*names, "range"))
            required->range = true;
        else if (g_str_equal(*names, "monotonic"))
            required->monotonic = true;
        else
            return error_set(error, ERROR_INPUT, "use range, monotonic or both, not '%.40s'",
                             *names);
    }
    return true;
}

int planned_case_split_argument(const PlannedCase *planned, const char *text, const char **rest) {
    *rest = text;
    for (int i = 0; i < planned->c.subject.arity; i++) {
        const char *name = formula_argument_name(planned->c.subject.argument_names, i);
        if (g_str_has_prefix(text, name) && text[strlen(name)] == '=') {
            *rest = text + strlen(name) + 1;
            return i;
        }
    }
    return -1;
}
