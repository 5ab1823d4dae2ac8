#include "harness/measure/subject/user_staging.h"

#include "harness/measure/subject/user_inspect.h"

#include <inttypes.h>

enum {
    ALIGNED_ELEMENTS = 256, // launches this far apart all get aligned arrays
    BATCH_SHARE = 16,       // the copies take one part in this many of a batch's memory
};

// The elements [first, first + count) of a batch.
typedef struct StagedPart {
    const SubjectArrays *arrays;
    uint64_t first, count;
    bool again; // the second pass, which tells unwritten results from those that look like poison
} StagedPart;

void staging_clear(Staging *staging) {
    Device *device = staging->runner->lab->device;
    for (int array = 0; array < ARRAY_COUNT; array++)
        device_release(device, staging->arrays.at[array]);
    device_release(device, staging->sightings);
    *staging = (Staging){.runner = staging->runner, .loaded = staging->loaded};
}

static uint64_t capacity_for(const Staging *staging, uint64_t count) {
    const KernelUse *use = staging->loaded->use;
    size_t bytes = 0;
    for (int array = 0; array < ARRAY_COUNT; array++)
        bytes += use->formats[array] ? format_bytes(use->formats[array]) : 0;
    uint64_t most = staging->loaded->device->info.batch_bytes / BATCH_SHARE / MAX(bytes, 1);
    if (use->chunk % ALIGNED_ELEMENTS)
        most = 1;
    return round_up(CLAMP(most, 1, count), use->chunk);
}

static bool reserve(Staging *staging, uint64_t count, GError **error) {
    const KernelUse *use = staging->loaded->use;
    Device *device = staging->loaded->device;
    uint64_t capacity = capacity_for(staging, count);
    if (capacity <= staging->capacity)
        return true;
    staging_clear(staging);
    for (int array = 0; array < ARRAY_COUNT; array++) {
        size_t bytes = use->formats[array]
                           ? (capacity + use->per_block) * format_bytes(use->formats[array])
                           : 0;
        if (bytes && (!device_allocate(device, bytes, &staging->arrays.at[array], error) ||
                      !device_fill(device, staging->arrays.at[array], 0, bytes, error)))
            return false;
    }
    if (!device_allocate(device, ARRAY_COUNT * sizeof(Sightings), &staging->sightings, error))
        return false;
    staging->capacity = capacity;
    return true;
}

static bool copy_in(const Staging *staging, const StagedPart *part, int array, GError **error) {
    Device *device = staging->loaded->device;
    size_t size = format_bytes(staging->loaded->use->formats[array]);
    int source = kernel_use_source(staging->loaded->use, array);
    if (source >= 0)
        return device_copy(device, staging->arrays.at[array],
                           part->arrays->at[source] + part->first * size, part->count * size,
                           error);
    return device_fill(device, staging->arrays.at[array],
                       part->again ? INSPECT_OTHER_POISON : INSPECT_POISON, part->count * size,
                       error);
}

static bool copy_out(const Staging *staging, const StagedPart *part, int array, GError **error) {
    const KernelUse *use = staging->loaded->use;
    const Lab *lab = staging->runner->lab;
    size_t size = format_bytes(use->formats[array]);
    if (!part->arrays->at[array])
        return true;
    DeviceAddress own = part->arrays->at[array] + part->first * size,
                  copy = staging->arrays.at[array];
    Inspection inspection = {
        use->formats[array], own,         copy,
        part->count,         part->first, staging->sightings + array * sizeof(Sightings)};
    if (array < ARRAY_OUTPUTS)
        return inspect_changes(lab, inspection, error);
    if (!part->again) {
        inspection.other = 0;
        if (!device_copy(lab->device, own, copy, part->count * size, error))
            return false;
    }
    return kernel_use_source(use, array) >= 0 || inspect_poison(lab, inspection, error);
}

static bool run_part(const Staging *staging, const StagedPart *part, GError **error) {
    const KernelUse *use = staging->loaded->use;
    for (int array = 0; array < ARRAY_COUNT; array++)
        if (use->formats[array] && !copy_in(staging, part, array, error))
            return false;
    uint64_t padded = round_up(part->count, use->unit), covered = MIN(padded, use->chunk);
    KernelCall call = {use->count ? use->count : covered, covered};
    if (!loaded_kernel_run(staging->loaded, &staging->arrays, padded, call, NULL, error))
        return false;
    for (int array = 0; array < ARRAY_COUNT; array++)
        if (use->formats[array] && !copy_out(staging, part, array, error))
            return false;
    return true;
}

static bool run_pass(const Staging *staging, const SubjectArrays *arrays, uint64_t count,
                     bool again, Sightings *seen, GError **error) {
    Device *device = staging->loaded->device;
    if (!device_fill(device, staging->sightings, 0, ARRAY_COUNT * sizeof *seen, error))
        return false;
    for (uint64_t first = 0; first < count; first += staging->capacity)
        if (!run_part(staging,
                      &(StagedPart){arrays, first, MIN(staging->capacity, count - first), again},
                      error))
            return false;
    return device_download(device, seen, staging->sightings, ARRAY_COUNT * sizeof *seen, error);
}

static bool read_input(const Runner *runner, const SubjectArrays *arrays, const Sightings *seen,
                       Sample *sample, GError **error) {
    const Subject *subject = &runner->c->subject;
    for (int i = 0; i < subject->arity; i++) {
        const Format *format = subject_argument(subject, i);
        uint64_t element = 0;
        if (!device_download(runner->lab->device, &element,
                             arrays->at[i] + ~seen->first_complement * format_bytes(format),
                             format_bytes(format), error))
            return false;
        sample->arguments[i] = format_from_element(format, element);
    }
    return true;
}

static bool check_inputs(const Runner *runner, const SubjectArrays *arrays, const Sightings *seen,
                         GError **error) {
    for (int i = 0; i < MAX_ARGUMENTS; i++) {
        Sample sample = {0};
        if (seen[i].count == 0)
            continue;
        if (!read_input(runner, arrays, &seen[i], &sample, error))
            return false;
        g_autofree char *at = runner_describe_input(&runner->c->subject, &sample);
        return error_set(error, ERROR_FAULT, "the kernel writes to its input %s, such as at %s",
                         signature_array_name(&runner->c->subject, i), at);
    }
    return true;
}

bool staging_apply(Staging *staging, const SubjectArrays *arrays, uint64_t count, GError **error) {
    Runner *runner = staging->runner;
    Sightings seen[ARRAY_COUNT];
    if (!reserve(staging, count, error) || !run_pass(staging, arrays, count, false, seen, error) ||
        !check_inputs(runner, arrays, seen, error))
        return false;
    bool suspect = false;
    for (int array = ARRAY_OUTPUTS; array < ARRAY_COUNT; array++)
        suspect |= seen[array].count > 0;
    if (suspect && !run_pass(staging, arrays, count, true, seen, error))
        return false;
    for (int array = ARRAY_OUTPUTS; array < ARRAY_COUNT; array++) {
        if (seen[array].count && !runner->unwritten &&
            !read_input(runner, arrays, &seen[array], &runner->unwritten_example, error))
            return false;
        runner->unwritten += seen[array].count;
    }
    return true;
}
