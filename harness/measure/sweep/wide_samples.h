// How large a default sample is where the wide stand-in screens it.
#pragma once

#include "harness/measure/case.h"

// As many inputs as take a few seconds on a CPU, or fewer if the reference cancels and leaves many
// to MPFR. It depends on the case alone, never on the device. 0 if the case is not screened so.
uint64_t wide_default_samples(const Case *c);
