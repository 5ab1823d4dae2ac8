// A formula in OpenCL C, with a variable for each node. Its types follow the rules of
// kernels/lower/formula.c, and its functions are the platform's built-ins.
#include "harness/measure/subject/opencl/source.h"

#include "kernels/ops.h"

#include <inttypes.h>

// In a pattern, $0, $1 and $2 are the operands, $T is their type, $U is the unsigned one, $S says
// whether $T is signed, and $W is its width. $R is a spare variable of type $T.

// The ops that OpenCL has under their own names.
static const char same_names[] =
    " acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh cospi erf erfc exp exp10"
    " exp2 expm1 fdim floor fma fmax fmin fmod hypot lgamma log log10 log1p log2 logb nextafter pow"
    " remainder rint round rsqrt sin sinh sinpi sqrt tan tanh tgamma trunc ";

static const char *const call_patterns[][2] = {
    {"add", "$0 + $1"},
    {"sub", "$0 - $1"},
    {"mul", "$0 * $1"},
    {"div", "$0 / $1"},
    {"rcp", "($T)1 / $0"},
    {"neg", "-$0"},
    {"abs", "fabs($0)"},
    {"ldexp", "ldexp($0, convert_int_sat($1))"},
    {"sincos_sin", "sincos($0, &$R)"},
    {"sincos_cos", "(sincos($0, &$R), $R)"},
    {"modf_fraction", "modf($0, &$R)"},
    {"modf_integral", "(modf($0, &$R), $R)"},
    {"frexp_fraction", "frexp($0, &spare_int)"},
    {"frexp_exponent", "(frexp($0, &spare_int), spare_int)"},
    {"remquo_remainder", "remquo($0, $1, &spare_int)"},
    {"remquo_quotient", "(remquo($0, $1, &spare_int), spare_int % 8)"},
};

// These spell out what reference/functions/integer.h defines and OpenCL C leaves open.
static const char *const integer_patterns[INTEGER_BREV + 1] = {
    [INTEGER_ADD] = "($U)$0 + ($U)$1",
    [INTEGER_SUB] = "($U)$0 - ($U)$1",
    [INTEGER_MUL] = "($U)$0 * ($U)$1",
    [INTEGER_DIV] = "$1 == 0 ? -1 : $S && $1 == -1 ? -($U)$0 : $0 / $1",
    [INTEGER_REMAINDER] = "$1 == 0 ? -1 : $S && $1 == -1 ? 0 : $0 % $1",
    [INTEGER_AND] = "$0 & $1",
    [INTEGER_OR] = "$0 | $1",
    [INTEGER_XOR] = "$0 ^ $1",
    [INTEGER_SHIFT_LEFT] = "($U)$1 < $W ? ($U)$0 << $1 : 0",
    [INTEGER_SHIFT_RIGHT] = "($U)$1 < $W ? $0 >> $1 : $S ? $0 >> ($W - 1) : 0",
    [INTEGER_MIN] = "min($0, $1)",
    [INTEGER_MAX] = "max($0, $1)",
    [INTEGER_NEG] = "-($U)$0",
    [INTEGER_COMPLEMENT] = "~$0",
    [INTEGER_ABS] = "abs($0)",
    [INTEGER_POPCOUNT] = "popcount($0)",
    [INTEGER_CLZ] = "clz($0)",
    [INTEGER_CTZ] = "popcount(~($U)$0 & (($U)$0 - 1))", // ctz came with OpenCL C 2.0
};

static const char *const truth_patterns[] = {
    [NODE_LESS] = "$0 < $1",
    [NODE_LESS_EQUAL] = "$0 <= $1",
    [NODE_EQUAL] = "$0 == $1",
    [NODE_NOT_EQUAL] = "$0 != $1",
    [NODE_AND] = "$0 != 0 && $1 != 0",
    [NODE_OR] = "$0 != 0 || $1 != 0",
    [NODE_NOT] = "$0 == 0",
};

typedef struct Variable {
    char name[16];
    const Format *format; // NULL: there is no such variable
    const char *product;  // under --fmad, its expression if that is a multiplication
} Variable;

typedef struct Writer {
    const Subject *subject;
    const Formula *formula;
    GString *body;
    GStringChunk *texts;
    Variable *variables; // of the nodes so far
    // An operation on the result of f64() is done in f64, and takes its constants from here. NULL
    // without such a cast.
    Variable *wide_constants;
    bool wide; // of the node at hand
} Writer;

// Takes the text over.
static const char *keep(const Writer *writer, char *text) {
    const char *kept = g_string_chunk_insert(writer->texts, text);
    g_free(text);
    return kept;
}

static const Format *dtype(const Writer *writer) {
    return writer->wide ? &format_f64 : scope_float(&writer->formula->scope);
}

static const Format *working_format(const Writer *writer) {
    return dtype(writer) == &format_f64 ? &format_f64 : &format_f32;
}

static const Variable *operand(const Writer *writer, const Node *node, int index) {
    int from = node->operands[index];
    bool widened = writer->wide && writer->wide_constants && writer->wide_constants[from].format;
    return &(widened ? writer->wide_constants : writer->variables)[from];
}

static const char *operand_as(const Writer *writer, const Node *node, int index,
                              const Format *format) {
    const Variable *variable = operand(writer, node, index);
    return keep(writer, opencl_conversion(variable->name, variable->format, format));
}

// OpenCL C may fuse a product only within the expression that adds to it.
static const char *operand_text(const Writer *writer, const Node *node, int index,
                                const Format *format) {
    const Variable *variable = operand(writer, node, index);
    bool adds = node->function &&
                (node->function->integer == INTEGER_ADD || node->function->integer == INTEGER_SUB);
    if (adds && variable->product && variable->format == format)
        return variable->product;
    const char *text = operand_as(writer, node, index, format);
    return format == &format_f16 ? keep(writer, g_strdup_printf("as_half(%s)", text)) : text;
}

// The pattern, on the node's operands in this format.
static const char *expand(const Writer *writer, const Node *node, const char *pattern,
                          const Format *format) {
    GString *text = g_string_new(pattern);
    g_string_replace(text, "$R", "spare_$T", 0);
    g_string_replace(text, "$T", format == &format_f16 ? "half" : opencl_type(format), 0);
    g_string_replace(text, "$U", opencl_bits_type(format->bytes), 0);
    g_string_replace(text, "$S", format->is_signed ? "1" : "0", 0);
    g_string_replace(text, "$W", format->width == 64 ? "64" : "32", 0);
    for (int i = 0; i < node->operand_count; i++)
        g_string_replace(text, (char[]){'$', (char)('0' + i), 0},
                         operand_text(writer, node, i, format), 0);
    return keep(writer, g_string_free(text, false));
}

static bool declare(const Writer *writer, Variable *variable, const Format *format,
                    const char *value) {
    variable->format = format_plain(format);
    g_string_append_printf(writer->body, "%s %s = %s;\n", opencl_type(format), variable->name,
                           value);
    return true;
}

// NULL if OpenCL has no built-in for it in this format.
static const char *find_pattern(const Writer *writer, const Op *op, const Format *format) {
    static const char *const operands[] = {"", "($0)", "($0, $1)", "($0, $1, $2)"};
    const char *name = op->function.name;
    for (size_t i = 0; i < G_N_ELEMENTS(call_patterns); i++)
        if (g_str_equal(call_patterns[i][0], name))
            return call_patterns[i][1];
    g_autofree char *word = g_strconcat(" ", name, " ", NULL);
    bool is_built_in = op->types & OP_OPENCL ? format == &format_f32 : !!strstr(same_names, word);
    return is_built_in ? keep(writer, g_strconcat(name, operands[op->function.arity], NULL)) : NULL;
}

// Whether a call takes only f16, and its result is at once rounded to f16 or stored.
static bool is_all_f16(const Writer *writer, const Node *node) {
    bool stored = writer->subject->mode.round_each;
    for (int k = 0; k < subject_output_count(writer->subject); k++)
        stored |= &writer->formula->nodes[formula_result(writer->formula, k)] == node &&
                  (node->function->result || subject_output(writer->subject, k) == &format_f16);
    for (int i = 0; i < node->operand_count; i++)
        stored &= operand(writer, node, i)->format == &format_f16;
    return stored && dtype(writer) == &format_f16;
}

static bool write_call(const Writer *writer, const Node *node, Variable *variable, GError **error) {
    const Op *op = op_of(node->function);
    const char *name = op->function.name;
    const Variable *first = operand(writer, node, 0);
    if (g_str_equal(name, "bitcast")) {
        const Format *format = op_output(op, first->format);
        return declare(
            writer, variable, format,
            keep(writer, g_strdup_printf("as_%s(%s)", opencl_type(format), first->name)));
    }
    bool all_f16 = is_all_f16(writer, node) && !(op->types & OP_OPENCL);
    bool in_half = all_f16 && writer->subject->opencl->has_f16;
    // Through f32, nextafter would take a step of f32, and fma would round twice.
    if (!in_half && dtype(writer) == &format_f16 &&
        (op->function.on_bits || (all_f16 && g_str_equal(name, "fma"))))
        return error_set(error, ERROR_INPUT, "%s needs f16 arithmetic%s", name,
                         all_f16 ? ", which this device lacks" : ": give --round-each");
    const Format *format = in_half ? &format_f16 : working_format(writer);
    const char *pattern = find_pattern(writer, op, format);
    if (!pattern)
        return error_set(error, ERROR_INPUT, "OpenCL has no %s for %s", name, dtype(writer)->name);
    const char *value = expand(writer, node, pattern, format);
    if (op->function.result)
        return declare(writer, variable, op->function.result, value);
    if (in_half)
        return declare(writer, variable, format,
                       keep(writer, g_strdup_printf("as_ushort((half)(%s))", value)));
    if (writer->subject->mode.round_each)
        return declare(writer, variable, dtype(writer),
                       keep(writer, opencl_conversion(value, format, dtype(writer))));
    if (writer->subject->mode.fmad && op->function.integer == INTEGER_MUL)
        variable->product = value;
    return declare(writer, variable, format, value);
}

static bool write_constant(const Writer *writer, const Node *node, Variable *variable) {
    const Format *step = writer->subject->mode.round_each ? dtype(writer) : working_format(writer);
    const Format *format = node->format ? node->format : step;
    return declare(writer, variable, format,
                   keep(writer, g_strdup_printf("as_%s((%s)0x%" PRIx64 "UL)", opencl_type(format),
                                                opencl_bits_type(format->bytes),
                                                formula_constant(node, format))));
}

static bool write_bits(const Writer *writer, const Node *node, Variable *variable) {
    const Variable *first = operand(writer, node, 0);
    g_assert(node->format && first->format);
    char *value =
        node->kind == NODE_BITS
            ? g_strdup_printf("as_%s(%s)", opencl_bits_type(first->format->bytes), first->name)
            : g_strdup_printf("as_%s((%s)%s)", opencl_type(node->format),
                              opencl_bits_type(node->format->bytes),
                              operand_as(writer, node, 0, &format_u64));
    return declare(writer, variable, node->format, keep(writer, value));
}

static bool write_select(const Writer *writer, const Node *node, Variable *variable) {
    const Format *format = node->format ? node->format : working_format(writer);
    const Format *tested = operand(writer, node, 0)->format;
    char *value =
        g_strdup_printf("%s != 0 ? %s : %s",
                        operand_as(writer, node, 0, tested == &format_f16 ? &format_f32 : tested),
                        operand_as(writer, node, 1, format), operand_as(writer, node, 2, format));
    return declare(writer, variable, format, keep(writer, value));
}

// Two integers that are compared have one format, and are compared in it.
static bool write_truth(const Writer *writer, const Node *node, Variable *variable) {
    const Format *first = operand(writer, node, 0)->format;
    bool exactly =
        !first->is_float && node->operand_count == 2 && operand(writer, node, 1)->format == first;
    const Format *truth =
        scope_float(&writer->formula->scope) == &format_f64 ? &format_f64 : &format_f32;
    return declare(
        writer, variable, truth,
        expand(writer, node, truth_patterns[node->kind], exactly ? first : working_format(writer)));
}

static bool write_node(const Writer *writer, const Node *node, Variable *variable, GError **error) {
    const Subject *subject = writer->subject;
    if (node->format && !opencl_check_format(subject->opencl, node->format, error))
        return false;
    switch (node->kind) {
    case NODE_ARGUMENT:
    case NODE_SCALAR:
        variable->format =
            (node->kind == NODE_SCALAR ? subject_scalar : subject_argument)(subject, node->index);
        opencl_write_load(writer->body, variable->name, variable->format,
                          node->kind == NODE_SCALAR ? "scalars" : "arguments", node->index);
        return true;
    case NODE_LITERAL:
    case NODE_PI:
    case NODE_E:
        return write_constant(writer, node, variable);
    case NODE_CALL:
        return write_call(writer, node, variable, error);
    case NODE_CAST:
        return declare(writer, variable, node->format, operand_as(writer, node, 0, node->format));
    case NODE_INTEGER:
        g_assert(node->format);
        if (!integer_patterns[node->integer])
            return error_set(error, ERROR_INPUT, "OpenCL has no brev");
        return declare(writer, variable, node->format,
                       expand(writer, node, integer_patterns[node->integer], node->format));
    case NODE_BITS:
    case NODE_FROM_BITS:
        return write_bits(writer, node, variable);
    case NODE_SELECT:
        return write_select(writer, node, variable);
    default:
        return write_truth(writer, node, variable);
    }
}

static bool write_nodes(Writer *writer, GError **error) {
    for (int i = 0; i < writer->formula->count; i++) {
        const Node *node = &writer->formula->nodes[i];
        bool can_be_wide = writer->wide_constants && op_node_can_be_wide(node);
        bool wide = op_node_widens(node);
        bool is_constant = node->kind != NODE_ARGUMENT && node->kind != NODE_SCALAR;
        for (int k = 0; can_be_wide && k < node->operand_count; k++) {
            bool is_condition = node->kind == NODE_SELECT && k == 0;
            wide |= !is_condition && writer->variables[node->operands[k]].format == &format_f64;
            is_constant &= writer->wide_constants[node->operands[k]].format != NULL;
        }
        writer->wide = can_be_wide && wide;
        g_snprintf(writer->variables[i].name, sizeof writer->variables[i].name, "t%d", i);
        if (!write_node(writer, node, &writer->variables[i], error))
            return false;
        if (!can_be_wide || !is_constant)
            continue;
        writer->wide = true;
        g_snprintf(writer->wide_constants[i].name, sizeof writer->variables[i].name, "wide%d", i);
        if (!write_node(writer, node, &writer->wide_constants[i], error))
            return false;
    }
    return true;
}

bool opencl_write_formula(const Subject *subject, GString *body, GError **error) {
    Scope scope = subject_scope(subject);
    scope.output = subject_output(subject, 0); // whichever is chosen, it is one kernel
    g_autoptr(Formula) formula = ops_parse_to_run(subject->formula, &scope, error);
    if (!formula || !opencl_check_format(subject->opencl, scope_float(&scope), error))
        return false;
    g_autofree Variable *variables = g_new0(Variable, formula->count);
    g_autofree Variable *constants =
        op_formula_widens(formula) ? g_new0(Variable, formula->count) : NULL;
    g_autoptr(GStringChunk) texts = g_string_chunk_new(1024);
    g_string_append_printf(body, "int spare_int; float spare_float;%s%s\n",
                           subject->opencl->has_f16 ? " half spare_half;" : "",
                           subject->opencl->has_f64 ? " double spare_double;" : "");
    if (!write_nodes(&(Writer){subject, formula, body, texts, variables, constants, false}, error))
        return false;
    for (int k = 0; k < subject_output_count(subject); k++) {
        const Variable *result = &variables[formula_result(formula, k)];
        opencl_write_result(body, subject, k, result->name, result->format);
    }
    return true;
}
