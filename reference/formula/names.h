// The names that a formula may use besides its vocabulary's: casts, and those of C and CUDA.
#pragma once

#include "reference/formula/formula.h"

typedef enum CastKind {
    CAST_NONE,
    CAST_PLAIN,     // f16(x) rounds to nearest, and i32(x) toward zero
    CAST_ROUNDING,  // f16_rz(x)
    CAST_BITS,      // bits(x)
    CAST_FROM_BITS, // from_bits(u), f32_from_bits(u)
} CastKind;

typedef struct Cast {
    CastKind kind;
    const Format *format; // NULL: it follows from the operand
    Rounding rounding;
} Cast;

// working_rz(x) and its like round to the format that x is computed in.
Cast names_cast(const char *name);

// What the name is called here, such as abs for fabs; else the name itself.
const char *names_without_alias(const char *name);

// The literal that a constant such as M_LN2 stands for, or NULL.
const char *names_constant(const char *name);

// What a call such as isnan(x) or __float2int_rn(x) stands for.
Definition names_definition(const char *name);
