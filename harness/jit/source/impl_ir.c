// A scalar function in C, or in LLVM bitcode or IR, which may have been compiled for any target.
#include "harness/jit/library.h"
#include "harness/jit/source/clang.h"
#include "harness/jit/source/cxx_name.h"
#include "harness/jit/source/host_math.h"
#include "harness/jit/source/impl.h"
#include "harness/jit/source_file.h"
#include "kernels/lower/emit.h"
#include "support/worker/worker.h"

#include <llvm-c/Comdat.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/IRReader.h>
#include <string.h>

// Bitcode that is larger than this takes longer to read whole than to compile.
enum { LIBRARY_BYTES = 256 << 10 };

static LLVMModuleRef parse_text(const Target *target, const Subject *subject, GError **error) {
    g_autofree char *text = source_file_is_c(subject->path)
                                ? clang_compile(subject, error)
                                : source_file_read_text(subject->path, "--impl", error);
    if (!text)
        return NULL;
    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRangeCopy(text, strlen(text), "line");
    LLVMModuleRef module;
    char *message;
    if (LLVMParseIRInContext(target->context, buffer, &module, &message))
        worker_abandon(message);
    return module;
}

// Of a whole library, only the function with exactly this symbol and what it calls are read. NULL
// if it exports none.
static LLVMModuleRef read_part(const Target *target, const Subject *subject) {
    LLVMModuleRef library = library_read(target, subject->path, "--impl", NULL);
    LLVMValueRef function = library ? LLVMGetNamedFunction(library, subject->symbol) : NULL;
    if (!function || LLVMIsDeclaration(function) ||
        LLVMGetLinkage(function) == LLVMInternalLinkage ||
        LLVMGetLinkage(function) == LLVMPrivateLinkage)
        return NULL;
    LLVMModuleRef module = ir_new_module(target);
    LLVMAddFunction(module, subject->symbol, LLVMGlobalGetValueType(function));
    library_link(target, module, library);
    return module;
}

static LLVMModuleRef read_module(const Target *target, const Subject *subject, GError **error) {
    const char *path = subject->path;
    g_autoptr(GBytes) bytes = source_file_read(path, "--impl", error);
    if (!bytes)
        return NULL;
    LLVMModuleRef module = subject->symbol && g_bytes_get_size(bytes) > LIBRARY_BYTES
                               ? read_part(target, subject)
                               : NULL;
    worker_blame(ERROR_INPUT, "LLVM %d cannot read --impl %s", LLVM_VERSION_MAJOR, path);
    size_t size;
    const void *contents = g_bytes_get_data(bytes, &size);
    if (!module)
        module = source_file_is_bitcode(bytes) ? ir_read_bitcode(target, contents, size, false)
                                               : parse_text(target, subject, error);
    if (module)
        ir_verify(module);
    return module;
}

static LLVMTypeRef type_of(LLVMContextRef context, const Format *format) {
    if (!format->is_float || format->width <= 8)
        return LLVMIntTypeInContext(context, 8 * (unsigned)format_bytes(format));
    if (format->width == 16)
        return format == &format_f16 ? LLVMHalfTypeInContext(context)
                                     : LLVMBFloatTypeInContext(context);
    return format == &format_f32 ? LLVMFloatTypeInContext(context)
                                 : LLVMDoubleTypeInContext(context);
}

static LLVMTypeRef function_type(LLVMContextRef context, const ScalarSignature *signature) {
    LLVMTypeRef parameters[IMPL_MAX_PARAMETERS + MAX_OUTPUTS];
    unsigned count = 0;
    for (int i = 0; i < signature->taken; i++)
        parameters[count++] = type_of(context, signature->parameters[i]);
    for (int i = signature->returns_first; i < signature->result_count; i++)
        parameters[count++] = LLVMPointerTypeInContext(context, 0);
    return LLVMFunctionType(signature->returns_first ? type_of(context, signature->results[0])
                                                     : LLVMVoidTypeInContext(context),
                            parameters, count, false);
}

// Whether each store through a pointer has the size of `type`. Code that is not optimised keeps the
// pointer in a variable, whose loads are followed `depth` times.
static bool stores_type(LLVMValueRef pointer, LLVMTypeRef type, int depth) {
    LLVMTargetDataRef layout = LLVMCreateTargetData("");
    bool fits = true;
    for (LLVMUseRef use = LLVMGetFirstUse(pointer); fits && use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!LLVMIsAStoreInst(user))
            continue;
        LLVMValueRef value = LLVMGetOperand(user, 0), place = LLVMGetOperand(user, 1);
        if (place == pointer)
            fits =
                LLVMStoreSizeOfType(layout, LLVMTypeOf(value)) == LLVMStoreSizeOfType(layout, type);
        for (LLVMUseRef copy = LLVMGetFirstUse(place);
             fits && depth > 0 && value == pointer && copy; copy = LLVMGetNextUse(copy))
            fits = !LLVMIsALoadInst(LLVMGetUser(copy)) ||
                   stores_type(LLVMGetUser(copy), type, depth - 1);
    }
    LLVMDisposeTargetData(layout);
    return fits;
}

// A pointer in IR has no type, so the stores through it tell a `float *` from a `_Float16 *`.
static bool stores_fit(LLVMValueRef function, const ScalarSignature *signature) {
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
    unsigned parameter = (unsigned)signature->taken;
    for (int i = signature->returns_first; i < signature->result_count; i++)
        if (!stores_type(LLVMGetParam(function, parameter++),
                         type_of(context, signature->results[i]), 1))
            return false;
    return true;
}

// The first of the signatures that the function has, or NULL.
static const ScalarSignature *match(LLVMValueRef function, const GArray *signatures) {
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
    for (guint i = 0; i < signatures->len; i++) {
        const ScalarSignature *signature = &g_array_index(signatures, ScalarSignature, i);
        if (LLVMGlobalGetValueType(function) == function_type(context, signature) &&
            stores_fit(function, signature))
            return signature;
    }
    return NULL;
}

// Such as "float mine(float, i32)".
static char *describe(LLVMValueRef function, const char *name) {
    LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(function));
    GString *text = g_string_new(LLVMPrintTypeToString(result));
    g_string_append_printf(text, " %s(", name);
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "",
                               LLVMPrintTypeToString(LLVMTypeOf(LLVMGetParam(function, i))));
    return g_string_free(g_string_append_c(text, ')'), FALSE);
}

// Without a symbol, it is the only exported function that fits. Of overloads, the most direct wins.
static LLVMValueRef choose(LLVMModuleRef module, const Subject *subject, const GArray *signatures,
                           GError **error) {
    g_autoptr(GPtrArray) listed = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *chosen_name = NULL;
    LLVMValueRef chosen = NULL;
    bool exists = false, ambiguous = false;
    FOR_EACH_FUNCTION (function, module) {
        if (LLVMIsDeclaration(function))
            continue;
        g_autofree char *name = cxx_name(ir_name(function));
        // The C library's headers define inline functions of their own.
        if (!g_str_has_prefix(name, "__") || LLVMGetLinkage(function) == LLVMExternalLinkage)
            g_ptr_array_add(listed, describe(function, name));
        bool eligible = subject->symbol
                            ? cxx_name_fit(ir_name(function), subject->symbol) != FIT_NONE
                            : LLVMGetLinkage(function) == LLVMExternalLinkage;
        exists |= eligible;
        if (!eligible || !match(function, signatures))
            continue;
        ambiguous |= chosen && !g_str_equal(name, chosen_name);
        if (!chosen || match(function, signatures) < match(chosen, signatures))
            chosen = function;
        if (!chosen_name)
            chosen_name = g_steal_pointer(&name);
    }
    if (chosen && !ambiguous)
        return chosen;
    g_autofree char *list = cxx_name_list(listed);
    impl_refuse(subject, subject->symbol, exists, list, error);
    return NULL;
}

static LLVMValueRef entry_argument(const Lowerer *lowerer, LLVMValueRef bits,
                                   const Format *format) {
    LLVMTypeRef storage = emit_bits_type(lowerer, 8 * (int)format_bytes(format));
    return LLVMBuildBitCast(lowerer->builder, LLVMBuildTrunc(lowerer->builder, bits, storage, ""),
                            type_of(lowerer->context, format), "");
}

// Each result passes through a variable, which starts as all ones in case it is never written.
static void define_entry(const Target *target, LLVMModuleRef module, LLVMValueRef function,
                         const ScalarSignature *signature) {
    g_auto(Lowerer) lowerer = lowerer_new(module, (Mode){0}, target->arch);
    LLVMBuilderRef builder = lowerer.builder;
    LLVMTypeRef wide = emit_bits_type(&lowerer, 64), types[IMPL_MAX_PARAMETERS];
    for (int i = 0; i < signature->parameter_count; i++)
        types[i] = wide;
    LLVMTypeRef result_type = impl_entry_result(target->context, signature);
    LLVMValueRef entry =
        emit_function(&lowerer, IMPL_ENTRY, result_type, types, signature->parameter_count);
    LLVMValueRef operands[IMPL_MAX_PARAMETERS + MAX_OUTPUTS], variables[MAX_OUTPUTS] = {0};
    unsigned count = 0;
    for (int i = 0; i < signature->taken; i++)
        operands[count++] =
            entry_argument(&lowerer, LLVMGetParam(entry, i), signature->parameters[i]);
    for (int i = 0; i < signature->result_count; i++) {
        variables[i] = LLVMBuildAlloca(builder, wide, "");
        LLVMBuildStore(builder, LLVMConstAllOnes(wide), variables[i]);
        if (i >= signature->returns_first)
            operands[count++] = variables[i];
    }
    LLVMValueRef call =
        LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function, operands, count, "");
    LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
    if (signature->returns_first)
        LLVMBuildStore(builder, call, variables[0]);
    LLVMValueRef all = LLVMGetPoison(result_type);
    for (int i = 0; i < signature->result_count; i++) {
        LLVMTypeRef storage =
            emit_bits_type(&lowerer, 8 * (int)format_bytes(signature->results[i]));
        LLVMValueRef bits =
            LLVMBuildZExt(builder, LLVMBuildLoad2(builder, storage, variables[i], ""), wide, "");
        all = signature->result_count == 1 ? bits : LLVMBuildInsertValue(builder, all, bits, i, "");
    }
    LLVMBuildRet(builder, all);
}

// Drops what a build for another target or for debugging left behind, and all that is not needed.
static void adapt(const Target *target, LLVMModuleRef module) {
    LLVMStripModuleDebugInfo(module);
    ir_retarget(target, module);
    static const char *const keepers[] = {"llvm.used", "llvm.compiler.used"};
    for (size_t i = 0; i < G_N_ELEMENTS(keepers); i++)
        if (LLVMGetNamedGlobal(module, keepers[i]))
            LLVMDeleteGlobal(LLVMGetNamedGlobal(module, keepers[i]));
    static const char *const unwanted[] = {"optnone", "noinline", "ssp", "sspstrong", "sspreq"};
    FOR_EACH_FUNCTION (function, module) {
        LLVMSetComdat(function, NULL);
        for (size_t i = 0; i < G_N_ELEMENTS(unwanted); i++)
            ir_remove_attribute(function, unwanted[i]);
    }
    FOR_EACH_GLOBAL (global, module)
        LLVMSetComdat(global, NULL);
    ir_internalize(module, (const char *const[]){IMPL_ENTRY, NULL});
    ir_run_passes(target, module, "globaldce,function(scalarizer)");
}

bool impl_ir_define(const Target *target, LLVMModuleRef module, const Subject *subject,
                    GError **error) {
    LLVMModuleRef own = read_module(target, subject, error);
    if (!own)
        return false;
    g_autoptr(GArray) signatures = impl_signatures(subject);
    LLVMValueRef function = choose(own, subject, signatures, error);
    if (!function)
        return false;
    const ScalarSignature *signature = match(function, signatures);
    define_entry(target, own, function, signature);
    adapt(target, own);
    if (!impl_lower(target, module, subject, signature, error))
        return false;
    ir_link(module, own);
    return host_math_redirect(target, module, subject, error);
}
