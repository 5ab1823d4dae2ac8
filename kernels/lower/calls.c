#include "kernels/lower/calls.h"

#include "kernels/lower/emit.h"

#include <string.h>

static unsigned attribute_kind(const char *name) {
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

static bool is_marked(LLVMValueRef function) {
    return LLVMGetEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                       attribute_kind("noinline"));
}

// Adds a marked function to `needed` once for each place that would call it, were all unmarked
// functions inlined.
static void find_needed(LLVMValueRef function, GPtrArray *needed) {
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef step = LLVMGetFirstInstruction(block); step;
             step = LLVMGetNextInstruction(step)) {
            LLVMValueRef callee = LLVMIsACallInst(step) ? LLVMGetCalledValue(step) : NULL;
            if (!callee || !LLVMIsAFunction(callee))
                continue;
            bool is_new = !g_ptr_array_find(needed, callee, NULL);
            if (is_marked(callee))
                g_ptr_array_add(needed, callee);
            if (is_new)
                find_needed(callee, needed);
        }
}

// The struct that a parameter points to a copy of, or NULL.
static LLVMTypeRef struct_of(LLVMValueRef function, unsigned parameter) {
    LLVMAttributeRef by_value =
        LLVMGetEnumAttributeAtIndex(function, parameter + 1, attribute_kind("byval"));
    return by_value ? LLVMGetTypeAttributeValue(by_value) : NULL;
}

// Gives `from` a body that calls `to`. For each struct that `original` takes, one of the two has
// its address and the other its value.
static void forward(LLVMValueRef from, LLVMValueRef to, LLVMValueRef original) {
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(from));
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, from, ""));
    unsigned count = LLVMCountParams(from);
    g_autofree LLVMValueRef *operands = g_new(LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++) {
        LLVMTypeRef type = struct_of(original, i);
        operands[i] = LLVMGetParam(from, i);
        if (type && to == original) {
            operands[i] = LLVMBuildAlloca(builder, type, "");
            LLVMBuildStore(builder, LLVMGetParam(from, i), operands[i]);
        } else if (type) {
            operands[i] = LLVMBuildLoad2(builder, type, operands[i], "");
        }
    }
    LLVMValueRef result =
        LLVMBuildCall2(builder, LLVMGlobalGetValueType(to), to, operands, count, "");
    LLVMSetInstructionCallConv(result, LLVMGetFunctionCallConv(to));
    LLVMBuildRet(builder, result);
    LLVMDisposeBuilder(builder);
}

// Callers get a small function that loads the structs and calls one that holds the original.
static void call_with_registers(LLVMValueRef function) {
    LLVMModuleRef module = LLVMGetGlobalParent(function);
    LLVMTypeRef type = LLVMGlobalGetValueType(function);
    unsigned count = LLVMCountParams(function);
    g_autofree LLVMTypeRef *parameters = g_new(LLVMTypeRef, count);
    LLVMGetParamTypes(type, parameters);
    for (unsigned i = 0; i < count; i++)
        parameters[i] = struct_of(function, i) ? struct_of(function, i) : parameters[i];
    LLVMValueRef caller = LLVMAddFunction(module, "caller", type);
    LLVMValueRef called = LLVMAddFunction(
        module, "called", LLVMFunctionType(LLVMGetReturnType(type), parameters, count, false));
    LLVMSetFunctionCallConv(caller, LLVMGetFunctionCallConv(function));
    emit_attribute(called, "noinline");
    LLVMReplaceAllUsesWith(function, caller);
    forward(caller, called, function);
    forward(called, function, function);
}

void calls_arrange(LLVMValueRef root) {
    g_autoptr(GPtrArray) needed = g_ptr_array_new();
    find_needed(root, needed);
    while (needed->len > 0) {
        LLVMValueRef function = needed->pdata[0];
        int places = 0;
        while (g_ptr_array_remove(needed, function))
            places++;
        LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                       attribute_kind("noinline"));
        if (places > 1)
            call_with_registers(function);
    }
}
