// Plain text for people: lines and aligned tables, handed to whoever shows or keeps them. Control
// characters in what is printed are spelled out, so a user's text cannot steer a terminal.
#pragma once

#include "harness/files/table.h"

typedef struct Printer {
    // Takes whole lines. Those that explain a failure are wanted even where others are not.
    void (*write)(void *context, const char *lines, bool is_failure);
    void *context;
    bool colour;
} Printer;

// A printer that appends to a string.
Printer printer_to_string(GString *text);

// The newline is added.
void printer_line(const Printer *printer, const char *format, ...) G_GNUC_PRINTF(2, 3);
void printer_failure(const Printer *printer, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Prints a table under its column names. `columns` is a comma-separated choice of them; those that
// are empty in every row are left out.
void printer_table(const Printer *printer, const Table *table, const char *columns);

// Valid UTF-8 in which every control character but those `kept` is spelled out. The caller frees
// it.
char *harmless_text(const char *text, const char *kept);
