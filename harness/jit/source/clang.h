// Compiles a user's C file to LLVM IR with the clang that is installed. For workers only.
#pragma once

#include "kernels/subject.h"

// The IR as text, not yet optimised: that waits until its mathematics has gone to libdevice.
char *clang_compile(const Subject *subject, GError **error);
