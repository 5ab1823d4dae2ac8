// The workers' side of a host library: they load it, and call it over arrays in memory that they
// share with the caller. Each is a process of one thread, so a library need not be thread-safe.
#pragma once

#include "harness/measure/subject/host/convention.h"
#include "support/error.h"

#include <stdalign.h>

enum { HOST_MAX_WORKERS = 256 };

// The start of the shared memory. The arrays follow it.
typedef struct HostBoard {
    Convention convention;
    uint64_t scalars[MAX_SCALARS];
    size_t arrays[ARRAY_COUNT]; // each one's offset; it has room to end on a whole vector
    // If set, the workers write the one f32 argument themselves: element i has the bits x + i.
    bool is_consecutive;
    uint32_t x;
    // The element that each worker is calling the function for. It outlives a crash.
    struct {
        alignas(64) volatile uint64_t element;
    } at[HOST_MAX_WORKERS];
} HostBoard;

static inline char *host_board_array(HostBoard *board, int array) {
    return (char *)board + board->arrays[array];
}

// The rest are WorkerTasks. A `function` is (the library's path, the symbol).
#define HOST_FUNCTION "(^ay^ay)"

// From a library's bare name to the path at which the system's loader finds it.
GVariant *host_locate_task(GVariant *name, GError **error);

// Gives text that changes whenever the function's results may: the hashes of the library and of all
// that it loads, and the processor's features. It ends in PARTIAL_CODE if they may depend on more.
GVariant *host_describe_task(GVariant *function, GError **error);

// Maps WORKER_SHARED_FILE and loads the function, for the next task.
GVariant *host_load_task(GVariant *function, GError **error);

// Computes (the worker's number, the first element, the end). Gives "d": the microseconds it took.
#define HOST_PIECE "(utt)"
GVariant *host_compute_task(GVariant *piece, GError **error);
