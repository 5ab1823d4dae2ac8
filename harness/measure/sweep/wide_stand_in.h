// The wide stand-in for a reference: encloses its real value at each input, on the device, to about
// 100 bits. It screens f64, and sharpens the f64 stand-in of narrower formats where that cancels.
#pragma once

#include "harness/measure/case.h"
#include "harness/measure/lab.h"
#include "kernels/abi/stand_in.h"
#include "kernels/abi/wide.h"

// Whether the case has floats on both sides, and a reference that it can enclose.
bool wide_stand_in_exists(const Case *c);

typedef enum WideUse { WIDE_TO_ESTIMATE, WIDE_TO_SHARPEN } WideUse;

// Compiles it for one of the two functions below. Thread-safe. The caller unloads it.
Module *wide_stand_in_load(const Lab *lab, const Case *c, WideUse use, GError **error);

bool wide_stand_in_estimate(Device *device, Module *module, const Arrays *arrays, uint32_t count,
                            WideEstimates estimates, GError **error);

// Narrows the estimates that stand_in_estimate made with the same arguments.
bool wide_stand_in_sharpen(Device *device, Module *module, const Arrays *arrays, uint32_t count,
                           bool flush, Estimates estimates, GError **error);
