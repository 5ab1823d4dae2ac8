#include "harness/cli/commands.h"

#include "kernels/ops.h"
#include "support/nearest.h"

extern const Command command_main_job;
extern const Command command_accuracy;
extern const Command command_speed;
extern const Command command_cost;
extern const Command command_eval;
extern const Command command_search;
extern const Command command_diff;
extern const Command command_inputs;
extern const Command command_check;
extern const Command command_gate;
extern const Command command_plot;
extern const Command command_ptx;
extern const Command command_list;
extern const Command command_doctor;
extern const Command command_digest;
extern const Command command_help;

// clang-format off
const Command *const commands[] = {
    &command_main_job,
    &command_accuracy,
    &command_speed,
    &command_cost,
    &command_eval,
    &command_search,
    &command_diff,
    &command_inputs,
    &command_check,
    &command_gate,
    &command_plot,
    &command_ptx,
    &command_list,
    &command_doctor,
    &command_digest,
    &command_help,
    NULL,
};
// clang-format on

const Command *command_find(const char *name, GError **error) {
    const char *names[G_N_ELEMENTS(commands)] = {0};
    for (size_t i = 1; commands[i]; i++) {
        if (g_str_equal(commands[i]->name, name))
            return commands[i];
        names[i - 1] = commands[i]->name;
    }
    const char *nearest = nearest_name(name, names);
    if (op_find(name))
        error_format(error, ERROR_INPUT, "%s is an op, not a command; try `bench --op %s`", name,
                     name);
    else if (nearest)
        error_format(error, ERROR_INPUT, "unknown command '%.60s'; did you mean %s?", name,
                     nearest);
    else
        error_format(error, ERROR_INPUT, "unknown command '%.60s'; see `bench --help`", name);
    return NULL;
}

char *command_title(const Command *command) {
    return g_strconcat("bench", *command->name ? " " : "", command->name, NULL);
}
