// A command of `bench`, and what it gets to work with. Each command is one file in commands/ that
// defines one Command; commands.c lists them. Help, the manual page and completion come from these
// tables and from the keys of engine/spec.c.
//
// A flag is a Key with two dashes. One that is a key of the spec goes into the spec, and any other
// is for its command to read from the options.
#pragma once

#include "harness/cli/terminal.h"
#include "harness/engine/context.h"

// Groups of flags that are no keys of a spec, beside those of KeyGroup.
enum {
    KEYS_OUTPUT = 1 << 16, // --csv, --quiet, --dry-run
    KEYS_FOLDER = 1 << 17, // --out and how it is written
};

typedef struct Options Options;

typedef struct Invocation {
    const Options *options;
    const Spec *spec;
    Context *context;
    Terminal *terminal;
    const Printer *printer;
    bool failed; // set by the command when a check fails: the exit status is then 1
} Invocation;

typedef struct Command {
    const char *name;
    const char *operands; // as in the usage line, such as "BASELINE [CURRENT...]"; NULL: takes none
    const char *summary;  // one line
    const char *examples; // command lines, each ending with a newline
    unsigned groups;
    const Key *flags;    // its own, ending with a NULL name; may be NULL. They hide a group's
    const char *without; // flags of its groups that it does not take: "shard,seed"; may be NULL
    // False, with the error that main prints, if it could not do its work.
    bool (*run)(Invocation *call, GError **error);
} Command;

// A flag that the command does not take is absent.
bool options_has(const Options *options, const char *flag);
// NULL if absent; "" for a switch or a bare optional value.
const char *options_text(const Options *options, const char *flag);
// Every value of a repeated flag, then NULL. Never NULL itself.
const char *const *options_all(const Options *options, const char *flag);
// The words that are not flags, then NULL.
const char *const *options_operands(const Options *options);
// The command line, quoted for a shell.
const char *options_command_line(const Options *options);
