// Runs functions of this library in other processes, for work that may abort, crash or never end.
// However such a task dies, its caller gets an error of one line.
//
// The first task starts a server by exec, and each worker is forked from that. So the calling
// process may have threads, a CUDA context or another LLVM. Its signals are left alone, and its one
// child is the server, which workers_free waits for. No second program needs to be installed: the
// server is the very file that holds this code (start.c).
#pragma once

#include "support/observer.h"

typedef struct Workers Workers;

// Starts nothing yet. When the observer is interrupted, so are the tasks. It may be NULL.
Workers *workers_new(const Observer *observer);
// Takes NULL.
void workers_free(Workers *workers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workers, workers_free)

// Runs in a worker, in the caller's working folder, with nowhere to print. Gives a floating value,
// or NULL with an error. It must be linked into the same file as this module.
typedef GVariant *WorkerTask(GVariant *request, GError **error);

// Runs one task in a fresh worker, for at most 2 minutes of processor time. Frees the request if it
// is floating; the caller frees the result. Thread-safe.
GVariant *workers_run(Workers *workers, WorkerTask *task, GVariant *request, GError **error);

// A worker that stays for several tasks, which share its memory. For one thread at a time.
typedef struct Worker Worker;

// Memory to share with workers, whose pages take no room until they are used. The caller unmaps it,
// and closes `*file` unless that is -1, even after an error.
void *worker_memory_new(size_t bytes, int *file, GError **error);

// `shared` is a file descriptor that the worker gets as WORKER_SHARED_FILE, or -1.
Worker *worker_start(Workers *workers, int shared, GError **error);
enum { WORKER_SHARED_FILE = 4 };
// Ends the process, and any that it started. Takes NULL.
void worker_stop(Worker *worker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Worker, worker_stop)

// As workers_run, but waits for at most `seconds`, which may be INFINITY. After an error that the
// task did not return itself, the worker is of no more use.
GVariant *worker_call(Worker *worker, WorkerTask *task, GVariant *request, double seconds,
                      GError **error);

// The two halves of worker_call, by which one thread keeps several workers busy.
void worker_send(Worker *worker, WorkerTask *task, GVariant *request);
GVariant *worker_await(Worker *worker, double seconds, GError **error);

// Within a task: says how its error is to start should the worker die from here on.
void worker_blame(ErrorKind kind, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Within a task: maps all of WORKER_SHARED_FILE, until the worker ends.
void *worker_memory(GError **error);

// Within a task: a folder for temporary files, which is removed however the worker ends.
const char *worker_folder(GError **error);

// Within a task: ends the worker with that error, followed by the first line of `reason`.
G_NORETURN void worker_abandon(const char *reason);
