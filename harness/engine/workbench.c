#include "harness/engine/workbench.h"

#include "harness/cli/version.h"
#include "harness/engine/plan.h"
#include "harness/files/folder.h"
#include "harness/report/report.h"

#include <errno.h>
#include <mpfr.h>
#include <sched.h>
#include <stdlib.h>

enum { MOST_JOBS = 1024 };

// The cores that this process may use, which a batch system or `taskset` may have narrowed.
static int usable_cores(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores)
                                                           : (int)g_get_num_processors();
}

static bool open_libraries(Workbench *workbench, GError **error) {
    const char *named = workbench_named_library(workbench);
    const Observer *observer = &workbench->lab.observer;
    workbench->library = named ? libdevice_open(named, error) : libdevice_find(observer, error);
    if (!workbench->library)
        return false;
    workbench->yardstick = named ? libdevice_find(observer, NULL) : NULL;
    if (!workbench->yardstick)
        workbench->yardstick = workbench->library;
    workbench->lab.yardstick = workbench->yardstick->path;
    return true;
}

static bool open_device(Workbench *workbench, const char *choice, GError **error) {
    Lab *lab = &workbench->lab;
    DeviceOptions options = {.jobs = lab->jobs, .timeout_seconds = 60, .observer = lab->observer};
    if (!options_number(workbench->options, "timeout", 0.01, 1e6, &options.timeout_seconds, error))
        return false;
    terminal_defer_notices(workbench->terminal, true);
    lab->device = device_open(choice, &options, error);
    terminal_defer_notices(workbench->terminal, false);
    if (!lab->device)
        return false;
    lab_begin(lab);
    return true;
}

static void close_device(Workbench *workbench) {
    if (!workbench->lab.device)
        return;
    lab_end(&workbench->lab);
    device_close(g_steal_pointer(&workbench->lab.device));
}

static const char *device_choice(const Workbench *workbench) {
    const char *choice = options_text(workbench->options, "device");
    return choice ? choice : "auto";
}

Workbench *workbench_open_parts(const Options *options, Jit *jit, WorkbenchParts parts,
                                GError **error) {
    uint64_t jobs = (uint64_t)MIN(usable_cores(), MOST_JOBS);
    if (!options_count(options, "jobs", 1, MOST_JOBS, &jobs, error))
        return NULL;
    g_autoptr(Workbench) workbench = g_new0(Workbench, 1);
    workbench->options = options;
    workbench->terminal = terminal_new(options);
    workbench->lab =
        (Lab){.jit = jit, .jobs = (int)jobs, .observer = terminal_observer(workbench->terminal)};
    if ((parts & WORKBENCH_LIBRARY) && !open_libraries(workbench, error))
        return NULL;
    if ((parts & WORKBENCH_DEVICE) && !open_device(workbench, device_choice(workbench), error))
        return NULL;
    return g_steal_pointer(&workbench);
}

Workbench *workbench_open(const Options *options, Jit *jit, GError **error) {
    WorkbenchParts device = options_takes(options, "device") ? WORKBENCH_DEVICE : 0;
    return workbench_open_parts(options, jit, WORKBENCH_LIBRARY | device, error);
}

bool workbench_reopen_device(Workbench *workbench, GError **error) {
    // One run's results come from one device, so `auto` must not fall back now.
    const char *choice = device_choice(workbench);
    if (g_str_equal(choice, "auto"))
        choice = workbench_on_gpu(workbench) ? "cuda" : "cpu";
    close_device(workbench);
    return open_device(workbench, choice, error);
}

void workbench_close(Workbench *workbench) {
    if (!workbench)
        return;
    close_device(workbench);
    if (workbench->yardstick != workbench->library)
        libdevice_free(workbench->yardstick);
    if (workbench->library)
        libdevice_free(workbench->library);
    terminal_free(workbench->terminal);
    g_free(workbench);
}

bool workbench_on_gpu(const Workbench *workbench) {
    return workbench->lab.device && workbench->lab.device->info.times_a_gpu;
}

const char *workbench_named_library(const Workbench *workbench) {
    return options_text(workbench->options, "libdevice");
}

static void describe_library(Results *results, const char *key, const Libdevice *library) {
    if (!library)
        return;
    g_autofree char *path = g_utf8_make_valid(library->path, -1);
    g_autofree char *hash_key = g_strconcat(key, "_sha256", NULL);
    results_set_run(results, key, path);
    results_set_run(results, hash_key, library->sha256);
}

Results *workbench_results(const Workbench *workbench) {
    Results *results = results_new();
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *date = g_date_time_format(now, "%FT%TZ");
    results_set_run(results, "version", ULPBENCH_VERSION);
    results_set_run(results, "command", options_command_line(workbench->options));
    results_set_run(results, "date", date);
    if (workbench->lab.device) {
        const DeviceInfo *info = &workbench->lab.device->info;
        results_set_run(results, "device", info->name);
        results_set_run(results, "device_description", info->description);
        results_set_run(results, "driver", info->driver);
    }
    g_autofree char *llvm = jit_llvm_version();
    results_set_run(results, "llvm", llvm);
    results_set_run(results, "mpfr", mpfr_get_version());
    describe_library(results, "libdevice", workbench->library);
    describe_library(results, "yardstick", workbench->yardstick);
    if (options_has(workbench->options, "shard"))
        results_set_run(results, "shard", options_text(workbench->options, "shard"));
    return results;
}

static const char *output_folder(const Workbench *workbench) {
    const char *folder = options_text(workbench->options, "out");
    return folder ? folder : "results/latest";
}

bool workbench_check_output(const Workbench *workbench, GError **error) {
    return results_check_writable(output_folder(workbench), error);
}

bool workbench_save(const Workbench *workbench, const Results *results, GError **error) {
    // Saving is what a first Ctrl-C leaves time for, so that signal must not stop it.
    Observer observer = workbench->lab.observer;
    bool charts = !options_has(workbench->options, "no-charts") && !observer_interrupted(&observer);
    observer.interrupted = NULL;
    const char *folder = output_folder(workbench);
    terminal_stage(workbench->terminal, "", 0, 1);
    Report pictures = {.reproducer = {plan_eval_line, workbench_named_library(workbench)}};
    if (!results_write(results, folder, charts ? &pictures : NULL, &observer, error))
        return false;
    g_autofree char *report = g_build_filename(folder, "report.html", NULL);
    if (charts && g_file_test(report, G_FILE_TEST_EXISTS))
        terminal_line(workbench->terminal, "\nResults are in %s; open %s", folder, report);
    else
        terminal_line(workbench->terminal, "\nResults are in %s", folder);
    return true;
}

bool workbench_save_table(const Table *table, const char *folder, const char *name,
                          GError **error) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = g_mkdir_with_parents(folder, 0777) == 0 ? open_memstream(&text, &size) : NULL;
    if (!stream)
        return error_set(error, ERROR_ENVIRONMENT, "cannot write to %s: %s", folder,
                         g_strerror(errno));
    g_autofree char *path = g_build_filename(folder, name, NULL);
    bool saved = table_write(table, stream, error);
    (void)fclose(stream);
    saved = saved && file_replace(path, text, error);
    free(text);
    return saved;
}
