#include "harness/device/opencl/commands.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// For all but a launch: starting a platform, a build, or a copy.
enum { PATIENCE_SECONDS = 120 };

struct OpenclConnection {
    Workers *workers;
    const OpenclDevice *device;
    double timeout_seconds;
    // The rest is empty while there is no worker.
    Worker *worker;
    OpenclBoard *board;
    size_t reserved[OPENCL_BUFFERS];
    GHashTable *kernels; // from a program's options and source to its kernel's number
};

OpenclConnection *opencl_connection_new(Workers *workers, const OpenclDevice *device,
                                        double timeout_seconds) {
    OpenclConnection *connection = g_new(OpenclConnection, 1);
    *connection = (OpenclConnection){
        .workers = workers,
        .device = device,
        .timeout_seconds = timeout_seconds,
        .kernels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    return connection;
}

static void stop(OpenclConnection *connection) {
    g_clear_pointer(&connection->worker, worker_stop);
    if (connection->board)
        munmap(g_steal_pointer(&connection->board), sizeof(OpenclBoard));
    memset(connection->reserved, 0, sizeof connection->reserved);
    g_hash_table_remove_all(connection->kernels);
}

void opencl_connection_free(OpenclConnection *connection) {
    if (!connection)
        return;
    stop(connection);
    g_hash_table_unref(connection->kernels);
    g_free(connection);
}

// Only after a refusal of its input is the worker known to be sound.
static GVariant *ask(OpenclConnection *connection, WorkerTask *task, GVariant *request,
                     double seconds, GError **error) {
    GError *failure = NULL;
    GVariant *answer = worker_call(connection->worker, task, request, seconds, &failure);
    if (answer)
        return answer;
    if (failure->code != ERROR_INPUT)
        stop(connection);
    g_propagate_error(error, failure);
    return NULL;
}

static bool command(OpenclConnection *connection, OpenclVerb verb, int buffer, size_t offset,
                    size_t bytes, GError **error) {
    OpenclBoard *board = connection->board;
    board->verb = verb;
    board->buffer = buffer;
    board->offset = offset;
    board->bytes = bytes;
    double seconds = verb == OPENCL_LAUNCH ? connection->timeout_seconds : PATIENCE_SECONDS;
    g_autoptr(GVariant) done =
        ask(connection, opencl_command_task, g_variant_new("()"), seconds, error);
    return done != NULL;
}

static bool start(OpenclConnection *connection, GError **error) {
    if (connection->worker)
        return true;
    stop(connection);
    int memory = -1;
    connection->board = worker_memory_new(sizeof(OpenclBoard), &memory, error);
    if (connection->board) {
        connection->board->device = *connection->device;
        connection->worker = worker_start(connection->workers, memory, error);
    }
    if (memory >= 0)
        close(memory);
    return connection->worker && command(connection, OPENCL_OPEN, 0, 0, 0, error);
}

bool opencl_reserve(OpenclConnection *connection, int buffer, size_t bytes, GError **error) {
    if (bytes <= connection->reserved[buffer])
        return true;
    if (!start(connection, error) || !command(connection, OPENCL_RESERVE, buffer, 0, bytes, error))
        return false;
    connection->reserved[buffer] = bytes;
    return true;
}

bool opencl_write(OpenclConnection *connection, int buffer, Device *source, DeviceAddress from,
                  size_t bytes, GError **error) {
    bool ok = opencl_reserve(connection, buffer, bytes, error);
    for (size_t done = 0; ok && done < bytes; done += OPENCL_WINDOW_BYTES) {
        size_t part = MIN(bytes - done, OPENCL_WINDOW_BYTES);
        ok = device_download(source, connection->board->window, from + done, part, error) &&
             command(connection, OPENCL_WRITE, buffer, done, part, error);
    }
    return ok;
}

bool opencl_read(OpenclConnection *connection, int buffer, Device *target, DeviceAddress to,
                 size_t bytes, GError **error) {
    g_assert(bytes <= connection->reserved[buffer]);
    bool ok = true;
    for (size_t done = 0; ok && done < bytes; done += OPENCL_WINDOW_BYTES) {
        size_t part = MIN(bytes - done, OPENCL_WINDOW_BYTES);
        ok = command(connection, OPENCL_READ, buffer, done, part, error) &&
             device_upload(target, to + done, connection->board->window, part, error);
    }
    return ok;
}

bool opencl_copy(OpenclConnection *connection, int to, int from, size_t bytes, GError **error) {
    if (!opencl_reserve(connection, to, bytes, error))
        return false;
    connection->board->source = from;
    return command(connection, OPENCL_COPY, to, 0, bytes, error);
}

bool opencl_build(OpenclConnection *connection, const OpenclProgram *program, uint32_t *kernel,
                  GError **error) {
    g_autofree char *key = g_strconcat(program->options, "\n", program->source, NULL);
    const uint32_t *known = g_hash_table_lookup(connection->kernels, key);
    if (known) {
        *kernel = *known;
        return true;
    }
    if (!start(connection, error))
        return false;
    GVariant *request = g_variant_new(OPENCL_BUILD_REQUEST, program->source, program->options,
                                      program->folder, program->kernel_name);
    g_autoptr(GVariant) number =
        ask(connection, opencl_build_task, request, PATIENCE_SECONDS, error);
    if (!number)
        return false;
    *kernel = g_variant_get_uint32(number);
    g_hash_table_insert(connection->kernels, g_steal_pointer(&key),
                        g_memdup2(kernel, sizeof *kernel));
    return true;
}

bool opencl_launch(OpenclConnection *connection, uint32_t kernel, const OpenclLaunch *launch,
                   double *microseconds, GError **error) {
    connection->board->kernel = kernel;
    connection->board->launch = *launch;
    connection->board->timed = microseconds != NULL;
    if (!command(connection, OPENCL_LAUNCH, 0, 0, 0, error))
        return false;
    if (microseconds)
        *microseconds = connection->board->microseconds;
    return true;
}
