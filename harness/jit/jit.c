#include "harness/jit/jit.h"

#include "harness/jit/compile.h"
#include "harness/jit/worker.h"

#include <llvm-c/Core.h>

struct Jit {
    WorkerServer *server;
};

// Text travels as bytes, since neither a path nor a formula need be UTF-8. NULL travels as "".
#define SUBJECT_TYPE "(i^ay^ay^ayi^ay^ay@as@as@as^aay^aay^ay^ayi)"
#define REQUEST_TYPE "(^aay^aay@aymvb^ay^aay^aayi^ayb)"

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

static GVariant *pack_subject(const Subject *subject) {
    g_autofree char *mode = mode_name(subject->mode);
    return g_variant_new(SUBJECT_TYPE, subject->kind, or_empty(subject->formula),
                         or_empty(subject->path), or_empty(subject->symbol), subject->arity,
                         subject->input->name, subject->output->name,
                         pack_formats(subject->own.arguments, MAX_ARGUMENTS),
                         pack_formats(subject->own.scalars, MAX_SCALARS),
                         pack_formats(subject->outputs.formats, (size_t)subject->outputs.count),
                         or_none(subject->argument_names), or_none(subject->scalar_names), mode,
                         or_empty(subject->library), subject->arch);
}

static void unpack_subject(GVariant *packed, Subject *subject) {
    const char *input, *output, *mode;
    GVariant *arguments, *scalars, *outputs;
    g_variant_get(packed, SUBJECT_TYPE, &subject->kind, &subject->formula, &subject->path,
                  &subject->symbol, &subject->arity, &input, &output, &arguments, &scalars,
                  &outputs, &subject->argument_names, &subject->scalar_names, &mode,
                  &subject->library, &subject->arch);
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
}

static GVariant *pack_request(const JitRequest *request) {
    GVariant *specialization = g_variant_new_fixed_array(
        G_VARIANT_TYPE_BYTE, request->specialization, request->specialization_size, 1);
    return g_variant_new(REQUEST_TYPE, request->templates, request->kernels, specialization,
                         request->subject ? pack_subject(request->subject) : NULL,
                         request->template_computes, or_empty(request->stand_in),
                         or_none(request->argument_names), or_none(request->scalar_names),
                         request->arch, or_empty(request->library), request->as_ir);
}

// What this unpacks lasts until the worker ends.
static char *compile_packed(GVariant *packed, GError **error) {
    JitRequest request = {0};
    Subject subject = {0};
    GVariant *specialization, *packed_subject;
    gboolean template_computes, as_ir;
    g_variant_get(packed, REQUEST_TYPE, &request.templates, &request.kernels, &specialization,
                  &packed_subject, &template_computes, &request.stand_in, &request.argument_names,
                  &request.scalar_names, &request.arch, &request.library, &as_ir);
    request.specialization =
        g_variant_get_fixed_array(specialization, &request.specialization_size, 1);
    request.template_computes = template_computes;
    request.as_ir = as_ir;
    request.stand_in = or_null(request.stand_in);
    request.argument_names = or_null_list(request.argument_names);
    request.library = or_null(request.library);
    if (packed_subject) {
        unpack_subject(packed_subject, &subject);
        request.subject = &subject;
    }
    return compile_request(&request, error);
}

static char *run_task(GVariant *request, GError **error) {
    if (g_variant_is_of_type(request, G_VARIANT_TYPE_BYTESTRING))
        return compile_list_symbols(g_variant_get_bytestring(request), error);
    return compile_packed(request, error);
}

Jit *jit_start(GError **error) {
    WorkerServer *server = worker_server_start(compile_prepare, run_task, error);
    return server ? g_memdup2(&(Jit){server}, sizeof(Jit)) : NULL;
}

void jit_stop(Jit *jit) {
    if (!jit)
        return;
    worker_server_stop(jit->server);
    g_free(jit);
}

char *jit_compile(Jit *jit, const JitRequest *request, GError **error) {
    return worker_run(jit->server, pack_request(request), error);
}

char **jit_library_symbols(Jit *jit, const char *library, GError **error) {
    g_autofree char *lines = worker_run(jit->server, g_variant_new_bytestring(library), error);
    return lines ? g_strsplit(lines, "\n", -1) : NULL;
}

char *jit_llvm_version(void) {
    unsigned major, minor, patch;
    LLVMGetVersion(&major, &minor, &patch);
    return g_strdup_printf("%u.%u.%u", major, minor, patch);
}
