#include "harness/measure/search/device.h"

#include "harness/measure/inputs/batch.h"

enum { BLOCK = 128, WAVES = 8 };

struct Prober {
    const Case *c;
    Device *device;
    Runner *runner;
    Module *module;
    bool is_fused; // one kernel does it all, so no results pass through memory

    DeviceAddress probes, findings;
    DeviceAddress context; // the scalars for the fused kernel, or where the arrays are
    Batch *batch;
};

Prober *prober_new(const Lab *lab, const Case *c, Runner *runner, GError **error) {
    bool fused = subject_is_generated(&c->subject) && subject_output_count(&c->subject) == 1;
    SearchSpecialization specialization;
    memset(&specialization, 0, sizeof specialization);
    subject_copy_formats(&c->subject, specialization.inputs);
    specialization.output = *c->reference.output;
    specialization.arity = c->subject.arity;
    static const char *const templates[] = {"search", NULL};
    static const char *const fused_kernels[] = {"search_fused", NULL};
    static const char *const buffered_kernels[] = {"search_generate", "search_score", NULL};
    JitRequest request = {.templates = templates,
                          .kernels = fused ? fused_kernels : buffered_kernels,
                          .specialization = &specialization,
                          .specialization_size = sizeof specialization,
                          .subject = fused ? &c->subject : NULL,
                          .template_computes = true};
    Module *module = lab_load(lab, &request, error);
    if (!module)
        return NULL;

    Prober *prober = g_new(Prober, 1);
    *prober = (Prober){
        .c = c, .device = lab->device, .runner = runner, .module = module, .is_fused = fused};
    return prober;
}

void prober_free(Prober *prober) {
    if (!prober)
        return;
    device_release(prober->device, prober->probes);
    device_release(prober->device, prober->findings);
    device_release(prober->device, prober->context);
    g_clear_pointer(&prober->batch, batch_free);
    device_unload(prober->device, prober->module);
    g_free(prober);
}

static bool place_context(Prober *prober, const void *context, size_t bytes, GError **error) {
    return device_allocate(prober->device, bytes, &prober->context, error) &&
           device_upload(prober->device, prober->context, context, bytes, error);
}

static bool allocate(Prober *prober, GError **error) {
    Device *device = prober->device;
    const Reference *reference = &prober->c->reference;
    if (!device_allocate(device, PROBER_MAX_PROBES * sizeof(SearchProbe), &prober->probes, error) ||
        !device_allocate(device, PROBER_MAX_PROBES * sizeof(SearchFinding), &prober->findings,
                         error))
        return false;
    if (prober->is_fused)
        return place_context(prober, &reference->scalars, sizeof reference->scalars, error);

    prober->batch = batch_new(device, &prober->c->subject, PROBER_MAX_INPUTS, error);
    return prober->batch && place_context(prober, &prober->batch->arrays, sizeof(Arrays), error);
}

// Runs a kernel over probes [first, first + count), each shared by enough blocks to fill the
// device several times over, so that uneven probes even out.
static bool launch(Prober *prober, const char *name, const SearchProbe *probes, size_t first,
                   size_t count, GError **error) {
    size_t most_runs = 1;
    for (size_t i = first; i < first + count; i++)
        most_runs = MAX(most_runs, probes[i].walk.runs);
    size_t wanted = WAVES * prober->device->info.resident_threads / (count * BLOCK) + 1;
    uint32_t parts = (uint32_t)MIN(wanted, (most_runs + BLOCK - 1) / BLOCK);
    DeviceAddress probes_at = prober->probes + first * sizeof(SearchProbe);
    DeviceAddress findings_at = prober->findings + first * sizeof(SearchFinding);
    void *arguments[] = {&probes_at, &findings_at, &parts, &prober->context};
    Kernel *kernel = device_kernel(prober->device, prober->module, name, error);
    Launch shape = {kernel, (uint32_t)count * parts, BLOCK, arguments, 0};
    return kernel && device_launch(prober->device, &shape, error);
}

// Packs the probes into batches that fit the arrays. A batch starts at each offset of 0.
static void set_offsets(const Prober *prober, SearchProbe *probes, size_t count) {
    uint64_t batch = batch_capacity(prober->device, &prober->c->subject, PROBER_MAX_INPUTS, 0);
    uint64_t used = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t inputs = search_walk_count(&probes[i].walk);
        probes[i].offset = used + inputs > batch ? 0 : used;
        used = probes[i].offset + inputs;
    }
}

static bool launch_buffered(Prober *prober, const SearchProbe *probes, size_t count,
                            GError **error) {
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && probes[end].offset > 0;)
            end++;
        uint64_t inputs = probes[end - 1].offset + search_walk_count(&probes[end - 1].walk);
        if (!launch(prober, "search_generate", probes, first, end - first, error) ||
            !runner_apply(prober->runner, &prober->batch->arrays, inputs, error) ||
            !launch(prober, "search_score", probes, first, end - first, error))
            return false;
    }
    return true;
}

bool prober_launch(Prober *prober, SearchProbe *probes, size_t count, GError **error) {
    if (count == 0)
        return true;
    if (!prober->probes && !allocate(prober, error))
        return false;
    set_offsets(prober, probes, count);
    if (!device_upload(prober->device, prober->probes, probes, count * sizeof *probes, error) ||
        !device_fill(prober->device, prober->findings, 0, count * sizeof(SearchFinding), error))
        return false;
    return prober->is_fused ? launch(prober, "search_fused", probes, 0, count, error)
                            : launch_buffered(prober, probes, count, error);
}

bool prober_collect(Prober *prober, SearchFinding *findings, size_t count, GError **error) {
    return count == 0 || device_download(prober->device, findings, prober->findings,
                                         count * sizeof *findings, error);
}
