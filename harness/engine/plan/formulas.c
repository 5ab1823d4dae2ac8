// Plans what a case computes, and what it should compute.
#include "harness/engine/plan/steps.h"

#include <string.h>

// The scalars that a function may use: the spec's, then a named formula's defaults.
typedef struct ScalarList {
    char *names[MAX_SCALARS + 1];
    const char *texts[MAX_SCALARS]; // NAME=VALUE
    int count;
} ScalarList;

static void scalar_list_clear(ScalarList *list) {
    for (int i = 0; i < list->count; i++)
        g_free(list->names[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ScalarList, scalar_list_clear)

static bool add_scalar(ScalarList *list, const char *text, bool is_default, GError **error) {
    static const char *const reserved[] = {"x", "y", "z", "pi", "e", "inf", "nan", NULL};
    size_t length = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
    g_autofree char *name = g_strndup(text, length);
    if (!length || g_ascii_isdigit(*text) || text[length] != '=')
        return error_set(error, ERROR_INPUT,
                         "--scalar takes NAME=VALUE, such as a=2.5, not '%.40s'", text);
    if (g_strv_contains(reserved, name))
        return error_set(error, ERROR_INPUT, "--scalar: %s already has a meaning in formulas",
                         name);
    if (g_strv_contains((const char *const *)list->names, name))
        return is_default || error_set(error, ERROR_INPUT, "--scalar %s is given twice", name);
    if (list->count == MAX_SCALARS)
        return error_set(error, ERROR_INPUT, "a case takes at most %d scalars", MAX_SCALARS);
    list->texts[list->count] = text;
    list->names[list->count++] = g_steal_pointer(&name);
    return true;
}

static bool list_scalars(const CaseDraft *draft, ScalarList *list, GError **error) {
    for (size_t i = 0; i < draft->spec->scalars.count; i++)
        if (!add_scalar(list, draft->spec->scalars.items[i], false, error))
            return false;
    const NamedFormula *named = draft->function->named;
    for (int i = 0; named && named->scalars[i]; i++)
        if (!add_scalar(list, named->scalars[i], true, error))
            return false;
    return true;
}

static unsigned scalars_used(const Formula *formula) {
    unsigned used = 0;
    for (int i = 0; formula && i < formula->count; i++)
        if (formula->nodes[i].kind == NODE_SCALAR)
            used |= 1u << formula->nodes[i].index;
    return used;
}

static bool keep_used_scalars(const CaseDraft *draft, const ScalarList *list, GError **error) {
    for (int i = 0; i < list->count; i++)
        if (draft->scalar_use >> i & 1 &&
            !planned_case_add_scalar(draft->planned, list->texts[i], error)) {
            g_prefix_error(error, "--scalar %s: ", list->names[i]);
            return false;
        }
    return true;
}

// The op, if the formula is just one.
static const Op *single_op(const Formula *formula) {
    const Function *single = formula ? formula_single_call(formula) : NULL;
    return single ? op_of(single) : NULL;
}

static bool check_fit(CaseDraft *draft, const Formula *formula, GError **error) {
    const Format *input = draft->planned->c.subject.input;
    const Op *op = single_op(formula);
    // Within a formula, an op that lacks a float format is computed in f32.
    bool widened = op && !draft->function->op && input->is_float && input->width < 32 &&
                   op_takes(op, &format_f32);
    draft->misfit =
        op ? !op_takes(op, input) && !widened : draft->function->named && !input->is_float;
    if (!draft->misfit)
        return true;
    g_autoptr(GString) taken = g_string_new("");
    for (const Format *const *format = format_all; *format; format++)
        if (op ? op_takes(op, *format) : (*format)->is_float)
            g_string_append_printf(taken, "%s%s", taken->len ? ", " : "", (*format)->name);
    return error_set(error, ERROR_INPUT, "%s does not take %s; it takes %s",
                     op ? op->function.name : draft->function->name, input->name, taken->str);
}

static bool choose_output(CaseDraft *draft, GError **error) {
    const Op *op = draft->op;
    const Format *input = draft->planned->c.subject.input;
    const Format *natural = op ? op_output(op, input) : input;
    const Format *output = draft->spec->out_dtype ? draft->spec->out_dtype : natural;
    planned_case_set_output(draft->planned, output);
    draft->misfit = op && op->function.on_bits &&
                    (output->width != natural->width || (natural == input && output != natural));
    return !draft->misfit ||
           error_set(error, ERROR_INPUT, "%s works on the bits of %s, and cannot give %s",
                     op->function.name, input->name, output->name);
}

// A modest range, narrowed to the everyday range of each function that takes the argument itself.
static void guess_typical(const Formula *formula, int argument, double range[2]) {
    range[0] = -4;
    range[1] = 4;
    for (const Node *node = formula->nodes; node < formula->nodes + formula->count; node++)
        for (int i = 0; node->kind == NODE_CALL && i < node->operand_count; i++) {
            const Node *operand = &formula->nodes[node->operands[i]];
            const Op *op = op_of(node->function);
            double low = MAX(range[0], op->typical[i][0]), high = MIN(range[1], op->typical[i][1]);
            if (operand->kind == NODE_ARGUMENT && operand->index == argument && low < high) {
                range[0] = low;
                range[1] = high;
            }
        }
}

// Functions with one reference get one everyday range, so that their costs compare.
static void choose_typical(const CaseDraft *draft, const Formula *reference) {
    const NamedFormula *named = draft->spec->reference ? NULL : draft->function->named;
    const Op *op = single_op(reference);
    Case *c = &draft->planned->c;
    for (int i = 0; i < c->subject.arity; i++) {
        if (named || (op && i < op->function.arity))
            memcpy(c->typical[i], named ? named->typical[i] : op->typical[i], sizeof c->typical[i]);
        else
            guess_typical(reference, i, c->typical[i]);
    }
}

// An implementation that is only timed or printed needs no reference. It gets one that does
// nothing but have the arity of its parameters.
static const char *placeholder_reference(const char *args) {
    g_auto(GStrv) names = g_strsplit_set(args ? args : "", ", ", 0);
    const char *const *list = (const char *const *)names;
    return g_strv_contains(list, "z") ? "z" : g_strv_contains(list, "y") ? "y" : "x";
}

// The bare name of an op or a named formula stands for that function of x, y and z.
static const char *spell_out(const PlannedCase *planned, const char *reference) {
    const NamedFormula *named = named_find(reference);
    g_autofree char *call = op_find(reference) ? op_formula(op_find(reference)) : NULL;
    return call               ? planned_case_keep(planned, call)
           : !named           ? reference
           : named->reference ? named->reference
                              : named->formula;
}

// Leaves *reference NULL where it is the function's own formula.
static bool choose_reference(const CaseDraft *draft, const char **reference, GError **error) {
    const NamedFunction *function = draft->function;
    *reference = draft->spec->reference ? spell_out(draft->planned, draft->spec->reference) : NULL;
    if (!*reference && function->named)
        *reference = function->named->reference;
    if (*reference || function->formula)
        return true;
    *reference = placeholder_reference(draft->spec->args);
    return !measure_scores(draft->purpose->measure) ||
           error_set(error, ERROR_INPUT,
                     "%s needs --ref, the formula that it should compute, such as "
                     "--ref 'asin(x)'",
                     function->callback ? function->name : "--impl");
}

static bool choose_subject(const CaseDraft *draft, GError **error) {
    const NamedFunction *function = draft->function;
    PlannedCase *planned = draft->planned;
    planned->catalog = function->op || function->named ? planned->c.name : NULL;
    planned->c.subject.formula = planned_case_keep(planned, function->formula);
    planned->c.subject.callback = function->callback;
    if (function->callback)
        planned->c.subject.kind = SUBJECT_CALLBACK;
    return !function->path ||
           planned_case_set_file(planned, function->path, function->symbol, draft->spec->args,
                                 (uint32_t)draft->spec->per_block.value, error);
}

// Leaves *formula NULL where there is no text.
static bool parse(const char *text, const char *key, const ScalarList *scalars, Formula **formula,
                  GError **error) {
    if (!text || (*formula = ops_parse(text, (const char *const *)scalars->names, error)))
        return true;
    g_prefix_error(error, "%s: ", key);
    return false;
}

bool draft_formulas(CaseDraft *draft, GError **error) {
    g_auto(ScalarList) scalars = {0};
    g_autoptr(Formula) formula = NULL;
    g_autoptr(Formula) own_reference = NULL;
    const char *reference_text = NULL;
    if (!list_scalars(draft, &scalars, error) || !choose_reference(draft, &reference_text, error) ||
        !parse(draft->function->formula, "--expr", &scalars, &formula, error) ||
        !parse(reference_text, "--ref", &scalars, &own_reference, error) ||
        !check_fit(draft, formula, error) || !check_fit(draft, own_reference, error))
        return false;
    const Formula *reference = own_reference ? own_reference : formula;
    g_assert(reference);
    draft->op = draft->function->op ? draft->function->op : single_op(reference);
    draft->scalar_use = formula ? scalars_used(formula) | scalars_used(reference) : ~0u;
    draft->planned->c.subject.arity = MAX(reference->arity, formula ? formula->arity : 1);
    choose_typical(draft, reference);
    return keep_used_scalars(draft, &scalars, error) && choose_subject(draft, error) &&
           choose_output(draft, error) &&
           planned_case_set_reference(draft->planned, reference_text, error);
}
