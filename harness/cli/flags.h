// The flags that each command takes: its own, and those of its groups.
#pragma once

#include "harness/cli/command.h"

typedef struct FlagSection {
    unsigned group;
    const char *title;
} FlagSection;

// In the order of the help. Ends with a NULL title.
extern const FlagSection flag_sections[];

// The flags of these groups, then a NULL name. The caller frees the array.
Key *flags_of_groups(unsigned groups);

// NULL if the command does not take it.
const Key *flags_find(const Command *command, const char *name);

// Whether the command takes this flag of a group as it stands there.
bool flags_shared(const Command *command, const char *name);

// The names of all that it takes, then NULL. The caller frees the array alone.
const char **flags_names(const Command *command);
