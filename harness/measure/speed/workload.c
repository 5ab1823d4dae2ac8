#include "harness/measure/speed/workload.h"

#include "harness/measure/inputs/inputs.h"

enum {
    // At each end of the output: as far as the widest team of slots reaches.
    GUARD_BYTES = ELEMENTWISE_TEAM * ELEMENTWISE_MAX_WIDTH * 8,
    // Between the elements of an argument's view. It is not the output's guard, so that a stray
    // copy of one shows.
    GAP_BYTE = 0x3c,
    CHECK_BLOCK = 256,
};

// Device memory that is not an array.
typedef struct Extras {
    Scalars scalars;
    Mismatches findings;
} Extras;

struct Workload {
    const Lab *lab;
    const Case *c;
    const Layout *layout;
    uint64_t size;
    Arrays dense;                            // the inputs, and the scalar kernel's outputs
    DeviceAddress views[ELEMENTWISE_ARRAYS]; // 0 for an argument that is read from `dense`
    DeviceAddress extras;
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

static const Format *format_of(const Subject *subject, int array) {
    return array == ELEMENTWISE_OUTPUT ? subject->output : subject->input;
}

static bool is_overwritten(const Subject *subject, const Layout *layout, int array) {
    return layout->in_place && array == subject->arity - 1;
}

// 0 for an array that needs no view of its own.
static double view_bytes(const Subject *subject, const Layout *layout, uint64_t size, int array) {
    double stride = (double)layout->strides[array], offset = (double)layout->offsets[array];
    double bytes = (offset + (double)(size - 1) * stride + 1) *
                   (double)format_bytes(format_of(subject, array));
    if (array == ELEMENTWISE_OUTPUT)
        return bytes + 2 * GUARD_BYTES;
    bool dense = stride == 1 && offset == 0;
    return dense || array >= subject->arity || is_overwritten(subject, layout, array) ? 0 : bytes;
}

double workload_bytes(const Subject *subject, const Layout *layout, uint64_t size) {
    double bytes = (double)size * (double)(subject->arity * format_bytes(subject->input) +
                                           format_bytes(subject->output));
    for (int array = 0; array < ELEMENTWISE_ARRAYS; array++)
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
        .kernel = find_helper(lab, format_of(&workload->c->subject, array), name, error),
        .groups = (count - 1) / CHECK_BLOCK + 1,
        .block = CHECK_BLOCK,
        .arguments = arguments,
    };
    return launch.kernel && device_launch(lab->device, &launch, error);
}

// The address of an array's first element.
static DeviceAddress address_of(const Workload *workload, int array) {
    const Subject *subject = &workload->c->subject;
    if (is_overwritten(subject, workload->layout, array))
        array = ELEMENTWISE_OUTPUT;
    if (array != ELEMENTWISE_OUTPUT && !workload->views[array])
        return workload->dense.arguments[array];
    return workload->views[array] + (array == ELEMENTWISE_OUTPUT ? GUARD_BYTES : 0) +
           workload->layout->offsets[array] * format_bytes(format_of(subject, array));
}

static bool scatter(const Workload *workload, int array, DeviceAddress from, uint64_t flip,
                    GError **error) {
    uint64_t view = address_of(workload, array), stride = workload->layout->strides[array];
    uint64_t count = workload->size;
    return run_helper(workload, array, "scatter", count,
                      (void *[]){&view, &stride, &from, &count, &flip}, error);
}

static bool make_dense(Workload *workload, Runner *runner, GError **error) {
    const Subject *subject = &workload->c->subject;
    Device *device = workload->lab->device;
    // A user's kernel may load whole blocks and mask only its stores.
    const UserKernel *user = runner_user_kernel(runner);
    uint64_t room = workload->size + (user ? user_kernel_per_block(user) : 0);
    for (int i = 0; i < subject->arity; i++)
        if (!device_allocate(device, room * format_bytes(subject->input),
                             &workload->dense.arguments[i], error))
            return false;
    Case timed = workload_case(workload->c, workload->size);
    g_autoptr(Inputs) inputs = inputs_new(&timed, error);
    return inputs &&
           device_allocate(device, workload->size * format_bytes(subject->output),
                           &workload->dense.results, error) &&
           inputs_generate(inputs, workload->lab, 0, workload->size, &workload->dense, error) &&
           runner_apply(runner, &workload->dense, workload->size, error);
}

static bool make_view(Workload *workload, int array, GError **error) {
    Device *device = workload->lab->device;
    size_t bytes =
        (size_t)view_bytes(&workload->c->subject, workload->layout, workload->size, array);
    if (bytes == 0)
        return true;
    if (!device_allocate(device, bytes, &workload->views[array], error))
        return false;
    if (array == ELEMENTWISE_OUTPUT)
        return device_fill(device, workload->views[array], VERIFY_GUARD_BYTE, bytes, error);
    return device_fill(device, workload->views[array], GAP_BYTE, bytes, error) &&
           scatter(workload, array, workload->dense.arguments[array], 0, error);
}

Workload *workload_new(const Lab *lab, const Case *c, Runner *runner, const Layout *layout,
                       uint64_t size, GError **error) {
    g_autoptr(Workload) workload = g_new(Workload, 1);
    *workload = (Workload){.lab = lab, .c = c, .layout = layout, .size = size};
    Extras extras = {.scalars = c->reference.scalars};
    if (!device_allocate(lab->device, sizeof extras, &workload->extras, error) ||
        !device_upload(lab->device, workload->extras, &extras, sizeof extras, error) ||
        !make_dense(workload, runner, error))
        return NULL;
    for (int array = 0; array < ELEMENTWISE_ARRAYS; array++)
        if (!make_view(workload, array, error))
            return NULL;
    return g_steal_pointer(&workload);
}

void workload_free(Workload *workload) {
    if (!workload)
        return;
    Device *device = workload->lab->device;
    for (int i = 0; i < MAX_OPERANDS; i++)
        device_release(device, workload->dense.arguments[i]);
    for (int i = 0; i < ELEMENTWISE_ARRAYS; i++)
        device_release(device, workload->views[i]);
    device_release(device, workload->dense.results);
    device_release(device, workload->extras);
    g_free(workload);
}

Operands workload_operands(const Workload *workload) {
    Operands operands = {.count = workload->size};
    if (workload->layout->scalars_in_memory)
        operands.scalars_address = workload->extras + offsetof(Extras, scalars);
    else
        operands.scalars = workload->c->reference.scalars;
    for (int array = 0; array < ELEMENTWISE_ARRAYS; array++) {
        operands.arrays[array] = address_of(workload, array);
        operands.strides[array] = workload->layout->strides[array];
    }
    return operands;
}

Operands workload_dense_operands(const Workload *workload) {
    Operands operands = {.count = workload->size};
    for (int i = 0; i < MAX_OPERANDS; i++)
        operands.arrays[i] = workload->dense.arguments[i];
    operands.arrays[ELEMENTWISE_OUTPUT] = workload->views[ELEMENTWISE_OUTPUT] + GUARD_BYTES;
    return operands;
}

bool workload_restore(Workload *workload, GError **error) {
    DeviceAddress original = workload->dense.arguments[workload->c->subject.arity - 1];
    return !workload->layout->in_place || scatter(workload, ELEMENTWISE_OUTPUT, original, 0, error);
}

bool workload_poison(Workload *workload, GError **error) {
    if (workload->layout->in_place)
        return workload_restore(workload, error);
    return scatter(workload, ELEMENTWISE_OUTPUT, workload->dense.results, UINT64_MAX, error);
}

bool workload_check(Workload *workload, Mismatches *findings, GError **error) {
    const Subject *subject = &workload->c->subject;
    Device *device = workload->lab->device;
    const int output = ELEMENTWISE_OUTPUT;
    uint64_t view = address_of(workload, output), stride = workload->layout->strides[output];
    uint64_t everything = (uint64_t)view_bytes(subject, workload->layout, workload->size, output) /
                          format_bytes(subject->output);
    DeviceAddress found = workload->extras + offsetof(Extras, findings);
    return device_fill(device, found, 0, sizeof *findings, error) &&
           run_helper(workload, output, "compare", workload->size,
                      (void *[]){&view, &stride, &workload->dense.results, &workload->size, &found},
                      error) &&
           run_helper(workload, output, "count_strays", everything,
                      (void *[]){&workload->views[output], &everything, &found}, error) &&
           device_download(device, findings, found, sizeof *findings, error);
}
