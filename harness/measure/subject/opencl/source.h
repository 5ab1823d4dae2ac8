// Writes a subject in OpenCL C, as the body of a function on the bits of one element:
// `const ulong *arguments, const ulong *scalars, ulong *results`.
#pragma once

#include "harness/device/opencl/devices.h"
#include "kernels/subject.h"

// The unsigned type of a size. f16 is held in it too, as not every device has variables of half.
const char *opencl_bits_type(size_t bytes);

// The type that holds a format's values.
const char *opencl_type(const Format *format);

// It is an error if the device has no such values.
bool opencl_check_format(const OpenclDevice *device, const Format *format, GError **error);

// Declares the variable `name`, with the value that element `index` of `array` has the bits of.
void opencl_write_load(GString *body, const char *name, const Format *format, const char *array,
                       int index);

// An expression for a value in another format. An f16 must be a variable, and a result in f16
// passes through the variable `ushort narrow`. The caller frees it.
char *opencl_conversion(const char *value, const Format *from, const Format *to);

// Converts a value to the format of output `index`, and sets that result.
void opencl_write_result(GString *body, const Subject *subject, int index, const char *value,
                         const Format *format);

bool opencl_write_formula(const Subject *subject, GString *body, GError **error);

// For a user's function, whose file goes into `preamble`.
bool opencl_write_call(const Subject *subject, GString *preamble, GString *body, GError **error);

// In a build log, this starts the place of an error in the declaration that a call expects.
#define OPENCL_CALL_MARK "ulpbench calls "

// The user's file with its macros and headers, as text that changes when they do, and not when they
// are moved. The caller frees it.
char *opencl_file_text(const Subject *subject);
