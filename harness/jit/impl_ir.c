// A scalar function in LLVM bitcode or IR, which may have been compiled for any target.
#include "harness/jit/host_math.h"
#include "harness/jit/impl.h"
#include "harness/jit/source_file.h"
#include "kernels/lower/emit.h"
#include "support/worker/worker.h"

#include <llvm-c/Comdat.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/IRReader.h>
#include <string.h>

static LLVMModuleRef parse_text(const Target *target, const char *path, GError **error) {
    g_autofree char *text = source_file_read_text(path, "--impl", error);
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

static LLVMModuleRef read_module(const Target *target, const char *path, GError **error) {
    g_autoptr(GBytes) bytes = source_file_read(path, "--impl", error);
    if (!bytes)
        return NULL;
    worker_blame(ERROR_INPUT, "LLVM %d cannot read --impl %s", LLVM_VERSION_MAJOR, path);
    size_t size;
    const void *contents = g_bytes_get_data(bytes, &size);
    LLVMModuleRef module = source_file_is_bitcode(bytes)
                               ? ir_read_bitcode(target, contents, size, false)
                               : parse_text(target, path, error);
    if (module)
        ir_verify(module);
    return module;
}

static LLVMTypeRef type_of(LLVMContextRef context, const Format *format) {
    if (!format->is_float)
        return LLVMIntTypeInContext(context, (unsigned)format->width);
    if (format->width == 16)
        return format == &format_f16 ? LLVMHalfTypeInContext(context)
                                     : LLVMBFloatTypeInContext(context);
    return format == &format_f32 ? LLVMFloatTypeInContext(context)
                                 : LLVMDoubleTypeInContext(context);
}

// The first of the signatures that the function has, or NULL.
static const ScalarSignature *match(LLVMValueRef function, const GArray *signatures) {
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
    for (guint i = 0; i < signatures->len; i++) {
        const ScalarSignature *signature = &g_array_index(signatures, ScalarSignature, i);
        LLVMTypeRef parameters[MAX_ARGUMENTS + MAX_SCALARS];
        for (int j = 0; j < signature->count; j++)
            parameters[j] = type_of(context, signature->parameter);
        if (LLVMGlobalGetValueType(function) ==
            LLVMFunctionType(type_of(context, signature->result), parameters,
                             (unsigned)signature->count, false))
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
    g_autoptr(GPtrArray) candidates = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *chosen_name = NULL;
    LLVMValueRef chosen = NULL;
    bool exists = false, ambiguous = false;
    FOR_EACH_FUNCTION (function, module) {
        if (LLVMIsDeclaration(function))
            continue;
        g_autofree char *name = impl_source_name(ir_name(function));
        g_ptr_array_add(candidates, describe(function, name));
        bool eligible = subject->symbol ? g_str_equal(name, subject->symbol) ||
                                              g_str_equal(ir_name(function), subject->symbol)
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
    impl_refuse(subject, subject->symbol, exists, candidates, error);
    return NULL;
}

static void define_entry(const Target *target, LLVMModuleRef module, LLVMValueRef function,
                         const ScalarSignature *signature) {
    g_auto(Emitter) emitter = emitter_new(module, (Mode){0}, target->arch);
    LLVMTypeRef wide = emit_bits_type(&emitter, 64), types[MAX_ARGUMENTS + MAX_SCALARS];
    for (int i = 0; i < signature->count; i++)
        types[i] = wide;
    LLVMValueRef entry = emit_function(&emitter, IMPL_ENTRY, wide, types, signature->count);
    LLVMValueRef operands[MAX_ARGUMENTS + MAX_SCALARS];
    for (int i = 0; i < signature->count; i++) {
        Number number = emit_from_bits(&emitter, signature->parameter, LLVMGetParam(entry, i));
        operands[i] = LLVMBuildBitCast(emitter.builder, number.value,
                                       type_of(target->context, signature->parameter), "");
    }
    LLVMValueRef result = LLVMBuildCall2(emitter.builder, LLVMGlobalGetValueType(function),
                                         function, operands, (unsigned)signature->count, "");
    LLVMSetInstructionCallConv(result, LLVMGetFunctionCallConv(function));
    LLVMValueRef bits = emit_bits(&emitter, (Number){result, signature->result});
    LLVMBuildRet(emitter.builder, LLVMBuildZExt(emitter.builder, bits, wide, ""));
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
    LLVMModuleRef own = read_module(target, subject->path, error);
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
