#include "harness/jit/compile.h"

#include "harness/jit/arithmetic.h"
#include "harness/jit/half_range.h"
#include "harness/jit/library.h"
#include "harness/jit/nan_guards.h"
#include "harness/jit/opaque.h"
#include "harness/jit/source/impl.h"
#include "kernels/lower/enclose.h"
#include "kernels/lower/enclose_wide.h"
#include "kernels/lower/lower.h"
#include "support/embedded.h"
#include "support/worker/worker.h"

#include <llvm-c/ErrorHandling.h>
#include <string.h>

#define OPTIMISATION "default<O3>"

void compile_prepare(void) {
    LLVMInstallFatalErrorHandler(worker_abandon);
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
}

// From here on, a failure is most likely due to whichever file came from outside.
static void blame_inputs(const JitRequest *request) {
    const Subject *subject = request->subject;
    if (subject && subject->kind != SUBJECT_FORMULA)
        worker_blame(ERROR_INPUT, "cannot compile %s for a GPU", subject->path);
    else if (subject && subject->library)
        worker_blame(ERROR_INPUT, "cannot compile the formula with libdevice %s", subject->library);
    else
        worker_blame(ERROR_ENVIRONMENT, "cannot compile the kernel %s", request->kernels[0]);
}

static LLVMModuleRef link_templates(const Target *target, const JitRequest *request) {
    LLVMModuleRef module = ir_new_module(target);
    for (const char *const *name = request->templates; *name; name++) {
        g_autofree char *path = g_strdup_printf("kernels/device/%s.bc", *name);
        const EmbeddedFile *file = embedded_find(path);
        LLVMModuleRef part =
            ir_read_bitcode(target, file->start, (size_t)(file->end - file->start), false);
        ir_retarget(target, part);
        ir_link(module, part);
    }
    return module;
}

// It is defined as bytes, from which LLVM folds loads of any type.
static bool define_specialization(const Target *target, LLVMModuleRef module,
                                  const JitRequest *request, GError **error) {
    LLVMValueRef declared = LLVMGetNamedGlobal(module, "specialization");
    if (!declared || request->specialization_size == 0)
        return true;
    size_t size =
        LLVMABISizeOfType(LLVMGetModuleDataLayout(module), LLVMGlobalGetValueType(declared));
    if (size != request->specialization_size)
        return error_set(error, ERROR_ENVIRONMENT,
                         "the specialization of %s has %zu bytes, but %zu were given",
                         request->templates[0], size, request->specialization_size);
    LLVMValueRef bytes =
        LLVMConstStringInContext2(target->context, request->specialization, size, true);
    LLVMValueRef defined = LLVMAddGlobal(module, LLVMTypeOf(bytes), "specialized");
    LLVMSetInitializer(defined, bytes);
    LLVMSetGlobalConstant(defined, true);
    LLVMSetAlignment(defined, 16);
    LLVMReplaceAllUsesWith(declared, defined);
    LLVMDeleteGlobal(declared);
    return true;
}

static bool define_stand_in(LLVMModuleRef module, const JitRequest *request, GError **error) {
    if (!request->stand_in)
        return true;
    const Formula *formula = request->stand_in;
    if (LLVMGetNamedFunction(module, "wide_stand_in"))
        return enclose_wide_define(module, formula, error);
    return enclose_define(module, formula, error);
}

static bool mark_kernels(LLVMModuleRef module, const JitRequest *request, GError **error) {
    for (const char *const *name = request->kernels; *name; name++) {
        LLVMValueRef kernel = LLVMGetNamedFunction(module, *name);
        if (!kernel || LLVMIsDeclaration(kernel))
            return error_set(error, ERROR_ENVIRONMENT, "%s has no kernel %s", request->templates[0],
                             *name);
        LLVMSetFunctionCallConv(kernel, LLVMPTXKernelCallConv);
    }
    return true;
}

// Leaves only `kept` visible, and has everything inlined that did not ask not to be.
static void seal(const Target *target, LLVMModuleRef module, const char *const *kept) {
    ir_internalize(module, kept);
    FOR_EACH_FUNCTION (function, module) {
        if (LLVMIsDeclaration(function))
            continue;
        ir_forget_options(function);
        if (!ir_has_attribute(function, "noinline"))
            emit_attribute(function, "alwaysinline");
    }
    opaque_hide(target, module);
}

// The templates and the stand-in, with their own copy of the library, in the default mode.
static LLVMModuleRef build_frame(const Target *target, const JitRequest *request, GError **error) {
    LLVMModuleRef module = link_templates(target, request);
    if (!define_specialization(target, module, request, error) ||
        !define_stand_in(module, request, error) || !mark_kernels(module, request, error))
        return NULL;
    ir_internalize(module, request->kernels);
    ir_run_passes(target, module, "globaldce");
    const char *library = request->library;
    if (!library && request->subject)
        library = request->subject->library;
    if (!library_resolve(target, module, library, (Mode){0}, error))
        return NULL;
    seal(target, module, request->kernels);
    return module;
}

// `foreign` gets the PTX of a subject that does not come as IR.
static bool define_subject(const Target *target, LLVMModuleRef module, const Subject *subject,
                           char **foreign, GError **error) {
    if (subject->kind == SUBJECT_FORMULA)
        return lower_formula(module, subject, target->arch, error);
    if (subject->kind == SUBJECT_IR)
        return impl_ir_define(target, module, subject, error);
    *foreign = impl_cuda_define(target, module, subject, error);
    return *foreign != NULL;
}

static void set_inlined(LLVMValueRef function, bool inlined) {
    ir_remove_attribute(function, inlined ? "noinline" : "alwaysinline");
    emit_attribute(function, inlined ? "alwaysinline" : "noinline");
}

static void apply_mode(const Target *target, LLVMModuleRef module, Mode mode) {
    if (mode.ftz)
        arithmetic_flush(module);
    // The library writes some constants as quotients, which are exact in every mode.
    ir_run_passes(target, module, "function(sroa,instsimplify,simplifycfg)");
    if (mode.approx_div)
        arithmetic_approximate_divisions(target, module, mode);
    ir_run_passes(target, module, "always-inline");
    half_range_apply(module);
    if (mode.fmad) {
        ir_run_passes(target, module, OPTIMISATION);
        arithmetic_contract(target, module);
    }
}

// The subject with the library under test. Its body gets its mode while it is still one function,
// so that every copy of it in every kernel computes the same bits.
static LLVMModuleRef build_subject(const Target *target, const JitRequest *request, char **foreign,
                                   GError **error) {
    const Subject *subject = request->subject;
    LLVMModuleRef module = ir_new_module(target);
    if (!define_subject(target, module, subject, foreign, error) ||
        !library_resolve(target, module, subject->library, subject->mode, error))
        return NULL;
    blame_inputs(request);
    seal(target, module, (const char *const[]){"subject", "subject_pair", LOWER_BODY, NULL});
    LLVMValueRef body = LLVMGetNamedFunction(module, LOWER_BODY);
    set_inlined(body, false);
    apply_mode(target, module, subject->mode);
    // Inlining into a function that does not flush would silently stop the flushing.
    set_inlined(body, !(subject->mode.ftz && request->template_computes));
    return module;
}

static bool add_subject(const Target *target, LLVMModuleRef module, const JitRequest *request,
                        char **foreign, GError **error) {
    if (!request->subject)
        return true;
    LLVMModuleRef subject = build_subject(target, request, foreign, error);
    if (!subject)
        return false;
    if (request->subject->mode.ftz && !request->template_computes)
        arithmetic_flush(module);
    ir_link(module, subject);
    ir_internalize(module, request->kernels);
    return true;
}

static bool check_defined(LLVMValueRef global, GError **error) {
    if (!LLVMIsDeclaration(global) || !LLVMGetFirstUse(global) ||
        g_str_equal(ir_name(global), IMPL_ENTRY) ||
        (LLVMIsAFunction(global) && LLVMGetIntrinsicID(global)))
        return true;
    return error_set(error, ERROR_INPUT,
                     "the code uses %s, which neither it, libdevice nor LLVM defines",
                     ir_name(global));
}

static bool check_resolved(LLVMModuleRef module, GError **error) {
    FOR_EACH_FUNCTION (function, module)
        if (!check_defined(function, error))
            return false;
    FOR_EACH_GLOBAL (global, module)
        if (!check_defined(global, error))
            return false;
    return true;
}

// LLVM gives the oldest PTX version that has the architecture, so that old drivers load it. Only on
// sm_75 are there instructions that came later: tanh, and ex2 on f16.
static LLVMTargetMachineRef choose_machine(const Target *target, LLVMModuleRef module) {
    FOR_EACH_FUNCTION (function, module)
        if (target->arch == 75 && (strstr(ir_name(function), "tanh.approx") ||
                                   strstr(ir_name(function), "ex2.approx.f16")))
            return ir_machine(target->arch, "+ptx70");
    return target->machine;
}

static char *emit_ptx(LLVMTargetMachineRef machine, LLVMModuleRef module) {
    char *message;
    LLVMMemoryBufferRef buffer;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMAssemblyFile, &message, &buffer))
        worker_abandon(message);
    return g_strndup(LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
}

char *compile_request(const JitRequest *request, GError **error) {
    int arch = request->subject && request->subject->arch ? request->subject->arch : request->arch;
    if (!jit_target_arch(arch)) {
        error_format(error, ERROR_INPUT, "sm_%d is not supported: the oldest is sm_50", arch);
        return NULL;
    }
    blame_inputs(request);
    Target target = ir_target(jit_target_arch(arch));
    g_autofree char *foreign = NULL;
    LLVMModuleRef module = build_frame(&target, request, error);
    blame_inputs(request);
    if (!module || !add_subject(&target, module, request, &foreign, error))
        return NULL;
    ir_run_passes(&target, module, OPTIMISATION);
    nan_guards_simplify(&target, module);
    LLVMTargetMachineRef machine = choose_machine(&target, module);
    opaque_reveal(&target, module);
    if (!check_resolved(module, error))
        return NULL;
    if (request->as_ir)
        return LLVMPrintModuleToString(module);
    char *ptx = arithmetic_pin_rounding(emit_ptx(machine, module));
    return foreign ? impl_cuda_splice(ptx, foreign) : ptx;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

char *compile_list_symbols(const char *library, GError **error) {
    Target target = ir_target(jit_target_arch(G_MAXINT));
    LLVMModuleRef module = library_read(&target, library, "the library", error);
    if (!module)
        return NULL;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH_FUNCTION (function, module)
        if (!LLVMIsDeclaration(function) && LLVMGetLinkage(function) != LLVMInternalLinkage &&
            LLVMGetLinkage(function) != LLVMPrivateLinkage)
            g_ptr_array_add(names, (char *)ir_name(function));
    g_ptr_array_sort(names, compare_names);
    g_ptr_array_add(names, NULL);
    return g_strjoinv("\n", (char **)names->pdata);
}
