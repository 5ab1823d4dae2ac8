// Plans the arrays of a case: what its arguments and outputs are called, and their formats.
#include "harness/engine/plan/steps.h"

#include "harness/results/typed_names.h"

#include <string.h>

// These mean something else in --args, or in the table of `bench eval`.
static const char *const reserved[] = {"n",        "_",    "op",        "dtype", "got",
                                       "got_bits", "want", "want_bits", "ulp",   "steps",
                                       "status",   "note", NULL};

static bool typed_flag_split(const char *text, char **name, const Format **format, GError **error) {
    const char *colon = strchr(text, ':');
    *name = colon ? g_strndup(text, (size_t)(colon - text)) : g_strdup(text);
    *format = NULL;
    if (!typed_name_is_valid(*name))
        return error_set(error, ERROR_INPUT,
                         "--arg takes NAME or NAME:DTYPE, such as y:bf16, not '%.40s'", text);
    return !colon || (*format = spec_find_format(colon + 1, error));
}

const Format *draft_own_format(const CaseDraft *draft, const char *name) {
    for (size_t i = 0; i < draft->spec->arrays.count; i++) {
        const char *text = draft->spec->arrays.items[i];
        if (g_str_has_prefix(text, name) && text[strlen(name)] == ':')
            return format_find(text + strlen(name) + 1);
    }
    return NULL;
}

static bool is_output(const OutputList *outputs, const char *name) {
    return g_strv_contains(outputs->names, name);
}

bool draft_possible_arguments(const CaseDraft *draft, const OutputList *outputs,
                              const char *const *scalars, const char **names, GError **error) {
    int count = 0;
    for (; count < MAX_OPERANDS; count++)
        names[count] = formula_argument_name(NULL, count);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < draft->spec->arrays.count; i++) {
        g_autofree char *name = NULL;
        const Format *format;
        if (!typed_flag_split(draft->spec->arrays.items[i], &name, &format, error))
            return false;
        if (!g_hash_table_add(seen, g_strdup(name)))
            return error_set(error, ERROR_INPUT, "--arg %s is given twice", name);
        if (is_output(outputs, name) || g_strv_contains(scalars, name) ||
            g_strv_contains(names, name))
            continue;
        if (g_strv_contains(reserved, name) && draft->purpose->runs_code &&
            !draft->function->callback)
            return error_set(error, ERROR_INPUT,
                             "--arg: %s already has a meaning; call the array something else",
                             name);
        if (count == POSSIBLE_ARGUMENTS)
            return error_set(error, ERROR_INPUT, "a case takes at most %d input arrays",
                             MAX_ARGUMENTS);
        names[count++] = planned_case_keep(draft->planned, name);
    }
    return true;
}

// A bit for each of x, y and z that --args or --arg names as an input.
static unsigned named_in_flags(const CaseDraft *draft, const OutputList *outputs) {
    const char *args = draft->function->kernel.args;
    g_auto(GStrv) words = g_strsplit_set(args ? args : "", ", {}=", 0);
    unsigned named = 0;
    for (int i = 0; i < MAX_OPERANDS; i++) {
        const char *name = formula_argument_name(NULL, i);
        bool is_named =
            g_strv_contains((const char *const *)words, name) || draft_own_format(draft, name) ||
            (draft->spec->arrays.count && g_strv_contains(draft->spec->arrays.items, name));
        named |= (unsigned)(is_named && !is_output(outputs, name)) << i;
    }
    return named;
}

bool draft_arguments(CaseDraft *draft, const OutputList *outputs, const char *const *possible,
                     unsigned used, GError **error) {
    const char *names[POSSIBLE_ARGUMENTS + 1] = {0};
    const Format *formats[POSSIBLE_ARGUMENTS];
    unsigned usual = (used | named_in_flags(draft, outputs)) & ((1U << MAX_OPERANDS) - 1);
    int count = 0;
    for (int i = 0; possible[i]; i++) {
        // A function of z has x and y too, and one of nothing has x.
        bool is_had = i >= MAX_OPERANDS || usual >> i || (i == 0 && !possible[MAX_OPERANDS]);
        if (!is_had)
            continue;
        if (is_output(outputs, possible[i]))
            return error_set(error, ERROR_INPUT, "%s is an input, so an output needs another name",
                             possible[i]);
        if (i >= MAX_OPERANDS && draft->purpose->runs_code && draft->function->formula &&
            !(used >> i & 1))
            return error_set(error, ERROR_INPUT, "--arg %s: %.60s has no such input or output",
                             possible[i], draft->function->name);
        const Format *own = draft_own_format(draft, possible[i]);
        formats[count] = own ? own : draft->dtype;
        names[count++] = possible[i];
    }
    if (count > MAX_ARGUMENTS)
        return error_set(error, ERROR_INPUT, "a case takes at most %d input arrays", MAX_ARGUMENTS);
    if (draft_own_format(draft, names[0]) && draft->spec->dtypes.count > 1)
        return error_set(
            error, ERROR_INPUT,
            "a case is listed under the type of %s, so with --arg %s:%s give one --dtype", names[0],
            names[0], formats[0]->name);
    planned_case_set_arguments(draft->planned, names, formats, count);
    return true;
}

const char *output_name_split(const char *reference, char **name) {
    const char *mark = strstr(reference, ":=");
    *name = mark ? g_strstrip(g_strndup(reference, (size_t)(mark - reference))) : NULL;
    return mark ? mark + strlen(":=") + strspn(mark + strlen(":="), " ") : reference;
}

bool output_list_add(OutputList *list, const PlannedCase *planned, const char *name,
                     const char *reference, GError **error) {
    if (list->count == MAX_OUTPUTS)
        return error_set(error, ERROR_INPUT, "a case takes at most %d outputs", MAX_OUTPUTS);
    if (!typed_name_is_valid(name) || g_str_equal(name, "n") || g_str_equal(name, "_"))
        return error_set(error, ERROR_INPUT,
                         "'%.40s' cannot name an output; write as in --ref 's:=sin(x)'", name);
    if (is_output(list, name))
        return error_set(
            error, ERROR_INPUT,
            "--ref is given twice for %s; for several outputs name each, as in --ref 's:=sin(x)'",
            name);
    list->names[list->count] = planned_case_keep(planned, name);
    list->references[list->count++] = planned_case_keep(planned, reference);
    return true;
}

// A result that is a temporary has its name; any other is out1, out2 and so on.
bool output_list_split(OutputList *list, const PlannedCase *planned, const Formula *formula,
                       const NamedFormula *named, GError **error) {
    *list = (OutputList){0};
    for (int k = 0; k < formula->result_count; k++) {
        const char *end = strrchr(formula->parts[k], ';');
        g_autofree char *last = g_strstrip(g_strdup(end ? end + 1 : ""));
        g_autofree char *numbered = g_strdup_printf("out%d", k + 1);
        bool is_temporary = typed_name_is_valid(last) && !is_output(list, last) &&
                            !g_str_equal(last, "n") &&
                            formula->nodes[formula->results[k]].operand_count > 0;
        const char *name = named && named->outputs[0] ? named->outputs[k]
                           : is_temporary             ? last
                                                      : numbered;
        if (!output_list_add(list, planned, name, formula->parts[k], error))
            return false;
    }
    return true;
}
