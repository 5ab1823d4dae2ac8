// What the host and the kernels that verify a timed output agree on. Device code includes this
// header too.
#pragma once

#include <stdint.h>

// Every byte around and between the elements of an output.
enum { VERIFY_GUARD_BYTE = 0xa5 };

// All zero when an output is right.
typedef struct Mismatches {
    uint64_t wrong;         // elements that differ from the scalar kernel's
    uint64_t strays;        // elements written outside the output
    uint64_t max_diff_bits; // of a double: the largest difference, infinite against a NaN
} Mismatches;
