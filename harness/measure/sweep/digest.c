// accuracy_digest: a sweep that only sums the digest.
#include "harness/measure/inputs/batch.h"
#include "harness/measure/inputs/inputs.h"
#include "harness/measure/sweep/accuracy.h"
#include "harness/measure/sweep/judge.h"

static bool add_batches(const Lab *lab, const Case *c, Runner *runner, DeviceAddress sum,
                        uint64_t *digest, GError **error) {
    JudgeShape shape = judge_shape(c);
    const char *const names[] = {"digest", NULL};
    JitRequest request = {.templates = names,
                          .kernels = names,
                          .specialization = &shape,
                          .specialization_size = sizeof shape};
    Module *module = lab_load_shared(lab, &request, error);
    uint64_t total = 0;
    if (!module || !inputs_count(c, &total, error))
        return false;
    g_autoptr(Inputs) inputs = inputs_new(c, error);
    uint32_t capacity = batch_capacity(lab->device, &c->subject, total, 0);
    g_autoptr(Batch) batch = inputs ? batch_new(lab->device, &c->subject, capacity, error) : NULL;
    if (!batch)
        return false;
    for (uint64_t first = 0; first < total; first += capacity) {
        Span span = batch_span(lab->device, (uint32_t)MIN(total - first, capacity), 1024);
        if (!observer_progress(&lab->observer, c->name, (double)first / (double)total, error) ||
            !inputs_generate(inputs, lab, first, span.count, &batch->arrays, error) ||
            !runner_apply(runner, &batch->arrays, span.count, error) ||
            !batch_launch(lab->device, module, "digest", span,
                          (void *[]){&batch->arrays, &span, &sum}, error))
            return false;
    }
    return device_download(lab->device, digest, sum, sizeof *digest, error);
}

bool accuracy_digest(const Lab *lab, const Case *c, Runner *runner, uint64_t *digest,
                     GError **error) {
    DeviceAddress sum = 0;
    bool done = device_allocate(lab->device, sizeof *digest, &sum, error) &&
                device_fill(lab->device, sum, 0, sizeof *digest, error) &&
                add_batches(lab, c, runner, sum, digest, error);
    device_release(lab->device, sum);
    return done;
}
