// Learns how a whole kernel is launched by watching one block, and then makes sure that it is
// elementwise: with its inputs shuffled, it must give its results shuffled.
#include "harness/device/cpu/cpu.h"
#include "harness/measure/subject/method.h"
#include "harness/measure/subject/user_probe.h"
#include "reference/number/value.h"

#include <inttypes.h>

enum {
    // More than the rows that kernels broadcast over, and enough to keep a GPU busy in a sweep.
    USUAL_CHUNK = 1 << 18,
    LEAST_BLOCKS = 4,
    // A block that takes all of this many elements is taken to loop until the count is done.
    LOOPING_ELEMENTS = 1 << 14,
    LEAST_BLOCK = 64,
    MOST_BLOCK = 1024,
    QUICK_MICROSECONDS = 5000000, // a failure that took longer was a timeout, and is not repeated
    LEAST_SHARED_BYTES = 256,
    MOST_SHARED_BYTES = 48 << 10, // what any GPU gives a block unasked
};

static bool has_dynamic_shared_memory(const PtxFunction *entry) {
    g_autoptr(GPtrArray) variables = ptx_shared_variables(entry);
    for (guint i = 0; i < variables->len; i++)
        if (((const PtxVariable *)variables->pdata[i])->is_extern)
            return true;
    return false;
}

static ProbeLaunch one_block(const Probe *probe) {
    const KernelUse *use = probe->loaded->use;
    uint64_t count = use->count ? use->count : probe->capacity;
    return (ProbeLaunch){.call = {.count = count, .covered = 1},
                         .elements = MIN(count, probe->capacity)};
}

// PTX does not say how much the kernel needs, and more than that would slow it on a GPU.
static void find_shared_bytes(const Probe *probe) {
    KernelUse *use = probe->loaded->use;
    if (!has_dynamic_shared_memory(use->signature.entry))
        return;
    ProbeLaunch launch = one_block(probe);
    launch.elements = 1;
    for (use->shared_bytes = LEAST_SHARED_BYTES;
         probe->checks_addresses && use->shared_bytes < MOST_SHARED_BYTES; use->shared_bytes *= 2) {
        g_autoptr(Observation) seen = probe_observe(probe, &launch, NULL);
        if (seen)
            return;
    }
    use->shared_bytes = MOST_SHARED_BYTES;
}

// How many elements a lone block took. Where it left some as they were, the last few may be among
// those, so it is taken to give every thread an equal share.
static uint64_t elements_taken(const KernelUse *use, const Observation *seen) {
    uint64_t taken = 0;
    bool has_gaps = true;
    for (int k = 0; k < subject_output_count(&use->c->subject); k++) {
        size_t bytes = format_bytes(use->formats[ARRAY_OUTPUTS + k]);
        uint64_t end = MIN(round_up(seen->extent[k], bytes) / bytes, seen->elements), written = 0;
        for (uint64_t i = 0; i < end; i++)
            written += seen->written[k][i];
        taken = MAX(taken, end);
        has_gaps &= written < end || end == 0;
    }
    return has_gaps ? MIN(round_up(MAX(taken, 1), use->signature.block), seen->elements) : taken;
}

// An output that nobody scores has no declared type, so its size is read off what was written.
static void size_spare_outputs(KernelUse *use, const Observation *seen, uint64_t taken) {
    static const Format *const by_size[] = {&format_e4m3, &format_u16, &format_u32, &format_u64};
    for (int k = subject_output_count(&use->c->subject); k < use->signature.outputs; k++) {
        size_t size = 0;
        while (size + 1 < G_N_ELEMENTS(by_size) &&
               taken * format_bytes(by_size[size]) < seen->extent[k])
            size++;
        if (use->signature.replaced[k] < 0)
            use->formats[ARRAY_OUTPUTS + k] = by_size[size];
    }
}

static uint32_t *shuffled_order(uint64_t count) {
    uint32_t *order = g_new0(uint32_t, count);
    for (uint64_t i = 0; i < count; i++) {
        uint64_t other = digest_mix(i + 1) % (i + 1);
        order[i] = order[other];
        order[other] = (uint32_t)i;
    }
    return order;
}

static bool refuse(const Probe *probe, int k, const Observation *plain, uint64_t place,
                   const Observation *shuffled, uint64_t moved, GError **error) {
    const Subject *subject = &probe->loaded->use->c->subject;
    Sample sample = {0};
    for (int i = 0; i < subject->arity; i++)
        sample.arguments[i] = probe->inputs[i][place];
    g_autofree char *at = runner_describe_input(subject, &sample);
    const Format *format = subject_output(subject, k);
    return error_set(
        error, ERROR_INPUT,
        "%s is not elementwise in these arrays and types: %s gives %s as element %" PRIu64
        ", and %s as element %" PRIu64
        " among other neighbours. Check --args and the types; or, " SIGNATURE_USE_PYTHON,
        probe->loaded->use->signature.entry->name, at,
        value_text(format, plain->results[k][place]).text, place,
        value_text(format, shuffled->results[k][moved]).text, moved);
}

// Repeats a launch with its inputs shuffled. *skipped is the first element that it left as it was
// though the same input is changed elsewhere, or `elements` if there is none. An input that is
// never given a result is the sweep's to find.
static bool compare_shuffled(const Probe *probe, ProbeLaunch launch, const Observation *plain,
                             uint64_t *skipped, GError **error) {
    const Subject *subject = &probe->loaded->use->c->subject;
    g_autofree uint32_t *order = shuffled_order(launch.elements);
    launch.order = order;
    g_autoptr(Observation) shuffled = probe_observe(probe, &launch, error);
    if (!shuffled)
        return false;
    *skipped = launch.elements;
    for (int k = 0; k < subject_output_count(subject); k++) {
        for (uint64_t i = 0; i < launch.elements; i++) {
            bool there = plain->written[k][order[i]], here = shuffled->written[k][i];
            if (here && there &&
                !probe_results_agree(subject_output(subject, k), shuffled->results[k][i],
                                     plain->results[k][order[i]]))
                return refuse(probe, k, plain, order[i], shuffled, i, error);
            if (here != there &&
                !probe_results_agree(subject_output(subject, k), shuffled->results[k][i],
                                     plain->results[k][order[i]]))
                *skipped = MIN(*skipped, here ? order[i] : i);
        }
    }
    return true;
}

// One block comes first, since several blocks of a kernel over rows would leave the arrays.
static bool examine_one_block(Probe *probe, GError **error) {
    KernelUse *use = probe->loaded->use;
    const Subject *subject = &use->c->subject;
    ProbeLaunch launch = one_block(probe);
    g_autoptr(Observation) seen = probe_observe(probe, &launch, error);
    if (!seen)
        return false;
    uint64_t taken = elements_taken(use, seen), skipped;
    bool loops = taken == launch.elements && taken >= LOOPING_ELEMENTS;
    if (!subject->per_block)
        use->per_block = loops ? use->signature.block * use->signature.vector : taken;
    size_spare_outputs(use, seen, taken);
    launch.elements = taken;
    return compare_shuffled(probe, launch, seen, &skipped, error) &&
           (!loops || use->count <= probe->capacity || probe_draw_inputs(probe, use->count, error));
}

static bool choose_chunk(const Probe *probe, GError **error) {
    KernelUse *use = probe->loaded->use;
    uint64_t multiple = kernel_use_multiple(use, use->c->subject.multiple);
    uint64_t blocks = least_common_multiple(multiple, use->per_block);
    if (use->count && use->count <= probe->capacity)
        use->unit = use->count;
    else
        use->unit = blocks <= probe->capacity ? blocks : multiple;
    use->chunk = probe->capacity / use->unit * use->unit;
    if (use->count)
        use->chunk = MIN(use->chunk, use->count);
    return use->chunk || error_set(error, ERROR_INPUT,
                                   "--multiple %" PRIu64 " does not go with blocks of %u elements",
                                   use->c->subject.multiple, use->per_block);
}

static uint64_t last_written(const KernelUse *use, const Observation *seen) {
    uint64_t end = 0;
    for (int k = 0; k < subject_output_count(&use->c->subject); k++) {
        size_t bytes = format_bytes(use->formats[ARRAY_OUTPUTS + k]);
        end = MAX(end, round_up(seen->extent[k], bytes) / bytes);
    }
    return end;
}

static ProbeLaunch whole_chunk(const KernelUse *use) {
    return (ProbeLaunch){.call = {use->count ? use->count : use->chunk, use->chunk},
                         .elements = use->chunk};
}

// A kernel that stops short of its count at some element, and is right up to there, was built for
// that many. It is then used so; the check of its ends says that --count is missing.
static bool examine_chunk(Probe *probe, bool may_stop_short, GError **error) {
    KernelUse *use = probe->loaded->use;
    if (!choose_chunk(probe, error))
        return false;
    ProbeLaunch launch = whole_chunk(use);
    observation_free(probe->expected);
    probe->expected = probe_observe(probe, &launch, error);
    uint64_t skipped;
    if (!probe->expected || !compare_shuffled(probe, launch, probe->expected, &skipped, error) ||
        !probe_check_extent(use, probe->expected, error))
        return false;
    uint64_t end = last_written(use, probe->expected);
    if (end == 0 && use->signature.replaced[0] < 0)
        skipped = 0;
    if (skipped == use->chunk)
        return true;
    bool blocks_fall_short =
        use->c->subject.per_block && end == use->chunk / use->per_block * use->signature.block;
    if (may_stop_short && end > 0 && skipped >= end && !blocks_fall_short) {
        use->count = end;
        if (examine_chunk(probe, false, NULL))
            return true;
    }
    return error_set(error, ERROR_FAULT,
                     "the kernel leaves element %" PRIu64 " of %" PRIu64
                     " unwritten; check --args, --per-block and --dtype",
                     skipped, launch.elements);
}

static bool examine_with_block(Probe *probe, uint32_t block, GError **error) {
    KernelUse *use = probe->loaded->use;
    use->signature.block = block;
    use->count = use->c->subject.count;
    find_shared_bytes(probe);
    return examine_one_block(probe, error) && examine_chunk(probe, true, error);
}

// Between barriers the CPU device runs one warp after another, so a kernel that lacks a barrier may
// be right by luck. In the opposite order, each two warps meet the other way round.
static bool check_races(const Probe *probe, GError **error) {
    const KernelUse *use = probe->loaded->use;
    g_autoptr(GPtrArray) shared = ptx_shared_variables(use->signature.entry);
    if (!probe->checks_addresses || shared->len == 0)
        return true;
    ProbeLaunch launch = whole_chunk(use);
    g_autoptr(GError) failure = NULL;
    cpu_reverse_warps(probe->loaded->device, true);
    g_autoptr(Observation) seen = probe_observe(probe, &launch, &failure);
    cpu_reverse_warps(probe->loaded->device, false);
    if (seen && probe_check_results(probe, seen, &failure))
        return true;
    if (failure->code == ERROR_FAULT)
        g_prefix_error(
            &failure,
            "its warps race, as when a __syncthreads() is missing: if they run in another order, ");
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

bool probe_examine(Probe *probe, GError **error) {
    KernelUse *use = probe->loaded->use;
    const Subject *subject = &use->c->subject;
    uint64_t multiple = least_common_multiple(MAX(subject->multiple, 1), use->signature.vector);
    if (!probe_draw_inputs(
            probe,
            round_up(MAX(USUAL_CHUNK, LEAST_BLOCKS * (uint64_t)subject->per_block), multiple),
            error))
        return false;
    gint64 start = g_get_monotonic_time();
    g_autoptr(GError) failure = NULL;
    uint32_t usual = use->signature.block;
    if (examine_with_block(probe, usual, &failure))
        return check_races(probe, error);
    // Source may take its launcher's block size for granted, and then its PTX does not tell it.
    const PtxFunction *entry = use->signature.entry;
    bool is_free = !entry->required_block && !entry->max_block &&
                   failure->code != ERROR_INTERRUPTED &&
                   g_get_monotonic_time() - start < QUICK_MICROSECONDS;
    for (uint32_t block = LEAST_BLOCK; is_free && block <= MOST_BLOCK; block *= 2)
        if (block != usual && examine_with_block(probe, block, NULL) &&
            use->count == subject->count)
            return check_races(probe, error);
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}
