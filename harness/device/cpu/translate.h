// Translates a PTX kernel, and the functions it calls, to LLVM IR that runs one warp as a vector.
#pragma once

#include "harness/device/cpu/routines.h"
#include "harness/device/cpu/warp.h"

// Where a module's variables are in the device's memory.
typedef struct Globals {
    GHashTable *addresses; // from a PtxVariable to its address, held in the pointer
    uint64_t constants;    // the one region that holds all of the .const space
    bool counts_blocks;    // whether each basic block is to have a BlockCounter
} Globals;

// What running a translated kernel takes besides its code.
typedef struct KernelLayout {
    const PtxFunction *entry;
    size_t *parameter_offsets;
    size_t parameter_bytes;
    size_t local_bytes;       // of one thread
    size_t rows;              // words that a waiting thread keeps behind its local memory, or 0
    size_t shared_bytes;      // of a block, before its .extern array
    size_t stack_bytes;       // of the host; 0 where any thread's stack will do
    GPtrArray *details;       // each Access and Meeting that the code points to
    GPtrArray *counters;      // of BlockCounter
    GPtrArray *host_pointers; // every address of the host that the code uses
} KernelLayout;

// The module's variable that must point to the array of `host_pointers` before its code runs.
#define TRANSLATE_HOST_TABLE "host_table"

// Adds a WarpFunction called `symbol` to `module`. What cannot be translated is ERROR_INPUT, with
// its line. The caller clears `layout` either way.
bool translate_kernel(LLVMModuleRef module, const char *symbol, const PtxFunction *entry,
                      const Globals *globals, const Routines *routines, KernelLayout *layout,
                      GError **error);

void translate_clear_layout(KernelLayout *layout);
