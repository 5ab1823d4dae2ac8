#include "harness/jit/source/clang.h"

#include "harness/jit/source/tool.h"
#include "harness/jit/source_file.h"

#include <llvm/Config/llvm-config.h>
#include <string.h>

// The first with opaque pointers, which are all that LLVM still reads.
enum { OLDEST_CLANG = 15 };

// LLVM cannot be sure to read the IR of a newer clang than itself, so that comes last.
static char *find_clang(void) {
    char *path = NULL;
    for (int version = LLVM_VERSION_MAJOR; !path && version >= OLDEST_CLANG; version--) {
        g_autofree char *name = g_strdup_printf("clang-%d", version);
        path = g_find_program_in_path(name);
    }
    return path ? path : g_find_program_in_path("clang");
}

char *clang_compile(const Subject *subject, GError **error) {
    g_autofree char *source = source_file_read_text(subject->path, "--impl", error);
    if (!source)
        return NULL;
    g_autofree char *clang = find_clang();
    if (!clang) {
        error_format(error, ERROR_ENVIRONMENT,
                     "%s is C source, and no clang was found to compile it: install clang-%d",
                     subject->path, LLVM_VERSION_MAJOR);
        return NULL;
    }
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    tool_add(words, clang, "-S", "-emit-llvm", "-o", "-", "-w", "-O2", "-Xclang",
             "-disable-llvm-passes", "-fno-math-errno", "-fno-color-diagnostics", NULL);
    tool_add_source_options(words, subject, "-idirafter");
    tool_add(words, "-x", "c", NULL);
    g_ptr_array_add(words, g_strconcat(*subject->path == '-' ? "./" : "", subject->path, NULL));
    g_autofree char *ir = tool_run(words, NULL, error);
    g_autofree char *mention = g_strconcat("@", subject->symbol, "(", NULL);
    if (ir && subject->symbol && !strstr(ir, mention)) {
        // It may be static or inline, and never called.
        tool_add(words, "-femit-all-decls", NULL);
        g_autofree char *whole = tool_run(words, NULL, NULL);
        if (whole)
            return g_steal_pointer(&whole);
    }
    if (!ir)
        g_prefix_error(error, "clang cannot compile %s: ", subject->path);
    return g_steal_pointer(&ir);
}
