#include "harness/device/cpu/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum { ALIGNMENT = 256 };

// Half of what the machine, or the container, has: the device shares it with everything else.
static size_t usable_bytes(void) {
    guint64 bytes = (guint64)sysconf(_SC_PHYS_PAGES) * (guint64)sysconf(_SC_PAGESIZE);
    g_autofree char *limit = NULL;
    if (g_file_get_contents("/sys/fs/cgroup/memory.max", &limit, NULL, NULL))
        g_ascii_string_to_unsigned(g_strchomp(limit), 10, 0, bytes, &bytes, NULL);
    return MIN(bytes / 2, REGION_OFFSET_MASK / 2);
}

Memory *memory_new(void) {
    Memory *memory = g_new0(Memory, 1);
    pthread_mutex_init(&memory->lock, NULL);
    memory->total_bytes = usable_bytes();
    return memory;
}

void memory_free(Memory *memory) {
    for (size_t i = REGION_FIRST_FREE; i < REGION_COUNT; i++)
        free(memory->regions[i].start);
    pthread_mutex_destroy(&memory->lock);
    g_free(memory);
}

size_t memory_free_bytes(Memory *memory) {
    pthread_mutex_lock(&memory->lock);
    size_t bytes = memory->total_bytes - memory->used_bytes;
    pthread_mutex_unlock(&memory->lock);
    return bytes;
}

// 0 if every region is taken.
static size_t next_free_region(const Memory *memory, size_t *last) {
    for (size_t tried = 0; tried < REGION_COUNT; tried++) {
        size_t number = *last = (*last + 1) % (REGION_COUNT - 1);
        if (number >= REGION_FIRST_FREE && !memory->regions[number].start)
            return number;
    }
    return 0;
}

static bool allocate_after(Memory *memory, size_t *last, size_t bytes, uint64_t *address,
                           GError **error) {
    pthread_mutex_lock(&memory->lock);
    size_t free_bytes = memory->total_bytes - memory->used_bytes;
    size_t number = next_free_region(memory, last);
    void *start = NULL;
    bool done = number && bytes <= free_bytes && !posix_memalign(&start, ALIGNMENT, MAX(bytes, 1));
    if (done) {
        memory->regions[number] = (Region){.start = start, .bytes = bytes};
        memory->used_bytes += bytes;
        *address = REGION_ADDRESS(number);
    }
    pthread_mutex_unlock(&memory->lock);
    if (!number)
        return error_set(error, ERROR_ENVIRONMENT, "the CPU device has too many allocations");
    return done || error_set(error, ERROR_ENVIRONMENT,
                             "the CPU device is out of memory: %zu bytes wanted, %zu free", bytes,
                             free_bytes);
}

bool memory_allocate(Memory *memory, size_t bytes, uint64_t *address, GError **error) {
    return allocate_after(memory, &memory->last, bytes, address, error);
}

bool memory_allocate_seeded(Memory *memory, size_t bytes, size_t seed, uint64_t *address,
                            GError **error) {
    return allocate_after(memory, &seed, bytes, address, error);
}

void memory_release(Memory *memory, uint64_t address) {
    pthread_mutex_lock(&memory->lock);
    Region *region = &memory->regions[address >> REGION_SHIFT];
    memory->used_bytes -= region->bytes;
    free(region->start);
    *region = (Region){0};
    pthread_mutex_unlock(&memory->lock);
}

uint8_t *memory_find(Memory *memory, uint64_t address, size_t bytes, GError **error) {
    const Region *region = &memory->regions[MIN(address >> REGION_SHIFT, REGION_COUNT - 1)];
    uint64_t offset = address & REGION_OFFSET_MASK;
    if (region->start && offset <= region->bytes && bytes <= region->bytes - offset)
        return region->start + offset;
    error_format(error, ERROR_ENVIRONMENT,
                 "%zu bytes at device address 0x%" PRIx64 " are not within one allocation", bytes,
                 address);
    return NULL;
}
