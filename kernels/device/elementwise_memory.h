// Loads and stores of global memory, by size: single elements, vectors, and both under a predicate.
#pragma once

#include "kernels/device/device.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses): `Type` is a type
#define GLOBAL(Type, address) (*(__attribute__((address_space(1))) Type *)(address))
#define UNROLLED _Pragma("clang loop unroll(full)")
#define ROLLED _Pragma("clang loop unroll(disable)")

// A register's worth of a vector: `wide` for 8-byte elements, else `narrow`, which holds two or
// four small ones. One 64-bit member for both would leave 64-bit arithmetic in the machine code.
typedef struct Word {
    uint32_t narrow;
    uint64_t wide;
} Word;

typedef uint32_t TwoWords __attribute__((ext_vector_type(2)));
typedef uint32_t FourWords __attribute__((ext_vector_type(4)));
typedef uint64_t TwoWideWords __attribute__((ext_vector_type(2)));

INLINE uint64_t load_element(uint64_t address, uint32_t bytes) {
    if (bytes == 1)
        return GLOBAL(uint8_t, address);
    if (bytes == 2)
        return GLOBAL(uint16_t, address);
    return bytes == 4 ? GLOBAL(uint32_t, address) : GLOBAL(uint64_t, address);
}

INLINE void store_element(uint64_t address, uint32_t bytes, uint64_t bits) {
    if (bytes == 1)
        GLOBAL(uint8_t, address) = (uint8_t)bits;
    else if (bytes == 2)
        GLOBAL(uint16_t, address) = (uint16_t)bits;
    else if (bytes == 4)
        GLOBAL(uint32_t, address) = (uint32_t)bits;
    else
        GLOBAL(uint64_t, address) = bits;
}

// LLVM would split a vector load written in C, to share its parts with the masked loads.
#define WHOLE(instruction, address, ...)                                                           \
    __asm__(instruction ", [%[from]];" : __VA_ARGS__ : [from] "l"(address))

INLINE void load_vector(uint64_t address, uint32_t bytes, uint32_t count, Word *words) {
    if (bytes == 8 && count == 1)
        words[0].wide = load_element(address, bytes);
    else if (bytes == 8)
        WHOLE("ld.global.v2.b64 {%0, %1}", address, "=l"(words[0].wide), "=l"(words[1].wide));
    else if (bytes * count <= 4)
        words[0].narrow = load_element(address, bytes * count);
    else if (bytes * count == 8)
        WHOLE("ld.global.v2.b32 {%0, %1}", address, "=r"(words[0].narrow), "=r"(words[1].narrow));
    else
        WHOLE("ld.global.v4.b32 {%0, %1, %2, %3}", address, "=r"(words[0].narrow),
              "=r"(words[1].narrow), "=r"(words[2].narrow), "=r"(words[3].narrow));
}

INLINE void store_vector(uint64_t address, uint32_t bytes, uint32_t count, const Word *words) {
    if (bytes == 8 && count == 1)
        store_element(address, bytes, words[0].wide);
    else if (bytes == 8)
        GLOBAL(TwoWideWords, address) = (TwoWideWords){words[0].wide, words[1].wide};
    else if (bytes * count <= 4)
        store_element(address, bytes * count, words[0].narrow);
    else if (bytes * count == 8)
        GLOBAL(TwoWords, address) = (TwoWords){words[0].narrow, words[1].narrow};
    else
        GLOBAL(FourWords, address) =
            (FourWords){words[0].narrow, words[1].narrow, words[2].narrow, words[3].narrow};
}

// Runs `instruction` where `wanted` is true, with no branch. Elsewhere its outputs keep their
// values and the address is not touched.
#define PREDICATED(instruction, wanted, address, ...)                                              \
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %[flag], 0; @p " instruction ", [%[from]]; }" \
                     : __VA_ARGS__                                                                 \
                     : [flag] "r"((uint32_t)(wanted)), [from] "l"(address)                         \
                     : "memory")

INLINE uint64_t load_element_if(bool wanted, uint64_t address, uint32_t bytes, uint64_t fill) {
    if (bytes <= 2) {
        uint16_t half = (uint16_t)fill;
        if (bytes == 1)
            PREDICATED("ld.global.u8 %0", wanted, address, "+h"(half));
        else
            PREDICATED("ld.global.b16 %0", wanted, address, "+h"(half));
        return half;
    }
    if (bytes == 4) {
        uint32_t word = (uint32_t)fill;
        PREDICATED("ld.global.b32 %0", wanted, address, "+r"(word));
        return word;
    }
    PREDICATED("ld.global.b64 %0", wanted, address, "+l"(fill));
    return fill;
}

// The words' present values are the fill.
INLINE void load_vector_if(bool wanted, uint64_t address, uint32_t bytes, uint32_t count,
                           Word *words) {
    if (bytes == 8 && count == 1)
        words[0].wide = load_element_if(wanted, address, bytes, words[0].wide);
    else if (bytes == 8)
        PREDICATED("ld.global.v2.b64 {%0, %1}", wanted, address, "+l"(words[0].wide),
                   "+l"(words[1].wide));
    else if (bytes * count <= 4)
        words[0].narrow = load_element_if(wanted, address, bytes * count, words[0].narrow);
    else if (bytes * count == 8)
        PREDICATED("ld.global.v2.b32 {%0, %1}", wanted, address, "+r"(words[0].narrow),
                   "+r"(words[1].narrow));
    else
        PREDICATED("ld.global.v4.b32 {%0, %1, %2, %3}", wanted, address, "+r"(words[0].narrow),
                   "+r"(words[1].narrow), "+r"(words[2].narrow), "+r"(words[3].narrow));
}

INLINE void prefetch_if(bool wanted, uint64_t address) {
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; @p prefetch.global.L2 [%1]; }"
                     :
                     : "r"((uint32_t)wanted), "l"(address));
}
