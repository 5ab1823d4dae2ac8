#include "harness/measure/speed/shape_kernels.h"

#include "harness/measure/subject/opencl/opencl.h"
#include "support/parallel.h"

#include <string.h>

typedef struct Compiled {
    Elementwise specialization;
    Module *module; // NULL for a copy, which is the lab's
    Kernel *kernel;
} Compiled;

struct ShapeKernels {
    const Lab *lab;
    const Subject *subject;
    Runner *runner; // an OpenCL one builds and launches the kernels itself
    GArray *compiled;
};

static const char *const names[] = {"elementwise", NULL};

static JitRequest request_for(const Subject *subject, const Elementwise *kernel) {
    return (JitRequest){
        .templates = names,
        .kernels = names,
        .specialization = kernel,
        .specialization_size = sizeof *kernel,
        .subject = kernel->body == BODY_COPY ? NULL : subject,
    };
}

char *shape_kernel_code(Jit *jit, const Subject *subject, const Elementwise *kernel, bool as_ir,
                        GError **error) {
    JitRequest request = request_for(subject, kernel);
    request.as_ir = as_ir;
    return jit_compile(jit, &request, error);
}

ShapeKernels *shape_kernels_new(const Lab *lab, const Subject *subject, Runner *runner) {
    ShapeKernels *kernels = g_new(ShapeKernels, 1);
    *kernels = (ShapeKernels){lab, subject, runner, g_array_new(false, false, sizeof(Compiled))};
    return kernels;
}

static Compiled *compiled_at(const ShapeKernels *kernels, size_t index) {
    return &g_array_index(kernels->compiled, Compiled, index);
}

void shape_kernels_free(ShapeKernels *kernels) {
    if (!kernels)
        return;
    for (size_t i = 0; i < kernels->compiled->len; i++)
        device_unload(kernels->lab->device, compiled_at(kernels, i)->module);
    g_array_unref(kernels->compiled);
    g_free(kernels);
}

static const Compiled *find(const ShapeKernels *kernels, const Elementwise *kernel) {
    for (size_t i = 0; i < kernels->compiled->len; i++)
        if (memcmp(&compiled_at(kernels, i)->specialization, kernel, sizeof *kernel) == 0)
            return compiled_at(kernels, i);
    return NULL;
}

void shape_kernels_want(ShapeKernels *kernels, const Elementwise *kernel) {
    Compiled wanted = {.specialization = *kernel};
    if (!kernels->subject->opencl && !find(kernels, kernel))
        g_array_append_val(kernels->compiled, wanted);
}

static bool compile_one(void *context, size_t index, GError **error) {
    const ShapeKernels *kernels = context;
    const Lab *lab = kernels->lab;
    Compiled *compiled = compiled_at(kernels, index);
    if (compiled->kernel)
        return true;
    if (!observer_progress(&lab->observer, "compiling launch shapes",
                           (double)index / kernels->compiled->len, error))
        return false;
    JitRequest request = request_for(kernels->subject, &compiled->specialization);
    Module *module = (request.subject ? lab_load : lab_load_shared)(lab, &request, error);
    compiled->module = request.subject ? module : NULL;
    compiled->kernel = module ? device_kernel(lab->device, module, names[0], error) : NULL;
    return compiled->kernel;
}

bool shape_kernels_compile(ShapeKernels *kernels, GError **error) {
    return parallel_steps(kernels->lab->jobs, kernels->compiled->len, compile_one, kernels, error);
}

bool shape_kernels_run(const ShapeKernels *kernels, const Geometry *geometry, Operands operands,
                       double *microseconds, GError **error) {
    operands.run = geometry->run;
    if (kernels->subject->opencl)
        return opencl_subject_launch(kernels->runner, &geometry->kernel, geometry->groups,
                                     geometry->block, &operands, microseconds, error);
    const Compiled *compiled = find(kernels, &geometry->kernel);
    g_assert(compiled && compiled->kernel);
    operands.whole_slots = elementwise_whole_slots(&geometry->kernel, operands.count);
    Device *device = kernels->lab->device;
    operands.lead = elementwise_lead(&geometry->kernel, device->info.cache_bytes);
    Launch launch = {compiled->kernel, geometry->groups, geometry->block, (void *[]){&operands}, 0};
    return microseconds ? device_time(device, &launch, 1, microseconds, error)
                        : device_launch(device, &launch, error);
}
