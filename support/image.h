// Facts about the programs and shared libraries that are loaded into this process. Each is named by
// the address of any function in it.
#pragma once

#include <link.h>

// The loader's record of the file. Its l_name is "" for the program itself.
const struct link_map *image_of(const void *code);

// The file's absolute path. The caller frees it.
char *image_path(const void *code);

// The linker's hash of the file in hexadecimal, or "" if it has none. The caller frees it.
char *image_build_id(const void *code);
