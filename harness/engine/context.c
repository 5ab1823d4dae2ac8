#include "harness/engine/context_parts.h"

#include "include/ulpbench.h"

#include <mpfr.h>
#include <sched.h>

enum { DEFAULT_TIMEOUT_SECONDS = 60 };

// Within a stage the bar never goes back, though a step may count from 0 again.
static void pass_progress(void *data, const char *activity, double fraction) {
    Context *context = data;
    TaskStage *stage = &context->stage;
    char text[256];
    pthread_mutex_lock(&stage->lock);
    fraction = stage->from + (fraction > 0 ? MIN(fraction, 1) : 0) * (stage->to - stage->from);
    if (*stage->label)
        fraction = stage->done = MAX(stage->done, fraction);
    bool is_named = g_str_has_prefix(stage->label, activity);
    g_snprintf(text, sizeof text, "%s%s%s", stage->label, *stage->label && !is_named ? ": " : "",
               is_named ? "" : activity);
    pthread_mutex_unlock(&stage->lock);
    if (context->watcher.progress)
        context->watcher.progress(context->watcher.context, text, fraction);
}

static void pass_notice(void *data, const char *line) {
    observer_notice(&((Context *)data)->watcher, "%s", line);
}

static bool pass_interrupted(void *data) {
    return observer_interrupted(&((Context *)data)->watcher);
}

void context_stage(Context *context, const char *label, double from, double to) {
    TaskStage *stage = &context->stage;
    pthread_mutex_lock(&stage->lock);
    g_strlcpy(stage->label, label, sizeof stage->label);
    stage->from = stage->done = from;
    stage->to = to;
    pthread_mutex_unlock(&stage->lock);
}

Context *context_new(const Observer *observer) {
    Context *context = g_new0(Context, 1);
    pthread_mutex_init(&context->stage.lock, NULL);
    context_stage(context, "", 0, 1);
    context->watcher = *observer;
    context->opencl_by_choice = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    context->llvm = jit_llvm_version();
    context->lab.observer = (Observer){pass_progress, pass_notice, pass_interrupted, context};
    context->lab.jit = jit_new(&context->lab.observer);
    return context;
}

void context_close_device(Context *context) {
    if (!context->device)
        return;
    context->lab.device = context->device;
    lab_end(&context->lab);
    device_close(g_steal_pointer(&context->device));
    context->lab.device = NULL;
}

static void forget_task(Context *context) {
    g_clear_pointer(&context->library, libdevice_free);
    g_clear_pointer(&context->yardstick, libdevice_free);
    g_clear_pointer(&context->date, g_free);
    g_clear_pointer(&context->shard, g_free);
    context->lab.yardstick = NULL;
    context->opencl = NULL;
    context->lab.device = NULL;
}

void context_free(Context *context) {
    if (!context)
        return;
    context_close_device(context);
    forget_task(context);
    jit_free(context->lab.jit);
    pthread_mutex_destroy(&context->stage.lock);
    g_hash_table_unref(context->opencl_by_choice);
    g_free(context->device_choice);
    g_free(context->llvm);
    g_free(context);
}

// The cores that this process may use, which a batch system or `taskset` may have narrowed.
static int usable_cores(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores)
                                                           : (int)g_get_num_processors();
}

static const Libdevice *yardstick_of(const Context *context) {
    return context->yardstick ? context->yardstick : context->library;
}

static bool open_libraries(Context *context, const char *named, GError **error) {
    const Observer *observer = &context->lab.observer;
    context->library = named ? libdevice_open(named, error) : libdevice_find(observer, error);
    if (!context->library)
        return false;
    context->yardstick = named ? libdevice_find(observer, NULL) : NULL;
    context->lab.yardstick = yardstick_of(context)->path;
    return true;
}

static bool open_device(Context *context, const char *choice, GError **error) {
    context_close_device(context);
    context->lab.device = context->device = device_open(choice, &context->device_options, error);
    if (context->device)
        lab_begin(&context->lab);
    return context->device != NULL;
}

const OpenclDevice *context_find_opencl(const Context *context, const char *choice,
                                        GError **error) {
    OpenclDevice *device = g_hash_table_lookup(context->opencl_by_choice, choice);
    if (device)
        return device;
    device = opencl_choose(jit_workers(context->lab.jit), choice, error);
    if (device)
        g_hash_table_insert(context->opencl_by_choice, device->choice, device);
    return device;
}

static bool choose_device(Context *context, const Spec *spec, GError **error) {
    if (opencl_is_choice(spec->device)) {
        context->opencl = context_find_opencl(context, spec->device, error);
        if (!context->opencl)
            return false;
    }
    const char *choice = spec->device && !context->opencl ? spec->device : "auto";
    DeviceOptions options = {
        .only_judges = context->opencl,
        .jobs = context->lab.jobs,
        .timeout_seconds = context->lab.timeout_seconds,
        .observer = context->lab.observer,
    };
    if (context->device && g_str_equal(choice, context->device_choice) &&
        options.jobs == context->device_options.jobs &&
        options.timeout_seconds == context->device_options.timeout_seconds) {
        context->lab.device = context->device;
        return true;
    }
    g_free(context->device_choice);
    context->device_choice = g_strdup(choice);
    context->device_options = options;
    return open_device(context, choice, error);
}

bool context_begin(Context *context, const Spec *spec, Needs needs, GError **error) {
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    forget_task(context);
    context_stage(context, "", 0, 1);
    context->date = g_date_time_format(now, "%FT%TZ");
    if (spec->shard.count)
        context->shard = g_strdup_printf("%u/%u", spec->shard.part, spec->shard.count);
    context->lab.timeout_seconds =
        spec->timeout.known ? spec->timeout.value : DEFAULT_TIMEOUT_SECONDS;
    context->lab.jobs = spec->jobs.known ? (int)spec->jobs.value : usable_cores();
    return (!(needs & NEEDS_LIBRARY) || open_libraries(context, spec->libdevice, error)) &&
           (!(needs & NEEDS_DEVICE) || choose_device(context, spec, error));
}

bool context_finds_library(void) {
    g_autoptr(Libdevice) installed = libdevice_find(&(Observer){0}, NULL);
    return installed != NULL;
}

bool context_reopen_device(Context *context, GError **error) {
    // One run's results come from one device, so `auto` must not fall back now.
    const char *choice = context->device_choice;
    if (g_str_equal(choice, "auto"))
        choice = context_on_gpu(context) ? "cuda" : "cpu";
    return open_device(context, choice, error);
}

void context_survive_errors(Context *context, ErrorHandler *handler, void *data) {
    context->error_handler = handler;
    context->error_data = data;
}

const Observer *context_observer(const Context *context) {
    return &context->lab.observer;
}

bool context_on_gpu(const Context *context) {
    return context->lab.device && context->lab.device->info.times_a_gpu;
}

const char *context_device_name(const Context *context, const Subject *subject) {
    return subject->opencl ? subject->opencl->name : context->lab.device->info.name;
}

bool context_runs_on_gpu(const Context *context, const Subject *subject) {
    return subject->opencl ? !subject->opencl->is_cpu : context_on_gpu(context);
}

void run_record_set_opencl(RunRecord *run, const OpenclDevice *device) {
    run->device = device->name;
    run->device_description = device->description;
    run->driver = device->driver;
}

RunRecord context_run_record(const Context *context) {
    RunRecord run = {.version = ULPBENCH_VERSION,
                     .date = context->date,
                     .llvm = context->llvm,
                     .mpfr = mpfr_get_version(),
                     .shard = context->shard};
    if (context->opencl) {
        run_record_set_opencl(&run, context->opencl);
    } else if (context->lab.device) {
        const DeviceInfo *info = &context->lab.device->info;
        run.device = info->name;
        run.device_description = info->description;
        run.driver = info->driver;
    }
    if (context->library) {
        run.libdevice = context->library->path;
        run.libdevice_sha256 = context->library->sha256;
        run.yardstick = yardstick_of(context)->path;
        run.yardstick_sha256 = yardstick_of(context)->sha256;
    }
    return run;
}
