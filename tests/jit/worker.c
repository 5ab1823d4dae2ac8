// Worker processes: how they end, and what they leave behind in the process that uses them.
#include "support/worker/worker.h"
#include "tests/support/bench.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static GVariant *tell_server(GVariant *request G_GNUC_UNUSED, GError **error G_GNUC_UNUSED) {
    return g_variant_new_int32(getppid());
}

static GVariant *raise_signal(GVariant *request, GError **error G_GNUC_UNUSED) {
    worker_blame(ERROR_INPUT, "the file is bad");
    (void)raise(g_variant_get_int32(request));
    return g_variant_new_int32(0);
}

static GVariant *start_sleeper(GVariant *request G_GNUC_UNUSED, GError **error G_GNUC_UNUSED) {
    pid_t sleeper = fork();
    if (sleeper == 0)
        pause();
    return g_variant_new_int32(sleeper);
}

static GVariant *never_end(GVariant *marker, GError **error G_GNUC_UNUSED) {
    close(creat(g_variant_get_bytestring(marker), 0600));
    pause();
    return g_variant_new_int32(0);
}

static pid_t server_of(Workers *workers) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GVariant) server = workers_run(workers, tell_server, g_variant_new("()"), &error);
    assert_succeeds(server, error);
    return g_variant_get_int32(server);
}

static bool has_children(void) {
    return waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0;
}

static bool file_exists(void *path) {
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

TEST(a_process_starts_only_when_needed_and_none_is_left) {
    Workers *workers = workers_new(NULL);
    assert_false(has_children());
    pid_t server = server_of(workers);
    assert_int_equal(server_of(workers), server);
    workers_free(workers);
    assert_false(has_children());
    struct sigaction action;
    sigaction(SIGCHLD, NULL, &action);
    assert_ptr_equal(action.sa_handler, SIG_DFL);
}

TEST(a_worker_that_dies_is_one_error) {
    g_autoptr(Workers) workers = workers_new(NULL);
    g_autoptr(GError) error = NULL;
    assert_null(workers_run(workers, raise_signal, g_variant_new_int32(SIGABRT), &error));
    assert_int_equal(error->code, ERROR_INPUT);
    assert_string_equal(error->message, "the file is bad: it crashed or was killed (Aborted)");
    assert_true(server_of(workers) > 0);
}

TEST(cancelling_ends_a_task_and_the_programs_that_it_started) {
    g_autofree char *marker = scratch_path("started");
    Workers *workers = workers_new(&(Observer){.interrupted = file_exists, .context = marker});
    g_autoptr(GError) error = NULL;
    Worker *worker = worker_start(workers, -1, &error);
    g_autoptr(GVariant) sleeper =
        worker_call(worker, start_sleeper, g_variant_new("()"), INFINITY, &error);
    assert_succeeds(sleeper, error);
    assert_null(worker_call(worker, never_end, g_variant_new_bytestring(marker), INFINITY, &error));
    assert_int_equal(error->code, ERROR_INTERRUPTED);
    worker_stop(worker);
    workers_free(workers);
    assert_true(kill(g_variant_get_int32(sleeper), 0) != 0 && errno == ESRCH);
}

TEST(a_task_runs_out_of_time) {
    g_autoptr(Workers) workers = workers_new(NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(Worker) worker = worker_start(workers, -1, &error);
    assert_null(worker_call(worker, never_end, g_variant_new_bytestring(""), 0.1, &error));
    assert_contains(error->message, "did not end within 0.1 s");
}

TEST(a_server_that_was_killed_is_replaced) {
    g_autoptr(Workers) workers = workers_new(NULL);
    pid_t server = server_of(workers);
    kill(server, SIGKILL);
    waitid(P_PID, (id_t)server, &(siginfo_t){0}, WEXITED | WNOWAIT);
    assert_int_not_equal(server_of(workers), server);
}

TEST(the_caller_may_ignore_its_children) {
    (void)signal(SIGCHLD, SIG_IGN);
    Workers *workers = workers_new(NULL);
    g_autoptr(GError) error = NULL;
    assert_null(workers_run(workers, raise_signal, g_variant_new_int32(SIGTERM), &error));
    workers_free(workers);
    (void)signal(SIGCHLD, SIG_DFL);
    assert_contains(error->message, "Terminated");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_process_starts_only_when_needed_and_none_is_left),
        cmocka_unit_test(a_worker_that_dies_is_one_error),
        cmocka_unit_test(cancelling_ends_a_task_and_the_programs_that_it_started),
        cmocka_unit_test(a_task_runs_out_of_time),
        cmocka_unit_test(a_server_that_was_killed_is_replaced),
        cmocka_unit_test(the_caller_may_ignore_its_children),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
