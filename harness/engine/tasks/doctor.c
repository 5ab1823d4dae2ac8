#include "harness/engine/tasks/doctor.h"

#include "harness/device/cuda/cuda.h"
#include "harness/engine/context_parts.h"
#include "harness/engine/tasks/evaluate.h"
#include "harness/jit/source/toolkit.h"

#include <math.h>
#include <mpfr.h>

typedef struct Doctor {
    Context *context;
    DoctorNote *note;
    void *data;
} Doctor;

G_GNUC_PRINTF(3, 4)
static void say(const Doctor *doctor, const char *topic, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    doctor->note(doctor->data, topic, text);
}

static void examine_library(const Doctor *doctor, const char *named) {
    const Libdevice *library = doctor->context->library;
    say(doctor, "libdevice", "in the order of the search:");
    say(doctor, "", "%-13s %s", "--libdevice", named ? named : "not given");
    g_autoptr(GPtrArray) places = libdevice_places();
    for (guint i = 0; i < places->len; i++) {
        const LibdevicePlace *place = places->pdata[i];
        if (place->path)
            say(doctor, "", "%-13s %s", place->origin, place->path);
        else if (place->folder)
            say(doctor, "", "%-13s none in %s", place->origin, place->folder);
        else
            say(doctor, "", "%-13s not set", place->origin);
    }
    say(doctor, "using", "%s", library ? library->path : "no libdevice");
    if (library)
        say(doctor, "SHA-256", "%s", library->sha256);
}

static void examine_gpu(const Doctor *doctor, int ordinal) {
    g_autoptr(GError) failure = NULL;
    g_autofree char *topic = g_strdup_printf("cuda:%d", ordinal);
    DeviceOptions options = {
        .jobs = 1, .timeout_seconds = 60, .observer = *context_observer(doctor->context)};
    g_autoptr(Device) device = cuda_open(ordinal, &options, &failure);
    if (!device) {
        say(doctor, topic, "unusable: %s", failure->message);
        return;
    }
    const DeviceInfo *info = &device->info;
    say(doctor, topic, "%s; driver %s", info->description, info->driver);
    if (jit_target_arch(info->arch) != info->arch)
        say(doctor, "", "LLVM does not know sm_%d, so the driver gets PTX for sm_%d", info->arch,
            jit_target_arch(info->arch));
}

static void examine_gpus(const Doctor *doctor) {
    g_autoptr(GError) failure = NULL;
    int count = cuda_count(&failure);
    for (int ordinal = 0; ordinal < count; ordinal++)
        examine_gpu(doctor, ordinal);
    if (count > 0)
        return;
    say(doctor, "GPU", "none: %s", failure->message);
    say(doctor, "", "the CPU device gives the same bits; only timing needs a GPU and its driver");
}

static void examine_opencl(const Doctor *doctor) {
    g_autoptr(GError) failure = NULL;
    g_autoptr(GArray) devices = opencl_devices(jit_workers(doctor->context->lab.jit), &failure);
    if (!devices)
        say(doctor, "OpenCL", "none, which only --device opencl needs: %s", failure->message);
    for (guint i = 0; devices && i < devices->len; i++) {
        const OpenclDevice *device = &g_array_index(devices, OpenclDevice, i);
        g_autofree char *topic = g_strdup_printf("opencl:%u", i);
        say(doctor, topic, "%s", device->description);
        say(doctor, "", "vendor %s; %s profile; f32 %s subnormals; %s f16 arithmetic; %s f64",
            device->vendor, device->is_full_profile ? "full" : "embedded",
            device->has_subnormals ? "keeps" : "flushes", device->has_f16 ? "has" : "no",
            device->has_f64 ? "has" : "no");
    }
}

static void examine_tools(const Doctor *doctor) {
    say(doctor, "LLVM", "%s, which emits for sm_%d at the newest", doctor->context->llvm,
        jit_target_arch(G_MAXINT));
    say(doctor, "MPFR", "%s", mpfr_get_version());
    g_autofree char *nvrtc = nvrtc_find();
    g_autofree char *nvcc = nvcc_find();
    say(doctor, "nvcc", "%s",
        nvcc ? nvcc : "none: --impl FILE.cu needs it for host code and for --libdevice");
    say(doctor, "NVRTC", "%s",
        nvrtc ? nvrtc : "none: --impl FILE.cu needs it or nvcc; set CUDA_HOME to a toolkit");
    g_autofree char *gnuplot = NULL;
    g_autofree char *complaints = NULL;
    bool runs = g_spawn_command_line_sync("gnuplot --version", &gnuplot, &complaints, NULL, NULL) &&
                *g_strstrip(gnuplot);
    say(doctor, "gnuplot", "%s",
        runs ? gnuplot : "none: install gnuplot-nox, then `bench plot DIR` draws the charts");
}

static bool try_out(const Context *context, GError **error) {
    Spec spec = {.ops = {(const char *[]){"exp2"}, 1}};
    g_autoptr(Plan) plan = plan_from_spec(context, &spec, PURPOSE_OUTPUTS, error);
    g_autoptr(GArray) evaluations =
        plan ? evaluate_plan(context, plan, (const char *[]){"3", NULL}, error) : NULL;
    if (!evaluations)
        return false;
    double got =
        format_to_double(&format_f32, g_array_index(evaluations, Evaluation, 0).sample.got);
    // OpenCL allows exp2 an error of 3 ULP.
    return fabs(got - 8) <= (context->opencl ? 0x3p-20 : 0) ||
           error_set(error, ERROR_ENVIRONMENT, "exp2(3) gave %g on %s", got,
                     context_run_record(context).device);
}

bool doctor_examine(Context *context, const Spec *spec, DoctorNote *note, void *data,
                    GError **error) {
    Doctor doctor = {context, note, data};
    bool has_library = context_begin(context, spec, NEEDS_LIBRARY, error);
    examine_library(&doctor, spec->libdevice);
    examine_gpus(&doctor);
    examine_opencl(&doctor);
    examine_tools(&doctor);
    return has_library && context_begin(context, spec, NEEDS_BOTH, error) &&
           try_out(context, error);
}
