// A mathematical function: how to compute it to any precision, and how it behaves between two
// points, which is what interval arithmetic needs to know.
#pragma once

#include "reference/functions/integer.h"

#include <mpfr.h>

// How a function of one argument behaves on an interval inside its domain.
typedef enum Shape {
    SHAPE_SPECIAL, // none of the below, or several arguments
    SHAPE_RISING,
    SHAPE_FALLING,
    SHAPE_VALLEY, // even, and rising with |x|
    SHAPE_PEAK,   // even, and falling with |x|
    SHAPE_WAVE,   // |f'| is at most `slope`
    SHAPE_STEPS,  // rising, and constant between jumps
} Shape;

// At most one recipe is set: none for a function of integers alone, or one that a formula defines.
// Those on MPFR numbers have MPFR's own contract: correctly rounded in the given direction,
// returning the ternary value.
typedef struct Function {
    const char *name;
    int arity;
    int (*unary)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
    int (*binary)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);
    int (*ternary)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);
    // For what is defined on a format's bits: nextafter and bitcast.
    uint64_t (*on_bits)(const Format *input, const uint64_t *arguments);
    IntegerOp integer;    // what it is on integers, if anything
    const Format *result; // the integer format that it gives for floats, or NULL
    Shape shape;
    double slope;
} Function;
