#include "harness/measure/subject/user_signature.h"

#include "harness/measure/subject/user_kernel.h"

enum { DEFAULT_BLOCK = 256, MAX_BLOCK = 1024 };

static const char *const argument_names[MAX_OPERANDS] = {"x", "y", "z"};

char *signature_arguments(const Subject *subject) {
    if (subject->parameters)
        return g_strdup(subject->parameters);
    return g_strdup_printf("%.*sout,n", 2 * subject->arity, "x,y,z,");
}

static const PtxFunction *find_entry(const PtxModule *module, const char *symbol, GError **error) {
    const PtxFunction *found = NULL;
    size_t entries = 0, matches = 0;
    // How C++ starts the symbol of a function of this name.
    g_autofree char *mangled =
        symbol ? g_strdup_printf("_Z%zu%s", strlen(symbol), symbol) : g_strdup("");
    for (size_t i = 0; i < module->functions->len; i++) {
        const PtxFunction *function = module->functions->pdata[i];
        if (!function->is_entry || !function->is_defined)
            continue;
        entries++;
        if (symbol && g_str_equal(symbol, function->name))
            return function;
        if (g_str_has_prefix(function->name, mangled)) {
            found = function;
            matches++;
        }
    }
    if (matches == 1)
        return found;
    g_autofree char *names = ptx_entry_names(module);
    if (entries == 0)
        error_format(error, ERROR_INPUT, "it has no kernel (.entry)");
    else if (matches == 0)
        error_format(error, ERROR_INPUT, "it has no kernel '%s', only: %s", symbol, names);
    else
        error_format(error, ERROR_INPUT, "name one of its kernels as FILE:SYMBOL: %s", names);
    return NULL;
}

static bool can_point(const PtxVariable *parameter) {
    return parameter->bytes == 8 && !parameter->is_array && !ptx_is_float(parameter->type);
}

static bool can_count(const PtxVariable *parameter) {
    return (parameter->bytes == 4 || parameter->bytes == 8) && !parameter->is_array &&
           !parameter->is_pointer && !ptx_is_float(parameter->type);
}

// A scalar is passed in the input format, or in a wider float that holds it exactly.
static const Format *scalar_format(const PtxVariable *parameter, const Format *input) {
    bool is_float = ptx_is_float(parameter->type);
    bool is_integer = !is_float && parameter->type->kind != PTX_BITS && parameter->bytes > 2;
    if (parameter->is_pointer || (input->is_float ? is_integer : is_float))
        return NULL;
    if (parameter->bytes == format_bytes(input))
        return input;
    if (!input->is_float || parameter->bytes < format_bytes(input))
        return NULL;
    if (parameter->bytes == 4)
        return &format_f32;
    return parameter->bytes == 8 && is_float ? &format_f64 : NULL;
}

// What a word of --args stands for.
static bool read_binding(const char *word, const Subject *subject, Binding *binding,
                         GError **error) {
    *binding = (Binding){.kind = BINDING_CONSTANT};
    for (int i = 0; i < MIN(subject->arity, MAX_OPERANDS); i++)
        if (g_str_equal(word, argument_names[i]))
            *binding = (Binding){.kind = BINDING_ARGUMENT, .value = i};
    for (size_t i = 0; subject->scalar_names && subject->scalar_names[i]; i++)
        if (g_str_equal(word, subject->scalar_names[i]))
            *binding = (Binding){.kind = BINDING_SCALAR, .value = i};
    if (g_str_equal(word, "out"))
        binding->kind = BINDING_OUTPUT;
    if (g_str_equal(word, "n"))
        binding->kind = BINDING_COUNT;
    if (binding->kind != BINDING_CONSTANT ||
        g_ascii_string_to_unsigned(word, 10, 0, INT32_MAX, &binding->value, NULL))
        return true;
    return error_set(error, ERROR_INPUT,
                     "'%s' is none of %.*sout, n, a --scalar's name or a whole number", word,
                     3 * subject->arity, "x, y, z, ");
}

static bool bind_parameter(const char *word, const PtxVariable *parameter, const Subject *subject,
                           Binding *binding, GError **error) {
    if (!read_binding(word, subject, binding, error))
        return false;
    const char *needed = NULL;
    if (binding->kind == BINDING_SCALAR) {
        binding->format = scalar_format(parameter, subject->input);
        needed = binding->format ? NULL : "a number of its own type, by value";
    } else if (binding->kind == BINDING_ARGUMENT || binding->kind == BINDING_OUTPUT) {
        needed = can_point(parameter) ? NULL : "a pointer";
    } else if (!can_count(parameter)) {
        bool is_null = binding->kind == BINDING_CONSTANT && !binding->value && can_point(parameter);
        needed = is_null ? NULL : "a 32-bit or 64-bit integer";
    }
    return !needed || error_set(error, ERROR_INPUT, "%s needs %s", word, needed);
}

static bool bind_parameters(char **words, const Subject *subject, KernelSignature *signature,
                            GError **error) {
    const GPtrArray *parameters = signature->entry->parameters;
    size_t given = g_strv_length(words);
    if (parameters->len > SIGNATURE_MAX_PARAMETERS)
        return error_set(error, ERROR_INPUT, "the limit is %d parameters",
                         SIGNATURE_MAX_PARAMETERS);
    if (given > parameters->len)
        return error_set(error, ERROR_INPUT, "it has only %u parameters", parameters->len);
    signature->count = parameters->len;
    for (size_t i = 0; i < given; i++)
        if (!bind_parameter(g_strstrip(words[i]), parameters->pdata[i], subject,
                            &signature->bindings[i], error))
            return false;
    for (size_t i = given; i < parameters->len; i++)
        if (!can_point(parameters->pdata[i]))
            return error_set(error, ERROR_INPUT, "parameter %zu is left over and is no pointer",
                             i + 1);
    const char *const required[] = {"out", "n"};
    for (size_t i = 0; i < G_N_ELEMENTS(required); i++)
        if (!g_strv_contains((const char *const *)words, required[i]))
            return error_set(error, ERROR_INPUT, "%s is missing", required[i]);
    return true;
}

// Such as "asin_kernel(u64, u64, u32)". The caller frees it.
static char *describe_entry(const PtxFunction *entry) {
    GString *text = g_string_new(entry->name);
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

static bool choose_block(const Subject *subject, KernelSignature *signature, GError **error) {
    const PtxFunction *entry = signature->entry;
    signature->block = entry->required_block ? entry->required_block
                       : entry->max_block    ? MIN(entry->max_block, MAX_BLOCK)
                                             : DEFAULT_BLOCK;
    signature->per_block = subject->per_block ? subject->per_block : signature->block;
    if (signature->block > MAX_BLOCK)
        return error_set(error, ERROR_INPUT, "%s asks for %u threads a block; the limit is %d",
                         entry->name, signature->block, MAX_BLOCK);
    if (signature->per_block > USER_KERNEL_MAX_PER_BLOCK)
        return error_set(error, ERROR_INPUT, "--per-block may be at most %d",
                         USER_KERNEL_MAX_PER_BLOCK);
    return true;
}

bool signature_bind(const PtxModule *module, const Subject *subject, KernelSignature *signature,
                    GError **error) {
    *signature = (KernelSignature){.entry = find_entry(module, subject->symbol, error)};
    if (!signature->entry)
        return false;
    g_autofree char *arguments = signature_arguments(subject);
    g_auto(GStrv) words = g_strsplit(arguments, ",", -1);
    if (bind_parameters(words, subject, signature, error))
        return choose_block(subject, signature, error);
    g_autofree char *entry = describe_entry(signature->entry);
    g_prefix_error(error, "%s does not fit --args %s: ", entry, arguments);
    return false;
}
