// Chooses the command, runs it, and turns what happened into the exit status.
#include "harness/cli/commands.h"
#include "harness/cli/help.h"
#include "harness/cli/interrupt.h"
#include "harness/cli/options.h"
#include "harness/cli/terminal.h"
#include "include/ulpbench.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>

static void print_case_error(void *terminal, const char *message) {
    terminal_error(terminal, message);
}

static bool run_command(const Command *command, const char *const *words, bool *failed,
                        GError **error) {
    g_autoptr(Options) options = options_parse(command, words, error);
    if (!options)
        return false;
    g_autoptr(Terminal) terminal =
        terminal_new(options_has(options, "quiet"), options_has(options, "csv"));
    Observer observer = terminal_observer(terminal);
    g_autoptr(Context) context = context_new(&observer);
    context_survive_errors(context, print_case_error, terminal);
    Invocation call = {.options = options,
                       .spec = options_spec(options),
                       .context = context,
                       .terminal = terminal,
                       .printer = terminal_printer(terminal)};
    bool done = command->run(&call, error);
    if (done || (*error)->code != ERROR_INPUT)
        terminal_flush(terminal);
    *failed = call.failed;
    return done;
}

static bool run(const char *const *words, bool *failed, GError **error) {
    if (!words[0])
        return error_set(error, ERROR_INPUT,
                         "nothing to do; try `bench --op asin --sizes`, or `bench --help`");
    const Command *command = words[0][0] == '-' ? commands[0] : command_find(*words++, error);
    if (!command)
        return false;
    if (g_strv_contains(words, "--help") || g_strv_contains(words, "-h"))
        help_print(command);
    else if (g_strv_contains(words, "--version"))
        puts("bench (ulpbench) " ULPBENCH_VERSION);
    else
        return run_command(command, words, failed, error);
    return true;
}

static bool finish_output(GError **error) {
    if (fflush(stdout) != 0)
        return error_set(error, ERROR_ENVIRONMENT, "cannot write to standard output: %s",
                         g_strerror(errno));
    return !ferror(stdout) ||
           error_set(error, ERROR_ENVIRONMENT, "standard output was closed or full before the end");
}

int main(int count, char **words) {
    // A closed pipe or a file size limit must fail a write, not end the program with work unsaved.
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    // We use one stream. A CUDA context with one work queue opens and closes in half the time.
    g_setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", false);

    bool failed = false;
    g_autoptr(GError) error = NULL;
    if (run((const char *const *)words + (count > 0), &failed, &error) && finish_output(&error))
        return failed ? 1 : 0;
    g_assert(error);
    terminal_print_error(error->message);
    if (error->code == ERROR_INTERRUPTED && interrupt_signal())
        return 128 + interrupt_signal();
    return error->domain == error_domain() ? error->code : ERROR_ENVIRONMENT;
}
