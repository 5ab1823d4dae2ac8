#include "kernels/lower/lower.h"

enum { BODY_PARAMETERS = MAX_ARGUMENTS + MAX_SCALARS };
enum { ENTRY_ARGUMENTS, ENTRY_SCALARS, ENTRY_RESULTS };

// The body returns its results before the last conversion, so that a pair can share that.
typedef struct BodyFunction {
    LLVMValueRef function;
    const Format *formats[MAX_OUTPUTS];
} BodyFunction;

static const Format *parameter_format(const Subject *subject, int index) {
    return index < MAX_ARGUMENTS ? subject_argument(subject, index)
                                 : subject_scalar(subject, index - MAX_ARGUMENTS);
}

// The format of a result is known only once it has been emitted, so the body returns the bits of
// each in an array of 64-bit integers.
static bool define_body(const Emitter *emitter, const Subject *subject, BodyEmitter *emit_body,
                        const void *context, BodyFunction *body, GError **error) {
    int count = subject_output_count(subject);
    LLVMTypeRef wide = emit_bits_type(emitter, 64), types[BODY_PARAMETERS];
    LLVMTypeRef returned = LLVMArrayType2(wide, count);
    for (int i = 0; i < BODY_PARAMETERS; i++)
        types[i] = emit_type(emitter, parameter_format(subject, i));
    body->function = emit_function(emitter, LOWER_BODY, returned, types, BODY_PARAMETERS);
    BodyInputs inputs;
    for (int i = 0; i < BODY_PARAMETERS; i++) {
        Number *input =
            i < MAX_ARGUMENTS ? &inputs.arguments[i] : &inputs.scalars[i - MAX_ARGUMENTS];
        *input = (Number){LLVMGetParam(body->function, i), parameter_format(subject, i)};
    }
    Number results[MAX_OUTPUTS];
    if (!emit_body(emitter, subject, &inputs, context, results, error))
        return false;
    LLVMValueRef all = LLVMGetPoison(returned);
    for (int k = 0; k < count; k++) {
        body->formats[k] = results[k].format;
        LLVMValueRef bits =
            LLVMBuildZExt(emitter->builder, emit_bits(emitter, results[k]), wide, "");
        all = LLVMBuildInsertValue(emitter->builder, all, bits, k, "");
    }
    LLVMBuildRet(emitter->builder, all);
    return true;
}

// Starts subject() or subject_pair().
static LLVMValueRef begin_entry(const Emitter *emitter, const char *name) {
    LLVMTypeRef pointer = LLVMPointerTypeInContext(emitter->context, 0);
    LLVMTypeRef types[] = {pointer, pointer, pointer};
    return emit_function(emitter, name, LLVMVoidTypeInContext(emitter->context), types,
                         G_N_ELEMENTS(types));
}

// The address of an element in one of an entry's arrays.
static LLVMValueRef element_of(const Emitter *emitter, LLVMValueRef entry, unsigned array,
                               LLVMTypeRef type, int index) {
    LLVMValueRef place = LLVMConstInt(emit_bits_type(emitter, 64), index, false);
    return LLVMBuildInBoundsGEP2(emitter->builder, type, LLVMGetParam(entry, array), &place, 1, "");
}

// Calls the body on the arguments that start at bit `shift` of an entry's words.
static void call_body(const Emitter *emitter, const Subject *subject, const BodyFunction *body,
                      LLVMValueRef entry, LLVMTypeRef word, unsigned shift, Number *results) {
    LLVMBuilderRef builder = emitter->builder;
    LLVMTypeRef wide = emit_bits_type(emitter, 64);
    LLVMValueRef operands[BODY_PARAMETERS];
    for (int i = 0; i < MAX_ARGUMENTS; i++) {
        LLVMValueRef bits = LLVMConstNull(word);
        if (i < subject->arity)
            bits = LLVMBuildLoad2(builder, word,
                                  element_of(emitter, entry, ENTRY_ARGUMENTS, word, i), "");
        bits = LLVMBuildLShr(builder, bits, LLVMConstInt(word, shift, false), "");
        operands[i] = emit_from_bits(emitter, subject_argument(subject, i), bits).value;
    }
    // Only named scalars are read, so a template whose subject has none may pass NULL.
    int named = subject->scalar_names ? (int)g_strv_length((char **)subject->scalar_names) : 0;
    for (int i = 0; i < MAX_SCALARS; i++) {
        LLVMValueRef bits = LLVMConstNull(wide);
        if (i < named)
            bits = LLVMBuildLoad2(builder, wide, element_of(emitter, entry, ENTRY_SCALARS, wide, i),
                                  "");
        const Format *format = subject_scalar(subject, i);
        bits = LLVMBuildShl(builder, bits, LLVMConstInt(wide, format->shift, false), "");
        operands[MAX_ARGUMENTS + i] = emit_from_bits(emitter, format, bits).value;
    }
    LLVMValueRef all = LLVMBuildCall2(builder, LLVMGlobalGetValueType(body->function),
                                      body->function, operands, BODY_PARAMETERS, "");
    for (int k = 0; k < subject_output_count(subject); k++)
        results[k] =
            emit_from_bits(emitter, body->formats[k], LLVMBuildExtractValue(builder, all, k, ""));
}

static void define_single(const Emitter *emitter, const Subject *subject,
                          const BodyFunction *body) {
    LLVMValueRef entry = begin_entry(emitter, "subject");
    LLVMTypeRef word = emit_bits_type(emitter, 64);
    Number results[MAX_OUTPUTS];
    call_body(emitter, subject, body, entry, word, 0, results);
    for (int k = 0; k < subject_output_count(subject); k++) {
        LLVMValueRef bits =
            emit_bits(emitter, emit_convert(emitter, results[k], subject_output(subject, k)));
        LLVMBuildStore(emitter->builder, LLVMBuildZExt(emitter->builder, bits, word, ""),
                       element_of(emitter, entry, ENTRY_RESULTS, word, k));
    }
    LLVMBuildRetVoid(emitter->builder);
}

static bool has_only_pairs(const Subject *subject) {
    for (int array = 0; array < ARRAY_COUNT; array++)
        if (subject_array(subject, array) && subject_array(subject, array)->width != 16)
            return false;
    return true;
}

// Where the formats are not 16 bits wide it is never called, but a template may still name it.
static void define_pair(const Emitter *emitter, const Subject *subject, const BodyFunction *body) {
    LLVMValueRef entry = begin_entry(emitter, "subject_pair");
    LLVMTypeRef word = emit_bits_type(emitter, 32);
    if (has_only_pairs(subject)) {
        Number low[MAX_OUTPUTS], high[MAX_OUTPUTS];
        call_body(emitter, subject, body, entry, word, 0, low);
        call_body(emitter, subject, body, entry, word, 16, high);
        for (int k = 0; k < subject_output_count(subject); k++) {
            LLVMValueRef both =
                emit_convert_pair(emitter, low[k], high[k], subject_output(subject, k));
            LLVMBuildStore(emitter->builder, both,
                           element_of(emitter, entry, ENTRY_RESULTS, word, k));
        }
    }
    LLVMBuildRetVoid(emitter->builder);
}

bool lower_subject(LLVMModuleRef module, const Subject *subject, int arch, BodyEmitter *emit_body,
                   const void *context, GError **error) {
    g_auto(Emitter) emitter = emitter_new(module, subject->mode, arch);
    BodyFunction body;
    if (!define_body(&emitter, subject, emit_body, context, &body, error))
        return false;
    define_single(&emitter, subject, &body);
    define_pair(&emitter, subject, &body);
    return true;
}
