// ps_per_eval: the time of one evaluation when each load feeds many, in registers.
#pragma once

#include "harness/measure/speed/shape_kernels.h"
#include "harness/measure/speed/speed.h"

// Asks for the kernel that arithmetic_cost_measure needs.
void arithmetic_cost_want(ShapeKernels *kernels, const Lab *lab, const Subject *subject);

// Sets the speed's ps_per_eval and ps_noise.
bool arithmetic_cost_measure(const Lab *lab, const Case *c, Runner *runner,
                             const ShapeKernels *kernels, const TimingBudget *budget, Speed *speed,
                             GError **error);
