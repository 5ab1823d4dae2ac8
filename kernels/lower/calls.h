// Decides which functions of a template stay calls, and makes those calls cheap.
#pragma once

#include <llvm-c/Core.h>

// Of the functions marked noinline that `root` reaches, inlines each that is needed in one place
// only. The others then take their structs in registers, not through memory as C compiles them.
void calls_arrange(LLVMValueRef root);
