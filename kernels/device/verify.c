// Lays out and checks the arrays of a timed kernel, a thread an element. A view is every
// `stride`th element from an address; the other arrays are dense.
#include "kernels/abi/verify.h"
#include "kernels/device/elementwise_memory.h"

extern const Format specialization;

INLINE uint64_t load(uint64_t array, uint64_t index) {
    return load_element(array + index * format_bytes(&specialization),
                        format_bytes(&specialization));
}

INLINE void store(uint64_t array, uint64_t index, uint64_t bits) {
    store_element(array + index * format_bytes(&specialization), format_bytes(&specialization),
                  bits);
}

INLINE uint64_t guard_bits(void) {
    return UINT64_MAX / 0xff * VERIFY_GUARD_BYTE >> (64 - 8 * format_bytes(&specialization));
}

INLINE bool is_nan(uint64_t element) {
    return format_is_nan(&specialization, format_from_element(&specialization, element));
}

INLINE double difference(uint64_t first, uint64_t second) {
    const Format *format = &specialization;
    uint64_t a = format_from_element(format, first), b = format_from_element(format, second);
    if (!format->is_float)
        return (double)format_steps(format, a, b);
    if (format_is_nan(format, a) || format_is_nan(format, b))
        return __builtin_inf();
    return __builtin_fabs(format_to_double(format, a) - format_to_double(format, b));
}

// Copies to a view, inverting the bits in `flip`. The inverse of an expected output is a poison
// that can never pass for it, not even as another NaN.
KERNEL scatter(uint64_t view, uint64_t stride, uint64_t from, uint64_t count, uint64_t flip) {
    uint64_t index = thread_in_grid();
    if (index < count)
        store(view, index * stride, load(from, index) ^ flip);
}

// Counts the elements of a view that are not as expected, and turns them all into guards.
KERNEL compare(uint64_t view, uint64_t stride, uint64_t expected, uint64_t count,
               Mismatches *mismatches) {
    uint64_t index = thread_in_grid();
    if (index >= count)
        return;
    uint64_t got = load(view, index * stride), want = load(expected, index);
    store(view, index * stride, guard_bits());
    if (got == want || (is_nan(got) && is_nan(want)))
        return;
    atomic_add(&mismatches->wrong, 1);
    atomic_max(&mismatches->max_diff_bits, double_bits(difference(got, want)));
}

// Counts the elements that are not guards, and mends them.
KERNEL count_strays(uint64_t array, uint64_t count, Mismatches *mismatches) {
    uint64_t index = thread_in_grid();
    if (index < count && load(array, index) != guard_bits()) {
        store(array, index, guard_bits());
        atomic_add(&mismatches->strays, 1);
    }
}

// The predicated load on its own: even thread t takes a[t / 2], odd ones take 0, and b[t] is that
// plus 1.
KERNEL spread_evens(uint64_t a, uint64_t b) {
    uint32_t thread = thread_in_block(), bytes = format_bytes(&specialization);
    uint64_t bits = load_element_if(thread % 2 == 0, a + (uint64_t)(thread / 2) * bytes, bytes, 0);
    double sum = format_to_double(&specialization, bits) + 1;
    store(b, thread, format_from_double(&specialization, sum));
}
