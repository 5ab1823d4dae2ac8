// What the host and the elementwise template agree on: how a kernel is specialised, what it is
// given, and how its work is cut into slots. Device code includes this header too.
#pragma once

#include "kernels/abi/batch.h"

enum {
    ELEMENTWISE_MAX_WIDTH = 64,
    ELEMENTWISE_VECTOR_BYTES = 16, // the widest load or store
    // This many slots interleave their vectors, so that each load of a warp is of adjacent memory.
    ELEMENTWISE_TEAM = 32,
    // Prefetched data fill one part in this many of the cache. A lead four times as long was
    // slower.
    ELEMENTWISE_LEAD_SHARE = 30,
    SCALAR_KERNEL_DEPTH = 4, // elements a thread of the scalar kernel takes, a block apart
};

typedef enum Body {
    BODY_SUBJECT,
    BODY_COPY,     // moves the same bytes and computes nothing
    BODY_REPEATED, // the subject, `rounds` times over in registers
} Body;

typedef enum Fetch { FETCH_STRIDED, FETCH_CONTIGUOUS } Fetch;
typedef enum Tail { TAIL_MASK, TAIL_FALLBACK } Tail;
typedef enum Load { LOAD_PLAIN, LOAD_PREDICATED } Load;

// The specialization. Every member is a word, so equal kernels have equal bytes. The scalar kernel
// reads only the first four.
typedef struct Elementwise {
    uint32_t arity, outputs;
    uint32_t bytes[ARRAY_COUNT]; // of an element; 0 for an array that is not used
    uint32_t widest;             // the largest of those
    uint32_t width; // elements in a slot, which is what a thread takes at a time; a power of two
    Body body;
    Fetch fetch;
    Tail tail; // TAIL_FALLBACK: the count must be a multiple of the width
    Load load;
    uint32_t loops;   // whether the grid may have fewer threads than there are slots
    uint32_t strided; // whether `strides` apply; the width is then 1
    uint32_t scalars_in_memory;
    uint32_t scalar_bytes[MAX_SCALARS];
} Elementwise;

// The one parameter of the kernel `elementwise`.
typedef struct Operands {
    SubjectArrays arrays; // each aligned to a vector
    uint64_t strides[ARRAY_COUNT];
    uint64_t count;
    uint64_t whole_slots; // the first slots, which need no mask
    uint64_t lead;        // how many elements ahead a slot of several vectors prefetches
    uint64_t run;         // FETCH_CONTIGUOUS with `loops`: slots for each thread
    uint64_t rounds;      // BODY_REPEATED: at least 1
    uint64_t zero;        // 0, which the compilers must not know
    uint64_t scalars_address;
    Scalars scalars;
} Operands;

// Elements in one load or store.
static inline uint32_t elementwise_vector(const Elementwise *kernel) {
    uint32_t most = ELEMENTWISE_VECTOR_BYTES / kernel->widest;
    return kernel->width < most ? kernel->width : most;
}

// How many slots share a stretch of the array, taking its vectors in turn.
static inline uint32_t elementwise_team(const Elementwise *kernel) {
    bool several_vectors = kernel->width > elementwise_vector(kernel);
    return several_vectors && kernel->fetch == FETCH_STRIDED ? ELEMENTWISE_TEAM : 1;
}

static inline uint64_t elementwise_whole_slots(const Elementwise *kernel, uint64_t count) {
    return count / kernel->width / elementwise_team(kernel) * elementwise_team(kernel);
}

static inline uint64_t elementwise_slots(const Elementwise *kernel, uint64_t count) {
    uint64_t stretch = (uint64_t)elementwise_team(kernel) * kernel->width;
    return (count + stretch - 1) / stretch * elementwise_team(kernel);
}

static inline uint64_t elementwise_lead(const Elementwise *kernel, uint64_t cache_bytes) {
    uint64_t stretch = (uint64_t)ELEMENTWISE_TEAM * ELEMENTWISE_MAX_WIDTH;
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < kernel->arity; i++)
        bytes += kernel->bytes[i];
    return bytes ? cache_bytes / ELEMENTWISE_LEAD_SHARE / bytes / stretch * stretch : 0;
}
