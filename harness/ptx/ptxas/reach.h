// Which instructions may have written the register that another one reads.
#pragma once

#include "harness/ptx/ptx.h"

typedef struct Reach Reach;

Reach *reach_new(const PtxFunction *function);
void reach_free(Reach *reach);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reach, reach_free)

// The indices, as size_t, of the instructions that may be the last to write `reg` before
// instruction `index`. They are valid until the next call. NULL once the searches in a huge
// function have taken too long.
const GArray *reach_writers(Reach *reach, size_t index, size_t reg);

// Whether instruction `index` starts a block that only one conditional branch leads to, directly or
// by way of a jump, and whose other way does more than return.
bool reach_starts_arm(const Reach *reach, size_t index);

// The instruction after which instruction `index` always runs, and which only it can follow:
// `index` - 1 in straight code, or an earlier jump. SIZE_MAX if there is none.
size_t reach_predecessor(const Reach *reach, size_t index);
