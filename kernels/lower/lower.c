#include "kernels/lower/lower.h"

enum { BODY_PARAMETERS = MAX_OPERANDS + MAX_SCALARS };

// The body returns its result before the last conversion, so that a pair can share that.
typedef struct Body {
    LLVMValueRef function;
    const Format *format;
} Body;

// The format of the result is known only once it has been emitted, so the body returns its bits in
// a 64-bit integer.
static bool define_body(const Emitter *emitter, const Subject *subject, BodyEmitter *emit_body,
                        const void *context, Body *body, GError **error) {
    LLVMTypeRef wide = emit_bits_type(emitter, 64), types[BODY_PARAMETERS];
    for (int i = 0; i < BODY_PARAMETERS; i++)
        types[i] = emit_type(emitter, subject->input);
    body->function = emit_function(emitter, LOWER_BODY, wide, types, BODY_PARAMETERS);
    BodyInputs inputs;
    for (unsigned i = 0; i < BODY_PARAMETERS; i++) {
        Number *input = i < MAX_OPERANDS ? &inputs.arguments[i] : &inputs.scalars[i - MAX_OPERANDS];
        *input = (Number){LLVMGetParam(body->function, i), subject->input};
    }
    Number result;
    if (!emit_body(emitter, subject, &inputs, context, &result, error))
        return false;
    body->format = result.format;
    if (result.format->is_float != subject->output->is_float)
        return error_set(error, ERROR_INPUT,
                         "the result is %s, which cannot be converted to %s: --out-dtype converts "
                         "floats to floats, and integers to integers",
                         result.format->is_float ? "a float" : "an integer", subject->output->name);
    LLVMBuildRet(emitter->builder,
                 LLVMBuildZExt(emitter->builder, emit_bits(emitter, result), wide, ""));
    return true;
}

// Starts subject() or subject_pair(), whose arguments and result are `width` bits wide.
static LLVMValueRef begin_entry(const Emitter *emitter, const char *name, int width) {
    LLVMTypeRef bits = emit_bits_type(emitter, width);
    LLVMTypeRef types[] = {bits, bits, bits, LLVMPointerTypeInContext(emitter->context, 0)};
    return emit_function(emitter, name, bits, types, G_N_ELEMENTS(types));
}

// Calls the body on the arguments that start at bit `shift` of an entry's parameters.
static Number call_body(const Emitter *emitter, const Subject *subject, const Body *body,
                        LLVMValueRef entry, unsigned shift) {
    LLVMBuilderRef builder = emitter->builder;
    LLVMTypeRef wide = emit_bits_type(emitter, 64);
    LLVMValueRef operands[BODY_PARAMETERS];
    for (unsigned i = 0; i < MAX_OPERANDS; i++) {
        LLVMValueRef bits = LLVMGetParam(entry, i);
        bits = LLVMBuildLShr(builder, bits, LLVMConstInt(LLVMTypeOf(bits), shift, false), "");
        operands[i] = emit_from_bits(emitter, subject->input, bits).value;
    }
    // Only named scalars are read, so a template whose subject has none may pass NULL.
    unsigned named = subject->scalar_names ? g_strv_length((char **)subject->scalar_names) : 0;
    for (unsigned i = 0; i < MAX_SCALARS; i++) {
        LLVMValueRef bits = LLVMConstNull(wide), index = LLVMConstInt(wide, i, false);
        if (i < named) {
            LLVMValueRef scalars = LLVMGetParam(entry, MAX_OPERANDS);
            bits = LLVMBuildLoad2(builder, wide,
                                  LLVMBuildInBoundsGEP2(builder, wide, scalars, &index, 1, ""), "");
        }
        operands[MAX_OPERANDS + i] = emit_from_bits(emitter, subject->input, bits).value;
    }
    LLVMValueRef result = LLVMBuildCall2(builder, LLVMGlobalGetValueType(body->function),
                                         body->function, operands, BODY_PARAMETERS, "");
    return emit_from_bits(emitter, body->format, result);
}

static void define_single(const Emitter *emitter, const Subject *subject, const Body *body) {
    LLVMValueRef entry = begin_entry(emitter, "subject", 64);
    Number result =
        emit_convert(emitter, call_body(emitter, subject, body, entry, 0), subject->output);
    LLVMBuildRet(emitter->builder, LLVMBuildZExt(emitter->builder, emit_bits(emitter, result),
                                                 emit_bits_type(emitter, 64), ""));
}

// Where the formats are not 16 bits wide it is never called, but a template may still name it.
static void define_pair(const Emitter *emitter, const Subject *subject, const Body *body) {
    LLVMValueRef entry = begin_entry(emitter, "subject_pair", 32);
    if (subject->input->width != 16 || subject->output->width != 16) {
        LLVMBuildRet(emitter->builder, LLVMConstNull(emit_bits_type(emitter, 32)));
        return;
    }
    Number low = call_body(emitter, subject, body, entry, 0);
    Number high = call_body(emitter, subject, body, entry, 16);
    LLVMBuildRet(emitter->builder, emit_convert_pair(emitter, low, high, subject->output));
}

bool lower_subject(LLVMModuleRef module, const Subject *subject, int arch, BodyEmitter *emit_body,
                   const void *context, GError **error) {
    g_auto(Emitter) emitter = emitter_new(module, subject->mode, arch);
    Body body;
    if (!define_body(&emitter, subject, emit_body, context, &body, error))
        return false;
    define_single(&emitter, subject, &body);
    define_pair(&emitter, subject, &body);
    return true;
}
