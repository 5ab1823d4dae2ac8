#include "harness/device/cpu/grid.h"

#include "harness/device/cpu/meeting.h"
#include "harness/device/cpu/pool.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

enum {
    WATCH_NANOSECONDS = 20 * 1000 * 1000,
    CACHE_LINE = 64,
    // Threads take tasks in pieces that shrink as the grid runs out, so that all end together.
    PIECES_PER_THREAD = 4,
    MAX_PIECE = 1024,
};

typedef enum StopReason { STOP_NONE, STOP_FAULT, STOP_TIMEOUT, STOP_INTERRUPT } StopReason;

struct GridRunner {
    Memory *memory;
    DeviceOptions options;
    Pool *pool;
    GByteArray **locals; // each worker's local and shared memory
    uint8_t parameters[WARP_MAX_PARAMETER_BYTES];
    bool reversed;
    atomic_int stop;

    pthread_t watchdog;
    pthread_mutex_t lock; // guards the rest, and a grid's fault
    pthread_cond_t closed;
    bool closing;
    uint64_t started; // when the running launch did, or 0
};

typedef struct Grid {
    GridRunner *runner;
    const KernelLayout *layout;
    WarpFunction *code;
    uint32_t groups, block;
    uint32_t dynamic_shared_bytes;
    uint64_t warps_per_block;
    bool by_blocks; // its threads meet or share memory, so one host thread runs all of a block
    uint64_t tasks; // blocks, or else warps
    _Atomic uint64_t next;
    WarpFault fault;
} Grid;

static StopReason reason_to_stop(const GridRunner *runner) {
    double seconds = (double)(warp_nanoseconds() - runner->started) * 1e-9;
    if (observer_interrupted(&runner->options.observer))
        return STOP_INTERRUPT;
    double limit = runner->options.timeout_seconds;
    return limit > 0 && seconds > limit ? STOP_TIMEOUT : STOP_NONE;
}

static void *watch(void *argument) {
    GridRunner *runner = argument;
    pthread_mutex_lock(&runner->lock);
    while (!runner->closing) {
        uint64_t next = warp_nanoseconds() + WATCH_NANOSECONDS;
        struct timespec until = {(time_t)(next / 1000000000), (long)(next % 1000000000)};
        pthread_cond_timedwait(&runner->closed, &runner->lock, &until);
        if (runner->started && !runner->stop)
            runner->stop = reason_to_stop(runner);
    }
    pthread_mutex_unlock(&runner->lock);
    return NULL;
}

GridRunner *grid_runner_new(Memory *memory, const DeviceOptions *options, GError **error) {
    GridRunner *runner = g_new0(GridRunner, 1);
    runner->memory = memory;
    runner->options = *options;
    pthread_mutex_init(&runner->lock, NULL);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&runner->closed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    int failure = pthread_create(&runner->watchdog, NULL, watch, runner);
    if (failure) {
        error_format(error, ERROR_ENVIRONMENT, "cannot start a thread: %s", g_strerror(failure));
        g_free(runner);
        return NULL;
    }
    runner->pool = pool_new(options->jobs);
    runner->locals = g_new(GByteArray *, options->jobs);
    for (int i = 0; i < options->jobs; i++)
        runner->locals[i] = g_byte_array_new();
    return runner;
}

void grid_runner_free(GridRunner *runner) {
    if (!runner)
        return;
    pthread_mutex_lock(&runner->lock);
    runner->closing = true;
    pthread_cond_signal(&runner->closed);
    pthread_mutex_unlock(&runner->lock);
    pthread_join(runner->watchdog, NULL);
    pool_free(runner->pool);
    for (int i = 0; i < runner->options.jobs; i++)
        g_byte_array_unref(runner->locals[i]);
    g_free(runner->locals);
    pthread_cond_destroy(&runner->closed);
    pthread_mutex_destroy(&runner->lock);
    g_free(runner);
}

void grid_runner_reverse(GridRunner *runner, bool reversed) {
    runner->reversed = reversed;
}

static bool take_tasks(Grid *grid, uint64_t *begin, uint64_t *end) {
    uint64_t taken = grid->next;
    if (taken >= grid->tasks || grid->runner->stop)
        return false;
    uint64_t share =
        (grid->tasks - taken) / PIECES_PER_THREAD / (uint64_t)grid->runner->options.jobs;
    uint64_t piece = CLAMP(share, 1, MAX_PIECE);
    *begin = atomic_fetch_add(&grid->next, piece);
    *end = MIN(*begin + piece, grid->tasks);
    return *begin < grid->tasks;
}

static bool run_warps(const Grid *grid, Warp *warp, uint64_t begin, uint64_t end) {
    WarpFunction *code = grid->code;
    warp->group = (uint32_t)(begin / grid->warps_per_block);
    warp->first_thread = (uint32_t)(begin % grid->warps_per_block) * LANES;
    for (uint64_t i = begin; i < end; i++) {
        uint32_t lanes = MIN(warp->block - warp->first_thread, LANES);
        if (!code(warp, UINT64_MAX >> (64 - lanes)))
            return false;
        warp->first_thread += LANES;
        if (warp->first_thread >= warp->block) {
            warp->first_thread = 0;
            warp->group++;
        }
    }
    return true;
}

// Shared memory starts as NaNs, so that no result depends on which block ran before.
static bool run_blocks(const Grid *grid, Warp *warp, size_t stride, uint64_t begin, uint64_t end) {
    for (uint64_t group = begin; group < end; group++) {
        warp->group = (uint32_t)group;
        memset(warp->shared.start, 0xff, warp->shared.bytes);
        if (!meeting_run_block(warp, grid->code, stride, grid->runner->reversed))
            return false;
    }
    return true;
}

static uint8_t *own_memory(GByteArray *array, size_t wanted) {
    // With room to align it and to keep other threads off its cache lines.
    size_t bytes = wanted + (size_t)2 * CACHE_LINE;
    if (array->len < bytes)
        memset(g_byte_array_set_size(array, (guint)bytes)->data, 0, bytes);
    return array->data + -(uintptr_t)array->data % CACHE_LINE;
}

static void work(int worker, void *context) {
    Grid *grid = context;
    GridRunner *runner = grid->runner;
    const KernelLayout *layout = grid->layout;
    size_t stride = (layout->local_bytes + layout->rows * sizeof(uint32_t)) * LANES;
    size_t local_bytes = stride * (grid->by_blocks ? grid->warps_per_block : 1);
    size_t shared_bytes = layout->shared_bytes + grid->dynamic_shared_bytes;
    uint8_t *memory = own_memory(runner->locals[worker], local_bytes + shared_bytes);
    Warp warp = {.block = grid->block,
                 .groups = grid->groups,
                 .regions = runner->memory->regions,
                 .parameters = runner->parameters,
                 .local = memory,
                 .local_bytes = layout->local_bytes,
                 .shared = {memory + local_bytes, shared_bytes},
                 .dynamic_shared_bytes = grid->dynamic_shared_bytes,
                 .stop = &runner->stop};
    uint64_t begin, end;
    while (take_tasks(grid, &begin, &end) &&
           (grid->by_blocks ? run_blocks(grid, &warp, stride, begin, end)
                            : run_warps(grid, &warp, begin, end))) {
    }
    if (!warp.fault.kind)
        return;
    pthread_mutex_lock(&runner->lock);
    const WarpFault *known = &grid->fault;
    if (!known->kind || warp.fault.group < known->group ||
        (warp.fault.group == known->group && warp.fault.thread < known->thread))
        grid->fault = warp.fault;
    runner->stop = STOP_FAULT;
    pthread_mutex_unlock(&runner->lock);
}

static char *describe_address(const Grid *grid, uint64_t address) {
    uint64_t number = address >> REGION_SHIFT, offset = address & REGION_OFFSET_MASK;
    bool is_before = offset > REGION_OFFSET_MASK / 2;
    const Region *region =
        &grid->runner->memory->regions[MIN(number + is_before, REGION_COUNT - 1)];
    int64_t distance = (int64_t)(address - REGION_ADDRESS(number + is_before));
    if (number + is_before == REGION_LOCAL)
        return g_strdup_printf("offset %" PRId64 " in %zu bytes of local memory", distance,
                               grid->layout->local_bytes);
    if (number == REGION_SHARED)
        return g_strdup_printf("offset %" PRId32 " in %zu bytes of shared memory", (int32_t)offset,
                               grid->layout->shared_bytes + grid->dynamic_shared_bytes);
    if (!region->start)
        return g_strdup("in no allocation");
    return g_strdup_printf("offset %" PRId64 " in %s of %" PRIu64 " bytes", distance,
                           number + is_before == REGION_PARAMETERS ? "parameters" : "a buffer",
                           region->bytes);
}

static bool report_fault(const Grid *grid, GError **error) {
    const WarpFault *fault = &grid->fault;
    g_autofree char *who = g_strdup_printf("kernel %s, block %u, thread %u: %s on PTX line %d",
                                           grid->layout->entry->name, fault->group, fault->thread,
                                           fault->instruction->name, fault->instruction->line);
    if (fault->kind == FAULT_TRAP)
        return error_set(error, ERROR_ENVIRONMENT, "%s reports a failed check", who);
    if (fault->kind == FAULT_WAITS_FOR_EVER)
        return error_set(error, ERROR_ENVIRONMENT, "%s waits for threads that will never come",
                         who);
    if (fault->kind == FAULT_NOT_A_MEMBER)
        return error_set(error, ERROR_ENVIRONMENT, "%s has a mask that leaves this thread out",
                         who);
    g_autofree char *where = describe_address(grid, fault->address);
    return error_set(error, ERROR_ENVIRONMENT, "%s is %s at address 0x%" PRIx64 " (%s)", who,
                     fault->kind == FAULT_MISALIGNED ? "misaligned" : "out of bounds",
                     fault->address, where);
}

static bool check_shape(const KernelLayout *layout, const Launch *launch, GError **error) {
    const PtxFunction *entry = layout->entry;
    if (layout->shared_bytes + launch->shared_bytes > WARP_MAX_SHARED_BYTES)
        return error_set(error, ERROR_INPUT,
                         "kernel %s cannot have more than %d KiB of shared memory", entry->name,
                         WARP_MAX_SHARED_BYTES >> 10);
    uint32_t most = entry->max_block ? MIN(entry->max_block, GRID_MAX_BLOCK) : GRID_MAX_BLOCK;
    if (entry->required_block && launch->block != entry->required_block)
        return error_set(error, ERROR_INPUT, "kernel %s needs blocks of %u threads, not %u",
                         entry->name, entry->required_block, launch->block);
    if (launch->block == 0 || launch->block > most || launch->groups == 0)
        return error_set(error, ERROR_INPUT,
                         "kernel %s cannot run as %u blocks of %u threads: a block takes 1 to %u",
                         entry->name, launch->groups, launch->block, most);
    return true;
}

static void pass_arguments(GridRunner *runner, const KernelLayout *layout, void **arguments) {
    const GPtrArray *parameters = layout->entry->parameters;
    for (size_t i = 0; i < parameters->len; i++) {
        const PtxVariable *parameter = parameters->pdata[i];
        memcpy(runner->parameters + layout->parameter_offsets[i], arguments[i], parameter->bytes);
    }
    runner->memory->regions[REGION_PARAMETERS] =
        (Region){.start = runner->parameters, .bytes = layout->parameter_bytes};
}

// Tells the watchdog when the launch started, or with 0 that it has ended. Gives why it stopped.
static StopReason set_started(GridRunner *runner, uint64_t started) {
    pthread_mutex_lock(&runner->lock);
    runner->started = started;
    StopReason reason = (StopReason)atomic_exchange(&runner->stop, STOP_NONE);
    pthread_mutex_unlock(&runner->lock);
    return reason;
}

bool grid_run(GridRunner *runner, const KernelLayout *layout, WarpFunction *code,
              const Launch *launch, GError **error) {
    if (!check_shape(layout, launch, error))
        return false;
    pass_arguments(runner, layout, launch->arguments);
    uint64_t warps_per_block = (launch->block + LANES - 1) / LANES;
    bool by_blocks = layout->rows || layout->shared_bytes || launch->shared_bytes;
    Grid grid = {.runner = runner,
                 .layout = layout,
                 .code = code,
                 .groups = launch->groups,
                 .block = launch->block,
                 .warps_per_block = warps_per_block,
                 .dynamic_shared_bytes = launch->shared_bytes,
                 .by_blocks = by_blocks,
                 .tasks = (by_blocks ? 1 : warps_per_block) * launch->groups};
    set_started(runner, warp_nanoseconds());
    bool ran = true;
    if (layout->stack_bytes)
        ran = pool_run_with_stack(runner->options.jobs, layout->stack_bytes, work, &grid);
    else if (grid.tasks == 1)
        work(0, &grid);
    else
        pool_run(runner->pool, work, &grid);
    StopReason reason = set_started(runner, 0);
    if (grid.fault.kind)
        return report_fault(&grid, error);
    switch (reason) {
    case STOP_TIMEOUT:
        return error_set(error, ERROR_ENVIRONMENT, "kernel %s did not end within %g seconds",
                         layout->entry->name, runner->options.timeout_seconds);
    case STOP_INTERRUPT:
        return error_set(error, ERROR_INTERRUPTED, "interrupted");
    default:
        return ran ||
               error_set(
                   error, ERROR_ENVIRONMENT,
                   "kernel %s needs a thread with %zu MiB of stack, and none could be started",
                   layout->entry->name, layout->stack_bytes >> 20);
    }
}
