// A function of the program that called the library, as the subject. It gets batches in the kind of
// memory that it asks for, whatever device judges them, and is called only by the thread that calls
// runner_apply or runner_evaluate.
#pragma once

#include "kernels/subject.h"
#include "support/error.h"

// Dense arrays of `count` elements, aligned to 256 bytes.
typedef struct CallbackBatch {
    const Subject *subject; // says how many arrays there are, and their formats
    size_t count;           // at least 1
    int cuda_ordinal;       // the GPU whose primary context holds the arrays; -1 for host memory
    // Copies, so a function that works in place does no harm. On a GPU they are complete.
    void *inputs[MAX_ARGUMENTS];
    // Filled with one bits, which are a NaN. The function writes to these, or puts the address of
    // an array of its own here, which is read before the next call. On a GPU, all streams are
    // waited for first.
    void *outputs[MAX_OUTPUTS];
} CallbackBatch;

struct Callback {
    // Its error ends the measurement, and reaches the caller unchanged.
    bool (*compute)(void *context, CallbackBatch *batch, GError **error);
    void *context;
    bool wants_cuda;
    int cuda_ordinal; // the GPU to use if it wants one and the lab's device is none
};
