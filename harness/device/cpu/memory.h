// The CPU device's memory: the table of regions that device addresses index. Any thread may
// allocate and release.
#pragma once

#include "harness/device/cpu/warp.h"

#include <pthread.h>

typedef struct Memory {
    Region regions[REGION_COUNT];
    pthread_mutex_t lock;
    size_t last; // numbers go round, so that a stale address stays invalid for long
    size_t used_bytes, total_bytes;
} Memory;

Memory *memory_new(void);
// Releases whatever is still allocated.
void memory_free(Memory *memory);

size_t memory_free_bytes(Memory *memory);
bool memory_allocate(Memory *memory, size_t bytes, uint64_t *address, GError **error);
// The same, but at an address that only `seed` decides, unless that is taken.
bool memory_allocate_seeded(Memory *memory, size_t bytes, size_t seed, uint64_t *address,
                            GError **error);
void memory_release(Memory *memory, uint64_t address);
// The host's view of a range. NULL, with an error, unless it lies within one allocation.
uint8_t *memory_find(Memory *memory, uint64_t address, size_t bytes, GError **error);
