#include "harness/measure/speed/arithmetic_cost.h"

#include "harness/device/opencl/devices.h"

enum {
    BLOCK = 128,
    CHAINS = 4, // independent evaluations in a thread, or pairs of them, which hide latency
    WAVES = 4,  // times that the grid fills the device
    // OpenCL does not say how many threads a compute unit holds. This is the most for any GPU of
    // NVIDIA's.
    OPENCL_UNIT_THREADS = 2048,
    MIN_THREADS = 4096,
    MIN_ROUNDS = 16,
    MAX_ROUNDS = 1 << 20,
    // A launch this long makes its start, and its one pass over memory, less than 1% of it.
    TARGET_MICROSECONDS = 3000,
};

typedef struct Repetition {
    const ShapeKernels *kernels;
    Geometry geometry;
    Operands operands;
} Repetition;

static LaunchShape shape_for(const Subject *subject) {
    uint32_t width = subject->input->width == 16 ? 2 * CHAINS : CHAINS;
    return (LaunchShape){.block = BLOCK, .width = width, .tail = TAIL_FALLBACK};
}

static uint64_t size_for(const Lab *lab, const Subject *subject) {
    size_t threads = subject->opencl ? (size_t)subject->opencl->compute_units * OPENCL_UNIT_THREADS
                                     : lab->device->info.resident_threads;
    return MAX(WAVES * threads, MIN_THREADS) * shape_for(subject).width;
}

static Geometry geometry_for(const Lab *lab, const Subject *subject) {
    LaunchShape shape = shape_for(subject);
    Geometry geometry =
        launch_shape_resolve(&shape, subject, &layout_dense, size_for(lab, subject));
    geometry.kernel.body = BODY_REPEATED;
    return geometry;
}

void arithmetic_cost_want(ShapeKernels *kernels, const Lab *lab, const Subject *subject) {
    Geometry geometry = geometry_for(lab, subject);
    shape_kernels_want(kernels, &geometry.kernel);
}

static bool time_once(void *context, size_t entrant G_GNUC_UNUSED, double *microseconds,
                      GError **error) {
    const Repetition *repetition = context;
    return shape_kernels_run(repetition->kernels, &repetition->geometry, repetition->operands,
                             microseconds, error);
}

// Doubling never overshoots by much, whatever a round costs.
static bool choose_rounds(Repetition *repetition, GError **error) {
    for (uint64_t *rounds = &repetition->operands.rounds; *rounds < MAX_ROUNDS; *rounds *= 2) {
        // The faster of two, so that one disturbed launch does not end it early.
        double first = 0, second = 0;
        if (!time_once(repetition, 0, &first, error) || !time_once(repetition, 0, &second, error))
            return false;
        if (MIN(first, second) >= TARGET_MICROSECONDS)
            break;
    }
    return true;
}

bool arithmetic_cost_measure(const Lab *lab, const Case *c, Runner *runner,
                             const ShapeKernels *kernels, const TimingBudget *budget, Speed *speed,
                             GError **error) {
    uint64_t size = size_for(lab, &c->subject);
    g_autoptr(Workload) workload = workload_new(lab, c, runner, &layout_dense, size, error);
    if (!workload)
        return false;
    Repetition repetition = {kernels, geometry_for(lab, &c->subject), workload_operands(workload)};
    repetition.operands.rounds = MIN_ROUNDS;
    Mismatches mismatches;
    if (!workload_poison(workload, error) || !choose_rounds(&repetition, error) ||
        !workload_check(workload, &mismatches, error))
        return false;
    if (mismatches.wrong || mismatches.strays) {
        observer_notice(&lab->observer,
                        "%s %s: ps_per_eval is left empty, since the function gives other results "
                        "when it is repeated in a loop",
                        c->name, c->subject.input->name);
        return true;
    }
    TimingBudget shorter = *budget;
    shorter.total_us /= 4;
    Timing timing;
    if (!timing_sample(&shorter, 1, time_once, &repetition, &timing, error))
        return false;
    speed->ps_per_eval = 1e6 * timing.median_us / (double)(size * repetition.operands.rounds);
    speed->ps_noise = timing.noise;
    return true;
}
