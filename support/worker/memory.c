// Memory that a caller shares with its workers, from both sides.
#include "support/worker/worker.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// `is_ready` is false if a call that prepared the file has just failed.
static void *map(bool is_ready, int file, size_t bytes, GError **error) {
    void *memory =
        is_ready ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
    if (memory != MAP_FAILED)
        return memory;
    error_format(error, ERROR_ENVIRONMENT, "cannot share memory: %s", g_strerror(errno));
    return NULL;
}

void *worker_memory_new(size_t bytes, int *file, GError **error) {
    *file = memfd_create("ulpbench-shared", MFD_CLOEXEC);
    return map(*file >= 0 && ftruncate(*file, (off_t)bytes) == 0, *file, bytes, error);
}

void *worker_memory(GError **error) {
    struct stat status = {0};
    bool is_ready = fstat(WORKER_SHARED_FILE, &status) == 0;
    return map(is_ready, WORKER_SHARED_FILE, (size_t)status.st_size, error);
}
