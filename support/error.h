// Errors travel up as GError values: one line that names the cause and, where it can, what to do
// next. Only harness/cli/ prints them.
#pragma once

#include <glib.h>
#include <stdbool.h>

// The code of an error is the exit status it leads to.
typedef enum ErrorKind {
    ERROR_FAULT = 1,         // the code under test crashed, or misused its arrays
    ERROR_INPUT = 2,         // bad usage or a bad input file
    ERROR_ENVIRONMENT = 3,   // something is missing, or the device failed
    ERROR_INTERRUPTED = 130, // Ctrl-C
} ErrorKind;

GQuark error_domain(void);

void error_format(GError **error, ErrorKind kind, const char *format, ...) G_GNUC_PRINTF(3, 4);

// Sets the error and is false, so that a function can end with `return error_set(...)`.
#define error_set(...) (error_format(__VA_ARGS__), false)
