// Plans what a case computes, and what it should compute.
#include "harness/engine/outline.h"

#include "reference/number/value.h"

#include <inttypes.h>
#include <string.h>

// The scalars that a candidate may use: those of --scalar, then a named formula's defaults.
typedef struct ScalarList {
    char *names[MAX_SCALARS + 1];
    const char *values[MAX_SCALARS];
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
    list->values[list->count] = text + length + 1;
    list->names[list->count++] = g_steal_pointer(&name);
    return true;
}

static bool list_scalars(const Outline *outline, ScalarList *list, GError **error) {
    for (const char *const *text = options_all(outline->options, "scalar"); *text; text++)
        if (!add_scalar(list, *text, false, error))
            return false;
    const NamedFormula *named = outline->candidate->named;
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

static bool write_scalars(const Outline *outline, const ScalarList *list, GError **error) {
    g_autoptr(GString) text = g_string_new("");
    for (int i = 0; i < list->count; i++) {
        uint64_t bits = 0;
        if (!(outline->scalar_use >> i & 1))
            continue;
        if (!value_parse(outline->input, list->values[i], &bits, error)) {
            g_prefix_error(error, "--scalar %s: ", list->names[i]);
            return false;
        }
        g_string_append_printf(text, "%s=%s ", list->names[i],
                               value_text(outline->input, bits).text);
    }
    row_set(outline->row, "scalars", g_strchomp(text->str));
    return true;
}

static bool check_fit(Outline *outline, const Formula *formula, GError **error) {
    const Function *single = formula ? formula_single_call(formula) : NULL;
    const Op *op = single ? op_of(single) : NULL;
    outline->misfit =
        op ? !op_takes(op, outline->input) : outline->candidate->named && !outline->input->is_float;
    if (!outline->misfit)
        return true;
    g_autoptr(GString) taken = g_string_new("");
    for (const Format *const *format = format_all; *format; format++)
        if (op ? op_takes(op, *format) : (*format)->is_float)
            g_string_append_printf(taken, "%s%s", taken->len ? ", " : "", (*format)->name);
    return error_set(error, ERROR_INPUT, "%s does not take %s; it takes %s",
                     op ? single->name : outline->candidate->name, outline->input->name,
                     taken->str);
}

static bool choose_output(Outline *outline, GError **error) {
    const Op *op = outline->candidate->op ? outline->candidate->op : outline->truth;
    const Format *natural = op ? op_output(op, outline->input) : outline->input;
    const char *name = options_text(outline->options, "out-dtype");
    outline->output = name ? outline_format(name, error) : natural;
    if (!outline->output)
        return false;
    outline->misfit = op && op->function.on_bits &&
                      (outline->output->width != natural->width ||
                       (natural == outline->input && outline->output != natural));
    if (outline->misfit)
        return error_set(error, ERROR_INPUT, "%s works on the bits of %s, and cannot give %s",
                         op->function.name, outline->input->name, outline->output->name);
    row_set(outline->row, "out_dtype", outline->output->name);
    return true;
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

// Candidates with one reference get one everyday range, so that their costs compare.
static void write_typical(const Outline *outline, const Formula *reference) {
    const NamedFormula *named =
        options_has(outline->options, "ref") ? NULL : outline->candidate->named;
    g_autoptr(GString) text = g_string_new("");
    for (int i = 0; i < outline->arity; i++) {
        double range[2];
        guess_typical(reference, i, range);
        const double *chosen = named ? named->typical[i]
                               : outline->truth && i < outline->truth->function.arity
                                   ? outline->truth->typical[i]
                                   : range;
        g_string_append_printf(text, "%c=%s:%s ", "xyz"[i],
                               value_decimal(&format_f64, double_bits(chosen[0])).text,
                               value_decimal(&format_f64, double_bits(chosen[1])).text);
    }
    row_set(outline->row, "typical", g_strchomp(text->str));
}

static bool write_implementation(const Outline *outline, GError **error) {
    const NamedFunction *candidate = outline->candidate;
    SubjectKind kind = SUBJECT_FORMULA;
    uint64_t per_block = 0;
    if (!candidate_file_kind(candidate->path, &kind, error) ||
        !options_count(outline->options, "per-block", 1, 1 << 30, &per_block, error))
        return false;
    row_set(outline->row, "implementation", candidate->path);
    row_set(outline->row, "symbol", candidate->symbol ? candidate->symbol : "");
    if (kind == SUBJECT_PTX && options_has(outline->options, "args"))
        row_set(outline->row, "args", options_text(outline->options, "args"));
    if (kind == SUBJECT_PTX && per_block)
        row_printf(outline->row, "per_block", "%" PRIu64, per_block);
    return true;
}

// An implementation that is only timed or printed has no reference. Its arity is then that of
// --args.
static const char *placeholder_reference(const Outline *outline) {
    g_auto(GStrv) names = candidates_list(outline->options, "args");
    const char *const *list = (const char *const *)names;
    return g_strv_contains(list, "z") ? "z" : g_strv_contains(list, "y") ? "y" : "x";
}

static bool write_formulas(const Outline *outline, GError **error) {
    const NamedFunction *candidate = outline->candidate;
    const char *reference = options_text(outline->options, "ref");
    if (!reference && candidate->named)
        reference = candidate->named->reference;
    if (!reference && candidate->path) {
        if (!(options_command(outline->options)->traits & PLAN_UNSCORED))
            return error_set(error, ERROR_INPUT,
                             "--impl needs --ref, the formula that it should compute, such as "
                             "--ref 'asin(x)'");
        reference = placeholder_reference(outline);
    }
    row_set(outline->row, "catalog", candidate->op || candidate->named ? candidate->name : "");
    row_set(outline->row, "formula", candidate->formula ? candidate->formula : "");
    row_set(outline->row, "reference", reference ? reference : "");
    return !candidate->path || write_implementation(outline, error);
}

// Leaves *formula NULL for an empty column.
static bool parse_column(const Outline *outline, const char *column, const char *flag,
                         const ScalarList *scalars, Formula **formula, GError **error) {
    const char *text = row_get(outline->row, column);
    if (!*text && (outline->candidate->path || g_str_equal(column, "reference")))
        return true;
    *formula = ops_parse(text, (const char *const *)scalars->names, error);
    if (!*formula)
        g_prefix_error(error, "%s: ", flag);
    return *formula != NULL;
}

bool outline_function(Outline *outline, GError **error) {
    g_auto(ScalarList) scalars = {0};
    g_autoptr(Formula) formula = NULL;
    g_autoptr(Formula) own_reference = NULL;
    if (!list_scalars(outline, &scalars, error) || !write_formulas(outline, error) ||
        !parse_column(outline, "formula", "--expr", &scalars, &formula, error) ||
        !parse_column(outline, "reference", "--ref", &scalars, &own_reference, error) ||
        !check_fit(outline, formula, error) || !check_fit(outline, own_reference, error))
        return false;
    const Formula *reference = own_reference ? own_reference : formula;
    g_assert(reference);
    const Function *single = formula_single_call(reference);
    outline->truth = single ? op_of(single) : NULL;
    outline->arity = MAX(reference->arity, formula ? formula->arity : 1);
    outline->scalar_use = formula ? scalars_used(formula) | scalars_used(reference) : ~0u;
    row_printf(outline->row, "arity", "%d", outline->arity);
    write_typical(outline, reference);
    return choose_output(outline, error) && write_scalars(outline, &scalars, error);
}
