// Turns a translated kernel into an object file. This is the part of the CPU device's compiler in
// which LLVM may abort or take long, so it runs in a worker.
#pragma once

#include "support/error.h"

// (the target triple, the processor, its features, the module as bitcode)
#define MACHINE_CODE_REQUEST "(&s&s&s@ay)"
// (the bytes of stack that the code needs, or 0 where any thread's will do; the object file)
#define MACHINE_CODE_RESULT "(t@ay)"

// A WorkerTask. It frees all that it allocates, so one worker may run it many times.
GVariant *machine_code_task(GVariant *request, GError **error);
