// The vectors that the CPU device computes on: one element for each thread of a group.
//
// Each instruction of the runtime is one function, named by its PTX text with dots as underscores:
//
//     void ptx_fma_rm_f64(U64 *result, const U64 *a, const U64 *b, const U64 *c);
//
// Operands are unsigned bits of the operand's width, passed by address so that no host's calling
// convention matters. `result` may be one of the operands. Any bits are safe in any lane, so lanes
// that are masked off need no care. The host must round to nearest and keep subnormals.
#pragma once

#define LANES 16

// Only clang compiles the runtime; other code includes this file for LANES alone.
#ifdef __clang__

#include <stdint.h>

typedef uint8_t U8 __attribute__((ext_vector_type(LANES)));
typedef uint16_t U16 __attribute__((ext_vector_type(LANES)));
typedef uint32_t U32 __attribute__((ext_vector_type(LANES)));
typedef uint64_t U64 __attribute__((ext_vector_type(LANES)));
typedef int8_t S8 __attribute__((ext_vector_type(LANES)));
typedef int16_t S16 __attribute__((ext_vector_type(LANES)));
typedef int32_t S32 __attribute__((ext_vector_type(LANES)));
typedef int64_t S64 __attribute__((ext_vector_type(LANES)));
typedef float F32 __attribute__((ext_vector_type(LANES)));
typedef double F64 __attribute__((ext_vector_type(LANES)));

// The same bits as another type, and the same values as another type.
#define BITS(Type, vector) __builtin_bit_cast(Type, vector)
#define CONVERT(Type, vector) __builtin_convertvector(vector, Type)

// Helpers are inlined when the runtime is built, so no vector is ever passed by value.
#define LANE_HELPER static inline __attribute__((always_inline, unused))

#endif
