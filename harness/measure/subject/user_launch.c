#include "harness/measure/subject/user_launch.h"

#include <string.h>

// The parameters of one launch.
typedef struct Parameters {
    uint8_t bytes[SIGNATURE_MAX_BYTES];
    void *pointers[SIGNATURE_MAX_PARAMETERS];
} Parameters;

bool loaded_kernel_open(LoadedKernel *loaded, const char *ptx, GError **error) {
    loaded->module = device_load(loaded->device, ptx, error);
    if (loaded->module)
        loaded->kernel = device_kernel(loaded->device, loaded->module,
                                       loaded->use->signature.entry->name, error);
    return loaded->kernel;
}

uint64_t least_common_multiple(uint64_t a, uint64_t b) {
    uint64_t divisor = a;
    for (uint64_t rest = b; rest;) {
        uint64_t next = divisor % rest;
        divisor = rest;
        rest = next;
    }
    return a / divisor * b;
}

uint64_t kernel_use_multiple(const KernelUse *use, uint64_t multiple) {
    uint64_t least = use->signature.count_bytes ? use->signature.vector : use->per_block;
    return least_common_multiple(MAX(multiple, 1), least);
}

int kernel_use_source(const KernelUse *use, int array) {
    return array < ARRAY_OUTPUTS ? array : use->signature.replaced[array - ARRAY_OUTPUTS];
}

static uint64_t bound_value(const KernelUse *use, const Binding *binding,
                            const SubjectArrays *arrays, uint64_t first, uint64_t count) {
    switch (binding->kind) {
    case BINDING_ARRAY:
        return arrays->at[binding->value] + first * format_bytes(use->formats[binding->value]);
    case BINDING_COUNT:
        return count / binding->value;
    case BINDING_SCALAR: {
        const Format *given = reference_scalar(&use->c->reference, (int)binding->value);
        uint64_t bits = use->c->reference.scalars.bits[binding->value];
        if (given != binding->format)
            bits = format_from_double(binding->format, format_to_double(given, bits));
        return format_to_element(binding->format, bits);
    }
    case BINDING_CONSTANT:
        break;
    }
    return binding->value;
}

// Hosts and GPUs are little-endian, so a narrow value is the low bytes of a wide one.
static Launch prepare(const LoadedKernel *loaded, const SubjectArrays *arrays, uint64_t first,
                      KernelCall call, Parameters *parameters) {
    const KernelUse *use = loaded->use;
    const KernelSignature *signature = &use->signature;
    for (size_t i = 0; i < signature->binding_count; i++) {
        const Binding *binding = &signature->bindings[i];
        uint64_t value = bound_value(use, binding, arrays, first, call.count);
        memcpy(parameters->bytes + binding->offset, &value, binding->bytes);
    }
    for (size_t i = 0; i < signature->entry->parameters->len; i++)
        parameters->pointers[i] = parameters->bytes + signature->offsets[i];
    return (Launch){loaded->kernel, (call.covered - 1) / use->per_block + 1, signature->block,
                    parameters->pointers, use->shared_bytes};
}

static bool launch_all(const LoadedKernel *loaded, const SubjectArrays *arrays, uint64_t elements,
                       KernelCall call, double *microseconds, GError **error) {
    // Timed launches are handed over together; the others take turns in one place.
    size_t count = (elements - 1) / call.covered + 1, kept = microseconds ? count : 1;
    g_autofree Launch *launches = g_new(Launch, kept);
    g_autofree Parameters *parameters = g_new0(Parameters, kept);
    for (size_t i = 0; i < count; i++) {
        uint64_t first = i * call.covered;
        KernelCall part = {call.count, MIN(call.covered, elements - first)};
        if (part.covered < call.covered && !loaded->use->count)
            part.count = part.covered;
        launches[i % kept] = prepare(loaded, arrays, first, part, &parameters[i % kept]);
        if (!microseconds && !device_launch(loaded->device, launches, error))
            return false;
    }
    return microseconds ? device_time(loaded->device, launches, count, microseconds, error)
                        : device_finish(loaded->device, false, error);
}

bool loaded_kernel_run(const LoadedKernel *loaded, const SubjectArrays *arrays, uint64_t elements,
                       KernelCall call, double *microseconds, GError **error) {
    // What failed before is not the kernel's doing.
    if (!device_finish(loaded->device, false, error))
        return false;
    g_autoptr(GError) failure = NULL;
    if (launch_all(loaded, arrays, elements, call, microseconds, &failure))
        return true;
    if (failure->code == ERROR_ENVIRONMENT)
        return error_set(error, ERROR_FAULT, "the kernel crashes or hangs: %s", failure->message);
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}
