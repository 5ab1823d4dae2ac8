// Memory access lane by lane: whatever is scattered, atomic, or at fault.
#include "harness/device/cpu/warp.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <time.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

static int record_fault(Warp *warp, WarpFaultKind kind, const PtxInstruction *instruction,
                        int lane) {
    warp->fault = (WarpFault){.kind = kind,
                              .instruction = instruction,
                              .group = warp->group,
                              .thread = warp->first_thread + (uint32_t)lane,
                              .address = warp->addresses[lane]};
    return 0;
}

int warp_count(Warp *warp, uint64_t mask, BlockCounter *counter) {
    if (counter->group != warp->group || counter->runs == 0) {
        memset(counter->by_thread, 0, sizeof counter->by_thread);
        counter->group = warp->group;
        counter->most = 0;
    }
    uint32_t before = counter->most;
    for (; mask; mask &= mask - 1) {
        uint32_t thread = warp->first_thread + __builtin_ctzll(mask);
        uint32_t runs = ++counter->by_thread[thread % G_N_ELEMENTS(counter->by_thread)];
        counter->most = MAX(counter->most, runs);
    }
    counter->runs += counter->most - before;
    return 1;
}

int warp_trap(Warp *warp, uint64_t mask, const PtxInstruction *instruction) {
    return record_fault(warp, FAULT_TRAP, instruction, __builtin_ctzll(mask));
}

uint64_t warp_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

// An atomic sum of f32 values flushes subnormals, as it does in a GPU's global memory.
static float flushed(float value) {
    return fabsf(value) < FLT_MIN ? copysignf(0, value) : value;
}

static uint64_t add_reals(unsigned bits, uint64_t a, uint64_t b) {
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } left = {a}, right = {b};
    if (bits == 64)
        left.wide += right.wide;
    else
        left.narrow = flushed(flushed(left.narrow) + flushed(right.narrow));
    return left.bits;
}

static uint64_t updated(const Access *access, uint64_t old, uint64_t operand, uint64_t swapped) {
    const PtxType *type = access->instruction->types[0];
    uint64_t sign = type->kind == PTX_SIGNED ? UINT64_C(1) << (type->bits - 1) : 0;
    switch (access->kind) {
    case ACCESS_ADD:
        return ptx_is_float(type) ? add_reals(type->bits, old, operand) : old + operand;
    case ACCESS_MIN:
        return (operand ^ sign) < (old ^ sign) ? operand : old;
    case ACCESS_MAX:
        return (operand ^ sign) > (old ^ sign) ? operand : old;
    case ACCESS_AND:
        return old & operand;
    case ACCESS_OR:
        return old | operand;
    case ACCESS_XOR:
        return old ^ operand;
    case ACCESS_INCREMENT:
        return old >= operand ? 0 : old + 1;
    case ACCESS_DECREMENT:
        return old == 0 || old > operand ? operand : old - 1;
    case ACCESS_COMPARE_AND_SWAP:
        return old == operand ? swapped : old;
    default:
        return operand;
    }
}

ALWAYS_INLINE void update(Warp *warp, const Access *access, int lane, void *target, size_t bytes) {
    uint64_t operand = 0, swapped = 0;
    uint8_t *slot = warp->data[0] + lane * bytes;
    memcpy(&operand, slot, bytes);
    memcpy(&swapped, warp->data[1] + lane * bytes, bytes);
    if (bytes == sizeof(uint64_t)) {
        _Atomic uint64_t *word = target;
        uint64_t old = *word;
        while (!atomic_compare_exchange_weak(word, &old, updated(access, old, operand, swapped))) {
        }
        memcpy(slot, &old, sizeof old);
    } else {
        _Atomic uint32_t *word = target;
        uint32_t old = *word;
        while (!atomic_compare_exchange_weak(word, &old,
                                             (uint32_t)updated(access, old, operand, swapped))) {
        }
        memcpy(slot, &old, sizeof old);
    }
}

// Kernels may race, as they may on a GPU. That is no fault of this program.
__attribute__((no_sanitize("thread"))) static inline void copy(AccessKind kind, uint8_t *memory,
                                                               uint8_t *slot, size_t bytes) {
    uint8_t *to = kind == ACCESS_LOAD ? slot : memory;
    const uint8_t *from = kind == ACCESS_LOAD ? memory : slot;
    if (bytes == 8)
        __builtin_memcpy(to, from, 8);
    else if (bytes == 4)
        __builtin_memcpy(to, from, 4);
    else if (bytes == 2)
        __builtin_memcpy(to, from, 2);
    else
        *to = *from;
}

static void copy_local(Warp *warp, const Access *access, int lane, uint64_t offset) {
    size_t bytes = access->element_bytes;
    size_t piece = MIN(bytes, WORD_BYTES);
    for (size_t done = 0; done < bytes * access->elements; done += piece) {
        size_t word = (offset + done) / WORD_BYTES * LANES + (size_t)lane;
        copy(access->kind, warp->local + word * WORD_BYTES + (offset + done) % WORD_BYTES,
             warp->data[done / bytes] + lane * bytes + done % bytes, piece);
    }
}

// Inlined for each element size and kind, which keeps the loop over lanes tight.
ALWAYS_INLINE int access_lanes(Warp *warp, uint64_t mask, const Access *access, AccessKind kind,
                               size_t element_bytes) {
    size_t elements = access->elements;
    size_t bytes = element_bytes * elements;
    const Region *regions = warp->regions;
    for (; mask; mask &= mask - 1) {
        int lane = __builtin_ctzll(mask);
        uint64_t address = warp->addresses[lane];
        uint64_t number = MIN(address >> REGION_SHIFT, REGION_COUNT - 1);
        uint64_t offset = address & REGION_OFFSET_MASK;
        if (G_UNLIKELY(address & (bytes - 1)))
            return record_fault(warp, FAULT_MISALIGNED, access->instruction, lane);
        const Region *region = number == REGION_SHARED ? &warp->shared : &regions[number];
        if (G_UNLIKELY(offset + bytes > region->bytes)) {
            if (number != REGION_LOCAL || kind > ACCESS_STORE || offset + bytes > warp->local_bytes)
                return record_fault(warp, FAULT_OUT_OF_BOUNDS, access->instruction, lane);
            copy_local(warp, access, lane, offset);
            continue;
        }
        uint8_t *memory = region->start + offset;
        if (kind > ACCESS_STORE)
            update(warp, access, lane, memory, element_bytes);
        else
            for (size_t i = 0; i < elements; i++)
                copy(kind, memory + i * element_bytes, warp->data[i] + lane * element_bytes,
                     element_bytes);
    }
    return 1;
}

int warp_access(Warp *warp, uint64_t mask, const Access *access) {
    if (access->kind == ACCESS_LOAD && access->element_bytes == 8)
        return access_lanes(warp, mask, access, ACCESS_LOAD, 8);
    if (access->kind == ACCESS_LOAD && access->element_bytes == 4)
        return access_lanes(warp, mask, access, ACCESS_LOAD, 4);
    if (access->element_bytes == 8)
        return access_lanes(warp, mask, access, access->kind, 8);
    return access_lanes(warp, mask, access, access->kind, access->element_bytes);
}
