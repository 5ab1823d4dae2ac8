// `bench doctor`: what was found where, and what to do about what was not.
#include "harness/device/cuda/cuda.h"
#include "harness/engine/self_test.h"
#include "harness/engine/workbench.h"
#include "harness/jit/nvrtc.h"
#include "harness/measure/subject/runner.h"

#include <mpfr.h>

// Gives the library that a run would use.
static Libdevice *show_library(const Workbench *workbench, GError **error) {
    Terminal *terminal = workbench->terminal;
    const char *named = workbench_named_library(workbench);
    terminal_line(terminal, "libdevice, in the order of the search:");
    terminal_line(terminal, "  %-13s %s", "--libdevice", named ? named : "not given");
    g_autoptr(GPtrArray) places = libdevice_places();
    for (guint i = 0; i < places->len; i++) {
        const LibdevicePlace *place = places->pdata[i];
        if (place->path)
            terminal_line(terminal, "  %-13s %s", place->origin, place->path);
        else if (place->folder)
            terminal_line(terminal, "  %-13s none in %s", place->origin, place->folder);
        else
            terminal_line(terminal, "  %-13s not set", place->origin);
    }
    Libdevice *library =
        named ? libdevice_open(named, error) : libdevice_find(&workbench->lab.observer, error);
    terminal_line(terminal, "%-10s %s", "using", library ? library->path : "no libdevice");
    if (library)
        terminal_line(terminal, "%-10s %s", "SHA-256", library->sha256);
    return library;
}

static void show_gpu(const Workbench *workbench, int ordinal) {
    Terminal *terminal = workbench->terminal;
    g_autoptr(GError) failure = NULL;
    DeviceOptions options = {.jobs = 1, .timeout_seconds = 60, .observer = workbench->lab.observer};
    g_autoptr(Device) device = cuda_open(ordinal, &options, &failure);
    if (!device) {
        terminal_line(terminal, "cuda:%-5d unusable: %s", ordinal, failure->message);
        return;
    }
    const DeviceInfo *info = &device->info;
    terminal_line(terminal, "cuda:%-5d %s; driver %s", ordinal, info->description, info->driver);
    if (jit_target_arch(info->arch) != info->arch)
        terminal_line(terminal, "%-10s LLVM does not know sm_%d, so the driver gets PTX for sm_%d",
                      "", info->arch, jit_target_arch(info->arch));
}

static void show_gpus(const Workbench *workbench) {
    g_autoptr(GError) failure = NULL;
    int count = cuda_count(&failure);
    for (int ordinal = 0; ordinal < count; ordinal++)
        show_gpu(workbench, ordinal);
    if (count > 0)
        return;
    terminal_line(workbench->terminal, "%-10s none: %s", "GPU", failure->message);
    terminal_line(
        workbench->terminal,
        "%-10s the CPU device gives the same bits; only timing needs a GPU and its driver", "");
}

static void show_tools(Terminal *terminal) {
    g_autofree char *llvm = jit_llvm_version();
    terminal_line(terminal, "%-10s %s, which emits for sm_%d at the newest", "LLVM", llvm,
                  jit_target_arch(G_MAXINT));
    terminal_line(terminal, "%-10s %s", "MPFR", mpfr_get_version());
    g_autofree char *nvrtc = nvrtc_find();
    terminal_line(terminal, "%-10s %s", "NVRTC",
                  nvrtc ? nvrtc : "none: only --impl FILE.cu needs it; set CUDA_HOME to a toolkit");
    g_autofree char *gnuplot = NULL;
    g_autofree char *complaints = NULL;
    bool runs = g_spawn_command_line_sync("gnuplot --version", &gnuplot, &complaints, NULL, NULL) &&
                *g_strstrip(gnuplot);
    terminal_line(terminal, "%-10s %s", "gnuplot",
                  runs ? gnuplot
                       : "none: install gnuplot-nox, then `bench plot DIR` draws the charts");
}

// Takes one function through every stage, from the library to a result on the chosen device.
static bool try_out(const Workbench *workbench, const char *library, GError **error) {
    const char *choice = options_text(workbench->options, "device");
    DeviceOptions device_options = {.jobs = workbench->lab.jobs, .timeout_seconds = 60};
    g_autoptr(Device) device = device_open(choice ? choice : "auto", &device_options, error);
    if (!device)
        return false;
    Lab lab = {.device = device, .jit = workbench->lab.jit, .jobs = 1};
    Case c = {.subject = {.formula = "exp2(x)",
                          .arity = 1,
                          .input = &format_f32,
                          .output = &format_f32,
                          .library = library,
                          .arch = device->info.arch}};
    Sample sample = {.arguments = {format_from_double(&format_f32, 3)}};
    g_autoptr(Runner) runner = runner_new(&lab, &c, error);
    if (!runner || !runner_evaluate(runner, &sample, 1, error))
        return false;
    double got = format_to_double(&format_f32, sample.got);
    if (got != 8)
        return error_set(error, ERROR_ENVIRONMENT, "exp2(3) gave %g on %s", got, device->info.name);
    terminal_line(workbench->terminal, "\nReady: a kernel compiles and runs on %s.",
                  device->info.description);
    return true;
}

static bool run_doctor(const Options *options, Jit *jit, Outcome *outcome, GError **error) {
    if (options_has(options, "self-test"))
        return self_test_run(options, jit, outcome, error);
    g_autoptr(Workbench) workbench = workbench_open_parts(options, jit, 0, error);
    if (!workbench)
        return false;
    g_autoptr(Libdevice) library = show_library(workbench, error);
    show_gpus(workbench);
    show_tools(workbench->terminal);
    *outcome = OUTCOME_PASSED;
    return library && try_out(workbench, library->path, error);
}

const Command command_doctor = {
    .name = "doctor",
    .summary = "what was found where, and what to do",
    .examples = "bench doctor\n"
                "bench doctor --self-test\n",
    .groups = FLAGS_WHERE,
    .flags =
        (const Flag[]){
            {"self-test", FLAG_SWITCH, NULL, "check that the CPU device gives this GPU's bits"},
            {"libdevice", FLAG_VALUE, "FILE", "the library to check (default: the installed one)"},
            {0},
        },
    .without = "shard",
    .run = run_doctor,
};
