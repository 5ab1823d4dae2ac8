// What people see: text, notices and a progress bar. Colour and progress appear only on a terminal.
// With --csv, standard output carries the CSV alone; with --quiet, only failures show.
#pragma once

#include "harness/report/printer.h"
#include "support/observer.h"

typedef struct Terminal Terminal;

// Also catches Ctrl-C, which the observer then reports.
Terminal *terminal_new(bool quiet, bool csv);
void terminal_free(Terminal *terminal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Terminal, terminal_free)

// Notices wait for the next output, or until the work has lasted a moment. A refusal of bad input
// can then be the only line.
Observer terminal_observer(Terminal *terminal);

// Prints the notices that are waiting.
void terminal_flush(Terminal *terminal);

// Prints to standard output. With --quiet or --csv, only failures are printed, to standard error.
const Printer *terminal_printer(Terminal *terminal);

// Prints "bench: MESSAGE" on standard error: the first when no terminal is open, else the second.
void terminal_print_error(const char *message);
void terminal_error(Terminal *terminal, const char *message);

// Writes the command's main table to standard output, if --csv was given.
bool terminal_csv(Terminal *terminal, const Table *table, GError **error);
