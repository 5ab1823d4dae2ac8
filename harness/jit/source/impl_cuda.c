// A scalar function in CUDA source. NVIDIA's compilers give PTX and not IR, so the function stays a
// call, and its text joins the kernel's after code generation.
#include "harness/jit/source/cuda.h"

#include <string.h>

char *impl_cuda_define(const Target *target, LLVMModuleRef module, const Subject *subject,
                       GError **error) {
    CudaCode code = {0};
    if (!cuda_compile(subject, subject->arch ? subject->arch : target->arch, &code, error))
        return NULL;
    if (code.is_kernel) {
        error_format(error, ERROR_INPUT, "%s has a whole kernel where a scalar function is needed",
                     subject->path);
        return NULL;
    }
    return impl_lower(target, module, subject, &code.signature, error) ? code.ptx : NULL;
}

static char *replace(const char *text, const char *pattern, const char *replacement) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    return g_regex_replace_literal(regex, text, -1, 0, replacement, 0, NULL);
}

// The definition's .version and .target take the place of ours, since its instructions may need
// them.
char *impl_cuda_splice(const char *ptx, const char *definition) {
    const char *rest = strstr(definition, ".address_size");
    g_autofree char *header = g_strndup(definition, (size_t)(rest - definition));
    g_autofree char *renumbered = replace(ptx, "^\\.version .*\\n\\.target .*\\n", header);
    return replace(renumbered, "^\\.extern \\.func[^;]*\\b" IMPL_ENTRY "\\b[^;]*;",
                   strchr(rest, '\n'));
}
