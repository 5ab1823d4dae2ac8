#include "harness/measure/subject/generated.h"

#include "harness/measure/subject/method.h"
#include "kernels/ops.h"

enum { SCALAR_BLOCK = 256 };

typedef struct GeneratedRunner {
    Runner base;
    Module *module;
    Kernel *kernel;
} GeneratedRunner;

Elementwise generated_specialization(const Subject *subject) {
    Elementwise kernel = {.arity = subject->arity, .outputs = subject_output_count(subject)};
    for (int array = 0; array < ARRAY_COUNT; array++) {
        const Format *format = subject_array(subject, array);
        kernel.bytes[array] = format ? format_bytes(format) : 0;
        kernel.widest = MAX(kernel.widest, kernel.bytes[array]);
    }
    return kernel;
}

static bool has_many_arrays(const Subject *subject) {
    return subject->arity > MAX_OPERANDS || subject_output_count(subject) > 1;
}

static const char *kernel_name(const Subject *subject) {
    return has_many_arrays(subject) ? "apply_many" : "apply";
}

static char *generated_code(Jit *jit, const Subject *subject, bool as_ir, GError **error) {
    Elementwise specialization = generated_specialization(subject);
    JitRequest request = {
        .templates = (const char *[]){"elementwise_scalar", NULL},
        .kernels = (const char *[]){kernel_name(subject), NULL},
        .specialization = &specialization,
        .specialization_size = sizeof specialization,
        .subject = subject,
        .as_ir = as_ir,
    };
    return jit_compile(jit, &request, error);
}

static bool is_one_op(const Subject *subject) {
    Scope scope = subject_scope(subject);
    g_autoptr(Formula) formula =
        subject->kind == SUBJECT_FORMULA ? ops_parse_to_run(subject->formula, &scope, NULL) : NULL;
    return formula && formula_single_call(formula);
}

static bool generated_open(Runner *base, GError **error) {
    GeneratedRunner *runner = (GeneratedRunner *)base;
    Device *device = base->lab->device;
    runner->module = device_load(device, base->code, error);
    if (runner->module)
        runner->kernel =
            device_kernel(device, runner->module, kernel_name(&base->c->subject), error);
    // The library's own ops need no note: each is checked in every mode against a GPU's digests.
    const char *note = runner->kernel ? device_kernel_note(device, runner->kernel) : NULL;
    base->note = note && !is_one_op(&base->c->subject) ? note : NULL;
    return runner->kernel;
}

static void generated_close(Runner *base) {
    device_unload(base->lab->device, ((GeneratedRunner *)base)->module);
}

static bool generated_apply(Runner *base, const SubjectArrays *arrays, uint64_t count,
                            GError **error) {
    SubjectArrays all = *arrays;
    Scalars scalars = base->c->reference.scalars;
    void *few[] = {&all.at[0], &all.at[1], &all.at[2], &all.at[ARRAY_OUTPUTS], &count, &scalars};
    void *many[] = {&all, &count, &scalars};
    Launch launch = {
        .kernel = ((GeneratedRunner *)base)->kernel,
        .groups = (count - 1) / ((uint64_t)SCALAR_BLOCK * SCALAR_KERNEL_DEPTH) + 1,
        .block = SCALAR_BLOCK,
        .arguments = has_many_arrays(&base->c->subject) ? many : few,
    };
    return device_launch(base->lab->device, &launch, error);
}

const RunnerMethods generated_methods = {
    .size = sizeof(GeneratedRunner),
    .code = generated_code,
    .open = generated_open,
    .close = generated_close,
    .apply_all = generated_apply,
};
