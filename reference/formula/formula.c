// What can be asked of a parsed formula. The parser is in formula_parse.c.
#include "reference/formula/formula.h"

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

static int without_cast(const Formula *formula, int index) {
    const Node *node = &formula->nodes[index];
    return node->kind == NODE_CAST ? node->operands[0] : index;
}

// Leaves the parentheses. The text has been parsed, so a name before one is a function or a cast.
static void drop_cast_names(char *text) {
    char *out = text;
    while (*text) {
        size_t length = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
        g_autofree char *name = g_strndup(text, length);
        length = MAX(length, 1);
        if (!formula_cast_format(name) || text[length + strspn(text + length, " \t\n\r\f")] != '(')
            out = (char *)memmove(out, text, length) + length;
        text += length;
    }
    *out = '\0';
}

void formula_drop_casts(Formula *formula) {
    drop_cast_names(formula->text);
    for (int i = 0; i < formula->count; i++) {
        Node *node = &formula->nodes[i];
        for (int k = 0; k < node->operand_count; k++)
            node->operands[k] = without_cast(formula, node->operands[k]);
    }
    formula_prune(formula, without_cast(formula, formula->count - 1));
}

const Function *formula_single_call(const Formula *formula) {
    const Node *call = &formula->nodes[formula->count - 1];
    if (call->kind != NODE_CALL || formula->result_count)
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
