// How a function in a shared library is called. A library records no types, so they come from the
// case, and from the symbol where that follows a known scheme.
#pragma once

#include "kernels/subject.h"

enum { HOST_MAX_PARAMETERS = MAX_ARGUMENTS + MAX_SCALARS, HOST_MAX_VECTOR_BYTES = 64 };

// A value in an array, and as the function takes or gives it: f16 as a float, say.
typedef struct HostValue {
    Format stored, passed;
} HostValue;

// It holds no pointer, since workers read it from shared memory.
typedef struct Convention {
    int lanes; // 1 for a scalar function
    int arity, parameter_count, output_count;
    HostValue parameters[HOST_MAX_PARAMETERS]; // the arguments, then the scalars
    HostValue outputs[MAX_OUTPUTS];
    bool is_plain; // it takes a few f32, or f64, and returns one: nothing has to be converted
} Convention;

// A function that cannot suit the subject, or this processor, is an error.
bool convention_of(const Subject *subject, Convention *convention, GError **error);

// The bytes of a vector under the GNU vector ABI's letter for an instruction set, as in _ZGVdN8v_,
// or 0 if this processor lacks that set.
int convention_vector_bytes(char letter);
