// Finds and reads the files that the JIT compiles, and checks as much as can be checked without
// LLVM.
#pragma once

#include "support/error.h"

// `role` is what the errors call the file, such as "libdevice". A file that is missing, empty, not
// a plain file or larger than 64 MiB is ERROR_INPUT. A zero byte follows the contents.
GBytes *source_file_read(const char *path, const char *role, GError **error);

// The same for a file that must be LLVM bitcode, and whole.
GBytes *source_file_read_bitcode(const char *path, const char *role, GError **error);

// Whether it starts as bitcode does.
bool source_file_is_bitcode(GBytes *bytes);

// The same for a file that must be text. It loses its byte order mark and its lines end in LF, so
// that it is the same code in every checkout. The caller frees it.
char *source_file_read_text(const char *path, const char *role, GError **error);

// What a file is, by the ending of its name.
bool source_file_is_c(const char *path);
bool source_file_is_cuda(const char *path);

// The match with the highest version in its path, or NULL. Only `layout` is a glob pattern. The
// caller frees it.
char *source_file_find(const char *folder, const char *layout);
