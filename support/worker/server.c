// The server and its workers. The server watches each worker's socket too: when the caller hangs
// up it kills the worker, and when the worker dies it tells the caller how.
#include "support/worker/private.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// The two arrays are parallel. Their first entries are the server's own, and have no process.
typedef struct Server {
    GArray *watched;   // of struct pollfd
    GArray *processes; // of pid_t; each leads a process group
} Server;

enum { WATCH_CHANNEL, WATCH_DEATHS, WATCH_FIRST_WORKER };

// The start of the name of each worker's folder, which its process ID completes.
static char *folder_prefix;

static char *folder_of(pid_t process) {
    return g_strdup_printf("%s%d", folder_prefix, process);
}

const char *worker_folder(GError **error) {
    static char *made;
    if (made)
        return made;
    g_autofree char *folder = folder_of(getpid());
    if (mkdir(folder, 0700) == 0)
        made = g_steal_pointer(&folder);
    else
        error_format(error, ERROR_ENVIRONMENT, "cannot make a temporary folder in %s: %s",
                     g_get_tmp_dir(), g_strerror(errno));
    return made;
}

// Waits as waitpid does for any child, and removes its folder.
static pid_t reap(int *status, int options) {
    pid_t process = waitpid(-1, status, options);
    g_autofree char *folder = folder_of(process);
    g_autoptr(GDir) listing = process > 0 ? g_dir_open(folder, 0, NULL) : NULL;
    if (!listing)
        return process;
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        unlink(path);
    }
    rmdir(folder);
    return process;
}

void worker_blame(ErrorKind kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    message_send_text(CHANNEL, MESSAGE_BLAME, kind, text);
}

void worker_abandon(const char *reason) {
    message_send_text(CHANNEL, MESSAGE_DEATH, ERROR_ENVIRONMENT, reason);
    _exit(1);
}

static void run_task(GVariant *message) {
    gint64 offset;
    gboolean limit_time;
    g_autofree char *folder = NULL;
    g_autoptr(GVariant) request = NULL;
    g_variant_get(message, MESSAGE_TASK_TYPE, &offset, &limit_time, &folder, &request);
    if (limit_time)
        setrlimit(RLIMIT_CPU, &(struct rlimit){WORKER_CPU_SECONDS, WORKER_CPU_SECONDS + 1});
    // A folder that cannot be entered by name is most likely the one that the server inherited.
    (void)!chdir(folder);
    g_autoptr(GError) error = NULL;
    GVariant *result = ((WorkerTask *)((intptr_t)workers_run + offset))(request, &error);
    if (result)
        message_send(CHANNEL, MESSAGE_RESULT, result);
    else
        message_send_text(CHANNEL, MESSAGE_ERROR, (ErrorKind)error->code, error->message);
}

static G_NORETURN void work(pid_t server, const int files[2]) {
    setpgid(0, 0);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != server)
        _exit(1);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    dup3(files[0], CHANNEL, O_CLOEXEC);
    dup3(files[1], WORKER_SHARED_FILE, O_CLOEXEC);
    closefrom(WORKER_SHARED_FILE + (files[1] >= 0));
    MessageKind kind;
    for (GVariant *message; (message = message_receive(CHANNEL, &kind)); g_variant_unref(message))
        run_task(message);
    _exit(0);
}

static void watch(Server *server, int file, short events, pid_t process) {
    g_array_append_vals(server->watched, &(struct pollfd){file, events, 0}, 1);
    g_array_append_val(server->processes, process);
}

static struct pollfd *watched(const Server *server, guint index) {
    return &g_array_index(server->watched, struct pollfd, index);
}

// Ends a worker and the programs that it has started, such as nvcc.
static void dismiss(Server *server, guint index) {
    kill(-g_array_index(server->processes, pid_t, index), SIGKILL);
    close(watched(server, index)->fd);
    g_array_remove_index_fast(server->watched, index);
    g_array_remove_index_fast(server->processes, index);
}

// False when the caller has closed the channel.
static bool fork_worker(Server *server) {
    int files[2];
    if (!message_receive_files(CHANNEL, files))
        return false;
    pid_t self = getpid(), process = fork();
    if (process == 0)
        work(self, files);
    close(files[1]);
    if (process < 0) {
        message_send_text(files[0], MESSAGE_DEATH, ERROR_ENVIRONMENT, "the system refused a fork");
        close(files[0]);
        return true;
    }
    // The worker does this too, since either may come first.
    setpgid(process, process);
    watch(server, files[0], POLLRDHUP, process);
    return true;
}

static char *describe_death(int status) {
    if (WIFEXITED(status))
        return g_strdup_printf("it exited with status %d", WEXITSTATUS(status));
    if (WTERMSIG(status) == SIGXCPU)
        return g_strdup_printf("it took longer than the limit of %d minutes",
                               WORKER_CPU_SECONDS / 60);
    return g_strdup_printf("it crashed or was killed (%s)", strsignal(WTERMSIG(status)));
}

static void report_deaths(Server *server) {
    struct signalfd_siginfo ignored;
    (void)!read(watched(server, WATCH_DEATHS)->fd, &ignored, sizeof ignored);
    int status;
    for (pid_t process; (process = reap(&status, WNOHANG)) > 0;)
        for (guint i = WATCH_FIRST_WORKER; i < server->processes->len; i++) {
            if (g_array_index(server->processes, pid_t, i) != process)
                continue;
            g_autofree char *reason = describe_death(status);
            message_send_text(watched(server, i)->fd, MESSAGE_DEATH, ERROR_ENVIRONMENT, reason);
            dismiss(server, i);
        }
}

// A crash is to be plain: no handler, no core file. Gives the file that signals deaths.
static int prepare_process(void) {
    closefrom(CHANNEL + 1);
    for (int number = 1; number < NSIG; number++)
        (void)signal(number, SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    prctl(PR_SET_NAME, "ulpbench-worker");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    sigset_t deaths;
    sigemptyset(&deaths);
    sigaddset(&deaths, SIGCHLD);
    sigprocmask(SIG_SETMASK, &deaths, NULL);
    return signalfd(-1, &deaths, SFD_NONBLOCK);
}

void server_run(void) {
    g_autofree char *temporary = g_canonicalize_filename(g_get_tmp_dir(), NULL);
    g_autofree char *unique = g_uuid_string_random();
    folder_prefix = g_strdup_printf("%s/ulpbench-%s-", temporary, unique);
    Server server = {g_array_new(FALSE, FALSE, sizeof(struct pollfd)),
                     g_array_new(FALSE, FALSE, sizeof(pid_t))};
    watch(&server, CHANNEL, POLLIN, 0);
    watch(&server, prepare_process(), POLLIN, 0);
    for (bool is_open = true; is_open;) {
        // A second at most, since SIGCHLD may go to a thread that another library has started.
        if (poll(watched(&server, 0), server.watched->len, 1000) < 0)
            continue;
        for (guint i = server.watched->len; i-- > WATCH_FIRST_WORKER;)
            if (watched(&server, i)->revents)
                dismiss(&server, i);
        report_deaths(&server);
        is_open = !watched(&server, WATCH_CHANNEL)->revents || fork_worker(&server);
    }
    while (server.watched->len > WATCH_FIRST_WORKER)
        dismiss(&server, WATCH_FIRST_WORKER);
    while (reap(NULL, 0) > 0) {
    }
    _exit(0);
}
