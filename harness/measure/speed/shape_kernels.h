// The elementwise kernels of one subject, each compiled once however many shapes and sizes use it.
#pragma once

#include "harness/measure/lab.h"
#include "harness/measure/speed/launch_shape.h"
#include "harness/measure/subject/runner.h"

typedef struct ShapeKernels ShapeKernels;

// What it is given must outlive it.
ShapeKernels *shape_kernels_new(const Lab *lab, const Subject *subject, Runner *runner);
void shape_kernels_free(ShapeKernels *kernels);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ShapeKernels, shape_kernels_free)

// Say which kernels are wanted, then compile them all in parallel, then launch them.
void shape_kernels_want(ShapeKernels *kernels, const Elementwise *kernel);
bool shape_kernels_compile(ShapeKernels *kernels, GError **error);

// Launches a wanted kernel, and times it unless `microseconds` is NULL.
bool shape_kernels_run(const ShapeKernels *kernels, const Geometry *geometry, Operands operands,
                       double *microseconds, GError **error);

// A kernel's PTX, or its IR. Needs no device. The caller frees it.
char *shape_kernel_code(Jit *jit, const Subject *subject, const Elementwise *kernel, bool as_ir,
                        GError **error);
