// A batch of inputs and results on the device, and how the kernels of a sweep divide it among their
// threads. Device code includes this header too.
#pragma once

#include "reference/number/sample.h"

// Addresses on the device. Unused arguments are 0.
typedef struct Arrays {
    uint64_t arguments[MAX_ARGUMENTS];
    uint64_t results;
} Arrays;

// Every array of a function under test, which may have several outputs: argument i is at[i], and
// output k is at[ARRAY_OUTPUTS + k].
enum { ARRAY_OUTPUTS = MAX_ARGUMENTS, ARRAY_COUNT = MAX_ARGUMENTS + MAX_OUTPUTS };
typedef struct SubjectArrays {
    uint64_t at[ARRAY_COUNT];
} SubjectArrays;

enum { BATCH_BLOCK = 128, BATCH_WARP = 32 };

// Each warp takes run * BATCH_WARP consecutive elements, one a thread in each of `run` steps. So
// neighbouring threads read neighbouring elements, and a thread's inputs lie close together.
typedef struct Span {
    uint32_t count; // below 2^31
    uint32_t run;
} Span;

static inline uint32_t span_groups(Span span) {
    return (span.count + span.run * BATCH_BLOCK - 1) / (span.run * BATCH_BLOCK);
}

// A thread's elements are span_begin, then every BATCH_WARP-th up to span_end.
static inline uint32_t span_begin(Span span, uint32_t thread) {
    return (thread - thread % BATCH_WARP) * span.run + thread % BATCH_WARP;
}

static inline uint32_t span_end(Span span, uint32_t thread) {
    uint32_t end = span_begin(span, thread) + span.run * BATCH_WARP;
    return end < span.count ? end : span.count;
}
