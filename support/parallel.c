#include "support/parallel.h"

#include <locale.h>
#include <stdatomic.h>

typedef struct ThreadStart {
    void *(*run)(void *);
    void *argument;
    locale_t locale;
} ThreadStart;

static void *run_in_locale(void *argument) {
    g_autofree ThreadStart *start = argument;
    uselocale(start->locale);
    return start->run(start->argument);
}

bool parallel_start_thread(pthread_t *thread, void *(*run)(void *), void *argument) {
    ThreadStart *start = g_new(ThreadStart, 1);
    *start = (ThreadStart){run, argument, uselocale((locale_t)0)};
    if (pthread_create(thread, NULL, run_in_locale, start) == 0)
        return true;
    g_free(start);
    return false;
}

struct WorkQueue {
    atomic_size_t next;
    size_t count, piece;
    ParallelTask *worker;
    void *context;
};

static void *start_worker(void *argument) {
    WorkQueue *queue = argument;
    queue->worker(queue, queue->context);
    return NULL;
}

void parallel_run(int jobs, size_t count, size_t piece, ParallelTask *worker, void *context) {
    if (count == 0)
        return;
    WorkQueue queue = {.count = count, .piece = piece, .worker = worker, .context = context};
    size_t wanted = MIN((size_t)MAX(jobs, 1), (count + piece - 1) / piece);
    g_autofree pthread_t *threads = g_new(pthread_t, wanted);
    // A thread that cannot start costs only time: the others take its pieces.
    size_t started = 0;
    while (started + 1 < wanted && parallel_start_thread(&threads[started], start_worker, &queue))
        started++;
    worker(&queue, context);
    for (size_t i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
}

bool parallel_take(WorkQueue *queue, size_t *begin, size_t *end) {
    *begin = atomic_fetch_add(&queue->next, queue->piece);
    *end = MIN(*begin + queue->piece, queue->count);
    return *begin < queue->count;
}

typedef struct StepRun {
    ParallelStep *step;
    void *context;
    GError **errors; // by index
    atomic_bool failed;
} StepRun;

static void take_steps(WorkQueue *queue, void *context) {
    StepRun *run = context;
    for (size_t index, end; !run->failed && parallel_take(queue, &index, &end);)
        if (!run->step(run->context, index, &run->errors[index]))
            run->failed = true;
}

bool parallel_steps(int jobs, size_t count, ParallelStep *step, void *context, GError **error) {
    g_autofree GError **errors = g_new0(GError *, count);
    StepRun run = {.step = step, .context = context, .errors = errors};
    parallel_run(jobs, count, 1, take_steps, &run);
    for (size_t i = 0; i < count; i++) {
        if (errors[i] && error && !*error)
            *error = g_steal_pointer(&errors[i]);
        g_clear_error(&errors[i]);
    }
    return !run.failed;
}
