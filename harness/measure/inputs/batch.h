// Device memory for a batch of a case's inputs and results, and moving samples to and from it.
#pragma once

#include "harness/measure/case.h"
#include "harness/measure/lab.h"

typedef struct Batch {
    Device *device;
    const Subject *subject;
    uint32_t capacity;
    Arrays arrays; // the results have room for one more, which is read and not used
} Batch;

// How many of `wanted` elements a batch should hold on this device, if each takes `extra_bytes`
// more elsewhere. A power of two, unless it is all of them.
uint32_t batch_capacity(const Device *device, const Subject *subject, uint64_t wanted,
                        size_t extra_bytes);

Batch *batch_new(Device *device, const Subject *subject, uint32_t capacity, GError **error);
void batch_free(Batch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Batch, batch_free)

// The same arrays from element `first` on.
Arrays arrays_from(Arrays arrays, const Subject *subject, uint64_t first);

// Writes samples to the start of the arrays: their arguments, and `got` unless results is 0.
bool batch_upload(Device *device, const Subject *subject, const Arrays *arrays,
                  const Sample *samples, size_t count, GError **error);

// Reads the first `count` elements.
bool batch_download(const Batch *batch, Sample *samples, size_t count, GError **error);

// Divides `count` elements among enough threads to fill the device, at most `longest_run` each.
Span batch_span(const Device *device, uint32_t count, uint32_t longest_run);

// Launches a kernel of a module over a span.
bool batch_launch(Device *device, Module *module, const char *kernel, Span span, void **arguments,
                  GError **error);
