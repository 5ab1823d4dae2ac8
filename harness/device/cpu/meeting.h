// Runs a block whose threads wait for each other: at barriers, and in warps of 32 at shuffles,
// votes and the matrix moves. They take turns on one host thread, so the order is always the same,
// and a wait that cannot end is seen at once.
#pragma once

#include "harness/device/cpu/warp.h"

// A thread that waits has rows of one word behind its local memory: the instruction's operands,
// then its results, then the thread's registers.
enum {
    MEETING_OPERANDS = 6,
    MEETING_RESULTS = 4,
    MEETING_ROWS = MEETING_OPERANDS + MEETING_RESULTS
};

typedef enum MeetingKind {
    MEETING_BARRIER,
    MEETING_WARP_BARRIER,
    MEETING_SHUFFLE,
    MEETING_VOTE,
    MEETING_REDUCE,
    MEETING_ACTIVE_MASK,
    MEETING_LOAD_MATRIX,
    MEETING_STORE_MATRIX,
} MeetingKind;

typedef struct Meeting {
    const PtxInstruction *instruction;
    MeetingKind kind;
    const char *mode; // the modifier that says what it computes, such as "bfly"; else ""
    size_t operands, least_operands, most_operands, results;
    uint32_t resume_at; // for Warp.resume_at
} Meeting;

// All but `operands`.
Meeting meeting_describe(const PtxInstruction *instruction, uint32_t resume_at);

// For compiled code: the lanes of `mask` now wait at `meeting`. Gives 1.
int meeting_pause(Warp *warp, uint64_t mask, const Meeting *meeting);

// Runs block `warp->group` to its end. Each LANES threads have `stride` bytes from `warp->local`
// on. With `reversed`, the last warp goes first. False on a fault or when stopped.
bool meeting_run_block(Warp *warp, WarpFunction *code, size_t stride, bool reversed);
