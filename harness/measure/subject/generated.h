// A formula or a scalar function, which the JIT compiles into a kernel of ours.
#pragma once

#include "kernels/abi/elementwise.h"
#include "kernels/subject.h"

// The members that describe the subject's arrays. The others are 0.
Elementwise generated_specialization(const Subject *subject);
