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
static bool define_body(const Lowerer *lowerer, const Subject *subject, BodyLowerer *emit_body,
                        const void *context, BodyFunction *body, GError **error) {
    int count = subject_output_count(subject);
    LLVMTypeRef wide = emit_bits_type(lowerer, 64), types[BODY_PARAMETERS];
    LLVMTypeRef returned = LLVMArrayType2(wide, count);
    for (int i = 0; i < BODY_PARAMETERS; i++)
        types[i] = emit_type(lowerer, parameter_format(subject, i));
    body->function = emit_function(lowerer, LOWER_BODY, returned, types, BODY_PARAMETERS);
    BodyInputs inputs;
    for (int i = 0; i < BODY_PARAMETERS; i++) {
        Number *input =
            i < MAX_ARGUMENTS ? &inputs.arguments[i] : &inputs.scalars[i - MAX_ARGUMENTS];
        *input = (Number){LLVMGetParam(body->function, i), parameter_format(subject, i)};
    }
    Number results[MAX_OUTPUTS];
    if (!emit_body(lowerer, subject, &inputs, context, results, error))
        return false;
    LLVMValueRef all = LLVMGetPoison(returned);
    for (int k = 0; k < count; k++) {
        body->formats[k] = results[k].format;
        LLVMValueRef bits =
            LLVMBuildZExt(lowerer->builder, emit_bits(lowerer, results[k]), wide, "");
        all = LLVMBuildInsertValue(lowerer->builder, all, bits, k, "");
    }
    LLVMBuildRet(lowerer->builder, all);
    return true;
}

// Starts subject() or subject_pair().
static LLVMValueRef begin_entry(const Lowerer *lowerer, const char *name) {
    LLVMTypeRef pointer = LLVMPointerTypeInContext(lowerer->context, 0);
    LLVMTypeRef types[] = {pointer, pointer, pointer};
    return emit_function(lowerer, name, LLVMVoidTypeInContext(lowerer->context), types,
                         G_N_ELEMENTS(types));
}

// The address of an element in one of an entry's arrays.
static LLVMValueRef element_of(const Lowerer *lowerer, LLVMValueRef entry, unsigned array,
                               LLVMTypeRef type, int index) {
    LLVMValueRef place = LLVMConstInt(emit_bits_type(lowerer, 64), index, false);
    return LLVMBuildInBoundsGEP2(lowerer->builder, type, LLVMGetParam(entry, array), &place, 1, "");
}

// Calls the body on the arguments that start at bit `shift` of an entry's words.
static void call_body(const Lowerer *lowerer, const Subject *subject, const BodyFunction *body,
                      LLVMValueRef entry, LLVMTypeRef word, unsigned shift, Number *results) {
    LLVMBuilderRef builder = lowerer->builder;
    LLVMTypeRef wide = emit_bits_type(lowerer, 64);
    LLVMValueRef operands[BODY_PARAMETERS];
    for (int i = 0; i < MAX_ARGUMENTS; i++) {
        LLVMValueRef bits = LLVMConstNull(word);
        if (i < subject->arity)
            bits = LLVMBuildLoad2(builder, word,
                                  element_of(lowerer, entry, ENTRY_ARGUMENTS, word, i), "");
        bits = LLVMBuildLShr(builder, bits, LLVMConstInt(word, shift, false), "");
        operands[i] = emit_from_bits(lowerer, subject_argument(subject, i), bits).value;
    }
    // Only named scalars are read, so a template whose subject has none may pass NULL.
    int named = subject->scalar_names ? (int)g_strv_length((char **)subject->scalar_names) : 0;
    for (int i = 0; i < MAX_SCALARS; i++) {
        LLVMValueRef bits = LLVMConstNull(wide);
        if (i < named)
            bits = LLVMBuildLoad2(builder, wide, element_of(lowerer, entry, ENTRY_SCALARS, wide, i),
                                  "");
        const Format *format = subject_scalar(subject, i);
        bits = LLVMBuildShl(builder, bits, LLVMConstInt(wide, format->shift, false), "");
        operands[MAX_ARGUMENTS + i] = emit_from_bits(lowerer, format, bits).value;
    }
    LLVMValueRef all = LLVMBuildCall2(builder, LLVMGlobalGetValueType(body->function),
                                      body->function, operands, BODY_PARAMETERS, "");
    for (int k = 0; k < subject_output_count(subject); k++)
        results[k] =
            emit_from_bits(lowerer, body->formats[k], LLVMBuildExtractValue(builder, all, k, ""));
}

static void define_single(const Lowerer *lowerer, const Subject *subject,
                          const BodyFunction *body) {
    LLVMValueRef entry = begin_entry(lowerer, "subject");
    LLVMTypeRef word = emit_bits_type(lowerer, 64);
    Number results[MAX_OUTPUTS];
    call_body(lowerer, subject, body, entry, word, 0, results);
    for (int k = 0; k < subject_output_count(subject); k++) {
        LLVMValueRef bits =
            emit_bits(lowerer, emit_convert(lowerer, results[k], subject_output(subject, k)));
        LLVMBuildStore(lowerer->builder, LLVMBuildZExt(lowerer->builder, bits, word, ""),
                       element_of(lowerer, entry, ENTRY_RESULTS, word, k));
    }
    LLVMBuildRetVoid(lowerer->builder);
}

static bool has_only_pairs(const Subject *subject) {
    for (int array = 0; array < ARRAY_COUNT; array++)
        if (subject_array(subject, array) && subject_array(subject, array)->width != 16)
            return false;
    return true;
}

// Where the formats are not 16 bits wide it is never called, but a template may still name it.
static void define_pair(const Lowerer *lowerer, const Subject *subject, const BodyFunction *body) {
    LLVMValueRef entry = begin_entry(lowerer, "subject_pair");
    LLVMTypeRef word = emit_bits_type(lowerer, 32);
    if (has_only_pairs(subject)) {
        Number low[MAX_OUTPUTS], high[MAX_OUTPUTS];
        call_body(lowerer, subject, body, entry, word, 0, low);
        call_body(lowerer, subject, body, entry, word, 16, high);
        for (int k = 0; k < subject_output_count(subject); k++) {
            LLVMValueRef both =
                emit_convert_pair(lowerer, low[k], high[k], subject_output(subject, k));
            LLVMBuildStore(lowerer->builder, both,
                           element_of(lowerer, entry, ENTRY_RESULTS, word, k));
        }
    }
    LLVMBuildRetVoid(lowerer->builder);
}

bool lower_subject(LLVMModuleRef module, const Subject *subject, int arch, BodyLowerer *emit_body,
                   const void *context, GError **error) {
    g_auto(Lowerer) lowerer = lowerer_new(module, subject->mode, arch);
    BodyFunction body;
    if (!define_body(&lowerer, subject, emit_body, context, &body, error))
        return false;
    define_single(&lowerer, subject, &body);
    define_pair(&lowerer, subject, &body);
    return true;
}
