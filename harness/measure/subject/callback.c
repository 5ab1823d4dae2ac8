#include "harness/measure/subject/callback.h"

#include "harness/measure/subject/method.h"

#include <stdlib.h>
#include <string.h>

enum {
    ALIGNMENT = 256,
    POISON_BYTE = 0xff,
    // The most elements in one call. Array libraries make a temporary of this size for each step,
    // so on the host it keeps to the caches, and on a GPU to a few hundred megabytes.
    HOST_BATCH = 1 << 20,
    CUDA_BATCH = 1 << 26,
};

typedef struct CallbackRunner {
    Runner base;
    Device *gpu;     // holds the function's arrays; NULL if they are on the host
    Device *own_gpu; // the same, if it is not the lab's
    uint64_t capacity;
    SubjectArrays arrays; // the function's
} CallbackRunner;

static char *callback_code(Jit *jit G_GNUC_UNUSED, const Subject *subject G_GNUC_UNUSED,
                           bool as_ir G_GNUC_UNUSED, GError **error G_GNUC_UNUSED) {
    return g_strdup("");
}

static bool callback_open(Runner *base, GError **error) {
    CallbackRunner *runner = (CallbackRunner *)base;
    const Callback *callback = base->c->subject.callback;
    if (!callback->wants_cuda)
        return true;
    runner->gpu = base->lab->device;
    if (runner->gpu->info.is_cuda)
        return true;
    g_autofree char *name = g_strdup_printf("cuda:%d", callback->cuda_ordinal);
    DeviceOptions options = {.observer = base->lab->observer};
    runner->gpu = runner->own_gpu = device_open(name, &options, error);
    return runner->gpu;
}

static void release_arrays(CallbackRunner *runner) {
    for (int array = 0; array < ARRAY_COUNT; array++) {
        if (runner->gpu)
            device_release(runner->gpu, runner->arrays.at[array]);
        else
            free((void *)runner->arrays.at[array]);
    }
    runner->arrays = (SubjectArrays){0};
    runner->capacity = 0;
}

static void callback_close(Runner *base) {
    release_arrays((CallbackRunner *)base);
    device_close(((CallbackRunner *)base)->own_gpu);
}

static bool allocate(const CallbackRunner *runner, size_t bytes, uint64_t *address,
                     GError **error) {
    if (runner->gpu)
        return device_allocate(runner->gpu, bytes, address, error);
    *address = (uintptr_t)aligned_alloc(ALIGNMENT, (bytes / ALIGNMENT + 1) * ALIGNMENT);
    return *address || error_set(error, ERROR_ENVIRONMENT, "out of memory");
}

static bool reserve_arrays(CallbackRunner *runner, uint64_t count, GError **error) {
    if (count <= runner->capacity)
        return true;
    release_arrays(runner);
    for (int array = 0; array < ARRAY_COUNT; array++) {
        const Format *format = subject_array(&runner->base.c->subject, array);
        if (!format)
            continue;
        size_t bytes = count * format_bytes(format);
        if (!allocate(runner, bytes, &runner->arrays.at[array], error))
            return false;
    }
    runner->capacity = count;
    return true;
}

// Either device may be NULL, for the host.
static bool transfer(Device *target, uint64_t to, Device *source, uint64_t from, size_t bytes,
                     GError **error) {
    if (!source)
        return device_upload(target, to, (const void *)from, bytes, error);
    if (!target)
        return device_download(source, (void *)to, from, bytes, error);
    if (source == target)
        return device_copy(target, to, from, bytes, error);
    g_autofree void *passing = g_malloc(bytes);
    return device_download(source, passing, from, bytes, error) &&
           device_upload(target, to, passing, bytes, error);
}

static bool poison(const CallbackRunner *runner, uint64_t address, size_t bytes, GError **error) {
    if (runner->gpu)
        return device_fill(runner->gpu, address, POISON_BYTE, bytes, error);
    memset((void *)address, POISON_BYTE, bytes);
    return true;
}

static bool fill_batch(const CallbackRunner *runner, const SubjectArrays *arrays, uint64_t first,
                       CallbackBatch *batch, GError **error) {
    const Subject *subject = batch->subject;
    for (int i = 0; i < subject->arity; i++) {
        size_t size = format_bytes(subject_argument(subject, i));
        batch->inputs[i] = (void *)runner->arrays.at[i];
        if (!transfer(runner->gpu, runner->arrays.at[i], runner->base.lab->device,
                      arrays->at[i] + first * size, batch->count * size, error))
            return false;
    }
    for (int k = 0; k < subject_output_count(subject); k++) {
        uint64_t address = runner->arrays.at[ARRAY_OUTPUTS + k];
        batch->outputs[k] = (void *)address;
        if (!poison(runner, address, batch->count * format_bytes(subject_output(subject, k)),
                    error))
            return false;
    }
    return !runner->gpu || device_finish(runner->gpu, false, error);
}

// It waits for the copies, since the function's own arrays may be freed once the library returns.
static bool take_outputs(const CallbackRunner *runner, const SubjectArrays *arrays, uint64_t first,
                         const CallbackBatch *batch, GError **error) {
    for (int k = 0; k < subject_output_count(batch->subject); k++) {
        size_t size = format_bytes(subject_output(batch->subject, k));
        uint64_t wanted = arrays->at[ARRAY_OUTPUTS + k];
        if (!batch->outputs[k])
            return error_set(error, ERROR_INPUT, "%s gave a null pointer for its results",
                             runner->base.c->name);
        if (wanted && !transfer(runner->base.lab->device, wanted + first * size, runner->gpu,
                                (uintptr_t)batch->outputs[k], batch->count * size, error))
            return false;
    }
    return !runner->gpu || device_finish(runner->gpu, false, error);
}

static bool call(const CallbackRunner *runner, CallbackBatch *batch, GError **error) {
    const Callback *callback = batch->subject->callback;
    bool computed = callback->compute(callback->context, batch, error);
    // Even a function that failed may have left kernels that use the arrays.
    return (!runner->gpu || device_finish(runner->gpu, true, computed ? error : NULL)) && computed;
}

static bool callback_apply(Runner *base, const SubjectArrays *arrays, uint64_t count,
                           GError **error) {
    CallbackRunner *runner = (CallbackRunner *)base;
    uint64_t most = MIN(count, runner->gpu ? CUDA_BATCH : HOST_BATCH);
    if (!reserve_arrays(runner, most, error))
        return false;
    for (uint64_t first = 0; first < count; first += most) {
        CallbackBatch batch = {.subject = &base->c->subject,
                               .count = MIN(most, count - first),
                               .cuda_ordinal = runner->gpu ? runner->gpu->info.cuda_ordinal : -1};
        if (!observer_check(&base->lab->observer, error) ||
            !fill_batch(runner, arrays, first, &batch, error) || !call(runner, &batch, error) ||
            !take_outputs(runner, arrays, first, &batch, error))
            return false;
    }
    return true;
}

const RunnerMethods callback_methods = {
    .size = sizeof(CallbackRunner),
    .code = callback_code,
    .open = callback_open,
    .close = callback_close,
    .apply_all = callback_apply,
};
