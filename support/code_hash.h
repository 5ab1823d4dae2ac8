// What the column ptx_sha256 holds for the text that stands for a function's code.
//
// Some code is known only in part: an OpenCL platform can be rebuilt under the same version, and a
// library may read files. Another hash then shows a change, but an equal one proves nothing.
#pragma once

#include <stdbool.h>

// The last line of such code.
#define PARTIAL_CODE "// and more that is not known\n"

// The caller frees it.
char *code_hash(const char *code);

// Whether code with this hash always gives the same results. "" is the hash of unknown code.
bool code_hash_is_whole(const char *hash);
