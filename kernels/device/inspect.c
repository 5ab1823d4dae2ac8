// Prepares and inspects the arrays of a whole kernel, a thread an element. Sightings are numbered
// from `first`.
#include "kernels/abi/inspect.h"
#include "kernels/device/batch.h"

extern const Format specialization;

INLINE uint64_t load(uint64_t array, uint64_t index) {
    return format_load(&specialization, GLOBAL(char, array), index);
}

INLINE bool is_filled(uint64_t array, uint64_t index, uint8_t byte) {
    return load(array, index) == format_from_element(&specialization, UINT64_MAX / 0xff * byte);
}

INLINE void record(uint64_t sightings, uint64_t index) {
    atomic_add(&GLOBAL(Sightings, sightings)->count, 1);
    atomic_max(&GLOBAL(Sightings, sightings)->first_complement, ~index);
}

// Finds the elements that are still poison, and are the other poison in `second` unless that is 0.
KERNEL find_poison(uint64_t array, uint64_t second, uint64_t count, uint64_t first,
                   uint64_t sightings) {
    uint64_t index = thread_in_grid();
    if (index < count && is_filled(array, index, INSPECT_POISON) &&
        (!second || is_filled(second, index, INSPECT_OTHER_POISON)))
        record(sightings, first + index);
}

// Finds the elements that differ from the expected ones, NaN payloads aside.
KERNEL find_changes(uint64_t array, uint64_t expected, uint64_t count, uint64_t first,
                    uint64_t sightings) {
    uint64_t index = thread_in_grid();
    if (index >= count)
        return;
    uint64_t got = load(array, index), want = load(expected, index);
    if (got != want &&
        !(format_is_nan(&specialization, got) && format_is_nan(&specialization, want)))
        record(sightings, first + index);
}
