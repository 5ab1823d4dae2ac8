// Defines subject() and subject_pair() of kernels/device/device.h in a module. What they call in
// libdevice is left declared, and arithmetic is left plain: the JIT links the one and applies the
// mode to the other.
#pragma once

#include "kernels/lower/emit.h"
#include "kernels/subject.h"

// The function that holds all of the subject's f32 arithmetic. It takes no pointer, so it is cheap
// to keep as a call.
#define LOWER_BODY "subject_body"

// What the body is given, each in its format.
typedef struct BodyInputs {
    Number arguments[MAX_ARGUMENTS];
    Number scalars[MAX_SCALARS];
} BodyInputs;

// Emits the computation, with a result for each of the subject's outputs. Each is then converted to
// the format of its output.
typedef bool BodyLowerer(const Lowerer *lowerer, const Subject *subject, const BodyInputs *inputs,
                         const void *context, Number *results, GError **error);

// `arch` is the architecture that code is emitted for, which may be older than the subject's.
bool lower_subject(LLVMModuleRef module, const Subject *subject, int arch, BodyLowerer *emit_body,
                   const void *context, GError **error);

// The same for a SUBJECT_FORMULA.
bool lower_formula(LLVMModuleRef module, const Subject *subject, int arch, GError **error);
