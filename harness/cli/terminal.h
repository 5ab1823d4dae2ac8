// What people see: tables, notices and a progress bar. Colour and progress appear only on a
// terminal. With --csv, standard output carries the CSV alone; with --quiet, only failures show.
#pragma once

#include "harness/cli/command.h"
#include "harness/files/table.h"
#include "support/observer.h"

typedef struct Terminal Terminal;

// Also catches Ctrl-C, which the observer then reports.
Terminal *terminal_new(const Options *options);
void terminal_free(Terminal *terminal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Terminal, terminal_free)

Observer terminal_observer(Terminal *terminal);

// Makes the progress that follows the part [from, to] of one longer task, under this label.
void terminal_stage(Terminal *terminal, const char *label, double from, double to);

// While on, notices wait for the next output, and are dropped if there is none: a refusal of bad
// input is then the only line.
void terminal_defer_notices(Terminal *terminal, bool on);

// Prints "bench: MESSAGE" on standard error: the first when no terminal is open, else the second.
void terminal_print_error(const char *message);
void terminal_error(Terminal *terminal, const char *message);

// A line of the human-readable output; the newline is added. Control characters are made harmless.
void terminal_line(Terminal *terminal, const char *format, ...) G_GNUC_PRINTF(2, 3);

// The same for a line that explains a failure, which --quiet and --csv send to standard error.
void terminal_failure(Terminal *terminal, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Prints a table aligned, under its column names. `columns` is a comma-separated choice of them;
// those that are empty in every row are left out.
void terminal_table(Terminal *terminal, const Table *table, const char *columns);

// Writes the command's main table to standard output, if --csv was given.
bool terminal_csv(Terminal *terminal, const Table *table, GError **error);
