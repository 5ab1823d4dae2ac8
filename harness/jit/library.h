// Links libdevice, in a worker. Only the functions that are needed are ever read.
#pragma once

#include "harness/jit/ir.h"
#include "kernels/mode.h"

#define LIBRARY_PREFIX "__nv_"

// The library with its functions still unread, or NULL. `role` is what errors call it.
LLVMModuleRef library_read(const Target *target, const char *path, const char *role,
                           GError **error);

// Links what the module needs of such a library, and consumes that.
void library_link(const Target *target, LLVMModuleRef module, LLVMModuleRef library);

// Defines the library functions that the module calls, with their reflect queries answered from the
// mode. The file is not opened if there are none, and `path` may then be NULL.
bool library_resolve(const Target *target, LLVMModuleRef module, const char *path, Mode mode,
                     GError **error);
