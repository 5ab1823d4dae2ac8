#include "harness/jit/library.h"

#include "harness/jit/arithmetic.h"
#include "harness/jit/source_file.h"
#include "support/worker/worker.h"

LLVMModuleRef library_read(const Target *target, const char *path, const char *role,
                           GError **error) {
    GBytes *bytes = source_file_read_bitcode(path, role, error);
    if (!bytes)
        return NULL;
    worker_blame(ERROR_INPUT, "cannot use %s %s, which may be corrupt", role, path);
    size_t size;
    const void *contents = g_bytes_unref_to_data(bytes, &size);
    return ir_read_bitcode(target, contents, size, true);
}

void library_link(const Target *target, LLVMModuleRef module, LLVMModuleRef library) {
    // The linker takes a function of this linkage only if something calls it.
    FOR_EACH_FUNCTION (function, library)
        if (!LLVMIsDeclaration(function) && LLVMGetLinkage(function) == LLVMExternalLinkage)
            LLVMSetLinkage(function, LLVMLinkOnceODRLinkage);
    ir_retarget(target, library);
    ir_link(module, library);
}

static bool is_wanted(LLVMValueRef function) {
    return LLVMIsDeclaration(function) && LLVMGetFirstUse(function) &&
           g_str_has_prefix(ir_name(function), LIBRARY_PREFIX);
}

static LLVMValueRef first_wanted(LLVMModuleRef module) {
    FOR_EACH_FUNCTION (function, module)
        if (is_wanted(function))
            return function;
    return NULL;
}

static bool check_provides(LLVMModuleRef library, const char *path, LLVMValueRef wanted,
                           GError **error) {
    LLVMValueRef provided = LLVMGetNamedFunction(library, ir_name(wanted));
    if (!provided || LLVMIsDeclaration(provided))
        return error_set(error, ERROR_INPUT, "libdevice %s does not define %s", path,
                         ir_name(wanted));
    if (LLVMGlobalGetValueType(provided) != LLVMGlobalGetValueType(wanted))
        return error_set(error, ERROR_INPUT, "%s is %s in libdevice %s, but is called as %s",
                         ir_name(wanted), LLVMPrintTypeToString(LLVMGlobalGetValueType(provided)),
                         path, LLVMPrintTypeToString(LLVMGlobalGetValueType(wanted)));
    return true;
}

bool library_resolve(const Target *target, LLVMModuleRef module, const char *path, Mode mode,
                     GError **error) {
    if (first_wanted(module)) {
        if (!path)
            return error_set(
                error, ERROR_INPUT,
                "the code needs %s from libdevice, which a case of another library does not get",
                ir_name(first_wanted(module)));
        LLVMModuleRef library = library_read(target, path, "libdevice", error);
        if (!library)
            return false;
        FOR_EACH_FUNCTION (function, module)
            if (is_wanted(function) && !check_provides(library, path, function, error))
                return false;
        library_link(target, module, library);
        ir_verify(module);
    }
    arithmetic_resolve_queries(target, module, mode);
    return true;
}
