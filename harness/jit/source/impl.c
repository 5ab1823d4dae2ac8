#include "harness/jit/source/impl.h"

#include "kernels/lower/lower.h"
#include "reference/formula/formula.h"

#include <string.h>

// The ways in which values may be passed other than in their own format, as a set of bits.
enum {
    PASS_WIDER = 1 << 0,      // floats of 16 bits or fewer, as f32
    PASS_OTHER_SIGN = 1 << 1, // integers, with the other signedness
    PASS_WAYS = 1 << 2,
};

static const Format *passed_as(const Format *format, int way) {
    if (format->is_float)
        return format->width < 32 && (way & PASS_WIDER || format->shift) ? &format_f32
                                                                         : format_plain(format);
    for (const Format *const *other = format_all; way & PASS_OTHER_SIGN && *other; other++)
        if (!(*other)->is_float && (*other)->width == format->width &&
            (*other)->is_signed != format->is_signed)
            return *other;
    return format_plain(format);
}

static int scalar_count(const Subject *subject) {
    return subject->scalar_names ? (int)g_strv_length((char **)subject->scalar_names) : 0;
}

static void add_signature(GArray *signatures, const ScalarSignature *signature) {
    for (guint i = 0; i < signatures->len; i++) {
        const ScalarSignature *other = &g_array_index(signatures, ScalarSignature, i);
        if (other->taken == signature->taken && other->returns_first == signature->returns_first &&
            !memcmp(other->results, signature->results, sizeof other->results) &&
            !memcmp(other->parameters, signature->parameters,
                    (size_t)other->taken * sizeof(Format *)))
            return;
    }
    g_array_append_vals(signatures, signature, 1);
}

// A single result may also come in the type of the input, and is then converted.
static void add_with_results(GArray *signatures, const Subject *subject,
                             ScalarSignature signature) {
    signature.result_count = subject_output_count(subject);
    for (int as_input = 0; as_input <= (signature.result_count == 1); as_input++)
        for (int way = 0; way < PASS_WAYS; way++) {
            for (int i = 0; i < signature.result_count; i++)
                signature.results[i] =
                    passed_as(as_input ? subject->input : subject_output(subject, i), way);
            add_signature(signatures, &signature);
        }
}

static void add_with_parameters(GArray *signatures, const Subject *subject,
                                ScalarSignature signature) {
    for (int way = 0; way < PASS_WAYS; way++)
        for (int wider_scalars = 0; wider_scalars <= PASS_WIDER; wider_scalars += PASS_WIDER) {
            for (int i = 0; i < signature.parameter_count; i++)
                signature.parameters[i] =
                    i < subject->arity ? passed_as(subject_argument(subject, i), way)
                                       : passed_as(subject_scalar(subject, i - subject->arity),
                                                   way | wider_scalars);
            add_with_results(signatures, subject, signature);
        }
}

GArray *impl_signatures(const Subject *subject) {
    GArray *signatures = g_array_new(FALSE, FALSE, sizeof(ScalarSignature));
    int all = subject->arity + scalar_count(subject);
    const int taken[] = {all, subject->arity};
    for (int returns = 1; returns >= (subject_output_count(subject) == 1); returns--)
        for (size_t i = 0; i < G_N_ELEMENTS(taken); i++)
            add_with_parameters(signatures, subject,
                                (ScalarSignature){.parameter_count = all,
                                                  .taken = taken[i],
                                                  .returns_first = returns});
    return signatures;
}

const char *impl_type_name(const Format *format) {
    if (format->width <= 8)
        return format->is_signed && !format->is_float ? "signed char" : "unsigned char";
    if (format->is_float && format->width == 16)
        return format == &format_f16 ? "__half" : "__nv_bfloat16";
    if (format->is_float)
        return format->width == 32 ? "float" : "double";
    if (format->width == 64)
        return format->is_signed ? "long long" : "unsigned long long";
    if (format->width == 32)
        return format->is_signed ? "int" : "unsigned";
    return format->is_signed ? "short" : "unsigned short";
}

static char *wanted_signature(const Subject *subject) {
    g_autoptr(GArray) signatures = impl_signatures(subject);
    const ScalarSignature *direct = &g_array_index(signatures, ScalarSignature, 0);
    GString *text = g_string_new(impl_type_name(direct->results[0]));
    for (int i = 0; i < direct->taken; i++)
        g_string_append_printf(
            text, "%s%s %s", i ? ", " : " f(", impl_type_name(direct->parameters[i]),
            i < subject->arity ? formula_argument_name(subject->argument_names, i)
                               : subject->scalar_names[i - subject->arity]);
    for (int i = 1; i < direct->result_count; i++)
        g_string_append_printf(text, ", %s *%s", impl_type_name(direct->results[i]),
                               subject->outputs.names[i]);
    bool is_narrow = subject->input->is_float && subject->input->width <= 16;
    g_string_append(text, is_narrow ? "), or the same on float" : ")");
    return g_string_free(text, FALSE);
}

void impl_refuse(const Subject *subject, const char *symbol, bool exists, const char *functions,
                 GError **error) {
    g_autofree char *wanted = wanted_signature(subject);
    if (!symbol)
        error_format(error, ERROR_INPUT,
                     "%s does not have exactly one function like %s: choose with FILE:SYMBOL; its "
                     "functions: %s",
                     subject->path, wanted, functions);
    else if (!exists)
        error_format(error, ERROR_INPUT, "%s has no function %s; its functions: %s", subject->path,
                     symbol, functions);
    else
        error_format(error, ERROR_INPUT,
                     "%s in %s has the wrong signature: %s and this reference need %s; its "
                     "functions: %s",
                     symbol, subject->path, subject->input->name, wanted, functions);
}

LLVMTypeRef impl_entry_result(LLVMContextRef context, const ScalarSignature *signature) {
    LLVMTypeRef bits = LLVMInt64TypeInContext(context);
    return signature->result_count == 1 ? bits
                                        : LLVMArrayType2(bits, (uint64_t)signature->result_count);
}

static bool emit_entry_call(const Lowerer *lowerer, const Subject *subject,
                            const BodyInputs *inputs, const void *context, Number *results,
                            GError **error G_GNUC_UNUSED) {
    const ScalarSignature *signature = context;
    LLVMValueRef operands[IMPL_MAX_PARAMETERS];
    for (int i = 0; i < signature->parameter_count; i++) {
        Number input =
            i < subject->arity ? inputs->arguments[i] : inputs->scalars[i - subject->arity];
        LLVMValueRef bits =
            emit_bits(lowerer, emit_convert(lowerer, input, signature->parameters[i]));
        operands[i] = LLVMBuildZExt(lowerer->builder, bits, emit_bits_type(lowerer, 64), "");
    }
    LLVMValueRef all =
        emit_call(lowerer, IMPL_ENTRY, impl_entry_result(lowerer->context, signature), operands,
                  signature->parameter_count);
    for (int i = 0; i < signature->result_count; i++)
        results[i] = emit_from_bits(lowerer, signature->results[i],
                                    signature->result_count == 1
                                        ? all
                                        : LLVMBuildExtractValue(lowerer->builder, all, i, ""));
    return true;
}

bool impl_lower(const Target *target, LLVMModuleRef module, const Subject *subject,
                const ScalarSignature *signature, GError **error) {
    return lower_subject(module, subject, target->arch, emit_entry_call, signature, error);
}
