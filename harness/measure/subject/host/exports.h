// The functions that a shared library defines, read from the file without running any of it.
#pragma once

#include "support/error.h"

// Whether the name ends in .so, with or without a version after it.
bool exports_is_shared_library(const char *path);

// Their names, sorted. The caller frees them with g_strfreev.
char **exports_read(const char *path, GError **error);

// The same for the symbols that it takes from other libraries.
char **exports_read_imports(const char *path, GError **error);
