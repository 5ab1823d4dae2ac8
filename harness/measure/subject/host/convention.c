#include "harness/measure/subject/host/convention.h"

#include "kernels/ops.h"

#include <stdlib.h>
#include <string.h>

// The fewest registers that x86-64 and AArch64 pass arguments in.
enum { REAL_REGISTERS = 8, INTEGER_REGISTERS = 6 };

int convention_vector_bytes(char letter) {
#ifdef __x86_64__
    return letter == 'b'                                        ? 16
           : letter == 'c' && __builtin_cpu_supports("avx")     ? 32
           : letter == 'd' && __builtin_cpu_supports("avx2")    ? 32
           : letter == 'e' && __builtin_cpu_supports("avx512f") ? 64
                                                                : 0;
#else
    return letter == 'n' ? 16 : 0;
#endif
}

// What a symbol tells of its function.
typedef struct SymbolFacts {
    int lanes;
    int arity;            // or 0
    const Format *format; // or NULL
    char instruction_set; // as for convention_vector_bytes, or 0
} SymbolFacts;

// exp is C's function on double, and expf that on float.
static const Format *format_of_c_name(const char *name) {
    g_autofree char *stem = g_strndup(name, strlen(name) - g_str_has_suffix(name, "f"));
    const Op *op = op_find(name) ? op_find(name) : op_find(stem);
    return !op || !op_takes(op, &format_f64) ? NULL : op_find(name) ? &format_f64 : &format_f32;
}

// The whole match and its groups, or NULL.
static char **match(const char *pattern, const char *symbol) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) found = NULL;
    return g_regex_match(regex, symbol, 0, &found) ? g_match_info_fetch_all(found) : NULL;
}

static SymbolFacts read_symbol(const char *symbol) {
    g_auto(GStrv) gnu = match("^_ZGV([a-z])N(\\d{1,2})(v+)_(.+)", symbol);
    if (gnu)
        return (SymbolFacts){(int)strtol(gnu[2], NULL, 10), (int)strlen(gnu[3]),
                             format_of_c_name(gnu[4]), *gnu[1]};
    g_auto(GStrv) vector = match("^Sleef_\\w+?([fd])(1|2|4|8|16)(_|$)", symbol);
    if (vector)
        return (SymbolFacts){.lanes = (int)strtol(vector[2], NULL, 10),
                             .format = *vector[1] == 'f' ? &format_f32 : &format_f64};
    g_auto(GStrv) scalar = match("^Sleef_([a-z0-9]+)", symbol);
    return (SymbolFacts){.lanes = 1, .format = format_of_c_name(scalar ? scalar[1] : symbol)};
}

// Narrow floats go through f32, unless C's suffix for their type ends the name, as in expf16.
static HostValue passing(const Format *format, const char *symbol) {
    bool is_native = format == &format_bf16 ? g_str_has_suffix(symbol, "bf16")
                     : format == &format_f16
                         ? g_str_has_suffix(symbol, "f16") && !g_str_has_prefix(symbol, "Sleef_")
                         : false;
    bool is_narrow = format->is_float && format->width < 32;
    return (HostValue){*format, is_narrow && !is_native ? format_f32 : *format};
}

static bool is_format(const Format *format, const Format *known) {
    return g_str_equal(format->name, known->name);
}

// Whether all values are passed as `format`, and if `stored_too`, also kept in it.
static bool all_are(const Convention *convention, const Format *format, bool stored_too) {
    bool same = convention->output_count == 1 && convention->arity <= MAX_OPERANDS &&
                convention->parameter_count == convention->arity;
    for (int i = 0; same && i <= convention->arity; i++) {
        const HostValue *value =
            i < convention->arity ? &convention->parameters[i] : &convention->outputs[0];
        same =
            is_format(&value->passed, format) && (!stored_too || is_format(&value->stored, format));
    }
    return same;
}

static bool check_vector(const Subject *subject, const Convention *convention, SymbolFacts facts,
                         GError **error) {
    const Format *element = &convention->parameters[0].passed;
    int bytes = facts.lanes * element->bytes;
    if (!(all_are(convention, &format_f32, false) || all_are(convention, &format_f64, false)) ||
        (facts.arity && facts.arity != subject->arity) ||
        (bytes != 16 && bytes != 32 && bytes != 64))
        return error_set(error, ERROR_INPUT,
                         "%s is a vector function, which must take this case's %d argument%s and "
                         "give one result, all in f32 or all in f64",
                         subject->symbol, subject->arity, subject->arity == 1 ? "" : "s");
    bool runs = facts.instruction_set
                    ? convention_vector_bytes(facts.instruction_set) == bytes
                    : bytes == 16 || convention_vector_bytes(bytes == 32 ? 'c' : 'e');
    return runs || error_set(error, ERROR_ENVIRONMENT,
                             "this processor lacks the vectors that %s takes", subject->symbol);
}

static bool check_registers(const Convention *convention, GError **error) {
    int reals = 0;
    for (int i = 0; i < convention->parameter_count; i++)
        reals += convention->parameters[i].passed.is_float;
    int others = convention->parameter_count - reals +
                 (convention->output_count > 1 ? convention->output_count : 0);
    return (reals <= REAL_REGISTERS && others <= INTEGER_REGISTERS) ||
           error_set(
               error, ERROR_INPUT,
               "a function in a shared library may take %d floats, and %d integers or pointers",
               REAL_REGISTERS, INTEGER_REGISTERS);
}

bool convention_of(const Subject *subject, Convention *convention, GError **error) {
    const char *symbol = subject->symbol;
    SymbolFacts facts = read_symbol(symbol);
    *convention = (Convention){.lanes = MAX(facts.lanes, 1),
                               .arity = subject->arity,
                               .output_count = subject_output_count(subject)};
    for (int i = 0; i < subject->arity; i++)
        convention->parameters[convention->parameter_count++] =
            passing(subject_argument(subject, i), symbol);
    for (int i = 0; subject->scalar_names && subject->scalar_names[i]; i++)
        convention->parameters[convention->parameter_count++] =
            passing(subject_scalar(subject, i), symbol);
    for (int k = 0; k < convention->output_count; k++)
        convention->outputs[k] = passing(subject_output(subject, k), symbol);
    convention->is_plain =
        all_are(convention, &format_f32, true) || all_are(convention, &format_f64, true);

    const Format *first = &convention->parameters[0].passed,
                 *result = &convention->outputs[0].passed;
    if (facts.format && ((first->is_float && !is_format(first, facts.format)) ||
                         (result->is_float && !is_format(result, facts.format))))
        return error_set(error, ERROR_INPUT, "by its name, %s takes and gives %s: give --dtype %s",
                         symbol, facts.format->name, facts.format->name);
    if (g_str_has_prefix(symbol, "_ZGV") && facts.lanes < 2)
        return error_set(error, ERROR_INPUT,
                         "%s takes a mask or pointers; name the form with N and only v, as in "
                         "_ZGVdN8v_sinf",
                         symbol);
    if (g_str_has_prefix(symbol, "Sleef_") && convention->output_count > 1)
        return error_set(error, ERROR_INPUT, "%s returns a structure, which is not supported",
                         symbol);
    return convention->lanes > 1 ? check_vector(subject, convention, facts, error)
                                 : check_registers(convention, error);
}
