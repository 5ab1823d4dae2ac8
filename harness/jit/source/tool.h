// Runs another compiler as a program. For workers only.
#pragma once

#include "kernels/subject.h"

// Runs it in `folder`, or NULL for the working folder, and gives what it prints. If it fails, the
// error is ERROR_INPUT and holds the line of its log that says why.
char *tool_run(const GPtrArray *words, const char *folder, GError **error);

// Adds the subject's -I and -D options, with absolute paths, and makes the folder of its file the
// last to be searched, by the option `last_include`.
void tool_add_source_options(GPtrArray *words, const Subject *subject, const char *last_include);

// Adds a copy of each word, up to a NULL.
void tool_add(GPtrArray *words, ...) G_GNUC_NULL_TERMINATED;

// The first error in a compiler's log, as one line. The caller frees it.
char *tool_first_error(const char *log);

// Fails, as ERROR_ENVIRONMENT, if fewer bytes than these are free for temporary files.
bool tool_check_room(size_t bytes, GError **error);
