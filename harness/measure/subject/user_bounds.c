// Catches a whole kernel that mishandles the end of its arrays. A launch over whole blocks gave the
// right results; each awkward size must give the same ones, and touch nothing else.
#include "harness/measure/subject/user_probe.h"

#include <inttypes.h>

enum { TRITON_MULTIPLE = 16, MOST_BUILT_IN_COUNT = 1 << 27 };

#define VECTOR_ADVICE "; if it counts vectors, give it n/%" PRIu64 " in --args"

bool probe_check_extent(const KernelUse *use, const Observation *seen, GError **error) {
    for (int k = 0; k < use->signature.outputs; k++) {
        size_t bytes = format_bytes(use->formats[ARRAY_OUTPUTS + k]);
        uint64_t end = round_up(seen->extent[k], bytes) / bytes;
        const char *name = signature_array_name(&use->c->subject, ARRAY_OUTPUTS + k);
        // A launch of several blocks that covers its array several times over was given a count
        // of elements where it takes one of vectors.
        if (end > seen->elements && seen->elements > use->per_block && end % seen->elements == 0)
            return error_set(error, ERROR_FAULT,
                             "it writes %" PRIu64 " times as many elements as %s has" VECTOR_ADVICE,
                             end / seen->elements, name,
                             end / seen->elements * use->signature.vector);
        if (end > seen->elements)
            return error_set(error, ERROR_FAULT, "it writes %" PRIu64 " past the end of %s",
                             end - seen->elements, name);
    }
    return true;
}

bool probe_check_results(const Probe *probe, const Observation *seen, GError **error) {
    const Subject *subject = &probe->loaded->use->c->subject;
    const Observation *expected = probe->expected;
    for (int k = 0; k < subject_output_count(subject); k++) {
        for (uint64_t i = 0; i < seen->elements; i++) {
            if (!seen->written[k][i] && expected->written[k][i])
                return error_set(error, ERROR_FAULT, "it leaves element %" PRIu64 " unwritten", i);
            if (!probe_results_agree(subject_output(subject, k), seen->results[k][i],
                                     expected->results[k][i]))
                return error_set(error, ERROR_FAULT, "it gives another result for element %" PRIu64,
                                 i);
        }
    }
    return true;
}

// How many elements past the end of an argument it reads: the least slack with which it runs.
static uint64_t measure_over_read(const Probe *probe, uint64_t count, int argument) {
    uint64_t low = 0, high = 4 * (count + probe->loaded->use->per_block);
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (probe_run_tight(probe, count, 1U << argument, middle, NULL))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static bool check_reads(const Probe *probe, uint64_t count, GError **error) {
    const Subject *subject = &probe->loaded->use->c->subject;
    g_autoptr(GError) failure = NULL;
    if (!probe->checks_addresses || probe_run_tight(probe, count, UINT_MAX, 0, &failure))
        return true;
    for (int i = 0; error && failure->code == ERROR_FAULT && i < subject->arity; i++) {
        uint64_t past = measure_over_read(probe, count, i);
        if (past)
            return error_set(error, ERROR_FAULT, "it reads %" PRIu64 " past the end of %s", past,
                             signature_array_name(subject, i));
    }
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

static bool check_size(const Probe *probe, uint64_t count, GError **error) {
    g_autoptr(Observation) seen =
        probe_observe(probe, &(ProbeLaunch){.call = {count, count}, .elements = count}, error);
    if (seen && probe_check_extent(probe->loaded->use, seen, error) &&
        probe_check_results(probe, seen, error) && check_reads(probe, count, error))
        return true;
    if (error && (*error)->code == ERROR_FAULT)
        g_prefix_error(error, "with %" PRIu64 " element%s ", count, count == 1 ? "" : "s");
    return false;
}

static bool check_multiples(const Probe *probe, uint64_t promised, GError **error) {
    const KernelUse *use = probe->loaded->use;
    uint64_t block = use->per_block, multiple = kernel_use_multiple(use, promised), last = 0;
    const uint64_t sizes[] = {1, 2, 3, 33, block - 1, block + 1, block * 5 / 2 + 3, 4 * block - 1};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        // Sizes just short of whole blocks stay short of them.
        uint64_t down = sizes[i] / multiple * multiple;
        uint64_t count =
            (sizes[i] + 1) % block == 0 && down ? down : round_up(MAX(sizes[i], 1), multiple);
        if (count != last && count <= use->chunk && !check_size(probe, count, error))
            return false;
        last = count;
    }
    return true;
}

// The least promise under which the kernel is right, or 0.
static uint64_t find_multiple(const Probe *probe) {
    uint64_t block = probe->loaded->use->per_block;
    for (uint64_t multiple = 2; multiple < 2 * block; multiple *= 2)
        if (check_multiples(probe, MIN(multiple, block), NULL))
            return MIN(multiple, block);
    return 0;
}

// The largest whole number that the kernel compares with, among those that could be a size.
static uint64_t largest_comparand(const PtxFunction *entry) {
    uint64_t largest = 0;
    for (guint i = 0; i < entry->instructions->len; i++) {
        const PtxInstruction *instruction = entry->instructions->pdata[i];
        for (size_t k = 0;
             g_str_equal(instruction->opcode, "setp") && k < instruction->operand_count; k++)
            if (instruction->operands[k].kind == PTX_OPERAND_INTEGER &&
                instruction->operands[k].value <= MOST_BUILT_IN_COUNT)
                largest = MAX(largest, instruction->operands[k].value);
    }
    return largest;
}

// The size that is built into a kernel, where that is more than the probe's own; or 0. It is run a
// little past the number in its code, to see whether its writes stop there.
static uint64_t find_built_in_count(const Probe *probe) {
    const KernelUse *use = probe->loaded->use;
    Device *device = probe->loaded->device;
    uint64_t guess = largest_comparand(use->signature.entry), window = 4 * (uint64_t)use->per_block;
    uint64_t count = round_up(guess + window / 2, use->unit);
    if (guess < MAX(use->chunk, window))
        return 0;
    SubjectArrays arrays = {0};
    bool ran = true;
    for (int array = 0; ran && array < ARRAY_COUNT; array++) {
        size_t bytes = use->formats[array] ? count * format_bytes(use->formats[array]) : 0;
        ran = !bytes ||
              (device_allocate(device, bytes, &arrays.at[array], NULL) &&
               device_fill(device, arrays.at[array],
                           array < ARRAY_OUTPUTS ? PROBE_OTHER_FILL : PROBE_FILL, bytes, NULL));
    }
    size_t size = format_bytes(use->formats[ARRAY_OUTPUTS]), end = window * size;
    g_autofree uint8_t *last = g_malloc(end);
    ran =
        ran &&
        loaded_kernel_run(probe->loaded, &arrays, count, (KernelCall){count, count}, NULL, NULL) &&
        device_download(device, last, arrays.at[ARRAY_OUTPUTS] + (count - window) * size, end,
                        NULL);
    for (int array = 0; array < ARRAY_COUNT; array++)
        device_release(device, arrays.at[array]);
    while (ran && end > 0 && last[end - 1] == PROBE_FILL)
        end--;
    uint64_t written = round_up(end, size) / size;
    return ran && written > 0 && written < window ? count - window + written : 0;
}

// The elements that a kernel writes for each one of its count, where that is a thread's whole share
// and more than --args says; or 0.
static uint64_t find_vector(const Probe *probe) {
    const KernelUse *use = probe->loaded->use;
    uint64_t vector = use->per_block / use->signature.block, count = 3 * use->signature.vector;
    if (vector <= use->signature.vector)
        return 0;
    g_autoptr(Observation) seen =
        probe_observe(probe, &(ProbeLaunch){.call = {count, count}, .elements = count}, NULL);
    return seen && seen->extent[0] == 3 * vector * format_bytes(use->formats[ARRAY_OUTPUTS])
               ? vector
               : 0;
}

bool probe_check_ends(const Probe *probe, GError **error) {
    const KernelUse *use = probe->loaded->use;
    const Subject *subject = &use->c->subject;
    if (use->count != subject->count)
        return error_set(error, ERROR_FAULT,
                         "the kernel leaves every element after the first %" PRIu64
                         " unwritten; it is right under --count %" PRIu64,
                         use->count, use->count);
    if (use->count)
        return use->count > use->chunk || check_size(probe, use->count, error);
    g_autoptr(GError) fault = NULL;
    if (check_multiples(probe, subject->multiple, &fault))
        return true;
    uint64_t vector = fault->code == ERROR_FAULT ? find_vector(probe) : 0;
    if (vector)
        return error_set(error, ERROR_FAULT, "%s" VECTOR_ADVICE, fault->message, vector);
    uint64_t multiple = fault->code == ERROR_FAULT ? find_multiple(probe) : 0;
    uint64_t count = multiple == use->per_block ? find_built_in_count(probe) : 0;
    if (count)
        return error_set(error, ERROR_FAULT, "%s; it is right under --count %" PRIu64,
                         fault->message, count);
    // Triton, which gives every kernel a .reqntid, assumes this of a count that it once saw so.
    bool as_triton = use->signature.entry->required_block && multiple < TRITON_MULTIPLE;
    if (multiple)
        return error_set(error, ERROR_FAULT,
                         "%s; if every count that it gets is a multiple of %" PRIu64
                         ", it is right under --multiple %" PRIu64 "%s",
                         fault->message, multiple, multiple,
                         as_triton ? ", and so under Triton's --multiple 16" : "");
    g_propagate_error(error, g_steal_pointer(&fault));
    return false;
}
