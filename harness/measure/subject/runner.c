#include "harness/measure/subject/runner.h"

#include "kernels/abi/elementwise.h"

enum { SCALAR_BLOCK = 256, EVALUATE_BATCH = 1 << 20 };

struct Runner {
    const Lab *lab;
    const Case *c;
    char *ptx;
    UserKernel *user; // or the next two
    Module *module;
    Kernel *kernel;
};

char *runner_code(Jit *jit, const Subject *subject, bool as_ir, GError **error) {
    if (subject->kind == SUBJECT_PTX && as_ir) {
        error_format(error, ERROR_INPUT, "%s is PTX, so it has no IR", subject->path);
        return NULL;
    }
    if (subject->kind == SUBJECT_PTX)
        return user_kernel_code(subject, error);
    Elementwise specialization = {
        .arity = subject->arity,
        .input_bytes = format_bytes(subject->input),
        .output_bytes = format_bytes(subject->output),
    };
    JitRequest request = {
        .templates = (const char *[]){"elementwise_scalar", NULL},
        .kernels = (const char *[]){"apply", NULL},
        .specialization = &specialization,
        .specialization_size = sizeof specialization,
        .subject = subject,
        .as_ir = as_ir,
    };
    return jit_compile(jit, &request, error);
}

Runner *runner_new(const Lab *lab, const Case *c, GError **error) {
    g_autoptr(Runner) runner = g_new(Runner, 1);
    *runner = (Runner){.lab = lab, .c = c, .ptx = runner_code(lab->jit, &c->subject, false, error)};
    if (!runner->ptx)
        return NULL;
    if (c->subject.kind == SUBJECT_PTX) {
        runner->user = user_kernel_new(lab, c, runner->ptx, error);
        return runner->user ? g_steal_pointer(&runner) : NULL;
    }
    runner->module = device_load(lab->device, runner->ptx, error);
    if (runner->module)
        runner->kernel = device_kernel(lab->device, runner->module, "apply", error);
    return runner->kernel ? g_steal_pointer(&runner) : NULL;
}

void runner_free(Runner *runner) {
    if (!runner)
        return;
    user_kernel_free(runner->user);
    device_unload(runner->lab->device, runner->module);
    g_free(runner->ptx);
    g_free(runner);
}

const char *runner_ptx(const Runner *runner) {
    return runner->ptx;
}

const UserKernel *runner_user_kernel(const Runner *runner) {
    return runner->user;
}

bool runner_check_bounds(Runner *runner, char **fault, GError **error) {
    return !runner->user ||
           user_kernel_check_bounds(runner->user, runner->lab, runner->c, fault, error);
}

bool runner_apply(Runner *runner, const Arrays *arrays, uint64_t count, GError **error) {
    if (count == 0)
        return true;
    if (runner->user)
        return user_kernel_run(runner->user, arrays, count, NULL, error);
    Arrays at = *arrays;
    Scalars scalars = runner->c->reference.scalars;
    Launch launch = {
        .kernel = runner->kernel,
        .groups = (count - 1) / ((uint64_t)SCALAR_BLOCK * SCALAR_KERNEL_DEPTH) + 1,
        .block = SCALAR_BLOCK,
        .arguments = (void *[]){&at.arguments[0], &at.arguments[1], &at.arguments[2], &at.results,
                                &count, &scalars},
    };
    return device_launch(runner->lab->device, &launch, error);
}

// `staging` has room for `count` values of any format.
static bool evaluate_batch(Runner *runner, const Arrays *arrays, void *staging, Sample *samples,
                           size_t count, GError **error) {
    const Subject *subject = &runner->c->subject;
    Device *device = runner->lab->device;
    for (int argument = 0; argument < subject->arity; argument++) {
        const Format *input = subject_argument(subject, argument);
        for (size_t i = 0; i < count; i++)
            format_store(input, staging, i, samples[i].arguments[argument]);
        if (!device_upload(device, arrays->arguments[argument], staging,
                           count * format_bytes(input), error))
            return false;
    }
    if (!runner_apply(runner, arrays, count, error) ||
        !device_download(device, staging, arrays->results, count * format_bytes(subject->output),
                         error))
        return false;
    for (size_t i = 0; i < count; i++)
        samples[i].got = format_load(subject->output, staging, i);
    return true;
}

bool runner_evaluate(Runner *runner, Sample *samples, size_t count, GError **error) {
    if (count == 0)
        return true;
    int arity = runner->c->subject.arity;
    // Whole blocks keep each array aligned, and in reach of a kernel that reads past the end.
    size_t unit = runner->user ? user_kernel_per_block(runner->user) * 32 : SCALAR_BLOCK;
    size_t batch = (MIN(count, EVALUATE_BATCH) + unit - 1) / unit * unit;
    size_t array_bytes = batch * sizeof(uint64_t);
    Arrays arrays = {0};
    if (!device_allocate(runner->lab->device, (arity + 1) * array_bytes, &arrays.results, error))
        return false;
    for (int argument = 0; argument < arity; argument++)
        arrays.arguments[argument] = arrays.results + (argument + 1) * array_bytes;
    g_autofree void *staging = g_malloc(array_bytes);
    bool evaluated = true;
    for (size_t first = 0; evaluated && first < count; first += batch)
        evaluated = evaluate_batch(runner, &arrays, staging, samples + first,
                                   MIN(batch, count - first), error);
    device_release(runner->lab->device, arrays.results);
    return evaluated;
}
