// The caller's side.
#include "support/worker/private.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

// How often a wait asks whether it is interrupted.
enum { TICK_MILLISECONDS = 50 };

struct Workers {
    Observer observer;
    pthread_mutex_t lock; // guards the rest
    int socket;           // -1 while there is no server
    pid_t server;
    pid_t owner; // the server's parent, which this process is not if it was forked since
};

struct Worker {
    const Observer *observer;
    int socket;
    ErrorKind blamed_kind;
    char *blame;
};

Workers *workers_new(const Observer *observer) {
    Workers *workers = g_new0(Workers, 1);
    workers->observer = observer ? *observer : (Observer){0};
    workers->socket = -1;
    pthread_mutex_init(&workers->lock, NULL);
    return workers;
}

// Unlike close, shutdown is noticed even if a forked process still has the socket.
static void hang_up(int socket) {
    shutdown(socket, SHUT_RDWR);
    close(socket);
}

static void stop_server(Workers *workers) {
    if (workers->socket >= 0 && workers->owner == getpid()) {
        hang_up(workers->socket);
        TEMP_FAILURE_RETRY(waitpid(workers->server, NULL, 0));
    } else if (workers->socket >= 0) {
        close(workers->socket);
    }
    workers->socket = -1;
}

void workers_free(Workers *workers) {
    if (!workers)
        return;
    stop_server(workers);
    pthread_mutex_destroy(&workers->lock);
    g_free(workers);
}

// This and the next give 0 or an errno.
static int start_server(Workers *workers) {
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return errno;
    int failure = server_spawn(sockets[1], &workers->server);
    close(sockets[1]);
    if (failure)
        close(sockets[0]);
    workers->socket = failure ? -1 : sockets[0];
    workers->owner = getpid();
    return failure;
}

// A server that somebody has killed is replaced. If the new one fails too, the first task finds its
// socket closed.
static int hand_over(Workers *workers, const int files[2]) {
    pthread_mutex_lock(&workers->lock);
    int failure = 0;
    if (workers->socket < 0 || workers->owner != getpid() ||
        !message_send_files(workers->socket, files)) {
        stop_server(workers);
        failure = start_server(workers);
        message_send_files(workers->socket, files);
    }
    pthread_mutex_unlock(&workers->lock);
    return failure;
}

Worker *worker_start(Workers *workers, int shared, GError **error) {
    int sockets[2];
    int failure = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0 ? 0 : errno;
    if (!failure) {
        failure = hand_over(workers, (int[]){sockets[1], shared});
        close(sockets[1]);
        if (!failure)
            return g_memdup2(&(Worker){&workers->observer, sockets[0], ERROR_ENVIRONMENT,
                                       g_strdup("a worker process failed")},
                             sizeof(Worker));
        close(sockets[0]);
    }
    error_format(error, ERROR_ENVIRONMENT, "cannot start a worker process: %s",
                 g_strerror(failure));
    return NULL;
}

void worker_stop(Worker *worker) {
    if (!worker)
        return;
    hang_up(worker->socket);
    g_free(worker->blame);
    g_free(worker);
}

static void blame_death(const Worker *worker, const char *reason, GError **error) {
    error_format(error, worker->blamed_kind, "%s: %.*s", worker->blame, (int)strcspn(reason, "\n"),
                 reason);
}

// Ticks are counted, and not time, so that a job which was suspended does not run out of it.
static bool await_message(const Worker *worker, double seconds, GError **error) {
    for (long ticks = 0; observer_check(worker->observer, error);) {
        int ready = poll(&(struct pollfd){worker->socket, POLLIN, 0}, 1, TICK_MILLISECONDS);
        if (ready > 0)
            return true;
        ticks += ready == 0;
        if ((double)ticks * TICK_MILLISECONDS > seconds * 1000) {
            g_autofree char *reason = g_strdup_printf("it did not end within %g s", seconds);
            blame_death(worker, reason, error);
            return false;
        }
    }
    return false;
}

GVariant *worker_await(Worker *worker, double seconds, GError **error) {
    while (await_message(worker, seconds, error)) {
        MessageKind kind = MESSAGE_DEATH;
        g_autoptr(GVariant) value = message_receive(worker->socket, &kind);
        if (value && kind == MESSAGE_RESULT)
            return g_steal_pointer(&value);
        ErrorKind code = ERROR_ENVIRONMENT;
        g_autofree char *text = NULL;
        if (value && g_variant_is_of_type(value, G_VARIANT_TYPE("(iay)")))
            g_variant_get(value, MESSAGE_TEXT_TYPE, &code, &text);
        if (text && kind == MESSAGE_BLAME) {
            worker->blamed_kind = code;
            g_free(worker->blame);
            worker->blame = g_steal_pointer(&text);
            continue;
        }
        if (text && kind == MESSAGE_ERROR) {
            error_format(error, code, "%s", text);
            return NULL;
        }
        blame_death(worker, text ? text : "it was killed, or ulpbench's files changed while it ran",
                    error);
        break;
    }
    shutdown(worker->socket, SHUT_RDWR);
    return NULL;
}

// A worker is the same build as its caller, so a function has the same offset in both. A failure to
// send shows when the result is read.
static void send_task(const Worker *worker, WorkerTask *task, GVariant *request, bool limit_time) {
    g_autofree char *folder = g_get_current_dir();
    gint64 offset = (intptr_t)task - (intptr_t)workers_run;
    message_send(worker->socket, MESSAGE_TASK,
                 g_variant_new(MESSAGE_TASK_TYPE, offset, limit_time, folder, request));
}

void worker_send(Worker *worker, WorkerTask *task, GVariant *request) {
    send_task(worker, task, request, false);
}

GVariant *worker_call(Worker *worker, WorkerTask *task, GVariant *request, double seconds,
                      GError **error) {
    worker_send(worker, task, request);
    return worker_await(worker, seconds, error);
}

GVariant *workers_run(Workers *workers, WorkerTask *task, GVariant *request, GError **error) {
    g_autoptr(GVariant) held = g_variant_ref_sink(request);
    g_autoptr(Worker) worker = worker_start(workers, -1, error);
    if (!worker)
        return NULL;
    send_task(worker, task, held, true);
    return worker_await(worker, INFINITY, error);
}
