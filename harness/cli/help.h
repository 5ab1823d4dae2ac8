// What `--help` prints, made from the commands' own tables.
#pragma once

#include "harness/cli/command.h"

// For the main job, this is the overview of every command.
void help_print(const Command *command);

// "--op NAME[,NAME...]" or "--sizes [LIST]". The caller frees it.
char *help_flag_usage(const Key *flag);

// "bench gate [FLAGS] BASELINE [CURRENT...]". The caller frees it.
char *help_command_usage(const Command *command);

// The manual page, in man(7) macros, and the completion script for bash.
void help_print_manual(void);
void help_print_completion(void);
