// Plans what a case computes, and what it should compute.
#include "harness/engine/plan/steps.h"

#include "harness/measure/subject/user_kernel.h"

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

// A bit for each argument, or each scalar, that a formula uses. It may be NULL.
static unsigned used_by(const Formula *formula, NodeKind kind) {
    unsigned used = 0;
    for (int i = 0; formula && i < formula->count; i++)
        if (formula->nodes[i].kind == kind)
            used |= 1u << formula->nodes[i].index;
    return used;
}

// A whole kernel's scalar has the type of its parameter. So this is where CUDA source is first
// compiled, to see whether it is one.
static bool keep_used_scalars(const CaseDraft *draft, const ScalarList *list, GError **error) {
    planned_case_set_source_options(draft->planned, draft->spec->include_folders.items,
                                    draft->spec->defines.items);
    Subject subject = draft->planned->c.subject;
    subject.scalar_names = (const char *const *)list->names;
    OwnFormats own = {0};
    for (int i = 0; i < list->count; i++) {
        own.scalars[i] = draft_own_format(draft, list->names[i]);
        subject.own.scalars[i] = own.scalars[i] ? own.scalars[i] : draft->dtype;
    }
    if (!planned_case_inspect(draft->planned, &subject, draft->jit, error))
        return false;
    subject.kind = draft->planned->c.subject.kind;
    if (list->count && subject.kind == SUBJECT_PTX &&
        !user_kernel_scalar_formats(draft->jit, &subject, &own, error))
        return false;
    for (int i = 0; i < list->count; i++)
        if (draft->scalar_use >> i & 1 &&
            !planned_case_add_scalar(draft->planned, list->texts[i],
                                     own.scalars[i] ? own.scalars[i] : draft->dtype, error)) {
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

static bool takes(const CaseDraft *draft, const Op *op, const Format *input) {
    bool on_opencl = draft->planned->c.subject.opencl;
    return op_takes(op, input) || (on_opencl && op->types & OP_OPENCL && input == &format_f32);
}

// Says that `op`, or else the named formula, does not take the format.
static bool refuse_format(CaseDraft *draft, const Op *op, const Format *input, GError **error) {
    draft->misfit = true;
    if (op && op->types == OP_OPENCL)
        return error_set(error, ERROR_INPUT, "%s is OpenCL's: it needs --device opencl, and f32",
                         op->function.name);
    g_autoptr(GString) taken = g_string_new("");
    for (const Format *const *format = format_all; *format; format++)
        if (op ? op_takes(op, *format) : (*format)->is_float)
            g_string_append_printf(taken, "%s%s", taken->len ? ", " : "", (*format)->name);
    if (op && op->types & OP_OPENCL)
        g_string_append(taken, ", and f32 with --device opencl");
    // An approximate instruction is fast_NAME in f32, and native_NAME in 16 bits.
    const char *stem = op ? strchr(op->function.name, '_') : NULL;
    g_autofree char *twin = g_strconcat(input == &format_f32 ? "fast" : "native", stem, NULL);
    if (op_find(twin) && op_takes(op_find(twin), input))
        g_string_append_printf(taken, ". In %s that is %s", input->name, twin);
    return error_set(error, ERROR_INPUT, "%s does not take %s; it takes %s",
                     op ? op->function.name : draft->function->name, input->name, taken->str);
}

// This comes before parsing, which depends on the formats.
static bool check_catalog_fit(CaseDraft *draft, GError **error) {
    const Op *op = draft->function->op;
    const Format *input =
        draft_own_format(draft, "x") ? draft_own_format(draft, "x") : draft->dtype;
    bool fits = op ? takes(draft, op, input) : !draft->function->named || input->is_float;
    return fits || refuse_format(draft, op, input, error);
}

// Within a formula an integer is promoted, and an op that lacks a narrow format is computed in f32.
static bool check_fit(CaseDraft *draft, const Formula *formula, GError **error) {
    const Subject *subject = &draft->planned->c.subject;
    const Format *input = subject->input;
    const Op *op = single_op(formula);
    if (!op || takes(draft, op, input) || !subject_is_uniform(subject))
        return true;
    bool widened = !op->function.on_bits &&
                   (!input->is_float || (input->width < 32 && takes(draft, op, &format_f32)));
    return widened || refuse_format(draft, op, input, error);
}

// `op` is what the output is, or NULL; `typed` is the format that its formula gives.
static const Format *output_format(const CaseDraft *draft, const char *name, const Op *op,
                                   const Format *typed, bool is_one_of_several) {
    const Format *input = draft->planned->c.subject.input;
    const Format *natural = op && op_output(op, input) != input         ? op_output(op, input)
                            : typed->is_float && draft->dtype->is_float ? draft->dtype
                                                                        : typed;
    // Of several outputs, --out-dtype converts those of its own kind.
    const Format *asked = draft->spec->out_dtype;
    if (draft_own_format(draft, name))
        return draft_own_format(draft, name);
    return asked && (!is_one_of_several || asked->is_float == natural->is_float) ? asked : natural;
}

static bool check_output(CaseDraft *draft, GError **error) {
    const Op *op = draft->op;
    const Format *input = draft->planned->c.subject.input,
                 *output = draft->planned->c.subject.output;
    const Format *natural = op ? op_output(op, input) : input;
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
    const NamedFormula *named = draft->spec->references.count ? NULL : draft->function->named;
    const Op *op = single_op(reference);
    Case *c = &draft->planned->c;
    for (int i = 0; i < c->subject.arity; i++) {
        if (named && i < named_arity(named))
            memcpy(c->typical[i], named->typical[i], sizeof c->typical[i]);
        else if (op && i < op->function.arity)
            memcpy(c->typical[i], op->typical[i], sizeof c->typical[i]);
        else
            guess_typical(reference, i, c->typical[i]);
    }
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

// What the steps of draft_formulas share.
typedef struct Formulas {
    ScalarList scalars;
    OutputList outputs;
    const char *possible[POSSIBLE_ARGUMENTS + 1]; // the arguments that they may use
    Formula *function;                            // NULL for an implementation
    Formula *references[MAX_OUTPUTS];             // NULL for the function's own formula
} Formulas;

static void formulas_clear(Formulas *formulas) {
    scalar_list_clear(&formulas->scalars);
    formula_free(formulas->function);
    for (int k = 0; k < MAX_OUTPUTS; k++)
        formula_free(formulas->references[k]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Formulas, formulas_clear)

// Leaves *formula NULL where there is no text.
static bool parse(const CaseDraft *draft, const Formulas *formulas, const char *text,
                  const char *key, const char *const *arguments, Formula **formula,
                  GError **error) {
    Scope scope = {.arguments = arguments, .scalars = (const char *const *)formulas->scalars.names};
    for (int i = 0; arguments[i]; i++) {
        const Format *own = draft_own_format(draft, arguments[i]);
        scope.argument_formats[i] = own ? own : draft->dtype;
    }
    for (int i = 0; scope.scalars[i]; i++) {
        const Format *own = draft_own_format(draft, scope.scalars[i]);
        scope.scalar_formats[i] = own ? own : draft->dtype;
    }
    scope.input = scope.argument_formats[0] ? scope.argument_formats[0] : draft->dtype;
    g_clear_pointer(formula, formula_free);
    *formula = text ? ops_parse(text, &scope, error) : NULL;
    if (!text || *formula)
        return true;
    g_prefix_error(error, "%s: ", key);
    return false;
}

static bool parse_all(const CaseDraft *draft, Formulas *formulas, const char *const *arguments,
                      GError **error) {
    for (int k = 0; k < formulas->outputs.count; k++)
        if (!parse(draft, formulas, formulas->outputs.references[k], "--ref", arguments,
                   &formulas->references[k], error))
            return false;
    return parse(draft, formulas, draft->function->formula, "--expr", arguments,
                 &formulas->function, error);
}

static bool list_references(const CaseDraft *draft, OutputList *outputs, GError **error) {
    const Texts *given = &draft->spec->references;
    const NamedFunction *function = draft->function;
    for (size_t i = 0; i < given->count; i++) {
        g_autofree char *name = NULL;
        const char *text = spell_out(draft->planned, output_name_split(given->items[i], &name));
        if (!*text)
            return error_set(error, ERROR_INPUT, "--ref %.40s needs a formula", given->items[i]);
        if (!output_list_add(outputs, draft->planned, name ? name : "out", text, error))
            return false;
    }
    if (!given->count && !function->formula && measure_scores(draft->purpose->measure))
        return error_set(error, ERROR_INPUT,
                         "%s needs --ref, the formula that it should compute, such as "
                         "--ref 'asin(x)'",
                         function->callback ? function->name : "--impl");
    return given->count ||
           output_list_add(outputs, draft->planned, "out",
                           function->named ? function->named->reference : NULL, error);
}

// A lone reference with several results, or else a formula with several, stands for as many
// outputs. This is known only once it is parsed, so that is done with every --arg taken for an
// input.
static bool split_outputs(const CaseDraft *draft, Formulas *formulas, GError **error) {
    OutputList *outputs = &formulas->outputs;
    const char *possible[POSSIBLE_ARGUMENTS + 1] = {0};
    if (outputs->count > 1 || !g_str_equal(outputs->names[0], "out") ||
        !draft_possible_arguments(draft, outputs, (const char *const *)formulas->scalars.names,
                                  possible, NULL) ||
        !parse_all(draft, formulas, possible, NULL))
        return true;
    Formula **source = formulas->references[0] ? &formulas->references[0] : &formulas->function;
    g_autoptr(Formula) whole = g_steal_pointer(source);
    if (!whole || !whole->result_count)
        return true;
    // A formula that is its own reference is taken over the reals.
    if (!outputs->references[0]) {
        formula_drop_casts(whole);
        if (measure_scores(draft->purpose->measure) && !formula_check_over_reals(whole, error))
            return false;
        g_autofree char *real = formula_text_over_reals(whole);
        if (!parse(draft, formulas, real, "--expr", possible, &whole, error))
            return false;
    }
    const Texts *given = &draft->spec->references;
    return output_list_split(outputs, draft->planned, whole,
                             given->count ? named_find(given->items[0]) : draft->function->named,
                             error);
}

// Parses over every argument that there may be, to see which there are, and then over those.
static bool choose_arguments(CaseDraft *draft, Formulas *formulas, GError **error) {
    if (!draft_possible_arguments(draft, &formulas->outputs,
                                  (const char *const *)formulas->scalars.names, formulas->possible,
                                  error) ||
        !parse_all(draft, formulas, formulas->possible, error))
        return false;
    unsigned used = used_by(formulas->function, NODE_ARGUMENT);
    draft->scalar_use = formulas->function ? used_by(formulas->function, NODE_SCALAR) : ~0u;
    for (int k = 0; k < formulas->outputs.count; k++) {
        used |= used_by(formulas->references[k], NODE_ARGUMENT);
        draft->scalar_use |= used_by(formulas->references[k], NODE_SCALAR);
    }
    const Subject *subject = &draft->planned->c.subject;
    return draft_arguments(draft, &formulas->outputs, formulas->possible, used, error) &&
           (!subject->argument_names || parse_all(draft, formulas, subject->argument_names, error));
}

static bool choose_subject(const CaseDraft *draft, GError **error) {
    const NamedFunction *function = draft->function;
    PlannedCase *planned = draft->planned;
    planned->catalog = function->op || function->named ? planned->c.name : NULL;
    planned->c.subject.formula = planned_case_keep(planned, function->formula);
    planned->c.subject.callback = function->callback;
    if (function->callback)
        planned->c.subject.kind = SUBJECT_CALLBACK;
    return !function->path || planned_case_set_file(planned, function->path, function->symbol,
                                                    &function->kernel, error);
}

// An op that is defined by a formula leaves no call in a parsed reference, and is known by its
// text.
static const Op *op_of_output(const CaseDraft *draft, const Formulas *formulas, int k) {
    const char *text = formulas->outputs.references[k];
    if (draft->function->op || !text)
        return draft->function->op ? draft->function->op : single_op(formulas->function);
    g_autofree char *name = g_strndup(text, strcspn(text, "("));
    g_autofree char *call = op_find(name) ? op_formula(op_find(name)) : NULL;
    bool is_that_call = !g_strcmp0(call, text) && !draft->planned->c.subject.argument_names;
    return is_that_call ? op_find(name) : single_op(formulas->references[k]);
}

static const Format *typed_output(const CaseDraft *draft, const Formulas *formulas, int k) {
    const Formula *function = formulas->function, *reference = formulas->references[k];
    if (function && !function->result_count)
        return function->natural;
    return reference ? reference->natural : draft->dtype;
}

static bool choose_outputs(CaseDraft *draft, const Formulas *formulas, GError **error) {
    const OutputList *outputs = &formulas->outputs;
    PlannedCase *planned = draft->planned;
    int results = formulas->function ? MAX(formulas->function->result_count, 1) : outputs->count;
    if (results != outputs->count)
        return error_set(error, ERROR_INPUT, "%.60s has %d result%s, and --ref is given for %d",
                         draft->function->name, results, results == 1 ? "" : "s", outputs->count);
    const Format *formats[MAX_OUTPUTS];
    g_autoptr(GString) references = g_string_new("");
    for (int k = 0; k < outputs->count; k++) {
        if (g_strv_contains((const char *const *)formulas->scalars.names, outputs->names[k]) &&
            outputs->count > 1)
            return error_set(error, ERROR_INPUT, "%s is a scalar, so an output needs another name",
                             outputs->names[k]);
        formats[k] = output_format(draft, outputs->names[k], op_of_output(draft, formulas, k),
                                   typed_output(draft, formulas, k), outputs->count > 1);
        if (draft->spec->references.count)
            g_string_append_printf(references, "%s%s:=%s", k ? REFERENCE_SEPARATOR : "",
                                   outputs->names[k], outputs->references[k]);
    }
    planned_case_set_outputs(planned, outputs->names, formats, outputs->count, draft->output);
    planned->references =
        planned->c.subject.outputs.count ? planned_case_keep(planned, references->str) : NULL;
    draft->op = op_of_output(draft, formulas, draft->output);
    if (outputs->count > 1 && measure_scores(planned->measure)) {
        g_autofree char *name =
            g_strconcat(planned->c.name, ".", outputs->names[draft->output], NULL);
        planned->c.name = planned_case_keep(planned, name);
    }
    return check_output(draft, error);
}

bool draft_formulas(CaseDraft *draft, GError **error) {
    g_auto(Formulas) formulas = {0};
    if (!check_catalog_fit(draft, error) || !list_scalars(draft, &formulas.scalars, error) ||
        !list_references(draft, &formulas.outputs, error) ||
        !split_outputs(draft, &formulas, error) || !choose_arguments(draft, &formulas, error) ||
        !check_fit(draft, formulas.function, error) ||
        !check_fit(draft, formulas.references[draft->output], error) ||
        !choose_subject(draft, error) || !choose_outputs(draft, &formulas, error) ||
        !keep_used_scalars(draft, &formulas.scalars, error))
        return false;
    // An implementation that is only timed or printed needs no reference, and gets one that does
    // nothing.
    const char *reference = formulas.outputs.references[draft->output];
    if (!planned_case_set_reference(
            draft->planned,
            reference || formulas.function ? reference : draft->planned->argument_names[0], error))
        return false;
    choose_typical(draft, formulas.references[draft->output] || !formulas.function
                              ? draft->planned->truth
                              : formulas.function);
    return true;
}
