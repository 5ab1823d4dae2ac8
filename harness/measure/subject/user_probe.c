#include "harness/measure/subject/user_probe.h"

#include "harness/measure/inputs/inputs.h"

#include <inttypes.h>
#include <string.h>

enum {
    GUARD_BYTES = 1 << 14, // before each array
    // After each array come this many elements and a multiple of its own, so that a kernel which
    // takes it for rows of several values still stays inside.
    LEAST_ROOM = 1 << 14,
    ROOM_FACTOR = 3,
    // What surrounds the inputs, in order and shuffled. Both make ordinary numbers in any format.
    FILLER = 0x3f,
    SHUFFLED_FILLER = 0x40,
};

// The guard, the elements and the room of each array, on the host.
typedef struct Images {
    uint8_t *before[ARRAY_COUNT], *after[ARRAY_COUNT];
    size_t bytes[ARRAY_COUNT];
} Images;

static void images_clear(Images *images) {
    for (int array = 0; array < ARRAY_COUNT; array++) {
        g_free(images->before[array]);
        g_free(images->after[array]);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Images, images_clear)

void observation_free(Observation *observation) {
    for (int k = 0; observation && k < MAX_OUTPUTS; k++) {
        g_free(observation->results[k]);
        g_free(observation->written[k]);
    }
    g_free(observation);
}

void probe_clear(Probe *probe) {
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        g_clear_pointer(&probe->inputs[i], g_free);
    g_clear_pointer(&probe->expected, observation_free);
}

bool probe_results_agree(const Format *format, uint64_t a, uint64_t b) {
    return a == b || (format_is_nan(format, a) && format_is_nan(format, b));
}

// Most are everyday values, on which a result depends on every argument. Some are any bits, which
// show a kernel at work that changes only unusual values in place.
bool probe_draw_inputs(Probe *probe, uint64_t capacity, GError **error) {
    Case everyday = *probe->loaded->use->c;
    everyday.inputs = (InputPlan){.samples = capacity, .distribution = DISTRIBUTION_UNIFORM};
    memcpy(everyday.inputs.ranges, probe->loaded->use->c->inputs.ranges,
           sizeof everyday.inputs.ranges);
    Case unusual = everyday;
    unusual.inputs.distribution = DISTRIBUTION_BITS;
    g_autoptr(Inputs) most = inputs_new(&everyday, error);
    g_autoptr(Inputs) some = most ? inputs_new(&unusual, error) : NULL;
    if (!some)
        return false;
    probe->capacity = capacity;
    for (int argument = 0; argument < everyday.subject.arity; argument++)
        probe->inputs[argument] = g_renew(uint64_t, probe->inputs[argument], capacity);
    for (uint64_t i = 0; i < capacity; i++) {
        Sample sample = inputs_at(i % 5 == 4 ? some : most, i);
        for (int argument = 0; argument < everyday.subject.arity; argument++)
            probe->inputs[argument][i] = sample.arguments[argument];
    }
    return true;
}

static void draw_images(const Probe *probe, const ProbeLaunch *launch, uint8_t fill,
                        Images *images) {
    const KernelUse *use = probe->loaded->use;
    uint64_t reach = MAX(launch->elements, use->per_block);
    for (int array = 0; array < ARRAY_COUNT; array++) {
        const Format *format = use->formats[array];
        if (!format)
            continue;
        size_t bytes = GUARD_BYTES +
                       (launch->elements + ROOM_FACTOR * reach + LEAST_ROOM) * format_bytes(format);
        images->bytes[array] = bytes;
        images->after[array] = g_malloc(bytes);
        images->before[array] = g_malloc(bytes);
        memset(images->before[array],
               array >= ARRAY_OUTPUTS ? fill
               : launch->order        ? SHUFFLED_FILLER
                                      : FILLER,
               bytes);
        int source = kernel_use_source(use, array);
        for (uint64_t i = 0; source >= 0 && i < launch->elements; i++)
            format_store(subject_argument(&use->c->subject, source),
                         images->before[array] + GUARD_BYTES, i,
                         probe->inputs[source][launch->order ? launch->order[i] : i]);
    }
}

// With `roomy`, the allocations also reach as far as the count that the kernel is told.
static bool run_images(const Probe *probe, KernelCall call, bool roomy, Images *images,
                       GError **error) {
    Device *device = probe->loaded->device;
    SubjectArrays memory = {0}, arrays = {0};
    bool done = true;
    for (int array = 0; done && array < ARRAY_COUNT; array++) {
        size_t bytes = images->bytes[array];
        if (bytes == 0)
            continue;
        size_t told =
            GUARD_BYTES + 2 * call.count * format_bytes(probe->loaded->use->formats[array]);
        done =
            device_allocate(device, roomy ? MAX(bytes, told) : bytes, &memory.at[array], error) &&
            device_upload(device, memory.at[array], images->before[array], bytes, error);
        arrays.at[array] = memory.at[array] + GUARD_BYTES;
    }
    done = done && loaded_kernel_run(probe->loaded, &arrays, call.covered, call, NULL, error);
    for (int array = 0; array < ARRAY_COUNT; array++) {
        done = done && device_download(device, images->after[array], memory.at[array],
                                       images->bytes[array], error);
        device_release(device, memory.at[array]);
    }
    return done;
}

static bool check_untouched(const KernelUse *use, const Images *images, GError **error) {
    for (int array = 0; array < ARRAY_COUNT; array++) {
        size_t bytes = array < ARRAY_OUTPUTS ? images->bytes[array] : GUARD_BYTES;
        if (!use->formats[array] || memcmp(images->before[array], images->after[array], bytes) == 0)
            continue;
        const char *name = signature_array_name(&use->c->subject, array);
        if (array >= ARRAY_OUTPUTS)
            return error_set(error, ERROR_FAULT, "it writes before the start of %s", name);
        return error_set(
            error, ERROR_FAULT,
            "it writes to its inputs, at %s; is --args in the kernel's order? If it works "
            "in place, write %s=%s there",
            name, name, signature_array_name(&use->c->subject, ARRAY_OUTPUTS));
    }
    return true;
}

static size_t changed_extent(const Images *images, int array) {
    enum { STEP = 4096 };
    const uint8_t *before = images->before[array] + GUARD_BYTES,
                  *after = images->after[array] + GUARD_BYTES;
    size_t end = images->bytes[array] - GUARD_BYTES;
    while (end > STEP && memcmp(before + end - STEP, after + end - STEP, STEP) == 0)
        end -= STEP;
    while (end > 0 && before[end - 1] == after[end - 1])
        end--;
    return end;
}

static bool read_output(const KernelUse *use, const Images runs[2], int k, Observation *seen,
                        GError **error) {
    int array = ARRAY_OUTPUTS + k;
    const Format *format = use->formats[array];
    seen->extent[k] = MAX(changed_extent(&runs[0], array), changed_extent(&runs[1], array));
    if (k >= subject_output_count(&use->c->subject))
        return true;
    seen->results[k] = g_new(uint64_t, seen->elements);
    seen->written[k] = g_new0(bool, seen->elements);
    for (uint64_t i = 0; i < seen->elements; i++) {
        uint64_t got[2];
        for (int run = 0; run < 2; run++) {
            got[run] = format_load(format, runs[run].after[array] + GUARD_BYTES, i);
            seen->written[k][i] |=
                got[run] != format_load(format, runs[run].before[array] + GUARD_BYTES, i);
        }
        seen->results[k][i] = got[0];
        const char *name = signature_array_name(&use->c->subject, array);
        if (seen->written[k][i] && !probe_results_agree(format, got[0], got[1]))
            return error_set(
                error, ERROR_FAULT,
                "element %" PRIu64 " of %s depends on what the array held before, or on chance; if "
                "the kernel works in place, write INPUT=%s in --args, and check the types",
                i, name, name);
    }
    return true;
}

Observation *probe_observe(const Probe *probe, const ProbeLaunch *launch, GError **error) {
    const KernelUse *use = probe->loaded->use;
    g_autoptr(Observation) seen = g_new0(Observation, 1);
    seen->elements = launch->elements;
    Images runs[2] = {0};
    bool done = true;
    for (int run = 0; done && run < 2; run++) {
        draw_images(probe, launch, run ? PROBE_OTHER_FILL : PROBE_FILL, &runs[run]);
        done = run_images(probe, launch->call, true, &runs[run], error) &&
               check_untouched(use, &runs[run], error);
    }
    for (int k = 0; done && k < use->signature.outputs; k++)
        done = read_output(use, runs, k, seen, error);
    images_clear(&runs[0]);
    images_clear(&runs[1]);
    return done ? g_steal_pointer(&seen) : NULL;
}

bool probe_run_tight(const Probe *probe, uint64_t count, unsigned tight, uint64_t slack,
                     GError **error) {
    const KernelUse *use = probe->loaded->use;
    g_auto(Images) images = {0};
    ProbeLaunch launch = {.call = {count, count}, .elements = count};
    draw_images(probe, &launch, PROBE_FILL, &images);
    for (int array = 0; array < ARRAY_COUNT; array++) {
        int source = kernel_use_source(use, array);
        if (use->formats[array] && source >= 0 && tight >> source & 1)
            images.bytes[array] =
                MIN(images.bytes[array],
                    GUARD_BYTES + (count + slack) * format_bytes(use->formats[array]));
    }
    return run_images(probe, launch.call, false, &images, error);
}
