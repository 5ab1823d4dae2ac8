// Catches a user's kernel that mishandles the end of its arrays. A run over whole blocks gives the
// right outputs; then each awkward size must give the same ones, and change nothing else.
#include "harness/measure/inputs/inputs.h"
#include "harness/measure/subject/user_kernel.h"

#include <inttypes.h>
#include <string.h>

enum {
    WHOLE_BLOCKS = 4,
    MIN_GUARD_ELEMENTS = 1 << 14,
    // Each size runs over both fills, since an output may happen to equal one.
    FILL = 0xa5,
    OTHER_FILL = 0x5a,
};

// One allocation holds the output array and then the arguments. Each has `room` bytes, and starts
// `guard` bytes into them.
typedef struct GuardedArrays {
    const UserKernel *kernel;
    const Subject *subject;
    Device *device;
    uint64_t whole; // elements in each array
    size_t guard, room, bytes;
    DeviceAddress memory;
    uint8_t *before, *after; // the whole allocation, on the host
    uint8_t *expected;       // the outputs of the run over whole blocks
} GuardedArrays;

static bool write_arguments(GuardedArrays *trial, const Case *c, GError **error) {
    Case sampled = *c;
    sampled.inputs = (InputPlan){.samples = trial->whole, .distribution = DISTRIBUTION_UNIFORM};
    g_autoptr(Inputs) inputs = inputs_new(&sampled, error);
    if (!inputs)
        return false;
    for (uint64_t i = 0; i < trial->whole; i++) {
        Sample sample = inputs_at(inputs, i);
        for (int argument = 0; argument < c->subject.arity; argument++)
            format_store(c->subject.input,
                         trial->before + (argument + 1) * trial->room + trial->guard, i,
                         sample.arguments[argument]);
    }
    return true;
}

static bool run(GuardedArrays *trial, uint64_t count, uint8_t fill, GError **error) {
    SubjectArrays arrays = {.at[ARRAY_OUTPUTS] = trial->memory + trial->guard};
    for (int argument = 0; argument < trial->subject->arity; argument++)
        arrays.at[argument] = arrays.at[ARRAY_OUTPUTS] + (argument + 1) * trial->room;
    memset(trial->before, fill, trial->room);
    return device_upload(trial->device, trial->memory, trial->before, trial->bytes, error) &&
           user_kernel_run(trial->kernel, &arrays, count, NULL, error) &&
           device_download(trial->device, trial->after, trial->memory, trial->bytes, error);
}

// How many elements changed in bytes [begin, end) of the allocation.
static uint64_t count_changed(const GuardedArrays *trial, size_t begin, size_t end) {
    size_t bytes = format_bytes(trial->subject->output);
    if (memcmp(trial->before + begin, trial->after + begin, end - begin) == 0)
        return 0;
    uint64_t changed = 0;
    for (size_t at = begin; at < end; at += bytes)
        changed += memcmp(trial->before + at, trial->after + at, bytes) != 0;
    return changed;
}

// What the last run did wrong, or NULL. The caller frees it.
static char *find_fault(const GuardedArrays *trial, uint64_t count) {
    const Format *output = trial->subject->output;
    size_t end = trial->guard + count * format_bytes(output);
    uint64_t past = count_changed(trial, end, trial->room);
    if (past)
        return g_strdup_printf("writes %" PRIu64 " past the end of its output", past);
    if (count_changed(trial, 0, trial->guard))
        return g_strdup("writes before the start of its output");
    if (count_changed(trial, trial->room, trial->bytes))
        return g_strdup("writes to its inputs; is --args in the kernel's order?");
    for (uint64_t i = 0; i < count; i++) {
        uint64_t got = format_load(output, trial->after + trial->guard, i);
        uint64_t expected = format_load(output, trial->expected, i);
        if (got == expected || (format_is_nan(output, got) && format_is_nan(output, expected)))
            continue;
        if (got != format_load(output, trial->before + trial->guard, i))
            return g_strdup_printf("gives another result for element %" PRIu64, i);
        return g_strdup_printf("leaves element %" PRIu64 " unwritten%s", i,
                               count == trial->whole ? "; check --args, --per-block and --dtype"
                                                     : "");
    }
    return NULL;
}

static bool run_sizes(GuardedArrays *trial, char **fault, GError **error) {
    if (!run(trial, trial->whole, OTHER_FILL, error))
        return false;
    trial->expected = g_memdup2(trial->after + trial->guard, trial->room - trial->guard);
    uint64_t block = user_kernel_per_block(trial->kernel);
    const uint64_t sizes[] = {
        trial->whole, 1, 2, 3, 33, block - 1, block + 1, block * 5 / 2 + 3, trial->whole - 1,
    };
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(sizes); i++) {
        uint64_t count = CLAMP(sizes[i / 2], 1, trial->whole);
        if (!run(trial, count, i % 2 ? OTHER_FILL : FILL, error))
            return false;
        g_autofree char *found = find_fault(trial, count);
        if (found) {
            *fault = g_strdup_printf("with %" PRIu64 " element%s it %s", count,
                                     count == 1 ? "" : "s", found);
            break;
        }
    }
    return true;
}

bool user_kernel_check_bounds(const UserKernel *kernel, const Lab *lab, const Case *c, char **fault,
                              GError **error) {
    GuardedArrays trial = {.kernel = kernel, .subject = &c->subject, .device = lab->device};
    trial.whole = WHOLE_BLOCKS * user_kernel_per_block(kernel);
    // Any format fits, and whole multiples of MIN_GUARD_ELEMENTS keep the arrays aligned.
    trial.guard = (trial.whole / MIN_GUARD_ELEMENTS + 1) * MIN_GUARD_ELEMENTS * sizeof(uint64_t);
    trial.room = 3 * trial.guard;
    trial.bytes = (c->subject.arity + 1) * trial.room;
    trial.before = g_malloc0(trial.bytes);
    trial.after = g_malloc(trial.bytes);
    bool ran = write_arguments(&trial, c, error) &&
               device_allocate(lab->device, trial.bytes, &trial.memory, error) &&
               run_sizes(&trial, fault, error);
    device_release(lab->device, trial.memory);
    g_free(trial.before);
    g_free(trial.after);
    g_free(trial.expected);
    return ran;
}
