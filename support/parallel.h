// Spreads a range of indices over threads. Each worker runs once on its own thread, so it can set
// up per-thread state (MPFR's, for one) and then take pieces until none is left.
#pragma once

#include <glib.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

// Starts a thread in the caller's locale, which must outlive it. Any other thread has the locale of
// the program that loaded our library, and may write numbers with a decimal comma.
bool parallel_start_thread(pthread_t *thread, void *(*run)(void *), void *argument);

typedef struct WorkQueue WorkQueue;
typedef void ParallelTask(WorkQueue *queue, void *context);

// Runs `worker` on at most `jobs` threads, the caller's among them, and returns when all have
// ended.
void parallel_run(int jobs, size_t count, size_t piece, ParallelTask *worker, void *context);

// Takes the next piece, [begin, end). False when none is left.
bool parallel_take(WorkQueue *queue, size_t *begin, size_t *end);

// The same for a few long steps that may fail, such as compilations. No step is begun once one has
// failed, and the error is that of the lowest index that did. A step is always given an `error`.
typedef bool ParallelStep(void *context, size_t index, GError **error);
bool parallel_steps(int jobs, size_t count, ParallelStep *step, void *context, GError **error);
