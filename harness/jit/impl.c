#include "harness/jit/impl.h"

#include "kernels/lower/lower.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_CANDIDATES_SHOWN = 12 };

// The other format that a value of this one may be passed as: f32 for f16 and bf16, and for an
// integer the other signedness.
static const Format *alternative(const Format *format) {
    for (const Format *const *other = format_all; !format->is_float && *other; other++)
        if (!(*other)->is_float && (*other)->width == format->width && *other != format)
            return *other;
    return emit_working_format(format);
}

static void add_signature(GArray *signatures, ScalarSignature signature) {
    for (guint i = 0; i < signatures->len; i++) {
        const ScalarSignature *other = &g_array_index(signatures, ScalarSignature, i);
        if (other->result == signature.result && other->parameter == signature.parameter &&
            other->count == signature.count)
            return;
    }
    g_array_append_val(signatures, signature);
}

static int scalar_count(const Subject *subject) {
    return subject->scalar_names ? (int)g_strv_length((char **)subject->scalar_names) : 0;
}

GArray *impl_signatures(const Subject *subject) {
    const Format *input = subject->input, *output = subject->output;
    const Format *parameters[] = {input, alternative(input)};
    const Format *results[] = {output, alternative(output), input, alternative(input)};
    const int counts[] = {subject->arity + scalar_count(subject), subject->arity};
    GArray *signatures = g_array_new(FALSE, FALSE, sizeof(ScalarSignature));
    for (size_t c = 0; c < G_N_ELEMENTS(counts); c++)
        for (size_t p = 0; p < G_N_ELEMENTS(parameters); p++)
            for (size_t r = 0; r < G_N_ELEMENTS(results); r++)
                add_signature(signatures, (ScalarSignature){results[r], parameters[p], counts[c]});
    return signatures;
}

const char *impl_type_name(const Format *format) {
    if (format->is_float && format->width == 16)
        return format == &format_f16 ? "__half" : "__nv_bfloat16";
    if (format->is_float)
        return format == &format_f32 ? "float" : "double";
    if (format->width == 64)
        return format->is_signed ? "long long" : "unsigned long long";
    if (format->width == 32)
        return format->is_signed ? "int" : "unsigned";
    return "unsigned short";
}

// A mangled name is _Z, then L if it is static, then a length and a name, or N and several of them.
char *impl_source_name(const char *symbol) {
    if (!g_str_has_prefix(symbol, "_Z"))
        return g_strdup(symbol);
    const char *at = symbol + 2 + (symbol[2] == 'L');
    bool nested = *at == 'N';
    at += nested;
    g_autoptr(GString) name = g_string_new("");
    while (g_ascii_isdigit(*at) && (nested || name->len == 0)) {
        char *start;
        size_t length = strtoul(at, &start, 10);
        length = strnlen(start, length);
        g_string_append_printf(name, "%s%.*s", name->len ? "::" : "", (int)length, start);
        at = start + length;
    }
    return g_strdup(name->len ? name->str : symbol);
}

static char *wanted_signature(const Subject *subject) {
    const char *type = impl_type_name(subject->input);
    GString *text = g_string_new(impl_type_name(subject->output));
    for (int i = 0; i < subject->arity; i++)
        g_string_append_printf(text, "%s%s %c", i ? ", " : " f(", type, "xyz"[i]);
    for (int i = 0; i < scalar_count(subject); i++)
        g_string_append_printf(text, ", %s %s", type, subject->scalar_names[i]);
    g_string_append(text, emit_is_half(subject->input) ? "), or the same on float" : ")");
    return g_string_free(text, FALSE);
}

void impl_refuse(const Subject *subject, const char *symbol, bool exists,
                 const GPtrArray *candidates, GError **error) {
    g_autoptr(GString) list = g_string_new(candidates->len ? "" : "none");
    for (guint i = 0; i < MIN(candidates->len, MAX_CANDIDATES_SHOWN); i++)
        g_string_append_printf(list, "%s%s", i ? "; " : "", (char *)candidates->pdata[i]);
    if (candidates->len > MAX_CANDIDATES_SHOWN)
        g_string_append_printf(list, "; and %u more", candidates->len - MAX_CANDIDATES_SHOWN);
    g_autofree char *wanted = wanted_signature(subject);
    if (!symbol)
        error_format(error, ERROR_INPUT,
                     "%s does not have exactly one function like %s: choose with FILE:SYMBOL; its "
                     "functions: %s",
                     subject->path, wanted, list->str);
    else if (!exists)
        error_format(error, ERROR_INPUT, "%s has no function %s; its functions: %s", subject->path,
                     symbol, list->str);
    else
        error_format(error, ERROR_INPUT,
                     "%s in %s has the wrong signature: %s and this reference need %s; its "
                     "functions: %s",
                     symbol, subject->path, subject->input->name, wanted, list->str);
}

static bool emit_entry_call(const Emitter *emitter, const Subject *subject,
                            const BodyInputs *inputs, const void *context, Number *result,
                            GError **error G_GNUC_UNUSED) {
    const ScalarSignature *signature = context;
    LLVMTypeRef wide = emit_bits_type(emitter, 64);
    LLVMValueRef operands[MAX_ARGUMENTS + MAX_SCALARS];
    for (int i = 0; i < signature->count; i++) {
        Number input =
            i < subject->arity ? inputs->arguments[i] : inputs->scalars[i - subject->arity];
        LLVMValueRef bits = emit_bits(emitter, emit_convert(emitter, input, signature->parameter));
        operands[i] = LLVMBuildZExt(emitter->builder, bits, wide, "");
    }
    *result = emit_from_bits(emitter, signature->result,
                             emit_call(emitter, IMPL_ENTRY, wide, operands, signature->count));
    return true;
}

bool impl_lower(const Target *target, LLVMModuleRef module, const Subject *subject,
                const ScalarSignature *signature, GError **error) {
    return lower_subject(module, subject, target->arch, emit_entry_call, signature, error);
}
