// C's integer operations, on the bits of an integer format. Device code includes this header too.
//
// Where C leaves a result undefined it is a GPU's: signed values wrap, and a shift by the width or
// more shifts everything out. Only division by zero has no result.
#pragma once

#include "reference/number/format.h"

typedef enum IntegerOp {
    INTEGER_NONE,
    INTEGER_ADD,
    INTEGER_SUB,
    INTEGER_MUL,
    INTEGER_DIV,
    INTEGER_REMAINDER,
    INTEGER_AND,
    INTEGER_OR,
    INTEGER_XOR,
    INTEGER_SHIFT_LEFT,
    INTEGER_SHIFT_RIGHT,
    INTEGER_MIN,
    INTEGER_MAX,
    // Those from here on take one operand.
    INTEGER_NEG,
    INTEGER_COMPLEMENT,
    INTEGER_ABS,
    INTEGER_POPCOUNT,
    INTEGER_CLZ, // the width at 0
    INTEGER_CTZ, // the width at 0
    INTEGER_BREV,
} IntegerOp;

static inline int integer_arity(IntegerOp op) {
    return op < INTEGER_NEG ? 2 : 1;
}

static inline bool integer_divides(IntegerOp op) {
    return op == INTEGER_DIV || op == INTEGER_REMAINDER;
}

// Keeps the low bits, as C does.
static inline uint64_t integer_convert(const Format *from, const Format *to, uint64_t bits) {
    return format_extend(from, bits) & format_mask(to);
}

static inline bool integer_is_negative(const Format *format, uint64_t bits) {
    return format->is_signed && (bits & format_sign_bit(format));
}

static inline uint64_t integer_magnitude(const Format *format, uint64_t bits) {
    return integer_is_negative(format, bits) ? -bits & format_mask(format) : bits;
}

static inline uint64_t integer_reversed(const Format *format, uint64_t bits) {
    // Reverse the bytes, then swap the halves of each byte, of each half, and of each pair.
    bits = __builtin_bswap64(bits);
    bits = (bits & 0x0f0f0f0f0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f0f0f0f0f);
    bits = (bits & 0x3333333333333333) << 2 | (bits >> 2 & 0x3333333333333333);
    bits = (bits & 0x5555555555555555) << 1 | (bits >> 1 & 0x5555555555555555);
    return bits >> (64 - format->width);
}

// The result before it is cut to the format's width.
static inline uint64_t integer_uncut(IntegerOp op, const Format *format, uint64_t a, uint64_t b) {
    uint64_t width = (uint64_t)format->width, fill = -(uint64_t)integer_is_negative(format, a);
    uint64_t size = integer_magnitude(format, a), divisor = b ? integer_magnitude(format, b) : 1;
    switch (op) {
    case INTEGER_ADD:
        return a + b;
    case INTEGER_SUB:
        return a - b;
    case INTEGER_MUL:
        return a * b;
    case INTEGER_DIV:
        return integer_is_negative(format, a ^ b) ? -(size / divisor) : size / divisor;
    case INTEGER_REMAINDER:
        return fill ? -(size % divisor) : size % divisor;
    case INTEGER_AND:
        return a & b;
    case INTEGER_OR:
        return a | b;
    case INTEGER_XOR:
        return a ^ b;
    case INTEGER_SHIFT_LEFT:
        return b < width ? a << b : 0;
    case INTEGER_SHIFT_RIGHT:
        return b < width ? ((format_extend(format, a) ^ fill) >> b) ^ fill : fill;
    case INTEGER_MIN:
        return format_rank(format, a) < format_rank(format, b) ? a : b;
    case INTEGER_MAX:
        return format_rank(format, a) < format_rank(format, b) ? b : a;
    case INTEGER_NEG:
        return -a;
    case INTEGER_COMPLEMENT:
        return ~a;
    case INTEGER_ABS:
        return size;
    case INTEGER_POPCOUNT:
        return (uint64_t)__builtin_popcountll(a);
    case INTEGER_CLZ:
        return a ? (uint64_t)__builtin_clzll(a) - (64 - width) : width;
    case INTEGER_CTZ:
        return a ? (uint64_t)__builtin_ctzll(a) : width;
    default:
        return integer_reversed(format, a);
    }
}

// Both operands have the format. The result of a division by zero means nothing.
static inline uint64_t integer_apply(IntegerOp op, const Format *format, uint64_t a, uint64_t b) {
    return integer_uncut(op, format, a, b) & format_mask(format);
}
