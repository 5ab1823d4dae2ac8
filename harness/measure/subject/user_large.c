// Tries a whole kernel in one large launch, where indices may overflow.
#include "harness/measure/subject/user_inspect.h"

#include <inttypes.h>

enum { ALIGNMENT = 256, GUARD_BYTES = 1 << 20 };

// An index of 32 bits goes negative here.
static const uint64_t wrapping_count = (uint64_t)1 << 31;
// The rest of the memory is left to others who use the GPU.
static const double usable_memory = 0.75;

// One allocation. The arrays follow a stretch that takes the accesses of an index that went
// negative, so that such a kernel gives wrong results and does not crash the GPU.
typedef struct LargeLaunch {
    const Lab *lab;
    const LoadedKernel *loaded;
    const Probe *probe;
    uint64_t count;
    // The arrays repeat this many of the probe's elements. It is odd, so that an index which is off
    // by a power of two reads another value.
    uint64_t period;
    size_t bytes;
    SubjectArrays arrays;
    DeviceAddress pattern, sightings;
} LargeLaunch;

// Gives every address as an offset.
static void lay_out(LargeLaunch *large) {
    const KernelUse *use = large->loaded->use;
    size_t widest = 0;
    for (int array = 0; array < ARRAY_COUNT; array++)
        widest = MAX(widest, use->formats[array] ? format_bytes(use->formats[array]) : 0);
    large->bytes = large->count > wrapping_count ? wrapping_count * widest : GUARD_BYTES;
    for (int array = 0; array < ARRAY_COUNT; array++) {
        large->arrays.at[array] = large->bytes;
        if (use->formats[array])
            large->bytes +=
                round_up(large->count * format_bytes(use->formats[array]), ALIGNMENT) + GUARD_BYTES;
    }
    large->pattern = large->bytes;
    large->sightings = large->pattern + round_up(large->period * widest, ALIGNMENT);
    large->bytes = large->sightings + sizeof(Sightings);
}

static bool upload_period(const LargeLaunch *large, DeviceAddress to, const Format *format,
                          const uint64_t *values, GError **error) {
    g_autofree uint64_t *packed = g_new(uint64_t, large->period);
    for (uint64_t i = 0; i < large->period; i++)
        format_store(format, packed, i, values[i]);
    return device_upload(large->lab->device, to, packed, large->period * format_bytes(format),
                         error);
}

static bool fill_array(const LargeLaunch *large, int array, GError **error) {
    const KernelUse *use = large->loaded->use;
    Device *device = large->lab->device;
    DeviceAddress start = large->arrays.at[array];
    size_t size = format_bytes(use->formats[array]);
    int source = kernel_use_source(use, array);
    if (!device_fill(device, start, PROBE_FILL, large->count * size + GUARD_BYTES, error))
        return false;
    if (source < 0)
        return true;
    if (!upload_period(large, start, subject_argument(&use->c->subject, source),
                       large->probe->inputs[source], error))
        return false;
    for (uint64_t done = large->period; done < large->count; done *= 2)
        if (!device_copy(device, start + done * size, start, MIN(done, large->count - done) * size,
                         error))
            return false;
    return true;
}

static bool check_guard(const LargeLaunch *large, int array, GError **error) {
    const KernelUse *use = large->loaded->use;
    g_autofree uint8_t *guard = g_malloc(GUARD_BYTES);
    DeviceAddress end = large->arrays.at[array] + large->count * format_bytes(use->formats[array]);
    if (!device_download(large->lab->device, guard, end, GUARD_BYTES, error))
        return false;
    for (size_t i = 0; i < GUARD_BYTES; i++)
        if (guard[i] != PROBE_FILL)
            return error_set(error, ERROR_FAULT, "it writes past the end of %s",
                             signature_array_name(&use->c->subject, array));
    return true;
}

static bool check_output(const LargeLaunch *large, int k, GError **error) {
    const KernelUse *use = large->loaded->use;
    const Format *format = use->formats[ARRAY_OUTPUTS + k];
    Device *device = large->lab->device;
    if (!upload_period(large, large->pattern, format, large->probe->expected->results[k], error) ||
        !device_fill(device, large->sightings, 0, sizeof(Sightings), error))
        return false;
    for (uint64_t first = 0; first < large->count; first += large->period) {
        Inspection part = {
            format,         large->arrays.at[ARRAY_OUTPUTS + k] + first * format_bytes(format),
            large->pattern, MIN(large->period, large->count - first),
            first,          large->sightings};
        if (!inspect_changes(large->lab, part, error))
            return false;
    }
    Sightings wrong;
    if (!device_download(device, &wrong, large->sightings, sizeof wrong, error))
        return false;
    uint64_t first = ~wrong.first_complement;
    return wrong.count == 0 ||
           error_set(error, ERROR_FAULT,
                     "it gives %" PRIu64 " results (%.3g%%) that differ from those of small "
                     "launches, the first at element %" PRIu64 "; %s",
                     wrong.count, 100.0 * (double)wrong.count / (double)large->count, first,
                     large->count > wrapping_count
                         ? "does an index have only 32 bits?"
                         : "if it was built for one size, give that as --count");
}

static bool run(LargeLaunch *large, DeviceAddress memory, GError **error) {
    const KernelUse *use = large->loaded->use;
    large->pattern += memory;
    large->sightings += memory;
    for (int array = 0; array < ARRAY_COUNT; array++) {
        large->arrays.at[array] += memory;
        if (use->formats[array] && !fill_array(large, array, error))
            return false;
    }
    if (!loaded_kernel_run(large->loaded, &large->arrays, large->count,
                           (KernelCall){large->count, large->count}, NULL, error))
        return false;
    for (int k = 0; k < subject_output_count(&use->c->subject); k++)
        if (!check_output(large, k, error) || !check_guard(large, ARRAY_OUTPUTS + k, error))
            return false;
    return true;
}

static bool try_size(LargeLaunch large, uint64_t count, GError **error) {
    Device *device = large.lab->device;
    large.count = count;
    lay_out(&large);
    DeviceAddress memory = 0;
    if ((double)large.bytes > usable_memory * (double)device_free_bytes(device) ||
        !device_allocate(device, large.bytes, &memory, NULL)) {
        observer_notice(&large.lab->observer,
                        "%s is not tried with %" PRIu64 " elements, which would take %.3g GB",
                        large.loaded->use->c->name, count, (double)large.bytes / 1e9);
        return true;
    }
    bool right = run(&large, memory, error);
    device_release(device, memory);
    if (!right && error && (*error)->code == ERROR_FAULT)
        g_prefix_error(error, "with %" PRIu64 " elements ", count);
    return right;
}

bool inspect_large_sizes(const Lab *lab, const LoadedKernel *loaded, const Probe *probe,
                         GError **error) {
    const KernelUse *use = loaded->use;
    LargeLaunch large = {
        .lab = lab, .loaded = loaded, .probe = probe, .period = (use->chunk - 1) | 1};
    if (use->count)
        return use->count <= use->chunk || try_size(large, use->count, error);
    // The CPU device would take seconds, and its timed sizes are verified like any others.
    if (!lab->device->info.times_a_gpu)
        return true;
    uint64_t beyond = round_up(wrapping_count + use->chunk, use->unit);
    bool counts_further =
        use->signature.count_bytes == sizeof(uint64_t) && beyond / use->per_block < INT32_MAX;
    return try_size(large, round_up(1 << 24, use->unit), error) &&
           try_size(large, round_up(1 << 27, use->unit), error) &&
           (!counts_further || try_size(large, beyond, error));
}
