// Spreads a range of indices over threads. Each worker runs once on its own thread, so it can set
// up per-thread state (MPFR's, for one) and then take pieces until none is left.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct WorkQueue WorkQueue;
typedef void ParallelTask(WorkQueue *queue, void *context);

// Runs `worker` on at most `jobs` threads, the caller's among them, and returns when all have
// ended.
void parallel_run(int jobs, size_t count, size_t piece, ParallelTask *worker, void *context);

// Takes the next piece, [begin, end). False when none is left.
bool parallel_take(WorkQueue *queue, size_t *begin, size_t *end);
