#include "harness/measure/subject/opencl/opencl.h"

#include "harness/measure/subject/generated.h"
#include "harness/measure/subject/method.h"
#include "harness/measure/subject/opencl/source.h"
#include "kernels/ops.h"
#include "support/code_hash.h"
#include "support/embedded.h"

// The elements of one launch when results are wanted, and not their time.
enum { APPLIED_AT_ONCE = 1 << 21, APPLY_BLOCK = 64 };

typedef struct OpenclRunner {
    Runner base;
    OpenclConnection *connection;
    char *function; // all of a program that comes before the kernel
    char *options, *folder;
} OpenclRunner;

static bool check_arrays_and_mode(const Subject *subject, GError **error) {
    for (int array = 0; array < ARRAY_COUNT; array++)
        if (subject_array(subject, array) &&
            !opencl_check_format(subject->opencl, subject_array(subject, array), error))
            return false;
    for (int i = 0; subject->scalar_names[i]; i++)
        if (!opencl_check_format(subject->opencl, subject_scalar(subject, i), error))
            return false;
    Mode mode = subject->mode;
    if ((mode.approx_div || mode.approx_sqrt) && !mode.fast_math)
        return error_set(error, ERROR_INPUT,
                         "OpenCL has no such mode: its division and square root may be inexact "
                         "already, and native_divide and native_sqrt are the faster forms");
    return !mode.overflow || error_set(error, ERROR_INPUT, "--overflow does not apply to OpenCL");
}

static char *write_function(const Subject *subject, GError **error) {
    g_autoptr(GString) text = g_string_new("");
    g_autoptr(GString) body = g_string_new("");
    if (subject->opencl->has_f16)
        g_string_append(text, "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n");
    if (subject->opencl->has_f64)
        g_string_append(text, "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n");
    g_string_append_printf(text, "#pragma OPENCL FP_CONTRACT %s\n",
                           subject->mode.fmad ? "ON" : "OFF");
    if (!check_arrays_and_mode(subject, error) ||
        !(subject->formula ? opencl_write_formula(subject, body, error)
                           : opencl_write_call(subject, text, body, error)))
        return NULL;
    return g_strdup_printf("%s__attribute__((always_inline)) void ulpbench_subject(\n"
                           "const ulong *arguments, const ulong *scalars, ulong *results) {\n"
                           "ushort narrow;\n%s}\n",
                           text->str, body->str);
}

bool opencl_subject_check(const Subject *subject, GError **error) {
    g_autofree char *function = write_function(subject, error);
    return function != NULL;
}

bool opencl_subject_may_flush(const Subject *subject) {
    Scope scope = subject_scope(subject);
    g_autoptr(Formula) formula =
        subject->formula ? ops_parse_to_run(subject->formula, &scope, NULL) : NULL;
    bool may_flush = !subject->opencl->has_subnormals;
    for (int i = 0; formula && i < formula->count; i++)
        may_flush |= formula->nodes[i].kind == NODE_CALL &&
                     op_of(formula->nodes[i].function)->types & OP_OPENCL;
    return may_flush;
}

static char *absolute_path(const char *path) {
    g_autofree char *here = g_get_current_dir();
    return g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(here, path, NULL);
}

// Not every platform takes quotes, so only a path that needs them has them.
static void add_folder(GString *options, const char *folder) {
    g_autofree char *path = absolute_path(folder);
    const char *quote = strchr(path, ' ') ? "\"" : "";
    g_string_append_printf(options, " -I %s%s%s", quote, path, quote);
}

// Platforms look for a header in the working folder before any other, so a file is built in its
// own.
static char *build_folder(const Subject *subject) {
    g_autofree char *own = subject->path ? g_path_get_dirname(subject->path) : NULL;
    return own ? absolute_path(own) : g_strdup(".");
}

static char *build_options(const Subject *subject) {
    GString *options = g_string_new("-w");
    if (subject->mode.ftz)
        g_string_append(options, " -cl-denorms-are-zero");
    if (subject->mode.fast_math)
        g_string_append(options, " -cl-fast-relaxed-math");
    if (subject->path)
        g_string_append(options, " -I .");
    for (const char *const *folder = subject->include_folders; folder && *folder; folder++)
        add_folder(options, *folder);
    return g_string_free(options, false);
}

static void list_arrays(GString *text, const char *macro, const Elementwise *kernel, int first,
                        uint32_t count) {
    g_string_append_printf(text, "#define %s(X)", macro);
    for (uint32_t i = 0; i < count; i++) {
        const char *bits = opencl_bits_type(kernel->bytes[first + i]);
        g_string_append_printf(text, " X(%u, %u, %s, %s", i, first + i, bits, bits);
        if (elementwise_vector(kernel) > 1)
            g_string_append_printf(text, "%u", elementwise_vector(kernel));
        g_string_append_c(text, ')');
    }
    g_string_append_c(text, '\n');
}

static bool has_mixed_sizes(const Elementwise *kernel) {
    for (int array = 0; array < ARRAY_COUNT; array++)
        if (kernel->bytes[array] && kernel->bytes[array] != kernel->widest)
            return true;
    return false;
}

static char *write_program(const OpenclRunner *runner, const Elementwise *kernel) {
    const struct {
        const char *name;
        uint32_t value;
    } macros[] = {
        {"MAX_ARGUMENTS", MAX_ARGUMENTS},
        {"MAX_OUTPUTS", MAX_OUTPUTS},
        {"MAX_SCALARS", MAX_SCALARS},
        {"WIDTH", kernel->width},
        {"VECTOR", elementwise_vector(kernel)},
        {"TEAM", elementwise_team(kernel)},
        {"LOOPS", kernel->loops},
        {"STRIDED", kernel->strided},
        {"CONTIGUOUS", kernel->fetch == FETCH_CONTIGUOUS},
        {"SCALARS_IN_MEMORY", kernel->scalars_in_memory},
        {"BODY_COPY", kernel->body == BODY_COPY},
        {"BODY_REPEATED", kernel->body == BODY_REPEATED},
        {"HAS_MIXED_SIZES", has_mixed_sizes(kernel)},
        {"HAS_PARTIAL_SLOTS",
         (kernel->tail == TAIL_MASK && kernel->width > 1) || elementwise_team(kernel) > 1},
    };
    GString *text = g_string_new(kernel->body == BODY_COPY ? "" : runner->function);
    for (size_t i = 0; i < G_N_ELEMENTS(macros); i++)
        g_string_append_printf(text, "#define %s %u\n", macros[i].name, macros[i].value);
    list_arrays(text, "INPUTS", kernel, 0, kernel->arity);
    list_arrays(text, "OUTPUTS", kernel, ARRAY_OUTPUTS, kernel->outputs);
    g_string_append(text, "#define SCALARS(X)");
    for (int i = 0; runner->base.c->subject.scalar_names[i]; i++)
        g_string_append_printf(text, " X(%d)", i);
    g_string_append_printf(text, "\n%s", embedded_find("kernels/device/elementwise.cl")->start);
    return g_string_free(text, false);
}

static bool build(const OpenclRunner *runner, const Elementwise *kernel, uint32_t *built,
                  GError **error) {
    g_autofree char *source = write_program(runner, kernel);
    OpenclProgram program = {source, runner->options, runner->folder, "ulpbench_elementwise"};
    if (opencl_build(runner->connection, &program, built, error))
        return true;
    if (error && strstr((*error)->message, OPENCL_CALL_MARK))
        g_prefix_error(
            error,
            "%s: the function does not have the types that --dtype and --out-dtype give, "
            "or the arguments of --ref: ",
            runner->base.c->subject.path);
    return false;
}

static void add_argument(OpenclLaunch *launch, bool is_buffer, uint64_t value) {
    launch->arguments[launch->argument_count++] = (OpenclArgument){is_buffer, value};
}

bool opencl_subject_launch(Runner *base, const Elementwise *kernel, uint32_t groups, uint32_t block,
                           const Operands *operands, double *microseconds, GError **error) {
    OpenclRunner *runner = (OpenclRunner *)base;
    OpenclLaunch launch = {.groups = groups, .block = block};
    for (int array = 0; array < ARRAY_COUNT; array++) {
        if (!kernel->bytes[array])
            continue;
        int buffer = (int)(operands->arrays.at[array] >> OPENCL_OFFSET_BITS);
        add_argument(&launch, true, (uint64_t)buffer);
        add_argument(&launch, false,
                     (operands->arrays.at[array] - opencl_address(buffer, 0)) /
                         kernel->bytes[array]);
        add_argument(&launch, false, operands->strides[array]);
    }
    for (int i = 0; base->c->subject.scalar_names[i]; i++)
        add_argument(&launch, false, operands->scalars.bits[i]);
    add_argument(&launch, true, OPENCL_SCALARS_BUFFER);
    const uint64_t numbers[] = {operands->count,
                                elementwise_slots(kernel, operands->count),
                                elementwise_whole_slots(kernel, operands->count),
                                operands->run,
                                operands->rounds,
                                operands->zero};
    G_STATIC_ASSERT(3 * ARRAY_COUNT + MAX_SCALARS + 1 + G_N_ELEMENTS(numbers) <=
                    OPENCL_MOST_ARGUMENTS);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        add_argument(&launch, false, numbers[i]);
    uint32_t built = 0;
    return build(runner, kernel, &built, error) &&
           opencl_launch(runner->connection, built, &launch, microseconds, error);
}

static char *opencl_code(Jit *jit G_GNUC_UNUSED, const Subject *subject, bool as_ir G_GNUC_UNUSED,
                         GError **error) {
    g_autofree char *function = write_function(subject, error);
    if (!function)
        return NULL;
    g_autofree char *source = subject->formula ? g_strdup(function) : opencl_file_text(subject);
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, source, -1);
    return g_strdup_printf("// %s, built by %s\n" PARTIAL_CODE, sum, subject->opencl->description);
}

// Many runners may be open ahead of their turn, so none takes the device before it is used.
static bool opencl_open(Runner *base, GError **error) {
    OpenclRunner *runner = (OpenclRunner *)base;
    const Subject *subject = &base->c->subject;
    runner->connection = opencl_connection_new(jit_workers(base->lab->jit), subject->opencl,
                                               base->lab->timeout_seconds);
    runner->options = build_options(subject);
    runner->folder = build_folder(subject);
    runner->function = write_function(subject, error);
    if (subject->input == &format_f16 && !subject->opencl->has_f16)
        base->note = "the device has no IEEE arithmetic in f16, so this went through f32";
    return runner->function;
}

static void opencl_close(Runner *base) {
    OpenclRunner *runner = (OpenclRunner *)base;
    opencl_connection_free(runner->connection);
    g_free(runner->function);
    g_free(runner->options);
    g_free(runner->folder);
}

static uint32_t apply_block(const OpenclRunner *runner) {
    return MIN(APPLY_BLOCK, runner->base.c->subject.opencl->max_block);
}

// Applies the function to the inputs that the OpenCL device has, and copies the results to the
// arrays from element `first` on.
static bool compute_part(OpenclRunner *runner, const SubjectArrays *arrays, uint64_t first,
                         uint64_t count, GError **error) {
    const Case *c = runner->base.c;
    Device *device = runner->base.lab->device;
    Elementwise kernel = generated_specialization(&c->subject);
    kernel.width = 1;
    Operands operands = {.count = count, .scalars = c->reference.scalars};
    bool ok = true;
    for (int array = 0; ok && array < ARRAY_COUNT; array++) {
        operands.arrays.at[array] = opencl_address(array, 0);
        ok = opencl_reserve(runner->connection, array, count * kernel.bytes[array], error);
    }
    uint32_t block = apply_block(runner);
    ok = ok && opencl_subject_launch(&runner->base, &kernel, (count - 1) / block + 1, block,
                                     &operands, NULL, error);
    for (int array = ARRAY_OUTPUTS; ok && array < ARRAY_COUNT; array++) {
        size_t size = kernel.bytes[array];
        ok = !arrays->at[array] ||
             opencl_read(runner->connection, array, device, arrays->at[array] + first * size,
                         count * size, error);
    }
    return ok;
}

// Gives element i of the first argument the bits x + i, up to the end of the last block.
static bool write_consecutive(OpenclRunner *runner, uint32_t x, uint32_t count, GError **error) {
    static const char source[] = "kernel void ulpbench_count(global uint *inputs, ulong x) {\n"
                                 "    inputs[get_global_id(0)] = x + get_global_id(0);\n"
                                 "}\n";
    uint32_t block = apply_block(runner), built = 0;
    OpenclLaunch launch = {.groups = (count - 1) / block + 1, .block = block};
    add_argument(&launch, true, 0);
    add_argument(&launch, false, x);
    return opencl_reserve(runner->connection, 0, sizeof x * launch.groups * block, error) &&
           opencl_build(runner->connection, &(OpenclProgram){source, "", ".", "ulpbench_count"},
                        &built, error) &&
           opencl_launch(runner->connection, built, &launch, NULL, error);
}

// Where the inputs are and the results go.
typedef struct Application {
    const SubjectArrays *arrays;
    const uint32_t *x; // NULL if the inputs are in the arrays, and else the bits of the first
} Application;

static bool apply_part(OpenclRunner *runner, Application job, uint64_t first, uint64_t count,
                       GError **error) {
    const Subject *subject = &runner->base.c->subject;
    bool ok = !job.x || write_consecutive(runner, *job.x + (uint32_t)first, (uint32_t)count, error);
    for (int i = 0; ok && !job.x && i < subject->arity; i++) {
        size_t size = format_bytes(subject_argument(subject, i));
        ok = opencl_write(runner->connection, i, runner->base.lab->device,
                          job.arrays->at[i] + first * size, count * size, error);
    }
    return ok && compute_part(runner, job.arrays, first, count, error);
}

static bool part_crashes(OpenclRunner *runner, Application job, uint64_t first, uint64_t count) {
    g_autoptr(GError) failure = NULL;
    return !apply_part(runner, job, first, count, &failure) && failure->code == ERROR_FAULT;
}

// Halves a part that crashed, down to an input that crashes by itself, and adds that to the error.
static void name_input(OpenclRunner *runner, Application job, uint64_t first, uint64_t count,
                       GError *error) {
    while (count > 1) {
        uint64_t half = count / 2;
        bool is_early = part_crashes(runner, job, first, half);
        first += is_early ? 0 : half;
        count = is_early ? half : count - half;
    }
    if (!part_crashes(runner, job, first, 1))
        return;
    const Subject *subject = &runner->base.c->subject;
    Sample sample = {.arguments = {job.x ? *job.x + (uint32_t)first : 0}};
    for (int i = 0; !job.x && i < subject->arity; i++) {
        size_t size = format_bytes(subject_argument(subject, i));
        if (!device_download(runner->base.lab->device, &sample.arguments[i],
                             job.arrays->at[i] + first * size, size, NULL))
            return;
    }
    g_autofree char *at = runner_describe_input(subject, &sample);
    g_autofree char *message = error->message;
    error->message = g_strdup_printf("%s, at %s", message, at);
}

static bool apply_parts(OpenclRunner *runner, Application job, uint64_t count, GError **error) {
    for (uint64_t first = 0; first < count; first += APPLIED_AT_ONCE) {
        uint64_t part = MIN(APPLIED_AT_ONCE, count - first);
        g_autoptr(GTimer) timer = g_timer_new();
        GError *failure = NULL;
        if (apply_part(runner, job, first, part, &failure))
            continue;
        // A hang would take twenty times as long to find, and faults can leave a GPU unusable.
        if (failure->code == ERROR_FAULT && runner->base.c->subject.opencl->is_cpu &&
            g_timer_elapsed(timer, NULL) < runner->base.lab->timeout_seconds)
            name_input(runner, job, first, part, failure);
        g_propagate_error(error, failure);
        return false;
    }
    return true;
}

static bool opencl_apply(Runner *base, const SubjectArrays *arrays, uint64_t count,
                         GError **error) {
    return apply_parts((OpenclRunner *)base, (Application){arrays, NULL}, count, error);
}

static bool opencl_apply_consecutive(Runner *base, uint32_t x, const SubjectArrays *arrays,
                                     uint32_t count, GError **error) {
    return apply_parts((OpenclRunner *)base, (Application){arrays, &x}, count, error);
}

OpenclConnection *runner_opencl_connection(const Runner *runner) {
    return runner->methods == &opencl_methods ? ((const OpenclRunner *)runner)->connection : NULL;
}

const RunnerMethods opencl_methods = {
    .size = sizeof(OpenclRunner),
    .code = opencl_code,
    .open = opencl_open,
    .close = opencl_close,
    .apply_all = opencl_apply,
    .apply_consecutive = opencl_apply_consecutive,
};
