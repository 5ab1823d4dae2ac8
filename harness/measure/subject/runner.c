#include "harness/measure/inputs/batch.h"
#include "harness/measure/subject/method.h"
#include "reference/number/value.h"

#include <inttypes.h>
#include <string.h>

enum { EVALUATE_BATCH = 1 << 20 };

static const RunnerMethods *const methods_by_kind[] = {
    [SUBJECT_FORMULA] = &generated_methods, [SUBJECT_IR] = &generated_methods,
    [SUBJECT_CUDA] = &generated_methods,    [SUBJECT_PTX] = &user_kernel_methods,
    [SUBJECT_HOST] = &host_methods,         [SUBJECT_CALLBACK] = &callback_methods,
    [SUBJECT_OPENCL] = &opencl_methods,
};

char *runner_code(Jit *jit, const Subject *subject, bool as_ir, GError **error) {
    return methods_by_kind[subject->kind]->code(jit, subject, as_ir, error);
}

Runner *runner_new(const Lab *lab, const Case *c, GError **error) {
    const RunnerMethods *methods = methods_by_kind[c->subject.kind];
    char *code = methods->code(lab->jit, &c->subject, false, error);
    if (!code)
        return NULL;
    g_autoptr(Runner) runner = g_malloc0(methods->size);
    *runner = (Runner){.methods = methods, .lab = lab, .c = c, .code = code};
    if (!methods->open(runner, error))
        return NULL;
    if (runner->note)
        observer_notice(&lab->observer, "%s: %s", c->name, runner->note);
    return g_steal_pointer(&runner);
}

void runner_free(Runner *runner) {
    if (!runner)
        return;
    runner->methods->close(runner);
    g_free(runner->code);
    g_free(runner);
}

const char *runner_ptx(const Runner *runner) {
    return runner->code;
}

const char *runner_note(const Runner *runner) {
    return runner->note;
}

bool runner_check(Runner *runner, GError **error) {
    return !runner->methods->check || runner->methods->check(runner, error);
}

char *runner_describe_input(const Subject *subject, const Sample *sample) {
    GString *text = g_string_new(NULL);
    for (int i = 0; i < subject->arity; i++)
        g_string_append_printf(text, "%s%s=%s", i ? ", " : "",
                               formula_argument_name(subject->argument_names, i),
                               value_text(subject_argument(subject, i), sample->arguments[i]).text);
    return g_string_free(text, false);
}

void runner_begin_pass(Runner *runner) {
    runner->counting = true;
    runner->unwritten = 0;
}

bool runner_end_pass(Runner *runner, GError **error) {
    uint64_t unwritten = runner->unwritten;
    runner->counting = false;
    runner->unwritten = 0;
    if (unwritten == 0)
        return true;
    g_autofree char *at = runner_describe_input(&runner->c->subject, &runner->unwritten_example);
    return error_set(error, ERROR_FAULT, "the kernel leaves %" PRIu64 " output%s unwritten, %s %s",
                     unwritten, unwritten == 1 ? "" : "s", unwritten == 1 ? "at" : "such as at",
                     at);
}

bool runner_apply_all(Runner *runner, const SubjectArrays *arrays, uint64_t count, GError **error) {
    return (count == 0 || runner->methods->apply_all(runner, arrays, count, error)) &&
           (runner->counting || runner_end_pass(runner, error));
}

bool runner_apply(Runner *runner, const Arrays *arrays, uint64_t count, GError **error) {
    SubjectArrays all = {0};
    memcpy(all.at, arrays->arguments, sizeof arrays->arguments);
    all.at[ARRAY_OUTPUTS + runner->c->subject.outputs.chosen] = arrays->results;
    return runner_apply_all(runner, &all, count, error);
}

bool runner_makes_inputs(const Runner *runner) {
    return runner->methods->apply_consecutive;
}

bool runner_apply_consecutive(Runner *runner, uint32_t x, DeviceAddress results, uint32_t count,
                              GError **error) {
    SubjectArrays all = {0};
    all.at[ARRAY_OUTPUTS + runner->c->subject.outputs.chosen] = results;
    return runner->methods->apply_consecutive(runner, x, &all, count, error);
}

bool runner_evaluate(Runner *runner, Sample *samples, size_t count, GError **error) {
    if (count == 0)
        return true;
    const Subject *subject = &runner->c->subject;
    Device *device = runner->lab->device;
    g_autoptr(Batch) batch =
        batch_new(device, subject, (uint32_t)MIN(count, EVALUATE_BATCH), error);
    if (!batch)
        return false;
    Arrays arguments = batch->arrays;
    arguments.results = 0;
    g_autofree uint64_t *results = g_new(uint64_t, batch->capacity);
    for (size_t first = 0; first < count; first += batch->capacity) {
        size_t part = MIN(batch->capacity, count - first);
        if (!batch_upload(device, subject, &arguments, samples + first, part, error) ||
            !runner_apply(runner, &batch->arrays, part, error) ||
            !device_download(device, results, batch->arrays.results,
                             part * format_bytes(subject->output), error))
            return false;
        for (size_t i = 0; i < part; i++)
            samples[first + i].got = format_load(subject->output, results, i);
    }
    return true;
}
