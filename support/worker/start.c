// Makes a server of the file that holds this code, wherever that is and however it was linked.
//
// A program that was linked with the static library is run again. A shared library is opened by
// launcher/main.c, a tiny program that is embedded here. Either way the constructor below knows the
// server by its arguments, and never returns.
#include "support/embedded.h"
#include "support/image.h"
#include "support/worker/private.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <llvm-c/Core.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

// The server's arguments are this, the path of the shared library, and its build ID.
#define SERVER_NAME "ulpbench-worker"

// Where the server's program is open while it starts.
#define PROGRAM_FILE 4

// Empty in a program. It is made absolute at load time, since the working folder may change.
static char library_path[PATH_MAX];

typedef void Constructor(int count, char **arguments, char **environment);
static Constructor become_server;

// Runs the constructors that come after ours in this file.
static void finish_constructors(const struct link_map *image, int count, char **arguments,
                                char **environment) {
    Constructor **constructors = NULL;
    size_t bytes = 0;
    for (const ElfW(Dyn) *entry = image->l_ld; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_INIT_ARRAY)
            constructors = (Constructor **)(image->l_addr + entry->d_un.d_ptr);
        if (entry->d_tag == DT_INIT_ARRAYSZ)
            bytes = entry->d_un.d_val;
    }
    bool is_later = false;
    for (size_t i = 0; constructors && i < bytes / sizeof *constructors; i++) {
        if (is_later)
            constructors[i](count, arguments, environment);
        is_later |= constructors[i] == become_server;
    }
}

// It runs before the constructors of a program that links this library, which are then left out
// unless LLVM's or GLib's are among them. The C library passes every constructor main's arguments.
__attribute__((constructor(101))) static void become_server(int count, char **arguments,
                                                            char **environment) {
    const struct link_map *image = image_of(become_server);
    if (*image->l_name && !realpath(image->l_name, library_path))
        g_strlcpy(library_path, image->l_name, sizeof library_path);
    if (count != 3 || !g_str_equal(arguments[0], SERVER_NAME))
        return;
    if (image_of(LLVMContextCreate) == image || image_of(g_free) == image)
        finish_constructors(image, count, arguments, environment);
    // The library may have been replaced by another version since the caller loaded it.
    if (!g_str_equal(arguments[2], image_build_id(become_server)))
        _exit(1);
    server_run();
}

static int open_program(void) {
    if (!*library_path)
        return open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    const EmbeddedFile *launcher = embedded_find("support/worker/launcher/main");
    int file = memfd_create(SERVER_NAME, MFD_CLOEXEC);
    if (file >= 0)
        (void)!write(file, launcher->start, (size_t)(launcher->end - launcher->start));
    return file;
}

// The server has a process group of its own, so that Ctrl-C reaches only the caller.
static int spawn(int program, int socket, pid_t *process) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, socket, CHANNEL);
    posix_spawn_file_actions_adddup2(&actions, program, PROGRAM_FILE);
    for (int standard = 0; standard < CHANNEL; standard++)
        posix_spawn_file_actions_addopen(&actions, standard, "/dev/null", O_RDWR, 0);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    g_autofree char *build = image_build_id(become_server);
    int failure =
        posix_spawn(process, "/proc/self/fd/" G_STRINGIFY(PROGRAM_FILE), &actions, &attributes,
                    (char *[]){SERVER_NAME, library_path, build, NULL}, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

int server_spawn(int socket, pid_t *process) {
    int opened = open_program();
    if (opened < 0)
        return errno;
    // Out of the way of the socket's move to CHANNEL.
    int program = fcntl(opened, F_DUPFD_CLOEXEC, PROGRAM_FILE + 1);
    int failure = program < 0 ? errno : spawn(program, socket, process);
    close(program);
    close(opened);
    return failure;
}
