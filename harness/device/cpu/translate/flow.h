// How a warp moves through one function, worked out before any code is emitted.
//
// Blocks stand in one order, each loop unbroken. Every lane waits at some block, and the earliest
// block where any lane waits runs next, for those lanes. So lanes that part at a branch meet again
// where the paths do, and any control flow works. A guarded instruction is a block of its own.
#pragma once

#include "harness/ptx/ptx.h"

enum { FLOW_MAX_BLOCKS = 20000, FLOW_MAX_INSTRUCTIONS = 200000, FLOW_MAX_REGISTERS = 200000 };

// A set of registers, or of block positions.
typedef uint64_t *Set;

typedef enum BlockExit {
    EXIT_JUMP,   // to the one successor
    EXIT_GUARD,  // to the first successor where the guard of `branch` holds, else to the second
    EXIT_SWITCH, // to the successor that `branch`, a brx.idx, picks
    EXIT_RETURN,
    // The lanes leave the kernel to wait for other threads at `branch`, a barrier, a shuffle or the
    // like. It is called again for them, and goes to the one successor, which starts with `branch`.
    EXIT_PAUSE,
} BlockExit;

typedef struct Block {
    size_t first, end; // its instructions, without the one that leaves it
    BlockExit exit;
    const PtxInstruction *branch;
    GPtrArray *successors, *predecessors; // of Block
    size_t position;
    // A loop ends in an empty block, its latch, which holds the only jump backwards.
    struct Block *latch; // of the loop that this block heads, or NULL
    bool is_latch;
    size_t skip_to; // with no lane here, none waits before this position either

    Set live_in, live_out;
    bool diverges; // whether its lanes may leave by different ways
    Set waiting;   // the blocks at which other lanes may wait while it runs
    Set kept;      // the registers that those lanes still need
} Block;

typedef struct Flow {
    const PtxFunction *function;
    bool shares_local_addresses; // whether a generic address may point into local memory
    GPtrArray *blocks;           // of Block, in order
    size_t carry;                // the carry flag, as one more register
    size_t register_count;
    Set varying; // registers that may differ between lanes; the rest are held as scalars
    // By register. Where it is not 0, each lane's value is this much more than the one before,
    // modulo the register's width. Indices and addresses are like that, and are held as lane 0's
    // value.
    uint64_t *steps;
    Set inspected; // registers whose bits may be read as an integer's
} Flow;

Flow *flow_new(const PtxFunction *function, bool shares_local_addresses, GError **error);
void flow_free(Flow *flow);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Flow, flow_free)

// Fills in liveness and divergence, once the blocks are in order.
void flow_analyze(Flow *flow);
// Fills in `steps`, once that is done.
void flow_find_steps(Flow *flow);

// Whether a special register may differ between lanes.
bool flow_special_varies(const char *name);
// Whether threads wait for each other at this instruction.
bool flow_is_meeting(const PtxInstruction *instruction);
// Whether a memory instruction names local memory, which also holds the parameters of calls.
bool flow_is_local(const Flow *flow, const PtxInstruction *instruction);
// Whether a load may give each lane another value even from one address.
bool flow_loads_private(const Flow *flow, const PtxInstruction *instruction);
// Whether a memory instruction names `space`, alone or with a qualifier as in param::entry.
bool flow_names_space(const PtxInstruction *instruction, const char *space);

static inline bool set_has(const uint64_t *set, size_t member) {
    return set[member / 64] >> (member % 64) & 1;
}

// The first member from `from` on, or `size` if there is none.
static inline size_t set_next(const uint64_t *set, size_t from, size_t size) {
    while (from < size && !set_has(set, from))
        from = set[from / 64] >> (from % 64) ? from + 1 : (from | 63) + 1;
    return MIN(from, size);
}

#define SET_FOR_EACH(member, set, size)                                                            \
    for (size_t member = set_next(set, 0, size); (member) < (size);                                \
         (member) = set_next(set, (member) + 1, size))
