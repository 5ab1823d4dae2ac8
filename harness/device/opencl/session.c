#include "harness/device/opencl/commands.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// For all but a launch: starting a platform, a build, or a copy.
enum { PATIENCE_SECONDS = 120 };

struct OpenclSession {
    Workers *workers;
    const OpenclDevice *device;
    double timeout_seconds;
    // The rest is empty while there is no worker.
    Worker *worker;
    OpenclBoard *board;
    size_t reserved[OPENCL_BUFFERS];
    GHashTable *kernels; // from a program's options and source to its kernel's number
};

OpenclSession *opencl_session_new(Workers *workers, const OpenclDevice *device,
                                  double timeout_seconds) {
    OpenclSession *session = g_new(OpenclSession, 1);
    *session = (OpenclSession){
        .workers = workers,
        .device = device,
        .timeout_seconds = timeout_seconds,
        .kernels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    return session;
}

static void stop(OpenclSession *session) {
    g_clear_pointer(&session->worker, worker_stop);
    if (session->board)
        munmap(g_steal_pointer(&session->board), sizeof(OpenclBoard));
    memset(session->reserved, 0, sizeof session->reserved);
    g_hash_table_remove_all(session->kernels);
}

void opencl_session_free(OpenclSession *session) {
    if (!session)
        return;
    stop(session);
    g_hash_table_unref(session->kernels);
    g_free(session);
}

// Only after a refusal of its input is the worker known to be sound.
static GVariant *ask(OpenclSession *session, WorkerTask *task, GVariant *request, double seconds,
                     GError **error) {
    GError *failure = NULL;
    GVariant *answer = worker_call(session->worker, task, request, seconds, &failure);
    if (answer)
        return answer;
    if (failure->code != ERROR_INPUT)
        stop(session);
    g_propagate_error(error, failure);
    return NULL;
}

static bool command(OpenclSession *session, OpenclVerb verb, int buffer, size_t offset,
                    size_t bytes, GError **error) {
    OpenclBoard *board = session->board;
    board->verb = verb;
    board->buffer = buffer;
    board->offset = offset;
    board->bytes = bytes;
    double seconds = verb == OPENCL_LAUNCH ? session->timeout_seconds : PATIENCE_SECONDS;
    g_autoptr(GVariant) done =
        ask(session, opencl_command_task, g_variant_new("()"), seconds, error);
    return done != NULL;
}

static bool start(OpenclSession *session, GError **error) {
    if (session->worker)
        return true;
    stop(session);
    int memory = memfd_create("ulpbench-opencl", MFD_CLOEXEC);
    void *board =
        memory >= 0 && ftruncate(memory, sizeof(OpenclBoard)) == 0
            ? mmap(NULL, sizeof(OpenclBoard), PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0)
            : MAP_FAILED;
    if (board == MAP_FAILED) {
        error_format(error, ERROR_ENVIRONMENT, "cannot share memory: %s", g_strerror(errno));
    } else {
        session->board = board;
        session->board->device = *session->device;
        session->worker = worker_start(session->workers, memory, error);
    }
    if (memory >= 0)
        close(memory);
    return session->worker && command(session, OPENCL_OPEN, 0, 0, 0, error);
}

bool opencl_reserve(OpenclSession *session, int buffer, size_t bytes, GError **error) {
    if (bytes <= session->reserved[buffer])
        return true;
    if (!start(session, error) || !command(session, OPENCL_RESERVE, buffer, 0, bytes, error))
        return false;
    session->reserved[buffer] = bytes;
    return true;
}

bool opencl_write(OpenclSession *session, int buffer, Device *source, DeviceAddress from,
                  size_t bytes, GError **error) {
    bool ok = opencl_reserve(session, buffer, bytes, error);
    for (size_t done = 0; ok && done < bytes; done += OPENCL_WINDOW_BYTES) {
        size_t part = MIN(bytes - done, OPENCL_WINDOW_BYTES);
        ok = device_download(source, session->board->window, from + done, part, error) &&
             command(session, OPENCL_WRITE, buffer, done, part, error);
    }
    return ok;
}

bool opencl_read(OpenclSession *session, int buffer, Device *target, DeviceAddress to, size_t bytes,
                 GError **error) {
    g_assert(bytes <= session->reserved[buffer]);
    bool ok = true;
    for (size_t done = 0; ok && done < bytes; done += OPENCL_WINDOW_BYTES) {
        size_t part = MIN(bytes - done, OPENCL_WINDOW_BYTES);
        ok = command(session, OPENCL_READ, buffer, done, part, error) &&
             device_upload(target, to + done, session->board->window, part, error);
    }
    return ok;
}

bool opencl_copy(OpenclSession *session, int to, int from, size_t bytes, GError **error) {
    if (!opencl_reserve(session, to, bytes, error))
        return false;
    session->board->source = from;
    return command(session, OPENCL_COPY, to, 0, bytes, error);
}

bool opencl_build(OpenclSession *session, const char *source, const char *options, const char *name,
                  uint32_t *kernel, GError **error) {
    g_autofree char *key = g_strconcat(options, "\n", source, NULL);
    const uint32_t *known = g_hash_table_lookup(session->kernels, key);
    if (known) {
        *kernel = *known;
        return true;
    }
    g_autoptr(GVariant) number =
        start(session, error) ? ask(session, opencl_build_task,
                                    g_variant_new(OPENCL_BUILD_REQUEST, source, options, name),
                                    PATIENCE_SECONDS, error)
                              : NULL;
    if (!number)
        return false;
    *kernel = g_variant_get_uint32(number);
    g_hash_table_insert(session->kernels, g_steal_pointer(&key), g_memdup2(kernel, sizeof *kernel));
    return true;
}

bool opencl_launch(OpenclSession *session, uint32_t kernel, const OpenclLaunch *launch,
                   double *microseconds, GError **error) {
    session->board->kernel = kernel;
    session->board->launch = *launch;
    session->board->timed = microseconds != NULL;
    if (!command(session, OPENCL_LAUNCH, 0, 0, 0, error))
        return false;
    if (microseconds)
        *microseconds = session->board->microseconds;
    return true;
}
