#include "harness/measure/subject/user_kernel.h"

#include "harness/jit/source_file.h"
#include "harness/measure/subject/method.h"
#include "harness/measure/subject/user_signature.h"

#include <string.h>

enum { MAX_LAUNCH_ELEMENTS = 1 << 30 };

struct UserKernel {
    Runner base;
    KernelSignature signature; // its entry is gone
    Module *module;
    Kernel *kernel;
};

// The parameters of one launch. A narrower one is read from the low bytes of its value.
typedef struct Parameters {
    uint64_t values[SIGNATURE_MAX_PARAMETERS];
    void *pointers[SIGNATURE_MAX_PARAMETERS];
} Parameters;

static char *read_text(const char *path, GError **error) {
    g_autoptr(GBytes) bytes = source_file_read(path, "PTX file", error);
    if (!bytes)
        return NULL;
    size_t length = 0;
    const char *text = g_bytes_get_data(bytes, &length);
    if (strlen(text) + 1 >= length) // NVRTC's PTX ends with a zero byte
        return g_strdup(g_str_has_prefix(text, "\ufeff") ? text + strlen("\ufeff") : text);
    error_format(error, ERROR_INPUT, "%s is binary or UTF-16, and PTX is plain text", path);
    return NULL;
}

static char *user_kernel_code(Jit *jit G_GNUC_UNUSED, const Subject *subject, bool as_ir,
                              GError **error) {
    if (as_ir) {
        error_format(error, ERROR_INPUT, "%s is PTX, so it has no IR", subject->path);
        return NULL;
    }
    g_autofree char *text = read_text(subject->path, error);
    if (!text)
        return NULL;
    g_autoptr(PtxModule) module = ptx_parse(text, error);
    KernelSignature signature;
    if (!module || !signature_bind(module, subject, &signature, error)) {
        g_prefix_error(error, "%s: ", subject->path);
        return NULL;
    }
    g_autofree char *arguments = signature_arguments(subject);
    return g_strdup_printf("%s\n// Launched as %s(%s), %u threads and %u elements a block.\n", text,
                           signature.entry->name, g_strdelimit(arguments, "\n\r", ' '),
                           signature.block, signature.per_block);
}

static void give_notices(const Observer *observer, const Subject *subject,
                         const KernelSignature *signature) {
    const PtxInstruction *fusable = ptx_find_fusable(signature->entry);
    if (fusable)
        observer_notice(observer,
                        "%s, line %d: this %s has no .rn, so a GPU's driver may fuse it with an "
                        "add; the CPU device never does, and their results may differ",
                        subject->path, fusable->line, fusable->name);
    if (signature->entry->required_block && !subject->per_block)
        observer_notice(observer, "%s: assuming %u elements a block; --per-block says otherwise",
                        subject->path, signature->per_block);
}

static bool user_kernel_open(Runner *base, GError **error) {
    UserKernel *user = (UserKernel *)base;
    const Lab *lab = base->lab;
    const Case *c = base->c;
    const char *ptx = base->code;
    g_autoptr(PtxModule) module = ptx_parse(ptx, error);
    if (module && signature_bind(module, &c->subject, &user->signature, error))
        user->module = device_load(lab->device, ptx, error);
    if (user->module)
        user->kernel = device_kernel(lab->device, user->module, user->signature.entry->name, error);
    if (!user->kernel) {
        g_prefix_error(error, "%s: ", c->subject.path);
        return false;
    }
    give_notices(&lab->observer, &c->subject, &user->signature);
    user->signature.entry = NULL;
    return true;
}

static void user_kernel_close(Runner *base) {
    device_unload(base->lab->device, ((UserKernel *)base)->module);
}

UserKernel *runner_user_kernel(Runner *runner) {
    return runner->methods == &user_kernel_methods ? (UserKernel *)runner : NULL;
}

uint32_t user_kernel_block(const UserKernel *kernel) {
    return kernel->signature.block;
}

uint64_t user_kernel_per_block(const UserKernel *kernel) {
    return kernel->signature.per_block;
}

static uint64_t bound_value(const Case *c, const Binding *binding, const SubjectArrays *arrays,
                            uint64_t first, uint64_t count) {
    const Format *input = c->subject.input;
    switch (binding->kind) {
    case BINDING_ARGUMENT:
        return arrays->at[binding->value] + first * format_bytes(input);
    case BINDING_OUTPUT:
        return arrays->at[ARRAY_OUTPUTS] + first * format_bytes(c->subject.output);
    case BINDING_COUNT:
        return count;
    case BINDING_SCALAR: {
        uint64_t bits = c->reference.scalars.bits[binding->value];
        return binding->format == input
                   ? bits
                   : format_from_double(binding->format, format_to_double(input, bits));
    }
    case BINDING_CONSTANT:
        break;
    }
    return binding->value;
}

bool user_kernel_run(const UserKernel *kernel, const SubjectArrays *arrays, uint64_t count,
                     double *microseconds, GError **error) {
    const KernelSignature *signature = &kernel->signature;
    // Whole blocks, and a multiple of 256 elements so that every launch's arrays are aligned.
    uint64_t unit = (uint64_t)signature->per_block * 256;
    uint64_t most = MAX_LAUNCH_ELEMENTS / unit * unit;
    size_t launch_count = (count - 1) / most + 1;
    g_autofree Launch *launches = g_new(Launch, launch_count);
    g_autofree Parameters *parameters = g_new(Parameters, launch_count);
    for (size_t i = 0; i < launch_count; i++) {
        uint64_t first = i * most, part = MIN(most, count - first);
        for (size_t k = 0; k < signature->count; k++) {
            parameters[i].values[k] =
                bound_value(kernel->base.c, &signature->bindings[k], arrays, first, part);
            parameters[i].pointers[k] = &parameters[i].values[k];
        }
        launches[i] = (Launch){kernel->kernel, (part - 1) / signature->per_block + 1,
                               signature->block, parameters[i].pointers, 0};
    }
    Device *device = kernel->base.lab->device;
    if (microseconds)
        return device_time(device, launches, launch_count, microseconds, error);
    for (size_t i = 0; i < launch_count; i++)
        if (!device_launch(device, &launches[i], error))
            return false;
    return true;
}

// The arrays are copies with room for whole blocks, which a kernel may load.
static bool user_kernel_apply(Runner *base, const SubjectArrays *arrays, uint64_t count,
                              GError **error) {
    const UserKernel *user = (UserKernel *)base;
    Device *device = base->lab->device;
    SubjectArrays padded = {0};
    bool done = true;
    for (int array = 0; done && array < ARRAY_COUNT; array++) {
        const Format *format = subject_array(&base->c->subject, array);
        done = !format ||
               (device_allocate(device, (count + user->signature.per_block) * format_bytes(format),
                                &padded.at[array], error) &&
                (array >= ARRAY_OUTPUTS || device_copy(device, padded.at[array], arrays->at[array],
                                                       count * format_bytes(format), error)));
    }
    done = done && user_kernel_run(user, &padded, count, NULL, error) &&
           device_copy(device, arrays->at[ARRAY_OUTPUTS], padded.at[ARRAY_OUTPUTS],
                       count * format_bytes(base->c->subject.output), error);
    for (int array = 0; array < ARRAY_COUNT; array++)
        device_release(device, padded.at[array]);
    return done;
}

static bool user_kernel_check(Runner *base, GError **error) {
    g_autofree char *fault = NULL;
    return user_kernel_check_bounds((UserKernel *)base, base->lab, base->c, &fault, error) &&
           (!fault || error_set(error, ERROR_FAULT, "%s", fault));
}

const RunnerMethods user_kernel_methods = {
    .size = sizeof(UserKernel),
    .code = user_kernel_code,
    .open = user_kernel_open,
    .close = user_kernel_close,
    .apply_all = user_kernel_apply,
    .check = user_kernel_check,
};
