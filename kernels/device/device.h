// What every device template includes. Templates are plain C without barriers or shuffles, compiled
// to bitcode at build time; the JIT supplies what they leave undefined.
//
// A template declares `extern const SomeStruct specialization;`, and the JIT defines it from the
// request, so that everything which depends on it alone folds away.
#pragma once

#include "reference/number/sample.h"

// The JIT makes kernels of the functions that a request names, and drops what they do not use.
#define KERNEL void
#define INLINE static inline __attribute__((always_inline))

// The function under test: bits in, bits out, zero-extended. It reads as many arguments, and
// writes as many results, as it has.
void subject(const uint64_t *arguments, const Scalars *scalars, uint64_t *results);

// The same on two 16-bit values in each word, where every argument and result is 16 bits wide.
void subject_pair(const uint32_t *arguments, const Scalars *scalars, uint32_t *results);

INLINE uint32_t thread_in_block(void) {
    return (uint32_t)__nvvm_read_ptx_sreg_tid_x();
}

INLINE uint32_t block_size(void) {
    return (uint32_t)__nvvm_read_ptx_sreg_ntid_x();
}

INLINE uint32_t block_in_grid(void) {
    return (uint32_t)__nvvm_read_ptx_sreg_ctaid_x();
}

INLINE uint32_t grid_size(void) {
    return (uint32_t)__nvvm_read_ptx_sreg_nctaid_x();
}

INLINE uint64_t thread_in_grid(void) {
    return (uint64_t)block_in_grid() * block_size() + thread_in_block();
}

INLINE uint64_t atomic_add(uint64_t *target, uint64_t value) {
    return __atomic_fetch_add(target, value, __ATOMIC_RELAXED);
}

// Reading first spares most of the traffic, since a maximum soon stops changing.
INLINE void atomic_max(uint64_t *target, uint64_t value) {
    if (value > *(volatile uint64_t *)target)
        __atomic_fetch_max(target, value, __ATOMIC_RELAXED);
}
