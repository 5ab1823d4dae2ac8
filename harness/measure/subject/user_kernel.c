#include "harness/measure/subject/user_kernel.h"

#include "harness/measure/subject/user_inspect.h"
#include "harness/measure/subject/user_staging.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_LAUNCH_ELEMENTS = 1 << 30, // so that 32-bit counts and indices are enough
    ALIGNED_ELEMENTS = 256,
};

struct UserKernel {
    Runner base;
    PtxModule *module;
    KernelUse use;
    LoadedKernel loaded; // on the lab's device
    LoadedKernel on_cpu; // for the probe, where the lab's device is another
    Probe probe;
    bool examined;
    GError *refusal; // what the examination ended in
    Staging staging;
    SubjectArrays spares; // for timing: the outputs that nobody scores
    uint64_t spare_count;
};

static PtxModule *parse_and_bind(const char *ptx, const Subject *subject,
                                 KernelSignature *signature, GError **error) {
    g_autoptr(PtxModule) module = ptx_parse(ptx, error);
    if (module && signature_bind(module, subject, signature, error))
        return g_steal_pointer(&module);
    g_prefix_error(error, "%s: ", subject->path);
    return NULL;
}

bool user_kernel_scalar_formats(Jit *jit, const Subject *subject, OwnFormats *own, GError **error) {
    g_autofree char *text = jit_kernel_ptx(jit, subject, error);
    KernelSignature signature;
    g_autoptr(PtxModule) module = text ? parse_and_bind(text, subject, &signature, error) : NULL;
    for (size_t i = 0; module && i < signature.binding_count; i++)
        if (signature.bindings[i].kind == BINDING_SCALAR)
            own->scalars[signature.bindings[i].value] = signature.bindings[i].format;
    return module;
}

// The file's text, then a comment that says how it is launched, so that this counts as code too.
static char *user_kernel_code(Jit *jit, const Subject *subject, bool as_ir, GError **error) {
    if (as_ir) {
        error_format(error, ERROR_INPUT, "%s is a whole kernel, so it has no IR", subject->path);
        return NULL;
    }
    g_autofree char *text = jit_kernel_ptx(jit, subject, error);
    KernelSignature signature;
    g_autoptr(PtxModule) module = text ? parse_and_bind(text, subject, &signature, error) : NULL;
    if (!module)
        return NULL;
    g_autofree char *arguments = signature_arguments(subject);
    return g_strdup_printf("%s\n// Launched as %s(%s), %u threads and %u elements a block.\n", text,
                           signature.entry->name, g_strdelimit(arguments, "\n\r", ' '),
                           signature.block,
                           subject->per_block ? subject->per_block : signature.block);
}

static bool check_passed(const KernelUse *use, GError **error) {
    const Formula *reference = use->c->reference.formula;
    for (int i = 0; reference && i < reference->count; i++) {
        const Node *node = &reference->nodes[i];
        if (node->kind != NODE_ARGUMENT || use->signature.passed >> node->index & 1)
            continue;
        const char *name = signature_array_name(&use->c->subject, node->index);
        return error_set(error, ERROR_INPUT,
                         "%s is not passed to the kernel, but the reference uses it: name it in "
                         "--args, as %s=out "
                         "if the kernel overwrites it; or, " SIGNATURE_USE_PYTHON,
                         name, name);
    }
    return true;
}

// Until the probe has seen it written, an output that nobody scores has the widest format.
static void list_formats(KernelUse *use) {
    const Subject *subject = &use->c->subject;
    for (size_t i = 0; i < use->signature.binding_count; i++) {
        if (use->signature.bindings[i].kind != BINDING_ARRAY)
            continue;
        int array = (int)use->signature.bindings[i].value, source = kernel_use_source(use, array);
        use->formats[array] = subject_array(subject, array) ? subject_array(subject, array)
                              : source >= 0                 ? subject_argument(subject, source)
                                                            : &format_u64;
    }
}

// On a GPU a read past an array goes unseen, and a crash ends all use of it in this process. So the
// probe runs on the CPU device if that can run the kernel.
static void choose_probe_device(UserKernel *user) {
    const Lab *lab = user->base.lab;
    user->probe = (Probe){.loaded = &user->loaded, .checks_addresses = !lab->device->info.is_cuda};
    if (user->probe.checks_addresses)
        return;
    g_autoptr(GError) reason = NULL;
    DeviceOptions options = {.jobs = lab->jobs,
                             .timeout_seconds = lab->device->info.timeout_seconds,
                             .observer = lab->observer};
    user->on_cpu =
        (LoadedKernel){.use = &user->use, .device = device_open("cpu", &options, &reason)};
    if (user->on_cpu.device && loaded_kernel_open(&user->on_cpu, user->base.code, &reason))
        user->probe = (Probe){.loaded = &user->on_cpu, .checks_addresses = true};
    else
        observer_notice(&lab->observer,
                        "%s: reads past the end of an array are not looked for, since that takes "
                        "the CPU device: %s",
                        user->base.c->subject.path, reason->message);
}

static bool user_kernel_open(Runner *base, GError **error) {
    UserKernel *user = (UserKernel *)base;
    const Subject *subject = &base->c->subject;
    KernelUse *use = &user->use;
    *use = (KernelUse){.c = base->c, .count = subject->count};
    user->loaded = (LoadedKernel){.use = use, .device = base->lab->device};
    user->staging = (Staging){.runner = base, .loaded = &user->loaded};
    user->module = parse_and_bind(base->code, subject, &use->signature, error);
    if (!user->module)
        return false;
    use->per_block = subject->per_block ? subject->per_block : use->signature.block;
    list_formats(use);
    if (use->count % use->signature.vector)
        return error_set(error, ERROR_INPUT,
                         "--count %" PRIu64 " is no whole number of vectors of %" PRIu64,
                         use->count, use->signature.vector);
    if (!check_passed(use, error) || !loaded_kernel_open(&user->loaded, base->code, error)) {
        g_prefix_error(error, "%s: ", subject->path);
        return false;
    }
    base->note = device_kernel_note(user->loaded.device, user->loaded.kernel);
    choose_probe_device(user);
    return true;
}

static void release_spares(UserKernel *user) {
    for (int array = 0; array < ARRAY_COUNT; array++)
        device_release(user->loaded.device, user->spares.at[array]);
    user->spares = (SubjectArrays){0};
    user->spare_count = 0;
}

static void user_kernel_close(Runner *base) {
    UserKernel *user = (UserKernel *)base;
    release_spares(user);
    staging_clear(&user->staging);
    probe_clear(&user->probe);
    device_unload(user->loaded.device, user->loaded.module);
    device_unload(user->on_cpu.device, user->on_cpu.module);
    device_close(user->on_cpu.device);
    ptx_free(user->module);
    g_clear_error(&user->refusal);
}

// It uses the lab's device, which `open` may not, so it waits for the first use.
static bool examine(UserKernel *user, GError **error) {
    if (!user->examined)
        probe_examine(&user->probe, &user->refusal);
    user->examined = true;
    if (user->refusal)
        g_propagate_error(error, g_error_copy(user->refusal));
    return !user->refusal;
}

static bool user_kernel_apply(Runner *base, const SubjectArrays *arrays, uint64_t count,
                              GError **error) {
    UserKernel *user = (UserKernel *)base;
    return examine(user, error) && staging_apply(&user->staging, arrays, count, error);
}

// The large launches are compared with results from the same device, whose bits may be its own.
static bool user_kernel_check(Runner *base, GError **error) {
    UserKernel *user = (UserKernel *)base;
    if (!examine(user, error) || !probe_check_ends(&user->probe, error))
        return false;
    if (user->probe.loaded == &user->loaded)
        return inspect_large_sizes(base->lab, &user->loaded, &user->probe, error);
    const KernelUse *use = &user->use;
    Probe here = user->probe;
    here.loaded = &user->loaded;
    ProbeLaunch launch = {.call = {use->count ? use->count : use->chunk, use->chunk},
                          .elements = use->chunk};
    g_autoptr(Observation) seen = here.expected = probe_observe(&here, &launch, error);
    return seen && inspect_large_sizes(base->lab, &user->loaded, &here, error);
}

const RunnerMethods user_kernel_methods = {
    .size = sizeof(UserKernel),
    .code = user_kernel_code,
    .open = user_kernel_open,
    .close = user_kernel_close,
    .apply_all = user_kernel_apply,
    .check = user_kernel_check,
};

UserKernel *runner_user_kernel(Runner *runner) {
    return runner->methods == &user_kernel_methods ? (UserKernel *)runner : NULL;
}

static bool is_spare(const KernelUse *use, int array) {
    return use->formats[array] && !subject_array(&use->c->subject, array);
}

bool user_kernel_shape(UserKernel *kernel, UserKernelShape *shape, GError **error) {
    if (!examine(kernel, error))
        return false;
    const KernelUse *use = &kernel->use;
    *shape = (UserKernelShape){.block = use->signature.block,
                               .count = use->count,
                               .multiple = kernel_use_multiple(use, use->c->subject.multiple)};
    for (int array = 0; array < ARRAY_COUNT; array++)
        shape->spare_bytes += is_spare(use, array) ? format_bytes(use->formats[array]) : 0;
    return true;
}

static bool reserve_spares(UserKernel *user, uint64_t count, GError **error) {
    if (user->spare_count == count)
        return true;
    release_spares(user);
    for (int array = 0; array < ARRAY_COUNT; array++)
        if (is_spare(&user->use, array) &&
            !device_allocate(user->loaded.device, count * format_bytes(user->use.formats[array]),
                             &user->spares.at[array], error))
            return false;
    user->spare_count = count;
    return true;
}

bool user_kernel_run(UserKernel *kernel, const SubjectArrays *arrays, uint64_t count,
                     double *microseconds, GError **error) {
    const KernelUse *use = &kernel->use;
    if (!examine(kernel, error) || !reserve_spares(kernel, count, error))
        return false;
    SubjectArrays all = *arrays;
    for (int array = ARRAY_OUTPUTS; array < ARRAY_OUTPUTS + use->signature.outputs; array++) {
        all.at[array] = is_spare(use, array) ? kernel->spares.at[array] : all.at[array];
        int source = kernel_use_source(use, array);
        if (source >= 0 && all.at[source] != all.at[array] &&
            !device_copy(kernel->loaded.device, all.at[array], all.at[source],
                         count * format_bytes(use->formats[array]), error))
            return false;
    }
    uint64_t unit = use->unit * ALIGNED_ELEMENTS;
    uint64_t each = use->count ? count : MIN(count, MAX(MAX_LAUNCH_ELEMENTS / unit, 1) * unit);
    return loaded_kernel_run(&kernel->loaded, &all, count, (KernelCall){each, each}, microseconds,
                             error);
}
