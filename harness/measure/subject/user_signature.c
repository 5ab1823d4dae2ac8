#include "harness/measure/subject/user_signature.h"

#include "harness/jit/jit.h"
#include "harness/jit/source/cxx_name.h"

#include "reference/formula/formula.h"
#include "reference/number/value.h"

#include <string.h>

enum { DEFAULT_BLOCK = 256, MAX_BLOCK = 1024, MAX_VECTOR = 1024, POINTER_BYTES = 8 };

typedef struct Binder {
    const Subject *subject;
    KernelSignature *signature;
    unsigned written; // a bit for each output that has a parameter
    GStringChunk *words;
} Binder;

const char *signature_array_name(const Subject *subject, int array) {
    if (array < ARRAY_OUTPUTS)
        return formula_argument_name(subject->argument_names, array);
    if (array - ARRAY_OUTPUTS >= subject_output_count(subject))
        return "_";
    const char *name = subject->outputs.names[array - ARRAY_OUTPUTS];
    return name ? name : "out";
}

static char *list_arrays(const Subject *subject, const char *separator) {
    GString *text = g_string_new(NULL);
    for (int array = 0; array < ARRAY_COUNT; array++)
        if (subject_array(subject, array))
            g_string_append_printf(text, "%s%s", signature_array_name(subject, array), separator);
    return g_string_free(g_string_append_c(text, 'n'), false);
}

char *signature_arguments(const Subject *subject) {
    return subject->parameters ? g_strdup(subject->parameters) : list_arrays(subject, ",");
}

// The number of the array with this name, or -1.
static int find_array(const Subject *subject, const char *name) {
    for (int array = 0; array < ARRAY_COUNT; array++)
        if (subject_array(subject, array) &&
            g_str_equal(name, signature_array_name(subject, array)))
            return array;
    return -1;
}

// `name` is an output or `_`. It starts as a copy of the argument `replaced`, unless that is -1.
static bool read_output(Binder *binder, const char *name, int replaced, Binding *binding,
                        GError **error) {
    const Subject *subject = binder->subject;
    KernelSignature *signature = binder->signature;
    int output =
        g_str_equal(name, "_") ? signature->outputs++ : find_array(subject, name) - ARRAY_OUTPUTS;
    if (output < 0)
        return error_set(error, ERROR_INPUT, "'%.40s' is no output", name);
    if (output >= MAX_OUTPUTS)
        return error_set(error, ERROR_INPUT, "the limit is %d outputs", MAX_OUTPUTS);
    if (replaced >= 0) {
        const Format *from = subject_argument(subject, replaced),
                     *to = subject_array(subject, ARRAY_OUTPUTS + output);
        if (to && format_bytes(to) != format_bytes(from))
            return error_set(error, ERROR_INPUT,
                             "%s is %s, so it cannot replace %s values in place", name, to->name,
                             from->name);
        signature->replaced[output] = replaced;
        signature->passed |= 1U << replaced;
    }
    binder->written |= 1U << output;
    *binding =
        (Binding){.kind = BINDING_ARRAY, .value = ARRAY_OUTPUTS + output, .bytes = POINTER_BYTES};
    return true;
}

static bool read_count(Binder *binder, const char *word, Binding *binding, GError **error) {
    binding->kind = BINDING_COUNT;
    binding->value = 1;
    if (word[1] && !g_ascii_string_to_unsigned(word + 2, 10, 1, MAX_VECTOR, &binding->value, NULL))
        return error_set(error, ERROR_INPUT,
                         "in '%.40s', n must be divided by a number from 1 to %d", word,
                         MAX_VECTOR);
    binder->signature->vector = MAX(binder->signature->vector, binding->value);
    return true;
}

// What a word of --args stands for. Its `bytes` stay 0 where the word does not tell them.
static bool read_word(Binder *binder, char *word, Binding *binding, GError **error) {
    const Subject *subject = binder->subject;
    char *equals = strchr(word, '='), *colon = strchr(word, ':');
    if (equals) {
        *equals = '\0';
        int replaced = find_array(subject, g_strstrip(word));
        if (replaced < 0 || replaced >= ARRAY_OUTPUTS)
            return error_set(error, ERROR_INPUT,
                             "'%.40s' is no input, so it cannot come before =", word);
        return read_output(binder, g_strstrip(equals + 1), replaced, binding, error);
    }
    int array = find_array(subject, word);
    if (array >= ARRAY_OUTPUTS || g_str_equal(word, "_"))
        return read_output(binder, word, -1, binding, error);
    if (array >= 0) {
        binder->signature->passed |= 1U << array;
        *binding = (Binding){.kind = BINDING_ARRAY, .value = array, .bytes = POINTER_BYTES};
        return true;
    }
    if (colon) {
        *colon = '\0';
        binding->format = format_find(colon + 1);
        if (!binding->format || find_array(subject, word) >= 0)
            return error_set(
                error, ERROR_INPUT,
                "'%.40s:%.40s' is not a number and its type; --arg gives an array its type", word,
                colon + 1);
        binding->bytes = format_bytes(binding->format);
    }
    if (word[0] == 'n' && (!word[1] || word[1] == '/'))
        return read_count(binder, word, binding, error);
    for (size_t i = 0; subject->scalar_names && subject->scalar_names[i]; i++) {
        if (g_str_equal(word, subject->scalar_names[i])) {
            binding->kind = BINDING_SCALAR;
            binding->value = i;
            return true;
        }
    }
    binding->number = word;
    if (value_parse(&format_f64, word, &binding->value, NULL))
        return true;
    g_autofree char *names = list_arrays(subject, ", ");
    return error_set(error, ERROR_INPUT, "'%.40s' is none of %s, _, a --scalar's name or a number",
                     word, names);
}

static bool can_point(const PtxVariable *parameter) {
    return parameter->bytes == POINTER_BYTES && !parameter->is_array &&
           !ptx_is_float(parameter->type);
}

static const Format *format_of_size(size_t bytes, bool is_float) {
    if (bytes == 8)
        return is_float ? &format_f64 : &format_i64;
    if (bytes == 4)
        return is_float ? &format_f32 : &format_i32;
    return bytes == 2 ? is_float ? &format_f16 : &format_u16 : NULL;
}

// The format of a number that is passed as `bytes` bytes of this type. PTX tells neither one 16-bit
// float from another nor signed from unsigned, so the `usual` format is taken where it fits.
static const Format *number_format(const Format *usual, const PtxType *type, size_t bytes,
                                   bool may_be_float) {
    bool is_untyped = !type || type->kind == PTX_BITS || bytes <= 2;
    bool is_float = is_untyped ? may_be_float : ptx_is_float(type);
    if (is_float == usual->is_float && format_bytes(usual) == bytes && usual != &format_tf32)
        return usual;
    return format_of_size(bytes, is_float);
}

// An integer may be signed or not, and a byte may be a flag.
static bool read_number(const Subject *subject, const PtxType *type, Binding *binding,
                        GError **error) {
    const char *text = binding->number;
    bool is_whole =
        value_parse(text[0] == '-' ? &format_i64 : &format_u64, text, &binding->value, NULL);
    const Format *format = binding->format
                               ? binding->format
                               : number_format(subject->input, type, binding->bytes, !is_whole);
    if (format && format->is_float) {
        bool parsed = value_parse(format, text, &binding->value, error);
        binding->value = format_to_element(format, binding->value);
        return parsed;
    }
    uint64_t magnitude = text[0] == '-' ? ~binding->value << 1 : binding->value;
    return (is_whole && (binding->bytes >= 8 || magnitude >> 8 * binding->bytes == 0)) ||
           error_set(error, ERROR_INPUT, "%.40s is no integer of %zu bits", text,
                     8 * binding->bytes);
}

// Completes a binding whose size is known. `type` is what the kernel takes it for, or NULL.
static bool settle(Binder *binder, const PtxType *type, Binding *binding, GError **error) {
    const Subject *subject = binder->subject;
    if (binding->kind == BINDING_CONSTANT)
        return read_number(subject, type, binding, error);
    if (binding->kind == BINDING_SCALAR && !binding->format) {
        const Format *usual = subject_scalar(subject, (int)binding->value);
        binding->format = number_format(usual, type, binding->bytes, usual->is_float);
        if (!binding->format)
            return error_set(error, ERROR_INPUT, "%s needs a number, by value",
                             subject->scalar_names[binding->value]);
    }
    if (binding->kind != BINDING_COUNT)
        return true;
    size_t *narrowest = &binder->signature->count_bytes;
    *narrowest = *narrowest ? MIN(*narrowest, binding->bytes) : binding->bytes;
    return (binding->bytes >= 4 && !(type && ptx_is_float(type))) ||
           error_set(error, ERROR_INPUT, "n needs a 32-bit or 64-bit integer");
}

static bool bind_word(Binder *binder, const char *word, const PtxVariable *parameter,
                      Binding *binding, GError **error) {
    if (binding->kind == BINDING_ARRAY)
        return can_point(parameter) || error_set(error, ERROR_INPUT, "%s needs a pointer", word);
    if (parameter->bytes > (parameter->is_array ? 2 : 8))
        return error_set(error, ERROR_INPUT, "%s is given for a struct; list its members in braces",
                         word);
    if (parameter->is_pointer && (binding->kind != BINDING_CONSTANT || binding->value))
        return error_set(error, ERROR_INPUT, "%s is given for a pointer", word);
    if (binding->bytes && binding->bytes != parameter->bytes)
        return error_set(error, ERROR_INPUT, "%s is given for %zu bytes", word, parameter->bytes);
    binding->bytes = parameter->bytes;
    // A 16-bit float is passed as a struct of two bytes.
    if (parameter->is_array && binding->kind == BINDING_CONSTANT && !binding->format)
        binding->format = number_format(binder->subject->input, NULL, binding->bytes, true);
    return settle(binder, parameter->type, binding, error);
}

// `item` is a word, or words in braces.
static bool bind_parameter(Binder *binder, char *item, size_t index, GError **error) {
    KernelSignature *signature = binder->signature;
    const PtxVariable *parameter = signature->entry->parameters->pdata[index];
    bool is_struct = item[0] == '{' && g_str_has_suffix(item, "}");
    g_autofree char *inner = g_strndup(item + is_struct, strlen(item) - (is_struct ? 2 : 0));
    g_auto(GStrv) words = g_strsplit(inner, ",", -1);
    size_t count = g_strv_length(words);
    Binding *bindings = &signature->bindings[signature->binding_count];
    signature->binding_count += count;
    if (signature->binding_count > SIGNATURE_MAX_BINDINGS)
        return error_set(error, ERROR_INPUT, "the limit is %d items", SIGNATURE_MAX_BINDINGS);
    if (count == 0 || strpbrk(inner, "{}"))
        return error_set(error, ERROR_INPUT,
                         "item %zu is empty, or its braces are nested or do not pair", index + 1);
    for (size_t i = 0; i < count; i++)
        if (!read_word(binder, g_string_chunk_insert(binder->words, g_strstrip(words[i])),
                       &bindings[i], error))
            return false;
    if (is_struct ? !signature_lay_out(signature->entry, parameter, bindings, count, error)
                  : !bind_word(binder, item, parameter, bindings, error))
        return false;
    for (Binding *member = bindings; member < bindings + count; member++) {
        // A compiler may load a float member as an integer, to copy it along with its neighbours.
        const PtxType *type =
            is_struct ? signature_loaded_type(signature->entry, parameter, member->offset) : NULL;
        if (is_struct && !settle(binder, type, member, error))
            return false;
        member->offset += signature->offsets[index];
        member->number = NULL;
    }
    return true;
}

// Splits at the commas outside braces.
static char **split_items(const char *arguments) {
    g_autofree char *text = g_strdelimit(g_strdup(arguments), "\n", ' ');
    bool inside = false;
    for (char *at = text; *at; at++) {
        inside = *at == '{' || (inside && *at != '}');
        if (*at == ',' && !inside)
            *at = '\n';
    }
    return g_strsplit(text, "\n", -1);
}

static bool bind_parameters(Binder *binder, char **items, GError **error) {
    KernelSignature *signature = binder->signature;
    const GPtrArray *parameters = signature->entry->parameters;
    size_t given = g_strv_length(items), bytes = 0;
    if (given > parameters->len)
        return error_set(error, ERROR_INPUT, "it has only %u parameters; " SIGNATURE_USE_PYTHON,
                         parameters->len);
    for (size_t i = 0; i < parameters->len; i++) {
        if (i < SIGNATURE_MAX_PARAMETERS)
            signature->offsets[i] = ptx_append_variable(&bytes, parameters->pdata[i]);
        if (i >= SIGNATURE_MAX_PARAMETERS || bytes > SIGNATURE_MAX_BYTES)
            return error_set(error, ERROR_INPUT, "the limit is %d parameters, of %d bytes in all",
                             SIGNATURE_MAX_PARAMETERS, SIGNATURE_MAX_BYTES);
        if (i < given && !bind_parameter(binder, g_strstrip(items[i]), i, error))
            return false;
        if (i >= given && !can_point(parameters->pdata[i]))
            return error_set(error, ERROR_INPUT, "parameter %zu is left over and is no pointer",
                             i + 1);
    }
    for (int k = 0; k < subject_output_count(binder->subject); k++)
        if (!(binder->written >> k & 1))
            return error_set(error, ERROR_INPUT, "%s is missing",
                             signature_array_name(binder->subject, ARRAY_OUTPUTS + k));
    for (const Binding *binding = signature->bindings;
         binding < signature->bindings + signature->binding_count; binding++)
        if (binding->kind == BINDING_COUNT && signature->vector % binding->value)
            return error_set(error, ERROR_INPUT, "each divisor of n must divide the largest");
    return true;
}

// Such as "asin_kernel(u64, u64, u32)". The caller frees it.
static char *describe_entry(const PtxFunction *entry) {
    g_autofree char *name = cxx_name(entry->name);
    GString *text = g_string_new(name);
    g_string_append_c(text, '(');
    for (size_t i = 0; i < MIN(entry->parameters->len, SIGNATURE_MAX_PARAMETERS); i++) {
        const PtxVariable *parameter = entry->parameters->pdata[i];
        g_string_append_printf(text, "%s%s", i ? ", " : "",
                               parameter->is_pointer ? "pointer" : parameter->type->name);
        if (parameter->is_array)
            g_string_append_printf(text, "[%zu]", parameter->bytes * 8 / parameter->type->bits);
    }
    return g_string_free(g_string_append_c(text, ')'), false);
}

static bool choose_block(KernelSignature *signature, GError **error) {
    const PtxFunction *entry = signature->entry;
    signature->block = entry->required_block ? entry->required_block
                       : entry->max_block    ? MIN(entry->max_block, MAX_BLOCK)
                                             : DEFAULT_BLOCK;
    return signature->block <= MAX_BLOCK ||
           error_set(error, ERROR_INPUT, "%s asks for %u threads a block; the limit is %d",
                     entry->name, signature->block, MAX_BLOCK);
}

bool signature_bind(const PtxModule *module, const Subject *subject, KernelSignature *signature,
                    GError **error) {
    *signature = (KernelSignature){.entry = jit_find_kernel(module, subject, error),
                                   .outputs = subject_output_count(subject),
                                   .vector = 1};
    if (!signature->entry)
        return false;
    for (int k = 0; k < MAX_OUTPUTS; k++)
        signature->replaced[k] = -1;
    g_autofree char *arguments = signature_arguments(subject);
    g_auto(GStrv) items = split_items(arguments);
    g_autoptr(GStringChunk) words = g_string_chunk_new(0);
    if (bind_parameters(&(Binder){subject, signature, 0, words}, items, error))
        return choose_block(signature, error);
    g_autofree char *entry = describe_entry(signature->entry);
    g_prefix_error(error, "%s does not fit --args %.200s: ", entry, arguments);
    return false;
}
