#include "harness/device/cpu/machine_code.h"

#include "harness/device/cpu/routines.h"
#include "support/worker/worker.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Core.h>
#include <llvm-c/ErrorHandling.h>
#include <llvm-c/Transforms/PassBuilder.h>

// PTX is already optimised. These passes only clear away what the translation adds.
static const char PASSES[] = "always-inline,globaldce,"
                             "function(sroa,sccp,simplifycfg,early-cse,"
                             "instcombine<no-verify-fixpoint>,simplifycfg,adce)";

// The time that LLVM takes to optimise grows with the square of a kernel's size. A large kernel is
// compiled as it stands, and then keeps most of its values on the stack.
static const char LARGE_PASSES[] = "always-inline,globaldce";
enum { LARGE_INSTRUCTIONS = 40000, STACK_BYTES_PER_INSTRUCTION = 128 };

static void handle_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *context G_GNUC_UNUSED) {
    if (LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError)
        worker_abandon(LLVMGetDiagInfoDescription(diagnostic));
}

static LLVMModuleRef read_module(GVariant *bitcode) {
    LLVMContextRef context = LLVMContextCreate();
    LLVMContextSetDiscardValueNames(context, true);
    LLVMContextSetDiagnosticHandler(context, handle_diagnostic, NULL);
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(
        g_variant_get_data(bitcode), g_variant_get_size(bitcode), "kernel", false);
    LLVMModuleRef module;
    char *message = NULL;
    if (LLVMParseBitcodeInContext2(context, buffer, &module) ||
        LLVMVerifyModule(module, LLVMReturnStatusAction, &message))
        worker_abandon(message ? message : "LLVM cannot read the translation");
    LLVMDisposeMessage(message);
    LLVMDisposeMemoryBuffer(buffer);
    return module;
}

static size_t count_instructions(LLVMModuleRef module) {
    size_t count = 0;
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function))
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
             block = LLVMGetNextBasicBlock(block))
            for (LLVMValueRef at = LLVMGetFirstInstruction(block); at;
                 at = LLVMGetNextInstruction(at))
                count++;
    return count;
}

static void optimize(LLVMModuleRef module, const char *passes, LLVMTargetMachineRef machine) {
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef failure = LLVMRunPasses(module, passes, machine, options);
    if (failure)
        worker_abandon(LLVMGetErrorMessage(failure));
    LLVMDisposePassBuilderOptions(options);
}

static GVariant *generate(LLVMModuleRef module, LLVMTargetMachineRef machine) {
    char *message;
    LLVMMemoryBufferRef buffer;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile, &message, &buffer))
        worker_abandon(message);
    GVariant *object = g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, LLVMGetBufferStart(buffer),
                                                 LLVMGetBufferSize(buffer), 1);
    LLVMDisposeMemoryBuffer(buffer);
    return object;
}

// Once for the life of the worker.
static const Routines *prepare_worker(void) {
    static const Routines *routines;
    if (routines)
        return routines;
    LLVMInstallFatalErrorHandler(worker_abandon);
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    GError *error = NULL;
    routines = routines_new(&error);
    if (!routines)
        worker_abandon(error->message);
    return routines;
}

GVariant *machine_code_task(GVariant *request, GError **error) {
    worker_blame(ERROR_ENVIRONMENT, "the CPU device cannot compile");
    const Routines *routines = prepare_worker();
    const char *triple, *processor, *features;
    g_autoptr(GVariant) bitcode = NULL;
    g_variant_get(request, MACHINE_CODE_REQUEST, &triple, &processor, &features, &bitcode);
    LLVMTargetRef target;
    char *message;
    if (LLVMGetTargetFromTriple(triple, &target, &message))
        worker_abandon(message);

    LLVMModuleRef module = read_module(bitcode);
    bool is_large = count_instructions(module) > LARGE_INSTRUCTIONS;
    LLVMTargetMachineRef machine = LLVMCreateTargetMachine(
        target, triple, processor, features, is_large ? LLVMCodeGenLevelNone : LLVMCodeGenLevelLess,
        LLVMRelocPIC, LLVMCodeModelSmall);
    GVariant *result = NULL;
    if (routines_link(routines, module, error)) {
        optimize(module, is_large ? LARGE_PASSES : PASSES, machine);
        guint64 stack_bytes =
            is_large ? count_instructions(module) * STACK_BYTES_PER_INSTRUCTION : 0;
        result = g_variant_new(MACHINE_CODE_RESULT, stack_bytes, generate(module, machine));
    }
    LLVMDisposeTargetMachine(machine);
    LLVMContextDispose(LLVMGetModuleContext(module));
    return result;
}
