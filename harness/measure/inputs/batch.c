#include "harness/measure/inputs/batch.h"

enum { LEAST_CAPACITY = 1 << 16, MOST_CAPACITY = 1 << 28 };

uint32_t batch_capacity(const Device *device, const Subject *subject, uint64_t wanted,
                        size_t extra_bytes) {
    size_t bytes = format_bytes(subject->output) + extra_bytes;
    for (int i = 0; i < subject->arity; i++)
        bytes += format_bytes(subject_argument(subject, i));
    uint32_t capacity = MOST_CAPACITY;
    while (capacity > LEAST_CAPACITY && capacity * bytes > device->info.batch_bytes)
        capacity /= 2;
    return (uint32_t)MIN(capacity, wanted);
}

Batch *batch_new(Device *device, const Subject *subject, uint32_t capacity, GError **error) {
    g_autoptr(Batch) batch = g_new(Batch, 1);
    *batch = (Batch){.device = device, .subject = subject, .capacity = capacity};
    for (int i = 0; i < subject->arity; i++)
        if (!device_allocate(device, capacity * format_bytes(subject_argument(subject, i)),
                             &batch->arrays.arguments[i], error))
            return NULL;
    if (!device_allocate(device, (capacity + 1) * format_bytes(subject->output),
                         &batch->arrays.results, error))
        return NULL;
    return g_steal_pointer(&batch);
}

void batch_free(Batch *batch) {
    if (!batch)
        return;
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        device_release(batch->device, batch->arrays.arguments[i]);
    device_release(batch->device, batch->arrays.results);
    g_free(batch);
}

Arrays arrays_from(Arrays arrays, const Subject *subject, uint64_t first) {
    for (int i = 0; i < subject->arity; i++)
        arrays.arguments[i] += first * format_bytes(subject_argument(subject, i));
    arrays.results += arrays.results ? first * format_bytes(subject->output) : 0;
    return arrays;
}

bool batch_upload(Device *device, const Subject *subject, const Arrays *arrays,
                  const Sample *samples, size_t count, GError **error) {
    g_autofree uint64_t *packed = g_new(uint64_t, count);
    for (int argument = 0; argument < subject->arity; argument++) {
        const Format *input = subject_argument(subject, argument);
        for (size_t i = 0; i < count; i++)
            format_store(input, packed, i, samples[i].arguments[argument]);
        if (!device_upload(device, arrays->arguments[argument], packed, count * format_bytes(input),
                           error))
            return false;
    }
    if (!arrays->results)
        return true;
    for (size_t i = 0; i < count; i++)
        format_store(subject->output, packed, i, samples[i].got);
    return device_upload(device, arrays->results, packed, count * format_bytes(subject->output),
                         error);
}

bool batch_download(const Batch *batch, Sample *samples, size_t count, GError **error) {
    const Subject *subject = batch->subject;
    g_autofree uint64_t *packed = g_new(uint64_t, count);
    if (!device_download(batch->device, packed, batch->arrays.results,
                         count * format_bytes(subject->output), error))
        return false;
    for (size_t i = 0; i < count; i++)
        samples[i] = (Sample){.got = format_load(subject->output, packed, i)};
    for (int argument = 0; argument < subject->arity; argument++) {
        const Format *input = subject_argument(subject, argument);
        if (!device_download(batch->device, packed, batch->arrays.arguments[argument],
                             count * format_bytes(input), error))
            return false;
        for (size_t i = 0; i < count; i++)
            samples[i].arguments[argument] = format_load(input, packed, i);
    }
    return true;
}

Span batch_span(const Device *device, uint32_t count, uint32_t longest_run) {
    Span span = {.count = count, .run = 1};
    while (span.run < longest_run && count / span.run > device->info.resident_threads)
        span.run *= 2;
    return span;
}

bool batch_launch(Device *device, Module *module, const char *kernel, Span span, void **arguments,
                  GError **error) {
    Launch launch = {.kernel = device_kernel(device, module, kernel, error),
                     .groups = span_groups(span),
                     .block = BATCH_BLOCK,
                     .arguments = arguments};
    return launch.kernel && (span.count == 0 || device_launch(device, &launch, error));
}
