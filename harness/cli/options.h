// Parses a command line against a command's flags. command.h has the functions that read the
// result.
#pragma once

#include "harness/cli/command.h"

// `words` follow the command's name, end with NULL, and must outlive the options. A flag's value is
// the next word, even one that starts with a dash, or follows an equals sign.
Options *options_parse(const Command *command, const char *const *words, GError **error);
const Spec *options_spec(const Options *options);
void options_free(Options *options);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Options, options_free)
