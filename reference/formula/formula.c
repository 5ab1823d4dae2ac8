// What can be asked of a parsed formula. The parser is in parse.c.
#include "reference/formula/formula.h"

#include "reference/formula/names.h"
#include "reference/number/real.h"

#include <math.h>
#include <string.h>

void formula_free(Formula *formula) {
    if (!formula)
        return;
    for (int i = 0; i < formula->count; i++)
        g_free(formula->nodes[i].literal);
    for (int k = 0; k < formula->result_count; k++)
        g_free(formula->parts[k]);
    g_free(formula->nodes);
    g_free(formula->text);
    g_strfreev((char **)formula->scope.arguments);
    g_strfreev((char **)formula->scope.scalars);
    g_free(formula);
}

void formula_prune(Formula *formula, int result) {
    g_autofree bool *used = g_new0(bool, formula->count);
    g_autofree int *place = g_new0(int, formula->count);
    used[result] = true;
    for (int k = 0; k < formula->result_count; k++)
        used[formula->results[k]] = true;
    for (int i = formula->count - 1; i >= 0; i--)
        for (int k = 0; used[i] && k < formula->nodes[i].operand_count; k++)
            used[formula->nodes[i].operands[k]] = true;

    int kept = 0;
    formula->arity = 1;
    for (int i = 0; i < formula->count; i++) {
        Node node = formula->nodes[i];
        if (!used[i]) {
            g_free(node.literal);
            continue;
        }
        for (int k = 0; k < node.operand_count; k++)
            node.operands[k] = place[node.operands[k]];
        if (node.kind == NODE_ARGUMENT)
            formula->arity = MAX(formula->arity, node.index + 1);
        place[i] = kept;
        formula->nodes[kept++] = node;
    }
    formula->count = kept;
    for (int k = 0; k < formula->result_count; k++)
        formula->results[k] = place[formula->results[k]];
}

int formula_result(const Formula *formula, int index) {
    return formula->result_count ? formula->results[index] : formula->count - 1;
}

const char *formula_argument_name(const char *const *arguments, int index) {
    static const char *const usual[] = {"x", "y", "z", NULL};
    return (arguments ? arguments : usual)[index];
}

const Format *scope_float(const Scope *scope) {
    if (scope->input->is_float)
        return scope->input;
    return scope->output && scope->output->is_float ? format_plain(scope->output) : &format_f32;
}

static int without_cast(const Formula *formula, int index) {
    const Node *node = &formula->nodes[index];
    bool dropped = node->kind == NODE_CAST && node->format->is_float && !node->is_kept;
    return dropped ? node->operands[0] : index;
}

void formula_drop_casts(Formula *formula) {
    formula->scope.over_reals = true;
    for (int i = 0; i < formula->count; i++) {
        Node *node = &formula->nodes[i];
        // What is converted to an integer must not turn into one, which would wrap and not round.
        for (int k = 0; k < node->operand_count; k++) {
            int operand = without_cast(formula, node->operands[k]);
            if (node->kind != NODE_BITS &&
                !(node_is_integer(node) && node_is_integer(&formula->nodes[operand])))
                node->operands[k] = operand;
        }
    }
    formula_prune(formula, without_cast(formula, formula->count - 1));
}

// The text has been parsed, so a name before a parenthesis is a function or a cast.
char *formula_text_over_reals(const Formula *formula) {
    GString *out = g_string_new("");
    for (const char *text = formula->text; *text;) {
        size_t length = MAX(strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"), 1);
        g_autofree char *name = g_strndup(text, length);
        Cast cast = names_cast(name);
        text += length;
        bool dropped = cast.kind == CAST_PLAIN && cast.format->is_float &&
                       text[strspn(text, " \t\n\r\f")] == '(';
        g_string_append(out, !dropped ? name : formula_is_real(formula) ? "" : "real");
    }
    return g_string_free(out, false);
}

void formula_set_overflow(Formula *formula, Overflow overflow) {
    formula->scope.overflow = overflow;
    for (Node *node = formula->nodes; node < formula->nodes + formula->count; node++)
        if (node->kind == NODE_CAST)
            node->format = format_with_overflow(
                format_with_rounding(format_plain(node->format), node->format->rounding), overflow);
}

bool formula_is_real(const Formula *formula) {
    for (const Node *node = formula->nodes; node < formula->nodes + formula->count; node++)
        if (node_is_integer(node) || node->kind == NODE_FROM_BITS ||
            (node->kind == NODE_CAST && !format_is_ieee(node->format)))
            return false;
    return true;
}

static bool is_condition(const Node *node) {
    return node->kind >= NODE_LESS && node->kind <= NODE_NOT;
}

bool formula_needs_value(const Formula *formula, const Node *node, int k) {
    const Format *output = formula->scope.output ? formula->scope.output : formula->natural;
    const Node *operand = &formula->nodes[node->operands[k]];
    return !output->is_float && (is_condition(node) || (node->kind == NODE_SELECT && k == 0)) &&
           (node_is_integer(operand) || is_condition(operand));
}

bool formula_check_over_reals(const Formula *formula, GError **error) {
    for (const Node *node = formula->nodes; node < formula->nodes + formula->count; node++)
        if (node->kind == NODE_BITS || node->kind == NODE_FROM_BITS)
            return error_set(error, ERROR_INPUT,
                             "a formula that reads bits has no value over the reals; say what it "
                             "should compute with --ref, such as --ref 'rsqrt(x)'");
    return true;
}

const Function *formula_single_call(const Formula *formula) {
    const Node *call = &formula->nodes[formula->count - 1];
    if (!call->function || formula->result_count)
        return NULL;
    for (int k = 0; k < call->operand_count; k++) {
        const Node *operand = &formula->nodes[call->operands[k]];
        if (operand->kind != NODE_ARGUMENT || operand->index != k)
            return NULL;
    }
    return call->function;
}

// A constant to more digits than any format has. The true value is on the returned side of it.
static int read_constant(const Node *node, mpfr_ptr number) {
    int side;
    real_parse(number,
               node->kind == NODE_PI  ? "3.14159265358979323846264338327950288"
               : node->kind == NODE_E ? "2.71828182845904523536028747135266250"
                                      : node->literal,
               &side);
    return side;
}

uint64_t formula_constant(const Node *node, const Format *format) {
    MPFR_DECL_INIT(number, 128);
    int side = read_constant(node, number);
    return real_round(format, number, side);
}

void formula_constant_bounds(const Node *node, double *low, double *high) {
    MPFR_DECL_INIT(number, 128);
    int side = read_constant(node, number);
    *low = mpfr_get_d(number, MPFR_RNDD);
    *high = mpfr_get_d(number, MPFR_RNDU);
    if (*low == *high && side < 0)
        *low = nextafter(*low, 0);
    else if (*low == *high && side > 0)
        *high = nextafter(*high, INFINITY);
}
