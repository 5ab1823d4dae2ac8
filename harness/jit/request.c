#include "harness/jit/request.h"

#include "kernels/ops.h"

// Text travels as bytes, since neither a path nor a formula need be UTF-8. NULL travels as "".
#define SUBJECT_TYPE "(i^ay^ay^ayi^ay^ay@as@as@as^aay^aay^ay^ayi^aayb^aay^aay)"
#define FORMULA_TYPE "(^ay^aay^aay@as@as@asib)"
#define REQUEST_TYPE "(^aay^aay@aymvbmvi^ayb)"

static const char *or_empty(const char *text) {
    return text ? text : "";
}

static const char *or_null(const char *text) {
    return *text ? text : NULL;
}

static const char *const *or_none(const char *const *names) {
    static const char *const none[] = {NULL};
    return names ? names : none;
}

static const char *const *or_null_list(const char *const *names) {
    return *names ? names : NULL;
}

static GVariant *pack_formats(const Format *const *formats, size_t count) {
    GVariantBuilder names = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_STRING_ARRAY);
    for (size_t i = 0; i < count; i++)
        g_variant_builder_add(&names, "s", formats[i] ? formats[i]->name : "");
    return g_variant_builder_end(&names);
}

static void unpack_formats(GVariant *packed, const Format **formats) {
    for (const char **name = g_variant_get_strv(packed, NULL); *name; name++)
        *formats++ = format_find(*name);
}

GVariant *request_pack_subject(const Subject *subject) {
    g_autofree char *mode = mode_name(subject->mode);
    const char *output_names[MAX_OUTPUTS + 1] = {0};
    for (int i = 0; i < subject->outputs.count; i++)
        output_names[i] = or_empty(subject->outputs.names[i]);
    return g_variant_new(
        SUBJECT_TYPE, subject->kind, or_empty(subject->formula), or_empty(subject->path),
        or_empty(subject->symbol), subject->arity, subject->input->name, subject->output->name,
        pack_formats(subject->own.arguments, MAX_ARGUMENTS),
        pack_formats(subject->own.scalars, MAX_SCALARS),
        pack_formats(subject->outputs.formats, (size_t)subject->outputs.count),
        or_none(subject->argument_names), or_none(subject->scalar_names), mode,
        or_empty(subject->library), subject->arch, output_names, subject->library_is_named,
        or_none(subject->include_folders), or_none(subject->defines));
}

const Subject *request_unpack_subject(GVariant *packed) {
    Subject *subject = g_new0(Subject, 1);
    const char *input, *output, *mode, **output_names;
    gboolean library_is_named;
    GVariant *arguments, *scalars, *outputs;
    g_variant_get(packed, SUBJECT_TYPE, &subject->kind, &subject->formula, &subject->path,
                  &subject->symbol, &subject->arity, &input, &output, &arguments, &scalars,
                  &outputs, &subject->argument_names, &subject->scalar_names, &mode,
                  &subject->library, &subject->arch, &output_names, &library_is_named,
                  &subject->include_folders, &subject->defines);
    subject->library_is_named = library_is_named;
    for (int i = 0; output_names[i]; i++)
        subject->outputs.names[i] = output_names[i];
    subject->symbol = or_null(subject->symbol);
    subject->library = or_null(subject->library);
    subject->input = format_find(input);
    subject->output = format_find(output);
    unpack_formats(arguments, subject->own.arguments);
    unpack_formats(outputs, subject->outputs.formats);
    subject->outputs.count = (int)g_variant_n_children(outputs);
    unpack_formats(scalars, subject->own.scalars);
    subject->argument_names = or_null_list(subject->argument_names);
    mode_parse(mode, &subject->mode, NULL);
    return subject;
}

// A formula travels as its text and its scope, and is parsed again.
static GVariant *pack_formula(const Formula *formula) {
    const Scope *scope = &formula->scope;
    return g_variant_new(
        FORMULA_TYPE, formula->text, or_none(scope->arguments), or_none(scope->scalars),
        pack_formats((const Format *[]){scope->input, scope->output}, 2),
        pack_formats(scope->argument_formats, MAX_ARGUMENTS),
        pack_formats(scope->scalar_formats, MAX_SCALARS), scope->overflow, scope->over_reals);
}

static const Formula *unpack_formula(GVariant *packed) {
    Scope scope = {0};
    const char *text;
    GVariant *ends, *arguments, *scalars;
    gboolean over_reals;
    g_variant_get(packed, FORMULA_TYPE, &text, &scope.arguments, &scope.scalars, &ends, &arguments,
                  &scalars, &scope.overflow, &over_reals);
    const Format *formats[2] = {0};
    unpack_formats(ends, formats);
    unpack_formats(arguments, scope.argument_formats);
    unpack_formats(scalars, scope.scalar_formats);
    scope.arguments = or_null_list(scope.arguments);
    scope.input = formats[0];
    scope.output = formats[1];
    scope.over_reals = over_reals;
    return ops_parse(text, &scope, NULL);
}

GVariant *request_pack(const JitRequest *request) {
    GVariant *specialization = g_variant_new_fixed_array(
        G_VARIANT_TYPE_BYTE, request->specialization, request->specialization_size, 1);
    return g_variant_new(REQUEST_TYPE, request->templates, request->kernels, specialization,
                         request->subject ? request_pack_subject(request->subject) : NULL,
                         request->template_computes,
                         request->stand_in ? pack_formula(request->stand_in) : NULL, request->arch,
                         or_empty(request->library), request->as_ir);
}

JitRequest request_unpack(GVariant *packed) {
    JitRequest request = {0};
    GVariant *specialization, *packed_subject, *formula;
    gboolean template_computes, as_ir;
    g_variant_get(packed, REQUEST_TYPE, &request.templates, &request.kernels, &specialization,
                  &packed_subject, &template_computes, &formula, &request.arch, &request.library,
                  &as_ir);
    request.specialization =
        g_variant_get_fixed_array(specialization, &request.specialization_size, 1);
    request.template_computes = template_computes;
    request.as_ir = as_ir;
    request.stand_in = formula ? unpack_formula(formula) : NULL;
    request.library = or_null(request.library);
    request.subject = packed_subject ? request_unpack_subject(packed_subject) : NULL;
    return request;
}
