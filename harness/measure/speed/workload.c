#include "harness/measure/speed/workload.h"

#include "harness/measure/inputs/inputs.h"
#include "harness/measure/subject/opencl/opencl.h"

enum {
    // At each end of an output: as far as the widest team of slots reaches.
    GUARD_BYTES = ELEMENTWISE_TEAM * ELEMENTWISE_MAX_WIDTH * 8,
    // Between the elements of an argument's view. It is not the output's guard, so that a stray
    // copy of one shows.
    GAP_BYTE = 0x3c,
    CHECK_BLOCK = 256,
};

// Device memory that is not an array.
typedef struct Extras {
    Scalars scalars;
    Mismatches mismatches;
} Extras;

struct Workload {
    const Lab *lab;
    const Case *c;
    const Layout *layout;
    uint64_t size;
    SubjectArrays dense;              // the inputs, and the outputs that are expected
    DeviceAddress views[ARRAY_COUNT]; // 0 for an argument that is read from `dense`
    DeviceAddress extras;
    // Has a copy of each view, or else dense array; NULL for other subjects.
    OpenclConnection *opencl;
};

Case workload_case(const Case *c, uint64_t size) {
    Case timed = *c;
    timed.inputs.exhaustive = false;
    timed.inputs.samples = size;
    timed.inputs.extra = NULL;
    timed.inputs.extra_count = 0;
    if (timed.inputs.distribution == DISTRIBUTION_MIXED)
        timed.inputs.distribution = DISTRIBUTION_UNIFORM;
    return timed;
}

static bool is_overwritten(const Subject *subject, const Layout *layout, int array) {
    return layout->in_place && array == subject->arity - 1;
}

// 0 for an array that needs no view of its own.
static double view_bytes(const Subject *subject, const Layout *layout, uint64_t size, int array) {
    if (!subject_array(subject, array))
        return 0;
    double stride = (double)layout->strides[layout_place(array)];
    double offset = (double)layout->offsets[layout_place(array)];
    double bytes = (offset + (double)(size - 1) * stride + 1) *
                   (double)format_bytes(subject_array(subject, array));
    if (array >= ARRAY_OUTPUTS)
        return bytes + 2 * GUARD_BYTES;
    bool dense = stride == 1 && offset == 0;
    return dense || is_overwritten(subject, layout, array) ? 0 : bytes;
}

size_t workload_element_bytes(const Subject *subject) {
    size_t bytes = 0;
    for (int array = 0; array < ARRAY_COUNT; array++)
        bytes += subject_array(subject, array) ? format_bytes(subject_array(subject, array)) : 0;
    return bytes;
}

double workload_bytes(const Subject *subject, const Layout *layout, uint64_t size) {
    double bytes = (double)size * (double)workload_element_bytes(subject);
    for (int array = 0; array < ARRAY_COUNT; array++)
        bytes += view_bytes(subject, layout, size, array);
    return bytes;
}

static Kernel *find_helper(const Lab *lab, const Format *format, const char *name, GError **error) {
    JitRequest request = {
        .templates = (const char *[]){"verify", NULL},
        .kernels = (const char *[]){"scatter", "compare", "count_strays", NULL},
        .specialization = format,
        .specialization_size = sizeof *format,
    };
    Module *module = lab_load_shared(lab, &request, error);
    return module ? device_kernel(lab->device, module, name, error) : NULL;
}

bool workload_prepare(const Lab *lab, const Case *c, GError **error) {
    Case timed = workload_case(c, 1);
    g_autoptr(Inputs) inputs = inputs_new(&timed, error);
    return inputs && inputs_prepare(inputs, lab, error) &&
           find_helper(lab, c->subject.output, "compare", error);
}

// Launches a kernel of kernels/device/verify.c, with a thread for each of `count` elements.
static bool run_helper(const Workload *workload, int array, const char *name, uint64_t count,
                       void **arguments, GError **error) {
    const Lab *lab = workload->lab;
    Launch launch = {
        .kernel = find_helper(lab, subject_array(&workload->c->subject, array), name, error),
        .groups = (count - 1) / CHECK_BLOCK + 1,
        .block = CHECK_BLOCK,
        .arguments = arguments,
    };
    return launch.kernel && device_launch(lab->device, &launch, error);
}

// Where the subject's kernels find an array's dense elements, and its view.
static DeviceAddress dense_start(const Workload *workload, int array) {
    return workload->opencl ? opencl_address(array, 0) : workload->dense.at[array];
}

static DeviceAddress view_start(const Workload *workload, int array) {
    return workload->opencl ? opencl_address(array, 0) : workload->views[array];
}

// The address of an array's first element: for the subject's kernels, or else for the lab's.
static DeviceAddress address_of(const Workload *workload, int array, bool for_subject) {
    const Subject *subject = &workload->c->subject;
    if (is_overwritten(subject, workload->layout, array))
        array = ARRAY_OUTPUTS;
    if (array < ARRAY_OUTPUTS && !workload->views[array])
        return for_subject ? dense_start(workload, array) : workload->dense.at[array];
    return (for_subject ? view_start(workload, array) : workload->views[array]) +
           (array >= ARRAY_OUTPUTS ? GUARD_BYTES : 0) +
           workload->layout->offsets[layout_place(array)] *
               format_bytes(subject_array(subject, array));
}

static bool scatter(const Workload *workload, int array, DeviceAddress from, uint64_t flip,
                    GError **error) {
    uint64_t view = address_of(workload, array, false),
             stride = workload->layout->strides[layout_place(array)];
    uint64_t count = workload->size;
    return run_helper(workload, array, "scatter", count,
                      (void *[]){&view, &stride, &from, &count, &flip}, error);
}

static bool make_dense(Workload *workload, Runner *runner, GError **error) {
    const Subject *subject = &workload->c->subject;
    for (int array = 0; array < ARRAY_COUNT; array++) {
        const Format *format = subject_array(subject, array);
        if (format && !device_allocate(workload->lab->device, workload->size * format_bytes(format),
                                       &workload->dense.at[array], error))
            return false;
    }
    Arrays arguments = {0};
    memcpy(arguments.arguments, workload->dense.at, sizeof arguments.arguments);
    Case timed = workload_case(workload->c, workload->size);
    g_autoptr(Inputs) inputs = inputs_new(&timed, error);
    return inputs && inputs_generate(inputs, workload->lab, 0, workload->size, &arguments, error) &&
           runner_apply_all(runner, &workload->dense, workload->size, error);
}

static bool make_view(Workload *workload, int array, GError **error) {
    Device *device = workload->lab->device;
    size_t bytes =
        (size_t)view_bytes(&workload->c->subject, workload->layout, workload->size, array);
    if (bytes == 0)
        return true;
    if (!device_allocate(device, bytes, &workload->views[array], error))
        return false;
    if (array >= ARRAY_OUTPUTS)
        return device_fill(device, workload->views[array], VERIFY_GUARD_BYTE, bytes, error);
    return device_fill(device, workload->views[array], GAP_BYTE, bytes, error) &&
           scatter(workload, array, workload->dense.at[array], 0, error);
}

// Copies an array to the OpenCL device, with its gaps and guard zones, or back.
static bool mirror(const Workload *workload, int array, bool back, GError **error) {
    const Subject *subject = &workload->c->subject;
    DeviceAddress view = workload->views[array];
    size_t bytes = view ? (size_t)view_bytes(subject, workload->layout, workload->size, array)
                        : workload->size * format_bytes(subject_array(subject, array));
    return (back ? opencl_read : opencl_write)(workload->opencl, array, workload->lab->device,
                                               view ? view : workload->dense.at[array], bytes,
                                               error);
}

static bool mirror_inputs(const Workload *workload, GError **error) {
    for (int array = 0; array < workload->c->subject.arity; array++)
        if (!mirror(workload, array, false, error))
            return false;
    return opencl_write(workload->opencl, OPENCL_SCALARS_BUFFER, workload->lab->device,
                        workload->extras + offsetof(Extras, scalars), sizeof(Scalars), error);
}

Workload *workload_new(const Lab *lab, const Case *c, Runner *runner, const Layout *layout,
                       uint64_t size, GError **error) {
    g_autoptr(Workload) workload = g_new(Workload, 1);
    *workload = (Workload){.lab = lab,
                           .c = c,
                           .layout = layout,
                           .size = size,
                           .opencl = runner_opencl_connection(runner)};
    Extras extras = {.scalars = c->reference.scalars};
    if (!device_allocate(lab->device, sizeof extras, &workload->extras, error) ||
        !device_upload(lab->device, workload->extras, &extras, sizeof extras, error) ||
        !make_dense(workload, runner, error))
        return NULL;
    for (int array = 0; array < ARRAY_COUNT; array++)
        if (!make_view(workload, array, error))
            return NULL;
    return !workload->opencl || mirror_inputs(workload, error) ? g_steal_pointer(&workload) : NULL;
}

void workload_free(Workload *workload) {
    if (!workload)
        return;
    Device *device = workload->lab->device;
    for (int array = 0; array < ARRAY_COUNT; array++) {
        device_release(device, workload->dense.at[array]);
        device_release(device, workload->views[array]);
    }
    device_release(device, workload->extras);
    g_free(workload);
}

Operands workload_operands(const Workload *workload) {
    Operands operands = {.count = workload->size};
    if (workload->layout->scalars_in_memory)
        operands.scalars_address = workload->extras + offsetof(Extras, scalars);
    else
        operands.scalars = workload->c->reference.scalars;
    for (int array = 0; array < ARRAY_COUNT; array++) {
        if (subject_array(&workload->c->subject, array))
            operands.arrays.at[array] = address_of(workload, array, true);
        operands.strides[array] = workload->layout->strides[layout_place(array)];
    }
    return operands;
}

Operands workload_dense_operands(const Workload *workload, unsigned arguments) {
    Operands operands = {.count = workload->size};
    for (int i = 0, place = 0; i < MAX_ARGUMENTS; i++)
        if (arguments >> i & 1)
            operands.arrays.at[place++] = dense_start(workload, i);
    for (int array = ARRAY_OUTPUTS; array < ARRAY_COUNT; array++)
        operands.arrays.at[array] = view_start(workload, array) + GUARD_BYTES;
    return operands;
}

static bool restore_view(const Workload *workload, GError **error) {
    DeviceAddress original = workload->dense.at[workload->c->subject.arity - 1];
    return !workload->layout->in_place || scatter(workload, ARRAY_OUTPUTS, original, 0, error);
}

// The OpenCL buffer of the argument that is overwritten keeps the first output's view as it starts.
static bool copy_start(const Workload *workload, bool saves, GError **error) {
    const Subject *subject = &workload->c->subject;
    int kept = subject->arity - 1;
    size_t bytes = (size_t)view_bytes(subject, workload->layout, workload->size, ARRAY_OUTPUTS);
    return !workload->layout->in_place ||
           opencl_copy(workload->opencl, saves ? kept : ARRAY_OUTPUTS, saves ? ARRAY_OUTPUTS : kept,
                       bytes, error);
}

bool workload_restore(Workload *workload, GError **error) {
    return workload->opencl ? copy_start(workload, false, error) : restore_view(workload, error);
}

static bool mirror_outputs(const Workload *workload, bool back, GError **error) {
    for (int array = ARRAY_OUTPUTS; array < ARRAY_COUNT && workload->views[array]; array++)
        if (!mirror(workload, array, back, error))
            return false;
    return true;
}

bool workload_poison(Workload *workload, GError **error) {
    for (int array = ARRAY_OUTPUTS; array < ARRAY_COUNT && workload->views[array]; array++)
        if (!scatter(workload, array, workload->dense.at[array], UINT64_MAX, error))
            return false;
    return restore_view(workload, error) &&
           (!workload->opencl ||
            (mirror_outputs(workload, false, error) && copy_start(workload, true, error)));
}

static bool check_output(Workload *workload, int array, DeviceAddress found, GError **error) {
    const Subject *subject = &workload->c->subject;
    uint64_t view = address_of(workload, array, false),
             stride = workload->layout->strides[LAYOUT_OUTPUT];
    uint64_t everything = (uint64_t)view_bytes(subject, workload->layout, workload->size, array) /
                          format_bytes(subject_array(subject, array));
    return run_helper(
               workload, array, "compare", workload->size,
               (void *[]){&view, &stride, &workload->dense.at[array], &workload->size, &found},
               error) &&
           run_helper(workload, array, "count_strays", everything,
                      (void *[]){&workload->views[array], &everything, &found}, error);
}

bool workload_check(Workload *workload, Mismatches *mismatches, GError **error) {
    Device *device = workload->lab->device;
    DeviceAddress found = workload->extras + offsetof(Extras, mismatches);
    if ((workload->opencl && !mirror_outputs(workload, true, error)) ||
        !device_fill(device, found, 0, sizeof *mismatches, error))
        return false;
    for (int array = ARRAY_OUTPUTS; array < ARRAY_COUNT && workload->views[array]; array++)
        if (!check_output(workload, array, found, error))
            return false;
    return device_download(device, mismatches, found, sizeof *mismatches, error);
}
