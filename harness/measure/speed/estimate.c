#include "harness/measure/speed/estimate.h"

#include "harness/device/cpu/cpu.h"
#include "harness/measure/inputs/batch.h"
#include "harness/measure/inputs/inputs.h"
#include "harness/measure/speed/shape_kernels.h"
#include "harness/measure/speed/workload.h"

#include <math.h>

const Throughputs throughputs_built_in = {.pipes = {0.0299, 0.0598, 0.2405, 0.2508, 0.0606},
                                          .byte = 0.233};

enum { WARPS = 256, THREADS = WARPS * COUNTED_BLOCK };

// A thread here takes one value, or one pair of 16-bit ones, where a timed thread takes four. So
// it leaves out three quarters of the loop's own increment, comparison and branch.
static const double shared_loop[PIPES] = {
    [PIPE_F32] = 0.375, [PIPE_INTEGER] = 1.125, [PIPE_OTHER] = 2.75};

typedef struct Counting {
    Device *device;
    Module *module;
    Geometry geometry;
    Operands operands;
} Counting;

static void counting_clear(Counting *counting) {
    for (int array = 0; array < ARRAY_COUNT; array++)
        device_release(counting->device, counting->operands.arrays.at[array]);
    device_unload(counting->device, counting->module);
    device_close(counting->device);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Counting, counting_clear)

static bool lay_out(Counting *counting, const Case *c, GError **error) {
    Operands *operands = &counting->operands;
    for (int array = 0; array < ARRAY_COUNT; array++) {
        const Format *format = subject_array(&c->subject, array);
        if (format && !device_allocate(counting->device, operands->count * format_bytes(format),
                                       &operands->arrays.at[array], error))
            return false;
    }
    g_autofree Sample *samples = inputs_draw(c, workload_case(c, operands->count).inputs);
    Arrays arguments = {0};
    memcpy(arguments.arguments, operands->arrays.at, sizeof arguments.arguments);
    return batch_upload(counting->device, &c->subject, &arguments, samples, operands->count, error);
}

// Adds the instructions of a launch with this many rounds, times `weight`.
static bool add_launch(Counting *counting, uint64_t rounds, double weight, double counts[PIPES],
                       GError **error) {
    counting->operands.rounds = rounds;
    Launch launch = {.kernel =
                         device_kernel(counting->device, counting->module, "elementwise", error),
                     .groups = counting->geometry.groups,
                     .block = counting->geometry.block,
                     .arguments = (void *[]){&counting->operands}};
    if (!launch.kernel || !device_launch(counting->device, &launch, error))
        return false;
    g_autoptr(GArray) issued = cpu_take_counts(launch.kernel);
    const PtxFunction *function = NULL;
    g_autoptr(GHashTable) costless = NULL;
    for (guint i = 0; i < issued->len; i++) {
        const IssueCount *count = &g_array_index(issued, IssueCount, i);
        if (count->function != function) {
            g_clear_pointer(&costless, g_hash_table_unref);
            costless = pipes_find_free(function = count->function);
        }
        if (!g_hash_table_contains(costless, count->instruction))
            pipes_add(count->instruction, weight * (double)count->issues, counts);
    }
    return true;
}

// Two rounds less one leave out all that is not in the loop, such as its loads and stores.
static bool count_instructions(const Lab *lab, const Case *c, double counts[PIPES],
                               GError **error) {
    uint32_t width = c->subject.input->width == 16 ? 2 : 1;
    LaunchShape shape = {.block = COUNTED_BLOCK, .width = width, .tail = TAIL_FALLBACK};
    DeviceOptions options = {
        .timeout_seconds = lab->timeout_seconds,
        .observer = {.interrupted = lab->observer.interrupted, .context = lab->observer.context},
        .counts_instructions = true};
    uint64_t size = (uint64_t)THREADS * width;
    g_auto(Counting) counting = {
        .device = cpu_open(&options, error),
        .geometry = launch_shape_resolve(&shape, &c->subject, &layout_dense, size),
        .operands = {.count = size, .whole_slots = THREADS, .scalars = c->reference.scalars}};
    counting.geometry.kernel.body = BODY_REPEATED;
    g_autofree char *code =
        counting.device
            ? shape_kernel_code(lab->jit, &c->subject, &counting.geometry.kernel, false, error)
            : NULL;
    counting.module = code ? device_load(counting.device, code, error) : NULL;
    if (!counting.module || !lay_out(&counting, c, error) ||
        !add_launch(&counting, 2, 1.0 / WARPS, counts, error) ||
        !add_launch(&counting, 1, -1.0 / WARPS, counts, error))
        return false;
    for (Pipe pipe = 0; pipe < PIPES; pipe++)
        counts[pipe] = fmax(counts[pipe] - shared_loop[pipe], 0) / width;
    return true;
}

// Pipes work side by side, but not perfectly: where several are nearly as busy as the busiest, each
// waits for the others now and then. A norm of their times describes that. Its order and the scale
// are fitted to the catalog's timings.
static void combine(const Throughputs *card, CostEstimate *estimate) {
    const double order = 4, scale = 1.05, issues_per_load = 16;
    const double *counts = estimate->counts;
    double issue = card->pipes[PIPE_F32], instructions = 0; // f32 is as fast as they are issued
    for (Pipe pipe = 0; pipe < PIPES; pipe++)
        instructions += counts[pipe];
    double special = counts[PIPE_SPECIAL] * card->pipes[PIPE_SPECIAL];
    double conversion = counts[PIPE_CONVERSION] * card->pipes[PIPE_CONVERSION];
    const struct {
        const char *name;
        double ps;
    } units[] = {
        {"issue", instructions * issue},
        {pipe_name(PIPE_INTEGER), counts[PIPE_INTEGER] * card->pipes[PIPE_INTEGER]},
        {pipe_name(special >= conversion ? PIPE_SPECIAL : PIPE_CONVERSION), special + conversion},
        {pipe_name(PIPE_F64), counts[PIPE_F64] * card->pipes[PIPE_F64]},
        {pipe_name(PIPE_MEMORY), counts[PIPE_MEMORY] * issues_per_load * issue},
    };
    double sum = 0;
    size_t busiest = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        sum += pow(units[i].ps, order);
        busiest = units[i].ps > units[busiest].ps ? i : busiest;
    }
    estimate->ps = scale * pow(sum, 1 / order);
    estimate->limit = units[busiest].name;
}

bool estimate_cost(const Lab *lab, const Case *c, const Throughputs *throughputs,
                   CostEstimate *estimate, GError **error) {
    if (!subject_is_generated(&c->subject))
        return error_set(
            error, ERROR_INPUT,
            "only a formula or a device function has an estimate; `bench speed` times this");
    *estimate = (CostEstimate){.memory_ps =
                                   throughputs->byte * (double)workload_element_bytes(&c->subject)};
    if (!count_instructions(lab, c, estimate->counts, error))
        return false;
    combine(throughputs, estimate);
    return true;
}
