// `bench help`: a command's flags and examples, the manual page, and completion for bash.
#include "harness/cli/help.h"
#include "harness/cli/commands.h"

static bool run_help(Invocation *call, GError **error) {
    const Options *options = call->options;
    const char *const *operands = options_operands(options);
    if (operands[0] && operands[1])
        return error_set(error, ERROR_INPUT, "`bench help` takes one command");
    const Command *command = operands[0] ? command_find(operands[0], error) : commands[0];
    if (!command)
        return false;
    if (options_has(options, "manual"))
        help_print_manual();
    else if (options_has(options, "completion"))
        help_print_completion();
    else
        help_print(command);
    return true;
}

const Command command_help = {
    .name = "help",
    .operands = "[COMMAND]",
    .summary = "a command's flags and examples; the manual page; completion for bash",
    .examples = "bench help accuracy\n"
                "bench help --manual | man -l -\n",
    .flags =
        (const Key[]){
            {"manual", KEY_SWITCH, NULL, "print the manual page"},
            {"completion", KEY_SWITCH, NULL, "print the completion script for bash"},
            {0},
        },
    .run = run_help,
};
