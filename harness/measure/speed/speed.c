#include "harness/measure/speed/speed.h"

#include "harness/device/opencl/devices.h"
#include "harness/measure/speed/arithmetic_cost.h"
#include "harness/measure/subject/generated.h"
#include "kernels/ops.h"

#include <inttypes.h>

// The rest is for the driver, the kernels' code and the buffer that empties the cache.
static const double usable_memory = 0.9;
// A row within this fraction of the copy's speed is memory-bound.
static const double at_the_ceiling = 0.95;

// The copy tries each of these blocks with each of these bytes a thread, whatever the plan's
// shapes.
static const uint32_t copy_blocks[] = {128, 256, 512, 1024};
static const uint32_t copy_bytes[] = {8, 16, 32};

// One case, timed over every size and shape of a plan.
typedef struct Contest {
    const Lab *lab;
    const Case *c;
    Runner *runner;
    UserKernel *user;
    UserKernelShape user_shape;
    const SpeedPlan *plan;
    char *title;   // the case, for messages
    unsigned read; // a bit for each argument that the subject reads
    Subject copy;  // has just those arguments
    ShapeKernels *kernels;
    bool *unlaunchable; // by shape: whether its notice was given
    Speed *speed;
    size_t step; // the size being timed, for progress
} Contest;

// The kernels that are timed together at one size: first those of rows, then the copies.
typedef struct Heat {
    Contest *contest;
    Workload *workload;
    GArray *geometries;
    size_t row_count;
    bool throttled;
} Heat;

TimingBudget speed_budget(bool on_gpu) {
    const TimingBudget gpu = {.warm_up_us = 2e4,
                              .total_us = 5e5,
                              .overhead_us = 100,
                              .min_samples = 7,
                              .usual_samples = 21,
                              .max_samples = 101};
    const TimingBudget cpu = {.total_us = 2e5,
                              .overhead_us = 20,
                              .min_samples = 3,
                              .usual_samples = 7,
                              .max_samples = 21};
    return on_gpu ? gpu : cpu;
}

void speed_free(Speed *speed) {
    if (speed)
        g_array_unref(speed->rows);
    g_free(speed);
}

// A formula in y alone never loads x.
static unsigned arguments_read(const Subject *subject) {
    Scope scope = subject_scope(subject);
    g_autoptr(Formula) formula =
        subject->formula ? ops_parse(subject->formula, &scope, NULL) : NULL;
    if (!formula)
        return (1U << subject->arity) - 1;
    unsigned used = 0;
    for (int i = 0; i < formula->count; i++)
        if (formula->nodes[i].kind == NODE_ARGUMENT)
            used |= 1U << formula->nodes[i].index;
    return used;
}

static Subject copy_of(const Subject *subject, unsigned read) {
    Subject copy = *subject;
    copy.arity = 0;
    for (int i = 0; i < subject->arity; i++)
        if (read >> i & 1)
            copy.own.arguments[copy.arity++] = subject_argument(subject, i);
    return copy;
}

static double gb_per_s(size_t bytes, uint64_t size, const Timing *timing) {
    return (double)size * (double)bytes / timing->median_us / 1e3;
}

static void add_copies(const Contest *contest, uint64_t size, GArray *geometries) {
    const Subject *copy = &contest->copy;
    size_t widest = generated_specialization(copy).widest;
    for (size_t i = 0; i < G_N_ELEMENTS(copy_blocks); i++) {
        if (copy->opencl && copy_blocks[i] > copy->opencl->max_block)
            break;
        for (size_t k = 0; k < G_N_ELEMENTS(copy_bytes); k++) {
            LaunchShape shape = {.block = copy_blocks[i], .width = copy_bytes[k] / widest};
            Geometry geometry = launch_shape_resolve(&shape, copy, &layout_dense, size);
            geometry.kernel.body = BODY_COPY;
            g_array_append_val(geometries, geometry);
        }
    }
}

static Geometry resolve(const Contest *contest, size_t shape, uint64_t size) {
    return launch_shape_resolve(&contest->plan->shapes[shape], &contest->c->subject,
                                &contest->plan->layout, size);
}

static bool compile(Contest *contest, const GArray *sizes, GError **error) {
    for (size_t i = 0; i < sizes->len; i++) {
        uint64_t size = g_array_index(sizes, uint64_t, i);
        g_autoptr(GArray) geometries = g_array_new(false, false, sizeof(Geometry));
        for (size_t shape = 0; !contest->user && shape < contest->plan->shape_count; shape++) {
            Geometry geometry = resolve(contest, shape, size);
            g_array_append_val(geometries, geometry);
        }
        add_copies(contest, size, geometries);
        for (size_t k = 0; k < geometries->len; k++)
            shape_kernels_want(contest->kernels, &g_array_index(geometries, Geometry, k).kernel);
    }
    if (!contest->user)
        arithmetic_cost_want(contest->kernels, contest->lab, &contest->c->subject);
    return shape_kernels_compile(contest->kernels, error) &&
           workload_prepare(contest->lab, contest->c, error);
}

static bool report_progress(const Contest *contest, GError **error) {
    g_autofree char *activity = g_strconcat("timing ", contest->title, NULL);
    return observer_progress(&contest->lab->observer, activity,
                             (double)contest->step / (double)(contest->plan->size_count + 1),
                             error);
}

static bool run(const Heat *heat, const Geometry *geometry, double *microseconds, GError **error) {
    const Contest *contest = heat->contest;
    if (!report_progress(contest, error))
        return false;
    if (geometry->kernel.body == BODY_COPY)
        return shape_kernels_run(contest->kernels, geometry,
                                 workload_dense_operands(heat->workload, contest->read),
                                 microseconds, error);
    Operands operands = workload_operands(heat->workload);
    if (!contest->user)
        return shape_kernels_run(contest->kernels, geometry, operands, microseconds, error);
    return user_kernel_run(contest->user, &operands.arrays, operands.count, microseconds, error);
}

// Verifies a shape, then gives it a row and a place in the heat. One that the device refuses to
// launch gets neither.
static bool enter(Heat *heat, size_t shape, uint64_t size, GError **error) {
    Contest *contest = heat->contest;
    SpeedRow row = {.size = size};
    Geometry geometry = {0};
    if (contest->user) {
        row.shape.block = contest->user_shape.block;
    } else {
        geometry = resolve(contest, shape, size);
        row.shape = contest->plan->shapes[shape];
        row.kernel_width = geometry.kernel.width;
        row.fallback = geometry.fallback;
    }
    if (!workload_poison(heat->workload, error))
        return false;
    g_autoptr(GError) refusal = NULL;
    if (!run(heat, &geometry, NULL, &refusal)) {
        if (contest->user || refusal->code != ERROR_INPUT) {
            g_propagate_error(error, g_steal_pointer(&refusal));
            return false;
        }
        if (!contest->unlaunchable[shape])
            observer_notice(&contest->lab->observer, "%s: block %u with width %u is left out: %s",
                            contest->title, row.shape.block, row.shape.width, refusal->message);
        contest->unlaunchable[shape] = true;
        return true;
    }
    if (!workload_check(heat->workload, &row.mismatches, error))
        return false;
    g_array_append_val(contest->speed->rows, row);
    g_array_append_val(heat->geometries, geometry);
    heat->row_count++;
    return true;
}

static bool time_once(void *context, size_t entrant, double *microseconds, GError **error) {
    Heat *heat = context;
    if ((entrant < heat->row_count && !workload_restore(heat->workload, error)) ||
        !run(heat, &g_array_index(heat->geometries, Geometry, entrant), microseconds, error))
        return false;
    if (entrant == 0)
        heat->throttled |= device_throttled(heat->contest->lab->device);
    return true;
}

static void rank(SpeedRow *rows, size_t count) {
    SpeedRow *best = NULL;
    for (SpeedRow *row = rows; row < rows + count; row++)
        if (speed_row_verified(row) && (!best || row->timing.median_us < best->timing.median_us))
            best = row;
    for (SpeedRow *row = rows; best && row < rows + count; row++)
        if (speed_row_verified(row) && timing_is_tied(&row->timing, &best->timing))
            row->place = row == best ? PLACE_BEST : PLACE_TIED;
}

// Completes the heat's rows, which are the speed's last.
static void conclude(const Heat *heat, uint64_t size, const Timing *timings) {
    const Contest *contest = heat->contest;
    size_t bytes = workload_element_bytes(&contest->copy);
    double ceiling = 0;
    for (size_t i = heat->row_count; i < heat->geometries->len; i++)
        ceiling = MAX(ceiling, gb_per_s(bytes, size, &timings[i]));
    GArray *all = contest->speed->rows;
    SpeedRow *rows = &g_array_index(all, SpeedRow, all->len - heat->row_count);
    for (size_t i = 0; i < heat->row_count; i++) {
        rows[i].timing = timings[i];
        rows[i].gb_per_s = gb_per_s(bytes + contest->user_shape.spare_bytes, size, &timings[i]);
        rows[i].copy_gb_per_s = ceiling;
        rows[i].memory_bound = rows[i].gb_per_s >= at_the_ceiling * ceiling;
        rows[i].throttled = heat->throttled;
    }
    rank(rows, heat->row_count);
}

static bool time_size(Contest *contest, uint64_t size, GError **error) {
    const SpeedPlan *plan = contest->plan;
    g_autoptr(Workload) workload =
        workload_new(contest->lab, contest->c, contest->runner, &plan->layout, size, error);
    if (!workload)
        return false;
    g_autoptr(GArray) geometries = g_array_new(false, false, sizeof(Geometry));
    Heat heat = {.contest = contest, .workload = workload, .geometries = geometries};
    for (size_t shape = 0; shape < (contest->user ? 1 : plan->shape_count); shape++)
        if (!enter(&heat, shape, size, error))
            return false;
    if (heat.row_count == 0)
        return true;
    add_copies(contest, size, geometries);
    g_autofree Timing *timings = g_new(Timing, geometries->len);
    if (!timing_sample(&plan->budget, geometries->len, time_once, &heat, timings, error))
        return false;
    conclude(&heat, size, timings);
    return true;
}

// The nearest size that a whole kernel was promised: its only one, or else the next multiple.
static uint64_t promised_size(const Contest *contest, uint64_t size) {
    const UserKernelShape *shape = &contest->user_shape;
    if (!contest->user)
        return size;
    return shape->count ? shape->count
                        : (size + shape->multiple - 1) / shape->multiple * shape->multiple;
}

// An OpenCL device has a second copy of the arrays, perhaps in the same memory, and a limit on
// each. Of what a workload takes, one array is half at most, unless it is strided.
static double free_bytes(const Contest *contest) {
    const OpenclDevice *opencl = contest->c->subject.opencl;
    size_t bytes = device_free_bytes(contest->lab->device);
    return (double)(opencl ? MIN(bytes / 2, MIN(opencl->memory_bytes, 2 * opencl->buffer_bytes))
                           : bytes);
}

// The plan's sizes that fit in memory, of uint64_t.
static GArray *fitting_sizes(const Contest *contest) {
    const SpeedPlan *plan = contest->plan;
    double usable = usable_memory * free_bytes(contest);
    GArray *sizes = g_array_new(false, false, sizeof(uint64_t));
    for (size_t i = 0; i < plan->size_count; i++) {
        uint64_t size = promised_size(contest, plan->sizes[i]);
        if (sizes->len && size == g_array_index(sizes, uint64_t, sizes->len - 1))
            continue;
        double needed = workload_bytes(&contest->c->subject, &plan->layout, size) +
                        (double)size * (double)contest->user_shape.spare_bytes;
        if (needed <= usable)
            g_array_append_val(sizes, size);
        else
            observer_notice(&contest->lab->observer,
                            "%s: size %" PRIu64
                            " is left out: it needs %.3g GB of memory and %.3g GB can be had",
                            contest->title, size, needed / 1e9, usable / 1e9);
    }
    return sizes;
}

static bool check_layout(const Contest *contest, GError **error) {
    const Subject *subject = &contest->c->subject;
    const Layout *layout = &contest->plan->layout;
    const Format *replaced = subject_argument(subject, subject->arity - 1);
    for (size_t i = 0; subject->opencl && i < contest->plan->shape_count; i++)
        if (contest->plan->shapes[i].load == LOAD_PREDICATED)
            return error_set(error, ERROR_INPUT, "--load predicated is PTX, which OpenCL lacks");
    if (subject->kind == SUBJECT_CALLBACK)
        return error_set(error, ERROR_INPUT, "a function of the caller's cannot be timed");
    if (layout->in_place && format_bytes(replaced) != format_bytes(subject_output(subject, 0)))
        return error_set(error, ERROR_INPUT, "--in-place cannot put %s results in a %s array",
                         subject_output(subject, 0)->name, replaced->name);
    bool plain = !layout->scalars_in_memory;
    for (int array = 0; array < LAYOUT_ARRAYS; array++)
        plain &= layout->strides[array] == 1 && layout->offsets[array] == 0;
    if (contest->user && !plain)
        return error_set(error, ERROR_INPUT,
                         "--stride, --offset and --scalar-in-memory do not apply to a PTX kernel");
    return true;
}

static bool measure(Contest *contest, GError **error) {
    if (!check_layout(contest, error) ||
        (contest->user && !user_kernel_shape(contest->user, &contest->user_shape, error)))
        return false;
    g_autoptr(GArray) sizes = fitting_sizes(contest);
    if (sizes->len == 0)
        return error_set(error, ERROR_ENVIRONMENT,
                         "no size fits in the device's memory: give smaller --sizes");
    if (!compile(contest, sizes, error))
        return false;
    for (; contest->step < sizes->len; contest->step++)
        if (!time_size(contest, g_array_index(sizes, uint64_t, contest->step), error))
            return false;
    if (contest->speed->rows->len == 0)
        return error_set(error, ERROR_INPUT,
                         "no shape can be launched: give smaller --blocks or --widths");
    return contest->user ||
           arithmetic_cost_measure(contest->lab, contest->c, contest->runner, contest->kernels,
                                   &contest->plan->budget, contest->speed, error);
}

Speed *speed_measure(const Lab *lab, const Case *c, Runner *runner, const SpeedPlan *plan,
                     GError **error) {
    g_autoptr(Speed) speed = g_new0(Speed, 1);
    speed->rows = g_array_new(false, false, sizeof(SpeedRow));
    g_autoptr(ShapeKernels) kernels = shape_kernels_new(lab, &c->subject, runner);
    g_autofree char *title = g_strconcat(c->name, " ", c->subject.input->name, NULL);
    g_autofree bool *unlaunchable = g_new0(bool, plan->shape_count);
    Contest contest = {
        .lab = lab,
        .c = c,
        .runner = runner,
        .user = runner_user_kernel(runner),
        .plan = plan,
        .title = title,
        .read = arguments_read(&c->subject),
        .kernels = kernels,
        .unlaunchable = unlaunchable,
        .speed = speed,
    };
    contest.copy = copy_of(&c->subject, contest.read);
    return measure(&contest, error) ? g_steal_pointer(&speed) : NULL;
}
