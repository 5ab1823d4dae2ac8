// The work of a JIT worker. All of it runs in a process that ends with its one task, so modules and
// contexts are not taken apart again, which would only add to the wait.
#pragma once

#include "harness/jit/jit.h"

// Sets LLVM up, before either of the others.
void compile_prepare(void);

char *compile_request(const JitRequest *request, GError **error);

// The library's exported functions, sorted, one a line.
char *compile_list_symbols(const char *library, GError **error);
