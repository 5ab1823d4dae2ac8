#include "harness/jit/ir.h"

#include "support/worker/worker.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

#define TRIPLE "nvptx64-nvidia-cuda"

static void handle_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *context G_GNUC_UNUSED) {
    if (LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError)
        worker_abandon(LLVMGetDiagInfoDescription(diagnostic));
}

LLVMTargetMachineRef ir_machine(int arch, const char *features) {
    LLVMTargetRef nvptx;
    char *message;
    if (LLVMGetTargetFromTriple(TRIPLE, &nvptx, &message))
        worker_abandon(message);
    g_autofree char *processor = g_strdup_printf("sm_%d", arch);
    return LLVMCreateTargetMachine(nvptx, TRIPLE, processor, features, LLVMCodeGenLevelDefault,
                                   LLVMRelocDefault, LLVMCodeModelDefault);
}

Target ir_target(int arch) {
    Target target = {LLVMContextCreate(), ir_machine(arch, ""), arch};
    LLVMContextSetDiagnosticHandler(target.context, handle_diagnostic, NULL);
    return target;
}

void ir_retarget(const Target *target, LLVMModuleRef module) {
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(target->machine);
    LLVMSetModuleDataLayout(module, layout);
    LLVMDisposeTargetData(layout);
    LLVMSetTarget(module, TRIPLE);
}

LLVMModuleRef ir_new_module(const Target *target) {
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext("ulpbench", target->context);
    ir_retarget(target, module);
    return module;
}

LLVMModuleRef ir_read_bitcode(const Target *target, const void *bytes, size_t size, bool lazily) {
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(bytes, size, "", false);
    LLVMModuleRef module;
    if (lazily ? LLVMGetBitcodeModuleInContext2(target->context, buffer, &module)
               : LLVMParseBitcodeInContext2(target->context, buffer, &module))
        worker_abandon("LLVM cannot read it");
    return module;
}

void ir_link(LLVMModuleRef destination, LLVMModuleRef source) {
    if (LLVMLinkModules2(destination, source))
        worker_abandon("LLVM cannot link it");
}

void ir_verify(LLVMModuleRef module) {
    char *message;
    if (LLVMVerifyModule(module, LLVMReturnStatusAction, &message))
        worker_abandon(message);
    LLVMDisposeMessage(message);
}

// The vectorisers are off: a thread has no vector arithmetic, and loads and stores are combined
// later, by the code generator.
void ir_run_passes(const Target *target, LLVMModuleRef module, const char *passes) {
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMPassBuilderOptionsSetLoopVectorization(options, false);
    LLVMPassBuilderOptionsSetLoopInterleaving(options, false);
    LLVMPassBuilderOptionsSetSLPVectorization(options, false);
    LLVMErrorRef failure = LLVMRunPasses(module, passes, target->machine, options);
    if (failure)
        worker_abandon(LLVMGetErrorMessage(failure));
    LLVMDisposePassBuilderOptions(options);
}

static void internalize(LLVMValueRef global, const char *const *kept) {
    if (LLVMIsDeclaration(global) || g_str_has_prefix(ir_name(global), "llvm.") ||
        g_strv_contains(kept, ir_name(global)))
        return;
    LLVMSetVisibility(global, LLVMDefaultVisibility);
    LLVMSetLinkage(global, LLVMInternalLinkage);
}

void ir_internalize(LLVMModuleRef module, const char *const *kept) {
    FOR_EACH_FUNCTION (function, module)
        internalize(function, kept);
    FOR_EACH_GLOBAL (global, module)
        internalize(global, kept);
}

// All such options are string attributes.
void ir_forget_options(LLVMValueRef function) {
    unsigned count = LLVMGetAttributeCountAtIndex(function, LLVMAttributeFunctionIndex);
    g_autofree LLVMAttributeRef *attributes = g_new(LLVMAttributeRef, count + 1);
    LLVMGetAttributesAtIndex(function, LLVMAttributeFunctionIndex, attributes);
    for (unsigned i = 0; i < count; i++) {
        if (!LLVMIsStringAttribute(attributes[i]))
            continue;
        unsigned length;
        const char *key = LLVMGetStringAttributeKind(attributes[i], &length);
        LLVMRemoveStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, key, length);
    }
}

static unsigned attribute_kind(const char *name) {
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

bool ir_has_attribute(LLVMValueRef function, const char *name) {
    return LLVMGetEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute_kind(name));
}

void ir_remove_attribute(LLVMValueRef function, const char *name) {
    LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute_kind(name));
}

const char *ir_name(LLVMValueRef value) {
    size_t length;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
}

void ir_rename(LLVMValueRef function, const char *name) {
    LLVMValueRef existing = LLVMGetNamedFunction(LLVMGetGlobalParent(function), name);
    if (existing)
        LLVMReplaceAllUsesWith(function, existing);
    else
        LLVMSetValueName2(function, name, strlen(name));
}

const char *ir_callee_name(LLVMValueRef instruction) {
    if (!LLVMIsACallInst(instruction) || !LLVMIsAFunction(LLVMGetCalledValue(instruction)))
        return "";
    return ir_name(LLVMGetCalledValue(instruction));
}

GPtrArray *ir_instructions(LLVMModuleRef module) {
    GPtrArray *instructions = g_ptr_array_new();
    FOR_EACH_FUNCTION (function, module)
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
             block = LLVMGetNextBasicBlock(block))
            for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); instruction;
                 instruction = LLVMGetNextInstruction(instruction))
                g_ptr_array_add(instructions, instruction);
    return instructions;
}

void ir_replace(LLVMValueRef instruction, LLVMValueRef value) {
    LLVMReplaceAllUsesWith(instruction, value);
    LLVMInstructionEraseFromParent(instruction);
}
