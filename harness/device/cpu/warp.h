// What compiled kernels and the host share while a kernel runs. A warp here is LANES threads of one
// block, which run as one vector.
//
// A device address is a region's number above an offset, so checking an access takes one look-up.
#pragma once

#include "harness/device/cpu/runtime/lanes.h"
#include "harness/ptx/ptx.h"

#include <stdalign.h>
#include <stdatomic.h>

enum {
    REGION_SHIFT = 40,
    REGION_COUNT = 1 << 16, // the first and the last are always empty
    REGION_LOCAL = 1,       // empty too: each thread sees its own local memory there
    REGION_SHARED = 2,      // likewise, for its block's shared memory
    REGION_PARAMETERS = 3,
    REGION_FIRST_FREE = 4,

    WORD_BYTES = 4,        // the unit in which the local memory of the lanes is interleaved
    WARP_MAX_ELEMENTS = 8, // of a vector access
    WARP_MAX_LOCAL_BYTES = 512 << 10,
    // As on an H100: in a kernel's declarations, and with what a launch adds.
    WARP_MAX_STATIC_SHARED_BYTES = 48 << 10,
    WARP_MAX_SHARED_BYTES = 227 << 10,
    WARP_MAX_PARAMETER_BYTES = 32764,
};

#define REGION_ADDRESS(region) ((uint64_t)(region) << REGION_SHIFT)
#define REGION_OFFSET_MASK (REGION_ADDRESS(1) - 1)

typedef struct Region {
    uint8_t *start;
    uint64_t bytes;
} Region;

typedef enum AccessKind {
    ACCESS_LOAD,
    ACCESS_STORE,
    ACCESS_ADD,
    ACCESS_MIN,
    ACCESS_MAX,
    ACCESS_AND,
    ACCESS_OR,
    ACCESS_XOR,
    ACCESS_INCREMENT,
    ACCESS_DECREMENT,
    ACCESS_EXCHANGE,
    ACCESS_COMPARE_AND_SWAP,
} AccessKind;

typedef struct Access {
    const PtxInstruction *instruction;
    AccessKind kind;
    unsigned element_bytes, elements;
} Access;

typedef enum WarpFaultKind {
    FAULT_NONE,
    FAULT_OUT_OF_BOUNDS,
    FAULT_MISALIGNED,
    FAULT_TRAP,
    FAULT_WAITS_FOR_EVER,
    FAULT_NOT_A_MEMBER,
} WarpFaultKind;

typedef struct WarpFault {
    WarpFaultKind kind;
    const PtxInstruction *instruction;
    uint32_t group, thread;
    uint64_t address;
} WarpFault;

typedef struct Warp {
    // The operands and results of warp_access. A row of `data` is one element for each lane,
    // packed.
    alignas(64) uint64_t addresses[LANES];
    uint8_t data[WARP_MAX_ELEMENTS][LANES * sizeof(uint64_t)];

    uint32_t first_thread, block, group, groups;
    const Region *regions;
    const uint8_t *parameters;
    uint8_t *local; // interleaved: 32-bit word w of lane l is word w * LANES + l
    size_t local_bytes;
    Region shared;
    uint32_t dynamic_shared_bytes;
    uint32_t resume_at;     // 0 to start the kernel; else what the lanes' Meeting says
    struct Team *team;      // the block's threads, in a kernel where they meet
    const atomic_int *stop; // not 0 when the launch is to end early
    WarpFault fault;
} Warp;

// How often a basic block has run, counting for each block of threads the one that ran it most.
typedef struct BlockCounter {
    const PtxFunction *function;
    size_t first, end;            // its instructions
    const PtxInstruction *branch; // a guarded instruction after them, or NULL
    uint64_t runs;
    uint32_t group, most, by_thread[32]; // of the block of threads that ran it last
} BlockCounter;

// A compiled kernel. Bit l of `mask` is set if lane l runs. Gives 0 on a fault or when stopped.
typedef int WarpFunction(Warp *warp, uint64_t mask);

// What compiled code leaves to the host. The first two give 0 when they have recorded a fault.
int warp_access(Warp *warp, uint64_t mask, const Access *access);
int warp_trap(Warp *warp, uint64_t mask, const PtxInstruction *instruction);
int warp_count(Warp *warp, uint64_t mask, BlockCounter *counter);
uint64_t warp_nanoseconds(void);
